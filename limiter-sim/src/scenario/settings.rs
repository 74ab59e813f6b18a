//! Settings: every combination of the values that touch a policy.

use super::axis::depends_on;
use super::reader::Scope;
use super::section::Section;
use super::tree::Value;
use super::{Headroom, Scenario};
use crate::data::limits::MAX_SETTINGS;
use crate::error::{Error, Result};

/// A policy, a workload, and one value from each axis that touches them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Setting {
    /// An index into [`Scenario::policies`].
    pub policy: usize,
    /// An index into [`Scenario::workloads`].
    pub workload: usize,
    /// For each of [`Scenario::axes`], the index of its value, or `None` if it does not apply.
    pub values: Box<[Option<u32>]>,
    /// How a search moves the sizes and rates that it has from named rows.
    pub(crate) headroom: Headroom,
}

/// The axes that depend on any of `nodes`, each once.
fn axes_under<'a>(scenario: &Scenario, nodes: impl Iterator<Item = &'a super::Node>) -> Vec<usize> {
    let mut found = Vec::new();
    nodes.for_each(|node| depends_on(node, &scenario.axes, &mut found));
    found.sort_unstable();
    found.dedup();
    found
}

pub(super) fn all(scenario: &Scenario) -> Result<Vec<Setting>> {
    let mut families = Vec::new();
    for policy in 0..scenario.policies.len() {
        for workload in 0..scenario.workloads.len() {
            let blank =
                Setting { policy, workload, values: vec![None; scenario.axes.len()].into(), headroom: Headroom::NONE };
            let tags = axes_under(scenario, sections(scenario, &blank).filter_map(Section::tag));
            check_count(scenario, combinations(scenario, &tags) + families.len() as f64)?;
            for tagged in product(scenario, blank, &tags) {
                let mut rest = axes_under(scenario, entries(scenario, &tagged)?.into_iter());
                rest.retain(|axis| !tags.contains(axis));
                families.push((tagged, rest));
            }
        }
    }
    check_count(scenario, families.iter().map(|(_, rest)| combinations(scenario, rest)).sum())?;
    let mut settings: Vec<_> =
        families.into_iter().flat_map(|(tagged, rest)| product(scenario, tagged, &rest)).collect();
    let mut file_order: Vec<usize> = (0..scenario.axes.len()).collect();
    file_order.sort_by_key(|&axis| scenario.axes[axis].values[0].node.place);
    settings.sort_by(|a, b| {
        let mut values = file_order.iter().map(|&axis| a.values[axis].unwrap_or(0).cmp(&b.values[axis].unwrap_or(0)));
        let group = (a.policy, a.workload).cmp(&(b.policy, b.workload));
        group.then_with(|| values.find(|order| order.is_ne()).unwrap_or(group))
    });
    Ok(settings)
}

fn sections<'a>(scenario: &'a Scenario, setting: &Setting) -> impl Iterator<Item = &'a Section> {
    let limiters = scenario.policies[setting.policy].members.iter().map(|&limiter| &scenario.limiters[limiter]);
    let sources = scenario.workloads[setting.workload].members.iter().map(|&source| &scenario.sources[source]);
    limiters.chain(sources).chain(&scenario.gateway).chain(&scenario.backend)
}

fn entries<'a>(scenario: &'a Scenario, setting: &Setting) -> Result<Vec<&'a super::Node>> {
    let entries = sections(scenario, setting).map(|section| section.entries_in(scenario.scope(setting)));
    Ok(entries.collect::<Result<Vec<_>>>()?.into_iter().flatten().map(|entry| &entry.node).collect())
}

fn combinations(scenario: &Scenario, axes: &[usize]) -> f64 {
    axes.iter().map(|&axis| scenario.axes[axis].values.len() as f64).product()
}

fn check_count(scenario: &Scenario, settings: f64) -> Result<()> {
    let runs = settings * scenario.seeds.clone().count() as f64;
    if runs <= MAX_SETTINGS as f64 {
        return Ok(());
    }
    let longest = scenario.axes.iter().max_by_key(|axis| axis.values.len());
    let error =
        Error::new(format!("this sweep has {runs} settings, counting each seed, and the limit is {MAX_SETTINGS}"));
    let error = error.help("shorten a list or run fewer seeds; `limiter recommend` refines a coarse grid by itself");
    Err(longest.into_iter().fold(error, |error, axis| error.or_at(axis.values[0].node.place)))
}

