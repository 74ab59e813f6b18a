//! How a policy meets a trace, which is the same for all settings of one shape.

use super::bits::Bits;
use super::shape::{Kind, zone_positions};
use super::stack::MOST_SHARING;
use super::zone::{Use, Zone};
use crate::data::recent::Kept;
use crate::model::system::System;
use crate::run::engine::first_routes;
use crate::traffic::trace::Trace;

pub(crate) struct Layout<'a> {
    pub(super) trace: &'a Trace,
    /// Each request's replica, if any limiter has a copy on each.
    pub(super) routes: Option<Kept<Vec<u32>>>,
    pub(super) zones: Vec<Zone<'a>>,
}

impl<'a> Layout<'a> {
    /// Gives nothing if too many limiters share requests, or two of one zone do.
    pub(crate) fn new(trace: &'a Trace, system: &System) -> Option<Self> {
        let has_copies = system.limiters.iter().any(|limiter| limiter.copies > 1);
        let routes = has_copies
            .then(|| trace.routes.get((system.replicas, system.route.clone()), || first_routes(trace, system)));
        let zone_at = |position: usize| {
            let positions = zone_positions(system, position);
            let is_first = positions[0] == position && Kind::of(system, position) != Kind::Unlimited;
            is_first.then(|| Zone::new(trace, system, &positions, routes.as_ref().map_or(&[], |routes| routes)))
        };
        let mut zones: Vec<_> = (0..system.limiters.len()).filter_map(zone_at).collect();
        let in_several =
            |zones: &[Zone]| Bits::in_several(trace.requests.len(), uses(zones).map(|each| &each.requests));
        let shared = in_several(&zones);
        for each in zones.iter_mut().flat_map(|zone| &mut zone.uses) {
            each.shared = each.requests.within(&shared);
        }
        let fits = uses(&zones).filter(|each| each.shared.is_some()).count() <= MOST_SHARING
            && zones.chunks(1).all(|zone| in_several(zone).within(&shared).is_none());
        fits.then_some(Self { trace, routes, zones })
    }
}

fn uses<'z>(zones: &'z [Zone]) -> impl Iterator<Item = &'z Use> {
    zones.iter().flat_map(|zone| &zone.uses)
}
