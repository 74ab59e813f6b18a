//! What every output calls a setting and its parts.

use crate::number::duration;
use crate::text::clipped;
use limiter_sim::{Axis, AxisValue, Clock, KeyOutcome, Results, Scenario, Setting, Span};

pub(crate) fn is_baseline(scenario: &Scenario, setting: &Setting) -> bool {
    scenario.baseline == Some(setting.policy)
}

/// What a page's script knows a setting by: its policy, its workload and its place on each axis, as in `1,0,3,,2`.
pub(crate) fn id(setting: &Setting) -> String {
    let places = setting.values.iter().map(|value| value.map(|place| place.to_string()).unwrap_or_default());
    format!("{},{},{}", setting.policy, setting.workload, places.collect::<Vec<_>>().join(","))
}

/// Whether an axis puts each choice under several conditions.
pub(crate) fn is_swept_condition(axis: &Axis) -> bool {
    axis.is_condition && axis.values.len() > 1
}

/// Each axis, and the setting's value on it if it has one.
pub(crate) fn axis_values<'a>(
    scenario: &'a Scenario,
    setting: &Setting,
) -> impl Iterator<Item = (&'a Axis, Option<&'a AxisValue>)> {
    scenario.axes.iter().zip(&setting.values).map(|(axis, value)| (axis, value.map(|at| &axis.values[at as usize])))
}

/// For a label: the name of a setting's policy, which says so if it is the baseline.
pub(crate) fn policy(scenario: &Scenario, setting: &Setting) -> String {
    let name = &scenario.policies[setting.policy].name;
    if is_baseline(scenario, setting) { format!("{name} (baseline)") } else { name.clone() }
}

/// The same, with the workload if there are any.
pub(crate) fn policy_and_workload(scenario: &Scenario, setting: &Setting) -> String {
    let (policy, workload) = (policy(scenario, setting), &scenario.workloads[setting.workload].name);
    if scenario.has_workloads() { format!("{policy} on {workload}") } else { policy }
}

/// For a sentence: a setting's policy in backticks, with its swept values where they tell it from others.
pub(crate) fn name(scenario: &Scenario, setting: &Setting) -> String {
    let policy = &scenario.policies[setting.policy].name;
    let is_swept = axis_values(scenario, setting).any(|(axis, value)| value.is_some() && axis.values.len() > 1);
    if is_swept { format!("`{policy}` ({})", scenario.label(setting)) } else { format!("`{policy}`") }
}

/// The same, with its workload if there are several.
pub(crate) fn full_name(scenario: &Scenario, setting: &Setting) -> String {
    name(scenario, setting) + &on_workload(scenario, setting.workload)
}

/// The end of a phrase that names a workload, which is empty if there is only one.
pub(crate) fn on_workload(scenario: &Scenario, workload: usize) -> String {
    if scenario.workloads.len() > 1 { format!(" on `{}`", scenario.workloads[workload].name) } else { String::new() }
}

/// What a requirement is judged on the worst of, if there is more than one run.
pub(crate) fn trials(results: &Results) -> Option<&'static str> {
    let has_seeds = results.seeds.len() as u64 + results.fresh_seeds > 1;
    match (results.unknowns.times || results.unknowns.routes, has_seeds) {
        (true, true) => Some("reading and seed"),
        (true, false) => Some("reading"),
        (false, true) => Some("seed"),
        (false, false) => None,
    }
}

/// A moment of a run: `15 Jan 11:00:03` in its time zone, or else the time since the start.
pub(crate) fn moment(clock: &Clock, since_start: Span) -> String {
    match clock.format(since_start, "%-d %b %H:%M:%S") {
        Some(date) => date,
        None if since_start < Span::from_secs(120) => duration(since_start.seconds()),
        None => clock.show(since_start),
    }
}

/// A key as it stands in a table or a chart.
pub(crate) fn key(key: &KeyOutcome) -> String {
    key_name(&key.key)
}

pub(crate) fn key_name(key: &str) -> String {
    if key.is_empty() { "(no key)".into() } else { clipped(key) }
}
