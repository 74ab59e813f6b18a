//! A scenario, and all that can be asked of one.

use super::{
    Aim, Axis, ChartChoice, Node, Part, Preference, Requirement, ScenarioFile, Scope, Section, Setting, Wanted,
};
use super::{chart, parts, settings, system, top, traffic};
use crate::error::{Error, Place, Result, suggestion};
use crate::model::system::System;
use crate::products::config::Config;
use crate::run::metric::Metric;
use crate::traffic::Traffic;
use limiter_core::{FixedWindow, Span};
use std::ops::Range;
use std::sync::Arc;

/// A scenario, with its sweeps lifted out as axes.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// The file that it was read from.
    pub file: ScenarioFile,
    /// Its title, or the file's name.
    pub title: String,
    /// What it is about.
    pub description: Option<String>,
    /// How long traffic is generated for.
    pub(crate) duration: Option<Span>,
    /// Requests first sent this soon after the start enter no metric.
    pub warmup: Span,
    /// The seeds that are run.
    pub seeds: Range<u64>,
    /// The span over which `peak` and `worst_case_per_key` are measured.
    pub peak_window: Span,
    /// Its variables and swept fields.
    pub axes: Vec<Axis>,
    /// The stacks of limiters that are compared.
    pub policies: Vec<Group>,
    /// The sets of sources that run apart. Without `[workload]` there is one, with an empty name.
    pub workloads: Vec<Group>,
    /// The index of the policy in use today.
    pub baseline: Option<usize>,
    /// The policy that logs are checked against: the baseline, even where it is judged like any other.
    pub today: Option<usize>,
    /// Whether the file says how many seeds are enough.
    pub sets_seeds: bool,
    /// What a setting must meet to pass.
    pub requirements: Vec<Requirement>,
    /// What `[recommend]` asks for.
    pub preference: Preference,
    /// What `[chart]` asks for.
    pub chart: ChartChoice,
    pub(crate) sources: Vec<Section>,
    /// For each of `sources`, what it counts as in results: itself, or what its `split` makes of it.
    pub(crate) parts: Vec<Vec<Part>>,
    pub(crate) limiters: Vec<Section>,
    pub(crate) configs: Vec<Arc<Config>>,
    pub(crate) gateway: Option<Section>,
    pub(crate) backend: Option<Section>,
    pub(crate) warmup_place: Place,
}

/// A policy or a workload.
#[derive(Clone, Debug)]
pub struct Group {
    /// Its name.
    pub name: String,
    pub(crate) members: Vec<usize>,
    /// The same members stage by stage, unless they are written as a flat list.
    pub(crate) stages: Option<Vec<Vec<usize>>>,
    /// The index of the config that it is, if it is one.
    pub(crate) config: Option<usize>,
}

impl Group {
    pub(super) fn flat(name: &str, members: Vec<usize>) -> Self {
        Self { name: name.into(), members, stages: None, config: None }
    }
}

impl Scenario {
    /// Reads a scenario. Values that only some settings use are checked by [`Study::new`](crate::Study::new).
    pub fn parse(file: &ScenarioFile) -> Result<Self> {
        top::read(file)
    }

    /// Every setting, in file order, with the last list varying fastest.
    pub(crate) fn settings(&self) -> Result<Vec<Setting>> {
        settings::all(self)
    }

    pub(crate) fn scope<'a>(&'a self, setting: &'a Setting) -> Scope<'a> {
        settings::scope(self, setting)
    }

    /// A setting's swept values in words, such as `capacity=100, refill_rate=10/s`. With none, its limiters' fields.
    pub fn label(&self, setting: &Setting) -> String {
        settings::label(self, setting)
    }

    /// Each limiter of a setting in full, such as `token-bucket, capacity=100, refill_rate=10/s`, beside its name.
    /// Any other value that `[recommend]` varies follows them.
    pub fn describe(&self, setting: &Setting) -> Vec<(&str, String)> {
        settings::describe(self, setting)
    }

    /// What an engineer would deploy: the setting without its workload and its conditions.
    pub fn choice(&self, setting: &Setting) -> Setting {
        settings::choice(self, setting)
    }

    pub(crate) fn traffic(&self, setting: &Setting, wanted: &Wanted) -> Result<Traffic> {
        traffic::read(self, setting, wanted)
    }

    /// Points an error about a setting's traffic at the place in the file that it comes from.
    pub(crate) fn locate(&self, setting: &Setting, error: Error) -> Error {
        traffic::locate(self, setting, error)
    }

    /// The rule of a setting whose policy is one fixed window, and whether all keys share it.
    pub fn fixed_window(&self, setting: &Setting) -> Option<(FixedWindow, bool)> {
        system::fixed_window(self, setting)
    }

    pub(crate) fn system(&self, setting: &Setting) -> Result<System> {
        system::read(self, setting)
    }

