//! One limiter, which looks each allowance up by its text.

use super::counts::Counts;
use crate::data::requests::Requests;
use crate::model::limiter::{Charge, Limiter, Model};
use crate::model::options::{Fallback, Options};
use crate::model::owner::{Per, Prefix};
use crate::model::sum::{Sum, Term};
use crate::run::engine::{Ending, Try};
use crate::traffic::trace::Trace;
use fixedbitset::FixedBitSet;
use limiter_core::{Outcome, Span, Time};
use std::net::IpAddr;

/// The replica that keeps it, and the text of each field that it goes by.
pub(super) type Allowance = (u32, Vec<String>);

#[derive(Clone)]
pub(super) struct Call {
    pub attempt: Try,
    pub allowance: Allowance,
    pub now: Time,
    /// What is taken now, and what is owed in the end.
    pub cost: u64,
    pub charge: u64,
}

pub(super) struct PlainLimiter<'a> {
    pub limiter: &'a Limiter,
    trace: &'a Trace,
    selected: FixedBitSet,
    usual: Counts,
    substitute: Option<Counts>,
}

impl<'a> PlainLimiter<'a> {
    pub(super) fn new(limiter: &'a Limiter, trace: &'a Trace, replicas: u32) -> Self {
        let Limiter { model, options, copies, selection, .. } = limiter;
        let substitute = options.outage.as_ref().and_then(|outage| match outage.fallback {
            Fallback::Local(model) => {
                Some(Counts::new(model, Options { sync: None, ..options.clone() }, replicas, trace.origin))
            }
            Fallback::Open | Fallback::Closed => None,
        });
        let usual = Counts::new(*model, options.clone(), *copies, trace.origin);
        Self { limiter, trace, selected: selection.select(&trace.requests).requests, usual, substitute }
    }

    /// What stands in for the store, if that is down.
    pub(super) fn fallback(&self, now: Time) -> Option<Fallback> {
        let outage = self.limiter.options.outage.as_ref()?;
        outage.during.contains(&now.since(self.trace.origin)).then_some(outage.fallback)
    }

    fn counts(&mut self, now: Time) -> Option<&mut Counts> {
        self.usual.sync_until(now);
        if self.fallback(now).is_some() { self.substitute.as_mut() } else { Some(&mut self.usual) }
    }

    pub(super) fn all_counts(&mut self) -> impl Iterator<Item = &mut Counts> {
        [&mut self.usual].into_iter().chain(&mut self.substitute)
    }

    /// What a try asks of this limiter, unless it does not apply.
    pub(super) fn call(&mut self, attempt: Try, replica: u32, now: Time) -> Option<Call> {
        let (limiter, requests, request) = (self.limiter, &self.trace.requests, attempt.request as usize);
        let texts =
            limiter.per.fields().into_iter().map(|field| network(text(requests, field, request), limiter.prefix));
        let texts: Vec<_> = texts.collect();
        let lacks_all = matches!(limiter.per, Per::Fields(_)) && texts.iter().all(String::is_empty);
        let [cost, charge] = [limiter.taken(), &limiter.charge].map(|charge| match charge {
            Charge::Cost => requests.costs.get(request),
            Charge::Request => 1,
            Charge::Sum(sum) => total(sum, requests, request),
        });
        let allowance = (if self.counts(now).is_some_and(|counts| counts.copies > 1) { replica } else { 0 }, texts);
        (self.selected[request] && !lacks_all).then_some(Call { attempt, allowance, now, cost, charge })
    }

    pub(super) fn is_too_large(&self, call: &Call) -> bool {
        let largest = match self.limiter.model {
            Model::TokenBucket(rule) if self.limiter.options.overdraft && rule.capacity() > 0 => None,
            Model::Concurrency(limit) => Some(limit.max(1)),
            Model::Adaptive(rule) => Some(rule.max()),
            model => model.largest_cost(),
        };
        largest.is_some_and(|largest| call.cost > largest)
    }

    pub(super) fn is_full(&mut self, call: &Call) -> bool {
        self.counts(call.now).is_some_and(|counts| counts.is_full(call))
    }

    pub(super) fn ask(&mut self, call: &Call) -> Option<Span> {
        let unasked = (self.fallback(call.now) == Some(Fallback::Open)).then_some(Span::ZERO);
        self.counts(call.now).map_or(unasked, |counts| counts.ask(call))
    }

    pub(super) fn settle(&mut self, call: &Call, outcome: Outcome) {
        self.counts(call.now).into_iter().for_each(|counts| counts.settle(call, outcome));
    }

    pub(super) fn wait(&mut self, call: &Call) -> Option<Span> {
        self.counts(call.now).map_or(Some(Span::ZERO), |counts| counts.wait(call))
    }

    pub(super) fn leave(&mut self, attempt: Try, ending: Ending, now: Time) {
        self.usual.sync_until(now);
        self.substitute.iter_mut().for_each(|counts| counts.leave(attempt, ending, now));
        let is_unheard = self.fallback(now).is_some() && !self.limiter.model.is_concurrency();
        self.usual.leave(attempt, if is_unheard { Ending::Rejected { too_large: false } } else { ending }, now);
    }
}

fn text<'a>(requests: &'a Requests, field: &str, request: usize) -> &'a str {
    requests.field(field).map_or("", |labels| labels.get(request))
}

pub(super) fn total(sum: &Sum, requests: &Requests, request: usize) -> u64 {
    let value = |term: &Term| match term.field.as_deref() {
        None => 1,
        Some("cost") => requests.costs.get(request).into(),
        Some(field) => text(requests, field, request).parse::<u128>().unwrap_or(0),
    };
    sum.0.iter().map(|term| term.weight * value(term)).sum::<u128>().div_ceil(Term::ONE) as u64
}

/// An address's leading bits, or any other text as it is.
fn network(text: &str, prefix: Prefix) -> String {
    match text.parse() {
        Ok(IpAddr::V4(address)) => format!("v4 {}", &format!("{:032b}", address.to_bits())[..prefix.ipv4.into()]),
        Ok(IpAddr::V6(address)) => format!("v6 {}", &format!("{:0128b}", address.to_bits())[..prefix.ipv6.into()]),
        Err(_) => text.into(),
    }
}
