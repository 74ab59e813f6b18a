//! One key's requests, and the moves that keep each inside its own interval.

use super::pace::Pace;
use super::slots::{Slot, pairs_apart};
use crate::data::random::{Random, Seed};
use std::ops::Range;

/// What a key's stamps show of it as a whole.
#[derive(Clone, Copy)]
pub(super) struct Habits {
    /// How far into its slot the middle of a typical request's interval is.
    pub middle: u64,
    /// The mean width of its bursts.
    pub width: u64,
    pub pace: Pace,
}

/// One key. Its requests are numbered from 0 in the order of their stamps, and a move overwrites the stamp.
pub(super) struct Client<'a> {
    times: &'a mut [u64],
    pub interval: u64,
    pub habits: Habits,
    /// Keeps regular clients out of step with each other.
    phase: u64,
    pub draws: Seed,
}

impl<'a> Client<'a> {
    pub(super) fn new(stamps: &'a mut [u64], interval: u64, habits: Habits, mut draws: Seed) -> Self {
        let phase = draws.below(interval);
        Self { times: stamps, interval, habits, phase, draws }
    }

    /// When the interval of a slot's typical request starts.
    pub(super) fn start_of(&self, slot: &Slot) -> u64 {
        (slot.number * self.interval + self.habits.middle).saturating_sub(self.interval / 2)
    }

    /// The moments that are nearest to the intervals of all of `requests`. It is empty where two intervals only touch.
    pub(super) fn overlap(&self, requests: Range<usize>) -> Range<u64> {
        let stamps = &self.times[requests];
        let outliers = pairs_apart(stamps, self.interval + 1);
        stamps[stamps.len() - 1 - outliers]..stamps[outliers] + self.interval
    }

    /// A random start for something `width` long, inside `room` or else around it.
    pub(super) fn start_in(&mut self, room: Range<u64>, width: u64) -> u64 {
        let latest = room.end.saturating_sub(width);
        room.start.min(latest) + self.draws.below(room.start.abs_diff(latest))
    }

    /// Moves a request to a random moment of `window` that its interval has, or else to the nearest.
    pub(super) fn move_into(&mut self, request: usize, window: Range<u64>) {
        let start = self.nearest(request, window.start);
        let end = self.nearest(request, window.end);
        self.times[request] = start + self.draws.below(end - start);
    }

    pub(super) fn move_anywhere(&mut self, request: usize) {
        self.move_into(request, 0..u64::MAX);
    }

    pub(super) fn move_to(&mut self, request: usize, moment: u64) {
        self.times[request] = self.nearest(request, moment);
    }

    pub(super) fn space_evenly(&mut self, slot: &Slot) {
        let gap = self.interval / slot.count as u64;
        let first = self.start_of(slot) + self.phase / slot.count as u64;
        for (rank, request) in slot.requests().enumerate() {
            self.move_to(request, first + rank as u64 * gap);
        }
    }

    fn nearest(&self, request: usize, moment: u64) -> u64 {
        let stamp = self.times[request];
        moment.clamp(stamp, stamp + self.interval - 1)
    }
}
