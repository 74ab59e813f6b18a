//! Lanes against the event engine.

mod compare;
mod policies;

use super::scenarios::{SMALL_COSTS, bucket, counting_product, window, with_study};
use super::seeded;
use crate::data::random::{Random, Seed};
use crate::run::lanes;
use compare::{Taken, compare, compare_and_count, shares};
use fearless_simd::Level;
use policies::{LARGE_COSTS, any_limiter, application, haproxy, large_limiter, nginx, queue, scenario, stack};
use proptest::prelude::*;

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn windows_agree(scenario in scenario(SMALL_COSTS, window(7))) {
        prop_assert_eq!(compare(&scenario), 1.0);
    }

    #[test]
    fn products_agree(scenario in scenario(SMALL_COSTS, counting_product())) {
        prop_assert_eq!(compare(&scenario), 1.0);
    }
}

#[test]
fn buckets_agree() {
    let [kernels, ..] = shares(scenario(SMALL_COSTS, bucket(9)));
    // The rest have sums that could overflow.
    assert!(kernels > 0.33, "kernels took only {kernels}");
}

#[test]
fn they_agree_on_both_sides_of_64_bits() {
    let [kernels, ..] = shares(scenario(LARGE_COSTS, large_limiter()));
    assert!((0.1..0.9).contains(&kernels), "kernels took {kernels}");
}

#[test]
fn nginx_agrees() {
    let [kernels, ..] = shares(scenario(SMALL_COSTS, nginx(6)));
    assert!(kernels == 1.0, "kernels took only {kernels}");
}

#[test]
fn haproxy_agrees() {
    let [kernels, _, declined] = shares(scenario(SMALL_COSTS, haproxy(6)));
    assert!(kernels > 0.6 && declined == 0.0, "kernels took {kernels}, and lanes declined {declined}");
}

#[test]
fn queues_agree() {
    let [kernels, ..] = shares(scenario(SMALL_COSTS, queue(3)));
    assert!(kernels > 0.5, "kernels took only {kernels}");
}

#[test]
fn stacks_agree() {
    let [kernels, scalar, _] = shares(stack(any_limiter(3), any_limiter(2)));
    assert!(kernels > 0.3 && scalar > 0.05, "kernels took {kernels}, and {scalar} had a limiter with none");
}

#[test]
fn applications_agree() {
    let alone = scenario(SMALL_COSTS, application());
    let [kernels, scalar, _] = shares(prop_oneof![alone, stack(application(), any_limiter(2))].boxed());
    assert!(kernels > 0.2 && scalar > 0.2, "kernels took {kernels}, and {scalar} had a limiter with none");
}

#[test]
fn limiters_that_share_no_request_agree() {
    let scenario = "duration = '20s'\n\
        traffic.a = { pattern = 'poisson', rate = '200/s', keys = 9, fields = { path = '1..4' } }\n\
        limiter.x = { algorithm = 'nginx', rate = ['2r/s', '5r/s'], burst = [0, 4], only = { path = '1' } }\n\
        limiter.y = { algorithm = 'token-bucket', capacity = [2, 5], refill_rate = '3/s', only = { path = '2' } }\n\
        limiter.z = { algorithm = 'fixed-window', limit = [3, 6], window = '1s', only = { path = ['2', '3'] } }\n\
        policy.p = ['y', 'x', 'z']";
    assert_eq!(compare(scenario), 1.0);
}

#[test]
fn the_zones_of_a_config_agree() {
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("nginx.conf");
    let text = "http { limit_req_zone $binary_remote_addr zone=a:1m rate=3r/s;
        limit_req_zone $binary_remote_addr zone=b:1m rate=40r/m; limit_req_zone $server_name zone=c:1m rate=9r/s;
        server { server_name x; location / { limit_req zone=a burst=4 nodelay; }
            location /1 { limit_req zone=b burst=2; limit_req zone=a burst=9 delay=1; }
            location /2 { limit_req zone=b burst=5 nodelay; }
            location /3 { limit_req zone=c burst=3; } } }";
    std::fs::write(&config, text).unwrap();
    let mut random = Seed::new(1).stream();
    let mut log = String::from("time_ms,ip,path\n");
    for request in 0..9000 {
        let keys = if request % 2 == 0 { 6 } else { 2000 };
        let (time, key) = (request * request / 200, random.below(keys));
        log += &format!("{time},10.0.{}.{},/{}\n", key / 256, key % 256, random.below(4));
    }
    let file = folder.path().join("log.csv");
    std::fs::write(&file, log).unwrap();
    let with = |values: &str| {
        compare_and_count(
            &format!(
                "traffic.a = {{ pattern = 'replay', file = {file:?}, time = 'time_ms', time_unit = 'ms' }}\n\
                 gateway.replicas = [1, 2]\npolicy.p = {{ config = {config:?}, {values} }}"
            ),
            Taken::default(),
        )
    };
    let kernels = Taken { kernels: 2, ..Taken::default() };
    assert_eq!(with("a = { rate = ['100r/m', '3r/s'], burst = [0, 3, 20] }, b-2 = { burst = [1, 7] }"), kernels);
    assert_eq!(with("c = { rate = ['1r/s', '20r/s'] }"), kernels);
    assert_eq!(with("b = { rate = ['1r/m', '4r/m'], burst = [0, 3] }"), kernels);
}

