//! Traces that are made from what earlier ones have left, against traces that are made from nothing.

use super::study;
use crate::data::random::{Random, Seed};
use crate::traffic::{Placement, Trial};
use std::fmt::Write;

const HEADERS: [&str; 7] = ["a", "b", "c", "d", "e", "f", "g"];
const LINES: u64 = 3000;

/// A coarse log under a config whose key has too many values to number in one word. `more` goes in the log's table.
fn scenario(folder: &std::path::Path, more: &str) -> String {
    let (config, log) = (folder.join("nginx.conf"), folder.join("log.csv"));
    let key: String = HEADERS.iter().map(|name| format!("$http_{name}:")).collect();
    let zone = format!("limit_req_zone {key} zone=z:1m rate=1r/m;");
    std::fs::write(&config, format!("http {{ {zone} server {{ location /1 {{ limit_req zone=z; }} }} }}")).unwrap();
    let (mut random, mut text) = (Seed::new(1).stream(), format!("time,ip,path,http_{}\n", HEADERS.join(",http_")));
    for line in 0..LINES {
        let (second, ip) = (random.below(50), random.below(30));
        // Each line's twin differs only in its last header, if at all.
        let headers = format!("v{},", line / 2).repeat(HEADERS.len() - 1) + &format!("v{}", line / 2 + line % 4 / 3);
        writeln!(text, "2027-01-01T00:00:{second:02}Z,10.0.0.{ip},/1,{headers}").unwrap();
    }
    std::fs::write(&log, text).unwrap();
    format!("policy.p.config = {config:?}\n[traffic.log]\npattern = 'replay'\nfile = {log:?}\n{more}")
}

#[test]
fn what_is_kept_of_a_log_and_a_config_changes_no_trace() {
    let folder = tempfile::tempdir().unwrap();
    let generated =
        "[traffic.bot]\npattern = 'poisson'\nrate = '5/s'\nkeys = 900\nfields = { path = '/1', http_a = '1..99' }";
    for more in ["", "start = '10s'\nspeed = 2", "scale = 1.5", generated] {
        let text = scenario(folder.path(), more);
        let reusing = study(&text);
        for trial in (1..3).flat_map(|seed| Trial::likely(seed).readings(&[Placement::Clumped, Placement::Likely])) {
            let [kept, fresh] = [&reusing, &study(&text)].map(|study| study.trace(&study.settings[0], trial).unwrap());
            let (kept, fresh) = (&kept.requests, &fresh.requests);
            assert!(kept.times == fresh.times && kept.keys == fresh.keys && kept.fields == fresh.fields, "{more}");
        }
    }
}

#[test]
fn requests_share_a_key_only_if_all_its_fields_agree() {
    let folder = tempfile::tempdir().unwrap();
    let results = study(&scenario(folder.path(), "")).run().unwrap();
    assert_eq!(results.rows[0].runs[0][0].rejected, LINES / 4);
}
