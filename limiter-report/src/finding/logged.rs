//! What the logs say was refused, and whether the simulation says the same.

use super::failure::circumstances;
use crate::outcome::Outcome;
use limiter_sim::words::{count, grouped, listed};
use limiter_sim::{LogCheck, Metric, Results};

/// More workloads than this get no sentence each.
const MOST_IN_FULL: usize = 3;
const MOST_NAMED: usize = 12;

/// How well the policy in use today reproduces the logs. If it fails on any, it is about those alone.
pub(super) fn reproduction(results: &Results) -> Option<String> {
    let worst = results.worst_log_check()?;
    let policy = format!("`{}`", Outcome::new(results, worst.row).policy());
    let is_alone = results.log_checks.len() == 1;
    let place = |check: &LogCheck| {
        if is_alone { String::new() } else { circumstances(Outcome::new(results, check.row)) }
    };
    let checks = results.log_checks.iter().filter(|check| check.is_reproduced() == worst.is_reproduced());
    let checks: Vec<_> = checks.collect();
    let each = if checks.len() <= MOST_IN_FULL {
        Vec::from_iter(checks.iter().map(|check| sentence(check, &format!("{policy}{}", place(check))))).join(" ")
    } else {
        let places: Vec<_> = checks.iter().map(|check| place(check).trim().to_string()).collect();
        let verb = if worst.is_reproduced() { "agrees with" } else { "does not reproduce" };
        format!("The simulation of {policy} {verb} the log {}.", listed(&places, MOST_NAMED))
    };
    Some(if worst.is_reproduced() { each } else { format!("{each} Mend that before you trust the rest.") })
}

fn sentence(check: &LogCheck, name: &str) -> String {
    let LogCheck { logged, simulated, low, high, agreed, .. } = *check;
    let range =
        if low < high { format!(" ({} to {} over the readings)", grouped(low), grouped(high)) } else { String::new() };
    let (in_log, in_simulation) = (count(logged, "refusal"), grouped(simulated));
    match check.is_reproduced() {
        true if logged + high == 0 => format!("The log holds no refusal, and the simulation of {name} makes none."),
        true if (agreed, agreed, low) == (logged, simulated, high) => {
            format!("The simulation of {name} reproduces the log: it makes the same {in_log}, request for request.")
        }
        true if low == high => format!(
            "The simulation of {name} is close to the log, which holds {in_log}: it makes {in_simulation}, and {} are \
             of the same requests.",
            grouped(agreed)
        ),
        true => format!(
            "The simulation of {name} agrees with the log, which holds {in_log}: it makes {in_simulation}{range}."
        ),
        false => format!(
            "The simulation of {name} does not reproduce the log, which holds {in_log}: it makes {in_simulation}{range}."
        ),
    }
}

pub(super) fn advice(results: &Results) -> Option<String> {
    let check = results.worst_log_check().filter(|check| !check.is_reproduced())?;
    let name = Outcome::new(results, check.row).policy();
    Some(format!("Check the values, key, replicas and `route` of `{name}`, and whether something else refuses too."))
}

/// With no such policy, that the logs were limited by one.
pub(super) fn already_limited(results: &Results) -> Option<String> {
    let row =
        Outcome::all(results).find(|row| row.reading(Metric::logged_rejected()).is_some_and(|n| n.number() > 0.0))?;
    results.log_checks.is_empty().then(|| {
        format!(
            "The log was already limited: {} of its requests were refused, and their clients may have retried or given \
             up. Name that limit as the `baseline` to check the simulation against it.",
            row.shown(Metric::logged_rejected())
        )
    })
}
