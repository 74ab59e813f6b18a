//! The values that a control offers.

use super::walk::Offered;
use crate::error::Place;
use crate::products;
use crate::scenario::assignment::as_typed;
use crate::scenario::quantity::{Measure, Ratio, is_nginx_rate};
use crate::scenario::{Axis, Kind, Node, Scenario, limiter};
use std::collections::BTreeMap;

/// Round numbers from 1 to 10, in tenths.
const ROUND: [u128; 10] = [10, 12, 15, 20, 25, 30, 40, 50, 60, 80];
/// A slider goes this many times below and above what is written.
const REACH: u128 = 10;
const MOST_SWEPT: usize = 64;

/// Round numbers around those that are written, and those themselves.
pub(super) fn numbers(value: &Offered, swept: Option<&Axis>) -> Option<Vec<String>> {
    // How many more clients a log could have is too good a question to hide.
    let usual = value.field.filter(|field| field.name == "scale").map(|_| Node::text("1", Place::default()));
    let written: Vec<_> = match swept {
        Some(axis) => axis.values.iter().map(|value| &value.node).collect(),
        None => value.node.or(usual.as_ref())?.items().iter().collect(),
    };
    let sample = *written.first()?;
    let measure = Measure::of(value.field.map(|field| field.kind), sample)?;
    let stop = |node: &Node| Some((measure.read(node).ok()?, as_typed(node)));
    let own: BTreeMap<_, _> = written.into_iter().map(stop).collect::<Option<_>>()?;
    let least = own.keys().copied().find(|&number| number > 0.into()).unwrap_or(1.into());
    let most = own.keys().copied().fold(least, Ratio::max);
    let near = round_numbers().filter(|number| number * REACH >= least && number / REACH <= most);
    // nginx would refuse a rate that it cannot spell.
    let near = near.filter_map(|number| measure.write(number, sample));
    let near = near.filter(|node| is_nginx_rate(node) == is_nginx_rate(sample));
    let mut stops: BTreeMap<_, _> = near.filter_map(|node| stop(&node)).collect();
    stops.remove(&0.into());
    let step = own.len().div_ceil(MOST_SWEPT);
    stops.extend(own.into_iter().step_by(step));
    Some(stops.into_values().collect())
}

fn round_numbers() -> impl Iterator<Item = Ratio> {
    (0..24).flat_map(|power| ROUND.map(|tenths| Ratio::new(tenths * 10u128.pow(power), 10_000_000)))
}

pub(super) fn words(scenario: &Scenario, value: &Offered) -> Vec<String> {
    let words = match (value.field.map(|field| field.kind), &value.path[..]) {
        (Some(Kind::Choice(words)), _) => words.to_vec(),
        (Some(Kind::Flag), _) => vec!["true", "false"],
        (_, [table, name, field]) if table == "limiter" && field == "algorithm" => algorithms(scenario, name),
        _ => Vec::new(),
    };
    words.into_iter().map(String::from).collect()
}

/// Those that take every field that a limiter has, as a control cannot take one away.
fn algorithms(scenario: &Scenario, name: &str) -> Vec<&'static str> {
    let sections = scenario.limiters.iter().filter(|section| section.name == name);
    let written: Vec<_> = sections.flat_map(|section| section.node.entries()).collect();
    let takes_all = |product: &&products::Product| {
        let fields = limiter::fields_of(product);
        written.iter().all(|entry| fields.iter().any(|field| field.name == entry.key))
    };
    products::all().filter(takes_all).map(|product| product.name).collect()
}
