//! The page, used in a real browser.

use super::chromium::Chromium;
use crate::support::{Sandbox, column, skip};
use serde_json::json;

const TABLE: &str = "document.querySelector('#tables table')";

#[test]
fn the_page_sorts_shows_a_hovered_cell_and_keeps_text_as_text() {
    let sandbox = Sandbox::new();
    super::unruly(&sandbox);
    sandbox.ok(&["run", "s.toml", "--full-keys"]);
    let Some(mut page) = Chromium::open(&sandbox.path("results/s/report.html")) else {
        return skip("report.html in a browser, as there is no chromium on PATH and CHROMIUM is not set");
    };
    text_stays_text(&mut page);
    a_heading_sorts_by_mouse_and_by_keyboard(&mut page);
    it_fits_a_phone(&mut page);
    a_hovered_cell_shows_its_value(&mut page);
    charts_and_tables_are_saved(&mut page, &sandbox);
    it_follows_a_dark_screen(&mut page);
    paper_gets_every_section_and_column(&mut page);
}

#[test]
fn sorting_and_filtering_reach_every_row_that_matters() {
    // The last has more rows than a page holds.
    for most in [900, 9000] {
        let sandbox = Sandbox::new();
        let traffic = format!("traffic.t = {{ pattern = 'explicit', at = {{ '0s' = {most} }} }}\n");
        sandbox.write("s.toml", traffic + &super::bucket("b", &format!("{{ from = 1, to = {most}, step = 1 }}")));
        sandbox.ok(&["run", "s.toml"]);
        let Some(mut page) = Chromium::open(&sandbox.path("results/s/report.html")) else {
            return skip("a large sweep in a browser, as there is no chromium on PATH and CHROMIUM is not set");
        };
        let first = format!("[...{TABLE}.tBodies[0].rows].slice(0, 3).map(row => +row.cells[0].dataset.number)");
        page.click(&format!("[...{TABLE}.querySelectorAll('button')].find(it => it.textContent == 'rejected')"));
        assert_eq!(page.evaluate(&first), json!([most, most - 1, most - 2]));
        page.type_in("document.querySelector('#tables input')", "rejected > 40");
        assert_eq!(page.evaluate(&first), json!([most - 41, most - 42, most - 43]));
        assert!(page.evaluate(&format!("{TABLE}.rows.length")).as_u64().unwrap() <= 501);
    }
}

#[test]
fn the_table_of_clients_shows_a_few_and_saves_all() {
    let sandbox = Sandbox::new();
    let traffic = "traffic.t = { pattern = 'explicit', at = { '0s' = 3 }, keys = 40, each_key = true }\n";
    sandbox.write("s.toml", traffic.to_owned() + &super::bucket("b", "1")).ok(&["run", "s.toml"]);
    let Some(mut page) = Chromium::open(&sandbox.path("results/s/report.html")) else {
        return skip("the clients in a browser, as there is no chromium on PATH and CHROMIUM is not set");
    };
    let (clients, shown) =
        ("document.getElementById('clients')", "document.querySelectorAll('#clients tbody tr').length");
    assert_eq!(page.evaluate(shown), 15);
    page.download(clients, "Save CSV", &sandbox.path("saved"), "clients-hurt-most-by-b.csv");
    assert_eq!(column(&sandbox.table("saved/clients-hurt-most-by-b.csv"), "refused"), ["2"; 40]);
    page.click(&format!("{clients}.querySelector('.count + button')"));
    assert_eq!(page.evaluate(shown), 40);
}

#[test]
fn a_bound_finds_its_column_and_keeps_its_unit() {
    let sandbox = Sandbox::new();
    let scenario = r#"duration = "10s"
        traffic.u = { pattern = "uniform", rate = "100/s" }
        limiter.b = { algorithm = "token-bucket", capacity = [20, 100, 500, 1000], refill_rate = ["5/m", "30/m", "2/s"] }
        require.rejected = "<= 10%""#;
    sandbox.write("s.toml", scenario).ok(&["run", "s.toml"]);
    let Some(mut page) = Chromium::open(&sandbox.path("results/s/report.html")) else {
        return skip("filters in a browser, as there is no chromium on PATH and CHROMIUM is not set");
    };
    let cases = [
        ("rejected>400", "9 of 12"),
        ("rejected > 60%", "6 of 12"),
        ("refill_rate<30/m", "4 of 12"),
        ("refill_rate=1/2s capacity>=1,000", "1 of 12"),
        ("passes=yes", "3 of 12"),
        ("refill_rate<30", "not shown as a number"),
        ("capacity<5s", "not shown as a duration"),
        ("rejected<5x", "needs a bound"),
        ("rejcted<5", "no column"),
    ];
    for (filter, expected) in cases {
        page.type_in("document.querySelector('#tables input')", filter);
        let count = page.evaluate("document.querySelector('#tables .count').textContent");
        assert!(count.as_str().unwrap().contains(expected), "{filter}: {count}");
    }
    assert_eq!(page.evaluate("['1m30s', '250ms', '20r/s'].map(text => quantity(text).size)"), json!([90, 0.25, 20]));
}

