//! Lanes: the fast path, which runs up to 64 settings of one policy side by side in one pass over a trace.
//!
//! A kernel turns each request into a verdict, which has a bit for each lane that accepts it. The meter turns
//! verdicts into metrics. Both are compiled for several instruction sets, and the best is chosen at run time.

mod bits;
mod blocks;
mod busy;
mod decisions;
mod kernel;
mod keyed;
mod layout;
mod meter;
mod part;
mod pool;
mod scalar;
mod shape;
mod stack;
mod vector;
mod zone;

pub(crate) use layout::Layout;
pub(crate) use shape::{has_kernels, rank, shape};

use crate::model::limiter::Limiter;
use crate::model::system::System;
use crate::run::metric::Tally;
use bits::{each_one, ones, with_refusals};
use fearless_simd::{Level, dispatch};
use meter::Meter;
use scalar::Scalar;
use stack::{Member, Stack};

pub(crate) const LANES: usize = 64;
/// Requests are decided this many at a time, so that their verdicts stay in the fastest cache.
const BLOCK: usize = 512;

/// A bit for each lane.
type Verdict = u64;
const ALL: Verdict = !0;

/// One limiter of the policy, as each lane sets it.
type Settings<'a> = [&'a Limiter; LANES];

/// For each system, a tally for each of the trace's views.
type Runs = Vec<Vec<Tally>>;

/// Runs up to [`LANES`] systems of one shape.
/// Gives nothing if their sums could overflow 64 bits, or their states would take too much room.
pub(crate) fn run(level: Level, layout: &Layout, systems: &[&System]) -> Option<Runs> {
    let (mut runs, doubts) = pass(level, layout, systems, &vec![false; layout.zones.len()])?;
    let lanes: Vec<_> = ones(doubts.iter().fold(0, |all, zone| all | zone)).collect();
    if !lanes.is_empty() {
        let doubtful: Vec<_> = lanes.iter().map(|&lane| systems[lane]).collect();
        let exact =
            run_without_doubts(level, layout, &doubtful, &Vec::from_iter(doubts.iter().map(|&lanes| lanes != 0)))?;
        lanes.into_iter().zip(exact).for_each(|(lane, run)| runs[lane] = run);
    }
    Some(runs)
}

/// Does without the kernels of the zones that are `doubted`, and of any that come to be.
fn run_without_doubts(level: Level, layout: &Layout, systems: &[&System], doubted: &[bool]) -> Option<Runs> {
    match pass(level, layout, systems, doubted) {
        Some((runs, doubts)) if doubts.iter().all(|&lanes| lanes == 0) => Some(runs),
        Some((_, doubts)) => {
            let doubted: Vec<_> = doubted.iter().zip(doubts).map(|(&was, lanes)| was || lanes != 0).collect();
            run_without_doubts(level, layout, systems, &doubted)
        }
        None if systems.len() > 1 => {
            let (first, second) = systems.split_at(systems.len() / 2);
            let half = |systems| run_without_doubts(level, layout, systems, doubted);
            let (first, second) = rayon::join(|| half(first), || half(second));
            Some([first?, second?].concat())
        }
        None => None,
    }
}

/// Also gives the lanes that each zone has [doubts](Member::doubts) about.
fn pass(level: Level, layout: &Layout, systems: &[&System], doubted: &[bool]) -> Option<(Runs, Vec<Verdict>)> {
    let settings = settings_of(systems);
    let stack = stack_of(level, layout, &settings, systems.len(), doubted)?;
    let mut meter = Meter::new(level, layout, &settings, systems[0].holds())?;
    let doubts = stack.run(settings.len(), systems.len(), |decisions| meter.add(decisions));
    let mut runs = meter.finish(systems.len());
    for (run, system) in runs.iter_mut().zip(systems) {
        run.iter_mut().for_each(|tally| tally.refused_by = by_place(&tally.refused_by, system));
    }
    Some((runs, doubts))
}

/// Tells `take` of each refusal, in the order of each system's requests: the system, the request, and the place of the
/// limiter. Says whether lanes took the systems. If not, whatever it was told is void.
pub(crate) fn list_refusals(layout: &Layout, systems: &[&System], mut take: impl FnMut(usize, usize, usize)) -> bool {
    let (settings, doubted) = (settings_of(systems), vec![false; layout.zones.len()]);
    let level = Level::new();
    let Some(stack) = stack_of(level, layout, &settings, systems.len(), &doubted) else { return false };
    let doubts = stack.run(settings.len(), systems.len(), |decisions| {
        let verdicts = decisions.verdicts(0..settings.len());
        each_one(&dispatch!(level, simd => with_refusals(simd, &*verdicts)), |offset| {
            for (position, passes) in decisions.passes.iter().enumerate() {
                let refusing = ones(!passes[offset] & first_lanes(systems.len()));
                for lane in refusing {
                    take(lane, decisions.block.start + offset, systems[lane].limiters[position].place);
                }
            }
        });
    });
    doubts.iter().all(|&lanes| lanes == 0)
}

fn first_lanes(count: usize) -> Verdict {
    ALL >> (LANES - count)
}

/// Spare lanes repeat the last system.
fn settings_of<'a>(systems: &[&'a System]) -> Vec<Settings<'a>> {
    let system_in = |lane: usize| systems[lane.min(systems.len() - 1)];
    let settings_at = |position: usize| std::array::from_fn(|lane| &system_in(lane).limiters[position]);
    (0..systems[0].limiters.len()).map(settings_at).collect()
}

fn stack_of<'a>(
    level: Level,
    layout: &'a Layout,
    settings: &[Settings],
    used_lanes: usize,
    doubted: &[bool],
) -> Option<Stack<'a>> {
    let members = layout.zones.iter().zip(doubted).map(|(zone, &is_doubted)| -> Option<Box<dyn Member>> {
        match zone.kind.has_kernel() && !is_doubted {
            true => Some(kernel::of(zone, settings)?.into_member(level, zone)),
            false => Some(Box::new(Scalar::new(
                zone,
                layout.routes.as_ref().map(|routes| &routes[..]),
                settings,
                used_lanes,
            )?)),
        }
    });
    Some(Stack::new(layout, members.collect::<Option<_>>()?))
}

/// Refusals by each of a system's limiters, as refusals under each place of its policy's list.
fn by_place(refusals: &[u64], system: &System) -> Vec<u64> {
    let mut places = vec![0; refusals.len()];
    for (limiter, count) in system.limiters.iter().zip(refusals) {
        places[limiter.place] += count;
    }
    places
}
