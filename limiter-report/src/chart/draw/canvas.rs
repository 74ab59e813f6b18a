//! The shapes of one chart. They are kept until the last is known, since that settles the chart's height.

use super::caption::Block;
use super::font::Font;
use super::palette::{Colour, INK, PAPER, STAR, Wash};

pub(crate) type Point = (f64, f64);

#[derive(Clone, Copy)]
pub(crate) struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub(crate) fn between(a: Point, b: Point) -> Self {
        Self { left: a.0.min(b.0), top: a.1.min(b.1), right: a.0.max(b.0), bottom: a.1.max(b.1) }
    }

    pub(crate) fn around((x, y): Point, width: f64, height: f64) -> Self {
        Self::between((x - width / 2.0, y - height / 2.0), (x + width / 2.0, y + height / 2.0))
    }

    pub(crate) fn width(self) -> f64 {
        self.right - self.left
    }

    pub(crate) fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub(crate) fn middle(self) -> Point {
        (self.left.midpoint(self.right), self.top.midpoint(self.bottom))
    }

    pub(crate) fn grown(self, by: f64) -> Self {
        Self::around(self.middle(), self.width() + 2.0 * by, self.height() + 2.0 * by)
    }

    fn overlaps(self, other: Self) -> bool {
        self.left < other.right && other.left < self.right && self.top < other.bottom && other.top < self.bottom
    }

    fn holds(self, other: Self) -> bool {
        self.left <= other.left && other.right <= self.right && self.top <= other.top && other.bottom <= self.bottom
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Stroke {
    pub colour: Colour,
    pub width: f64,
    pub is_dashed: bool,
}

impl Stroke {
    pub(crate) const fn solid(colour: Colour, width: f64) -> Self {
        Self { colour, width, is_dashed: false }
    }

    pub(crate) const fn dashed(colour: Colour, width: f64) -> Self {
        Self { colour, width, is_dashed: true }
    }
}

/// Which part of a line of text is at its point. Upward text reads from bottom to top, and is centred.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Align {
    Left,
    Centre,
    Right,
    Upward,
}

#[derive(Clone)]
pub(super) enum Shape {
    Fill(Rect, Colour),
    Polygon(Vec<Point>, Wash),
    Line(Vec<Point>, Stroke),
    Dot(Point, f64, Colour),
    Ring(Point, f64, Stroke),
    Text(Point, Align, String, Font),
}

#[derive(Clone)]
pub(crate) struct Tooltip {
    pub rect: Rect,
    pub text: String,
    /// The id of the setting that it is about.
    pub setting: String,
}

#[derive(Clone, Default)]
pub(crate) struct Canvas {
    pub(super) shapes: Vec<Shape>,
    pub(super) tooltips: Vec<Tooltip>,
    /// Where no label may go.
    taken: Vec<Rect>,
}

impl Canvas {
    pub(crate) fn fill(&mut self, rect: Rect, colour: Colour) {
        if rect.width() > 0.0 && rect.height() > 0.0 {
            self.shapes.push(Shape::Fill(rect, colour));
        }
    }

    /// Fills behind all that has been drawn, grid lines included.
    pub(crate) fn backdrop(&mut self, rect: Rect, colour: Colour) {
        if rect.width() > 0.0 {
            self.shapes.insert(0, Shape::Fill(rect, colour));
        }
    }

    pub(crate) fn outline(&mut self, Rect { left, top, right, bottom }: Rect, stroke: Stroke) {
        self.line([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], stroke);
    }

    pub(crate) fn polygon(&mut self, points: Vec<Point>, colour: Wash) {
        self.shapes.push(Shape::Polygon(points, colour));
    }

    pub(crate) fn line(&mut self, points: impl Into<Vec<Point>>, stroke: Stroke) {
        self.shapes.push(Shape::Line(points.into(), stroke));
    }

    pub(crate) fn dot(&mut self, at: Point, radius: f64, colour: Colour) {
        self.shapes.push(Shape::Dot(at, radius, colour));
    }

