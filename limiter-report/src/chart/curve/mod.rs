//! A measure against one swept field: lines if its values are numbers, and bars if they are words.

mod line;

use super::draw::palette::{AMOUNT, INK, MUTED, NAMED, PASSING, PICK, REQUIRED, of_metric, tint};
use super::draw::{Axis, Bar, Bars, Caption, Font, Frame, Panel, Stroke, Swatch};
use super::marks::Marks;
use super::wording;
use crate::grid::{Measure, Sweeps, View, worth_drawing};
use crate::naming;
use limiter_sim::{Results, Row, Setting};
use line::{Line, SPREAD_DEPTH, draw_spread};

const MOST_FILES: usize = 24;
const MOST_SERIES: usize = 48;
const MOST_BARS: usize = 72;

/// One policy on one workload.
struct Series<'a> {
    setting: &'a Setting,
    name: String,
    /// Each row, with its place along the bottom.
    rows: Vec<(usize, &'a Row)>,
    is_swept: bool,
}

pub(super) fn charts(results: &Results) -> Vec<Frame> {
    let sweeps = Sweeps::of(results);
    let views = worth_drawing(sweeps.curves(), &sweeps.unswept);
    let mut frames: Vec<_> =
        views.iter().take(MOST_FILES).flat_map(|view| chart(results, view, &sweeps.unswept)).collect();
    if let Some(last) = frames.last_mut() {
        last.note_limit(MOST_FILES, views.len(), "curves", "the CSV tables");
    }
    frames
}

fn chart(results: &Results, view: &View, unswept: &[&Row]) -> Vec<Frame> {
    let (measure, side) = (&view.measure, &view.grid.x);
    let mut frame = Frame::new(&view.name, &wording::title(view), measure.scenario);
    let mut series = series(view, unswept);
    let numbers: Option<Vec<_>> = side.values.iter().map(|value| value.number).collect();
    let most = if numbers.is_some() { MOST_SERIES } else { (MOST_BARS / side.values.len()).max(1) };
    if series.len() > most || (numbers.is_none() && side.values.len() > MOST_BARS) {
        frame.note("There is no room for every setting here. All are in summary.csv.");
        series.truncate(most);
    }
    wording::seeds(results, measure).into_iter().for_each(|note| frame.note(note));
    wording::undrawn(view).for_each(|sentence| frame.hint(sentence));
    match numbers {
        Some(xs) => draw_lines(frame, results, view, &series, &xs),
        None => draw_bars(frame, results, view, &series),
    }
}

/// The swept series, and then the policies that they are compared with, which are the same all along.
fn series<'a>(view: &View<'a>, unswept: &[&'a Row]) -> Vec<Series<'a>> {
    let scenario = view.measure.scenario;
    let swept = view.layers().map(|layer| {
        let rows = layer.cells.iter().enumerate().filter_map(|(place, row)| Some((place, (*row)?)));
        (&layer.setting, rows.collect(), true)
    });
    let is_compared = |row: &&&Row| view.layers().any(|layer| layer.setting.workload == row.setting.workload);
    let last = view.grid.x.values.len() - 1;
    let level = unswept.iter().filter(is_compared).map(|&row| (&row.setting, vec![(0, row), (last, row)], false));
    let series = swept.chain(level).map(|(setting, rows, is_swept)| {
        let name = format!("{}, {}", naming::policy(scenario, setting), wording::values(scenario, setting));
        Series { setting, name: name.trim_end_matches(", ").into(), rows, is_swept }
    });
    series.collect()
}

/// What a measure can differ over within one row, if anything.
fn spread_over(results: &Results, measure: &Measure) -> Option<&'static str> {
    match (results.seeds.len() > 1, measure.has_range() && results.has("rejected_high")) {
        (true, true) => Some("over the seeds and readings"),
        (true, false) => Some("over the seeds"),
        (false, true) => Some("over the readings"),
        (false, false) => None,
    }
}

fn required_entry(measure: &Measure) -> Option<(Swatch, String)> {
    measure.requirement().map(|requirement| (Swatch::Line(REQUIRED), wording::required(requirement)))
}

/// The first series with each key, in order.
fn distinct<'s, 'a, K: PartialEq>(series: &'s [Series<'a>], key: impl Fn(&'s Series<'a>) -> K) -> Vec<&'s Series<'a>> {
    let is_first = |&(index, one): &(usize, &'s Series<'a>)| series[..index].iter().all(|other| key(other) != key(one));
    series.iter().enumerate().filter(is_first).map(|(_, one)| one).collect()
}

