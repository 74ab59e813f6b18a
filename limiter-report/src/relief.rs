//! The changes to a gateway's config that spare its clients, which the finding suggests and the charts show.

use crate::outcome::Outcome;
use limiter_sim::{Alternative, ConfigLimit, Results};

/// The one value that does the most for the clients of one limit.
#[derive(Clone, Copy)]
pub(crate) struct Relief<'a> {
    pub limit: &'a ConfigLimit,
    pub change: &'a Alternative,
    pub outcome: Outcome<'a>,
    pub today: Outcome<'a>,
}

impl<'a> Relief<'a> {
    /// Each under each workload and condition. The one that spares the most in all of them comes first.
    pub(crate) fn all(results: &'a Results) -> impl Iterator<Item = Self> {
        results.effects.iter().flat_map(move |effects| {
            let today = Outcome::new(results, effects.row);
            let reliefs = effects.reliefs().into_iter();
            reliefs.map(move |(limit, change)| Self {
                limit,
                change,
                outcome: Outcome::new(results, change.row),
                today,
            })
        })
    }

    pub(crate) fn best(results: &'a Results) -> Option<Self> {
        Self::all(results).next()
    }

    /// The same change under each workload and condition.
    pub(crate) fn siblings(self) -> impl Iterator<Item = Self> {
        Self::all(self.outcome.results).filter(move |other| self.outcome.has_choice_of(other.outcome))
    }

    /// The one that a row is, if it is one.
    pub(crate) fn of(row: Outcome<'a>) -> Option<Self> {
        Self::all(row.results).find(|relief| relief.outcome.index == row.index)
    }

    /// `api.burst=20`.
    pub(crate) fn name(self) -> String {
        format!("{}.{}={}", self.limit.name, self.change.field, self.change.value)
    }
}
