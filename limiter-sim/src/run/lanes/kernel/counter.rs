//! Sliding window counters in lanes.

use super::clock::Clock;
use super::{Bounds, Kernel};
use crate::run::lanes::busy::Memory;
use crate::run::lanes::part::{Vector, charges, verdict};
use crate::run::lanes::vector::{Lanes, narrow};
use crate::run::lanes::{LANES, Verdict};
use fearless_simd::Simd;
use limiter_core::SlidingCounter;
use limiter_core::arithmetic::{Word, weighted};

pub(super) struct Counter {
    ceiling: Lanes<i64>,
    clock: Clock,
    counts_rejected: bool,
    least_limit: i64,
}

pub(super) struct State {
    previous: Lanes<i64>,
    current: Lanes<i64>,
    end: Lanes<i64>,
    first_end: i64,
}

impl Counter {
    pub(super) fn new(rules: &[SlidingCounter], bounds: Bounds) -> Option<Self> {
        let (limit, window) =
            (Lanes::of(rules, SlidingCounter::limit)?, Lanes::of(rules, |rule| rule.window().nanos())?);
        let counts_rejected = rules[0].counts_rejected();
        let most_counted = if counts_rejected { bounds.total_cost } else { 2 * limit.most() as u128 };
        narrow((most_counted + bounds.largest_cost).checked_mul(window.most() as u128)?)?;
        let ceiling = Lanes::of(rules, SlidingCounter::ceiling)?;
        Some(Self { ceiling, clock: Clock::new(window), counts_rejected, least_limit: limit.least() })
    }

    #[inline(always)]
    fn roll(&mut self, state: &mut State, now: i64) {
        let ends = self.clock.ends(now);
        for lane in 0..LANES {
            let (has_ended, is_next) =
                (state.end[lane] != ends[lane], state.end[lane] == ends[lane] - self.clock.window[lane]);
            let carried = if is_next { state.current[lane] } else { 0 };
            state.previous[lane] = if has_ended { carried } else { state.previous[lane] };
            state.current[lane] = if has_ended { 0 } else { state.current[lane] };
        }
        (state.end, state.first_end) = (ends, ends.least());
    }
}

impl Kernel for Counter {
    type State = State;

    #[inline(always)]
    fn start(&self, _: i64) -> State {
        State { previous: Lanes::splat(0), current: Lanes::splat(0), end: Lanes::splat(0), first_end: 0 }
    }

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, state: &mut State, now: i64, cost: i64, open: Verdict) -> Verdict {
        if now >= state.first_end {
            self.roll(state, now);
        }
        let (charges, now) = (charges(simd, cost, self.counts_rejected), Vector::splat(simd, now));
        verdict(
            simd,
            #[inline(always)]
            |part| {
                let (overlap, current) = (part.of(&state.end) - now, part.of(&state.current) + charges[0]);
                let estimate = weighted(part.of(&state.previous), overlap, current, part.of(&self.clock.window));
                part.charge(&mut state.current, estimate.is_at_most(part.of(&self.ceiling)), charges, open)
            },
        )
    }

    fn memory(&self) -> Memory {
        Memory::of_window(self.least_limit, 2 * self.clock.window.most())
    }
}
