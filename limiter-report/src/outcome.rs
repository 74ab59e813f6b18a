//! A row seen with the results around it, as sentences and tables for reading need it.

use crate::naming;
use crate::number::{brief_percent, no_value, percent, quantity};
use crate::text::in_window;
use limiter_sim::{
    Clock, Detail, KeyOutcome, KeyReport, LimitEffect, Metric, Reading, Results, Row, Scenario, Setting, Unit, Verdict,
};

/// Its metrics are of all sources, unless it has been narrowed to one.
#[derive(Clone, Copy)]
pub(crate) struct Outcome<'a> {
    pub results: &'a Results,
    pub index: usize,
    /// A place among the workload's sources.
    pub source: Option<usize>,
}

impl<'a> Outcome<'a> {
    pub(crate) fn new(results: &'a Results, index: usize) -> Self {
        Self { results, index, source: None }
    }

    pub(crate) fn all(results: &'a Results) -> impl Iterator<Item = Self> + Clone {
        (0..results.rows.len()).map(|index| Self::new(results, index))
    }

    pub(crate) fn charted(results: &'a Results) -> impl Iterator<Item = Self> + Clone {
        results.details.iter().map(|detail| Self::new(results, detail.row))
    }

    /// The tightest choice that passes, or else the nearest to passing.
    pub(crate) fn decisive(results: &'a Results) -> Option<Self> {
        Some(Self::new(results, results.conclusion.as_ref()?.decisive_row()?))
    }

    /// The choice to deploy, if there is one.
    pub(crate) fn pick(results: &'a Results) -> Option<Self> {
        Some(Self::new(results, results.pick()?))
    }

    /// The baseline, if it is a config whose limits were varied one by one, and no requirement picks among them.
    pub(crate) fn varied_config(results: &'a Results) -> Option<Self> {
        let is_varied = |limits: &[LimitEffect]| limits.iter().filter(|it| !it.alternatives.is_empty()).count() > 1;
        let effects = results.effects.iter().find(|effects| is_varied(&effects.limits))?;
        (results.conclusion.is_none() && results.scenario.policies.len() > 2).then(|| Self::new(results, effects.row))
    }

    /// The tightest row among those that reject at most this share on every reading. The baseline is no candidate.
    pub(crate) fn tightest_within(rows: impl Iterator<Item = Self>, share: f64) -> Option<Self> {
        let within = rows.filter(|row| !row.is_baseline() && row.row().most_rejected() <= share);
        within.min_by_key(|row| &row.row().tightness)
    }

