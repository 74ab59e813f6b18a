//! What a run tells those who watch it.

use super::{Stack, Try};
use limiter_core::{Decision, Span, Time};

/// A stack's answer to one try.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Answer {
    pub decision: Decision,
    /// The place in the policy of the first limiter that refused.
    pub refused_by: Option<usize>,
    /// When it is given, which is after the try was sent if an earlier stage held it.
    pub time: Time,
}

impl Answer {
    #[inline(always)]
    pub(super) fn admitted(hold: Span, time: Time) -> Self {
        let decision = if hold.is_zero() { Decision::Accept } else { Decision::Hold(hold) };
        Self { decision, refused_by: None, time }
    }
}

/// How a try, or a request by its last try, ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Rejected { too_large: bool },
    Served { released: Time, answered: Time },
    Shed { released: Time },
    TimedOut { released: Time },
    Errored { released: Time },
}

impl Ending {
    /// When the stack let it through, if it did.
    #[inline(always)]
    pub(crate) fn released(self) -> Option<Time> {
        match self {
            Self::Rejected { .. } => None,
            Self::Served { released, .. }
            | Self::Shed { released }
            | Self::TimedOut { released }
            | Self::Errored { released } => Some(released),
        }
    }
}

/// Watches a run. It is told of each thing as it happens.
pub(crate) trait Observer {
    /// Whether it reads the waits given with refusals, which take time to work out.
    const READS_WAITS: bool = false;

    fn sent(&mut self, _try: &Try) {}

    /// A stage has refused a try, or the last has admitted it. This is called once for each try.
    fn decided(&mut self, _try: &Try, _answer: Answer, _stack: &Stack, _replica: u32) {}

    /// A try has been let through.
    fn released(&mut self, _request: usize, _now: Time) {}

    /// A try has left the system, whether or not its client is still waiting.
    fn left(&mut self, _ending: Ending, _now: Time, _stack: &Stack) {}

    /// A request's last try has left the system. This is called once for each request.
    fn ended(&mut self, _last: &Try, _ending: Ending) {}
}

impl<O: Observer> Observer for Option<O> {
    const READS_WAITS: bool = O::READS_WAITS;

    fn sent(&mut self, attempt: &Try) {
        self.iter_mut().for_each(|observer| observer.sent(attempt));
    }

    fn decided(&mut self, attempt: &Try, answer: Answer, stack: &Stack, replica: u32) {
        self.iter_mut().for_each(|observer| observer.decided(attempt, answer, stack, replica));
    }

    fn released(&mut self, request: usize, now: Time) {
        self.iter_mut().for_each(|observer| observer.released(request, now));
    }

    fn left(&mut self, ending: Ending, now: Time, stack: &Stack) {
        self.iter_mut().for_each(|observer| observer.left(ending, now, stack));
    }

    fn ended(&mut self, last: &Try, ending: Ending) {
        self.iter_mut().for_each(|observer| observer.ended(last, ending));
    }
}

impl<A: Observer, B: Observer> Observer for (A, B) {
    const READS_WAITS: bool = A::READS_WAITS || B::READS_WAITS;

    fn sent(&mut self, attempt: &Try) {
        self.0.sent(attempt);
        self.1.sent(attempt);
    }

    fn decided(&mut self, attempt: &Try, answer: Answer, stack: &Stack, replica: u32) {
        self.0.decided(attempt, answer, stack, replica);
        self.1.decided(attempt, answer, stack, replica);
    }

    fn released(&mut self, request: usize, now: Time) {
        self.0.released(request, now);
        self.1.released(request, now);
    }

    fn left(&mut self, ending: Ending, now: Time, stack: &Stack) {
        self.0.left(ending, now, stack);
        self.1.left(ending, now, stack);
    }

    fn ended(&mut self, last: &Try, ending: Ending) {
        self.0.ended(last, ending);
        self.1.ended(last, ending);
    }
}
