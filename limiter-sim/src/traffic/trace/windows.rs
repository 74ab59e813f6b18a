//! The peak window that ends at each request, which is the same for every setting.

use limiter_core::Span;

/// Times that have left the window are dropped once there are this many, and they are half of those kept.
const LEAST_DROPPED: usize = 4096;

pub(crate) struct Windows {
    /// Each request's [tail](Tails).
    pub tails: Vec<u32>,
    pub most_requests: usize,
}

impl Windows {
    pub(super) fn over(times: impl Iterator<Item = u64>, count: usize, window: Span) -> Self {
        let (mut sliding, mut tails) = (Tails::new(window), Vec::with_capacity(count));
        times.for_each(|now| tails.push(sliding.push(now)));
        let most_requests = (1..).zip(&tails).map(|(head, tail)| head - tail).max().unwrap_or(0) as usize;
        Self { tails, most_requests }
    }
}

/// Says of each time in turn how many are too old to be in the window that ends at it. The count wraps around.
pub(crate) struct Tails {
    window: Span,
    kept: Vec<u64>,
    /// How many of those are too old, and how many came before them.
    old: usize,
    dropped: usize,
}

impl Tails {
    pub(crate) fn new(window: Span) -> Self {
        Self { window, kept: Vec::new(), old: 0, dropped: 0 }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, now: u64) -> u32 {
        let Self { window, kept, old, dropped } = self;
        kept.push(now);
        let is_old = |time: &&u64| now - **time >= window.nanos();
        // How many leave is unpredictable, so the first few are counted without branching.
        *old += kept[*old..].first_chunk::<4>().map_or(0, |oldest| oldest.iter().filter(is_old).count());
        *old += kept[*old..].iter().take_while(is_old).count();
        if *old >= LEAST_DROPPED.max(kept.len() / 2) {
            kept.drain(..*old);
            *dropped += std::mem::take(old);
        }
        (*dropped + *old) as u32
    }
}
