//! Makes each trace once, and keeps the latest while memory allows.

use super::{Study, checks, config};
use crate::error::{Error, Result};
use crate::run::engine::with_workers;
use crate::scenario::{Headroom, Scenario, Setting};
use crate::traffic::trace::{Offered, Trace};
use crate::traffic::{MOST_RECORDS_READY, Prepared, Trial};
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Before another trace is made, older ones are dropped until no more than this are left.
const MOST_REQUESTS_KEPT: usize = 3_000_000;
/// The same for a search, which goes back to a few traces again and again.
pub(super) const MOST_REQUESTS_KEPT_IN_A_SEARCH: usize = 20_000_000;
const MOST_TRACES_KEPT: usize = 64;

/// All that a setting's traffic depends on.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct TraceKey {
    workload: usize,
    /// Only workers make it depend on this.
    policy: Option<(usize, Headroom)>,
    values: Vec<Option<u32>>,
    headroom: Headroom,
}

impl TraceKey {
    pub(super) fn of(scenario: &Scenario, setting: &Setting) -> Self {
        let has_workers = scenario.has_workers(setting.workload);
        let shaping = setting.values.iter().zip(&scenario.axes).filter(|(_, axis)| has_workers || axis.shapes_trace);
        let values = shaping.map(|(&value, _)| value).collect();
        let policy = has_workers.then_some((setting.policy, setting.headroom));
        Self { workload: setting.workload, policy, values, headroom: setting.headroom.of_traffic() }
    }
}

type Entry = ((TraceKey, Trial), Arc<Trace>);

#[derive(Default)]
pub(super) struct TraceCache {
    shelf: Mutex<Shelf>,
    is_in_a_search: bool,
}

#[derive(Clone, Default)]
struct Shelf {
    /// The one used longest ago is first.
    kept: VecDeque<Entry>,
    /// The size of each traffic's first trace, which outlasts the trace.
    offered: BTreeMap<TraceKey, Offered>,
    /// What the configs did with the latest trace.
    routings: Option<(TraceKey, config::Routings)>,
}

impl TraceCache {
    pub(super) fn keep_more(&mut self) {
        self.is_in_a_search = true;
    }

    /// Another cache that starts with the same traces, less those of workers, which any change can alter.
    pub(super) fn copy(&self) -> Self {
        let copy = Self { shelf: self.lock().clone().into(), is_in_a_search: self.is_in_a_search };
        copy.retain(|key| key.policy.is_none());
        copy
    }

    /// Drops what is known by the places of values on their axes, for when those move.
    pub(super) fn forget_swept(&self) {
        self.retain(|key| key.values.is_empty());
    }

    fn retain(&self, keep: impl Fn(&TraceKey) -> bool) {
        let shelf = &mut *self.lock();
        shelf.kept.retain(|((key, _), _)| keep(key));
        shelf.offered.retain(|key, _| keep(key));
        shelf.routings.take_if(|(key, _)| !keep(key));
    }

    fn lock(&self) -> MutexGuard<'_, Shelf> {
        self.shelf.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn get(&self, key: &(TraceKey, Trial)) -> Option<Arc<Trace>> {
        let kept = &mut self.lock().kept;
        let entry = kept.remove(kept.iter().position(|(known, _)| known == key)?)?;
        kept.push_back(entry.clone());
        Some(entry.1)
    }

    fn make_room(&self) {
        let most_requests = if self.is_in_a_search { MOST_REQUESTS_KEPT_IN_A_SEARCH } else { MOST_REQUESTS_KEPT };
        let kept = &mut self.lock().kept;
        while kept.len() >= MOST_TRACES_KEPT
            || kept.iter().map(|(_, trace)| trace.requests.len()).sum::<usize>() > most_requests
        {
            kept.pop_front();
        }
    }
}

/// All that a setting's traffic sends on the first seed.
pub(super) fn offered(study: &Study, setting: &Setting) -> Result<Offered> {
    let known = study.traces.lock().offered.get(&TraceKey::of(&study.scenario, setting)).copied();
    known.map_or_else(|| Ok(study.first_trace(setting)?.views[0].offered), Ok)
}

/// Whether a setting's first trace is at hand.
pub(super) fn is_made(study: &Study, setting: &Setting) -> bool {
    study.traces.get(&(TraceKey::of(&study.scenario, setting), Trial::likely(study.scenario.seeds.start))).is_some()
}

/// Fails if the system will not lend even the least that so many requests need, which beats an abort halfway.
fn check_memory(requests: f64) -> Result<()> {
    let bytes = requests * size_of::<u64>() as f64;
    Vec::<u8>::new().try_reserve_exact(bytes as usize).map_err(|_| {
        let error = Error::new(format!(
            "{requests:.0} requests need more than {:.0} MB, and there is not that much memory",
            bytes / 1e6
        ));
        error.help("shorten the traffic, or use a larger machine")
    })
}

pub(super) fn trace(study: &Study, setting: &Setting, trial: Trial) -> Result<Arc<Trace>> {
    let key = (TraceKey::of(&study.scenario, setting), trial);
    if let Some(trace) = study.traces.get(&key) {
        return Ok(trace);
    }
    let trace = Arc::new(with_prepared(study, setting, trial, |prepared, expected| {
        check_memory(expected)?;
        let (traffic, pools) = (prepared.traffic, prepared.pools());
        let trace = prepared.trace(trial.seed, trial.placement)?;
        let complete = |trace| with_configs(study, &key.0, trace);
        if pools.is_empty() {
            return complete(trace);
        }
        with_workers(trace, traffic, pools, &study.scenario.system(setting)?, complete)
    })?);
    if trial == Trial::likely(study.scenario.seeds.start) {
        checks::check_trace(study, setting, &trace)?;
        study.traces.lock().offered.insert(key.0.clone(), trace.views[0].offered);
    }
    study.traces.lock().kept.push_back((key, trace.clone()));
    Ok(trace)
}

fn with_configs(study: &Study, key: &TraceKey, trace: Trace) -> Result<Trace> {
    let known = study.traces.lock().routings.clone().filter(|(known, _)| known == key);
    let mut routings = known.map(|(_, routings)| routings).unwrap_or_default();
    let trace = config::add_columns(&study.scenario, trace, &mut routings)?;
    let has_room = trace.requests.len() as u64 <= MOST_RECORDS_READY;
    study.traces.lock().routings = has_room.then(|| (key.clone(), routings));
    Ok(trace)
}

/// Reads a setting's logs, checks the size of its traffic, and hands over both.
pub(super) fn with_prepared<T>(
    study: &Study,
    setting: &Setting,
    trial: Trial,
    then: impl FnOnce(Prepared, f64) -> Result<T>,
) -> Result<T> {
    study.traces.make_room();
    let traffic = trial.applied_to(study.scenario.traffic(setting, &study.survey.wanted)?);
    let outcome = traffic.prepare(&study.logs).and_then(|prepared| {
        let expected = study.survey.check_size(prepared.expected())?;
        then(prepared, expected)
    });
    outcome.map_err(|error| study.scenario.locate(setting, study.naming.error(error)))
}
