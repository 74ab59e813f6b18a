//! The counts of one limiter, which makes every sync when it is due.

use super::count::{self, Change, Count, Ruled};
use super::limiter::{Allowance, Call};
use super::reservations::Reservations;
use crate::model::limiter::Model;
use crate::model::options::Options;
use crate::run::engine::{Ending, Try};
use limiter_core::{AdaptiveState, Nginx, Outcome, Sample, Span, Time};
use std::any::Any;
use std::collections::BTreeMap;

pub(super) struct Counts {
    model: Model,
    options: Options,
    pub copies: u32,
    origin: Time,
    counts: BTreeMap<Allowance, Box<dyn Count>>,
    store: BTreeMap<Vec<String>, Box<dyn Count>>,
    unsent: Vec<(Allowance, Change, Time, u64)>,
    syncs: u64,
    /// What an nginx zone holds, the least recently used first.
    zone: Vec<Allowance>,
    bans: BTreeMap<Allowance, Time>,
    limits: BTreeMap<Allowance, AdaptiveState>,
    /// Each with its release, and what was in flight once it was admitted.
    in_flight: BTreeMap<Try, (Call, Time, u64)>,
    /// These keep their own counts.
    pub reservations: Option<Reservations>,
}

impl Counts {
    pub(super) fn new(model: Model, options: Options, copies: u32, origin: Time) -> Self {
        let (counts, store, bans, limits, in_flight) = Default::default();
        let (unsent, zone) = Default::default();
        let reservations = options.queues_reservations(model).then(|| Reservations::new(model, options.clone()));
        Self {
            model,
            options,
            copies,
            origin,
            counts,
            store,
            unsent,
            syncs: 0,
            zone,
            bans,
            limits,
            in_flight,
            reservations,
        }
    }

    pub(super) fn sync_until(&mut self, now: Time) {
        let (Some(period), copies) = (self.options.sync, u64::from(self.copies)) else { return };
        while let due = Span::from_nanos(period.nanos() * self.syncs / copies)
            && self.origin + due <= now
        {
            let replica = (self.syncs % copies) as u32;
            self.syncs += 1;
            if self.options.outage.as_ref().is_some_and(|outage| outage.during.contains(&due)) {
                continue;
            }
            for ((_, key), change, time, cost) in self.unsent.extract_if(.., |entry| entry.0.0 == replica) {
                let stored = self.store.entry(key).or_insert_with(|| count::start(self.model, &self.options, time));
                stored.change(change, time, cost);
            }
            self.counts.extend(self.store.iter().map(|(key, stored)| ((replica, key.clone()), stored.copy())));
        }
    }

    fn count(&self, call: &Call) -> Box<dyn Count> {
        let known = self.counts.get(&call.allowance);
        known.map_or_else(|| count::start(self.model, &self.options, call.now), |count| count.copy())
    }

    fn change(&mut self, call: &Call, change: Change, cost: u64) {
        let mut count = self.count(call);
        count.change(change, call.now, cost);
        self.counts.insert(call.allowance.clone(), count);
        self.unsent.extend(self.options.sync.map(|_| (call.allowance.clone(), change, call.now, cost)));
    }

    fn ban_left(&self, call: &Call) -> Span {
        self.bans.get(&call.allowance).map_or(Span::ZERO, |end| end.since(call.now))
    }

    fn load(&self, call: &Call) -> u64 {
        self.in_flight.values().filter(|(other, ..)| other.allowance == call.allowance).map(|each| each.0.cost).sum()
    }

    fn hold(&self, call: &Call) -> Option<Span> {
        if let Some(queue) = &self.reservations {
            return queue.foresee(call).map_or(queue.may_join(call), |count| count.ask(call.now, call.cost));
        }
        let Model::Adaptive(rule) = self.model else { return self.count(call).ask(call.now, call.cost) };
        let limit = self.limits.get(&call.allowance).unwrap_or(&rule.start()).limit();
        (call.cost == 0 || self.load(call) + call.cost <= limit).then_some(Span::ZERO)
    }

    pub(super) fn is_full(&self, call: &Call) -> bool {
        self.ban_left(call).is_zero() && self.hold(call).is_none()
    }

