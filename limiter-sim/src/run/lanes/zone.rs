//! A zone: one set of states, and how the requests of a trace use them.
//!
//! Most limiters are a zone each. A gateway's config can put several in one, of which a request meets only one.

use super::bits::{Bits, Offsets};
use super::shape::Kind;
use crate::data::column::Numbers;
use crate::model::limiter::{Charge, Limiter};
use crate::model::system::System;
use crate::traffic::trace::{NO_SLOT, Slotting, Trace};
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

/// With more pairs of key and replica than this, only those that occur get a slot.
const MOST_DENSE_SLOTS: usize = 1 << 21;

pub(super) struct Zone<'a> {
    pub trace: &'a Trace,
    pub kind: Kind,
    pub uses: Vec<Use>,
    /// Which of them each request meets.
    pub use_numbers: Numbers,
    pub costs: &'a Numbers,
    pub total_cost: u128,
    /// Each request's allowance: its key's, on its replica if each keeps its own. Absent if there is one for all.
    pub slots: Option<Cow<'a, [u32]>>,
    pub slot_count: usize,
    pub slotting: Slotting,
}

/// One limiter of a zone.
pub(super) struct Use {
    /// Its position among the system's limiters, and those of its whole stage.
    pub position: usize,
    pub stage: Range<usize>,
    pub requests: Bits,
    /// Those of them that meet another limiter too, if any do.
    pub shared: Option<Bits>,
}

impl Use {
    pub(super) fn shared_in(&self, block: &Range<usize>) -> Offsets {
        self.shared.as_ref().map(|shared| shared.in_block(block)).unwrap_or_default()
    }
}

impl<'a> Zone<'a> {
    /// Of the limiters at `positions`. `routes` has each request's replica.
    pub(super) fn new(trace: &'a Trace, system: &System, positions: &[usize], routes: &[u32]) -> Self {
        let (kind, requests) = (Kind::of(system, positions[0]), trace.requests.len());
        let usages: Vec<_> = positions.iter().map(|&position| trace.usage(&system.limiters[position])).collect();
        let copies = system.limiters[positions[0]].copies;
        let (mut uses, mut owners) = (Vec::new(), None::<Cow<[u32]>>);
        for (&position, usage) in positions.iter().zip(&usages) {
            let own = (copies > 1 || !usage.is_single()).then(|| usage.owner_column(requests, NO_SLOT));
            let met = own.as_ref().filter(|_| !usage.covers_all()).map(|own| Bits::present(own, NO_SLOT));
            let met = met.unwrap_or_else(|| Bits::all(requests));
            uses.push(Use { position, stage: stage_of(system, position), requests: met, shared: None });
            owners = owners.into_iter().chain(own).reduce(either);
        }
        let use_numbers = use_numbers(&uses, requests);
        let (slots, slot_count) = match owners {
            Some(owners) if copies > 1 => on_replicas(owners.into(), usages[0].owners(), copies, routes),
            owners => (owners, usages[0].owners()),
        };
        let owners_of = |Limiter { per, prefix, selection, .. }: &Limiter| {
            (per.clone(), *prefix, (!selection.is_everything()).then(|| Arc::as_ptr(selection).addr()))
        };
        let slotting = Slotting {
            owners: positions.iter().map(|&position| owners_of(&system.limiters[position])).collect(),
            copies: (copies > 1).then(|| (copies, system.route.clone())),
            charge: if kind.ignores_costs() { Charge::Request } else { system.limiters[positions[0]].taken().clone() },
        };
        let costs = trace.charges(&slotting.charge);
        Self { trace, kind, uses, use_numbers, costs, total_cost: costs.sum(0..requests), slots, slot_count, slotting }
    }

    pub(super) fn slot(&self, request: usize) -> u32 {
        self.slots.as_ref().map_or(0, |slots| slots[request])
    }

    /// What its kernel must know of each request besides the time. nginx has no costs, but a burst for each use.
    pub(super) fn inputs(&self) -> &Numbers {
        if self.kind == Kind::Nginx { &self.use_numbers } else { self.costs }
    }

    /// At least 1.
    pub(super) fn largest_cost(&self) -> u64 {
        if let Numbers::Constant { value, .. } = *self.costs { value.max(1) } else { self.trace.largest_cost }
    }
}

fn use_numbers(uses: &[Use], requests: usize) -> Numbers {
    if uses.len() == 1 {
        return Numbers::Constant { value: 0, len: requests };
    }
    let mut numbers = vec![0; requests];
    for (number, each) in (0..).zip(uses).skip(1) {
        each.requests.each_offset(&(0..requests), |request| numbers[request] = number);
    }
    Numbers::Narrow(numbers)
}

/// Each request's owner in whichever of two uses it meets.
fn either<'a>(mut first: Cow<'a, [u32]>, second: Cow<[u32]>) -> Cow<'a, [u32]> {
    first.to_mut().iter_mut().zip(&*second).for_each(|(first, &second)| *first = second.min(*first));
    first
}

/// A slot for each request's owner on its replica, and how many slots there are.
fn on_replicas(mut owners: Vec<u32>, keys: usize, copies: u32, routes: &[u32]) -> (Option<Cow<'static, [u32]>>, usize) {
    let pairs = owners.iter_mut().zip(routes);
    if keys * copies as usize <= MOST_DENSE_SLOTS {
        pairs.for_each(|(owner, &copy)| *owner = if *owner == NO_SLOT { NO_SLOT } else { *owner * copies + copy });
        return (Some(owners.into()), keys * copies as usize);
    }
    let mut numbers = foldhash::HashMap::default();
    for (owner, &copy) in pairs.filter(|(owner, _)| **owner != NO_SLOT) {
        let next = numbers.len() as u32;
        *owner = *numbers.entry((*owner, copy)).or_insert(next);
    }
    (Some(owners.into()), numbers.len())
}

/// The positions of the limiters in the same stage as the one at `position`.
fn stage_of(system: &System, position: usize) -> Range<usize> {
    let mut stage = 0..0;
    for limiters in system.stages() {
        if stage.end <= position {
            stage = stage.end..stage.end + limiters.len();
        }
    }
    stage
}
