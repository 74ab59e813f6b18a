//! One thread's copy of the numbers that a column's texts have been given, so that it seldom needs the shared one.

use crate::column::Labels;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use std::hash::BuildHasher;

/// A text of up to 15 bytes and its length. Comparing two needs no call and no further memory.
type Packed = [u32; 4];

/// Stand for a text that cannot be packed, and for the number of one that has been missed.
const LONG: u128 = u128::MAX;
const UNKNOWN: u32 = u32::MAX;

/// The bits of the first n bytes.
static MASKS: [u128; 16] = {
    let (mut masks, mut bytes) = ([0; 16], 0);
    while bytes < 16 {
        masks[bytes] = (1 << (8 * bytes)) - 1;
        bytes += 1;
    }
    masks
};

#[derive(Debug, Default)]
pub(crate) struct Dictionary {
    short: HashTable<(Packed, u32)>,
    long: HashTable<(Box<str>, u32)>,
    hasher: RandomState,
    /// Roughly the bytes held.
    size: usize,
    /// Each row's text in the current chunk, and its number.
    keys: Vec<u128>,
    ids: Vec<u32>,
    /// The rows whose text this copy does not know.
    misses: Vec<u32>,
}

/// Reads 16 bytes at once from the `chunk` that `value` lies in, as branching on its length would be slower.
#[inline]
fn pack(value: &str, chunk: &str) -> Option<u128> {
    if value.len() > 15 {
        return None;
    }
    let start = value.as_ptr().addr().wrapping_sub(chunk.as_ptr().addr());
    let bytes = chunk.as_bytes().get(start..).and_then(<[u8]>::first_chunk).copied().unwrap_or_else(|| {
        let mut bytes = [0; 16];
        bytes[..value.len()].copy_from_slice(value.as_bytes());
        bytes
    });
    Some(u128::from_le_bytes(bytes) & MASKS[value.len()] | (value.len() as u128) << 120)
}

#[inline]
fn narrow(packed: u128) -> Packed {
    std::array::from_fn(|word| (packed >> (32 * word)) as u32)
}

fn widen(packed: Packed) -> u128 {
    packed.iter().rev().fold(0, |wide, &word| wide << 32 | u128::from(word))
}

impl Dictionary {
    /// Looks up each row's text, which lies in `chunk`.
    #[inline]
    pub(crate) fn look_up<'a>(&mut self, chunk: &str, texts: impl Iterator<Item = &'a str>) {
        let Self { short, long, hasher, keys, ids, misses, .. } = self;
        keys.clear();
        ids.clear();
        ids.extend(texts.map(|text| {
            let key = pack(text, chunk);
            keys.push(key.unwrap_or(LONG));
            let find = || long.find(hasher.hash_one(text), |entry| *entry.0 == *text).map(|entry| entry.1);
            key.is_none().then(find).flatten().unwrap_or(UNKNOWN)
        }));
        // In a loop this short, many lookups wait for memory at once.
        for (id, &key) in ids.iter_mut().zip(&*keys).filter(|(_, key)| **key != LONG) {
            *id = short.find(hasher.hash_one(key), |entry| widen(entry.0) == key).map_or(UNKNOWN, |entry| entry.1);
        }
        misses.clear();
        misses.extend((0..).zip(&*ids).filter(|&(_, &id)| id == UNKNOWN).map(|(row, _)| row));
    }

    /// Appends the rows to the log's column. Chunks do this in file order, so the numbering is the same on any threads.
    pub(crate) fn append_to<'a>(&mut self, labels: &mut Labels, text: impl Fn(usize) -> &'a str) {
        for &row in &self.misses {
            self.ids[row as usize] = labels.names.intern(text(row as usize));
        }
        labels.ids.extend_from_slice(&self.ids);
    }

    /// Remembers the texts that were missed, until `budget` bytes are held.
    pub(crate) fn learn<'a>(&mut self, chunk: &str, budget: usize, text: impl Fn(usize) -> &'a str) {
        let Self { short, long, hasher, size, ids, misses, .. } = self;
        for &row in misses.iter() {
            if *size > budget {
                break;
            }
            let (text, id) = (text(row as usize), ids[row as usize]);
            let known = short.len() + long.len();
            if let Some(key) = pack(text, chunk) {
                let rehash = |entry: &(Packed, u32)| hasher.hash_one(widen(entry.0));
                short.entry(hasher.hash_one(key), |entry| entry.1 == id, rehash).or_insert((narrow(key), id));
            } else {
                let rehash = |entry: &(Box<str>, u32)| hasher.hash_one(&*entry.0);
                long.entry(hasher.hash_one(text), |entry| entry.1 == id, rehash).or_insert_with(|| (text.into(), id));
            }
            *size += (short.len() + long.len() - known) * (48 + text.len());
        }
    }
}
