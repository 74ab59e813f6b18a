//! How the requirements came out, and what a search recommends.

use super::certainty::circumstance;
use super::failure::failure;
use super::value;
use crate::naming::{is_swept_condition, name, trials};
use crate::number::readable;
use crate::outcome::Outcome;
use crate::text::{agree, several};
use limiter_sim::words::{grouped, listed};
use limiter_sim::{Conclusion, Miss, Recommendation, Requirement, Results, Scenario, Verdict};

const MOST_POLICIES: usize = 3;

pub(super) fn sentences(results: &Results) -> Vec<String> {
    match &results.conclusion {
        None => Vec::new(),
        Some(Conclusion::Met { choices }) => met(results, choices),
        Some(Conclusion::Missed(misses)) => missed(results, misses),
    }
}

/// How the baseline stands, and the policies that lose to one that passes.
pub(super) fn on_other_policies(results: &Results) -> Vec<String> {
    let losers = match &results.conclusion {
        None => return Vec::new(),
        Some(Conclusion::Met { choices }) => hopeless_policies(results, choices),
        Some(Conclusion::Missed(_)) => Vec::new(),
    };
    baseline(results).into_iter().chain(losers).collect()
}

/// How many choices were tried, the baseline's aside.
pub(super) fn tried(results: &Results) -> usize {
    let on_grid = || Outcome::all(results).filter(|row| row.is_first_of_choice() && !row.is_baseline()).count();
    results.recommendation.as_ref().map_or_else(on_grid, |recommendation| recommendation.simulated)
}

/// `all 4 requirements under every workload`.
pub(super) fn demands(scenario: &Scenario) -> String {
    let requirements = match scenario.requirements.len() {
        1 => "the requirement".into(),
        2 => "both requirements".into(),
        count => format!("all {count} requirements"),
    };
    let conditions = scenario.axes.iter().filter(|axis| is_swept_condition(axis));
    let workloads = (scenario.workloads.len() > 1).then(|| "workload".into());
    let varied: Vec<_> = workloads.into_iter().chain(conditions.map(|axis| format!("`{}`", axis.name))).collect();
    if varied.is_empty() { requirements } else { format!("{requirements} under every {}", listed(&varied, 4)) }
}

fn met(results: &Results, choices: &[usize]) -> Vec<String> {
    let (pick, tried, demands) = (Outcome::new(results, choices[0]), tried(results), demands(&results.scenario));
    let standing = match &results.recommendation {
        Some(recommendation) => Some(recommended(pick, recommendation)),
        None if tried == 1 => None,
        None => {
            let (passing, verb) = (grouped(choices.len() as u64), agree(choices.len(), "meets", "meet"));
            let rank = if choices.len() > 1 { best(&results.scenario) } else { "one".into() };
            Some(format!("{passing} of {} {verb} {demands}, and this is the {rank}.", several(tried, "choice")))
        }
    };
    [stack_in_full(pick), standing, tie(pick), margins(pick)].into_iter().flatten().collect()
}

