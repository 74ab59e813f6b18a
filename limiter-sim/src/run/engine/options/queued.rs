//! Reservations under a rule with a queue, where each settlement moves the release of the tries that wait.

use super::Ledger;
use super::reserve::settlement;
use crate::data::column::Numbers;
use crate::run::engine::state::{Exit, Hit, KeyStates, LimiterState, Moves, TryId, grown};
use limiter_core::{Amend, Outcome, Span, Time};
use std::collections::VecDeque;

/// A hit's cost is what it reserves.
pub(super) struct QueuedReserving<'a, R: Amend> {
    /// Counts each try as it leaves the queue.
    released: KeyStates<R>,
    charges: &'a Numbers,
    /// By slot, while they have any try.
    queues: foldhash::HashMap<usize, Queue<R::State>>,
    open: foldhash::HashMap<TryId, Reservation>,
    /// By slot, how many of those differ from their charge.
    unsettled: Vec<u32>,
}

#[derive(Clone, Copy)]
enum Reservation {
    Waiting,
    Made(Time),
}

struct Queue<State> {
    /// Those with no open reservation were refused. They keep their place, as a window may count them.
    hits: VecDeque<Hit>,
    /// When the count was last corrected, or a try last gave up. Waits are worked out afresh from then.
    changed: Time,
    /// When it has asked to be advanced.
    alarm: Time,
    /// The count with all of them in it, unless a settlement or a try that gives up may move them.
    foreseen: Option<State>,
}

impl<State> Queue<State> {
    fn restart_waits(&mut self, now: Time) {
        (self.changed, self.foreseen) = (now, None);
    }
}

impl<'a, R: Amend + Copy> QueuedReserving<'a, R> {
    pub(super) fn new(rule: R, charges: &'a Numbers) -> Self {
        let (queues, open, unsettled) = Default::default();
        Self { released: KeyStates::new(rule), charges, queues, open, unsettled }
    }

    fn will_be_corrected(&self, hit: Hit) -> bool {
        hit.cost != self.charges.get(hit.id.0 as usize)
    }

    /// Reads the count that a try would meet behind those that wait, if that is known.
    fn foresee<T>(&self, hit: Hit, read: impl FnOnce(&R::State) -> T) -> Option<T> {
        match self.queues.get(&hit.slot) {
            Some(queue) => queue.foreseen.as_ref().map(read),
            None if self.unsettled.get(hit.slot).is_some_and(|&count| count > 0) => None,
            None => Some(self.released.read(hit, read)),
        }
    }

    /// The rule's answer if the wait is known. Otherwise any try that could ever fit may join the queue.
    fn answer(&self, hit: Hit, question: fn(&R, &R::State, Time, u64) -> Option<Span>) -> Option<Span> {
        let known = self.foresee(hit, |state| question(&self.released.rule, state, hit.now, hit.cost));
        known.unwrap_or_else(|| self.largest_cost().is_none_or(|most| hit.cost <= most).then_some(Span::ZERO))
    }

    fn join(&mut self, hit: Hit, outcome: Outcome) {
        let mut foreseen = self.foresee(hit, Clone::clone);
        foreseen.iter_mut().for_each(|state| self.released.rule.settle(state, hit.now, hit.cost, outcome));
        let empty = || Queue { hits: VecDeque::new(), changed: Time::ZERO, alarm: Time::ZERO, foreseen: None };
        let is_certain = outcome == Outcome::Refused || !self.will_be_corrected(hit);
        let queue = self.queues.entry(hit.slot).or_insert_with(empty);
        queue.foreseen = foreseen.filter(|_| is_certain);
        queue.hits.push_back(hit);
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
    fn drain(&mut self, queue: &mut Queue<R::State>, now: Time, moves: &mut Moves) -> Option<Time> {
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
                    queue.restart_waits(now);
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
        self.answer(hit, R::ask).map(|_| Span::ZERO)
    }

    fn settle(&mut self, hit: Hit, outcome: Outcome) {
        let is_first = !self.queues.contains_key(&hit.slot);
        if outcome == Outcome::Refused {
            return if is_first { self.released.settle(hit, outcome) } else { self.join(hit, outcome) };
        }
        *grown(&mut self.unsettled, hit.slot) += u32::from(self.will_be_corrected(hit));
        if is_first && self.due(hit) == Some(hit.now) {
            return self.release(hit, hit.now);
        }
        self.open.insert(hit.id, Reservation::Waiting);
        self.join(hit, outcome);
    }

    fn wait(&self, hit: Hit) -> Option<Span> {
        self.answer(hit, R::wait)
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
        let Some(reservation) = self.open.remove(&hit.id) else { return };
        self.unsettled[hit.slot] -= u32::from(self.will_be_corrected(hit));
        if let Reservation::Made(made) = reservation {
            let Some((hit, entry)) = settlement(hit, exit, made, self.charges) else { return };
            self.released.post(hit, entry);
        }
        self.queues.entry(hit.slot).and_modify(|queue| queue.restart_waits(hit.now));
    }

    fn has_queued(&self, hit: Hit) -> bool {
        matches!(self.open.get(&hit.id), Some(Reservation::Waiting))
    }

    fn advance(&mut self, hit: Hit, moves: &mut Moves) {
        let Some(mut queue) = self.queues.remove(&hit.slot) else { return };
        if let Some(alarm) = self.drain(&mut queue, hit.now, moves) {
            moves.alarms.extend(Some(alarm).filter(|&alarm| alarm != queue.alarm));
            self.queues.insert(hit.slot, Queue { alarm, ..queue });
        }
    }
}
