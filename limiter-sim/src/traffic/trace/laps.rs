//! A longer run goes through the scenario's times again and again, so that an outage keeps its share of it.

use limiter_core::{Span, Time};
use std::ops::Range;

#[derive(Clone, Copy)]
pub(crate) struct Laps {
    /// When the run starts.
    pub origin: Time,
    /// When the first lap does.
    pub start: Time,
    pub length: Span,
    pub count: u64,
}

impl Laps {
    pub(crate) fn single(origin: Time) -> Self {
        Self { origin, start: origin, length: Span::MAX, count: 1 }
    }

    /// The time from the start of the run as written that `now` stands for. The last lap has no end.
    pub(crate) fn as_written(self, now: Time) -> Span {
        let done = (now.since(self.start).nanos() / self.length.nanos().max(1)).min(self.count - 1);
        Span::from_nanos(now.since(self.origin).nanos() - done * self.length.nanos())
    }

    /// When a time of the run as written comes, in each lap.
    pub(crate) fn each(self, time: Span) -> impl Iterator<Item = Time> {
        (0..self.count).map(move |lap| self.origin + time + Span::from_nanos(self.length.nanos().saturating_mul(lap)))
    }

    /// The times that stand for a `part` of the run as written, in order.
    pub(crate) fn stretches(self, part: &Range<Span>) -> Vec<Range<Time>> {
        let edges: Vec<_> =
            [self.origin].into_iter().chain(self.restarts()).chain([Time::from_nanos(u64::MAX)]).collect();
        let each = self.each(part.start).zip(self.each(part.end)).zip(edges.windows(2));
        each.map(|((start, end), lap)| start.max(lap[0])..end.min(lap[1])).filter(|own| !own.is_empty()).collect()
    }

    /// When each lap after the first starts.
    pub(crate) fn restarts(self) -> impl Iterator<Item = Time> {
        self.each(self.start.since(self.origin)).skip(1)
    }
}
