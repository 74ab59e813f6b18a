//! What holds change: how long requests wait, and the peak, which is of the times at which they are released.

use super::load::AnyLoad;
use crate::run::engine::Spans;
use crate::run::lanes::vector::Lanes;
use crate::run::lanes::{BLOCK, Verdict};
use crate::run::metric::Tally;
use crate::traffic::trace::Tails;
use fearless_simd::{Level, Simd};
use itertools::Itertools;
use limiter_core::{Span, Time};

/// Releases are put in order when their number has doubled, and is at least this.
const LEAST_BATCH: usize = 4096;

#[derive(Clone, Copy)]
struct Release {
    time: Time,
    lanes: Verdict,
    cost: u64,
}

pub(super) struct Waits {
    level: Level,
    /// How many holds each lane has had of each length that [`Spans`] tells apart.
    counts: foldhash::HashMap<u64, Lanes<u32>>,
    longest: Lanes<u64>,
    /// Those that are yet to be put in order.
    held: Vec<Release>,
    /// Those that were not held, which come in order.
    unheld: Vec<Release>,
    next_batch: usize,
    tails: Tails,
}

impl Waits {
    pub(super) fn new(level: Level, window: Span) -> Self {
        Self {
            level,
            counts: Default::default(),
            longest: Lanes::splat(0),
            held: Vec::new(),
            unheld: Vec::new(),
            next_batch: LEAST_BATCH,
            tails: Tails::new(window),
        }
    }

    /// Some lanes release a request as it is sent.
    #[inline(always)]
    pub(super) fn add_unheld(&mut self, sent: Time, cost: u64, lanes: Verdict) {
        self.unheld.push(Release { time: sent, lanes, cost });
    }

    #[inline(always)]
    pub(super) fn add_held(&mut self, simd: impl Simd, sent: Time, cost: u64, lanes: Verdict, hold: Span) {
        let time = sent + hold;
        self.held.push(Release { time, lanes, cost });
        let wait = time.since(sent).nanos();
        if let Some(bits) = wait.checked_ilog2() {
            let dropped = (bits + 1).saturating_sub(Spans::BITS);
            self.counts.entry(wait >> dropped << dropped).or_insert(Lanes::splat(0)).add_where(simd, lanes, 1);
            self.longest.raise_where(simd, lanes, wait);
        }
    }

    /// No request that is yet to be added was sent before `now`, and none that has been was sent after it.
    pub(super) fn catch_up(&mut self, now: Time, load: &mut dyn AnyLoad) {
        if self.held.len() + self.unheld.len() >= self.next_batch {
            self.release_until(now, load);
        }
    }

    pub(super) fn release_until(&mut self, now: Time, load: &mut dyn AnyLoad) {
        let mut due: Vec<_> = self.held.extract_if(.., |release| release.time <= now).collect();
        due.sort_unstable_by_key(|release| release.time);
        let mut due = due.into_iter().merge_by(self.unheld.drain(..), |held, unheld| held.time <= unheld.time);
        let (mut verdicts, mut costs, mut tails) = ([0; BLOCK], [0; BLOCK], [0; BLOCK]);
        loop {
            let mut count = 0;
            for release in due.by_ref().take(BLOCK) {
                (verdicts[count], costs[count]) = (release.lanes, release.cost);
                tails[count] = self.tails.push(release.time.nanos());
                count += 1;
            }
            if count == 0 {
                break;
            }
            load.add(self.level, &verdicts[..count], &costs[..count], &tails[..count]);
        }
        self.next_batch = LEAST_BATCH.max(2 * self.held.len());
    }

    pub(super) fn fill_in(&self, lane: usize, tally: Tally) -> Tally {
        let mut waits = Spans::default();
        for (&wait, counts) in &self.counts {
            waits.add_many(Span::from_nanos(wait), counts[lane]);
        }
        waits.longest = Span::from_nanos(self.longest[lane]);
        let [p50, p99] = [50, 99].map(|percent| waits.percentile(percent, tally.accepted()));
        Tally {
            delayed: waits.count(),
            wait_p50: p50,
            wait_p99: p99,
            wait_max: waits.longest,
            latency_p50: p50,
            latency_p99: p99,
            ..tally
        }
    }
}
