//! Sheets with a row for each setting: its metrics, its verdicts, and its differences from the baseline.

use super::metric::metric_column;
use super::selection::rest_in;
use super::verdicts::verdict_columns;
use super::{Column, Entry, Role, Selection, Sheet, naming, verdicts};
use crate::number::{difference, quantity};
use crate::outcome::Outcome;
use crate::sources::few_sources;
use crate::text::several;
use limiter_sim::{Metric, Results, Scenario, Unit};

fn naming_columns(scenario: &Scenario, rows: &[Outcome]) -> Vec<Column> {
    naming::columns(scenario, &rows.iter().map(|row| row.setting()).collect::<Vec<_>>(), true)
}

/// What each setting does, and how it stands to any requirements.
pub(crate) fn metrics(selection: &Selection) -> Sheet {
    let (results, rows) = (selection.results(), &selection.rows);
    let scenario = &results.scenario;
    let mut columns = naming_columns(scenario, rows);
    columns.extend(verdicts::columns(results, rows));
    columns.push(Column::new("shown as", Role::Main, selection.reasons.iter().map(Entry::text)));
    for &metric in &results.metrics {
        let entries = rows.iter().map(|row| Entry::reading(row.row().reading(metric), metric.unit));
        let column = metric_column(scenario, metric, entries);
        columns.push(if gives_way(selection, metric) { Column { role: Role::Extra, ..column } } else { column });
        if metric == Metric::rejected() {
            columns.extend(share_columns(scenario, rows));
        }
    }
    columns.extend(source_columns(scenario, rows));
    columns.extend(refusal_columns(scenario, rows));
    let title = match results.seeds.len() {
        1 => "Results".into(),
        seeds => format!("Results: means over {}, with the largest peaks and longest waits", several(seeds, "seed")),
    };
    let rest = rest_in("summary.csv", selection.left_out());
    let rest = rest.map(|rest| {
        format!("{rest} The tightest lets a greedy key through least, over a second, a minute and an hour.")
    });
    Sheet::new(title, columns).of_rows(rows).remark(verdicts::remark(results)).remark(rest).folded()
}

/// Whether a metric makes room for what says more: the verdicts, or the reasons that rows are shown.
fn gives_way(selection: &Selection, metric: &Metric) -> bool {
    let is_judged = selection.results().conclusion.is_some();
    let has_one_key = || selection.rows.iter().all(|row| row.number(Metric::keys()) <= 1.0);
    (is_judged && metric != Metric::rejected())
        || (metric == Metric::accepted() && selection.left_out() > 0)
        || (metric == Metric::keys_throttled() && has_one_key())
}

/// The share that is rejected, of each of a few sources or else of all requests.
fn share_columns(scenario: &Scenario, rows: &[Outcome]) -> Vec<Column> {
    let Some(sources) = few_sources(scenario) else {
        let shares = rows.iter().map(|row| Entry::share(row.share(Metric::rejected())));
        return vec![Column::new("rejected", Role::Main, shares).qualified("share")];
    };
    let role = if scenario.requirements.is_empty() { Role::Main } else { Role::Extra };
    let column = |source: &str| {
        let shares = rows.iter().map(|row| row.source(source).map(|own| Entry::share(own.share(Metric::rejected()))));
        let column = Column::new(source, role, shares.map(Option::unwrap_or_default));
        Column { is_in_file: false, ..column.qualified("rejected") }
    };
    sources.into_iter().map(column).collect()
}

/// The metrics of single sources that `[chart]` asks for.
fn source_columns<'a>(scenario: &'a Scenario, rows: &'a [Outcome]) -> impl Iterator<Item = Column> {
    scenario.chart.metrics.iter().filter_map(|(source, metric)| {
        let source = source.as_deref()?;
        let entries = rows.iter().map(|row| match scenario.source_of(Some(source), row.setting().workload) {
            Some(place) => Entry::reading(metric.over(row.row().tallies(place)), metric.unit),
            None => Entry::default(),
        });
        let column = metric_column(scenario, metric, entries);
        Some(Column { heading: format!("{source}.{}", metric.name), role: Role::Main, ..column })
    })
}

fn refusal_columns<'a>(scenario: &'a Scenario, rows: &'a [Outcome]) -> impl Iterator<Item = Column> {
    crate::tables::stacked_limiters(scenario).into_iter().map(|limiter| {
        let refusals = rows.iter().map(|row| row.refusals().find(|(name, _)| *name == limiter));
        let entries = refusals.map(|own| own.map(|own| Entry::reading(Some(own.1), Unit::Tries)).unwrap_or_default());
        let role = if scenario.requirements.is_empty() { Role::Useful } else { Role::Extra };
        Column::new(format!("{limiter}.refused"), role, entries)
    })
}

/// What each setting does to each source, if there are several.
pub(crate) fn sources(selection: &Selection) -> Option<Sheet> {
    let (results, scenario) = (selection.results(), &selection.results().scenario);
    let names = |row: Outcome| scenario.source_names(row.setting().workload);
    let parts = selection.rows.iter().flat_map(|&row| names(row).into_iter().enumerate().map(move |own| (row, own)));
    let (rows, sources): (Vec<_>, Vec<_>) = parts.unzip();
    let mut columns = naming_columns(scenario, &rows);
    columns.push(Column::new("source", Role::Name, sources.iter().map(|source| Entry::text(source.1))));
    columns.extend(results.metrics.iter().map(|metric| {
        let readings = rows.iter().zip(&sources).map(|(row, source)| metric.over(row.row().tallies(Some(source.0))));
        metric_column(scenario, metric, readings.map(|reading| Entry::reading(reading, metric.unit)))
    }));
    let rest = (selection.left_out() > 0).then(|| "The other settings are in sources.csv.".into());
    (rows.len() > selection.rows.len())
        .then(|| Sheet::new("Results by source", columns).of_rows(&rows).remark(rest).folded())
}

