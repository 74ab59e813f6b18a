//! Runs a system on a trace: the event engine, lanes, and what they measure.

mod batch;
pub(crate) mod detail;
pub(crate) mod endings;
pub(crate) mod engine;
pub(crate) mod frontier;
pub(crate) mod lanes;
pub(crate) mod metric;
pub(crate) mod observe;
mod refusals;
pub(crate) mod stretch;

pub(crate) use batch::run_all;
pub(crate) use refusals::{RefusalWatch, watch_refusals};
