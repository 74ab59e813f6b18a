//! What is said of a setting, and the exit code that goes with it.

use crate::support::{Sandbox, column, squeezed};

/// The exit code, and what was printed.
fn outcome(sandbox: &Sandbox, command: &str, scenario: &str) -> (i32, String) {
    let output = sandbox.write("s.toml", scenario).run(&[command, "s.toml", "--no-charts"]);
    (output.code, squeezed(&(output.stdout + &output.stderr)))
}

#[track_caller]
fn assert_says(command: &str, scenario: &str, code: i32, phrases: &[&str]) {
    let (found, text) = outcome(&Sandbox::new(), command, scenario);
    assert_eq!(found, code, "{text}");
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "{phrase}\nis not in\n{text}"));
}

const CRON: &str = "duration = '1m'\ntraffic.cron = { pattern = 'quiet-then-burst', quiet = '10s', burst = 100 }\n";

fn bucket(capacity: &str) -> String {
    format!("limiter.b = {{ algorithm = 'token-bucket', capacity = {capacity}, refill_rate = '50/s' }}\n")
}

#[test]
fn a_pick_has_the_headroom_that_is_asked_for_or_the_most_there_is() {
    let scenario = |capacity: &str, more: &str| format!("{CRON}{}require.rejected = '== 0'\n{more}", bucket(capacity));
    assert_says("recommend", &scenario("[10, 1000]", ""), 0, &["capacity=120,", "with 20% headroom"]);
    assert_says("recommend", &scenario("[10, 1000]", "recommend.headroom = '50%'"), 0, &["capacity=150,"]);
    assert_says("recommend", &scenario("[10, 1000]", "recommend.headroom = '0%'"), 0, &["capacity=100,"]);
    assert_says("recommend", &scenario("[110, 1000]", ""), 0, &["capacity=120,"]);
    assert_says("recommend", &scenario("[300, 1000]", ""), 0, &["capacity=300,"]);
    let short = ["capacity=107,", "with 7% headroom", "leave no more than that, where 20% is wanted"];
    assert_says("recommend", &scenario("[10, 107]", ""), 0, &short);
    assert_says("recommend", &scenario("[10, 1000]", "require.worst_case_per_key = '<= 156'"), 0, &short);
    assert_says("recommend", &scenario("[10, 1000]", "recommend.headroom = 20"), 2, &["not a percentage"]);
}

#[test]
fn a_varied_field_is_chosen_and_not_coped_with() {
    let scenario = "duration = '20s'\ntraffic.a = { pattern = 'uniform', rate = '100/s', timeout = '1s' }\n\
                    limiter.none.algorithm = 'unlimited'\nbackend = { workers = [1, 50], service_time = '100ms' }\n\
                    require.failed = '== 0'\n";
    assert_says("recommend", scenario, 1, &[]);
    let sandbox = Sandbox::new();
    let (code, text) = outcome(&sandbox, "recommend", &format!("{scenario}recommend.vary = 'backend.workers'"));
    assert!(code == 0 && text.contains("`backend.workers` (12)"), "{text}");
    assert!(sandbox.read("results/s/recommended.toml").contains("workers = 12,"));
}

#[test]
fn run_says_when_a_setting_lives_on_its_starting_tokens_whatever_its_stack() {
    let scenario = "duration = '2m'\ntraffic.a = { pattern = 'poisson', rate = '50/s', keys = 100 }\n\
                    limiter.user = { algorithm = 'token-bucket', capacity = 50, refill_rate = '5/s', except.key = 'x' }\n\
                    limiter.guard = { algorithm = 'token-bucket', capacity = 5000, refill_rate = '12.5/s', per = 'global' }\n\
                    policy.both = ['user', 'guard']\n";
    assert_says("run", scenario, 0, &["starting tokens decide it", "rejects 0% of the requests, and 6"]);
    let required = format!("{scenario}require.rejected = '<= 1%'");
    assert_says("run", &required, 0, &["10 times as long it fails `rejected <= 1%`", "takes 6m40s to give back"]);
    assert_says("recommend", &required, 1, &["in a run 10 times as long"]);
}

