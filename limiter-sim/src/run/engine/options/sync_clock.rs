//! When replicas sync: replica i of n at i ÷ n of each period, before the tries of that instant, unless the store is down.

use limiter_core::{Span, Time};
use std::ops::Range;

pub(super) struct Clock {
    pub origin: Time,
    pub period: Span,
    pub replicas: u32,
    /// In order.
    pub outages: Vec<Range<Time>>,
}

impl Clock {
    /// A replica's first sync after `now`.
    pub(super) fn next_sync(&self, replica: u32, mut now: Time) -> Time {
        loop {
            let due = self.last_due(replica, now).map_or(self.first_due(replica), |last| last + self.period);
            match self.outage_within(due, due) {
                Some(outage) => now = just_before(outage.end),
                None => return due,
            }
        }
    }

    /// Its latest by `now`, if it has had one.
    pub(super) fn last_sync(&self, replica: u32, mut now: Time) -> Option<Time> {
        loop {
            let due = self.last_due(replica, now)?;
            match self.outage_within(due, due) {
                Some(outage) if outage.start <= self.origin => return None,
                Some(outage) => now = just_before(outage.start),
                None => return Some(due),
            }
        }
    }

    /// A time that every replica has synced after, if that is within a period of `now`.
    pub(super) fn all_synced_after(&self, now: Time) -> Option<Time> {
        let start = Time::from_nanos(now.nanos().checked_sub(self.period.nanos())?);
        self.outage_within(start, now).is_none().then_some(start)
    }

    fn first_due(&self, replica: u32) -> Time {
        let offset = u128::from(self.period.nanos()) * u128::from(replica) / u128::from(self.replicas);
        self.origin + Span::from_nanos(offset as u64)
    }

    fn last_due(&self, replica: u32, now: Time) -> Option<Time> {
        let late = now.nanos().checked_sub(self.first_due(replica).nanos())? % self.period.nanos();
        Some(Time::from_nanos(now.nanos() - late))
    }

    fn outage_within(&self, first: Time, last: Time) -> Option<&Range<Time>> {
        self.outages.get(self.outages.partition_point(|outage| outage.end <= first)).filter(|it| it.start <= last)
    }
}

fn just_before(time: Time) -> Time {
    Time::from_nanos(time.nanos() - 1)
}
