//! The sources that results have, which are more than are written where a log is split.

use super::{Node, Scenario, Section};
use crate::error::{Place, Result};
use crate::traffic::Split;

/// A source as results have it: one that is written, or a part of a log.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub name: String,
    /// Its name in outputs, which differs where a log's value is not fit to show.
    pub shown: String,
}

pub(super) fn is_split_by_field(source: &Section) -> bool {
    matches!(source.split, Some(Split::Field { .. }))
}

/// The parts of a source that its table shows.
pub(super) fn written(source: &Section) -> Vec<Part> {
    let named = source.node.get("split").map_or(&[][..], Node::entries).iter().map(|entry| &entry.key);
    let names = (!is_split_by_field(source)).then_some(&source.name).into_iter().chain(named);
    names.map(|name| Part { name: name.clone(), shown: name.clone() }).collect()
}

pub(super) fn settle(scenario: &mut Scenario, found: Vec<(usize, Vec<Part>)>) -> Result<()> {
    for (source, parts) in found.into_iter().filter(|&(source, _)| is_split_by_field(&scenario.sources[source])) {
        scenario.parts[source] = parts;
    }
    (0..scenario.workloads.len()).try_for_each(|workload| check_distinct(scenario, workload))?;
    let running = (0..scenario.workloads.len()).flat_map(|workload| scenario.parts(workload));
    let running: Vec<Part> = running.map(|(_, part)| part.clone()).collect();
    let required = scenario.requirements.iter_mut().map(|requirement| (&mut requirement.source, requirement.place));
    let charted = scenario.chart.metrics.iter_mut().map(|(source, _)| (source, scenario.chart.place));
    let chosen_by = scenario.preference.objective.iter_mut().map(|objective| (&mut objective.source, objective.place));
    for (name, place) in required.chain(charted).chain(chosen_by) {
        *name = name.as_ref().map(|name| shown(name, place, &running, &scenario.limiters)).transpose()?;
    }
    Ok(())
}

fn shown(name: &str, place: Place, running: &[Part], limiters: &[Section]) -> Result<String> {
    let found = running.iter().find(|part| part.name == name || part.shown == name).map(|part| part.shown.clone());
    if found.is_none() && limiters.iter().any(|limiter| limiter.name == name) {
        let error = place.error(format!("`{name}` is a limiter, and only a source can be named here"));
        return Err(error.help("a limiter's own `refused`, `charged` and `peak` are shown, but cannot be required"));
    }
    found.ok_or_else(|| place.unknown("a source that is run", name, running.iter().map(|part| &*part.shown)))
}

fn check_distinct(scenario: &Scenario, workload: usize) -> Result<()> {
    let mut seen = foldhash::HashSet::default();
    let Some((source, part)) = scenario.parts(workload).find(|(_, part)| !seen.insert(&part.name)) else {
        return Ok(());
    };
    let node = &scenario.sources[source].node;
    let error = node.get("split").unwrap_or(node).place.error(format!("two sources are called `{}`", part.shown));
    Err(error.help("a split's names are those of sources; rename the other, or read both logs as one source"))
}
