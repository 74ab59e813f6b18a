//! Reservations under a rule with a queue, where each settlement moves the release of the tries that wait.

use super::reserve::settlement;
use super::{Entry, Ledger};
use crate::data::column::Numbers;
use crate::run::engine::state::{Exit, Hit, KeyStates, LimiterState, Moves, TryId};
use limiter_core::{Amend, Outcome, Span, Time};
use std::collections::VecDeque;

/// A hit's cost is what it reserves.
pub(super) struct QueuedReserving<'a, R: Amend> {
    /// Counts each try as it leaves the queue.
    released: KeyStates<R>,
    /// Counts each try as it arrives, at the least that it can come to. What this refuses no refund could save.
    best_case: KeyStates<R>,
    charges: &'a Numbers,
    /// By slot, while they have any try.
    queues: foldhash::HashMap<usize, Queue>,
    open: foldhash::HashMap<TryId, Reservation>,
}

#[derive(Clone, Copy)]
enum Reservation {
    /// With the time that the best case counts it at.
    Waiting(Time),
    Made(Time),
}

#[derive(Default)]
struct Queue {
    /// Those with no open reservation were refused. They keep their place, as a window may count them.
    hits: VecDeque<Hit>,
    /// When the count was last corrected, or a try last gave up. Waits are worked out afresh from then.
    changed: Time,
    /// When it has asked to be advanced.
    alarm: Time,
}

impl<'a, R: Amend + Copy> QueuedReserving<'a, R> {
    pub(super) fn new(rule: R, charges: &'a Numbers) -> Self {
        let (queues, open) = Default::default();
        Self { released: KeyStates::new(rule), best_case: KeyStates::new(rule), charges, queues, open }
    }

    fn at_least(&self, hit: Hit) -> Hit {
        Hit { cost: hit.cost.min(self.charges.get(hit.id.0 as usize)), ..hit }
    }

    /// When the first try of a queue finds room, if the count is not corrected before.
    fn due(&mut self, first: Hit) -> Option<Time> {
        let past_queue = |counts: &KeyStates<R>| Some(counts.wait(first)? + counts.rule.longest_hold());
        Some(first.now + self.released.ask(first).or_else(|| past_queue(&self.released))?)
    }

    fn release(&mut self, hit: Hit, now: Time) {
        self.released.settle(hit, Outcome::Admitted);
        self.open.insert(hit.id, Reservation::Made(now));
    }

    /// Takes tries out of a queue until one has to stay, and says until when.
    fn drain(&mut self, queue: &mut Queue, now: Time, moves: &mut Moves) -> Option<Time> {
        while let Some(&first) = queue.hits.front() {
            let counted = Hit { now: first.now.max(queue.changed), ..first };
            let deadline = first.now + self.released.rule.longest_hold();
            match self.due(counted).filter(|&due| due <= deadline) {
                _ if !self.has_queued(first) => self.released.settle(counted, Outcome::Refused),
                Some(due) if due <= now => {
                    self.release(counted, now);
                    moves.released.push(first.id);
                }
                None if deadline <= now => {
                    self.leave(Hit { now, ..first }, Exit::Refused);
                    queue.changed = now;
                    moves.refused.push(first.id);
                    continue;
                }
                due => return due.or(Some(deadline)),
            }
            queue.hits.pop_front();
        }
        None
    }
}

impl<R: Amend + Copy> LimiterState for QueuedReserving<'_, R> {
    fn ask(&mut self, hit: Hit) -> Option<Span> {
        self.best_case.ask(hit).map(|_| Span::ZERO)
    }

    fn settle(&mut self, hit: Hit, outcome: Outcome) {
        let is_first = !self.queues.contains_key(&hit.slot);
        if outcome == Outcome::Refused {
            self.best_case.settle(hit, outcome);
            if is_first {
                return self.released.settle(hit, outcome);
            }
        } else {
            let hold = self.best_case.admit(self.at_least(hit)).unwrap_or_default();
            if is_first && self.due(hit) == Some(hit.now) {
                return self.release(hit, hit.now);
            }
            self.open.insert(hit.id, Reservation::Waiting(hit.now + hold));
        }
        self.queues.entry(hit.slot).or_default().hits.push_back(hit);
    }

    fn wait(&self, hit: Hit) -> Option<Span> {
        self.best_case.wait(hit)
    }

    fn remaining(&self, hit: Hit) -> u64 {
        if self.queues.contains_key(&hit.slot) { 0 } else { self.released.remaining(hit) }
    }

    fn largest_cost(&self) -> Option<u64> {
        self.released.largest_cost()
    }

    fn follows_tries(&self) -> bool {
        true
    }

    fn leave(&mut self, hit: Hit, exit: Exit) {
        match self.open.remove(&hit.id) {
            Some(Reservation::Waiting(counted)) => {
                self.best_case.post(self.at_least(hit), Entry::Refund(counted));
            }
            Some(Reservation::Made(made)) if let Some((hit, entry)) = settlement(hit, exit, made, self.charges) => {
                self.released.post(hit, entry);
            }
            Some(Reservation::Made(_)) | None => return,
        }
        self.queues.entry(hit.slot).and_modify(|queue| queue.changed = hit.now);
    }

    fn has_queued(&self, hit: Hit) -> bool {
        matches!(self.open.get(&hit.id), Some(Reservation::Waiting(_)))
    }

    fn advance(&mut self, hit: Hit, moves: &mut Moves) {
        let Some(mut queue) = self.queues.remove(&hit.slot) else { return };
        if let Some(alarm) = self.drain(&mut queue, hit.now, moves) {
            moves.alarms.extend(Some(alarm).filter(|&alarm| alarm != queue.alarm));
            self.queues.insert(hit.slot, Queue { alarm, ..queue });
        }
    }
}
