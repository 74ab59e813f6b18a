//! A stage: limiters that are charged all or nothing.

use super::member::Member;
use super::state::{Exit, Hit, Moves, TryId, outcome_of};
use crate::data::random::Seed;
use crate::traffic::trace::Trace;
use limiter_core::{Decision, Span, Time};

/// A try at a stage.
#[derive(Clone, Copy)]
pub(super) struct Call {
    pub id: TryId,
    pub replica: u32,
    pub now: Time,
}

/// Where a try waits for a place under a limit on concurrency.
#[derive(Clone, Copy)]
pub(super) struct Line {
    /// The limiter's place in the policy, and the allowance's slot.
    pub id: (usize, usize),
    pub longest_wait: Span,
    pub is_full: bool,
}

pub(super) struct Stage<'a> {
    members: Vec<Member<'a>>,
    pub can_be_too_large: bool,
}

impl<'a> Stage<'a> {
    pub(super) fn new(trace: &Trace, members: Vec<Member<'a>>) -> Self {
        let can_be_too_large = |member: &Member| member.charges_sum || member.largest_cost < trace.largest_cost;
        Self { can_be_too_large: members.iter().any(can_be_too_large), members }
    }

    /// Why a try was refused. Unless `with_wait`, a refusal that a wait would cure names a wait of zero.
    pub(super) fn explain(&self, call: Call, with_wait: bool) -> Decision {
        if self.can_be_too_large && self.is_too_large(call) {
            Decision::TooLarge
        } else if with_wait {
            self.wait(call).map_or(Decision::Exhausted, Decision::RetryAfter)
        } else {
            Decision::RetryAfter(Span::ZERO)
        }
    }

    /// The longest hold, or the place of the first limiter that refuses.
    #[inline(always)]
    pub(super) fn admit(&mut self, call: Call) -> Result<Span, usize> {
        let [member] = &mut self.members[..] else { return self.ask_and_settle_all(call.id, call.replica, call.now) };
        member.hit(call).map_or(Ok(Span::ZERO), |hit| member.state.admit(hit).ok_or(member.place))
    }

    /// It takes a call in parts, so that the usual path can keep them in registers.
    #[inline(never)]
    fn ask_and_settle_all(&mut self, id: TryId, replica: u32, now: Time) -> Result<Span, usize> {
        let call = Call { id, replica, now };
        let ask = |longest: Span, member: &mut Member| match member.hit(call) {
            Some(hit) => member.state.ask(hit).map(|hold| hold.max(longest)).ok_or(member.place),
            None => Ok(longest),
        };
        let hold = self.members.iter_mut().try_fold(Span::ZERO, ask);
        for member in &mut self.members {
            if let Some(hit) = member.hit(call) {
                member.state.settle(hit, outcome_of(hold.ok()));
            }
        }
        hold
    }

    fn hits(&self, call: Call) -> impl Iterator<Item = (&Member<'a>, Hit)> {
        self.members.iter().filter_map(move |member| Some((member, member.hit(call)?)))
    }

    fn is_too_large(&self, call: Call) -> bool {
        self.hits(call).any(|(member, hit)| hit.cost > member.largest_cost)
    }

    /// The longest wait that a limiter names, unless none names one or no wait would do.
    fn wait(&self, call: Call) -> Option<Span> {
        let mut waits = self.hits(call).map(|(member, hit)| member.state.wait(hit));
        waits.try_fold(Span::ZERO, |longest, wait| Some(longest.max(wait?))).filter(|wait| !wait.is_zero())
    }

    pub(super) fn remaining(&self, call: Call) -> Option<u64> {
        let each = self.hits(call).map(|(member, hit)| member.state.remaining(hit));
        each.filter(|&left| left < u64::MAX).min()
    }

    pub(super) fn moving_limit(&self) -> Option<u64> {
        self.members.iter().find_map(|member| member.state.moving_limit())
    }

    /// Whether a try may have to wait before the stage is asked, or for a time that its answer does not give.
    pub(super) fn has_waits(&self) -> bool {
        self.members.iter().any(|member| member.queue.is_some() || member.delay.is_some()) || self.queues_reservations()
    }

    pub(super) fn queues_reservations(&self) -> bool {
        self.members.iter().any(|member| member.queues_reservations)
    }

    /// How many limiters have put a try that the stage admitted in their queues.
    pub(super) fn queues_joined(&self, call: Call) -> usize {
        let with_queues = self.members.iter().filter(|member| member.queues_reservations);
        with_queues.filter(|member| member.hit(call).is_some_and(|hit| member.state.has_queued(hit))).count()
    }

    /// Advances the queues of a try's keys. Gives each limiter's place, and what has moved in it.
    pub(super) fn advance(&mut self, call: Call) -> impl Iterator<Item = (usize, Moves)> {
        self.members.iter_mut().filter(|member| member.queues_reservations).filter_map(move |member| {
            let (hit, mut moves) = (member.hit(call)?, Moves::default());
            member.state.advance(hit, &mut moves);
            Some((member.place, moves))
        })
    }

    /// The time to reach the store, if a limiter needs it. One trip serves them all.
    pub(super) fn delay(&self, call: Call, mut seed: Seed) -> Option<Span> {
        let (delay, down, laps) = self.hits(call).find_map(|(member, _)| member.delay.as_ref())?;
        (!down.contains(&laps.as_written(call.now))).then(|| delay.draw(&mut seed))
    }

    /// The line that a try would wait in, unless it could never fit. A stage has at most one limiter with lines.
    pub(super) fn line(&mut self, call: Call) -> Option<Line> {
        let (longest_wait, member) = self.members.iter_mut().find_map(|member| Some((member.queue?, member)))?;
        let hit = member.hit(call).filter(|hit| hit.cost <= member.largest_cost)?;
        Some(Line { id: (member.place, hit.slot), longest_wait, is_full: member.state.is_full(hit) })
    }

    pub(super) fn follows_tries(&self) -> bool {
        self.members.iter().any(|member| member.state.follows_tries())
    }

    pub(super) fn leave(&mut self, call: Call, exit: Exit) {
        for member in &mut self.members {
            if let Some(hit) = member.hit(call) {
                member.state.leave(hit, exit);
            }
        }
    }
}
