//! One request for each record of a log.

mod bursts;
mod chosen;
pub(super) mod lookup;
mod scale;
mod split;
mod strays;

pub(super) use chosen::{Choice, Chosen};
pub(crate) use split::Split;

use super::merge::Sent;
use super::placement::scatter;
use super::{Placement, Source, SourceFacts};
use crate::data::ratio::{Ratio, approximate};
use crate::data::requests::Requests;
use crate::error::Result;
use crate::model::selector::Selection;
use limiter_core::{Span, Time};
use limiter_logs::{LogRequest, LogSummary};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct Replay {
    pub log: LogRequest,
    pub lookup: Option<PathBuf>,
    pub selection: Arc<Selection>,
    pub split: Option<Split>,
    /// Each record is late by a random time below this, whatever its stamp covers.
    pub spread: Option<Span>,
    pub speed: Ratio,
    pub scale: Ratio,
    /// A key's requests that are closer than this are one burst.
    pub burst_gap: Option<Span>,
}

impl Replay {
    pub(crate) fn new(log: LogRequest) -> Self {
        let (selection, one) = (Arc::default(), Ratio::from(1));
        Self { log, lookup: None, selection, split: None, spread: None, speed: one, scale: one, burst_gap: None }
    }

    /// The interval that each of a log's stamps covers, if that is long enough to matter and no `spread` settles it.
    pub(super) fn coarse_interval(&self, log: &LogSummary) -> Option<Span> {
        (self.spread.is_none() && log.dated && log.resolution >= Span::SECOND).then_some(log.resolution)
    }

    /// How much later than its time a record may have arrived.
    fn uncertainty(&self, log: &LogSummary) -> Span {
        self.spread.or(self.coarse_interval(log)).unwrap_or_default()
    }
}

/// A source's records, as a run plays them.
pub(super) struct Records<'a> {
    source: &'a Source,
    replay: &'a Replay,
    chosen: Arc<Chosen>,
    /// How many lie far from the rest.
    strays: usize,
    clock: Clock<'a>,
    /// From the first to the last of the rest, in the run's time.
    pub span: Range<Time>,
}

/// Turns a log's times into the run's.
#[derive(Clone, Copy)]
struct Clock<'a> {
    source: &'a Source,
    /// The start of the run, and the same moment in the log's own time.
    origin: Time,
    zero: Time,
    speed: Ratio,
}

impl Clock<'_> {
    fn played(&self, nanos: u64) -> Result<u64> {
        let offset = u128::from(Time::from_nanos(nanos).since(self.zero).nanos());
        self.source.check_time(u128::from(self.origin.nanos()) + offset * self.speed.denom() / self.speed.numer())
    }

    fn play(&self, times: &mut [u64]) -> Result<()> {
        if self.zero == self.origin && self.speed == Ratio::from(1) {
            return Ok(());
        }
        times.iter_mut().try_for_each(|time| self.played(*time).map(|played| *time = played))
    }
}

impl<'a> Records<'a> {
    pub(super) fn new(source: &'a Source, replay: &'a Replay, chosen: Arc<Chosen>, origin: Time) -> Result<Self> {
        let clock = Clock { source, origin, zero: chosen.zero, speed: replay.speed };
        let bulk = &chosen.requests.times[strays::bulk(&chosen.requests.times)];
        let mut span = origin..origin;
        if let Some((&first, &last)) = bulk.first().zip(bulk.last()) {
            let latest = last + replay.uncertainty(&chosen.summary).nanos().saturating_sub(1);
            span = Time::from_nanos(clock.played(first)?)..Time::from_nanos(clock.played(latest)? + 1);
        }
        Ok(Self { source, replay, strays: chosen.requests.len() - bulk.len(), chosen, clock, span })
    }

    pub(super) fn expected(&self) -> f64 {
        self.chosen.requests.len() as f64 * approximate(self.replay.scale)
    }

    pub(super) fn part_names(&self) -> impl Iterator<Item = &str> {
        self.chosen.requests.sources.names.iter()
    }

    pub(super) fn play(self, facts: SourceFacts, placement: Placement, laps: u64, lap: Span) -> Result<Sent> {
        let Self { replay, chosen, .. } = self;
        let (uncertainty, has_keys) = (replay.uncertainty(&chosen.summary), chosen.summary.key_field.is_some());
        let whole = SourceFacts {
            log: Some(chosen.summary.clone()),
            is_replayed: true,
            has_statuses: chosen.has_statuses,
            coarse_interval: replay.coarse_interval(&chosen.summary),
            top_keys: chosen.top_keys.clone(),
            unlisted: chosen.unlisted,
            strays: self.strays as u64,
            ..facts
        };
        let mut requests = match whole.coarse_interval {
            Some(_) => chosen.into_placed(placement, whole.seed),
            None => chosen.into_requests(),
        };
        if let Some(spread) = replay.spread.filter(|spread| !spread.is_zero()) {
            scatter(&mut requests.times, &requests.keys, spread, whole.seed);
        }
        self.clock.play(&mut requests.times)?;
        let length = self.span.end.since(self.span.start);
        let mut requests = repeated(scale::scaled(requests, replay.scale, length, has_keys, whole.seed), laps, lap);
        requests.sort();
        requests.times.last().map(|&last| self.source.check_time(last.into())).transpose()?;
        if let Some(gap) = replay.burst_gap {
            bursts::find(&mut requests, gap);
        }
        let later_laps = Span::from_nanos(lap.nanos().saturating_mul(laps - 1));
        let end = self.span.end + later_laps + scale::longest_shift(length);
        let bulk = [self.span.start, end].map(|end| requests.times.partition_point(|&time| time < end.nanos()));
        let parts = facts_of_parts(&requests, bulk[0]..bulk[1], &whole, uncertainty);
        Ok((requests, parts))
    }
}

fn repeated(once: Requests, laps: u64, lap: Span) -> Requests {
    let mut all = Requests::default();
    for (number, mut next) in (0..).zip(std::iter::repeat_n(once, laps as usize)) {
        if number > 0 {
            next.times.iter_mut().for_each(|time| *time = time.saturating_add(lap.nanos().saturating_mul(number)));
        }
        all.append(next);
    }
    all
}

/// Each part is active from its first request in the `bulk` to its last, and for at least as long as one stamp covers.
fn facts_of_parts(requests: &Requests, bulk: Range<usize>, whole: &SourceFacts, least: Span) -> Vec<SourceFacts> {
    let count = requests.sources.names.len();
    let (mut first, mut last) = (vec![None; count], vec![Time::ZERO; count]);
    let stride = if count == 1 { bulk.len().saturating_sub(1).max(1) } else { 1 };
    for request in bulk.step_by(stride) {
        first[requests.source(request)].get_or_insert(requests.time(request));
        last[requests.source(request)] = requests.time(request);
    }
    let part = |(part, name): (usize, &str)| SourceFacts {
        seed: if count == 1 { whole.seed } else { whole.seed.named(name) },
        active: first[part]
            .map_or(whole.active.clone(), |first| first..(last[part] + Span::NANOSECOND).max(first + least)),
        ..whole.clone()
    };
    requests.sources.names.iter().enumerate().map(part).collect()
}
