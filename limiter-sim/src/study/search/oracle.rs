//! Answers whether a choice passes with room to spare, and simulates no more than it must to do so.

use super::lattice::Lattice;
use crate::data::ratio::Ratio;
use crate::error::Result;
use crate::run::lanes;
use crate::scenario::{Axis, Change, Headroom, Setting, Verdict};
use crate::study::conclusion::Rank;
use crate::study::results::Row;
use crate::study::{Study, Tightness, rows};
use crate::traffic::{Placement, TIMES_AS_LONG, Trial};
use fixedbitset::FixedBitSet;
use std::collections::{BTreeMap, BTreeSet};

/// What a run costs beside its tries, and how many times cheaper a try is in lanes. Work is counted, and never
/// timed, so that a search ends the same way on any machine.
const WORK_OF_A_RUN: f64 = 500.0;
const LANE_DISCOUNT: f64 = 16.0;

/// How many points on a line are tried at once. In lanes, a long trace takes as many as fill a pass for the same work.
pub(super) const FEWEST_AT_ONCE: usize = 2;
const MOST_AT_ONCE: usize = lanes::LANES / 2 - 1;
const LONG_TRACE: u64 = 200_000;

/// The choices that differ only in their searched values.
pub(super) struct Space {
    /// One of its choices, with each searched value at 0.
    pub base: Setting,
    /// Each searched axis, and the values that the grid has on it.
    pub axes: BTreeMap<usize, BTreeSet<u32>>,
    /// The settings of `base`: one for each workload and condition.
    conditions: BTreeSet<Setting>,
    /// The work of one choice in one trial.
    pub work: f64,
    pub tried_at_once: usize,
}

impl Space {
    fn new(base: Setting) -> Self {
        Self { base, axes: BTreeMap::new(), conditions: BTreeSet::new(), work: 0.0, tried_at_once: MOST_AT_ONCE }
    }

    fn add_condition(&mut self, requests: u64, in_lanes: bool) {
        self.work += WORK_OF_A_RUN + requests as f64 / if in_lanes { LANE_DISCOUNT } else { 1.0 };
        if !in_lanes || requests < LONG_TRACE {
            self.tried_at_once = FEWEST_AT_ONCE;
        }
    }
}

#[derive(Default)]
struct Known {
    /// The requirements that it fails, as far as it has been run.
    fails: FixedBitSet,
    /// How many of the trials it has been run in.
    trials: usize,
    rank: Option<Rank>,
}

pub(super) struct Oracle<'a> {
    pub study: &'a Study<'a>,
    pub lattice: Lattice,
    pub spaces: Vec<Space>,
    /// In percent. A choice passes only if it also does with that much less of each size and rate.
    pub headroom: Ratio,
    /// The work done so far.
    pub work: f64,
    trials: Vec<Trial>,
    known: BTreeMap<Setting, Known>,
}

impl<'a> Oracle<'a> {
    pub(super) fn new(study: &'a Study<'a>, lattice: Lattice, grid: &[Row]) -> Self {
        let (scenario, known) = (&study.scenario, BTreeMap::new());
        let trials = vec![Trial { placement: hardest_reading(grid), ..Trial::likely(scenario.seeds.start) }];
        let mut oracle = Self { study, lattice, spaces: Vec::new(), headroom: 0.into(), work: 0.0, trials, known };
        let mut spaces = BTreeMap::new();
        for row in grid.iter().filter(|row| scenario.baseline != Some(row.setting.policy)) {
            let (condition, choice) = (oracle.zeroed(&row.setting), scenario.choice(&row.setting));
            let base = oracle.zeroed(&choice);
            let space = spaces.entry(base.clone()).or_insert_with(|| Space::new(base));
            for (axis, value) in oracle.searched(&choice) {
                space.axes.entry(axis).or_default().insert(value);
            }
            if space.conditions.insert(condition) {
                let in_lanes = !scenario.bounds_stretches()
                    && scenario.system(&row.setting).is_ok_and(|system| lanes::has_kernels(&system));
                space.add_condition(row.runs[0][0].requests, in_lanes);
            }
            oracle.record(&row.setting, &row.verdicts);
        }
        oracle.spaces = spaces.into_values().collect();
        for space in &mut oracle.spaces {
            // Each value of such an axis needs a trace of its own.
            if space.axes.keys().any(|&axis| scenario.axes[axis].shapes_trace) {
                space.tried_at_once = FEWEST_AT_ONCE;
            }
        }
        oracle
    }

