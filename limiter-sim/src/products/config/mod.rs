//! A gateway's own config, as plain values: its limits, and which of them each request meets under which key.

mod columns;
mod combinations;
mod escapes;
mod file;
mod logging;
mod patch;
mod pattern;
mod possibilities;
mod request;

pub(crate) use columns::Routing;
pub(crate) use file::Site;
pub(crate) use logging::Logging;
pub(crate) use patch::patch;

pub(super) use file::File;
pub(super) use logging::{file_name, is_among};
pub(super) use pattern::{Groups, Pattern};
pub(super) use possibilities::Choices;
pub(super) use request::{Request, field_of_pairs, header_fields};

use super::{Params, haproxy, nginx};
use crate::error::{Error, Result};
use crate::model::field::Field;
use crate::model::zone::DURATION_FIELD;
use std::fmt;
use std::path::{Path, PathBuf};

pub(crate) struct Config {
    /// The name of the product that it is for.
    pub product: &'static str,
    /// The files on disk that it was read from, the main one first.
    pub inputs: Vec<PathBuf>,
    /// In the order that a request would meet them.
    pub limits: Vec<Limit>,
    pub counters: Vec<Counter>,
    /// How it writes its logs, as nginx would spell that.
    pub log_formats: Vec<String>,
    pub refusal_statuses: Vec<u16>,
    /// The fields of a request that may have a say. A log need not have them all.
    pub fields: Vec<String>,
    /// Further fields, which tell whether a record with one of the `early_statuses` got as far as any limit.
    pub clues: &'static [&'static str],
    pub early_statuses: &'static [u16],
    pub logging: Vec<Logging>,
    /// What a user should know of how it was read, in sentences.
    pub notes: Vec<String>,
    pub(super) router: Box<dyn Router>,
}

/// One rule that can refuse a request.
pub(crate) struct Limit {
    /// That of its zone or table, with a number from the second use on.
    pub name: String,
    /// Limits with the same number share what is counted of each key.
    pub zone: usize,
    pub stage: usize,
    pub kind: LimitKind,
    pub site: Site,
    /// The block that it stands in, such as `location /api/`.
    pub block: String,
    /// What it counts by, as the config spells that.
    pub key: String,
    /// As a scenario would write them.
    pub values: Vec<(Field, String)>,
    pub slots: Vec<Slot>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LimitKind {
    LimitReq,
    LimitConn,
    /// It reads a stick table, and leaves the counting to a [`Counter`].
    StickTable,
}

/// Where values of a limit are written, or would be. Limits that have a slot in common have its values in common.
#[derive(Clone)]
pub(crate) struct Slot {
    pub fields: &'static [Field],
    pub site: Site,
    /// The text that belongs there, which may be none.
    pub spell: fn(&Params) -> Result<String>,
}

/// A rule that counts requests in a zone, and refuses none.
pub(crate) struct Counter {
    /// A limit of that zone.
    pub limit: usize,
    /// How many limits come before it.
    pub position: usize,
    /// Whether it counts only the requests that a later limit refuses.
    pub on_refusal: bool,
}

/// What a config does with one request, if no limit refuses it.
#[derive(Clone, Debug, Default)]
pub(super) struct Outcome {
    /// Each limit that it meets, and its key there.
    pub limits: Vec<(usize, String)>,
    pub counters: Vec<(usize, String)>,
    /// The status, if the gateway answers by itself.
    pub answer: Option<u16>,
    /// Where each location that it enters starts.
    pub blocks: Vec<Site>,
}

pub(super) trait Router: Send + Sync {
    /// Whatever the request leaves open is put to `choices`.
    fn route(&self, request: &Request, choices: &mut Choices) -> Result<Outcome>;
}

impl Config {
    /// Reads nginx's config, the output of `nginx -T`, or HAProxy's config.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let file = File::read(path, path.parent().unwrap_or(Path::new("")))?;
        let is_haproxy = haproxy::config::is_config(&file.text);
        let mut config = if is_haproxy { haproxy::config::read(file) } else { nginx::config::read(file) }?;
        if config.limits.is_empty() {
            let rules = if is_haproxy { "rule that denies by a stick table" } else { "`limit_req` or `limit_conn`" };
            let error = Error::new(format!("{} has no {rules}", path.display()));
            let help = "name the main config of nginx or HAProxy; to choose a first limit, replay the log by itself";
            return Err(
                error.help(config.notes.first().map_or(help.into(), |note| format!("{note} Otherwise, {help}")))
            );
        }
        number_repeats(&mut config.limits);
        config.fields.push(request::STATUS.into());
        config.fields.sort();
        config.fields.dedup();
        config.refusal_statuses.sort_unstable();
        config.refusal_statuses.dedup();
        Ok(config)
    }

    /// That of its main file, with no folder.
    pub(crate) fn name(&self) -> String {
        self.inputs[0].file_name().unwrap_or_default().to_string_lossy().into()
    }

    /// The fields that requests must carry, as far as their sources have them.
    pub(crate) fn wanted_fields(&self) -> impl Iterator<Item = &str> {
        let counts_connections = self.limits.iter().any(|limit| limit.kind == LimitKind::LimitConn);
        let fields = self.fields.iter().map(String::as_str).chain(self.clues.iter().copied());
        fields.chain(counts_connections.then_some(DURATION_FIELD))
    }
}

fn number_repeats(limits: &mut [Limit]) {
    let mut taken: foldhash::HashSet<String> = limits.iter().map(|limit| limit.name.clone()).collect();
    let mut seen = foldhash::HashSet::default();
    for limit in limits.iter_mut().filter(|limit| !seen.insert(limit.name.clone())) {
        let mut numbered = (2..).map(|number| format!("{}-{number}", limit.name));
        limit.name = numbered.find(|name| taken.insert(name.clone())).unwrap_or_default();
    }
}

impl Limit {
    pub(crate) fn has(&self, slot: &Slot) -> bool {
        self.slots.iter().any(|own| own.site == slot.site && own.fields == slot.fields)
    }
}

impl LimitKind {
    /// The `algorithm` whose fields and rule it has.
    pub(crate) fn algorithm(self) -> &'static str {
        match self {
            Self::LimitReq => "nginx",
            Self::LimitConn => "nginx-limit-conn",
            Self::StickTable => "haproxy",
        }
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config").field("inputs", &self.inputs).finish_non_exhaustive()
    }
}
