//! Finds the requests that need their key's state.
//!
//! An idle key's request is accepted everywhere, and only noted. If another follows before the key is idle again, the
//! key gets a state and the noted request is played into it.

use super::bits::{Offsets, offsets_where};
use super::pool::{Key, Memory};
use super::zone::Zone;
use super::{ALL, BLOCK, Verdict};
use crate::data::column::Numbers;
use std::hint::{black_box, select_unpredictable};
use std::ops::Range;

/// What comes before a request: the number of its key's noted request, or one of these.
pub(super) type Past = u32;
const NOTHING: Past = Past::MAX;
pub(super) const IN_ITS_STATE: Past = Past::MAX - 1;

/// A request that needs its key's state.
#[derive(Clone, Copy, Default)]
pub(super) struct Busy {
    pub offset: u32,
    pub slot: u32,
    pub past: Past,
}

/// A table with more keys than this outgrows a core's cache.
const MOST_KEYS_AT_HAND: usize = 1 << 16;

/// Notes the requests of a `block` that idle keys send, lists the others and counts them. Which is which is
/// unpredictable, so this does not branch on it.
#[inline(never)]
pub(super) fn list(
    keys: &mut [Key],
    memory: Memory,
    zone: &Zone,
    block: Range<usize>,
    costs: &[u64],
    busy: &mut [Busy; BLOCK],
) -> usize {
    let Some(slots) = zone.slots.as_ref().map(|slots| &slots[block.clone()]) else { return 0 };
    let (times, costs) = (&zone.trace.requests.times[block.clone()][..slots.len()], &costs[..slots.len()]);
    if keys.len() > MOST_KEYS_AT_HAND {
        // Bare reads wait for memory all at once, where the loop below would wait for each in turn.
        let last = keys.len() - 1;
        black_box(slots.iter().fold(0, |all, &slot| all ^ keys[last.min(slot as usize)].past));
    }
    let mut count = 0;
    let mut note = |offset: usize, cost: u64| {
        let (now, slot) = (times[offset], slots[offset]);
        let key = &mut keys[slot as usize];
        let was_idle = now >= key.idle_at;
        let is_only_noted = was_idle & (cost <= memory.always_fits);
        let past = select_unpredictable(was_idle, NOTHING, key.past);
        busy[count % BLOCK] = Busy { offset: offset as u32, slot, past };
        count += usize::from(!is_only_noted);
        key.past = select_unpredictable(is_only_noted, (block.start + offset) as u32, IN_ITS_STATE);
        key.idle_at = memory.idle_at(key.idle_at, now, cost);
    };
    match (&zone.requests, zone.costs) {
        (Some(requests), _) => requests.each_offset(&block, |offset| note(offset, costs[offset])),
        (None, &Numbers::Constant { value, .. }) => (0..slots.len()).for_each(|offset| note(offset, value)),
        (None, _) => (0..slots.len()).for_each(|offset| note(offset, costs[offset])),
    }
    count
}

/// The requests of a `block` that are `busy`, or that one of those will need played.
pub(super) fn needed(busy: &[Busy], block: &Range<usize>) -> Offsets {
    let mut is_needed = [false; BLOCK + 1];
    for &Busy { offset, past, .. } in busy {
        is_needed[offset as usize % BLOCK] = true;
        is_needed[(past as usize).wrapping_sub(block.start).min(BLOCK)] = true;
    }
    offsets_where(|offset| is_needed[offset])
}

/// A slot's latest noted request that some lanes did not count, and the lanes that did.
pub(super) type Partial = (Past, Verdict);
pub(super) const NO_PARTIAL: Partial = (0, ALL);

/// A request that was only noted, and the lanes that counted it.
#[derive(Clone, Copy)]
pub(super) struct Noted {
    pub time: i64,
    pub input: i64,
    pub lanes: Verdict,
}

/// The one that must be played before a request, if any.
#[inline(always)]
pub(super) fn noted(zone: &Zone, partials: &[Partial], Busy { slot, past, .. }: Busy) -> Option<Noted> {
    let request = past as usize;
    let time = *zone.trace.requests.times.get(request)? as i64;
    let lanes = partials.get(slot as usize).filter(|partial| partial.0 == past).map_or(ALL, |partial| partial.1);
    Some(Noted { time, input: zone.inputs().get(request) as i64, lanes })
}
