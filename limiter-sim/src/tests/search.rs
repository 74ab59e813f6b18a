//! `recommend` against an exhaustive search.

use super::scenarios::{lines, one_of, text};
use super::{seeded, study};
use crate::{Conclusion, Results};
use proptest::prelude::*;

fn pick(results: &Results) -> Option<String> {
    let Some(Conclusion::Met { choices }) = &results.conclusion else { return None };
    Some(results.scenario.label(&results.rows[choices[0]].setting))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: seeded().cases / 8, ..seeded() })]

    /// Nothing here is random, so there are no fresh seeds to loosen the pick.
    #[test]
    fn it_equals_an_exhaustive_search(
        (burst, rate) in (1..14, 1..12),
        rest in lines(vec![
            text("[require]"),
            one_of(&["rejected = '== 0'", "rejected = '<= 10%'", "rejected = '<= 30%'\npeak = '<= 17'", "rejected = '== 7'"]),
        ]),
        limiter in one_of(&[
            "algorithm = 'token-bucket'\ncapacity = '{size}'\nrefill_rate = '{other}/s'",
            "algorithm = 'fixed-window'\nlimit = '{size}'\nwindow = '{other}00ms'",
            "algorithm = 'sliding-window-counter'\nlimit = '{size}'\nwindow = '{other}00ms'\ncount_rejected = true",
        ]),
    ) {
        let scenario = |vars: &str| format!(
            "duration = '10s'\nvars = {{ {vars} }}\nrecommend.headroom = '0%'\n\
             traffic.a = {{ pattern = 'quiet-then-burst', quiet = '1700ms', burst = {burst}, within = '300ms' }}\n\
             traffic.b = {{ pattern = 'uniform', rate = ['1/s', '{rate}/s'], key_prefix = 'a' }}\n[limiter.x]\n{limiter}\n{rest}"
        );
        let found = study(&scenario("size = [1, 9, 24], other = [1, 6, 20]")).recommend().unwrap();
        // On a grid with nothing between its points, every choice is tried and confirmed.
        let every = study(&scenario("size = { from = 1, to = 24, step = 1 }, other = { from = 1, to = 20, step = 1 }")).recommend().unwrap();
        let passing = every.rows.iter().filter(|row| {
            let choice = every.scenario.choice(&row.setting);
            every.rows.iter().filter(|other| every.scenario.choice(&other.setting) == choice).all(|other| other.passes == Some(true))
        });
        let tightest = passing.min_by_key(|row| &row.tightness).map(|row| every.scenario.label(&row.setting));
        prop_assert_eq!(pick(&found), tightest);
    }
}

const RANDOM: &str = "duration = '30s'\ntraffic.a = { pattern = 'poisson', rate = '40/s', keys = 5, burst = '1..6' }\nrequire.rejected = '<= 1%'\n";

#[test]
fn the_pick_is_loosened_until_it_passes_on_fresh_seeds() {
    let limiter =
        "limiter.x = { algorithm = 'token-bucket', capacity = [5, 50, 200], refill_rate = ['10/s', '100/s'] }";
    let results = study(&format!("{RANDOM}{limiter}")).recommend().unwrap();
    let recommendation = results.recommendation.as_ref().unwrap();
    assert!(recommendation.loosened_from.is_some() && results.fresh_seeds == 10);
    assert!(recommendation.frontier.iter().all(|&row| results.rows[row].passes == Some(true)));
    let rerun = study(&format!("seeds = 11\n{}", recommendation.scenario_text.as_ref().unwrap())).run().unwrap();
    assert_eq!(rerun.rows.iter().map(|row| row.passes).collect::<Vec<_>>(), [Some(true)]);
}

#[test]
fn a_slow_rate_is_picked_as_a_whole_number_a_minute() {
    let scenario = "duration = '100s'\ntraffic.a = { pattern = 'uniform', rate = '1.905/s' }\nrecommend.headroom = '0%'\nrequire.rejected = '== 0'\n\
                    limiter.x = { algorithm = 'token-bucket', capacity = 1, refill_rate = ['1/s', '5/s'] }";
    assert_eq!(pick(&study(scenario).recommend().unwrap()).unwrap(), "refill_rate=115/min");
}

#[test]
fn a_lattice_too_large_to_try_in_full_is_still_searched_to_its_edge() {
    let scenario = |capacity: &str, rate: &str| {
        format!(
            "duration = '100s'\ntraffic.a = {{ pattern = 'quiet-then-burst', quiet = '10s', burst = 1234 }}\nrecommend.headroom = '0%'\nrequire.rejected = '== 0'\n\
             limiter.x = {{ algorithm = 'token-bucket', capacity = {capacity}, refill_rate = {rate} }}"
        )
    };
    let results = study(&scenario("[10, 1000, 20000]", "['1/s', '50/s', '5000/s']")).recommend().unwrap();
    assert_eq!(pick(&results).unwrap(), "capacity=1234, refill_rate=124/s");
}

#[test]
fn a_global_limit_that_is_swept_too_does_not_loosen_the_pick() {
    let found = |global: &str| {
        let scenario = format!(
            "duration = '100s'\nseeds = 1\nrecommend.headroom = '0%'\nrequire.rejected = '<= 1%'\npolicy.p = [['x'], ['all']]\n\
             traffic.a = {{ pattern = 'poisson', rate = '30/s', keys = 300, zipf = 0.8, burst = '1..9', within = '300ms' }}\n\
             limiter.x = {{ algorithm = 'token-bucket', capacity = [10, 300], refill_rate = ['2/s', '60/s'] }}\n\
             limiter.all = {{ algorithm = 'fixed-window', per = 'global', window = '1s', limit = {global} }}"
        );
        let results = study(&scenario).recommend().unwrap();
        let pick = &results.rows[results.recommendation.as_ref().unwrap().frontier[0]];
        let system = results.scenario.system(&pick.setting).unwrap();
        system.looseness(|limiter| limiter.index == 0, &Default::default())[0]
    };
    let (swept, fixed) = (found("[100, 2000]"), found("2000"));
    // These are logarithms, so this is within 1%.
    assert!(swept <= fixed + 0.01, "{swept} against {fixed}");
}
