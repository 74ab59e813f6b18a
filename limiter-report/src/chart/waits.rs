//! How long accepted requests wait, in queues and between retries.

use super::charted::{Charted, end_of_periods, highest, shade_warmup, steps, warmup_entry};
use super::draw::palette::{ACCEPTED, WAITING, tint};
use super::draw::{Axis, Caption, Font, Frame, Panel, Stroke, Swatch};
use crate::number::duration;
use limiter_sim::{Metric, Period, Results, Timeline};

const MEAN: Stroke = Stroke::solid(ACCEPTED, 2.0);

pub(super) fn charts(results: &Results) -> Vec<Frame> {
    let (scenario, mut runs) = (&results.scenario, Charted::with(results, |detail| detail.timeline.as_ref()));
    let all = runs.len();
    runs.retain(|(charted, _)| results.has("wait_max") && charted.number(Metric::wait_max()) > 0.0);
    if runs.is_empty() {
        return Vec::new();
    }
    let (mut frame, shown) = (Frame::new("waits", "How long accepted requests wait", scenario), runs.len());
    let end = end_of_periods(&runs);
    let line = |run: &Timeline, wait: fn(&Period) -> f64| steps(run.period, run.periods.iter().map(wait), end);
    let mean = |period: &Period| period.total_wait / period.accepted.max(1) as f64;
    let lines_of = |run: &Timeline| [line(run, |p| p.longest_wait.seconds()), line(run, mean)];
    let runs = frame.once_each(runs, |a, b| percentiles(&a.0) == percentiles(&b.0) && lines_of(a.1) == lines_of(b.1));
    let runs: Vec<_> = runs.into_iter().map(|(charted, run)| (charted, lines_of(run))).collect();
    let y = Axis::time("Wait", 0.0, 1.06 * highest(runs.iter().flat_map(|(_, lines)| lines).flatten()));
    let panel = |(charted, _): &(Charted, _)| Panel {
        heading: charted.heading().over(Caption::new(percentiles(charted), Font::SMALL.coloured(ACCEPTED))),
        x: charted.time(end),
        y: y.clone(),
    };

    let entries = [(Swatch::Fill(tint(WAITING, 0.6)), "Longest wait".into()), (Swatch::Line(MEAN), "Mean wait".into())];
    frame.legend(entries.into_iter().chain(warmup_entry(scenario)));
    frame.hint("A wait runs from a request's first try to its release, and is drawn at the time of that first try.");
    if shown < all {
        frame.hint("Charted settings under which nothing waits are left out.");
    }
    frame.note_runs(results, shown);
    frame.panel_each(scenario, &runs, panel, |canvas, plot, (_, [longest, mean])| {
        shade_warmup(canvas, plot, scenario);
        plot.area(canvas, longest, tint(WAITING, 0.6));
        plot.line(canvas, mean, MEAN);
    })
}

fn percentiles(charted: &Charted) -> String {
    let metrics = [Metric::wait_p50(), Metric::wait_p99(), Metric::wait_max()];
    let [median, p99, longest] = metrics.map(|metric| duration(charted.number(metric)));
    format!("median {median}, 99% within {p99}, longest {longest}")
}
