//! Horizontal bars on one scale, named on the left, with columns of figures on the right.

use super::axis::Axis;
use super::canvas::{Align, Rect};
use super::caption::Caption;
use super::font::Font;
use super::frame::Frame;
use super::palette::{Colour, REQUIRED};
use super::plot::x_ticks;

/// Of the width that the figures leave.
const SHARE_FOR_NAMES: f64 = 0.56;
const COLUMN_GAP: f64 = 20.0;
const AXIS_ROOM: f64 = 50.0;

pub(crate) struct Bar {
    pub name: Caption,
    /// Lengths, laid end to end.
    pub parts: Vec<(f64, Colour)>,
    /// One for each column.
    pub figures: Vec<String>,
}

pub(crate) struct Bars {
    /// What the lengths are.
    pub title: String,
    /// The heading of each column of figures, and their colour.
    pub columns: Vec<(String, Colour)>,
    /// The panels, each with its heading.
    pub groups: Vec<(Caption, Vec<Bar>)>,
    /// A length that is required.
    pub required: Option<f64>,
}

/// Where the parts of each row go.
struct Layout {
    axis: Axis,
    widest_name: f64,
    left: f64,
    right: f64,
    /// The right edge of each column of figures.
    columns: Vec<f64>,
}

impl Layout {
    /// The scale and the columns suit all the bars, so that the parts of a chart agree.
    fn of(bars: &Bars, frame: &Frame) -> Self {
        let all = || bars.groups.iter().flat_map(|(_, bars)| bars);
        let lengths = all().map(|bar| bar.parts.iter().map(|part| part.0).sum());
        let (mut right, mut columns) = (frame.right(), Vec::new());
        for (column, (heading, _)) in bars.columns.iter().enumerate().rev() {
            columns.insert(0, right);
            let figures = all().map(|bar| Font::BODY.width(&bar.figures[column]));
            right -=
                figures.chain(heading.lines().map(|line| Font::SMALL.width(line))).fold(0.0, f64::max) + COLUMN_GAP;
        }
        let widest_name = SHARE_FOR_NAMES * (right - Frame::LEFT);
        Self {
            widest_name,
            axis: Axis::amounts("", lengths.chain(bars.required).fold(0.0, f64::max)),
            left: Frame::LEFT + all().map(|bar| bar.name.lay_out(widest_name).width).fold(0.0, f64::max) + 14.0,
            right,
            columns,
        }
    }

    fn x(&self, length: f64) -> f64 {
        self.left + self.axis.share(length) * (self.right - self.left)
    }
}

impl Frame {
    pub(crate) fn bars(self, bars: &Bars) -> Vec<Self> {
        let layout = Layout::of(bars, &self);
        let groups = bars.groups.iter().enumerate();
        let rows = groups.flat_map(|(group, (_, own))| own.iter().map(move |bar| (group, bar)));
        let together = bars.groups.first().map_or(1, |(_, own)| own.len());
        self.in_parts(&Vec::from_iter(rows), together, |frame, rows| frame.rows_of_bars(rows, bars, &layout))
    }

    /// Each bar comes with the place of its group.
    fn rows_of_bars(&mut self, rows: &[(usize, &Bar)], bars: &Bars, layout: &Layout) {
        let lines = bars.columns.iter().map(|(heading, _)| heading.lines().count()).max().unwrap_or(0);
        self.take(16.0 * lines as f64 + 2.0);
        for ((heading, _), &right) in bars.columns.iter().zip(&layout.columns) {
            for (up, line) in heading.lines().rev().enumerate() {
                self.canvas.text((right, self.top - 11.0 - 16.0 * up as f64), Align::Right, line, Font::SMALL);
            }
        }
        let groups = || rows.chunk_by(|a, b| a.0 == b.0).map(|group| (&bars.groups[group[0].0].0, group));
        let besides = groups().map(|(heading, _)| heading.lay_out(self.right() - Self::LEFT).height + 14.0);
        let pitch = match self.height_to_fill(1, besides.sum::<f64>() + AXIS_ROOM) {
            Some(room) => {
                let names = Vec::from_iter(rows.iter().map(|(_, bar)| self.height_of_name(bar, layout)));
                let fits = |&pitch: &f64| names.iter().map(|name| name.max(pitch)).sum::<f64>() <= room;
                (22..=54).map(f64::from).rfind(fits).unwrap_or(22.0)
            }
            None => (330.0 / rows.len() as f64).clamp(30.0, 54.0).round(),
        };
        for (heading, group) in groups() {
            self.rule();
            self.write(heading);
            let top = self.top;
            group.iter().for_each(|(_, bar)| self.bar(bar, pitch, bars, layout));
            if let Some(x) = bars.required.map(|length| layout.x(length)) {
                self.canvas.line([(x, top), (x, self.top)], REQUIRED);
            }
            self.take(6.0);
        }
        let bottom = self.take(AXIS_ROOM);
        let area = Rect::between((layout.left, bottom), (layout.right, bottom));
        x_ticks(&mut self.canvas, area, &layout.axis);
        let title = Font::BODY.elide(&bars.title, area.width() + 100.0);
        self.canvas.text((area.middle().0, bottom + 36.0), Align::Centre, &title, Font::BODY);
    }

    fn height_of_name(&self, bar: &Bar, layout: &Layout) -> f64 {
        bar.name.lay_out(layout.widest_name).height + if self.is_slide() { 4.0 } else { 10.0 }
    }

    fn bar(&mut self, bar: &Bar, pitch: f64, bars: &Bars, layout: &Layout) {
        let name = bar.name.lay_out(layout.widest_name);
        let height = pitch.max(self.height_of_name(bar, layout));
        let (middle, half) = (self.take(height) + height / 2.0, pitch * 0.35);
        self.canvas.block((Self::LEFT, middle - name.height / 2.0), &name);
        let mut start = 0.0;
        for &(length, colour) in &bar.parts {
            let corners = ((layout.x(start), middle - half), (layout.x(start + length), middle + half));
            self.canvas.fill(Rect::between(corners.0, corners.1), colour);
            start += length;
        }
        for ((figure, (_, colour)), &right) in bar.figures.iter().zip(&bars.columns).zip(&layout.columns) {
            self.canvas.text((right, middle), Align::Right, figure, Font::BODY.coloured(*colour));
        }
    }
}