    /// A choice's value on each axis that is searched.
    pub(super) fn searched(&self, choice: &Setting) -> Vec<(usize, u32)> {
        self.lattice.axes().filter_map(|axis| Some((axis, choice.values[axis]?))).collect()
    }

    fn zeroed(&self, setting: &Setting) -> Setting {
        let whole = Setting { headroom: Headroom::NONE, ..setting.clone() };
        self.searched(setting).into_iter().fold(whole, |setting, (axis, _)| setting.with(axis, 0))
    }

    pub(super) fn space(&self, choice: &Setting) -> &Space {
        let base = self.zeroed(choice);
        &self.spaces[self.spaces.partition_point(|space| space.base < base)]
    }

    /// A choice under each workload and condition.
    pub(super) fn settings(&self, choice: &Setting) -> Vec<Setting> {
        let searched = self.searched(choice);
        let placed = |condition: &Setting| {
            let condition = Setting { headroom: choice.headroom, ..condition.clone() };
            searched.iter().fold(condition, |setting, &(axis, value)| setting.with(axis, value))
        };
        self.space(choice).conditions.iter().map(placed).collect()
    }

    /// That of a choice's loosest setting, unless its values do not go together.
    pub(super) fn tightness(&self, choice: &Setting) -> Option<Tightness> {
        let each = self.settings(choice).into_iter().map(|setting| Tightness::of(self.study, &setting).ok());
        each.collect::<Option<Vec<_>>>()?.into_iter().max()
    }

    /// Whether a choice has any swept size or rate to leave room in.
    pub(super) fn has_sizes(&self, choice: &Setting) -> bool {
        self.rows(choice).next().is_some() || self.searched(choice).iter().any(|&(axis, _)| self.lattice.is_size(axis))
    }

    /// The axes on which a choice is of named rows.
    fn rows(&self, choice: &Setting) -> impl Iterator<Item = &Axis> {
        let values = self.study.scenario.axes.iter().zip(&choice.values);
        values.filter(|(axis, value)| value.is_some() && axis.is_choice_of_rows()).map(|(axis, _)| axis)
    }

    /// Whether `choice` is `other`, but for named rows in which no size or rate is larger.
    pub(super) fn has_no_larger_rows(&self, choice: &Setting, other: &Setting) -> bool {
        let mut values = self.study.scenario.axes.iter().zip(choice.values.iter().zip(&other.values));
        choice.policy == other.policy
            && values.all(|(axis, values)| match values {
                (&Some(own), &Some(other)) if axis.is_choice_of_rows() => {
                    axis.row_sizes(own).zip(axis.row_sizes(other)).all(|(own, other)| own <= other)
                }
                (own, other) => own == other,
            })
    }

    /// A choice, and the others that it becomes without its headroom and that can be run.
    /// Too much traffic can fail as well as too little, so sizes of the traffic are moved each way, by themselves.
    fn with_edge(&self, choice: &Setting) -> Vec<Setting> {
        let edges = [Change::SmallerSystem, Change::LessTraffic, Change::MoreTraffic];
        let edges = edges.map(|change| self.edge(choice, change));
        let is_other = |edge: &Setting| edge != choice && (self.known.contains_key(edge) || self.can_be_run(edge));
        [choice.clone()].into_iter().chain(edges.into_iter().filter(is_other)).collect()
    }

    fn edge(&self, choice: &Setting, change: Change) -> Setting {
        let of_traffic = change != Change::SmallerSystem;
        let has_rows = self.rows(choice).any(|axis| axis.shapes_trace || !of_traffic);
        let headroom = if has_rows { Headroom::of_percent(self.headroom, change) } else { Headroom::NONE };
        let to = if change == Change::MoreTraffic { Lattice::with_headroom } else { Lattice::without_headroom };
        let mut edge = Setting { headroom, ..choice.clone() };
        for (axis, value) in self.searched(choice) {
            if self.study.scenario.axes[axis].shapes_trace == of_traffic {
                edge.values[axis] = Some(to(&self.lattice, axis, value, self.headroom));
            }
        }
        edge
    }

