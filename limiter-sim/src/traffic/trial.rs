//! Trials: the different makings of one traffic that a setting is put through.

use super::{Placement, Traffic};

/// A setting that does not live on its starting tokens still passes in a run this many times as long.
pub const TIMES_AS_LONG: u64 = 10;

/// One making of a setting's traffic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Trial {
    /// The seed of every random draw.
    pub seed: u64,
    /// The reading of what the logs leave open.
    pub placement: Placement,
    pub(crate) variant: Variant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Variant {
    AsWritten,
    Longer,
    AsLogged,
    Jittered,
}

impl Trial {
    /// The one that metrics and charts show for a seed.
    pub(crate) fn likely(seed: u64) -> Self {
        Self { seed, placement: Placement::Likely, variant: Variant::AsWritten }
    }

    /// Whether it goes on [`TIMES_AS_LONG`] as the scenario says.
    pub fn is_longer(self) -> bool {
        self.variant == Variant::Longer
    }

    pub(crate) fn with(self, variant: Variant) -> Self {
        Self { variant, ..self }
    }

    /// The same under each of `placements`.
    pub(crate) fn readings(self, placements: &[Placement]) -> impl DoubleEndedIterator<Item = Self> {
        placements.iter().map(move |&placement| Self { placement, ..self })
    }

    pub(crate) fn applied_to(self, traffic: Traffic) -> Traffic {
        match self.variant {
            Variant::AsWritten => traffic,
            Variant::Longer => traffic.lengthened(TIMES_AS_LONG),
            Variant::AsLogged => traffic.only_logged(),
            Variant::Jittered => traffic.jittered(),
        }
    }
}
