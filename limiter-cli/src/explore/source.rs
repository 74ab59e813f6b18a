//! What is explored: a scenario's file or some logs, and the values that a browser may change in it.

use super::exchange::Choice;
use super::watch::Watch;
use crate::args::ExploreArgs;
use crate::failure::Failure;
use crate::invocation::Invocation;
use crate::scenarios;
use limiter_report::live;
use limiter_sim::{Control, Options, Scenario, ScenarioFile, Study};
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::time::SystemTime;

pub(super) struct Source<'a> {
    args: &'a ExploreArgs,
    options: Options<'a>,
    watch: &'a Watch,
    origin: Origin<'a>,
    reads_a_pipe: bool,
    /// As it was last read without a mistake.
    scenario: Scenario,
    pub controls: Vec<Control>,
    /// What is wrong with the file as it is now.
    pub mistake: Option<Failure>,
    /// The last study that was begun, which has the logs and the newest traces.
    latest: Rc<Study<'a>>,
}

enum Origin<'a> {
    File(&'a Path),
    /// The study that `replay` makes of them.
    Logs(Rc<Study<'a>>),
}

/// A choice made ready to run.
#[derive(Clone)]
pub(super) struct Prepared<'a> {
    pub study: Rc<Study<'a>>,
    pub choice: Choice,
    /// The command that gives the same results.
    pub invocation: Invocation,
}

pub(super) fn assignments(values: &BTreeMap<String, String>) -> Vec<String> {
    values.iter().map(|(name, value)| format!("{name}={value}")).collect()
}

impl<'a> Source<'a> {
    pub(super) fn new(
        args: &'a ExploreArgs,
        path: Option<&'a Path>,
        options: Options<'a>,
        watch: &'a Watch,
    ) -> Result<Self, Failure> {
        let begun = SystemTime::now();
        let latest = Rc::new(super::first_study(args, path, options)?);
        watch.forget_logs();
        watch.follow(&latest, begun);
        Ok(Self {
            origin: path.map_or_else(|| Origin::Logs(latest.clone()), Origin::File),
            scenario: latest.scenario().clone(),
            controls: latest.scenario().controls(),
            mistake: None,
            reads_a_pipe: latest.log_paths().iter().any(|path| !path.is_file()),
            args,
            options,
            watch,
            latest,
        })
    }

    pub(super) fn path(&self) -> Option<&'a Path> {
        if let Origin::File(path) = self.origin { Some(path) } else { None }
    }

    pub(super) fn is_stale(&self) -> bool {
        self.watch.has_changed_log()
    }

    pub(super) fn check_rereadable(&self) -> Result<(), Failure> {
        let failure = Failure::new("a pipe can be read only once", "start `limiter explore` again");
        if self.reads_a_pipe { Err(failure) } else { Ok(()) }
    }

    /// Starts afresh, with every file as it is now.
    pub(super) fn read_all(&mut self, choice: &mut Choice) -> Result<(), Failure> {
        let fresh = self.check_rereadable().and_then(|()| Self::new(self.args, self.path(), self.options, self.watch));
        self.mistake = fresh.as_ref().err().cloned();
        let before = std::mem::replace(self, fresh?);
        // A grid that is sized to the logs moves with them, and that is no edit.
        let edited = if self.path().is_some() { &before.controls } else { &self.controls };
        self.reconcile(edited, choice);
        Ok(())
    }

    pub(super) fn controls_part(&self) -> String {
        live::controls(&self.scenario, &self.controls)
    }

    /// Reads the scenario and its configs, and keeps the logs.
    pub(super) fn read_again(&mut self, path: &Path, choice: &mut Choice) {
        self.mistake = self.read(path).map(|scenario| self.scenario = scenario).err();
        let before = std::mem::replace(&mut self.controls, self.scenario.controls());
        self.reconcile(&before, choice);
    }

    /// A value that the file has changed takes the place of the browser's.
    fn reconcile(&self, before: &[Control], choice: &mut Choice) {
        let value =
            |controls: &[Control], name: &str| Some(controls.iter().find(|own| own.name == name)?.value.clone());
        choice.values.retain(|name, _| value(&self.controls, name).is_some_and(|now| value(before, name) == Some(now)));
        choice.policy.take_if(|name| self.scenario.policies.iter().all(|policy| policy.name != *name));
        choice.client.iter_mut().for_each(|client| client.setting = None);
    }

    fn read(&self, path: &Path) -> Result<Scenario, Failure> {
        let file = scenarios::assigned(ScenarioFile::read(path)?, &self.args.study.set)?;
        Scenario::parse(&file).map_err(|error| Failure::in_file(error, &file))
    }

    /// This is where a browser is kept from naming a file: it can set only what has a control.
    pub(super) fn prepare(&mut self, choice: &Choice) -> Result<Prepared<'a>, Failure> {
        self.mistake.clone().map_or(Ok(()), Err)?;
        if let Some(name) = choice.values.keys().find(|name| self.controls.iter().all(|own| own.name != **name)) {
            let message = format!("`{name}` cannot be changed from the browser");
            return Err(Failure::new(message, "edit the scenario's file"));
        }
        let begun = SystemTime::now();
        self.latest = match &self.origin {
            Origin::Logs(study) if choice.values.is_empty() && choice.policy.is_none() => study.clone(),
            _ => {
                let file = scenarios::assigned(self.scenario.file.clone(), &assignments(&choice.values))?;
                scenarios::revised(&self.latest, &file, &self.policies(choice))?.into()
            }
        };
        self.watch.follow(&self.latest, begun);
        Ok(Prepared { study: self.latest.clone(), invocation: self.invocation(choice), choice: choice.clone() })
    }

    /// The one that is chosen, if any, and the baseline to compare it with.
    fn policies(&self, choice: &Choice) -> Vec<String> {
        let Some(chosen) = &choice.policy else { return Vec::new() };
        let baseline = self.scenario.baseline.map(|baseline| &self.scenario.policies[baseline].name);
        [chosen].into_iter().chain(baseline.filter(|&name| name != chosen)).cloned().collect()
    }

    fn invocation(&self, choice: &Choice) -> Invocation {
        let (mut invocation, mut values) = (Invocation::typed(), choice.values.clone());
        let is_replay = matches!(self.origin, Origin::Logs(_));
        invocation.subcommand = if is_replay { "replay" } else { "run" }.into();
        invocation.policies = self.policies(choice);
        // With no config, `replay` would size another grid to other traffic.
        if is_replay && self.args.config.is_empty() && !values.is_empty() {
            for control in self.controls.iter().filter(|control| control.is_swept) {
                values.entry(control.name.clone()).or_insert_with(|| control.value.clone());
            }
        }
        values.keys().for_each(|name| invocation.add_assignment(name));
        invocation
    }

    /// The scenario of logs is in no file, so an error points nowhere in it.
    pub(super) fn describe(&self, failure: &Failure) -> String {
        match self.origin {
            Origin::File(_) => failure.plain(),
            Origin::Logs(_) => failure.clone().without_place().plain(),
        }
    }
}
