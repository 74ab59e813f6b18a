//! Kernels: each runs one algorithm in 64 settings.

mod bucket;
mod clock;
mod counter;
mod fixed;
mod haproxy;
mod holds;
mod log;
mod nginx;
mod stale;

use super::busy::Memory;
use super::decisions::Hold;
use super::keyed::Keyed;
use super::shape::Kind;
use super::stack::Member;
use super::zone::Zone;
use super::{Settings, Verdict};
use crate::data::column::Numbers;
use crate::model::limiter::Model;
use fearless_simd::{Level, Simd};

/// Times are nanoseconds.
pub(super) trait Kernel: 'static {
    /// One key's state in every lane.
    type State;

    fn start(&self, now: i64) -> Self::State;

    /// The lanes that would accept a request. Only those that are `open` may count it.
    /// `input` is one of [`Zone::inputs`], which for most kernels is the cost.
    fn step<S: Simd>(&mut self, simd: S, state: &mut Self::State, now: i64, input: i64, open: Verdict) -> Verdict;

    fn memory(&self) -> Memory;

    /// Adds the holds of the request that the last step has `charged` to some lanes.
    #[inline(always)]
    fn list_holds<S: Simd>(
        &self,
        _: S,
        _: &Self::State,
        _input: i64,
        _charged: Verdict,
        _offset: usize,
        _: &mut Vec<Hold>,
    ) {
    }

    /// See [`Member::doubts`].
    fn doubts(&self) -> Verdict {
        0
    }
}

/// A kernel of any type, yet to be put to work.
pub(super) trait AnyKernel {
    fn into_member<'a>(self: Box<Self>, level: Level, zone: &'a Zone) -> Box<dyn Member + 'a>;
}

impl<K: Kernel> AnyKernel for K {
    fn into_member<'a>(self: Box<Self>, level: Level, zone: &'a Zone) -> Box<dyn Member + 'a> {
        Box::new(Keyed::new(level, *self, zone))
    }
}

/// What a kernel may assume of a trace when it proves that its sums fit.
#[derive(Clone, Copy)]
struct Bounds {
    span: u128,
    largest_cost: u128,
    total_cost: u128,
}

/// The kernel for a zone, unless its sums could overflow 64 bits or the settings are beyond it.
pub(super) fn of(zone: &Zone, settings: &[Settings]) -> Option<Box<dyn AnyKernel>> {
    macro_rules! rules {
        ($($variant:ident($rule:ident) $(if $condition:expr)? => $value:expr),*) => {
            &zone
                .uses
                .iter()
                .flat_map(|each| settings[each.position])
                .map(|limiter| match limiter.model {
                    $(Model::$variant($rule) $(if $condition)? => Some($value),)*
                    _ => None,
                })
                .collect::<Option<Vec<_>>>()?
        };
    }
    let (span, largest_cost) = (zone.trace.span().nanos().into(), zone.largest_cost().into());
    let bounds = Bounds { span, largest_cost, total_cost: zone.total_cost };
    let costs_one = matches!(zone.costs, Numbers::Constant { value: 1, .. });
    match zone.kind {
        Kind::Bucket { .. } => {
            bucket::of(rules!(TokenBucket(rule) => rule, LeakyBucket(rule) if costs_one => rule.as_bucket()), bounds)
        }
        Kind::Fixed { .. } => fixed::of(rules!(FixedWindow(rule) => rule), bounds),
        Kind::Log { .. } => log::of(rules!(SlidingLog(rule) => rule), bounds),
        Kind::Counter { .. } => counter::Counter::new(rules!(SlidingCounter(rule) => rule), bounds).map(boxed),
        Kind::Nginx => nginx::of(rules!(Nginx(rule) => rule)),
        Kind::Haproxy => haproxy::Table::new(rules!(Haproxy(rule) => rule)).map(boxed),
        Kind::Scalar | Kind::Unlimited => None,
    }
}

fn boxed(kernel: impl Kernel) -> Box<dyn AnyKernel> {
    Box::new(kernel)
}
