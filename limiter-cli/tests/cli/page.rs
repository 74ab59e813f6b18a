//! What a run shows: the finding, the terminal, JSON and the page.

#[cfg(unix)]
mod browser;
#[cfg(unix)]
pub(crate) mod chromium;
mod days;
mod finding;
pub(crate) mod index;

use crate::support::{Sandbox, column, squeezed};
use serde_json::{Value, json};

/// 10 requests at once from each of two keys, and a third key's 2.
const THREE_KEYS: &str = r#"
    [traffic]
    big = { pattern = "explicit", at = { "0s" = 10 }, keys = 2, each_key = true }
    small = { pattern = "explicit", at = { "0s" = 2 } }
"#;

fn bucket(name: &str, capacity: &str) -> String {
    format!("[limiter.{name}]\nalgorithm = \"token-bucket\"\ncapacity = {capacity}\nrefill_rate = \"1/s\"\n")
}

/// Runs a scenario with no charts, and gives what it printed.
fn printed(scenario: &str, options: &[&str]) -> String {
    let sandbox = Sandbox::new();
    let output = sandbox.write("s.toml", scenario).run(&[&["run", "s.toml", "--no-charts"], options].concat());
    assert!(output.code < 2, "{}", output.stderr);
    output.stdout
}

fn json_of(scenario: &str) -> Value {
    serde_json::from_str(&printed(scenario, &["--json"])).unwrap()
}

/// A log whose keys are markup and control characters, under a title of the same.
fn unruly(sandbox: &Sandbox) {
    let keys = ["<script>window.ran=1</script>", "\u{1b}[31mred\u{9b}\u{202e}"];
    let records: String = (0..40).map(|n| format!("{n},{}\n", keys[n % 2])).collect();
    sandbox.write("log.csv", format!("time_ms,key\n{records}")).write(
        "s.toml",
        r#"title = "</title><script>window.ran=1</script>\u001b"
        traffic.log = { pattern = "replay", file = "log.csv" }
        limiter.bucket = { algorithm = "token-bucket", capacity = [9, 2, 10], refill_rate = ["1/s", "2/s"] }"#,
    );
}

#[test]
fn the_terminal_ends_with_the_finding_and_its_traps() {
    let scenario = format!("{THREE_KEYS}{}[require]\nrejected = \"<= 10%\"", bucket("b", "[5, 9]"));
    let (text, object) = (squeezed(&printed(&scenario, &[])), json_of(&scenario));
    let bullets = |name: &str| -> String {
        object[name].as_array().unwrap().iter().map(|sentence| format!(" - {}", sentence.as_str().unwrap())).collect()
    };
    assert!(text.ends_with(&format!("Finding{} Take care{}", bullets("finding"), bullets("traps"))), "{text}");
    assert!(text.contains("5 no 45.5% FAIL 12 10") && text.contains("pick 9 yes 9.09% pass 20 2"), "{text}");
}

#[test]
fn a_sweep_of_thousands_fits_a_screen() {
    let sandbox = Sandbox::new();
    let limiter = r#"limiter.b = { algorithm = "token-bucket", capacity = { from = 1, to = 64, step = 1 }, refill_rate = { from = "1/s", to = "64/s", step = "1/s" } }"#;
    let text = sandbox.write("s.toml", format!("{limiter}\n{THREE_KEYS}")).ok(&["run", "s.toml"]);
    assert!(text.lines().count() < 60 && text.lines().all(|line| line.chars().count() <= 120), "{text}");
    let table = text.lines().skip_while(|line| !line.starts_with("---")).skip(1);
    let shown = table.take_while(|line| line.starts_with(' ')).count();
    assert!(text.contains(&format!("4,{:03} more rows are in summary.csv", 96 - shown)), "{text}");
}

