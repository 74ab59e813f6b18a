//! How the nearest choice fails a requirement: where, by how much, and through which source.

use super::certainty::circumstance;
use super::value;
use crate::naming::{axis_values, is_swept_condition, on_workload};
use crate::number::{duration, percent, readable};
use crate::outcome::Outcome;
use limiter_sim::{Basis, Metric, Miss, Requirement, Results};

pub(super) fn failure(results: &Results, miss: &Miss) -> String {
    let (scenario, row) = (&results.scenario, Outcome::new(results, miss.row));
    let requirement = &scenario.requirements[miss.requirement];
    let verdict = row.row().verdicts[miss.requirement];
    let worst = verdict.and_then(|verdict| verdict.value);
    let gap = worst.map(|worst| format!(", {}", gap(requirement, worst))).unwrap_or_default();
    let (value, place, blame) = (value(scenario, requirement, worst), circumstances(row), blame(row, miss));
    let subject = requirement.subject();
    let trial = verdict.map(|verdict| circumstance(scenario, verdict.trial)).unwrap_or_default();
    let start = verdict.and_then(|verdict| verdict.since_start);
    let from = start.zip(miss.clock.as_ref()).map(|(start, clock)| format!(" from {}", clock.show(start)));
    let sentences = [
        Some(format!(
            "It fails `{requirement}`{place}{trial}: `{subject}` is {value}{}{gap}.",
            from.unwrap_or_default()
        )),
        requirement.implied_by.map(|metric| implication(metric).into()),
        miss.limiter.as_ref().map(|limiter| format!("`{limiter}` refuses the most of those requests.")),
        blame,
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// Why a requirement that nobody wrote follows from `metric`.
fn implication(metric: &Metric) -> &'static str {
    if metric == Metric::finished() {
        "A batch that loses requests has not finished, unless a bound on `failed` says how many it may lose."
    } else {
        "A bound on `rejected` binds `failed` too, unless a requirement says how requests may end in the backend."
    }
}

/// `594 too high`.
fn gap(requirement: &Requirement, value: f64) -> String {
    let size = requirement.excess(Some(value));
    let size = match requirement.basis {
        _ if size == 0.0 => return "right on the bound".into(),
        Basis::Percent => {
            format!("{} percentage {}", readable(size), if readable(size) == "1" { "point" } else { "points" })
        }
        Basis::Seconds => duration(size),
        Basis::Count | Basis::Per(_) => format!("{}{}", readable(size), requirement.suffix()),
    };
    format!("{size} too {}", if value > requirement.bound() { "high" } else { "low" })
}

/// The workload and conditions of a row, where there are others.
pub(super) fn circumstances(row: Outcome) -> String {
    let conditions = axis_values(row.scenario(), row.setting()).filter(|(axis, _)| is_swept_condition(axis));
    let conditions: Vec<_> =
        conditions.filter_map(|(axis, value)| Some(format!("{}={}", axis.name, value?.text))).collect();
    let workload = on_workload(row.scenario(), row.setting().workload);
    if conditions.is_empty() { workload } else { format!("{workload} at {}", conditions.join(", ")) }
}

/// The source behind a failure, unless there is only one that it could be.
fn blame(row: Outcome, miss: &Miss) -> Option<String> {
    let (source, share) = miss.culprit.as_ref()?;
    let requirement = &row.scenario().requirements[miss.requirement];
    let whole = match miss.at_worst_moment {
        _ if row.scenario().source_names(row.setting().workload).len() == 1 => return None,
        true => "the load at the worst moment",
        false if requirement.source.is_some() => return None,
        false if requirement.is_floor() => "the rejected requests",
        false => "that",
    };
    Some(format!("`{source}` accounts for {} of {whole}.", percent(*share)))
}