    pub(super) fn ask(&mut self, call: &Call) -> Option<Span> {
        if !self.ban_left(call).is_zero() {
            return None;
        }
        if let Model::Nginx(rule) = self.model {
            self.look_up_in_zone(&rule, call);
        }
        let hold = self.hold(call);
        if let Some(ban) = self.options.ban.filter(|_| hold.is_none()) {
            self.settle(call, Outcome::Refused);
            self.bans.insert(call.allowance.clone(), call.now + ban);
        }
        hold.map(|hold| if self.reservations.is_some() { Span::ZERO } else { hold })
    }

    /// Makes the moves in the queue that are due. Gives each try that was waiting, and whether it is released.
    pub(super) fn advance(&mut self, now: Time) -> Vec<(Try, bool)> {
        let mut moved = Vec::new();
        while let Some(queue) = &mut self.reservations
            && let Some((_, place)) = queue.next().filter(|&(time, _)| time <= now)
        {
            let Some((call, is_released)) = queue.take(place, now) else { continue };
            moved.push((call.attempt, is_released));
            if !is_released {
                self.leave(call.attempt, Ending::Rejected { too_large: false }, now);
                let ban = self.options.ban.filter(|_| self.ban_left(&Call { now, ..call.clone() }).is_zero());
                self.bans.extend(ban.map(|ban| (call.allowance, now + ban)));
            }
        }
        moved
    }

    pub(super) fn settle(&mut self, call: &Call, outcome: Outcome) {
        if self.ban_left(call).is_zero()
            && let Some(queue) = &mut self.reservations
        {
            return queue.join(call, outcome);
        }
        let hold = self.hold(call).filter(|_| outcome == Outcome::Admitted);
        if let Some(hold) = hold {
            self.in_flight.insert(call.attempt, (call.clone(), call.now + hold, self.load(call) + call.cost));
        } else if matches!(self.model, Model::Nginx(_)) || !self.ban_left(call).is_zero() {
            return;
        }
        let is_recorded = self.options.sync.is_some() || self.options.reserve.is_some();
        self.change(call, if is_recorded { Change::Record(outcome) } else { Change::Settle(outcome) }, call.cost);
    }

    pub(super) fn wait(&self, call: &Call) -> Option<Span> {
        let wait = |count: Box<dyn Count>| count.wait(call.now, call.cost);
        let wait = match &self.reservations {
            Some(queue) => queue.foresee(call).map_or(queue.may_join(call), wait),
            None => wait(self.count(call)),
        };
        Some(wait?.max(self.ban_left(call)))
    }

    pub(super) fn leave(&mut self, attempt: Try, ending: Ending, now: Time) {
        let is_settled = ending.released().is_some();
        self.reservations.iter_mut().for_each(|queue| queue.leave(attempt, is_settled, now));
        let Some((admitted, charged, in_flight)) = self.in_flight.remove(&attempt) else { return };
        let call = Call { now, ..admitted.clone() };
        if let Model::Adaptive(rule) = self.model {
            let is_dropped = !matches!(ending, Ending::Served { .. });
            let state = self.limits.entry(call.allowance.clone()).or_insert(rule.start());
            rule.update(state, Sample { latency: now.since(admitted.now), in_flight, is_dropped });
        }
        if self.model.is_concurrency() {
            self.change(&call, Change::Refund { charged }, call.cost);
        } else if is_settled && call.charge > call.cost {
            self.change(&call, Change::Record(Outcome::Admitted), call.charge - call.cost);
        } else if is_settled && call.charge < call.cost {
            self.change(&call, Change::Refund { charged }, call.cost - call.charge);
        }
    }

    /// Before nginx adds a key, it drops up to two stale ones from the old end of its replica's zone.
    fn look_up_in_zone(&mut self, rule: &Nginx, call: &Call) {
        if !self.counts.contains_key(&call.allowance) {
            let oldest = self.zone.iter().filter(|known| known.0 == call.allowance.0).take(2);
            let is_stale = |known: &&Allowance| {
                let count: &dyn Any = &*self.counts[*known];
                rule.is_stale(&count.downcast_ref::<Ruled<Nginx>>().unwrap().state, call.now)
            };
            for stale in oldest.take_while(is_stale).cloned().collect::<Vec<_>>() {
                self.counts.remove(&stale);
                self.zone.retain(|known| *known != stale);
            }
            self.counts.insert(call.allowance.clone(), self.count(call));
        }
        self.zone.retain(|known| *known != call.allowance);
        self.zone.push(call.allowance.clone());
    }
}
