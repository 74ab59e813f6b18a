//! Reads the `[require]` table.

use super::quantity::{Measure, decimal};
use super::tree::{Entry, Node, Value};
use super::{Basis, Comparison, Objective, Requirement, Scope, Section};
use crate::data::ratio::Ratio;
use crate::error::{Error, Place, Result};
use crate::run::metric::{Feature, Metric, Unit};
use limiter_core::{Rate, Span};

const COMPARISONS: [(&str, Comparison); 8] = [
    ("<=", Comparison::AtMost),
    (">=", Comparison::AtLeast),
    ("==", Comparison::Equal),
    ("<", Comparison::Below),
    (">", Comparison::Above),
    ("=", Comparison::Equal),
    ("≤", Comparison::AtMost),
    ("≥", Comparison::AtLeast),
];

/// Parts a bound from the length of the stretches that it is for.
const IN_ANY: &str = " in any ";

/// The requirements. One that gives a rate for `peak` sets the peak `window`.
pub(super) fn read(table: Option<&Node>, can_fail_later: bool, window: &mut Option<Span>) -> Result<Vec<Requirement>> {
    let mut requirements = Vec::new();
    for entry in table.map_or(Ok(&[][..]), |table| table.table("[require]"))? {
        let named: Vec<_> = match (&entry.node.value, entry.key.rsplit_once('.')) {
            (Value::Table(inner), _) => inner.iter().map(|each| (Some(&*entry.key), &*each.key, each)).collect(),
            (_, Some((source, metric))) => vec![(Some(source), metric, entry)],
            (_, None) => vec![(None, &entry.key, entry)],
        };
        for (source, metric, own) in named {
            let metric = required_metric(metric, own)?;
            for node in own.node.items() {
                requirements.push(requirement(source, entry.place, metric, node, window)?);
            }
        }
    }
    if can_fail_later {
        requirements.extend(implied(&requirements));
    }
    Ok((0..).zip(requirements).map(|(number, requirement)| Requirement { number, ..requirement }).collect())
}

fn required_metric(name: &str, entry: &Entry) -> Result<&'static Metric> {
    if matches!(name, "refused" | "charged") {
        let error = entry.place.error("a limiter's refusals and charges are shown, but cannot be required");
        return Err(error.help("bound `rejected` or `throttled`, of all sources or of one"));
    }
    if entry.node.items().is_empty() {
        return Err(entry.node.place.error("this list is empty").help("give it at least one bound"));
    }
    let metric = Metric::find(name, entry.place)?;
    if matches!(metric.needs, Feature::Readings | Feature::Statuses) {
        let error = entry.place.error(format!("`{name}` is shown, but cannot be required"));
        return Err(error.help("bound `rejected`, which is judged on the worst reading of a log"));
    }
    Ok(metric)
}

/// A request that a backend drops is as lost as one that is rejected, unless something says how those may end.
fn implied(written: &[Requirement]) -> Vec<Requirement> {
    let overlap = |a: &Requirement, b: &Requirement| a.source.is_none() || b.source.is_none() || a.source == b.source;
    let is_on_endings = |other: &&Requirement| other.metric.is_of_backend() && other.metric.adds_up();
    let is_settled = |own: &Requirement| written.iter().filter(is_on_endings).any(|other| overlap(own, other));
    let is_ceiling = |own: &Requirement| !own.is_floor() && (own.comparison != Comparison::Equal || own.bound() == 0.0);
    let on_rejected =
        written.iter().filter(|own| own.metric == Metric::rejected() && is_ceiling(own) && !is_settled(own));
    on_rejected
        .map(|own| Requirement { metric: Metric::failed(), implied_by: Some(own.metric), ..own.clone() })
        .collect()
}

/// A batch that drops its work has not finished. So where `finished` counts it may lose nothing, unless a bound says what it may.
pub(super) fn keep_batches_whole(
    requirements: &mut Vec<Requirement>,
    objective: Option<&Objective>,
    sources: &[Section],
    can_fail_later: bool,
) {
    let is_batch = |source: &&Section| source.node.get("workers").and(source.node.get("requests")).is_some();
    let is_on_losses =
        |own: &Requirement| matches!(own.metric.name, "failed" | "rejected" | "served") && own.protects();
    for batch in sources.iter().filter(is_batch) {
        let covers = |source: &Option<String>| source.as_ref().is_none_or(|name| *name == batch.name);
        let own = || requirements.iter().filter(|own| covers(&own.source));
        let is_timed = own().any(|own| own.metric == Metric::finished())
            || objective.is_some_and(|objective| objective.metric == Metric::finished() && covers(&objective.source));
        if is_timed && !own().any(is_on_losses) {
            requirements.push(Requirement {
                source: Some(batch.name.clone()),
                metric: if can_fail_later { Metric::failed() } else { Metric::rejected() },
                comparison: Comparison::Equal,
                basis: Basis::Count,
                within: None,
                implied_by: Some(Metric::finished()),
                bound: 0.into(),
                written: "== 0".into(),
                number: requirements.len(),
                place: batch.node.place,
            });
        }
    }
}

