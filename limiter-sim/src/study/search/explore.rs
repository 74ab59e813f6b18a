//! Where a search looks.

use super::oracle::{FEWEST_AT_ONCE, Oracle, Space};
use super::region::{Region, combinations};
use super::trade::trade;
use crate::error::Result;
use crate::scenario::Setting;
use std::collections::BTreeMap;

/// In one round, each way of looking may take this many tries or this many choices, whichever is less work.
/// Tightening the best choice is never cut short.
const MOST_WORK: f64 = 2e7;
const MOST_CHOICES: f64 = 500.0;
/// How many boxes are split at once, which keeps threads and lanes busy.
const WAVE: usize = 16;
const MOST_CHOICES_LISTED: f64 = 20_000.0;
const MOST_ON_THE_FRONTIER: usize = 16;

pub(super) fn find_tightest(oracle: &mut Oracle) -> Result<()> {
    tighten_best(oracle)?;
    split_boxes(oracle)?;
    tighten_best(oracle)?;
    trade(oracle)?;
    try_all_tighter(oracle)
}

pub(super) fn budget(oracle: &Oracle) -> f64 {
    MOST_WORK.min(MOST_CHOICES * oracle.spaces.iter().map(|space| space.work).sum::<f64>())
}

fn tighten_best(oracle: &mut Oracle) -> Result<()> {
    oracle.tightest()?.map_or(Ok(()), |best| tighten(oracle, best, None))
}

/// Moves a passing choice along one axis after another, until a step further along any of them fails.
pub(super) fn tighten(oracle: &mut Oracle, mut choice: Setting, first_axis: Option<usize>) -> Result<()> {
    if let Some(axis) = first_axis {
        choice = slide(oracle, choice, axis)?;
    }
    loop {
        let before = choice.clone();
        for (axis, _) in oracle.searched(&before) {
            choice = slide(oracle, choice, axis)?;
        }
        if choice == before {
            return Ok(());
        }
    }
}

/// Whether higher values on an axis are tighter, as a longer window is.
pub(super) fn tightens_upwards(oracle: &Oracle, choice: &Setting, axis: usize) -> bool {
    let range = oracle.lattice.range(axis);
    oracle
        .tightness(&choice.with(axis, range.end - 1))
        .zip(oracle.tightness(&choice.with(axis, range.start)))
        .is_some_and(|(high, low)| high < low)
}

/// The values on an axis from a choice's own to one end.
pub(super) fn line(oracle: &Oracle, choice: &Setting, axis: usize, is_upwards: bool) -> Vec<u32> {
    let (start, range) = (choice.values[axis].unwrap_or(0), oracle.lattice.range(axis));
    if is_upwards { (start..range.end).collect() } else { (range.start..=start).rev().collect() }
}

pub(super) fn towards_tight(oracle: &Oracle, choice: &Setting, axis: usize) -> Vec<u32> {
    line(oracle, choice, axis, tightens_upwards(oracle, choice, axis))
}

/// The tightest passing choice along one axis, found by testing some points at a time between it and a failure.
fn slide(oracle: &mut Oracle, choice: Setting, axis: usize) -> Result<Setting> {
    let line = towards_tight(oracle, &choice, axis);
    let at = |place: usize| choice.with(axis, line[place]);
    let (mut passing, mut failing) = (0, line.len());
    let points = oracle.space(&choice).tried_at_once;
    let between = |passing: usize, failing: usize| {
        Vec::from_iter((1..=points).map(|point| passing + ((failing - passing) * point / (points + 1)).max(1)))
    };
    // The neighbour goes first, since a choice is often at the edge already.
    let mut probes = [vec![1], if points > FEWEST_AT_ONCE { between(passing, failing) } else { Vec::new() }].concat();
    while failing - passing > 1 {
        oracle.test(&probes.iter().map(|&place| at(place)).collect::<Vec<_>>())?;
        passing = probes.iter().copied().rfind(|&place| oracle.passes(&at(place))).unwrap_or(passing);
        failing = probes.iter().copied().find(|&place| place > passing).unwrap_or(failing);
        probes = between(passing, failing);
    }
    Ok(Some(at(passing)).filter(|found| oracle.tightness(found) < oracle.tightness(&choice)).unwrap_or(choice))
}

