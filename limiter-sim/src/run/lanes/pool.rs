//! The states of many keys. Only a [busy](super::busy::Busy) key has one, and then hands it on.

use super::kernel::Kernel;

const NO_PLACE: u32 = u32::MAX;

pub(super) struct Pool<K: Kernel> {
    /// Where each slot's state is.
    places: Vec<u32>,
    pub states: Vec<K::State>,
    free: Vec<u32>,
}

impl<K: Kernel> Pool<K> {
    pub(super) fn new(slots: usize) -> Self {
        Self { places: vec![NO_PLACE; slots], states: Vec::new(), free: Vec::new() }
    }

    /// Where a slot's state is, which starts `now` if it has none.
    #[inline(always)]
    pub(super) fn place_of(&mut self, slot: u32, kernel: &K, now: i64) -> usize {
        if self.places[slot as usize] == NO_PLACE {
            let place = self.free.pop().unwrap_or_else(|| self.grow(kernel, now));
            (self.places[slot as usize], self.states[place as usize]) = (place, kernel.start(now));
        }
        self.places[slot as usize] as usize
    }

    #[inline(never)]
    fn grow(&mut self, kernel: &K, now: i64) -> u32 {
        self.states.push(kernel.start(now));
        self.states.len() as u32 - 1
    }

    /// The state stays as it is until another slot needs one.
    #[inline(always)]
    pub(super) fn give_back(&mut self, slot: u32) {
        self.free.push(std::mem::replace(&mut self.places[slot as usize], NO_PLACE));
    }
}
