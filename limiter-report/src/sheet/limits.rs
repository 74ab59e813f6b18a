//! Sheets about the limits of a gateway's config: where each stands, what it does, and what other values would do.

use super::{Column, Entry, Role, Sheet};
use crate::outcome::Outcome;
use crate::text::clipped;
use limiter_sim::words::grouped;
use limiter_sim::{Alternative, ConfigLimit, LimitEffect, Metric, PolicyEffects, Results};

/// The limits in the config called `file`.
pub(crate) fn config_limits(file: &str, limits: &[ConfigLimit]) -> Sheet {
    let column = |heading: &str, role, text: fn(&ConfigLimit) -> &str| {
        Column::new(heading, role, limits.iter().map(|limit| Entry::text(text(limit))))
    };
    let columns = vec![
        column("limit", Role::Name, |limit| &limit.name),
        column("at", Role::Main, |limit| &limit.place),
        column("in", Role::Main, |limit| &limit.block),
        column("key", Role::Main, |limit| &limit.key),
        column("values", Role::Main, |limit| &limit.values),
    ];
    Sheet::new(format!("Limits in `{file}`"), columns)
}

/// For each row that stands for a config, what its limits do, and then what each would do with one value changed.
pub(crate) fn limit_effects(results: &Results) -> impl Iterator<Item = Sheet> {
    results
        .effects
        .iter()
        .flat_map(|effects| [Some(effect(results, effects)), alternatives(results, effects)])
        .flatten()
}

fn effect(results: &Results, effects: &PolicyEffects) -> Sheet {
    let column = |heading: &str, role, entry: fn(&LimitEffect) -> Entry| {
        Column::new(heading, role, effects.limits.iter().map(entry))
    };
    let most_refused = |effect: &LimitEffect| {
        let first = effect.most_refused.first();
        Entry::text(first.map_or(String::new(), |(key, count)| format!("{} ({})", clipped(key), grouped(*count))))
    };
    let columns = vec![
        column("limit", Role::Name, |effect| Entry::text(&effect.limit.name)),
        column("at", Role::Main, |effect| Entry::text(&effect.limit.place)),
        column("requests", Role::Main, |effect| Entry::exact(effect.requests)),
        column("clients", Role::Main, |effect| Entry::exact(effect.clients)),
        column("refused", Role::Main, |effect| Entry::exact(effect.refused)),
        column("clients", Role::Main, |effect| Entry::exact(effect.clients_refused)).qualified("refused"),
        column("refused most", Role::Main, most_refused),
    ];
    let seed = if results.seeds.len() > 1 { ", on the first seed" } else { "" };
    Sheet::new(format!("What each limit of {} does{seed}", Outcome::new(results, effects.row).full_name()), columns)
}

/// One line for each value of each limit, if it was varied by itself.
fn alternatives(results: &Results, effects: &PolicyEffects) -> Option<Sheet> {
    let by_field = effects
        .limits
        .iter()
        .flat_map(|effect| effect.alternatives.chunk_by(|a, b| a.field == b.field).map(move |others| (effect, others)));
    let lines: Vec<_> = by_field.collect();
    let cell = |other: &Alternative| {
        let row = Outcome::new(results, other.row);
        Entry::text(format!(
            "{}: {} ({})",
            other.value,
            row.figure(Metric::rejected()),
            row.figure(Metric::keys_throttled())
        ))
    };
    let mut columns = vec![
        Column::new("limit", Role::Name, lines.iter().map(|(effect, _)| Entry::text(&effect.limit.name))),
        Column::new(
            "now",
            Role::Name,
            lines.iter().map(|(_, it)| Entry::text(format!("{}={}", it[0].field, it[0].present))),
        ),
    ];
    for (heading, is_higher, nth) in [("lower", false, 0), ("higher", true, 0), ("higher still", true, 1)] {
        let entries = lines.iter().map(|(_, others)| nearest(others, is_higher).nth(nth).map(cell).unwrap_or_default());
        columns.push(Column::new(heading, Role::Main, entries));
    }
    let today = Outcome::new(results, effects.row);
    let title = format!(
        "Requests rejected (and clients refused) with one value changed, against {} ({}) now{}",
        today.figure(Metric::rejected()),
        today.figure(Metric::keys_throttled()),
        today.circumstances()
    );
    (!lines.is_empty()).then(|| Sheet::new(title, columns))
}

/// The values on one side of the present one, from the nearest on.
fn nearest(others: &[Alternative], is_higher: bool) -> impl Iterator<Item = &Alternative> {
    let mut side: Vec<_> = others.iter().filter(|other| other.is_higher == is_higher).collect();
    if !is_higher {
        side.reverse();
    }
    side.into_iter()
}
