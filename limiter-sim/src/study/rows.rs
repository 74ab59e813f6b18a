//! From runs to rows: the metrics of the likely reading, and verdicts that hold on every reading and on fresh seeds.

use super::results::Row;
use super::sweep::{Run, sweep, view};
use super::{Study, Tightness, longer, tightness};
use crate::data::ratio::Ratio;
use crate::error::Result;
use crate::scenario::{Requirement, Scenario, Setting, Verdict};
use crate::traffic::Trial;
use rayon::prelude::*;

/// For each requirement, unless it is about a source that the run lacks or that sent nothing.
pub(crate) type Verdicts = Vec<Option<Verdict>>;

/// A row for each of `settings`, on the scenario's own seeds.
pub(crate) fn evaluate(study: &Study, settings: &[Setting]) -> Result<Vec<Row>> {
    let placements = study.unknowns()?.placements();
    let trials: Vec<_> = study.unknowns()?.trials(study.scenario.seeds.clone());
    // This may need traces, which the threads below would each make.
    tightness::usual_charges(study)?;
    let runs = settings.par_iter().zip(sweep(study, settings, &trials)?).with_min_len(256);
    runs.map(|(setting, runs)| row(study, setting, &trials, runs, placements.len())).collect()
}

fn row(study: &Study, setting: &Setting, trials: &[Trial], runs: Vec<Run>, readings: usize) -> Result<Row> {
    let scenario = &study.scenario;
    let mut row = Row::new(setting.clone(), Tightness::of(study, setting)?, scenario.requirements.len());
    let mut runs = trials.iter().zip(runs);
    // A million rows make spare capacity dear.
    row.runs.reserve_exact(trials.len() / readings);
    while let Some((&trial, mut likely)) = runs.next() {
        let mut passes = take_in(scenario, &mut row, verdicts(scenario, setting, trial, &likely, &likely));
        row.passes_as_estimated &= passes;
        for (&trial, other) in runs.by_ref().take(readings - 1) {
            passes &= take_in(scenario, &mut row, verdicts(scenario, setting, trial, &other, &other));
            likely.iter_mut().zip(&other).for_each(|(likely, other)| likely.widen_to(other));
        }
        row.seed_passes.extend(row.passes.map(|_| passes && scenario.baseline != Some(setting.policy)));
        row.runs.push(likely);
    }
    Ok(row)
}

/// Puts the rows that meet every requirement so far through more `trials`, one seed at a time.
/// Those that are `thorough` go on after they fail, to find their worst.
pub(crate) fn confirm(study: &Study, rows: &mut [Row], trials: &[Trial], thorough: &[Setting]) -> Result<()> {
    for trials in trials.chunk_by(|a, b| a.seed == b.seed) {
        let mut standing: Vec<_> =
            rows.iter_mut().filter(|row| row.meets_requirements() || thorough.contains(&row.setting)).collect();
        let settings: Vec<_> = standing.iter().map(|row| row.setting.clone()).collect();
        for (row, each) in standing.iter_mut().zip(judge(study, &settings, trials)?) {
            row.first_verdicts.get_or_insert_with(|| row.verdicts[..].into());
            each.into_iter().for_each(|verdicts| _ = take_in(&study.scenario, row, verdicts));
        }
    }
    Ok(())
}

/// How each of `settings` stands in each of `trials` that it needs.
pub(crate) fn judge(study: &Study, settings: &[Setting], trials: &[Trial]) -> Result<Vec<Vec<Verdicts>>> {
    let (long, usual): (Vec<Trial>, Vec<_>) = trials.iter().partition(|trial| trial.is_longer());
    let judged = |(setting, runs): (&Setting, Vec<Run>)| {
        usual.iter().zip(runs).map(|(&trial, run)| verdicts(&study.scenario, setting, trial, &run, &run)).collect()
    };
    let mut all: Vec<Vec<_>> = settings.iter().zip(sweep(study, settings, &usual)?).map(judged).collect();
    for (index, runs) in longer::sweep_longer(study, settings, &long)? {
        let each = long.iter().zip(&runs.longer);
        all[index].extend(
            each.map(|(&trial, run)| verdicts(&study.scenario, &settings[index], trial, run, &runs.as_written)),
        );
    }
    Ok(all)
}

/// A bound on a count is for a run of the size that is `as_written`.
fn verdicts(scenario: &Scenario, setting: &Setting, trial: Trial, run: &Run, as_written: &Run) -> Verdicts {
    let verdict = |requirement: &Requirement| {
        let view = view(run, scenario.source_of(requirement.source.as_deref(), setting.workload)?);
        let times = || Ratio::new(run[view].requests.into(), as_written[view].requests.max(1).into());
        (run[view].requests > 0).then(|| requirement.judge(&run[view], trial, times()))
    };
    scenario.requirements.iter().map(verdict).collect()
}

/// Keeps the worse of each of a row's verdicts and the `new` one, and says whether the new ones are all met.
fn take_in(scenario: &Scenario, row: &mut Row, new: Verdicts) -> bool {
    for ((worst, new), requirement) in row.verdicts.iter_mut().zip(&new).zip(&scenario.requirements) {
        *worst = requirement.worst(worst.iter().chain(new).copied());
    }
    let is_candidate = scenario.baseline != Some(row.setting.policy);
    row.passes = (!new.is_empty()).then(|| is_candidate && row.meets_requirements());
    new.iter().flatten().all(|verdict| verdict.met)
}
