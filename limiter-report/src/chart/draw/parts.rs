//! A chart that is too much for one slide goes on over the next, so that its text stays large.

use super::canvas::Align;
use super::font::Font;
use super::frame::Frame;

impl Frame {
    /// A copy with the rest of the chart drawn on it, and any notes that go with that.
    pub(crate) fn with(&self, draw: impl Fn(&mut Self)) -> Self {
        let drawn = |foot: f64| {
            let mut frame = self.clone();
            frame.foot = foot;
            draw(&mut frame);
            frame
        };
        let frame = drawn(0.0);
        // Plots fill what the notes leave, which is known only now.
        if self.is_slide() { drawn(frame.height_of_notes()) } else { frame }
    }

    /// Draws `items` on one page, or on as few slides as hold them. Each run of `together` stays on one if it can.
    pub(crate) fn in_parts<T>(self, items: &[T], together: usize, draw: impl Fn(&mut Self, &[T])) -> Vec<Self> {
        if !self.is_slide() || items.len() < 2 {
            return vec![self.with(|frame| draw(frame, items))];
        }
        let parts = |size: usize| items.chunks(size).map(|items| self.with(|frame| draw(frame, items)));
        let fitting = |size: usize| parts(size).map(|part| (part.room_on_slide() >= 0.0).then_some(part)).collect();
        let mut parts: Vec<_> = sizes(items.len(), together).find_map(fitting).unwrap_or_else(|| parts(1).collect());
        let count = parts.len();
        parts.iter_mut().zip(1..).for_each(|(part, number)| part.number(number, count));
        parts
    }

    /// Makes this one of `count` files of a chart.
    pub(crate) fn number(&mut self, number: usize, count: usize) {
        if count == 1 {
            return;
        }
        let words = format!("part {number} of {count}");
        self.canvas.text((self.right(), 10.0), Align::Right, &words, Font::SMALL);
        self.title += &format!(" ({words})");
        if number > 1 {
            self.name += &format!("-part-{number}");
        }
    }
}

/// How many items each of even parts can have, from the most to the fewest.
fn sizes(items: usize, together: usize) -> impl Iterator<Item = usize> {
    let is_even = move |size: usize, unit: usize, all: usize| {
        size.is_multiple_of(unit) && size == all.div_ceil(all.div_ceil(size)).next_multiple_of(unit)
    };
    (1..=items).rev().filter(move |&size| match size < together {
        _ if size == items => true,
        true => is_even(size, 1, together),
        false => is_even(size, together, items),
    })
}
