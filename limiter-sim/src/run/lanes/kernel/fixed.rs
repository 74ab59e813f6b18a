//! Fixed windows in lanes.

use super::clock::Clock;
use super::{Bounds, Kernel};
use crate::run::lanes::part::{charges, verdict};
use crate::run::lanes::spells::Memory;
use crate::run::lanes::vector::{Lanes, narrow};
use crate::run::lanes::{LANES, Verdict};
use fearless_simd::Simd;
use limiter_core::arithmetic::fits;
use limiter_core::{Align, FixedWindow};

pub(super) struct Fixed {
    limit: Lanes<i64>,
    clock: Clock,
    align: Align,
    tick: i64,
    counts_rejected: bool,
    /// The least cost that opens a window.
    least_counted: i64,
}

#[derive(Clone)]
pub(super) struct State {
    used: Lanes<i64>,
    end: Lanes<i64>,
    first_end: i64,
}

impl Fixed {
    pub(super) fn new(rules: &[FixedWindow], bounds: Bounds) -> Option<Self> {
        narrow(bounds.total_cost)?;
        let (limit, window) = (Lanes::of(rules, FixedWindow::limit)?, Lanes::of(rules, |rule| rule.window().nanos())?);
        let (align, counts_rejected) = (rules[0].align(), rules[0].counts_rejected());
        Some(Self {
            limit,
            clock: Clock::new(window),
            align,
            tick: rules[0].tick().nanos() as i64,
            counts_rejected,
            least_counted: rules[0].ignores_free_requests().into(),
        })
    }

    /// Empties each window that has ended, and opens the next if this request will be counted.
    #[inline(always)]
    fn roll(&mut self, state: &mut State, now: i64, cost: i64, open: Verdict) {
        let (from, lengths) = if self.align == Align::Clock {
            (0, self.clock.ends(now))
        } else {
            (now - now % self.tick, self.clock.window)
        };
        for lane in 0..LANES {
            let has_ended = state.end[lane] <= now;
            let is_counted = (open >> lane & 1 == 1) & (self.counts_rejected | (cost <= self.limit[lane]));
            let opens = has_ended & is_counted & (cost >= self.least_counted);
            state.used[lane] = if has_ended { 0 } else { state.used[lane] };
            state.end[lane] = if opens { from + lengths[lane] } else { state.end[lane] };
        }
        state.first_end = state.end.least();
    }
}

impl Kernel for Fixed {
    type State = State;

    #[inline(always)]
    fn start(&self, _: i64) -> State {
        State { used: Lanes::splat(0), end: Lanes::splat(0), first_end: 0 }
    }

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, state: &mut State, now: i64, cost: i64, open: Verdict) -> Verdict {
        if now >= state.first_end {
            self.roll(state, now, cost, open);
        }
        let charges = charges(simd, cost, self.counts_rejected);
        verdict(
            simd,
            #[inline(always)]
            |part| {
                let accepts = fits(part.of(&state.used), charges[0], part.of(&self.limit));
                part.charge(&mut state.used, accepts, charges, open)
            },
        )
    }

    fn memory(&self) -> Memory {
        Memory::of_window(self.limit.least(), self.clock.window.most())
    }
}
