//! How tight a policy is: how little a greedy key gets through it, in a second, a minute and an hour alike.

use super::limiter::{Charge, Limiter};
use super::system::System;
use super::worst_case::Leeway;
use limiter_core::{Costs, Span};
use std::collections::BTreeMap;

const SPANS: [Span; 3] = [Span::SECOND, Span::from_secs(60), Span::from_secs(3600)];

/// Stands for a span in which nothing bounds a key.
const UNBOUNDED: f64 = 1e3;

/// The mean that a request is charged in each way. It is 1 for a way that is left out.
pub(crate) type UsualCharges = BTreeMap<Charge, f64>;

impl System {
    /// Three scores, of which the first decides and the others break ties. Each is the logarithm of a geometric mean.
    /// They are for the swept limiters together, for each of them by itself, and for the whole stack.
    /// They count requests, each of which is charged what is `usual`.
    pub(crate) fn looseness(&self, is_swept: impl Fn(&Limiter) -> bool, usual: &UsualCharges) -> [f64; 3] {
        let leeway = Leeway { costs: Costs::One, key_fields: Vec::new() };
        let passed = |limiter: &Limiter, span| {
            let charge = usual.get(&limiter.charge).unwrap_or(&1.0);
            Some(libm::log1p(self.greediest(limiter, span, &leeway)? as f64 / charge))
        };
        let bounds =
            |limiter| Some([passed(limiter, SPANS[0])?, passed(limiter, SPANS[1])?, passed(limiter, SPANS[2])?]);
        let all: Vec<_> =
            self.limiters.iter().filter_map(|limiter| Some((is_swept(limiter), bounds(limiter)?))).collect();
        let any_is_swept = all.iter().any(|&(is_swept, _)| is_swept);
        let swept: Vec<_> =
            all.iter().filter(|(is_swept, _)| *is_swept == any_is_swept).map(|(_, each)| *each).collect();
        let each: Vec<_> = swept.iter().map(|bounds| together(&[*bounds])).collect();
        let mean = if each.is_empty() { UNBOUNDED } else { each.iter().sum::<f64>() / each.len() as f64 };
        [together(&swept), mean, together(&all.iter().map(|(_, each)| *each).collect::<Vec<_>>())]
    }

    /// The longest that one of its limiters takes to give back a whole allowance, and that limiter.
    pub(crate) fn slowest_refill(&self) -> Option<(&Limiter, f64)> {
        let seconds = |limiter: &Limiter| {
            let leeway = Leeway { costs: Costs::One, key_fields: Vec::new() };
            let burst = self.greediest(&Limiter { copies: 1, ..limiter.clone() }, Span::NANOSECOND, &leeway)?;
            Some(burst as f64 / limiter.model.rate()?.per_second()).filter(|_| burst > 0)
        };
        let each = self.limiters.iter().filter_map(|limiter| Some((limiter, seconds(limiter)?)));
        each.max_by(|a, b| a.1.total_cmp(&b.1))
    }
}

/// In each span, a key gets the least of what any limiter allows.
fn together(limiters: &[[f64; 3]]) -> f64 {
    let least = |span: usize| limiters.iter().map(|bounds| bounds[span]).fold(UNBOUNDED, f64::min);
    (0..SPANS.len()).map(least).sum::<f64>() / SPANS.len() as f64
}
