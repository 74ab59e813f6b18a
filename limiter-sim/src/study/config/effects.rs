//! What each limit of a config does, and to whom.

use super::alternatives::{self, Alternatives};
use super::{Alternative, ConfigLimit, config_of};
use crate::data::requests::keep_least;
use crate::error::Result;
use crate::products::config::Config;
use crate::run::engine::{Answer, Observer, Stack, Try};
use crate::run::{RefusalWatch, watch_refusals};
use crate::study::Study;
use crate::study::results::Row;
use crate::traffic::trace::Trace;
use std::cmp::Reverse;
use std::collections::BTreeMap;

const MOST_NAMED: usize = 3;
/// How many workloads and conditions a choice is looked at under.
const MOST_CIRCUMSTANCES: usize = 8;

/// The limits of one row, on the first seed and the likely reading.
#[derive(Clone, Debug)]
pub struct PolicyEffects {
    /// The index of the row.
    pub row: usize,
    /// In the order of the config.
    pub limits: Vec<LimitEffect>,
    /// In the baseline, the rows of other policies that have all its values.
    pub unchanged: Vec<usize>,
}

impl PolicyEffects {
    /// The limits that have a [relief](LimitEffect::relief), each with that. The one that spares the most comes first.
    pub fn reliefs(&self) -> Vec<(&ConfigLimit, &Alternative)> {
        let reliefs = self.limits.iter().filter_map(|effect| Some((&effect.limit, effect.relief.as_ref()?)));
        let mut reliefs = Vec::from_iter(reliefs);
        reliefs.sort_by_key(|(_, relief)| relief.harm);
        reliefs
    }
}

/// What one limit does.
#[derive(Clone, Debug)]
pub struct LimitEffect {
    /// Its values are those of the row.
    pub limit: ConfigLimit,
    /// The requests that it applies to.
    pub requests: u64,
    /// The clients that sent those.
    pub clients: u64,
    /// The tries that it is the first to refuse.
    pub refused: u64,
    /// The clients that sent those.
    pub clients_refused: u64,
    /// The few that it refuses most, and how often.
    pub most_refused: Vec<(String, u64)>,
    /// In the baseline, the rows that change one of its values and nothing else.
    pub alternatives: Vec<Alternative>,
    /// The one of those that spares the most clients, over all workloads and conditions, if any does,
    /// each has one source, and no requirement says what matters.
    pub relief: Option<Alternative>,
}

/// For each config that is not swept and for the `decisive` choice, under each workload and condition.
pub(in crate::study) fn effects(study: &Study, rows: &[Row], decisive: Option<usize>) -> Result<Vec<PolicyEffects>> {
    let scenario = &study.scenario;
    let is_fixed =
        |policy: &usize| scenario.policies[*policy].members.iter().all(|&own| !scenario.limiters[own].is_swept);
    let fixed = (0..scenario.policies.len()).filter(is_fixed);
    let firsts = fixed.filter_map(|policy| rows.iter().position(|row| row.setting.policy == policy));
    let siblings = |first: usize| {
        let choice = scenario.choice(&rows[first].setting);
        (0..rows.len()).filter(move |&row| scenario.choice(&rows[row].setting) == choice).take(MOST_CIRCUMSTANCES)
    };
    let configs = firsts.chain(decisive).filter_map(|row| Some((row, config_of(scenario, &rows[row].setting)?)));
    let chosen: BTreeMap<_, _> =
        configs.flat_map(|(first, config)| siblings(first).map(move |row| (row, config))).collect();
    chosen.into_iter().map(|(row, config)| of_row(study, rows, row, config)).collect()
}

fn of_row(study: &Study, rows: &[Row], index: usize, config: &Config) -> Result<PolicyEffects> {
    let setting = &rows[index].setting;
    let (trace, system) = (study.first_trace(setting)?, study.scenario.system(setting)?);
    let watch = Watch { trace: &trace, refusals: vec![Default::default(); system.limiters.len()] };
    let refusals = watch_refusals(&trace, std::slice::from_ref(&system), &watch).remove(0).refusals;
    let keys = &trace.requests.keys;
    let described = study.scenario.describe(setting);
    let Alternatives { mut by_limit, unchanged, present } = alternatives::of(&study.scenario, rows, index)?;
    // Among several sources, those that it spares may be attackers.
    let wants_relief = study.scenario.requirements.is_empty()
        && (0..study.scenario.workloads.len()).all(|workload| study.scenario.source_names(workload).len() == 1);
    let effect = |(place, refusals): (usize, foldhash::HashMap<u32, u64>)| {
        let usage = trace.usage(&system.limiters[place]);
        let (mut requests, mut is_met) = (0, vec![false; keys.names.len()]);
        for request in trace.members(None) {
            let meets = usage.owner(request).is_some();
            requests += u64::from(meets);
            is_met[keys.id(request) as usize] |= meets;
        }
        let mut most: Vec<_> = refusals.iter().map(|(&key, &count)| (keys.names.get(key), count)).collect();
        keep_least(&mut most, MOST_NAMED, |&(key, count)| (Reverse(count), key));
        let values = described[place].1.split_once(", ").unwrap_or_default().1.into();
        LimitEffect {
            limit: ConfigLimit { values, ..ConfigLimit::new(&config.limits[place]) },
            requests,
            clients: is_met.into_iter().map(u64::from).sum(),
            refused: refusals.values().sum(),
            clients_refused: refusals.len() as u64,
            relief: alternatives::relief(present, &by_limit[place]).filter(|_| wants_relief),
            alternatives: std::mem::take(&mut by_limit[place]),
            most_refused: most.into_iter().map(|(key, count)| (study.naming.show(key), count)).collect(),
        }
    };
    Ok(PolicyEffects { row: index, limits: refusals.into_iter().enumerate().map(effect).collect(), unchanged })
}

#[derive(Clone)]
struct Watch<'a> {
    trace: &'a Trace,
    /// For each limiter, by key.
    refusals: Vec<foldhash::HashMap<u32, u64>>,
}

impl Observer for Watch<'_> {
    fn decided(&mut self, attempt: &Try, answer: Answer, _: &Stack, _: u32) {
        if let Some(place) = answer.refused_by {
            self.refused(attempt.request as usize, place);
        }
    }
}

impl RefusalWatch for Watch<'_> {
    fn refused(&mut self, request: usize, place: usize) {
        if request >= self.trace.first_counted {
            *self.refusals[place].entry(self.trace.requests.keys.id(request)).or_default() += 1;
        }
    }
}
