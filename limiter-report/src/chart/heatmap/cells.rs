//! The cells of one panel of a heat map.

use super::scale::Scale;
use crate::chart::draw::palette::{PASSING, text_on};
use crate::chart::draw::{Align, Canvas, Font, Plot, Rect};
use crate::chart::marks::Marks;
use crate::chart::wording;
use crate::grid::Measure;
use crate::naming;
use crate::number::brief_percent;
use limiter_sim::Row;

/// Cells smaller than this touch each other, and passing ones share an outline.
const LEAST_SET_APART: f64 = 16.0;

/// Of a name in a tooltip, which is repeated for every cell.
const MOST_CHARS: usize = 240;

/// How much there was room for under the values.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Printed {
    #[default]
    Nothing,
    Shares,
    /// Shares, and ranges under them.
    Ranges,
}

pub(super) struct Cells<'a> {
    pub plot: &'a Plot,
    /// From the bottom up, each from left to right.
    pub rows: Vec<Vec<Option<&'a Row>>>,
    pub measure: &'a Measure<'a>,
}

impl Cells<'_> {
    fn rect(&self, x: usize, y: usize) -> Rect {
        Rect::between(self.plot.at((x as f64, y as f64)), self.plot.at((x as f64 + 1.0, y as f64 + 1.0)))
    }

    fn all(&self) -> impl Iterator<Item = (usize, usize, &Row)> {
        let rows = self.rows.iter().enumerate();
        rows.flat_map(|(y, row)| row.iter().enumerate().filter_map(move |(x, cell)| Some((x, y, (*cell)?))))
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, scale: &Scale) -> Printed {
        let size = self.rect(0, 0);
        let is_set_apart = size.width().min(size.height()) >= LEAST_SET_APART;
        if is_set_apart {
            self.all().for_each(|(x, y, row)| canvas.fill(self.rect(x, y).grown(-0.75), scale.of_row(row)));
        } else {
            self.fill_runs(canvas, scale);
        }
        for (x, y, row) in self.all() {
            canvas.tooltip(self.rect(x, y), &self.describe(row), &row.setting);
            match row.passes {
                Some(true) if is_set_apart => canvas.outline(self.rect(x, y).grown(-2.0), PASSING),
                Some(true) => self.outline_region(canvas, x, y),
                _ => {}
            }
        }
        self.print_values(canvas, scale, size)
    }

    /// A mark goes in the corner of a cell that has room for its value too.
    pub(super) fn draw_marks(&self, canvas: &mut Canvas, marks: &Marks) {
        for (cell, mark) in self.all().filter_map(|(x, y, row)| Some((self.rect(x, y), marks.on(row)?))) {
            let (inset, size) = if cell.width() >= 110.0 { (16.0, 16.0) } else { (9.5, 12.0) };
            let corner = (cell.left + inset, cell.top + f64::min(inset + 1.0, cell.height() / 2.0));
            canvas.swatch(Rect::around(if cell.width() >= 30.0 { corner } else { cell.middle() }, size, size), mark);
        }
    }

    /// Each run of one colour is one shape. It reaches under the next runs and row, so that no seam shows.
    fn fill_runs(&self, canvas: &mut Canvas, scale: &Scale) {
        let (cells, area) =
            (self.all().map(|(x, y, row)| (x, y, scale.of_row(row))).collect::<Vec<_>>(), self.plot.area);
        for run in cells.chunk_by(|a, b| (a.0 + 1, a.1, a.2) == (b.0, b.1, b.2)) {
            let (first, last) = (self.rect(run[0].0, run[0].1), self.rect(run[run.len() - 1].0, run[0].1));
            let (right, top) = ((last.right + 1.0).min(area.right), (last.top - 1.0).max(area.top));
            canvas.fill(Rect { right, top, ..first }, run[0].2);
        }
    }

    /// Draws the edges of a passing cell that it shares with no other.
    fn outline_region(&self, canvas: &mut Canvas, x: usize, y: usize) {
        let passes = |x: usize, y: usize| {
            self.rows.get(y).and_then(|row| *row.get(x)?).is_some_and(|row| row.passes == Some(true))
        };
        let (Rect { left, top, right, bottom }, past) = (self.rect(x, y), PASSING.width / 2.0);
        let edges = [
            (passes(x.wrapping_sub(1), y), [(left, top - past), (left, bottom + past)]),
            (passes(x + 1, y), [(right, top - past), (right, bottom + past)]),
            (passes(x, y.wrapping_sub(1)), [(left, bottom), (right, bottom)]),
            (passes(x, y + 1), [(left, top), (right, top)]),
        ];
        edges.into_iter().filter(|(is_shared, _)| !is_shared).for_each(|(_, edge)| canvas.line(edge, PASSING));
    }

    /// Prints every value in the largest and fullest form that fits them all, if any does.
    fn print_values(&self, canvas: &mut Canvas, scale: &Scale, size: Rect) -> Printed {
        let texts = |row: &Row| wording::value(self.measure, self.measure.value(row));
        let forms = [(15.0, 0), (13.0, 0), (11.5, 0), (11.5, 1), (10.0, 1)]
            .map(|(size, form)| (Font { size, ..Font::BODY }, form));
        let fits = |&(font, form): &(Font, usize)| {
            font.size + 4.0 <= size.height()
                && self.all().all(|(.., row)| font.width(&texts(row)[form]) + font.size * 0.6 <= size.width())
        };
        let Some((font, form)) = forms.into_iter().find(fits) else { return Printed::Nothing };
        let printed = self.room_under_values(size);
        for (x, y, row) in self.all() {
            let ((x, y), font) = (self.rect(x, y).middle(), font.coloured(text_on(scale.of_row(row))));
            let share = self.share(row).filter(|_| printed >= Printed::Shares);
            let under: Vec<_> =
                share.into_iter().chain(self.range(row).filter(|_| printed == Printed::Ranges)).collect();
            let top = y - 7.0 * under.len() as f64;
            canvas.text((x, top), Align::Centre, &texts(row)[form], font);
            for (line, text) in under.iter().enumerate() {
                canvas.text((x, top + 16.0 + 13.5 * line as f64), Align::Centre, text, Font { size: 11.0, ..font });
            }
        }
        printed
    }

    fn room_under_values(&self, size: Rect) -> Printed {
        let ranges = self.all().filter_map(|(.., row)| self.range(row));
        let widest = ranges.map(|range| Font::SMALL.width(&range)).reduce(f64::max);
        match widest {
            _ if size.height() < 36.0 || size.width() < 56.0 => Printed::Nothing,
            Some(widest) if size.height() >= 50.0 && widest <= size.width() => Printed::Ranges,
            _ => Printed::Shares,
        }
    }

    fn range(&self, row: &Row) -> Option<String> {
        self.measure.range(row).and_then(|(low, high)| wording::between(low, high))
    }

    fn share(&self, row: &Row) -> Option<String> {
        Some(brief_percent(self.measure.value(row)?, self.measure.total()?.value(row)?))
    }

    fn describe(&self, row: &Row) -> String {
        let scenario = self.measure.scenario;
        let is_alone = scenario.policies.len() == 1 && !scenario.has_workloads();
        let policy = if is_alone { String::new() } else { naming::policy_and_workload(scenario, &row.setting) + ", " };
        let setting: String =
            policy.chars().take(MOST_CHARS).chain(scenario.label(&row.setting).chars().take(MOST_CHARS)).collect();
        let [value, _] = wording::value(self.measure, self.measure.value(row));
        let range = self.range(row).map(|range| format!(", or {range} over the readings")).unwrap_or_default();
        format!("{setting}: {value}{range}{}", if row.passes == Some(true) { " (passes)" } else { "" })
    }
}
