//! The metrics: one table that result files, requirements and charts all read.

use crate::error::{Place, Result};
use crate::traffic::trace::Offered;
use limiter_core::Span;
use std::fmt;

/// What one run did to the requests of one source, or of all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub(crate) requests: u64,
    pub(crate) rejected: u64,
    /// The extremes over all readings of a log, if there are several.
    pub(crate) range: Option<Range>,
    /// Absent if no log here has statuses.
    pub(crate) logged_rejected: Option<u64>,
    pub(crate) peak: u128,
    pub(crate) worst_case: Option<u128>,
    pub(crate) keys: u64,
    pub(crate) keys_throttled: u64,
    pub(crate) bursts: u64,
    pub(crate) bursts_throttled: u64,
    pub(crate) bursts_failed: u64,
    pub(crate) cost: u128,
    pub(crate) cost_accepted: u128,
    pub(crate) too_large: u64,
    pub(crate) retries: u64,
    pub(crate) throttled: u64,
    pub(crate) delayed: u64,
    pub(crate) wait_p50: Span,
    pub(crate) wait_p99: Span,
    pub(crate) wait_max: Span,
    pub(crate) shed: u64,
    pub(crate) timed_out: u64,
    pub(crate) errored: u64,
    /// Absent unless there are workers, and they sent all their requests.
    pub(crate) finished: Option<Span>,
    pub(crate) latency_p50: Span,
    pub(crate) latency_p99: Span,
    /// How long the source was active after the warm-up.
    pub(crate) active: Span,
    /// For each limiter of the policy, the tries that it was the first to refuse.
    pub(crate) refused_by: Vec<u64>,
    /// For each limiter of the policy that charges a sum.
    pub(crate) charged: Box<[Charged]>,
    /// The worst stretch for each requirement that is about stretches, by its number.
    pub(crate) stretches: Vec<(usize, super::stretch::Stretch)>,
}

/// What a limiter charged for the tries that were let through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Charged {
    /// Its place among the scenario's limiters.
    pub limiter: usize,
    pub total: u128,
    pub peak: u128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    least_rejected: u64,
    most_rejected: u64,
    most_keys_throttled: u64,
}

/// With nothing refused.
impl From<Offered> for Tally {
    fn from(Offered { requests, cost, keys, bursts, logged_rejected, active, finished }: Offered) -> Self {
        Self { requests, cost, cost_accepted: cost, keys, bursts, logged_rejected, active, finished, ..Self::default() }
    }
}

impl Tally {
    /// Takes in another reading of the same log.
    pub(crate) fn widen_to(&mut self, other: &Self) {
        self.range = Some(Range {
            least_rejected: self.rejected_low().min(other.rejected),
            most_rejected: self.rejected_high().max(other.rejected),
            most_keys_throttled: self.keys_throttled_high().max(other.keys_throttled),
        });
    }

    fn rejected_low(&self) -> u64 {
        self.range.map_or(self.rejected, |range| range.least_rejected)
    }

    pub(crate) fn rejected_high(&self) -> u64 {
        self.range.map_or(self.rejected, |range| range.most_rejected)
    }

    /// The most keys that any reading of a log refuses.
    pub fn keys_throttled_high(&self) -> u64 {
        self.range.map_or(self.keys_throttled, |range| range.most_keys_throttled)
    }

    pub(crate) fn accepted(&self) -> u64 {
        self.requests - self.rejected
    }

    pub(crate) fn served(&self) -> u64 {
        self.accepted() - self.shed - self.timed_out - self.errored
    }
}

/// What a metric counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Requests.
    Requests,
    /// Tries, first and repeated.
    Tries,
    /// Keys.
    Keys,
    /// Arrivals of one or more requests.
    Bursts,
    /// Cost, which is requests where there are no costs.
    Cost,
    /// Time.
    Seconds,
}

/// What a scenario must have for a metric to apply to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Feature {
    Any,
    Readings,
    Statuses,
    Bursts,
    Costs,
    /// Costs, or a limiter that takes a sum.
    Sizes,
    Retries,
    Waits,
    Backend,
    Errors,
    Workers,
}

/// One column of results.
#[derive(Debug)]
pub struct Metric {
    /// The column's name.
    pub name: &'static str,
    /// What it means, as a phrase fit for a chart's title.
    pub meaning: &'static str,
    /// What it counts.
    pub unit: Unit,
    pub(crate) needs: Feature,
    read: fn(&Tally) -> Option<u128>,
    /// Whether seeds combine as the largest, and not the mean.
    largest: bool,
}

