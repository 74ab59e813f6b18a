//! What happens to each key, in each source that it sends in.

use crate::data::requests::keep_least;
use crate::run::RefusalWatch;
use crate::run::detail::{KeyOutcome, KeyReport, Refusals, SourceKeys};
use crate::run::engine::{Answer, Ending, Observer, Stack, Try};
use crate::traffic::trace::Trace;
use limiter_core::Span;
use std::cmp::Reverse;

/// For each source, so that a botnet cannot crowd the users out.
const MOST_LISTED: usize = 100;

/// A key within one source.
#[derive(Clone, Copy, Default)]
struct Sender {
    key: u32,
    /// Absent until the key is first seen.
    source: Option<u32>,
    requests: u32,
    throttled: u32,
    rejected: u32,
    /// Its place among the lists of refusals, of which the first stays empty.
    refusals: u32,
}

#[derive(Clone)]
pub(crate) struct KeyWatch<'a> {
    trace: &'a Trace,
    end: Span,
    /// Each key in the first source that it is seen in, and then those that are seen in others too.
    senders: Vec<Sender>,
    /// The places of the latter, by key and source.
    others: foldhash::HashMap<(u32, u32), usize>,
    refusals: Vec<Vec<Refusals>>,
}

impl<'a> KeyWatch<'a> {
    pub(crate) fn new(trace: &'a Trace) -> Self {
        let keys = 0..trace.requests.keys.names.len() as u32;
        let mut watch = Self {
            trace,
            end: trace.end().since(trace.origin).max(Span::NANOSECOND),
            senders: keys.map(|key| Sender { key, ..Sender::default() }).collect(),
            others: foldhash::HashMap::default(),
            refusals: vec![Vec::new()],
        };
        if let [_] = trace.sources[..] {
            // Bare counts stay in the cache, where whole senders would not.
            let counts = trace.requests.counts_by_key(trace.members(None));
            for (sender, requests) in watch.senders.iter_mut().zip(counts) {
                (sender.requests, sender.source) = (requests, (requests > 0).then_some(0));
            }
            return watch;
        }
        for request in trace.members(None) {
            let place = watch.place(request);
            watch.senders[place].requests += 1;
        }
        watch
    }

    /// The place of the sender of a request.
    #[inline(always)]
    fn place(&mut self, request: usize) -> usize {
        let (key, source) = (self.trace.requests.keys.id(request), self.trace.requests.source(request) as u32);
        if *self.senders[key as usize].source.get_or_insert(source) == source {
            return key as usize;
        }
        *self.others.entry((key, source)).or_insert_with(|| {
            self.senders.push(Sender { key, source: Some(source), ..Sender::default() });
            self.senders.len() - 1
        })
    }

    fn hurt(&self) -> impl Iterator<Item = &Sender> {
        self.senders.iter().filter(|sender| sender.throttled > 0)
    }

    /// Whether this run never refuses a sender of another run on the same trace.
    fn spares(&self, sender: &Sender) -> bool {
        let other = sender.source.and_then(|source| self.others.get(&(sender.key, source)));
        self.senders[other.copied().unwrap_or(sender.key as usize)].throttled == 0
    }

    pub(crate) fn report(&self, baseline: Option<&Self>, show_key: impl Fn(&str) -> String) -> KeyReport {
        let seconds = self.trace.views[0].offered.active.seconds();
        let names = &self.trace.requests.keys.names;
        let is_new = |sender: &Sender| baseline.map(|baseline| baseline.spares(sender));
        let rank = |sender: &&Sender| (Reverse(sender.throttled), names.get(sender.key), sender.source);
        let (mut listed, mut sources) = (Vec::new(), Vec::new());
        for senders in self.by_source() {
            let mut hurt: Vec<_> = senders.iter().copied().filter(|sender| sender.throttled > 0).collect();
            let mut newly_hurt: Vec<_> = hurt.iter().copied().filter(|sender| is_new(sender) == Some(true)).collect();
            sources.push(SourceKeys { cloud: cloud(&senders, seconds), newly_hurt: newly_hurt.len() as u64 });
            keep_least(&mut hurt, MOST_LISTED, rank);
            keep_least(&mut newly_hurt, MOST_LISTED, rank);
            listed.extend(hurt.into_iter().chain(newly_hurt));
        }
        listed.sort_by_key(rank);
        listed.dedup_by_key(|sender| (sender.key, sender.source));
        let outcome = |sender: &Sender| KeyOutcome {
            source: sender.source.unwrap_or(0) as usize,
            key: show_key(names.get(sender.key)),
            requests: sender.requests.into(),
            throttled: sender.throttled.into(),
            rejected: sender.rejected.into(),
            rate: f64::from(sender.requests) / seconds,
            is_newly_hurt: is_new(sender),
            refusals: self.refusals_of(sender),
        };
        let newly_hurt = baseline.map(|baseline| self.count_newly_hurt(baseline));
        KeyReport { hurt: listed.into_iter().map(outcome).collect(), sources, newly_hurt, end: self.end }
    }