    /// Whether a setting is one that an item of `[chart] settings` asks for.
    pub(crate) fn is_asked_for(&self, setting: &Setting, wanted: &Node) -> Result<bool> {
        chart::is_asked_for(self, setting, wanted)
    }

    /// Leaves out every policy but those named, if any are. The baseline by itself is judged like any other.
    pub fn keep_policies(&mut self, names: &[String]) -> Result<()> {
        let kept = names.iter().map(|name| self.policy_named(name));
        let kept = kept.collect::<Result<std::collections::BTreeSet<_>>>()?;
        if kept.is_empty() {
            return Ok(());
        }
        let place = |policy: Option<usize>| kept.iter().position(|&kept| Some(kept) == policy);
        (self.today, self.baseline) = (place(self.today), place(self.baseline).filter(|_| kept.len() > 1));
        self.policies = kept.iter().map(|&policy| self.policies[policy].clone()).collect();
        self.chart = ChartChoice { x: None, y: None, settings: Vec::new(), ..std::mem::take(&mut self.chart) };
        Ok(())
    }

    pub(crate) fn policy_named(&self, name: &str) -> Result<usize> {
        let names = || self.policies.iter().map(|policy| policy.name.as_str());
        let unknown = || Error::new(format!("`{name}` is not a policy")).help(suggestion(name, names()));
        names().position(|known| known == name).ok_or_else(unknown)
    }

    /// The configs that its policies are, each with its index.
    pub(crate) fn configs_in_use(&self) -> impl Iterator<Item = (usize, &Config)> {
        let is_used = |&(index, _): &(usize, _)| self.policies.iter().any(|policy| policy.config == Some(index));
        self.configs.iter().map(Arc::as_ref).enumerate().filter(is_used)
    }

    /// The values that may be changed by someone who must not name a file.
    pub fn controls(&self) -> Vec<super::Control> {
        super::controls::all(self)
    }

    /// Whether a workload may have workers, whose traffic depends on all the rest of a setting.
    pub(crate) fn has_workers(&self, workload: usize) -> bool {
        self.workloads[workload].members.iter().any(|&source| self.sources[source].node.get("workers").is_some())
    }

    /// Whether the file has a `[workload]` table.
    pub fn has_workloads(&self) -> bool {
        self.workloads.len() > 1 || !self.workloads[0].name.is_empty()
    }

    /// The names of a workload's sources, in the order of every per-source result.
    pub fn source_names(&self, workload: usize) -> Vec<&str> {
        self.parts(workload).map(|(_, part)| &*part.shown).collect()
    }

    /// Whether any requirement is about the worst stretch, which takes a run on the event engine.
    pub(crate) fn bounds_stretches(&self) -> bool {
        self.requirements.iter().any(|requirement| requirement.within.is_some())
    }

    /// A workload's sources as results have them, each with the index of its table.
    pub(crate) fn parts(&self, workload: usize) -> impl Iterator<Item = (usize, &Part)> {
        let members = self.workloads[workload].members.iter();
        members.flat_map(|&source| self.parts[source].iter().map(move |part| (source, part)))
    }

    /// What to pass to [`Row::tallies`](crate::Row::tallies) for a source, or for all, unless the workload lacks it.
    pub fn source_of(&self, source: Option<&str>, workload: usize) -> Option<Option<usize>> {
        let Some(name) = source else { return Some(None) };
        self.parts(workload).position(|(_, part)| part.shown == name).map(Some)
    }

    /// What the requirements want for a source.
    pub fn aim(&self, source: &str) -> Aim {
        let own = || self.requirements.iter().filter(|requirement| requirement.source.as_deref() == Some(source));
        match (own().any(Requirement::protects), own().any(Requirement::restrains)) {
            (true, _) => Aim::Spare,
            (false, true) => Aim::HoldBack,
            (false, false) => Aim::Unstated,
        }
    }

    /// The metrics that `[require]`, `[recommend]` and `[chart]` name.
    pub(crate) fn named_metrics(&self) -> impl Iterator<Item = &'static Metric> {
        let charted = self.chart.metrics.iter().map(|&(_, metric)| metric);
        self.requirements
            .iter()
            .map(|requirement| requirement.metric)
            .chain(self.preference.objective.iter().map(|objective| objective.metric))
            .chain(charted)
    }

    /// Whether a log is split by a field, so that its sources are not known until it is read.
    pub(crate) fn has_unknown_parts(&self) -> bool {
        self.sources.iter().any(parts::is_split_by_field)
    }

    /// Takes the parts of the sources at these indices, and checks the names that stand for sources.
    pub(crate) fn settle_parts(&mut self, found: Vec<(usize, Vec<Part>)>) -> Result<()> {
        parts::settle(self, found)
    }

    /// The names of a policy's limiters, in the order of every per-limiter result.
    pub fn limiter_names(&self, policy: usize) -> Vec<&str> {
        self.policies[policy].members.iter().map(|&limiter| &*self.limiters[limiter].name).collect()
    }
}
