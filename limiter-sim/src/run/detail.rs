//! A closer look at one run, as plain data. Times count from the start of the run, and loads are in cost.

use limiter_core::{Decision, Span, Time};
use limiter_logs::TimeZone;
use std::ops::Range;

/// What an observer saw of one row.
#[derive(Clone, Debug)]
pub struct Detail {
    /// The index of the row.
    pub row: usize,
    /// Why it was picked from a large sweep.
    pub reason: Option<Reason>,
    /// When its run starts, counted from the Unix epoch, if its logs have dates.
    pub origin: Option<Time>,
    /// The zone that its clock times are shown in.
    pub zone: TimeZone,
    /// Whether it replays a log with dates, at any speed.
    pub has_dates: bool,
    /// Present if charts were asked for, or if the scenario is about what happens over time.
    pub timeline: Option<Timeline>,
    /// Present if charts were asked for and there are at most 1,000 requests.
    pub tries: Option<Tries>,
    /// Present if a limiter syncs with a store, or its store goes down.
    pub store: Option<Store>,
    /// The parts of the run in which the backend is different.
    pub backend_changes: Vec<Range<Span>>,
    /// Present if there are several keys.
    pub keys: Option<KeyReport>,
}

/// A limiter that replicas share through a store.
#[derive(Clone, Debug)]
pub struct Store {
    /// The cost that it allows a second, if all requests use one allowance.
    pub rate: Option<f64>,
    /// Whether it decides on every request, and none waits in a queue. Only then is what is let through its doing.
    pub decides_all: bool,
    /// The longest that the policy takes to give back a whole allowance, in seconds.
    pub refill: f64,
    /// When the store is down. It may be empty.
    pub down: Range<Span>,
}

/// Why a row stands for others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "`phrase` says what each means")]
pub enum Reason {
    Recommended,
    Suggested,
    TightestPassing,
    BestPassing,
    NearestToPassing,
    Baseline,
    Rival,
    Relief,
    Typical,
    TightestHarmless,
    TightestMild,
    RefusesLeast,
    InBetween,
    RefusesMost,
}

impl Reason {
    /// In words, such as `refuses the most`.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Recommended => "the recommendation",
            Self::Suggested => "the suggestion",
            Self::TightestPassing => "the tightest that passes",
            Self::BestPassing => "the best that passes",
            Self::NearestToPassing => "the nearest to passing",
            Self::Baseline => "the baseline",
            Self::Rival => "for comparison",
            Self::Relief => "spares clients",
            Self::Typical => "typical of its policy",
            Self::TightestHarmless => "the tightest that refuses nothing",
            Self::TightestMild => "the tightest that rejects at most 1%",
            Self::RefusesLeast => "refuses the least",
            Self::InBetween => "in between",
            Self::RefusesMost => "refuses the most",
        }
    }

    /// Whether it says how the row stands to the requirements.
    pub fn is_verdict(self) -> bool {
        matches!(self, Self::Recommended | Self::TightestPassing | Self::BestPassing | Self::NearestToPassing)
    }
}

/// Load over time, the warm-up included.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    /// Item n of each series covers `[n × step, (n + 1) × step)`. The three have one length, of up to 2,000.
    pub step: Span,
    /// The highest load of first tries in the trailing peak window.
    pub offered: Vec<f64>,
    /// The same for all tries, retries included.
    pub tried: Vec<f64>,
    /// The same for what was let through, at its release.
    pub accepted: Vec<f64>,
    /// The load around the peak.
    pub zoom: Zoom,
    /// The length of each of `periods`.
    pub period: Span,
    /// What happened in each stretch of the run. There are up to 240.
    pub periods: Vec<Period>,
    /// How much each source sent and lost.
    pub volume: Volume,
}

/// Requests by source and by the time that they were first sent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Volume {
    /// Item n of each series covers `[n × step, (n + 1) × step)`. They have one length, of up to 150.
    pub step: Span,
    /// When the arrivals end, which is within the last step.
    pub end: Span,
    /// When those of each source do.
    pub ends: Vec<Span>,
    /// A series for each of the workload's sources.
    pub by_source: Vec<Vec<Flow>>,
}

/// The requests that one source first sent in one step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Flow {
    /// All of them.
    pub sent: u64,
    /// Those rejected in the end.
    pub rejected: u64,
    /// Those answered in time.
    pub served: u64,
}

impl Timeline {
    /// Whether its policy has an adaptive limit.
    pub fn has_moving_limit(&self) -> bool {
        self.periods.iter().any(|period| period.limit.is_some())
    }
}

