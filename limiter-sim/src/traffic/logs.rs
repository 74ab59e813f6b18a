//! The logs that a study has read. Each is kept packed, since several traces are made of it and a pipe cannot be reread.

use super::opened::Opened;
use super::replay::lookup::Lookup;
use super::{Source, Traffic};
use crate::data::column::{Labels, Names};
use crate::data::packed::{PackedNumbers, PackedTimes};
use crate::data::progress::{Progress, Stage};
use crate::data::requests::{FILE_FIELD, Requests};
use crate::error::{Error, Result};
use limiter_logs::{Log, LogRequest, LogSummary};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Before another log is kept, the oldest are dropped until no more records than this are left.
const MOST_RECORDS_KEPT: u64 = 20_000_000;

/// Logs with no more records than this also stay ready to be played, which takes ten times the room.
pub(crate) const MOST_RECORDS_READY: u64 = 8_000_000;

/// A smaller one is so cheap to pack that it is always kept.
const FEW_RECORDS: usize = 1 << 16;

pub(crate) struct Logs<'a> {
    shelf: Mutex<Shelf>,
    progress: Progress<'a>,
    /// Whether several traces or sources are known to need the same log.
    is_reused: bool,
}

#[derive(Clone, Default)]
struct Shelf {
    kept: Vec<(LogRequest, Arc<Kept>)>,
    /// Those of the latest traffic.
    ready: Option<Opened>,
    /// How long each file was when it was first read.
    lengths: BTreeMap<PathBuf, u64>,
    /// What each source has found in each set of files.
    summaries: BTreeMap<(String, Vec<PathBuf>), LogSummary>,
}

/// A source's log, with what its `lookup` adds.
pub(super) struct Read {
    pub log: Log,
    /// The names of the log's fields.
    pub fields: Vec<String>,
    /// The records that the lookup has no row for.
    pub unlisted: u64,
}

impl<'a> Logs<'a> {
    pub(crate) fn new(progress: Progress<'a>, is_reused: bool) -> Self {
        Self { shelf: Mutex::default(), progress, is_reused }
    }

    /// The same logs, for sources that have yet to read them.
    pub(crate) fn unread_copy(&self) -> Self {
        let shelf = Shelf { summaries: BTreeMap::new(), ..self.shelf().clone() };
        Self { shelf: shelf.into(), ..*self }
    }

    /// Counts as read what the same sources found in `other`.
    pub(crate) fn take_summaries(&self, other: &Self) {
        self.shelf().summaries.extend(other.shelf().summaries.clone());
    }

    fn shelf(&self) -> MutexGuard<'_, Shelf> {
        self.shelf.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Each source that has read a log, and what it found.
    pub(crate) fn summaries(&self) -> Vec<(String, LogSummary)> {
        self.shelf().summaries.iter().map(|((source, _), summary)| (source.clone(), summary.clone())).collect()
    }

    pub(super) fn open(&self, traffic: &Traffic) -> Result<Opened> {
        let with_logs = || traffic.sources.iter().filter(|source| source.log().is_some());
        let ready = self.shelf().ready.clone().filter(|ready| ready.serves(traffic));
        if let Some(ready) = ready {
            with_logs().zip(ready.summaries()).for_each(|(source, summary)| self.shelf().note(source, summary));
            return Ok(ready);
        }
        self.shelf().ready = None;
        let opened = Opened::new(traffic, self)?;
        let is_needed_again =
            with_logs().zip(opened.summaries()).any(|(source, log)| self.is_needed_again(source, log));
        if is_needed_again && opened.summaries().map(|log| log.records).sum::<u64>() <= MOST_RECORDS_READY {
            self.shelf().ready = Some(opened.clone());
        }
        Ok(opened)
    }

    fn is_needed_again(&self, source: &Source, log: &LogSummary) -> bool {
        self.is_reused || source.replayed().is_some_and(|replay| replay.coarse_interval(log).is_some())
    }

    /// A source's log, if it has one, with the fields that it and the `limiters` go by.
    pub(super) fn read(&self, source: &Source, limiters: &[String]) -> Result<Option<Read>> {
        let Some(wanted) = wanted(source, limiters) else { return Ok(None) };
        let in_lookup = |error: Error| error.about(&source.name, "lookup");
        let lookup = source.replayed().and_then(|replay| replay.lookup.as_deref());
        let lookup = lookup.map(Lookup::read).transpose().map_err(in_lookup)?;
        let request = lookup.as_ref().map_or_else(|| wanted.clone(), |lookup| lookup.request(&wanted));
        let mut read = Read { log: self.load(source, &request)?, fields: request.fields, unlisted: 0 };
        lookup.map(|lookup| lookup.join(&mut read, &wanted)).transpose().map_err(in_lookup)?;
        self.shelf().note(source, &read.log.summary);
        Ok(Some(read))
    }

