//! A policy as it runs: stages that a try meets one after another.

use super::member::Member;
use super::stage::{Call, Line, Stage};
use super::state::{Exit, KeyStates, Moves};
use super::zone::Zones;
use super::{InFlight, options};
use crate::data::random::Seed;
use crate::model::system::System;
use crate::traffic::trace::{Trace, Usage};
use limiter_core::{Decision, Rule, Span, Time};

pub(crate) struct Stack<'a> {
    stages: Vec<Stage<'a>>,
    /// Whether any limiter needs to know when a try leaves.
    pub(super) follows_tries: bool,
    /// Whether a try may have to wait other than for a hold that a stage names.
    pub(super) has_waits: bool,
    pub(super) queues_reservations: bool,
    pub(super) can_be_too_large: bool,
}

impl<'a> Stack<'a> {
    pub(super) fn new(trace: &'a Trace, system: &System) -> Self {
        let (mut zones, mut stages) = (Zones::new(trace), Vec::new());
        for limiters in system.stages() {
            stages.extend(zones.counts(&system.limiters, limiters, |zone| &zone.before));
            let members = limiters.iter().filter_map(|limiter| {
                let state = zones.state_of(limiter).or_else(|| options::state_of(trace, limiter, system.replicas))?;
                let member = Member::new(limiter.place, trace.usage(limiter), limiter.copies, state);
                Some(member.with_options_of(limiter, trace.laps))
            });
            stages.push(Stage::new(trace, members.collect()));
            stages.extend(zones.counts(&system.limiters, limiters, |zone| &zone.after));
        }
        Self::of_stages(stages)
    }

    /// One rule that no [`Model`](crate::model::limiter::Model) need know.
    pub(super) fn of_rule(trace: &Trace, usage: Usage<'a>, rule: impl Rule + 'a) -> Self {
        let member = Member::new(0, usage, 1, Box::new(KeyStates::new(rule)));
        Self::of_stages(vec![Stage::new(trace, vec![member])])
    }

    fn of_stages(stages: Vec<Stage<'a>>) -> Self {
        Self {
            follows_tries: stages.iter().any(Stage::follows_tries),
            has_waits: stages.iter().any(Stage::has_waits),
            queues_reservations: stages.iter().any(Stage::queues_reservations),
            can_be_too_large: stages.iter().any(|stage| stage.can_be_too_large),
            stages,
        }
    }

    #[inline(always)]
    pub(super) fn is_passed_by(&self, flight: &InFlight) -> bool {
        flight.stages_passed == self.stages.len()
    }

    /// Asks the stages that a try has yet to pass, until one holds or refuses it.
    /// Gives the hold, or the place of the limiter that refuses.
    #[inline(always)]
    pub(super) fn admit(&mut self, flight: &mut InFlight, now: Time) -> Result<Span, usize> {
        let [stage] = &mut self.stages[..] else {
            let hold;
            (flight.stages_passed, hold) = self.admit_in_turn(*flight, now);
            return hold;
        };
        let hold = stage.admit(flight.call(now));
        flight.stages_passed = usize::from(hold.is_ok());
        hold
    }

    /// It takes the try by value, so that the usual path can keep its own in registers.
    #[inline(never)]
    fn admit_in_turn(&mut self, mut flight: InFlight, now: Time) -> (usize, Result<Span, usize>) {
        let mut hold = Ok(Span::ZERO);
        while hold == Ok(Span::ZERO) && !self.is_passed_by(&flight) {
            hold = self.admit_to_next(&mut flight, now);
        }
        (flight.stages_passed, hold)
    }

    /// Asks only the next stage.
    pub(super) fn admit_to_next(&mut self, flight: &mut InFlight, now: Time) -> Result<Span, usize> {
        let hold = self.stages[flight.stages_passed].admit(flight.call(now));
        flight.stages_passed += usize::from(hold.is_ok());
        hold
    }

    /// Why its next stage has refused a try.
    pub(super) fn explain(&self, flight: &InFlight, now: Time, with_wait: bool) -> Decision {
        self.stages[flight.stages_passed].explain(flight.call(now), with_wait)
    }

    /// How long a try waits for the store before its next stage.
    pub(super) fn delay(&self, flight: &InFlight, now: Time, seed: Seed) -> Option<Span> {
        self.stages[flight.stages_passed].delay(flight.call(now), seed.numbered(flight.stages_passed as u64))
    }

    pub(super) fn line(&mut self, stage: usize, flight: &InFlight, now: Time) -> Option<Line> {
        self.stages[stage].line(flight.call(now))
    }

    /// How many queues a try waits in, at the stage that has just admitted it.
    pub(super) fn queues_joined(&self, flight: &InFlight, now: Time) -> usize {
        self.stages[flight.stages_passed - 1].queues_joined(flight.call(now))
    }

    /// Advances a try's queues in the stages that admitted it. Gives each limiter's place, and what has moved in it.
    pub(super) fn advance(&mut self, flight: &InFlight, now: Time) -> impl Iterator<Item = (usize, Moves)> {
        self.stages[..flight.stages_passed].iter_mut().flat_map(move |stage| stage.advance(flight.call(now)))
    }

    /// Tells the stages that admitted a try that it has left the system.
    pub(super) fn leave(&mut self, flight: &InFlight, now: Time, exit: Exit) {
        self.stages[..flight.stages_passed].iter_mut().for_each(|stage| stage.leave(flight.call(now), exit));
    }

    /// The least that remains of any allowance that the request uses, unless any cost would pass.
    pub(crate) fn remaining(&self, request: usize, replica: u32, now: Time) -> Option<u64> {
        self.stages.iter().filter_map(|stage| stage.remaining(Call { id: (request as u32, 0), replica, now })).min()
    }

    /// The limit of the first limiter whose limit moves, over all its keys and replicas.
    pub(crate) fn moving_limit(&self) -> Option<u64> {
        self.stages.iter().find_map(Stage::moving_limit)
    }
}
