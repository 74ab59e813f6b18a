//! What the limiters that charge a sum let through, in their own units.

use super::Peak;
use crate::data::column::Numbers;
use crate::model::limiter::{Charge, Limiter};
use crate::run::metric::Charged;
use crate::traffic::trace::{Trace, Usage};
use limiter_core::Time;

#[derive(Clone)]
pub(super) struct ChargeMeter<'a> {
    limiter: usize,
    usage: Usage<'a>,
    charges: &'a Numbers,
    total: u128,
    peak: Peak,
}

impl<'a> ChargeMeter<'a> {
    /// One for each table of a policy that charges a sum.
    pub(super) fn for_sums(trace: &'a Trace, limiters: &[Limiter]) -> Vec<Self> {
        let meter = |limiter: &Limiter| Self {
            limiter: limiter.index,
            usage: trace.usage(limiter),
            charges: trace.charges(&limiter.charge),
            total: 0,
            peak: Peak::new(trace.peak_window),
        };
        let tables = limiters.chunk_by(|a, b| a.index == b.index).map(|table| &table[0]);
        tables.filter(|limiter| matches!(limiter.charge, Charge::Sum(_))).map(meter).collect()
    }

    #[inline(never)]
    pub(super) fn add(&mut self, request: usize, now: Time) {
        if self.usage.owner(request).is_some() {
            let charge = self.charges.get(request);
            self.total += u128::from(charge);
            self.peak.add(now, charge);
        }
    }

    pub(super) fn finish(&self) -> Charged {
        Charged { limiter: self.limiter, total: self.total, peak: self.peak.most }
    }
}