#[test]
fn a_pick_from_a_log_would_pass_if_the_log_went_on() {
    let (sandbox, rows) = (Sandbox::new(), (0..600).map(|row| format!("{}.5,a\n", 1_700_000_000 + row / 2)));
    let scenario = "traffic.log = { pattern = 'replay', file = 'log.csv' }\nrequire.rejected = '== 0'\nrecommend.headroom = '0%'\n\
                    limiter.b = { algorithm = 'token-bucket', capacity = 600, refill_rate = ['1/min', '10/s'] }";
    let (_, text) =
        outcome(sandbox.write("log.csv", format!("time,key\n{}", rows.collect::<String>())), "recommend", scenario);
    // 6,000 requests in 50 minutes, of which the starting tokens pay for 600.
    assert!(text.contains("refill_rate=109/min"), "{text}");
}

#[test]
fn a_window_longer_than_the_run_is_said_to_be_untested() {
    let scenario = "duration = '1m'\ntraffic.a = { pattern = 'uniform', rate = '1/s' }\nrequire.rejected = '== 0'\n\
                    limiter.quota = { algorithm = 'fixed-window', limit = 1000, window = '1d' }";
    assert_says("run", scenario, 0, &["`quota` takes 1d to give back a whole allowance, and the run lasts 1m"]);
}

#[test]
fn the_tightest_is_the_same_in_whatever_order_a_list_is_written() {
    for capacities in ["[100, 200, 5000]", "[5000, 200, 100]"] {
        let limiter =
            "algorithm = 'token-bucket', refill_rate = ['20/s', '30/s', '40/s', '50/s', '60/s'], except.key = 'x'";
        let scenario = format!("{CRON}limiter.b = {{ {limiter}, capacity = {capacities} }}");
        assert_says(
            "run",
            &scenario,
            0,
            &["The tightest that rejects nothing is `b` (refill_rate=20/s, capacity=100)"],
        );
    }
}

const LOGINS: &str = "duration = '30m'\n\
    traffic.users = { pattern = 'poisson', rate = '50/s', keys = 1000, fields.path = '/' }\n\
    traffic.attack = { pattern = 'poisson', rate = '100/s', start = '10m', end = '12m', keys = 5000, fields.path = '/login' }\n\
    limiter.login = { algorithm = 'token-bucket', capacity = 20, refill_rate = '1/s', per = 'global', only.path = '/login' }\n\
    traffic.logins = { pattern = 'poisson', rate = '20/min', keys = 1000, fields.path = '/login' }\n";

#[test]
fn a_stretch_in_which_protected_requests_are_mostly_refused_is_named() {
    let scenario = format!("{LOGINS}require.logins.rejected = '<= 15%'");
    assert_says("run", &scenario, 0, &["From 10m", "to 11m5", "`login` refuses", "that it sees from `logins`"]);
    let bounded = format!("{LOGINS}require.logins.rejected = '<= 15% in any 1m'");
    assert_says("run", &bounded, 1, &["`logins.rejected` is 100% from 9m54s"]);
}

#[test]
fn the_worst_stretch_is_exact() {
    let traffic = "duration = '10m'\nlimiter.none.algorithm = 'unlimited'\n\
                   traffic.a = { pattern = 'explicit', at = { '59s' = 5, '118.999s' = 7, '119s' = 2, '500s' = 11 } }\n";
    let code = |bound: &str| outcome(&Sandbox::new(), "run", &format!("{traffic}require.accepted = '{bound}'")).0;
    assert_eq!(
        ["<= 12 in any 1m", "<= 11 in any 1m", "<= 12/min in any minute", "< 0.2/s in any 1m"].map(code),
        [0, 1, 0, 1]
    );
    assert_eq!([">= 1 in any 381s", ">= 1 in any 380s"].map(code), [0, 1]);
    assert_says("run", &format!("{traffic}require.peak = '<= 5 in any 1m'"), 2, &["is of a whole run"]);
}

