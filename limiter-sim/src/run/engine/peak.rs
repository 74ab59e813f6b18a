//! The exact peak of a load.

use limiter_core::{Span, Time};

/// The most cost in any `[t, t + window)`.
#[derive(Clone, Debug)]
pub(crate) struct Peak {
    window: Span,
    /// The latest costs. Old ones are dropped only when they would pass for a new peak, which is easy to predict.
    recent: Vec<(Time, u64)>,
    dropped: usize,
    /// Of those that are not dropped.
    total: u128,
    pub most: u128,
    /// The last instant of the first span that reaches the peak.
    pub reached: Time,
}

impl Peak {
    pub(crate) fn new(window: Span) -> Self {
        Self { window, recent: Vec::new(), dropped: 0, total: 0, most: 0, reached: Time::ZERO }
    }

    /// Gives the peak so far, and starts afresh from the load at `now`.
    pub(crate) fn restart(&mut self, now: Time) -> u128 {
        while let Some(&(_, cost)) = self.recent.get(self.dropped).filter(|oldest| now.since(oldest.0) >= self.window) {
            self.total -= u128::from(cost);
            self.dropped += 1;
        }
        std::mem::replace(&mut self.most, self.total)
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, now: Time, cost: u64) {
        if cost == 0 {
            return;
        }
        if self.recent.len() == self.recent.capacity() {
            self.make_room();
        }
        self.recent.push((now, cost));
        let mut total = self.total + u128::from(cost);
        while total > self.most {
            let (time, cost) = self.recent[self.dropped];
            if now.since(time) >= self.window {
                total -= u128::from(cost);
                self.dropped += 1;
            } else {
                (self.most, self.reached) = (total, now);
            }
        }
        self.total = total;
    }

    #[cold]
    fn make_room(&mut self) {
        self.recent.drain(..std::mem::take(&mut self.dropped));
        self.recent.reserve(self.recent.len());
    }
}
