//! Moves the sizes and rates that a pick has from named rows by its headroom, as no search can go between rows.

use super::quantity::Ratio;
use super::{Fields, Parse, Scope, vars};
use crate::error::Result;
use limiter_core::{Rate, Span};

const MINUTE: Span = Span::from_secs(60);

/// What a pick must stand, to have room.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Change {
    /// Of the limiters, the gateway and the backend.
    #[default]
    SmallerSystem,
    LessTraffic,
    MoreTraffic,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Headroom {
    /// [`Self::WHOLE`] of them are 100%.
    parts: u32,
    change: Change,
}

impl Headroom {
    pub(crate) const NONE: Self = Self { parts: 0, change: Change::SmallerSystem };
    const WHOLE: u64 = 100_000;

    pub(crate) fn of_percent(percent: Ratio, change: Change) -> Self {
        let parts = (percent * u128::from(Self::WHOLE / 100)).ceil().to_integer() as u32;
        if parts == 0 { Self::NONE } else { Self { parts, change } }
    }

    pub(super) fn of_system(self) -> Self {
        if self.change == Change::SmallerSystem { self } else { Self::NONE }
    }

    pub(crate) fn of_traffic(self) -> Self {
        if self.change == Change::SmallerSystem { Self::NONE } else { self }
    }

    /// The numerator and denominator of what a size is multiplied by.
    fn factor(self) -> (u64, u64) {
        let more = Self::WHOLE + u64::from(self.parts);
        if self.change == Change::MoreTraffic { (more, Self::WHOLE) } else { (Self::WHOLE, more) }
    }
}

/// A size or a rate.
pub(super) trait Size: Parse {
    fn moved(self, headroom: Headroom) -> Self;
}

/// It is rounded away from where it was, but not down to 0.
impl Size for u64 {
    fn moved(self, headroom: Headroom) -> Self {
        let exact = Ratio::from(u128::from(self)).moved(headroom);
        let whole = if headroom.change == Change::MoreTraffic { exact.ceil() } else { exact.floor() };
        Self::try_from(whole.to_integer()).unwrap_or(Self::MAX).max(self.min(1))
    }
}

impl Size for Ratio {
    fn moved(self, headroom: Headroom) -> Self {
        let (numerator, denominator) = headroom.factor();
        num_traits::CheckedMul::checked_mul(&self, &Self::new(numerator.into(), denominator.into())).unwrap_or(self)
    }
}

/// A limiter's several whole tokens a minute stay whole, as some products take no other rate.
impl Size for Rate {
    fn moved(self, headroom: Headroom) -> Self {
        let (numerator, denominator) = headroom.factor();
        let moved = match self.whole_tokens_in(MINUTE) {
            Some(tokens @ 2..) if headroom.change == Change::SmallerSystem => Self::new(tokens.moved(headroom), MINUTE),
            _ => self.scaled(numerator, denominator),
        };
        moved.unwrap_or(self)
    }
}

impl Scope<'_> {
    /// Every number of the traffic but a duration is a size, however deep in a value, so they move as they are parsed.
    pub(super) fn traffic_size<T: Size>(self, size: T) -> T {
        if self.is_moved { size.moved(self.headroom) } else { size }
    }
}

impl Fields<'_> {
    /// A field of the system, less any headroom that is taken out of it.
    pub(super) fn size<T: Size>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.get(name)?.map(|size| self.without_headroom(name, size)))
    }

    pub(super) fn without_headroom<T: Size>(&self, name: &str, size: T) -> T {
        let is_from_row = || self.node.get(name).is_some_and(|node| vars::names_chosen_row(node, self.scope));
        if self.scope.headroom != Headroom::NONE && is_from_row() { size.moved(self.scope.headroom) } else { size }
    }
}
