//! A trace: requests in time order, made once and shared by every setting that meets them.

mod laps;
mod spells;
mod usage;
mod view;
mod windows;

pub(crate) use laps::Laps;
pub(crate) use spells::{Fading, Grade, NO_SLOT, Slotting, Spells};
pub(crate) use usage::Usage;
pub(crate) use view::{Offered, View};
pub(crate) use windows::{Tails, Windows};

use super::{Placement, SourceFacts, Traffic};
use crate::data::column::{Labels, Numbers};
use crate::data::random::Seed;
use crate::data::recent::Recent;
use crate::data::requests::Requests;
use crate::model::draws::Draws;
use crate::model::owner::{Per, Prefix};
use crate::model::selector::{Selected, Selection};
use crate::model::sum::Sum;
use crate::model::system::Route;
use crate::model::worst_case::Leeway;
use elsa::sync::FrozenMap;
use limiter_core::{Costs, Span, Time};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// What one pass over a trace has worked out is kept for later ones, up to about this many requests' worth.
const MOST_REQUESTS_REMEMBERED: usize = 16_000_000;
const MOST_REMEMBERED: usize = 8;

pub(crate) struct Trace {
    pub requests: Requests,
    /// When the run starts.
    pub origin: Time,
    pub laps: Laps,
    pub seed: u64,
    /// Which reading of its logs it is.
    pub placement: Placement,
    pub sources: Vec<SourceFacts>,
    /// When the warm-up ends.
    pub warm: Time,
    /// The first request after the warm-up.
    pub first_counted: usize,
    pub peak_window: Span,
    /// At least 1, which is what a limiter that charges by the request takes whatever the cost.
    pub largest_cost: u64,
    pub leeway: Leeway,
    /// All sources together, and then each by itself if there are several.
    pub views: Vec<View>,
    /// Of first tries.
    pub service_times: Draws,
    /// The replica of each first try, by how many there are and how one is chosen.
    pub routes: Recent<(u32, Route), Vec<u32>>,
    pub spells: Recent<(Slotting, Fading), Spells>,
    ordinals: OnceLock<Numbers>,
    /// What each selection picks, by its address. Holding the selection keeps that from being used again.
    selected: FrozenMap<usize, Box<(Arc<Selection>, Selected)>>,
    /// The owners that are not simply one column.
    owners: FrozenMap<(Per, Prefix), Box<Labels>>,
    totals: FrozenMap<Sum, Box<Numbers>>,
}

impl Trace {
    pub(super) fn new(
        traffic: &Traffic,
        requests: Requests,
        origin: Time,
        sources: Vec<SourceFacts>,
        seed: u64,
        placement: Placement,
    ) -> Self {
        let first_record = sources.iter().filter(|source| source.log.is_some()).map(|source| source.active.start).min();
        // A warm-up that a cut log would leave with nothing to do counts from the cut.
        let warm = first_record
            .filter(|&first| origin + traffic.warmup <= first)
            .filter(|_| !traffic.warmup.is_zero())
            .unwrap_or(origin)
            + traffic.warmup;
        let (least_cost, largest_cost) = match requests.costs {
            Numbers::Constant { value, len: 1.. } => (value.min(1), value.max(1)),
            _ => requests.costs.iter().fold((1, 1), |(least, largest), cost| (cost.min(least), cost.max(largest))),
        };
        let costs = if (least_cost, largest_cost) == (1, 1) { Costs::One } else { Costs::Any };
        let key_fields = requests.fields.iter().filter(|(_, labels)| *labels == requests.keys);
        let mut trace = Self {
            first_counted: requests.times.partition_point(|&time| time < warm.nanos()),
            peak_window: traffic.peak_window,
            leeway: Leeway { costs, key_fields: key_fields.map(|(name, _)| name.clone()).collect() },
            laps: Laps::single(origin),
            views: Vec::new(),
            service_times: Draws::default(),
            routes: Recent::new(0),
            spells: Recent::new(MOST_REMEMBERED.min(MOST_REQUESTS_REMEMBERED / requests.len().max(1))),
            ordinals: OnceLock::new(),
            selected: FrozenMap::new(),
            owners: FrozenMap::new(),
            totals: FrozenMap::new(),
            requests,
            origin,
            warm,
            seed,
            placement,
            sources,
            largest_cost,
        };
        trace.views = view::all(&trace);
        trace
    }

    /// Adds columns to its requests, or mends what their logs say of them, before anything has used them.
    pub(crate) fn amend<T>(&mut self, change: impl FnOnce(&mut Requests, &[SourceFacts]) -> T) -> T {
        let outcome = change(&mut self.requests, &self.sources);
        self.views = view::all(self);
        outcome
    }

    /// When any source was sending.
    pub(crate) fn active(&self) -> Range<Time> {
        let spans = self.sources.iter().map(|source| source.active.clone()).filter(|span| !span.is_empty());
        spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(self.origin..self.origin)
    }

    /// When one source, or any, was sending after the warm-up. That takes in every request that is counted.
    pub(crate) fn counted_span(&self, source: Option<usize>) -> Range<Time> {
        let active = source.map_or_else(|| self.active(), |source| self.sources[source].active.clone());
        let start = active.start.max(self.warm);
        let past_last = self.members(source).last().map_or(start, |last| self.requests.time(last)) + Span::NANOSECOND;
        start..active.end.max(past_last)
    }

    /// When the last source stops, or just after the last request if that is later.
    pub(crate) fn end(&self) -> Time {
        self.active().end.max(self.origin + self.span() + Span::NANOSECOND)
    }

    /// The time from the start of the run to its last request.
    pub(crate) fn span(&self) -> Span {
        self.requests.times.last().map_or(Span::ZERO, |&last| Time::from_nanos(last).since(self.origin))
    }

    /// The counted requests of one source, or of all.
    pub(crate) fn members(&self, source: Option<usize>) -> impl Iterator<Item = usize> {
        let requests = self.first_counted..self.requests.len();
        requests.filter(move |&request| source.is_none_or(|source| self.requests.source(request) == source))
    }

    pub(crate) fn windows<'a>(&self, view: &'a View) -> &'a Windows {
        view.windows.get_or_init(|| {
            let times = self.members(view.source).map(|request| self.requests.times[request]);
            Windows::over(times, view.offered.requests as usize, self.peak_window)
        })
    }

    /// A seed for one purpose that is the request's own, whatever other sources there are.
    #[inline(always)]
    pub(crate) fn seed_of(&self, request: usize, purpose: u16) -> Seed {
        let ordinal = match self.ordinals.get() {
            Some(ordinals) => ordinals.get(request),
            None if self.sources.len() == 1 => request as u64,
            None => self.ordinals().get(request),
        };
        self.sources[self.requests.source(request)].seed.offset(ordinal << 16 | u64::from(purpose))
    }

    /// The same, for requests that are not numbered in the order of their times.
    pub(super) fn with_ordinals(self, ordinals: Numbers) -> Self {
        Self { ordinals: ordinals.into(), ..self }
    }

    pub(super) fn with_laps(self, laps: Laps) -> Self {
        Self { laps, ..self }
    }

    /// Each request's number within its source.
    pub(super) fn ordinals(&self) -> &Numbers {
        self.ordinals.get_or_init(|| {
            let mut counts = vec![0; self.sources.len()];
            let next = |source: u64| {
                counts[source as usize] += 1;
                counts[source as usize] - 1
            };
            self.requests.sources.ids.iter().map(next).collect()
        })
    }
}
