//! The worst stretch of a run, for requirements such as "at most 5% in any minute".

use super::endings::Endings;
use super::metric::Metric;
use crate::data::sums::Sums;
use crate::traffic::trace::Trace;
use limiter_core::{Span, Time};
use std::ops::Range;

/// A metric over the requests that were first sent in one stretch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stretch {
    /// From the start of the run.
    pub start: Span,
    pub length: Span,
    pub value: u128,
    /// What a percentage of the metric is taken of, if one is.
    pub total: u128,
}

/// All the stretches of one length within a source's active time, which are the same under any setting.
pub(crate) struct Stretches<'a> {
    trace: &'a Trace,
    metric: &'a Metric,
    earliest: Time,
    length: Span,
    requests: Vec<u32>,
    /// Each different part of `requests` that a stretch can have, in order.
    parts: Vec<Range<u32>>,
    /// What the metric is a share of, if it is judged as one.
    totals: Option<Sums>,
}

/// A value and its total.
type Share = (u128, u128);

impl<'a> Stretches<'a> {
    pub(crate) fn new(
        trace: &'a Trace,
        source: Option<usize>,
        length: Span,
        metric: &'a Metric,
        is_share: bool,
    ) -> Self {
        let active = trace.counted_span(source);
        let length = length.min(active.end.since(active.start));
        let requests: Vec<_> = trace.members(source).map(|request| request as u32).collect();
        let time = |place: u32| requests.get(place as usize).map(|&request| trace.requests.times[request as usize]);
        let (mut start, mut part, mut parts) = (active.start.nanos(), 0..0, Vec::new());
        while start <= active.end.nanos() - length.nanos() {
            while time(part.end).is_some_and(|time| time < start + length.nanos()) {
                part.end += 1;
            }
            while time(part.start).is_some_and(|time| time < start) {
                part.start += 1;
            }
            parts.push(part.clone());
            // The next start at which a request enters or leaves.
            let changes = [time(part.end).map(|time| time + 1 - length.nanos()), time(part.start).map(|time| time + 1)];
            start = changes.into_iter().flatten().min().unwrap_or(u64::MAX);
        }
        let totals = metric.total().filter(|_| is_share).map(|total| Endings::untroubled(trace).sums(&requests, total));
        Self { trace, metric, earliest: active.start, length, requests, parts, totals }
    }

    /// The first with the most `badness`, which must be no higher between two values or shares than at both.
    pub(crate) fn worst(&self, endings: &Endings, badness: impl Fn(&Stretch) -> Option<f64>) -> Stretch {
        let values = endings.sums(&self.requests, self.metric);
        let (mut worst, mut seen) = ((f64::NEG_INFINITY, Stretch::default()), None::<[Share; 2]>);
        for part in &self.parts {
            let share @ (value, total) =
                (values.over(part), self.totals.as_ref().map_or(1, |totals| totals.over(part)));
            if seen.is_some_and(|[least, most]| is_surely_at_most(least, share) & is_surely_at_most(share, most)) {
                continue;
            }
            let stretch = Stretch { start: self.start_of(part), length: self.length, value, total };
            let Some(badness) = badness(&stretch) else { continue };
            worst = if badness > worst.0 { (badness, stretch) } else { worst };
            let [least, most] = seen.get_or_insert([share; 2]);
            *least = if is_surely_at_most(share, *least) { share } else { *least };
            *most = if is_surely_at_most(*most, share) { share } else { *most };
        }
        worst.1
    }

    /// How long after the start of the run the first stretch with just these requests starts.
    fn start_of(&self, part: &Range<u32>) -> Span {
        let past = |end: u32| Some(self.trace.requests.times[*self.requests[..end as usize].last()? as usize] + 1);
        let starts = [past(part.start), past(part.end).map(|end| end.saturating_sub(self.length.nanos()))];
        Time::from_nanos(starts.into_iter().flatten().fold(self.earliest.nanos(), u64::max)).since(self.trace.origin)
    }
}

/// It cannot tell where the products might overflow.
#[inline(always)]
fn is_surely_at_most((value, total): Share, (other, other_total): Share) -> bool {
    let product = |a: u128, b: u128| u128::from(a as u64) * u128::from(b as u64);
    ((value | total | other | other_total) >> 64 == 0) & (product(value, other_total) <= product(other, total))
}
