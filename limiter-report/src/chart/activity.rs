//! Load, goodput, tries in flight and the limit over time, for runs in which something changes along the way.

use super::charted::{Charted, end_of_periods, highest, shade_warmup, steps, warmup_entry};
use super::draw::palette::{ACCEPTED, AMOUNT, Colour, GRID, OFFERED, REQUIRED, RETRIES, SERVED, WAITING, tint};
use super::draw::{Axis, Canvas, Caption, Font, Frame, Panel, Plot, Point, Stroke, Swatch};
use crate::number::{brief_percent, length};
use limiter_sim::{Detail, Metric, Period, Results, Span, Timeline};

const ANSWERED: Stroke = Stroke::solid(SERVED, 2.0);
const RELEASED: Stroke = Stroke::solid(ACCEPTED, 2.0);
const TRIED: Stroke = Stroke::solid(RETRIES, 1.25);
const MOVING_LIMIT: Stroke = Stroke::solid(AMOUNT, 1.75);

type Run<'a> = (Charted<'a>, &'a Timeline);

pub(super) fn charts(results: &Results) -> Vec<Frame> {
    let runs = Charted::with(results, |detail| detail.timeline.as_ref());
    let changes = |(charted, run): &Run| run.has_moving_limit() || !charted.detail.backend_changes.is_empty();
    let backend = runs.iter().any(changes).then(|| of_backend(results, &runs));
    let store = runs.iter().any(|(charted, _)| charted.detail.store.is_some()).then(|| of_store(results, &runs));
    backend.into_iter().chain(store).flatten().collect()
}

fn per_second(run: &Timeline, count: fn(&Period) -> u64, end: f64) -> Vec<Point> {
    steps(run.period, run.periods.iter().map(|period| count(period) as f64 / run.period.seconds()), end)
}

fn shade(canvas: &mut Canvas, plot: &Plot, span: &std::ops::Range<Span>, end: f64) {
    if !span.is_empty() && span.start.seconds() < end {
        plot.shade(canvas, span.start.seconds(), span.end.seconds().min(end), GRID);
    }
}

fn of_backend(results: &Results, runs: &[Run]) -> Vec<Frame> {
    let (scenario, end) = (&results.scenario, end_of_periods(runs));
    let rates =
        |run| [(|p| p.sent) as fn(&Period) -> u64, |p| p.tries, |p| p.served].map(|of| per_second(run, of, end));
    let lines = |&(charted, run)| Lines { charted, rates: rates(run), levels: levels(run, end) };
    let lines: Vec<_> = runs.iter().map(lines).collect();
    let y = Axis::amounts("Requests", highest(lines.iter().flat_map(|own| &own.rates).flatten()));

    let mut frame = Frame::new("activity", "Goodput and tries in flight, over time", scenario);
    let [sent, busy] = fills();
    let has_changes = runs.iter().any(|(charted, _)| !charted.detail.backend_changes.is_empty());
    let entries = [
        Some((Swatch::Fill(sent), "New requests")),
        results.has("attempts").then_some((Swatch::Line(TRIED), "With retries")),
        Some((Swatch::Line(ANSWERED), "Answered in time")),
        Some((Swatch::Fill(busy), "In the backend")),
        runs.iter().any(|(_, run)| run.has_moving_limit()).then_some((Swatch::Line(MOVING_LIMIT), "Adaptive limit")),
        has_changes.then_some((Swatch::Shade(GRID), "Backend changed")),
    ];
    frame.legend(
        entries.into_iter().flatten().map(|(swatch, text)| (swatch, text.into())).chain(warmup_entry(scenario)),
    );
    let longest = runs.iter().map(|(_, run)| run.period.seconds()).fold(0.0, f64::max);
    frame.hint(format!(
        "Rates are means over stretches of up to {}. Each panel on the right has its own scale.",
        length(longest)
    ));
    frame.note_runs(results, runs.len());
    let tops = ["Each second", "In flight"].map(|top| Caption::new(top, Font::BOLD));
    frame.in_parts(&lines, 1, |frame, lines| {
        let panels = lines.iter().flat_map(|own| own.panels(&y, end)).collect();
        let plots = frame.panels_under(&tops, panels, &[3.0, 2.0], (400.0 / lines.len() as f64).max(80.0).round());
        lines.iter().zip(plots.chunks(2)).for_each(|(own, pair)| own.draw(&mut frame.canvas, pair, end));
    })
}

/// For what is sent, and for what is in flight.
fn fills() -> [Colour; 2] {
    [tint(OFFERED, 0.7), tint(WAITING, 0.6)]
}

