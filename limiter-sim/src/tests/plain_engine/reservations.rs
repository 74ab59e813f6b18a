//! One limiter's queue for reservations, which looks through all that wait to find the next to move.

use super::count::{self, Change, Count};
use super::limiter::{Allowance, Call};
use crate::model::limiter::Model;
use crate::model::options::Options;
use crate::run::engine::Try;
use limiter_core::{Outcome, Span, Time};
use std::collections::BTreeMap;

pub(super) struct Reservations {
    model: Model,
    options: Options,
    /// Of the tries that have left the queue.
    counts: BTreeMap<Allowance, Box<dyn Count>>,
    waiting: Vec<Waiting>,
    made: BTreeMap<Try, (Call, Time)>,
}

struct Waiting {
    /// Its time moves up with each change to its count.
    call: Call,
    deadline: Time,
    /// Whether it has yet to be refused.
    outcome: Outcome,
    /// Whether its release, or that of one behind it, may move.
    is_in_doubt: bool,
}

impl Reservations {
    pub(super) fn new(model: Model, options: Options) -> Self {
        Self { model, options, counts: BTreeMap::new(), waiting: Vec::new(), made: BTreeMap::new() }
    }

    fn longest(&self) -> Span {
        self.options.queue.unwrap_or(self.model.longest_hold())
    }

    fn change(&mut self, call: &Call, change: Change, cost: u64) {
        self.counts.get_mut(&call.allowance).unwrap().change(change, call.now, cost);
    }

    fn restart_waits(&mut self, allowance: &Allowance, now: Time) {
        for each in self.waiting.iter_mut().filter(|each| each.call.allowance == *allowance) {
            (each.call.now, each.is_in_doubt) = (now, true);
        }
    }

    /// The count once all that wait are in it, unless that is in doubt.
    pub(super) fn foresee(&self, call: &Call) -> Option<Box<dyn Count>> {
        if self.made.values().any(|(made, _)| made.allowance == call.allowance && made.cost != made.charge) {
            return None;
        }
        let known = self.counts.get(&call.allowance);
        let mut count = known.map_or_else(|| count::start(self.model, &self.options, call.now), |count| count.copy());
        for each in self.waiting.iter().filter(|each| each.call.allowance == call.allowance) {
            if each.is_in_doubt {
                return None;
            }
            count.change(Change::Settle(each.outcome), each.call.now, each.call.cost);
        }
        Some(count)
    }

    /// What a try is told while its wait is in doubt.
    pub(super) fn may_join(&self, call: &Call) -> Option<Span> {
        let largest = self.model.largest_cost().filter(|_| !self.options.overdraft);
        largest.is_none_or(|largest| call.cost <= largest).then_some(Span::ZERO)
    }

    fn due(&self, call: &Call) -> Option<Time> {
        let count = &self.counts[&call.allowance];
        let hold = count.ask(call.now, call.cost);
        Some(call.now + hold.or_else(|| Some(count.wait(call.now, call.cost)? + self.longest()))?)
    }

    pub(super) fn join(&mut self, call: &Call, outcome: Outcome) {
        let is_in_doubt = self.foresee(call).is_none() || outcome == Outcome::Admitted && call.cost != call.charge;
        self.counts.entry(call.allowance.clone()).or_insert_with(|| count::start(self.model, &self.options, call.now));
        self.waiting.push(Waiting { call: call.clone(), deadline: call.now + self.longest(), outcome, is_in_doubt });
        if self.next().is_some_and(|(time, place)| (time, place) == (call.now, self.waiting.len() - 1)) {
            self.take(self.waiting.len() - 1, call.now);
        }
    }

    pub(super) fn has(&self, attempt: Try) -> bool {
        self.waiting.iter().any(|each| each.call.attempt == attempt)
    }

    /// The time of the next move, and the place of the try that makes it.
    pub(super) fn next(&self) -> Option<(Time, usize)> {
        let mut firsts = BTreeMap::new();
        for (place, each) in self.waiting.iter().enumerate() {
            firsts.entry(&each.call.allowance).or_insert((each, place));
        }
        let end = |each: &Waiting| match each.outcome {
            Outcome::Admitted => self.due(&each.call).unwrap_or(Time::MAX).min(each.deadline),
            Outcome::Refused => each.call.now,
        };
        firsts.into_values().map(|(each, place)| (end(each), place)).min()
    }

    /// Moves a try, and says whether it was released, unless it had been refused. One that gives up has yet to leave.
    pub(super) fn take(&mut self, place: usize, now: Time) -> Option<(Call, bool)> {
        let (call, is_refused) = (self.waiting[place].call.clone(), self.waiting[place].outcome == Outcome::Refused);
        if !is_refused && self.due(&call) != Some(now) {
            return Some((call, false));
        }
        self.waiting.remove(place);
        self.change(&call, Change::Settle(if is_refused { Outcome::Refused } else { Outcome::Admitted }), call.cost);
        self.made.extend((!is_refused).then(|| (call.attempt, (call.clone(), now))));
        (!is_refused).then_some((call, true))
    }

    pub(super) fn leave(&mut self, attempt: Try, is_settled: bool, now: Time) {
        if let Some((call, charged)) = self.made.remove(&attempt).filter(|it| is_settled && it.0.cost != it.0.charge) {
            let change =
                if call.charge > call.cost { Change::Record(Outcome::Admitted) } else { Change::Refund { charged } };
            self.change(&Call { now, ..call.clone() }, change, call.charge.abs_diff(call.cost));
            self.restart_waits(&call.allowance, now);
        }
        let is_waiting = |each: &&mut Waiting| each.call.attempt == attempt && each.outcome == Outcome::Admitted;
        if let Some(waiting) = self.waiting.iter_mut().find(is_waiting) {
            waiting.outcome = Outcome::Refused;
            let allowance = waiting.call.allowance.clone();
            self.restart_waits(&allowance, now);
        }
    }
}
