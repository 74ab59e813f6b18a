//! Who is behind a requirement that fails: which source, and which limiter.

use super::Study;
use super::clock::Clock;
use super::results::{Miss, Row};
use super::sweep::{Run, sweep, view};
use crate::error::Result;
use crate::run::engine;
use crate::run::metric::{Tally, Unit};
use crate::run::observe::ZoomWatch;
use crate::scenario::{Requirement, Scenario, Setting};
use crate::traffic::Trial;

pub(super) fn miss(study: &Study, rows: &[Row], row: usize, number: usize) -> Result<Miss> {
    let (scenario, setting) = (&study.scenario, &rows[row].setting);
    let (requirement, sources) = (&scenario.requirements[number], scenario.source_names(setting.workload));
    let trial = rows[row].verdicts[number].map_or(Trial::likely(scenario.seeds.start), |verdict| verdict.trial);
    let run = sweep(study, std::slice::from_ref(setting), &[trial])?.remove(0).remove(0);
    let metric = requirement.metric;
    // Whoever fills the worst moment is behind a peak, a wait or a backend's trouble.
    let at_worst_moment = metric.spans_peak_window() || metric.unit == Unit::Seconds || metric.is_of_backend();
    let is_own_peak = metric.spans_peak_window() && (requirement.source.is_some() || metric.is_bound());
    let parts = if is_own_peak {
        Vec::new()
    } else if at_worst_moment {
        let trace = study.trace(setting, trial)?;
        let zoom = engine::run(&trace, &scenario.system(setting)?, ZoomWatch::new(&trace)).finish();
        zoom.by_source.iter().map(|loads| loads[zoom.worst]).collect()
    } else {
        parts_of_metric(requirement, &sources, &run)
    };
    let most = parts.iter().zip(&sources).rev().max_by(|a, b| a.0.total_cmp(b.0)).filter(|most| *most.0 > 0.0);
    let culprit = most.map(|(part, &name)| (name.into(), part / parts.iter().sum::<f64>()));
    let limiter = refusing_limiter(scenario, setting, requirement, &run);
    let trace = requirement.within.map(|_| study.trace(setting, trial)).transpose()?;
    let clock = trace.map(|trace| Clock::of(study, &trace));
    Ok(Miss { requirement: number, row, limiter, culprit, at_worst_moment, clock })
}

fn parts_of_metric(requirement: &Requirement, sources: &[&str], run: &Run) -> Vec<f64> {
    let part = |tally: &Tally| match requirement.is_floor() {
        true => tally.rejected as f64,
        false => requirement.metric.of(tally).unwrap_or(0) as f64,
    };
    let is_covered = |source: usize| requirement.source.as_ref().is_none_or(|name| name == sources[source]);
    (0..sources.len())
        .map(|source| if is_covered(source) { part(&run[view(run, Some(source))]) } else { 0.0 })
        .collect()
}

fn refusing_limiter(scenario: &Scenario, setting: &Setting, requirement: &Requirement, run: &Run) -> Option<String> {
    let tally = &run[view(run, scenario.source_of(requirement.source.as_deref(), setting.workload)?)];
    let names = scenario.limiter_names(setting.policy);
    // What a backend drops is not the limiters' doing.
    let is_refusals = requirement.protects() && 2 * tally.throttled >= tally.requests - tally.served();
    let (_, name) =
        tally.refused_by.iter().zip(&names).rev().filter(|(refusals, _)| **refusals > 0).max_by_key(|each| each.0)?;
    (is_refusals && names.len() > 1).then(|| name.to_string())
}
