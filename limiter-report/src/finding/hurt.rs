//! Who is hurt: what a choice takes from each source, since one total would mix users with attackers.

use crate::number::brief_percent;
use crate::outcome::Outcome;
use crate::sources::{MOST_ABREAST, foremost, names_in};
use crate::text::several;
use limiter_sim::{Aim, Metric};

/// The line for the opening, from the rows of one choice.
pub(super) fn sentence(rows: &[Outcome]) -> String {
    let longest = worst(rows.iter().copied(), |row| row.number(Metric::wait_max()));
    let longest = longest.filter(|row| row.number(Metric::wait_max()) > 0.0);
    let waits = longest.map(|row| format!(" The longest wait is {}.", row.shown(Metric::wait_max())));
    format!("{} {}.{}", lead(rows), losses(rows), waits.unwrap_or_default())
}

/// Which runs the figures are of.
fn lead(rows: &[Outcome]) -> String {
    let results = rows[0].results;
    let seeds = match results.seeds[..] {
        [_, _, ..] => Some("On average".into()),
        // The next line speaks of fresh seeds, which these figures are not of.
        [seed] if results.fresh_seeds > 0 => Some(format!("On seed {seed}")),
        _ => None,
    };
    let varied = if rows.len() == results.scenario.workloads.len() { "workload" } else { "conditions" };
    match (seeds, rows.len()) {
        (None, 1) => "It".into(),
        (None, _) => format!("Under its worst {varied} it"),
        (Some(seeds), 1) => format!("{seeds} it"),
        (Some(seeds), _) => format!("{seeds}, under its worst {varied}, it"),
    }
}

/// ``rejects none of `users`, and 84% of the requests of `scraper` ``, for one row or the worst of several.
pub(super) fn losses(rows: &[Outcome]) -> String {
    let (loss, verb) = loss(rows[0]);
    if rows.iter().any(|row| row.has_several_sources()) {
        return format!("{verb} {}", by_source(rows));
    }
    let row = worst(rows.iter().copied(), |row| row.share(loss)).unwrap_or(rows[0]);
    let requests = row.counted(Metric::requests(), "request");
    if is_spared(row) {
        return format!("{verb} none of {requests}");
    }
    format!("{verb} {} of {requests}{}", share(row), particulars(row))
}

/// With a backend, a request that is let through can still be lost.
pub(super) fn loss(row: Outcome) -> (&'static Metric, &'static str) {
    if row.results.has("failed") { (Metric::failed(), "loses") } else { (Metric::rejected(), "rejects") }
}

fn by_source(rows: &[Outcome]) -> String {
    let (scenario, (loss, _)) = (rows[0].scenario(), loss(rows[0]));
    let names = foremost(rows, MOST_ABREAST);
    let (mut spared, mut phrases) = (Vec::new(), Vec::new());
    for name in &names {
        // For a source that is to be held back, the worst is to lose little.
        let sign = if scenario.aim(name) == Aim::HoldBack { -1.0 } else { 1.0 };
        let own = rows.iter().filter_map(|row| row.source(name));
        match worst(own, |own| sign * (own.share(loss) + f64::from(u8::from(!is_spared(own))))) {
            Some(own) if !is_spared(own) => {
                let noun = if phrases.is_empty() { "the requests of " } else { "" };
                phrases.push(format!("{} of {noun}`{name}`{}", share(own), particulars(own)));
            }
            _ => spared.push(format!("`{name}`")),
        }
    }
    if !spared.is_empty() {
        phrases.insert(0, format!("none of {}", spared.join(" or ")));
    }
    let list = match &phrases[..] {
        [first @ .., last] if !first.is_empty() => format!("{}, and {last}", first.join(", ")),
        _ => phrases.concat(),
    };
    match names_in(scenario, rows.iter().map(|row| row.setting().workload)).len() - names.len() {
        0 => list,
        more => format!("{list}; sources.csv has {}", several(more, "more source")),
    }
}

fn worst<'a>(rows: impl Iterator<Item = Outcome<'a>>, badness: impl Fn(Outcome) -> f64) -> Option<Outcome<'a>> {
    rows.max_by(|&a, &b| badness(a).total_cmp(&badness(b)))
}

/// On every reading.
fn is_spared(row: Outcome) -> bool {
    row.number(loss(row).0) + row.number(Metric::rejected_high()) == 0.0
}

fn share(row: Outcome) -> String {
    brief_percent(row.number(loss(row).0), row.number(Metric::requests()))
}

/// ` (3 of 140 keys; 0.1% to 2% over the readings)`, as far as they apply.
fn particulars(row: Outcome) -> String {
    let has_backend = loss(row).0 == Metric::failed();
    let keys = row.keys_refused().filter(|_| !has_backend);
    let what = if has_backend { " rejected" } else { "" };
    let range = row.range_of_shares().map(|range| format!("{range}{what} over the readings"));
    let parts: Vec<_> = keys.into_iter().chain(range).collect();
    if parts.is_empty() { String::new() } else { format!(" ({})", parts.join("; ")) }
}
