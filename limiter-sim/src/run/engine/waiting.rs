//! The waits that come before a stage is asked: for the store, and then for a place under a limit on concurrency.

use super::queue::{Event, Sends};
use super::{Draw, Engine, InFlight, Observer};
use limiter_core::{Span, Time};
use std::collections::VecDeque;

/// The tries in each line that has any, each with the time at which it stops waiting.
pub(super) type Lines = foldhash::HashMap<(usize, usize), VecDeque<(InFlight, Time)>>;

impl<O: Observer, S: Sends> Engine<'_, O, S> {
    /// Brings a try to its next stage.
    #[inline(never)]
    pub(super) fn approach(&mut self, mut flight: InFlight, now: Time) {
        let seed = flight.attempt.seed(self.trace, Draw::Store);
        let Some(delay) = self.stack.delay(&flight, now, seed) else { return self.line_up(flight, now) };
        self.clients.set_timer(&mut flight, Some(now + delay), &mut self.queue);
        self.queue.push(now + delay, Event::Reply(flight));
    }

    #[inline(never)]
    pub(super) fn line_up(&mut self, mut flight: InFlight, now: Time) {
        let line = self.stack.line(flight.stages_passed, &flight, now);
        let Some(line) = line.filter(|line| line.is_full || self.lines.contains_key(&line.id)) else {
            return self.ask_stage(flight, now);
        };
        self.clients.set_timer(&mut flight, None, &mut self.queue);
        self.lines.entry(line.id).or_default().push_back((flight, now + line.longest_wait));
        self.queue.push(now + line.longest_wait, Event::Turn(flight));
    }

    /// A try that is first in its line goes on if there is a place. If its time is up it goes on to be refused.
    #[inline(never)]
    pub(super) fn take_turn(&mut self, flight: InFlight, now: Time) {
        let Some(line) = self.stack.line(flight.stages_passed, &flight, now) else { return };
        let Some(waiting) = self.lines.get_mut(&line.id) else { return };
        let goes_on =
            |(first, until): &mut (InFlight, Time)| first.attempt == flight.attempt && (!line.is_full || *until <= now);
        if waiting.pop_front_if(goes_on).is_some() {
            if waiting.is_empty() {
                self.lines.remove(&line.id);
            }
            self.call_first(line.id, now);
            self.ask_stage(flight, now);
        }
    }

    /// Offers the places that a try has given up.
    pub(super) fn offer_places(&mut self, left: &InFlight, now: Time) {
        for stage in 0..left.stages_passed {
            if let Some(line) = self.stack.line(stage, left, now) {
                self.call_first(line.id, now);
            }
        }
    }

    fn call_first(&mut self, line: (usize, usize), now: Time) {
        if let Some(&(first, _)) = self.lines.get(&line).and_then(VecDeque::front) {
            self.queue.push(now, Event::Turn(first));
        }
    }

    fn ask_stage(&mut self, mut flight: InFlight, now: Time) {
        let hold = match self.stack.admit_to_next(&mut flight, now) {
            Ok(hold) => hold,
            Err(place) => return self.refuse(flight, place, now),
        };
        match self.stack.queues_joined(&flight, now) {
            0 => self.go_on(flight, hold, now),
            queues => self.wait_in_queues(flight, hold, queues, now),
        }
    }

    /// Takes a try on from a stage that has admitted it.
    pub(super) fn go_on(&mut self, flight: InFlight, hold: Span, now: Time) {
        if hold.is_zero() && !self.stack.is_passed_by(&flight) {
            self.approach(flight, now);
        } else {
            self.pass(flight, hold, now);
        }
    }
}
