//! The event engine written the obvious way: one ordered map, with an event for everything that happens.
//! It shares the rules, the selectors and the random draws with the real one, and nothing else.

mod backend;
mod count;
mod counts;
mod limiter;
mod queued;
mod reservations;
mod router;
mod stage;
mod waiting;

use crate::model::backend::MILLION;
use crate::model::system::{Client, RetryAfter, System};
use crate::run::engine::{Draw, Ending, Try};
use crate::traffic::trace::Trace;
use limiter::PlainLimiter;
use limiter_core::{Decision, Span, Time};
use queued::Queued;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

#[derive(Clone, Copy)]
enum Event {
    Change,
    Completion { attempt: Try, released: Time },
    Turn { attempt: Try, stage: usize },
    Release { attempt: Try, next_stage: usize },
    Reply { attempt: Try, stage: usize },
    Dequeue(Try),
    Timeout(Try),
    Retry(Try),
    Arrival(Try),
}

#[derive(Default, Debug, PartialEq)]
pub(super) struct History {
    /// Each try's replica, its decision, and the place of the limiter that refused it.
    pub decisions: Vec<(Try, u32, Decision, Option<usize>)>,
    pub releases: Vec<(usize, Time)>,
    /// For each request, each time that it ended.
    pub endings: Vec<Vec<(Try, Ending)>>,
}

struct Plain<'a> {
    trace: &'a Trace,
    system: &'a System,
    limiters: Vec<PlainLimiter<'a>>,
    /// By time, kind and number.
    events: BTreeMap<(Time, u8, usize), Event>,
    scheduled: usize,
    /// The replica of every try so far, and the stages that it has passed.
    replicas: BTreeMap<Try, u32>,
    passed: BTreeMap<Try, usize>,
    /// The tries that a client is still waiting for.
    awaited: BTreeSet<Try>,
    /// The last tries that a client has stopped waiting for.
    given_up: BTreeSet<Try>,
    /// What each key has used of its budget.
    spent: BTreeMap<&'a str, u64>,
    waiting: Vec<(waiting::Line, Try, Time)>,
    queued: BTreeMap<Try, Queued>,
    busy: u64,
    queue: VecDeque<(Try, Time)>,
    history: History,
    finished: Vec<Time>,
}

/// Also gives the time at which each request's client had its answer or gave up.
pub(super) fn run(trace: &Trace, system: &System) -> (History, Vec<Time>) {
    let mut plain = Plain {
        trace,
        system,
        limiters: system.limiters.iter().map(|limiter| PlainLimiter::new(limiter, trace, system.replicas)).collect(),
        events: BTreeMap::new(),
        scheduled: 0,
        replicas: BTreeMap::new(),
        passed: BTreeMap::new(),
        awaited: BTreeSet::new(),
        given_up: BTreeSet::new(),
        spent: BTreeMap::new(),
        waiting: Vec::new(),
        queued: BTreeMap::new(),
        busy: 0,
        queue: VecDeque::new(),
        history: History { endings: vec![Vec::new(); trace.requests.len()], ..History::default() },
        finished: vec![Time::MAX; trace.requests.len()],
    };
    for request in 0..trace.requests.len() {
        let sent = trace.requests.time(request);
        plain.schedule(sent, Event::Arrival(Try { sent, request: request as u32, earlier: 0, throttled: false }));
    }
    for (span, _) in system.backend.iter().flat_map(|backend| &backend.during) {
        [span.start, span.end].into_iter().for_each(|time| plain.schedule(trace.origin + time, Event::Change));
    }
    while let Some(((now, ..), event)) = plain.events.pop_first() {
        match event {
            Event::Arrival(attempt) | Event::Retry(attempt) => plain.send(attempt),
            Event::Release { attempt, next_stage } => plain.meet(next_stage, attempt, now),
            Event::Reply { attempt, stage } => plain.line_up(stage, attempt, now),
            Event::Turn { attempt, stage } => plain.take_turn(stage, attempt, now),
            Event::Timeout(attempt) => plain.time_out(attempt, now),
            Event::Completion { attempt, released } => plain.complete(attempt, released, now),
            Event::Change => plain.start_waiting(now),
            Event::Dequeue(attempt) => plain.dequeue(attempt, now),
        }
        plain.advance_queues(now);
    }
    (plain.history, plain.finished)
}

impl<'a> Plain<'a> {
    fn schedule(&mut self, time: Time, event: Event) {
        self.scheduled += 1;
        let (kind, number) = match event {
            Event::Change => (0, self.scheduled),
            Event::Completion { .. } => (1, self.scheduled),
            Event::Turn { .. } => (2, self.scheduled),
            Event::Release { .. } | Event::Reply { .. } | Event::Dequeue(_) => (3, self.scheduled),
            Event::Timeout(_) => (4, self.scheduled),
            Event::Retry(attempt) => (5, attempt.request as usize),
            Event::Arrival(attempt) => (6, attempt.request as usize),
        };
        self.events.insert((time, kind, number), event);
    }

