//! A log's requests by key, and what each key's stamps show. That is the same for every reading and seed.

use super::client::{Client, Habits};
use super::pace::Pace;
use super::slots::{self, Slot, find_bursts};
use super::width::{USUAL_WIDTH, Widths};
use super::{Placement, clumped, likely};
use crate::data::column::Labels;
use crate::data::order;
use crate::data::random::Seed;
use limiter_core::Span;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::OnceLock;

/// About how many requests are enough to learn the width of a log's bursts.
const SAMPLE: usize = 1 << 18;
/// Keys are worked on in batches of about this many requests, which stay in the cache.
const BATCH: u32 = 1 << 14;
/// How many batches are placed side by side.
const WAVE: usize = 32;

pub(crate) struct Clients {
    by_key: ByKey,
    /// The mean width of the log's bursts.
    width: u64,
    /// The keys of each batch, and what their stamps show if that has been kept.
    batches: Vec<(Range<usize>, OnceLock<Batch>)>,
    keeps_batches: bool,
}

struct ByKey {
    interval: u64,
    /// The requests of each key in turn, in the order of their stamps.
    requests: Vec<u32>,
    /// Where each key's part of `requests` starts, and the last ends.
    starts: Vec<u32>,
}

/// Some keys, one after another.
struct Batch {
    stamps: Vec<u64>,
    shapes: Shapes,
}

#[derive(Default)]
struct Shapes {
    slots: Vec<Slot>,
    /// For each key that has requests: its number, how many slots it has, and its habits.
    keys: Vec<(u32, u32, Habits)>,
}

impl Clients {
    /// Of sorted `stamps`. One that `is_reused` places them faster from the second time on, and takes far more room.
    pub(crate) fn new(stamps: &[u64], keys: &Labels, interval: Span, is_reused: bool) -> Self {
        let width = mean_width(stamps, keys, interval);
        let by_key = ByKey::new(stamps.len(), keys, interval);
        let batches = by_key.batches().map(|keys| (keys, OnceLock::new())).collect();
        Self { by_key, width, batches, keeps_batches: is_reused }
    }

    /// Moves each of `times`, which are the stamps, to a moment in its interval. That leaves them unsorted.
    /// Draws go by keys' names, so that the order of a file's lines changes nothing.
    pub(crate) fn place(&self, times: &mut [u64], keys: &Labels, placement: Placement, seed: Seed) {
        for wave in self.batches.chunks(WAVE) {
            let place_batch = |(own, kept): &(Range<usize>, OnceLock<Batch>)| {
                let batch = || self.by_key.batch(own.clone(), times, self.width);
                let placed =
                    |stamps, shapes: &Shapes| shapes.placed(stamps, keys, self.by_key.interval, placement, seed);
                if self.keeps_batches {
                    let Batch { stamps, shapes } = kept.get_or_init(batch);
                    placed(stamps.clone(), shapes)
                } else {
                    let Batch { stamps, shapes } = batch();
                    placed(stamps, &shapes)
                }
            };
            let placed: Vec<_> = wave.par_iter().map(place_batch).collect();
            for ((own, _), placed) in wave.iter().zip(placed) {
                let requests = self.by_key.requests_of(own.clone());
                requests.iter().zip(placed).for_each(|(&request, time)| times[request as usize] = time);
            }
        }
    }
}

fn mean_width(stamps: &[u64], keys: &Labels, interval: Span) -> u64 {
    // The sample ends between two stamps, so that the order of equal ones does not matter.
    let sample = stamps.get(SAMPLE).map_or(stamps.len(), |&cut| stamps.partition_point(|&stamp| stamp < cut));
    let by_key = ByKey::new(sample, keys, interval);
    let mut widths = Widths::default();
    for own in by_key.batches() {
        let Batch { mut stamps, shapes } = by_key.batch(own, stamps, USUAL_WIDTH);
        shapes.for_each(&mut stamps, |_, stamps, slots, _| widths = widths.with(stamps, slots, by_key.interval));
    }
    widths.mean(USUAL_WIDTH)
}

impl ByKey {
    /// Of the first `count` requests.
    fn new(count: usize, keys: &Labels, interval: Span) -> Self {
        let mut requests = vec![0; count];
        let key_of = |request: u32| keys.id(request as usize) as usize;
        let starts = order::group(&mut requests, 0..count as u32, keys.names.len(), key_of);
        Self { interval: interval.nanos(), requests, starts }
    }

    fn requests_of(&self, keys: Range<usize>) -> &[u32] {
        &self.requests[self.starts[keys.start] as usize..self.starts[keys.end] as usize]
    }

    fn batches(&self) -> impl Iterator<Item = Range<usize>> {
        let (keys, mut first) = (self.starts.len() - 1, 0);
        std::iter::from_fn(move || {
            let end = self.starts.partition_point(|&start| start < self.starts[first] + BATCH).min(keys);
            (first < keys).then(|| std::mem::replace(&mut first, end)..end)
        })
    }

    /// `log_width` is what a key with few bursts leans on.
    fn batch(&self, keys: Range<usize>, all_stamps: &[u64], log_width: u64) -> Batch {
        let stamps: Vec<_> = self.requests_of(keys.clone()).iter().map(|&at| all_stamps[at as usize]).collect();
        let (mut shapes, mut rest) = (Shapes::default(), &stamps[..]);
        for key in keys {
            let count = self.requests_of(key..key + 1).len();
            let Some(own) = rest.split_off(..count).filter(|own| !own.is_empty()) else { continue };
            let first = shapes.slots.len();
            let middle = slots::append(&mut shapes.slots, own, self.interval);
            let slots = &mut shapes.slots[first..];
            find_bursts(slots);
            let width = Widths::default().with(own, slots, self.interval).mean(log_width);
            shapes.keys.push((key as u32, slots.len() as u32, Habits { middle, width, pace: Pace::of(slots) }));
        }
        Batch { stamps, shapes }
    }
}

impl Shapes {
    fn for_each(&self, mut stamps: &mut [u64], mut visit: impl FnMut(u32, &mut [u64], &[Slot], Habits)) {
        let mut slots = &self.slots[..];
        for &(key, slot_count, habits) in &self.keys {
            let (own_slots, own_stamps);
            (own_slots, slots) = slots.split_at(slot_count as usize);
            (own_stamps, stamps) = stamps.split_at_mut(slots::requests_of(own_slots).end);
            visit(key, own_stamps, own_slots, habits);
        }
    }

    fn placed(&self, mut times: Vec<u64>, keys: &Labels, interval: u64, placement: Placement, seed: Seed) -> Vec<u64> {
        self.for_each(&mut times, |key, times, slots, habits| {
            let client = &mut Client::new(times, interval, habits, seed.named(keys.names.get(key)));
            match placement {
                Placement::Likely => likely::place(client, slots),
                Placement::Regular => slots.iter().for_each(|slot| client.space_evenly(slot)),
                Placement::Clumped => clumped::place(client, slots),
            }
        });
        times
    }
}
