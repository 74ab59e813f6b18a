//! What each source sends and loses over time, as mean rates, in which a long attack shows and peaks do not.

use super::accepted::{endings, legend};
use super::charted::{Charted, highest, shade_warmup, warmup_entry};
use super::draw::palette::{ACCEPTED, Colour, REJECTED, SERVED};
use super::draw::{Axis, Canvas, Caption, Font, Frame, Panel, Plot, Point};
use super::{timeline, wording};
use crate::number::{brief_percent, length};
use crate::sources::{foremost, has_several};
use limiter_sim::{Flow, Metric, Results, Volume};

const MOST_SETTINGS: usize = 3;
const MOST_SOURCES: usize = 6;
const MOST_WORKLOADS: usize = 4;

type Run<'a> = (Charted<'a>, &'a Volume);

/// The requests a second that were sent, those of them that were accepted, and those that were answered in time.
pub(super) struct Rates([Vec<Point>; 3]);

impl Rates {
    /// Of the source at this place, or of all.
    pub(super) fn of(volume: &Volume, source: Option<usize>) -> Self {
        let sources = source.map_or(0..volume.by_source.len(), |place| place..place + 1);
        // A partial step at the end joins the one before it, as its few requests would otherwise look like a spike.
        let whole = ((volume.end.nanos() / volume.step.nanos()) as usize).max(1);
        let (step, end) = (volume.step.seconds(), volume.end.seconds());
        let mut lines = [Vec::new(), Vec::new(), Vec::new()];
        for index in 0..whole {
            let (from, to, is_last) = (step * index as f64, step * (index + 1) as f64, index + 1 == whole);
            // One source's stragglers must not dilute another's last step.
            let to_of = |source: usize| if is_last { volume.ends[source].seconds().max(to).min(end) } else { to };
            let rate = |count: fn(&Flow) -> u64, source: usize| {
                let flows = volume.by_source[source][index..].iter().take(if is_last { 2 } else { 1 });
                flows.map(count).sum::<u64>() as f64 / (to_of(source) - from)
            };
            let counts: [fn(&Flow) -> u64; 3] =
                [|flow| flow.sent, |flow| flow.sent - flow.rejected, |flow| flow.served];
            for (line, count) in lines.iter_mut().zip(counts) {
                let rate: f64 = sources.clone().map(|source| rate(count, source)).sum();
                line.extend([from, sources.clone().map(to_of).fold(from, f64::max)].map(|time| (time, rate)));
            }
        }
        Self(lines)
    }

    pub(super) fn highest(&self) -> f64 {
        highest(&self.0[0])
    }

    /// Draws the rates for each `per` seconds, for as many of the three as there are colours.
    pub(super) fn draw(&self, canvas: &mut Canvas, plot: &Plot, per: f64, colours: &[Colour]) {
        for (line, &colour) in self.0.iter().zip(colours) {
            plot.area(canvas, &Vec::from_iter(line.iter().map(|&(time, rate)| (time, rate * per))), colour);
        }
    }
}

/// What the runs' rates are means over.
pub(super) fn stretches<'a>(volumes: impl Iterator<Item = &'a Volume>) -> String {
    let steps = volumes.map(|volume| volume.step.seconds());
    let (least, most) = steps.fold((f64::MAX, 0.0), |(least, most), step| (step.min(least), step.max(most)));
    if least < most { format!("{} to {}, by the run's length", length(least), length(most)) } else { length(most) }
}

