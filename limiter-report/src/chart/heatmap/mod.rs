//! A measure over two swept fields, with a panel for each policy, workload and value of any other field.

mod cells;
mod panels;
mod scale;

use super::charted::spaced;
use super::draw::palette::PASSING;
use super::draw::{Axis, Frame, Panel, Swatch};
use super::marks::Marks;
use super::wording;
use crate::grid::{Side, Sweeps, View, worth_drawing};
use crate::naming;
use cells::{Cells, Printed};
use limiter_sim::words::grouped;
use limiter_sim::{ChartSize, Results, Row};
use panels::{Alike, count_passing, starred_cell};
use scale::Scale;

/// Past these, evenly spaced cells and panels are drawn, and the rest are only in the CSV.
const MOST_CELLS_IN_A_FILE: usize = 10_000;
const MOST_ALONG_A_SIDE: usize = 128;
const MOST_PANELS_IN_A_FILE: usize = 12;
const MOST_PANELS_ON_A_SLIDE: usize = 2;
const MOST_PARTS: usize = 4;
const MOST_FILES: usize = 32;

pub(super) fn charts(results: &Results) -> Vec<Frame> {
    let sweeps = Sweeps::of(results);
    let (views, marks) = (worth_drawing(sweeps.heat_maps(), &sweeps.unswept), Marks::of(results));
    let maps: Vec<_> =
        views.iter().filter_map(|view| Some(HeatMap::new(results, view, view.grid.y.as_ref()?, &marks))).collect();
    let mut frames: Vec<_> = maps.iter().flat_map(|map| map.parts(&sweeps.unswept)).take(MOST_FILES).collect();
    if let Some(last) = frames.last_mut() {
        last.note_limit(MOST_FILES, maps.iter().map(HeatMap::part_count).sum(), "heat maps", "heatmap-*.csv");
    }
    frames
}

/// Evenly spaced places, with the place `kept` instead of the one nearest to it.
fn spaced_keeping(count: usize, most: usize, kept: Option<usize>) -> Vec<usize> {
    let mut places = spaced(count, most);
    if let Some(kept) = kept
        && let Some(nearest) = places.iter_mut().min_by_key(|place| place.abs_diff(kept))
    {
        *nearest = kept;
    }
    places
}

struct HeatMap<'a> {
    results: &'a Results,
    view: &'a View<'a>,
    y: &'a Side<'a>,
    scale: Scale<'a>,
    marks: &'a Marks<'a>,
    /// How many layers differ from each other.
    distinct: usize,
    /// The layers that are drawn, and how many go in a file.
    layers: Vec<Alike<'a>>,
    per_file: usize,
    /// The places along each side that are drawn.
    columns: Vec<usize>,
    rows: Vec<usize>,
}

impl<'a> HeatMap<'a> {
    fn new(results: &'a Results, view: &'a View<'a>, y: &'a Side<'a>, marks: &'a Marks<'a>) -> Self {
        let is_slide = results.scenario.chart.size == ChartSize::Slide;
        let most_panels = if is_slide { MOST_PANELS_ON_A_SLIDE } else { MOST_PANELS_IN_A_FILE };
        let all = panels::distinct(view, marks);
        let (distinct, drawn) = (all.len(), spaced(all.len(), MOST_PARTS * most_panels));
        let layers = all.into_iter().enumerate().filter(|(place, _)| drawn.contains(place));
        let layers: Vec<_> = layers.map(|(_, layer)| layer).collect();
        let sizes = [view.grid.x.values.len(), y.values.len()];
        let cells = |side: usize| sizes[0].min(side) * sizes[1].min(side);
        let whole = (MOST_CELLS_IN_A_FILE / cells(MOST_ALONG_A_SIDE)).clamp(1, most_panels);
        let per_file = layers.len().div_ceil(layers.len().div_ceil(whole).min(MOST_PARTS));
        let side = (2..=MOST_ALONG_A_SIDE).rfind(|&side| cells(side) * per_file <= MOST_CELLS_IN_A_FILE).unwrap_or(2);
        let starred = starred_cell(layers[0].layer, marks);
        let columns = spaced_keeping(sizes[0], side, starred.map(|cell| cell % sizes[0]));
        let mut rows = spaced_keeping(sizes[1], side, starred.map(|cell| cell / sizes[0]));
        // Numbers rise, and words read downwards.
        if y.values[0].number.is_none() {
            rows.reverse();
        }
        Self {
            results,
            view,
            y,
            scale: Scale::new(results, view.measure),
            marks,
            distinct,
            layers,
            per_file,
            columns,
            rows,
        }
    }

