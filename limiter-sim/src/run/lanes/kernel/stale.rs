//! nginx zones that could drop a stale key before its debt has drained.
//!
//! Whether one does depends on all its other keys, and shows only if the key comes back within that last request of
//! debt. That is rare, so these lanes go on as if no key were dropped, and report those in which one has come back.

use super::Kernel;
use super::nginx::{self, Zone};
use crate::run::lanes::Verdict;
use crate::run::lanes::busy::Memory;
use crate::run::lanes::decisions::Hold;
use crate::run::lanes::part::{Vector, verdict};
use crate::run::lanes::vector::Lanes;
use fearless_simd::Simd;
use limiter_core::Nginx;
use limiter_core::arithmetic::Word;

pub(super) struct Watched {
    zone: Zone<u64>,
    doubts: Verdict,
}

pub(super) struct State {
    key: nginx::State<u64>,
    stale_at_millis: Lanes<u64>,
}

impl Watched {
    pub(super) fn new(zone: Zone<u64>) -> Self {
        Self { zone, doubts: 0 }
    }
}

impl Kernel for Watched {
    type State = State;

    #[inline(always)]
    fn start(&self, now: i64) -> State {
        State { key: self.zone.start(now), stale_at_millis: Lanes::splat(0) }
    }

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, state: &mut State, now: i64, number: i64, open: Verdict) -> Verdict {
        let accepted = self.zone.step(simd, &mut state.key, now, number, open);
        let (charged, millis) = (accepted & open, state.key.last_millis);
        let [now, request, none] = [millis, Nginx::REQUEST, 0].map(|value| Vector::splat(simd, value));
        self.doubts |= verdict(
            simd,
            #[inline(always)]
            |part| {
                let debt = part.of(&state.key.debt) - request.choose(part.among(charged), none);
                part.of(&state.stale_at_millis).is_at_most(now) & debt.is_at_most(request) & !debt.equals(none)
            },
        );
        state.stale_at_millis.raise_where(simd, charged, millis + Nginx::STALE_MILLIS);
        accepted
    }

    fn memory(&self) -> Memory {
        self.zone.memory()
    }

    #[inline(always)]
    fn list_holds<S: Simd>(
        &self,
        simd: S,
        state: &State,
        number: i64,
        charged: Verdict,
        offset: usize,
        list: &mut Vec<Hold>,
    ) {
        self.zone.list_holds(simd, &state.key, number, charged, offset, list);
    }

    fn doubts(&self) -> Verdict {
        self.doubts
    }
}
