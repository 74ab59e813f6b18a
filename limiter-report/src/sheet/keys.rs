//! Sheets about keys: those that a setting hurts most, and the capacity that would spare them.

use super::selection::rest_in;
use super::{Column, Entry, Role, Sheet};
use crate::naming::{self, on_workload};
use crate::outcome::{Outcome, refused_share};
use limiter_sim::words::{count, grouped};
use limiter_sim::{Frontier, KeyOutcome, Metric, Results, Span};

/// The charted rows that refuse some of several keys: the decisive one, then the mildest, and the baseline last.
pub(crate) fn rows_that_hurt(results: &Results) -> Vec<Outcome<'_>> {
    let decisive =
        Outcome::decisive(results).or(Outcome::varied_config(results)).map(|row| row.index).or(results.pick());
    let hurts = |row: &Outcome| row.keys().is_some_and(|keys| !keys.hurt.is_empty());
    let mut rows: Vec<_> = Outcome::charted(results).filter(hurts).collect();
    rows.sort_by_key(|row| (Some(row.index) != decisive, row.is_baseline(), row.number(Metric::rejected()) as u64));
    rows
}

/// The `most` keys that a charted row refuses most often, and as many of those that the baseline never refuses.
/// Up to `more` others follow them, which a page shows when it is asked to.
pub(crate) fn hurt_keys(row: Outcome, most: usize, more: usize) -> Sheet {
    let hurt = row.most_hurt(usize::MAX);
    let mut keys = row.most_hurt(most);
    let is_new = |key: &&KeyOutcome| key.is_newly_hurt == Some(true);
    let room = most - keys.iter().copied().filter(is_new).count();
    let new: Vec<_> = hurt.iter().copied().filter(is_new).filter(|key| !keys.contains(key)).take(room).collect();
    let others: Vec<_>;
    (keys, others) = hurt.iter().copied().partition(|key| keys.contains(key) || new.contains(key));
    let shown = Some(keys.len());
    keys.extend(others.into_iter().take(more));
    let column = |heading: &str, role, entry: &dyn Fn(&KeyOutcome) -> Entry| {
        Column::new(heading, role, keys.iter().map(|key| entry(key)))
    };

    let (sources, limiters, clock) = (row.source_names(), row.limiter_names(), row.clock());
    let mut columns = vec![
        column("key", Role::Name, &|key| Entry::text(naming::key(key))),
        column("requests", Role::Main, &|key| Entry::exact(key.requests)),
        column("rate", Role::Main, &|key| Entry::rate(key.rate)),
        column("refused", Role::Main, &|key| Entry::exact(key.throttled)),
        column("share", Role::Main, &|key| Entry::share(refused_share(key))),
    ];
    if sources.len() > 1 {
        columns.insert(0, column("source", Role::Name, &|key| Entry::text(sources[key.source])));
    }
    if row.results.has("attempts") {
        columns.push(column("rejected in the end", Role::Main, &|key| Entry::exact(key.rejected)));
    }
    let newness = |key: &KeyOutcome| key.is_newly_hurt.map_or("", |is_new| if is_new { "yes" } else { "no" });
    columns.push(column("newly hurt", Role::Main, &|key| Entry::text(newness(key))));
    for (end, heading) in ["first refused", "last refused"].into_iter().enumerate() {
        let when = |time: Span| Entry::number(naming::moment(&clock, time), time.seconds());
        columns.push(column(heading, Role::Main, &|key| when(key.refused_between()[end])));
    }
    if limiters.len() > 1 {
        let by = |key: &KeyOutcome| Vec::from_iter(key.refusals.iter().map(|own| limiters[own.limiter])).join(", ");
        columns.push(column("by", Role::Main, &|key| Entry::text(by(key))));
    }
    let seed = if row.results.seeds.len() > 1 { ", on the first seed" } else { "" };
    let zone = clock.origin.map(|_| format!(", with times in {}", clock.zone)).unwrap_or_default();
    let sheet = Sheet::new(format!("Clients hurt most by {}{seed}{zone}", row.full_name()), columns);
    let refused = Metric::keys_throttled().over(row.row().tallies(None).take(1)).map_or(0, |keys| keys.number() as u64);
    let unlisted = (refused > hurt.len() as u64).then(|| format!("It refuses {} in all.", count(refused, "client")));
    Sheet { shown, ..sheet }.remark(rest_in("keys.csv", hurt.len() - keys.len())).remark(unlisted)
}

/// For each workload, the least capacity that each of up to `most` refill rates needs.
pub(crate) fn capacities(results: &Results, most: usize) -> impl Iterator<Item = Sheet> {
    results.frontiers.iter().filter(|frontier| !frontier.capacities.is_empty()).map(move |frontier| {
        let rates: Vec<_> = frontier.capacities.iter().step_by(frontier.capacities.len().div_ceil(most)).collect();
        let per_second = rates.iter().map(|(rate, _)| Entry::rate(rate.per_second()));
        let mut columns = vec![Column::new("refill_rate", Role::Name, per_second)];
        for (place, share) in Frontier::PERCENTS.into_iter().enumerate() {
            let heading = match (share, frontier.keys) {
                (100, 0 | 1) => "capacity".into(),
                (100, _) => "for all keys".into(),
                (_, 0 | 1) => continue,
                _ => format!("for {share}% of keys"),
            };
            columns.push(Column::new(heading, Role::Main, rates.iter().map(|(_, needs)| Entry::exact(needs[place]))));
        }
        let workload = on_workload(&results.scenario, frontier.workload);
        let sheet = Sheet::new(format!("Least capacity at which a bucket refuses nothing{workload}"), columns);
        let pick = frontier.pick.map(|(rate, capacity)| {
            format!("The pick has a capacity of {} at {}.", grouped(capacity), Entry::rate(rate.per_second()).text)
        });
        sheet.remark(pick).remark(rest_in("frontier.csv", frontier.capacities.len() - rates.len()))
    })
}
