//! A setting that was pinned, beside the one that is shown now.

use crate::naming;
use crate::number::{difference, measured, no_value, quantity};
use crate::outcome::Outcome;
use crate::page::markup::{prose, table};
use crate::sheet::{Column, Entry, Role, Sheet};
use crate::text::in_window;
use limiter_sim::{Metric, Reading, Requirement, Results};
use maud::html;
use std::collections::BTreeSet;

const MOST_SOURCES: usize = 6;

/// One side of a comparison.
#[derive(Clone, Copy)]
pub struct Pin<'a> {
    /// Those of its own view.
    pub results: &'a Results,
    /// The row that the view is about.
    pub row: usize,
    /// The view's assignments.
    pub changes: &'a [String],
}

/// Their verdicts, what they reject of each source, and every metric in which they differ, workload by workload.
pub fn comparison(pinned: Pin, now: Pin) -> String {
    let [old, new] = [pinned, now].map(|side| Outcome::new(side.results, side.row));
    let pairs = pairs(old, new);
    let [old, new] = pairs.first().copied().unwrap_or([old, new]);
    let markup = html! {
        h2 { "Pinned and now " button.close type="button" { "Unpin" } }
        p { strong { "Pinned: " } (prose(&name(old, pinned))) br; strong { "Now: " } (prose(&name(new, now))) }
        @if pairs.is_empty() { p.remark { "They have no workload in common, so they are not compared." } }
        @for &rows in &pairs { (table(&sheet(rows))) }
        @if requirements(old) != requirements(new) {
            p.remark { "The requirements have changed since this was pinned. To judge it by them, choose it again." }
        }
    };
    markup.into_string()
}

/// For each workload that both have, a row of each choice, under conditions that are as alike as they can be.
fn pairs<'a>(old: Outcome<'a>, new: Outcome<'a>) -> Vec<[Outcome<'a>; 2]> {
    if old.scenario().workloads.len() == 1 && new.scenario().workloads.len() == 1 {
        return Vec::from_iter(most_like(new, old.siblings()).map(|old| [old, new]));
    }
    let pair = |name: &str| {
        let new = most_like(new, on_workload(new, name))?;
        Some([most_like(new, on_workload(old, name))?, new])
    };
    new.scenario().workloads.iter().filter_map(|workload| pair(&workload.name)).collect()
}

/// The first of the rows with the most swept values in common with `model`.
fn most_like<'a>(model: Outcome, rows: impl Iterator<Item = Outcome<'a>>) -> Option<Outcome<'a>> {
    let values = |row: Outcome| -> Vec<_> {
        let values = naming::axis_values(row.scenario(), row.setting());
        values.filter_map(|(axis, value)| Some((axis.name.clone(), value?.plain.clone()))).collect()
    };
    let wanted = values(model);
    rows.min_by_key(|&row| values(row).iter().filter(|value| !wanted.contains(value)).count())
}

fn workload(row: Outcome<'_>) -> &str {
    &row.scenario().workloads[row.setting().workload].name
}

/// The rows of its choice on the workload with this name.
fn on_workload<'a>(row: Outcome<'a>, name: &str) -> impl Iterator<Item = Outcome<'a>> {
    row.siblings().filter(move |&other| workload(other) == name)
}

fn requirements(row: Outcome) -> BTreeSet<String> {
    row.scenario().requirements.iter().map(Requirement::to_string).collect()
}

fn sheet(rows: [Outcome; 2]) -> Sheet {
    let [pinned, now] = rows;
    let mut columns = vec![Column::new("", Role::Name, ["pinned", "now", "change"].map(Entry::text))];
    columns.push(without_change("passes", rows.map(|row| passes(row, now))));
    columns.extend(now.results.scenario.requirements.iter().map(|requirement| verdict_column(rows, requirement)));
    let sources = rows[1].scenario().source_names(rows[1].setting().workload);
    for source in sources.iter().take(MOST_SOURCES).filter(|_| sources.len() > 1) {
        columns.push(metric_column(rows, Some(source), Metric::rejected()));
    }
    let is_shown = |metric: &'static Metric| {
        let differs = reading(rows[0], None, metric) != reading(rows[1], None, metric);
        pinned.results.metrics.contains(&metric) && (differs || metric == Metric::rejected())
    };
    columns.extend(
        now.results.metrics.iter().filter(|metric| is_shown(metric)).map(|metric| metric_column(rows, None, metric)),
    );
    Sheet::new(format!("Comparison{}", naming::on_workload(now.scenario(), now.setting().workload)), columns)
}

fn name(row: Outcome, side: Pin) -> String {
    let name = row.name();
    if side.changes.is_empty() { name } else { format!("{name}, with {}", side.changes.join(", ")) }
}

/// A choice passes on a workload only if it does under every condition. Other requirements than `now`'s say nothing.
fn passes(row: Outcome, now: Outcome) -> Entry {
    if requirements(row) != requirements(now) {
        return Entry::text("not judged");
    }
    let passes = row.row().passes.map(|_| on_workload(row, workload(row)).all(|row| row.row().passes == Some(true)));
    passes
        .map(|passes| Entry { met: Some(passes), ..Entry::text(if passes { "yes" } else { "no" }) })
        .unwrap_or_default()
}

fn without_change(heading: &str, entries: [Entry; 2]) -> Column {
    Column::new(heading, Role::Main, entries.into_iter().chain([Entry::default()]))
}

fn verdict_column(rows: [Outcome; 2], requirement: &Requirement) -> Column {
    let written = requirement.to_string();
    let entry = |row: Outcome| {
        let index = row.scenario().requirements.iter().position(|own| own.to_string() == written)?;
        let verdict = row.worst_verdicts_of(on_workload(row, workload(row)))[index]?;
        let entry = Entry::number(measured(requirement, verdict.value), verdict.value.unwrap_or(f64::MAX));
        Some(Entry { met: Some(verdict.met), ..entry })
    };
    let subject = requirement.subject();
    without_change(&subject, rows.map(|row| entry(row).unwrap_or_default())).qualified(written[subject.len()..].trim())
}

/// There is none if the row lacks the source, and one with no value if it is unbounded.
fn reading(row: Outcome, source: Option<&str>, metric: &Metric) -> Option<Option<Reading>> {
    Some(metric.over(row.row().tallies(row.scenario().source_of(source, row.setting().workload)?)))
}

fn metric_column(rows: [Outcome; 2], source: Option<&str>, metric: &Metric) -> Column {
    let readings = rows.map(|row| reading(row, source, metric));
    let entries = readings.map(|reading| match reading {
        Some(Some(reading)) => Entry::number(quantity(&reading.to_string(), metric.unit), reading.number()),
        Some(None) => Entry::number(no_value(metric.unit).into(), f64::MAX),
        None => Entry::default(),
    });
    let change = readings[0].flatten().zip(readings[1].flatten()).map(|(old, new)| {
        let (gap, size) = (quantity(&difference(new, old), metric.unit), new.number() - old.number());
        Entry::number(if size > 0.0 { format!("+{gap}") } else { gap }, size)
    });
    let heading = source.map_or(metric.name.into(), |source| format!("{source}.{}", metric.name));
    let column = Column::new(heading, Role::Main, entries.into_iter().chain([change.unwrap_or_default()]));
    if metric.spans_peak_window() { column.qualified(in_window(rows[1].scenario().peak_window)) } else { column }
}
