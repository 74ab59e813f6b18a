//! How long bursts last. Stamps do not say, but the longer bursts are, the more the clock's boundaries cut off them.

use super::slots::{Slot, excess_of, is_long, pairs_apart, peak_of, requests_of, runs};

/// Nanoseconds that a burst lasts where the log cannot tell: about a page load.
pub(super) const USUAL_WIDTH: u64 = 300_000_000;
/// What is assumed of a key, or of a log, weighs as much as this many of its own bursts.
const ASSUMED_BURSTS: u128 = 8;

/// Two measures of the total width of some bursts, which agree if those start at random moments.
/// They are integers, so that the order of keys does not matter.
#[derive(Clone, Copy, Default)]
pub(super) struct Widths {
    bursts: u128,
    /// A burst that lasts a part `w` of an interval has, on average, `w / 4` of its requests outside its busiest slot.
    by_requests: u128,
    /// It crosses `w` boundaries. One straggler sways this, so it only checks the other.
    by_boundaries: u128,
}

impl Widths {
    /// Adds a key's bursts.
    pub(super) fn with(mut self, stamps: &[u64], slots: &[Slot], interval: u64) -> Self {
        if is_long(interval) {
            return self;
        }
        for burst in runs(slots).filter(|run| run[0].has_burst()) {
            let excess = excess_of(burst);
            // Requests whose intervals overlap were not cut off, though their slots differ.
            let cut_off = pairs_apart(&stamps[requests_of(burst)], interval).min(excess - peak_of(burst));
            self.bursts += 1;
            self.by_requests += 4 * u128::from(interval) * cut_off as u128 / excess as u128;
            self.by_boundaries += u128::from(interval) * (burst.len() as u128 - 1);
        }
        self
    }

    /// The mean width in nanoseconds, which is near `assumed` while bursts are few.
    pub(super) fn mean(self, assumed: u64) -> u64 {
        // Bursts that are always cut in half are timed by the clock, and say nothing of their width.
        if 2 * self.by_requests > 3 * self.by_boundaries {
            return assumed;
        }
        ((self.by_requests + ASSUMED_BURSTS * u128::from(assumed)) / (self.bursts + ASSUMED_BURSTS)) as u64
    }
}
