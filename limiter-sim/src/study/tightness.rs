//! The one order of settings from tight to loose.

use super::Study;
use crate::error::Result;
use crate::model::tightness::UsualCharges;
use crate::scenario::{Axis, AxisValue, Setting};

/// Orders settings by how much a greedy key gets through their swept limiters, least first.
///
/// Ties go to the smaller values, so that neither selectors, a row's name nor the order of a list has a say.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tightness(Vec<u64>);

impl Tightness {
    /// Whether only the rules for ties can tell the two apart.
    pub(super) fn ties_with(&self, other: &Self) -> bool {
        self.0.first() == other.0.first()
    }

    pub(crate) fn of(study: &Study, setting: &Setting) -> Result<Self> {
        let (scenario, usual) = (&study.scenario, usual_charges(study)?);
        let looseness = scenario.system(setting)?.looseness(|limiter| scenario.limiters[limiter.index].is_swept, usual);
        let chosen = scenario.axes.iter().zip(&setting.values).filter(|(axis, _)| !axis.is_condition);
        let values = chosen.filter_map(|(axis, value)| Some(sizes(axis, (*value)?))).flatten();
        // Numbers that are not negative are in the order of their bits.
        let scores = looseness.into_iter().map(f64::to_bits);
        Ok(Self(scores.chain([setting.policy as u64]).chain(values).collect()))
    }
}

/// Limiters that charge in different ways are compared on the requests that each way charges anything, in the first
/// setting of each workload.
pub(super) fn usual_charges<'s>(study: &'s Study) -> Result<&'s UsualCharges> {
    if let Some(known) = study.usual_charges.get() {
        return Ok(known);
    }
    let mut sums = Vec::from_iter(study.survey.charges.iter().map(|charge| (charge, 0u128, 0u64)));
    for workload in (0..study.scenario.workloads.len()).filter(|_| study.survey.charges.len() > 1) {
        let Some(setting) = study.settings.iter().find(|setting| setting.workload == workload) else { continue };
        let trace = study.first_trace(setting)?;
        for (charge, total, count) in &mut sums {
            let amounts = trace.charges(charge).iter().take(trace.requests.len());
            for amount in amounts.filter(|&amount| amount > 0) {
                (*total, *count) = (*total + u128::from(amount), *count + 1);
            }
        }
    }
    let means = sums.into_iter().filter(|sum| sum.2 > 0);
    let means = means.map(|(charge, total, count)| (charge.clone(), total as f64 / count as f64));
    Ok(study.usual_charges.get_or_init(|| means.collect()))
}

/// A row's name only parts rows whose numbers are the same.
fn sizes(axis: &Axis, value: u32) -> impl Iterator<Item = u64> {
    axis.row_sizes(value).chain(axis.row_durations(value)).chain([size(&axis.values[value as usize])])
}

/// Text goes by its first letters.
fn size(value: &AxisValue) -> u64 {
    let letters = || value.plain.bytes().chain([0; 8]).take(8).fold(0, |size, letter| size << 8 | u64::from(letter));
    value.number.map_or_else(letters, f64::to_bits)
}
