//! Fixed windows in lanes.

use super::clock::Clock;
use super::{AnyKernel, Bounds, Kernel, boxed};
use crate::run::lanes::busy::Memory;
use crate::run::lanes::part::{Vector, charges, verdict};
use crate::run::lanes::vector::{Count, Lanes, narrow};
use crate::run::lanes::{ALL, Verdict};
use fearless_simd::Simd;
use limiter_core::arithmetic::{Word, fits};
use limiter_core::{Align, FixedWindow};

/// Most fit in 32 bits, which is twice as fast.
pub(super) fn of(rules: &[FixedWindow], bounds: Bounds) -> Option<Box<dyn AnyKernel>> {
    Fixed::<i32>::new(rules, bounds).map(boxed).or_else(|| Fixed::<i64>::new(rules, bounds).map(boxed))
}

/// Counts in `C`.
struct Fixed<C> {
    limit: Lanes<C>,
    clock: Clock,
    align: Align,
    tick: i64,
    counts_rejected: bool,
    /// The least cost that opens a window.
    least_counted: i64,
    memory: Memory,
}

struct State<C> {
    used: Lanes<C>,
    end: Lanes<i64>,
    first_end: i64,
}

impl<C: Count + TryFrom<u128>> Fixed<C> {
    fn new(rules: &[FixedWindow], bounds: Bounds) -> Option<Self> {
        let (limit, window) = (Lanes::of(rules, FixedWindow::limit)?, Lanes::of(rules, |rule| rule.window().nanos())?);
        C::try_from((narrow(bounds.total_cost)? as u128 + bounds.largest_cost).max(limit.most() as u128)).ok()?;
        Some(Self {
            limit: Lanes::wrap(&limit),
            clock: Clock::new(window),
            align: rules[0].align(),
            tick: rules[0].tick().nanos() as i64,
            counts_rejected: rules[0].counts_rejected(),
            least_counted: rules[0].ignores_free_requests().into(),
            memory: Memory::of_window(limit.least(), window.most()),
        })
    }
}

impl<C: Count> Fixed<C> {
    /// Empties each window that has ended, and opens the next if this request will be counted.
    #[inline(always)]
    fn roll<S: Simd>(&mut self, simd: S, state: &mut State<C>, now: i64, cost: i64, open: Verdict) {
        let (from, lengths) = if self.align == Align::Clock {
            (0, self.clock.ends(now))
        } else {
            (now - now % self.tick, self.clock.window)
        };
        let own = Vector::splat(simd, C::wrap(cost as u64));
        let could_fit = verdict(
            simd,
            #[inline(always)]
            |part| own.is_at_most(part.of(&self.limit)),
        );
        let counted = if cost < self.least_counted {
            0
        } else if self.counts_rejected {
            ALL
        } else {
            could_fit
        };
        let (now, from) = (Vector::splat(simd, now), Vector::splat(simd, from));
        let ended = verdict(
            simd,
            #[inline(always)]
            |part| {
                let (end, has_ended) = (part.of(&state.end), part.of(&state.end).is_at_most(now));
                part.set(
                    &mut state.end,
                    (from + part.of(&lengths)).choose(has_ended & part.among(open & counted), end),
                );
                has_ended
            },
        );
        state.used.clear_where(simd, ended);
        state.first_end = state.end.least();
    }
}

impl<C: Count> Kernel for Fixed<C> {
    type State = State<C>;

    #[inline(always)]
    fn start(&self, _: i64) -> State<C> {
        State { used: Lanes::splat(C::default()), end: Lanes::splat(0), first_end: 0 }
    }

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, state: &mut State<C>, now: i64, cost: i64, open: Verdict) -> Verdict {
        if now >= state.first_end {
            self.roll(simd, state, now, cost, open);
        }
        let charges = charges(simd, C::wrap(cost as u64), self.counts_rejected);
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
        self.memory
    }
}
