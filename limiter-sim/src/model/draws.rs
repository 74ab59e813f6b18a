//! Remembers what was drawn for each request, as every setting draws the same and logarithms are slow.

use super::amount::Amount;
use limiter_core::Span;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

/// This bounds the memory at 16 MB.
const MOST_REQUESTS: usize = 1 << 22;

/// The draws of the first amount that asks, in nanoseconds. Those that are not known, or do not fit, are 0.
#[derive(Default)]
pub(crate) struct Draws(OnceLock<(Amount<Span>, Vec<AtomicU32>)>);

/// What is known of one amount's draws.
#[derive(Clone, Copy, Default)]
pub(crate) struct KnownDraws<'a>(&'a [AtomicU32]);

impl Draws {
    pub(crate) fn of(&self, amount: Amount<Span>, requests: usize) -> KnownDraws<'_> {
        if amount.most().is_some() {
            return KnownDraws::default();
        }
        let blank = || (0..requests.min(MOST_REQUESTS)).map(|_| AtomicU32::new(0)).collect();
        let (first, known) = self.0.get_or_init(|| (amount, blank()));
        if *first == amount { KnownDraws(known) } else { KnownDraws::default() }
    }
}

impl KnownDraws<'_> {
    #[inline]
    pub(crate) fn get_or(self, request: usize, draw: impl FnOnce() -> Span) -> Span {
        let Some(known) = self.0.get(request) else { return draw() };
        if let nanos @ 1.. = known.load(Ordering::Relaxed) {
            return Span::from_nanos(nanos.into());
        }
        let drawn = draw();
        known.store(drawn.nanos().try_into().unwrap_or(0), Ordering::Relaxed);
        drawn
    }
}
