//! The tries that wait for their reservations. Every queue is looked at before every event.

use super::reservations::Reservations;
use super::{Event, Plain};
use crate::run::engine::Try;
use limiter_core::Time;

pub(super) struct Queued {
    pub stage: usize,
    /// That of the event that would have ended a hold.
    pub number: usize,
    pub held_until: Time,
    pub refused_by: Option<usize>,
}

impl Plain<'_> {
    fn queues(&mut self) -> impl Iterator<Item = &Reservations> {
        self.limiters.iter_mut().flat_map(|plain| plain.all_counts()).filter_map(|counts| counts.reservations.as_ref())
    }

    pub(super) fn is_queued(&mut self, attempt: Try) -> bool {
        self.queues().any(|queue| queue.has(attempt))
    }

    /// Advances the queues until some event comes first. Of an instant's events, only the backend's do.
    pub(super) fn advance_queues(&mut self, mut now: Time) {
        while let Some((next, _)) = self.queues().filter_map(Reservations::next).min() {
            now = now.max(next);
            if self.events.first_key_value().is_some_and(|(&(time, kind, _), _)| (time, kind) <= (now, 1)) {
                return;
            }
            let mut moved = Vec::new();
            for plain in &mut self.limiters {
                let place = plain.limiter.place;
                moved.extend(plain.all_counts().flat_map(|counts| counts.advance(now)).map(|each| (each, place)));
            }
            for &((attempt, _), place) in moved.iter().filter(|((_, is_released), _)| !is_released) {
                self.queued.get_mut(&attempt).unwrap().refused_by.get_or_insert(place);
            }
            moved.into_iter().for_each(|((attempt, _), _)| self.schedule_dequeue(attempt, now));
        }
    }

    fn schedule_dequeue(&mut self, attempt: Try, now: Time) {
        let Queued { number, held_until, refused_by, .. } = self.queued[&attempt];
        if refused_by.is_some() || !self.is_queued(attempt) {
            let time = if refused_by.is_some() { now } else { now.max(held_until) };
            self.events.insert((time, 3, number), Event::Dequeue(attempt));
        }
    }
}
