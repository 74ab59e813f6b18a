//! Compact columns with one value for each request. A column that never varies stores nothing.

use foldhash::fast::RandomState;
use hashbrown::{HashTable, hash_table::Entry};
use std::hash::BuildHasher;

/// Whole numbers, in the least room that holds them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Numbers {
    /// All the same.
    Constant {
        /// Each number.
        value: u64,
        /// How many there are.
        len: usize,
    },
    /// All within 32 bits.
    Narrow(Vec<u32>),
    /// Any others.
    Wide(Vec<u64>),
}

impl Default for Numbers {
    fn default() -> Self {
        Self::Constant { value: 0, len: 0 }
    }
}

impl Numbers {
    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        match self {
            Self::Constant { len, .. } => *len,
            Self::Narrow(values) => values.len(),
            Self::Wide(values) => values.len(),
        }
    }

    /// The number at `index`.
    #[inline(always)]
    pub fn get(&self, index: usize) -> u64 {
        match self {
            Self::Constant { value, .. } => *value,
            Self::Narrow(values) => values[index].into(),
            Self::Wide(values) => values[index],
        }
    }

    /// Each number in turn.
    pub fn iter(&self) -> impl Iterator<Item = u64> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The sum of those in `range`.
    pub fn sum(&self, range: std::ops::Range<usize>) -> u128 {
        match self {
            Self::Constant { value, .. } => u128::from(*value) * range.len() as u128,
            _ => range.map(|index| u128::from(self.get(index))).sum(),
        }
    }

    /// Adds a number at the end.
    #[inline]
    pub fn push(&mut self, next: u64) {
        match self {
            Self::Narrow(values) if next <= u32::MAX.into() => values.push(next as u32),
            Self::Wide(values) => values.push(next),
            Self::Constant { value, len } if *len == 0 || *value == next => (*value, *len) = (next, *len + 1),
            _ => self.widen_and_push(next),
        }
    }

    /// Makes room for `more`, and says whether there was the memory.
    pub(crate) fn try_reserve(&mut self, more: usize) -> bool {
        match self {
            Self::Constant { .. } => true,
            Self::Narrow(values) => values.try_reserve(more).is_ok(),
            Self::Wide(values) => values.try_reserve(more).is_ok(),
        }
    }

    /// Pushes all of `more`, at the speed of a copy once the column varies.
    pub fn extend_from_slice(&mut self, more: &[u32]) {
        match self {
            Self::Narrow(values) => values.extend_from_slice(more),
            Self::Constant { value, len } if more.iter().all(|&next| u64::from(next) == *value) => *len += more.len(),
            _ => self.extend(more.iter().map(|&next| u64::from(next))),
        }
    }

    #[cold]
    fn widen_and_push(&mut self, next: u64) {
        *self = match *self {
            Self::Constant { value, len } if value.max(next) <= u32::MAX.into() => {
                Self::Narrow(vec![value as u32; len])
            }
            _ => Self::Wide(self.iter().collect()),
        };
        self.push(next);
    }

    /// Keeps the values at `order`, in that order. It has no more entries than the column.
    pub fn select(&mut self, order: &[u32]) {
        match self {
            Self::Constant { len, .. } => *len = order.len(),
            Self::Narrow(values) => *values = order.iter().map(|&index| values[index as usize]).collect(),
            Self::Wide(values) => select_in_place(values, order),
        }
    }
}

impl Extend<u64> for Numbers {
    fn extend<I: IntoIterator<Item = u64>>(&mut self, values: I) {
        values.into_iter().for_each(|value| self.push(value));
    }
}

impl FromIterator<u64> for Numbers {
    fn from_iter<I: IntoIterator<Item = u64>>(values: I) -> Self {
        let mut numbers = Self::default();
        numbers.extend(values);
        numbers
    }
}

