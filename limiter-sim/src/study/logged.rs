//! Holds the simulation to the refusals that its logs record.

use super::Study;
use super::results::{LogCheck, Row};
use super::traces::TraceKey;
use crate::error::Result;
use crate::model::system::{Client, System};
use crate::run::engine::{Ending, Observer, Try};
use crate::run::{RefusalWatch, watch_refusals};
use crate::traffic::trace::Trace;
use crate::traffic::{Trial, Variant};
use std::collections::BTreeSet;

/// Compares the policy in use today with the logs that have statuses: those of each workload, and each swept file.
pub(super) fn checks(study: &Study, rows: &[Row]) -> Result<Vec<LogCheck>> {
    let is_comparable =
        |row: &Row| Some(row.setting.policy) == study.scenario.today && row.runs[0][0].logged_rejected.is_some();
    let (mut traces, mut compared, mut checks) = (BTreeSet::new(), Vec::new(), Vec::new());
    for (index, row) in rows.iter().enumerate().filter(|(_, row)| is_comparable(row)) {
        if !traces.insert(TraceKey::of(&study.scenario, &row.setting)) {
            continue;
        }
        let sources = study.scenario.traffic(&row.setting, &study.survey.wanted)?.sources;
        let logs = sources.iter().filter_map(|source| Some(source.replayed()?.log.clone()));
        let logs = (row.setting.workload, Vec::from_iter(logs));
        if !compared.contains(&logs) {
            compared.push(logs);
            checks.push(check(study, rows, index)?);
        }
    }
    Ok(checks)
}

fn check(study: &Study, rows: &[Row], row: usize) -> Result<LogCheck> {
    let mut system = study.scenario.system(&rows[row].setting)?;
    // A client's retries are records of their own.
    system.clients.fill(Client::default());
    let mut first = Trial::likely(study.scenario.seeds.start);
    if !study.scenario.traffic(&rows[row].setting, &study.survey.wanted)?.is_as_logged() {
        first = first.with(Variant::AsLogged);
    }
    let mut counts = Vec::new();
    // Backwards, so as to start with the trace that the sweep has left and end with the one that charts need.
    for trial in first.readings(study.unknowns()?.placements()).rev() {
        counts.push(compare(&*study.trace(&rows[row].setting, trial)?, &system));
    }
    let refusals = || counts.iter().map(|counts| counts.simulated);
    let (low, high) = (refusals().min().unwrap_or(0), refusals().max().unwrap_or(0));
    let Counts { logged, simulated, agreed } = counts[counts.len() - 1];
    Ok(LogCheck { row, logged, simulated, low, high, agreed })
}

#[derive(Clone, Copy, Default)]
struct Counts {
    logged: u64,
    simulated: u64,
    agreed: u64,
}

fn compare(trace: &Trace, system: &System) -> Counts {
    let mut comparison = Comparison { trace, counts: Counts::default() };
    let logged = trace.requests.logged_refusals.ones().filter(|&request| comparison.is_compared(request));
    comparison.counts.logged = logged.count() as u64;
    watch_refusals(trace, std::slice::from_ref(system), &comparison)[0].counts
}

#[derive(Clone)]
struct Comparison<'a> {
    trace: &'a Trace,
    counts: Counts,
}

impl Comparison<'_> {
    fn is_compared(&self, request: usize) -> bool {
        request >= self.trace.first_counted && self.trace.sources[self.trace.requests.source(request)].has_statuses
    }
}

impl Observer for Comparison<'_> {
    fn ended(&mut self, last: &Try, ending: Ending) {
        if matches!(ending, Ending::Rejected { .. }) {
            self.refused(last.request as usize, 0);
        }
    }
}

impl RefusalWatch for Comparison<'_> {
    fn refused(&mut self, request: usize, _: usize) {
        if self.is_compared(request) {
            self.counts.simulated += 1;
            self.counts.agreed += u64::from(self.trace.requests.logged_refusals.contains(request));
        }
    }
}
