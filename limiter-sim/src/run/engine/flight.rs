//! A try, and what it carries through the system.

use super::stage::Call;
use super::state::TryId;
use crate::data::random::Seed;
use crate::traffic::trace::Trace;
use limiter_core::Time;

/// One try at a request. Tries are sent in the order of these fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Try {
    pub sent: Time,
    pub request: u32,
    /// How many tries came before it.
    pub earlier: u16,
    /// Whether a limiter has refused the request so far.
    pub throttled: bool,
}

/// What a try's own random draws are for. The number of the try goes in the ten bits above the lowest two.
#[derive(Clone, Copy)]
pub(crate) enum Draw {
    Backoff,
    Service,
    Route,
    Error,
    Store = 1 << 12,
    Think,
}

impl Try {
    #[inline(always)]
    pub(super) fn id(&self) -> TryId {
        (self.request, self.earlier)
    }

    #[inline(always)]
    pub(crate) fn seed(&self, trace: &Trace, draw: Draw) -> Seed {
        trace.seed_of(self.request as usize, self.earlier << 2 | draw as u16)
    }
}

/// A try that has been sent and has not yet left the system. It goes on even if its client has timed out.
#[derive(Clone, Copy)]
pub(super) struct InFlight {
    pub attempt: Try,
    pub replica: u32,
    pub stages_passed: usize,
    /// Whether its timeout has been put in the queue.
    pub has_timer: bool,
}

impl InFlight {
    #[inline(always)]
    pub(super) fn call(&self, now: Time) -> Call {
        Call { id: self.attempt.id(), replica: self.replica, now }
    }
}

/// A try that the last stage has let through.
#[derive(Clone, Copy)]
pub(super) struct Job {
    pub flight: InFlight,
    pub released: Time,
}
