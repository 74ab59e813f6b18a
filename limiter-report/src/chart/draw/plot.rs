//! Plots: rows of panels, each with a heading and two axes, and the series drawn in them.

use super::axis::Axis;
use super::canvas::{Align, Canvas, Point, Rect, Stroke};
use super::caption::{Block, Caption};
use super::font::Font;
use super::frame::Frame;
use super::palette::{Colour, GRID, RULE, Wash};

/// Between the columns of panels, and to the right of the last. Ticks' labels may reach into it.
const GAP: f64 = 20.0;
const TITLE_ROOM: f64 = 24.0;
const TICK_ROOM: f64 = 32.0;
const ROW_GAP: f64 = 12.0;
/// Of the page's width, for the names up the side of a lone column.
const SHARE_FOR_TICKS: f64 = 0.3;

pub(crate) struct Panel {
    pub heading: Caption,
    pub x: Axis,
    pub y: Axis,
}

/// A panel in its place.
pub(crate) struct Plot {
    pub area: Rect,
    pub x: Axis,
    pub y: Axis,
}

impl Frame {
    /// Draws the headings and axes of panels, in columns of these relative widths. They share the first's side title.
    pub(crate) fn panels(&mut self, panels: Vec<Panel>, columns: &[f64], height: f64) -> Vec<Plot> {
        self.panels_under(&[], panels, columns, height)
    }

    /// The same, with a heading over each column. On a slide, panels are as tall as there is room for.
    pub(crate) fn panels_under(
        &mut self,
        tops: &[Caption],
        mut panels: Vec<Panel>,
        columns: &[f64],
        height: f64,
    ) -> Vec<Plot> {
        let widest = (self.right() * SHARE_FOR_TICKS / (columns.len() as f64).sqrt()).round();
        for Panel { y, .. } in &mut panels {
            y.ticks.iter_mut().for_each(|(_, text)| *text = Font::SMALL.elide(text, widest));
            y.gutter = y.gutter.min(widest);
        }
        if self.is_slide() {
            share_ticks(&mut panels, columns.len());
        }
        let (edges, mut plots) = (column_edges(&panels, columns, self.right()), Vec::new());
        if !tops.is_empty() {
            self.headings(&laid_out(tops, &edges), &edges);
            self.take(4.0);
            self.rule();
        }
        let rows = || panels.chunks(columns.len());
        let headings: Vec<_> = rows().map(|row| laid_out(row.iter().map(|panel| &panel.heading), &edges)).collect();
        let belows = room_below(&panels, &edges);
        let titles = panels.iter().rev().take(columns.len()).zip(edges.iter().rev());
        let lines = titles.map(|(panel, (left, right))| title_lines(&panel.x, right - left).len()).max().unwrap_or(0);
        let besides = headings.iter().zip(&belows).map(|(headings, below)| tallest(headings) + 8.0 + below);
        let besides = besides.sum::<f64>() + 18.0 * lines as f64;
        let least = panels.iter().map(|panel| panel.y.least_length).fold(0.0, f64::max).min(height);
        let most = panels.iter().map(|panel| panel.y.most_length).fold(least, f64::max);
        let height = self.height_to_fill(headings.len(), besides).map_or(height, |height| height.clamp(least, most));
        for ((row, headings), below) in rows().zip(&headings).zip(belows) {
            self.take(2.0);
            self.headings(headings, &edges);
            let top = self.take(6.0 + height + below) + 6.0;
            for (panel, &(left, right)) in row.iter().zip(&edges) {
                let area = Rect { left, top, right, bottom: top + height };
                plots.push(Plot::draw(&mut self.canvas, area, panel.x.clone(), panel.y.clone()));
            }
        }
        self.axis_titles(&plots, columns.len());
        plots
    }

    pub(super) fn headings(&mut self, headings: &[Block], edges: &[(f64, f64)]) {
        let top = self.take(tallest(headings));
        headings.iter().zip(edges).for_each(|(heading, &(left, _))| self.canvas.block((left, top), heading));
    }

