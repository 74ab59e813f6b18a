//! How much each key has sent of late, which bounds what any of many settings can hold against it.
//!
//! A spell is a run of one key's requests, until all that they cost has faded.

use crate::model::limiter::Charge;
use crate::model::owner::{Per, Prefix};
use crate::model::system::Route;
use itertools::izip;
use std::hint::select_unpredictable;

/// The slot of a request that uses no allowance.
pub(crate) const NO_SLOT: u32 = u32::MAX;
/// Such requests take turns in spare slots, so that each need not wait for the one before.
const SPARE_SLOTS: usize = 64;

/// A key that would take until then to fade is taken to have no bound, so that no sum overflows.
const NEVER: u64 = 1 << 63;

/// All that each request's slot and cost depend on.
#[derive(Clone, PartialEq)]
pub(crate) struct Slotting {
    /// For each limiter that uses the slots. A selection goes by its address, which the trace keeps from being reused.
    pub owners: Vec<(Per, Prefix, Option<usize>)>,
    pub copies: Option<(u32, Route)>,
    pub charge: Charge,
}

/// A key's costs fade one unit after another, each in `per_cost`, and are remembered for `lag` more.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Fading {
    lag: u64,
    per_cost: u64,
}

impl Fading {
    /// Takes nanoseconds, and rounds them up to powers of two so that like settings have the same.
    pub(crate) fn at_least(lag: u128, per_cost: u128) -> Self {
        // The cut is longer than the clock runs.
        let round = |nanos: u128| nanos.min(1 << 62).next_power_of_two() as u64;
        Self { lag: round(lag), per_cost: round(per_cost) }
    }
}

/// A cost in one byte. A larger cost never has a lower grade.
pub(crate) type Grade = u8;

/// For each request, the most that its key has unfaded in the rest of its spell.
pub(crate) struct Spells {
    pub from_it: Vec<Grade>,
    pub after_it: Vec<Grade>,
}

impl Spells {
    #[inline(always)]
    pub(crate) fn grade(cost: u64) -> Grade {
        let dropped = (cost | 4).ilog2() - 2;
        (u64::from(4 * dropped) + (cost >> dropped)) as Grade
    }

    /// Where spells begin and end is unpredictable, so this does not branch on it.
    pub(crate) fn find(
        times: &[u64],
        slots: &[u32],
        slot_count: usize,
        costs: impl Iterator<Item = u64>,
        Fading { lag, per_cost }: Fading,
    ) -> Self {
        let place = |request: usize, slot: u32| (slot_count + request % SPARE_SLOTS).min(slot as usize);
        let (mut from_it, mut is_first) = (vec![0; slots.len()], vec![0; slots.len()]);
        let mut faded_at = vec![0u64; slot_count + SPARE_SLOTS];
        for (request, ((&now, &slot, own, is_first), cost)) in
            izip!(times, slots, &mut from_it, &mut is_first).zip(costs).enumerate()
        {
            let faded_at = &mut faded_at[place(request, slot)];
            let unfaded = (faded_at.saturating_sub(now) + per_cost - 1) >> per_cost.trailing_zeros();
            *is_first = u8::from(*faded_at <= now);
            *faded_at = ((*faded_at).max(now + lag) + cost.saturating_mul(per_cost).min(NEVER - 1)).min(NEVER);
            let unfaded = select_unpredictable(*faded_at == NEVER, u64::MAX, unfaded.saturating_add(cost));
            *own = select_unpredictable(slot == NO_SLOT, 0, Self::grade(unfaded));
        }
        let (mut highest, mut after_it) = (vec![0; faded_at.len()], is_first);
        for (request, (&slot, from_it, after_it)) in izip!(slots, &mut from_it, &mut after_it).enumerate().rev() {
            let highest = &mut highest[place(request, slot)];
            let is_first = std::mem::replace(after_it, *highest) == 1;
            *from_it = select_unpredictable(*highest > *from_it, *highest, *from_it);
            *highest = select_unpredictable(is_first, 0, *from_it);
        }
        Self { from_it, after_it }
    }
}
