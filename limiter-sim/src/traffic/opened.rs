//! A traffic's logs, cut and sorted, and ready to be played.

use super::counts::Intervals;
use super::logs::Read;
use super::replay::{Choice, Chosen};
use super::{Logs, Source, Traffic};
use crate::error::Result;
use limiter_core::Time;
use limiter_logs::LogSummary;
use std::sync::Arc;

#[derive(Clone)]
pub(super) struct Opened {
    /// All that it depends on.
    choices: Vec<Choice>,
    /// When the run starts.
    pub origin: Time,
    /// One for each source that has a log.
    pub logs: Vec<OpenLog>,
}

#[derive(Clone)]
pub(super) enum OpenLog {
    Records(Arc<Chosen>),
    Counts(Intervals),
}

impl Opened {
    pub(super) fn new(traffic: &Traffic, logs: &Logs) -> Result<Self> {
        let mut read = Vec::new();
        for source in &traffic.sources {
            read.extend(logs.read(source, &traffic.fields)?.map(|own| (source, own)));
        }
        let dated = read.iter().map(|(_, read)| &read.log.summary).filter(|summary| summary.dated);
        let origin = dated.map(|summary| summary.first).min().unwrap_or(Time::ZERO);
        let open = |(source, read): (&Source, Read)| match source.replayed() {
            Some(replay) => {
                Chosen::new(source, replay, read, origin, &traffic.fields).map(Arc::new).map(OpenLog::Records)
            }
            None => Intervals::new(source, read.log, origin).map(OpenLog::Counts),
        };
        Ok(Self { choices: choices(traffic), origin, logs: read.into_iter().map(open).collect::<Result<_>>()? })
    }

    pub(super) fn serves(&self, traffic: &Traffic) -> bool {
        self.choices == choices(traffic)
    }

    pub(super) fn summaries(&self) -> impl Iterator<Item = &LogSummary> {
        self.logs.iter().map(|log| match log {
            OpenLog::Records(chosen) => &*chosen.summary,
            OpenLog::Counts(intervals) => &*intervals.summary,
        })
    }
}

fn choices(traffic: &Traffic) -> Vec<Choice> {
    traffic.sources.iter().filter_map(|source| Choice::of(source, &traffic.fields)).collect()
}
