//! `limiter explore`, asked as its page asks it.

mod browser;
mod server;

use crate::files::contents;
use crate::support::{Sandbox, column};
use serde_json::{Value, json};
use server::Server;

/// Two keys send 10 requests at once, and a third sends 2.
const GRID: &str = r#"
[traffic.big]
pattern = "explicit"
at = { "0s" = 10 }
keys = 2
each_key = true

[traffic.small]
pattern = "explicit"
at = { "0s" = 2 }

[limiter.bucket]
algorithm = "token-bucket"
capacity = [3, 5, 9]
refill_rate = ["1/s", "2/s"]
"#;

fn part<'a>(view: &'a Value, name: &str) -> &'a str {
    view["parts"][name].as_str().unwrap()
}

/// Runs the command that a saved view names, and holds its results to the view's.
fn assert_is_reproduced(sandbox: &Sandbox, saved: &str, name: &str) -> String {
    let command = crate::page::index::command_on(&sandbox.read(&format!("{saved}/report.html")));
    let output = sandbox.run(&[command.split(' ').skip(1).collect(), vec!["--out", "again"]].concat());
    assert!(output.code < 2, "{command}: {}", output.stderr);
    let files = |folder: &str| contents(&sandbox.path(folder)).into_iter().filter(|(name, _)| name != ".manifest");
    assert!(files(saved).eq(files(&format!("again/{name}"))), "{command}");
    command
}

