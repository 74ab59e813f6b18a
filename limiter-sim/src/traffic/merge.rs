//! From sources to one trace. Logs are read first, so the size of the rest is known before it is made.

use super::counts::Intervals;
use super::opened::{OpenLog, Opened};
use super::replay::Records;
use super::trace::{Laps, Trace};
use super::{Arrivals, Logs, Origin, Placement, Pool, Senders, Source, SourceFacts, Traffic, Workers};
use crate::data::column::Labels;
use crate::data::random::Seed;
use crate::data::requests::Requests;
use crate::error::{Error, Result};
use limiter_core::{Span, Time};
use std::ops::Range;

/// A warm-up that is nearly all of a run would otherwise make laps without end.
const MOST_LAPS: u64 = 10_000;

/// Traffic whose logs have been read.
pub(crate) struct Prepared<'a> {
    pub traffic: &'a Traffic,
    /// When the run starts.
    origin: Time,
    /// From the first record that is kept of any log to the last.
    logged: Option<Range<Time>>,
    /// How many times over the logs are played.
    laps: u64,
    inputs: Vec<Input<'a>>,
}

enum Input<'a> {
    Records(Box<Records<'a>>),
    Counts(Intervals, &'a Senders),
    Pattern(&'a dyn Arrivals, &'a Senders),
    Workers(Workers),
}

impl Traffic {
    pub(crate) fn prepare(&self, logs: &Logs) -> Result<Prepared<'_>> {
        let Opened { origin, logs: opened, .. } = logs.open(self)?;
        let (mut opened, mut inputs) = (opened.into_iter(), Vec::new());
        for source in &self.sources {
            inputs.push(match (&source.origin, source.log().and_then(|_| opened.next())) {
                (Origin::Generated(arrivals, senders), _) => Input::Pattern(arrivals.as_ref(), senders),
                (Origin::Workers(workers, _), _) => Input::Workers(*workers),
                (Origin::Replay(replay), Some(OpenLog::Records(chosen))) => {
                    Input::Records(Records::new(source, replay, chosen, origin)?.into())
                }
                (Origin::Counts(_, senders), Some(OpenLog::Counts(intervals))) => Input::Counts(intervals, senders),
                _ => unreachable!("every source with a file has had it opened"),
            });
        }
        let spans = inputs.iter().filter_map(Input::span).filter(|span| !span.is_empty());
        let logged = spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        // Logs that fit in a second are one burst, with no rate to go on at.
        let goes_on = logged.as_ref().is_some_and(|span| span.end.since(span.start) > Span::SECOND);
        Ok(Prepared { traffic: self, origin, logged, laps: if goes_on { self.laps } else { 1 }, inputs })
    }
}

impl Input<'_> {
    fn span(&self) -> Option<Range<Time>> {
        match self {
            Self::Records(records) => Some(records.span.clone()),
            Self::Counts(intervals, _) => Some(intervals.span()),
            Self::Pattern(..) | Self::Workers(_) => None,
        }
    }
}

impl<'a> Prepared<'a> {
    /// Each source, and about how many requests it will make.
    pub(crate) fn expected(&self) -> impl Iterator<Item = (&'a Source, f64)> {
        let laps = self.laps as f64;
        self.traffic.sources.iter().zip(&self.inputs).map(move |(source, input)| match input {
            Input::Records(records) => (source, records.expected() * laps),
            Input::Counts(intervals, senders) => (source, senders.requests_from(intervals.expected(None)) * laps),
            Input::Pattern(arrivals, senders) => {
                (source, senders.requests_from(arrivals.expected(self.slot(source).1)))
            }
            Input::Workers(workers) => (source, workers.fewest(self.slot(source).1) as f64),
        })
    }

    /// The names that each source's requests go by, which are several if it is split.
    pub(crate) fn part_names(&self) -> impl Iterator<Item = Vec<&str>> {
        self.traffic.sources.iter().zip(&self.inputs).map(|(source, input)| match input {
            Input::Records(records) => records.part_names().collect(),
            Input::Counts(..) | Input::Pattern(..) | Input::Workers(_) => vec![source.name.as_str()],
        })
    }

    /// How long after one lap of the logs the next begins. Whole seconds keep their place in a clock's windows.
    fn lap(&self) -> Span {
        let length = self.logged.as_ref().map_or(Span::ZERO, |span| span.end.since(span.start));
        Span::from_nanos(length.nanos().next_multiple_of(Span::SECOND.nanos()))
    }

