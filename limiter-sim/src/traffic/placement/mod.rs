//! Where in its interval each request of a log with coarse stamps arrived. docs/stamps.md has the model and its error.

mod client;
mod clients;
mod clumped;
mod likely;
mod pace;
mod slots;
#[cfg(test)]
mod tests;
mod width;

pub(crate) use clients::Clients;

use crate::data::column::Labels;
use crate::data::random::{Random, Seed};
use limiter_core::Span;

/// One reading of stamps that each cover an interval, such as a whole second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Placement {
    /// The best estimate: bursts stay bursts, and steady clients stay steady.
    Likely,
    /// A key's requests of one interval come at equal gaps. This is the low end of the range, which random moments
    /// are not: a client that paces itself is refused less than a random one.
    Regular,
    /// A key's requests of one interval come at once, and so do those of a burst that lies in two.
    Clumped,
}

/// Moves each of the sorted `times` to a random moment less than `interval` after it, which leaves them unsorted.
/// Draws go by keys' names and stamps, so that the order of a file's lines changes nothing.
pub(crate) fn scatter(times: &mut [u64], keys: &Labels, interval: Span, seed: Seed) {
    let mut states: Vec<_> = keys.names.iter().map(|name| (seed.named(name), u64::MAX, seed)).collect();
    for (request, time) in times.iter_mut().enumerate() {
        let (key_seed, stamp, draws) = &mut states[keys.id(request) as usize];
        if *stamp != *time {
            (*stamp, *draws) = (*time, key_seed.numbered(*time));
        }
        *time += draws.below(interval.nanos());
    }
}
