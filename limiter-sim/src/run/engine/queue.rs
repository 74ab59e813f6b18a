//! The one queue of events.

use super::{InFlight, Job, Try};
use limiter_core::Time;
use std::cmp::Ordering;
use std::collections::{BinaryHeap, VecDeque};

const NEVER: Time = Time::from_nanos(u64::MAX);

/// Events at one instant happen in this order, and those of one kind in the order that they were queued in.
/// Then tries are sent, the oldest request's first, so retries go before new arrivals.
#[derive(Clone, Copy)]
pub(super) enum Event {
    /// One of the backend's periods begins or ends.
    Change,
    /// The backend has served a try.
    Completion(Job),
    /// The queues for reservations that this try has been in may move.
    Advance(InFlight),
    /// A try that waits for a place may have one, or have waited long enough.
    Turn(InFlight),
    /// A stage's hold is over.
    Release(InFlight),
    /// The store is ready to decide. These are of one kind with releases.
    Reply(InFlight),
    /// A try's wait for its reservations is over. These too are of one kind with releases.
    Dequeue(InFlight),
    /// A client stops waiting.
    Timeout(Try),
}

/// A place in the order that events are queued in.
#[derive(Clone, Copy)]
pub(super) struct Ticket(u64);

/// The tries that are yet to be sent.
pub(super) trait Sends {
    fn push(&mut self, retry: Try);

    /// The earliest try, first or repeated, if it is sent before `end`.
    fn pop_before(&mut self, end: Time) -> Option<Try>;

    /// A client has its request's last answer, or has given up.
    #[inline(always)]
    fn finish(&mut self, _last: &Try, _now: Time) {}
}

pub(super) struct Queue<S> {
    /// Sends outnumber events, so they have a faster structure, which reads first tries straight from the trace.
    pub sends: S,
    /// Timeouts that were queued in order, as nearly all are. They are many, and would slow the heap.
    timeouts: VecDeque<Entry>,
    others: BinaryHeap<Entry>,
    /// When the first event is due.
    next_due: Time,
    pushed: u64,
}

struct Entry {
    time: Time,
    /// The event's kind in the top byte, and then its number.
    rank: u64,
    event: Event,
}

impl<S: Sends> Queue<S> {
    pub(super) fn new(sends: S) -> Self {
        Self { sends, timeouts: VecDeque::new(), others: BinaryHeap::new(), next_due: NEVER, pushed: 0 }
    }

    #[inline(always)]
    pub(super) fn ticket(&mut self) -> Ticket {
        self.pushed += 1;
        Ticket(self.pushed)
    }

    #[inline(always)]
    pub(super) fn push(&mut self, time: Time, event: Event) {
        let ticket = self.ticket();
        self.push_with(ticket, time, event);
    }

    #[inline(always)]
    pub(super) fn push_with(&mut self, Ticket(number): Ticket, time: Time, event: Event) {
        let kind = match event {
            Event::Change => 0,
            Event::Completion(_) => 1,
            Event::Advance(_) => 2,
            Event::Turn(_) => 3,
            Event::Release(_) | Event::Reply(_) | Event::Dequeue(_) => 4,
            Event::Timeout(_) => 5,
        };
        self.next_due = self.next_due.min(time);
        let entry = Entry { time, rank: kind << 56 | number, event };
        if matches!(event, Event::Timeout(_)) && self.timeouts.back().is_none_or(|last| last.time <= time) {
            self.timeouts.push_back(entry);
        } else {
            self.others.push(entry);
        }
    }

    /// The next try to send, unless an event comes first.
    #[inline(always)]
    pub(super) fn pop_send(&mut self) -> Option<Try> {
        self.sends.pop_before(self.next_due)
    }

    #[inline(always)]
    pub(super) fn pop(&mut self) -> Option<(Time, Event)> {
        let is_timeout = self.timeouts.front() > self.others.peek();
        let entry = if is_timeout { self.timeouts.pop_front() } else { self.others.pop() };
        self.next_due = self.timeouts.front().max(self.others.peek()).map_or(NEVER, |next| next.time);
        entry.map(|entry| (entry.time, entry.event))
    }
}

impl Entry {
    #[inline(always)]
    fn order(&self) -> u128 {
        u128::from(self.time.nanos()) << 64 | u128::from(self.rank)
    }
}

/// The earliest is the greatest, which is what a heap gives first.
impl Ord for Entry {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        other.order().cmp(&self.order())
    }
}

impl PartialOrd for Entry {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.order() == other.order()
    }
}

impl Eq for Entry {}
