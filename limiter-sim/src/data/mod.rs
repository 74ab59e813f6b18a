//! What every layer is built from: columns, their order, random streams and the stated limits.

pub(crate) mod limits;
pub(crate) mod order;
pub(crate) mod packed;
pub(crate) mod pipe;
pub(crate) mod progress;
pub(crate) mod random;
pub(crate) mod ratio;
pub(crate) mod recent;
pub(crate) mod requests;
pub(crate) mod sums;

pub(crate) use limiter_logs::column;