    fn load(&self, source: &Source, request: &LogRequest) -> Result<Log> {
        let kept = self.shelf().kept.iter().find(|(known, _)| known == request).map(|(_, kept)| kept.clone());
        if let Some(kept) = kept {
            return Ok(kept.unpack());
        }
        let is_piped = limiter_logs::reads_a_pipe(request);
        if is_piped && self.shelf().kept.iter().any(|(known, _)| known.files == request.files) {
            let error = Error::new("standard input, or any other pipe, can be read in only one way");
            let help = "save it to a file, or give these sources the same `time`, `key` and `cost`";
            return Err(error.help(help).about(&source.name, "file"));
        }
        let pinned = LogRequest { lengths: self.shelf().lengths.clone().into_iter().collect(), ..request.clone() };
        let log = limiter_logs::read(&pinned, &|done, total| (self.progress)(Stage::Reading, done, total))
            .map_err(|error| (error.option.name(), Error::from(error)))
            .map_err(|(option, error)| error.about(&source.name, option))?;
        let mut shelf = self.shelf();
        shelf.lengths.extend(log.summary.lengths.iter().cloned());
        if self.is_needed_again(source, &log.summary) || is_piped || log.times.len() <= FEW_RECORDS {
            shelf.keep(request, Kept::new(&log, is_piped));
        }
        Ok(log)
    }
}

/// What a source needs of its log.
fn wanted(source: &Source, limiters: &[String]) -> Option<LogRequest> {
    let mut request = source.log()?.clone();
    let Some(replay) = source.replayed() else { return Some(request) };
    let own = replay.selection.fields().chain(replay.split.iter().flat_map(|split| split.fields()));
    request.fields.extend(own.map(String::from).chain(limiters.iter().cloned()));
    request.fields.retain(|name| !Requests::is_built_in(name) && name != FILE_FIELD);
    request.fields.sort();
    request.fields.dedup();
    Some(request)
}

impl Shelf {
    fn keep(&mut self, request: &LogRequest, log: Kept) {
        let mut records: u64 = self.kept.iter().map(|(_, kept)| kept.rest.summary.records).sum();
        self.kept.retain(|(_, kept)| {
            let stays = kept.is_piped || records <= MOST_RECORDS_KEPT;
            records -= if stays { 0 } else { kept.rest.summary.records };
            stays
        });
        self.kept.push((request.clone(), log.into()));
    }

    /// Where sweeps read the same files in several ways, the worst reading stands for them, in any order.
    fn note(&mut self, source: &Source, summary: &LogSummary) {
        let rank = |log: &LogSummary| (log.damaged, log.damage.clone(), log.time_field.clone(), log.key_field.clone());
        let known = self.summaries.entry((source.name.clone(), summary.files.clone())).or_insert(summary.clone());
        if rank(summary) > rank(known) {
            *known = summary.clone();
        }
    }
}

/// A log in about a third of its room.
struct Kept {
    times: PackedTimes,
    /// The keys, and then the fields.
    labels: Vec<(PackedNumbers, Names)>,
    costs: PackedNumbers,
    /// All that is not a column.
    rest: Log,
    is_piped: bool,
}

impl Kept {
    fn new(log: &Log, is_piped: bool) -> Self {
        let labels = [&log.keys].into_iter().chain(&log.fields);
        let rest = Log {
            times: Vec::new(),
            keys: Labels::default(),
            costs: Default::default(),
            fields: Vec::new(),
            refused: log.refused.clone(),
            records_by_file: log.records_by_file.clone(),
            summary: log.summary.clone(),
        };
        Self {
            times: PackedTimes::new(&log.times),
            labels: labels.map(|labels| (PackedNumbers::new(&labels.ids), labels.names.clone())).collect(),
            costs: PackedNumbers::new(&log.costs),
            rest,
            is_piped,
        }
    }

    fn unpack(&self) -> Log {
        let mut labels = self.labels.iter().map(|(ids, names)| Labels { ids: ids.numbers(), names: names.clone() });
        let keys = labels.next().unwrap_or_default();
        Log {
            times: self.times.times(),
            keys,
            costs: self.costs.numbers(),
            fields: labels.collect(),
            ..self.rest.clone()
        }
    }
}
