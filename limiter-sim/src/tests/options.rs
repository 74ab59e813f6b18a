//! Workers, costs and shared state: random systems with all of them, and the settings that must agree.

use super::engine::{history, with_run};
use super::plain_engine::{self, History};
use super::scenarios::{Text, bucket, lines, maybe, one_of, text, window, with_study};
use super::seeded;
use crate::model::amount::Amount;
use crate::run::engine::{Draw, Try};
use crate::traffic::trace::Trace;
use crate::traffic::{Origin, Pool};
use limiter_core::{Decision, Span, Time};
use proptest::prelude::*;
use std::cell::RefCell;

const FIELDS: &str = "fields = { tokens = '0..6', tenant = '1..3' }";

/// It has no warm-up, which a quick batch would not outlast.
fn top() -> Text {
    (0..1000u32).prop_map(|seed| format!("seed = {seed}\nduration = '4s'")).boxed()
}

fn workers() -> Text {
    let pace = one_of(&[
        "think = '100ms'",
        "think = { mean = '150ms' }",
        "think = '10ms'\nend = '2s'",
        "requests = 150",
        "requests = 40\nthink = '0s..100ms'\nstart = '500ms'",
    ]);
    let count = one_of(&["workers = 1", "workers = 3", "workers = 8"]);
    lines(vec![text("pattern = 'workers'"), count, pace, maybe(&["each_key = true"]), text(FIELDS)])
}

fn client() -> Text {
    let retries = maybe(&[
        "retry = { attempts = 3, backoff = '100ms', jitter = 'none' }",
        "retry = { attempts = 2 }",
        "retry = { attempts = 3, backoff = '300ms', retry_after = 'instead' }",
        "retry = { attempts = 4, backoff = '50ms', budget = { capacity = 3, earn = 0.5 } }",
        "retry = { attempts = 3, jitter = 'none', budget = { capacity = 8, earn = 0.1 } }",
    ]);
    lines(vec![retries, maybe(&["timeout = '100ms'", "timeout = '400ms'"])])
}

fn source(name: &str, pattern: Text) -> Text {
    lines(vec![text(format!("[traffic.{name}]")), pattern, client()])
}

fn any_pattern() -> Text {
    let generated = lines(vec![
        one_of(&["pattern = 'poisson'\nrate = '60/s'", "pattern = 'uniform'\nrate = '20/s'\nburst = 3"]),
        maybe(&["keys = 3", "keys = 2\nkey_prefix = 'a'"]),
        text(FIELDS),
    ]);
    let costs = maybe(&["cost = 2", "cost = '0..6'", "cost = { mean = 3 }"]);
    let made_up = lines(vec![prop_oneof![workers(), generated].boxed(), costs]);
    prop_oneof![4 => made_up, 1 => text("pattern = 'replay'\nfile = 'fine-1.csv'")].boxed()
}

/// A rule that can be amended, without a queue that rules out `sync`.
fn amendable() -> Text {
    let special = one_of(&[
        "algorithm = 'leaky-bucket'\nrefill_rate = '30/s'\nqueue = '300ms'",
        "algorithm = 'token-bucket'\ncapacity = 8\nrefill_rate = '30/s'\nqueue = '300ms'",
        "algorithm = 'token-bucket'\ncapacity = 3\nrefill_rate = '40/s'\noverdraft = true",
        "algorithm = 'sliding-window-log'\nlimit = 12\nwindow = '300ms'",
        "algorithm = 'concurrency'\nlimit = 6",
    ]);
    prop_oneof![bucket(1), window(1), special].boxed()
}

fn queued_window() -> Text {
    lines(vec![
        text("algorithm = 'fixed-window'\nlimit = 8\nwindow = '200ms'\nqueue = '500ms'"),
        maybe(&["align = 'first-request'", "count_rejected = true"]),
    ])
}

fn charges() -> Text {
    lines(vec![
        maybe(&["per = 'global'", "per = 'tenant'"]),
        maybe(&["charge = 'cost'", "charge = 'tokens'", "charge = '0.5 * tokens + cost + 1'"]),
        maybe(&["block = '250ms'", ""]),
    ])
}

const RESERVES: &[&str] = &["reserve = 4", "reserve = 'request'", "reserve = '2 * tokens'"];

/// A rule that can `sync`, perhaps with a reservation if it has no queue.
fn reserving() -> Text {
    let join =
        |(rule, reserve): (String, String)| if rule.contains("queue") { rule } else { format!("{rule}\n{reserve}") };
    (amendable(), maybe(RESERVES)).prop_map(join).boxed()
}

fn queued() -> Text {
    let bucket = lines(vec![
        one_of(&["algorithm = 'token-bucket'\ncapacity = 8", "algorithm = 'token-bucket'\ncapacity = 14\ninitial = 3"]),
        one_of(&["refill_rate = '30/s'", "refill_rate = '70/s'", "refill_rate = '0/s'"]),
        one_of(&["queue = '100ms'", "queue = '300ms'", "queue = '2s'"]),
        maybe(&["refill_every = '200ms'", "overdraft = true"]),
    ]);
    let leaky = text("algorithm = 'leaky-bucket'\nrefill_rate = '60/s'\nqueue = '300ms'");
    prop_oneof![3 => bucket, 2 => queued_window(), 1 => leaky].boxed()
}

