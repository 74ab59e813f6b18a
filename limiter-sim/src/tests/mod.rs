//! Tests that need to see inside. The seed is fixed; for a longer hunt, set `PROPTEST_CASES` and `PROPTEST_RNG_SEED`.

mod engine;
mod frontier;
mod lanes;
mod options;
mod order;
mod picks;
mod plain_engine;
mod reuse;
mod scenarios;
mod search;
mod simulation;
mod stretches;

use crate::{Options, Scenario, ScenarioFile, Study};
use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    let config = Config::default();
    let rng_seed = if config.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { config.rng_seed };
    Config { rng_seed, failure_persistence: None, ..config }
}

#[track_caller]
fn study(text: &str) -> Study<'static> {
    let scenario = Scenario::parse(&ScenarioFile::new("test.toml", text));
    scenario
        .and_then(|scenario| Study::new(scenario, Options::default()))
        .unwrap_or_else(|error| panic!("{error:?}\n{text}"))
}
