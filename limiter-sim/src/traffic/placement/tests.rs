use super::Placement::{Clumped, Likely, Regular};
use super::*;
use crate::data::column::Numbers;

const SECOND: u64 = Span::SECOND.nanos();
/// `None` is for the random moments of a `spread`.
const ALL: [Option<Placement>; 4] = [None, Some(Likely), Some(Regular), Some(Clumped)];

/// Places sorted stamps, each with its key.
fn placed(log: &[(u64, String)], interval: u64, placement: impl Into<Option<Placement>>) -> Vec<u64> {
    let mut names = Labels::constant("a key with no requests", 0).names;
    let mut ids = Numbers::default();
    ids.extend(log.iter().map(|(_, key)| u64::from(names.intern(key))));
    let (stamps, keys) = (Vec::from_iter(log.iter().map(|&(stamp, _)| stamp)), Labels { ids, names });
    let (mut times, interval) = (stamps.clone(), Span::from_nanos(interval));
    let Some(placement) = placement.into() else {
        scatter(&mut times, &keys, interval, Seed::new(1));
        return times;
    };
    Clients::new(&stamps, &keys, interval, false).place(&mut times, &keys, placement, Seed::new(1));
    // What is kept of another reading and seed makes no difference.
    let (reused, mut again) = (Clients::new(&stamps, &keys, interval, true), stamps.clone());
    reused.place(&mut stamps.clone(), &keys, Clumped, Seed::new(2));
    reused.place(&mut again, &keys, placement, Seed::new(1));
    assert_eq!(again, times);
    times
}

/// The sorted arrivals of one key that sent `counts` in successive intervals.
fn arrivals(counts: &[usize], interval: u64, placement: impl Into<Option<Placement>>) -> Vec<u64> {
    let log = (0..).zip(counts).flat_map(|(number, &count)| vec![(number * interval, "key".to_owned()); count]);
    let mut times = placed(&log.collect::<Vec<_>>(), interval, placement);
    times.sort_unstable();
    times
}

fn most_within(times: &[u64], length: u64) -> usize {
    let from = |first: usize| times[first..].partition_point(|&time| time <= times[first] + length);
    (0..times.len()).map(from).max().unwrap()
}

/// Bursts and lone requests from time 0 on. In some logs, response times have been taken off the stamps.
fn random_log(random: &mut impl Random, interval: u64) -> Vec<(u64, String)> {
    let longest_response = random.below(3) * interval;
    let length = 1 + random.below(60);
    let mut log = Vec::new();
    for _ in 0..random.below(150) {
        let key = random.below(4).to_string();
        let stamp = random.below(length) * interval;
        let size = if random.below(4) == 0 { random.below(40) } else { 1 };
        log.extend((0..size).map(|_| (stamp.saturating_sub(random.below(longest_response)), key.clone())));
    }
    log.sort();
    log
}

fn for_random_logs(check: impl Fn(&[(u64, String)], u64, Option<Placement>)) {
    let mut random = Seed::new(7).stream();
    for interval in [1, 3, SECOND, 60 * SECOND, 86_400 * SECOND] {
        for _ in 0..40 {
            let log = random_log(&mut random, interval);
            ALL.into_iter().for_each(|placement| check(&log, interval, placement));
        }
    }
}

#[test]
fn every_request_stays_in_its_interval() {
    for_random_logs(|log, interval, placement| {
        for (time, &(stamp, _)) in placed(log, interval, placement).into_iter().zip(log) {
            assert!((stamp..stamp + interval).contains(&time), "{placement:?} moved {stamp} to {time}");
        }
    });
}

#[test]
fn the_order_of_lines_and_the_numbers_of_keys_change_nothing() {
    for_random_logs(|log, interval, placement| {
        let mut reordered = log.to_vec();
        reordered.chunk_by_mut(|a, b| a.0 == b.0).for_each(<[_]>::reverse);
        let [first, second] = [log, &reordered].map(|log| {
            let keys = log.iter().map(|(_, key)| key.clone());
            let mut requests: Vec<_> = placed(log, interval, placement).into_iter().zip(keys).collect();
            requests.sort();
            requests
        });
        assert_eq!(first, second, "{placement:?}");
    });
}

#[test]
fn a_key_is_placed_alike_among_many_batches_of_others() {
    let log: Vec<_> = (0..600_000).map(|line| (line / 500 * SECOND, (line * 7 % 3001).to_string())).collect();
    let among_all = placed(&log, SECOND, Clumped);
    for key in ["0", "1500", "3000"] {
        let (own, times): (Vec<_>, Vec<u64>) =
            log.iter().cloned().zip(&among_all).filter(|((_, name), _)| name == key).unzip();
        assert_eq!(placed(&own, SECOND, Clumped), times);
    }
}

#[test]
fn a_constant_count_is_evenly_spaced() {
    for placement in [Likely, Regular] {
        let times = arrivals(&[10; 30], SECOND, placement);
        assert!(times.windows(2).all(|pair| pair[1] - pair[0] == SECOND / 10), "{placement:?}");
    }
}

#[test]
fn a_short_run_at_one_rate_is_evenly_spaced() {
    let times = arrivals(&[5, 20, 20, 10], SECOND, Likely);
    assert!(times.windows(2).all(|pair| pair[1] - pair[0] == SECOND / 20));
}

#[test]
fn a_lone_page_load_stays_a_burst() {
    for interval in [SECOND, 60 * SECOND] {
        assert_eq!(most_within(&arrivals(&[30], interval, Likely), SECOND / 2), 30);
    }
    assert_eq!(most_within(&arrivals(&[15, 15], SECOND, Likely), SECOND / 2), 30);
}

#[test]
fn a_burst_stands_out_from_a_steady_client() {
    let mut counts = [4; 30];
    counts[15] = 44;
    let times = arrivals(&counts, SECOND, Likely);
    assert!(most_within(&times, SECOND / 2) >= 35);
    assert_eq!(most_within(&times[..60], SECOND / 5), 1);
}

#[test]
fn poisson_traffic_gains_no_bursts() {
    let mut random = Seed::new(3).stream();
    for rate in [0.5, 2.0, 20.0] {
        let mut counts = vec![0; 4000];
        (0..(rate * 4000.0) as usize).for_each(|_| counts[random.below(4000) as usize] += 1);
        let [likely, even] = [Some(Likely), None].map(|placement| {
            let times = arrivals(&counts, SECOND, placement);
            times.windows(2).filter(|pair| pair[1] - pair[0] < SECOND / 20).count() as f64
        });
        assert!((0.8..1.25).contains(&(likely / even)), "{rate}/s: {likely} short gaps, and {even} at random");
    }
}

#[test]
fn bursts_that_no_boundary_cuts_are_brief() {
    let times = arrivals(&[20, 0, 0, 0].repeat(50), SECOND, Likely);
    assert!(times.chunks(20).all(|burst| burst[19] - burst[0] < SECOND / 50));
}

#[test]
fn the_busiest_neighbours_meet_when_clumped() {
    for counts in [&[20, 20][..], &[1, 20, 20], &[20, 20, 1], &[2, 1, 20, 20, 3]] {
        assert_eq!(most_within(&arrivals(counts, SECOND, Clumped), 1), 40, "{counts:?}");
    }
}

#[test]
fn intervals_that_overlap_in_part_share_one_clump() {
    let log: Vec<_> = (0..20).map(|step| (SECOND + step * SECOND / 25, "key".to_owned())).collect();
    let times = placed(&log, SECOND, Clumped);
    assert!(times.iter().all(|&time| time == times[0]));
}
