//! A kernel at work on the keys of a zone.

use super::alone::{Block, many_keys, one_key, restarted};
use super::bits::{EVERY_OFFSET, Offsets};
use super::blocks::Blocks;
use super::busy::{self, Busy, IN_ITS_STATE, NO_PARTIAL, Partial, noted};
use super::decisions::Hold;
use super::kernel::Kernel;
use super::pool::Pool;
use super::stack::Member;
use super::zone::Zone;
use super::{ALL, BLOCK, Verdict};
use fearless_simd::{Level, Simd, dispatch};
use std::ops::Range;

pub(super) struct Keyed<'a, K: Kernel> {
    level: Level,
    kernel: K,
    zone: &'a Zone<'a>,
    pool: Pool<K>,
    /// One for each slot, if requests meet other limiters too.
    partials: Vec<Partial>,
    block: Range<usize>,
    costs: Blocks<'a>,
    inputs: Blocks<'a>,
    /// The block's requests that need a state, and which of them are yet to be decided.
    busy: [Busy; BLOCK],
    left: Range<usize>,
    /// Where the state is for the request that was last asked about, unless that is only noted.
    asked: Option<usize>,
}

impl<'a, K: Kernel> Keyed<'a, K> {
    pub(super) fn new(level: Level, kernel: K, zone: &'a Zone) -> Self {
        let shares = zone.uses.iter().any(|each| each.shared.is_some());
        Self {
            level,
            kernel,
            zone,
            pool: Pool::new(zone.slot_count),
            partials: vec![NO_PARTIAL; if shares { zone.slot_count } else { 0 }],
            block: 0..0,
            costs: Blocks::new(zone.costs),
            inputs: Blocks::new(zone.inputs()),
            busy: [Busy::default(); BLOCK],
            left: 0..0,
            asked: None,
        }
    }

    /// Where the state for a request is, unless it is only noted.
    #[inline(always)]
    fn find(&mut self, simd: impl Simd, offset: usize) -> Option<usize> {
        if self.zone.slots.is_none() {
            return Some(0);
        }
        let busy = *self.busy[self.left.clone()].first().filter(|busy| busy.offset as usize == offset)?;
        self.left.start += 1;
        let now = self.zone.trace.requests.times[self.block.start + offset];
        let place = self.pool.place_of(busy.slot, &self.kernel, now);
        if busy.past != IN_ITS_STATE {
            let noted = noted(self.zone, &self.partials, busy);
            self.pool.states[place] = restarted(simd, &mut self.kernel, noted, now as i64);
        }
        Some(place)
    }

    /// The time and the input of a request.
    #[inline(always)]
    fn request_at(&self, offset: usize) -> (i64, i64) {
        (self.zone.trace.requests.times[self.block.start + offset] as i64, self.inputs.get()[offset] as i64)
    }

    /// Counts the request that was last found in those of the `open` lanes that accept it, and gives the verdict.
    #[inline(always)]
    fn charge(
        &mut self,
        simd: impl Simd,
        offset: usize,
        reached: Verdict,
        open: Verdict,
        holds: &mut Vec<Hold>,
    ) -> Verdict {
        let Some(place) = self.asked else {
            self.settle_noted(offset, reached, open);
            return ALL;
        };
        let (open, (now, input)) = (self.counting(reached, open), self.request_at(offset));
        let state = &mut self.pool.states[place];
        let verdict = self.kernel.step(simd, state, now, input, open);
        self.kernel.list_holds(simd, state, input, verdict & open, offset, holds);
        verdict
    }

    #[inline(always)]
    fn counting(&self, reached: Verdict, admitted: Verdict) -> Verdict {
        if self.zone.kind.counts_rejected() { reached } else { admitted }
    }
}

impl<K: Kernel> Member for Keyed<'_, K> {
    fn start(&mut self, block: Range<usize>) {
        let times = &self.zone.trace.requests.times[block.clone()];
        self.inputs.read(block.clone());
        if self.zone.slots.is_some() {
            self.pool.tidy(times[0]);
            let (keys, memory, costs) = (&mut self.pool.keys, self.kernel.memory(), self.costs.read(block.clone()));
            self.left = 0..busy::list(keys, memory, self.zone, block.clone(), costs, &mut self.busy);
        } else {
            self.pool.place_of(0, &self.kernel, times[0]);
        }
        self.block = block;
    }

    fn needs(&self) -> Offsets {
        if self.zone.slots.is_some() { busy::needed(&self.busy[self.left.clone()], &self.block) } else { EVERY_OFFSET }
    }

    fn settle_noted(&mut self, offset: usize, reached: Verdict, admitted: Verdict) {
        let (request, lanes) = (self.block.start + offset, self.counting(reached, admitted));
        let partial = &mut self.partials[self.zone.slot(request) as usize];
        // A later request of the block may have been settled first, by another limiter of the zone.
        if partial.0 <= request as u32 {
            *partial = (request as u32, lanes);
        }
    }

    fn decide(&mut self, offsets: Range<usize>, verdicts: &mut [Verdict; BLOCK], holds: &mut Vec<Hold>) {
        let Self { level, kernel, zone, pool, partials, .. } = self;
        let (times, inputs) = (&zone.trace.requests.times[self.block.clone()], self.inputs.get());
        let block = Block { times, inputs, verdicts, holds };
        if zone.slots.is_none() {
            return dispatch!(*level, simd => one_key(simd, kernel, &mut pool.states, offsets, block));
        }
        let busy = &self.busy[self.left.clone()];
        let busy = &busy[..busy.partition_point(|busy| (busy.offset as usize) < offsets.end)];
        self.left.start += busy.len();
        dispatch!(*level, simd => many_keys(simd, kernel, pool, |busy| noted(zone, partials, busy), busy, block));
    }

    /// A step that no lane is open to changes nothing.
    fn ask(&mut self, offset: usize, _: Verdict) -> Verdict {
        dispatch!(self.level, simd => {
            self.asked = self.find(simd, offset);
            let (Some(place), (now, input)) = (self.asked, self.request_at(offset)) else { return ALL };
            self.kernel.step(simd, &mut self.pool.states[place], now, input, 0)
        })
    }

    fn settle(&mut self, offset: usize, reached: Verdict, admitted: Verdict, holds: &mut Vec<Hold>) {
        dispatch!(self.level, simd => _ = self.charge(simd, offset, reached, admitted, holds));
    }

    fn admit(&mut self, offset: usize, reached: Verdict, asked: Verdict, holds: &mut Vec<Hold>) -> Verdict {
        dispatch!(self.level, simd => {
            self.asked = self.find(simd, offset);
            self.charge(simd, offset, reached, asked, holds)
        })
    }

    fn doubts(&self) -> Verdict {
        self.kernel.doubts()
    }
}
