//! The backend's workers and their queue.

use super::queue::{Event, Sends};
use super::{Draw, Ending, Engine, InFlight, Job, Observer};
use crate::data::column::Numbers;
use crate::data::random::Random;
use crate::model::backend::{Backend, MILLION, Service, ServiceTime};
use crate::model::draws::KnownDraws;
use crate::traffic::trace::Trace;
use limiter_core::{Span, Time};
use std::collections::VecDeque;

pub(super) struct Workers<'a> {
    trace: &'a Trace,
    backend: &'a Backend,
    /// How it serves now, and each request's service time if that is a sum or has been drawn.
    service: &'a Service,
    totals: Option<&'a Numbers>,
    drawn: KnownDraws<'a>,
    busy: u64,
    waiting: VecDeque<Job>,
}

impl<'a> Workers<'a> {
    pub(super) fn new(trace: &'a Trace, backend: &'a Backend) -> Self {
        let (service, drawn) = (&backend.usual, KnownDraws::default());
        let mut workers = Self { trace, backend, service, totals: None, drawn, busy: 0, waiting: VecDeque::new() };
        workers.change(trace.origin);
        workers
    }

    /// When it must be told to [`change`](Self::change).
    pub(super) fn changes(&self) -> impl Iterator<Item = Time> {
        let (laps, edges) = (self.trace.laps, self.backend.during.iter().flat_map(|(span, _)| [span.start, span.end]));
        edges.flat_map(move |time| laps.each(time)).chain(laps.restarts())
    }

    fn change(&mut self, now: Time) {
        self.service = self.backend.at(self.trace.laps.as_written(now));
        match &self.service.time {
            ServiceTime::Sum(sum) => self.totals = Some(self.trace.totals(sum)),
            ServiceTime::Drawn(time) => self.drawn = self.trace.service_times.of(*time, self.trace.requests.len()),
        }
    }

    /// Gives a job to a worker if one is free, and says how long it will take.
    fn start(&mut self, job: &Job) -> Option<Span> {
        if self.service.workers.is_some_and(|workers| self.busy >= workers) {
            return None;
        }
        self.busy += 1;
        let attempt = &job.flight.attempt;
        let time = match &self.service.time {
            ServiceTime::Drawn(time) => {
                let draw = || time.draw(&mut attempt.seed(self.trace, Draw::Service));
                if attempt.earlier == 0 { self.drawn.get_or(attempt.request as usize, draw) } else { draw() }
            }
            ServiceTime::Sum(_) => {
                Span::from_nanos(self.totals.map_or(0, |totals| totals.get(attempt.request as usize))).min(Span::MAX)
            }
        };
        Some(self.service.slowdown.apply(time, self.busy))
    }

    fn has_room_to_wait(&self) -> bool {
        self.service.queue.is_none_or(|room| (self.waiting.len() as u64) < room)
    }

    fn enqueue(&mut self, job: Job) {
        self.waiting.push_back(job);
    }

    /// Frees a job's worker, and gives its answer.
    fn finish(&mut self, Job { flight, released }: Job, now: Time) -> Ending {
        self.busy -= 1;
        let errors = self.service.errors;
        if errors > 0 && flight.attempt.seed(self.trace, Draw::Error).below(MILLION) < errors {
            Ending::Errored { released }
        } else {
            Ending::Served { released, answered: now }
        }
    }

    /// A free worker starts on the job that has waited longest.
    fn take_next(&mut self) -> Option<(Job, Span)> {
        let job = *self.waiting.front()?;
        let time = self.start(&job)?;
        self.waiting.pop_front();
        Some((job, time))
    }
}

impl<O: Observer, S: Sends> Engine<'_, O, S> {
    #[inline(never)]
    pub(super) fn enter_backend(&mut self, flight: InFlight, now: Time) {
        let Some(workers) = &mut self.workers else { return };
        let mut job = Job { flight, released: now };
        if let Some(service_time) = workers.start(&job) {
            self.serve_until(job, now + service_time);
        } else if workers.has_room_to_wait() {
            self.clients.set_timer(&mut job.flight, None, &mut self.queue);
            workers.enqueue(job);
        } else {
            self.end(flight, Ending::Shed { released: now }, now, Span::ZERO);
        }
    }

    fn serve_until(&mut self, mut job: Job, done: Time) {
        self.clients.set_timer(&mut job.flight, Some(done), &mut self.queue);
        self.queue.push(done, Event::Completion(job));
    }

    #[inline(never)]
    pub(super) fn complete(&mut self, job: Job, now: Time) {
        let Some(workers) = &mut self.workers else { return };
        let ending = workers.finish(job, now);
        self.end(job.flight, ending, now, Span::ZERO);
        self.serve_waiting(now);
    }

    #[inline(never)]
    pub(super) fn change_backend(&mut self, now: Time) {
        self.workers.iter_mut().for_each(|workers| workers.change(now));
        self.serve_waiting(now);
    }

    #[inline(always)]
    fn serve_waiting(&mut self, now: Time) {
        while let Some((next, service_time)) = self.workers.as_mut().and_then(Workers::take_next) {
            self.serve_until(next, now + service_time);
        }
    }
}
