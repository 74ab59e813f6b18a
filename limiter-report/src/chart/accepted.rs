//! Accepted and rejected requests, a bar for each charted setting and a panel for each workload.

use super::charted::Charted;
use super::draw::palette::{ACCEPTED, Colour, INK, LOST, MUTED, REJECTED, SERVED};
use super::draw::{Bar, Bars, Caption, Font, Frame, Swatch};
use super::wording;
use crate::number::{brief_percent, whole};
use crate::outcome::Outcome;
use crate::sources::has_several;
use limiter_sim::{Metric, Results};

/// A column's heading, its colour, and its figure for a row.
type Column = (String, Colour, Box<dyn Fn(Outcome) -> String>);

/// With several sources, one bar would mix users with attackers, so `by_source` draws this chart.
pub(super) fn charts(results: &Results) -> Vec<Frame> {
    let (scenario, charted) = (&results.scenario, Charted::all_with(results, Some));
    if has_several(scenario) {
        return Vec::new();
    }
    let mut frame = Frame::new("accepted", "Requests accepted and rejected", scenario);
    let columns = columns(results, frame.is_slide());
    let bar = |charted: &Charted| Bar {
        name: charted.name(),
        parts: parts(charted.outcome),
        figures: columns.iter().map(|(.., figure)| figure(charted.outcome)).collect(),
    };
    let groups = scenario.workloads.iter().enumerate().map(|(index, workload)| {
        let own = charted.iter().filter(|(charted, _)| charted.row.setting.workload == index);
        (Caption::new(&workload.name, Font::SUBTITLE), own.map(|(charted, _)| bar(charted)).collect::<Vec<_>>())
    });
    frame.legend(legend(results));
    add_notes(&mut frame, results, charted.len());
    frame.bars(&Bars {
        title: "Requests".into(),
        groups: groups.filter(|(_, bars)| !bars.is_empty()).collect(),
        columns: columns.iter().map(|(heading, colour, _)| (heading.clone(), *colour)).collect(),
        required: None,
    })
}

pub(super) fn add_notes(frame: &mut Frame, results: &Results, shown: usize) {
    frame.note_selection(results, shown);
    if results.has("rejected_high") {
        frame.note("Bars are the likely reading of the log. Where its other readings differ, the range is given.");
    }
    if results.seeds.len() > 1 {
        frame.note("Counts are means over the seeds, and the peak is the largest.");
    }
}

/// The ways that a request ends, and the metrics that add up to each.
pub(super) fn endings(results: &Results) -> Vec<(&'static str, Colour, Vec<&'static Metric>)> {
    let rejected = ("Rejected", REJECTED, vec![Metric::rejected()]);
    match results.has("served") {
        true => vec![
            ("Accepted, and answered in time", SERVED, vec![Metric::served()]),
            ("Accepted, then shed or timed out", LOST, vec![Metric::shed(), Metric::timed_out()]),
            rejected,
        ],
        false => vec![("Accepted", ACCEPTED, vec![Metric::accepted()]), rejected],
    }
}

pub(super) fn legend(results: &Results) -> impl Iterator<Item = (Swatch, &'static str)> {
    endings(results).into_iter().map(|(name, colour, _)| (Swatch::Fill(colour), name))
}

pub(super) fn parts(row: Outcome) -> Vec<(f64, Colour)> {
    let sum = |metrics: Vec<&Metric>| metrics.into_iter().map(|metric| row.number(metric)).sum();
    endings(row.results).into_iter().map(|(_, colour, metrics)| (sum(metrics), colour)).collect()
}

/// A crowded slide leaves out those that follow from the others, for the sake of the bars.
fn columns(results: &Results, is_slide: bool) -> Vec<Column> {
    let count = |heading: &str, colour, metric: &'static Metric| -> Column {
        (heading.into(), colour, Box::new(move |row| whole(row.number(metric))))
    };
    let share = |row: Outcome| brief_percent(row.number(Metric::rejected()), row.number(Metric::requests()));
    let change = |row: Outcome| {
        let Some(baseline) = row.baseline() else { return "–".into() };
        let change = row.number(Metric::rejected()) - baseline.number(Metric::rejected());
        format!("{}{}", if change < 0.0 { "−" } else { "+" }, whole(change.abs()))
    };
    let peak = if results.has("cost") { "peak cost" } else { "peak" };
    let accepted = count("accepted", if results.has("served") { INK } else { ACCEPTED }, Metric::accepted());
    let has_keys = Outcome::charted(results).any(|row| row.keys_refused().is_some());
    let mut columns = Vec::from_iter((!is_slide || !has_keys).then_some(accepted));
    if results.has("served") {
        columns.push(count("answered\nin time", SERVED, Metric::served()));
    }
    columns.push(count("rejected", REJECTED, Metric::rejected()));
    if Outcome::charted(results).any(|row| wording::range(row).is_some()) {
        columns.push(("range".into(), MUTED, Box::new(|row| wording::range(row).unwrap_or("–".into()))));
    }
    columns.push(("share\nrejected".into(), MUTED, Box::new(share)));
    if results.scenario.baseline.is_some() && !is_slide {
        columns.push(("rejected vs\nbaseline".into(), INK, Box::new(change)));
    }
    if has_keys {
        columns.push(count("keys\nrefused", REJECTED, Metric::keys_throttled()));
    }
    columns.push(count(&format!("{peak}\nin {}", results.scenario.peak_window), INK, Metric::peak()));
    columns
}
