//! Reads a column a block at a time, so that inner loops need not ask how it is stored.

use super::BLOCK;
use crate::data::column::Numbers;
use std::ops::Range;

pub(super) struct Blocks<'a> {
    column: &'a Numbers,
    buffer: [u64; BLOCK],
}

impl<'a> Blocks<'a> {
    pub(super) fn new(column: &'a Numbers) -> Self {
        Self { column, buffer: [if let Numbers::Constant { value, .. } = column { *value } else { 0 }; BLOCK] }
    }

    pub(super) fn read(&mut self, block: Range<usize>) -> &[u64] {
        let buffer = &mut self.buffer[..block.len()];
        match self.column {
            Numbers::Constant { .. } => {}
            Numbers::Narrow(values) => buffer.iter_mut().zip(&values[block]).for_each(|(to, &from)| *to = from.into()),
            Numbers::Wide(values) => buffer.copy_from_slice(&values[block]),
        }
        buffer
    }

    /// The value of all, if they are alike.
    pub(super) fn constant(&self) -> Option<u64> {
        matches!(self.column, Numbers::Constant { .. }).then_some(self.buffer[0])
    }

    /// The block that was last read, with room to spare.
    #[inline(always)]
    pub(super) fn get(&self) -> &[u64; BLOCK] {
        &self.buffer
    }
}
