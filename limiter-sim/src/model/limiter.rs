//! One limiter of a policy: its rule, and the requests that it applies to.

use super::options::Options;
use super::owner::{Per, Prefix};
use super::selector::Selection;
use super::sum::Sum;
use super::zone::ZoneUse;
use limiter_core::{Adaptive, Aspnet, AspnetBucket, AspnetWindow, Guava, IntervalBucket, Permits, Span, Traefik};
use limiter_core::{FixedWindow, Haproxy, LeakyBucket, Nginx, Rate, SlidingCounter, SlidingLog, TokenBucket};
use std::sync::Arc;

/// One limiter in one setting.
#[derive(Clone, Debug)]
pub(crate) struct Limiter {
    /// Its place among the scenario's limiters.
    pub index: usize,
    /// The place in its policy's list that its refusals count under. The limits that one table sets share it.
    pub place: usize,
    /// What each copy enforces.
    pub model: Model,
    pub per: Per,
    pub prefix: Prefix,
    /// Settings share it, and a trace works out what it picks once for them all.
    pub selection: Arc<Selection>,
    pub charge: Charge,
    pub options: Options,
    /// One for each replica, or 1 if they share their state.
    pub copies: u32,
    /// Neighbours in a policy that have the same number are one stage. [`in_stages`] sets it.
    pub stage: usize,
    /// Present if its state is not its own, but in a zone of a gateway's config.
    pub zone: Option<Arc<ZoneUse>>,
}

impl Limiter {
    /// Whether its rule alone decides, on each request's cost or on 1.
    pub(crate) fn is_plain(&self) -> bool {
        self.options == Options::default() && !matches!(self.charge, Charge::Sum(_))
    }

    /// What a request must find room for.
    pub(crate) fn taken(&self) -> &Charge {
        self.options.reserve.as_ref().unwrap_or(&self.charge)
    }

    /// Whether tries wait in its queue for reservations, so that their holds are not known as they arrive.
    pub(crate) fn queues_reservations(&self) -> bool {
        self.options.queues_reservations(self.model)
    }

    /// The longest that its options can keep a request waiting, besides its rule's own hold.
    pub(crate) fn longest_wait(&self) -> Span {
        let delay = self.options.delay.map_or(Span::ZERO, |delay| delay.most().unwrap_or(Span::MAX));
        self.options.queue.unwrap_or_default() + delay
    }
}

/// The limiters of a policy that has these stages. Limiters that are charged in turn are a stage each.
pub(crate) fn in_stages(stages: impl IntoIterator<Item = Vec<Limiter>>) -> Vec<Limiter> {
    let numbered =
        |(stage, limiters): (usize, Vec<Limiter>)| limiters.into_iter().map(move |each| Limiter { stage, ..each });
    stages.into_iter().enumerate().flat_map(numbered).collect()
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Charge {
    Cost,
    Request,
    Sum(Arc<Sum>),
}

/// What decides a limiter's requests.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Model {
    TokenBucket(TokenBucket),
    LeakyBucket(LeakyBucket),
    FixedWindow(FixedWindow),
    SlidingLog(SlidingLog),
    SlidingCounter(SlidingCounter),
    Nginx(Nginx),
    Haproxy(Haproxy),
    Traefik(Traefik),
    Guava(Guava),
    IntervalBucket(IntervalBucket),
    AspnetWindow(Aspnet<AspnetWindow>),
    AspnetBucket(Aspnet<AspnetBucket>),
    Concurrency(u64),
    Adaptive(Adaptive),
    Unlimited,
}

/// Evaluates `$with` on the model's rule, or `$without` if it is none of limiter-core's.
macro_rules! with_rule {
    ($model:expr, $rule:ident => $with:expr, else $without:expr) => {{
        use $crate::model::limiter::Model;
        match $model {
            Model::TokenBucket($rule) => $with,
            Model::LeakyBucket($rule) => $with,
            Model::FixedWindow($rule) => $with,
            Model::SlidingLog($rule) => $with,
            Model::SlidingCounter($rule) => $with,
            Model::Nginx($rule) => $with,
            Model::Haproxy($rule) => $with,
            Model::Traefik($rule) => $with,
            Model::Guava($rule) => $with,
            Model::IntervalBucket($rule) => $with,
            Model::AspnetWindow($rule) => $with,
            Model::AspnetBucket($rule) => $with,
            Model::Concurrency(_) | Model::Adaptive(_) | Model::Unlimited => $without,
        }
    }};
}
pub(crate) use with_rule;

impl Model {
    /// Whether it limits the tries in flight, and not a rate.
    pub(crate) fn is_concurrency(&self) -> bool {
        matches!(self, Self::Concurrency(_) | Self::Adaptive(_))
    }

    /// Whether its count can be corrected after the fact, as `reserve` and `sync` need.
    pub(crate) fn can_be_amended(&self) -> bool {
        match self {
            Self::FixedWindow(rule) => rule.block().is_none(),
            Self::TokenBucket(_) | Self::LeakyBucket(_) | Self::SlidingLog(_) | Self::SlidingCounter(_) => true,
            _ => false,
        }
    }

    pub(crate) fn largest_cost(&self) -> Option<u64> {
        with_rule!(self, rule => limiter_core::Rule::largest_cost(rule), else None)
    }

    pub(crate) fn longest_hold(&self) -> Span {
        with_rule!(self, rule => limiter_core::Rule::longest_hold(rule), else Span::ZERO)
    }

    /// The length of its windows, if they follow the clock.
    pub(crate) fn clock_window(&self) -> Option<Span> {
        match self {
            Self::FixedWindow(rule) => (rule.align() == limiter_core::Align::Clock).then(|| rule.window()),
            Self::SlidingCounter(rule) => Some(rule.window()),
            _ => None,
        }
    }

    /// The rate that it allows in the long run.
    pub(crate) fn rate(&self) -> Option<Rate> {
        match self {
            Self::TokenBucket(rule) => Some(rule.rate()),
            Self::LeakyBucket(rule) => Some(rule.rate()),
            Self::Nginx(rule) => Some(rule.rate()),
            Self::FixedWindow(rule) => Rate::new(rule.limit(), rule.window()).ok(),
            Self::SlidingLog(rule) => Rate::new(rule.limit(), rule.window()).ok(),
            Self::SlidingCounter(rule) => Rate::new(rule.limit(), rule.window()).ok(),
            Self::Haproxy(rule) => Rate::new(rule.limit(), rule.window()).ok(),
            Self::Traefik(rule) => Some(rule.bucket().rate()),
            Self::Guava(rule) => Some(rule.rate()),
            Self::IntervalBucket(rule) => Rate::new(rule.tokens(), rule.period()).ok(),
            Self::AspnetWindow(rule) => Rate::new(rule.permits().limit(), rule.permits().real_window()).ok(),
            Self::AspnetBucket(rule) => Some(rule.permits().rate()),
            Self::Concurrency(_) | Self::Adaptive(_) | Self::Unlimited => None,
        }
    }
}