#[test]
fn a_failure_is_put_down_to_the_limiter_that_refused_that_source() {
    let scenario = "duration = '1m'\ntraffic.scraper = { pattern = 'uniform', rate = '200/s' }\n\
                    traffic.pages = { pattern = 'poisson', rate = '20/s', keys = 500 }\n\
                    limiter.user = { algorithm = 'token-bucket', capacity = 10, refill_rate = '1/s' }\n\
                    limiter.guard = { algorithm = 'token-bucket', capacity = 10, refill_rate = '10/s', per = 'global' }\n\
                    policy.both = ['user', 'guard']\nrequire.pages.rejected = '<= 1%'";
    let (code, text) = outcome(&Sandbox::new(), "run", scenario);
    assert!(
        code == 1 && text.contains("`guard` refuses the most of those") && !text.contains("`user` binds"),
        "{text}"
    );
}

#[test]
fn a_source_in_step_with_the_refill_is_pointed_out() {
    let scenario = |pattern: &str| {
        format!(
            "duration = '1m'\ntraffic.bot = {{ pattern = '{pattern}', rate = '10/s' }}\n\
             traffic.users = {{ pattern = 'poisson', rate = '20/s' }}\n\
             limiter.b = {{ algorithm = 'token-bucket', capacity = 1, refill_rate = '10/s', per = 'global' }}"
        )
    };
    assert_says("run", &scenario("uniform"), 0, &["`bot` keeps step with the refill"]);
    assert!(!outcome(&Sandbox::new(), "run", &scenario("poisson")).1.contains("keeps step"));
}

#[test]
fn each_seed_has_its_own_verdict_and_fresh_seeds_run_unless_seeds_is_set() {
    let scenario = "duration = '10s'\ntraffic.a = { pattern = 'poisson', rate = '10/s' }\nlimiter.none.algorithm = 'unlimited'\n\
                    require.requests = '<= 100'\n";
    let sandbox = Sandbox::new();
    sandbox.summary(&format!("seeds = 8\n{scenario}"), &[]);
    let seeds = sandbox.table("results/s/seeds.csv");
    let is_few = |count: &&str| (count.parse::<u32>().unwrap() <= 100).to_string();
    assert_eq!(column(&seeds, "passes"), column(&seeds, "requests").iter().map(is_few).collect::<Vec<_>>());
    let lucky = &seeds.iter().find(|seed| seed["passes"] == "true").unwrap()["seed"];
    assert_says("run", &format!("seed = {lucky}\n{scenario}"), 1, &["with fresh seed"]);
    assert_says("run", &format!("seed = {lucky}\nseeds = 1\n{scenario}"), 0, &[]);
}

#[test]
fn a_requirement_on_a_source_that_sends_nothing_is_an_error() {
    let scenario =
        format!("{CRON}{}traffic.late = {{ pattern = 'uniform', rate = '1/s', start = '2m' }}\n", bucket("100"));
    assert_says("run", &format!("{scenario}require.late.rejected = '== 0'"), 2, &["`late` sends no request"]);
    assert_says("run", &format!("{scenario}require.rejected = '== 0'"), 0, &["`late` sends no request"]);
}

#[test]
fn a_requirement_on_how_requests_end_frees_a_bound_on_rejected() {
    let scenario = "duration = '10s'\ntraffic.a = { pattern = 'uniform', rate = '100/s' }\nlimiter.none.algorithm = 'unlimited'\n\
                    backend = { workers = 1, service_time = '20ms', queue = 0 }\nrequire.rejected = '== 0'\n";
    assert_says("run", scenario, 1, &["It fails `failed == 0`", "binds `failed` too"]);
    assert_says("run", &format!("{scenario}require.shed = '<= 60%'"), 0, &[]);
}

#[test]
fn a_client_times_out_while_it_is_held_even_with_no_backend() {
    let scenario = "traffic.a = { pattern = 'explicit', at.0s = 5, timeout = '2500ms' }\nrequire.rejected = '== 0'\n\
                    limiter.queue = { algorithm = 'leaky-bucket', refill_rate = '1/s', queue = '1m' }";
    let row = Sandbox::new().summary(scenario, &[]).remove(0);
    assert_eq!([&row["served"], &row["timed_out"], &row["passes"]], ["3", "2", "false"]);
}

