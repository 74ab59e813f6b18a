//! A study: a scenario made ready to run. Every command goes through one.

mod bare_log;
mod blame;
mod charges;
mod charted;
mod checks;
mod client;
mod clock;
mod conclusion;
mod config;
mod details;
pub mod export;
mod frontiers;
mod gather;
mod logged;
mod longer;
mod notes;
mod overview;
mod parts;
pub(crate) mod pseudonym;
pub(crate) mod results;
mod revision;
mod rows;
pub(crate) mod search;
mod survey;
mod sweep;
mod tightness;
mod traces;
mod traps;
pub(crate) mod unknowns;

pub use overview::{Overview, SourceOverview};

pub use charges::ChargeColumn;
pub use client::ClientTry;
pub use clock::Clock;
pub use config::{Alternative, ConfigLimit, LimitEffect, Patch, PolicyEffects};
pub use notes::times_from;
pub use tightness::Tightness;

use crate::data::progress::Progress;
use crate::error::{Error, ErrorKind, Result};
use crate::model::tightness::UsualCharges;
use crate::scenario::{Scenario, Setting};
use crate::traffic::{self, Trial, trace::Trace};
use pseudonym::Naming;
use results::Results;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use survey::Survey;
use traces::TraceCache;
use unknowns::Unknowns;

/// How a study is run.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// Whether to record what charts need, which takes one more run of each charted setting.
    pub charts: bool,
    /// Show keys as pseudonyms, which are the same wherever this secret is.
    pub pseudonym_secret: Option<&'a str>,
    /// Show whole even the keys that may be credentials, unless they are shown as pseudonyms.
    pub full_keys: bool,
    /// Is told how far along the work is.
    pub progress: Progress<'a>,
    /// For a study that will be [revised](Study::revised), and so keeps more in memory: whether a newer change has
    /// outdated its work, which then fails early. Once it says yes, it must do so until that work has ended.
    pub live: Option<&'a (dyn Fn() -> bool + Sync)>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { charts: false, pseudonym_secret: None, full_keys: false, progress: &|_, _, _| {}, live: None }
    }
}

/// A scenario whose every setting has been checked.
pub struct Study<'a> {
    pub(crate) scenario: Scenario,
    pub(crate) settings: Vec<Setting>,
    pub(crate) survey: Survey,
    pub(crate) naming: Naming,
    options: Options<'a>,
    logs: traffic::Logs<'a>,
    traces: TraceCache,
    config_files: revision::ConfigFiles,
    unknowns: OnceLock<Unknowns>,
    usual_charges: OnceLock<UsualCharges>,
    /// For a bare log, a limit to start from.
    suggested: Option<bare_log::Suggested>,
}

impl<'a> Study<'a> {
    /// Checks every setting, and every limit that it can. It reads only a log that is split by a field.
    pub fn new(scenario: Scenario, options: Options<'a>) -> Result<Self> {
        Self::with_logs(scenario, options, None)
    }

    /// A study of logs, with a grid of buckets that goes from refusing much of their traffic to refusing none.
    ///
    /// Its scenario behaves as if stored at `path`, which `logs` are relative to. `fields` go in the table of
    /// its source, `log`, and `assignments` are applied as by [`ScenarioFile::set`](crate::ScenarioFile::set).
    pub fn of_logs(
        path: &Path,
        logs: &[String],
        fields: &[(&str, &str)],
        assignments: &[String],
        options: Options<'a>,
    ) -> Result<Self> {
        bare_log::study(path, logs, fields, assignments, options)
    }

    /// The same for logs that come with their gateway's config, which is the baseline `today`. Each of its limits is
    /// swept by itself, unless a second config is there to be compared as `proposed`.
    pub fn of_configs(
        path: &Path,
        configs: &[String],
        logs: &[String],
        fields: &[(&str, &str)],
        assignments: &[String],
        options: Options<'a>,
    ) -> Result<Self> {
        bare_log::with_configs(path, configs, logs, fields, assignments, options)
    }

    /// A study of a scenario that differs only in its limiters' numbers, which keeps what has been read.
    pub(crate) fn with_limiter_values_of(self, scenario: Scenario) -> Result<Self> {
        let Self { logs, traces, options, .. } = self;
        Ok(Self { traces, ..Self::with_logs(scenario, options, Some(logs))? })
    }

    /// A study of any other scenario, which reads no log again, and keeps the traces if their traffic is the same.
    pub fn revised(&self, scenario: Scenario) -> Result<Self> {
        revision::revised(self, scenario)
    }

    pub(crate) fn is_outdated(&self) -> bool {
        self.options.live.is_some_and(|is_outdated| is_outdated())
    }

    pub(crate) fn check_wanted(&self) -> Result<()> {
        if self.is_outdated() { Err(Error::new("a newer change came").of_kind(ErrorKind::Outdated)) } else { Ok(()) }
    }

