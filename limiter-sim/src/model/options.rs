//! What a limiter can do beyond deciding each request by its rule.

use super::amount::Amount;
use super::limiter::{Charge, Model};
use limiter_core::Span;
use std::ops::Range;
use std::sync::Arc;

/// The default is none of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Options {
    /// What is taken at admission. It is settled against the charge when the try leaves the backend.
    pub reserve: Option<Charge>,
    pub overdraft: bool,
    /// How long a refusal shuts a key out.
    pub ban: Option<Span>,
    /// The longest wait for a fixed window or a limit on concurrency. Other rules have queues of their own.
    pub queue: Option<Span>,
    /// How often each replica's copy is exchanged with the store.
    pub sync: Option<Span>,
    pub outage: Option<Arc<Outage>>,
    /// How long the store takes over a decision.
    pub delay: Option<Amount<Span>>,
}

/// A time in which the store cannot be reached, and what the limiter does then.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Outage {
    /// From the start of the run.
    pub during: Range<Span>,
    pub fallback: Fallback,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fallback {
    Open,
    Closed,
    /// Each replica enforces this by itself, from a fresh start.
    Local(Model),
}

impl Options {
    /// Whether replicas can decide without the store's latest count.
    pub(crate) fn can_lose_touch(&self) -> bool {
        self.sync.is_some() || self.outage.is_some()
    }

    /// Whether tries wait for reservations in the queue of a bucket or window.
    pub(crate) fn queues_reservations(&self, model: Model) -> bool {
        self.reserve.is_some() && !model.is_concurrency() && (self.queue.is_some() || !model.longest_hold().is_zero())
    }

    /// Whether more can get through than the rule alone would let.
    pub(crate) fn loosen_rule(&self) -> bool {
        let can_fail_open = self.outage.as_ref().is_some_and(|outage| outage.fallback != Fallback::Closed);
        self.reserve.is_some() || self.sync.is_some() || can_fail_open
    }
}