    fn by_source(&self) -> Vec<Vec<&Sender>> {
        let mut by_source = vec![Vec::new(); self.trace.sources.len()];
        for sender in &self.senders {
            if let Some(source) = sender.source {
                by_source[source as usize].push(sender);
            }
        }
        by_source
    }

    fn refusals_of(&self, sender: &Sender) -> Vec<Refusals> {
        let mut refusals = self.refusals[sender.refusals as usize].clone();
        refusals.sort_by_key(|refusals| (Reverse(refusals.tries), refusals.limiter));
        refusals
    }

    /// A key counts once, whatever its sources.
    fn count_newly_hurt(&self, baseline: &Self) -> u64 {
        let mut is_new = vec![false; self.trace.requests.keys.names.len()];
        self.hurt().for_each(|sender| is_new[sender.key as usize] = true);
        baseline.hurt().for_each(|sender| is_new[sender.key as usize] = false);
        is_new.into_iter().map(u64::from).sum()
    }

    fn count(&mut self, request: usize, is_throttled: bool, is_rejected: bool) {
        let place = self.place(request);
        self.senders[place].throttled += u32::from(is_throttled);
        self.senders[place].rejected += u32::from(is_rejected);
    }

    fn note_refusal(&mut self, request: usize, limiter: usize, time: Span) {
        let place = self.place(request);
        let sender = &mut self.senders[place];
        if sender.refusals == 0 {
            sender.refusals = self.refusals.len() as u32;
            self.refusals.push(Vec::with_capacity(1));
        }
        // A retry can come after the last arrival.
        let part = (time.nanos() as f64 / self.end.nanos() as f64 * f64::from(u128::BITS)) as u32;
        let moments = 1 << part.min(u128::BITS - 1);
        let list = &mut self.refusals[sender.refusals as usize];
        match list.iter_mut().find(|known| known.limiter == limiter) {
            Some(known) => {
                known.tries += 1;
                known.last = time;
                known.moments |= moments;
            }
            None => list.push(Refusals { limiter, tries: 1, first: time, last: time, moments }),
        }
    }
}

fn cloud(senders: &[&Sender], seconds: f64) -> Vec<(f64, f64)> {
    let mut cells = foldhash::HashSet::default();
    let mut points: Vec<_> = senders.iter().map(|sender| (sender.requests, sender.throttled)).collect();
    points.sort_unstable();
    points.dedup();
    let shares = points
        .into_iter()
        .map(|(requests, throttled)| (f64::from(requests), f64::from(throttled) / f64::from(requests)));
    let apart = shares.filter(|&(requests, share)| {
        cells.insert(((libm::log2(requests) * 12.0) as u32, (share * 100.0).ceil() as u32))
    });
    apart.map(|(requests, share)| (requests / seconds, share)).collect()
}

impl Observer for KeyWatch<'_> {
    #[inline]
    fn decided(&mut self, attempt: &Try, answer: Answer, _: &Stack, _: u32) {
        let request = attempt.request as usize;
        if let Some(limiter) = answer.refused_by.filter(|_| request >= self.trace.first_counted) {
            self.note_refusal(request, limiter, answer.time.since(self.trace.origin));
        }
    }

    #[inline]
    fn ended(&mut self, last: &Try, ending: Ending) {
        let request = last.request as usize;
        let is_rejected = ending.released().is_none();
        if (last.throttled || is_rejected) && request >= self.trace.first_counted {
            self.count(request, last.throttled, is_rejected);
        }
    }
}

impl RefusalWatch for KeyWatch<'_> {
    fn refused(&mut self, request: usize, place: usize) {
        if request >= self.trace.first_counted {
            self.note_refusal(request, place, self.trace.requests.time(request).since(self.trace.origin));
            self.count(request, true, true);
        }
    }
}