#[test]
fn a_named_row_has_headroom_in_its_sizes_and_rates_alone() {
    let scenario = |most: u64, limiter: &str| {
        format!(
            "traffic.a = {{ pattern = 'explicit', at = {{ '0s' = 100 }} }}\nrequire.rejected = '== 0'\n\
             backend.service_time = '1s'\nlimiter.x = {{ {limiter} }}\n\
             vars.tier = {{ s = {{ n = 100, r = 2 }}, m = {{ n = 110, r = 2 }}, l = {{ n = {most}, r = 2 }} }}"
        )
    };
    let nginx = "algorithm = 'nginx', rate = '{tier.r}r/s', burst = '{tier.n}', nodelay = true";
    assert_says("recommend", &scenario(120, nginx), 0, &["burst=120,", "with 20% headroom"]);
    let window = "algorithm = 'fixed-window', limit = '{2 * tier.n}', window = '1s', reserve = '{tier.r}'";
    assert_says("recommend", &scenario(120, window), 0, &["limit=240,", "with 20% headroom"]);
    assert_says("recommend", &scenario(115, window), 0, &["limit=230,", "with 15% headroom"]);
    assert_says("recommend", &format!("recommend.headroom = '0%'\n{}", scenario(120, window)), 0, &["limit=200,"]);
}

#[test]
fn named_rows_that_tie_go_by_their_numbers() {
    let steady = "duration = '20s'\ntraffic.a = { pattern = 'uniform', rate = '100/s', timeout = '1s' }\n\
                  require.failed = '== 0'\nbackend.service_time = '100ms'\n[vars.size]\n\
                  medium = { name = 'b', wait = '2s', n = 40 }\nsmall = { n = 14, name = 'c', wait = '3s' }\n\
                  large = { name = 'a', wait = '1s', n = 400 }\n";
    for rest in [
        "limiter.x = { algorithm = 'concurrency', limit = '{size.n}' }",
        "limiter.x.algorithm = 'unlimited'\nbackend.workers = '{size.n}'\nrecommend.vary = 'size'",
    ] {
        let scenario = format!("{rest}\n{steady}");
        assert_says("run", &scenario, 0, &["and `size` (small)."]);
        assert_says("recommend", &scenario, 0, &["and `size` (small). recommended.toml"]);
    }
}

#[test]
fn the_frontier_leaves_out_a_row_that_is_larger_in_every_way() {
    let scenario = "duration = '1m'\ntraffic.a = { pattern = 'uniform', rate = '1/s' }\nrequire.rejected = '== 0'\n\
                    limiter.x = { algorithm = 'token-bucket', capacity = '{t.n}', refill_rate = '{t.r}/s' }\n\
                    vars.t = { deep = { n = 50, r = 2 }, fast = { n = 5, r = 9 }, huge = { n = 50, r = 9 } }";
    let text = Sandbox::new().write("s.toml", scenario).ok(&["recommend", "s.toml", "--no-charts"]);
    let frontier = text.split_once("The frontier").unwrap().1.split_once("Finding").unwrap().0;
    assert_eq!(["deep", "fast", "huge"].map(|row| frontier.contains(row)), [true, true, false], "{text}");
}

#[test]
fn traffic_from_named_rows_has_headroom_both_ways() {
    let most = |traffic: &str, charge: &str| {
        format!(
            "duration = '1m'\nvars.plan = {{ a = {{ n = 20 }}, b = {{ n = 25 }}, c = {{ n = 30 }} }}\n\
             traffic.t = {{ pattern = 'uniform', {traffic} }}\nrequire.rejected = '== 0'\n\
             limiter.x = {{ algorithm = 'fixed-window', limit = 30, window = '1s', charge = '{charge}' }}\n\
             recommend = {{ vary = 'plan', maximize = 'peak', headroom = '20%' }}"
        )
    };
    for traffic in ["rate = '{plan.n}/s'", "rate = '1/s', burst = '{plan.n}'", "rate = '1/s', cost = '1..{plan.n}'"] {
        assert_says("recommend", &most(traffic, "cost"), 0, &["`plan` (b)", "with 20% headroom"]);
    }
    let in_a_field = most("rate = '1/s', cost = '{plan.n}', fields = { n = '{plan.n}' }", "n");
    assert_says("recommend", &in_a_field, 0, &["`plan` (b)", "with 20% headroom"]);
    let batch = "vars.tier = { s = { w = 2 }, m = { w = 4 }, l = { w = 8 } }\nlimiter.x.algorithm = 'unlimited'\n\
                 traffic.a = { pattern = 'workers', workers = '{tier.w}', requests = 500 }\n\
                 backend.service_time = '1s'\nrequire.finished = '<= 130s'\nrecommend.vary = 'tier'";
    assert_says("run", batch, 0, &["`tier` (m)"]);
    assert_says("recommend", batch, 0, &["`tier` (l)", "with 20% headroom"]);
}

