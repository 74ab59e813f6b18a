//! Finds the page loads in a log.

use crate::data::column::Numbers;
use crate::data::requests::Requests;
use limiter_core::Span;
use std::hint::select_unpredictable;

/// Makes one burst of a key's requests that are each closer than `gap` to the one before. They are in time order.
pub(super) fn find(requests: &mut Requests, gap: Span) {
    // For each key, its latest burst and when that ends.
    let mut latest = vec![(0u32, 0); requests.keys.names.len()];
    let mut count = 0;
    let burst_of = |request: usize| {
        let (now, (burst, end)) = (requests.times[request], &mut latest[requests.keys.id(request) as usize]);
        let is_new = now >= *end;
        (*burst, *end) = (select_unpredictable(is_new, count, *burst), now + gap.nanos());
        count += u32::from(is_new);
        *burst
    };
    let bursts = (0..requests.len()).map(burst_of).collect();
    (requests.bursts, requests.numbered_bursts) = (Some(Numbers::Narrow(bursts)), count as usize);
}
