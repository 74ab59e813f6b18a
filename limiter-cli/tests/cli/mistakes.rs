//! Bad input gets an error that says where and what to do, and loses nothing.

use crate::support::Sandbox;

const GOOD: &str = "duration = \"10s\"\n\n[traffic.a]\npattern = \"uniform\"\nrate = \"5/s\"\n\n\
                    [limiter.x]\nalgorithm = \"token-bucket\"\ncapacity = 5\nrefill_rate = \"2/s\"\n";

/// Replaces `from` with `to` in a good scenario, or adds `to` if `from` is empty, and gives the error.
fn error(from: &str, to: &str) -> String {
    let scenario = if from.is_empty() { format!("{GOOD}{to}") } else { GOOD.replacen(from, to, 1) };
    Sandbox::new().write("s.toml", scenario).refused(&["run", "s.toml"])
}

#[test]
fn an_error_shows_the_place_the_line_and_the_remedy() {
    let expected = "error: `2` is not a rate: the unit of time is missing\n  --> s.toml:10:15\n   |\n10 | refill_rate = 2\n   |               ^\n   |\n   = help: write it like \"2/s\"\n";
    assert_eq!(error("\"2/s\"", "2"), expected);
}

#[test]
fn each_kind_of_mistake_is_named() {
    for (from, to, place, remedy) in [
        ("capacity", "capacty", "9:1", "did you mean `capacity`"),
        ("refill_rate", "rate", "10:1", "did you mean `refill_rate`"),
        ("token-bucket", "token-buckt", "8:13", "did you mean `token-bucket`"),
        ("[limiter.x]", "[limiters.x]", "7:2", "did you mean `limiter`"),
        ("[limiter.x]", "[limiter]", "8:13", "[limiter.some-name]"),
        ("[limiter.x]", "[limiter.a]", "7:10", "share one set of names"),
        ("capacity = 5\n", "", "7:10", "add it, such as capacity = 10"),
        ("capacity = 5", "capacity = -5", "9:12", "not negative"),
        ("capacity = 5", "capacity = [5, 2.5]", "9:16", "whole number"),
        ("capacity = 5", "capacity = \"10..100\"", "9:12", "{ from = 10, to = 100, steps = 10 }"),
        ("\"2/s\"", "\"1/s..9/s\"", "10:15", "{ from = \"1/s\", to = \"9/s\", steps = 10 }"),
        ("rate = \"5/s\"", "rate = \"5/s\"\nduration = \"1s\"", "6:1", "write `end`"),
        ("capacity = 5", "capacity = []", "9:12", "at least one value"),
        ("capacity = 5", "capacity = 9223372036854775808", "9:12", "below 2^63"),
        ("capacity = 5", "capacity = { from = 9, to = 1, step = 1 }", "9:12", "swap"),
        ("capacity = 5", "capacity = { from = 1, to = 9, stp = 1 }", "9:32", "did you mean `step`"),
        ("capacity = 5", "capacity = \"{limit}\"", "9:12", "define it under [vars]"),
        ("\"2/s\"", "2/s", "10:15", "in quotes"),
        ("\"2/s\"", "“2/s”", "10:15", "curly quotes"),
        ("\"2/s\"", "\"1,5/s\"", "10:15", "thousands or decimals"),
        ("\"10s\"", "10", "1:12", "\"10s\""),
        ("\"10s\"", "\"99999d\"", "1:12", "2^62"),
        ("duration = \"10s\"", "", "5:8", "add duration"),
        ("duration = \"10s\"", "duration = \"10s\"\nwarmup = \"10s\"", "2:10", "outlasts"),
        ("", "seed = 2", "11:1", "top of the file"),
        ("", "initial = 6", "11:11", "at most `capacity`"),
        ("", "per = \"tenant\"", "11:7", "key, source, global"),
        ("", "only = { ip = \"10.0.0.0/33\" }", "11:15", "10.0.0.0/8"),
        ("", "only = { key = \"{who}\" }\n[vars]\nwho = \"ann\"", "11:8", "cannot name a variable"),
        ("", "[workload]\nw = []", "12:5", "no source"),
        ("", "[require]\npeak = []", "12:8", "at least one bound"),
        ("", "[require]\nx.refused = \"== 0\"", "12:3", "bound `rejected`"),
        ("", "[policy]\np = [\"y\"]", "12:6", "not a limiter"),
        ("", "[require]\npeek = \"<= 1\"", "12:1", "did you mean `peak`"),
        ("", "[require]\npeak = 300", "12:8", "<= 300/100ms"),
        ("", "[require]\nb.accepted = \"> 1\"", "12:1", "not a source"),
        ("", "[chart]\nx = \"capacity\"", "12:5", "swept field"),
        ("", "[limiter.c]\nalgorithm = \"concurrency\"\nlimit = 1", "12:13", "add [backend]"),
        ("pattern = \"uniform\"\nrate = \"5/s\"", "pattern = \"replay\"\nfile = \"nope.log\"", "5:8", "nope.log"),
    ] {
        let error = error(from, to);
        assert!(error.contains(&format!("s.toml:{place}")) && error.contains(remedy), "{to}\n{error}");
    }
}

