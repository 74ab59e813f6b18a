//! What a limiter remembers of all its keys, behind one interface.

use super::concurrency::{Concurrency, MovingLimits};
use super::nginx_zone::NginxZone;
use crate::model::limiter::Model;
use limiter_core::{Outcome, Rule, Span, Time};

/// A try's request, and how many tries came before it.
pub(crate) type TryId = (u32, u16);

/// A try as one limiter sees it.
#[derive(Clone, Copy)]
pub(crate) struct Hit {
    /// The number of its allowance: one for each key, and for each replica that keeps its own.
    pub slot: usize,
    /// The same without regard to replicas.
    pub owner: u32,
    pub replica: u32,
    /// Its replica, or 0 if they share one state.
    pub copy: u32,
    pub id: TryId,
    pub now: Time,
    pub cost: u64,
}

/// How a try that a limiter admitted leaves the system.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Served,
    /// The backend shed it, failed, or answered too late.
    Failed,
    /// A later stage refused it.
    Refused,
}

/// What became of the tries in a limiter's queues, as they were [advanced](LimiterState::advance).
#[derive(Default)]
pub(crate) struct Moves {
    pub released: Vec<TryId>,
    /// They have waited as long as they may.
    pub refused: Vec<TryId>,
    /// When to advance them again.
    pub alarms: Vec<Time>,
}

/// The methods are those of [`Rule`].
pub(crate) trait LimiterState {
    fn ask(&mut self, hit: Hit) -> Option<Span>;
    fn settle(&mut self, hit: Hit, outcome: Outcome);
    fn wait(&self, hit: Hit) -> Option<Span>;
    fn remaining(&self, hit: Hit) -> u64;

    fn largest_cost(&self) -> Option<u64> {
        None
    }

    /// Asks and settles, for a limiter that stands alone.
    fn admit(&mut self, hit: Hit) -> Option<Span> {
        let hold = self.ask(hit);
        self.settle(hit, outcome_of(hold));
        hold
    }

    /// Whether it needs to be told of each try that [leaves](Self::leave).
    fn follows_tries(&self) -> bool {
        false
    }

    /// A try that it admitted has left the system.
    fn leave(&mut self, _hit: Hit, _exit: Exit) {}

    /// Whether it would refuse only because of the tries in flight.
    fn is_full(&mut self, _hit: Hit) -> bool {
        false
    }

    /// Whether a try that it admitted waits in a queue, for a time that is not yet known.
    fn has_queued(&self, _hit: Hit) -> bool {
        false
    }

    /// Takes the tries whose time has come out of the queues of a hit's key.
    fn advance(&mut self, _hit: Hit, _moves: &mut Moves) {}

    /// If its limit moves, the sum of that over the allowances that have been used.
    fn moving_limit(&self) -> Option<u64> {
        None
    }
}

#[inline]
pub(super) fn outcome_of(hold: Option<Span>) -> Outcome {
    if hold.is_some() { Outcome::Admitted } else { Outcome::Refused }
}

/// A rule's state at the start of a run, unless it limits nothing.
pub(crate) fn of(model: Model, copies: u32) -> Option<Box<dyn LimiterState>> {
    Some(match model {
        Model::TokenBucket(rule) => Box::new(KeyStates::new(rule)),
        Model::LeakyBucket(rule) => Box::new(KeyStates::new(rule)),
        Model::FixedWindow(rule) => Box::new(KeyStates::new(rule)),
        Model::SlidingLog(rule) => Box::new(KeyStates::new(rule)),
        Model::SlidingCounter(rule) => Box::new(KeyStates::new(rule)),
        Model::Haproxy(rule) => Box::new(KeyStates::new(rule)),
        Model::Traefik(rule) => Box::new(KeyStates::new(rule)),
        Model::Guava(rule) => Box::new(KeyStates::new(rule)),
        Model::IntervalBucket(rule) => Box::new(KeyStates::new(rule)),
        Model::AspnetWindow(rule) => Box::new(KeyStates::new(rule)),
        Model::AspnetBucket(rule) => Box::new(KeyStates::new(rule)),
        Model::Nginx(rule) => Box::new(NginxZone::new(rule, copies)),
        Model::Concurrency(limit) => Box::new(Concurrency::new(limit)),
        Model::Adaptive(rule) => Box::new(Concurrency::new(MovingLimits::new(rule))),
        Model::Unlimited => return None,
    })
}

/// The item at `slot`, with the list grown to hold it.
#[inline]
pub(super) fn grown<T: Default>(items: &mut Vec<T>, slot: usize) -> &mut T {
    if slot >= items.len() {
        items.resize_with(slot + 1, T::default);
    }
    &mut items[slot]
}

/// A rule, and the state of each key that it has seen.
pub(super) struct KeyStates<R: Rule> {
    pub rule: R,
    pub states: Vec<Option<R::State>>,
}

impl<R: Rule> KeyStates<R> {
    pub(super) fn new(rule: R) -> Self {
        Self { rule, states: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn open(&mut self, hit: Hit) -> (&R, &mut R::State) {
        (&self.rule, grown(&mut self.states, hit.slot).get_or_insert_with(|| self.rule.start(hit.now)))
    }

    /// This stays out of line, so that a known key saves no registers.
    #[inline(never)]
    fn admit_first(&mut self, slot: usize, now: Time, cost: u64) -> Option<Span> {
        self.rule.admit(grown(&mut self.states, slot).insert(self.rule.start(now)), now, cost)
    }

    pub(super) fn read<T>(&self, hit: Hit, read: impl FnOnce(&R::State) -> T) -> T {
        match self.states.get(hit.slot) {
            Some(Some(state)) => read(state),
            _ => read(&self.rule.start(hit.now)),
        }
    }
}

impl<R: Rule> LimiterState for KeyStates<R> {
    fn ask(&mut self, hit: Hit) -> Option<Span> {
        let (rule, state) = self.open(hit);
        rule.ask(state, hit.now, hit.cost)
    }

    fn settle(&mut self, hit: Hit, outcome: Outcome) {
        let (rule, state) = self.open(hit);
        rule.settle(state, hit.now, hit.cost, outcome);
    }

    fn admit(&mut self, hit: Hit) -> Option<Span> {
        match self.states.get_mut(hit.slot) {
            Some(Some(state)) => self.rule.admit(state, hit.now, hit.cost),
            _ => self.admit_first(hit.slot, hit.now, hit.cost),
        }
    }

    fn wait(&self, hit: Hit) -> Option<Span> {
        self.read(hit, |state| self.rule.wait(state, hit.now, hit.cost))
    }

    fn remaining(&self, hit: Hit) -> u64 {
        self.read(hit, |state| self.rule.remaining(state, hit.now))
    }

    fn largest_cost(&self) -> Option<u64> {
        self.rule.largest_cost()
    }
}
