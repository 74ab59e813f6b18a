//! Replicas that decide on their own copies of a count, and exchange them with a store now and then.
//!
//! An exchange is worked out only when a key is next used, so a short period and many keys cost nothing by themselves.

use super::sync_clock::Clock;
use super::{Entry, Ledger};
use crate::run::engine::state::{Exit, Hit, KeyStates, LimiterState, grown};
use limiter_core::{Amend, Outcome, Rate, Span, Time, TokenBucket};
use std::cell::{RefCell, RefMut};
use std::collections::{BTreeMap, VecDeque};

pub(super) struct Synced<R: Amend> {
    clock: Clock,
    /// Reading a copy can bring it up to date.
    counts: RefCell<Counts<R>>,
}

struct Counts<R: Amend> {
    /// By owner.
    stored: Vec<Stored<R::State>>,
    /// What each replica has of each key, and by slot when it next syncs that.
    copies: KeyStates<R>,
    next_syncs: Vec<Time>,
}

/// An entry with its time and its cost.
type Unsent = (Time, u64, Entry);

/// One key's count in the store.
struct Stored<S> {
    /// What it was after each recent sync that changed it, oldest first.
    versions: VecDeque<(Time, S)>,
    /// What replicas have yet to add, by when they will and which they are.
    unsent: BTreeMap<(Time, u32), Vec<Unsent>>,
}

impl<S> Default for Stored<S> {
    fn default() -> Self {
        Self { versions: VecDeque::new(), unsent: BTreeMap::new() }
    }
}

impl<S: Clone> Stored<S> {
    /// Adds what was due by `now`, and forgets the versions that every replica has read past.
    fn catch_up(&mut self, rule: &impl Amend<State = S>, now: Time, clock: &Clock) {
        while let Some(due) = self.unsent.first_entry().filter(|due| due.key().0 <= now) {
            let ((synced, _), entries) = due.remove_entry();
            let mut state = self.versions.back().map_or_else(|| rule.start(entries[0].0), |last| last.1.clone());
            entries.into_iter().for_each(|(time, cost, entry)| entry.apply(rule, &mut state, time, cost));
            self.versions.push_back((synced, state));
        }
        let read_past = clock.all_synced_after(now);
        while self.versions.get(1).is_some_and(|(synced, _)| Some(*synced) <= read_past) {
            self.versions.pop_front();
        }
    }

    /// What a replica read at a `sync`.
    fn read_at(&self, sync: Time) -> Option<&S> {
        let newer = self.versions.partition_point(|(synced, _)| *synced <= sync);
        Some(&self.versions[newer.checked_sub(1)?].1)
    }
}

impl<R: Amend> Synced<R> {
    pub(super) fn new(rule: R, clock: Clock) -> Self {
        Self {
            clock,
            counts: Counts { stored: Vec::new(), copies: KeyStates::new(rule), next_syncs: Vec::new() }.into(),
        }
    }

    /// The counts, once a hit's copy has what its replica last read.
    fn counts(&self, hit: Hit) -> RefMut<'_, Counts<R>> {
        let mut counts = self.counts.borrow_mut();
        let Counts { stored, copies, next_syncs } = &mut *counts;
        let next_sync = grown(next_syncs, hit.slot);
        if *next_sync <= hit.now {
            *next_sync = self.clock.next_sync(hit.replica, hit.now);
            let stored = grown(stored, hit.owner as usize);
            stored.catch_up(&copies.rule, hit.now, &self.clock);
            let last_sync = self.clock.last_sync(hit.replica, hit.now);
            *grown(&mut copies.states, hit.slot) = last_sync.and_then(|sync| stored.read_at(sync)).cloned();
        }
        counts
    }
}

impl<R: Amend> Ledger for Synced<R> {
    fn post(&mut self, hit: Hit, entry: Entry) {
        let Counts { stored, copies, next_syncs } = &mut *self.counts(hit);
        copies.post(hit, entry);
        let unsent = &mut stored[hit.owner as usize].unsent;
        unsent.entry((next_syncs[hit.slot], hit.replica)).or_default().push((hit.now, hit.cost, entry));
    }
}

impl<R: Amend> LimiterState for Synced<R> {
    fn ask(&mut self, hit: Hit) -> Option<Span> {
        self.counts(hit).copies.ask(hit)
    }

    fn settle(&mut self, hit: Hit, outcome: Outcome) {
        self.post(hit, Entry::Record(outcome));
    }

    fn wait(&self, hit: Hit) -> Option<Span> {
        self.counts(hit).copies.wait(hit)
    }

    fn remaining(&self, hit: Hit) -> u64 {
        self.counts(hit).copies.remaining(hit)
    }

    fn largest_cost(&self) -> Option<u64> {
        self.counts.borrow().copies.largest_cost()
    }
}

/// A limit on concurrency is a bucket that only the tries which leave refill.
pub(super) struct SyncedConcurrency(Synced<TokenBucket>);

impl SyncedConcurrency {
    pub(super) fn new(limit: u64, clock: Clock) -> Self {
        Self(Synced::new(TokenBucket::new(limit, Rate::ZERO).expect("a limit is a valid size"), clock))
    }
}

impl LimiterState for SyncedConcurrency {
    fn ask(&mut self, hit: Hit) -> Option<Span> {
        (hit.cost <= self.remaining(hit)).then_some(Span::ZERO)
    }

    fn settle(&mut self, hit: Hit, outcome: Outcome) {
        self.0.settle(hit, outcome);
    }

    fn wait(&self, _: Hit) -> Option<Span> {
        Some(Span::ZERO)
    }

    fn remaining(&self, hit: Hit) -> u64 {
        self.0.remaining(hit)
    }

    fn largest_cost(&self) -> Option<u64> {
        self.0.largest_cost().max(Some(1))
    }

    fn follows_tries(&self) -> bool {
        true
    }

    fn leave(&mut self, hit: Hit, _: Exit) {
        self.0.post(hit, Entry::Refund(hit.now));
    }
}
