//! The high end of the range: requests as close together as their stamps allow.

use super::client::Client;
use super::slots::{Slot, requests_of, runs};

/// Puts each steady slot at one moment. A burst's slots meet in pairs at their boundary, the busiest pair for certain.
/// Steady slots do not, as that would put all the keys of a busy site in step.
pub(super) fn place(client: &mut Client, slots: &[Slot]) {
    for run in runs(slots) {
        let busiest_pair = (0..run.len() - 1).max_by_key(|&first| run[first].count.min(run[first + 1].count));
        let (unpaired, paired) = run.split_at(busiest_pair.unwrap_or(0) % 2);
        for together in unpaired.chunks(1).chain(paired.chunks(2)) {
            let requests = requests_of(together);
            let moment = client.start_in(client.overlap(requests.clone()), 0);
            requests.for_each(|request| client.move_to(request, moment));
        }
    }
}
