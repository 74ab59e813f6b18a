//! A reservation, which is settled when its try leaves the backend.

use super::{Entry, Ledger};
use crate::data::column::Numbers;
use crate::run::engine::state::{Exit, Hit, LimiterState, TryId};
use limiter_core::{Outcome, Span, Time};

/// A hit's cost is what it reserves. The rule never holds a try.
pub(super) struct Reserving<'a> {
    ledger: Box<dyn Ledger + 'a>,
    charges: &'a Numbers,
    /// When each open reservation was made.
    open: foldhash::HashMap<TryId, Time>,
}

impl<'a> Reserving<'a> {
    pub(super) fn new(ledger: Box<dyn Ledger + 'a>, charges: &'a Numbers) -> Self {
        Self { ledger, charges, open: Default::default() }
    }
}

impl LimiterState for Reserving<'_> {
    fn ask(&mut self, hit: Hit) -> Option<Span> {
        self.ledger.ask(hit)
    }

    fn settle(&mut self, hit: Hit, outcome: Outcome) {
        self.open.extend((outcome == Outcome::Admitted).then_some((hit.id, hit.now)));
        // A sliding log keeps what a refund needs only if it is posted to.
        self.ledger.post(hit, Entry::Record(outcome));
    }

    fn wait(&self, hit: Hit) -> Option<Span> {
        self.ledger.wait(hit)
    }

    fn remaining(&self, hit: Hit) -> u64 {
        self.ledger.remaining(hit)
    }

    fn largest_cost(&self) -> Option<u64> {
        self.ledger.largest_cost()
    }

    fn follows_tries(&self) -> bool {
        true
    }

    fn leave(&mut self, hit: Hit, exit: Exit) {
        let made = self.open.remove(&hit.id);
        if let Some((hit, entry)) = made.and_then(|made| settlement(hit, exit, made, self.charges)) {
            self.ledger.post(hit, entry);
        }
    }
}

/// What corrects a reservation that was `made` then, unless it stands.
pub(super) fn settlement(hit: Hit, exit: Exit, made: Time, charges: &Numbers) -> Option<(Hit, Entry)> {
    let charge = charges.get(hit.id.0 as usize);
    let entry = if charge > hit.cost { Entry::Record(Outcome::Admitted) } else { Entry::Refund(made) };
    (exit != Exit::Refused && charge != hit.cost).then_some((Hit { cost: charge.abs_diff(hit.cost), ..hit }, entry))
}
