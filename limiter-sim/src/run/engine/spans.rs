//! Percentiles of waits and latencies.

use hdrhistogram::Histogram;
use limiter_core::Span;

const BATCH: usize = 32;

/// Gathers spans in batches, with no branch on whether each is zero, which the processor could not guess.
#[derive(Default)]
pub(super) struct SpanRecorder {
    batch: [Span; BATCH],
    filled: usize,
    spans: Spans,
}

impl SpanRecorder {
    #[inline(always)]
    pub(super) fn add(&mut self, span: Span) {
        self.batch[self.filled] = span;
        self.filled += usize::from(!span.is_zero());
        if self.filled == BATCH {
            self.flush();
        }
    }

    #[inline(never)]
    fn flush(&mut self) {
        self.batch[..std::mem::take(&mut self.filled)].iter().for_each(|&span| self.spans.add_many(span, 1));
    }

    pub(super) fn finish(mut self) -> Spans {
        self.flush();
        self.spans
    }
}

/// Spans above zero, to within 0.1%. Most runs have none, and then it takes no room.
#[derive(Default)]
pub(crate) struct Spans {
    histogram: Option<Histogram<u32>>,
    pub longest: Span,
}

impl Spans {
    /// The histogram tells spans apart by no more than this many of their leading bits.
    pub(crate) const BITS: u32 = 11;

    #[inline(always)]
    pub(crate) fn add_many(&mut self, span: Span, count: u32) {
        if !span.is_zero() && count > 0 {
            let histogram = self.histogram.get_or_insert_with(|| Histogram::new(3).expect("3 digits are within range"));
            histogram.record_n(span.min(Span::MAX).nanos(), count).expect("the histogram grows to hold any span");
            self.longest = self.longest.max(span);
        }
    }

    pub(crate) fn count(&self) -> u64 {
        self.histogram.as_ref().map_or(0, Histogram::len)
    }

    /// The nearest-rank percentile of `total` spans, of which those not added were zero.
    pub(crate) fn percentile(&self, percent: u64, total: u64) -> Span {
        let rank = (total * percent).div_ceil(100).saturating_sub(total - self.count());
        let Some(histogram) = self.histogram.as_ref().filter(|_| rank > 0) else { return Span::ZERO };
        let highest = histogram.value_at_quantile((rank as f64 - 0.5) / self.count() as f64);
        // The roundest value that the histogram cannot tell apart reads best, and is exact for a round wait.
        let lowest = histogram.lowest_equivalent(highest);
        let rounded = (0..19).rev().map(|zeros| highest - highest % 10u64.pow(zeros)).find(|&nanos| nanos >= lowest);
        Span::from_nanos(rounded.unwrap_or(highest)).min(self.longest)
    }
}
