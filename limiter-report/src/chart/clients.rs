//! When each of the clients that are hurt most was refused, and by which limiter.

use super::charted::Charted;
use super::draw::palette::{BAND, Colour, NAMED, REJECTED, RULE};
use super::draw::{Align, Axis, Canvas, Caption, Font, Frame, Panel, Rect, Swatch};
use crate::naming;
use crate::number::{amount, brief_percent};
use limiter_sim::{KeyOutcome, KeyReport, Metric, Refusals, Results};

const MOST_SETTINGS: usize = 3;
const MOST_KEYS: usize = 10;
const ROW_HEIGHT: f64 = 24.0;
/// Enough for their heading.
const LEAST_FOR_COUNTS: f64 = 140.0;
/// About what a row of two panels leaves empty.
const MARGINS: f64 = 90.0;

type Run<'a> = (Charted<'a>, &'a KeyReport);

pub(super) fn charts(results: &Results) -> Vec<Frame> {
    let mut frame = Frame::new("clients", "When each client was refused, and by which limiter", &results.scenario);
    let mut runs = Charted::with(results, |detail| detail.keys.as_ref());
    // Where nothing but chance sets one client or moment apart from another, there is nothing to see.
    runs.retain(|(charted, _)| charted.detail.has_dates || charted.outcome.has_several_sources());
    Charted::keep_foremost(&mut runs, MOST_SETTINGS);
    let shown = runs.len();
    let (runs, spared): (Vec<_>, Vec<_>) = runs.into_iter().partition(|(_, report)| !report.hurt.is_empty());
    if runs.is_empty() {
        return Vec::new();
    }
    let runs = frame.once_each(runs, |a, b| drawn(a) == drawn(b));
    let limiters = limiters(&runs);
    frame.legend(limiters.iter().map(|name| (Swatch::Fill(colour(&limiters, name)), format!("Refused by {name}"))));
    for (charted, _) in spared {
        frame.note(format!("Under {}, no client is refused.", charted.outcome.full_name()).replace('`', ""));
    }
    frame
        .hint("A mark is a stretch with at least one refusal. These are the clients hurt most, and keys.csv has more.");
    frame.note_runs(results, shown);
    let labels = runs.iter().flat_map(|(charted, _)| labels(charted));
    let keys = runs.iter().flat_map(|(charted, _)| charted.outcome.most_hurt(MOST_KEYS));
    let shared = Shared {
        gutter: labels.map(|label| Font::SMALL.width(&label)).fold(0.0, f64::max),
        widest_count: keys.map(|key| Font::BODY.width(&count(key))).fold(LEAST_FOR_COUNTS, f64::max),
        end: runs.iter().map(|(_, report)| report.end.seconds()).fold(0.0, f64::max),
        limiters,
    };
    frame.in_parts(&runs, 1, |frame, runs| runs.iter().for_each(|run| draw(frame, run, &shared)))
}

/// What lines the panels up, and gives a limiter one colour in all.
struct Shared<'a> {
    gutter: f64,
    widest_count: f64,
    end: f64,
    limiters: Vec<&'a str>,
}

/// All that a panel shows.
fn drawn<'a>((charted, report): &Run<'a>) -> impl PartialEq + use<'a> {
    let (row, names) = (charted.outcome, charted.outcome.limiter_names());
    let line = |key: &'a KeyOutcome| {
        let refusals = key.refusals.iter().map(|own| (names[own.limiter], own.moments));
        (&key.key, key.source, key.throttled, key.requests, Vec::from_iter(refusals))
    };
    let counts = [Metric::keys_throttled(), Metric::keys()].map(|metric| charted.number(metric));
    (report.end, counts, Vec::from_iter(row.most_hurt(MOST_KEYS).into_iter().map(line)))
}

