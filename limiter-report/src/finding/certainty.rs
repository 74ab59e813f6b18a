//! How far what the logs leave open bears on a verdict.

use crate::outcome::Outcome;
use limiter_sim::words::{count, listed};
use limiter_sim::{Placement, Results, Scenario, TIMES_AS_LONG, Trial, Unknowns};

/// What sets a trial apart from the one that the tables show, as the end of a phrase.
pub(super) fn circumstance(scenario: &Scenario, trial: Trial) -> String {
    let reading = match trial.placement {
        Placement::Likely => None,
        Placement::Regular => Some(" on the even reading".into()),
        Placement::Clumped => Some(" on the clumped reading".into()),
    };
    let seed = (!scenario.seeds.contains(&trial.seed)).then(|| format!(" with fresh seed {}", trial.seed));
    let length = trial.is_longer().then(|| format!(" in a run {TIMES_AS_LONG} times as long"));
    [reading, seed, length].into_iter().flatten().collect()
}

/// What would narrow the range, if there is one.
pub(super) fn remedy(unknowns: Unknowns) -> Option<String> {
    let times = "log finer times, as nginx does with `rt=$request_time at=$msec` at the end of its `log_format`";
    let routes = "set `route`, such as to \"file\" for a log from each server";
    match (unknowns.times, unknowns.routes) {
        (true, true) => Some(format!("{times}, and {routes}")),
        (true, false) => Some(times.into()),
        (false, true) => Some(routes.into()),
        (false, false) => None,
    }
}

/// Says so if a tighter choice, or any at all, would pass but for the other readings.
pub(super) fn range_decides(results: &Results) -> Option<String> {
    let (remedy, decisive) = (remedy(results.unknowns)?, Outcome::decisive(results)?.row());
    let has_winner = decisive.passes == Some(true);
    let fails_by_reading = |row: &Outcome| {
        let mut failures = row.row().verdicts.iter().flatten().filter(|verdict| !verdict.met);
        row.row().passes_as_estimated && failures.any(|verdict| verdict.trial.placement != Placement::Likely)
    };
    let candidates = Outcome::all(results).filter(|row| !row.is_baseline()).filter(fails_by_reading);
    let tighter = candidates.filter(|row| !has_winner || row.row().tightness < decisive.tightness);
    let name = tighter.min_by_key(|row| &row.row().tightness)?.name();
    Some(format!(
        "The range decides this: {name} passes on the likely reading, but not on every one. To settle it, {remedy}."
    ))
}

/// What a verdict was reached on: `on 11 seeds and 3 readings of the log`. There is nothing for a single run.
pub(super) fn grounds(results: &Results, seeds: u64) -> Option<String> {
    let readings = remedy(results.unknowns).map(|_| "3 readings of the log".into());
    let grounds: Vec<_> = (seeds > 1).then(|| count(seeds, "seed")).into_iter().chain(readings).collect();
    (!grounds.is_empty()).then(|| format!("on {}", listed(&grounds, 2)))
}
