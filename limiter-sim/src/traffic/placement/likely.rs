//! The best estimate: bursts as wide as the log shows them to be, on top of steady traffic at the key's own pace.

use super::client::Client;
use super::pace::is_paced;
use super::slots::{Slot, excess_of, is_long, peak_of, requests_of, runs};
use crate::data::random::Random;
use std::ops::Range;

pub(super) fn place(client: &mut Client, slots: &[Slot]) {
    let pace = client.habits.pace;
    for run in runs(slots) {
        match run {
            [slot] if !slot.has_burst() => pace.place(client, slot),
            // Several busy minutes in a row are a visit and not one burst.
            [_, _, ..] if is_long(client.interval) => run.iter().for_each(|slot| pace.place(client, slot)),
            [_, middle @ .., _] if is_paced(middle) => place_paced(client, run),
            burst => place_burst(client, burst),
        }
    }
}

fn place_burst(client: &mut Client, burst: &[Slot]) {
    let window = window_of(client, burst);
    for slot in burst {
        for request in slot.requests() {
            if client.draws.below(slot.count as u64) < slot.excess as u64 {
                client.move_into(request, window.clone());
            } else {
                client.move_anywhere(request);
            }
        }
    }
}

/// A few seconds of a client that paces itself.
fn place_paced(client: &mut Client, burst: &[Slot]) {
    let window = window_of(client, burst);
    let requests = requests_of(burst);
    for (rank, request) in requests.clone().enumerate() {
        client.move_to(request, window.start + share(window.end - window.start, rank, requests.len()));
    }
}

/// When a burst came, if it kept one rate from start to end.
fn window_of(client: &mut Client, burst: &[Slot]) -> Range<u64> {
    let width = client.habits.width / 2 + client.draws.below(client.habits.width);
    let overlap = client.overlap(requests_of(burst));
    let start = match burst {
        // It fills the slots between its ends, so they show its rate.
        [first, _, .., last] => {
            let length = |slot: &Slot| share(client.interval, slot.excess, peak_of(burst));
            let start = client.start_of(first) + client.interval - length(first);
            return start..start.max(client.start_of(last) + length(last));
        }
        [first, _] => client.start_in(overlap, 0).saturating_sub(share(width, first.excess, excess_of(burst))),
        _ => client.start_in(overlap, width),
    };
    start..start + width
}

fn share(length: u64, part: usize, whole: usize) -> u64 {
    (u128::from(length) * part as u128 / whole as u128) as u64
}
