//! Token buckets in lanes.

use super::holds::Holds;
use super::{AnyKernel, Bounds, Kernel, boxed};
use crate::run::lanes::Verdict;
use crate::run::lanes::busy::Memory;
use crate::run::lanes::decisions::Hold;
use crate::run::lanes::part::{Vector, verdict};
use crate::run::lanes::vector::{Lanes, narrow};
use fearless_simd::Simd;
use limiter_core::arithmetic::Word;
use limiter_core::{Rate, Rule, Span, TokenBucket};
use std::num::NonZeroU64;

pub(super) fn of(rules: &[TokenBucket], bounds: Bounds) -> Option<Box<dyn AnyKernel>> {
    let settings = Settings::new(rules, bounds)?;
    let all_fit = rules.iter().all(|rule| bounds.largest_cost <= rule.capacity().into());
    if rules.iter().any(|rule| !rule.longest_hold().is_zero()) {
        let holds =
            Holds::new(Lanes::of(rules, TokenBucket::full_units)?, rules, |rule| (rule.rate(), rule.capacity()));
        // The kernel would let a cost above the capacity join the queue.
        return all_fit.then(|| boxed(Queued { bucket: Bucket(settings), holds }));
    }
    let has_one_rate = rules.iter().all(|rule| rule.rate() == rules[0].rate());
    Some(if has_one_rate && all_fit { boxed(Bucket::<true>(settings)) } else { boxed(Bucket::<false>(settings)) })
}

/// If it is `PLAIN`, all lanes have one rate, so that its sums are done once, and any request fits a full bucket.
struct Bucket<const PLAIN: bool>(Settings);

/// Buckets that lend what they will earn within their queue, and hold the request until they have.
struct Queued {
    bucket: Bucket<false>,
    holds: Holds<i64>,
}

struct Settings {
    /// The units that a nanosecond adds, and those in a token.
    refill: Lanes<i64>,
    token: Lanes<i64>,
    most_debt: Lanes<i64>,
    first_debt: Lanes<i64>,
    step: Option<NonZeroU64>,
    /// A longer pause changes nothing, and a larger cost is refused all the same.
    longest_pause: i64,
    largest_cost: i64,
    memory: Memory,
}

struct State {
    debt: Lanes<i64>,
    last: i64,
}

impl Settings {
    fn new(rules: &[TokenBucket], bounds: Bounds) -> Option<Self> {
        let (refill, token) =
            (Lanes::of(rules, |rule| rule.rate().tokens())?, Lanes::of(rules, |rule| rule.rate().period().nanos())?);
        let step = rules[0].refill_every().map(|step| step.nanos());
        let time_to_earn = |rule: &TokenBucket, units: u128| {
            (rule.rate() > Rate::ZERO).then(|| units.div_ceil(rule.rate().tokens().into()))
        };
        let most_debt = |rule: &TokenBucket| {
            rule.full_units() + u128::from(rule.longest_hold().nanos()) * u128::from(rule.rate().tokens())
        };
        let longest_fill = rules.iter().filter_map(|rule| time_to_earn(rule, most_debt(rule))).max().unwrap_or(0);
        let longest_pause = longest_fill.min(bounds.span + u128::from(step.unwrap_or(0)));
        let largest_cost = bounds.largest_cost.min(u128::from(rules.iter().map(TokenBucket::capacity).max()?) + 1);
        narrow(longest_pause * refill.most() as u128)?;
        narrow(largest_cost * token.most() as u128)?;
        // A key is never as good as new in a bucket that does not start full, or does not refill.
        let token_time = |rule: &TokenBucket| {
            time_to_earn(rule, rule.rate().period().nanos().into()).filter(|_| rule.initial() == rule.capacity())
        };
        let always_fits = rules.iter().map(TokenBucket::initial).min()?;
        let memory = match rules.iter().try_fold(0, |longest, rule| Some(token_time(rule)?.max(longest))) {
            Some(token_time) => Memory::new(always_fits, step.unwrap_or(0).into(), token_time),
            None => Memory::new(always_fits, Span::MAX.nanos().into(), 0),
        };
        Some(Self {
            most_debt: Lanes::of(rules, most_debt)?,
            first_debt: Lanes::of(rules, |rule| {
                u128::from(rule.capacity() - rule.initial()) * u128::from(rule.rate().period().nanos())
            })?,
            memory,
            step: step.and_then(NonZeroU64::new),
            longest_pause: narrow(longest_pause)?,
            largest_cost: narrow(largest_cost)?,
            refill,
            token,
        })
    }

    /// The time of the latest refill.
    #[inline(always)]
    fn refilled_at(&self, now: i64) -> i64 {
        self.step.map_or(now, |step| now - (now as u64 % step) as i64)
    }
}

impl<const PLAIN: bool> Kernel for Bucket<PLAIN> {
    type State = State;

    #[inline(always)]
    fn start(&self, now: i64) -> State {
        State { debt: self.0.first_debt, last: self.0.refilled_at(now) }
    }

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, state: &mut State, now: i64, cost: i64, open: Verdict) -> Verdict {
        let (lanes, now) = (&self.0, self.0.refilled_at(now));
        let (pause, cost) = ((now - state.last).min(lanes.longest_pause), cost.min(lanes.largest_cost));
        state.last = now;
        let (first_refill, first_price) =
            (Vector::splat(simd, pause * lanes.refill[0]), Vector::splat(simd, cost * lanes.token[0]));
        let (pause, cost) = (Vector::splat(simd, pause), Vector::splat(simd, cost));
        verdict(
            simd,
            #[inline(always)]
            |part| {
                let (refill, price) = if PLAIN {
                    (first_refill, first_price)
                } else {
                    (pause * part.of(&lanes.refill), cost * part.of(&lanes.token))
                };
                let owed = part.of(&state.debt) - refill;
                let debt = owed.larger(Vector::splat(simd, 0));
                // These are `drained` and `fits`, arranged to wait as little as they can for the last request.
                let accepts = if PLAIN { owed } else { debt }.is_at_most(part.of(&lanes.most_debt) - price);
                part.set(&mut state.debt, (debt + price).choose(accepts & part.among(open), debt));
                accepts
            },
        )
    }

    fn memory(&self) -> Memory {
        self.0.memory
    }
}

impl Kernel for Queued {
    type State = State;

    #[inline(always)]
    fn start(&self, now: i64) -> State {
        self.bucket.start(now)
    }

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, state: &mut State, now: i64, cost: i64, open: Verdict) -> Verdict {
        self.bucket.step(simd, state, now, cost, open)
    }

    #[inline(always)]
    fn list_holds<S: Simd>(
        &self,
        simd: S,
        state: &State,
        _: i64,
        charged: Verdict,
        offset: usize,
        list: &mut Vec<Hold>,
    ) {
        let time_to_earn = |lane: usize| {
            let short = (state.debt[lane] - self.holds.unheld[lane]) as u64;
            Span::from_nanos(short.div_ceil(self.bucket.0.refill[lane] as u64))
        };
        self.holds.list(simd, &state.debt, charged, offset, list, time_to_earn);
    }

    fn memory(&self) -> Memory {
        self.bucket.memory()
    }
}
