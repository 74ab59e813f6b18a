//! Turns verdicts into each lane's metrics.

mod load;
mod refusals;
mod view;
mod waits;

use super::blocks::Blocks;
use super::decisions::{Decisions, Hold};
use super::layout::Layout;
use super::part::{Vector, verdict};
use super::vector::Lanes;
use super::zone::{Use, Zone};
use super::{BLOCK, Settings, Verdict};
use crate::run::metric::Tally;
use crate::traffic::trace::Trace;
use fearless_simd::{Level, Simd, dispatch};
use limiter_core::arithmetic::Word;
use view::{Block, ViewMeter};
use waits::Waits;

pub(super) struct Meter<'a> {
    level: Level,
    trace: &'a Trace,
    costs: Blocks<'a>,
    /// The limiters that some request may be too large for, with the largest cost in each lane.
    small: Vec<(&'a Zone<'a>, &'a Use, Lanes<i64>)>,
    holds: bool,
    views: Vec<ViewMeter<'a>>,
    /// Room to list each source's requests in a block, if there are several.
    offsets: Vec<Vec<usize>>,
}

impl<'a> Meter<'a> {
    pub(super) fn new(level: Level, layout: &'a Layout, settings: &[Settings], holds: bool) -> Option<Self> {
        let (trace, mut small) = (layout.trace, Vec::new());
        for (zone, each) in layout.zones.iter().flat_map(|zone| zone.uses.iter().map(move |each| (zone, each))) {
            let largest = settings[each.position].map(|limiter| limiter.model.largest_cost().unwrap_or(u64::MAX));
            if largest.iter().any(|&largest| largest < zone.largest_cost()) {
                small.push((zone, each, Lanes::of(&largest, |&largest| largest.min(zone.largest_cost()))?));
            }
        }
        let longest_hold =
            settings.iter().flatten().map(|limiter| limiter.model.longest_hold()).max().filter(|_| holds);
        let views = trace.views.iter().map(|view| ViewMeter::new(level, trace, view, settings.len(), longest_hold));
        let (views, offsets) = (views.collect::<Option<_>>()?, vec![Vec::new(); trace.views.len() - 1]);
        Some(Self { level, trace, costs: Blocks::new(&trace.requests.costs), small, holds, views, offsets })
    }

    pub(super) fn add(&mut self, decisions: &Decisions) {
        let requests = decisions.block.clone();
        let counted = self.trace.first_counted.saturating_sub(requests.start).min(requests.len())..requests.len();
        let verdicts = &*decisions.verdicts(0..decisions.passes.len());
        let too_large =
            (!self.small.is_empty()).then(|| dispatch!(self.level, simd => self.too_large(simd, decisions)));
        if self.holds {
            self.add_releases(decisions, verdicts);
        }
        let costs = self.costs.read(requests.clone());
        let end = self.trace.requests.time(requests.end - 1);
        let block =
            Block { first: requests.start, end, verdicts, passes: &decisions.passes, too_large: too_large.as_ref() };
        self.views[0].add(&block, |place| counted.start + place, &verdicts[counted.clone()], &costs[counted.clone()]);
        if self.offsets.is_empty() {
            return;
        }
        let source = |offset: usize| self.trace.requests.source(requests.start + offset);
        counted.clone().for_each(|offset| self.offsets[source(offset)].push(offset));
        for source in counted.map(source) {
            let offsets = &mut self.offsets[source];
            if !offsets.is_empty() {
                let own = |values: &[u64]| offsets.iter().map(|&offset| values[offset]).collect::<Vec<_>>();
                self.views[1 + source].add(&block, |place| offsets[place], &own(verdicts), &own(costs));
                offsets.clear();
            }
        }
    }

    /// For each request, the lanes in which the stage that refused it has a limiter that it can never fit.
    #[inline(always)]
    fn too_large(&self, simd: impl Simd, decisions: &Decisions) -> [Verdict; BLOCK] {
        let mut too_large = [0; BLOCK];
        for (zone, each, largest) in &self.small {
            let verdicts = decisions.verdicts(each.stage.clone());
            each.requests.each_offset(
                &decisions.block,
                #[inline(always)]
                |offset| {
                    let cost = Vector::splat(simd, zone.costs.get(decisions.block.start + offset) as i64);
                    let could_fit = verdict(
                        simd,
                        #[inline(always)]
                        |part| cost.is_at_most(part.of(largest)),
                    );
                    too_large[offset] |= !(could_fit | verdicts[offset]);
                },
            );
        }
        too_large
    }

    fn add_releases(&mut self, decisions: &Decisions, verdicts: &[Verdict; BLOCK]) {
        let mut unheld = *verdicts;
        for hold in &decisions.holds {
            unheld[hold.offset] &= !hold.lanes;
        }
        let (trace, first) = (self.trace, decisions.block.start);
        let at_once = decisions.block.clone().zip(unheld).filter(|&(_, lanes)| lanes != 0);
        for (request, lanes) in at_once {
            let (sent, cost) = (trace.requests.time(request), trace.requests.costs.get(request));
            self.for_waits_of(request, |waits| waits.add_unheld(sent, cost, lanes));
        }
        dispatch!(self.level, simd => {
            for &Hold { offset, lanes, span } in decisions.holds.iter().filter(|hold| hold.lanes != 0) {
                let (sent, cost) = (trace.requests.time(first + offset), trace.requests.costs.get(first + offset));
                self.for_waits_of(first + offset, #[inline(always)] |waits| waits.add_held(simd, sent, cost, lanes, span));
            }
        });
    }

    /// Visits those of each view that counts a request.
    #[inline(always)]
    fn for_waits_of(&mut self, request: usize, mut visit: impl FnMut(&mut Waits)) {
        if request < self.trace.first_counted {
            return;
        }
        let own = (self.views.len() > 1).then(|| 1 + self.trace.requests.source(request));
        for view in [0].into_iter().chain(own) {
            if let Some(waits) = &mut self.views[view].waits {
                visit(waits);
            }
        }
    }

    /// For each of the first `lanes`, a tally for each view.
    pub(super) fn finish(self, lanes: usize) -> Vec<Vec<Tally>> {
        let mut runs = vec![Vec::with_capacity(self.views.len()); lanes];
        for view in self.views {
            runs.iter_mut().zip(view.finish()).for_each(|(run, tally)| run.push(tally));
        }
        runs
    }
}
