//! Each key's own rate against the share of its requests that were refused.

use super::charted::Charted;
use super::draw::palette::{ACCEPTED, Colour, INK, MUTED, REJECTED, tint};
use super::draw::{Align, Axis, Canvas, Caption, Font, Frame, Panel, Plot, Point, Rect, Stroke, Swatch};
use super::source_colours::SourceColours;
use super::wording;
use crate::naming;
use crate::number::amount;
use crate::outcome::refused_share;
use crate::sources::{MOST_ABREAST, foremost};
use limiter_sim::{KeyOutcome, KeyReport, Metric, Results};
use std::collections::HashSet;

const MOST_NAMED: usize = 5;
/// How far above or below its dot a name may go.
const RISES: [f64; 9] = [0.0, -17.0, 17.0, -34.0, 34.0, -51.0, 51.0, -68.0, 68.0];
const RADIUS: f64 = 3.25;
const NEWLY_HURT: Stroke = Stroke::solid(INK, 1.25);

type Run<'a> = (Charted<'a>, &'a KeyReport);

pub(super) fn charts(results: &Results) -> Vec<Frame> {
    let (scenario, runs) = (&results.scenario, Charted::with(results, |detail| detail.keys.as_ref()));
    if !runs.iter().any(tells_keys_apart) {
        return Vec::new();
    }
    let clouds = runs.iter().flat_map(|(_, report)| &report.sources).flat_map(|source| &source.cloud);
    let rates = clouds.map(|&(rate, _)| rate).filter(|rate| rate.is_normal()).map(|rate| (rate, rate));
    let Some((least, most)) = rates.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else { return Vec::new() };
    let (per, unit) = wording::rate_unit(most);
    let x = Axis::log(&format!("Mean requests {unit} over the run"), least * per, most * per);
    let y = Axis::amounts("Share of its requests refused (%)", 100.0).stretched(-5.0, 112.0);

    let (mut frame, shown) = (Frame::new("keys", "Who is refused: each key by its own rate", scenario), runs.len());
    let runs = frame.once_each(runs, |a, b| a.1.sources == b.1.sources);
    let colours = SourceColours::of(results);
    frame.legend(legend(&runs, &colours));
    frame.hint("A key is one client, as the limiter tells them apart.");
    frame.hint("Keys that would overlap share a dot. Those hurt most are named, and keys.csv lists more.");
    frame.note_runs(results, shown);
    let panel = |run: &Run| Panel { heading: heading(run), x: x.clone(), y: y.clone() };
    frame.panel_each(scenario, &runs, panel, |canvas, plot, run| draw_keys(canvas, plot, run, &colours, per))
}

/// If none is refused, or each is a source by itself, `accepted` has said it all.
fn tells_keys_apart((charted, report): &Run) -> bool {
    let has_several = |source: usize| charted.number_of(Some(source), Metric::keys()) > 1.0;
    !report.hurt.is_empty() && (0..report.sources.len()).any(has_several)
}

fn legend(runs: &[Run], colours: &SourceColours) -> Vec<(Swatch, String)> {
    let mut entries = colours.legend(Swatch::Dot);
    if entries.is_empty() {
        entries.push((Swatch::Dot(plain_colour(0.0)), "Never refused".into()));
        entries.push((Swatch::Dot(plain_colour(1.0)), "Refused".into()));
    }
    if runs.iter().any(|(_, report)| report.sources.iter().any(|source| source.newly_hurt > 0)) {
        entries.push((Swatch::Ring(NEWLY_HURT), "Never refused under the baseline".into()));
    }
    entries
}

/// For a key with this share refused, where there is only one source.
fn plain_colour(share: f64) -> Colour {
    if share > 0.0 { tint(REJECTED, 0.75) } else { tint(ACCEPTED, 0.75) }
}

fn heading((charted, report): &Run) -> Caption {
    let row = charted.outcome;
    let summary = |source: Option<usize>| {
        let [refused, all] = [Metric::keys_throttled(), Metric::keys()].map(|metric| charted.number_of(source, metric));
        (
            format!("{} of {} keys refused", amount(refused), amount(all)),
            if refused > 0.0 { REJECTED } else { ACCEPTED },
        )
    };
    if !row.has_several_sources() {
        let newly = report
            .newly_hurt
            .filter(|&keys| keys > 0)
            .map(|keys| format!(", {} newly", amount(keys as f64)))
            .unwrap_or_default();
        let (summary, colour) = summary(None);
        return charted.heading().over(Caption::new(summary + &newly, Font::BODY.coloured(colour)));
    }
    let sources = foremost(&[row], MOST_ABREAST).into_iter().fold(Caption::default(), |heading, name| {
        let (summary, colour) = summary(row.source(name).and_then(|own| own.source));
        heading.and(format!("{name}: {summary}"), Font::BODY.coloured(colour))
    });
    charted.heading().over(sources)
}

fn draw_keys(canvas: &mut Canvas, plot: &Plot, (charted, report): &Run, colours: &SourceColours, per: f64) {
    let names = charted.outcome.source_names();
    let colour = |source: usize, share: f64| colours.get(names[source]).unwrap_or(plain_colour(share));
    let place = |rate: f64, share: f64| plot.at((rate * per, share * 100.0));
    let place_key = |key: &KeyOutcome| place(key.rate, refused_share(key));
    let mut drawn = HashSet::new();
    for (source, keys) in report.sources.iter().enumerate() {
        for &(rate, share) in &keys.cloud {
            let ((x, y), colour) = (place(rate, share), colour(source, share));
            if drawn.insert(((x / RADIUS / 1.5) as i32, (y / RADIUS / 1.5) as i32, colour)) {
                canvas.dot((x, y), RADIUS, colour);
                canvas.reserve(Rect::around((x, y), RADIUS, RADIUS));
            }
        }
    }
    let worst = charted.outcome.most_hurt(if plot.area.width() > 350.0 { MOST_NAMED } else { 3 });
    for key in &worst {
        canvas.dot(place_key(key), RADIUS + 1.5, colour(key.source, 1.0));
        canvas.reserve(Rect::around(place_key(key), 2.0 * RADIUS + 4.0, 2.0 * RADIUS + 4.0));
    }
    for key in report.hurt.iter().filter(|key| key.is_newly_hurt == Some(true)) {
        canvas.ring(place_key(key), RADIUS + 1.5, NEWLY_HURT);
    }
    worst.iter().for_each(|key| name(canvas, plot, place_key(key), &naming::key(key)));
}

/// Writes a name as near its dot as there is room, with a line to the dot if that is not beside it.
fn name(canvas: &mut Canvas, plot: &Plot, (x, y): Point, name: &str) {
    let font = Font::SMALL.coloured(INK);
    let offsets = [8.0, 26.0, 50.0].into_iter().flat_map(|run| RISES.map(|rise| (run, rise)));
    let mut offsets: Vec<Point> = offsets.collect();
    offsets.sort_by(|a, b| a.0.hypot(a.1).total_cmp(&b.0.hypot(b.1)));
    let spots = offsets
        .iter()
        .flat_map(|(run, rise)| [((x + run, y + rise), Align::Left), ((x - run, y + rise), Align::Right)]);
    let Some(room) = canvas.label(spots, plot.area.grown(2.0), &font.elide(name, 170.0), font) else { return };
    let end = (x.clamp(room.left, room.right), y.clamp(room.top + 4.0, room.bottom - 4.0));
    if (end.0 - x).hypot(end.1 - y) > 9.0 {
        canvas.line([(x, y), end], Stroke::solid(MUTED, 0.75));
        canvas.reserve_line(&[(x, y), end]);
    }
}
