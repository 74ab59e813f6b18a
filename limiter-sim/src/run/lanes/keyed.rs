//! A kernel at work on the keys of a zone.

use super::bits::{EVERY_OFFSET, Offsets, each_one_in, has};
use super::blocks::Blocks;
use super::busy::Busy;
use super::decisions::Hold;
use super::kernel::Kernel;
use super::pool::Pool;
use super::stack::Member;
use super::zone::Zone;
use super::{ALL, BLOCK, Verdict};
use fearless_simd::{Level, Simd, dispatch};
use std::ops::Range;

/// How many requests are decided before their verdicts are handed over, where all use one state.
const STRIDE: usize = 128;

pub(super) struct Keyed<'a, K: Kernel> {
    level: Level,
    kernel: K,
    zone: &'a Zone<'a>,
    pool: Pool<K>,
    /// Absent if there is one state for all requests.
    busy: Option<Busy>,
    inputs: Blocks<'a>,
    block: Block<'a>,
    /// Where the state is for the request that was last asked about.
    asked: usize,
}

#[derive(Default)]
struct Block<'a> {
    times: &'a [u64],
    slots: &'a [u32],
    /// The requests that need a state, and those whose state a later one needs.
    needs: Offsets,
    goes_on: Offsets,
}

impl<'a, K: Kernel> Keyed<'a, K> {
    pub(super) fn new(level: Level, kernel: K, zone: &'a Zone) -> Self {
        let busy = zone.slots.as_ref().map(|slots| Busy::new(zone, slots, kernel.memory()));
        let (pool, inputs) = (Pool::new(zone.slot_count), Blocks::new(zone.inputs()));
        Self { level, kernel, zone, pool, busy, inputs, block: Block::default(), asked: 0 }
    }

    /// Where the state is for a request that needs one.
    #[inline(always)]
    fn find(&mut self, offset: usize) -> usize {
        let Some(&slot) = self.block.slots.get(offset) else { return 0 };
        let place = self.pool.place_of(slot, &self.kernel, self.block.times[offset] as i64);
        if !has(&self.block.goes_on, offset) {
            self.pool.give_back(slot);
        }
        place
    }

    /// Counts a request in those of the `open` lanes that accept it, and gives the verdict.
    #[inline(always)]
    fn step(&mut self, simd: impl Simd, place: usize, offset: usize, open: Verdict, holds: &mut Vec<Hold>) -> Verdict {
        let (state, input) = (&mut self.pool.states[place], self.inputs.get()[offset % BLOCK] as i64);
        let verdict = self.kernel.step(simd, state, self.block.times[offset] as i64, input, open);
        self.kernel.list_holds(simd, state, input, verdict & open, offset, holds);
        verdict
    }

    #[inline(always)]
    fn counting(&self, reached: Verdict, admitted: Verdict) -> Verdict {
        if self.zone.kind.counts_rejected() { reached } else { admitted }
    }

    #[inline(always)]
    fn decide_busy(
        &mut self,
        simd: impl Simd,
        offsets: Range<usize>,
        verdicts: &mut [Verdict; BLOCK],
        holds: &mut Vec<Hold>,
    ) {
        let needs = self.block.needs;
        each_one_in(
            &needs,
            offsets,
            #[inline(always)]
            |offset| {
                let place = self.find(offset);
                verdicts[offset] = self.step(simd, place, offset, ALL, holds);
            },
        );
    }
}

/// The state and the verdicts are local to the loop, which lets the state and the settings stay in registers.
#[inline(always)]
fn decide_in_one_state<K: Kernel>(
    simd: impl Simd,
    kernel: &mut K,
    states: &mut Vec<K::State>,
    (times, input_at): (&[u64], impl Fn(usize) -> u64),
    offsets: Range<usize>,
    verdicts: &mut [Verdict; BLOCK],
    holds: &mut Vec<Hold>,
) {
    let Some(mut state) = states.pop() else { return };
    let mut own = [0; STRIDE];
    for (first, verdicts) in offsets.clone().step_by(STRIDE).zip(verdicts[offsets].chunks_mut(STRIDE)) {
        let own = &mut own[..verdicts.len()];
        for (offset, (verdict, &now)) in (first..).zip(own.iter_mut().zip(&times[first..])) {
            let input = input_at(offset) as i64;
            *verdict = kernel.step(simd, &mut state, now as i64, input, ALL);
            kernel.list_holds(simd, &state, input, *verdict, offset, holds);
        }
        verdicts.copy_from_slice(own);
    }
    states.push(state);
}

impl<K: Kernel> Member for Keyed<'_, K> {
    fn start(&mut self, block: Range<usize>) {
        self.block.times = &self.zone.trace.requests.times[block.clone()];
        if let Some((busy, slots)) = self.busy.as_ref().zip(self.zone.slots.as_ref()) {
            (self.block.needs, self.block.goes_on) = dispatch!(self.level, simd => busy.in_block(simd, &block));
            self.block.slots = &slots[block.clone()];
        } else {
            self.pool.place_of(0, &self.kernel, self.block.times[0] as i64);
            self.block.needs = EVERY_OFFSET;
        }
        self.inputs.read(block);
    }

    fn needs(&self) -> Offsets {
        self.block.needs
    }

    fn decide(&mut self, offsets: Range<usize>, verdicts: &mut [Verdict; BLOCK], holds: &mut Vec<Hold>) {
        if self.busy.is_some() {
            return dispatch!(self.level, simd => self.decide_busy(simd, offsets, verdicts, holds));
        }
        let Self { level, kernel, pool: Pool { states, .. }, inputs, block, .. } = self;
        // What follows from a constant input is worked out once, outside the loop.
        if let Some(input) = inputs.constant() {
            let requests = (block.times, move |_| input);
            return dispatch!(*level, simd => decide_in_one_state(simd, kernel, states, requests, offsets, verdicts, holds));
        }
        let requests = (block.times, |offset: usize| inputs.get()[offset % BLOCK]);
        dispatch!(*level, simd => decide_in_one_state(simd, kernel, states, requests, offsets, verdicts, holds));
    }

    /// A step that no lane is open to changes nothing.
    fn ask(&mut self, offset: usize, _: Verdict) -> Verdict {
        dispatch!(self.level, simd => {
            self.asked = self.find(offset);
            self.step(simd, self.asked, offset, 0, &mut Vec::new())
        })
    }

    fn settle(&mut self, offset: usize, reached: Verdict, admitted: Verdict, holds: &mut Vec<Hold>) {
        dispatch!(self.level, simd => _ = self.step(simd, self.asked, offset, self.counting(reached, admitted), holds));
    }

    fn admit(&mut self, offset: usize, reached: Verdict, asked: Verdict, holds: &mut Vec<Hold>) -> Verdict {
        dispatch!(self.level, simd => {
            let place = self.find(offset);
            self.step(simd, place, offset, self.counting(reached, asked), holds)
        })
    }

    fn doubts(&self) -> Verdict {
        self.kernel.doubts()
    }
}
