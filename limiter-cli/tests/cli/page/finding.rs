//! The finding's sentences, on cases small enough to work out by hand.

use super::{THREE_KEYS, bucket, json_of, squeezed};
use crate::support::{Sandbox, column};

#[track_caller]
fn says(scenario: &str, phrases: &[&str]) -> String {
    let object = json_of(scenario);
    let sentences: Vec<_> = object["finding"].as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect();
    let finding = sentences.join(" ");
    phrases.iter().for_each(|phrase| assert!(finding.contains(phrase), "{phrase}\nis not in\n{finding}"));
    finding
}

fn at_once(requests: u32) -> String {
    format!("traffic.t = {{ pattern = \"explicit\", at = {{ \"0s\" = {requests} }} }}\n")
}

#[test]
fn one_setting_with_none_one_or_many_requests() {
    let limiter = bucket("b", "5");
    says(&format!("duration = \"2s\"\nwarmup = \"1s\"\n{}{limiter}", at_once(1)), &["No request is counted"]);
    says(&(at_once(1) + &limiter), &["`b` accepts the only request."]);
    says(
        &(at_once(4) + &limiter),
        &["`b` accepts all 4 requests.", "is 4 in 1s, and no key could ever get more than 5 in 1s"],
    );
    says(
        &format!("{THREE_KEYS}{limiter}"),
        &["accepts 12 of 22 requests. It rejects none of `small`, and 50% of the requests of `big` (2 of 2 keys)."],
    );
}

#[test]
fn a_few_settings_are_listed_and_a_sweep_gets_a_pick() {
    says(&(at_once(8) + &bucket("a", "5") + &bucket("b", "1")), &["Of 8 requests, `a` accepts 5 and `b` accepts 1."]);
    says(&(at_once(1) + &bucket("b", "[1, 2]")), &["Both settings accept 1 of 1 request."]);
    let sweep = at_once(200) + &bucket("b", "{ from = 100, to = 300, step = 1 }");
    says(&sweep, &["201 settings reject from 0% to 50%", "nothing is `b` (capacity=200)", "1% is `b` (capacity=198)"]);
}

#[test]
fn each_workload_has_its_own_sentence() {
    let scenario = format!("workload = {{ x = [\"big\"], y = [\"small\"] }}\n{THREE_KEYS}{}", bucket("b", "5"));
    says(&scenario, &["On `x`, `b` accepts 10 of 20 requests", "On `y`, `b` accepts all 2 requests."]);
}

#[test]
fn a_choice_must_pass_under_every_condition() {
    let traffic = "traffic.t = { pattern = \"explicit\", at = { \"0s\" = 1 }, burst = [4, 8] }\n";
    let scenario = format!("{traffic}{}[require]\nrejected = \"<= 2\"", bucket("b", "[4, 6, 8]"));
    says(
        &scenario,
        &[
            "Use `b` (token-bucket, capacity=6, refill_rate=1/s). Under its worst conditions it rejects 25% of 8 requests.",
            "2 of 3 choices meet the requirement under every `t.burst`, and this is the tightest.",
            "At its worst it meets `rejected <= 2` at 2.",
        ],
    );
}

#[test]
fn if_nothing_passes_it_says_what_fails_and_who_is_behind_it() {
    let scenario = format!("{THREE_KEYS}{}[require]\npeak = \"<= 7\"", bucket("b", "[4, 9]"));
    let finding = says(
        &scenario,
        &[
            "Neither of the 2 choices tried meets the requirement, so there is no winner.",
            "`peak` is 10 in 1s, 3 too high. `big` accounts for 80% of the load at the worst moment.",
        ],
    );
    assert!(!finding.contains("tightest"), "{finding}");
}

#[test]
fn a_recommendation_names_its_pick_and_its_file() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", format!("{THREE_KEYS}{}[require]\nrejected = \"<= 6\"", bucket("b", "[1, 20]")));
    let text = squeezed(&sandbox.ok(&["recommend", "s.toml", "--no-charts"]));
    assert!(text.contains("Use `b` (token-bucket, capacity=9, refill_rate=1/s). recommended.toml is"), "{text}");
}

