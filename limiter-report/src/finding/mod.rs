//! The finding: what the numbers say, in a few sentences with names in backticks.

mod baseline;
mod causes;
mod certainty;
mod decision;
mod failure;
mod hurt;
mod limits;
mod load;
mod logged;
mod over_time;
mod suggestion;
mod verdict;

use crate::number::measured;
use crate::outcome::Outcome;
use crate::text::{in_window, several};
use limiter_sim::{Conclusion, Requirement, Results, Scenario};

/// The sentences that the terminal, the page, the index and JSON share. The traps follow them in each.
pub(crate) struct Finding {
    /// The decision in one to three lines: what to set, who is hurt and how sure that is.
    pub opening: Vec<String>,
    /// The reasons and the other figures.
    pub rest: Vec<String>,
    /// Whether there is anything to decide. If not, the opening is only the first of the rest.
    pub decides: bool,
}

impl Finding {
    pub(crate) fn sentences(self) -> Vec<String> {
        [self.opening, self.rest].concat()
    }
}

pub(crate) fn finding(results: &Results) -> Finding {
    let mut rest = reasons(results);
    let decision = decision(results);
    let decides = decision.is_some();
    let opening = match decision {
        Some(decision) => with_reproduction(results, decision),
        // With nothing to decide, what happens comes first.
        None => logged::reproduction(results).into_iter().chain([rest.remove(0)]).collect(),
    };
    Finding { opening, rest, decides }
}

struct Decision {
    what_to_set: String,
    who_is_hurt: Option<String>,
    how_sure: String,
}

fn decision(results: &Results) -> Option<Decision> {
    let suggested = || Some(suggestion::decision(results, results.suggestion.as_ref()?));
    decision::of(results).or_else(suggested).or_else(|| limits::decision(results))
}

/// Nothing is surer than the baseline's match with the log, so a mismatch comes before all else.
fn with_reproduction(results: &Results, Decision { what_to_set, who_is_hurt, how_sure }: Decision) -> Vec<String> {
    let reproduction = logged::reproduction(results);
    let lines = if results.worst_log_check().is_some_and(|check| !check.is_reproduced()) {
        [reproduction, Some(what_to_set), who_is_hurt]
    } else {
        let warning = (!results.traps.is_empty()).then(|| "But see \"Take care\" below.".into());
        let how_sure: Vec<_> = [how_sure].into_iter().chain(reproduction).chain(warning).collect();
        [Some(what_to_set), who_is_hurt, Some(how_sure.join(" "))]
    };
    lines.into_iter().flatten().collect()
}

/// There is at least one.
fn reasons(results: &Results) -> Vec<String> {
    // With requirements the finding is about one choice, and without them about all rows.
    let decisive = Outcome::decisive(results).or(Outcome::varied_config(results));
    let subjects: Vec<_> = decisive.map_or_else(|| Outcome::all(results).collect(), |row| row.siblings().collect());
    let mut sentences = Vec::from_iter(logged::advice(results));
    sentences.extend(over_time::sentences(results, &subjects));
    sentences.extend(verdict::sentences(results));
    sentences.extend(results.suggestion.as_ref().map(|suggestion| suggestion::effect(results, suggestion)));
    sentences.extend(limits::sentences(results));
    sentences.extend(certainty::range_decides(results));
    sentences.extend(load::sentences(&subjects));
    sentences.extend(logged::already_limited(results));
    // A failure names the limiter behind it, which need not be the one that refuses most.
    if !matches!(results.conclusion, Some(Conclusion::Missed(_))) && !limits::are_the_subject(results) {
        sentences.extend(causes::binding_limiters(&subjects));
    }
    sentences.extend(baseline::sentences(&subjects));
    sentences.extend(verdict::on_other_policies(results));
    sentences.extend(causes::fixed_window(results));
    if results.seeds.len() > 1 {
        let seeds = several(results.seeds.len(), "seed");
        sentences.push(format!("Counts are rounded means over {seeds}, and peaks the largest."));
    }
    sentences
}

/// Whether the finding is about this row alone, and has named it in full already.
fn is_introduced(row: Outcome) -> bool {
    Outcome::decisive(row.results).is_some() && row.siblings().nth(1).is_none()
}

/// A value in a requirement's terms, with the peak window if it is measured over that.
fn value(scenario: &Scenario, requirement: &Requirement, value: Option<f64>) -> String {
    let shown = measured(requirement, value);
    let is_peak = requirement.metric.spans_peak_window() && value.is_some();
    if is_peak { format!("{shown} {}", in_window(scenario.peak_window)) } else { shown }
}

/// The rows with the least and the most of something, each the first of those that tie.
struct Extremes<'a> {
    least: Tied<'a>,
    most: Tied<'a>,
}

#[derive(Clone, Copy)]
struct Tied<'a> {
    row: Outcome<'a>,
    value: f64,
    others: usize,
}

impl<'a> Extremes<'a> {
    /// There is at least one row.
    fn of(rows: &[Outcome<'a>], measure: impl Fn(Outcome) -> f64) -> Self {
        let alone = |&row| Tied { row, value: measure(row), others: 0 };
        let (mut least, mut most) = (alone(&rows[0]), alone(&rows[0]));
        for next in rows[1..].iter().map(alone) {
            least.others += usize::from(next.value == least.value);
            most.others += usize::from(next.value == most.value);
            least = if next.value < least.value { next } else { least };
            most = if next.value > most.value { next } else { most };
        }
        Self { least, most }
    }

    fn are_equal(&self) -> bool {
        self.least.value == self.most.value
    }

    /// `from 100 under a to 200 under b and 2 others`.
    fn range(&self, show: impl Fn(Outcome) -> String, name: fn(Outcome<'a>) -> String) -> String {
        let end = |tied: Tied<'a>| match tied.others {
            0 => format!("{} under {}", show(tied.row), name(tied.row)),
            others => format!("{} under {} and {}", show(tied.row), name(tied.row), several(others, "other setting")),
        };
        format!("from {} to {}", end(self.least), end(self.most))
    }
}
