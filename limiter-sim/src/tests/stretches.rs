//! The worst stretch of a run, against a count of every stretch.

use super::scenarios::with_study;
use super::seeded;
use crate::run::engine::{self, Ending, Observer, Try};
use crate::traffic::trace::Trace;
use proptest::prelude::*;
use proptest::sample::select;

/// Each request's retries, and whether it was rejected.
struct Fates(Vec<(u16, bool)>);

impl Observer for Fates {
    fn ended(&mut self, last: &Try, ending: Ending) {
        self.0[last.request as usize] = (last.earlier, ending.released().is_none());
    }
}

/// What a request adds to a metric and to its total.
fn weight(trace: &Trace, fates: &Fates, metric: &str, request: usize) -> (u64, u64) {
    let (requests, (retries, is_rejected)) = (&trace.requests, fates.0[request]);
    let mut own_burst = (0..requests.len()).filter(|&other| requests.burst(other) == requests.burst(request));
    match metric {
        "rejected" => (is_rejected.into(), 1),
        "attempts" => (1 + u64::from(retries), 1),
        "cost_accepted" => (u64::from(!is_rejected) * requests.costs.get(request), requests.costs.get(request)),
        _ if own_burst.clone().next() == Some(request) => (own_burst.any(|other| fates.0[other].1).into(), 1),
        _ => (0, 0),
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_stretch_is_worse_than_the_worst_or_as_bad_and_earlier(
        seed in 0..999u64,
        metric in select(&["rejected", "attempts", "cost_accepted", "bursts_failed"][..]),
        bound in select(&["<= 30%", ">= 30%", "== 50%", "<= 4", ">= 4"][..]),
        millis in select(&[40u64, 700, 9000][..]),
        attempts in 1..3,
    ) {
        let scenario = format!(
            "duration = '4s'\nseed = {seed}\nseeds = 1\nrequire.a.{metric} = '{bound} in any {millis}ms'\n\
             traffic.a = {{ pattern = 'poisson', rate = '6/s', keys = 2, burst = '1..4', within = '90ms', cost = '0..3', \
                            retry = {{ attempts = {attempts}, backoff = '200ms' }} }}\n\
             traffic.b = {{ pattern = 'uniform', rate = '3/s' }}\n\
             limiter.x = {{ algorithm = 'token-bucket', capacity = [3, 9], refill_rate = '6/s' }}"
        );
        with_study(&scenario, |study| {
            for row in &study.run().unwrap().rows {
                let (trace, system) = (study.first_trace(&row.setting).unwrap(), study.scenario.system(&row.setting).unwrap());
                let fates = engine::run(&trace, &system, Fates(vec![(0, false); trace.requests.len()]));
                let active = trace.counted_span(Some(0));
                let (first, end) = (active.start.nanos(), active.end.nanos());
                let length = (millis * 1_000_000).min(end - first);
                let own = Vec::from_iter(trace.members(Some(0)).map(|it| (trace.requests.times[it], weight(&trace, &fates, metric, it))));
                let edges = own.iter().flat_map(|&(time, _)| [time + 1, (time + 1).saturating_sub(length)]);
                let mut starts = Vec::from_iter(edges.chain([first]).filter(|start| (first..=end - length).contains(start)));
                starts.sort_unstable();
                let judged = starts.into_iter().filter_map(|start| {
                    let inside = own.iter().filter(|(time, _)| (start..start + length).contains(time));
                    let (value, total) = inside.fold((0, 0), |sum, (_, own)| (sum.0 + own.0, sum.1 + own.1));
                    let number = if bound.ends_with('%') { (100 * value) as f64 / total as f64 } else { value as f64 };
                    let badness = match &bound[..1] { "<" => number, ">" => -number, _ => (number - 50.0).abs() };
                    (!number.is_nan()).then_some((-badness, start, value))
                });
                let (_, start, value) = judged.min_by(|a, b| a.0.partial_cmp(&b.0).unwrap()).unwrap();
                let found = row.runs[0][1].stretches[0].1;
                assert_eq!((found.start.nanos(), found.value), (start - trace.origin.nanos(), value.into()), "{scenario}");
            }
        });
    }
}
