//! Which replica each try goes to.

use super::{Draw, Try};
use crate::data::column::Labels;
use crate::data::random::{Random, Seed};
use crate::model::system::{Route, System};
use crate::traffic::Placement;
use crate::traffic::trace::Trace;

pub(super) struct Router<'a> {
    trace: &'a Trace,
    replicas: u32,
    /// How the requests of generated sources go, and then those of logs.
    ways: [Way<'a>; 2],
    last: u32,
}

/// The replica of each request, if none is tried twice.
pub(crate) fn first_routes(trace: &Trace, system: &System) -> Vec<u32> {
    let mut router = Router::new(trace, system);
    let first_try =
        |request: u32| Try { sent: trace.requests.time(request as usize), request, earlier: 0, throttled: false };
    (0..trace.requests.len() as u32).map(|request| router.route(&first_try(request))).collect()
}

#[derive(Clone)]
enum Way<'a> {
    Random,
    RoundRobin,
    Burst,
    /// Each text's replica. A request that has none goes at random.
    Homes(&'a Labels, Vec<Option<u32>>),
}

impl<'a> Way<'a> {
    fn new(route: &Route, trace: &'a Trace, replicas: u32) -> Self {
        let hashed = |text: &str| Seed::new(trace.seed).named(text).below(replicas.into()) as u32;
        match route {
            Route::Random | Route::Unknown => Self::Random,
            Route::RoundRobin => Self::RoundRobin,
            Route::Burst => Self::Burst,
            Route::Key => {
                Self::Homes(&trace.requests.keys, trace.requests.keys.names.iter().map(hashed).map(Some).collect())
            }
            Route::Field(name) => trace.requests.field(name).map_or(Self::Random, |labels| {
                let mut values: Vec<_> = labels.names.iter().filter(|text| !text.is_empty()).collect();
                values.sort_unstable();
                // So few values are the replicas' own names, and each must have one to itself.
                let are_names = values.len() <= replicas as usize;
                let home =
                    |text| values.binary_search(&text).ok().map(|at| if are_names { at as u32 } else { hashed(text) });
                Self::Homes(labels, labels.names.iter().map(home).collect())
            }),
        }
    }
}

impl<'a> Router<'a> {
    pub(super) fn new(trace: &'a Trace, System { replicas, route, .. }: &System) -> Self {
        let logged = match (route, trace.placement) {
            (Route::Unknown, Placement::Regular) => &Route::Random,
            (Route::Unknown, Placement::Likely) => &Route::Burst,
            (Route::Unknown, Placement::Clumped) => &Route::Key,
            (route, _) => route,
        };
        let way = |route| if *replicas == 1 { Way::Random } else { Way::new(route, trace, *replicas) };
        Self { trace, replicas: *replicas, ways: [route, logged].map(way), last: replicas - 1 }
    }

    #[inline(always)]
    pub(super) fn route(&mut self, attempt: &Try) -> u32 {
        if self.replicas == 1 { 0 } else { self.choose(attempt) }
    }

    #[inline(always)]
    fn choose(&mut self, attempt: &Try) -> u32 {
        let trace = self.trace;
        let request = attempt.request as usize;
        let source = &trace.sources[trace.requests.source(request)];
        let mut seed = match &self.ways[usize::from(source.is_replayed)] {
            Way::Homes(labels, homes) if let Some(home) = homes[labels.id(request) as usize] => return home,
            Way::RoundRobin => {
                self.last = (self.last + 1) % self.replicas;
                return self.last;
            }
            Way::Random | Way::Homes(..) => attempt.seed(trace, Draw::Route),
            Way::Burst => match source.first_burst {
                Some(first) => source.seed.numbered(!((trace.requests.burst(request) - first) as u64)),
                None => Try { earlier: 0, ..*attempt }.seed(trace, Draw::Route),
            },
        };
        seed.below(self.replicas.into()) as u32
    }
}