/// Halves the boxes that could hold a tighter passing choice, most promising first, while the budget lasts.
fn split_boxes(oracle: &mut Oracle) -> Result<()> {
    let mut best = oracle.tightest()?.and_then(|best| oracle.tightness(&best));
    let (limit, mut open, mut made) = (oracle.work + budget(oracle), BTreeMap::new(), 0u64);
    let mut regions: Vec<_> = oracle.spaces.iter().flat_map(Region::of_grid).collect();
    if best.is_none() {
        oracle.test(&regions.iter().flat_map(Region::corners).collect::<Vec<_>>())?;
    }
    loop {
        for region in regions {
            made += 1;
            open.extend(region.promise(oracle).map(|promise| ((promise, made), region)));
        }
        let promising = std::iter::from_fn(|| open.pop_first())
            .take_while(|((promise, _), _)| best.as_ref().is_none_or(|best| promise < best));
        regions = promising.filter_map(|(_, region)| region.halves()).take(WAVE).flatten().collect();
        if regions.is_empty() || oracle.work > limit {
            return Ok(());
        }
        let corners: Vec<_> = regions.iter().flat_map(Region::corners).collect();
        oracle.test(&corners)?;
        best = corners
            .iter()
            .filter(|corner| oracle.passes(corner))
            .filter_map(|corner| oracle.tightness(corner))
            .chain(best)
            .min();
    }
}

/// Where there are few enough choices, assumes nothing: tries every one that is tighter than the best, in order.
fn try_all_tighter(oracle: &mut Oracle) -> Result<()> {
    let best = oracle.tightest()?.and_then(|best| oracle.tightness(&best));
    let lattice = &oracle.lattice;
    let size = |space: &Space| space.axes.keys().map(|&axis| lattice.range(axis).len() as f64).product::<f64>();
    if oracle.spaces.iter().map(size).sum::<f64>() > MOST_CHOICES_LISTED {
        return Ok(());
    }
    let every =
        |space: &Space| combinations(&space.base, space.axes.keys().map(|&axis| (axis, lattice.range(axis).collect())));
    let unfailed = oracle.spaces.iter().flat_map(every).filter(|choice| !oracle.has_failed(choice));
    let ranked = unfailed.filter_map(|choice| Some((oracle.tightness(&choice)?, choice)));
    let tighter: BTreeMap<_, _> =
        ranked.filter(|(tightness, _)| best.as_ref().is_none_or(|best| tightness < best)).collect();
    if tighter.values().map(|choice| oracle.space(choice).work).sum::<f64>() <= 5.0 * budget(oracle) {
        oracle.first_passing(&tighter.into_values().collect::<Vec<_>>())?;
    }
    Ok(())
}

/// Moves each choice on the frontier to the true edge, while the budget lasts.
pub(super) fn trace_edge(oracle: &mut Oracle) -> Result<()> {
    let limit = oracle.work + 2.0 * budget(oracle);
    for choice in frontier(oracle)? {
        if oracle.work <= limit {
            tighten(oracle, choice, None)?;
        }
    }
    tighten_best(oracle)
}

/// Passing choices that no other of their space is tighter than along every axis, tightest first.
pub(super) fn frontier(oracle: &mut Oracle) -> Result<Vec<Setting>> {
    let mut frontier: Vec<Setting> = Vec::new();
    for choice in oracle.passing() {
        let (searched, base) = (oracle.searched(&choice), &oracle.space(&choice).base);
        let upwards: Vec<_> = searched.iter().map(|&(axis, _)| tightens_upwards(oracle, &choice, axis)).collect();
        let covers = |other: &Setting| {
            let mut axes = searched.iter().zip(&upwards);
            oracle.has_no_larger_rows(&oracle.space(other).base, base)
                && axes.all(
                    |(&(axis, value), &up)| {
                        if up { other.values[axis] >= Some(value) } else { other.values[axis] <= Some(value) }
                    },
                )
        };
        if !frontier.iter().any(covers) {
            frontier.extend(oracle.first_passing(&[choice])?);
        }
    }
    // Keep the tightest, and an even sample of the rest.
    let stride = frontier.len().div_ceil(MOST_ON_THE_FRONTIER).max(1);
    Ok(frontier.into_iter().step_by(stride).collect())
}
