//! A ban that a refusal starts.

use super::State;
use crate::run::engine::state::{Exit, Hit, LimiterState, Moves, grown};
use limiter_core::{Outcome, Span, Time};

pub(super) struct Banning<'a> {
    rule: State<'a>,
    length: Span,
    /// When each allowance's last ban ends.
    ends: Vec<Time>,
    /// Whether it is the one that refused the try that is yet to be settled.
    has_refused: bool,
}

impl<'a> Banning<'a> {
    pub(super) fn new(rule: State<'a>, length: Span) -> Self {
        Self { rule, length, ends: Vec::new(), has_refused: false }
    }

    fn start(&mut self, hit: Hit) {
        *grown(&mut self.ends, hit.slot) = hit.now + self.length;
    }

    fn time_left(&self, hit: Hit) -> Span {
        self.ends.get(hit.slot).map_or(Span::ZERO, |end| end.since(hit.now))
    }

    fn is_banned(&self, hit: Hit) -> bool {
        !self.time_left(hit).is_zero()
    }
}

impl LimiterState for Banning<'_> {
    fn ask(&mut self, hit: Hit) -> Option<Span> {
        if self.is_banned(hit) {
            return None;
        }
        let hold = self.rule.ask(hit);
        self.has_refused = hold.is_none();
        hold
    }

    fn settle(&mut self, hit: Hit, outcome: Outcome) {
        if !self.is_banned(hit) {
            self.rule.settle(hit, outcome);
        }
        if std::mem::take(&mut self.has_refused) {
            self.start(hit);
        }
    }

    fn wait(&self, hit: Hit) -> Option<Span> {
        Some(self.rule.wait(hit)?.max(self.time_left(hit)))
    }

    fn remaining(&self, hit: Hit) -> u64 {
        if self.is_banned(hit) { 0 } else { self.rule.remaining(hit) }
    }

    fn largest_cost(&self) -> Option<u64> {
        self.rule.largest_cost()
    }

    fn follows_tries(&self) -> bool {
        self.rule.follows_tries()
    }

    fn leave(&mut self, hit: Hit, exit: Exit) {
        self.rule.leave(hit, exit);
    }

    fn is_full(&mut self, hit: Hit) -> bool {
        !self.is_banned(hit) && self.rule.is_full(hit)
    }

    fn has_queued(&self, hit: Hit) -> bool {
        self.rule.has_queued(hit)
    }

    fn advance(&mut self, hit: Hit, moves: &mut Moves) {
        let refused = moves.refused.len();
        self.rule.advance(hit, moves);
        if moves.refused.len() > refused && !self.is_banned(hit) {
            self.start(hit);
        }
    }

    fn moving_limit(&self) -> Option<u64> {
        self.rule.moving_limit()
    }
}