    fn part_count(&self) -> usize {
        self.layers.len().div_ceil(self.per_file)
    }

    fn parts(&self, unswept: &[&Row]) -> Vec<Frame> {
        let title = wording::title(self.view);
        let frames = self.layers.chunks(self.per_file).zip(1..).map(|(layers, part)| {
            let mut frame = Frame::new(&self.view.name, &title, &self.results.scenario).with(|frame| {
                self.draw(frame, layers);
                self.add_notes(frame, unswept);
            });
            frame.number(part, self.part_count());
            frame
        });
        frames.collect()
    }

    fn draw(&self, frame: &mut Frame, layers: &[Alike]) {
        self.scale.draw_bar(frame, &wording::unit(self.results, &self.view.measure));
        let passing = layers.iter().any(|layer| count_passing(layer.layer) > 0);
        let passing = passing.then(|| (Swatch::Outline(PASSING), "Meets every requirement".into()));
        let marks = self.marks.legend(layers.iter().flat_map(|layer| layer.layer.rows()));
        frame.legend(marks.into_iter().chain(passing));
        let (columns, height) = self.layout(layers.len());
        let plots = frame.panels(layers.iter().map(|layer| self.panel(layer)).collect(), &vec![1.0; columns], height);
        let (measure, width, mut printed) = (&self.view.measure, self.view.grid.x.values.len(), Printed::default());
        for (plot, Alike { layer, .. }) in plots.iter().zip(layers) {
            let rows = self.rows.iter().map(|y| self.columns.iter().map(|x| layer.cells[y * width + x]).collect());
            let cells = Cells { plot, rows: rows.collect(), measure };
            printed = printed.max(cells.draw(&mut frame.canvas, &self.scale));
            cells.draw_marks(&mut frame.canvas, self.marks);
        }
        if let Some(total) = measure.total().filter(|_| printed >= Printed::Shares) {
            let whose = measure.source.map(|source| format!(" from {source}")).unwrap_or_default();
            frame.note(format!("Under each count is its share of all {}{whose}.", total.metric.name));
        }
        if printed == Printed::Ranges {
            frame.note("Below that is its range over the readings of the log, where they differ.");
        }
    }

    /// How many panels go side by side, and how tall they are.
    fn layout(&self, panels: usize) -> (usize, f64) {
        let is_wide = self.columns.len() > 6 || self.y.values.iter().any(|value| value.text.len() > 16);
        let columns = if is_wide || panels == 4 { panels.min(2) } else { panels.min(3) };
        let (usual, tallest) = if panels > columns { (180.0, 260.0) } else { (320.0, 420.0) };
        // A range takes a line of each cell.
        let stretch = if self.view.measure.has_range() && self.results.has("rejected_high") { 1.25 } else { 1.0 };
        let rows = self.rows.len() as f64;
        // Numbers can do with a label on every few rows, but each word needs its own.
        let least = if self.y.values[0].number.is_some() { 130.0 } else { (rows * 18.0).max(130.0) };
        (columns, (rows * 90.0).min(usual).max(stretch * (rows * 42.0).min(tallest)).max(least))
    }

    fn panel(&self, layer: &Alike) -> Panel {
        let axis = |side: &Side, places: &[usize]| {
            let values = places.iter().map(|&place| side.values[place].text.clone());
            Axis::cells(wording::field_with_unit(side.axis, false), values)
        };
        let (x, y) = (axis(&self.view.grid.x, &self.columns), axis(self.y, &self.rows));
        Panel { heading: layer.heading(&self.view.measure), x, y }
    }

    fn add_notes(&self, frame: &mut Frame, unswept: &[&Row]) {
        let (scenario, measure) = (&self.results.scenario, &self.view.measure);
        let is_baseline = |row: &&&Row| naming::is_baseline(scenario, &row.setting) && measure.applies_to(&row.setting);
        for row in unswept.iter().filter(is_baseline).take(MOST_PANELS_IN_A_FILE) {
            let [value, _] = wording::value(measure, measure.value(row));
            frame.note(format!("Under {}, it is {value}.", naming::policy_and_workload(scenario, &row.setting)));
        }
        if let Some(note) = wording::seeds(self.results, measure) {
            frame.note(note);
        }
        wording::undrawn(self.view).for_each(|sentence| frame.hint(sentence));
        let drawn = self.layers.len() * self.columns.len() * self.rows.len();
        let all = self.distinct * self.layers[0].layer.cells.len();
        if drawn < all {
            let (drawn, all, name) = (grouped(drawn as u64), grouped(all as u64), &self.view.name);
            frame.note(format!("{drawn} evenly spaced settings of {all} are drawn. All are in {name}.csv."));
        }
    }
}
