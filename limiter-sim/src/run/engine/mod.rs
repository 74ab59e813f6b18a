//! The event engine, which runs any system one event at a time. Nothing is known before it happens.
//!
//! A try is sent, meets each stage of the stack, perhaps with a hold after each, and is served by the backend.
//! [`queue`] has the order of events at one instant.

mod backend;
mod calendar;
mod charges;
mod client;
mod concurrency;
mod connections;
mod flight;
mod member;
mod meter;
mod nginx_zone;
mod observer;
mod options;
mod peak;
mod pools;
mod queue;
mod queued;
mod router;
mod spans;
mod stack;
mod stage;
pub(super) mod state;
mod waiting;
mod zone;

pub(crate) use flight::{Draw, Try};
pub(crate) use meter::Meter;
pub(crate) use observer::{Answer, Ending, Observer};
pub(crate) use peak::Peak;
pub(crate) use pools::with_workers;
pub(super) use router::first_routes;
pub(crate) use spans::Spans;
pub(crate) use stack::Stack;
pub(super) use zone::Zones;

use crate::model::system::{Client, Route, System};
use crate::run::metric::Tally;
use crate::traffic::trace::{Trace, Usage};
use backend::Workers;
use calendar::Calendar;
use client::Clients;
use flight::{InFlight, Job};
use limiter_core::{Decision, Rule, Span, Time};
use queue::{Event, Queue, Sends};
use router::Router;
use state::Exit;

struct Engine<'a, O, S> {
    trace: &'a Trace,
    queue: Queue<S>,
    clients: Clients<'a>,
    router: Router<'a>,
    stack: Stack<'a>,
    lines: waiting::Lines,
    queued: queued::Queued,
    workers: Option<Workers<'a>>,
    observer: O,
}

/// Follows every request of `trace` to its end.
pub(crate) fn run<O: Observer>(trace: &Trace, system: &System, observer: O) -> O {
    run_stack(trace, system, Stack::new(trace, system), Calendar::new(trace, system), observer).0
}

/// Measures one rule, with clients that never retry and no backend. Gives a tally for each of [`Trace::views`].
pub(crate) fn run_rule(trace: &Trace, usage: Usage, rule: impl Rule) -> Vec<Tally> {
    let clients = vec![Client::default(); trace.sources.len()];
    let system = System { limiters: Vec::new(), clients, replicas: 1, route: Route::Random, backend: None };
    let (stack, meter) = (Stack::of_rule(trace, usage, rule), Meter::for_limiters(trace, &system, 1));
    run_stack(trace, &system, stack, Calendar::new(trace, &system), meter).0.finish()
}

fn run_stack<'a, O: Observer, S: Sends>(
    trace: &'a Trace,
    system: &'a System,
    stack: Stack<'a>,
    sends: S,
    observer: O,
) -> (O, S) {
    let mut engine = Engine {
        trace,
        queue: Queue::new(sends),
        clients: Clients::new(trace, system),
        router: Router::new(trace, system),
        stack,
        lines: Default::default(),
        queued: Default::default(),
        workers: system.backend.as_ref().map(|backend| Workers::new(trace, backend)),
        observer,
    };
    engine.workers.iter().flat_map(Workers::changes).for_each(|time| engine.queue.push(time, Event::Change));
    loop {
        while let Some(attempt) = engine.queue.pop_send() {
            engine.send(attempt);
        }
        let Some((now, event)) = engine.queue.pop() else { return (engine.observer, engine.queue.sends) };
        engine.handle(event, now);
    }
}