    fn axis_titles(&mut self, plots: &[Plot], columns: usize) {
        let (Some(first), Some(last)) = (plots.first(), plots.last()) else { return };
        let mut bottom = self.top;
        let has_title = |&(place, plot): &(usize, &Plot)| {
            plots.get(place + columns).is_none_or(|under| under.x.title != plot.x.title)
        };
        for (_, plot) in plots.iter().enumerate().filter(has_title) {
            let mut y = plot.area.bottom + 18.0;
            for line in title_lines(&plot.x, plot.area.width()) {
                y += 18.0;
                self.canvas.text((plot.area.middle().0, y), Align::Centre, &line, Font::BODY);
            }
            bottom = bottom.max(y + 14.0);
        }
        self.top = bottom;
        let side = Rect::between((Self::LEFT, first.area.top), (Self::LEFT + 12.0, last.area.bottom));
        let title = Font::BODY.elide(&first.y.title, side.height() + 60.0);
        self.canvas.text(side.middle(), Align::Upward, &title, Font::BODY);
    }
}

fn title_lines(axis: &Axis, width: f64) -> Vec<String> {
    Font::BODY.wrap(&axis.title, width + GAP, 2)
}

/// For each row, the room for its ticks, and for any title that the panel under it lacks, such as another day's.
fn room_below(panels: &[Panel], edges: &[(f64, f64)]) -> Vec<f64> {
    let room = |(index, row): (usize, &[Panel])| {
        let ticks = if row.iter().all(|panel| panel.x.is_shared) { ROW_GAP } else { TICK_ROOM };
        let under = panels.iter().skip((index + 1) * edges.len());
        let titled = row.iter().zip(under).zip(edges).filter(|((own, under), _)| own.x.title != under.x.title);
        let lines = titled.map(|((own, _), (left, right))| title_lines(&own.x, right - left).len());
        ticks + 18.0 * lines.max().unwrap_or(0) as f64
    };
    panels.chunks(edges.len()).enumerate().map(room).collect()
}

/// Leaves the labels along the bottom of a panel to the one under it, if they are the same.
fn share_ticks(panels: &mut [Panel], columns: usize) {
    for above in 0..panels.len().saturating_sub(columns) {
        let (own, below) = (&panels[above].x, &panels[above + columns].x);
        panels[above].x.is_shared =
            own.title == below.title && (own.low, own.high, &own.ticks) == (below.low, below.high, &below.ticks);
    }
}

pub(super) fn laid_out<'a>(captions: impl IntoIterator<Item = &'a Caption>, edges: &[(f64, f64)]) -> Vec<Block> {
    captions.into_iter().zip(edges).map(|(caption, (left, right))| caption.lay_out(right - left)).collect()
}

pub(super) fn tallest(blocks: &[Block]) -> f64 {
    blocks.iter().map(|block| block.height).fold(0.0, f64::max)
}

/// The left and right of each column's plots.
fn column_edges(panels: &[Panel], weights: &[f64], right: f64) -> Vec<(f64, f64)> {
    let gutter = |column: usize| {
        let sides = || panels.iter().skip(column).step_by(weights.len()).map(|panel| &panel.y);
        let labels = sides().flat_map(|y| &y.ticks).map(|(_, text)| Font::SMALL.width(text));
        labels.chain(sides().map(|y| y.gutter)).fold(0.0, f64::max).ceil() + 8.0
    };
    let gutters: Vec<_> = (0..weights.len()).map(gutter).collect();
    let mut left = Frame::LEFT + TITLE_ROOM;
    let free = right - left - gutters.iter().sum::<f64>() - GAP * (weights.len() - 1) as f64;
    let edges = weights.iter().zip(gutters).map(|(weight, gutter)| {
        let edges = (left + gutter, left + gutter + (free * weight / weights.iter().sum::<f64>()).floor());
        left = edges.1 + GAP;
        edges
    });
    edges.collect()
}

impl Plot {
    fn draw(canvas: &mut Canvas, area: Rect, x: Axis, y: Axis) -> Self {
        let plot = Self { area, x, y };
        for (value, text) in plot.y.ticks_within(area.height(), |_| if plot.y.is_cells() { 17.5 } else { 21.0 }) {
            canvas.text((area.left - 7.0, plot.y(value)), Align::Right, text, Font::SMALL);
            if !plot.y.is_cells() {
                plot.level(canvas, value, Stroke::solid(GRID, 1.0));
            }
        }
        x_ticks(canvas, area, &plot.x);
        plot
    }

    pub(crate) fn x(&self, value: f64) -> f64 {
        self.area.left + self.x.share(value) * self.area.width()
    }

    pub(crate) fn y(&self, value: f64) -> f64 {
        self.area.bottom - self.y.share(value) * self.area.height()
    }

