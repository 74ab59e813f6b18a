//! What charts call loads and measures.

use crate::grid::{Measure, View};
use crate::naming;
use crate::number::{amount, compact, duration, exact, measured, whole};
use crate::outcome::Outcome;
use limiter_sim::{Aim, Axis, Basis, Comparison, Metric, Requirement, Results, Scenario, Setting, Span, Unit};

/// The values in a setting that lacks some, for which it has no label.
pub(super) fn values(scenario: &Scenario, setting: &Setting) -> String {
    if setting.values.iter().any(Option::is_some) { scenario.label(setting) } else { String::new() }
}

/// What loads are counted in.
pub(super) fn load(results: &Results) -> &'static str {
    if results.has("cost") { "Cost" } else { "Requests" }
}

/// What a view measures, and over which fields unless it is the only heat map of that.
pub(super) fn title(view: &View) -> String {
    let (what, x) = (meaning(&view.measure), view.grid.x.axis);
    match &view.grid.y {
        None => format!("{what}, by {}", field(x)),
        Some(_) if !view.has_rivals => what,
        Some(y) if owner(y.axis) == owner(x) => format!("{what}, by {} and {}", noun(y.axis), field(x)),
        Some(y) => format!("{what}, by {} and {}", field(y.axis), field(x)),
    }
}

/// A sentence for each measure that gets no chart because of this one, or for want of anything to show.
pub(super) fn undrawn(view: &View) -> impl Iterator<Item = String> {
    let same = view.same.iter().map(|measure| format!("{}: the same values, so not drawn again.", meaning(measure)));
    let flat = view.flat.iter().map(|(measure, level)| {
        format!("{}: {} at every setting, so not drawn.", meaning(measure), value(measure, *level)[0])
    });
    same.chain(flat)
}

/// `Requests rejected`, or `Peak load let through in 1s, from pages`.
fn meaning(measure: &Measure) -> String {
    let source = measure.source.map(|source| format!(", from {source}")).unwrap_or_default();
    let window = measure.metric.spans_peak_window().then(|| format!(" in {}", measure.scenario.peak_window));
    format!("{}{}{source}", measure.metric.meaning, window.unwrap_or_default())
}

/// What a measure's numbers count: `Requests`, `% of bursts` or `Seconds`.
pub(super) fn unit(results: &Results, measure: &Measure) -> String {
    let counted = match measure.metric.unit {
        Unit::Requests => "Requests",
        Unit::Tries => "Tries",
        Unit::Keys => "Keys",
        Unit::Bursts => "Bursts",
        Unit::Cost => load(results),
        Unit::Seconds => "Seconds",
    };
    match (measure.requirement().map(|requirement| requirement.basis), measure.metric.total()) {
        (Some(Basis::Percent), Some(total)) => format!("% of {}", total.name),
        (Some(Basis::Per(Span::SECOND)), _) => format!("{counted} per second"),
        (Some(Basis::Per(_)), _) => format!("{counted}{}", suffix(measure).replace('/', " per ")),
        _ if measure.metric.spans_peak_window() => format!("{counted} in {}", measure.scenario.peak_window),
        _ => counted.into(),
    }
}

/// What follows a measure's numbers: `%` or `/min`.
fn suffix(measure: &Measure) -> String {
    measure.requirement().map(Requirement::suffix).unwrap_or_default()
}

/// A measure's value in full, and in as few characters as it can be.
pub(super) fn value(measure: &Measure, value: Option<f64>) -> [String; 2] {
    let suffix = suffix(measure);
    match value {
        None if measure.metric.unit == Unit::Seconds => ["none".into(), "–".into()],
        None => ["no known bound".into(), "?".into()],
        // Rounding could put such a value on its bound, or across it.
        Some(value) if let Some(near) = measure.requirement().filter(|it| (value / it.bound() - 1.0).abs() < 0.01) => {
            [measured(near, Some(value)), measured(near, Some(value))]
        }
        Some(value) if measure.metric.unit == Unit::Seconds => [duration(value), duration(value)],
        Some(count) if measure.requirement().is_none() => {
            [whole(count), if count < 1000.0 { whole(count) } else { compact(count) }]
        }
        Some(value) => [amount(value) + &suffix, compact(value) + &suffix],
    }
}

