//! A dashboard's export of requests per interval.

use super::{Arrivals, Source, check_size};
use crate::data::random::{Random, Stream};
use crate::error::{Error, ErrorKind, Result};
use limiter_core::{Span, Time};
use limiter_logs::{Log, LogSummary};
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone)]
pub(super) struct Intervals {
    pub summary: Arc<LogSummary>,
    /// When the run starts. The other times count from it.
    origin: Time,
    /// When each opens and its count, in order.
    counts: Vec<(Span, u64)>,
    length: Span,
    /// Arrivals outside this are left out.
    wanted: Range<Span>,
    /// How late each playing of them all is.
    laps: Vec<Span>,
}

impl Intervals {
    pub(super) fn new(source: &Source, log: Log, origin: Time) -> Result<Self> {
        let zero = if log.summary.dated { origin } else { Time::ZERO };
        let mut counts: Vec<_> =
            log.times.iter().map(|&time| Time::from_nanos(time).since(zero)).zip(log.costs.iter()).collect();
        counts.sort_unstable();
        let length = log.summary.interval.ok_or_else(|| {
            let error = Error::new("this file has only one time, so its interval is unknown");
            error.help("export at least two intervals").of_kind(ErrorKind::Content).about(&source.name, "file")
        })?;
        let wanted = source.part_of(log.summary.first.since(zero)..log.summary.last.since(zero) + length);
        counts.retain(|&(opens, _)| opens + length > wanted.start && opens < wanted.end);
        // An interval that is cut is still drawn in full.
        check_size(counts.iter().map(|&(_, count)| count as f64).sum(), source)?;
        Ok(Self { summary: log.summary.into(), origin, counts, length, wanted, laps: vec![Span::ZERO] })
    }

    pub(super) fn repeated(self, laps: u64, lap: Span) -> Self {
        Self { laps: (0..laps).map(|number| Span::from_nanos(lap.nanos().saturating_mul(number))).collect(), ..self }
    }

    pub(super) fn span(&self) -> Range<Time> {
        self.origin + self.wanted.start..self.origin + self.wanted.end + self.laps[self.laps.len() - 1]
    }
}

impl Arrivals for Intervals {
    fn expected(&self, _: Option<Span>) -> f64 {
        let wanted = |opens: Span| {
            (opens + self.length).min(self.wanted.end).nanos().saturating_sub(opens.max(self.wanted.start).nanos())
        };
        let each = self.counts.iter().map(|&(opens, count)| count as f64 * wanted(opens) as f64);
        each.sum::<f64>() / self.length.nanos() as f64 * self.laps.len() as f64
    }

    fn generate(&self, _: Option<Span>, random: &mut Stream, arrive: &mut dyn FnMut(Span)) {
        for (&lap, &(opens, count)) in self.laps.iter().flat_map(|lap| std::iter::repeat(lap).zip(&self.counts)) {
            // Each arrival is the earliest of those still to come, so they need no sorting and no memory.
            let mut left = 1.0;
            for to_come in (1..=count).rev() {
                left *= libm::exp(-random.exponential() / to_come as f64);
                let offset = ((1.0 - left) * self.length.nanos() as f64) as u64;
                let time = opens + Span::from_nanos(offset.min(self.length.nanos() - 1));
                if self.wanted.contains(&time) {
                    arrive(time + lap);
                }
            }
        }
    }
}