#[test]
fn work_past_a_limit_is_refused_with_the_figure() {
    for (from, to, figure) in [
        ("\"5/s\"", "\"60000000/s\"", "600000000 requests"),
        ("\"5/s\"", "\"5/s\"\nburst = 20000000", "1000000000 requests"),
        ("\"5/s\"", "\"5/s\"\nburst = { median = 1000, p99 = 9000000000000 }", "500000000"),
        ("\"5/s\"", "\"5/s\"\nkeys = 20000000\neach_key = true", "1000000000 requests"),
        ("\"5/s\"", "\"5/s\"\nkeys = 9000000000", "100000000"),
        ("\"5/s\"", "\"1000000/s\"\nretry = { attempts = 1000 }", "10000000000 tries"),
        ("\"5/s\"", "\"5/s\"\nretry = { attempts = 9000000000 }", "from 1 to 1000"),
        ("capacity = 5", "capacity = { from = 1, to = 9000000000, step = 1 }", "9000000000 settings"),
        (
            "capacity = 5",
            "capacity = { from = 1, to = 1001, step = 1 }\nqueue = { from = \"1s\", to = \"1000s\", step = \"1s\" }",
            "1001000 settings",
        ),
        ("duration", "seeds = 9000000\nduration", "from 1 to 1000000"),
        ("", "[gateway]\nreplicas = 9000000", "from 1 to 10000"),
    ] {
        let error = error(from, to);
        assert!(error.contains(figure) && error.contains("help:"), "{to}\n{error}");
    }
    let sandbox = Sandbox::new();
    let error = sandbox.write("s.toml", GOOD).refused(&["run", "s.toml", "--decisions", "--set", "a.rate=6000000/s"]);
    assert!(error.contains("60000000 rows"), "{error}");
    sandbox
        .write("c.csv", "time_s,count\n0,9000000000\n60,1\n")
        .write("c.toml", "traffic.a = { pattern = 'counts', file = 'c.csv' }\nlimiter.x.algorithm = 'unlimited'");
    assert!(sandbox.refused(&["run", "c.toml"]).contains("9000000001 requests"));
}

