//! Traffic: sources of requests, generated or replayed, and the trace that they make together.

mod builders;
mod counts;
mod explicit;
mod logs;
mod merge;
mod opened;
mod periodic;
mod placement;
mod poisson;
mod replay;
mod senders;
mod source;
pub(crate) mod trace;
mod trial;
mod workers;
mod zipf;

pub use placement::Placement;
pub use source::Source;
pub use trial::{TIMES_AS_LONG, Trial};

pub(crate) use explicit::Schedule;
pub(crate) use logs::{Logs, MOST_RECORDS_READY};
pub(crate) use merge::Prepared;
pub(crate) use periodic::{Beats, Uniform};
pub(crate) use poisson::{Course, Poisson};
pub(crate) use replay::{Replay, Split};
pub(crate) use senders::{FieldValue, Senders};
pub(crate) use source::{Arrivals, Origin, SourceFacts, check_size};
pub(crate) use trial::Variant;
pub(crate) use workers::{Pool, Sendings, Workers};

use limiter_core::Span;

/// Sources that run together.
#[derive(Clone)]
pub(crate) struct Traffic {
    pub sources: Vec<Source>,
    /// How long requests are generated for. Without it, they are for as long as the logs last.
    pub duration: Option<Span>,
    pub warmup: Span,
    pub peak_window: Span,
    /// The fields that requests must carry, in lower case.
    pub fields: Vec<String>,
    /// How many times over the logs are played.
    pub laps: u64,
}

impl Traffic {
    pub(crate) fn new(sources: Vec<Source>) -> Self {
        Self { sources, duration: None, warmup: Span::ZERO, peak_window: Span::SECOND, fields: Vec::new(), laps: 1 }
    }

    /// The same, with the logs and the sources that last the whole run going on so many `times` as long.
    pub(crate) fn lengthened(mut self, times: u64) -> Self {
        let duration = self.duration;
        for source in self.sources.iter_mut().filter(|source| source.log().is_none()) {
            source.end = source.end.filter(|&end| duration.is_none_or(|duration| end < duration));
        }
        let duration = duration.map(|span| Span::from_nanos(span.nanos().saturating_mul(times)).min(Span::MAX));
        Self { duration, laps: times, ..self }
    }

    pub(crate) fn is_as_logged(&self) -> bool {
        let is_plain = |replay: &Replay| replay.scale == 1.into() && replay.speed == 1.into();
        self.sources.iter().all(|source| source.replayed().is_some_and(is_plain))
    }

    /// Only what the logs say was sent. The other sources keep their places, and send nothing.
    pub(crate) fn only_logged(mut self) -> Self {
        for source in &mut self.sources {
            match &mut source.origin {
                Origin::Replay(replay) => (replay.scale, replay.speed) = (1.into(), 1.into()),
                origin => *origin = Origin::generated(Schedule(Vec::new())),
            }
        }
        self
    }

    /// The same, with each evenly spaced arrival late by a random part of the gap, as a real client's would be.
    pub(crate) fn jittered(mut self) -> Self {
        for source in &mut self.sources {
            if let (Some(gap), Origin::Generated(_, senders)) = (source.exact_gap(), &mut source.origin) {
                senders.spread = gap;
            }
        }
        self
    }
}
