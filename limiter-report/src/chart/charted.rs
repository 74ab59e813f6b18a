//! The settings that get a bar or a panel of their own, and what the charts of them share.

use super::draw::{Axis, Canvas, Caption, Font, Frame, Panel, Plot, Point, Swatch, palette};
use crate::naming;
use crate::outcome::Outcome;
use crate::relief::Relief;
use limiter_sim::words::{grouped, listed};
use limiter_sim::{ChartSize, Detail, Metric, Reading, Reason, Results, Row, Scenario, Span, Timeline};

const MOST_CHARTED: usize = 72;

/// A setting that was looked at closely.
#[derive(Clone, Copy)]
pub(super) struct Charted<'a> {
    pub outcome: Outcome<'a>,
    pub row: &'a Row,
    pub detail: &'a Detail,
    /// How many others its panel stands for.
    alike: usize,
}

impl<'a> Charted<'a> {
    /// Those that get a panel. Beside a pick, a slide has no room for the samples of a sweep.
    pub(super) fn with<T>(results: &'a Results, part: impl Fn(&'a Detail) -> Option<T>) -> Vec<(Self, T)> {
        let mut runs = Self::all_with(results, part);
        if results.scenario.chart.size == ChartSize::Slide && runs.iter().any(|(charted, _)| charted.is_decisive()) {
            runs.retain(|(charted, _)| charted.is_in_case() || charted.detail.reason.is_none_or(Reason::is_verdict));
        }
        runs
    }

    /// Those that have the part which a chart needs, each with that part. A setting's workloads are side by side.
    pub(super) fn all_with<T>(results: &'a Results, part: impl Fn(&'a Detail) -> Option<T>) -> Vec<(Self, T)> {
        let one = |outcome: Outcome<'a>, detail| Self { outcome, row: outcome.row(), detail, alike: 0 };
        let charted = Outcome::charted(results).zip(&results.details);
        let mut all: Vec<_> = charted.filter_map(|(row, detail)| Some((one(row, detail), part(detail)?))).collect();
        all.sort_by_key(|(charted, _)| {
            (!charted.outcome.is_baseline(), charted.row.setting.policy, &charted.row.setting.values)
        });
        all.truncate(MOST_CHARTED);
        all
    }

    /// Keeps the `most` that make the case, in order: the pick and what it is compared with, or else a sample.
    pub(super) fn keep_foremost<T>(runs: &mut Vec<(Self, T)>, most: usize) {
        if !runs.iter().any(|(charted, _)| charted.is_decisive()) {
            let (kept, mut places) = (spaced(runs.len(), most), 0..);
            return runs.retain(|_| places.next().is_some_and(|place| kept.contains(&place)));
        }
        runs.retain(|(charted, _)| charted.is_in_case());
        // The decisive choice under each workload needs its baseline beside it.
        let pairs = runs.iter().filter(|(charted, _)| charted.is_decisive()).count().min(most);
        let most = most.max(2 * pairs);
        while runs.len() > most {
            runs.remove(runs.iter().rposition(|(charted, _)| !charted.is_decisive()).unwrap_or(most));
        }
    }

    fn is_in_case(&self) -> bool {
        self.is_decisive() || self.outcome.is_baseline() || self.detail.reason == Some(Reason::Rival)
    }

    fn is_decisive(&self) -> bool {
        let results = self.outcome.results;
        let is_relief = || Relief::best(results).is_some_and(|relief| relief.outcome.has_choice_of(self.outcome));
        self.outcome.is_pick() || Outcome::decisive(results).map_or_else(is_relief, |row| row.index == self.detail.row)
    }

    /// A metric of the run that was looked at, which is on the first seed.
    pub(super) fn number(&self, metric: &Metric) -> f64 {
        self.number_of(None, metric)
    }

    /// The same, for the source at this place.
    pub(super) fn number_of(&self, source: Option<usize>, metric: &Metric) -> f64 {
        metric.over(self.row.tallies(source).take(1)).map_or(0.0, Reading::number)
    }

    /// The time axis of its run, up to so many seconds.
    pub(super) fn time(&self, end: f64) -> Axis {
        Axis::clock(&self.outcome.clock(), end)
    }

    /// Its policy and values, and why it is charted.
    pub(super) fn name(&self) -> Caption {
        self.named(naming::policy(self.outcome.scenario(), &self.row.setting), self.outcome.conditions())
    }

    /// The same, with its workload.
    pub(super) fn heading(&self) -> Caption {
        self.named(
            naming::policy_and_workload(self.outcome.scenario(), &self.row.setting),
            self.outcome.circumstances().replace('`', ""),
        )
    }

    fn named(&self, name: String, circumstances: String) -> Caption {
        let label =
            Some(self.outcome.scenario().label(&self.row.setting)).filter(|label| label != self.outcome.policy());
        let caption = Caption::new(name, Font::BOLD).and(label.unwrap_or_default(), Font::BODY);
        let caption = match self.remarks() {
            _ if self.outcome.is_pick() => caption.and("★ the pick", Font::BOLD.coloured(palette::PICK)),
            _ if let Some(relief) = Relief::of(self.outcome) => Caption::new(relief.name(), Font::BOLD)
                .and(format!("in place of {}{circumstances}", relief.change.present), Font::BODY),
            remarks if remarks.is_empty() || self.outcome.is_baseline() => caption,
            remarks => caption.and(format!("({})", remarks.join("; ")), Font::SMALL),
        };
        if self.alike > 0 { caption.and(format!("and {} more alike", self.alike), Font::SMALL) } else { caption }
    }

    /// The first requirement that it fails, and how many more.
    pub(super) fn failure(&self) -> String {
        let verdicts = self.row.verdicts.iter().zip(&self.outcome.scenario().requirements);
        let failed = verdicts.filter(|(verdict, _)| verdict.is_some_and(|verdict| !verdict.met));
        let failed: Vec<_> = failed.map(|(_, requirement)| requirement.to_string()).collect();
        if failed.is_empty() { String::new() } else { format!("misses {}", listed(&failed, 1)) }
    }

    fn remarks(&self) -> Vec<&'static str> {
        let verdict = self.row.passes.map(|passes| if passes { "passes" } else { "fails" });
        let reason = self.detail.reason.filter(|&reason| reason != Reason::Rival);
        let says_verdict = self.detail.reason.is_some_and(Reason::is_verdict);
        [reason.map(Reason::phrase), verdict.filter(|_| !says_verdict)].into_iter().flatten().collect()
    }
}

