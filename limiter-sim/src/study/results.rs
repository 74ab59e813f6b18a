//! What a study finds, as plain data.

use super::Tightness;
use super::clock::Clock;
use super::unknowns::Unknowns;
use crate::run::detail::Detail;
use crate::run::metric::{Metric, Reading, Tally};
use crate::scenario::{Scenario, Setting, Verdict};
use limiter_core::Rate;

/// Everything that tables, charts and the page are made from.
#[derive(Clone, Debug)]
pub struct Results {
    /// What was run. Its text is fit to share: keys are as in every output, and files have no folders.
    pub scenario: Scenario,
    /// The seed of each of a row's runs.
    pub seeds: Vec<u64>,
    /// What the scenario leaves open, and so what else the rows were run on.
    pub unknowns: Unknowns,
    /// How many seeds beyond those a row was run on before it passed.
    pub fresh_seeds: u64,
    /// How well the policy in use today reproduces the refusals in each workload's logs.
    pub log_checks: Vec<LogCheck>,
    /// What each limit of a config does, in the few rows that stand for their policies.
    pub effects: Vec<super::PolicyEffects>,
    /// For a bare log, a limit to start from.
    pub suggestion: Option<Suggestion>,
    /// The metrics that apply to the scenario, in the order of the columns.
    pub metrics: Vec<&'static Metric>,
    /// A row for each setting, in file order.
    pub rows: Vec<Row>,
    /// A closer look at a few rows that stand for the rest, on the first seed, in the order of the rows.
    pub details: Vec<Detail>,
    /// For each workload that meets a token bucket, the least capacity that each refill rate needs.
    pub frontiers: Vec<Frontier>,
    /// How the requirements came out, if there are any.
    pub conclusion: Option<Conclusion>,
    /// What a search added to the grid, if there was one.
    pub recommendation: Option<Recommendation>,
    /// What was read and assumed, in sentences.
    pub notes: Vec<String>,
    /// Reasons to distrust a number here, in sentences.
    pub traps: Vec<String>,
}

impl Results {
    /// Whether the metric with this name applies to the scenario.
    pub fn has(&self, metric: &str) -> bool {
        self.metrics.iter().any(|known| known.name == metric)
    }

    /// The first check whose log is not reproduced, or else the first of all.
    pub fn worst_log_check(&self) -> Option<&LogCheck> {
        self.log_checks.iter().min_by_key(|check| check.is_reproduced())
    }

    /// The first row of the choice to deploy: the best that passes, or the suggestion for a bare log.
    pub fn pick(&self) -> Option<usize> {
        match &self.conclusion {
            Some(Conclusion::Met { choices }) => choices.first().copied(),
            Some(Conclusion::Missed(_)) => None,
            None => self.suggestion.as_ref().map(|suggestion| suggestion.row),
        }
    }
}

/// One setting's results.
#[derive(Clone, Debug)]
pub struct Row {
    /// What was run.
    pub setting: Setting,
    /// Its place from tight to loose.
    pub tightness: Tightness,
    /// For each requirement, how it came out, unless it is about a source that this workload lacks.
    pub verdicts: Vec<Option<Verdict>>,
    /// With requirements, whether it meets them all on every reading and seed, fresh ones too. The baseline never does.
    pub passes: Option<bool>,
    /// With requirements, the same for each of the scenario's own seeds by itself.
    pub seed_passes: Vec<bool>,
    /// Whether it meets them on the likely reading of the scenario's own seeds, which is what its metrics show.
    pub passes_as_estimated: bool,
    /// The index of the baseline's row under the same workload and conditions, unless this is it.
    pub baseline: Option<usize>,
    /// Whether a search found it between the points of the grid. Curves and heat maps leave such rows out.
    pub is_refined: bool,
    /// For each seed, a tally of all sources, and then of each if there are several.
    pub(crate) runs: Vec<Vec<Tally>>,
    /// What its verdicts were before it went through more trials, if it did.
    pub(crate) first_verdicts: Option<Box<[Option<Verdict>]>>,
}

impl Row {
    pub(crate) fn new(setting: Setting, tightness: Tightness, requirements: usize) -> Self {
        Self {
            setting,
            tightness,
            verdicts: vec![None; requirements],
            passes: None,
            seed_passes: Vec::new(),
            passes_as_estimated: true,
            baseline: None,
            is_refined: false,
            runs: Vec::new(),
            first_verdicts: None,
        }
    }

    /// Its verdicts on the scenario's own seeds alone. Every row is run on those, so these can be compared.
    pub fn comparable_verdicts(&self) -> &[Option<Verdict>] {
        self.first_verdicts.as_deref().unwrap_or(&self.verdicts)
    }

    /// Whether there are requirements and it has met them all, even if it is the baseline.
    pub(crate) fn meets_requirements(&self) -> bool {
        !self.verdicts.is_empty() && self.verdicts.iter().flatten().all(|verdict| verdict.met)
    }

    /// One tally for each seed, of all sources or of the one at this place among the workload's.
    pub fn tallies(&self, source: Option<usize>) -> impl Iterator<Item = &Tally> + Clone {
        self.runs.iter().map(move |run| &run[super::sweep::view(run, source)])
    }

