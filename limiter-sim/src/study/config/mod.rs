//! What a study does for the policies that are a gateway's own config.

mod alternatives;
mod effects;
mod patch;
mod unlogged;

pub use alternatives::Alternative;
pub use effects::{LimitEffect, PolicyEffects};
pub use patch::Patch;

pub(super) use effects::effects;
pub(super) use patch::patch;
pub(super) use unlogged::check as check_unlogged;

use crate::error::Result;
use crate::products::config::{Config, Limit, Routing};
use crate::scenario::{Scenario, Setting};
use crate::traffic::trace::Trace;
use std::collections::BTreeMap;
use std::sync::Arc;

pub(super) type Routings = BTreeMap<usize, Arc<Routing>>;

/// A limit as its config has it.
#[derive(Clone, Debug)]
pub struct ConfigLimit {
    /// What a scenario calls it.
    pub name: String,
    /// Its file, with no folder, and its line.
    pub place: String,
    /// The block that it stands in, such as `location /api/`.
    pub block: String,
    /// What it counts by, as the config spells that.
    pub key: String,
    /// Such as `rate=2r/s, burst=5`.
    pub values: String,
}

impl ConfigLimit {
    fn new(limit: &Limit) -> Self {
        let written =
            limit.values.iter().filter(|(field, _)| limit.slots.iter().any(|slot| slot.fields.contains(field)));
        let values: Vec<_> = written.map(|(field, text)| format!("{}={text}", field.name)).collect();
        let (name, block, key) = (limit.name.clone(), limit.block.clone(), limit.key.clone());
        Self { name, place: limit.site.shown(), block, key, values: values.join(", ") }
    }
}

/// Each config's file name, and its limits.
pub(super) fn listed(scenario: &Scenario) -> Vec<(String, Vec<ConfigLimit>)> {
    let limits = |config: &Config| config.limits.iter().map(ConfigLimit::new).collect();
    scenario.configs_in_use().map(|(_, config)| (config.name(), limits(config))).collect()
}

pub(super) fn notes(scenario: &Scenario) -> impl Iterator<Item = String> {
    scenario.configs_in_use().flat_map(|(_, config)| config.notes.clone())
}

/// Works out which limits each request meets, once for all the settings that share the trace.
/// `routings` has each config's latest for the same traffic, by its number.
pub(super) fn add_columns(scenario: &Scenario, mut trace: Trace, routings: &mut Routings) -> Result<Trace> {
    let today = scenario.today.and_then(|policy| scenario.policies[policy].config);
    for (number, config) in scenario.configs_in_use() {
        let (wrote_logs, known) = (today == Some(number), routings.remove(&number));
        let used = trace.amend(|requests, sources| config.add_columns(number, requests, sources, wrote_logs, known))?;
        routings.insert(number, used);
        if scenario.backend.is_none() {
            config.check_durations(&trace.requests)?;
        }
    }
    Ok(trace)
}

pub(super) fn config_of<'a>(scenario: &'a Scenario, setting: &Setting) -> Option<&'a Config> {
    Some(&scenario.configs[scenario.policies[setting.policy].config?])
}
