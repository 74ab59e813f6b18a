//! `explore`, used in a real browser.

use super::{GRID, Server};
use crate::page::chromium::Chromium;
use crate::support::{Sandbox, column, skip};
use serde_json::{Value, json};

const CAPACITY: &str = "document.querySelector('[data-name=\"bucket.capacity\"]')";

/// A column of the first table in a part, once the page is up to date.
fn cells(page: &mut Chromium, part: &str, heading: &str) -> Value {
    page.wait_for(&format!(
        "document.body.className == 'done' && (sheet => {{
            const column = sheet.headings.findIndex(it => it.textContent == '{heading}');
            return sheet.rows.map(row => row.cells[column].textContent).join(' ');
        }})(document.querySelector('{part} .sheet').sheet)"
    ))
}

fn rejected(page: &mut Chromium) -> Value {
    cells(page, "#tables", "rejected")
}

fn wait_for_text(page: &mut Chromium, part: &str, text: &str) {
    page.wait_for(&format!("document.querySelector('{part}').textContent.includes({})", json!(text)));
}

#[test]
fn a_review_turns_the_knobs() {
    let sandbox = Sandbox::new();
    let server = Server::start(sandbox.write("s.toml", GRID), &["s.toml"]);
    let Some(mut page) = Chromium::visit(&server.address) else {
        return skip("explore in a browser, as there is no chromium on PATH and CHROMIUM is not set");
    };
    assert_eq!(rejected(&mut page), "14 14 10 10 2 2");
    a_cell_shows_its_setting_and_one_is_pinned(&mut page);
    a_client_is_followed_as_a_slider_moves(&mut page);
    a_wrong_value_is_marked(&mut page);
    the_values_are_taken_away(&mut page, &sandbox);
    a_saved_file_is_redrawn(&mut page, &sandbox);
    drop(server);
    wait_for_text(&mut page, "#status", "has stopped");
}

#[test]
fn a_patch_keeps_the_line_ends_of_its_config() {
    let config = "http {\r\nlimit_req_zone $binary_remote_addr zone=api:1m rate=2r/s;\r\n\
                  server {\r\nlimit_req zone=api burst=4;\r\n}\r\n}\r\n";
    let scenario = "traffic.t = { pattern = 'explicit', at = { '0s' = 9 } }\n\
                    policy.new = { config = 'nginx.conf', api = { rate = '1r/s', burst = 8 } }";
    let sandbox = Sandbox::new();
    let server = Server::start(sandbox.write("nginx.conf", config).write("s.toml", scenario), &["s.toml"]);
    server.choose(json!({ "product": "nginx" }));
    let Some(mut page) = Chromium::visit(&server.address) else {
        return skip("a patch in a browser, as there is no chromium on PATH and CHROMIUM is not set");
    };
    wait_for_text(&mut page, "#live-config", "burst=8");
    let patch = sandbox.ok(&["export", "s.toml", "--to", "nginx"]);
    assert!(patch.contains("+limit_req zone=api burst=8;\r\n"), "{patch}");
    let saved = page.download("document.getElementById('live-config')", "Save", &sandbox.path("saved"), "limits.patch");
    assert_eq!(saved, patch.as_bytes());
    page.evaluate("navigator.clipboard.writeText = text => window.copied = text");
    page.click("document.querySelector('#live-config button')");
    assert_eq!(page.evaluate("copied"), patch);

    let stops = page.evaluate("document.querySelector('[data-name=\"new.api.rate\"] [type=range]').dataset.stops");
    assert!(stops.as_str().unwrap().contains("\n48r/m\n1r/s\n72r/m\n90r/m\n2r/s\n"), "{stops}");
}

fn a_cell_shows_its_setting_and_one_is_pinned(page: &mut Chromium) {
    page.click("document.querySelector('#charts rect[data-setting=\"0,0,1,0\"]')");
    assert_eq!(rejected(page), "10");
    assert_eq!(page.evaluate(&format!("{CAPACITY}.querySelector('input').value")), "5");
    page.click("document.getElementById('pin')");
    page.click("document.querySelector('#live-map rect[data-setting=\"0,0,2,1\"]')");
    assert_eq!(cells(page, "#live-pinned", "rejected"), "10 2 -8");
    assert_eq!(
        page.evaluate("[...document.querySelectorAll('.chosen')].map(it => it.dataset.setting)"),
        json!(["0,0,2,1"])
    );
}

fn a_client_is_followed_as_a_slider_moves(page: &mut Chromium) {
    page.click("document.querySelector('#clients td')");
    assert_eq!(cells(page, "#live-client", "refused"), "1");
    page.evaluate(&format!("{CAPACITY}.querySelector('[type=range]').focus()"));
    page.call("Input.dispatchKeyEvent", json!({ "type": "keyDown", "key": "ArrowLeft", "windowsVirtualKeyCode": 37 }));
    assert_eq!([cells(page, "#live-client", "refused"), rejected(page)], ["2", "4"]);
}

fn a_wrong_value_is_marked(page: &mut Chromium) {
    page.type_in(&format!("{CAPACITY}.querySelector('input')"), "<b>lots");
    assert_eq!(rejected(page), "4");
    wait_for_text(page, "#mistake", "<b>lots");
    assert!(page.evaluate(&format!("{CAPACITY}.dataset.mistake")).as_str().unwrap().contains("whole number"));
    page.type_in(&format!("{CAPACITY}.querySelector('input')"), "7");
    assert_eq!([rejected(page), page.evaluate("document.getElementById('mistake').textContent")], ["6", ""]);
}

fn the_values_are_taken_away(page: &mut Chromium, sandbox: &Sandbox) {
    let toml = page.evaluate("document.querySelector('#chosen pre').textContent");
    assert_eq!(toml, "[limiter.bucket]\ncapacity = 7\nrefill_rate = \"2/s\"");
    page.evaluate(
        "(it => (it.value = 'nginx', it.dispatchEvent(new Event('change'))))(document.getElementById('product'))",
    );
    let set = ["--set", "bucket.capacity=7", "--set", "bucket.refill_rate=2/s"];
    wait_for_text(
        page,
        "#live-config",
        sandbox.ok(&[&["export", "s.toml", "--to", "nginx"], &set[..]].concat()).trim_end(),
    );
    page.click("document.getElementById('save')");
    wait_for_text(page, "#notice", "s-view-1");
    assert_eq!(column(&sandbox.table("results/s-view-1/summary.csv"), "rejected"), ["6"]);
}

fn a_saved_file_is_redrawn(page: &mut Chromium, sandbox: &Sandbox) {
    sandbox.write("s.toml", GRID.replace("keys = 2", "kyes = 2"));
    wait_for_text(page, "#mistake", "did you mean `keys`");
    assert_eq!(rejected(page), "6");
    // As many editors save. The file's new capacity wins, and the browser's rate stays.
    sandbox.write("new", GRID.replace("keys = 2", "keys = 3").replace("[3, 5, 9]", "4"));
    std::fs::rename(sandbox.path("new"), sandbox.path("s.toml")).unwrap();
    wait_for_text(page, "#scenario", "keys = 3");
    assert_eq!([rejected(page), cells(page, "#live-pinned", "rejected")], ["18", "10 18 +8"]);
    page.click("document.getElementById('reset')");
    assert_eq!(rejected(page), "18 18");
}
