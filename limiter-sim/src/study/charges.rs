//! The columns of results for the limiters that charge a sum.

use super::results::Results;
use crate::run::metric::{Reading, Tally};
use std::collections::BTreeSet;

/// What one limiter charged for the tries that were let through: in all, or at most in any `peak_window`.
#[derive(Clone, Debug)]
pub struct ChargeColumn {
    /// Such as `tokens.charged` or `tokens.peak`.
    pub name: String,
    limiter: usize,
    is_peak: bool,
}

impl ChargeColumn {
    /// Its value over one tally for each seed, unless the limiter charged no sum there.
    pub fn over<'a>(&self, tallies: impl IntoIterator<Item = &'a Tally>) -> Option<Reading> {
        let values = tallies.into_iter().map(|tally| {
            let charged = tally.charged.iter().find(|charged| charged.limiter == self.limiter)?;
            Some(if self.is_peak { charged.peak } else { charged.total })
        });
        Reading::combined(values, self.is_peak, false)
    }
}

impl Results {
    /// Two for each limiter that charges a sum in any row.
    pub fn charge_columns(&self) -> Vec<ChargeColumn> {
        let charged = self.rows.iter().flat_map(|row| &row.runs[0][0].charged);
        let limiters: BTreeSet<_> = charged.map(|charged| charged.limiter).collect();
        let columns = |limiter: usize| {
            let name = |metric| format!("{}.{metric}", self.scenario.limiters[limiter].name);
            [("charged", false), ("peak", true)].map(|(metric, is_peak)| ChargeColumn {
                name: name(metric),
                limiter,
                is_peak,
            })
        };
        limiters.into_iter().flat_map(columns).collect()
    }
}
