//! The work that is timed.

use crate::logs::Format;

pub(crate) struct Case {
    pub name: String,
    pub unit: &'static str,
    pub scenario: String,
    pub log: Option<Format>,
    pub options: &'static [&'static str],
    pub seeds: u32,
    /// 1 if no setting meets its requirement.
    pub exit_code: i32,
}

const ONE_KEY: &str = "pattern = 'poisson'\nrate = '1000/s'";
const KEYED: &str = "pattern = 'poisson'\nrate = '1000/s'\nkeys = 50000\nzipf = 1";
const REPLAY: &str = "pattern = 'replay'\nfile = 'log'";
const UNLIMITED: &str = "algorithm = 'unlimited'";

fn range(count: u64, step: u64, unit: &str) -> String {
    format!("{{ from = '{step}{unit}', to = '{}{unit}', step = '{step}{unit}' }}", count * step)
}

fn buckets(capacities: u64, rates: u64, rate_step: u64) -> String {
    format!(
        "algorithm = 'token-bucket'\ncapacity = {}\nrefill_rate = {}",
        range(capacities, 2, ""),
        range(rates, rate_step, "/s")
    )
}

fn windows(algorithm: &str, limits: u64, limit_step: u64, lengths: u64) -> String {
    format!(
        "algorithm = '{algorithm}'\nlimit = {}\nwindow = {}",
        range(limits, limit_step, ""),
        range(lengths, 250, "ms")
    )
}

fn nginx(bursts: u64, rates: u64) -> String {
    let rates: Vec<_> = (1..=rates).map(|rate| format!("{rate}r/s")).collect();
    format!("algorithm = 'nginx'\nburst = {}\nrate = {rates:?}", range(bursts, 1, ""))
}

fn case(name: &str, duration_millis: u64, traffic: &str, limiter: &str) -> Case {
    let scenario = format!("duration = '{duration_millis}ms'\n[traffic.a]\n{traffic}\n[limiter.x]\n{limiter}\n");
    Case { name: name.into(), unit: "try", scenario, log: None, options: &["--no-charts"], seeds: 1, exit_code: 0 }
}

/// Traffic comes at 1,000 a second, so `requests` is also its duration in milliseconds.
pub(crate) fn all(requests: u64) -> Vec<Case> {
    let sweep = |name: &str, traffic: &str, limiter: &str| case(name, requests, traffic, limiter);
    let making = |name: &str, traffic: &str| Case {
        unit: "request",
        ..case(&format!("Making traffic: {name}"), 10 * requests, traffic, UNLIMITED)
    };
    let reading = |name: &str, format, fields: &str| Case {
        unit: "line",
        log: Some(format),
        ..sweep(&format!("Reading {name}"), &format!("{REPLAY}\n{fields}"), UNLIMITED)
    };
    let (few, seeded) = (buckets(4, 4, 4), sweep("Buckets, 8 × 8, keyed, 16 seeds", KEYED, &buckets(8, 8, 4)));
    let worst = sweep("The worst minute, 8 × 8, keyed", KEYED, &buckets(8, 8, 4));
    let retrying = "pattern = 'poisson'\nrate = '1000/s'\nretry = { attempts = 4, backoff = '1s' }";
    vec![
        sweep("Buckets, 64 × 64, one key", ONE_KEY, &buckets(64, 64, 20)),
        sweep("Buckets, 1 × 4,096, one key", ONE_KEY, &buckets(1, 4096, 1)),
        sweep("Buckets, 4,096 × 1, one key", ONE_KEY, &buckets(4096, 1, 900)),
        sweep("Buckets, 64 × 64, keyed", KEYED, &buckets(64, 64, 1)),
        sweep("Buckets, 64 × 64, a million keys", &format!("{ONE_KEY}\nkeys = 1000000"), &buckets(64, 64, 1)),
        sweep("Buckets, 64 × 64, keyed, with costs", &format!("{KEYED}\ncost = '1..5'"), &buckets(64, 64, 1)),
        Case { scenario: format!("seeds = 16\n{}", seeded.scenario), seeds: 16, ..seeded },
        sweep("Fixed windows, 64 × 16, one key", ONE_KEY, &windows("fixed-window", 64, 25, 16)),
        sweep("Sliding logs, 64 × 16, one key", ONE_KEY, &windows("sliding-window-log", 64, 25, 16)),
        sweep("Sliding counters, 64 × 16, one key", ONE_KEY, &windows("sliding-window-counter", 64, 25, 16)),
        sweep("Sliding counters, 64 × 16, keyed", KEYED, &windows("sliding-window-counter", 64, 2, 16)),
        sweep("Retries with jitter, 2 × 4, one key", retrying, &buckets(2, 4, 300)),
        sweep("nginx, 64 × 32, keyed", KEYED, &format!("{}\nnodelay = true", nginx(64, 32))),
        sweep("nginx with holds, 16 × 16, keyed", KEYED, &nginx(16, 16)),
        sweep("HAProxy, 64 × 16, keyed", KEYED, &windows("haproxy", 64, 2, 16)),
        sweep(
            "A stack, 64 × 16, keyed",
            KEYED,
            &format!(
                "{}\n[limiter.y]\nalgorithm = 'token-bucket'\ncapacity = 200\nrefill_rate = '900/s'\nper = 'global'\n[policy]\nboth = ['x', 'y']",
                buckets(64, 16, 1)
            ),
        ),
        sweep(
            "A stack with a queue, 4 × 4, keyed",
            KEYED,
            &format!(
                "{few}\n[limiter.y]\nalgorithm = 'leaky-bucket'\nrefill_rate = '900/s'\nqueue = '1s'\nper = 'global'\n[policy]\nboth = ['x', 'y']"
            ),
        ),
        sweep(
            "Six replicas, 64 × 16, keyed",
            KEYED,
            &format!("{}\nstate = 'local'\n[gateway]\nreplicas = 6", buckets(64, 16, 1)),
        ),
        sweep(
            "A backend, 4 × 4, keyed",
            KEYED,
            &format!(
                "{few}\n[backend]\nworkers = 32\nqueue = 100\nservice_time = {{ median = '20ms', p99 = '200ms' }}"
            ),
        ),
        Case {
            scenario: format!("seeds = 1\nrequire.rejected = '== 0 in any 1m'\n{}", worst.scenario),
            exit_code: 1,
            ..worst
        },
        Case { options: &["--no-charts", "--decisions"], ..sweep("Writing decisions.csv", KEYED, &buckets(1, 1, 4)) },
        Case { options: &[], ..sweep("Buckets, 64 × 64, keyed, with charts", KEYED, &buckets(64, 64, 1)) },
        making("Poisson", ONE_KEY),
        making("keyed", KEYED),
        reading("CSV", Format::Csv, ""),
        reading("a combined log, as stamped", Format::Combined, "spread = '0s'"),
        reading("a combined log, three ways", Format::Combined, ""),
        reading("JSON Lines", Format::Json, ""),
    ]
}

/// A long log with whole-second stamps, out of order, so that it is sorted and read three ways.
pub(crate) fn scale() -> Case {
    Case { log: Some(Format::Shuffled), options: &[], ..case("scale", 1, REPLAY, &buckets(16, 16, 1)) }
}