pub(super) fn charts(results: &Results) -> Vec<Frame> {
    let scenario = &results.scenario;
    // A run that is drawn request by request needs no rates.
    let all =
        Charted::with(results, |detail| Some(&detail.timeline.as_ref().filter(|_| detail.tries.is_none())?.volume));
    if all.is_empty() || !(has_several(scenario) || timeline::hides_long_attacks(results)) {
        return Vec::new();
    }
    let title = if has_several(scenario) { "Each source over time" } else { "Accepted and rejected over time" };
    let (mut frame, mut shown) = (Frame::new("traffic", title, scenario), 0);
    frame.legend(legend(results).map(|(swatch, name)| (swatch, name.into())).chain(warmup_entry(scenario)));
    let (mut volumes, mut tables) = (Vec::new(), Vec::new());
    for workload in 0..scenario.workloads.len().min(MOST_WORKLOADS) {
        let mut runs: Vec<_> = all.iter().copied().filter(|run| run.0.row.setting.workload == workload).collect();
        Charted::keep_foremost(&mut runs, MOST_SETTINGS);
        shown += runs.len();
        let runs = frame.once_each(runs, |a, b| a.1 == b.1);
        volumes.extend(runs.iter().map(|run| run.1));
        if let Some((first, _)) = runs.first() {
            let sources = first.outcome.source_names().len();
            frame.note_limit(MOST_SOURCES, sources, "sources, by how much they lose,", "sources.csv");
            tables.push((foremost(&Vec::from_iter(runs.iter().map(|run| run.0.outcome)), MOST_SOURCES), runs));
        }
    }
    frame.note(format!("Rates are means over {}.", stretches(volumes.into_iter())));
    frame.hint("Each row has its own scale.");
    frame.note_limit(MOST_WORKLOADS, scenario.workloads.len(), "workloads", "summary.csv");
    frame.note_runs(results, shown);
    let rows = tables.iter().flat_map(|(sources, runs)| sources.iter().map(move |&source| (runs, source)));
    frame.in_parts(&Vec::from_iter(rows), tables.first().map_or(1, |table| table.0.len()), |frame, rows| {
        for rows in rows.chunk_by(|a, b| std::ptr::eq(a.0, b.0)) {
            draw(frame, rows[0].0, &Vec::from_iter(rows.iter().map(|row| row.1)));
        }
    })
}

/// A row for each source and a column for each setting, on one workload.
fn draw(frame: &mut Frame, runs: &[Run], sources: &[&str]) {
    let rows: Vec<_> = runs.iter().map(|(charted, _)| charted.outcome).collect();
    let rates_of = |name: &&str| {
        let place = rows[0].source(name).and_then(|own| own.source);
        Vec::from_iter(runs.iter().map(|(_, volume)| Rates::of(volume, place)))
    };
    let rates: Vec<_> = sources.iter().map(rates_of).collect();
    let tops: Vec<_> = rates.iter().map(|row| row.iter().map(Rates::highest).fold(0.0, f64::max)).collect();
    let (per, unit) = wording::rate_unit(tops.iter().copied().filter(|&top| top > 0.0).fold(f64::MAX, f64::min));
    let end = runs.iter().map(|(_, volume)| volume.end.seconds()).fold(0.0, f64::max);
    let mut panels = Vec::new();
    for (name, top) in sources.iter().zip(tops) {
        let y = Axis::amounts(format!("Requests {unit}"), top * per);
        let panel = |(charted, _): &Run| Panel { heading: heading(charted, name), x: charted.time(end), y: y.clone() };
        panels.extend(runs.iter().map(panel));
    }
    let settings: Vec<_> = runs.iter().map(|(charted, _)| charted.heading()).collect();
    let height = (330.0 / sources.len() as f64).clamp(90.0, 260.0).round();
    let plots = frame.panels_under(&settings, panels, &vec![1.0; runs.len()], height);
    let mut colours: Vec<_> = endings(rows[0].results).into_iter().map(|(_, colour, _)| colour).collect();
    colours.reverse();
    for (plot, rates) in plots.iter().zip(rates.iter().flatten()) {
        shade_warmup(&mut frame.canvas, plot, rows[0].scenario());
        rates.draw(&mut frame.canvas, plot, per, &colours);
    }
}

fn heading(charted: &Charted, source: &str) -> Caption {
    let place = charted.outcome.source(source).and_then(|own| own.source);
    let [rejected, requests] = [Metric::rejected(), Metric::requests()].map(|metric| charted.number_of(place, metric));
    let name = Caption::new(source, Font::BOLD);
    match rejected {
        _ if charted.outcome.results.has("served") => {
            let share = brief_percent(charted.number_of(place, Metric::served()), requests);
            name.and(format!("{share} answered in time"), Font::BODY.coloured(SERVED))
        }
        0.0 => name.and("none rejected", Font::BODY.coloured(ACCEPTED)),
        _ => name.and(format!("{} rejected", brief_percent(rejected, requests)), Font::BODY.coloured(REJECTED)),
    }
}
