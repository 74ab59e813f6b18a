//! The sum of any part of a list of numbers.

use std::ops::Range;

pub(crate) struct Sums {
    /// The low bits of the sum before each place, and the places at which it has just wrapped around.
    running: Vec<u64>,
    carries: Vec<u32>,
}

impl Sums {
    pub(crate) fn of(numbers: impl ExactSizeIterator<Item = u64>) -> Self {
        let (mut running, mut carries, mut sum) = (Vec::with_capacity(numbers.len() + 1), Vec::new(), 0u64);
        running.push(0);
        running.extend(numbers.zip(1..).map(|(number, place)| {
            sum = sum.wrapping_add(number);
            if sum < number {
                carries.push(place);
            }
            sum
        }));
        Self { running, carries }
    }

    #[inline(always)]
    pub(crate) fn over(&self, part: &Range<u32>) -> u128 {
        let before = |end: u32| {
            (self.carries.partition_point(|&place| place <= end) as u128) << 64 | u128::from(self.running[end as usize])
        };
        before(part.end) - before(part.start)
    }
}

#[test]
fn sums_pass_64_bits() {
    let (sums, most) = (Sums::of([1, u64::MAX, u64::MAX, 5].into_iter()), u128::from(u64::MAX));
    assert_eq!([0..2, 1..4, 2..3, 3..4, 2..2].map(|part| sums.over(&part)), [most + 1, 2 * most + 5, most, 5, 0]);
}
