//! The records that a source keeps of its log. They are the same for every reading, seed, speed and scale.

use super::{Replay, Split};
use crate::data::column::Labels;
use crate::data::random::Seed;
use crate::data::requests::{FILE_FIELD, Requests};
use crate::error::Result;
use crate::model::selector::Selection;
use crate::traffic::logs::Read;
use crate::traffic::placement::Clients;
use crate::traffic::{Placement, Source};
use limiter_core::{Span, Time};
use limiter_logs::{Log, LogRequest, LogSummary};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

/// The name of the one key of a log that has none.
const ONLY_KEY: &str = "all";

/// All that decides which records of a log a source keeps, given the start of the run.
#[derive(Clone, PartialEq)]
pub(in crate::traffic) struct Choice {
    source: String,
    log: LogRequest,
    fields: Vec<String>,
    cut: [Option<Span>; 2],
    of_replay: Option<(Option<PathBuf>, Arc<Selection>, Option<Split>)>,
}

impl Choice {
    /// Of a source that has a log, whose requests must carry `fields`.
    pub(in crate::traffic) fn of(source: &Source, fields: &[String]) -> Option<Self> {
        Some(Self {
            log: source.log()?.clone(),
            source: source.name.clone(),
            fields: fields.into(),
            cut: [source.start, source.end],
            of_replay: source.replayed().map(|own| (own.lookup.clone(), own.selection.clone(), own.split.clone())),
        })
    }
}

/// In order, at the log's own times.
pub(in crate::traffic) struct Chosen {
    pub requests: Requests,
    pub summary: Arc<LogSummary>,
    pub has_statuses: bool,
    pub top_keys: Vec<String>,
    pub unlisted: u64,
    /// The start of the run in the log's own time.
    pub zero: Time,
    clients: OnceLock<Clients>,
}

impl Chosen {
    pub(in crate::traffic) fn new(
        source: &Source,
        replay: &Replay,
        read: Read,
        origin: Time,
        kept: &[String],
    ) -> Result<Self> {
        let (summary, has_statuses) = (Arc::new(read.log.summary.clone()), read.log.refused.is_some());
        let mut requests = requests_of(read.log, read.fields, &source.name, kept.iter().any(|name| name == FILE_FIELD));
        // A log with no dates counts from the start of the run.
        let zero = if summary.dated { origin } else { Time::ZERO };
        let top_keys = select(&mut requests, source, &replay.selection, zero);
        if let Some(split) = &replay.split {
            requests.sources = split.sources(&requests, &source.name)?;
        }
        requests.fields.retain(|(name, _)| kept.contains(name));
        requests.sort();
        Ok(Self { requests, summary, has_statuses, top_keys, unlisted: read.unlisted, zero, clients: OnceLock::new() })
    }

    /// Its requests, which are copied only if another trace may need them.
    pub(super) fn into_requests(self: Arc<Self>) -> Requests {
        Arc::try_unwrap(self).map_or_else(|shared| shared.requests.clone(), |own| own.requests)
    }

    /// The same, each moved to a moment in the interval that its stamp covers.
    pub(super) fn into_placed(self: Arc<Self>, placement: Placement, seed: Seed) -> Requests {
        let (interval, shared) = (self.summary.resolution, (Arc::strong_count(&self) > 1).then(|| self.clone()));
        let mut requests = self.into_requests();
        let clients = || Clients::new(&requests.times, &requests.keys, interval, shared.is_some());
        let own = OnceLock::new();
        let clients = shared.as_ref().map_or(&own, |shared| &shared.clients).get_or_init(clients);
        clients.place(&mut requests.times, &requests.keys, placement, seed);
        requests
    }
}

fn requests_of(log: Log, names: Vec<String>, source: &str, names_files: bool) -> Requests {
    let Log { times, keys, costs, fields, refused, records_by_file, summary } = log;
    let keys = if summary.key_field.is_some() { keys } else { Labels::constant(ONLY_KEY, times.len()) };
    let mut fields: Vec<_> = names.into_iter().zip(fields).collect();
    if names_files {
        let mut files = Labels::default();
        for (file, &records) in summary.files.iter().zip(&records_by_file) {
            let id = files.names.intern(&file.to_string_lossy());
            files.ids.extend(std::iter::repeat_n(id.into(), records));
        }
        fields.push((FILE_FIELD.into(), files));
    }
    let (sources, logged_refusals) = (Labels::constant(source, times.len()), refused.unwrap_or_default());
    let mut requests = Requests { times, sources, keys, costs, fields, logged_refusals, ..Requests::default() };
    if summary.is_newest_first {
        // So are the records of one instant.
        requests.select(&(0..requests.len() as u32).rev().collect::<Vec<_>>());
    }
    requests
}

/// Keeps the records that `start`, `end`, `only` and `except` pick, and names the keys that a `top` kept.
fn select(requests: &mut Requests, source: &Source, selection: &Selection, zero: Time) -> Vec<String> {
    if source.start.or(source.end).is_some() {
        let wanted = source.start.unwrap_or_default()..source.end.unwrap_or(Span::from_nanos(u64::MAX));
        requests.retain(|requests, record| wanted.contains(&requests.time(record).since(zero)));
    }
    if selection.is_everything() {
        return Vec::new();
    }
    let selected = selection.select(requests);
    requests.retain(|_, record| selected.requests[record]);
    selected.top_keys.iter().map(|&key| requests.keys.names.get(key).into()).collect()
}