    fn can_be_run(&self, edge: &Setting) -> bool {
        let has_traffic = |setting: &Setting| self.study.scenario.traffic(setting, &self.study.survey.wanted).is_ok();
        let has_same_rows = edge.headroom.of_traffic() == Headroom::NONE;
        self.tightness(edge).is_some() && (has_same_rows || self.settings(edge).iter().all(has_traffic))
    }

    pub(super) fn settings_with_edge(&self, choice: &Setting) -> Vec<Setting> {
        self.with_edge(choice).iter().flat_map(|choice| self.settings(choice)).collect()
    }

    fn record(&mut self, setting: &Setting, verdicts: &[Option<Verdict>]) {
        let known = self.known.entry(self.study.scenario.choice(setting)).or_default();
        known.fails.extend((0..verdicts.len()).filter(|&index| verdicts[index].is_some_and(|verdict| !verdict.met)));
        known.trials = self.trials.len();
    }

    /// Runs each choice in the trials that it has not met, unless it has already failed.
    pub(super) fn test(&mut self, choices: &[Setting]) -> Result<()> {
        let mut waiting = BTreeMap::<usize, BTreeSet<Setting>>::new();
        for choice in choices.iter().filter(|choice| !self.has_failed(choice)).flat_map(|choice| self.with_edge(choice))
        {
            let met = self.known.get(&choice).map(|known| known.trials);
            if met.map_or_else(|| self.tightness(&choice).is_some(), |met| met < self.trials.len()) {
                waiting.entry(met.unwrap_or(0)).or_default().insert(choice);
            }
        }
        for (met, mut choices) in waiting {
            for trial in self.hardest_first(met) {
                self.run(&choices, trial)?;
                choices.retain(|choice| self.known[choice].fails.is_clear());
            }
        }
        Ok(())
    }

    /// The trial added last weeds out most of those that will fail, but a longer one costs too much to go first.
    fn hardest_first(&self, met: usize) -> Vec<Trial> {
        let mut trials: Vec<_> = self.trials[met..].iter().rev().copied().collect();
        trials.sort_by_key(|trial| trial.is_longer());
        trials
    }

    fn run(&mut self, choices: &BTreeSet<Setting>, trial: Trial) -> Result<()> {
        let times = if trial.is_longer() { TIMES_AS_LONG as f64 } else { 1.0 };
        self.work += times * choices.iter().map(|choice| self.space(choice).work).sum::<f64>();
        let settings: Vec<_> = choices.iter().flat_map(|choice| self.settings(choice)).collect();
        for (setting, verdicts) in settings.iter().zip(rows::judge(self.study, &settings, &[trial])?) {
            self.record(setting, &verdicts.concat());
        }
        Ok(())
    }

    /// The requirements that a choice is known to fail, with or without its headroom, unless it has not been run.
    pub(super) fn fails(&self, choice: &Setting) -> Option<FixedBitSet> {
        let known = self.with_edge(choice).into_iter().filter_map(|choice| self.known.get(&choice));
        known.map(|known| known.fails.clone()).reduce(|a, b| &a | &b)
    }

    pub(super) fn has_failed(&self, choice: &Setting) -> bool {
        self.fails(choice).is_some_and(|fails| !fails.is_clear())
    }

    /// Whether a tested choice passes.
    pub(super) fn passes(&self, choice: &Setting) -> bool {
        self.known.contains_key(choice) && !self.has_failed(choice)
    }

    /// The choices that have passed so far, tightest first. Some may not have met the latest trials.
    pub(super) fn passing(&self) -> Vec<Setting> {
        let is_listed = |choice: &Setting| {
            let is_in_range = |(axis, at): &(usize, u32)| self.lattice.range(*axis).contains(at);
            choice.headroom == Headroom::NONE && self.searched(choice).iter().all(is_in_range)
        };
        let standing = self.known.iter().filter(|(_, known)| known.fails.is_clear()).map(|(choice, _)| choice);
        let mut passing: Vec<_> = standing.filter(|choice| is_listed(choice) && self.passes(choice)).cloned().collect();
        passing.sort_by_cached_key(|choice| self.tightness(choice));
        passing
    }