const FALLBACKS: &[&str] = &["when_down = 'closed'", "when_down = 'local'", "when_down = 'split'"];

/// Only a limiter that `may_have_lines` keeps tries waiting for a place.
fn limiter(name: &str, may_have_lines: bool) -> Text {
    let syncs = maybe(&["sync = '60ms'", "sync = '500ms'"]);
    let moving = one_of(&[
        "algorithm = 'aimd'\nmin = 1\ninitial = 3\nmax = 12\ntimeout = '150ms'",
        "algorithm = 'gradient'\nmin = 2\nmax = 12\nqueue_size = 1\nlong_window = 20",
    ]);
    let capped = lines(vec![
        prop_oneof![moving, one_of(&["algorithm = 'concurrency'\nlimit = 2", "algorithm = 'concurrency'\nlimit = 7"])]
            .boxed(),
        text(if may_have_lines { "queue = '200ms'" } else { "" }),
        maybe(&["state = 'local'", "state = 'shared'\nwhen_down = 'local'"]),
    ]);
    let rule = prop_oneof![
        4 => lines(vec![reserving(), syncs, maybe(FALLBACKS)]),
        1 => lines(vec![queued_window(), maybe(FALLBACKS)]),
        4 => lines(vec![queued(), one_of(RESERVES), maybe(FALLBACKS)]),
        3 => capped,
        1 => text("algorithm = 'nginx'\nrate = '20r/s'\nburst = 6\ndelay = 2"),
    ];
    lines(vec![text(format!("[limiter.{name}]")), rule.boxed(), charges()])
}

fn backend() -> Text {
    lines(vec![
        one_of(&[
            "[backend]\nservice_time = '50ms'",
            "[backend]\nservice_time = '0s'",
            "[backend]\nworkers = 3\nqueue = 4\nservice_time = { mean = '40ms' }",
            "[backend]\nworkers = 5\nservice_time = '10ms + 20ms * tokens'",
        ]),
        maybe(&["errors = '30%'", "slowdown = { 1 = 1, 4 = 2, 8 = 6 }"]),
        maybe(&[
            "during = { '1s..2s' = { workers = 0 } }",
            "during = { '0s..500ms' = { errors = '100%' }, '500ms..3s' = { workers = 1, queue = 1 } }",
        ]),
    ])
}

fn surroundings(first_pattern: Text) -> Text {
    let gateway = lines(vec![
        one_of(&["[gateway]", "[gateway]\nreplicas = 3", "[gateway]\nreplicas = 2\nroute = 'round-robin'"]),
        maybe(&["store_down = '1s..2500ms'"]),
        maybe(&["", "store_delay = '10ms'", "store_delay = '0s..50ms'"]),
    ]);
    let second = prop_oneof![text(""), source("b", any_pattern())].boxed();
    lines(vec![top(), source("a", first_pattern), second, gateway, backend()])
}

fn system_of(first_pattern: Text) -> Text {
    let policy = one_of(&[
        "[policy]\np = ['x']",
        "[policy]\np = ['y', 'x']",
        "[policy]\np = [['x'], ['z']]",
        "[policy]\np = [['x', 'y'], ['z']]",
        "[policy]\np = [['y'], ['z'], ['x']]",
    ]);
    lines(vec![surroundings(first_pattern), limiter("x", true), limiter("y", false), limiter("z", true), policy])
}

pub(super) fn system_with_options() -> Text {
    system_of(any_pattern())
}

fn history_of(scenario: &str) -> Vec<History> {
    let histories = RefCell::new(Vec::new());
    with_run(scenario, |trace, system, _| histories.borrow_mut().push(history(trace, system)));
    histories.into_inner()
}

/// The same with the decisions in the order of sending, as one that waits for a reservation is told when it is over.
fn outcome_of(scenario: &str) -> Vec<History> {
    let mut histories = history_of(scenario);
    histories.iter_mut().for_each(|history| history.decisions.sort_by_key(|decision| decision.0));
    histories
}

/// When workers would send, given when the requests of `own` ended. A trace's times must be just these.
fn times_due(trace: &Trace, pool: &Pool, count: u64, own: &[usize], finished: &[Time]) -> Vec<Time> {
    let think = |think: Amount<Span>, request: usize| {
        let first = Try { sent: Time::ZERO, request: request as u32, earlier: 0, throttled: false };
        think.draw(&mut first.seed(trace, Draw::Think))
    };
    let later = own.iter().map(|&request| finished[request] + think(pool.workers.think, request));
    let mut times: Vec<_> = (0..count).map(|_| pool.start).chain(later).filter(|&time| Some(time) < pool.end).collect();
    times.sort();
    times
}

