//! From a log to the arrivals that a study needs, and what is said of them.

use crate::support::{Sandbox, column, repository, squeezed};

const UNLIMITED: &str = "limiter.none.algorithm = 'unlimited'\n";

/// Twenty addresses each load a page of ten requests, of which the last `refused` get a 429.
fn page_loads(refused: usize, fraction: &str) -> String {
    let row = |n: usize| {
        let (client, status) = (n / 10, if n % 10 + refused >= 10 { 429 } else { 200 });
        format!(
            "{}{fraction},192.0.2.{client},k{},{status},web{},/{}\n",
            1_700_000_000 + client * 7,
            client % 4,
            client % 2,
            n % 2
        )
    };
    format!("time,ip,api_key,status,server,path\n{}", (0..200).map(row).collect::<String>())
}

fn with_log(refused: usize, fraction: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("log.csv", page_loads(refused, fraction));
    sandbox
}

fn log(fields: &str) -> String {
    format!("traffic.log = {{ pattern = 'replay', file = 'log.csv'{fields} }}\n")
}

fn bucket(capacity: &str, fields: &str) -> String {
    format!("limiter.b = {{ algorithm = 'token-bucket', capacity = {capacity}, refill_rate = '1/h'{fields} }}\n")
}

fn printed(sandbox: &Sandbox, scenario: &str) -> String {
    let output = sandbox.write("s.toml", scenario).run(&["run", "s.toml", "--no-charts"]);
    squeezed(&(output.stdout + &output.stderr))
}

#[test]
fn the_finding_opens_with_how_well_the_baseline_reproduces_the_log() {
    let sandbox = with_log(3, ".5");
    let attack = "traffic.bot = { pattern = 'uniform', rate = '5/s' }\n";
    let finding = |capacity| {
        printed(&sandbox, &format!("baseline = 'b'\n{}{attack}{}", log(", scale = 2"), bucket(capacity, "")))
    };
    assert!(finding("7").contains("Finding - The simulation of `b` reproduces the log: it makes the same 60 refusals"));
    assert!(finding("10").contains("Finding - The simulation of `b` does not reproduce the log, which holds 60"));
    assert!(printed(&sandbox, &(log("") + UNLIMITED)).contains("The log was already limited: 60 of its requests"));
}

#[test]
fn a_verdict_must_hold_on_every_reading_and_says_when_the_range_decides() {
    let limiter = "limiter.b = { algorithm = 'token-bucket', capacity = [9, 10], refill_rate = '1000/s' }\nrequire.rejected = '== 0'\n";
    let sandbox = with_log(0, "");
    let text = printed(&sandbox, &(log("") + limiter));
    let summary = sandbox.table("results/s/summary.csv");
    assert_eq!([column(&summary, "rejected"), column(&summary, "rejected_high")], [["0", "0"], ["20", "0"]]);
    assert_eq!(column(&summary, "passes"), ["false", "true"]);
    assert!(text.contains("The range decides this: `b` (capacity=9)") && text.contains("at=$msec"), "{text}");
    assert_eq!(sandbox.table("results/s/frontier.csv")[0]["capacity_for_100_percent"], "10");
    assert!(!sandbox.summary(&(log(", spread = '1s'") + limiter), &[])[0].contains_key("rejected_high"));
}

#[test]
fn a_log_is_routed_by_its_bursts_or_a_field_and_otherwise_gives_a_range() {
    let (sandbox, limited) = (with_log(0, ".5"), log("") + &bucket("7", ", state = 'local'"));
    let row = |route: &str| sandbox.summary(&format!("{limited}gateway = {{ replicas = 2{route} }}"), &[]).remove(0);
    assert_eq!(
        [", route = 'burst'", ", route = 'server'", ", route = 'path'"].map(|route| row(route)["rejected"].clone()),
        ["60", "60", "0"]
    );
    let unknown = row("");
    assert_eq!([&unknown["rejected"], &unknown["rejected_high"]], ["60", "60"]);
    assert!(unknown["rejected_low"].parse::<u32>().unwrap() < 10);
    assert!(
        printed(&sandbox, &format!("{limited}gateway = {{ replicas = 2, route = 'randon' }}"))
            .contains("did you mean `random`")
    );
}

