//! The legend, above the plots.

use super::canvas::{Align, Canvas, Rect, Stroke};
use super::font::Font;
use super::frame::Frame;
use super::palette::{Colour, RULE};

const SWATCH_WIDTH: f64 = 22.0;
const ROW_HEIGHT: f64 = 22.0;

/// How a thing is drawn.
#[derive(Clone, Copy)]
pub(crate) enum Swatch {
    Fill(Colour),
    /// A fill too pale to see without an edge.
    Shade(Colour),
    Outline(Stroke),
    Line(Stroke),
    Dot(Colour),
    Ring(Stroke),
    Cross(Colour),
    /// The mark of the pick.
    Star,
    /// The mark of today's values.
    Diamond,
}

impl Frame {
    pub(crate) fn legend(&mut self, entries: impl IntoIterator<Item = (Swatch, impl AsRef<str>)>) {
        let (mut left, mut middle) = (f64::INFINITY, 0.0);
        for (swatch, text) in entries {
            let text = Font::BODY.elide(text.as_ref(), 700.0);
            let width = SWATCH_WIDTH + 6.0 + Font::BODY.width(&text);
            if left + width > self.right() {
                (left, middle) = (Self::LEFT, self.take(ROW_HEIGHT) + ROW_HEIGHT / 2.0);
            }
            self.canvas.swatch(Rect::between((left, middle - 6.5), (left + SWATCH_WIDTH, middle + 6.5)), swatch);
            self.canvas.text((left + SWATCH_WIDTH + 6.0, middle), Align::Left, &text, Font::BODY);
            left += width + 22.0;
        }
        self.take(8.0);
    }
}

impl Canvas {
    /// A star or a diamond is sized by the height of `rect`.
    pub(crate) fn swatch(&mut self, rect: Rect, swatch: Swatch) {
        let (canvas, middle) = (self, rect.middle());
        match swatch {
            Swatch::Fill(colour) => canvas.fill(rect, colour),
            Swatch::Shade(colour) => {
                canvas.fill(rect, colour);
                canvas.outline(rect, Stroke::solid(RULE, 0.75));
            }
            Swatch::Outline(stroke) => canvas.outline(rect, stroke),
            Swatch::Line(stroke) => canvas.line([(rect.left, middle.1), (rect.right, middle.1)], stroke),
            Swatch::Dot(colour) => canvas.dot(middle, 5.5, colour),
            Swatch::Ring(stroke) => canvas.ring(middle, 6.5, stroke),
            Swatch::Star => canvas.star(middle, 0.7 * rect.height()),
            Swatch::Diamond => canvas.diamond(middle, 0.5 * rect.height()),
            Swatch::Cross(colour) => canvas.cross(middle, 5.5, colour),
        }
    }
}