#[test]
fn no_control_character_reaches_the_terminal() {
    let sandbox = Sandbox::new();
    unruly(&sandbox);
    let commands: [&[&str]; 4] = [
        &["run", "s.toml", "--no-charts", "--decisions"],
        &["run", "s.toml", "--no-charts", "--json"],
        &["check", "s.toml"],
        &["replay", "log.csv", "--no-charts"],
    ];
    for command in commands {
        let text = sandbox.ok(command);
        assert!(text.contains("[31mred"), "{command:?}: {text}");
        assert!(!text.contains(|c: char| c == '\u{202e}' || c.is_control() && c != '\n'), "{command:?}: {text:?}");
    }
    let object: Value = serde_json::from_str(&sandbox.ok(commands[1])).unwrap();
    assert_eq!(object["keys"][0]["key"], "\u{1b}[31mred\u{9b}\u{202e}");
}

#[test]
fn replay_describes_the_log_and_says_each_note_once() {
    let sandbox = Sandbox::new();
    let log = "time,ip\n2024-03-01T10:00:05Z,a\n2024-03-01T10:00:00Z,b\n2024-03-01T10:01:00Z,a\n";
    let text = squeezed(&sandbox.write("log.csv", log).ok(&["replay", "log.csv", "--no-charts"]));
    let facts = [
        "format CSV",
        "records 3, with 1 out of order",
        "from `time`, at a resolution of 1s",
        "60s, from 2024-03-01 10:00:00 to 2024-03-01 10:01:00 UTC",
        "keys 2, from `ip` busiest keys a (2), b (1)",
        "stamps only to 1s",
    ];
    facts.iter().for_each(|fact| assert_eq!(text.matches(fact).count(), 1, "{fact}: {text}"));
}

#[test]
fn a_small_run_is_printed_request_by_request() {
    let traffic = r#"traffic.t = { pattern = "explicit", at = { "0s" = 1, "250ms" = 1 } }"#;
    let text = squeezed(&printed(&format!("{traffic}\n{}", bucket("b", "1")), &["--decisions"]));
    assert!(text.contains(" 0 accept 0 0.25 reject b 0.75 0 "), "{text}");
}

#[test]
fn baseline_csv_holds_exact_differences() {
    let sandbox = Sandbox::new();
    let limiters = bucket("old", "5") + &bucket("new", "[1, 9007199254740998]");
    sandbox.summary(&format!("baseline = \"old\"\n{THREE_KEYS}{limiters}"), &[]);
    let table = sandbox.table("results/s/baseline.csv");
    assert_eq!(column(&table, "rejected"), ["9", "-10"]);
    assert_eq!(column(&table, "worst_case_per_key"), ["-4", "9007199254740993"]);
}

#[test]
fn json_has_real_numbers_with_every_digit() {
    let traffic = r#"traffic.t = { pattern = "explicit", at = { "0s" = 3 }, cost = 9223372036854775807 }"#;
    let scenario = format!("peak_window = \"250ms\"\n{traffic}\nlimiter.u.algorithm = \"unlimited\"");
    assert!(printed(&scenario, &["--json"]).contains(r#""peak":27670116110564327421,"worst_case_per_key":null,"#));
    assert_eq!(json_of(&scenario)["peak_window"], 0.25);
}

#[test]
fn json_names_a_winner_only_if_there_is_one() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", format!("{THREE_KEYS}{}[require]\nrejected = \"<= 6\"", bucket("b", "[1, 20]")));
    let recommend = |set: &str| -> Value {
        serde_json::from_str(&sandbox.run(&["recommend", "s.toml", "--no-charts", "--json", "--set", set]).stdout)
            .unwrap()
    };
    let (met, missed) = (recommend("b.capacity=1,20"), recommend("b.capacity=1,5"));
    assert_eq!(met["recommendation"]["pick"]["values"], json!({ "b.capacity": 9 }));
    assert_eq!(met["requirements"]["tightest"], met["recommendation"]["pick"]);
    assert_eq!([&missed["recommendation"]["pick"], &missed["requirements"]["tightest"]], [&Value::Null; 2]);
    assert_eq!(missed["requirements"]["checks"][0]["worst"], 10.0);
}
