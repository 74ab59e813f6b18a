//! A zone that no kernel fits. Each lane has the state that the event engine would keep, and is asked by itself.

use super::decisions::Hold;
use super::stack::Member;
use super::vector::lanes_like;
use super::zone::Zone;
use super::{ALL, BLOCK, Settings, Verdict};
use crate::model::limiter::Limiter;
use crate::run::engine::Zones;
use crate::run::engine::state::{self, Hit, LimiterState};
use crate::traffic::trace::NO_SLOT;
use limiter_core::{Outcome, Span};
use std::ops::Range;

/// With more states than this in all lanes together, it is better to run fewer lanes at once.
const MOST_STATES: usize = 1 << 21;

pub(super) struct Scalar<'a> {
    zone: &'a Zone<'a>,
    /// Each request's replica, if each has its own states.
    routes: Option<&'a [u32]>,
    /// The number of each slot among those that occur.
    numbers: Vec<u32>,
    lanes: Vec<Lane<'a>>,
    first: usize,
}

/// One lane, or several that decide alike.
struct Lane<'a> {
    bits: Verdict,
    uses: Vec<Box<dyn LimiterState + 'a>>,
    /// Of the request that it was last asked about.
    hold: Span,
}

impl<'a> Scalar<'a> {
    pub(super) fn new(
        zone: &'a Zone,
        routes: Option<&'a [u32]>,
        settings: &[Settings],
        used_lanes: usize,
    ) -> Option<Self> {
        let limiters_in = |lane: usize| zone.uses.iter().map(|each| settings[each.position][lane]).collect();
        let limiters: Vec<Vec<&Limiter>> = (0..used_lanes).map(limiters_in).collect();
        // If nothing else bears on the states, lanes with equal settings can share them.
        let is_alone = zone.uses.iter().all(|each| each.shared.is_none());
        let models = |own: &Vec<&Limiter>| Vec::from_iter(own.iter().map(|limiter| limiter.model));
        let mut lanes = Vec::new();
        for (lane, own) in limiters.iter().enumerate() {
            let bits = if is_alone { lanes_like(&limiters, lane, models) } else { 1 << lane };
            if bits.trailing_zeros() as usize == lane {
                let mut zones = Zones::new(zone.trace);
                let uses = own
                    .iter()
                    .map(|limiter| zones.state_of(limiter).or_else(|| state::of(limiter.model, limiter.copies)));
                lanes.push(Lane { bits, uses: uses.collect::<Option<_>>()?, hold: Span::ZERO });
            }
        }
        let (numbers, count) = number_slots(zone);
        let has_room = lanes.len() == 1 || lanes.len() * count <= MOST_STATES;
        let routes = routes.filter(|_| limiters[0][0].copies > 1);
        has_room.then_some(Self { zone, routes, numbers, lanes, first: 0 })
    }

    /// The number of the use that a request meets, and how that sees it.
    fn hit(&self, offset: usize) -> (usize, Hit) {
        let (zone, request) = (self.zone, self.first + offset);
        let slot = self.numbers[zone.slot(request) as usize] as usize;
        let copy = self.routes.map_or(0, |routes| routes[request]);
        let hit = Hit {
            slot,
            // Only a limiter's options tell these from the slot and the copy, and lanes take none.
            owner: slot as u32,
            replica: copy,
            copy,
            id: (request as u32, 0),
            now: zone.trace.requests.time(request),
            cost: zone.costs.get(request),
        };
        (zone.use_numbers.get(request) as usize, hit)
    }
}

/// Numbers the slots that occur, and counts them.
fn number_slots(zone: &Zone) -> (Vec<u32>, usize) {
    let (mut numbers, mut count) = (vec![NO_SLOT; zone.slot_count], 0);
    for request in 0..zone.trace.requests.len() {
        if let Some(number @ &mut NO_SLOT) = numbers.get_mut(zone.slot(request) as usize) {
            *number = count;
            count += 1;
        }
    }
    (numbers, count as usize)
}

impl Member for Scalar<'_> {
    fn start(&mut self, block: Range<usize>) {
        self.first = block.start;
    }

    fn decide(&mut self, offsets: Range<usize>, verdicts: &mut [Verdict; BLOCK], holds: &mut Vec<Hold>) {
        for offset in offsets {
            if self.zone.slot(self.first + offset) != NO_SLOT {
                verdicts[offset] = self.admit(offset, ALL, ALL, holds);
            }
        }
    }

    fn ask(&mut self, offset: usize, asked: Verdict) -> Verdict {
        let ((number, hit), mut verdict) = (self.hit(offset), 0);
        for lane in self.lanes.iter_mut().filter(|lane| lane.bits & asked != 0) {
            if let Some(hold) = lane.uses[number].ask(hit) {
                lane.hold = hold;
                verdict |= lane.bits;
            }
        }
        verdict
    }

    fn settle(&mut self, offset: usize, reached: Verdict, admitted: Verdict, holds: &mut Vec<Hold>) {
        let (number, hit) = self.hit(offset);
        for lane in self.lanes.iter_mut().filter(|lane| lane.bits & reached != 0) {
            let is_admitted = lane.bits & admitted != 0;
            lane.uses[number].settle(hit, if is_admitted { Outcome::Admitted } else { Outcome::Refused });
            if is_admitted && !lane.hold.is_zero() {
                holds.push(Hold { offset, lanes: lane.bits, span: lane.hold });
            }
        }
    }
}
