//! The order of tries. Retries are filed by time in pages, each sorted when it is opened, which beats one big heap.

use super::Try;
use super::queue::Sends;
use crate::model::system::System;
use crate::traffic::trace::Trace;
use limiter_core::Time;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A page spans about this many arrivals.
const ARRIVALS_A_PAGE: u64 = 256;
const MOST_PAGES: u64 = 1 << 14;
/// A page is sorted by dealing its entries onto up to 2 to this power of lines.
const MOST_LINE_BITS: u32 = 14;
/// It is all ones, so that it can be tested on several counts at once.
const MOST_ON_A_LINE: u32 = 15;

/// A try as one number. A retry's request is older than any that arrives at the same instant, so it comes first.
type Entry = u128;
const NEVER: Entry = Entry::MAX;

#[inline(always)]
fn pack(attempt: Try) -> Entry {
    let rest = u64::from(attempt.request) << 32 | u64::from(attempt.earlier) << 1 | u64::from(attempt.throttled);
    Entry::from(attempt.sent.nanos()) << 64 | Entry::from(rest)
}

#[inline(always)]
fn unpack(entry: Entry) -> Try {
    let sent = Time::from_nanos(nanos(entry));
    Try { sent, request: (entry >> 32) as u32, earlier: (entry >> 1) as u16, throttled: entry & 1 == 1 }
}

#[inline(always)]
fn nanos(entry: Entry) -> u64 {
    (entry >> 64) as u64
}

pub(super) struct Calendar<'a> {
    arrivals: &'a [u64],
    arrived: usize,
    /// A page spans 2 to this power of nanoseconds.
    page_bits: u32,
    /// A ring of the pages after the open one. Its length is a power of two.
    pages: Vec<Vec<Entry>>,
    filed: usize,
    open_number: u64,
    /// The open page in order, then [`NEVER`], and how much of it has been read.
    open: Vec<Entry>,
    read: usize,
    /// Entries that came too late for the open page, or lie beyond the ring.
    loose: BinaryHeap<Reverse<Entry>>,
    /// Before this time, only arrivals and the open page matter.
    horizon: u64,
    lines: Vec<u32>,
}

impl<'a> Calendar<'a> {
    pub(super) fn new(trace: &'a Trace, system: &System) -> Self {
        let waits = system.clients.iter().flat_map(|client| client.retry.backoffs.iter().copied());
        let (page_bits, page_count) = waits.max().map_or((62, 1), |longest| {
            let mean_gap = (trace.span() + longest).nanos() / (trace.requests.len() as u64 + 1);
            // A page that is long beside the waits would leave most retries loose.
            let length = mean_gap.saturating_mul(ARRIVALS_A_PAGE).min((longest.nanos() / 64).max(mean_gap));
            let bits = length.max(longest.nanos() / MOST_PAGES).max(1).ilog2();
            (bits, ((longest.nanos() >> bits) + 2).next_power_of_two() as usize)
        });
        Self {
            arrivals: &trace.requests.times,
            arrived: 0,
            page_bits,
            pages: vec![Vec::new(); page_count],
            filed: 0,
            open_number: 0,
            open: vec![NEVER],
            read: 0,
            loose: BinaryHeap::new(),
            horizon: 0,
            lines: Vec::new(),
        }
    }

    #[inline(always)]
    fn page(&mut self, number: u64) -> &mut Vec<Entry> {
        let slot = number as usize & (self.pages.len() - 1);
        &mut self.pages[slot]
    }

    #[inline(always)]
    fn next_arrival(&self) -> u64 {
        self.arrivals.get(self.arrived).copied().unwrap_or(u64::MAX)
    }

    /// Which of the two comes first is unpredictable, so this does not branch on it.
    #[inline(always)]
    fn pop_near(&mut self, end: u64) -> Option<Entry> {
        let (arrival, retry) = (self.next_arrival(), self.open[self.read]);
        let (is_arrival, time) = (arrival < nanos(retry), arrival.min(nanos(retry)));
        (time < end).then(|| {
            let rest = std::hint::select_unpredictable(is_arrival, (self.arrived as u64) << 32, retry as u64);
            self.arrived += usize::from(is_arrival);
            self.read += usize::from(!is_arrival);
            Entry::from(time) << 64 | Entry::from(rest)
        })
    }

    #[inline(never)]
    fn pop_far(&mut self, end: u64) -> Option<Entry> {
        loop {
            let page_end = (self.open_number + 1) << self.page_bits;
            let loose = self.loose.peek().map_or(NEVER, |entry| entry.0);
            self.horizon = page_end.min(nanos(loose));
            // At the instant of the loose entry, the page may have one that comes before it.
            let tie = u64::from(self.open[self.read] < loose && nanos(loose) < page_end);
            if let Some(entry) = self.pop_near(end.min(self.horizon + tie)) {
                return Some(entry);
            }
            if nanos(loose) < end.min(page_end) {
                return self.loose.pop().map(|entry| entry.0);
            }
            let next = if self.filed > 0 { page_end } else { nanos(loose).min(self.next_arrival()).max(page_end) };
            if next >= end {
                return None;
            }
            self.turn_to(next >> self.page_bits);
        }
    }

    fn turn_to(&mut self, number: u64) {
        let mut page = std::mem::take(self.page(number));
        self.open_number = number;
        self.read = 0;
        self.filed -= page.len();
        self.sort_into_open(&page);
        self.open.push(NEVER);
        page.clear();
        *self.page(number) = page;
    }

    /// Dealing entries out by time leaves few out of order, and an insertion sort then has little to do.
    fn sort_into_open(&mut self, page: &[Entry]) {
        let line_bits = (2 * page.len() + 1).next_power_of_two().ilog2().min(self.page_bits).min(MOST_LINE_BITS);
        let shift = self.page_bits - line_bits;
        let wrap = (1 << line_bits) - 1;
        let line = |entry: Entry| (nanos(entry) >> shift) as usize & wrap;
        let (lines, open) = (&mut self.lines, &mut self.open);
        lines.clear();
        lines.resize(wrap + 1, 0);
        page.iter().for_each(|&entry| lines[line(entry)] += 1);
        open.clear();
        open.extend_from_slice(page);
        let (open, mut start, mut longest) = (&mut open[..], 0, 0);
        for line in lines.iter_mut() {
            longest |= *line;
            start += std::mem::replace(line, start);
        }
        if longest > MOST_ON_A_LINE {
            return open.sort_unstable();
        }
        let lines = &mut lines[..=wrap];
        for &entry in page {
            let place = &mut lines[line(entry)];
            open[*place as usize] = entry;
            *place += 1;
        }
        for last in 1..open.len() {
            let (entry, mut place) = (open[last], last);
            while place > 0 && open[place - 1] > entry {
                open[place] = open[place - 1];
                place -= 1;
            }
            open[place] = entry;
        }
    }
}

impl Sends for Calendar<'_> {
    #[inline(always)]
    fn push(&mut self, retry: Try) {
        let entry = pack(retry);
        let number = retry.sent.nanos() >> self.page_bits;
        if number.wrapping_sub(self.open_number + 1) < self.pages.len() as u64 - 1 {
            self.page(number).push(entry);
            self.filed += 1;
        } else {
            self.loose.push(Reverse(entry));
            self.horizon = self.horizon.min(retry.sent.nanos());
        }
    }

    #[inline(always)]
    fn pop_before(&mut self, end: Time) -> Option<Try> {
        let end = end.nanos();
        let near = self.pop_near(end.min(self.horizon));
        near.or_else(|| if end > self.horizon { self.pop_far(end) } else { None }).map(unpack)
    }
}
