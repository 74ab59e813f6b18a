//! A time axis in dates and clock times.

use super::axis::Axis;
use limiter_sim::{Clock, Span, Time};

const DAY: i64 = 86_400;
/// In seconds. Those under a day divide it.
const STEPS: [i64; 22] = [
    1,
    2,
    5,
    10,
    15,
    30,
    60,
    120,
    300,
    600,
    900,
    1800,
    3600,
    7200,
    10_800,
    21_600,
    43_200,
    DAY,
    2 * DAY,
    7 * DAY,
    28 * DAY,
    365 * DAY,
];
const MOST_TICKS: f64 = 9.0;
/// In a shorter run, the seconds since the start say more than a clock does.
const SHORTEST: f64 = 10.0;

impl Axis {
    /// The time axis of a run that ends after so many seconds: on the calendar if it has dates.
    pub(crate) fn clock(clock: &Clock, end: f64) -> Self {
        Self::calendar(clock, end).unwrap_or_else(|| Self::time("Time", 0.0, end))
    }

    /// With clock times, unless there are no dates or the run is too short for them.
    pub(crate) fn calendar(clock: &Clock, end: f64) -> Option<Self> {
        let origin = clock.origin.filter(|_| end >= SHORTEST)?;
        let step = STEPS.into_iter().find(|&step| step as f64 * MOST_TICKS >= end).unwrap_or(3650 * DAY);
        let last = origin + Span::from_secs(end as u64);
        let ticks = round_times(clock, origin, last, step).into_iter();
        let ticks = ticks.map(|time| (time.since(origin).seconds(), label(clock, time, step))).collect();
        let [from, to] = [origin, last].map(|time| clock.zone.format(time, "%-d %b %Y"));
        let days = if from == to { format!("on {from}") } else { format!("from {from}") };
        Some(Self::with_ticks(format!("Time {days} ({})", clock.zone), end, ticks))
    }
}

fn local_seconds(clock: &Clock, time: Time) -> i64 {
    (time.nanos() / 1_000_000_000) as i64 + i64::from(clock.zone.offset_seconds(time))
}

/// The times at which the local clock shows a multiple of `step`, also after it has been put forward or back.
fn round_times(clock: &Clock, first: Time, last: Time, step: i64) -> Vec<Time> {
    let at = |seconds: i64| Time::ZERO + Span::from_secs(seconds.max(0) as u64);
    let offset = |time: Time| i64::from(clock.zone.offset_seconds(time));
    let start = local_seconds(clock, first).div_euclid(step) * step - offset(first);
    let evenly = (0..).map(|count| start + count * step).take_while(|&seconds| at(seconds) <= last);
    let corrected = evenly.map(|seconds| at(seconds + (offset(first) - offset(at(seconds))) % step));
    corrected.filter(|time| (first..=last).contains(time)).collect()
}

fn label(clock: &Clock, time: Time, step: i64) -> String {
    let pattern = match step {
        ..60 => "%H:%M:%S",
        _ if step >= 365 * DAY => "%b %Y",
        _ if local_seconds(clock, time) % DAY == 0 => "%-d %b",
        _ => "%H:%M",
    };
    clock.zone.format(time, pattern)
}