#[test]
fn traffic_that_a_log_sets_the_span_of_is_sized_before_any_is_made() {
    let sandbox = Sandbox::new();
    sandbox.write("log.csv", "time_s,count\n0,200000000\n100,200000000\n");
    let log = "limiter.x.algorithm = 'unlimited'\ntraffic.log = { pattern = 'replay', file = 'log.csv', cost = '1' }\n";
    let flood =
        |name: &str, more: &str| format!("traffic.{name} = {{ pattern = 'poisson', rate = '4000000/s'{more} }}\n");
    let counts = |name: &str| format!("traffic.{name} = {{ pattern = 'counts', file = 'log.csv' }}\n");
    for (sources, option, figure) in [
        (flood("a", "") + &flood("b", ""), "--no-charts", "800000002 requests"),
        (flood("a", ", retry.attempts = 1000"), "--no-charts", "400000002004 tries"),
        (counts("a") + &counts("b"), "--no-charts", "800000002 requests"),
        (counts("a"), "--decisions", "400000002 rows"),
    ] {
        let error = sandbox.write("s.toml", format!("{log}{sources}")).refused(&["run", "s.toml", option]);
        assert!(error.contains(figure), "{error}");
    }
}

#[test]
fn what_would_pass_unseen_is_refused_or_noted() {
    let sandbox = Sandbox::new();
    sandbox.write("log.csv", "time_s,path\n0,/login\n");
    let silent = "vars.n = 1\nlimiter.x.algorithm = 'unlimited'\ntraffic.a = { pattern = 'replay', file = 'log.csv', only.path = '/logn' }\n";
    let printed = sandbox.write("s.toml", silent).ok(&["run", "s.toml", "--no-charts"]);
    assert!(printed.contains("`a` sends no request") && printed.contains("`n` is never used"), "{printed}");
    assert!(
        sandbox
            .write("s.toml", format!("{silent}require.a.rejected = '== 0'"))
            .refused(&["run", "s.toml"])
            .contains("keeps no record")
    );
    let idle = format!(
        "{GOOD}[traffic.b]\npattern = 'poisson'\nrate = '1/s'\n[workload]\nw = ['a']\n[require]\nb.rejected = '== 0'"
    );
    assert!(sandbox.write("s.toml", idle).refused(&["run", "s.toml"]).contains("not a source that is run"));
}

#[test]
fn a_scenario_reads_the_same_however_it_was_saved_or_spelled() {
    let utf16: Vec<u8> = format!("\u{feff}{GOOD}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let spelled = GOOD
        .replace("token-bucket", "Token_Bucket")
        .replace("2/s", "120 per minute")
        .replace("= 5\n", "= \"5\"\n")
        .replace("10s", "10 sec");
    for saved in [format!("\u{feff}{}", GOOD.replace('\n', "\r\n")).into_bytes(), utf16, spelled.into_bytes()] {
        let sandbox = Sandbox::new();
        sandbox.write("s.toml", saved).ok(&["run", "s.toml", "--no-charts"]);
        assert_eq!(sandbox.table("results/s/summary.csv")[0]["accepted"], "24");
    }
}

#[test]
fn a_slip_in_set_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", GOOD);
    for (assignment, remedy) in [
        ("capacity=3", "NAME.FIELD=VALUE, as in --set 'x.capacity=3'"),
        ("capacity=10..100", "'x.capacity={ from = 10, to = 100, steps = 10 }'"),
        ("size=3", "NAME.FIELD=VALUE"),
        ("x.capacity", "bucket.capacity=10,20"),
        ("x.capacity=1,000", "thousands"),
        ("x.capacty=3", "did you mean `capacity`"),
    ] {
        let error = sandbox.refused(&["run", "s.toml", "--set", assignment]);
        assert!(error.contains(remedy), "{error}");
    }
}

#[test]
fn set_can_fix_a_field_that_is_charted_or_varied() {
    let swept = GOOD.replace("\"5/s\"", "[\"5/s\", \"6/s\"]").replace("= 5", "= [5, 6]");
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", swept + "[chart]\nx = \"capacity\"\n[recommend]\nvary = [\"a.rate\"]\n");
    let printed = sandbox.ok(&["run", "s.toml", "--no-charts", "--set", "a.rate=5/s", "--set", "x.capacity=5"]);
    assert!(printed.contains("of 50 requests"), "{printed}");
}