    fn with_logs(mut scenario: Scenario, options: Options<'a>, logs: Option<traffic::Logs<'a>>) -> Result<Self> {
        let naming = Naming::new(&options, &scenario.file);
        naming.relabel(&mut scenario);
        let settings = scenario.settings()?;
        charted::asked_for(&scenario, settings.iter())?;
        let survey = Survey::of(&scenario, &settings)?;
        let rereads_logs = survey.log_reads * scenario.seeds.clone().count() > 1
            || survey.has_unknown_routes
            || scenario.has_unknown_parts()
            || scenario.today.is_some()
            || options.live.is_some()
            || !scenario.requirements.is_empty();
        let mut study = Self {
            suggested: None,
            logs: logs.unwrap_or_else(|| traffic::Logs::new(options.progress, rereads_logs)),
            naming,
            traces: TraceCache::default(),
            config_files: revision::ConfigFiles::read(&scenario),
            unknowns: OnceLock::new(),
            usual_charges: OnceLock::new(),
            scenario,
            settings,
            survey,
            options,
        };
        if options.live.is_some() {
            study.traces.keep_more();
        }
        parts::discover(&mut study)?;
        Ok(study)
    }

    pub(crate) fn trace(&self, setting: &Setting, trial: Trial) -> Result<Arc<Trace>> {
        self.check_wanted()?;
        traces::trace(self, setting, trial)
    }

    /// A setting's trace on the first seed and the likely reading.
    pub(crate) fn first_trace(&self, setting: &Setting) -> Result<Arc<Trace>> {
        self.trace(setting, Trial::likely(self.scenario.seeds.start))
    }

    pub(crate) fn unknowns(&self) -> Result<Unknowns> {
        let known = self.unknowns.get().copied().map_or_else(|| Unknowns::of(self), Ok)?;
        Ok(*self.unknowns.get_or_init(|| known))
    }

    /// What is studied.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// The scenario's file and the logs that it reads.
    pub fn inputs(&self) -> Vec<PathBuf> {
        [self.scenario.file.path().into()].into_iter().chain(self.survey.input_files.iter().cloned()).collect()
    }

    /// Runs every setting on every seed.
    pub fn run(&self) -> Result<Results> {
        config::check_unlogged(self, self.settings.iter())?;
        let mut rows = rows::evaluate(self, &self.settings)?;
        let fresh_seeds = self.confirm(&mut rows)?;
        gather::results(self, rows, fresh_seeds, None)
    }

    /// A quick first look, with no fresh seeds, no traps, and two rows charted. A row that passes here may yet fail.
    /// If it has to make the traffic first, it has no timelines or keys either.
    pub fn estimate(&self) -> Result<Results> {
        let has_traffic = self.settings.first().is_some_and(|setting| traces::is_made(self, setting));
        gather::estimate(self, rows::evaluate(self, &self.settings)?, has_traffic)
    }

    /// What [`run`](Self::run) gives, without doing again what this study's [`estimate`](Self::estimate) has done.
    pub fn run_after(&self, estimate: &Results) -> Result<Results> {
        let mut rows = estimate.rows.clone();
        let fresh_seeds = self.confirm(&mut rows)?;
        gather::after(estimate, self, rows, fresh_seeds)
    }

    /// Tries the rows that pass on fresh seeds, and says how many those are.
    fn confirm(&self, rows: &mut [results::Row]) -> Result<u64> {
        let unknowns = self.unknowns()?;
        let fresh = if self.scenario.sets_seeds { 0..0 } else { unknowns.fresh_seeds(&self.scenario.seeds) };
        rows::confirm(self, rows, &unknowns.trials(fresh.clone()), &[])?;
        Ok(fresh.end - fresh.start)
    }

    /// Each try under one setting, on the first seed, of the first key that `is_it` picks by how it is shown.
    pub fn client(&self, setting: &Setting, is_it: impl Fn(&str) -> bool) -> Result<Vec<ClientTry>> {
        client::tries(self, setting, is_it)
    }

    /// Runs the grid, and searches between its points for the best setting that passes, with room to spare.
    pub fn recommend(&mut self) -> Result<Results> {
        config::check_unlogged(self, self.settings.iter())?;
        search::recommend(self, traces::MOST_REQUESTS_KEPT_IN_A_SEARCH)
    }

    /// Translates a policy for a product, and replays every workload, condition and seed through both.
    pub fn export(&self, options: export::ExportOptions) -> Result<export::Export, export::Refusal> {
        export::export(self, options)
    }

    /// The change that gives a gateway's config a policy's values, unless the policy is no config.
    pub fn patch(&self, policy: Option<&str>) -> Result<Option<Patch>> {
        config::patch(self, policy)
    }

    /// Makes each workload's traffic, and describes it.
    pub fn overview(&self) -> Result<Overview> {
        overview::overview(self)
    }

    /// The most rows that a table of decisions could have. Fails if that is past the limit.
    pub fn count_decisions(&self) -> Result<u64> {
        details::count_decisions(self)
    }

    /// Reruns one setting on the first seed, and hands over each try in the order that it was sent.
    pub fn decisions(&self, setting: &Setting, take: impl FnMut(crate::Decided)) -> Result<()> {
        details::decisions(self, setting, take)
    }
}