#[test]
fn each_outage_of_a_longer_run_starts_a_fresh_limiter() {
    let released = |down: &str| {
        let scenario = format!(
            "duration = '10s'\ntraffic.a = {{ pattern = 'uniform', rate = '10/s' }}\ngateway.store_down = '{down}'\n\
             limiter.x = {{ algorithm = 'token-bucket', capacity = 5, refill_rate = '0/s', when_down = 'local' }}"
        );
        with_study(&scenario, |study| {
            let setting = &study.settings[0];
            let trace = study.trace(setting, study.unknowns().unwrap().longer_trials(1..2)[0]).unwrap();
            history(&trace, &study.scenario.system(setting).unwrap()).releases.len()
        })
    };
    assert_eq!(released("2s..4s"), 5 + 10 * 5);
    assert_eq!(released("0s..10s"), 5, "a store that is always down has one outage");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn each_worker_sends_when_its_last_request_has_ended(scenario in system_of(workers())) {
        with_study(&scenario, |study| {
            let setting = &study.settings[0];
            let (trace, system) = (study.first_trace(setting).unwrap(), study.scenario.system(setting).unwrap());
            let traffic = study.scenario.traffic(setting, &study.survey.wanted).unwrap();
            let prepared = traffic.prepare(&crate::traffic::Logs::new(&|_, _, _| {}, false)).unwrap();
            let (finished, requests) = (plain_engine::run(&trace, &system).1, &trace.requests);
            for pool in prepared.pools() {
                let own: Vec<_> = (0..requests.len()).filter(|&request| requests.source(request) == pool.place).collect();
                let sent = |own: &[usize]| own.iter().map(|&request| requests.time(request)).collect::<Vec<_>>();
                let mut due = times_due(&trace, &pool, pool.workers.count, &own, &finished);
                due.truncate(pool.workers.requests.map_or(usize::MAX, |most| most as usize));
                assert_eq!(sent(&own), due);
                if pool.workers.requests.is_none_or(|all| all == own.len() as u64) {
                    assert_eq!(trace.sources[pool.place].finished, own.iter().map(|&request| finished[request]).max());
                }
                let has_own_keys = matches!(&pool.source.origin, Origin::Workers(_, senders) if senders.each_key);
                for key in (0..requests.keys.names.len() as u32).filter(|_| has_own_keys) {
                    let own: Vec<_> = own.iter().copied().filter(|&request| requests.keys.id(request) == key).collect();
                    assert!(times_due(&trace, &pool, 1, &own, &finished).starts_with(&sent(&own)));
                }
            }
        });
    }

    #[test]
    fn a_reservation_equal_to_the_charge_changes_nothing(
        around in surroundings(any_pattern()),
        rule in prop_oneof![amendable(), queued()],
        other in limiter("y", true),
        policy in one_of(&["['x']", "[['x'], ['y']]", "[['y'], ['x']]"]),
    ) {
        let scenario = format!("{around}\n{other}\n[policy]\np = {policy}\n[limiter.x]\n{rule}\ncharge = '2 * tokens'");
        assert!(outcome_of(&scenario) == outcome_of(&format!("{scenario}\nreserve = 'tokens + tokens'")));
    }

    #[test]
    fn a_queue_for_reservations_keeps_its_order_and_its_longest_wait(
        traffic in lines(vec![top(), source("a", any_pattern()), backend()]),
        rule in lines(vec![queued(), one_of(RESERVES)]),
    ) {
        with_run(&format!("{traffic}\n[limiter.x]\n{rule}\ncharge = 'cost'\nper = 'global'"), |trace, system, _| {
            let longest = system.limiters[0].model.longest_hold() + system.limiters[0].longest_wait();
            let admitted = history(trace, system).decisions.into_iter().filter(|each| each.2.is_admitted());
            let admitted: Vec<_> = admitted.map(|(attempt, _, decision, _)| (attempt.sent, decision)).collect();
            assert!(admitted.is_sorted_by_key(|&(sent, _)| sent));
            assert!(!admitted.iter().any(|each| matches!(each.1, Decision::Hold(hold) if hold > longest)));
        });
    }

    /// No two tries meet at one instant, since no store could tell either of the other.
    #[test]
    fn a_tiny_sync_is_shared(seed in 0..1000u32, rule in reserving(), replicas in 1..6u32) {
        let scenario = format!(
            "seed = {seed}\nduration = '4s'\ngateway.replicas = {replicas}\nbackend.service_time = {{ mean = '50ms' }}\n\
             [traffic.a]\npattern = 'poisson'\nrate = '100/s'\nkeys = 2\n{FIELDS}\n\
             [limiter.x]\n{rule}\ncharge = 'tokens'"
        );
        assert!(history_of(&scenario) == history_of(&format!("{scenario}\nsync = '1ns'")));
    }

    #[test]
    fn a_sync_that_never_comes_is_local(
        traffic in lines(vec![top(), source("a", any_pattern()), backend()]),
        limiter in lines(vec![reserving(), charges()]),
    ) {
        let scenario = format!("{traffic}\n[gateway]\nreplicas = 3\n[limiter.x]\n{limiter}");
        let [never, local] = ["sync = '10000d'", "state = 'local'"].map(|line| history_of(&format!("{scenario}\n{line}")));
        assert!(never == local);
    }
}