impl<O: Observer, S: Sends> Engine<'_, O, S> {
    #[inline(always)]
    fn handle(&mut self, event: Event, now: Time) {
        match event {
            Event::Change => self.change_backend(now),
            Event::Completion(job) => self.complete(job, now),
            Event::Advance(flight) => self.advance(flight, now),
            Event::Turn(flight) => self.take_turn(flight, now),
            Event::Release(flight) => self.release(flight, now),
            Event::Reply(flight) => self.line_up(flight, now),
            Event::Dequeue(flight) => self.dequeue(flight, now),
            Event::Timeout(attempt) => self.clients.time_out(attempt, now, &mut self.queue),
        }
    }

    #[inline(always)]
    fn send(&mut self, attempt: Try) {
        self.observer.sent(&attempt);
        let replica = self.router.route(&attempt);
        self.ask_stack(InFlight { attempt, replica, stages_passed: 0, has_timer: false }, attempt.sent);
    }

    /// Takes a try as far through the stack as it gets now.
    #[inline(always)]
    fn ask_stack(&mut self, mut flight: InFlight, now: Time) {
        if self.stack.has_waits {
            return self.approach(flight, now);
        }
        match self.stack.admit(&mut flight, now) {
            Ok(hold) => self.pass(flight, hold, now),
            Err(place) => self.refuse(flight, place, now),
        }
    }

    /// A try has been admitted by the last stage, or by one that holds it.
    #[inline(always)]
    fn pass(&mut self, flight: InFlight, hold: Span, now: Time) {
        if self.stack.is_passed_by(&flight) {
            let answer = Answer::admitted(now.since(flight.attempt.sent) + hold, now);
            self.observer.decided(&flight.attempt, answer, &self.stack, flight.replica);
        }
        if hold.is_zero() { self.forward(flight, now) } else { self.hold(flight, now + hold) }
    }

    /// A try's next stage has refused it, first by the limiter at `place`.
    #[inline(always)]
    fn refuse(&mut self, flight: InFlight, place: usize, now: Time) {
        if O::READS_WAITS || self.clients.read_waits || self.stack.can_be_too_large {
            self.refuse_with_reason(flight, place, now);
        } else {
            self.reject(flight, place, Decision::RetryAfter(Span::ZERO), now);
        }
    }

    #[inline(never)]
    fn refuse_with_reason(&mut self, flight: InFlight, place: usize, now: Time) {
        let with_wait = O::READS_WAITS || self.clients.read_waits;
        self.reject(flight, place, self.stack.explain(&flight, now, with_wait), now);
    }

    #[inline(always)]
    fn reject(&mut self, flight: InFlight, place: usize, decision: Decision, now: Time) {
        let answer = Answer { decision, refused_by: Some(place), time: now };
        self.observer.decided(&flight.attempt, answer, &self.stack, flight.replica);
        let wait = if let Decision::RetryAfter(wait) = decision { wait } else { Span::ZERO };
        self.end(flight, Ending::Rejected { too_large: decision == Decision::TooLarge }, now, wait);
    }

    /// This and the other rarer steps stay out of line, which keeps the loop over plain tries small.
    #[inline(never)]
    fn hold(&mut self, mut flight: InFlight, release: Time) {
        self.clients.set_timer(&mut flight, Some(release), &mut self.queue);
        self.queue.push(release, Event::Release(flight));
    }

    #[inline(never)]
    fn release(&mut self, flight: InFlight, now: Time) {
        if self.stack.is_passed_by(&flight) { self.forward(flight, now) } else { self.ask_stack(flight, now) }
    }

    /// Hands a try that has passed every stage to the backend.
    #[inline(always)]
    fn forward(&mut self, flight: InFlight, now: Time) {
        self.observer.released(flight.attempt.request as usize, now);
        if self.workers.is_some() {
            self.enter_backend(flight, now);
        } else {
            self.end(flight, Ending::Served { released: now, answered: now }, now, Span::ZERO);
        }
    }

    #[inline(never)]
    fn leave_stack(&mut self, flight: InFlight, ending: Ending, now: Time) {
        let exit = match ending {
            Ending::Rejected { .. } => Exit::Refused,
            Ending::Served { .. } if !self.clients.has_timed_out(&flight.attempt, now) => Exit::Served,
            _ => Exit::Failed,
        };
        self.stack.leave(&flight, now, exit);
        if !self.lines.is_empty() {
            self.offer_places(&flight, now);
        }
        if self.stack.queues_reservations {
            self.queue.push(now, Event::Advance(flight));
        }
    }

    /// A try leaves the system. `wait` is what a limiter that refused it names.
    #[inline(always)]
    fn end(&mut self, flight: InFlight, ending: Ending, now: Time, wait: Span) {
        if self.stack.follows_tries {
            self.leave_stack(flight, ending, now);
        }
        self.observer.left(ending, now, &self.stack);
        if let Some((last, ending)) = self.clients.answer(flight, ending, now, wait, &mut self.queue) {
            self.observer.ended(&last, ending);
        }
    }
}
