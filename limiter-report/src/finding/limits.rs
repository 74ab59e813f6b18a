//! For a gateway's config: which limits do the refusing, of whom, and what would change that.

use super::Decision;
use super::certainty::remedy;
use crate::number::percent;
use crate::outcome::Outcome;
use crate::relief::Relief;
use crate::text::{agree, clipped};
use limiter_sim::words::{count, grouped, listed};
use limiter_sim::{LimitEffect, Metric, PolicyEffects, Results};
use std::cmp::Reverse;

const MOST_LIMITS: usize = 4;
const MOST_NAMED: usize = 8;

/// Whether the finding is about a config's limits, as it is when no requirement says what matters.
pub(super) fn are_the_subject(results: &Results) -> bool {
    results.conclusion.is_none() && !results.effects.is_empty()
}

/// Nothing says which clients deserve it, so this is the answer to a question and no advice.
pub(super) fn decision(results: &Results) -> Option<Decision> {
    let best @ Relief { limit, change, .. } = Relief::best(results)?;
    let what_to_set = format!(
        "To spare the most clients with one change, give `{}` ({}) {}={} in place of {}.",
        limit.name, limit.place, change.field, change.value, change.present
    );
    let effect = |Relief { outcome, today, .. }| {
        self::change(today, outcome).unwrap_or("refuses as many as now".into()) + &today.circumstances()
    };
    let who_is_hurt = format!("That {}.", Vec::from_iter(best.siblings().map(effect)).join(". It "));
    let reading = if remedy(results.unknowns).is_some() { "the likely reading of " } else { "" };
    let how_sure = format!("That holds for {reading}this traffic, abusers included.");
    Some(Decision { what_to_set, who_is_hurt: Some(who_is_hurt), how_sure })
}

/// About the baseline if that is a config, and otherwise the first.
pub(super) fn sentences(results: &Results) -> Vec<String> {
    let of_baseline = results.effects.iter().find(|effects| Outcome::new(results, effects.row).is_baseline());
    let Some(effects) = of_baseline.or(results.effects.first()).filter(|_| are_the_subject(results)) else {
        return Vec::new();
    };
    let first = Outcome::new(results, effects.row);
    let rows = results.effects.iter().map(|effects| (Outcome::new(results, effects.row), effects));
    rows.filter(|(row, _)| first.has_choice_of(*row)).flat_map(|(row, effects)| of_row(row, effects)).collect()
}

fn of_row(row: Outcome, effects: &PolicyEffects) -> Vec<String> {
    let here =
        Some(row.circumstances() + on_first_seed(row)).filter(|phrase| !phrase.is_empty()).unwrap_or(" here".into());
    let mut refusing: Vec<_> = effects.limits.iter().filter(|effect| effect.refused > 0).collect();
    refusing.sort_by_key(|effect| Reverse(effect.refused));
    let each = refusing
        .iter()
        .take(MOST_LIMITS)
        .map(|effect| refusals(row, effect) + &relief(row, effect).unwrap_or_default());
    let group = |is_in: fn(&LimitEffect) -> bool, one: &str, many: &str| {
        let names = effects.limits.iter().filter(|it| is_in(it)).map(|effect| format!("`{}`", effect.limit.name));
        let names: Vec<_> = names.collect();
        (!names.is_empty()).then(|| format!("{} {}{here}.", listed(&names, MOST_NAMED), agree(names.len(), one, many)))
    };
    let idle = group(|it| it.refused == 0 && it.requests > 0, "refuses nothing", "refuse nothing");
    let unmet = group(|it| it.requests == 0, "applies to no request", "apply to no request");
    each.chain(idle).chain(unmet).collect()
}

fn refusals(row: Outcome, effect: &LimitEffect) -> String {
    let LimitEffect { limit, requests, clients, refused, clients_refused, most_refused, .. } = effect;
    let whom = match &most_refused[..] {
        [(key, _)] => format!("all from `{}`", clipped(key)),
        [(key, most), ..] => format!(
            "from {} of {}; `{}` has {} of them",
            grouped(*clients_refused),
            count(*clients, "client"),
            clipped(key),
            percent(*most as f64 / *refused as f64)
        ),
        [] => String::new(),
    };
    let (name, place, refused) = (&limit.name, &limit.place, grouped(*refused));
    let (requests, when) = (count(*requests, "request"), row.circumstances() + on_first_seed(row));
    format!("`{name}` ({place}) refuses {refused} of the {requests} that it applies to{when}, {whom}.")
}

/// Nothing is said where it makes no difference.
fn relief(today: Outcome, effect: &LimitEffect) -> Option<String> {
    let relief = effect.relief.as_ref()?;
    let row = Outcome::new(today.results, relief.row);
    let is_higher = |metric| row.number(metric) > today.number(metric);
    let waits =
        is_higher(Metric::wait_max()).then(|| format!(" Requests would wait up to {}.", row.shown(Metric::wait_max())));
    let peak = is_higher(Metric::peak()).then(|| {
        format!(" The peak would rise from {} to {}.", today.figure(Metric::peak()), row.shown(Metric::peak()))
    });
    Some(format!(
        " With {}={}, the config {}.{}{}",
        relief.field,
        relief.value,
        change(today, row)?,
        peak.unwrap_or_default(),
        waits.unwrap_or_default()
    ))
}

/// What a `row` refuses beside `today`, if that differs. Sparing some clients of one limit can hurt others at another.
fn change(today: Outcome, row: Outcome) -> Option<String> {
    let newly_hurt = row.keys().and_then(|keys| keys.newly_hurt).filter(|&keys| keys > 0);
    let newly_hurt = newly_hurt.map(|keys| format!(" ({} newly{})", grouped(keys), on_first_seed(row)));
    let differs = |metric| today.number(metric) != row.number(metric);
    (newly_hurt.is_some() || differs(Metric::keys_throttled()) || differs(Metric::rejected())).then(|| {
        format!(
            "refuses {} of {}{} in place of {}, and rejects {} in place of {}",
            row.figure(Metric::keys_throttled()),
            today.counted(Metric::keys(), "client"),
            newly_hurt.unwrap_or_default(),
            today.figure(Metric::keys_throttled()),
            row.counted(Metric::rejected(), "request"),
            today.figure(Metric::rejected())
        )
    })
}

fn on_first_seed(row: Outcome) -> &'static str {
    if row.results.seeds.len() > 1 { " on the first seed" } else { "" }
}