    fn client(&self, attempt: Try) -> &'a Client {
        &self.system.clients[self.trace.requests.source(attempt.request as usize)]
    }

    fn last_stage(&self) -> usize {
        self.system.limiters.last().map_or(0, |limiter| limiter.stage)
    }

    fn send(&mut self, attempt: Try) {
        self.replicas.insert(attempt, router::route(self.trace, self.system, attempt, self.replicas.len()));
        self.awaited.insert(attempt);
        if let Some(timeout) = self.client(attempt).timeout {
            self.schedule(attempt.sent + timeout, Event::Timeout(attempt));
        }
        self.meet(0, attempt, attempt.sent);
    }

    fn ask(&mut self, stage: usize, attempt: Try, now: Time) {
        let hold = match stage::decide(&mut self.limiters, stage, attempt, self.replicas[&attempt], now) {
            Ok(hold) => hold,
            Err((place, decision)) => return self.refuse(attempt, place, decision, now),
        };
        self.passed.insert(attempt, stage + 1);
        if !self.is_queued(attempt) {
            return self.admit(stage, attempt, hold, now);
        }
        self.scheduled += 1;
        self.queued.insert(attempt, Queued { stage, number: self.scheduled, held_until: now + hold, refused_by: None });
    }

    fn dequeue(&mut self, attempt: Try, now: Time) {
        let Queued { stage, refused_by, .. } = self.queued.remove(&attempt).unwrap();
        match refused_by {
            Some(place) => self.refuse(attempt, place, Decision::Exhausted, now),
            None => self.admit(stage, attempt, Span::ZERO, now),
        }
    }

    fn refuse(&mut self, attempt: Try, place: usize, decision: Decision, now: Time) {
        self.history.decisions.push((attempt, self.replicas[&attempt], decision, Some(place)));
        let wait = if let Decision::RetryAfter(wait) = decision { wait } else { Span::ZERO };
        self.end(attempt, Ending::Rejected { too_large: decision == Decision::TooLarge }, now, wait);
    }

    fn admit(&mut self, stage: usize, attempt: Try, hold: Span, now: Time) {
        if stage == self.last_stage() {
            let held = (now + hold).since(attempt.sent);
            let decision = if held.is_zero() { Decision::Accept } else { Decision::Hold(held) };
            self.history.decisions.push((attempt, self.replicas[&attempt], decision, None));
        }
        if hold.is_zero() {
            return self.meet(stage + 1, attempt, now);
        }
        self.schedule(now + hold, Event::Release { attempt, next_stage: stage + 1 });
    }

    fn time_out(&mut self, attempt: Try, now: Time) {
        if self.awaited.remove(&attempt) && !self.retry(attempt, now, Span::ZERO) {
            self.given_up.insert(attempt);
            self.finished[attempt.request as usize] = now;
        }
    }

    fn end(&mut self, attempt: Try, ending: Ending, now: Time, wait: Span) {
        let late = ending.released().map_or(ending, |released| Ending::TimedOut { released });
        let seen = if self.awaited.contains(&attempt) { ending } else { late };
        self.limiters.iter_mut().for_each(|limiter| limiter.leave(attempt, seen, now));
        (0..self.passed.remove(&attempt).unwrap_or(0)).for_each(|stage| self.call_first(stage, attempt, now));
        let last = Try { throttled: attempt.throttled || matches!(ending, Ending::Rejected { .. }), ..attempt };
        if self.given_up.contains(&attempt) {
            self.history.endings[attempt.request as usize].push((last, late));
        } else if self.awaited.remove(&attempt) {
            if let (Ending::Served { .. }, Some(budget)) = (ending, self.client(attempt).retry.budget) {
                *self.spent(attempt) = self.spent(attempt).saturating_sub(budget.earn);
            }
            let is_final = matches!(ending, Ending::Served { .. } | Ending::Rejected { too_large: true });
            if is_final || !self.retry(last, now, wait) {
                self.history.endings[attempt.request as usize].push((last, ending));
                self.finished[attempt.request as usize] = now;
            }
        }
    }

    fn spent(&mut self, attempt: Try) -> &mut u64 {
        self.spent.entry(self.trace.requests.keys.get(attempt.request as usize)).or_default()
    }

    fn retry(&mut self, attempt: Try, now: Time, wait: Span) -> bool {
        let retry = &self.client(attempt).retry;
        let Some(&backoff) = retry.backoffs.get(usize::from(attempt.earlier)) else { return false };
        if let Some(budget) = retry.budget {
            if budget.capacity.saturating_sub(*self.spent(attempt)) < MILLION {
                return false;
            }
            *self.spent(attempt) += MILLION;
        }
        let backoff = retry.jitter.apply(backoff, attempt.seed(self.trace, Draw::Backoff));
        let sent = match retry.retry_after {
            RetryAfter::AtLeast if wait > backoff => now + wait,
            RetryAfter::Instead if wait > Span::ZERO => now + wait,
            _ => now + backoff,
        };
        self.schedule(sent, Event::Retry(Try { sent, earlier: attempt.earlier + 1, ..attempt }));
        true
    }
}
