//! The decision that requirements lead to: what to set, who is hurt, and how sure that is.

use super::certainty::grounds;
use super::verdict::{demands, in_brief, room, tried};
use super::{Decision, hurt};
use crate::outcome::Outcome;
use crate::text::several;
use limiter_sim::words::listed;
use limiter_sim::{Conclusion, Miss, Results, TIMES_AS_LONG};

pub(super) fn of(results: &Results) -> Option<Decision> {
    let row = Outcome::decisive(results)?;
    let (what_to_set, how_sure) = match results.conclusion.as_ref()? {
        Conclusion::Met { .. } => (advice(row), assurance(results)),
        Conclusion::Missed(misses) => (no_winner(row), shortfall(results, misses)),
    };
    Some(Decision { what_to_set, who_is_hurt: Some(hurt::sentence(&Vec::from_iter(row.siblings()))), how_sure })
}

fn advice(pick: Outcome) -> String {
    match (&pick.results.recommendation, tried(pick.results)) {
        (Some(search), _) if search.simulated == 1 => {
            format!("There is only one choice, and it passes: {}.", in_brief(pick))
        }
        (Some(_), _) => format!("Use {}. recommended.toml is the scenario with that filled in.", in_brief(pick)),
        (None, 1) => format!("The only setting tried, {}, meets {}.", in_brief(pick), demands(pick.scenario())),
        (None, _) => format!("Use {}.", in_brief(pick)),
    }
}

fn assurance(results: &Results) -> String {
    let grounds = grounds(results, results.seeds.len() as u64 + results.fresh_seeds);
    let single = if results.scenario.sets_seeds {
        "on the one seed tried"
    } else {
        "on this traffic, in which nothing is random"
    };
    let search = results.recommendation.as_ref();
    let longer =
        search.filter(|search| search.has_run_longer).map(|_| format!(", and in a run {TIMES_AS_LONG} times as long"));
    let room = search.map(room).filter(|room| !room.is_empty()).map(|room| format!(",{room}"));
    format!(
        "It passes {}{}{}.",
        grounds.as_deref().unwrap_or(single),
        longer.unwrap_or_default(),
        room.unwrap_or_default()
    )
}

fn no_winner(nearest: Outcome) -> String {
    let (demands, name) = (demands(nearest.scenario()), in_brief(nearest));
    match tried(nearest.results) {
        0 | 1 => format!("The only setting tried, {name}, does not pass."),
        tried => {
            let (none, tried) = (if tried == 2 { "Neither" } else { "None" }, several(tried, "choice"));
            format!("{none} of the {tried} tried meets {demands}, so there is no winner. The nearest is {name}.")
        }
    }
}

fn shortfall(results: &Results, misses: &[Miss]) -> String {
    let failed = misses.iter().map(|miss| format!("`{}`", results.scenario.requirements[miss.requirement].subject()));
    let is_narrow = misses.iter().all(|miss| results.rows[miss.row].passes_as_estimated);
    let how = if is_narrow { "only in a stricter trial than the tables show" } else { "as the tables show" };
    format!("It falls short on {}, {how}.", listed(&Vec::from_iter(failed), 3))
}