impl Frame {
    /// Leaves one of the runs whose panels would be the same, which is the pick if it is among them, and says so.
    pub(super) fn once_each<'a, T>(
        &mut self,
        runs: Vec<(Charted<'a>, T)>,
        are_alike: impl Fn(&(Charted<'a>, T), &(Charted<'a>, T)) -> bool,
    ) -> Vec<(Charted<'a>, T)> {
        let mut groups: Vec<Vec<(Charted, T)>> = Vec::new();
        for run in runs {
            // Workloads have columns of their own, which must stay whole.
            let can_merge = run.0.outcome.scenario().workloads.len() == 1;
            let is_same =
                |other: &(Charted<'a>, T)| other.0.detail.origin == run.0.detail.origin && are_alike(other, &run);
            match groups.iter_mut().find(|group| can_merge && is_same(&group[0])) {
                Some(group) => group.push(run),
                None => groups.push(vec![run]),
            }
        }
        let is_alone = groups.len() == 1;
        let one = |mut group: Vec<(Charted<'a>, T)>| {
            let (kept, part) = group.remove(group.iter().position(|run| run.0.is_decisive()).unwrap_or(0));
            if !group.is_empty() {
                let others: Vec<_> = group.iter().map(|run| run.0.outcome.name()).collect();
                let lead = match is_alone {
                    true => "The same goes for".into(),
                    false => format!("The panel of {} is also that of", kept.outcome.name()),
                };
                self.note(format!("{lead} {}.", listed(&others, 12)).replace('`', ""));
            }
            (Charted { alike: group.len(), ..kept }, part)
        };
        groups.into_iter().map(one).collect()
    }

    /// Says so if the chart leaves settings out.
    pub(super) fn note_selection(&mut self, results: &Results, shown: usize) {
        if shown < results.rows.len() {
            let all = grouped(results.rows.len() as u64);
            self.hint(format!("This shows {shown} of {all} settings. All are in summary.csv."));
        }
    }

    /// Says so if there were `all` of something, and only the first `most` are drawn. `tables` hold the rest.
    pub(super) fn note_limit(&mut self, most: usize, all: usize, things: &str, tables: &str) {
        if all > most {
            let all = grouped(all as u64);
            self.note(format!("Only the first {most} of {all} {things} are drawn. All are in {tables}."));
        }
    }

    /// Says which settings and seed a chart of single runs shows.
    pub(super) fn note_runs(&mut self, results: &Results, shown: usize) {
        self.note_selection(results, shown);
        if let [first, _, ..] = results.seeds[..] {
            self.hint(format!("Each panel is one run, on seed {first}."));
        }
        if results.has("rejected_high") {
            self.hint("The log leaves some things open, and this is its likely reading.");
        }
    }

    /// Draws a panel for each item.
    pub(super) fn panel_each<T>(
        self,
        scenario: &Scenario,
        items: &[T],
        panel: impl Fn(&T) -> Panel,
        draw: impl Fn(&mut Canvas, &Plot, &T),
    ) -> Vec<Self> {
        self.in_parts(items, scenario.workloads.len(), |frame, items| {
            let plots = frame.small_multiples(scenario, items.iter().map(&panel).collect());
            plots.iter().zip(items).for_each(|(plot, item)| draw(&mut frame.canvas, plot, item));
        })
    }

    /// Lays panels out in as many columns as suit their number, with workloads in columns of their own if they can be.
    pub(super) fn small_multiples(&mut self, scenario: &Scenario, panels: Vec<Panel>) -> Vec<Plot> {
        let columns = match (panels.len(), scenario.workloads.len()) {
            (count, workloads @ 2..=3) if count.is_multiple_of(workloads) => workloads,
            (..=1, _) => 1,
            (2 | 4..=8, _) => 2,
            _ => 3,
        };
        let tallest = if columns == 3 { 270.0 } else { 330.0 };
        let height = (400.0 / panels.len().div_ceil(columns) as f64).clamp(110.0, tallest).round();
        self.panels(panels, &vec![1.0; columns], height)
    }
}

/// At most `most` of so many places, evenly spaced, from the first to the last.
pub(super) fn spaced(count: usize, most: usize) -> Vec<usize> {
    if count <= most { (0..count).collect() } else { (0..most).map(|n| n * (count - 1) / (most - 1).max(1)).collect() }
}

/// The seconds that the longest run's periods cover.
pub(super) fn end_of_periods(runs: &[(Charted, &Timeline)]) -> f64 {
    runs.iter().map(|(_, run)| run.period.seconds() * run.periods.len() as f64).fold(0.0, f64::max)
}

/// A line that holds each value for one step, and is then at 0 until `end`.
pub(super) fn steps(step: Span, values: impl IntoIterator<Item = f64>, end: f64) -> Vec<Point> {
    let at = |index: usize| index as f64 * step.seconds();
    let mut points: Vec<_> = values.into_iter().enumerate().flat_map(|(n, y)| [(at(n), y), (at(n + 1), y)]).collect();
    let last = points.last().map_or(0.0, |point| point.0);
    if last < end {
        points.extend([(last, 0.0), (end, 0.0)]);
    }
    points
}

pub(super) fn highest<'p>(points: impl IntoIterator<Item = &'p Point>) -> f64 {
    points.into_iter().map(|point| point.1).fold(0.0, f64::max)
}

pub(super) fn warmup_entry(scenario: &Scenario) -> Option<(Swatch, String)> {
    (!scenario.warmup.is_zero()).then(|| (Swatch::Shade(palette::WARMUP), "Warm-up, not counted".into()))
}

pub(super) fn shade_warmup(canvas: &mut Canvas, plot: &Plot, scenario: &Scenario) {
    plot.shade(canvas, 0.0, scenario.warmup.seconds(), palette::WARMUP);
}
