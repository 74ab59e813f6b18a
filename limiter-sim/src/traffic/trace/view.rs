//! The counted requests of one source, or of all.

use super::{Trace, Windows};
use crate::data::column::Numbers;
use limiter_core::{Span, Time};
use std::sync::OnceLock;

pub(crate) struct View {
    pub source: Option<usize>,
    pub offered: Offered,
    pub(super) windows: OnceLock<Windows>,
}

/// What is true of some requests under any policy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Offered {
    pub requests: u64,
    pub cost: u128,
    pub keys: u64,
    pub bursts: u64,
    /// Those that their log shows to have been refused, if it has statuses.
    pub logged_rejected: Option<u64>,
    /// How long they were being sent for after the warm-up.
    pub active: Span,
    /// How long after the start of the run their workers had all finished, if they have workers and those did.
    pub finished: Option<Span>,
}

/// The view of all sources, and then of each if there are several.
pub(super) fn all(trace: &Trace) -> Vec<View> {
    let each = if trace.sources.len() > 1 { by_source(trace) } else { Vec::new() };
    let view = |source: Option<usize>, offered: Offered| {
        let active = source.map_or_else(|| trace.active(), |source| trace.sources[source].active.clone());
        // Traffic that all comes at one instant has no rate of its own.
        let active = Some(active.end.since(active.start.max(trace.warm))).filter(|&active| active > Span::NANOSECOND);
        let sources = source.map_or(&trace.sources[..], |source| &trace.sources[source..=source]);
        let logged_rejected =
            sources.iter().any(|source| source.has_statuses).then(|| offered.logged_rejected.unwrap_or(0));
        let finished = sources.iter().filter_map(|source| source.finished).max();
        let finished = finished.filter(|&time| time <= Time::MAX).map(|time| time.since(trace.origin));
        let offered = Offered { active: active.unwrap_or(trace.peak_window), logged_rejected, finished, ..offered };
        View { source, offered, windows: OnceLock::new() }
    };
    let each = each.into_iter().enumerate().map(|(source, offered)| view(Some(source), offered));
    [view(None, in_all(trace))].into_iter().chain(each).collect()
}

fn in_all(trace: &Trace) -> Offered {
    let (requests, counted) = (&trace.requests, || trace.first_counted..trace.requests.len());
    let distinct = |ids: &Numbers, all: usize| {
        let mut is_seen = vec![false; all];
        counted().for_each(|request| is_seen[ids.get(request) as usize] = true);
        is_seen.into_iter().map(u64::from).sum()
    };
    Offered {
        requests: counted().len() as u64,
        cost: requests.costs.sum(counted()),
        keys: distinct(&requests.keys.ids, requests.keys.names.len()),
        bursts: requests.bursts.as_ref().map_or(counted().len() as u64, |ids| distinct(ids, requests.burst_count())),
        logged_rejected: Some(
            requests.logged_refusals.ones().filter(|request| counted().contains(request)).count() as u64
        ),
        ..Offered::default()
    }
}

/// One pass serves any number of sources.
fn by_source(trace: &Trace) -> Vec<Offered> {
    let requests = &trace.requests;
    let mut each = vec![Offered::default(); trace.sources.len()];
    let mut keys = Sightings::new(requests.keys.names.len());
    let mut bursts = requests.bursts.as_ref().map(|_| Sightings::new(requests.burst_count()));
    for request in trace.members(None) {
        let source = requests.sources.id(request);
        let offered = &mut each[source as usize];
        offered.requests += 1;
        offered.cost += u128::from(requests.costs.get(request));
        offered.keys += u64::from(keys.is_new(requests.keys.id(request) as usize, source));
        offered.bursts += u64::from(bursts.as_mut().is_none_or(|seen| seen.is_new(requests.burst(request), source)));
        *offered.logged_rejected.get_or_insert(0) += u64::from(requests.logged_refusals.contains(request));
    }
    each
}

/// The sources in which each key, or each burst, has been seen. Most are in only one.
struct Sightings {
    first: Vec<u32>,
    others: foldhash::HashSet<(usize, u32)>,
}

impl Sightings {
    const UNSEEN: u32 = u32::MAX;

    fn new(items: usize) -> Self {
        Self { first: vec![Self::UNSEEN; items], others: Default::default() }
    }

    #[inline]
    fn is_new(&mut self, item: usize, source: u32) -> bool {
        match self.first[item] {
            Self::UNSEEN => {
                self.first[item] = source;
                true
            }
            first => first != source && self.others.insert((item, source)),
        }
    }
}