/// `Required: at most 300`.
pub(super) fn required(requirement: &Requirement) -> String {
    let comparison = match requirement.comparison {
        Comparison::AtMost => "at most",
        Comparison::Below => "below",
        Comparison::AtLeast => "at least",
        Comparison::Above => "above",
        Comparison::Equal => "exactly",
    };
    format!("Required: {comparison} {}{}", exact(requirement.bound()), requirement.suffix())
}

/// Which of several runs a measure's values are of.
pub(super) fn seeds(results: &Results, measure: &Measure) -> Option<String> {
    if measure.requirement().is_some() {
        let fresh = if results.fresh_seeds > 0 { " To pass, a setting must hold on fresh seeds too." } else { "" };
        let has_readings = results.unknowns.times || results.unknowns.routes;
        let readings = if has_readings { ", and of the log's readings" } else { "" };
        return naming::trials(results).map(|_| match results.seeds[..] {
            [seed] if has_readings => format!("Each value is the worst of the log's readings, on seed {seed}.{fresh}"),
            [seed] => format!("Each value is of seed {seed}.{fresh}"),
            _ => format!("Each value is the worst of {} seeds{readings}.{fresh}", results.seeds.len()),
        });
    }
    let is_largest = measure.metric.spans_peak_window() || measure.metric == Metric::wait_max();
    let combined = if is_largest { "largest" } else { "mean" };
    (results.seeds.len() > 1).then(|| format!("Each value is the {combined} over the seeds."))
}

/// A swept field in words: `refill rate of tenant`.
fn field(axis: &Axis) -> String {
    owner(axis).map_or(noun(axis), |owner| format!("{} of {owner}", noun(axis)))
}

fn owner(axis: &Axis) -> Option<&str> {
    axis.config_limit().or(axis.name.rsplit_once('.').map(|(owner, _)| owner))
}

/// The names of most fields are plain nouns already.
fn noun(axis: &Axis) -> String {
    let noun = match axis.field() {
        field if owner(axis).is_none() => field,
        "align" => "window alignment",
        "block" => "ban length",
        "initial" => "starting level",
        "per" => "key",
        "quiet" => "quiet time",
        "refill_every" => "refill interval",
        "store_down" => "store outage",
        "sync" => "time between syncs",
        "think" => "think time",
        "when_down" => "outage behaviour",
        "within" => "burst length",
        "zipf" => "skew of the keys",
        field => field,
    };
    noun.replace('_', " ")
}

/// The same as the title of an axis, whose ticks are plain numbers or else are as the values are written.
pub(super) fn field_with_unit(axis: &Axis, is_plain: bool) -> String {
    let unit = match axis.field() {
        "capacity" | "initial" if !axis.is_condition => Some("tokens"),
        _ => axis.unit().filter(|_| is_plain),
    };
    let mut title = unit.map_or(field(axis), |unit| format!("{} ({unit})", field(axis)));
    if let Some(first) = title.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    title
}

/// The seconds in the shortest unit of time in which a rate comes to a few requests, and its name with an article.
pub(super) fn rate_unit(per_second: f64) -> (f64, &'static str) {
    let units = [(1.0, "a second"), (60.0, "a minute"), (3600.0, "an hour")];
    units.into_iter().find(|(per, _)| per_second * per >= 1.0).unwrap_or((86_400.0, "a day"))
}

/// What the requirements want for a source, if anything.
pub(super) fn aim(scenario: &Scenario, source: &str) -> &'static str {
    match scenario.aim(source) {
        Aim::Spare => "to be spared",
        Aim::Unstated => "",
        Aim::HoldBack => "to be held back",
    }
}

/// `598–612`, if the readings of a log differ in how many are rejected.
pub(super) fn range(row: Outcome) -> Option<String> {
    between(row.number(Metric::rejected_low()), row.number(Metric::rejected_high()))
}

pub(super) fn between(low: f64, high: f64) -> Option<String> {
    (whole(low) != whole(high)).then(|| format!("{}–{}", whole(low), whole(high)))
}
