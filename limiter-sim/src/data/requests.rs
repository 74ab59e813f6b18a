//! Requests as columns.

use super::column::{Labels, Numbers, select_in_place};
use super::order::stable_order;
use fixedbitset::FixedBitSet;
use limiter_core::Time;
use std::cmp::Reverse;

/// The field that holds the file that a record came from. No log can have a field of this name.
pub(crate) const FILE_FIELD: &str = "\0file";

/// Stands between a client's name and the number of a copy that `scale` made of it.
pub(crate) const COPY_MARK: &str = " ×";

/// A client's name without the number of its copy.
pub(crate) fn original(name: &str) -> &str {
    let marked = name.trim_end_matches(|c: char| c.is_ascii_digit());
    marked.strip_suffix(COPY_MARK).filter(|_| name[marked.len()..].parse::<u32>().is_ok()).unwrap_or(name)
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Requests {
    /// In nanoseconds.
    pub times: Vec<u64>,
    /// It names every source, even one that sends nothing.
    pub sources: Labels,
    pub keys: Labels,
    pub costs: Numbers,
    /// The number of the arrival that each is part of. Absent where each request is an arrival of its own.
    pub bursts: Option<Numbers>,
    /// One more than the highest of `bursts`.
    pub numbered_bursts: usize,
    /// The fields that the scenario names, in lower case, with empty text where a request lacks one.
    pub fields: Vec<(String, Labels)>,
    /// Those that a log shows a limiter to have refused. It may be shorter than the other columns.
    pub logged_refusals: FixedBitSet,
}

impl Requests {
    pub(crate) fn len(&self) -> usize {
        self.times.len()
    }

    #[inline(always)]
    pub(crate) fn time(&self, request: usize) -> Time {
        Time::from_nanos(self.times[request])
    }

    #[inline(always)]
    pub(crate) fn source(&self, request: usize) -> usize {
        self.sources.id(request) as usize
    }

    /// Whether a selector or a `per` can name this in any traffic, logged or not.
    pub(crate) fn is_built_in(field: &str) -> bool {
        matches!(field, "key" | "source")
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Labels> {
        match name {
            "key" => Some(&self.keys),
            "source" => Some(&self.sources),
            _ => self.fields.iter().find(|field| field.0 == name).map(|field| &field.1),
        }
    }

    /// One more than the highest number of a burst.
    pub(crate) fn burst_count(&self) -> usize {
        if self.bursts.is_some() { self.numbered_bursts } else { self.len() }
    }

    #[inline(always)]
    pub(crate) fn burst(&self, request: usize) -> usize {
        self.bursts.as_ref().map_or(request, |bursts| bursts.get(request) as usize)
    }

    /// Keeps the requests at `order`, in that order.
    pub(crate) fn select(&mut self, order: &[u32]) {
        select_in_place(&mut self.times, order);
        let fields = self.fields.iter_mut().map(|field| &mut field.1.ids);
        let columns = [&mut self.sources.ids, &mut self.keys.ids, &mut self.costs].into_iter();
        columns.chain(&mut self.bursts).chain(fields).for_each(|column| column.select(order));
        if !self.logged_refusals.is_clear() {
            let was_refused = |&place: &usize| self.logged_refusals.contains(order[place] as usize);
            self.logged_refusals = (0..order.len()).filter(was_refused).collect();
        }
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&Self, usize) -> bool) {
        if !(0..self.len()).all(|request| keep(self, request)) {
            self.select(&(0..self.len() as u32).filter(|&request| keep(self, request as usize)).collect::<Vec<_>>());
        }
    }

    /// Sorts by time. Requests at one instant keep their order.
    pub(crate) fn sort(&mut self) {
        if !self.times.is_sorted() {
            self.select(&stable_order(&self.times));
        }
    }

    pub(crate) fn append(&mut self, other: Self) {
        if self.sources.names.is_empty() {
            *self = other;
            return;
        }
        self.append_bursts(&other);
        let before = self.len();
        self.append_fields(other.fields, before + other.times.len());
        self.logged_refusals.extend(other.logged_refusals.ones().map(|request| before + request));
        self.times.extend(other.times);
        self.costs.extend(other.costs.iter());
        self.keys.append(other.keys);
        let sources: Vec<_> = other.sources.names.iter().map(|name| self.sources.names.intern(name)).collect();
        self.sources.ids.extend(other.sources.ids.iter().map(|source| u64::from(sources[source as usize])));
    }

    fn append_bursts(&mut self, other: &Self) {
        if self.bursts.is_some() || other.bursts.is_some() {
            let first = self.burst_count();
            let added = (0..other.len()).map(|request| (first + other.burst(request)) as u64);
            self.bursts.get_or_insert_with(|| (0..first as u64).collect()).extend(added);
            self.numbered_bursts = first + other.burst_count();
        }
    }

    fn append_fields(&mut self, more: Vec<(String, Labels)>, total: usize) {
        for (name, labels) in more {
            let known = self.fields.iter().position(|field| field.0 == name).unwrap_or_else(|| {
                self.fields.push((name, Labels::constant("", self.times.len())));
                self.fields.len() - 1
            });
            self.fields[known].1.append(labels);
        }
        for (_, labels) in self.fields.iter_mut().filter(|(_, labels)| labels.ids.len() < total) {
            labels.append(Labels::constant("", total - labels.ids.len()));
        }
    }

    /// How many of the requests `among` those given each key has.
    pub(crate) fn counts_by_key(&self, among: impl Iterator<Item = usize>) -> Vec<u32> {
        let mut counts = vec![0; self.keys.names.len()];
        among.for_each(|request| counts[self.keys.id(request) as usize] += 1);
        counts
    }

    /// Up to `most` keys and their requests `among` those given: busiest first, then by name.
    pub(crate) fn busiest_keys(&self, among: impl Iterator<Item = usize>, most: usize) -> Vec<(u32, u64)> {
        let counts = self.counts_by_key(among).into_iter().map(u64::from);
        let mut keys: Vec<_> = (0..).zip(counts).filter(|&(_, count)| count > 0).collect();
        keep_least(&mut keys, most, |&(key, count)| (Reverse(count), self.keys.names.get(key)));
        keys
    }
}

/// The same column with each text put through `rename`, which is called once for each distinct one.
pub(crate) fn relabelled<T: AsRef<str>>(labels: &Labels, mut rename: impl FnMut(&str) -> T) -> Labels {
    let mut new = Labels::default();
    let ids: Vec<_> = labels.names.iter().map(|name| new.names.intern(rename(name).as_ref())).collect();
    new.ids = labels.ids.iter().map(|id| u64::from(ids[id as usize])).collect();
    new
}

/// Keeps the `most` items that rank lowest, in order.
pub(crate) fn keep_least<T, K: Ord>(items: &mut Vec<T>, most: usize, rank: impl Fn(&T) -> K) {
    if most < items.len() {
        items.select_nth_unstable_by_key(most, &rank);
        items.truncate(most);
    }
    items.sort_by_key(rank);
}
