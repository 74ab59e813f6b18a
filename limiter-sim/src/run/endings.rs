//! How every request of a run ended, and what each adds to a metric.

use super::engine::{self, Answer, Ending, Observer, Stack, Try};
use super::metric::{Metric, Tally, Unit};
use super::{RefusalWatch, lanes, watch_refusals};
use crate::data::sums::Sums;
use crate::model::system::System;
use crate::traffic::trace::Trace;
use fixedbitset::FixedBitSet;
use rayon::prelude::*;

/// What can be true of a request, as bits.
type Facts = u16;
const THROTTLED: Facts = 1;
const REJECTED: Facts = 1 << 1;
const TOO_LARGE: Facts = 1 << 2;
const SHED: Facts = 1 << 3;
const TIMED_OUT: Facts = 1 << 4;
const ERRORED: Facts = 1 << 5;
const DELAYED: Facts = 1 << 6;
/// These are true only of the first request of a burst.
const OPENS_BURST: Facts = 1 << 7;
const BURST_THROTTLED: Facts = 1 << 8;
const BURST_FAILED: Facts = 1 << 9;

pub(crate) struct Endings<'a> {
    trace: &'a Trace,
    /// For each request, its facts and its retries.
    endings: Vec<(Facts, u16)>,
}

impl Observer for Endings<'_> {
    fn ended(&mut self, last: &Try, ending: Ending) {
        let request = last.request as usize;
        let is_delayed = ending.released().is_some_and(|released| released > self.trace.requests.time(request));
        let own = match ending {
            Ending::Rejected { too_large } => REJECTED | (Facts::from(too_large) * TOO_LARGE),
            Ending::Shed { .. } => SHED,
            Ending::TimedOut { .. } => TIMED_OUT,
            Ending::Errored { .. } => ERRORED,
            Ending::Served { .. } => 0,
        };
        let facts = own | (Facts::from(last.throttled) * THROTTLED) | (Facts::from(is_delayed) * DELAYED);
        self.endings[request] = (facts, last.earlier);
    }
}

#[derive(Clone)]
struct Refused(FixedBitSet);

impl Observer for Refused {
    fn decided(&mut self, attempt: &Try, answer: Answer, _: &Stack, _: u32) {
        self.0.set(attempt.request as usize, answer.refused_by.is_some());
    }
}

impl RefusalWatch for Refused {
    fn refused(&mut self, request: usize, _: usize) {
        self.0.insert(request);
    }
}

impl<'a> Endings<'a> {
    /// Of a run in which every request is served at once.
    pub(super) fn untroubled(trace: &'a Trace) -> Self {
        Self { trace, endings: vec![(0, 0); trace.requests.len()] }
    }

    /// What `read` makes of each system's, which hold at least what the `metrics` need.
    pub(crate) fn read_each<T: Send>(
        trace: &'a Trace,
        systems: &[System],
        metrics: &[&Metric],
        read: impl Fn(&Self) -> T + Sync,
    ) -> Vec<T> {
        let needs_more = metrics.iter().any(|&metric| metric == Metric::delayed() || metric == Metric::too_large());
        let of_refused = |Refused(requests)| {
            let mut all = Self::untroubled(trace);
            requests.ones().for_each(|request| all.endings[request].0 = THROTTLED | REJECTED);
            read(&all)
        };
        let read_group = |systems: &[System]| -> Vec<T> {
            if needs_more || !systems.iter().all(lanes::has_kernels) {
                return systems.par_iter().map(|own| read(&engine::run(trace, own, Self::untroubled(trace)))).collect();
            }
            let none = Refused(FixedBitSet::with_capacity(trace.requests.len()));
            watch_refusals(trace, systems, &none).into_par_iter().map(of_refused).collect()
        };
        systems.par_chunks(lanes::LANES).flat_map_iter(read_group).collect()
    }

    /// What each of some `requests` adds to a metric.
    pub(super) fn sums(&self, requests: &[u32], metric: &Metric) -> Sums {
        let trace = &self.trace.requests;
        let mut bursts = (metric.unit == Unit::Bursts).then(|| self.facts_of_bursts());
        // A metric is linear in costs and retries, so requests with the same facts share the work of reading it.
        let mut terms = [None; 2 * BURST_FAILED as usize];
        let next = |&request: &u32| {
            let (mut facts, retries) = self.endings[request as usize];
            facts |= bursts.as_mut().map_or(0, |all| std::mem::take(&mut all[trace.burst(request as usize)]));
            let [own, per_cost, per_retry] = *terms[usize::from(facts)].get_or_insert_with(|| terms_of(metric, facts));
            let cost = u64::from(per_cost) * trace.costs.get(request as usize);
            cost + u64::from(own) + u64::from(per_retry) * u64::from(retries)
        };
        Sums::of(requests.iter().map(next))
    }

    fn facts_of_bursts(&self) -> Vec<Facts> {
        let mut bursts = vec![OPENS_BURST; self.trace.requests.burst_count()];
        for (request, &(facts, _)) in self.endings.iter().enumerate() {
            let (throttled, failed) = (Facts::from(facts & THROTTLED != 0), Facts::from(facts & REJECTED != 0));
            bursts[self.trace.requests.burst(request)] |= (throttled * BURST_THROTTLED) | (failed * BURST_FAILED);
        }
        bursts
    }
}

/// What a request adds to a metric: by itself, for each unit of its cost, and for each retry.
/// It is read as if it were a whole run, so that each metric is defined only once.
#[cold]
fn terms_of(metric: &Metric, facts: Facts) -> [u8; 3] {
    let count = |fact: Facts| u64::from(facts & fact != 0);
    let with = |cost: u128, retries: u64| {
        let tally = Tally {
            requests: 1,
            rejected: count(REJECTED),
            too_large: count(TOO_LARGE),
            throttled: count(THROTTLED),
            retries,
            delayed: count(DELAYED),
            shed: count(SHED),
            timed_out: count(TIMED_OUT),
            errored: count(ERRORED),
            cost,
            cost_accepted: if facts & REJECTED != 0 { 0 } else { cost },
            bursts: count(OPENS_BURST),
            bursts_throttled: count(BURST_THROTTLED),
            bursts_failed: count(BURST_FAILED),
            ..Tally::default()
        };
        metric.of(&tally).unwrap_or(0) as u8
    };
    [with(0, 0), with(1, 0) - with(0, 0), with(0, 1) - with(0, 0)]
}
