//! The stable order of times: they are dealt into buckets by their high bits, and each bucket is sorted in the cache.

use rayon::prelude::*;

/// About how many times a bucket gets, if they are evenly spread.
const USUAL_BUCKET: usize = 256;
/// A bucket is sorted as single words: a time's low bits, and this many for its place in the bucket.
const PLACE_BITS: u32 = 16;

/// The places of `times` from earliest to latest, with equal times in their own order.
pub(crate) fn stable_order(times: &[u64]) -> Vec<u32> {
    let mut order = vec![0; times.len()];
    sort_into(&mut order, 0..times.len() as u32, times);
    order
}

fn sort_into(order: &mut [u32], places: impl Iterator<Item = u32> + Clone, times: &[u64]) {
    let own_times = places.clone().map(|place| times[place as usize]);
    let (earliest, latest) = own_times.fold((u64::MAX, 0), |(low, high), time| (low.min(time), high.max(time)));
    let range = latest.saturating_sub(earliest);
    // There are at least two buckets, so that one which is dealt again is smaller.
    let low_bits = (range / (2 + order.len() / USUAL_BUCKET) as u64).checked_ilog2().unwrap_or(0);
    let bucket_of = |place: u32| ((times[place as usize] - earliest) >> low_bits) as usize;
    let buckets = deal(order, places, (range >> low_bits) as usize + 1, bucket_of);
    if low_bits == 0 {
        return;
    }
    buckets.into_par_iter().with_min_len(64).for_each_init(Vec::new, |words, bucket| {
        if low_bits > u64::BITS - PLACE_BITS || bucket.len() > 1 << PLACE_BITS {
            return sort_again(bucket, times);
        }
        let low = |place: u32| (times[place as usize] - earliest) & ((1 << low_bits) - 1);
        words.clear();
        words.extend(bucket.iter().zip(0..).map(|(&place, rank)| low(place) << PLACE_BITS | rank));
        words.sort_unstable();
        words.iter_mut().for_each(|word| *word = bucket[*word as usize % (1 << PLACE_BITS)].into());
        bucket.iter_mut().zip(words).for_each(|(place, word)| *place = *word as u32);
    });
}

fn sort_again(bucket: &mut [u32], times: &[u64]) {
    let places = bucket.to_vec();
    sort_into(bucket, places.iter().copied(), times);
}

/// Fills `order` with the `places` of one bucket after another, and gives the buckets that have several.
fn deal(
    order: &mut [u32],
    places: impl Iterator<Item = u32> + Clone,
    buckets: usize,
    bucket_of: impl Fn(u32) -> usize,
) -> Vec<&mut [u32]> {
    let starts = group(order, places, buckets, bucket_of);
    let mut rest = order;
    let buckets = starts.windows(2).filter_map(|ends| rest.split_off_mut(..(ends[1] - ends[0]) as usize));
    buckets.filter(|bucket| bucket.len() > 1).collect()
}

/// Fills `order` with the `places` of each of `groups` in turn, and gives where each group starts and the last ends.
pub(crate) fn group(
    order: &mut [u32],
    places: impl Iterator<Item = u32> + Clone,
    groups: usize,
    group_of: impl Fn(u32) -> usize,
) -> Vec<u32> {
    // Counts go two entries on. Their sums then say where each group starts one entry on, and filling moves that back.
    let mut starts = vec![0; groups + 2];
    places.clone().for_each(|place| starts[group_of(place) + 2] += 1);
    for group in 1..starts.len() {
        starts[group] += starts[group - 1];
    }
    for place in places {
        let next = &mut starts[group_of(place) + 1];
        order[*next as usize] = place;
        *next += 1;
    }
    starts.pop();
    starts
}