/// The tightest `most` choices on a search's frontier, if it has several.
pub(crate) fn frontier(results: &Results, most: usize) -> Option<Sheet> {
    let frontier = &results.recommendation.as_ref()?.frontier;
    if frontier.len() < 2 {
        return None;
    }
    let scenario = &results.scenario;
    let rows: Vec<_> = frontier.iter().take(most).map(|&row| Outcome::new(results, row)).collect();
    let choices: Vec<_> = rows.iter().map(|row| scenario.choice(row.setting())).collect();
    let mut columns = naming::columns(scenario, &choices.iter().collect::<Vec<_>>(), false);
    let worst_case = Metric::worst_case_per_key();
    let loosest = rows.iter().map(|row| worst_case.over(row.siblings().flat_map(|row| row.row().tallies(None))));
    columns.push(metric_column(scenario, worst_case, loosest.map(|reading| Entry::reading(reading, Unit::Cost))));
    let mut values = verdict_columns(scenario, &rows.iter().map(|row| row.worst_verdicts()).collect::<Vec<_>>());
    for column in &mut values {
        column.role = Role::Useful;
        column.entries.iter_mut().for_each(|entry| entry.met = None);
    }
    columns.extend(values);
    let sheet =
        Sheet::new("The frontier: choices that only just pass with the pick's headroom, tightest first", columns);
    Some(sheet.of_rows(&rows).remark(rest_in("summary.csv", frontier.len() - rows.len())).folded())
}

/// How the choice that the finding is about stands to each requirement, and how the baseline does.
pub(crate) fn requirements(results: &Results) -> Option<Sheet> {
    let (scenario, decisive) = (&results.scenario, Outcome::decisive(results)?);
    let rows: Vec<_> = [decisive].into_iter().chain(decisive.baseline()).collect();
    let choices: Vec<_> = rows.iter().map(|row| scenario.choice(row.setting())).collect();
    let mut columns = naming::columns(scenario, &Vec::from_iter(&choices), false);
    columns.extend(verdict_columns(scenario, &Vec::from_iter(rows.iter().map(|row| row.worst_verdicts()))));
    let title = if decisive.is_pick() { "The pick, at its worst" } else { "The nearest to passing, at its worst" };
    Some(Sheet::new(title, columns).of_rows(&rows))
}

/// Each setting's metrics less the baseline's, if there is one.
pub(crate) fn differences(selection: &Selection) -> Option<Sheet> {
    let (results, scenario) = (selection.results(), &selection.results().scenario);
    let (rows, baselines): (Vec<_>, Vec<_>) =
        selection.rows.iter().filter_map(|&row| Some((row, row.baseline()?))).unzip();
    let mut columns = naming_columns(scenario, &rows);
    let unknown = if rows.iter().any(|row| row.keys().is_some()) { "not charted" } else { "" };
    let newly_hurt = rows.iter().map(|row| row.keys().and_then(|keys| keys.newly_hurt).map(Entry::exact));
    columns.push(Column::new(
        "keys newly hurt",
        Role::Main,
        newly_hurt.map(|count| count.unwrap_or_else(|| Entry::text(unknown))),
    ));
    let sources = few_sources(scenario).unwrap_or_default();
    columns.extend(sources.iter().map(|source| {
        let own = rows
            .iter()
            .map(|row| row.source(source).and_then(|own| Some(change(Metric::rejected(), own, own.baseline()?))));
        Column::new(*source, Role::Main, own.map(Option::unwrap_or_default)).qualified("rejected")
    }));
    // Both sides meet the same requests, so `accepted` only mirrors `rejected`.
    for metric in results.metrics.iter().filter(|metric| **metric != Metric::accepted()) {
        let entries = rows.iter().zip(&baselines).map(|(row, baseline)| change(metric, *row, *baseline));
        let column = metric_column(scenario, metric, entries);
        let has_changed = column.entries.iter().any(|entry| entry.number != Some(0.0));
        if has_changed || column.role == Role::Main {
            columns.push(if sources.is_empty() { column } else { Column { role: Role::Extra, ..column } });
        }
    }

    let rest = (selection.left_out() > 0).then(|| "The other settings are in baseline.csv.".into());
    let title = format!("Differences from the baseline, `{}`", baselines.first()?.policy());
    Some(Sheet::new(title, columns).of_rows(&rows).remark(rest))
}

fn change(metric: &Metric, row: Outcome, baseline: Outcome) -> Entry {
    match (row.reading(metric), baseline.reading(metric)) {
        (Some(new), Some(old)) => {
            let (gap, size) = (quantity(&difference(new, old), metric.unit), new.number() - old.number());
            Entry::number(if size > 0.0 { format!("+{gap}") } else { gap }, size)
        }
        (Some(_), None) => Entry::number("now bounded".into(), f64::MIN),
        (None, Some(_)) => Entry::number("no known bound now".into(), f64::MAX),
        (None, None) => Entry::exact(0),
    }
}
