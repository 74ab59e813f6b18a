//! Simulates rate limits against generated or replayed traffic. It returns plain data, and prints nothing.
//!
//! # A scenario file
//!
//! A [`Study`] does all that the command line does: sweeps, stacks, retries, replicas and a backend.
//!
//! ```
//! use limiter_sim::{Options, Scenario, ScenarioFile, Study};
//!
//! let text = r#"
//!     traffic.edge = { pattern = "boundary-clustered", window = "1s", offset = "50ms", burst = 100 }
//!     limiter.bucket = { algorithm = "token-bucket", capacity = [100, 500], refill_rate = "100/s" }
//! "#;
//! let scenario = Scenario::parse(&ScenarioFile::new("edge.toml", text))?;
//! let results = Study::new(scenario, Options::default())?.run()?;
//! let accepted: Vec<_> = results.rows.iter().filter_map(|row| row.number("accepted")).collect();
//! assert_eq!(accepted, [110.0, 200.0]);
//! # Ok::<(), limiter_sim::Error>(())
//! ```
//!
//! # A rule of your own
//!
//! A [`Simulation`] runs any [`limiter_core::Rule`] on traffic from [`Source`]s, and gives its [`Metrics`].
//! This is `examples/own_rule.rs`:
//!
#![doc = concat!("```\n", include_str!("../examples/own_rule.rs"), "```")]
//!
//! # A log
//!
//! Stamps in whole seconds leave open when requests arrived, so such a log is read in three ways.
//!
//! ```
//! use limiter_core::TokenBucket;
//! use limiter_sim::{ErrorKind, Simulation, Source};
//!
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))?;
//! let site = Source::replay_file("site", "scenarios/sample-access.log");
//! let scraper = Source::uniform("scraper", "10/s".parse()?);
//! let metrics = Simulation::builder([site, scraper]).build()?.run(TokenBucket::new(10, "2/s".parse()?)?);
//!
//! let site = metrics.source("site")?;
//! println!("likely {}, and within {:?}", site.rejected(), site.rejected_range());
//! for (reading, metrics) in site.readings() {
//!     println!("{reading:?}: {:?} clients refused", metrics.number("keys_throttled")?);
//! }
//!
//! let missing = Simulation::builder([Source::replay_file("site", "no-such.log")]).build();
//! assert_eq!(missing.err().map(|error| error.kind), Some(ErrorKind::Io));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod data;
mod error;
mod model;
mod products;
mod run;
mod scenario;
mod simulation;
mod study;
#[cfg(test)]
mod tests;
mod traffic;

pub use data::progress::{Progress, Stage};
pub use error::{Error, ErrorKind};
pub use limiter_core::{Decision, Rate, Span, Time};
pub use limiter_logs::{LogRequest, LogSummary, TimeZone, words};
pub use run::detail::{
    Decided, Detail, Flow, KeyOutcome, KeyReport, Period, Reason, Refusals, SourceKeys, Store, Timeline, Tries, Volume,
    Zoom,
};
pub use run::metric::{Metric, Reading, Tally, Unit};
pub use scenario::{
    Aim, Axis, AxisValue, Basis, ChartChoice, ChartSize, Comparison, Control, Group, Objective, Preference,
    Requirement, Scenario, ScenarioFile, Setting, Verdict, json_schema, pattern_names, starter,
};
pub use simulation::{Metrics, Simulation, SimulationBuilder};
pub use study::pseudonym::file_name;
pub use study::results::{Conclusion, Frontier, LogCheck, Miss, Recommendation, Results, Row, Suggestion};
pub use study::unknowns::Unknowns;
pub use study::{Alternative, ChargeColumn, ConfigLimit, LimitEffect, Patch, PolicyEffects};
pub use study::{ClientTry, Clock, Options, Overview, SourceOverview, Study, Tightness, export, times_from};
pub use traffic::{Placement, Source, TIMES_AS_LONG, Trial};
