//! Runs that are watched only for who is refused, which lanes can tell too.

use super::engine::{self, Observer};
use super::lanes::{self, LANES, Layout};
use crate::model::system::System;
use crate::traffic::trace::Trace;
use rayon::prelude::*;

/// An observer that has no interest in the requests that are admitted at their first try.
pub(crate) trait RefusalWatch: Observer + Clone + Send + Sync {
    /// A request's only try is refused as it arrives, by the limiter at a `place` of the policy.
    fn refused(&mut self, request: usize, place: usize);
}

/// A copy of `blank` for each system, once it has watched that system's run.
pub(crate) fn watch_refusals<W: RefusalWatch>(trace: &Trace, systems: &[System], blank: &W) -> Vec<W> {
    let shape = |system: &System| lanes::shape(system).filter(|_| lanes::has_kernels(system));
    let alike = systems.chunk_by(|a, b| shape(a).is_some_and(|own| Some(own) == shape(b)));
    let groups: Vec<_> = alike.flat_map(|alike| alike.chunks(LANES)).collect();
    let watch_group = |group: &[System]| {
        let in_lanes = || in_lanes(&Layout::new(trace, &group[0])?, group, blank);
        let one_by_one = || group.par_iter().map(|system| engine::run(trace, system, blank.clone())).collect();
        lanes::has_kernels(&group[0]).then(in_lanes).flatten().unwrap_or_else(one_by_one)
    };
    groups.into_par_iter().with_max_len(1).flat_map_iter(watch_group).collect()
}

fn in_lanes<W: RefusalWatch>(layout: &Layout, systems: &[System], blank: &W) -> Option<Vec<W>> {
    let mut watches = vec![blank.clone(); systems.len()];
    let take = |system: usize, request, place| watches[system].refused(request, place);
    lanes::list_refusals(layout, &Vec::from_iter(systems), take).then_some(watches)
}