fn draw_lines(mut frame: Frame, results: &Results, view: &View, series: &[Series], xs: &[f64]) -> Vec<Frame> {
    let (measure, scenario, axis) = (&view.measure, &results.scenario, view.grid.x.axis);
    let mut named = distinct(series, |one| &one.name);
    named.sort_by_key(|one| one.setting.policy);
    // With more lines than colours, each gets a panel.
    let is_apart = named.len() > NAMED.len();
    let stroke = |one: &Series| {
        let colour = named.iter().position(|other| other.name == one.name).filter(|_| !is_apart);
        let colour = colour.map_or(AMOUNT, |place| NAMED[NAMED.len() - 1 - place]);
        if one.is_swept { Stroke::solid(colour, 2.5) } else { Stroke::dashed(colour, 2.0) }
    };
    let panel_of = |one: &Series| (one.setting.workload, is_apart.then(|| one.name.clone()));
    let leaders = distinct(series, panel_of);

    let rows = || series.iter().flat_map(|one| &one.rows).map(|&(_, row)| row);
    let required = measure.bound();
    let most = rows().filter_map(|row| Some(measure.spread(row)?.1)).chain(required).fold(0.0, f64::max);
    let x = Axis::swept(&wording::field_with_unit(axis, true), xs);
    let y = Axis::amounts(wording::unit(results, measure), most * 1.05);
    let panel = |&one: &&Series| {
        let (workload, name) = panel_of(one);
        let heading =
            Caption::new(name.unwrap_or_default(), Font::BOLD).and(&scenario.workloads[workload].name, Font::BOLD);
        Panel { heading, x: x.clone(), y: y.clone() }
    };

    let lines = named.iter().filter(|_| !is_apart).map(|one| (Swatch::Line(stroke(one)), one.name.clone()));
    let spread = spread_over(results, measure);
    let spread = spread.map(|over| (Swatch::Fill(tint(MUTED, SPREAD_DEPTH)), format!("Least to most {over}")));
    let marks = Marks::of(results);
    let passing =
        rows().any(|row| row.passes == Some(true)).then(|| (Swatch::Ring(PASSING), "Meets every requirement".into()));
    frame.legend(lines.chain(spread).chain(required_entry(measure)).chain(passing).chain(marks.legend(rows())));
    if rows().any(|row| measure.value(row).is_none()) {
        frame.note("Settings with no bound are left out.");
    }
    frame.panel_each(scenario, &leaders, panel, |canvas, plot, leader| {
        let own = || series.iter().filter(|one| panel_of(one) == panel_of(leader));
        for one in own() {
            draw_spread(canvas, plot, measure, one, xs, stroke(one).colour);
        }
        if let Some(bound) = required {
            plot.level(canvas, bound, REQUIRED);
        }
        let lines: Vec<_> = own().map(|one| Line::new(measure, one, xs, stroke(one))).collect();
        line::draw_all(canvas, plot, measure, &lines);
        lines.iter().for_each(|line| line.draw_marks(canvas, plot, &marks));
    })
}

fn draw_bars(mut frame: Frame, results: &Results, view: &View, series: &[Series]) -> Vec<Frame> {
    let (measure, scenario) = (&view.measure, &results.scenario);
    let text = |value| wording::value(measure, value)[0].clone();
    let (over, marks) = (spread_over(results, measure), Marks::of(results));
    let bar = |name: &str, row: &Row| {
        let range = |(least, most)| format!("{} to {}", text(Some(least)), text(Some(most)));
        let spread = over.map(|_| measure.spread(row).map(range).unwrap_or_default());
        Bar {
            name: Caption::new(name, Font::BODY)
                .and(if row.passes == Some(true) { "(passes)" } else { "" }, Font::SMALL)
                .and(
                    if results.pick().is_some() && marks.has_star(row) { "★ the pick" } else { "" },
                    Font::BOLD.coloured(PICK),
                ),
            parts: vec![(measure.value(row).unwrap_or(0.0), of_metric(measure.metric))],
            figures: [text(measure.value(row))].into_iter().chain(spread).collect(),
        }
    };
    let groups = series.iter().map(|one| {
        let name = |place: usize| if one.is_swept { view.grid.x.values[place].text.as_str() } else { "not swept" };
        let rows = one.rows.iter().take(if one.is_swept { MOST_BARS } else { 1 });
        let heading = Caption::new(naming::policy_and_workload(scenario, one.setting), Font::BOLD);
        (
            heading.and(wording::values(scenario, one.setting), Font::BODY),
            rows.map(|&(place, row)| bar(name(place), row)).collect(),
        )
    });
    frame.legend(required_entry(measure));
    frame.bars(&Bars {
        title: wording::unit(results, measure),
        columns: [(measure.metric.name.into(), INK)].into_iter().chain(over.map(|over| (over.into(), MUTED))).collect(),
        groups: groups.collect(),
        required: measure.bound(),
    })
}
