//! A gateway's own config: replayed against the log that it wrote, swept by name, and exported as a patch.

use crate::support::{Sandbox, column, squeezed};
use std::path::Path;

const LOG: &str = "timed.log.gz";

/// A sandbox with a copy of one of the recorded configs, and the logs that its real server wrote.
pub(crate) fn recorded(name: &str) -> Sandbox {
    let (sandbox, folder) = (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/configs").join(name));
    for file in [LOG, "combined.log.gz", "nginx.conf", "conf.d/shop.conf", "haproxy.cfg"] {
        std::fs::read(folder.join(file)).map(|content| sandbox.write(file, content)).ok();
    }
    sandbox
}

pub(crate) fn scenario(policies: &str) -> String {
    format!("traffic.site = {{ pattern = 'replay', file = '{LOG}' }}\n[policy]\n{policies}")
}

#[track_caller]
pub(crate) fn assert_says(text: &str, phrase: &str) {
    assert!(squeezed(text).contains(phrase), "{phrase}\nis not in\n{text}");
}

fn replay(sandbox: &Sandbox, log: &str, config: &str) -> String {
    sandbox.ok(&["replay", log, "--config", config, "--no-charts"])
}

#[test]
fn every_logged_decision_is_reproduced() {
    let recordings = [
        ("nginx-shop", "nginx.conf", "1,095"),
        ("nginx-api", "nginx.conf", "925"),
        ("haproxy-shop", "haproxy.cfg", "470"),
    ];
    for (name, config, refusals) in recordings {
        assert_says(
            &replay(&recorded(name), LOG, config),
            &format!("the same {refusals} refusals, request for request"),
        );
    }
}

#[test]
fn the_range_from_a_default_log_holds_the_true_count() {
    let sandbox = recorded("nginx-shop");
    replay(&sandbox, "combined.log.gz", "nginx.conf");
    let today = &sandbox.table("results/combined/summary.csv")[0];
    let [low, high] = ["rejected_low", "rejected_high"].map(|name| today[name].parse::<u64>().unwrap());
    assert!((low..=high).contains(&1095), "{today:?}");
}

#[test]
fn limits_are_listed_and_swept_by_name() {
    let sandbox = recorded("nginx-shop");
    let policies = "today = { config = 'nginx.conf' }\ntuned = { config = 'nginx.conf', api.rate = '4r/s' }";
    let rows = sandbox.summary(&scenario(policies), &["--set", "tuned.api-2.burst=2,8"]);
    assert_eq!(column(&rows, "tuned.api-2.burst"), ["", "2", "8"]);
    assert_eq!(column(&rows, "rejected")[..2], ["1095", "955"]);
    assert_says(
        &sandbox.ok(&["check", "s.toml"]),
        "api-2 shop.conf:16 location ^~ /api/search $client rate=2r/s, burst=2",
    );
    for (set, error) in [
        ("tuned.api-2.rate=1r/s", "`api-2` shares its `rate` with `api`"),
        ("tuned.apy.burst=1", "did you mean `api`?"),
        ("tuned.api.per=path", "`per` is not a field of the limit `api`"),
    ] {
        assert_says(&sandbox.refused(&["run", "s.toml", "--set", set]), error);
    }
}

#[test]
fn the_changes_that_the_finding_suggests_are_charted_beside_todays_values() {
    let sandbox = recorded("nginx-shop");
    let text = sandbox.ok(&["replay", LOG, "--config", "nginx.conf"]);
    assert_says(
        &text,
        "give `pages` (shop.conf:6) burst=80 in place of 20. - That refuses 58 of 86 clients in place of 74",
    );
    assert_says(&text, "rejects 999 requests in place of 1,095. Requests would wait up to 4s.");
    let chart = |name: &str| sandbox.read(&format!("results/timed/{name}.svg"));
    for change in ["pages.burst=80", "api.rate=8r/s", "api-2.burst=8", "login.rate=24r/m"] {
        assert_says(&chart("accepted"), change);
    }
    for words in ["by rate and burst of api", "Best single change: api.rate=8r/s", "s values"] {
        assert_says(&chart("heatmap-rejected-api"), words);
    }
    assert_says(&chart("curve-rejected-api-2"), "Requests rejected, by burst of api-2");
    // No burst that is tried for it changes anything.
    assert!(!sandbox.path("results/timed/curve-rejected-pages-2.svg").exists());
}

#[test]
fn a_second_config_is_compared_and_new_writes_the_same_study() {
    let sandbox = recorded("haproxy-shop");
    sandbox.write("next.cfg", sandbox.read("haproxy.cfg").replace("gt 15", "ge 31"));
    sandbox.ok(&["new", "plans/s.toml", "--from", LOG, "--config", "haproxy.cfg", "--config", "next.cfg"]);
    sandbox.ok(&["run", "plans/s.toml", "--no-charts"]);
    let rows = sandbox.table("results/s/summary.csv");
    assert_eq!((column(&rows, "policy"), column(&rows, "rejected")), (vec!["today", "proposed"], vec!["470", "455"]));
}

#[test]
fn a_dump_a_copy_and_a_file_saved_on_windows_read_as_the_config_does() {
    let sandbox = recorded("nginx-shop");
    let (main, site) = (sandbox.read("nginx.conf"), sandbox.read("conf.d/shop.conf"));
    let installed = main.replace("include conf.d", "include mime.types;\ninclude /etc/nginx/conf.d");
    let heading = "nginx: the configuration file /etc/nginx/nginx.conf syntax is ok\n";
    let file = |path, text| format!("# configuration file /etc/nginx/{path}:\n{text}\n");
    sandbox.write(
        "dump/all.txt",
        [heading.into(), file("nginx.conf", &installed), file("conf.d/shop.conf", &site)].concat(),
    );
    sandbox.write("copy.conf", &installed).write("windows.conf", format!("\u{feff}{}", main.replace('\n', "\r\n")));
    sandbox.write("fragment.conf", main.split_once("http {").unwrap().1.trim_end().trim_end_matches('}'));
    for config in ["dump/all.txt", "copy.conf", "windows.conf", "fragment.conf"] {
        let policy = format!("today = {{ config = '{config}', api.burst = 5 }}");
        assert_eq!(column(&sandbox.summary(&scenario(&policy), &[]), "rejected"), ["1095"], "{config}");
        assert_says(&sandbox.ok(&["export", "s.toml", "--set", "today.api.burst=6"]), "+++ b/conf.d/shop.conf");
    }
}

#[test]
fn generated_and_scaled_traffic_meets_the_config() {
    let sandbox = recorded("nginx-shop");
    let sources = ["path = '/login', method = 'POST'", "path = '/login'", "path = '/health'", "ip = '198.51.100.1'"];
    for (fields, accepted) in sources.into_iter().zip(["4", "21", "50", "50"]) {
        let traffic = format!("traffic.bot = {{ pattern = 'explicit', at = {{ 0s = 50 }}, fields = {{ {fields} }} }}");
        let rows = sandbox.summary(&format!("{traffic}\npolicy.today = {{ config = 'nginx.conf' }}"), &[]);
        assert_eq!(column(&rows, "accepted"), [accepted], "{fields}");
    }
    let rows = sandbox.summary(&scenario("today = { config = 'nginx.conf' }"), &["--set", "site.scale=2"]);
    let rejected: u64 = rows[0]["rejected"].parse().unwrap();
    assert!(rejected.abs_diff(2 * 1095) < 10, "each copy of a client has allowances of its own: {rejected}");
}

const ZONE: &str = "limit_req_zone $binary_remote_addr zone=z:1m rate=1r/m;";

/// Three requests at once in nginx's default format, with these statuses.
fn default_log(statuses: [u16; 3]) -> String {
    let line =
        |status| format!("192.0.2.1 - - [15/Jan/2027:00:00:00 +0000] \"GET /a HTTP/1.1\" {status} 2 \"-\" \"x\"\n");
    statuses.map(line).concat()
}

#[test]
fn what_a_log_leaves_open_is_settled_by_its_statuses_or_does_not_matter() {
    let sandbox = Sandbox::new();
    let config = format!(
        "{ZONE}\nserver {{ listen 80; return 301 https://$host$request_uri; }}\n\
         server {{ listen 443 ssl; if ($http_x_bad) {{ return 403; }} if ($ssl_cipher) {{ set $unused 1; }}\n\
         log_by_lua_block {{ print('}}') -- }}\n }} location / {{ limit_req zone=z; access_log off; try_files $uri /index.php; }} }}"
    );
    sandbox.write("nginx.conf", config).write("access.log", default_log([301, 200, 503]));
    assert_says(&replay(&sandbox, "access.log", "nginx.conf"), "the `access_log off` at nginx.conf:5 hides them");
    let today = &sandbox.table("results/access/summary.csv")[0];
    assert_eq!((&*today["rejected"], &*today["logged_rejected"]), ("1", "1"));
}

#[test]
fn a_page_of_statistics_is_not_taken_for_the_frontend() {
    let sandbox = recorded("haproxy-shop");
    let config = sandbox.read("haproxy.cfg").replace("frontend web", "listen stats\n  stats enable\nfrontend renamed");
    assert_says(&replay(sandbox.write("haproxy.cfg", config), LOG, "haproxy.cfg"), "the same 470 refusals");
}

#[test]
fn what_cannot_be_modelled_is_an_error_with_its_file_and_line() {
    let limited = |line: &str| format!("{ZONE}\nserver {{ limit_req zone=z;\n{line}\n}}");
    let keyed = |line: &str| format!("\n\n{line} limit_req_zone $k zone=z:1m rate=1r/s; limit_req zone=z;");
    let haproxy =
        |line: &str| format!("frontend web\n stick-table type ip size 1k store http_req_rate(1s)\n {line}\n{DENY}");
    const DENY: &str = " http-request track-sc0 src\n http-request deny if { sc_http_req_rate(0) gt 1 }";
    for (config, error) in [
        (limited("access_by_lua_block { if x then ngx.exit(429) end }"), "`access_by_lua_block` runs Lua"),
        (limited("include missing.conf;"), "the included file missing.conf is missing"),
        (limited("include gateway.*;"), "this includes gateway.conf, which makes a loop"),
        (limited("limit_req zone=y;"), "no `limit_req_zone` declares the zone `y`"),
        (limited("root /a"), "this directive has no `;`"),
        (limited("} server { server_name other;"), "servers have different limits, and the log has no `$host`"),
        (
            limited("limit_conn c 1; } limit_conn_zone $server_name zone=c:1m; upstream u {"),
            "`limit_conn` needs to know",
        ),
        (keyed("map $http_x_key $k { default 1; }"), "a limit depends on `$http_x_key`, which the log lacks"),
        (keyed("set_by_lua $k 'return 1';"), "a limit depends on `$k`, which `set_by_lua` sets"),
        (keyed("map $k $k { default 1; }"), "`$k` is defined by itself"),
        (
            format!(
                "{ZONE} root /no/such/site;\nlocation @app {{ limit_req zone=z; }}\nlocation / {{ try_files $uri @app; }}"
            ),
            "which limit a request meets depends on whether a file is in /no/such/site",
        ),
        (haproxy("http-request lua.check"), "`lua.check` runs Lua"),
        (haproxy("http-request allow if { hdr(x-key) a }"), "a limit depends on the header x-key, which the log lacks"),
        (haproxy("http-request allow if { src -f missing.lst }"), "cannot read missing.lst"),
        (haproxy("http-request deny if { sc0_get_gpc0 gt 0 }"), "this rule limits by `get_gpc0`"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("gateway.conf", config).write("access.log", default_log([200; 3]));
        let printed = sandbox.refused(&["replay", "access.log", "--config", "gateway.conf"]);
        assert_says(&printed, &format!("gateway.conf:3: {error}"));
        assert_says(&printed, "help:");
    }
}

#[test]
fn shared_outputs_name_a_config_without_its_folder() {
    let sandbox = recorded("haproxy-shop");
    sandbox.write("private-folder/haproxy.cfg", sandbox.read("haproxy.cfg"));
    sandbox.write("s.toml", scenario("today = { config = 'private-folder/haproxy.cfg' }")).ok(&["run", "s.toml"]);
    let page = sandbox.read("results/s/report.html");
    assert!(page.contains("haproxy.cfg:21") && !page.contains("private-folder"));
}

#[test]
fn the_best_change_is_judged_on_every_workload() {
    let config = "http { limit_req_zone $binary_remote_addr zone=pages:1m rate=1r/s;
        limit_req_zone $binary_remote_addr zone=login:1m rate=1r/s;
        server { location / { limit_req zone=pages burst=4 nodelay; }
                 location /login { limit_req zone=login burst=4 nodelay; } } }";
    let scenario = "baseline = 'today'\nworkload = { monday = ['mon'], tuesday = ['tue'] }\n\
        traffic.mon = { pattern = 'explicit', at = { '0s' = 7 }, keys = 2, each_key = true }\n\
        traffic.tue = { pattern = 'explicit', at = { '0s' = 7 }, keys = 20, each_key = true, fields.path = '/login' }\n\
        [policy]\ntoday.config = 'nginx.conf'\n\
        a = { config = 'nginx.conf', pages.burst = [4, 8, 16] }\nb = { config = 'nginx.conf', login.burst = [4, 8, 16] }";
    let text = Sandbox::new().write("nginx.conf", config).write("s.toml", scenario).ok(&["run", "s.toml"]);
    assert_says(&text, "give `login` (nginx.conf:4) burst=8 in place of 4.");
    assert_says(&text, "refuses 0 of 20 clients in place of 20, and rejects 0 requests in place of 40 on `tuesday`.");
    assert_says(&text, "`login` applies to no request on `monday`.");
}

#[test]
fn a_change_that_spares_some_clients_names_those_that_it_hurts() {
    // Early clients who get more through `pages` leave less of `site` for the last.
    let config = "http { limit_req_zone $binary_remote_addr zone=pages:1m rate=1r/s;
        limit_req_zone $server_name zone=site:1m rate=1r/s;
        server { server_name x; limit_req zone=pages burst=4 nodelay; limit_req zone=site burst=20 nodelay; } }";
    let log = (0..22).map(|request| format!("0.001,10.0.0.{}\n", request / 7)).collect::<String>();
    let scenario = "baseline = 'today'\ntraffic.a = { pattern = 'replay', file = 'a.csv' }\ngateway.replicas = 1\n\
        [policy]\ntoday.config = 'nginx.conf'\nmore = { config = 'nginx.conf', pages.burst = [4, 8, 16] }";
    let sandbox = Sandbox::new();
    sandbox.write("nginx.conf", config).write("a.csv", format!("time,ip\n{log}")).write("s.toml", scenario);
    let text = sandbox.ok(&["run", "s.toml", "--no-charts"]);
    assert_says(&text, "That refuses 1 of 4 clients (1 newly) in place of 3, and rejects 1 request in place of 6.");
    assert_says(&text, "The peak would rise from 16 to 21 in 1s.");
}