    /// The first of `choices` that passes in every trial. They are tested in ever larger batches.
    pub(super) fn first_passing(&mut self, mut choices: &[Setting]) -> Result<Option<Setting>> {
        let mut size = 2;
        while let Some(batch) = choices.split_off(..size.min(choices.len())).filter(|batch| !batch.is_empty()) {
            self.test(batch)?;
            if let Some(found) = batch.iter().find(|choice| self.passes(choice)) {
                return Ok(Some(found.clone()));
            }
            size = (size * 2).min(4096);
        }
        Ok(None)
    }

    pub(super) fn tightest(&mut self) -> Result<Option<Setting>> {
        self.first_passing(&self.passing())
    }

    /// Of the `choices` that pass, the best by the scenario's objective.
    pub(super) fn best_ranked(&mut self, choices: &[Setting]) -> Result<Option<Setting>> {
        self.test(choices)?;
        let passing: BTreeSet<_> = choices.iter().filter(|choice| self.passes(choice)).collect();
        let unranked: Vec<_> = passing.iter().filter(|choice| self.known[**choice].rank.is_none()).collect();
        let settings: Vec<_> = unranked.iter().flat_map(|choice| self.settings(choice)).collect();
        let (scenario, rows) = (&self.study.scenario, rows::evaluate(self.study, &settings)?);
        for own in rows.chunk_by(|a, b| scenario.choice(&a.setting) == scenario.choice(&b.setting)) {
            self.known.entry(scenario.choice(&own[0].setting)).or_default().rank = Some(Rank::of(scenario, own.iter()));
        }
        Ok(passing.into_iter().min_by_key(|choice| &self.known[*choice].rank).cloned())
    }

    /// Of `trials`, one that a choice fails: the worst for the first requirement that it misses in any.
    pub(super) fn failing_trial(&self, choice: &Setting, trials: &[Trial]) -> Result<Option<Trial>> {
        let settings = self.settings_with_edge(choice);
        let untried: Vec<_> = trials.iter().copied().filter(|trial| !self.trials.contains(trial)).collect();
        // Each group costs more than those before it, and is run only if they pass.
        let group_of = |trial: &Trial| (!trial.is_longer()).then(|| self.study.scenario.seeds.contains(&trial.seed));
        for group in untried.chunk_by(|a, b| group_of(a) == group_of(b)) {
            let all = rows::judge(self.study, &settings, group)?.concat();
            let worst = self.study.scenario.requirements.iter();
            let mut worst = worst.filter_map(|own| own.worst(all.iter().filter_map(|verdicts| verdicts[own.number])));
            if let Some(failure) = worst.find(|verdict| !verdict.met) {
                return Ok(Some(failure.trial));
            }
        }
        Ok(None)
    }

    /// Whether a choice as it stands, whatever its headroom, meets every requirement in a trial.
    pub(super) fn meets(&self, choice: &Setting, trial: Trial) -> Result<bool> {
        let verdicts = rows::judge(self.study, &self.settings(choice), &[trial])?.concat().concat();
        Ok(verdicts.iter().flatten().all(|verdict| verdict.met))
    }

    pub(super) fn add_trial(&mut self, trial: Trial) {
        self.trials.push(trial);
    }

    pub(super) fn simulated(&self) -> usize {
        self.known.keys().filter(|choice| choice.headroom == Headroom::NONE).count()
    }
}

/// The reading that the grid's failures are most often worst on.
fn hardest_reading(grid: &[Row]) -> Placement {
    let failures = || grid.iter().flat_map(|row| row.verdicts.iter().flatten()).filter(|verdict| !verdict.met);
    let count = |&placement: &Placement| failures().filter(|verdict| verdict.trial.placement == placement).count();
    [Placement::Regular, Placement::Clumped, Placement::Likely]
        .into_iter()
        .max_by_key(count)
        .unwrap_or(Placement::Likely)
}