#[test]
fn a_baseline_is_compared_with() {
    let scenario = format!("baseline = \"old\"\n{THREE_KEYS}{}{}", bucket("old", "5"), bucket("new", "1"));
    says(
        &scenario,
        &[
            "`new` rejects 8 more requests of `big` (18 against 10) and 1 more request of `small` (1 against 0)",
            "and takes the peak from 12 to 3 in 1s.",
            "It refuses 1 key of `small` that the baseline never refuses.",
        ],
    );
    let sweep = format!("baseline = \"old\"\n{}{}{}", at_once(9), bucket("old", "5"), bucket("new", "[2, 3, 5, 6]"));
    says(&sweep, &["Of 4 other settings, 1 rejects fewer requests than the baseline, 1 as many and 2 more."]);
}

#[test]
fn a_backend_and_retries() {
    let scenario = r#"
        traffic.t = { pattern = "explicit", at = { "0s" = 4 }, timeout = "1500ms", retry = { attempts = 2 } }
        backend = { workers = 1, queue = 1, service_time = "1s" }
        limiter.u.algorithm = "unlimited"
    "#;
    // Two are shed twice. The one that was queued times out, and again behind its own first try.
    says(scenario, &["Retries add 75% to the traffic, for 7 tries in all.", "2 (50%) shed"]);
}

#[test]
fn the_limiter_of_a_stack_that_binds() {
    let scenario = format!("policy.p = [\"a\", \"b\"]\n{}{}{}", at_once(9), bucket("a", "8"), bucket("b", "5"));
    says(&scenario, &["In `p`, `b` binds: it is first to refuse in all 4 refusals."]);
}

#[test]
fn a_fixed_window_is_blamed_only_for_what_its_boundary_does() {
    let scenario = |more: &str| {
        format!(
            r#"traffic.t = {{ pattern = "explicit", at = {{ "0.9s" = 5, "1.1s" = 5 }} }}
            limiter.w = {{ algorithm = "fixed-window", limit = 5, window = "1s" }}
            {more}"#
        )
    };
    says(&scenario(""), &["`w` lets through 10 in 1s, twice its limit of 5 in 1s"]);
    assert!(!says(&scenario("peak_window = \"2s\""), &["10 in 2s"]).contains("boundary"));
}

/// A user sends 3 requests to `/` and 3 to `/login` within a second. A minute later a bot tries a login a second.
fn with_log(refused_of_bot: usize) -> Sandbox {
    let user = (0..6).map(|n| format!("2027-01-15T10:00:00.{n}5Z,user,{},200\n", if n < 3 { "/" } else { "/login" }));
    let status = |n: usize| if n < refused_of_bot { 429 } else { 200 };
    let bot = (0..10).map(|n| format!("2027-01-15T10:01:0{n}.05Z,bot,/login,{}\n", status(n)));
    let sandbox = Sandbox::new();
    sandbox.write("log.csv", format!("time,key,path,status\n{}", String::from_iter(user.chain(bot)))).write(
        "s.toml",
        r#"baseline = "today"
        traffic.pages = { pattern = "replay", file = "log.csv", time_zone = "+02:00", split.logins.path = "/login" }
        limiter.none.algorithm = "unlimited"
        limiter.all = { algorithm = "token-bucket", capacity = [2, 50], refill_rate = "1/s" }
        limiter.slow = { algorithm = "sliding-window-log", limit = 2, window = "30s", only.path = "/login" }
        policy = { today = ["none"], new = ["all", "slow"] }
        require = { pages.rejected = "== 0", logins.accepted = "<= 4" }"#,
    );
    sandbox
}

fn opening(sandbox: &Sandbox) -> Vec<String> {
    let text = sandbox.ok(&["run", "s.toml", "--no-charts"]);
    let opening = text.split_once("\nFinding\n- ").unwrap().1.split("\n\n").next().unwrap();
    opening.split("\n- ").map(squeezed).collect()
}

