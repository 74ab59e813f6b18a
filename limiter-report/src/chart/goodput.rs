//! What the backend answers in time, against what is asked of it.

use super::charted::{Charted, end_of_periods, highest, shade_warmup, steps, warmup_entry};
use super::draw::palette::{OFFERED, SERVED, tint};
use super::draw::{Axis, Font, Frame, Panel, Stroke, Swatch};
use crate::number::{brief_percent, length};
use limiter_sim::{Metric, Period, Results, Timeline};

const ANSWERED: Stroke = Stroke::solid(SERVED, 2.25);

pub(super) fn charts(results: &Results) -> Vec<Frame> {
    let (scenario, runs) = (&results.scenario, Charted::with(results, |detail| detail.timeline.as_ref()));
    // A backend that answers all that it gets has nothing to show beyond what is accepted.
    let loses = |charted: &Charted| charted.number(Metric::served()) < charted.number(Metric::accepted());
    if !runs.iter().any(|(charted, _)| loses(charted)) {
        return Vec::new();
    }
    let end = end_of_periods(&runs);
    let rate = |run: &Timeline, count: fn(&Period) -> u64| {
        steps(run.period, run.periods.iter().map(|period| count(period) as f64 / run.period.seconds()), end)
    };
    let lines = runs.iter().map(|&(charted, run)| (charted, [rate(run, |p| p.sent), rate(run, |p| p.served)]));
    let lines: Vec<_> = lines.collect();
    let y = Axis::amounts("Requests per second", highest(lines.iter().flat_map(|(_, lines)| lines).flatten()));
    let panel = |(charted, _): &(Charted, _)| {
        let share = format!(
            "{} answered in time",
            brief_percent(charted.number(Metric::served()), charted.number(Metric::requests()))
        );
        Panel { heading: charted.heading().and(share, Font::BODY.coloured(SERVED)), x: charted.time(end), y: y.clone() }
    };

    let mut frame = Frame::new("goodput", "Goodput: requests answered in time", scenario);
    let sent = tint(OFFERED, 0.7);
    let entries =
        [(Swatch::Fill(sent), "New requests sent".into()), (Swatch::Line(ANSWERED), "Answered in time".into())];
    frame.legend(entries.into_iter().chain(warmup_entry(scenario)));
    let longest = runs.iter().map(|(_, run)| run.period.seconds()).fold(0.0, f64::max);
    frame.hint(format!("Rates are means over stretches of up to {}.", length(longest)));
    frame.note_runs(results, runs.len());
    frame.panel_each(scenario, &lines, panel, |canvas, plot, (_, [new, answered])| {
        shade_warmup(canvas, plot, scenario);
        plot.area(canvas, new, sent);
        plot.line(canvas, answered, ANSWERED);
    })
}
