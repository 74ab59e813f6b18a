//! The order of times against the standard library's stable sort.

use super::seeded;
use crate::data::order::stable_order;
use proptest::prelude::*;

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn it_is_the_stable_order(
        steps in prop::collection::vec((0..3u64, prop_oneof![50 => 0..20u64, 1 => 0..900u64]), 0..1500),
        scale in prop::sample::select(&[1, 1 << 45, 1 << 50][..]),
    ) {
        let mut now = 0;
        let times: Vec<_> = steps.into_iter().map(|(gap, late)| { now += gap; (now + late) * scale }).collect();
        let mut expected: Vec<u32> = (0..times.len() as u32).collect();
        expected.sort_by_key(|&place| times[place as usize]);
        prop_assert_eq!(stable_order(&times), expected);
    }
}

#[test]
fn a_crowd_far_from_one_stray_is_in_order_too() {
    for spread in [1, 1000] {
        let times: Vec<_> = (0..70_000).map(|place| (1 << 40) + place * 7919 % spread).chain([3]).collect();
        let mut expected: Vec<u32> = (0..times.len() as u32).collect();
        expected.sort_by_key(|&place| times[place as usize]);
        assert_eq!(stable_order(&times), expected);
    }
}
