//! Puts a run's times on the calendar.

use super::Study;
use crate::traffic::trace::Trace;
use limiter_core::{Span, Time};
use limiter_logs::TimeZone;

/// When a run starts, if its logs have dates and are played at their own speed.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    /// The start, counted from the Unix epoch.
    pub origin: Option<Time>,
    /// The zone that clock times are shown in.
    pub zone: TimeZone,
}

impl Clock {
    pub(super) fn of(study: &Study, trace: &Trace) -> Self {
        let is_dated = has_dates(trace) && !study.survey.changes_speed;
        let zone = trace.sources.iter().find_map(|source| source.time_zone.clone()).unwrap_or_default();
        Self { origin: is_dated.then_some(trace.origin), zone }
    }

    /// A moment of the run, to the second: `2024-03-14 10:00:05 UTC`, or `1m5s` where there are no dates.
    pub fn show(&self, since_start: Span) -> String {
        match self.format(since_start, "%Y-%m-%d %H:%M:%S") {
            Some(date) => format!("{date} {}", self.zone),
            None => in_units(since_start.seconds() as u64),
        }
    }

    /// A moment of a dated run in a `strftime` pattern, and its offset from UTC if the clocks show that time twice.
    pub fn format(&self, since_start: Span, pattern: &str) -> Option<String> {
        let time = self.origin? + since_start;
        let offset = if self.zone.is_ambiguous(time) { "%:z" } else { "" };
        Some(self.zone.format(time, &format!("{pattern}{offset}")))
    }
}

pub(super) fn has_dates(trace: &Trace) -> bool {
    trace.sources.iter().any(|source| source.log.as_ref().is_some_and(|log| log.dated))
}

/// `1d`, `10m2s` or `0s`.
pub(super) fn in_units(seconds: u64) -> String {
    let counts = [(seconds / 86_400, 'd'), (seconds / 3600 % 24, 'h'), (seconds / 60 % 60, 'm'), (seconds % 60, 's')];
    let parts = counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, unit)| format!("{count}{unit}"));
    parts.reduce(|all, part| all + &part).unwrap_or("0s".into())
}
