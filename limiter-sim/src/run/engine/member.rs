//! One limiter of a stage, tied to its requests and replicas.

use super::stage::Call;
use super::state::{Hit, LimiterState};
use crate::data::column::Numbers;
use crate::model::amount::Amount;
use crate::model::limiter::{Charge, Limiter};
use crate::traffic::trace::{Laps, Usage};
use limiter_core::Span;
use std::cell::RefCell;
use std::ops::Range;

/// With more pairs of key and replica than this, only those that occur get a slot.
const MOST_DENSE_SLOTS: usize = 1 << 20;

pub(super) struct Member<'a> {
    /// Its place in the policy.
    pub place: usize,
    pub state: Box<dyn LimiterState + 'a>,
    usage: Usage<'a>,
    slots: Slots<'a>,
    /// What every request costs, if that is the same.
    same_cost: Option<u64>,
    pub largest_cost: u64,
    /// Whether it may be asked for more than the trace's largest cost.
    pub charges_sum: bool,
    /// The longest wait for a place, if it limits concurrency.
    pub queue: Option<Span>,
    pub queues_reservations: bool,
    /// How long its store takes, and when that is down.
    pub delay: Option<(Amount<Span>, Range<Span>, Laps)>,
}

/// How a try's allowance is found, from the quickest way to the slowest.
enum Slots<'a> {
    One,
    /// Each request's.
    Listed(&'a [u32]),
    /// So many copies for each owner.
    Dense(u32),
    Sparse(SparseSlots),
}

/// Numbers the pairs of owner and replica as they occur.
#[derive(Default)]
pub(super) struct SparseSlots(RefCell<foldhash::HashMap<(u32, u32), usize>>);

impl SparseSlots {
    #[inline(never)]
    pub(super) fn of(&self, owner: u32, replica: u32) -> usize {
        let slots = &mut *self.0.borrow_mut();
        let next = slots.len();
        *slots.entry((owner, replica)).or_insert(next)
    }
}

impl<'a> Slots<'a> {
    fn new(usage: &Usage<'a>, copies: u32) -> Self {
        match copies {
            1 if usage.is_single() => Self::One,
            1 if let Some(owners) = usage.plain_owners() => Self::Listed(owners),
            2.. if usage.owners() * copies as usize > MOST_DENSE_SLOTS => Self::Sparse(SparseSlots::default()),
            _ => Self::Dense(copies),
        }
    }
}

impl<'a> Member<'a> {
    pub(super) fn new(place: usize, usage: Usage<'a>, copies: u32, state: Box<dyn LimiterState + 'a>) -> Self {
        Self {
            slots: Slots::new(&usage, copies),
            same_cost: if let Numbers::Constant { value, .. } = *usage.costs() { Some(value) } else { None },
            largest_cost: state.largest_cost().unwrap_or(u64::MAX),
            charges_sum: false,
            queue: None,
            queues_reservations: false,
            delay: None,
            place,
            state,
            usage,
        }
    }

    /// The same, with those of the limiter's options that act before its state is asked.
    pub(super) fn with_options_of(self, limiter: &Limiter, laps: Laps) -> Self {
        let options = &limiter.options;
        let down = options.outage.as_ref().map_or(Span::ZERO..Span::ZERO, |outage| outage.during.clone());
        Self {
            charges_sum: matches!(limiter.taken(), Charge::Sum(_)),
            queue: options.queue.filter(|_| limiter.model.is_concurrency()),
            queues_reservations: limiter.queues_reservations(),
            delay: options.delay.map(|delay| (delay, down, laps)),
            ..self
        }
    }

    /// The request as this limiter sees it, unless it does not apply.
    #[inline(always)]
    pub(super) fn hit(&self, Call { id, replica, now }: Call) -> Option<Hit> {
        let request = id.0 as usize;
        let (owner, copy, slot) = match self.slots {
            Slots::One => (0, 0, 0),
            Slots::Listed(owners) => (owners[request], 0, owners[request] as usize),
            Slots::Dense(copies) => {
                let (owner, copy) = (self.usage.owner(request)?, if copies == 1 { 0 } else { replica });
                (owner, copy, owner as usize * copies as usize + copy as usize)
            }
            Slots::Sparse(ref slots) => {
                let owner = self.usage.owner(request)?;
                (owner, replica, slots.of(owner, replica))
            }
        };
        let cost = self.same_cost.unwrap_or_else(|| self.usage.cost(request));
        Some(Hit { slot, owner, replica, copy, id, now, cost })
    }
}
