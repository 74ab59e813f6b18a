//! Takes a pick's headroom out of the sizes and rates that it has from named rows, which no search can go between.

use super::quantity::Ratio;
use super::{Fields, Parse, vars};
use crate::error::Result;
use limiter_core::{Rate, Span};

const MINUTE: Span = Span::from_secs(60);

/// The room to take out, in parts of which [`Self::WHOLE`] are 100%.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Headroom(u32);

impl Headroom {
    pub(crate) const NONE: Self = Self(0);
    const WHOLE: u64 = 100_000;

    pub(crate) fn of_percent(percent: Ratio) -> Self {
        Self((percent * u128::from(Self::WHOLE / 100)).ceil().to_integer() as u32)
    }

    /// What a size is divided by, in the same parts.
    fn divisor(self) -> u64 {
        Self::WHOLE + u64::from(self.0)
    }
}

/// A size or a rate.
pub(super) trait Size: Parse {
    fn without(self, headroom: Headroom) -> Self;
}

/// It is rounded down, to at least 1.
impl Size for u64 {
    fn without(self, headroom: Headroom) -> Self {
        (Ratio::from(u128::from(self)).without(headroom).to_integer() as Self).max(self.min(1))
    }
}

impl Size for Ratio {
    fn without(self, headroom: Headroom) -> Self {
        let share = Self::new(Headroom::WHOLE.into(), headroom.divisor().into());
        num_traits::CheckedMul::checked_mul(&self, &share).unwrap_or(self)
    }
}

/// Several whole tokens a minute stay whole, as some products take no other rate.
impl Size for Rate {
    fn without(self, headroom: Headroom) -> Self {
        let less = match self.whole_tokens_in(MINUTE) {
            Some(tokens @ 2..) => Self::new(tokens.without(headroom), MINUTE),
            _ => self.scaled(Headroom::WHOLE, headroom.divisor()),
        };
        less.unwrap_or(self)
    }
}

impl Fields<'_> {
    /// A field's value, less any headroom that is taken out of it.
    pub(super) fn size<T: Size>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.get(name)?.map(|size| self.without_headroom(name, size)))
    }

    pub(super) fn without_headroom<T: Size>(&self, name: &str, size: T) -> T {
        let is_from_row = || self.node.get(name).is_some_and(|node| vars::names_chosen_row(node, self.scope));
        if self.scope.headroom != Headroom::NONE && is_from_row() { size.without(self.scope.headroom) } else { size }
    }
}