    /// A lap is what the `duration` as written has after its warm-up, or else it is one of the logs.
    fn laps_of_run(&self) -> Laps {
        let (origin, Traffic { duration, warmup, laps: times, .. }) = (self.origin, self.traffic);
        let start = self.logged.as_ref().map_or(origin, |span| span.start);
        let Some(duration) = duration else { return Laps { origin, start, length: self.lap(), count: self.laps } };
        let [whole, length] = [1, *times].map(|part| (duration.nanos() / part).saturating_sub(warmup.nanos()).max(1));
        let count = whole.div_ceil(length).min(MOST_LAPS);
        Laps { origin, start: start + *warmup, length: Span::from_nanos(length), count }
    }

    /// When a generated source starts, counted from the start of the run, and how long it goes on.
    fn slot(&self, source: &Source) -> (Span, Option<Span>) {
        let first_record = self.logged.as_ref().map_or(Span::ZERO, |span| span.start.since(self.origin));
        let earlier_laps = Span::from_nanos(self.lap().nanos().saturating_mul(self.laps - 1));
        let logs_end = self.logged.as_ref().map(|span| span.end.since(self.origin) + earlier_laps);
        let run_end = match self.traffic.duration {
            Some(duration) => Some(first_record + duration),
            None => logs_end.filter(|_| source.is_sustained() && source.end.is_none()),
        };
        let start = source.start.unwrap_or(first_record);
        (start, source.length(start, run_end))
    }

    /// The sources of workers, of whose requests a [`trace`](Self::trace) has none.
    pub(crate) fn pools(&self) -> Vec<Pool<'a>> {
        let (mut pools, mut place) = (Vec::new(), 0);
        for (source, parts) in self.traffic.sources.iter().zip(self.part_names()) {
            let (start, length) = self.slot(source);
            pools.extend(Pool::new(place, source, self.origin + start, length));
            place += parts.len();
        }
        pools
    }

    pub(crate) fn trace(mut self, seed: u64, placement: Placement) -> Result<Trace> {
        let (mut merged, mut all) = (Requests::default(), Vec::new());
        for (source, input) in self.traffic.sources.iter().zip(std::mem::take(&mut self.inputs)) {
            let time_zone = source.log().and_then(|log| log.time_zone.clone());
            let facts = SourceFacts { time_zone, ..SourceFacts::new(Seed::new(seed).named(&source.name), self.origin) };
            let (requests, facts) = match input {
                Input::Records(records) => records.play(facts, placement, self.laps, self.lap())?,
                Input::Counts(intervals, senders) => self.send_counts(source, intervals, senders, facts)?,
                Input::Pattern(arrivals, senders) => self.generate(source, arrivals, senders, facts)?,
                Input::Workers(_) => {
                    (Requests { sources: Labels::constant(&source.name, 0), ..Requests::default() }, vec![facts])
                }
            };
            let first_burst = requests.bursts.is_some().then(|| merged.burst_count());
            all.extend(facts.into_iter().map(|facts| SourceFacts { first_burst, ..facts }));
            merged.append(requests);
        }
        merged.sort();
        Ok(Trace::new(self.traffic, merged, self.origin, all, seed, placement).with_laps(self.laps_of_run()))
    }

    fn send_counts(&self, source: &Source, counts: Intervals, senders: &Senders, facts: SourceFacts) -> Result<Sent> {
        let counts = counts.repeated(self.laps, self.lap());
        let requests = senders.send(source, &counts, self.origin, None, facts.seed, &self.traffic.fields)?;
        Ok((requests, vec![SourceFacts { active: counts.span(), log: Some(counts.summary), ..facts }]))
    }

    fn generate(
        &self,
        source: &Source,
        arrivals: &dyn Arrivals,
        senders: &Senders,
        facts: SourceFacts,
    ) -> Result<Sent> {
        let (start, length) = self.slot(source);
        if source.end.is_some_and(|end| end <= start) {
            let error =
                Error::new(format!("`{}` ends before the logs' first record, which is at {start}", source.name));
            let help = "`start` and `end` count from the logs' earliest record, whether it is kept or not";
            return Err(error.help(help).about(&source.name, "end"));
        }
        let start = self.origin + start;
        let requests = senders.send(source, arrivals, start, length, facts.seed, &self.traffic.fields)?;
        let past_last = || requests.times.iter().max().map(|&last| Time::from_nanos(last + 1));
        let active = start..length.map(|length| start + length).or_else(past_last).unwrap_or(start);
        Ok((requests, vec![SourceFacts { active, ..facts }]))
    }
}

/// A source's requests, and the facts of each of its parts.
pub(super) type Sent = (Requests, Vec<SourceFacts>);