#[test]
fn a_requirement_on_bursts_finds_the_page_loads_in_a_log() {
    let row = with_log(0, ".5")
        .summary(&format!("{}{}require.bursts_throttled = '== 20'", log(""), bucket("7", "")), &[])
        .remove(0);
    assert_eq!([&row["bursts"], &row["passes"]], ["20", "true"]);
}

#[test]
fn a_lookup_gives_keys_costs_and_sources() {
    let sandbox = with_log(0, ".5");
    sandbox.write("plans.csv", "API Key;Tenant;Plan;Weight\nk0;acme;pro;5\nk1;acme;pro;5\nk2;zed;free;2\n");
    let scenario = log(", lookup = 'plans.csv', key = 'tenant', cost = 'weight', split = 'plan'") + UNLIMITED;
    let text = printed(&sandbox, &format!("{scenario}require.pro.cost = '== 500'"));
    let sources = sandbox.table("results/s/sources.csv");
    assert_eq!([column(&sources, "source"), column(&sources, "cost")], [["free", "log", "pro"], ["100", "50", "500"]]);
    assert_eq!(column(&sandbox.table("results/s/summary.csv"), "keys"), ["3"]);
    assert!(
        text.contains("has no row for 50 records")
            && text.contains("The only setting tried,")
            && text.contains(", meets "),
        "{text}"
    );
    assert!(printed(&sandbox, &format!("{scenario}require.prro.cost = '== 500'")).contains("did you mean `pro`"));
    let error = |table: &str| printed(sandbox.write("plans.csv", table), &(log(", lookup = 'plans.csv'") + UNLIMITED));
    assert!(error("api_key,plan\nk0,pro\nk0,free\n").contains("rows 1 and 2 under the header differ"));
    assert!(error("api_key,plan\nK0,pro\n").contains("no row for any `api_key`"));
    assert!(error("apikeyy,plan\nk0,pro\n").contains("did you mean `api_key`"));
}

#[test]
fn the_name_of_a_split_source_is_no_credential() {
    let sandbox = Sandbox::new();
    sandbox.write("log.csv", "time_ms,token\n1,sk_live_4eC39HqLyjWDarjtT1zdp7dc\n2,short\n");
    let scenario = log(", split = 'token'") + &bucket("0", ", only.source = 'sk_live_4e*'");
    let text = printed(&sandbox, &scenario) + &sandbox.read("results/s/sources.csv");
    assert!(!text.contains("WDarjt"), "{text}");
    assert_eq!(column(&sandbox.table("results/s/sources.csv"), "rejected"), ["0", "1"]);
}

#[test]
fn copies_of_a_client_have_their_own_allowances_and_meet_the_same_selectors() {
    let sandbox = with_log(0, ".5");
    let rejected = |scale: &str, fields: &str| {
        let row = sandbox.summary(&(log(&format!(", scale = {scale}")) + &bucket("40", fields)), &[]).remove(0);
        [&row["requests"], &row["rejected"]].map(|count| count.parse::<u32>().unwrap())
    };
    assert_eq!(rejected("3", ", per = 'api_key'"), [600, 120]);
    assert_eq!(rejected("3", ", per = 'api_key', only.api_key = 'k1'"), [600, 30]);
    assert_eq!(rejected("3", ", per = 'path'"), [600, 520]);
    assert_eq!(rejected("3", ", prefix.ipv4 = 24, only.ip = '192.0.2.0/24'"), [600, 480]);
    let [fewer, more] = ["0.5", "1.5"].map(|scale| rejected(scale, "")[0]);
    assert!(fewer % 10 == 0 && (40..=160).contains(&fewer) && (240..=360).contains(&more), "{fewer} {more}");
}

