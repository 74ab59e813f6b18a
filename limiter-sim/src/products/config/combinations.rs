//! The distinct combinations of the fields that a config reads, which are far fewer than the requests.

use super::Config;
use super::request::STATUS;
use crate::data::column::{Labels, Names};
use crate::data::requests::Requests;
use fixedbitset::FixedBitSet;

/// How many requests' ids are packed at a time.
const BLOCK: usize = 1024;

/// The columns that a config reads.
pub(super) struct Inputs<'a> {
    requests: &'a Requests,
    fields: Vec<(&'a str, &'a Labels)>,
    clues: Vec<(&'a str, &'a Labels)>,
    /// The few requests whose clues are read. The rest make fewer combinations without them.
    with_clues: FixedBitSet,
}

impl<'a> Inputs<'a> {
    pub(super) fn new(config: &'a Config, requests: &'a Requests) -> Self {
        let column = |name: &'a str| Some((name, requests.field(name)?));
        let is_early = |status: &str| status.parse().is_ok_and(|status| config.early_statuses.contains(&status));
        let early_in = |all: &'a Labels| {
            let are_early: Vec<_> = all.names.iter().map(is_early).collect();
            (0..requests.len()).filter(move |&request| are_early[all.id(request) as usize])
        };
        Self {
            requests,
            fields: config.fields.iter().filter_map(|name| column(name)).collect(),
            clues: config.clues.iter().filter_map(|name| column(name)).collect(),
            with_clues: requests.field(STATUS).into_iter().flat_map(early_in).collect(),
        }
    }

    /// The fields of a request that have a say.
    pub(super) fn of(&self, request: usize) -> impl Iterator<Item = (&'a str, &'a str)> {
        let clues = self.clues.iter().filter(move |_| self.with_clues.contains(request));
        self.fields.iter().chain(clues).map(move |&(name, labels)| (name, labels.get(request)))
    }

    fn named_columns(&self) -> impl Iterator<Item = (&str, &Names)> {
        let columns = self.fields.iter().chain(&self.clues).map(|&(name, labels)| (name, &labels.names));
        columns.chain([("", &self.requests.sources.names)])
    }

    /// The columns that vary, each with whether it is a clue, in groups whose ids fit one word beside a number.
    fn groups(&self) -> Vec<Vec<(&Labels, bool)>> {
        let fields = self.fields.iter().map(|field| field.1).chain([&self.requests.sources]);
        let columns = fields.map(|labels| (labels, false)).chain(self.clues.iter().map(|clue| (clue.1, true)));
        let (mut groups, mut room) = (vec![Vec::new()], u64::MAX);
        for column @ (labels, _) in columns.filter(|(labels, _)| labels.names.len() > 1) {
            if room < labels.names.len() as u64 {
                groups.push(Vec::new());
                room = u32::MAX.into();
            }
            room /= labels.names.len() as u64;
            groups.last_mut().into_iter().for_each(|group| group.push(column));
        }
        groups
    }

    /// Each request's number. For each group in turn, `number_of` gives it from the group's place, and from a word that
    /// packs the number so far with the group's ids.
    fn numbers(&self, mut number_of: impl FnMut(usize, u64) -> Option<u32>) -> Option<Vec<u32>> {
        let (groups, mut numbers) = (self.groups(), vec![0; self.requests.len()]);
        for (first, numbers) in (0..).step_by(BLOCK).zip(numbers.chunks_mut(BLOCK)) {
            for (place, group) in groups.iter().enumerate() {
                let mut words: Vec<_> = numbers.iter().map(|&number| u64::from(number)).collect();
                for &(labels, is_clue) in group {
                    for (request, word) in (first..).zip(&mut words) {
                        // The status, which is among the fields, tells the zeros of unread clues from real ones.
                        let is_read = !is_clue || self.with_clues.contains(request);
                        *word = *word * labels.names.len() as u64 + if is_read { labels.ids.get(request) } else { 0 };
                    }
                }
                for (number, word) in numbers.iter_mut().zip(words) {
                    *number = number_of(place, word)?;
                }
            }
        }
        Some(numbers)
    }
}

/// They are numbered in the order first seen.
pub(super) struct Combinations {
    /// What the ids of each column stand for.
    columns: Vec<(String, Names)>,
    /// For each group of columns, the number of each word.
    numbers: Vec<foldhash::HashMap<u64, u32>>,
}

impl Combinations {
    /// Also gives each request's number, and the first request of each number.
    pub(super) fn new(inputs: &Inputs) -> (Self, Vec<u32>, Vec<usize>) {
        let columns = inputs.named_columns().map(|(name, texts)| (name.into(), texts.clone())).collect();
        let mut all = Self { columns, numbers: vec![Default::default(); inputs.groups().len()] };
        let number_of = |group: usize, word| {
            let next = all.numbers[group].len() as u32;
            Some(*all.numbers[group].entry(word).or_insert(next))
        };
        let (numbers, mut firsts) = (inputs.numbers(number_of).unwrap_or_default(), Vec::new());
        for (request, &number) in numbers.iter().enumerate() {
            firsts.extend((number as usize == firsts.len()).then_some(request));
        }
        (all, numbers, firsts)
    }

    /// The number of each request of another trace, if they all have one.
    pub(super) fn numbers_in(&self, inputs: &Inputs) -> Option<Vec<u32>> {
        let has_same_ids = inputs.named_columns().eq(self.columns.iter().map(|(name, texts)| (&**name, texts)));
        has_same_ids.then(|| inputs.numbers(|group, word| self.numbers[group].get(&word).copied())).flatten()
    }
}
