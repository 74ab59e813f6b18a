//! Workloads that are logs of different days.

use crate::support::{Sandbox, squeezed};

const DAYS: &str = r#"baseline = "today"
    traffic.fri = { pattern = "replay", file = "15.csv" }
    traffic.sat = { pattern = "replay", file = "16.csv" }
    limiter.today = { algorithm = "fixed-window", limit = 10, window = "1m" }
    limiter.new = { algorithm = "fixed-window", limit = 12, window = "1m" }
"#;
const BOTH: &str = "workload = { friday = ['fri'], saturday = ['sat'] }\n";

/// On each day a key sends a request a second for 40 seconds. Only Friday's log has the 30 refusals of `today`.
fn days() -> Sandbox {
    let sandbox = Sandbox::new();
    for (day, let_through) in [(15, 10), (16, 40)] {
        let status = |second| if second < let_through { 200 } else { 429 };
        let line = |second| format!("2027-01-{day}T09:00:{second:02}.001Z,a,{}\n", status(second));
        sandbox.write(&format!("{day}.csv"), format!("time,key,status\n{}", String::from_iter((0..40).map(line))));
    }
    sandbox
}

fn printed(sandbox: &Sandbox, scenario: &str) -> String {
    let output = sandbox.write("s.toml", scenario).run(&["run", "s.toml"]);
    assert!(output.code < 2, "{}", output.stderr);
    squeezed(&output.stdout)
}

#[test]
fn every_log_is_checked_and_one_that_is_not_reproduced_is_named() {
    let fault = "does not reproduce the log, which holds 0 refusals: it makes 30.";
    for workloads in [BOTH, "workload = { saturday = ['sat'], friday = ['fri'] }\n"] {
        let text = printed(&days(), &format!("{DAYS}{workloads}"));
        assert!(text.contains(&format!("`today` on `saturday` {fault}")) && !text.contains("reproduces"), "{text}");
    }
    let swept = DAYS.replace("15.csv", "{day}.csv").replace("traffic.sat", "vars.day = [15, 16] #");
    let text = printed(&days(), &swept);
    assert!(text.contains(&format!("`today` at day=16 {fault}")), "{text}");
}

#[test]
fn each_workload_has_its_own_dates() {
    let sandbox = days();
    for (source, date) in [("fri", "2027-01-15 09:00"), ("sat", "2027-01-16 09:00")] {
        let failing = printed(&sandbox, &format!("{DAYS}{BOTH}require.{source}.rejected = '<= 5% in any 10s'"));
        assert!(failing.contains(&format!(" from {date}")), "{failing}");
        let passing = printed(&sandbox, &format!("{DAYS}{BOTH}require.{source}.rejected = '<= 90%'"));
        assert!(passing.contains(&format!("From {date}")), "{passing}");
    }
    let timeline = sandbox.read("results/s/timeline.svg");
    assert!(timeline.contains("Time on 15 Jan 2027") && timeline.contains("Time on 16 Jan 2027"));
    assert!(sandbox.read("results/s/report.html").contains("<h3>The pick, at its worst</h3>"));
}
