//! Which limiter of a stack refused how much, and of which source.

use super::charted::Charted;
use super::draw::palette::{MUTED, REJECTED};
use super::draw::{Bar, Bars, Caption, Font, Frame, Swatch};
use super::source_colours::SourceColours;
use crate::number::{brief_percent, whole};
use crate::outcome::Outcome;
use crate::sources::few_sources;
use limiter_sim::words::listed;
use limiter_sim::{Metric, Reading, Results};

pub(super) fn charts(results: &Results) -> Vec<Frame> {
    let limiters = |row: usize| Outcome::new(results, row).limiter_names();
    let stacks = Charted::all_with(results, |detail| Some(limiters(detail.row)).filter(|names| names.len() > 1));
    let shown = stacks.len();
    let (idle, stacks): (Vec<_>, Vec<_>) = stacks.into_iter().partition(|(charted, _)| charted.row.refuses_nothing());
    if stacks.is_empty() {
        return Vec::new();
    }
    let noun = if results.has("attempts") { "tries" } else { "requests" };
    let (colours, sources) = (SourceColours::of(results), few_sources(&results.scenario));
    let groups = stacks.iter().map(|(charted, names)| {
        let row = charted.outcome;
        let bar = |(limiter, &name): (usize, &&str)| {
            let part = |name| Some((refused(row.source(name)?, limiter), colours.get(name).unwrap_or(REJECTED)));
            let parts = row.source_names().into_iter().filter_map(part).collect();
            Bar { name: Caption::new(name, Font::BODY), parts, figures: figures(row, limiter, sources.as_deref()) }
        };
        (charted.heading(), names.iter().enumerate().map(bar).collect())
    });
    let wholes = sources.iter().flatten().map(|name| format!("of {noun}\nfrom {}", Font::SMALL.elide(name, 80.0)));
    let shares = wholes.chain(sources.is_none().then(|| format!("share of\nall {noun}"))).map(|whole| (whole, MUTED));

    let mut frame = Frame::new("refusals", "Which limiter of a stack refuses", &results.scenario);
    frame.legend(colours.legend(Swatch::Fill));
    frame.hint("A refusal counts against the first limiter in the stack that refuses.");
    if !idle.is_empty() {
        let names = Vec::from_iter(idle.iter().map(|(charted, _)| charted.outcome.full_name()));
        frame.note(format!("Nothing is refused under {}.", listed(&names, 4)).replace('`', ""));
    }
    frame.note_selection(results, shown);
    if results.seeds.len() > 1 {
        frame.note("Counts are means over the seeds.");
    }
    frame.bars(&Bars {
        title: format!("Refused {noun}"),
        columns: [("refused".into(), REJECTED)].into_iter().chain(shares).collect(),
        groups: groups.collect(),
        required: None,
    })
}

fn refused(row: Outcome, limiter: usize) -> f64 {
    Reading::refusals(limiter, row.row().tallies(row.source)).map_or(0.0, Reading::number)
}

/// A limiter's refusals, and their share of the tries of each of `sources` or else of all.
fn figures(row: Outcome, limiter: usize, sources: Option<&[&str]>) -> Vec<String> {
    let share = |row: Outcome| brief_percent(refused(row, limiter), row.number(Metric::attempts()));
    let shares = match sources {
        Some(sources) => sources.iter().map(|name| row.source(name).map_or("–".into(), share)).collect(),
        None => vec![share(row)],
    };
    [whole(refused(row, limiter))].into_iter().chain(shares).collect()
}
