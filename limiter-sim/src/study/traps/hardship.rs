//! A stretch in which a setting that passes refuses most of what a limiter sees of a source that is to be protected.

use crate::error::Result;
use crate::run::engine::{self, Answer, Observer, Stack, Try};
use crate::scenario::Scenario;
use crate::study::Study;
use crate::study::clock::Clock;
use crate::study::results::Row;
use crate::traffic::trace::{Trace, Usage};
use crate::words::grouped;
use limiter_core::{Span, Time};

/// Less than this is the end of one page load, and no stretch.
const SHORTEST: Span = Span::from_secs(5);
const FEWEST_REFUSALS: u64 = 5;

/// Of a choice's rows, only so many are watched.
const MOST_ROWS: usize = 8;

pub(super) fn trap(study: &Study, named: &[&Row]) -> Result<Option<String>> {
    if named.iter().any(|row| row.passes != Some(true)) {
        return Ok(None);
    }
    for row in named.iter().filter(|row| row.runs[0][0].throttled >= FEWEST_REFUSALS).take(MOST_ROWS) {
        let (trace, system) = (study.first_trace(&row.setting)?, study.scenario.system(&row.setting)?);
        let sources = study.scenario.source_names(row.setting.workload);
        let at = |place| system.limiters.iter().find(|limiter| limiter.place == place);
        let limiters: Vec<_> = (0..).map_while(at).map(|limiter| trace.usage(limiter)).collect();
        let blank = vec![vec![Search::default(); limiters.len()]; sources.len()];
        let searches = engine::run(&trace, &system, Watch { trace: &trace, limiters, searches: blank }).searches;
        let protected = sources.iter().zip(searches).filter(|(source, _)| is_protected(&study.scenario, source));
        let names = study.scenario.limiter_names(row.setting.policy);
        let found = protected.flat_map(|(source, each)| each.into_iter().zip(&names).map(move |own| (source, own)));
        let found = found.filter_map(|(source, (search, limiter))| Some((source, limiter, search.worst?)));
        if let Some((source, limiter, worst)) = found.max_by_key(|(.., worst)| worst.excess()) {
            let clock = Clock::of(study, &trace);
            let [from, to] = [worst.first, worst.last].map(|time| clock.show(time.since(trace.origin)));
            return Ok(Some(format!(
                "From {from} to {to}, `{limiter}` refuses {} of the {} tries that it sees from `{source}`, though the \
                 requirements are met. To rule that out, bound a stretch, as in rejected = \"<= 5% in any 1m\", on a \
                 source that is only those requests.",
                grouped(worst.refused),
                grouped(worst.seen)
            )));
        }
    }
    Ok(None)
}

/// A requirement on all sources does not protect one that another holds back.
fn is_protected(scenario: &Scenario, source: &str) -> bool {
    let own = || scenario.requirements.iter().filter(|requirement| requirement.source.as_deref() == Some(source));
    let is_held_back = own().any(|requirement| requirement.metric.is_harm().is_some() && !requirement.protects());
    let protects_all = scenario.requirements.iter().any(|each| each.source.is_none() && each.protects());
    own().any(|requirement| requirement.protects()) || (protects_all && !is_held_back)
}

#[derive(Clone, Copy)]
struct Stretch {
    first: Time,
    last: Time,
    seen: u64,
    refused: u64,
}

impl Stretch {
    /// How many more were refused than let through.
    fn excess(&self) -> u64 {
        (2 * self.refused).saturating_sub(self.seen)
    }
}

/// Finds the stretch with the most excess in one pass, by dropping any that has none left.
#[derive(Clone, Default)]
struct Search {
    open: Option<Stretch>,
    worst: Option<Stretch>,
}

impl Search {
    fn add(&mut self, now: Time, is_refused: bool) {
        let open = self.open.unwrap_or(Stretch { first: now, last: now, seen: 0, refused: 0 });
        let open = Stretch { last: now, seen: open.seen + 1, refused: open.refused + u64::from(is_refused), ..open };
        let counts = is_refused && open.refused >= FEWEST_REFUSALS && now.since(open.first) >= SHORTEST;
        if counts && open.excess() > self.worst.map_or(0, |worst| worst.excess()) {
            self.worst = Some(open);
        }
        self.open = (open.excess() > 0).then_some(open);
    }
}

struct Watch<'a> {
    trace: &'a Trace,
    limiters: Vec<Usage<'a>>,
    /// By source, and then by limiter.
    searches: Vec<Vec<Search>>,
}

impl Observer for Watch<'_> {
    fn decided(&mut self, attempt: &Try, answer: Answer, _: &Stack, _: u32) {
        let request = attempt.request as usize;
        let searches = &mut self.searches[self.trace.requests.source(request)];
        for (member, (limiter, search)) in self.limiters.iter().zip(searches).enumerate() {
            if request >= self.trace.first_counted && limiter.owner(request).is_some() {
                search.add(attempt.sent, answer.refused_by == Some(member));
            }
        }
    }
}
