//! A table of bars, each of which is one whole and is split into its shares.

use super::canvas::Rect;
use super::caption::Caption;
use super::frame::{Frame, RULE_ROOM};
use super::palette::{BAND, Colour};
use super::plot::{laid_out, tallest};

const GAP: f64 = 24.0;
/// The most that names take, beside one or two bars and beside more.
const SHARES_FOR_NAMES: [f64; 2] = [0.38, 0.27];
/// A share that is not nothing always shows.
const THINNEST: f64 = 2.0;

pub(crate) struct Shares {
    /// Amounts, laid end to end.
    pub parts: Vec<(f64, Colour)>,
    /// What goes under the bar.
    pub caption: Caption,
}

impl Frame {
    /// Draws a row for each name, with a bar under each heading.
    pub(crate) fn shares(&mut self, headings: &[Caption], rows: &[(Caption, Vec<Shares>)]) {
        let widest_name = SHARES_FOR_NAMES[usize::from(headings.len() > 2)] * (self.right() - Self::LEFT);
        let names: Vec<_> = rows.iter().map(|(name, _)| name.lay_out(widest_name)).collect();
        let start = Self::LEFT + names.iter().map(|name| name.width).fold(0.0, f64::max);
        let pitch = (self.right() - start) / headings.len() as f64;
        let edge = |column: usize| start + pitch * column as f64;
        let edges: Vec<_> = (0..headings.len()).map(|column| (edge(column) + GAP, edge(column + 1))).collect();
        self.headings(&laid_out(headings, &edges), &edges);
        self.take(6.0);

        let captions = rows.iter().map(|(_, bars)| laid_out(bars.iter().map(|bar| &bar.caption), &edges));
        let captions: Vec<_> = captions.collect();
        let heights = |thickness: f64| {
            let rows = names.iter().zip(&captions);
            rows.map(move |(name, captions)| (thickness + 4.0 + tallest(captions)).max(name.height) + 12.0)
        };
        let thickness = match self.height_to_fill(1, RULE_ROOM * rows.len() as f64) {
            Some(room) => (16..=70).map(f64::from).rfind(|&own| heights(own).sum::<f64>() <= room).unwrap_or(16.0),
            None => (130.0 / rows.len() as f64).clamp(16.0, 44.0).round(),
        };
        for ((((_, bars), name), captions), height) in rows.iter().zip(&names).zip(&captions).zip(heights(thickness)) {
            self.rule();
            let top = self.take(height) + 4.0;
            self.canvas.block((Self::LEFT, top), name);
            for ((bar, caption), &(left, right)) in bars.iter().zip(captions).zip(&edges) {
                self.split_bar(Rect { left, top, right, bottom: top + thickness }, &bar.parts);
                self.canvas.block((left, top + thickness + 4.0), caption);
            }
        }
    }

    fn split_bar(&mut self, bar: Rect, parts: &[(f64, Colour)]) {
        self.canvas.fill(bar, BAND);
        let parts: Vec<_> = parts.iter().filter(|(amount, _)| *amount > 0.0).collect();
        let whole: f64 = parts.iter().map(|(amount, _)| amount).sum();
        let (mut left, free) = (bar.left, bar.width() - THINNEST * parts.len() as f64);
        for &(amount, colour) in parts {
            self.canvas.fill(Rect { left, ..bar }, colour);
            left += THINNEST + free * amount / whole;
        }
    }
}