    pub(crate) fn at(&self, (x, y): Point) -> Point {
        (self.x(x), self.y(y))
    }

    /// A line across the plot.
    pub(crate) fn level(&self, canvas: &mut Canvas, value: f64, stroke: Stroke) {
        canvas.line([(self.area.left, self.y(value)), (self.area.right, self.y(value))], stroke);
    }

    /// Colours the plot from top to bottom between two values.
    pub(crate) fn shade(&self, canvas: &mut Canvas, from: f64, to: f64, colour: Colour) {
        canvas.backdrop(Rect::between((self.x(from), self.area.top), (self.x(to), self.area.bottom)), colour);
    }

    /// A line through points that run from left to right.
    pub(crate) fn line(&self, canvas: &mut Canvas, points: &[Point], stroke: Stroke) {
        canvas.line(self.trace(points), stroke);
    }

    /// The same, which labels keep off.
    pub(crate) fn clear_line(&self, canvas: &mut Canvas, points: &[Point], stroke: Stroke) {
        self.line(canvas, points, stroke);
        canvas.reserve_line(&self.trace(points));
    }

    /// Prints a point's value beside it, if there is room.
    pub(crate) fn figure(&self, canvas: &mut Canvas, point: Point, text: &str, colour: Colour) {
        let (x, y) = self.at(point);
        let beside = |y: f64| [((x, y), Align::Centre), ((x + 3.0, y), Align::Left), ((x - 3.0, y), Align::Right)];
        let spots = [y - 16.0, y + 16.0].map(beside).concat();
        canvas.label(spots, self.area.grown(4.0), text, Font::SMALL.coloured(colour));
    }

    /// Fills between two lines.
    pub(crate) fn band(&self, canvas: &mut Canvas, lower: &[Point], upper: &[Point], colour: impl Into<Wash>) {
        canvas
            .polygon(self.trace(upper).into_iter().chain(self.trace(lower).into_iter().rev()).collect(), colour.into());
    }

    /// Fills from a line down to 0.
    pub(crate) fn area(&self, canvas: &mut Canvas, points: &[Point], colour: Colour) {
        let floor: Vec<_> = points.first().into_iter().chain(points.last()).map(|&(x, _)| (x, 0.0)).collect();
        self.band(canvas, &floor, points, colour);
    }

    /// The pixels of a line. Only the ends and extremes of each column of pixels can show, so only they are kept.
    fn trace(&self, points: &[Point]) -> Vec<Point> {
        let pixels: Vec<_> = points.iter().map(|&point| self.at(point)).collect();
        let mut kept: Vec<Point> = Vec::new();
        for column in pixels.chunk_by(|a, b| a.0.floor() == b.0.floor()) {
            let by_height = |&a: &usize, &b: &usize| column[a].1.total_cmp(&column[b].1);
            let extremes = [(0..column.len()).min_by(by_height), (0..column.len()).max_by(by_height)];
            let mut indices = [0, extremes[0].unwrap_or(0), extremes[1].unwrap_or(0), column.len() - 1];
            indices.sort_unstable();
            for point in indices.map(|index| column[index]) {
                if matches!(kept[..], [.., a, b] if a.1 == b.1 && b.1 == point.1) {
                    kept.pop();
                }
                if kept.last() != Some(&point) {
                    kept.push(point);
                }
            }
        }
        kept
    }
}

/// Draws an axis along the bottom of `area`.
pub(super) fn x_ticks(canvas: &mut Canvas, area: Rect, axis: &Axis) {
    let widest = (area.width() / axis.ticks.len().max(1) as f64 - 10.0).max(90.0);
    let fitted = |text: &str| Font::SMALL.elide(text, widest);
    let rule = Stroke::solid(RULE, 1.0);
    if !axis.is_cells() {
        canvas.line([(area.left, area.bottom), (area.right, area.bottom)], rule);
    }
    for (value, text) in axis.ticks_within(area.width(), |text| Font::SMALL.width(&fitted(text)) + 10.0) {
        let x = area.left + axis.share(value) * area.width();
        canvas.line([(x, area.bottom), (x, area.bottom + 4.0)], rule);
        if !axis.is_shared {
            canvas.label([((x, area.bottom + 15.0), Align::Centre)], area.grown(GAP + 6.0), &fitted(text), Font::SMALL);
        }
    }
}