#[test]
fn it_opens_with_what_to_set_who_is_hurt_and_how_sure_that_is() {
    let lines = opening(&with_log(0));
    assert_eq!(lines.len(), 3, "{lines:?}");
    assert_eq!(lines[0], "Use `new` (all.capacity=50).");
    assert_eq!(lines[1], "It rejects none of `pages`, and 69.2% of the requests of `logins` (2 of 2 keys).");
    assert!(
        lines[2].starts_with("It passes on this traffic, in which nothing is random. The log holds no"),
        "{lines:?}"
    );

    let doubted = opening(&with_log(10));
    assert!(doubted[0].starts_with("The simulation of `today` does not reproduce the log"), "{doubted:?}");
    assert_eq!(doubted[1..], lines[..2]);
}

#[test]
fn keys_go_by_source_with_when_they_were_refused_and_by_which_limiter() {
    let sandbox = with_log(0);
    opening(&sandbox);
    let keys = sandbox.table("results/s/keys.csv");
    // The bucket of 2 comes first, and leaves the user nothing for either source.
    let expected = [
        ("source", ["logins", "logins", "pages", "logins", "logins"]),
        ("key", ["bot", "user", "user", "bot", "user"]),
        ("rejected", ["8", "3", "1", "8", "1"]),
        ("refused_by", ["slow", "all", "all", "slow", "slow"]),
    ];
    expected.iter().for_each(|(name, values)| assert_eq!(column(&keys, name), values));
    assert_eq!(
        [&keys[0]["first_refused"], &keys[0]["last_refused"]],
        ["2027-01-15 12:01:02+02:00", "2027-01-15 12:01:09+02:00"]
    );
}

#[test]
fn a_time_that_the_clocks_show_twice_has_its_offset() {
    // Berlin's clocks go back at 01:00 UTC.
    let line = |(time, key)| format!("2027-10-31T{time}:00.5Z,{key}\n").repeat(2);
    let log = String::from_iter([("00:30", "a"), ("01:30", "a"), ("02:30", "b")].map(line));
    let traffic = "traffic.t = { pattern = 'replay', file = 'log.csv', time_zone = 'Europe/Berlin' }\n";
    let sandbox = Sandbox::new();
    sandbox.write("log.csv", format!("time,key\n{log}")).write("s.toml", traffic.to_owned() + &bucket("b", "1"));
    let text = squeezed(&sandbox.ok(&["run", "s.toml", "--no-charts"]));
    assert!(text.contains("31 Oct 02:30:00+02:00 31 Oct 02:30:00+01:00 b "), "{text}");
    assert!(text.contains("31 Oct 03:30:00 31 Oct 03:30:00 "), "{text}");
    let keys = sandbox.table("results/s/keys.csv");
    assert_eq!(column(&keys, "last_refused"), ["2027-10-31 02:30:00+01:00", "2027-10-31 03:30:00+01:00"]);
    assert_eq!(keys[0]["first_refused"], "2027-10-31 02:30:00+02:00");
}

#[test]
fn a_rate_between_those_of_nginx_is_spelled_as_they_are() {
    // One request each 600 ms needs 100 a minute.
    let scenario = r#"duration = "1m"
        traffic.t = { pattern = "uniform", rate = "100/min" }
        limiter.n = { algorithm = "nginx", rate = ["1r/s", "4r/s"], burst = 0 }
        require.rejected = "== 0"
        recommend.headroom = "8%""#;
    let text = Sandbox::new().write("s.toml", scenario).ok(&["recommend", "s.toml", "--no-charts"]);
    assert!(text.contains("rate=110r/m"), "{text}");
}

#[test]
fn a_mean_over_seeds_is_never_a_fraction_of_a_key() {
    let traffic = "seeds = 3\nduration = '20s'\ntraffic.t = { pattern = 'poisson', rate = '9/s', keys = 9 }\n";
    let finding = says(&(traffic.to_owned() + &bucket("b", "5")), &["rounded means over 3 seeds"]);
    let fractions = finding.split(' ').filter(|word| word.contains('.') && word.parse::<f64>().is_ok());
    assert_eq!(fractions.filter(|word| !word.ends_with('.')).count(), 0, "{finding}");
}