fn charts_and_tables_are_saved(page: &mut Chromium, sandbox: &Sandbox) {
    let (folder, chart) = (sandbox.path("saved"), "document.getElementById('heatmap-rejected')");
    let png = page.download(chart, "Save PNG", &folder, "heatmap-rejected.png");
    assert!(png.starts_with(b"\x89PNG") && png.len() > 20_000);
    let svg = String::from_utf8(page.download(chart, "Save SVG", &folder, "heatmap-rejected.svg")).unwrap();
    let beside = sandbox.read("results/s/heatmap-rejected.svg");
    assert_eq!([svg.matches("<text").count(), svg.matches("<title>").count()], [beside.matches("<text").count(), 6]);

    page.type_in("document.querySelector('#tables input')", "capacity=9");
    page.download("document.getElementById('tables')", "Save CSV", &folder, "results.csv");
    let table = sandbox.table("saved/results.csv");
    assert_eq!([column(&table, "bucket.refill_rate"), column(&table, "rejected")], [["1", "2"], ["22", "22"]]);
}

fn it_follows_a_dark_screen(page: &mut Chromium) {
    let paper = "getComputedStyle(document.body).backgroundColor";
    assert_eq!(page.evaluate(paper), "rgb(255, 255, 255)");
    page.call(
        "Emulation.setEmulatedMedia",
        json!({ "features": [{ "name": "prefers-color-scheme", "value": "dark" }] }),
    );
    assert_eq!(page.evaluate(paper), "rgb(20, 20, 20)");
}

fn paper_gets_every_section_and_column(page: &mut Chromium) {
    // A4 less its margins.
    page.call(
        "Emulation.setDeviceMetricsOverride",
        json!({ "width": 703, "height": 1032, "deviceScaleFactor": 1, "mobile": false }),
    );
    page.call("Emulation.setEmulatedMedia", json!({ "media": "print" }));
    page.evaluate("dispatchEvent(new Event('beforeprint'))");
    let headings = |within: &str| {
        format!("[...new Set([...document.querySelectorAll('{within} th')].map(it => it.textContent))].sort()")
    };
    assert_eq!(page.evaluate(&headings(".printed")), page.evaluate(&headings(".scroll")));
    let tables = "[...document.querySelectorAll('.printed table')]";
    let is_whole = "it => it.checkVisibility() && it.getBoundingClientRect().right <= 703";
    assert_eq!(
        page.evaluate(&format!("[{tables}.every({is_whole}), !!document.querySelector('details .printed')]")),
        json!([true, true])
    );
}

fn text_stays_text(page: &mut Chromium) {
    let title = r"</title><script>window.ran=1</script>\u{1b}";
    assert_eq!(page.evaluate("[document.title, document.querySelector('h1').textContent]"), json!([title, title]));
    let keys = page.evaluate("[...document.querySelectorAll('#clients td')].map(cell => cell.textContent)");
    assert!(keys.as_array().unwrap().contains(&json!("<script>window.ran=1</script>")), "{keys}");
    assert_eq!(page.evaluate("[document.scripts.length, 'ran' in window]"), json!([1, false]));
}

fn a_heading_sorts_by_mouse_and_by_keyboard(page: &mut Chromium) {
    let capacities = format!("[...{TABLE}.tBodies[0].rows].map(row => row.cells[0].textContent).join(' ')");
    assert_eq!(page.evaluate(&capacities), "9 9 2 2 10 10");
    page.click(&format!("{TABLE}.querySelector('button')"));
    assert_eq!(page.evaluate(&capacities), "2 2 9 9 10 10");
    page.evaluate(&format!("{TABLE}.querySelector('button').focus()"));
    page.call("Input.dispatchKeyEvent", json!({ "type": "keyDown", "key": "Enter", "text": "\r" }));
    assert_eq!(page.evaluate(&capacities), "10 10 9 9 2 2");
}

fn it_fits_a_phone(page: &mut Chromium) {
    let phone = json!({ "width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": true });
    page.call("Emulation.setDeviceMetricsOverride", phone);
    assert_eq!(page.evaluate("document.documentElement.scrollWidth"), 360);
    assert_eq!(page.evaluate("[...document.querySelectorAll('figure svg')].every(it => it.clientWidth < 360)"), true);
    let scrolled = format!(
        "(table => {{
            table.parentElement.scrollLeft = 9999;
            const cell = table.tBodies[0].rows[0].cells[0];
            return [table.parentElement.scrollLeft > 0, cell.getBoundingClientRect().left > 0, getComputedStyle(cell, '::before').content];
        }})({TABLE})"
    );
    assert_eq!(page.evaluate(&scrolled), json!([true, true, "\"bucket.capacity 10, bucket.refill_rate 1/s\""]));
    page.call("Emulation.clearDeviceMetricsOverride", json!({}));
}

fn a_hovered_cell_shows_its_value(page: &mut Chromium) {
    let tip = "(tip => tip.checkVisibility() && tip.textContent)(document.getElementById('tip'))";
    assert_eq!(page.evaluate(tip), false);
    // Each of two keys sends 20 requests within 40 ms, so a bucket of 9 rejects 22 of the 40.
    let cells = "[...document.querySelectorAll('figure[id^=heatmap-rejected] [data-tip]')]";
    page.mouse(&format!(r"{cells}.find(cell => /capacity\D+9\b/.test(cell.dataset.tip))"), &["mouseMoved"]);
    let shown = page.wait_for(tip);
    assert!(shown.as_str().is_some_and(|shown| shown.contains(": 22")), "{shown}");
}
