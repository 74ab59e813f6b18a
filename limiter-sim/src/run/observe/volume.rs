//! How much each source sends and loses, over time.

use super::timeline::round_part;
use crate::run::detail::{Flow, Volume};
use crate::run::engine::{Ending, Observer, Try};
use crate::traffic::trace::Trace;
use limiter_core::Span;

const MOST_STEPS: u64 = 150;
/// The steps from a quarter of a minute to a day that are round on a clock, in seconds.
const ON_A_CLOCK: [u64; 14] = [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400];

pub(super) struct VolumeWatch<'a> {
    trace: &'a Trace,
    pub volume: Volume,
}

impl<'a> VolumeWatch<'a> {
    pub(super) fn new(trace: &'a Trace) -> Self {
        let end = trace.end().since(trace.origin).max(Span::NANOSECOND);
        let decimal = round_part(end, MOST_STEPS);
        let covers = |step: &Span| step.nanos() >= end.nanos().div_ceil(MOST_STEPS);
        let on_a_clock = ON_A_CLOCK.map(Span::from_secs).into_iter().find(covers);
        let step = on_a_clock.filter(|_| decimal > Span::from_secs(10)).unwrap_or(decimal);
        let series = vec![Flow::default(); end.nanos().div_ceil(step.nanos()) as usize];
        let ends = trace.sources.iter().map(|source| source.active.end.since(trace.origin)).collect();
        Self { trace, volume: Volume { step, end, ends, by_source: vec![series; trace.sources.len()] } }
    }
}

impl Observer for VolumeWatch<'_> {
    #[inline]
    fn ended(&mut self, last: &Try, ending: Ending) {
        let (requests, request) = (&self.trace.requests, last.request as usize);
        let (source, sent) = (requests.source(request), requests.time(request).since(self.trace.origin));
        let (series, end) = (&mut self.volume.by_source[source], &mut self.volume.ends[source]);
        let step = ((sent.nanos() / self.volume.step.nanos()) as usize).min(series.len() - 1);
        *end = sent.max(*end);
        series[step].sent += 1;
        series[step].rejected += u64::from(ending.released().is_none());
        series[step].served += u64::from(matches!(ending, Ending::Served { .. }));
    }
}
