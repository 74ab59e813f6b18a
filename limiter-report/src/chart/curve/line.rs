//! One line of a curve, and its spread over the seeds.

use super::Series;
use crate::chart::draw::palette::{Colour, INK, PASSING, wash};
use crate::chart::draw::{Canvas, Plot, Point, Rect, Stroke};
use crate::chart::marks::Marks;
use crate::chart::wording;
use crate::grid::Measure;
use limiter_sim::Row;

pub(super) const SPREAD_DEPTH: f64 = 0.2;
/// A line with more points than this gets no dots.
const MOST_DOTS: usize = 40;
/// Nor does a panel with more than this get figures.
const MOST_FIGURES: usize = 12;

pub(super) fn draw_spread(
    canvas: &mut Canvas,
    plot: &Plot,
    measure: &Measure,
    series: &Series,
    xs: &[f64],
    colour: Colour,
) {
    let spreads = series.rows.iter().filter_map(|&(place, row)| Some((xs[place], measure.spread(row)?)));
    let (least, most): (Vec<Point>, Vec<Point>) = spreads.map(|(x, (least, most))| ((x, least), (x, most))).unzip();
    if least != most {
        plot.band(canvas, &least, &most, wash(colour, SPREAD_DEPTH));
    }
}

/// Draws the lines of one panel, and their values if there are few.
pub(super) fn draw_all(canvas: &mut Canvas, plot: &Plot, measure: &Measure, lines: &[Line]) {
    for (index, line) in lines.iter().enumerate() {
        let lines_over = lines[index + 1..].iter().filter(|over| line.runs_under(over, plot)).count();
        line.draw(canvas, plot, lines_over);
    }
    for line in lines.iter().filter(|line| !line.stroke.is_dashed && line.points.len() * lines.len() <= MOST_FIGURES) {
        for &point in &line.points {
            plot.figure(canvas, point, &wording::value(measure, Some(point.1))[0], INK);
        }
    }
}

pub(super) struct Line<'a> {
    points: Vec<Point>,
    rows: Vec<&'a Row>,
    stroke: Stroke,
}

impl<'a> Line<'a> {
    pub(super) fn new(measure: &Measure, series: &Series<'a>, xs: &[f64], stroke: Stroke) -> Self {
        let values = series.rows.iter().filter_map(|&(place, row)| Some(((xs[place], measure.value(row)?), row)));
        let (points, rows) = values.unzip();
        Self { points, rows, stroke }
    }

    pub(super) fn draw_marks(&self, canvas: &mut Canvas, plot: &Plot, marks: &Marks) {
        let marked = self.points.iter().zip(&self.rows).filter_map(|(&point, row)| Some((point, marks.on(row)?)));
        marked.for_each(|(point, mark)| canvas.swatch(Rect::around(plot.at(point), 14.0, 14.0), mark));
    }

    /// Whether another line would hide most of this one.
    fn runs_under(&self, other: &Self, plot: &Plot) -> bool {
        let pairs = self.points.iter().zip(&other.points);
        2 * pairs.filter(|(a, b)| a.0 == b.0 && (plot.y(a.1) - plot.y(b.1)).abs() < 2.0).count() > self.points.len()
    }

    /// It is wider for each line that will be drawn over it.
    fn draw(&self, canvas: &mut Canvas, plot: &Plot, lines_over: usize) {
        let stroke = Stroke { width: self.stroke.width + 3.5 * lines_over.min(3) as f64, ..self.stroke };
        plot.clear_line(canvas, &self.points, stroke);
        let mut last_ring = f64::NEG_INFINITY;
        for (at, row) in self.points.iter().map(|&point| plot.at(point)).zip(&self.rows) {
            if !stroke.is_dashed && self.points.len() <= MOST_DOTS {
                canvas.dot(at, stroke.width / 2.0 + 2.75, stroke.colour);
            }
            if row.passes == Some(true) && at.0 - last_ring >= 14.0 {
                canvas.ring(at, 7.0, PASSING);
                last_ring = at.0;
            }
        }
    }
}