#[test]
fn generated_traffic_has_the_fields_that_it_is_given() {
    let traffic =
        "traffic.a = { pattern = 'explicit', at.0s = 100, keys = 2, fields = { path = '/a', size = '1..4' } }\n";
    let accepted =
        |fields: &str| Sandbox::new().summary(&(traffic.to_owned() + &bucket("5", fields)), &[])[0]["accepted"].clone();
    let pers = [", per = 'ip'", ", per = 'size'", ", per = 'ip + size'", ", per = 'global', only.path = '/b'"];
    assert_eq!(pers.map(accepted), ["10", "20", "40", "100"]);
    assert!(
        printed(&Sandbox::new(), &(traffic.to_owned() + &bucket("5", ", per = 'tenant'")))
            .contains("fields = { tenant")
    );
}

#[test]
fn a_bare_log_gets_a_limit_that_spares_its_shoppers_and_cuts_its_scraper() {
    let (sandbox, log) = (Sandbox::new(), repository().join("scenarios/sample-access.log"));
    let text = squeezed(&sandbox.ok(&["replay", log.to_str().unwrap(), "--no-charts"]));
    let (_, finding) = text.split_once("Finding - Start from `bucket` (").unwrap();
    let rate: f64 = finding.split_once("refill_rate=").unwrap().1.split_once('/').unwrap().0.parse().unwrap();
    assert!(rate <= 5.0 && finding.contains("heavy client") && finding.contains("`192.0.2.66` ("), "{finding}");
    assert!(finding.contains("all three readings"), "{finding}");
    assert_eq!(sandbox.run(&["replay", log.to_str().unwrap(), "--set", "policy.p=[]"]).code, 0);
}

#[cfg(unix)]
#[test]
fn a_pipe_is_read_once_for_every_seed_and_reading() {
    let sandbox = with_log(0, "");
    let replay = format!("{} replay <(cat log.csv) --set seeds=3 --no-charts", env!("CARGO_BIN_EXE_limiter"));
    let output =
        std::process::Command::new("bash").args(["-c", &replay]).current_dir(sandbox.path("")).output().unwrap();
    assert!(
        output.status.success() && squeezed(&String::from_utf8_lossy(&output.stdout)).contains("records 200,"),
        "{output:?}"
    );
}

#[test]
fn a_warm_up_counts_from_the_cut_if_it_would_be_over_before_it() {
    let requests = |warmup: &str| {
        let scenario = format!("warmup = '{warmup}'\n{}{UNLIMITED}", log(", start = '70s'"));
        with_log(0, ".5").summary(&scenario, &[])[0]["requests"].clone()
    };
    assert_eq!(["0s", "10s", "80s"].map(requests), ["100", "80", "80"]);
}

#[test]
fn a_stray_record_neither_dilutes_a_rate_nor_draws_an_attacker_away() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "log.csv",
        page_loads(0, ".5") + "1699900000.5,192.0.2.1,k0,200,web0,/0\n1700100000.5,192.0.2.1,k0,200,web0,/0\n",
    );
    let text = printed(&sandbox, &format!("{}{UNLIMITED}require.log.accepted = '<= 1/s'", log("")));
    assert!(text.contains("`log.accepted` is 1.52/s") && text.contains("has 2 records far from"), "{text}");
    let attack = format!("duration = '1m'\ntraffic.bot = {{ pattern = 'poisson', rate = '99/s' }}\n{}", log(""));
    let limiter = "limiter.b = { algorithm = 'token-bucket', capacity = 10, refill_rate = '5/s', per = 'global' }\n";
    assert!(printed(&sandbox, &format!("{attack}{limiter}require.log.rejected = '<= 1%'")).contains("does not pass"));
}

#[test]
fn a_pass_that_was_not_put_to_the_test_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("log.csv", "time,ip,path,duration_ms,status\n1700000000.5,192.0.2.1,/,80,503\n");
    let scenario = log(", refusal_status = 503") + &bucket("5", ", only.path = '/logn'") + "require.rejected = '== 0'";
    let text = printed(&sandbox, &scenario);
    let (_, traps) = text.split_once("Take care").unwrap();
    assert!(traps.contains("set response_time = \"duration_ms\"") && traps.contains("No request meets `b`"), "{text}");
    assert_eq!(column(&sandbox.table("results/s/summary.csv"), "logged_rejected"), ["1"]);
}
