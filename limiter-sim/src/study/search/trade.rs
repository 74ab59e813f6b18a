//! Gives way on one axis to gain more on another, which leads on from a choice that no single step can tighten.

use super::explore::{budget, line, tighten, tightens_upwards, towards_tight};
use super::oracle::{FEWEST_AT_ONCE, Oracle};
use crate::error::Result;
use crate::scenario::Setting;
use crate::study::Tightness;

const MOST_TRADES: usize = 12;

pub(super) fn trade(oracle: &mut Oracle) -> Result<()> {
    let limit = oracle.work + budget(oracle);
    for _ in 0..MOST_TRADES {
        let Some(best) = oracle.tightest()? else { break };
        // Where lanes have room for them all, they cost little more than one.
        if oracle.work > limit && oracle.space(&best).tried_at_once == FEWEST_AT_ONCE {
            break;
        }
        let Some(to_beat) = oracle.tightness(&best) else { break };
        let slack = with_slack(oracle, &best, &to_beat);
        let starts = [&slack].into_iter().chain((slack != best).then_some(&best));
        let offers: Vec<_> = starts.flat_map(|start| offers(oracle, start, &to_beat)).collect();
        oracle.test(&offers.iter().map(|(offer, _)| offer.clone()).collect::<Vec<_>>())?;
        let passing: Vec<_> = offers.into_iter().filter(|(offer, _)| oracle.passes(offer)).collect();
        // They are all about as tight, and the one in the middle is likely to be furthest from the edge.
        let Some((offer, gaining)) = passing.get(passing.len() / 2).cloned() else { break };
        tighten(oracle, offer, Some(gaining))?;
    }
    Ok(())
}

/// A choice with each value that only breaks ties at its loosest, where it stands in no other's way.
fn with_slack(oracle: &Oracle, choice: &Setting, tightness: &Tightness) -> Setting {
    oracle.searched(choice).into_iter().fold(choice.clone(), |choice, (axis, _)| {
        let loosest = towards_loose(oracle, &choice, axis).last().map(|&value| choice.with(axis, value));
        loosest.filter(|it| oracle.tightness(it).is_some_and(|own| own.ties_with(tightness))).unwrap_or(choice)
    })
}

/// Choices that are only just tighter than `to_beat`, each with the axis that it gains on.
fn offers(oracle: &Oracle, start: &Setting, to_beat: &Tightness) -> Vec<(Setting, usize)> {
    let (axes, mut offers) = (oracle.searched(start), Vec::new());
    for &(giving, _) in &axes {
        let line = towards_loose(oracle, start, giving);
        for &(gaining, _) in axes.iter().filter(|(axis, _)| *axis != giving) {
            let steps = std::iter::successors(Some(1), |step| Some(2 * step)).take_while(|&step| step < line.len());
            for looser in [0].into_iter().chain(steps).map(|step| start.with(giving, line[step])) {
                offers.extend(just_tighter(oracle, &looser, gaining, to_beat).map(|offer| (offer, gaining)));
            }
        }
    }
    offers
}

fn just_tighter(oracle: &Oracle, choice: &Setting, axis: usize, to_beat: &Tightness) -> Option<Setting> {
    let is_tighter = |own: Tightness| own < *to_beat && !own.ties_with(to_beat);
    let line = towards_tight(oracle, choice, axis);
    let first = line.partition_point(|&value| !oracle.tightness(&choice.with(axis, value)).is_some_and(is_tighter));
    line.get(first).map(|&value| choice.with(axis, value))
}

/// The values on an axis from a choice's own to the loosest.
fn towards_loose(oracle: &Oracle, choice: &Setting, axis: usize) -> Vec<u32> {
    line(oracle, choice, axis, !tightens_upwards(oracle, choice, axis))
}