#[test]
fn a_varied_size_has_headroom_and_varied_traffic_has_it_both_ways() {
    let backend = "traffic.a = { pattern = 'explicit', at = { '0s' = 100 } }\nlimiter.x.algorithm = 'unlimited'\n\
                   backend = { workers = [10, 500], queue = 0, service_time = '1s' }\nrequire.shed = '== 0'\n\
                   recommend.vary = 'backend.workers'";
    assert_says("recommend", backend, 0, &["`backend.workers` (120)", "with 20% headroom"]);
    let batch = "traffic.a = { pattern = 'workers', workers = [1, 100], requests = 600 }\nbackend.service_time = '1s'\n\
                 limiter.x = { algorithm = 'concurrency', limit = 60 }\nrequire.finished = '<= 30s'\n\
                 [recommend]\nvary = 'a.workers'\n";
    assert_says("recommend", batch, 0, &["`a.workers` (24)", "with 20% headroom"]);
    assert_says("recommend", &format!("{batch}minimize = 'finished'\nheadroom = '20%'"), 0, &["`a.workers` (50)"]);
}

#[test]
fn a_pick_says_where_headroom_was_lacking() {
    let scenario = |vars: &str, name: &str| {
        format!(
            "duration = '5m'\n{vars}\ntraffic.a = {{ pattern = 'uniform', rate = '2/s', cost = 400 }}\nrequire.rejected = '== 0'\n\
             limiter.b = {{ algorithm = 'token-bucket', capacity = '{{{name}}}', refill_rate = '{{{name}}}/min' }}"
        )
    };
    let tiers = scenario("vars.tier = { mid = { t = 50000 }, big = { t = 100000 } }", "tier.t");
    assert_says(
        "recommend",
        &tiers,
        0,
        &["capacity=100000,", "with 20% headroom", "(tier=mid) looked enough, but had"],
    );
    let numbers = scenario("vars.t = [50000, 100000]", "t");
    assert_says("recommend", &numbers, 0, &["(t=50000) looked enough, but had too little headroom in a run 10 times"]);
}

#[test]
fn a_batch_that_drops_its_work_has_not_finished() {
    let scenario = |workers: &str, more: &str| {
        format!(
            "traffic.w = {{ pattern = 'workers', workers = {workers}, requests = 200 }}\nbackend.service_time = '1s'\n\
             limiter.p = {{ algorithm = 'concurrency', limit = 10 }}\nrequire.finished = '<= 5m'\n{more}"
        )
    };
    let soonest = "recommend = { minimize = 'finished', vary = ['w.workers'] }";
    assert_says(
        "recommend",
        &scenario("[1, 64]", soonest),
        0,
        &["Use `p` (concurrency, limit=10) and `w.workers` (10)"],
    );
    assert_says("run", &scenario("64", ""), 1, &["`w.failed` is 190", "has not finished"]);
    assert_says("run", &scenario("64", "require.failed = '<= 190'"), 0, &[]);
}