#[test]
fn nginx_drops_stale_keys() {
    let scenario = "duration = '2h'\ngateway.replicas = 2\n\
        traffic.a = { pattern = 'poisson', rate = '30/min', keys = 60, zipf = 0.5, burst = '1..6' }\n\
        limiter.x = { algorithm = 'nginx', rate = ['1r/m', '2r/m', '7r/m'], burst = [0, 1, 3, 6, 12], state = 'local' }";
    assert_eq!(compare(scenario), 1.0);
    let guard = "limiter.y = { algorithm = 'nginx', rate = '3r/m', burst = [2, 9], nodelay = true }";
    assert_eq!(compare(&format!("{scenario}\n{guard}\npolicy.p = ['y', 'x']")), 1.0);
}

#[test]
fn a_key_that_nginx_has_dropped_comes_back_with_no_debt() {
    let rejected = |other_key_at: &str| {
        let scenario = format!(
            "traffic.a = {{ pattern = 'explicit', at = {{ '0s' = 1, '61s' = 1 }} }}\n\
             traffic.b = {{ pattern = 'explicit', at = {{ '{other_key_at}' = 1 }} }}\n\
             limiter.x = {{ algorithm = 'nginx', rate = '1r/m' }}"
        );
        with_study(&scenario, |study| {
            let trace = study.first_trace(&study.settings[0]).unwrap();
            let system = study.scenario.system(&study.settings[0]).unwrap();
            lanes::run(Level::new(), &lanes::Layout::new(&trace, &system).unwrap(), &[&system]).unwrap()[0][0].rejected
        })
    };
    // The rate is rounded down, so the debt lasts 62.5 s.
    assert_eq!((rejected("59s"), rejected("60s")), (1, 0));
}

#[test]
fn lanes_take_the_last_capacity_that_fits_and_decline_the_next() {
    let with_capacity = |capacity: u64| {
        compare(&format!(
            "duration = '10s'\ntraffic.a = {{ pattern = 'poisson', rate = '50/s', keys = 3, cost = '1..4000000000' }}\n\
             limiter.x = {{ algorithm = 'token-bucket', capacity = [1, {capacity}], refill_rate = '1/s' }}"
        ))
    };
    assert_eq!(with_capacity(4_611_686_018), 1.0);
    assert_eq!(with_capacity(4_611_686_019), 0.0);
}

#[test]
fn states_are_reused_among_many_keys_that_come_and_go() {
    for limiter in [
        "algorithm = 'token-bucket', capacity = [1, 2, 4], refill_rate = ['2/s', '9/s']",
        "algorithm = 'token-bucket', capacity = [1, 2], refill_rate = ['2/s', '9/s'], queue = '600ms'",
        "algorithm = 'nginx', burst = [1, 3], rate = ['100r/m', '9r/s']",
        "algorithm = 'haproxy', limit = [1, 2, 4], window = ['101ms', '300ms']",
        "algorithm = 'fixed-window', limit = [1, 2, 4], window = ['100ms', '700ms'], align = 'first-request'",
        "algorithm = 'sliding-window-log', limit = [1, 2, 4], window = ['100ms', '300ms', '700ms']",
        "algorithm = 'sliding-window-counter', limit = [1, 2, 4], window = ['100ms', '700ms']",
    ] {
        let traffic = "pattern = 'poisson', rate = '600/s', keys = 3000, zipf = 0.5, burst = '1..5', within = '1s'";
        assert_eq!(
            compare(&format!("duration = '20s'\ntraffic.a = {{ {traffic} }}\nlimiter.x = {{ {limiter} }}")),
            1.0
        );
        let guard = "limiter.y = { algorithm = 'token-bucket', capacity = 50, refill_rate = '900/s', per = 'global' }";
        let stack = format!("limiter.x = {{ {limiter} }}\n{guard}\npolicy.p = ['x', 'y']");
        assert_eq!(compare(&format!("duration = '20s'\ntraffic.a = {{ {traffic} }}\n{stack}")), 1.0);
    }
}

#[test]
fn keys_that_only_just_reach_a_large_limit_are_refused() {
    for limiter in [
        "algorithm = 'token-bucket', capacity = [7, 15, 16, 31], refill_rate = ['1/1073741824ns', '3/s']",
        "algorithm = 'token-bucket', capacity = [7, 15, 16, 31], refill_rate = '4/s', refill_every = '2s'",
        "algorithm = 'nginx', burst = [6, 14, 15, 30], rate = ['7r/m', '100r/m', '4r/s'], nodelay = true",
        "algorithm = 'nginx', burst = 40, delay = [6, 14, 15, 30], rate = ['100r/m', '4r/s']",
        "algorithm = 'haproxy', limit = [7, 15, 16, 31], window = '2s', expire = ['700ms', '9s']",
        "algorithm = 'fixed-window', limit = [7, 15, 16, 31], window = ['1073741824ns', '4s']",
        "algorithm = 'sliding-window-log', limit = [7, 15, 16, 31], window = ['1073741824ns', '4s']",
        "algorithm = 'sliding-window-counter', limit = [7, 15, 16, 31], window = ['1073741824ns', '4s']",
    ] {
        let traffic = "pattern = 'poisson', rate = '9/s', keys = 60, zipf = 0.8, burst = '1..33'";
        for within in ["'0s'", "'3s'"] {
            let traffic = format!("{traffic}, within = {within}");
            let scenario = format!("duration = '60s'\ntraffic.a = {{ {traffic} }}\nlimiter.x = {{ {limiter} }}");
            assert_eq!(compare(&scenario), 1.0);
        }
    }
}

#[test]
fn a_load_past_16_bits_is_counted_in_full() {
    let scenario = "traffic.a = { pattern = 'explicit', at = { '0s' = 65535, '1ms' = 2, '2s' = 70000 } }\n\
                    limiter.x = { algorithm = 'fixed-window', limit = [65535, 65536, 100000], window = '1s' }";
    assert_eq!(compare(scenario), 1.0);
}