/// From the bottom up.
fn labels(charted: &Charted) -> Vec<String> {
    let sources = charted.outcome.source_names();
    let label = |key: &KeyOutcome| match sources.len() {
        1 => naming::key(key),
        _ => format!("{}: {}", sources[key.source], naming::key(key)),
    };
    charted.outcome.most_hurt(MOST_KEYS).into_iter().rev().map(label).collect()
}

/// Those that refuse a key that is listed.
fn limiters<'a>(runs: &[Run<'a>]) -> Vec<&'a str> {
    let mut limiters = Vec::new();
    for (charted, _) in runs {
        let names = charted.outcome.limiter_names();
        for refusals in charted.outcome.most_hurt(MOST_KEYS).into_iter().flat_map(|key| &key.refusals) {
            if !limiters.contains(&names[refusals.limiter]) {
                limiters.push(names[refusals.limiter]);
            }
        }
    }
    limiters
}

fn colour(limiters: &[&str], name: &str) -> Colour {
    let mut colours = [REJECTED].into_iter().chain(NAMED.into_iter().rev());
    limiters.iter().position(|known| *known == name).and_then(|place| colours.nth(place)).unwrap_or(RULE)
}

fn draw(frame: &mut Frame, (charted, report): &Run, shared: &Shared) {
    let names = charted.outcome.limiter_names();
    let keys: Vec<_> = charted.outcome.most_hurt(MOST_KEYS).into_iter().rev().collect();
    let [refused, all] = [Metric::keys_throttled(), Metric::keys()].map(|metric| amount(charted.number(metric)));
    frame.rule();
    frame.write(&charted.heading().and(format!("{refused} of {all} keys refused"), Font::BODY.coloured(REJECTED)));
    let height = ROW_HEIGHT * keys.len() as f64;
    let side = |labels: Vec<String>| Axis::cells("", labels).at_most(1.75 * height);
    let y = side(labels(charted)).with_gutter(shared.gutter);
    let times = Panel { heading: Caption::default(), x: charted.time(shared.end), y };
    let counts = Panel {
        heading: Caption::new("Its requests refused", Font::SMALL),
        x: Axis::cells("", []),
        y: side(vec![String::new(); keys.len()]),
    };
    let for_times = frame.right() - MARGINS - shared.gutter.min(frame.right() / 4.0) - shared.widest_count;
    let plots = frame.panels(vec![times, counts], &[for_times, shared.widest_count], height);
    for (line, key) in keys.iter().enumerate() {
        let middle = plots[0].y(line as f64 + 0.5);
        let half = (0.38 * plots[0].area.height() / keys.len() as f64).min(14.0);
        let strip = Rect {
            top: middle - half,
            bottom: middle + half,
            right: plots[0].x(report.end.seconds()),
            ..plots[0].area
        };
        frame.canvas.fill(strip, BAND);
        // Limiters that refuse the same key share its strip.
        let lane = strip.height() / key.refusals.len() as f64;
        for (place, refusals) in key.refusals.iter().enumerate() {
            let top = strip.top + lane * place as f64;
            let lane = Rect { top, bottom: top + lane, ..strip };
            draw_moments(&mut frame.canvas, lane, refusals, colour(&shared.limiters, names[refusals.limiter]));
        }
        frame.canvas.text((plots[1].area.left, middle), Align::Left, &count(key), Font::BODY);
    }
}

fn draw_moments(canvas: &mut Canvas, lane: Rect, refusals: &Refusals, colour: Colour) {
    let x = |part: u32| lane.left + lane.width() * f64::from(part) / f64::from(u128::BITS);
    let parts: Vec<_> = (0..u128::BITS).filter(|part| refusals.moments >> part & 1 == 1).collect();
    for run in parts.chunk_by(|a, b| a + 1 == *b) {
        canvas.fill(Rect { left: x(run[0]), right: x(run[run.len() - 1] + 1), ..lane }, colour);
    }
}

fn count(key: &KeyOutcome) -> String {
    let (refused, requests) = (key.throttled as f64, key.requests as f64);
    format!("{} of {} ({})", amount(refused), amount(requests), brief_percent(refused, requests))
}