#[test]
fn nothing_is_answered_without_the_token_or_under_another_host() {
    let sandbox = Sandbox::new();
    let servers = [(); 2].map(|()| Server::start(sandbox.write("s.toml", GRID), &["s.toml"]));
    let Server { host, token, .. } = &servers[0];
    assert!(host.starts_with("127.0.0.1:") && token.len() == 32 && *token != servers[1].token);
    assert_eq!(servers[0].ask("GET", &format!("/{token}/"), Some(host), "").0, 200);

    let localhost = host.replace("127.0.0.1", "localhost");
    for (method, route) in [("GET", ""), ("GET", "view?after=0"), ("POST", "save")] {
        for start in [String::new(), format!("/{}", &token[1..]), format!("/{}", servers[1].token)] {
            assert_eq!(servers[0].ask(method, &format!("{start}/{route}"), Some(host), ""), (403, String::new()));
        }
        for other in [Some("example.test"), Some(&localhost), None] {
            assert_eq!(servers[0].ask(method, &format!("/{token}/{route}"), other, ""), (403, String::new()));
        }
    }
    assert_eq!(servers[0].ask("GET", &format!("/{token}/s.toml"), Some(host), "").0, 404);
    assert_eq!(servers[0].ask("POST", &format!("/{token}/choice"), Some(host), r#"{"out":"x"}"#).0, 400);
    assert!(!sandbox.path("results").exists());
}

#[test]
fn the_browser_names_no_file() {
    let sandbox = Sandbox::new();
    let log = "time_ms,key\n0,a\n0,a\n";
    sandbox.write("day-1.csv", log).write("day-2.csv", log).write("plans.csv", "key,plan\na,free\n").write(
        "s.toml",
        r#"vars = { day = 1, twice = 0.5, duration = "plans", zone = "UTC", size = 1 }
        traffic.a = { pattern = "replay", file = "day-{ day }.csv", lookup = "{duration}.csv", time_zone = "{zone}" }
        traffic.b = { pattern = "replay", file = ["day-{2 * twice}.csv"] }
        limiter.x = { algorithm = "gcra", capacity = "{size}", refill_rate = "1/s" }"#,
    );
    let server = Server::start(&sandbox, &["s.toml"]);
    let good = server.choose(json!({ "values": { "size": "2" } }));
    assert_eq!(part(&good, "mistake"), "");
    let names = "day vars.day twice duration zone a.file traffic.a.file \"a\".file a.lookup b.lookup a.time_zone \
        a traffic traffic.a traffic.c vars policy policy.p.config title x.only.key";
    for name in names.split_whitespace() {
        let view = server.choose(json!({ "values": { name: "2" } }));
        assert!(part(&view, "mistake").contains("cannot be changed from the browser"), "{name}");
        assert!(part(&view, "live-report") == part(&good, "live-report"), "{name}");
        assert!(!part(&view, "controls").contains(&format!("data-name=\"{name}\"")), "{name}");
    }
    // A value stays a value, whatever is in it.
    let view = server.choose(json!({ "values": { "a.speed": "1, file = 'day-2.csv'\nfile = 'day-2.csv'" } }));
    assert!(part(&view, "mistake").contains("expected a number"), "{}", part(&view, "mistake"));
}

#[test]
fn each_view_is_what_run_gives_whatever_came_before() {
    let sandbox = Sandbox::new();
    let scenario = r#"duration = "20s"
        vars.load = 30
        traffic.web = { pattern = "poisson", rate = "{load}/s", keys = 3 }
        traffic.log = { pattern = "replay", file = "log.csv" }
        limiter.a = { algorithm = "gcra", capacity = [5, 40], refill_rate = "9/s", except = { key = "z" } }
        limiter.b = { algorithm = "fixed-window", limit = 12, window = "1s" }
        require.web.rejected = "<= 20%""#;
    let log: String = (0..90).map(|n| format!("{},k{},/{}\n", n / 30, n % 2, n % 3)).collect();
    sandbox.write("s.toml", scenario).write("log.csv", format!("time_s,key,path\n{log}"));
    let server = Server::start(&sandbox, &["s.toml", "--set", "b.limit=11"]);
    let choices = [
        json!({ "values": { "a.capacity": "7" } }),
        json!({ "values": { "load": "10,50" }, "policy": "a" }),
        json!({ "values": { "load": "10,60", "b.per": "path" } }),
        json!({ "values": { "log.scale": "2", "web.retry.attempts": "2" } }),
        json!({ "values": { "log.scale": "2", "web.retry.attempts": "3" } }),
        json!({ "values": { "duration": "9s", "seed": "4" } }),
    ];
    for (choice, number) in choices.into_iter().zip(1..) {
        assert_eq!(part(&server.choose(choice), "mistake"), "");
        server.post("save", "");
        let command = assert_is_reproduced(&sandbox, &format!("results/s-view-{number}"), "s");
        assert!(command.starts_with("limiter run s.toml ") && command.contains("--set b.limit=11 --set "), "{command}");
    }
}

#[test]
fn a_log_is_read_once_and_its_keys_are_not_given_away() {
    let sandbox = Sandbox::new();
    let key = "sk_live_4eC39HqLyjWDarjtT1zdp7dc";
    // It is too large to be kept in any case.
    let log: String = (0..70_000).map(|n| format!("{n},{}\n", if n % 100 > 0 { key } else { "bob" })).collect();
    sandbox.write("log.csv", format!("time_ms,who\n{log}"));
    let server = Server::start(&sandbox, &["log.csv", "--key", "who"]);
    server.post("save", "");
    assert_eq!(assert_is_reproduced(&sandbox, "results/log-view-1", "log"), "limiter replay log.csv --key who");

    let shown = sandbox.table("results/log-view-1/keys.csv").swap_remove(0).remove("key").unwrap();
    sandbox.write("log.csv", "rotated away\n");
    let values = json!({ "log.speed": "2", "bucket.capacity": "50", "bucket.refill_rate": "1/d" });
    let view = server.choose(json!({ "values": values, "client": { "key": shown, "setting": null } }));
    assert_eq!(part(&view, "mistake"), "");
    assert!(part(&view, "live-client").contains("Of the 69,300 that it sends, <code>bucket</code> refuses 69,250"));
    assert!(!view.to_string().contains(&key[8..14]));
}

#[test]
fn a_gateways_config_is_tuned_and_patched() {
    let sandbox = Sandbox::new();
    let config = |path: &str| {
        let zones = "limit_req_zone $binary_remote_addr zone=api:1m rate=2r/s;\n";
        format!("http {{\n{zones}server {{\nlocation {path} {{\nlimit_req zone=api burst=4 nodelay;\n}}\n}}\n}}\n")
    };
    let line =
        |path: &str| format!("192.0.2.1 - - [01/Mar/2024:10:00:00 +0000] \"GET {path} HTTP/1.1\" 200 1 \"-\" \"-\"\n");
    sandbox.write("nginx.conf", config("/a")).write("site.log", line("/a").repeat(40) + &line("/b").repeat(20));
    let server = Server::start(&sandbox, &["site.log", "--config", "nginx.conf"]);
    let values = json!({ "try-api.api.rate": "3/s", "try-api.api.burst": "30" });
    let view = server.choose(json!({ "values": values, "product": "nginx" }));
    assert!(part(&view, "live-config").contains("+limit_req zone=api burst=30 nodelay;"), "{}", view["parts"]);
    server.post("save", "");
    assert_is_reproduced(&sandbox, "results/site-view-1", "site");

    // The kept requests have the old config's routes.
    sandbox.write("nginx.conf", config("/b"));
    for (policy, number) in [(Value::Null, 2), ("try-api".into(), 3)] {
        server.choose(json!({ "values": { "try-api.api.burst": "9" }, "policy": policy }));
        server.post("save", "");
        assert_is_reproduced(&sandbox, &format!("results/site-view-{number}"), "site");
    }
    let view = server.choose(json!({ "values": { "today.config": "site.log" } }));
    assert!(part(&view, "mistake").contains("cannot be changed from the browser"));
}

#[test]
fn a_changed_config_is_followed_and_a_changed_log_is_owned_up_to() {
    let line = "192.0.2.1 - - [01/Mar/2024:10:00:00 +0000] \"GET / HTTP/1.1\" 200 1 \"-\" \"-\"\n";
    let limit = |burst: u32| format!("limit_req zone=api burst={burst} nodelay;\n");
    let config =
        "http {\nlimit_req_zone $binary_remote_addr zone=api:1m rate=1r/m;\nserver {\ninclude limit.conf;\n}\n}\n";
    let scenario = "traffic.log = { pattern = 'replay', file = 'site.log' }\npolicy.today.config = 'nginx.conf'";
    for arguments in [&["site.toml"][..], &["site.log", "--config", "nginx.conf"]] {
        let sandbox = Sandbox::new();
        sandbox.write("site.toml", scenario).write("nginx.conf", config).write("limit.conf", limit(4));
        let server = Server::start(sandbox.write("site.log", line.repeat(1500)), arguments);
        let says = |view: &Value, number| part(view, "live-report").contains(number);
        assert!(says(&server.wait_for(|_| true), "1,495"));
        sandbox.write("limit.conf", limit(104));
        assert_eq!(server.wait_for(|view| says(view, "1,395"))["is_stale"], false);

        sandbox.write("site.log", line.repeat(1300));
        assert!(says(&server.wait_for(|view| view["is_stale"] == true), "1,395"));
        let view = server.post("read", "");
        assert!(says(&view, "1,195") && view["is_stale"] == false);

        sandbox.write("site.log", line.repeat(1700));
        assert!(says(&server.post("save", ""), "1,595"));
        assert_is_reproduced(&sandbox, "results/site-view-1", "site");
    }
}

#[test]
fn work_that_is_outdated_is_dropped() {
    let sandbox = Sandbox::new();
    let scenario = r#"duration = "100s"
        traffic.a = { pattern = "uniform", rate = "10/s" }
        limiter.x = { algorithm = "leaky-bucket", refill_rate = "5/s", queue = "1s" }
        backend.service_time = "1ms""#;
    let server = Server::start(sandbox.write("s.toml", scenario), &["s.toml"]);
    // To finish this would take hours.
    let endless =
        json!({ "values": { "a.rate": "10000/s", "x.queue": "{ from = '1ms', to = '200s', step = '1ms' }" } });
    server.send("choice", &endless.to_string());
    std::thread::sleep(std::time::Duration::from_secs(2));
    let view = server.choose(json!({ "values": { "a.rate": "7/s" } }));
    assert!(part(&view, "mistake").is_empty() && part(&view, "live-report").contains("700"));
}

#[test]
fn a_wrong_start_ends_the_command() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", GRID).write("t.toml", format!("{GRID}[traffic.log]\npattern = 'replay'\nfile = 'no.log'"));
    let cases: [(&[&str], &str); 4] = [
        (&["t.toml"], "no.log"),
        (&["no.log"], "no.log"),
        (&["s.toml", "--key", "ip"], "do not go with a scenario"),
        (&["s.toml", "t.toml"], "by itself"),
    ];
    for (arguments, message) in cases {
        assert!(sandbox.refused(&[&["explore", "--no-open"], arguments].concat()).contains(message), "{arguments:?}");
    }
}

#[test]
fn a_pin_is_compared_workload_by_workload_and_under_the_same_requirements() {
    let sandbox = Sandbox::new();
    let scenario = format!("workload = {{ x = ['small'], y = ['big'] }}\nrequire.rejected = '<= 2'\n{GRID}");
    let server = Server::start(sandbox.write("s.toml", &scenario), &["s.toml"]);
    server.post("pin", "");
    let view = server.choose(json!({ "values": { "bucket.capacity": "3" } }));
    let (x, y) = part(&view, "live-pinned").split_once("<h3>Comparison on <code>y</code>").unwrap();
    assert!(!x.contains(">+") && y.contains(">+12<") && !y.contains("not judged"), "{x}\n{y}");

    sandbox.write("s.toml", scenario.replace("<= 2", "<= 1"));
    server.wait_for(|view| part(view, "live-pinned").contains("not judged"));
}

#[test]
fn one_policy_stays_beside_the_baseline() {
    let sandbox = Sandbox::new();
    let scenario =
        format!("baseline = 'old'\n{GRID}[limiter]\nother.algorithm = 'unlimited'\nold.algorithm = 'unlimited'");
    let server = Server::start(sandbox.write("s.toml", scenario), &["s.toml"]);
    server.choose(json!({ "values": { "bucket.capacity": "3", "bucket.refill_rate": "1/s" }, "policy": "bucket" }));
    server.post("save", "");
    assert_eq!(column(&sandbox.table("results/s-view-1/summary.csv"), "policy"), ["bucket", "old"]);
    assert_is_reproduced(&sandbox, "results/s-view-1", "s");
}
