//! A key's count of requests in each interval, and how much of it is a burst.

use limiter_core::Span;
use std::ops::Range;

/// How many intervals on each side show a key's steady rate.
const NEIGHBOURS: usize = 8;
/// A count this many standard deviations above the steady rate is no accident.
const DEVIATIONS: f64 = 3.5;
/// Fewer requests are never a burst.
const SMALLEST_BURST: usize = 3;
/// One estimate of the steady rate serves this many intervals, as it is the slowest step.
const RATE_HOLDS: u64 = 4;

/// One interval of the clock, with the requests of a key whose own intervals lie mostly in it. It is never empty.
pub(super) struct Slot {
    pub number: u64,
    pub first: usize,
    pub count: usize,
    /// How many of them are a burst on top of the steady rate.
    pub excess: usize,
}

impl Slot {
    pub(super) fn requests(&self) -> Range<usize> {
        self.first..self.first + self.count
    }

    pub(super) fn precedes(&self, next: &Self) -> bool {
        self.number + 1 == next.number
    }

    pub(super) fn has_burst(&self) -> bool {
        self.excess > 0
    }

    pub(super) fn shares_burst(&self, next: &Self) -> bool {
        self.has_burst() && next.has_burst() && self.precedes(next)
    }
}

/// Splits slots into whole bursts and single steady slots.
pub(super) fn runs(slots: &[Slot]) -> impl Iterator<Item = &[Slot]> {
    slots.chunk_by(Slot::shares_burst)
}

pub(super) fn excess_of(burst: &[Slot]) -> usize {
    burst.iter().map(|slot| slot.excess).sum()
}

pub(super) fn peak_of(burst: &[Slot]) -> usize {
    burst.iter().map(|slot| slot.excess).max().unwrap_or(0)
}

/// The requests of slots that follow each other.
pub(super) fn requests_of(slots: &[Slot]) -> Range<usize> {
    slots[0].first..slots[slots.len() - 1].requests().end
}

/// How many pairs of sorted `stamps`, taken from both ends inwards, are at least `gap` apart.
pub(super) fn pairs_apart(stamps: &[u64], gap: u64) -> usize {
    stamps.iter().zip(stamps.iter().rev()).take_while(|&(early, late)| early + gap <= *late).count()
}

/// Whether an interval is far longer than a burst, as a minute is.
pub(super) fn is_long(interval: u64) -> bool {
    interval > 2 * Span::SECOND.nanos()
}

/// Adds the slots of a key's sorted `stamps`, of which there are some.
/// Returns how far into its slot the middle of a request's interval is, on average.
pub(super) fn append(slots: &mut Vec<Slot>, stamps: &[u64], interval: u64) -> u64 {
    let (mut first, mut offsets) = (0, 0);
    while let Some(stamp) = stamps.get(first) {
        let number = (stamp + interval / 2) / interval;
        let offset_of = |stamp: &u64| stamp + interval / 2 - number * interval;
        let own = stamps[first..].iter().map(offset_of).take_while(|&offset| offset < interval);
        let count = own.inspect(|&offset| offsets += u128::from(offset)).count();
        slots.push(Slot { number, first, count, excess: 0 });
        first += count;
    }
    (offsets / stamps.len() as u128) as u64
}

/// Sets the `excess` of slots that hold, alone or with a neighbour, more than the steady rate explains.
pub(super) fn find_bursts(slots: &mut [Slot]) {
    let (mut rate, mut stale_from) = (0.0, 0);
    for index in 0..slots.len() {
        let count = slots[index].count;
        let with_neighbour = count + busier_neighbour(slots, index);
        if with_neighbour < SMALLEST_BURST {
            continue;
        }
        if slots[index].number >= stale_from {
            rate = steady_rate(slots, index);
            stale_from = slots[index].number + RATE_HOLDS;
        }
        if is_unlikely(count, rate) || is_unlikely(with_neighbour, 2.0 * rate) {
            slots[index].excess = count.saturating_sub(rate as usize);
        }
    }
}

fn busier_neighbour(slots: &[Slot], index: usize) -> usize {
    let slot = &slots[index];
    let before = slots[..index].last().filter(|before| before.precedes(slot));
    let after = slots.get(index + 1).filter(|after| slot.precedes(after));
    before.into_iter().chain(after).map(|neighbour| neighbour.count).max().unwrap_or(0)
}

/// Whether a Poisson count with this mean is seldom so high.
fn is_unlikely(count: usize, mean: f64) -> bool {
    count as f64 > mean + DEVIATIONS * libm::sqrt(mean) + 1.0
}

/// Requests an interval around a slot, by two measures that bursts hardly move: the median count, and, for rates too
/// low to have one, the Poisson rate that leaves as many intervals empty.
fn steady_rate(slots: &[Slot], index: usize) -> f64 {
    let nearby = &slots[index.saturating_sub(NEIGHBOURS)..slots.len().min(index + NEIGHBOURS + 1)];
    let mut counts = [0; 2 * NEIGHBOURS + 1];
    let mut empty = counts.len();
    for slot in nearby.iter().filter(|slot| slot.number.abs_diff(slots[index].number) <= NEIGHBOURS as u64) {
        empty -= 1;
        counts[empty] = slot.count;
    }
    if empty > NEIGHBOURS {
        return -libm::log(empty as f64 / (2 * NEIGHBOURS) as f64);
    }
    *counts.select_nth_unstable(NEIGHBOURS).1 as f64
}
