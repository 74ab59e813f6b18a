//! The clients: how long they wait for an answer, and when they try again.

use super::queue::{Event, Queue, Sends};
use super::state::TryId;
use super::{Draw, Ending, InFlight, Try};
use crate::model::backend::MILLION;
use crate::model::system::{Budget, Client, RetryAfter, System};
use crate::traffic::trace::Trace;
use limiter_core::{Span, Time};

pub(super) struct Clients<'a> {
    trace: &'a Trace,
    clients: &'a [Client],
    /// Whether any heeds the wait that a limiter names.
    pub(super) read_waits: bool,
    /// The tries in flight that have a timer, until a retry takes their place.
    timers: foldhash::HashMap<TryId, Timer>,
    /// What each key lacks of a whole budget of retries. It is empty if no client has a budget.
    spent: Vec<u64>,
}

enum Timer {
    Running,
    /// It has run out on a request's last try.
    Expired,
}

impl<'a> Clients<'a> {
    pub(super) fn new(trace: &'a Trace, system: &'a System) -> Self {
        let has_budgets = system.clients.iter().any(|client| client.retry.budget.is_some());
        let spent = vec![0; if has_budgets { trace.requests.keys.names.len() } else { 0 }];
        let read_waits = system.clients.iter().any(|client| client.retry.retry_after != RetryAfter::Ignored);
        Self { trace, clients: &system.clients, read_waits, timers: Default::default(), spent }
    }

    #[inline(always)]
    fn of(&self, attempt: &Try) -> &'a Client {
        &self.clients[self.trace.requests.source(attempt.request as usize)]
    }

    pub(super) fn has_timed_out(&self, attempt: &Try, now: Time) -> bool {
        self.of(attempt).timeout.is_some_and(|timeout| attempt.sent + timeout < now)
    }

    /// Queues a try's timeout, unless its `next_event` is sure to come first. That spares most tries a timer.
    /// Where tries share a budget the order of their timeouts matters, so those are all queued as they are sent.
    #[inline]
    pub(super) fn set_timer(&mut self, flight: &mut InFlight, next_event: Option<Time>, queue: &mut Queue<impl Sends>) {
        let Some(timeout) = self.of(&flight.attempt).timeout else { return };
        let deadline = flight.attempt.sent + timeout;
        if !flight.has_timer && (next_event.is_none_or(|next| deadline < next) || !self.spent.is_empty()) {
            flight.has_timer = true;
            self.timers.insert(flight.attempt.id(), Timer::Running);
            queue.push(deadline, Event::Timeout(flight.attempt));
        }
    }

    pub(super) fn time_out(&mut self, attempt: Try, now: Time, queue: &mut Queue<impl Sends>) {
        let is_unanswered = self.stop_timer(attempt.id()).is_some();
        if is_unanswered && !self.retry(attempt, now, Span::ZERO, queue) {
            self.timers.insert(attempt.id(), Timer::Expired);
            queue.sends.finish(&attempt, now);
        }
    }

    /// Tells a client how its try ended. Gives the request's last try and its ending, if this was the last.
    #[inline(always)]
    pub(super) fn answer(
        &mut self,
        flight: InFlight,
        ending: Ending,
        now: Time,
        wait: Span,
        queue: &mut Queue<impl Sends>,
    ) -> Option<(Try, Ending)> {
        let timer = if flight.has_timer { self.stop_timer(flight.attempt.id())? } else { Timer::Running };
        let throttled = flight.attempt.throttled || ending.released().is_none();
        let attempt = Try { throttled, ..flight.attempt };
        match (timer, ending) {
            (Timer::Expired, _) => {
                return Some((attempt, ending.released().map_or(ending, |released| Ending::TimedOut { released })));
            }
            (_, Ending::Rejected { too_large: false } | Ending::Shed { .. } | Ending::Errored { .. })
                if self.retry(attempt, now, wait, queue) =>
            {
                return None;
            }
            (_, Ending::Served { .. }) if !self.spent.is_empty() => {
                self.earn(attempt.request, self.of(&attempt).retry.budget)
            }
            (Timer::Running, _) => {}
        }
        queue.sends.finish(&attempt, now);
        Some((attempt, ending))
    }

    fn spent_by(&mut self, request: u32) -> &mut u64 {
        &mut self.spent[self.trace.requests.keys.id(request as usize) as usize]
    }

    #[inline(never)]
    fn earn(&mut self, served: u32, budget: Option<Budget>) {
        let earned = budget.map_or(0, |budget| budget.earn);
        let spent = self.spent_by(served);
        *spent = spent.saturating_sub(earned);
    }

    /// Takes one retry from a key's budget, if it has one left.
    #[inline(never)]
    fn spend(&mut self, failed: u32, budget: Budget) -> bool {
        let spent = self.spent_by(failed);
        let is_affordable = *spent + MILLION <= budget.capacity;
        *spent += if is_affordable { MILLION } else { 0 };
        is_affordable
    }

    #[inline(never)]
    fn stop_timer(&mut self, id: TryId) -> Option<Timer> {
        self.timers.remove(&id)
    }

    /// Queues the try after one that has just failed, and says whether there is one. The limiter named `wait`.
    #[inline(always)]
    fn retry(&mut self, failed: Try, now: Time, wait: Span, queue: &mut Queue<impl Sends>) -> bool {
        let retry = &self.of(&failed).retry;
        let Some(&backoff) = retry.backoffs.get(usize::from(failed.earlier)) else { return false };
        let backoff = retry.jitter.apply(backoff, failed.seed(self.trace, Draw::Backoff));
        let sent = now + retry.retry_after.apply(backoff, wait);
        if sent > Time::MAX || retry.budget.is_some_and(|budget| !self.spend(failed.request, budget)) {
            return false;
        }
        queue.sends.push(Try { sent, earlier: failed.earlier + 1, ..failed });
        true
    }
}