/// Keeps the values at `order`. Moving one half of each value at a time halves the scratch memory.
pub fn select_in_place(values: &mut Vec<u64>, order: &[u32]) {
    let mut halves = Vec::new();
    for shift in [0, 32] {
        halves.clear();
        halves.extend(order.iter().map(|&index| (values[index as usize] >> shift) as u32));
        for (value, &half) in values.iter_mut().zip(&halves) {
            *value = *value & !(u64::from(u32::MAX) << shift) | u64::from(half) << shift;
        }
    }
    values.truncate(order.len());
    values.shrink_to_fit();
}

/// Distinct texts, numbered from 0 in the order first seen.
#[derive(Clone, Debug, Default)]
pub struct Names {
    text: String,
    ends: Vec<usize>,
    /// Each number, beside enough of its name's hash that growing the table reads no names.
    ids: HashTable<(u32, u32)>,
    hasher: RandomState,
}

impl PartialEq for Names {
    fn eq(&self, other: &Self) -> bool {
        self.ends == other.ends && self.text == other.text
    }
}

fn widen(short_hash: u32) -> u64 {
    u64::from(short_hash) << 32 | u64::from(short_hash)
}

#[inline]
fn name_at<'a>(text: &'a str, ends: &[usize], id: u32) -> &'a str {
    let start = id.checked_sub(1).map_or(0, |before| ends[before as usize]);
    &text[start..ends[id as usize]]
}

impl Names {
    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// The text numbered `id`.
    #[inline]
    pub fn get(&self, id: u32) -> &str {
        name_at(&self.text, &self.ends, id)
    }

    /// Each text, in the order of their numbers.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len() as u32).map(|id| self.get(id))
    }

    /// Makes room for `more` texts of `bytes` in all, and says whether there was the memory.
    pub(crate) fn try_reserve(&mut self, more: usize, bytes: usize) -> bool {
        let has_room = self.text.try_reserve(bytes).is_ok() && self.ends.try_reserve(more).is_ok();
        has_room && self.ids.try_reserve(more, |entry| widen(entry.1)).is_ok()
    }

    /// The number of `name`, which is added if it is new.
    #[inline]
    pub fn intern(&mut self, name: &str) -> u32 {
        let Self { text, ends, ids, hasher } = self;
        let short = hasher.hash_one(name) as u32;
        let is_it = |&(id, other): &(u32, u32)| other == short && name_at(text, ends, id) == name;
        match ids.entry(widen(short), is_it, |entry| widen(entry.1)) {
            Entry::Occupied(entry) => entry.get().0,
            Entry::Vacant(entry) => {
                text.push_str(name);
                ends.push(text.len());
                entry.insert((ends.len() as u32 - 1, short)).get().0
            }
        }
    }
}

/// A text for each request, with each distinct text stored once.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    /// The number of each request's text.
    pub ids: Numbers,
    /// The texts.
    pub names: Names,
}

impl PartialEq for Labels {
    fn eq(&self, other: &Self) -> bool {
        let is_same_at = |index| self.get(index) == other.get(index);
        (self.ids == other.ids && self.names == other.names)
            || (self.ids.len() == other.ids.len() && (0..self.ids.len()).all(is_same_at))
    }
}

impl Labels {
    /// `len` requests that all have one text.
    pub fn constant(name: &str, len: usize) -> Self {
        let mut names = Names::default();
        Self { ids: Numbers::Constant { value: names.intern(name).into(), len }, names }
    }

    /// The number of the text at `index`.
    #[inline(always)]
    pub fn id(&self, index: usize) -> u32 {
        self.ids.get(index) as u32
    }

    /// The text at `index`.
    pub fn get(&self, index: usize) -> &str {
        self.names.get(self.id(index))
    }

    /// Adds the requests of `other` at the end.
    pub fn append(&mut self, other: Self) {
        if self.ids.is_empty() {
            *self = other;
        } else {
            let renumbered: Vec<u32> = other.names.iter().map(|name| self.names.intern(name)).collect();
            self.ids.extend(other.ids.iter().map(|id| u64::from(renumbered[id as usize])));
        }
    }
}