fn recommended(pick: Outcome, recommendation: &Recommendation) -> String {
    let scenario = pick.scenario();
    let search = match recommendation.simulated {
        1 => format!("It is the only choice, and meets {}.", demands(scenario)),
        simulated => format!(
            "Of {} simulated, it is the {} that meets {}{}.",
            several(simulated, "choice"),
            best(scenario),
            demands(scenario),
            room(recommendation)
        ),
    };
    let loosened =
        recommendation.loosened_from.as_ref().filter(|(tighter, _)| *tighter != scenario.choice(pick.setting()));
    let loosened = loosened.map(|(tighter, trial)| {
        let fault = if recommendation.lacked_only_headroom { "had too little headroom" } else { "fell short" };
        format!("{} looked enough, but {fault}{}.", name(scenario, tighter), circumstance(scenario, *trial))
    });
    [Some(search), shortage(recommendation), loosened].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// What the first of the passing choices is first in.
fn best(scenario: &Scenario) -> String {
    scenario.preference.objective.as_ref().map_or("tightest".into(), |objective| {
        format!("one with the {} `{}`", if objective.is_maximized { "most" } else { "least" }, objective.subject())
    })
}

pub(super) fn room(recommendation: &Recommendation) -> String {
    let headroom = recommendation.headroom.filter(|&percent| percent > 0.0);
    headroom.map(|percent| format!(" with {}% headroom", readable(percent))).unwrap_or_default()
}

fn shortage(recommendation: &Recommendation) -> Option<String> {
    let headroom = recommendation.headroom.filter(|&percent| percent < recommendation.wanted_headroom)?;
    let left = if headroom > 0.0 { "no more than that" } else { "no headroom" };
    Some(format!(
        "The lists and requirements leave {left}, where {}% is wanted.",
        readable(recommendation.wanted_headroom)
    ))
}

/// A lone limiter with every field, and a stack with only those that were chosen.
pub(super) fn in_brief(row: Outcome) -> String {
    if row.limiter_names().len() > 1 {
        name(row.scenario(), &row.scenario().choice(row.setting()))
    } else {
        in_full(row)
    }
}

fn stack_in_full(row: Outcome) -> Option<String> {
    (row.limiter_names().len() > 1).then(|| format!("In full, the choice is {}.", in_full(row)))
}

/// A choice with every field of every limiter.
fn in_full(row: Outcome) -> String {
    let limiters = row.scenario().describe(row.setting());
    let mut each: Vec<_> = limiters.iter().map(|(name, fields)| format!("`{name}` ({fields})")).collect();
    let rows = row.scenario().axes.iter().zip(&row.setting().values).filter(|(axis, _)| axis.is_rows_of_limits());
    each.extend(
        rows.filter_map(|(axis, value)| Some(format!("`{}` ({})", axis.name, axis.values[(*value)? as usize].text))),
    );
    let stack = match &limiters[..] {
        [(name, _), ..] if *name == row.policy() && row.limiter_names().len() <= 1 => listed(&each, each.len()),
        _ => format!("`{}`, which is {}", row.policy(), listed(&each, each.len())),
    };
    let label = row.scenario().label(row.setting());
    if is_tied(row) { format!("{stack} at {label}, with other values under the other conditions") } else { stack }
}

/// Whether a variable that shapes the traffic is in a limiter's fields too.
fn is_tied(row: Outcome) -> bool {
    let limiters = row.scenario().describe(row.setting());
    row.siblings().any(|other| row.scenario().describe(other.setting()) != limiters)
}

fn tie(pick: Outcome) -> Option<String> {
    is_tied(pick).then(|| {
        "A variable that sets its limits shapes the traffic or the system too. So all its values must pass, and none is \
         chosen or given headroom. To choose one, name the variable in `recommend.vary`."
            .into()
    })
}

/// Each requirement that the row's choice meets, or each that it fails, with its worst value.
fn standings(row: Outcome, met: bool) -> Vec<String> {
    let verdicts = row.scenario().requirements.iter().zip(row.worst_verdicts());
    let standing = |(requirement, verdict): (&Requirement, Option<Verdict>)| {
        let verdict = verdict.filter(|verdict| verdict.met == met)?;
        Some(format!("`{requirement}` at {}", value(row.scenario(), requirement, verdict.value)))
    };
    verdicts.filter_map(standing).collect()
}

fn margins(pick: Outcome) -> Option<String> {
    let standings = standings(pick, true);
    let lead = match trials(pick.results) {
        Some(trials) => format!("At its worst, on any {trials} tried, it"),
        None if pick.siblings().nth(1).is_some() => "At its worst it".into(),
        None => "It".into(),
    };
    (!standings.is_empty()).then(|| format!("{lead} meets {}.", listed(&standings, standings.len())))
}

/// The policies that pass at no setting, each with a requirement that it always fails, if there is one.
fn hopeless_policies(results: &Results, choices: &[usize]) -> Vec<String> {
    let scenario = &results.scenario;
    let passes = |policy: usize| choices.iter().any(|&row| results.rows[row].setting.policy == policy);
    let hopeless = (0..scenario.policies.len()).filter(|&policy| scenario.baseline != Some(policy) && !passes(policy));
    let sentence = |policy: usize| {
        let rows = || results.rows.iter().filter(|row| row.setting.policy == policy);
        let always_fails = |&index: &usize| {
            let mut verdicts = rows().filter_map(|row| row.verdicts[index]).peekable();
            verdicts.peek().is_some() && verdicts.all(|verdict| !verdict.met)
        };
        let name = &scenario.policies[policy].name;
        let scope = if rows().nth(1).is_some() { " anywhere on the grid" } else { "" };
        match (0..scenario.requirements.len()).find(always_fails) {
            Some(index) => format!("`{name}` does not meet `{}`{scope}.", scenario.requirements[index]),
            None => format!("`{name}` does not pass{scope}."),
        }
    };
    let hopeless: Vec<_> = hopeless.collect();
    if hopeless.len() > MOST_POLICIES {
        let names: Vec<_> = hopeless.iter().map(|&policy| format!("`{}`", scenario.policies[policy].name)).collect();
        return vec![format!("{} do not pass.", listed(&names, 8))];
    }
    hopeless.into_iter().map(sentence).collect()
}

fn missed(results: &Results, misses: &[Miss]) -> Vec<String> {
    let Some(nearest) = Outcome::decisive(results) else {
        return vec!["Only the baseline was tried, and it never counts as passing.".into()];
    };
    misses.iter().map(|miss| failure(results, miss)).chain(stack_in_full(nearest)).collect()
}

fn baseline(results: &Results) -> Option<String> {
    let baseline = Outcome::all(results).find(|row| row.is_baseline())?;
    let (name, failures) =
        (name(&results.scenario, &results.scenario.choice(baseline.setting())), standings(baseline, false));
    Some(match failures.len() {
        0 => format!("The baseline, {name}, already meets {}.", demands(&results.scenario)),
        count => format!("The baseline, {name}, fails {}.", listed(&failures, count)),
    })
}
