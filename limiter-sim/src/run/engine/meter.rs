//! The observer that turns a run's events into its metrics.

use super::charges::ChargeMeter;
use super::spans::SpanRecorder;
use super::{Answer, Ending, Observer, Peak, Stack, Try};
use crate::model::system::System;
use crate::run::metric::Tally;
use crate::traffic::trace::Trace;
use fixedbitset::FixedBitSet;
use limiter_core::Time;

pub(crate) struct Meter<'a> {
    trace: &'a Trace,
    all: ViewMeter<'a>,
    /// It is empty unless there are several.
    by_source: Vec<ViewMeter<'a>>,
    has_backend: bool,
}

struct ViewMeter<'a> {
    tally: Tally,
    peak: Peak,
    throttled_keys: FixedBitSet,
    throttled_bursts: FixedBitSet,
    failed_bursts: FixedBitSet,
    waits: SpanRecorder,
    latencies: SpanRecorder,
    charges: Vec<ChargeMeter<'a>>,
}

impl<'a> Meter<'a> {
    pub(crate) fn new(trace: &'a Trace, system: &System) -> Self {
        Self::for_limiters(trace, system, system.limiters.len())
    }

    pub(super) fn for_limiters(trace: &'a Trace, system: &System, limiters: usize) -> Self {
        let charges = ChargeMeter::for_sums(trace, &system.limiters);
        let bursts = trace.requests.bursts.as_ref().map_or(0, |_| trace.requests.burst_count());
        let mut views = trace.views.iter().map(|view| ViewMeter {
            tally: Tally { refused_by: vec![0; limiters], ..view.offered.into() },
            peak: Peak::new(trace.peak_window),
            throttled_keys: FixedBitSet::with_capacity(trace.requests.keys.names.len()),
            throttled_bursts: FixedBitSet::with_capacity(bursts),
            failed_bursts: FixedBitSet::with_capacity(bursts),
            waits: SpanRecorder::default(),
            latencies: SpanRecorder::default(),
            charges: charges.clone(),
        });
        let all = views.next().expect("every trace has a view of all");
        Self { trace, all, by_source: views.collect(), has_backend: system.backend.is_some() }
    }

    /// Applies `record` to each view that counts the request.
    #[inline(always)]
    fn record(&mut self, request: usize, record: impl Fn(&mut ViewMeter)) {
        if request >= self.trace.first_counted {
            record(&mut self.all);
            if !self.by_source.is_empty() {
                record(&mut self.by_source[self.trace.requests.source(request)]);
            }
        }
    }

    /// A tally for each of [`Trace::views`].
    pub(crate) fn finish(self) -> Vec<Tally> {
        let has_bursts = self.trace.requests.bursts.is_some();
        let has_backend = self.has_backend;
        let count = |set: FixedBitSet| set.count_ones(..) as u64;
        let finish = |view: ViewMeter| {
            let tally = view.tally;
            let (accepted, served) = (tally.accepted(), tally.served());
            let (waits, latencies) = (view.waits.finish(), view.latencies.finish());
            let latencies = if has_backend { &latencies } else { &waits };
            Tally {
                peak: view.peak.most,
                keys_throttled: count(view.throttled_keys),
                bursts_throttled: if has_bursts { count(view.throttled_bursts) } else { tally.throttled },
                bursts_failed: if has_bursts { count(view.failed_bursts) } else { tally.rejected },
                delayed: waits.count(),
                wait_p50: waits.percentile(50, accepted),
                wait_p99: waits.percentile(99, accepted),
                wait_max: waits.longest,
                latency_p50: latencies.percentile(50, served),
                latency_p99: latencies.percentile(99, served),
                charged: view.charges.iter().map(ChargeMeter::finish).collect(),
                ..tally
            }
        };
        [self.all].into_iter().chain(self.by_source).map(finish).collect()
    }
}

impl Observer for Meter<'_> {
    #[inline(always)]
    fn decided(&mut self, attempt: &Try, answer: Answer, _: &Stack, _: u32) {
        if let Some(member) = answer.refused_by {
            self.record(attempt.request as usize, |view| view.tally.refused_by[member] += 1);
        }
    }

    #[inline(always)]
    fn released(&mut self, request: usize, now: Time) {
        let cost = self.trace.requests.costs.get(request);
        self.record(
            request,
            #[inline(always)]
            |view| {
                view.peak.add(now, cost);
                view.charges.iter_mut().for_each(|meter| meter.add(request, now));
            },
        );
    }

    #[inline(always)]
    fn ended(&mut self, last: &Try, ending: Ending) {
        let requests = &self.trace.requests;
        let request = last.request as usize;
        let has_backend = self.has_backend;
        let burst = || requests.bursts.as_ref().map(|bursts| bursts.get(request) as usize);
        self.record(
            request,
            #[inline(always)]
            |view| {
                let tally = &mut view.tally;
                tally.retries += u64::from(last.earlier);
                tally.throttled += u64::from(last.throttled);
                mark(&mut view.throttled_keys, requests.keys.id(request) as usize, last.throttled);
                burst().inspect(|&burst| mark(&mut view.throttled_bursts, burst, last.throttled));
                let released = match ending {
                    Ending::Rejected { too_large } => {
                        tally.rejected += 1;
                        tally.too_large += u64::from(too_large);
                        tally.cost_accepted -= u128::from(requests.costs.get(request));
                        burst().inspect(|&burst| view.failed_bursts.insert(burst));
                        return;
                    }
                    Ending::Served { released, answered } => {
                        if has_backend {
                            view.latencies.add(answered.since(requests.time(request)));
                        }
                        released
                    }
                    Ending::Shed { released } => {
                        tally.shed += 1;
                        released
                    }
                    Ending::Errored { released } => {
                        tally.errored += 1;
                        released
                    }
                    Ending::TimedOut { released } => {
                        tally.timed_out += 1;
                        released
                    }
                };
                view.waits.add(released.since(requests.time(request)));
            },
        );
    }
}

/// Adds an item to a set if it `belongs`, with no branch on that, which the processor could not guess.
#[inline(always)]
fn mark(set: &mut FixedBitSet, item: usize, belongs: bool) {
    const BITS: usize = fixedbitset::Block::BITS as usize;
    set.as_mut_slice()[item / BITS] |= fixedbitset::Block::from(belongs) << (item % BITS);
}
