//! Which settings lanes can take, and which of those can share a pass.

use crate::model::limiter::{Charge, Limiter, Model};
use crate::model::owner::{Per, Prefix};
use crate::model::system::{Route, System};
use crate::traffic::trace::Trace;
use limiter_core::{Align, Rate, Rule, Span, TokenBucket};

/// Settings can share a pass if their shapes are equal.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Shape {
    limiters: Vec<LimiterShape>,
    /// Only if a limiter has a copy on each replica.
    route: Option<Route>,
    holds: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct LimiterShape {
    /// The limiter's index, if it has selectors. Others share a pass with their like in any policy.
    selection: Option<usize>,
    zone: Option<usize>,
    stage: usize,
    per: Per,
    prefix: Prefix,
    charge: Charge,
    copies: u32,
    kind: Kind,
}

/// What decides a limiter's lanes, with the options that they must all have alike.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Bucket {
        step: Option<Span>,
    },
    Fixed {
        align: Align,
        tick: Span,
        counts_rejected: bool,
        ignores_free: bool,
    },
    Log {
        counts_rejected: bool,
    },
    Counter {
        counts_rejected: bool,
    },
    Nginx,
    Haproxy,
    /// No kernel fits, so each lane is asked by itself.
    Scalar,
    Unlimited,
}

/// A system's shape, if lanes can take it.
pub(crate) fn shape(system: &System) -> Option<Shape> {
    if !is_decided_on_arrival(system) {
        return None;
    }
    let limiter_shape = |(position, limiter): (usize, &Limiter)| {
        let Limiter { index, stage, prefix, copies, .. } = *limiter;
        LimiterShape {
            selection: (!limiter.selection.is_everything()).then_some(index),
            zone: limiter.zone.as_ref().map(|zone| zone.zone),
            stage,
            per: limiter.per.clone(),
            prefix,
            charge: limiter.charge.clone(),
            copies,
            kind: Kind::of(system, position),
        }
    };
    Some(Shape {
        limiters: system.limiters.iter().enumerate().map(limiter_shape).collect(),
        route: system.limiters.iter().any(|limiter| limiter.copies > 1).then(|| system.route.clone()),
        holds: system.holds(),
    })
}

/// Whether lanes take it, with a kernel for each limiter. That is what makes them fast.
pub(crate) fn has_kernels(system: &System) -> bool {
    is_decided_on_arrival(system)
        && (0..system.limiters.len()).all(|position| Kind::of(system, position) != Kind::Scalar)
}

/// Whether a request's fate is settled as it arrives, so that every setting meets the same events in the same order.
fn is_decided_on_arrival(system: &System) -> bool {
    let last_stage = system.stages().last().map_or(0, <[_]>::len);
    let earlier = &system.limiters[..system.limiters.len() - last_stage];
    let can_time_out = system.holds() && system.clients.iter().any(|client| client.timeout.is_some());
    system.most_attempts() == 1
        && system.backend.is_none()
        && !can_time_out
        && earlier.iter().all(|limiter| limiter.model.longest_hold().is_zero())
        && system.limiters.iter().all(|limiter| limiter.is_plain() && only_limits_a_rate(limiter))
}

fn only_limits_a_rate(limiter: &Limiter) -> bool {
    match (&limiter.zone, limiter.model) {
        (Some(zone), Model::Nginx(_)) => zone.before.is_empty() && zone.after.is_empty(),
        (Some(_), _) | (_, Model::Concurrency(_) | Model::Adaptive(_)) => false,
        _ => true,
    }
}

/// The positions of the limiters that have the same states as the one at `position`.
pub(super) fn zone_positions(system: &System, position: usize) -> Vec<usize> {
    let zone_at = |position: usize| system.limiters[position].zone.as_ref().map(|zone| zone.zone);
    let Some(zone) = zone_at(position) else { return vec![position] };
    (0..system.limiters.len()).filter(|&other| zone_at(other) == Some(zone)).collect()
}

impl Kind {
    pub(super) fn of(system: &System, position: usize) -> Self {
        let limiter = &system.limiters[position];
        // A later stage meets other requests in each lane.
        let meets_all = limiter.stage == system.limiters[0].stage;
        match limiter.model {
            Model::TokenBucket(rule) => Self::of_bucket(rule, meets_all),
            Model::LeakyBucket(rule) => Self::of_bucket(rule.as_bucket(), meets_all),
            Model::FixedWindow(rule) if rule.block().is_none() => Self::Fixed {
                align: rule.align(),
                tick: rule.tick(),
                counts_rejected: rule.counts_rejected(),
                ignores_free: rule.ignores_free_requests(),
            },
            Model::SlidingLog(rule) if rule.ignores_other_rules() && system.limiters.len() > 1 => Self::Scalar,
            Model::SlidingLog(rule) => Self::Log { counts_rejected: rule.counts_rejected() },
            Model::SlidingCounter(rule) => Self::Counter { counts_rejected: rule.counts_rejected() },
            Model::Nginx(_) => Self::Nginx,
            Model::Haproxy(rule) if rule.counts_rejected() && meets_all => Self::Haproxy,
            Model::Unlimited => Self::Unlimited,
            _ => Self::Scalar,
        }
    }

    fn of_bucket(rule: TokenBucket, meets_all: bool) -> Self {
        let starts_alike = meets_all || rule.initial() == rule.capacity();
        let holds_for_steps = rule.refill_every().is_some() && !rule.longest_hold().is_zero();
        if starts_alike && !holds_for_steps { Self::Bucket { step: rule.refill_every() } } else { Self::Scalar }
    }

    pub(super) fn has_kernel(self) -> bool {
        !matches!(self, Self::Scalar | Self::Unlimited)
    }

    /// Whether its kernel counts a request that it or another limiter of its stage refuses.
    pub(super) fn counts_rejected(self) -> bool {
        match self {
            Self::Fixed { counts_rejected, .. } | Self::Log { counts_rejected } | Self::Counter { counts_rejected } => {
                counts_rejected
            }
            _ => self == Self::Haproxy,
        }
    }

    /// Whether its kernel counts each request as one, whatever it costs.
    pub(super) fn ignores_costs(self) -> bool {
        matches!(self, Self::Nginx | Self::Haproxy)
    }
}

/// Orders the systems of one shape, so that those in a pass have much in common.
pub(crate) fn rank(system: &System, trace: &Trace) -> Vec<[u64; 3]> {
    let rank_of = |limiter: &Limiter| {
        let has_keys = limiter.per != Per::Global && (limiter.per != Per::Key || trace.requests.keys.names.len() > 1);
        let by_rate = |rate: Rate, size: u64| match has_keys && !system.holds() {
            // Few keys are busy in a pass that has only large sizes.
            true => [((1e9 / rate.per_second()) as u64).leading_zeros().into(), size, rate.per_second().to_bits()],
            // Lanes with one rate share their sums and their holds.
            false => [rate.per_second().to_bits(), rate.tokens(), size],
        };
        match limiter.model {
            Model::FixedWindow(rule) => [rule.window().nanos(), 0, rule.limit()],
            Model::SlidingLog(rule) => [rule.window().nanos(), 0, rule.limit()],
            Model::SlidingCounter(rule) => [rule.window().nanos(), 0, rule.limit()],
            Model::Haproxy(rule) => [rule.window().nanos(), rule.expire().nanos(), rule.limit()],
            Model::Nginx(rule) => by_rate(rule.rate(), rule.delay()),
            model => model.rate().map_or([0; 3], |rate| by_rate(rate, model.largest_cost().unwrap_or(0))),
        }
    };
    system.limiters.iter().map(rank_of).collect()
}
