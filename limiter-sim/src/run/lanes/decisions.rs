//! What the lanes have made of a block of requests.

use super::{ALL, BLOCK, Verdict};
use limiter_core::Span;
use std::borrow::Cow;
use std::ops::Range;

/// A request's offset is its place in the block.
pub(super) struct Decisions {
    pub block: Range<usize>,
    /// For each limiter and offset, the lanes in which that limiter is not the first to refuse.
    pub passes: Vec<[Verdict; BLOCK]>,
    /// No two of one request have a lane in common.
    pub holds: Vec<Hold>,
}

/// Some lanes admit a request, and release it this much later.
#[derive(Clone, Copy)]
pub(super) struct Hold {
    pub offset: usize,
    pub lanes: Verdict,
    pub span: Span,
}

impl Decisions {
    pub(super) fn new(limiters: usize) -> Self {
        Self { block: 0..0, passes: vec![[ALL; BLOCK]; limiters], holds: Vec::new() }
    }

    /// Moves on to a block in which nothing is yet refused or held.
    pub(super) fn start(&mut self, block: Range<usize>) {
        self.block = block;
        self.passes.fill([ALL; BLOCK]);
        self.holds.clear();
    }

    /// For each offset, the lanes in which none of the limiters at `positions` refuses.
    pub(super) fn verdicts(&self, positions: Range<usize>) -> Cow<'_, [Verdict; BLOCK]> {
        let (first, others) = self.passes[positions].split_first().unwrap_or((&[ALL; BLOCK], &[]));
        let mut verdicts = Cow::Borrowed(first);
        for passes in others {
            verdicts.to_mut().iter_mut().zip(passes).for_each(|(verdict, passes)| *verdict &= passes);
        }
        verdicts
    }
}
