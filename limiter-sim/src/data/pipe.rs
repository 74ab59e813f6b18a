//! Lets the making of items and their use go on side by side.

use std::sync::mpsc::sync_channel;

const BATCH_BYTES: usize = 1 << 20;
/// Fewer items are not worth a thread.
const FEWEST_PIPED: usize = 100_000;

/// Hands what `make` gives to `take`, in order. It is `expected` to give about so many.
pub(crate) fn pipe<T: Send>(expected: usize, make: impl FnOnce(&mut dyn FnMut(T)) + Send, mut take: impl FnMut(T)) {
    if expected < FEWEST_PIPED || rayon::current_num_threads() == 1 {
        return make(&mut take);
    }
    // A thread of the pool would not do, as they may all be waiting for one another here.
    let (sender, batches) = sync_channel(2);
    std::thread::scope(|scope| {
        scope.spawn(move || in_batches(make, |batch| _ = sender.send(batch)));
        batches.into_iter().flatten().for_each(take);
    });
}

fn in_batches<T>(make: impl FnOnce(&mut dyn FnMut(T)), mut take: impl FnMut(Vec<T>)) {
    let (mut batch, size) = (Vec::new(), BATCH_BYTES / size_of::<T>());
    make(&mut |item| {
        batch.push(item);
        if batch.len() == size {
            take(std::mem::replace(&mut batch, Vec::with_capacity(size)));
        }
    });
    take(batch);
}

#[test]
fn items_come_in_order_with_a_thread_and_without() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    for expected in [0, FEWEST_PIPED] {
        let mut taken = Vec::new();
        pool.install(|| pipe(expected, |give| (0..BATCH_BYTES + 1).for_each(give), |item| taken.push(item)));
        assert!(taken.into_iter().eq(0..BATCH_BYTES + 1));
    }
}