#[test]
fn an_outage_keeps_its_share_of_a_longer_run() {
    let steady = "duration = '1m'\ntraffic.a = { pattern = 'uniform', rate = '100/s' }\n\
                  limiter.q = { algorithm = 'fixed-window', limit = 10, window = '1s' }\n";
    for rest in [
        "warmup = '10s'\ngateway.store_down = '0s..10s'\nrequire.accepted = '<= 10/s'",
        "gateway.store_down = '20s..30s'\nrequire.accepted = '>= 24/s'",
        "backend = { service_time = '1ms', errors = '100%', during = { '0s..30s' = { errors = '0%' } } }\n\
         require.served = '>= 4.9/s'",
    ] {
        assert_says("recommend", &format!("{steady}{rest}"), 0, &["and in a run 10 times as long"]);
    }
}

#[test]
fn an_overshoot_is_that_of_the_setting_that_overshoots_most() {
    let scenario = "duration = '60s'\ntraffic.b = { pattern = 'uniform', rate = '500/s' }\ngateway.replicas = 4\n\
                    limiter.z = { algorithm = 'fixed-window', limit = [100, 400], window = '1s', sync = '500ms' }";
    assert_says("run", scenario, 0, &["up to 500 a second (125% of the limit, and in another run 279% of its limit)"]);
}

#[test]
fn limits_on_tokens_and_on_requests_are_compared_in_requests() {
    let scenario = "duration = '10m'\nrequire.rejected = '== 0'\npolicy.p = ['r', 'o']\n\
        vars.tier = { small = { rpm = 1000, out = 40000 }, odd = { rpm = 900, out = 9000000 } }\n\
        traffic.b = { pattern = 'uniform', rate = '60/min', fields = { output = 200 } }\n\
        limiter.r = { algorithm = 'fixed-window', limit = '{tier.rpm}', window = '1m', charge = 'request' }\n\
        limiter.o = { algorithm = 'fixed-window', limit = '{tier.out}', window = '1m', charge = 'output' }";
    assert_says("recommend", scenario, 0, &["Use `p` (tier=small)", "The most that is charged in 1s is 200 by `o`."]);
}

#[test]
fn what_cannot_fit_is_named() {
    let scenario = |more: &str| {
        format!(
            "duration = '1m'\ntraffic.b = {{ pattern = 'uniform', rate = '1/s', cost = 100 }}\n\
             backend.service_time = '1s'\ngateway = {{ replicas = 8, store_down = '20s..40s' }}\n\
             limiter.q = {{ algorithm = 'token-bucket', refill_rate = '500/s', reserve = 'cost + 4000', {more} }}"
        )
    };
    assert_says(
        "run",
        &scenario("capacity = 3000"),
        0,
        &["`q` reserves up to 4,100, and its whole allowance is 3,000"],
    );
    let split = ["While the store is down, some requests cannot fit", "each replica's allowance is 2,500"];
    assert_says("run", &scenario("capacity = 20000, when_down = 'split'"), 0, &split);
}

#[test]
fn a_row_that_shapes_the_traffic_too_is_not_passed_off_as_a_pick() {
    let scenario = "duration = '10m'\nvars.plan = { small = { rpm = 100, load = 95 }, big = { rpm = 200, load = 95 } }\n\
        traffic.b = { pattern = 'uniform', rate = '{plan.load}/min' }\nrequire.rejected = '== 0'\n\
        limiter.r = { algorithm = 'fixed-window', limit = '{plan.rpm}', window = '1m' }\n";
    assert_says("recommend", scenario, 0, &["There is only one choice", "name the variable in `recommend.vary`"]);
    assert_says("recommend", &format!("{scenario}recommend.vary = 'plan'"), 0, &["limit=200", "with 20% headroom"]);
}

#[test]
fn the_only_key_of_a_workload_can_be_newly_hurt() {
    let scenario = "duration = '10s'\nbaseline = 'old'\nworkload = { one = ['a'], many = ['b'] }\n\
        traffic.a = { pattern = 'uniform', rate = '9/s' }\ntraffic.b = { pattern = 'uniform', rate = '1/s', keys = 3 }\n\
        limiter.old.algorithm = 'unlimited'\nlimiter.new = { algorithm = 'fixed-window', limit = 8, window = '1s' }";
    let sandbox = Sandbox::new();
    assert!(!outcome(&sandbox, "run", scenario).1.contains("not charted"));
    assert!(sandbox.read("results/s/keys.csv").contains("a-1"));
}
