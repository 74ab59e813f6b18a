//! The tries that a stage has admitted, and that wait in its queues until their reservations fit.

use super::queue::{Event, Sends, Ticket};
use super::state::TryId;
use super::{Engine, InFlight, Observer};
use limiter_core::{Decision, Span, Time};

pub(super) type Queued = foldhash::HashMap<TryId, QueuedTry>;

pub(super) struct QueuedTry {
    flight: InFlight,
    /// Its place among the releases of whichever instant it goes on at.
    ticket: Ticket,
    /// When the holds of the stage's other limiters are over.
    held_until: Time,
    /// How many have yet to release it.
    queues: usize,
    /// The first limiter in whose queue it has waited too long.
    refused_by: Option<usize>,
}

impl<O: Observer, S: Sends> Engine<'_, O, S> {
    pub(super) fn wait_in_queues(&mut self, mut flight: InFlight, hold: Span, queues: usize, now: Time) {
        self.clients.set_timer(&mut flight, None, &mut self.queue);
        let (ticket, held_until) = (self.queue.ticket(), now + hold);
        self.queued.insert(flight.attempt.id(), QueuedTry { flight, ticket, held_until, queues, refused_by: None });
        self.queue.push(now, Event::Advance(flight));
    }

    #[inline(never)]
    pub(super) fn advance(&mut self, flight: InFlight, now: Time) {
        for (place, moves) in self.stack.advance(&flight, now) {
            moves.alarms.into_iter().for_each(|alarm| self.queue.push(alarm, Event::Advance(flight)));
            for id in moves.released {
                let queued = self.queued.get_mut(&id).expect("a queue holds only tries that wait");
                queued.queues -= 1;
                if queued.queues == 0 {
                    self.queue.push_with(queued.ticket, now.max(queued.held_until), Event::Dequeue(queued.flight));
                }
            }
            for id in moves.refused {
                let queued = self.queued.get_mut(&id).expect("a queue holds only tries that wait");
                if queued.refused_by.is_none() {
                    self.queue.push_with(queued.ticket, now, Event::Dequeue(queued.flight));
                }
                queued.refused_by = Some(queued.refused_by.map_or(place, |other| other.min(place)));
            }
        }
    }

    /// A refusal names no wait, as nothing knows when the refunds will come.
    #[inline(never)]
    pub(super) fn dequeue(&mut self, flight: InFlight, now: Time) {
        match self.queued.remove(&flight.attempt.id()).and_then(|queued| queued.refused_by) {
            Some(place) => self.reject(flight, place, Decision::Exhausted, now),
            None => self.go_on(flight, Span::ZERO, now),
        }
    }
}
