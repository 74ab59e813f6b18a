//! HAProxy's stick tables in lanes. They track refused requests too, so one rate serves every limit.

use super::Kernel;
use crate::run::lanes::busy::Memory;
use crate::run::lanes::part::{Vector, verdict};
use crate::run::lanes::vector::{Lanes, lanes_like};
use crate::run::lanes::{LANES, Verdict};
use fearless_simd::Simd;
use limiter_core::arithmetic::Word;
use limiter_core::{Haproxy, HaproxyState, Outcome, Rule, Span, Time};

/// How many different windows a pass can have.
const MOST_WINDOWS: usize = 8;

pub(super) struct Table {
    limit: Lanes<i64>,
    /// A rule for each window, and the lanes that have it.
    windows: Vec<(Haproxy, Verdict)>,
    memory: Memory,
}

impl Table {
    pub(super) fn new(rules: &[Haproxy]) -> Option<Self> {
        let limit = Lanes::of(rules, Haproxy::limit)?;
        let window_of = |lane: usize| {
            let lanes = lanes_like(rules, lane, |rule| (rule.window(), rule.expire()));
            (lanes.trailing_zeros() as usize == lane).then_some((rules[lane], lanes))
        };
        let windows: Vec<_> = (0..LANES).filter_map(window_of).collect();
        let longest = rules.iter().map(|rule| 2 * rule.window().nanos()).max()?;
        let memory = Memory::of_window(limit.least(), (longest + Span::MILLISECOND.nanos()) as i64);
        (windows.len() <= MOST_WINDOWS).then_some(Self { limit, windows, memory })
    }
}

impl Kernel for Table {
    type State = [HaproxyState; MOST_WINDOWS];

    #[inline(always)]
    fn start(&self, now: i64) -> Self::State {
        [self.windows[0].0.start(Time::from_nanos(now as u64)); MOST_WINDOWS]
    }

    /// Either every lane is `open` or none is.
    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, states: &mut Self::State, now: i64, _: i64, open: Verdict) -> Verdict {
        let (now, mut accepted) = (Time::from_nanos(now as u64), 0);
        for ((rule, lanes), state) in self.windows.iter().zip(states) {
            let rate = Vector::splat(simd, rule.request_rate(state, now) as i64);
            if open != 0 {
                rule.settle(state, now, 1, Outcome::Admitted);
            }
            accepted |= lanes
                & verdict(
                    simd,
                    #[inline(always)]
                    |part| rate.is_at_most(part.of(&self.limit)),
                );
        }
        accepted
    }

    fn memory(&self) -> Memory {
        self.memory
    }
}
