//! The rows of a sweep that differ from the baseline's config in one value.

use crate::error::Result;
use crate::run::metric::Metric;
use crate::scenario::{Scenario, Setting};
use crate::study::results::Row;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A larger sweep is a grid, which its heat maps show better.
const MOST_ROWS: usize = 5000;

/// A row that has another value for one field of one limit.
#[derive(Clone, Debug)]
pub struct Alternative {
    /// The index of the row.
    pub row: usize,
    /// Such as `burst`.
    pub field: String,
    /// What the baseline has.
    pub present: String,
    /// What the row has.
    pub value: String,
    /// Whether that is more.
    pub is_higher: bool,
    size: f64,
    pub(super) harm: Harm,
}

/// The clients and the requests that a choice refuses, added up over all workloads and conditions.
/// It orders choices by the clients, and then from strict to lax.
pub(super) type Harm = (u64, Reverse<u64>);

/// How the other rows stand to the baseline's.
pub(super) struct Alternatives {
    /// For each of its limits, by field and then from low to high.
    pub by_limit: Vec<Vec<Alternative>>,
    /// The rows that change nothing.
    pub unchanged: Vec<usize>,
    /// That of the baseline itself.
    pub present: Harm,
}

pub(super) fn of(scenario: &Scenario, rows: &[Row], baseline: usize) -> Result<Alternatives> {
    let policy = |row: &Row| &scenario.policies[row.setting.policy];
    let present = sizes(scenario, &rows[baseline])?;
    let mut found = vec![Vec::new(); policy(&rows[baseline]).members.len()];
    let compared = if rows.len() <= MOST_ROWS { rows } else { &[] };
    let (mut unchanged, harms) = (Vec::new(), harms(scenario, compared));
    let harm = |row: &Row| harms.get(&scenario.choice(&row.setting)).copied().unwrap_or_default();
    let is_comparable =
        |row: &Row| row.baseline == Some(baseline) && policy(row).config == policy(&rows[baseline]).config;
    for (index, row) in compared.iter().enumerate().filter(|(_, row)| is_comparable(row)) {
        let own = sizes(scenario, row)?;
        let mut changes = own.iter().zip(&present).filter(|(new, old)| (new.field, new.size) != (old.field, old.size));
        let change = changes.next();
        unchanged.extend((change.is_none() && own.len() == present.len()).then_some(index));
        let Some((new, old)) = change.filter(|(new, old)| new.field == old.field && own.len() == present.len()) else {
            continue;
        };
        // The uses of one zone change their rate together.
        if changes.all(|(other, _)| other.axis.is_some() && other.axis == new.axis) {
            let (field, present, value) = (new.field.into(), old.text.clone(), new.text.clone());
            found[new.limit].push(Alternative {
                row: index,
                field,
                present,
                value,
                is_higher: new.size > old.size,
                size: new.size,
                harm: harm(row),
            });
        }
    }
    found.iter_mut().for_each(|own| own.sort_by(|a, b| b.field.cmp(&a.field).then(a.size.total_cmp(&b.size))));
    Ok(Alternatives { by_limit: found, unchanged, present: harm(&rows[baseline]) })
}

/// The higher value that spares the most clients, if any does, and of those the one that lets the least more through.
/// A lone alternative is a proposal, and not the best of anything.
pub(super) fn relief(present: Harm, alternatives: &[Alternative]) -> Option<Alternative> {
    let best = alternatives.iter().filter(|other| other.is_higher).min_by_key(|other| other.harm)?;
    (alternatives.len() > 1 && best.harm.0 < present.0).then(|| best.clone())
}

fn harms(scenario: &Scenario, rows: &[Row]) -> BTreeMap<Setting, Harm> {
    let mut harms = BTreeMap::<_, Harm>::new();
    for row in rows {
        let count = |metric| row.reading(metric).map_or(0, |reading| reading.number() as u64);
        let (clients, Reverse(requests)) = harms.entry(scenario.choice(&row.setting)).or_default();
        *clients += count(Metric::keys_throttled());
        *requests += count(Metric::rejected());
    }
    harms
}

/// One value of one limit.
struct Size<'a> {
    limit: usize,
    field: &'a str,
    axis: Option<usize>,
    text: String,
    size: f64,
}

fn sizes<'a>(scenario: &'a Scenario, row: &'a Row) -> Result<Vec<Size<'a>>> {
    let (scope, mut sizes) = (scenario.scope(&row.setting), Vec::new());
    for (limit, &member) in scenario.policies[row.setting.policy].members.iter().enumerate() {
        for entry in scenario.limiters[member].node.entries() {
            let text = scope.resolve(&entry.node)?.to_string();
            let rate = || text.parse().map(|rate: crate::Rate| rate.per_second());
            let span = || text.parse().map(|span: crate::Span| span.seconds());
            let size = text.parse().or_else(|_| rate()).or_else(|_| span()).unwrap_or(f64::from(text == "true"));
            let axis = if let crate::scenario::Value::Axis(axis) = entry.node.value { Some(axis) } else { None };
            sizes.push(Size { limit, field: &entry.key, axis, text, size });
        }
    }
    Ok(sizes)
}
