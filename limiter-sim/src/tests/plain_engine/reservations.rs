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
    /// When it would be released at best, unless it has been refused.
    at_best: Option<Time>,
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
        self.waiting.iter_mut().filter(|each| each.call.allowance == *allowance).for_each(|each| each.call.now = now);
    }

    fn due(&self, call: &Call) -> Option<Time> {
        let count = &self.counts[&call.allowance];
        let hold = count.ask(call.now, call.cost);
        Some(call.now + hold.or_else(|| Some(count.wait(call.now, call.cost)? + self.longest()))?)
    }

    pub(super) fn join(&mut self, call: &Call, at_best: Option<Time>) {
        self.counts.entry(call.allowance.clone()).or_insert_with(|| count::start(self.model, &self.options, call.now));
        self.waiting.push(Waiting { call: call.clone(), deadline: call.now + self.longest(), at_best });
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
        let end = |each: &Waiting| match each.at_best {
            Some(_) => self.due(&each.call).unwrap_or(Time::MAX).min(each.deadline),
            None => each.call.now,
        };
        firsts.into_values().map(|(each, place)| (end(each), place)).min()
    }

    /// Moves a try, and says whether it was released, unless it had been refused. One that gives up has yet to leave.
    pub(super) fn take(&mut self, place: usize, now: Time) -> Option<(Call, bool)> {
        let (call, is_refused) = (self.waiting[place].call.clone(), self.waiting[place].at_best.is_none());
        if !is_refused && self.due(&call) != Some(now) {
            return Some((call, false));
        }
        self.waiting.remove(place);
        self.change(&call, Change::Settle(if is_refused { Outcome::Refused } else { Outcome::Admitted }), call.cost);
        self.made.extend((!is_refused).then(|| (call.attempt, (call.clone(), now))));
        (!is_refused).then_some((call, true))
    }

    /// If the try was still waiting, gives its call and when it would have been released at best.
    pub(super) fn leave(&mut self, attempt: Try, is_settled: bool, now: Time) -> Option<(Call, Time)> {
        if let Some((call, charged)) = self.made.remove(&attempt).filter(|it| is_settled && it.0.cost != it.0.charge) {
            let change =
                if call.charge > call.cost { Change::Record(Outcome::Admitted) } else { Change::Refund { charged } };
            self.change(&Call { now, ..call.clone() }, change, call.charge.abs_diff(call.cost));
            self.restart_waits(&call.allowance, now);
        }
        let waiting = self.waiting.iter_mut().find(|each| each.call.attempt == attempt)?;
        let (call, at_best) = (Call { now, ..waiting.call.clone() }, waiting.at_best.take()?);
        self.restart_waits(&call.allowance, now);
        Some((call, at_best))
    }
}