fn requirement(
    source: Option<&str>,
    place: Place,
    metric: &'static Metric,
    node: &Node,
    window: &mut Option<Span>,
) -> Result<Requirement> {
    let text: String =
        Scope::default().read(node).map_err(|_| malformed(metric, node, "expected a comparison in quotes"))?;
    let split = |&(sign, comparison)| Some((sign, comparison, text.trim().strip_prefix(sign)?.trim()));
    let unsigned = || malformed(metric, node, "a requirement starts with <=, <, >=, > or ==");
    let (sign, comparison, rest) = COMPARISONS.iter().find_map(split).ok_or_else(unsigned)?;
    let (bound, within) = rest.split_once(IN_ANY).map_or((rest, None), |(bound, within)| (bound.trim(), Some(within)));
    let within = within.map(|length| stretch_length(metric, length, node)).transpose()?;
    let (basis, bound) = terms(metric, bound, node, window)?;
    let (source, written) = (source.map(String::from), format!("{sign} {rest}"));
    Ok(Requirement { source, metric, comparison, basis, within, implied_by: None, bound, written, number: 0, place })
}

fn malformed(metric: &Metric, node: &Node, message: &str) -> Error {
    let example = match metric.unit {
        Unit::Seconds => r#""<= 500ms""#,
        _ if metric.adds_up() => r#""<= 100", "<= 0.1%", "<= 25/s" or "<= 5% in any 1m""#,
        _ if metric.total().is_some() => r#""<= 100", "<= 0.1%" or "<= 25/s""#,
        _ => r#""<= 300" or "<= 300/100ms""#,
    };
    node.place.error(message).help(format!("write it like {example}"))
}

fn stretch_length(metric: &Metric, text: &str, node: &Node) -> Result<Span> {
    if !metric.adds_up() {
        let error = node.place.error(format!("`{}` is of a whole run, and not of a stretch", metric.name));
        return Err(error.help("leave out `in any`, or bound a count of requests, bursts or cost"));
    }
    // "in any minute" is "in any 1 minute".
    let text = if text.trim().starts_with(char::is_alphabetic) { format!("1{}", text.trim()) } else { text.into() };
    let length: Span = Scope::default().read(&Node::text(text, node.place))?;
    if length.is_zero() { Err(malformed(metric, node, "a stretch must be longer than 0")) } else { Ok(length) }
}

fn terms(metric: &Metric, bound: &str, node: &Node, window: &mut Option<Span>) -> Result<(Basis, Ratio)> {
    let read = |measure: Measure, text: &str| measure.read(&Node::text(text, node.place));
    Ok(match (metric.unit, bound.strip_suffix('%'), Rate::written_period(bound)) {
        (Unit::Seconds, ..) => (Basis::Seconds, read(Measure::Seconds, bound)?),
        (_, Some(percent), _) if metric.total().is_some() => (Basis::Percent, read(Measure::Number, percent)?),
        (_, None, Ok(period)) if metric.spans_peak_window() => {
            let window = *window.get_or_insert(period);
            if window != period {
                let error = node.place.error(format!("this is over {period}, but the peak window is {window}"));
                return Err(error.help("use one span for `peak_window` and every requirement on a peak"));
            }
            (Basis::Count, read(Measure::Per(period), bound)?)
        }
        (_, None, Ok(period)) if !period.is_zero() => (Basis::Per(period), read(Measure::Per(period), bound)?),
        (_, None, Err(_)) if bound.contains('/') => (Basis::Count, read(Measure::Per(Span::SECOND), bound)?),
        _ => {
            let unfit = || malformed(metric, node, &format!("`{}` cannot be `{bound}`", metric.name));
            (Basis::Count, decimal(bound).ok_or_else(unfit)?)
        }
    })
}
