//! The cost that each lane accepts: in all, and at its peak.
//!
//! A peak window's tail is the same request in every lane, so its load is what has entered less what has left. Both
//! sums wrap around, which is harmless in any type that holds their difference, and narrow types are the fastest.

use crate::run::lanes::vector::{Count, Lanes};
use crate::run::lanes::{BLOCK, LANES, Verdict};
use fearless_simd::{Level, Simd, dispatch};

pub(super) trait AnyLoad {
    /// Takes the next releases, a block at most, with the [tail](crate::traffic::trace::Tails) of each.
    fn add(&mut self, level: Level, verdicts: &[Verdict], costs: &[u64], tails: &[u32]);
    fn total(&self, lane: usize) -> u128;
    fn peak(&self, lane: usize) -> u128;
}

/// A load in the narrowest type that will do, if any will. A lane releases `most_requests` in a window at most.
pub(super) fn narrowest(most_requests: u64, largest_cost: u64) -> Option<Box<dyn AnyLoad>> {
    Some(match (u128::from(largest_cost) * u128::from(most_requests.max(BLOCK as u64))).checked_ilog2().unwrap_or(0) {
        0..16 => Box::new(Load::<u16>::new()),
        16..32 => Box::new(Load::<u32>::new()),
        32..64 => Box::new(Load::<u64>::new()),
        _ => return None,
    })
}

/// How many running sums of what has left are kept at once.
const SUMS: usize = 128;

struct Load<C> {
    /// The latest releases. Those from `tail` on have not left the window.
    verdicts: Vec<Verdict>,
    costs: Vec<C>,
    tail: usize,
    /// How many came before them, wrapping around.
    dropped: u32,
    entered: Lanes<C>,
    left: Lanes<C>,
    peak: Lanes<C>,
    total: Lanes<u128>,
    sums: Box<[Lanes<C>; SUMS]>,
}

impl<C: Count> Load<C> {
    fn new() -> Self {
        let zero = Lanes::splat(C::default());
        Self {
            verdicts: Vec::new(),
            costs: Vec::new(),
            tail: 0,
            dropped: 0,
            entered: zero,
            left: zero,
            peak: zero,
            total: Lanes::splat(0),
            sums: Box::new([zero; SUMS]),
        }
    }

    /// Leaving and entering take turns in long stretches, since the number that leave at each request is unpredictable.
    #[inline(always)]
    fn advance(&mut self, simd: impl Simd, verdicts: &[Verdict], costs: &[u64], tails: &[u32]) {
        self.keep(verdicts, costs);
        let dropped = self.dropped;
        let place_of = |tail: u32| tail.wrapping_sub(dropped) as usize;
        let (mut entered, mut left, mut peak, mut done) = (self.entered, self.left, self.peak, 0);
        while done < tails.len() {
            let first = self.tail;
            self.tail = place_of(tails[tails.len() - 1]).min(first + SUMS - 1);
            self.sums[0] = left;
            let leaving = self.verdicts[first..self.tail].iter().zip(&self.costs[first..]);
            for ((&verdict, &cost), sum) in leaving.zip(&mut self.sums[1..]) {
                left.add_where(simd, verdict, cost);
                *sum = left;
            }
            let sums = &self.sums[..=self.tail - first];
            for ((&tail, &verdict), &cost) in tails[done..].iter().zip(&verdicts[done..]).zip(&costs[done..]) {
                let Some(left) = sums.get(place_of(tail) - first) else { break };
                entered.add_where(simd, verdict, C::wrap(cost));
                for lane in 0..LANES {
                    peak[lane] = peak[lane].max(entered[lane].minus(left[lane]));
                }
                done += 1;
            }
        }
        let before = std::mem::replace(&mut self.entered, entered);
        (self.left, self.peak) = (left, peak);
        for lane in 0..LANES {
            self.total[lane] += u128::from(self.entered[lane].minus(before[lane]).widen());
        }
    }

    #[inline(always)]
    fn keep(&mut self, verdicts: &[Verdict], costs: &[u64]) {
        if self.tail > self.verdicts.len() / 2 {
            self.verdicts.drain(..self.tail);
            self.costs.drain(..self.tail);
            self.dropped = self.dropped.wrapping_add(std::mem::take(&mut self.tail) as u32);
        }
        self.verdicts.extend_from_slice(verdicts);
        self.costs.extend(costs.iter().map(|&cost| C::wrap(cost)));
    }
}

impl<C: Count> AnyLoad for Load<C> {
    fn add(&mut self, level: Level, verdicts: &[Verdict], costs: &[u64], tails: &[u32]) {
        dispatch!(level, simd => self.advance(simd, verdicts, costs, tails));
    }

    fn total(&self, lane: usize) -> u128 {
        self.total[lane]
    }

    fn peak(&self, lane: usize) -> u128 {
        self.peak[lane].widen().into()
    }
}
