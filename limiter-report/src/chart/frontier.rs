//! For each refill rate, the least capacity at which a share of the keys is never refused.

use super::draw::palette::{AMOUNT, ramp};
use super::draw::{Axis, Canvas, Caption, Font, Frame, Panel, Plot, Point, Rect, Stroke, Swatch};
use super::marks::the_pick;
use crate::number::amount;
use crate::outcome::Outcome;
use crate::sources::names_in;
use limiter_sim::words::count;
use limiter_sim::{Aim, Frontier, Results};
use std::ops::Range;

const MOST_PANELS: usize = 24;
/// A line with more points than this gets no dots or figures.
const MOST_MARKED: usize = 16;

/// A line of each of [`Frontier::PERCENTS`]. The palest is the widest, so that lines which coincide all show.
fn stroke(line: usize) -> Stroke {
    Stroke::solid(ramp(AMOUNT, [0.22, 0.5, 1.0][line]), [6.0, 3.5, 1.75][line])
}

fn points(frontier: &Frontier, line: usize) -> Vec<Point> {
    frontier.capacities.iter().map(|(rate, capacities)| (rate.per_second(), capacities[line] as f64)).collect()
}

pub(super) fn charts(results: &Results) -> Vec<Frame> {
    let scenario = &results.scenario;
    let all: Vec<_> = results.frontiers.iter().filter(|f| f.keys > 0 && !f.capacities.is_empty()).collect();
    let frontiers = &all[..all.len().min(MOST_PANELS)];
    let Some(most_keys) = frontiers.iter().map(|frontier| frontier.keys).max() else { return Vec::new() };
    let lines = if most_keys > 1 { 0..3 } else { 2..3 };
    let capacities = frontiers.iter().flat_map(|frontier| &frontier.capacities).flat_map(|(_, capacities)| capacities);
    let pick = frontiers[0].pick.map(|(rate, capacity)| (rate.per_second(), capacity as f64));
    let capacities = capacities.map(|&capacity| capacity as f64).chain(pick.map(|pick| pick.1));
    let (least, most) = capacities.fold((f64::INFINITY, 0.0), |(least, most), c| (least.min(c), f64::max(most, c)));
    let title = "Capacity (tokens)";
    let y = if least > 0.0 && most > 20.0 * least {
        Axis::log(title, least / 1.3, most * 1.6)
    } else {
        Axis::counts(title, most * 1.05)
    };
    let panel = |frontier: &&Frontier| Panel {
        heading: Caption::new(&scenario.workloads[frontier.workload].name, Font::BOLD)
            .and(count(frontier.keys as u64, "key"), Font::BODY),
        x: Axis::swept(
            "Refill rate (tokens per second)",
            &Vec::from_iter(points(frontier, 0).iter().map(|point| point.0)),
        ),
        y: y.clone(),
    };

    let mut frame = Frame::new("frontier", "The least capacity that each refill rate needs", scenario);
    let entries = lines.clone().rev().map(|line| match Frontier::PERCENTS[line] {
        100 => (Swatch::Line(stroke(line)), "No key is ever refused".into()),
        percent => (Swatch::Line(stroke(line)), format!("{percent}% of keys are never refused")),
    });
    let star = Outcome::pick(results).filter(|_| pick.is_some()).map(|row| (Swatch::Star, the_pick(row, "The pick:")));
    frame.legend(entries.chain(star));
    frame.hint(
        "A bucket on or above a line is enough. It starts full, refills smoothly and \
         meets first tries alone, warm-up included.",
    );
    if results.has("rejected_high") {
        frame.note("This is the worst reading of the log.");
    }
    if names_in(scenario, 0..scenario.workloads.len()).iter().any(|name| scenario.aim(name) == Aim::HoldBack) {
        frame.note("It leaves out the keys of the sources that are to be held back.");
    }
    frame.note_limit(MOST_PANELS, all.len(), "workloads", "frontier.csv");
    frame.panel_each(scenario, frontiers, panel, |canvas, plot, frontier| {
        lines.clone().for_each(|line| draw_line(canvas, plot, &points(frontier, line), stroke(line)));
        if let Some(at) = pick.map(|pick| plot.at(pick)) {
            canvas.star(at, 11.0);
            canvas.reserve(Rect::around(at, 20.0, 20.0));
        }
        print_capacities(canvas, plot, frontier, lines.clone());
    })
}

fn print_capacities(canvas: &mut Canvas, plot: &Plot, frontier: &Frontier, lines: Range<usize>) {
    let mut marked: Vec<Point> = Vec::new();
    for line in lines.rev().filter(|_| frontier.capacities.len() <= MOST_MARKED) {
        for point in points(frontier, line) {
            if !marked.contains(&point) {
                plot.figure(canvas, point, &amount(point.1), ramp(AMOUNT, [0.55, 0.7, 1.0][line]));
                marked.push(point);
            }
        }
    }
}

fn draw_line(canvas: &mut Canvas, plot: &Plot, points: &[Point], stroke: Stroke) {
    plot.clear_line(canvas, points, stroke);
    for &point in points.iter().filter(|_| points.len() <= MOST_MARKED) {
        canvas.dot(plot.at(point), stroke.width / 2.0 + 2.5, stroke.colour);
        canvas.reserve(Rect::around(plot.at(point), 8.0, 8.0));
    }
}
