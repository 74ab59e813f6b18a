//! The metrics of one source, or of all, in every lane.

use super::load::{AnyLoad, narrowest};
use super::refusals::{Refusals, count_into};
use super::waits::Waits;
use crate::run::lanes::bits::{each_one, with_refusals};
use crate::run::lanes::vector::Lanes;
use crate::run::lanes::{BLOCK, LANES, Verdict};
use crate::run::metric::Tally;
use crate::traffic::trace::{Offered, Trace, View};
use fearless_simd::{Level, dispatch};
use limiter_core::{Costs, Span, Time};

/// What there is to know of a block's refusals, by offset.
pub(super) struct Block<'b> {
    pub first: usize,
    /// When its last request is sent.
    pub end: Time,
    pub verdicts: &'b [Verdict; BLOCK],
    pub passes: &'b [[Verdict; BLOCK]],
    pub too_large: Option<&'b [Verdict; BLOCK]>,
}

pub(super) struct ViewMeter<'a> {
    level: Level,
    offered: Offered,
    load: Box<dyn AnyLoad>,
    /// Those of the requests that are yet to come.
    tails: &'a [u32],
    /// If each request costs 1, the load tells how many were refused, and the last limiter's need not be counted.
    refused_by: Vec<Lanes<u32>>,
    omits_last: bool,
    too_large: Lanes<u32>,
    /// These two are absent where the number of refusals tells all.
    keys: Option<Refusals<'a>>,
    bursts: Option<Refusals<'a>>,
    /// Only if requests can be held.
    pub waits: Option<Box<Waits>>,
}

impl<'a> ViewMeter<'a> {
    /// `hold` is the longest that there can be, if there can be any.
    pub(super) fn new(
        level: Level,
        trace: &'a Trace,
        view: &'a View,
        limiters: usize,
        hold: Option<Span>,
    ) -> Option<Self> {
        let (requests, offered) = (&trace.requests, view.offered);
        let omits_last = trace.leeway.costs == Costs::One && limiters > 0;
        let windows = trace.windows(view);
        // What is released in one window was sent in this many.
        let spanned = 1 + hold.unwrap_or_default().nanos().div_ceil(trace.peak_window.nanos());
        let most_requests = spanned.saturating_mul(windows.most_requests as u64).min(offered.requests);
        Some(Self {
            level,
            offered,
            load: narrowest(most_requests, trace.largest_cost)?,
            tails: &windows.tails,
            refused_by: vec![Lanes::splat(0); limiters - usize::from(omits_last)],
            omits_last,
            too_large: Lanes::splat(0),
            keys: (offered.keys > 1)
                .then(|| Refusals::new(&requests.keys.ids, offered.keys, requests.keys.names.len())),
            bursts: requests.bursts.as_ref().map(|ids| Refusals::new(ids, offered.bursts, requests.burst_count())),
            waits: hold.map(|_| Box::new(Waits::new(level, trace.peak_window))),
        })
    }

    /// Takes the view's own requests in a block, with a verdict and a cost for each, and a way to find its offset.
    pub(super) fn add(
        &mut self,
        block: &Block,
        offset_of: impl Fn(usize) -> usize,
        verdicts: &[Verdict],
        costs: &[u64],
    ) {
        match &mut self.waits {
            Some(waits) => waits.catch_up(block.end, &mut *self.load),
            None => {
                let tails;
                (tails, self.tails) = self.tails.split_at(verdicts.len());
                self.load.add(self.level, verdicts, costs, tails);
            }
        }
        if self.keys.is_none() && self.bursts.is_none() && self.refused_by.is_empty() && block.too_large.is_none() {
            return;
        }
        let (mut refused, mut count) = ([0u16; BLOCK], 0);
        let places = dispatch!(self.level, simd => with_refusals(simd, verdicts));
        each_one(&places, |place| {
            refused[count % BLOCK] = offset_of(place) as u16;
            count += 1;
        });
        let offsets = refused[..count].iter().map(|&offset| usize::from(offset) % BLOCK);
        for refusals in [&mut self.keys, &mut self.bursts].into_iter().flatten() {
            refusals.add(offsets.clone().map(|offset| (block.first + offset, !block.verdicts[offset])));
        }
        for (refused, passes) in self.refused_by.iter_mut().zip(block.passes) {
            count_into(self.level, refused, offsets.clone().map(|offset| !passes[offset]));
        }
        if let Some(too_large) = block.too_large {
            count_into(self.level, &mut self.too_large, offsets.map(|offset| too_large[offset]));
        }
    }

    /// Each lane's tally.
    pub(super) fn finish(mut self) -> impl Iterator<Item = Tally> {
        let [keys, bursts] = [&self.keys, &self.bursts].map(|groups| Some(groups.as_ref()?.count(self.level)));
        self.waits.iter_mut().for_each(|waits| waits.release_until(Time::from_nanos(u64::MAX), &mut *self.load));
        (0..LANES).map(move |lane| {
            let cost_accepted = self.load.total(lane);
            let mut refused_by: Vec<u64> = self.refused_by.iter().map(|refused| refused[lane].into()).collect();
            if self.omits_last {
                refused_by.push(self.offered.requests - cost_accepted as u64 - refused_by.iter().sum::<u64>());
            }
            let rejected = refused_by.iter().sum();
            let bursts_failed = bursts.map_or(rejected, |bursts| bursts[lane].into());
            let tally = Tally {
                rejected,
                too_large: self.too_large[lane].into(),
                cost_accepted,
                bursts_failed,
                bursts_throttled: bursts_failed,
                throttled: rejected,
                refused_by,
                peak: self.load.peak(lane),
                keys_throttled: keys.map_or(rejected.min(1), |keys| keys[lane].into()),
                ..Tally::from(self.offered)
            };
            match &self.waits {
                Some(waits) => waits.fill_in(lane, tally),
                None => tally,
            }
        })
    }
}