/// The load let through around the worst moment.
#[derive(Clone, Debug, Default)]
pub struct Zoom {
    /// The instants sampled, in seconds. The first few may lie before the start.
    pub seconds: Vec<f64>,
    /// The index of the sample at which the peak is reached.
    pub worst: usize,
    /// For each of the workload's sources, its load in the peak window that ends at each sample.
    pub by_source: Vec<Vec<f64>>,
}

/// One stretch of a run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Period {
    /// Requests first sent in it.
    pub sent: u64,
    /// Tries sent in it, first and repeated.
    pub tries: u64,
    /// Tries that a limiter refused in it.
    pub refused: u64,
    /// Tries let through in it.
    pub released: u64,
    /// Their cost.
    pub cost_released: u128,
    /// Requests answered in time in it.
    pub served: u64,
    /// The most tries in the backend at once, served or waiting.
    pub in_flight: u64,
    /// Where the policy's first adaptive limit stood at its end, summed over keys and replicas, once a try has ended.
    pub limit: Option<u64>,
    /// Those first sent in it that were accepted in the end.
    pub accepted: u64,
    /// The sum of their waits, in seconds.
    pub total_wait: f64,
    /// The longest of their waits.
    pub longest_wait: Span,
}

/// A small run, try by try.
#[derive(Clone, Debug, Default)]
pub struct Tries {
    /// Each try, in the order sent.
    pub decided: Vec<Decided>,
    /// When the run ends.
    pub end: Span,
    /// Where the policy's clock-aligned windows begin, unless there are too many to draw.
    pub boundaries: Vec<Span>,
    /// The capacity, and the whole tokens held over time, if the policy is one bucket that all requests share.
    pub level: Option<(u64, Vec<(Span, u64)>)>,
}

/// One try and its answer.
#[derive(Clone, Debug)]
pub struct Decided {
    /// When it was sent.
    pub time: Span,
    /// Its place among the workload's sources.
    pub source: usize,
    /// Who sent it.
    pub key: String,
    /// What it costs.
    pub cost: u64,
    /// 1 for the first try.
    pub attempt: u32,
    /// The answer, with its hold or wait.
    pub decision: Decision,
    /// The place in the policy of the first limiter that refused it.
    pub limiter: Option<usize>,
    /// The largest cost that would pass right after it, unless nothing limits it.
    pub remaining: Option<u64>,
}

/// Who is hurt. A key that sends in several sources is looked at in each by itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KeyReport {
    /// For each source, up to 100 keys that were refused and 100 more that the baseline spares. Most refused first.
    pub hurt: Vec<KeyOutcome>,
    /// For each of the workload's sources, its keys as a whole.
    pub sources: Vec<SourceKeys>,
    /// How many keys are refused here and never under the baseline, if there is one.
    pub newly_hurt: Option<u64>,
    /// The length of the arrivals, which [`Refusals::moments`] divides up.
    pub end: Span,
}

/// The keys of one source.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SourceKeys {
    /// Every key's requests a second and refused share from 0 to 1, with points that would overlap left out.
    pub cloud: Vec<(f64, f64)>,
    /// How many are refused here and never under the baseline. Without one, it is 0.
    pub newly_hurt: u64,
}

/// The tries of one key that one limiter was the first to refuse.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Refusals {
    /// The limiter's place in the policy.
    pub limiter: usize,
    /// How many there were.
    pub tries: u64,
    /// When the first was.
    pub first: Span,
    /// When the last was.
    pub last: Span,
    /// Bit n is set if one was in the nth of 128 equal parts of the run.
    pub moments: u128,
}

/// What happened to one key.
#[derive(Clone, Debug, PartialEq)]
pub struct KeyOutcome {
    /// Its source's place among the workload's.
    pub source: usize,
    /// Its name or pseudonym.
    pub key: String,
    /// The requests that it sent.
    pub requests: u64,
    /// Those refused at least once.
    pub throttled: u64,
    /// Those rejected in the end.
    pub rejected: u64,
    /// Its requests a second, over the whole run.
    pub rate: f64,
    /// Whether the baseline, if there is one, never refuses it.
    pub is_newly_hurt: Option<bool>,
    /// The limiters that refused it, the one that did so most first.
    pub refusals: Vec<Refusals>,
}

impl KeyOutcome {
    /// When it was first refused, and when last.
    pub fn refused_between(&self) -> [Span; 2] {
        let first = self.refusals.iter().map(|refusals| refusals.first).min();
        let last = self.refusals.iter().map(|refusals| refusals.last).max();
        [first, last].map(Option::unwrap_or_default)
    }
}
