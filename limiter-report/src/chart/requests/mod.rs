//! Each request of a small run on a time line, with a lane for each setting.

mod lane;
use super::charted::{Charted, shade_warmup, warmup_entry};
use super::draw::palette::{ACCEPTED, AMOUNT, BAND, Colour, INK, MUTED, REJECTED, WAITING};
use super::draw::{Align, Axis, Canvas, Caption, Font, Frame, Panel, Plot, Rect, Stroke, Swatch};
use crate::number::{amount, length};
use lane::{Column, Fate};
use limiter_sim::{Decided, Results, Span, Tries};

/// How many columns of marks fit along a lane.
const COLUMNS: f64 = 76.0;
/// Taller columns are drawn as bars.
const MOST_MARKS: usize = 14;
/// More bars than this get no counts.
const MOST_COUNTED: usize = 12;
/// Above the marks, for the bracket and its words.
const HEADROOM: f64 = 36.0;
const BOUNDARY: Stroke = Stroke::dashed(MUTED, 1.25);
const LEVEL: Stroke = Stroke::solid(AMOUNT, 1.75);

fn colour(fate: Fate) -> Colour {
    match fate {
        Fate::Accepted => ACCEPTED,
        Fate::Held => WAITING,
        Fate::Rejected => REJECTED,
    }
}

struct Lane<'a> {
    charted: Charted<'a>,
    tries: &'a Tries,
    columns: &'a [Column],
    busiest: &'a Option<lane::Busiest>,
}

/// What the lanes share.
struct Lanes<'a> {
    results: &'a Results,
    /// The top of the marks and levels.
    top: f64,
    has_marks: bool,
    /// Whether a token is as tall as a request. If not, a full bucket reaches the top.
    has_level_to_scale: bool,
}

pub(super) fn charts(results: &Results) -> Vec<Frame> {
    let runs = Charted::with(results, |detail| detail.tries.as_ref());
    if runs.is_empty() {
        return Vec::new();
    }
    let busiest: Vec<_> = runs.iter().map(|(_, tries)| lane::busiest(tries, &results.scenario)).collect();
    let ends = runs.iter().map(|(_, tries)| tries.end).chain(busiest.iter().flatten().map(|busiest| busiest.to));
    let end = Some(ends.map(Span::seconds).fold(0.0, f64::max)).filter(|&end| end > 1e-9).unwrap_or(1.0);
    let columns: Vec<_> = runs.iter().map(|(_, tries)| lane::columns(tries, end / COLUMNS)).collect();
    let tallest = columns.iter().flatten().map(|column| column.fates.len()).max().unwrap_or(1);
    let capacity = runs.iter().filter_map(|(_, tries)| Some(tries.level.as_ref()?.0 as f64)).fold(0.0, f64::max);
    let has_level_to_scale = !results.has("cost") && capacity <= (2.0 * tallest as f64).max(MOST_MARKS as f64);
    let top = if has_level_to_scale { capacity.max(tallest as f64) } else { tallest as f64 };
    let lanes = Lanes { results, top, has_marks: top <= MOST_MARKS as f64, has_level_to_scale };

    let mut frame = Frame::new("requests", "Each request, accepted or rejected", &results.scenario);
    frame.legend(lanes.legend(&runs));
    let is_shared = columns.iter().flatten().any(|column| column.first != column.last);
    add_notes(&mut frame, results, is_shared.then_some(end / COLUMNS));
    frame.note_runs(results, runs.len());
    let all = runs.iter().zip(&columns).zip(&busiest);
    let all = all.map(|((&(charted, tries), columns), busiest)| Lane { charted, tries, columns, busiest });
    frame.in_parts(&Vec::from_iter(all), 1, |frame, part| lanes.draw(frame, part, end))
}

fn add_notes(frame: &mut Frame, results: &Results, shared_column: Option<f64>) {
    frame.hint(format!("A bracket marks the most that gets through in any {}.", results.scenario.peak_window));
    if let Some(width) = shared_column {
        frame.hint(format!("Requests within {} share a column.", length(width)));
    }
    if results.has("attempts") || !results.scenario.warmup.is_zero() {
        frame.hint("The totals count each try that is drawn, retries and the warm-up included.");
    }
}