/// One setting's pair of panels.
struct Lines<'a> {
    charted: Charted<'a>,
    /// New requests, all tries, and those answered in time.
    rates: [Vec<Point>; 3],
    levels: [Vec<Point>; 2],
}

impl Lines<'_> {
    fn panels(&self, rates: &Axis, end: f64) -> [Panel; 2] {
        let charted = &self.charted;
        let share = brief_percent(charted.number(Metric::served()), charted.number(Metric::requests()));
        let share = Caption::new(format!("{share} answered in time"), Font::BODY.coloured(SERVED));
        let in_flight = Axis::amounts("Requests", highest(self.levels.iter().flatten()));
        let panel = |(heading, y)| Panel { heading, x: charted.time(end), y };
        [(charted.heading(), rates.clone()), (share, in_flight)].map(panel)
    }

    fn draw(&self, canvas: &mut Canvas, pair: &[Plot], end: f64) {
        let Self { charted, rates: [new, tried, answered], levels: [in_flight, limit] } = self;
        let [sent, busy] = fills();
        for plot in pair {
            shade_warmup(canvas, plot, charted.outcome.scenario());
            charted.detail.backend_changes.iter().for_each(|span| shade(canvas, plot, span, end));
        }
        pair[0].area(canvas, new, sent);
        if charted.outcome.results.has("attempts") {
            pair[0].line(canvas, tried, TRIED);
        }
        pair[0].line(canvas, answered, ANSWERED);
        pair[1].area(canvas, in_flight, busy);
        if !limit.is_empty() {
            pair[1].line(canvas, limit, MOVING_LIMIT);
        }
    }
}

/// The tries in flight, and the adaptive limit if there is one.
fn levels(run: &Timeline, end: f64) -> [Vec<Point>; 2] {
    let limits = run
        .periods
        .iter()
        .enumerate()
        .filter_map(|(number, period)| Some(((number + 1) as f64 * run.period.seconds(), period.limit? as f64)));
    [steps(run.period, run.periods.iter().map(|period| period.in_flight as f64), end), limits.collect()]
}

fn of_store(results: &Results, runs: &[Run]) -> Vec<Frame> {
    let (scenario, end) = (&results.scenario, end_of_periods(runs));
    let limit = |detail: &Detail| detail.store.as_ref().and_then(|store| store.rate);
    let lines: Vec<_> = runs.iter().map(|&(charted, run)| (charted, by_the_second(run, end))).collect();
    let most = highest(lines.iter().flat_map(|(_, line)| line));
    let most = runs.iter().filter_map(|(charted, _)| limit(charted.detail)).fold(most, f64::max);
    let y = Axis::amounts(if results.has("cost") { "Cost per second" } else { "Requests per second" }, most);
    let panel = |(charted, _): &(Charted, _)| Panel { heading: charted.heading(), x: charted.time(end), y: y.clone() };

    let mut frame = Frame::new("store", "What the replicas let through together", scenario);
    let stores = || runs.iter().filter_map(|(charted, _)| charted.detail.store.as_ref());
    let entries = [
        Some((Swatch::Line(RELEASED), "Let through")),
        stores().any(|store| store.rate.is_some()).then_some((Swatch::Line(REQUIRED), "The limit")),
        stores().any(|store| !store.down.is_empty()).then_some((Swatch::Shade(GRID), "Store down")),
    ];
    frame.legend(
        entries.into_iter().flatten().map(|(swatch, text)| (swatch, text.into())).chain(warmup_entry(scenario)),
    );
    frame.note_runs(results, runs.len());
    frame.panel_each(scenario, &lines, panel, |canvas, plot, (charted, line)| {
        shade_warmup(canvas, plot, scenario);
        charted.detail.store.iter().for_each(|store| shade(canvas, plot, &store.down, end));
        limit(charted.detail).into_iter().for_each(|rate| plot.level(canvas, rate, REQUIRED));
        plot.line(canvas, line, RELEASED);
    })
}

/// The cost let through a second, over stretches of at least a second, which even out the start of each window.
fn by_the_second(run: &Timeline, end: f64) -> Vec<Point> {
    let merged = Span::SECOND.nanos().div_ceil(run.period.nanos()).min(run.periods.len().max(1) as u64);
    let step = Span::from_nanos(run.period.nanos() * merged);
    let cost = |periods: &[Period]| periods.iter().map(|period| period.cost_released as f64).sum::<f64>();
    let rates = run.periods.chunks_exact(merged as usize).map(|periods| cost(periods) / step.seconds());
    steps(step, rates, end.min(step.seconds() * (run.periods.len() as u64 / merged) as f64))
}
