//! The distinct combinations of the fields that a config reads, which are far fewer than the requests.

use super::Config;
use super::request::STATUS;
use crate::data::column::{Labels, Names};
use crate::data::requests::Requests;
use fixedbitset::FixedBitSet;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use std::hash::BuildHasher;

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

    /// Each request's number, which `number_of` gives from its place and the ids of its texts.
    fn numbers(&self, mut number_of: impl FnMut(usize, &[u32]) -> Option<u32>) -> Option<Vec<u32>> {
        let varies = |labels: &&Labels| labels.names.len() > 1;
        let fields = self.fields.iter().map(|field| field.1).chain([&self.requests.sources]);
        let fields: Vec<_> = fields.filter(varies).collect();
        let clues: Vec<_> = self.clues.iter().map(|clue| clue.1).filter(varies).collect();
        let (mut ids, mut numbers) = (vec![0; fields.len() + clues.len()], Vec::with_capacity(self.requests.len()));
        for request in 0..self.requests.len() {
            let (of_fields, of_clues) = ids.split_at_mut(fields.len());
            of_fields.iter_mut().zip(&fields).for_each(|(id, labels)| *id = labels.id(request));
            // The status, which is among the fields, tells these zeros from real ones.
            let clue_of = |labels: &Labels| if self.with_clues.contains(request) { labels.id(request) } else { 0 };
            of_clues.iter_mut().zip(&clues).for_each(|(id, labels)| *id = clue_of(labels));
            numbers.push(number_of(request, &ids)?);
        }
        Some(numbers)
    }
}

/// They are numbered in the order first seen.
#[derive(Default)]
pub(super) struct Combinations {
    /// What the ids of each column stand for.
    columns: Vec<(String, Names)>,
    /// Those of each combination in turn.
    ids: Vec<u32>,
    numbers: HashTable<u32>,
    hasher: RandomState,
}

impl Combinations {
    /// Also gives each request's number, and the first request of each number.
    pub(super) fn new(inputs: &Inputs) -> (Self, Vec<u32>, Vec<usize>) {
        let columns = inputs.named_columns().map(|(name, texts)| (name.into(), texts.clone())).collect();
        let (mut all, mut firsts) = (Self { columns, ..Self::default() }, Vec::new());
        let numbers = inputs.numbers(|request, ids| {
            all.find(ids).or_else(|| {
                firsts.push(request);
                Some(all.add(ids))
            })
        });
        (all, numbers.unwrap_or_default(), firsts)
    }

    /// The number of each request of another trace, if they all have one.
    pub(super) fn numbers_in(&self, inputs: &Inputs) -> Option<Vec<u32>> {
        let has_same_ids = inputs.named_columns().eq(self.columns.iter().map(|(name, texts)| (&**name, texts)));
        has_same_ids.then(|| inputs.numbers(|_, ids| self.find(ids))).flatten()
    }

    #[inline]
    fn find(&self, ids: &[u32]) -> Option<u32> {
        let is_it = |&number: &u32| self.ids[number as usize * ids.len()..].iter().zip(ids).all(|(a, b)| a == b);
        self.numbers.find(self.hasher.hash_one(ids), is_it).copied()
    }

    fn add(&mut self, ids: &[u32]) -> u32 {
        let number = self.numbers.len() as u32;
        self.ids.extend(ids);
        let hash_of = |&number: &u32| self.hasher.hash_one(&self.ids[number as usize * ids.len()..][..ids.len()]);
        self.numbers.insert_unique(hash_of(&number), number, hash_of);
        number
    }
}
