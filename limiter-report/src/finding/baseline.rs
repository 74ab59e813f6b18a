//! What would change from the policy in use today.

use super::is_introduced;
use crate::number::{difference, quantity};
use crate::outcome::Outcome;
use crate::relief::Relief;
use crate::sources::{MOST_ABREAST, foremost};
use crate::text::{agree, several};
use limiter_sim::Metric;
use limiter_sim::Unit;
use limiter_sim::words::{count, grouped, listed};

/// More settings than this are counted, and not compared one by one.
const MOST_COMPARED: usize = 3;

pub(super) fn sentences(rows: &[Outcome]) -> Vec<String> {
    let pairs: Vec<_> = rows.iter().filter_map(|&row| Some((row, row.baseline()?))).collect();
    if pairs.len() <= MOST_COMPARED {
        return pairs.into_iter().filter_map(|(row, baseline)| change(row, baseline)).collect();
    }
    let gap = |&(row, baseline): &(Outcome, Outcome)| gap(row, baseline).abs();
    // Only a charted row knows which keys it newly hurts.
    let charted = pairs.iter().filter(|(row, _)| row.detail().is_some());
    let reliefs = Relief::best(rows[0].results).into_iter().flat_map(Relief::siblings);
    let relief = reliefs.map(|relief| (relief.outcome, relief.today)).max_by(|a, b| gap(a).total_cmp(&gap(b)));
    let shown = relief.or(charted.min_by(|a, b| gap(a).total_cmp(&gap(b))).copied());
    let tallies: Vec<_> = subjects(rows).into_iter().map(|source| tally(rows, source)).collect();
    [tallies.join(" ")].into_iter().chain(shown.and_then(|(row, baseline)| change(row, baseline))).collect()
}

/// The sources to compare one by one, or `None` for all requests.
fn subjects<'a>(rows: &[Outcome<'a>]) -> Vec<Option<&'a str>> {
    match rows.iter().any(|row| row.has_several_sources()) {
        true => foremost(rows, MOST_ABREAST).into_iter().map(Some).collect(),
        false => vec![None],
    }
}

fn narrowed<'a>(row: Outcome<'a>, source: Option<&str>) -> Option<Outcome<'a>> {
    source.map_or(Some(row), |name| row.source(name))
}

fn of(source: Option<&str>) -> String {
    source.map(|name| format!(" of `{name}`")).unwrap_or_default()
}

fn gap(row: Outcome, baseline: Outcome) -> f64 {
    row.number(Metric::rejected()) - baseline.number(Metric::rejected())
}

fn tally(rows: &[Outcome], source: Option<&str>) -> String {
    let own = rows.iter().filter_map(|&row| narrowed(row, source));
    let gaps: Vec<_> = own.filter_map(|row| Some(gap(row, row.baseline()?))).collect();
    let fewer = gaps.iter().filter(|&&gap| gap < 0.0).count();
    let more = gaps.iter().filter(|&&gap| gap > 0.0).count();
    format!(
        "Of {}, {} {} fewer requests{} than the baseline, {} as many and {} more.",
        several(gaps.len(), "other setting"),
        or_none(fewer),
        agree(fewer.max(1), "rejects", "reject"),
        of(source),
        or_none(gaps.len() - fewer - more),
        or_none(more)
    )
}

fn or_none(number: usize) -> String {
    if number == 0 { "none".into() } else { grouped(number as u64) }
}

/// ``9 more requests of `users` (19 against 10)``.
fn rejected(row: Outcome, source: Option<&str>) -> Option<String> {
    let (row, metric, of) = (narrowed(row, source)?, Metric::rejected(), of(source));
    let baseline = row.baseline()?;
    let gap = difference(row.reading(metric)?, baseline.reading(metric)?);
    let size = quantity(gap.trim_start_matches('-'), Unit::Requests);
    Some(match (&*size, if gap.starts_with('-') { "fewer" } else { "more" }) {
        ("0", _) => format!("as many requests{of} ({})", row.shown(metric)),
        (size, direction) => {
            let noun = if matches!(size, "1" | "<1") { "request" } else { "requests" };
            format!("{size} {direction} {noun}{of} ({} against {})", row.shown(metric), baseline.shown(metric))
        }
    })
}

fn change(row: Outcome, baseline: Outcome) -> Option<String> {
    let each: Vec<_> = subjects(&[row]).into_iter().map(|source| rejected(row, source)).collect::<Option<_>>()?;
    let rejected = listed(&each, MOST_ABREAST) + if each.len() > 1 { "," } else { "" };
    let peak = match row.reading(Metric::peak()) == baseline.reading(Metric::peak()) {
        true => format!("leaves the peak at {}", row.shown(Metric::peak())),
        false => format!("takes the peak from {} to {}", baseline.figure(Metric::peak()), row.shown(Metric::peak())),
    };
    let new = if is_introduced(row) { "it".into() } else { row.full_name() };
    let (old, keys) = (baseline.name(), newly_hurt(row).unwrap_or_default());
    Some(format!("Compared with the baseline {old}, {new} rejects {rejected} and {peak}.{keys}"))
}

fn newly_hurt(row: Outcome) -> Option<String> {
    let lead = if row.results.seeds.len() > 1 { "On the first seed it" } else { "It" };
    let report = row.keys()?;
    report.newly_hurt?;
    let sources = row.source_names().into_iter().map(|name| Some(name).filter(|_| row.has_several_sources()));
    let hurt = sources.zip(&report.sources).filter(|(_, keys)| keys.newly_hurt > 0);
    let each: Vec<_> = hurt.map(|(source, keys)| count(keys.newly_hurt, "key") + &of(source)).collect();
    let keys = if each.is_empty() { "no key".into() } else { listed(&each, MOST_ABREAST) };
    Some(format!(" {lead} refuses {keys} that the baseline never refuses."))
}