    /// The share of its requests that are rejected on the worst reading, from 0 to 1.
    pub fn most_rejected(&self) -> f64 {
        let sum = |count: fn(&Tally) -> u64| self.tallies(None).map(count).sum::<u64>() as f64;
        sum(Tally::rejected_high) / sum(|tally| tally.requests).max(1.0)
    }

    /// Whether it refuses no try on any seed or reading.
    pub fn refuses_nothing(&self) -> bool {
        self.tallies(None).all(|tally| tally.keys_throttled_high() == 0)
    }

    /// A metric over all sources and seeds. It has no value if it is unbounded.
    pub fn reading(&self, metric: &Metric) -> Option<Reading> {
        metric.over(self.tallies(None))
    }

    /// The metric with this name as a number, over all sources and seeds.
    pub fn number(&self, metric: &str) -> Option<f64> {
        self.reading(Metric::named(metric)?).map(Reading::number)
    }
}

/// The refusals in the logs, beside those that the policy in use today makes of the same records and nothing else.
#[derive(Clone, Copy, Debug)]
pub struct LogCheck {
    /// The index of the policy's row.
    pub row: usize,
    /// The records whose status is a refusal.
    pub logged: u64,
    /// The simulation's refusals on the likely reading.
    pub simulated: u64,
    /// The fewest on any reading.
    pub low: u64,
    /// The most on any reading.
    pub high: u64,
    /// The records that both refuse.
    pub agreed: u64,
}

impl LogCheck {
    /// Whether the logged count lies in the simulated range, give or take a tenth and up to 5 requests.
    pub fn is_reproduced(&self) -> bool {
        let slack = (self.logged.max(self.high) / 3).min(5) as f64;
        (self.low as f64 * 0.9 - slack..=self.high as f64 * 1.1 + slack).contains(&(self.logged as f64))
    }
}

/// The least capacities at which a smooth bucket that starts full refuses a share of the keys nothing.
#[derive(Clone, Debug)]
pub struct Frontier {
    /// The index of the workload. Its first setting and first seed give the requests, warm-up included.
    pub workload: usize,
    /// How many keys there are.
    pub keys: usize,
    /// Each refill rate, slowest first, with the capacity for each of [`Frontier::PERCENTS`].
    pub capacities: Vec<(Rate, [u128; 3])>,
    /// The refill rate and capacity that the pick gives this bucket, if it has it.
    pub pick: Option<(Rate, u64)>,
}

impl Frontier {
    /// The shares of the keys.
    pub const PERCENTS: [usize; 3] = crate::run::frontier::PERCENTS;
}

/// Whether any choice of limiter values meets the requirements under every workload and condition.
#[derive(Clone, Debug)]
pub enum Conclusion {
    /// Some do.
    Met {
        /// The first row of each such choice: a search's pick, and then the rest, best first.
        choices: Vec<usize>,
    },
    /// None does. These are the requirements that the nearest choice misses, worst first.
    Missed(Vec<Miss>),
}

impl Conclusion {
    /// The row of the tightest choice that passes, or else of the worst miss of the nearest.
    pub fn decisive_row(&self) -> Option<usize> {
        match self {
            Self::Met { choices } => choices.first().copied(),
            Self::Missed(misses) => misses.first().map(|miss| miss.row),
        }
    }
}

/// A requirement that a choice fails.
#[derive(Clone, Debug)]
pub struct Miss {
    /// The index of the requirement.
    pub requirement: usize,
    /// The index of the choice's row that fails it by the most.
    pub row: usize,
    /// In a stack, the limiter that refuses the requirement's source most, if refusals are what fails it.
    pub limiter: Option<String>,
    /// The source that is most to blame, and its share from 0 to 1.
    pub culprit: Option<(String, f64)>,
    /// Whether that share is of the load at the worst moment, and not of the metric itself.
    pub at_worst_moment: bool,
    /// For a bound on stretches, the clock of that row's run.
    pub clock: Option<Clock>,
}

/// What a search did. Its pick is the first of [`Conclusion::Met`].
#[derive(Clone, Debug)]
pub struct Recommendation {
    /// How many choices were simulated.
    pub simulated: usize,
    /// The first row of each passing choice that no other is tighter than in every value, tightest first.
    pub frontier: Vec<usize>,
    /// The room that the pick has in its swept sizes and rates, in percent, unless none is swept.
    pub headroom: Option<f64>,
    /// The room that was asked for, in percent.
    pub wanted_headroom: f64,
    /// Whether the pick was run, and passed, on traffic that goes on longer.
    pub has_run_longer: bool,
    /// A tighter choice that passed as the tables show it, and the trial that it then failed.
    pub loosened_from: Option<(Setting, crate::Trial)>,
    /// Whether that choice failed only with its headroom taken away.
    pub lacked_only_headroom: bool,
    /// The scenario with the pick filled in, unless nothing passes. Its paths start where the original's do;
    /// [`ScenarioFile::text_for`](crate::ScenarioFile::text_for) makes them start elsewhere.
    pub scenario_text: Option<String>,
}

/// A bucket that spares a log's ordinary clients on every reading, with room to spare.
#[derive(Clone, Debug)]
pub struct Suggestion {
    /// The index of its row.
    pub row: usize,
    /// The room that it leaves, in percent.
    pub headroom: f64,
    /// How many clients it is sized for.
    pub ordinary: u64,
    /// The few that send far more than those, busiest first.
    pub heavy: Vec<String>,
}
