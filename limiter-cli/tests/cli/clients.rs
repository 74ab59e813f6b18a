//! Workers, charges and shared state, in worked examples and in mistakes.

use crate::support::{Sandbox, column, squeezed};

const BURST: &str = "traffic.a = { pattern = 'explicit', at = { '0s' = 4 }, fields = { n = 3, path = '/' } }\n";
const BUCKET: &str = "[limiter.x]\nalgorithm = 'token-bucket'\ncapacity = 10\nrefill_rate = '1/s'\n";

/// These columns of each row.
fn results(scenario: &str, names: &[&str]) -> Vec<String> {
    let rows = Sandbox::new().summary(scenario, &[]);
    rows.iter().map(|row| names.iter().map(|&name| &*row[name]).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn a_request_waits_for_a_place_only_so_long() {
    let scenario = "limiter.x = { algorithm = 'concurrency', limit = 1, queue = '2s' }\nbackend.service_time = '1s'";
    assert_eq!(results(&format!("{BURST}{scenario}"), &["accepted", "wait_max"]), ["3 2"]);
}

#[test]
fn a_settlement_moves_the_release_of_those_that_wait() {
    let waits = |cost: u64, rule: &str| {
        let traffic = format!("traffic.a = {{ pattern = 'explicit', at = {{ '0s' = 5 }}, cost = {cost} }}");
        let scenario = format!("{traffic}\nbackend.service_time = '1s'\n[limiter.x]\nreserve = 40\n{rule}");
        results(&scenario, &["accepted", "wait_max"])
    };
    // Two fit at once. Each pair gives back 78 a second later, where the refill alone would take 30 s a request.
    let bucket = "algorithm = 'token-bucket'\ncapacity = 90\nrefill_rate = '1/s'\nqueue = ['10s', '1500ms']";
    assert_eq!(waits(1, bucket), ["5 2", "4 1"]);
    assert_eq!(waits(1, "algorithm = 'fixed-window'\nlimit = 90\nwindow = '1m'\nqueue = '10s'"), ["5 2"]);
    // The third would go at 30 s, but the first two turn out to cost 10 more each. So does the third, before the fourth.
    let bucket = "algorithm = 'token-bucket'\ncapacity = 90\nrefill_rate = '1/s'\nqueue = ['49s', '50s', '100s']";
    assert_eq!(waits(50, bucket), ["2 0", "3 50", "4 100"]);
}

#[test]
fn a_request_that_a_refund_makes_room_for_is_not_refused() {
    // The refund comes after the bucket has filled and been emptied again.
    let scenario = "traffic.early = { pattern = 'explicit', at = { '0s' = 2 }, cost = 1 }\n\
                    traffic.late = { pattern = 'explicit', at = { '100s' = 3 }, cost = 50 }\n\
                    backend.service_time = '110s'\n[limiter.x]\nalgorithm = 'token-bucket'\ncapacity = 100\n\
                    refill_rate = '1/s'\nper = 'global'\nreserve = 50\nqueue = ['9s', '10s', '20s', '60s']";
    let rows = Sandbox::new().summary(scenario, &[]);
    assert_eq!(column(&rows, "accepted"), ["4", "5", "5", "5"]);
    assert_eq!(column(&rows, "wait_max"), ["0", "10", "10", "10"]);
}

#[test]
fn only_the_last_of_several_queues_is_kept_to_exactly() {
    let scenario = |policy: &str| {
        format!(
            "traffic.a = {{ pattern = 'explicit', at = {{ '0s' = 200 }}, cost = 100 }}\nbackend.service_time = '20s'\n\
             policy.p = [{policy}, ['provider']]\n[limiter]\n\
             tokens = {{ algorithm = 'token-bucket', capacity = 10000, refill_rate = '10000/min', reserve = 1000, queue = '1h' }}\n\
             pace = {{ algorithm = 'token-bucket', capacity = 1, refill_rate = '1/s', charge = 'request', queue = '1h' }}\n\
             provider = {{ algorithm = 'token-bucket', capacity = 1, refill_rate = '1/s', charge = 'request' }}"
        )
    };
    for (policy, is_trapped) in [("['tokens', 'pace']", true), ("['tokens'], ['pace']", false)] {
        assert_eq!(results(&scenario(policy), &["rejected"]) != ["0"], is_trapped);
        let text = squeezed(&Sandbox::new().write("s.toml", scenario(policy)).ok(&["run", "s.toml"]));
        assert_eq!(text.contains("`tokens` and `pace` each hold a request by themselves"), is_trapped, "{text}");
    }
}

#[test]
fn a_sum_has_columns_of_what_was_charged_for_it() {
    let scenario = "traffic.a = { pattern = 'explicit', at = { '0s' = 4, '1m' = 1 }, fields = { n = 3 } }\n";
    let scenario = format!("{scenario}backend.service_time = '1s'\n{BUCKET}charge = ['n', 'request']\nreserve = 5");
    assert_eq!(results(&scenario, &["accepted", "x.charged", "x.peak"]), ["3 9 6", "3  "]);
    assert!(!Sandbox::new().summary(&scenario, &[])[0].contains_key("cost"));
}

#[test]
fn the_store_delays_only_what_is_shared_and_not_synced() {
    let scenario =
        format!("{BURST}gateway.store_delay = '5ms'\n{BUCKET}state = ['shared', 'local']\nsync = ['0s', '1s']");
    assert_eq!(results(&scenario, &["wait_max"]), ["0.005", "0", "0", "0"]);
}

#[test]
fn a_service_time_can_be_a_sum_a_slowdown_or_what_was_logged() {
    let slowest = |backend| results(&format!("{BURST}{BUCKET}[backend]\n{backend}"), &["latency_p99"]);
    assert_eq!(slowest("service_time = '500ms + 20ms * n'"), ["0.56"]);
    assert_eq!(slowest("service_time = '1s'\nslowdown = { 2 = 1, 6 = 4 }"), ["2.5"]);
    assert_eq!(slowest("service_time = '1s'\nduring = { '0s..3s' = { workers = 0 } }"), ["4"]);
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "time,took_ms\n2024-05-01T12:00:01.500Z,250\n2024-05-01T12:00:03.100Z,1750\n");
    let traffic = "traffic.a = { pattern = 'replay', file = 'a.csv', response_time = 'took_ms' }";
    let rows = sandbox.summary(&format!("{traffic}\nbackend.service_time = 'logged'\n{BUCKET}"), &[]);
    assert_eq!([&rows[0]["latency_p50"], &rows[0]["latency_p99"]], ["0.25", "1.75"]);
}

#[test]
fn a_limiters_wait_can_replace_the_backoff() {
    let scenario = "[traffic.a]\npattern = 'explicit'\nat = { '0s' = 11 }\n\
                    retry = { attempts = 2, backoff = '5s', jitter = 'none', retry_after = [true, 'instead'] }\n";
    assert_eq!(results(&format!("{scenario}{BUCKET}"), &["wait_max"]), ["5", "1"]);
}

#[test]
fn workers_have_decisions_keys_stretches_and_a_timeline() {
    let scenario = "duration = '10s'\nrequire.rejected = '<= 2 in any 1s'\n\
                    traffic.a = { pattern = 'workers', workers = 3, each_key = true, think = '1s' }\n\
                    limiter.x = { algorithm = 'fixed-window', limit = 1, window = '1s', per = 'global' }";
    let sandbox = Sandbox::new();
    let rows = sandbox.summary(scenario, &["--decisions"]);
    assert_eq!(["requests", "rejected", "finished", "passes"].map(|name| &*rows[0][name]), ["30", "20", "9", "true"]);
    assert_eq!(sandbox.table("results/s/decisions.csv").len(), 30);
    assert_eq!(column(&sandbox.table("results/s/keys.csv"), "key"), ["a-2", "a-3"]);
    let timeline = sandbox.table("results/s/timeline.csv");
    let total = |name| column(&timeline, name).iter().map(|count| count.parse::<u64>().unwrap()).sum::<u64>();
    assert_eq!(["sent", "refused", "served"].map(total), [30, 20, 10]);
}

#[test]
fn a_batch_that_is_cut_short_has_not_finished() {
    let scenario = "duration = '10s'\ntraffic.a = { pattern = 'workers', workers = 1, requests = [5, 50] }\n\
                    limiter.x.algorithm = 'unlimited'\nbackend.service_time = '1s'";
    assert_eq!(results(scenario, &["requests", "finished"]), ["5 5", "10 "]);
}

#[test]
fn a_row_of_a_variable_can_be_set_and_recommended() {
    let scenario = format!(
        "{BURST}require.rejected = '== 0'\nvars.tier = {{ s = {{ n = 2 }}, m = {{ n = 6 }}, l = {{ n = 20 }} }}\n\
         limiter.x = {{ algorithm = 'fixed-window', limit = '{{tier.n}}', window = '1s' }}"
    );
    let sandbox = Sandbox::new();
    assert_eq!(column(&sandbox.summary(&scenario, &["--set", "tier=m,l"]), "tier"), ["m", "l"]);
    assert!(sandbox.refused(&["run", "s.toml", "--set", "tier=xl"]).contains("is not a row"));
    sandbox.ok(&["recommend", "s.toml", "--no-charts"]);
    sandbox.ok(&["run", "results/s/recommended.toml", "--no-charts"]);
    assert_eq!(column(&sandbox.table("results/recommended/summary.csv"), "tier"), ["m"]);
}

#[test]
fn an_option_that_no_export_has_is_refused_by_name() {
    for option in
        ["reserve = 4", "charge = 'n'", "overdraft = true", "block = '1s'", "sync = '1s'", "when_down = 'closed'"]
    {
        let sandbox = Sandbox::new();
        let output =
            sandbox.write("s.toml", format!("{BURST}{BUCKET}{option}")).run(&["export", "s.toml", "--to", "go-rate"]);
        let field = option.split(' ').next().unwrap();
        assert!(output.code != 0 && output.stderr.contains(&format!("the `{field}` of `x`")), "{output:?}");
    }
}

#[test]
fn a_refund_does_not_reach_a_store_that_is_down() {
    let scenario = "traffic.a = { pattern = 'explicit', at = { '0s' = 2, '6s' = 20 } }\ngateway.store_down = '2s..5s'\n\
                    limiter.x = { algorithm = 'token-bucket', capacity = 100, refill_rate = '0/s', reserve = 50 }\n\
                    backend.service_time = ['1s', '3s']";
    assert_eq!(results(scenario, &["accepted"]), ["3", "2"]);
}

#[test]
fn what_a_store_lets_through_is_said_only_where_a_mean_is_true() {
    let said = |traffic: &str, limiter: &str| {
        let scenario = format!(
            "duration = '2m'\ngateway = {{ replicas = 4, store_down = '30s..50s' }}\n{traffic}\n\
             limiter.x = {{ algorithm = 'fixed-window', {limiter} }}"
        );
        squeezed(&Sandbox::new().write("s.toml", scenario).ok(&["run", "s.toml", "--no-charts"]))
    };
    let (steady, limit) = ("traffic.a = { pattern = 'uniform', rate = '100/s' }", "limit = 10, window = '1s'");
    let text = said(steady, limit);
    assert!(text.contains("10 a second (100% of the limit)") && text.contains("100 a second (1,000% of"), "{text}");
    let text = said(&steady.replace(" }", ", cost = 5 }"), limit);
    assert!(text.contains("they let through a cost of 500 a second"), "{text}");
    let text = said(steady, "limit = 600, window = '1m'");
    assert!(text.contains("With the store down") && !text.contains("of the limit"), "{text}");
    for text in [
        said("traffic.a = { pattern = 'explicit', at = { '0s' = 1, '40s' = 1000, '59s' = 1 } }", limit),
        said(&format!("{steady}\n{}", steady.replace(".a", ".b")), &format!("{limit}, only = {{ source = 'a' }}")),
        said(steady, &format!("{limit}, queue = '20s'")),
    ] {
        assert!(!text.contains("With the store"), "{text}");
    }
}

#[test]
fn each_mistake_is_named() {
    let workers = "traffic.a = { pattern = 'workers', workers = 2 }\n";
    let retrying = "traffic.a = { pattern = 'workers', workers = 2, retry = { attempts = 1000, backoff = '0s' } }\n";
    let batch = "traffic.a = { pattern = 'workers', workers = 2, requests = 20, think = '1s' }\n";
    for (traffic, rest, cause) in [
        (&*format!("duration = '1m'\n{workers}"), "", "could loop for ever at 0s"),
        (workers, "", "nothing says when the workers of `a` stop"),
        (BURST, "charge = 'path'", "`path` is not a number"),
        (BURST, "charge = 'm'", "`m` is not a field"),
        (BURST, "reserve = 'pth'", "did you mean `path`?"),
        (BURST, "charge = 'n'\n[require]\nx.peak = '<= 5'", "`x` is a limiter"),
        (BURST, "charge = 'n * n'", "is not a sum of fields"),
        (BURST, "state = 'local'\nsync = '1s'", "whose state is in a store"),
        (BURST, "[gateway]\nstore_down = '50s..20s'", "does not end after it starts"),
        (BURST, "[backend]\nservice_time = 'logged'", "no log is replayed"),
        (BURST, "[backend]\nservice_time = '1s'\nerrors = 30", "is not a share"),
        (BURST, "[backend]\nservice_time = '1s'\nduring = { '0s..2s' = {}, '1s..3s' = {} }", "overlaps"),
        (BURST, "reserve = 4\nqueue = '1m'\nsync = '1s'", "cannot share a `queue`"),
        (BURST, "[gateway]\nstore_down = '20s..30s'", "goes down at 20s, when the traffic is over"),
        (&*format!("duration = '1m'\n{retrying}"), "", "could loop for ever at 0s"),
        (&*format!("warmup = '1s'\nrequire.finished = '<= 1m'\n{batch}"), "", "in the warm-up is not counted"),
        (BURST, "[require]\nfinished = '<= 1s'", "is about workers"),
        (BURST, "[vars.tier]\ns = { a = 1 }\nl = { b = 1 }", "`s` has no `b`"),
    ] {
        let error = Sandbox::new().write("s.toml", format!("{traffic}{BUCKET}{rest}")).refused(&["run", "s.toml"]);
        assert!(
            squeezed(&error).contains(cause) && error.contains("--> s.toml:") && error.contains("help:"),
            "{error}"
        );
    }
}

#[test]
fn replicas_do_not_sync_while_the_store_is_down() {
    // They are due at 0, 5, 10, 15 and 20 s, so at 22 s each knows only of its own five.
    let scenario = "traffic.a = { pattern = 'explicit', at = { '6s' = 10, '22s' = 10, '41s' = 10 } }\n\
        limiter.x = { algorithm = 'fixed-window', limit = 10, window = '1m', sync = '10s', when_down = 'closed' }\n\
        gateway = { replicas = 2, route = 'round-robin', store_down = ['7s..21s', '7s..8s'] }";
    assert_eq!(results(scenario, &["accepted"]), ["20", "10"]);
}
