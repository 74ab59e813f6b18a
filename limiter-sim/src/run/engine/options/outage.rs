//! A shared limiter whose store goes down.

use super::State;
use crate::run::engine::member::SparseSlots;
use crate::run::engine::state::{Exit, Hit, LimiterState, Moves, TryId};
use crate::traffic::trace::Laps;
use limiter_core::{Outcome, Span, Time};
use std::ops::Range;

pub(super) struct Unreliable<'a> {
    usual: State<'a>,
    substitute: Substitute<'a>,
    down: Range<Span>,
    laps: Laps,
    /// A place is freed even while the store is down, as it would otherwise be lost for good.
    has_places: bool,
    /// The slots of a local substitute, by owner and replica.
    slots: SparseSlots,
    /// The tries in flight that the store never saw, each with its outage.
    unseen: foldhash::HashMap<TryId, usize>,
}

/// What decides while the store is down.
pub(super) enum Substitute<'a> {
    Open,
    Closed,
    /// A fresh one for each lap's outage.
    Local(Vec<State<'a>>),
}

impl<'a> Unreliable<'a> {
    pub(super) fn new(
        usual: State<'a>,
        substitute: Substitute<'a>,
        down: Range<Span>,
        laps: Laps,
        has_places: bool,
    ) -> Self {
        Self { usual, substitute, down, laps, has_places, slots: SparseSlots::default(), unseen: Default::default() }
    }

    /// The number of the outage that a hit falls in, if any. One that fills a lap goes on into the next.
    fn outage(&self, hit: Hit) -> Option<usize> {
        let is_down = |time: Time| self.down.contains(&self.laps.as_written(time));
        let is_up_in_lap = |&restart: &Time| !is_down(restart) || !is_down(Time::from_nanos(restart.nanos() - 1));
        let restarts = self.laps.restarts().take_while(|&restart| restart <= hit.now);
        is_down(hit.now).then(|| restarts.filter(is_up_in_lap).count())
    }

    /// A hit on its replica's own allowance.
    fn local(&self, hit: Hit) -> Hit {
        let slot = self.slots.of(hit.owner, hit.replica);
        Hit { slot, copy: hit.replica, ..hit }
    }

    /// The state that decides a hit now, if any does.
    fn decider(&self, hit: Hit) -> Option<(&dyn LimiterState, Hit)> {
        match (self.outage(hit), &self.substitute) {
            (None, _) => Some((&*self.usual, hit)),
            (Some(outage), Substitute::Local(states)) => Some((&*states[outage], self.local(hit))),
            (Some(_), Substitute::Open | Substitute::Closed) => None,
        }
    }

    /// The same, for the state that decides in an `outage`, or outside any.
    fn side(&mut self, hit: Hit, outage: Option<usize>) -> Option<(&mut State<'a>, Hit)> {
        let Some(outage) = outage else { return Some((&mut self.usual, hit)) };
        let hit = if let Substitute::Local(_) = self.substitute { self.local(hit) } else { hit };
        if let Substitute::Local(states) = &mut self.substitute { Some((&mut states[outage], hit)) } else { None }
    }

    fn is_open(&self) -> bool {
        matches!(self.substitute, Substitute::Open)
    }
}

impl LimiterState for Unreliable<'_> {
    fn ask(&mut self, hit: Hit) -> Option<Span> {
        let unasked = self.is_open().then_some(Span::ZERO);
        self.side(hit, self.outage(hit)).map_or(unasked, |(state, hit)| state.ask(hit))
    }

    fn settle(&mut self, hit: Hit, outcome: Outcome) {
        let outage = self.outage(hit);
        if let Some(outage) = outage.filter(|_| outcome == Outcome::Admitted && self.follows_tries()) {
            self.unseen.insert(hit.id, outage);
        }
        if let Some((state, hit)) = self.side(hit, outage) {
            state.settle(hit, outcome);
        }
    }

    /// Nothing knows when the store will be back.
    fn wait(&self, hit: Hit) -> Option<Span> {
        self.decider(hit).map_or(Some(Span::ZERO), |(state, hit)| state.wait(hit))
    }

    fn remaining(&self, hit: Hit) -> u64 {
        self.decider(hit).map_or(if self.is_open() { u64::MAX } else { 0 }, |(state, hit)| state.remaining(hit))
    }

    fn largest_cost(&self) -> Option<u64> {
        self.usual.largest_cost()
    }

    fn follows_tries(&self) -> bool {
        self.usual.follows_tries()
    }

    fn leave(&mut self, hit: Hit, exit: Exit) {
        let admitted_in = self.unseen.remove(&hit.id);
        // A reservation that cannot be settled stands, as that of a refused try does.
        let is_unheard = admitted_in.is_none() && self.outage(hit).is_some() && !self.has_places;
        let exit = if is_unheard { Exit::Refused } else { exit };
        if let Some((state, hit)) = self.side(hit, admitted_in) {
            state.leave(hit, exit);
        }
    }

    fn is_full(&mut self, hit: Hit) -> bool {
        self.side(hit, self.outage(hit)).is_some_and(|(state, hit)| state.is_full(hit))
    }

    fn has_queued(&self, hit: Hit) -> bool {
        self.decider(hit).is_some_and(|(state, hit)| state.has_queued(hit))
    }

    /// A try stays in the queue that it joined, whatever the store does.
    fn advance(&mut self, hit: Hit, moves: &mut Moves) {
        for outage in [None].into_iter().chain((0..self.laps.count as usize).map(Some)) {
            if let Some((state, hit)) = self.side(hit, outage) {
                state.advance(hit, moves);
            }
        }
    }

    fn moving_limit(&self) -> Option<u64> {
        self.usual.moving_limit()
    }
}
