//! The least capacity that each refill rate needs, on the worst reading.

use super::Study;
use super::results::{Frontier, Row};
use crate::error::Result;
use crate::model::limiter::{Limiter, Model};
use crate::run::frontier::{can_measure, least_capacities};
use crate::scenario::{Aim, Setting};
use limiter_core::Rate;

/// For each workload, that of the first limiter that is tried at several refill rates, or on a log.
pub(super) fn all(study: &Study, rows: &[Row], pick: Option<usize>) -> Result<Vec<Frontier>> {
    let mut buckets = study.survey.refill_rates.iter();
    let Some((&index, rates)) = buckets.find(|(_, rates)| rates.len() > 1 || study.survey.log_reads > 0) else {
        return Ok(Vec::new());
    };
    let size = |limiter: &Limiter| match limiter.model {
        Model::TokenBucket(rule) if limiter.index == index => Some((rule.rate(), rule.capacity())),
        _ => None,
    };
    let picked = pick.map(|row| study.scenario.system(&rows[row].setting)).transpose()?;
    let pick = picked.and_then(|system| system.limiters.iter().find_map(size));
    let mut frontiers = Vec::<Frontier>::new();
    for setting in rows.iter().map(|row| &row.setting) {
        let is_known = frontiers.iter().any(|frontier| frontier.workload == setting.workload);
        if is_known || !study.scenario.policies[setting.policy].members.contains(&index) {
            continue;
        }
        if let Some(bucket) = study.scenario.system(setting)?.limiters.iter().find(|own| size(own).is_some()) {
            frontiers.push(Frontier { pick, ..of(study, setting, bucket, rates.iter().copied().collect())? });
        }
    }
    Ok(frontiers)
}

pub(super) fn of(study: &Study, setting: &Setting, bucket: &Limiter, mut rates: Vec<Rate>) -> Result<Frontier> {
    let seed = study.scenario.seeds.start;
    let mut worst = Frontier { workload: setting.workload, keys: 0, capacities: Vec::new(), pick: None };
    let names = study.scenario.source_names(setting.workload);
    let held_back =
        Vec::from_iter((0..names.len()).filter(|&source| study.scenario.aim(names[source]) == Aim::HoldBack));
    // Backwards, so as to start with the trace that the sweep has left and end with the one that charts need.
    for trial in study.unknowns()?.trials(seed..seed + 1).into_iter().rev() {
        let trace = study.trace(setting, trial)?;
        rates.retain(|&rate| can_measure(&trace, rate));
        let (keys, mut capacities) = least_capacities(&trace, trace.usage(bucket), &rates, &held_back);
        for ((_, needed), (_, so_far)) in capacities.iter_mut().zip(&worst.capacities) {
            *needed = std::array::from_fn(|percent| needed[percent].max(so_far[percent]));
        }
        worst = Frontier { keys, capacities, ..worst };
    }
    Ok(worst)
}