    pub(crate) fn ring(&mut self, at: Point, radius: f64, stroke: Stroke) {
        self.shapes.push(Shape::Ring(at, radius, stroke));
    }

    pub(crate) fn cross(&mut self, (x, y): Point, radius: f64, colour: Colour) {
        let (arm, stroke) = (radius * 0.8, Stroke::solid(colour, radius * 0.45));
        self.line([(x - arm, y - arm), (x + arm, y + arm), (x, y), (x - arm, y + arm), (x + arm, y - arm)], stroke);
    }

    /// The mark of the pick, edged so that it shows on any colour.
    pub(crate) fn star(&mut self, (x, y): Point, radius: f64) {
        let corner = |corner: u8| {
            let (sin, cos) = (f64::from(corner) * std::f64::consts::PI / 5.0).sin_cos();
            let reach = if corner.is_multiple_of(2) { radius } else { 0.45 * radius };
            (x + reach * sin, y - reach * cos)
        };
        let corners: Vec<_> = (0..=10).map(corner).collect();
        self.polygon(corners.clone(), STAR.into());
        self.line(corners, Stroke::solid(INK, 1.0));
    }

    /// The mark of today's values.
    pub(crate) fn diamond(&mut self, (x, y): Point, radius: f64) {
        let corners = vec![(x, y - radius), (x + radius, y), (x, y + radius), (x - radius, y), (x, y - radius)];
        self.polygon(corners.clone(), PAPER.into());
        self.line(corners, Stroke::solid(INK, 1.75));
    }

    /// A line of text, with its middle height at the point.
    pub(crate) fn text(&mut self, at: Point, align: Align, text: &str, font: Font) {
        self.shapes.push(Shape::Text(at, align, crate::printable(text), font));
    }

    pub(super) fn block(&mut self, (left, top): Point, block: &Block) {
        for ((x, y), text, font) in &block.pieces {
            self.text((left + x, top + y), Align::Left, text, *font);
        }
    }

    /// Keeps labels off a mark.
    pub(crate) fn reserve(&mut self, rect: Rect) {
        self.taken.push(rect);
    }

    /// Keeps labels off a line.
    pub(crate) fn reserve_line(&mut self, points: &[Point]) {
        for &[from, to] in points.array_windows() {
            let steps = ((to.0 - from.0).hypot(to.1 - from.1) / 4.0).ceil().max(1.0);
            let at = |step: u32| [(from.0, to.0), (from.1, to.1)].map(|(a, b)| a + (b - a) * f64::from(step) / steps);
            self.taken.extend((0..=steps as u32).map(|step| Rect::around(at(step).into(), 2.0, 2.0)));
        }
    }

    /// Writes at the first of `spots` that is free and inside `within`, if any is, and gives the room that it took.
    pub(crate) fn label(
        &mut self,
        spots: impl IntoIterator<Item = (Point, Align)>,
        within: Rect,
        text: &str,
        font: Font,
    ) -> Option<Rect> {
        let width = font.width(text);
        let room = |(x, y): Point, align| match align {
            Align::Left => Rect::around((x + width / 2.0, y), width + 4.0, font.size + 3.0),
            Align::Right => Rect::around((x - width / 2.0, y), width + 4.0, font.size + 3.0),
            Align::Centre => Rect::around((x, y), width + 4.0, font.size + 3.0),
            Align::Upward => Rect::around((x, y), font.size + 3.0, width + 4.0),
        };
        let is_free = |room: Rect| within.holds(room) && !self.taken.iter().any(|taken| taken.overlaps(room));
        let (at, align) = spots.into_iter().find(|&(at, align)| is_free(room(at, align)))?;
        self.text(at, align, text, font);
        self.reserve(room(at, align));
        Some(room(at, align))
    }

    /// What a browser shows while the pointer is over `rect`.
    pub(crate) fn tooltip(&mut self, rect: Rect, text: &str, setting: &limiter_sim::Setting) {
        self.tooltips.push(Tooltip { rect, text: crate::printable(text), setting: crate::naming::id(setting) });
    }
}