fn product(scenario: &Scenario, base: Setting, axes: &[usize]) -> Vec<Setting> {
    axes.iter().fold(vec![base], |settings, &axis| {
        let count = scenario.axes[axis].values.len() as u32;
        settings.iter().flat_map(|setting| (0..count).map(move |value| setting.with(axis, value))).collect()
    })
}
pub(super) fn scope<'a>(scenario: &'a Scenario, setting: &'a Setting) -> Scope<'a> {
    Scope { axes: &scenario.axes, chosen: &setting.values, headroom: setting.headroom.of_system(), is_moved: false }
}
pub(super) fn label(scenario: &Scenario, setting: &Setting) -> String {
    let swept: Vec<_> = scenario.axes.iter().zip(&setting.values).filter_map(|(axis, v)| Some((axis, (*v)?))).collect();
    let words = swept.iter().map(|(axis, value)| {
        let is_plain = swept.iter().filter(|(other, _)| other.field() == axis.field()).count() == 1
            && axis.path.len() <= 3 + usize::from(axis.path.get(2).is_some_and(|field| field == "retry"))
            && (axis.path[0] != "limiter" || scenario.policies[setting.policy].members.len() == 1);
        let name = if axis.path[0] == "policy" { &axis.path[2..].join(".") } else { &axis.name };
        format!("{}={}", if is_plain { axis.field() } else { name }, axis.values[*value as usize].text)
    });
    let policy = &scenario.policies[setting.policy];
    match policy.members[..] {
        _ if let Some(config) = policy.config.filter(|_| swept.is_empty()) => scenario.configs[config].name(),
        [limiter] if swept.is_empty() => fields_text(scenario, limiter, setting, false),
        _ if swept.is_empty() => scenario.limiter_names(setting.policy).join(" + "),
        _ => words.collect::<Vec<_>>().join(", "),
    }
}
pub(super) fn describe<'a>(scenario: &'a Scenario, setting: &Setting) -> Vec<(&'a str, String)> {
    let members = scenario.policies[setting.policy].members.iter();
    let limiters =
        members.map(|&limiter| (&*scenario.limiters[limiter].name, fields_text(scenario, limiter, setting, true)));
    let varied = scenario.axes.iter().zip(&setting.values).filter(|(axis, _)| !axis.is_condition && !axis.is_limit);
    limiters
        .chain(varied.filter_map(|(axis, value)| Some((&*axis.name, axis.values[(*value)? as usize].text.clone()))))
        .collect()
}

fn fields_text(scenario: &Scenario, limiter: usize, setting: &Setting, with_algorithm: bool) -> String {
    let (section, scope) = (&scenario.limiters[limiter], scenario.scope(setting));
    let text = |node| scope.resolve(node).map(|node| node.to_string()).unwrap_or_default();
    // Selectors can hold addresses and names, so they stay out of results.
    let entries = section.entries_in(scope).unwrap_or_default().into_iter();
    let entries = entries.filter(|e| e.key != "algorithm" && !matches!(e.node.value, Value::Table(_) | Value::List(_)));
    let mut words: Vec<_> = entries.map(|entry| format!("{}={}", entry.key, text(&entry.node))).collect();
    if with_algorithm || words.is_empty() {
        words.splice(..0, section.tag().map(text));
    }
    words.join(", ")
}
pub(super) fn choice(scenario: &Scenario, setting: &Setting) -> Setting {
    let values = setting.values.iter().zip(&scenario.axes).map(|(value, axis)| value.filter(|_| !axis.is_condition));
    Setting { workload: 0, values: values.collect(), ..*setting }
}

impl Setting {
    /// Whether the two have the same value on every axis that applies to both.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        self.values.iter().zip(&other.values).all(|(a, b)| a.zip(*b).is_none_or(|(a, b)| a == b))
    }

    pub(crate) fn with(&self, axis: usize, value: u32) -> Self {
        let mut setting = self.clone();
        setting.values[axis] = Some(value);
        setting
    }
}
