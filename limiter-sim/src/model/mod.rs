//! What is simulated, as plain values.

pub(crate) mod amount;
pub(crate) mod backend;
pub(crate) mod draws;
pub(crate) mod field;
pub(crate) mod limiter;
pub(crate) mod options;
pub(crate) mod owner;
pub(crate) mod selector;
pub(crate) mod sum;
pub(crate) mod system;
pub(crate) mod tightness;
pub(crate) mod worst_case;
pub(crate) mod zone;
