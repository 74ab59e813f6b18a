//! Picks, tried on traffic that the search never saw.

use super::scenarios::{Text, lines, maybe, one_of, text};
use super::{seeded, study};
use crate::Results;
use crate::study::search;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

const UNSEEN_SEEDS: usize = 5;

/// The share of runs, on unseen seeds at ten times the duration, that the manual says a pick passes.
const STATED_SHARE: f64 = 0.95;

/// Each `<…>` is a list, and `@` is where the swept limiter may take a selector.
fn scenario() -> Text {
    let user = one_of(&[
        "algorithm = 'token-bucket'\ncapacity = <5, 40, 400>\nrefill_rate = <'2/min', '1/s', '20/s'>",
        "algorithm = 'sliding-window-log'\nlimit = <5, 40, 400>\nwindow = <'1s', '20s'>",
        "algorithm = 'fixed-window'\nlimit = <5, 40, 400>\nwindow = '10s'",
    ]);
    let guard = one_of(&[
        "capacity = <20, 2000>\nrefill_rate = '40/s'\nper = 'global'",
        "capacity = 300\nrefill_rate = <'1/s', '100/s'>\nper = 'global'",
        "capacity = 500\nrefill_rate = <'1/s', '100/s'>\nper = 'global'\nonly = { source = 'pages' }",
    ]);
    lines(vec![
        (1..1000u32).prop_map(|seed| format!("seed = {seed}\nduration = '30s'")).boxed(),
        one_of(&["policy.p = ['user']", "policy.p = ['user', 'guard']", "policy.p = ['guard', 'user']"]),
        one_of(&[
            "require.pages.rejected = '<= 1%'",
            "require.pages.bursts_throttled = '<= 5%'",
            "require.pages.rejected = '== 0'",
        ]),
        maybe(&["require.scraper.accepted = '<= 15/s'"]),
        text("traffic.scraper = { pattern = 'poisson', rate = '20/s' }\n[traffic.pages]\npattern = 'poisson'"),
        one_of(&[
            "rate = '3/s'\nburst = '2..8'",
            "rate = '10/s'\nburst = 2",
            "rate = '1/s'\nburst = '5..15'\nwithin = '300ms'",
        ]),
        one_of(&["keys = 20", "keys = 200", "keys = 100\nzipf = 0.7"]),
        text("[limiter.guard]\nalgorithm = 'token-bucket'"),
        guard,
        text("[limiter.user]\n@"),
        user,
    ])
}

fn written(template: &str, selector: &str, is_reversed: bool) -> String {
    let line = |line: &str| match line.strip_suffix('>').and_then(|line| line.split_once('<')) {
        Some((field, list)) if is_reversed => format!("{field}[{}]", list.rsplit(", ").collect::<Vec<_>>().join(", ")),
        Some((field, list)) => format!("{field}[{list}]"),
        None => line.replace('@', selector),
    };
    template.lines().map(line).collect::<Vec<_>>().join("\n")
}

fn pick(results: &Results) -> Option<Vec<String>> {
    let row = &results.rows[*results.recommendation.as_ref()?.frontier.first()?];
    Some(results.scenario.describe(&row.setting).into_iter().map(|(_, fields)| fields).collect())
}

fn random_scenarios(count: u32) -> Vec<String> {
    let mut runner = TestRunner::new(seeded());
    (0..count).map(|_| scenario().new_tree(&mut runner).unwrap().current()).collect()
}

#[test]
fn picks_pass_on_unseen_seeds_at_ten_times_the_duration() {
    let mut passes = Vec::new();
    for template in random_scenarios(seeded().cases / 20) {
        let results = study(&written(&template, "", false)).recommend().unwrap();
        let Some(text) = results.recommendation.unwrap().scenario_text else { continue };
        let unseen =
            text.replace("seed = ", &format!("seeds = {UNSEEN_SEEDS}\nseed = 5000")).replace("'30s'", "'300s'");
        passes.extend(study(&unseen).run().unwrap().rows.remove(0).seed_passes);
    }
    let passed = passes.iter().filter(|&&passes| passes).count();
    println!("{passed} of {} runs pass", passes.len());
    assert!(passes.len() >= 8 * UNSEEN_SEEDS && passed as f64 >= STATED_SHARE * passes.len() as f64, "{passes:?}");
}

#[test]
fn a_pick_meets_the_fresh_seeds_even_if_their_traces_cannot_be_kept() {
    let mut loosened = 0;
    for template in random_scenarios(seeded().cases / 50) {
        let text = written(&template, "", false);
        let (usual, found) = (study(&text).recommend().unwrap(), search::recommend(&mut study(&text), 0).unwrap());
        assert_eq!(pick(&found).is_some(), pick(&usual).is_some(), "{template}");
        let recommendation = found.recommendation.unwrap();
        let Some(filled) = recommendation.scenario_text else { continue };
        assert_eq!(study(&filled).run().unwrap().rows[0].passes, Some(true), "{template}");
        assert!(found.rows[recommendation.frontier[0]].passes == Some(true), "{template}");
        loosened += usize::from(recommendation.loosened_from.is_some());
    }
    assert!(loosened > 0, "no first pick failed a fresh seed");
}

#[test]
fn neither_a_selector_that_matches_everything_nor_the_order_of_a_list_moves_a_pick() {
    for template in random_scenarios(seeded().cases / 80) {
        let found =
            |selector, is_reversed| pick(&study(&written(&template, selector, is_reversed)).recommend().unwrap());
        let plain = found("", false);
        assert_eq!(found("except = { key = 'nobody' }", false), plain, "{template}");
        assert_eq!(found("only = { key = '*' }", true), plain, "{template}");
    }
}
