//! A limiter's options, each as a layer round the state of its rule.

mod ban;
mod outage;
mod queued;
mod reserve;
mod sync;
mod sync_clock;

use super::state::{self, Hit, KeyStates, LimiterState};
use crate::model::limiter::{Limiter, Model};
use crate::model::options::{Fallback, Options};
use crate::traffic::trace::Trace;
use ban::Banning;
use limiter_core::{Amend, Outcome, Overdraft, QueuedWindow, Time};
use outage::{Substitute, Unreliable};
use queued::QueuedReserving;
use reserve::Reserving;
use sync::{Synced, SyncedConcurrency};
use sync_clock::Clock;

type State<'a> = Box<dyn LimiterState + 'a>;

/// A change to a count that nothing is asked about.
#[derive(Clone, Copy)]
enum Entry {
    Record(Outcome),
    /// Of what was counted at this time.
    Refund(Time),
}

impl Entry {
    fn apply<R: Amend>(self, rule: &R, state: &mut R::State, time: Time, cost: u64) {
        match self {
            Self::Record(outcome) => rule.record(state, time, cost, outcome),
            Self::Refund(charged) => rule.refund(state, charged, time, cost),
        }
    }
}

/// A state that can be charged by force.
trait Ledger: LimiterState {
    fn post(&mut self, hit: Hit, entry: Entry);
}

impl<R: Amend> Ledger for KeyStates<R> {
    fn post(&mut self, hit: Hit, entry: Entry) {
        let (rule, state) = self.open(hit);
        entry.apply(rule, state, hit.now, hit.cost);
    }
}

/// A limiter's state at the start of a run, unless it limits nothing.
pub(super) fn state_of<'a>(trace: &'a Trace, limiter: &Limiter, replicas: u32) -> Option<State<'a>> {
    let usual = without_outage(trace, limiter)?;
    let Some(outage) = &limiter.options.outage else { return Some(usual) };
    let substitute = match outage.fallback {
        Fallback::Open => Substitute::Open,
        Fallback::Closed => Substitute::Closed,
        Fallback::Local(model) => {
            let options = Options { sync: None, ..limiter.options.clone() };
            let local = Limiter { model, options, copies: replicas, ..limiter.clone() };
            Substitute::Local((0..trace.laps.count).map(|_| without_outage(trace, &local)).collect::<Option<_>>()?)
        }
    };
    Some(Box::new(Unreliable::new(
        usual,
        substitute,
        outage.during.clone(),
        trace.laps,
        limiter.model.is_concurrency(),
    )))
}

fn without_outage<'a>(trace: &'a Trace, limiter: &Limiter) -> Option<State<'a>> {
    let options = &limiter.options;
    let outages = || options.outage.as_ref().map(|outage| trace.laps.stretches(&outage.during)).unwrap_or_default();
    let clock =
        options.sync.map(|period| Clock { origin: trace.origin, period, replicas: limiter.copies, outages: outages() });
    let is_amended = clock.is_some() || options.reserve.is_some();
    let state = match limiter.model {
        Model::TokenBucket(rule) if options.overdraft => amended(Overdraft(rule), trace, limiter, clock),
        Model::FixedWindow(window) if let Some(queue) = options.queue => {
            amended(QueuedWindow { window, queue }, trace, limiter, clock)
        }
        Model::TokenBucket(rule) if is_amended => amended(rule, trace, limiter, clock),
        Model::LeakyBucket(rule) if is_amended => amended(rule, trace, limiter, clock),
        Model::FixedWindow(rule) if is_amended => amended(rule, trace, limiter, clock),
        Model::SlidingLog(rule) if is_amended => amended(rule, trace, limiter, clock),
        Model::SlidingCounter(rule) if is_amended => amended(rule, trace, limiter, clock),
        Model::Concurrency(limit) if let Some(clock) = clock => Box::new(SyncedConcurrency::new(limit, clock)),
        model => state::of(model, limiter.copies)?,
    };
    Some(match options.ban {
        Some(length) => Box::new(Banning::new(state, length)),
        None => state,
    })
}

fn amended<'a>(rule: impl Amend + Copy + 'a, trace: &'a Trace, limiter: &Limiter, clock: Option<Clock>) -> State<'a> {
    if limiter.queues_reservations() {
        return Box::new(QueuedReserving::new(rule, trace.charges(&limiter.charge)));
    }
    let ledger: Box<dyn Ledger> = match clock {
        Some(clock) => Box::new(Synced::new(rule, clock)),
        None => Box::new(KeyStates::new(rule)),
    };
    match limiter.options.reserve {
        Some(_) => Box::new(Reserving::new(ledger, trace.charges(&limiter.charge))),
        None => ledger,
    }
}
