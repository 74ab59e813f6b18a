//! Runs many settings in parallel, each on the engine that suits it.

use super::Study;
use super::traces::TraceKey;
use crate::data::progress::Stage;
use crate::error::Result;
use crate::model::system::System;
use crate::run::endings::Endings;
use crate::run::metric::Tally;
use crate::run::run_all;
use crate::run::stretch::Stretches;
use crate::scenario::{Basis, Requirement, Setting};
use crate::traffic::Trial;
use crate::traffic::trace::Trace;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

/// Larger traces are made one at a time, so that memory does not grow with the number of threads.
const MOST_REQUESTS_SIDE_BY_SIDE: f64 = 2e6;

/// How many settings are built at once.
const BATCH: usize = 1 << 14;

/// A tally for each of a trace's views.
pub(crate) type Run = Vec<Tally>;

/// For each of `settings`, a run for each of `trials`.
pub(crate) fn sweep(study: &Study, settings: &[Setting], trials: &[Trial]) -> Result<Vec<Vec<Run>>> {
    let mut sharing = BTreeMap::<_, Vec<usize>>::new();
    for (index, setting) in settings.iter().enumerate() {
        sharing.entry(TraceKey::of(&study.scenario, setting)).or_default().push(index);
    }
    // A traffic's trials come together, since they share its open logs.
    let jobs: Vec<_> = sharing.values().flat_map(|members| trials.iter().map(move |&trial| (trial, members))).collect();
    let Some(&(trial, members)) = jobs.first() else { return Ok(vec![Vec::new(); settings.len()]) };
    let size = (study.trace(&settings[members[0]], trial)?.requests.len() as f64).max(study.survey.most_requests);
    let (done, total) = (AtomicU64::new(0), (settings.len() * trials.len()) as u64);
    let advance = |runs: usize| {
        let done = done.fetch_add(runs as u64, Ordering::Relaxed) + runs as u64;
        (study.options.progress)(Stage::Simulating, done, total)
    };
    advance(0);
    let run_job = |&(trial, members): &(Trial, &Vec<usize>)| -> Result<Vec<Run>> {
        let (trace, mut runs) = (study.trace(&settings[members[0]], trial)?, Vec::new());
        for batch in members.chunks(BATCH) {
            let systems = batch.par_iter().with_min_len(256).map(|&index| study.scenario.system(&settings[index]));
            let systems = systems.collect::<Result<Vec<System>>>()?;
            let mut own = run_all(&trace, &systems, &advance, &|| study.is_outdated());
            study.check_wanted()?;
            add_stretches(study, &trace, settings[members[0]].workload, &systems, &mut own);
            runs.extend(own);
        }
        Ok(runs)
    };
    // Errors are gathered in order, so that the same one is reported on any number of threads.
    let finished: Vec<_> = match size <= MOST_REQUESTS_SIDE_BY_SIDE {
        true => jobs.par_iter().with_max_len(1).map(run_job).collect(),
        false => jobs.iter().map(run_job).collect(),
    };
    let mut runs: Vec<_> = settings.iter().map(|_| Vec::with_capacity(trials.len())).collect();
    for ((_, members), finished) in jobs.iter().zip(finished) {
        members.iter().zip(finished?).for_each(|(&index, run)| runs[index].push(run));
    }
    Ok(runs)
}

/// The place in a run of the tally of one source, or of all.
pub(crate) fn view(run: &[Tally], source: Option<usize>) -> usize {
    source.filter(|_| run.len() > 1).map_or(0, |source| source + 1)
}

/// Gives each system's run its worst stretch under each requirement that is about those.
fn add_stretches(study: &Study, trace: &Trace, workload: usize, systems: &[System], runs: &mut [Run]) {
    let mut bounded = Vec::new();
    for requirement @ Requirement { within, source, metric, basis, .. } in &study.scenario.requirements {
        if let Some((length, source)) = within.zip(study.scenario.source_of(source.as_deref(), workload)) {
            bounded.push((
                requirement,
                source,
                Stretches::new(trace, source, length, metric, *basis == Basis::Percent),
            ));
        }
    }
    if bounded.is_empty() {
        return;
    }
    let metrics = Vec::from_iter(bounded.iter().map(|(requirement, ..)| requirement.metric));
    let worst = |endings: &Endings| {
        Vec::from_iter(bounded.iter().map(|(requirement, _, all)| all.worst(endings, |own| requirement.badness(own))))
    };
    for (run, worst) in runs.iter_mut().zip(Endings::read_each(trace, systems, &metrics, worst)) {
        for ((requirement, source, _), worst) in bounded.iter().zip(worst) {
            let view = view(run, *source);
            run[view].stretches.push((requirement.number, worst));
        }
    }
}