macro_rules! metrics {
    ($($name:ident, $unit:ident, $needs:ident, $combine:ident, $meaning:literal, $read:expr;)*) => {
        /// Every metric, in the order of the columns.
        pub(crate) static METRICS: &[Metric] = &[$(Metric {
            name: stringify!($name),
            meaning: $meaning,
            unit: Unit::$unit,
            needs: Feature::$needs,
            read: $read,
            largest: $combine,
        }),*];

        #[expect(non_camel_case_types, reason = "they are the names of the columns")]
        enum Column { $($name),* }

        impl Metric {$(
            #[doc = concat!($meaning, ".")]
            pub fn $name() -> &'static Self {
                &METRICS[Column::$name as usize]
            }
        )*}
    };
}

const MEAN: bool = false;
const LARGEST: bool = true;

fn count(count: u64) -> Option<u128> {
    Some(count.into())
}

/// A span that was measured over so many requests, which is none if there were none.
fn over(requests: u64, span: Span) -> Option<u128> {
    count(span.nanos()).filter(|_| requests > 0)
}

metrics! {
    requests, Requests, Any, MEAN, "Requests sent", |t| count(t.requests);
    accepted, Requests, Any, MEAN, "Requests accepted", |t| count(t.accepted());
    rejected, Requests, Any, MEAN, "Requests rejected", |t| count(t.rejected);
    rejected_low, Requests, Readings, MEAN, "Fewest rejected on any reading", |t| count(t.rejected_low());
    rejected_high, Requests, Readings, MEAN, "Most rejected on any reading", |t| count(t.rejected_high());
    logged_rejected, Requests, Statuses, MEAN, "Requests that the log shows refused", |t| count(t.logged_rejected?);
    peak, Cost, Any, LARGEST, "Peak load let through", |t| Some(t.peak);
    worst_case_per_key, Cost, Any, LARGEST, "Most that one key could get through", |t| t.worst_case;
    keys, Keys, Any, MEAN, "Keys seen", |t| count(t.keys);
    keys_throttled, Keys, Any, MEAN, "Keys refused at least once", |t| count(t.keys_throttled);
    bursts, Bursts, Bursts, MEAN, "Bursts sent", |t| count(t.bursts);
    bursts_throttled, Bursts, Bursts, MEAN, "Bursts with a request refused", |t| count(t.bursts_throttled);
    bursts_failed, Bursts, Bursts, MEAN, "Bursts with a request rejected in the end", |t| count(t.bursts_failed);
    cost, Cost, Costs, MEAN, "Cost sent", |t| Some(t.cost);
    cost_accepted, Cost, Costs, MEAN, "Cost accepted", |t| Some(t.cost_accepted);
    too_large, Requests, Sizes, MEAN, "Requests that can never fit", |t| count(t.too_large);
    attempts, Tries, Retries, MEAN, "Tries made", |t| count(t.requests + t.retries);
    throttled, Requests, Retries, MEAN, "Requests refused at least once", |t| count(t.throttled);
    delayed, Requests, Waits, MEAN, "Requests accepted after a wait", |t| count(t.delayed);
    wait_p50, Seconds, Waits, MEAN, "Median wait", |t| over(t.accepted(), t.wait_p50);
    wait_p99, Seconds, Waits, MEAN, "99th percentile of waits", |t| over(t.accepted(), t.wait_p99);
    wait_max, Seconds, Waits, LARGEST, "Longest wait", |t| over(t.accepted(), t.wait_max);
    failed, Requests, Backend, MEAN, "Requests not served", |t| count(t.requests - t.served());
    served, Requests, Backend, MEAN, "Requests answered in time", |t| count(t.served());
    shed, Requests, Backend, MEAN, "Requests shed by the backend", |t| count(t.shed);
    timed_out, Requests, Backend, MEAN, "Requests timed out", |t| count(t.timed_out);
    errored, Requests, Errors, MEAN, "Requests answered with an error", |t| count(t.errored);
    latency_p50, Seconds, Backend, MEAN, "Median latency", |t| over(t.served(), t.latency_p50);
    latency_p99, Seconds, Backend, MEAN, "99th percentile of latency", |t| over(t.served(), t.latency_p99);
    finished, Seconds, Workers, MEAN, "Time until the workers have finished", |t| count(t.finished?.nanos());
}

impl PartialEq for Metric {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Metric {
    /// The metric with this column name.
    pub fn named(name: &str) -> Option<&'static Self> {
        METRICS.iter().find(|metric| metric.name == name)
    }