    pub(crate) fn scenario(self) -> &'a Scenario {
        &self.results.scenario
    }

    pub(crate) fn row(self) -> &'a Row {
        &self.results.rows[self.index]
    }

    pub(crate) fn setting(self) -> &'a Setting {
        &self.row().setting
    }

    pub(crate) fn policy(self) -> &'a str {
        &self.scenario().policies[self.setting().policy].name
    }

    pub(crate) fn name(self) -> String {
        naming::name(self.scenario(), self.setting())
    }

    /// Its name, and its workload if there are several.
    pub(crate) fn full_name(self) -> String {
        naming::full_name(self.scenario(), self.setting())
    }

    /// The end of a phrase that tells it from its [siblings](Self::siblings), which is empty if it has none.
    pub(crate) fn circumstances(self) -> String {
        naming::on_workload(self.scenario(), self.setting().workload) + &self.conditions()
    }

    /// The same without the workload.
    pub(crate) fn conditions(self) -> String {
        let swept =
            naming::axis_values(self.scenario(), self.setting()).filter(|(axis, _)| naming::is_swept_condition(axis));
        Vec::from_iter(swept.filter_map(|(axis, value)| Some(format!(" with {}={}", axis.name, value?.text)))).join(",")
    }

    pub(crate) fn is_baseline(self) -> bool {
        naming::is_baseline(self.scenario(), self.setting())
    }

    pub(crate) fn is_pick(self) -> bool {
        Self::pick(self.results).is_some_and(|pick| pick.has_choice_of(self))
    }

    /// The same row for the source with this name alone, if its workload has it.
    pub(crate) fn source(self, name: &str) -> Option<Self> {
        Some(Self { source: self.scenario().source_of(Some(name), self.setting().workload)?, ..self })
    }

    pub(crate) fn baseline(self) -> Option<Self> {
        Some(Self { index: self.row().baseline?, ..self })
    }

    pub(crate) fn detail(self) -> Option<&'a Detail> {
        self.results.details.iter().find(|detail| detail.row == self.index)
    }

    pub(crate) fn keys(self) -> Option<&'a KeyReport> {
        self.detail()?.keys.as_ref()
    }

    /// Workloads can be logs of different days, so each charted row has its own.
    pub(crate) fn clock(self) -> Clock {
        self.detail().map(|detail| Clock { origin: detail.origin, zone: detail.zone.clone() }).unwrap_or_default()
    }

    pub(crate) fn source_names(self) -> Vec<&'a str> {
        self.scenario().source_names(self.setting().workload)
    }

    pub(crate) fn has_several_sources(self) -> bool {
        self.source_names().len() > 1
    }

    pub(crate) fn limiter_names(self) -> Vec<&'a str> {
        self.scenario().limiter_names(self.setting().policy)
    }

    /// Up to `most` keys that it refuses most often, with each source taking its turn and users first.
    pub(crate) fn most_hurt(self, most: usize) -> Vec<&'a KeyOutcome> {
        let aims: Vec<_> = self.source_names().into_iter().map(|name| self.scenario().aim(name)).collect();
        let mut turns = vec![0; aims.len()];
        let mut ranked = Vec::new();
        for key in self.keys().into_iter().flat_map(|keys| &keys.hurt) {
            ranked.push((turns[key.source], key));
            turns[key.source] += 1;
        }
        ranked.sort_by_key(|&(turn, key)| (turn, aims[key.source]));
        let mut keys: Vec<_> = ranked.into_iter().take(most).map(|(_, key)| key).collect();
        keys.sort_by_key(|key| (aims[key.source], key.source));
        keys
    }

    pub(crate) fn reading(self, metric: &Metric) -> Option<Reading> {
        metric.over(self.row().tallies(self.source))
    }

    /// A metric as a number, which is infinite if it is unbounded, and 0 for a wait that no request had.
    pub(crate) fn number(self, metric: &Metric) -> f64 {
        let missing = if metric.unit == Unit::Seconds { 0.0 } else { f64::INFINITY };
        self.reading(metric).map_or(missing, Reading::number)
    }

    /// A metric as a share of the requests, from 0 to 1.
    pub(crate) fn share(self, metric: &Metric) -> f64 {
        self.number(metric) / self.number(Metric::requests()).max(f64::MIN_POSITIVE)
    }

    /// A metric's value alone.
    pub(crate) fn figure(self, metric: &Metric) -> String {
        self.reading(metric).map_or(no_value(metric.unit).into(), |reading| quantity(&reading.to_string(), metric.unit))
    }

    /// A metric as it stands in a sentence, with the peak window if it is measured over that.
    pub(crate) fn shown(self, metric: &Metric) -> String {
        match metric.spans_peak_window() {
            true => format!("{} {}", self.figure(metric), in_window(self.scenario().peak_window)),
            false => self.figure(metric),
        }
    }

    /// `1 request` or `1,200 requests`.
    pub(crate) fn counted(self, metric: &Metric, noun: &str) -> String {
        format!("{} {noun}{}", self.shown(metric), if matches!(&*self.figure(metric), "1" | "<1") { "" } else { "s" })
    }

    /// `400 (33.3%)`, or `none`.
    pub(crate) fn with_share(self, metric: &Metric) -> String {
        if self.number(metric) == 0.0 {
            return "none".into();
        }
        format!("{} ({})", self.shown(metric), percent(self.share(metric)))
    }

    /// What follows its refusals in a sentence, if the readings of a log differ in them.
    pub(crate) fn range(self) -> String {
        let (low, high) = (self.figure(Metric::rejected_low()), self.figure(Metric::rejected_high()));
        if low == high { String::new() } else { format!(", or {low} to {high} rejected over the readings") }
    }

    /// `0.1% to 2%`, if the readings of a log differ that much in the share that is rejected.
    pub(crate) fn range_of_shares(self) -> Option<String> {
        let ends = [Metric::rejected_low(), Metric::rejected_high()];
        let [low, high] = ends.map(|end| brief_percent(self.number(end), self.number(Metric::requests())));
        (low != high).then(|| format!("{low} to {high}"))
    }

    /// `3 of 140 keys`: those that it refuses at least once, if there are several.
    pub(crate) fn keys_refused(self) -> Option<String> {
        let (refused, all) = (Metric::keys_throttled(), Metric::keys());
        let applies = self.number(all) > 1.0 && self.number(refused) > 0.0;
        applies.then(|| format!("{} of {} keys", self.figure(refused), self.figure(all)))
    }

    /// Each limiter of its policy, and the tries that it was the first to refuse.
    pub(crate) fn refusals(self) -> impl Iterator<Item = (&'a str, Reading)> {
        let names = self.limiter_names().into_iter().enumerate();
        names.filter_map(move |(place, name)| Some((name, Reading::refusals(place, self.row().tallies(self.source))?)))
    }

    /// Whether it stands for its choice: each has one row with the first workload and the first of each condition.
    pub(crate) fn is_first_of_choice(self) -> bool {
        self.setting().workload == 0 && self.has_first_conditions()
    }

    pub(crate) fn has_first_conditions(self) -> bool {
        let mut values = self.setting().values.iter().zip(&self.scenario().axes);
        values.all(|(value, axis)| !axis.is_condition || value.unwrap_or(0) == 0)
    }

    /// The rows of its choice, under every workload and condition.
    pub(crate) fn siblings(self) -> impl Iterator<Item = Self> + Clone {
        Self::all(self.results).filter(move |&other| self.has_choice_of(other))
    }

    pub(crate) fn has_choice_of(self, other: Self) -> bool {
        let mut values = self.setting().values.iter().zip(&other.setting().values).zip(&self.scenario().axes);
        other.setting().policy == self.setting().policy && values.all(|((a, b), axis)| axis.is_condition || a == b)
    }

    /// How its choice stands to each requirement, on the worst workload, condition and seed.
    pub(crate) fn worst_verdicts(self) -> Vec<Option<Verdict>> {
        self.worst_verdicts_of(self.siblings())
    }

    /// The same, over some of its siblings.
    pub(crate) fn worst_verdicts_of(self, rows: impl Iterator<Item = Self>) -> Vec<Option<Verdict>> {
        let rows: Vec<_> = rows.map(Self::row).collect();
        let requirements = self.scenario().requirements.iter().enumerate();
        let worst = requirements
            .map(|(index, requirement)| requirement.worst(rows.iter().filter_map(|row| row.verdicts[index])));
        worst.collect()
    }
}

/// A count of tries that no metric holds.
pub(crate) fn tries(reading: Reading) -> String {
    quantity(&reading.to_string(), Unit::Tries)
}

/// The share of a key's requests that were refused at least once.
pub(crate) fn refused_share(key: &KeyOutcome) -> f64 {
    key.throttled as f64 / key.requests as f64
}