impl Lanes<'_> {
    fn draw(&self, frame: &mut Frame, lanes: &[Lane], end: f64) {
        let (side_by_side, count) = (if lanes.len() > 6 { 2 } else { 1 }, lanes.len() as f64);
        let height = (340.0 / count).clamp(if self.has_marks { 130.0 } else { 104.0 }, 280.0).round();
        let height = if frame.is_slide() { height.min(240.0 / count).max(80.0) } else { height };
        let y = Axis::counts(if self.results.has("attempts") { "Tries" } else { "Requests" }, self.top);
        let y = y.stretched(0.0, self.top * height / (height - HEADROOM)).at_least(height);
        let panels = lanes.iter().map(|lane| Panel {
            heading: self.heading(&lane.charted, lane.tries),
            x: lane.charted.time(end).stretched(-0.025 * end, 1.012 * end),
            y: y.clone(),
        });
        let (plots, canvas) = (frame.panels(panels.collect(), &vec![1.0; side_by_side], height), &mut frame.canvas);
        for (plot, lane) in plots.iter().zip(lanes) {
            self.draw_background(canvas, plot, lane.tries);
            lane.columns.iter().for_each(|column| self.draw_column(canvas, plot, column));
            lane.busiest.iter().for_each(|busiest| self.draw_bracket(canvas, plot, busiest));
            self.print_counts(canvas, plot, lane.columns);
            self.print_windows(canvas, plot, lane.tries);
        }
    }

    fn heading(&self, charted: &Charted, tries: &Tries) -> Caption {
        let rejected = tries.decided.iter().filter(|decided| Fate::of(decided) == Fate::Rejected).count();
        let full = tries.level.as_ref().filter(|_| !self.has_level_to_scale).map(|&(capacity, _)| capacity);
        let full = full.map(|capacity| format!("full at {}", amount(capacity as f64))).unwrap_or_default();
        let count = |count: usize, word: &str| format!("{} {word}", amount(count as f64));
        let heading =
            charted.heading().and(count(tries.decided.len() - rejected, "accepted"), Font::BODY.coloured(ACCEPTED));
        heading.and(count(rejected, "rejected"), Font::BODY.coloured(REJECTED)).and(full, Font::BODY.coloured(AMOUNT))
    }

    fn legend(&self, runs: &[(Charted, &Tries)]) -> Vec<(Swatch, String)> {
        let any = |has: fn(&Tries) -> bool| runs.iter().any(|(_, tries)| has(tries));
        let swatch = |fate| match fate {
            _ if !self.has_marks => Swatch::Fill(colour(fate)),
            Fate::Rejected => Swatch::Cross(REJECTED),
            _ => Swatch::Dot(colour(fate)),
        };
        let level = if self.has_level_to_scale {
            "Tokens in the bucket"
        } else {
            "Tokens in the bucket, from empty up to full"
        };
        let entries = [
            (true, swatch(Fate::Accepted), "Accepted"),
            (
                any(|tries| tries.decided.iter().any(|d| Fate::of(d) == Fate::Held)),
                swatch(Fate::Held),
                "Accepted after a hold",
            ),
            (true, swatch(Fate::Rejected), "Rejected"),
            (any(|tries| !tries.boundaries.is_empty()), Swatch::Line(BOUNDARY), "A new window starts"),
            (any(|tries| tries.level.is_some()), Swatch::Line(LEVEL), level),
        ];
        let entries = entries.into_iter().filter(|entry| entry.0).map(|(_, swatch, text)| (swatch, text.into()));
        entries.chain(warmup_entry(&self.results.scenario)).collect()
    }

    fn draw_background(&self, canvas: &mut Canvas, plot: &Plot, tries: &Tries) {
        shade_warmup(canvas, plot, &self.results.scenario);
        for window in tries.boundaries.chunks(2) {
            let end = window.get(1).map_or(plot.x.high, |&end| end.seconds());
            canvas.backdrop(Rect::between(plot.at((window[0].seconds(), self.top)), plot.at((end, 0.0))), BAND);
        }
        for &start in &tries.boundaries {
            plot.clear_line(canvas, &[0.0, self.top].map(|y| (start.seconds(), y)), BOUNDARY);
        }
        if let Some((capacity, levels)) = &tries.level {
            let token = if self.has_level_to_scale { 1.0 } else { self.top / (*capacity).max(1) as f64 };
            let before = levels.first().map(|&(_, level)| (plot.x.low, level));
            let levels = before.into_iter().chain(levels.iter().map(|&(time, level)| (time.seconds(), level)));
            plot.clear_line(canvas, &Vec::from_iter(levels.map(|(time, level)| (time, level as f64 * token))), LEVEL);
        }
    }

    fn draw_column(&self, canvas: &mut Canvas, plot: &Plot, column: &Column) {
        let (x, half) = (plot.x(column.first.seconds()), 0.42 * plot.area.width() / COLUMNS);
        let part = |from: f64, to: f64| Rect::between((x - half, plot.y(from)), (x + half, plot.y(to)));
        canvas.reserve(part(0.0, column.fates.len() as f64));
        if !self.has_marks {
            return column.parts().for_each(|(fate, from, to)| canvas.fill(part(from, to), colour(fate)));
        }
        let radius = (0.42 * part(0.0, 1.0).height()).min(1.15 * half);
        for (&fate, below) in column.fates.iter().zip(0..) {
            match (fate, (x, plot.y(f64::from(below) + 0.5))) {
                (Fate::Rejected, at) => canvas.cross(at, radius, REJECTED),
                (_, at) => canvas.dot(at, radius, colour(fate)),
            }
        }
    }

    fn draw_bracket(&self, canvas: &mut Canvas, plot: &Plot, busiest: &lane::Busiest) {
        let (left, right) = (plot.x(busiest.from.seconds()) - 7.0, plot.x(busiest.to.seconds()) + 7.0);
        let y = plot.y(self.top) - 10.0;
        canvas.line([(left, y + 6.0), (left, y), (right, y), (right, y + 6.0)], Stroke::solid(INK, 1.5));
        let (cost, span) = (amount(busiest.cost as f64), Span::from_nanos(busiest.to.nanos() - busiest.from.nanos()));
        let what = if self.results.has("cost") { format!("a cost of {cost}") } else { cost };
        let when = if span.is_zero() { "at once".into() } else { format!("within {}", length(span.seconds())) };
        let verb = if self.results.has("delayed") { "let through" } else { "accepted" };
        let spots = [
            (left.midpoint(right), Align::Centre),
            (left.max(plot.area.left + 2.0), Align::Left),
            (plot.area.right - 2.0, Align::Right),
        ];
        let font = Font { size: 14.5, ..Font::BOLD };
        canvas.label(
            spots.map(|(x, align)| ((x, y - 13.0), align)),
            plot.area.grown(1.0),
            &format!("{what} {verb} {when}"),
            font,
        );
    }

    /// Prints how tall each bar is, if there are few.
    fn print_counts(&self, canvas: &mut Canvas, plot: &Plot, columns: &[Column]) {
        if self.has_marks || columns.len() > MOST_COUNTED {
            return;
        }
        let xs: Vec<_> = columns.iter().map(|column| plot.x(column.first.seconds())).collect();
        for (column, &x) in columns.iter().zip(&xs) {
            // A count between two close bars could be taken for either's.
            let is_open = |&(side, _): &(f64, Align)| {
                xs.iter().all(|&other| !(f64::EPSILON..60.0).contains(&((other - x) * side)))
            };
            let sides = [(1.0, Align::Left), (-1.0, Align::Right)].into_iter().filter(is_open);
            for (fate, from, to) in column.parts() {
                let y = plot.y(from.midpoint(to)).min(plot.area.bottom - 9.0);
                let spots = [0.0, -8.0, 8.0, -16.0, 16.0]
                    .into_iter()
                    .flat_map(|rise| sides.clone().map(move |(side, align)| ((x + 9.0 * side, y + rise), align)));
                canvas.label(spots, plot.area, &amount(to - from), Font::SMALL.coloured(colour(fate)));
            }
        }
    }

    fn print_windows(&self, canvas: &mut Canvas, plot: &Plot, tries: &Tries) {
        if !(1..=3).contains(&tries.boundaries.len()) {
            return;
        }
        let edges = [&[Span::ZERO], &tries.boundaries[..], &[Span::MAX]].concat();
        for window in edges.windows(2) {
            let is_in = |decided: &&Decided| (window[0]..window[1]).contains(&decided.time);
            let accepted = tries.decided.iter().filter(is_in).filter(|d| Fate::of(d) != Fate::Rejected).count();
            let room = Rect::between(plot.at((window[0].seconds(), self.top)), plot.at((window[1].seconds(), 0.0)));
            let text = format!("{} accepted in this window", amount(accepted as f64));
            canvas.label(
                [((room.middle().0, plot.y(0.72 * self.top)), Align::Centre)],
                room,
                &text,
                Font::BODY.coloured(MUTED),
            );
        }
    }
}
