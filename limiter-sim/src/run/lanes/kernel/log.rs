//! Sliding window logs in lanes. One list of entries serves them all, with a place in it for each length of window.

use super::{AnyKernel, Bounds, Kernel, boxed};
use crate::run::lanes::busy::Memory;
use crate::run::lanes::part::{charges, verdict};
use crate::run::lanes::vector::{Count, Lanes, lanes_like};
use crate::run::lanes::{ALL, LANES, Verdict};
use fearless_simd::Simd;
use limiter_core::SlidingLog;
use limiter_core::arithmetic::fits;

/// Taking entries off is most of the work, and goes twice as fast in 32 bits.
pub(super) fn of(rules: &[SlidingLog], bounds: Bounds) -> Option<Box<dyn AnyKernel>> {
    Log::<i32>::new(rules, bounds).map(boxed).or_else(|| Log::<i64>::new(rules, bounds).map(boxed))
}

/// Counts in `C`.
struct Log<C> {
    limit: Lanes<C>,
    least_limit: i64,
    /// The lanes that count a request even if they refuse it.
    always_counted: Verdict,
    longest: Window,
    shorter: Vec<Window>,
}

/// A length of window, and the lanes that have it.
#[derive(Clone, Copy)]
struct Window {
    length: i64,
    lanes: Verdict,
}

#[derive(Clone, Copy, Default)]
struct Entry<C> {
    time: i64,
    cost: C,
    counted: Verdict,
}

struct State<C> {
    used: Lanes<C>,
    /// A ring whose length is a power of two. The numbers below count entries from the very first.
    entries: Vec<Entry<C>>,
    next: usize,
    /// The oldest entry that the longest window still counts, and the same for each shorter one.
    oldest: usize,
    oldest_in_shorter: Vec<usize>,
}

impl<C: Count> State<C> {
    /// Stops counting the entries from `oldest` on that have left `window`, and gives the first that has not.
    #[inline(always)]
    fn expire(&mut self, simd: impl Simd, window: Window, mut oldest: usize, now: i64) -> usize {
        while oldest < self.next
            && let entry = self.entries[oldest & (self.entries.len() - 1)]
            && entry.time + window.length <= now
        {
            self.used.add_where(simd, entry.counted & window.lanes, C::default().minus(entry.cost));
            oldest += 1;
        }
        oldest
    }

    /// Keeps an entry if any lane counts it. That is unpredictable, so this does not branch on it.
    #[inline(always)]
    fn record(&mut self, entry: Entry<C>) {
        if self.next - self.oldest == self.entries.len() {
            self.entries = doubled(std::mem::take(&mut self.entries));
        }
        let wrap = self.entries.len() - 1;
        self.entries[self.next & wrap] = entry;
        self.next += usize::from(entry.counted != 0);
    }
}

/// Two copies of a ring end to end have each entry at its place under the wider wrap.
#[cold]
fn doubled<C: Count>(entries: Vec<Entry<C>>) -> Vec<Entry<C>> {
    if entries.is_empty() { vec![Entry::default(); 4] } else { entries.repeat(2) }
}

impl<C: Count + TryFrom<u128>> Log<C> {
    fn new(rules: &[SlidingLog], bounds: Bounds) -> Option<Self> {
        let (limit, lengths) = (Lanes::of(rules, SlidingLog::limit)?, Lanes::of(rules, |rule| rule.window().nanos())?);
        let window = |lane| Window { length: lengths[lane], lanes: lanes_like(rules, lane, SlidingLog::window) };
        let mut windows: Vec<_> = (0..LANES).map(window).collect();
        windows.sort_by_key(|window| window.length);
        windows.dedup_by_key(|window| window.length);
        let always_counted = if rules[0].counts_rejected() { ALL } else { 0 };
        let most_used = if rules[0].counts_rejected() { bounds.total_cost } else { limit.most() as u128 };
        C::try_from((most_used + bounds.largest_cost).max(limit.most() as u128)).ok()?;
        Some(Self {
            limit: Lanes::wrap(&limit),
            least_limit: limit.least(),
            always_counted,
            longest: windows.pop()?,
            shorter: windows,
        })
    }
}

impl<C: Count> Kernel for Log<C> {
    type State = State<C>;

    #[inline(always)]
    fn start(&self, _: i64) -> State<C> {
        State {
            used: Lanes::splat(C::default()),
            entries: Vec::new(),
            next: 0,
            oldest: 0,
            oldest_in_shorter: vec![0; self.shorter.len()],
        }
    }

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, state: &mut State<C>, now: i64, cost: i64, open: Verdict) -> Verdict {
        for (index, &window) in self.shorter.iter().enumerate() {
            state.oldest_in_shorter[index] = state.expire(simd, window, state.oldest_in_shorter[index], now);
        }
        state.oldest = state.expire(simd, self.longest, state.oldest, now);
        let cost = C::wrap(cost as u64);
        let charges = charges(simd, cost, self.always_counted == ALL);
        let accepted = verdict(
            simd,
            #[inline(always)]
            |part| {
                let accepts = fits(part.of(&state.used), charges[0], part.of(&self.limit));
                part.charge(&mut state.used, accepts, charges, open)
            },
        );
        state.record(Entry { time: now, cost, counted: (accepted | self.always_counted) & open });
        accepted
    }

    fn memory(&self) -> Memory {
        Memory::of_window(self.least_limit, self.longest.length)
    }
}
