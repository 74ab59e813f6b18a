//! What a curve or a heat map shows of each row.

use super::file_safe;
use crate::outcome::Outcome;
use crate::sources::few_sources;
use crate::tables::Cell;
use limiter_sim::{Metric, Reading, Requirement, Results, Row, Scenario, Setting, Tally, Verdict};

/// A metric of one source or of all, in the terms of a requirement if it has one.
#[derive(Clone, Copy)]
pub(crate) struct Measure<'a> {
    pub scenario: &'a Scenario,
    pub source: Option<&'a str>,
    pub metric: &'static Metric,
    requirement: Option<usize>,
}

impl<'a> Measure<'a> {
    /// Each required metric, and then those that `[chart]` names or else the usual ones.
    pub(super) fn charted(results: &'a Results) -> Vec<Self> {
        let scenario = &results.scenario;
        let measure = |source, metric, requirement| Self { scenario, source, metric, requirement };
        let required = scenario.requirements.iter().enumerate();
        let mut measures: Vec<_> =
            required.map(|(index, bound)| measure(bound.source.as_deref(), bound.metric, Some(index))).collect();
        let mut others: Vec<_> = scenario.chart.metrics.iter().map(|(source, m)| (source.as_deref(), *m)).collect();
        if others.is_empty() {
            others.extend(rejected(scenario));
            others.extend(usual(results).map(|metric| (None, metric)));
        }
        for (source, metric) in others {
            if !measures.iter().any(|known| (known.source, known.metric) == (source, metric)) {
                measures.push(measure(source, metric, None));
            }
        }
        measures
    }

    pub(crate) fn requirement(&self) -> Option<&'a Requirement> {
        self.requirement.map(|index| &self.scenario.requirements[index])
    }

    pub(crate) fn bound(&self) -> Option<f64> {
        self.requirement().map(Requirement::bound)
    }

    /// Only rows that pass meet fresh seeds, which would make them look worse than those that fail at once.
    pub(crate) fn verdict(&self, row: &Row) -> Option<Verdict> {
        row.comparable_verdicts()[self.requirement?]
    }

    /// Whether the setting's workload has the source.
    pub(crate) fn applies_to(&self, setting: &Setting) -> bool {
        self.scenario.source_of(self.source, setting.workload).is_some()
    }

    fn tallies<'r>(&self, row: &'r Row) -> impl Iterator<Item = &'r Tally> + use<'r> {
        self.scenario.source_of(self.source, row.setting.workload).into_iter().flat_map(|source| row.tallies(source))
    }

    /// The worst seed's value if it is required, and else the value in the tables. It has none if it is unbounded.
    pub(crate) fn value(&self, row: &Row) -> Option<f64> {
        match self.requirement {
            Some(_) => self.verdict(row)?.value,
            None => self.metric.over(self.tallies(row)).map(Reading::number),
        }
    }

    /// What a plain count is a part of, unless it is itself the whole.
    pub(crate) fn total(&self) -> Option<Self> {
        let is_part =
            |total: &&Metric| self.requirement.is_none() && *total != self.metric && total.unit == self.metric.unit;
        Some(Self { metric: self.metric.total().filter(is_part)?, ..*self })
    }

    /// Whether the readings of a log can give it a range.
    pub(crate) fn has_range(&self) -> bool {
        self.requirement.is_none() && self.metric == Metric::rejected()
    }

    /// The least and the most over the readings of a log.
    pub(crate) fn range(&self, row: &Row) -> Option<(f64, f64)> {
        let end = |metric| Self { metric, ..*self }.value(row).filter(|_| self.has_range());
        end(Metric::rejected_low()).zip(end(Metric::rejected_high()))
    }

    /// The least and the most over the seeds and any range.
    pub(crate) fn spread(&self, row: &Row) -> Option<(f64, f64)> {
        let values = self.tallies(row).filter_map(|tally| match self.requirement() {
            Some(requirement) => requirement.value_of(tally),
            None => self.metric.over([tally]).map(Reading::number),
        });
        values.map(|value| (value, value)).chain(self.range(row)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    pub(super) fn cell(&self, row: &Row) -> Cell {
        match self.requirement {
            Some(_) => self.value(row).map(Cell::number).into(),
            None => self.metric.over(self.tallies(row)).into(),
        }
    }

    /// Whether `[chart]` names it.
    pub(super) fn is_asked_for(&self) -> bool {
        self.scenario.chart.metrics.iter().any(|(source, m)| (source.as_deref(), *m) == (self.source, self.metric))
    }

    /// `peak` or `pages.rejected`.
    pub(super) fn file_stem(&self) -> String {
        self.metric.of_source(self.source.map(file_safe).as_deref())
    }
}

/// What a limit costs: for each of a few sources that no requirement shows already, or else for all.
fn rejected(scenario: &Scenario) -> Vec<(Option<&str>, &'static Metric)> {
    let Some(sources) = few_sources(scenario) else { return vec![(None, Metric::rejected())] };
    let is_required = |name: &str| scenario.requirements.iter().any(|bound| bound.source.as_deref() == Some(name));
    sources.into_iter().filter(|name| !is_required(name)).map(|name| (Some(name), Metric::rejected())).collect()
}

/// What it buys, unless requirements say what matters.
fn usual(results: &Results) -> impl Iterator<Item = &'static Metric> {
    let has_keys = results.details.iter().any(|detail| detail.keys.is_some());
    let metrics = [Metric::peak()].into_iter().chain(has_keys.then(Metric::keys_throttled));
    let metrics = metrics.chain([Metric::served(), Metric::wait_p99()]);
    // Each limit of a config has a grid of its own, and the question of each is whom it hurts.
    let is_config = Outcome::varied_config(results).is_some();
    let metrics = metrics.filter(move |&metric| !is_config || metric == Metric::keys_throttled());
    metrics.filter(|metric| results.scenario.requirements.is_empty() && results.metrics.contains(metric))
}
