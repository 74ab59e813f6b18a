//! Values that are dear to make, and that threads often want again soon.

use std::ops::Deref;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// Keeps the values that are in use, and the latest few others.
pub(crate) struct Recent<K, V> {
    /// The one asked for last is first.
    entries: Mutex<Vec<(K, Arc<OnceLock<V>>)>>,
    most_unused: usize,
}

/// A value that is in use.
pub(crate) struct Kept<V>(Arc<OnceLock<V>>);

impl<K: PartialEq, V> Recent<K, V> {
    pub(crate) fn new(most_unused: usize) -> Self {
        Self { entries: Mutex::default(), most_unused }
    }

    /// Other threads that want the same wait for it, so `make` must not hand work to them.
    pub(crate) fn get(&self, key: K, make: impl FnOnce() -> V) -> Kept<V> {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        let known = entries.iter().position(|entry| entry.0 == key).map(|place| entries.remove(place).1);
        if known.is_none() {
            let mut room = 0..self.most_unused;
            entries.retain(|(_, value)| Arc::strong_count(value) > 1 || room.next().is_some());
        }
        let value = known.unwrap_or_default();
        entries.insert(0, (key, value.clone()));
        drop(entries);
        value.get_or_init(make);
        Kept(value)
    }
}

impl<V> Deref for Kept<V> {
    type Target = V;

    fn deref(&self) -> &V {
        self.0.wait()
    }
}

#[test]
fn only_values_that_are_in_use_or_recent_are_kept() {
    let recent = Recent::new(1);
    let in_use = recent.get('a', || 1);
    assert_eq!(['b', 'c', 'd'].map(|key| *recent.get(key, || 1)), [1; 3]);
    assert_eq!(['a', 'd', 'c', 'b'].map(|key| *recent.get(key, || 2)), [*in_use, 1, 1, 2]);
}
