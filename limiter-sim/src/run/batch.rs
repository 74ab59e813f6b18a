//! Runs many systems on one trace, each on the engine that suits it.

use super::engine::{self, Meter};
use super::lanes::{self, LANES, Layout};
use super::metric::Tally;
use crate::model::system::System;
use crate::traffic::trace::Trace;
use fearless_simd::Level;
use rayon::prelude::*;

/// Lanes go over a trace once for each source, where the event engine goes over it once.
const MOST_SOURCES_IN_LANES: usize = 200;

/// For each system, a tally for each of the trace's views. `advance` is told of each few that are done.
/// Those that start once the work `is_outdated` get none.
pub(crate) fn run_all(
    trace: &Trace,
    systems: &[System],
    advance: &(impl Fn(usize) + Sync),
    is_outdated: &(impl Fn() -> bool + Sync),
) -> Vec<Vec<Tally>> {
    let mut order: Vec<_> = systems
        .iter()
        .map(|system| lanes::shape(system).map(|shape| (shape, lanes::rank(system, trace))))
        .map(|shape| shape.filter(|_| trace.sources.len() <= MOST_SOURCES_IN_LANES))
        .zip(0..)
        .collect();
    order.sort_unstable();
    let alike: Vec<_> = order.chunk_by(|a, b| matches!((&a.0, &b.0), (Some(a), Some(b)) if a.0 == b.0)).collect();
    let finished = alike.into_par_iter().with_max_len(1).flat_map_iter(|alike| {
        let (shape, first) = &alike[0];
        let layout = shape.as_ref().filter(|_| !is_outdated()).and_then(|_| Layout::new(trace, &systems[*first]));
        let runs = alike.par_chunks(LANES).with_max_len(1).flat_map_iter(|group| {
            let group: Vec<_> = group.iter().map(|&(_, index)| &systems[index]).collect();
            let runs =
                if is_outdated() { vec![Vec::new(); group.len()] } else { run_group(trace, layout.as_ref(), &group) };
            advance(group.len());
            runs
        });
        alike.iter().map(|&(_, index)| index).zip(runs.collect::<Vec<_>>())
    });
    let mut runs = vec![Vec::new(); systems.len()];
    for (index, mut run) in finished.collect::<Vec<_>>() {
        let worst_case = systems[index].worst_case(trace.peak_window, &trace.leeway);
        run.iter_mut().for_each(|tally| tally.worst_case = worst_case);
        runs[index] = run;
    }
    runs
}

/// Runs systems of one shape in lanes, and halves the group until lanes take it.
fn run_group(trace: &Trace, layout: Option<&Layout>, systems: &[&System]) -> Vec<Vec<Tally>> {
    layout.and_then(|layout| lanes::run(Level::new(), layout, systems)).unwrap_or_else(|| {
        if let [system] = systems {
            return vec![engine::run(trace, system, Meter::new(trace, system)).finish()];
        }
        let (first, second) = systems.split_at(systems.len() / 2);
        let (first, second) = rayon::join(|| run_group(trace, layout, first), || run_group(trace, layout, second));
        first.into_iter().chain(second).collect()
    })
}