    pub(crate) fn find(name: &str, place: Place) -> Result<&'static Self> {
        Self::named(name).ok_or_else(|| place.unknown("a metric", name, METRICS.iter().map(|metric| metric.name)))
    }

    /// Its name as a scenario gives it for one source, or for all.
    pub fn of_source(&self, source: Option<&str>) -> String {
        source.map_or(self.name.into(), |source| format!("{source}.{}", self.name))
    }

    /// Whether it is what a key could do, and not what the traffic did.
    pub(crate) fn is_bound(&self) -> bool {
        self.spans_peak_window() && self.of(&Tally::default()).is_none()
    }

    /// Whether it is about what the backend does.
    pub(crate) fn is_of_backend(&self) -> bool {
        matches!(self.needs, Feature::Backend | Feature::Errors)
    }

    /// Whether its value over a run is the sum of those over the run's parts.
    pub(crate) fn adds_up(&self) -> bool {
        self.total().is_some() && self.unit != Unit::Keys
    }

    /// Whether it counts what clients lose or what they get, unless it counts neither.
    pub(crate) fn is_harm(&self) -> Option<bool> {
        let sent = Tally { requests: 1, cost: 1, keys: 1, bursts: 1, ..Tally::default() };
        let let_through = Tally { cost_accepted: 1, ..sent.clone() };
        let refused =
            Tally { rejected: 1, throttled: 1, keys_throttled: 1, bursts_throttled: 1, bursts_failed: 1, ..sent };
        self.of(&refused).zip(self.of(&let_through)).filter(|(a, b)| a != b).map(|(refused, spared)| refused > spared)
    }

    /// The metric that a percentage of this one is taken of.
    pub fn total(&self) -> Option<&'static Self> {
        match self.unit {
            Unit::Requests | Unit::Tries => Self::named("requests"),
            Unit::Keys => Self::named("keys"),
            Unit::Bursts => Self::named("bursts"),
            Unit::Cost if !self.spans_peak_window() => Self::named("cost"),
            Unit::Cost | Unit::Seconds => None,
        }
    }

    /// Whether it is measured over the scenario's `peak_window`.
    pub fn spans_peak_window(&self) -> bool {
        self.unit == Unit::Cost && self.largest
    }

    /// Its total in one tally, with times in nanoseconds.
    pub(crate) fn of(&self, tally: &Tally) -> Option<u128> {
        (self.read)(tally)
    }

    /// Its value over one tally for each seed. It has none if any is unbounded or had nothing to measure.
    pub fn over<'a>(&self, tallies: impl IntoIterator<Item = &'a Tally>) -> Option<Reading> {
        Reading::combined(tallies.into_iter().map(|tally| self.of(tally)), self.largest, self.unit == Unit::Seconds)
    }
}

/// A metric's value. It prints as tables hold it: counts as integers, means to three decimals, and seconds exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    sum: u128,
    count: u128,
    is_span: bool,
}

impl Reading {
    /// The mean or the `largest` of the seeds' values, unless one has none.
    pub(crate) fn combined(
        mut values: impl Iterator<Item = Option<u128>>,
        largest: bool,
        is_span: bool,
    ) -> Option<Self> {
        let first = Self { sum: values.next()??, count: 1, is_span };
        values.try_fold(first, |so_far, value| match largest {
            true => Some(Self { sum: so_far.sum.max(value?), ..so_far }),
            false => Some(Self { sum: so_far.sum + value?, count: so_far.count + 1, ..so_far }),
        })
    }

    /// The tries that the limiter at this place in the policy was the first to refuse, over one tally for each seed.
    pub fn refusals<'a>(limiter: usize, tallies: impl IntoIterator<Item = &'a Tally>) -> Option<Self> {
        let counts = tallies.into_iter().map(|tally| count(*tally.refused_by.get(limiter)?));
        Self::combined(counts, MEAN, false)
    }

    /// The value as a number, with times in seconds.
    pub fn number(self) -> f64 {
        self.sum as f64 / self.count as f64 / if self.is_span { 1e9 } else { 1.0 }
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rounded = |scale: u128| (self.sum * scale + self.count / 2) / self.count;
        if self.is_span {
            return Span::from_nanos(rounded(1) as u64).decimal_seconds().fmt(f);
        }
        if self.sum.is_multiple_of(self.count) {
            return (self.sum / self.count).fmt(f);
        }
        let text = format!("{}.{:03}", rounded(1000) / 1000, rounded(1000) % 1000);
        text.trim_end_matches('0').trim_end_matches('.').fmt(f)
    }
}
