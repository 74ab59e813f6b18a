//! The inner loops, which decide the requests that meet only one limiter.

use super::busy::{Busy, IN_ITS_STATE, Noted};
use super::decisions::Hold;
use super::kernel::Kernel;
use super::pool::Pool;
use super::{ALL, BLOCK, Verdict};
use fearless_simd::Simd;
use std::ops::Range;

/// The requests of a block, and where their decisions go.
pub(super) struct Block<'b> {
    pub times: &'b [u64],
    pub inputs: &'b [u64],
    pub verdicts: &'b mut [Verdict; BLOCK],
    pub holds: &'b mut Vec<Hold>,
}

impl Block<'_> {
    #[inline(always)]
    fn step<K: Kernel>(&mut self, simd: impl Simd, kernel: &mut K, state: &mut K::State, offset: usize) {
        let input = self.inputs[offset] as i64;
        let verdict = kernel.step(simd, state, self.times[offset] as i64, input, ALL);
        self.verdicts[offset % BLOCK] = verdict;
        kernel.list_holds(simd, state, input, verdict, offset, self.holds);
    }

    /// Decides the first of `busy` and those right after it that need the same state, and gives the rest.
    #[inline(always)]
    fn step_burst<'b, K: Kernel>(
        &mut self,
        simd: impl Simd,
        kernel: &mut K,
        state: &mut K::State,
        mut busy: &'b [Busy],
    ) -> &'b [Busy] {
        while let Some(&Busy { offset, slot, .. }) = busy.split_off_first() {
            self.step(simd, kernel, state, offset as usize);
            if !busy.first().is_some_and(|next| (next.slot == slot) & (next.past == IN_ITS_STATE)) {
                break;
            }
        }
        busy
    }
}

/// The state is taken out for the loop, which lets it stay in registers.
#[inline(always)]
pub(super) fn one_key<K: Kernel>(
    simd: impl Simd,
    kernel: &mut K,
    states: &mut Vec<K::State>,
    offsets: Range<usize>,
    mut block: Block,
) {
    let Some(mut state) = states.pop() else { return };
    for offset in offsets.start..offsets.end.min(block.times.len()).min(block.inputs.len()) {
        block.step(simd, kernel, &mut state, offset);
    }
    states.push(state);
}

#[inline(always)]
pub(super) fn many_keys<K: Kernel>(
    simd: impl Simd,
    kernel: &mut K,
    pool: &mut Pool<K>,
    noted: impl Fn(Busy) -> Option<Noted>,
    mut busy: &[Busy],
    mut block: Block,
) {
    while let [first, ..] = *busy {
        let now = block.times[first.offset as usize];
        let place = pool.place_of(first.slot, kernel, now);
        if first.past == IN_ITS_STATE && !K::FITS_REGISTERS {
            busy = block.step_burst(simd, kernel, &mut pool.states[place], busy);
            continue;
        }
        let mut state = match first.past {
            IN_ITS_STATE => pool.states[place].clone(),
            _ => restarted(simd, kernel, noted(first), now as i64),
        };
        busy = block.step_burst(simd, kernel, &mut state, busy);
        pool.states[place] = state;
    }
}

/// The state of a key that was idle until its noted request, or else until `now`.
#[inline(always)]
pub(super) fn restarted<K: Kernel>(simd: impl Simd, kernel: &mut K, noted: Option<Noted>, now: i64) -> K::State {
    let mut state = kernel.start(noted.map_or(now, |noted| noted.time));
    if let Some(Noted { time, input, lanes }) = noted {
        kernel.step(simd, &mut state, time, input, lanes);
    }
    state
}
