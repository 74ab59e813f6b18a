//! The token bucket, which is also the generic cell rate algorithm (GCRA).

use crate::arithmetic::{drained, fits};
use crate::error::{check_period, check_size, check_span};
use crate::rule::{admit_or_explain, ask_and_settle, boundaries_within};
use crate::{Amend, Costs, Decision, Outcome, Rate, Rule, SettingError, Span, Time};
use num_integer::gcd;
use std::hint::select_unpredictable;

/// Accepts a request when the bucket holds its cost.
///
/// It counts in units: at n tokens per p ns, a token is p units and a nanosecond adds n. As the clock ticks in whole
/// nanoseconds, a smooth bucket lends a shortfall smaller than both a nanosecond's refill and a token, so a client
/// that sends at exactly the rate is never refused.
///
/// ```
/// use limiter_core::{Decision, Rule, Span, Time, TokenBucket};
///
/// let bucket = TokenBucket::new(1, "10/s".parse()?)?.with_queue(Span::SECOND)?;
/// let mut key = bucket.start(Time::ZERO);
/// assert_eq!(bucket.decide(&mut key, Time::ZERO, 1), Decision::Accept);
/// assert_eq!(bucket.decide(&mut key, Time::ZERO, 1), Decision::Hold(Span::from_millis(100)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TokenBucket {
    capacity: u64,
    rate: Rate,
    initial: u64,
    step: Option<Span>,
    queue: Span,
    full: u128,
    /// The costs below this can be [charged plainly](Self::charge_plainly).
    plain_costs: u64,
}

/// One key's bucket.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(Rust, packed(8))]
pub struct BucketState {
    /// The units that the bucket lacked of being full at `last`.
    debt: u128,
    last: Time,
}

impl BucketState {
    #[inline]
    pub(crate) fn last(&self) -> Time {
        self.last
    }
}

impl TokenBucket {
    /// A bucket that starts full, refills smoothly and holds no request. Fails if `capacity` is 2^63 or more.
    pub fn new(capacity: u64, rate: Rate) -> Result<Self, SettingError> {
        let capacity = check_size("capacity", capacity)?;
        let token = rate.period().nanos();
        let lent = rate.tokens().min(token).saturating_sub(1);
        let full = u128::from(capacity) * u128::from(token) + u128::from(lent);
        Ok(Self { capacity, rate, initial: capacity, step: None, queue: Span::ZERO, full, plain_costs: 0 }.tuned())
    }

    /// Works out once what each request would otherwise have to.
    fn tuned(self) -> Self {
        let is_smooth = self.step.is_none() && self.queue.is_zero() && self.rate.tokens() > 0;
        let is_plain = is_smooth && self.full <= Span::MAX.nanos().into();
        Self { plain_costs: if is_plain { self.capacity + 1 } else { 0 }, ..self }
    }

    /// A bucket that gains `tokens` at the clock's multiples of `step`, and in which a cost of 1 takes `price` tokens.
    /// Its [`capacity`](Self::capacity) and [`rate`](Self::rate) are then in costs, and it keeps what is left over.
    /// Fails if `price` or `step` is zero, or a value is too large.
    pub fn priced(capacity: u64, tokens: u64, step: Span, price: u64) -> Result<Self, SettingError> {
        let step = check_period("refill_every", step)?;
        let rate = Rate::reduced(tokens.into(), u128::from(step.nanos()) * u128::from(price));
        let requirement = "at least 1, and small enough to be earned in 146 years";
        let rate = rate.map_err(|_| SettingError::Unsupported { field: "price", requirement })?;
        let bucket = Self::new(capacity / price, rate)?.with_refill_every(step)?;
        Ok(Self { full: bucket.units(capacity) / u128::from(price), ..bucket })
    }

    /// Starts each key with this many tokens. Fails if that is more than the capacity.
    pub fn with_initial(self, initial: u64) -> Result<Self, SettingError> {
        if initial > self.capacity { Err(SettingError::Overfull) } else { Ok(Self { initial, ..self }) }
    }

    /// Refills in steps, at the clock's multiples of `step`. Fails if `step` is zero or too long.
    pub fn with_refill_every(self, step: Span) -> Result<Self, SettingError> {
        Ok(Self { step: Some(check_period("refill_every", step)?), full: self.units(self.capacity), ..self }.tuned())
    }

    /// Lets a request take its tokens on credit and be held until they are earned, if that takes at most `queue`.
    pub fn with_queue(self, queue: Span) -> Result<Self, SettingError> {
        Ok(Self { queue: check_span("queue", queue)?, ..self }.tuned())
    }

    /// The most tokens that it holds.
    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// The rate at which it refills.
    pub fn rate(&self) -> Rate {
        self.rate
    }

    /// The tokens that a new key starts with.
    pub fn initial(&self) -> u64 {
        self.initial
    }

    /// The time between refills, unless they are smooth.
    pub fn refill_every(&self) -> Option<Span> {
        self.step
    }

    /// The units in a full bucket.
    pub fn full_units(&self) -> u128 {
        self.full
    }

    #[inline]
    pub(crate) fn units(&self, tokens: u64) -> u128 {
        u128::from(tokens) * u128::from(self.rate.period().nanos())
    }

    #[inline]
    pub(crate) fn refill(&self, span: Span) -> u128 {
        u128::from(span.nanos()) * u128::from(self.rate.tokens())
    }

    #[inline]
    fn debt(&self, state: &BucketState, now: Time) -> u128 {
        let elapsed = match self.step {
            None => now.since(state.last),
            Some(step) => now.floor(step).since(state.last.floor(step)),
        };
        drained(state.debt, self.refill(elapsed))
    }

    /// Settles a request and gives the units that the bucket was short, if it refills smoothly, holds no request, and
    /// all fits in 64 bits. Near the limit the processor cannot guess the verdict, so this does not branch on it.
    #[inline]
    fn charge_plainly(&self, state: &mut BucketState, now: Time, cost: u64) -> Option<u64> {
        if cost >= self.plain_costs {
            return None;
        }
        let (tokens, token) = (self.rate.tokens(), self.rate.period().nanos());
        let debt = drained(state.debt as u64, now.since(state.last).nanos().saturating_mul(tokens));
        let charged = debt + cost * token;
        let short = charged.saturating_sub(self.full as u64);
        *state =
            BucketState { debt: select_unpredictable(short == 0, charged, debt).into(), last: now.max(state.last) };
        Some(short)
    }

    #[inline(never)]
    fn admit_slowly(&self, state: &mut BucketState, now: Time, cost: u64) -> Option<Span> {
        ask_and_settle(self, state, now, cost)
    }

    /// How long until the bucket holds `cost`.
    #[inline]
    fn time_to_earn(&self, state: &BucketState, now: Time, cost: u64) -> Option<u128> {
        let short = (self.debt(state, now) + self.units(cost)).saturating_sub(self.full);
        if short == 0 {
            return Some(0);
        }
        let nanos = match (self.rate.tokens(), u64::try_from(short)) {
            (0, _) => return None,
            // Division is the dear part of a refusal, and many rates need none.
            (1, _) => short,
            (tokens, Ok(short)) => short.div_ceil(tokens).into(),
            (tokens, Err(_)) => short.div_ceil(tokens.into()),
        };
        let Some(step) = self.step else { return Some(nanos) };
        let into_step = now.max(state.last).nanos() % step.nanos();
        Some(nanos.next_multiple_of(step.nanos().into()) - u128::from(into_step))
    }

    /// The most that passes unheld, when a key starts full and is refilled `steps` times by `gain` units.
    fn most_unheld(&self, steps: u128, gain: u128) -> u128 {
        let (capacity, token) = (u128::from(self.capacity), self.units(1));
        if self.step.is_some() && self.full > capacity * token {
            // With part of a token to spare, this is only an upper bound.
            return ((self.full + steps * gain) / token).min(capacity * (steps + 1));
        }
        let gain = gain.min(capacity * token);
        match gain.checked_sub((capacity - 1) * token) {
            // A step nearly fills the bucket, so the part of a token that is saved up spills once it is whole.
            Some(part @ 1..) if self.step.is_some() => capacity + steps * (capacity - 1) + steps / token.div_ceil(part),
            _ => (self.full + steps * gain) / token,
        }
    }
}

impl Rule for TokenBucket {
    type State = BucketState;

    #[inline]
    fn start(&self, now: Time) -> BucketState {
        BucketState { debt: self.units(self.capacity - self.initial), last: now }
    }

    #[inline]
    fn ask(&self, state: &BucketState, now: Time, cost: u64) -> Option<Span> {
        if fits(self.debt(state, now), self.units(cost), self.full) {
            return Some(Span::ZERO);
        }
        if self.queue.is_zero() || cost > self.capacity {
            return None;
        }
        Span::checked(self.time_to_earn(state, now, cost)?).filter(|&hold| hold <= self.queue)
    }

    #[inline]
    fn settle(&self, state: &mut BucketState, now: Time, cost: u64, outcome: Outcome) {
        let charge = if outcome == Outcome::Admitted { self.units(cost) } else { 0 };
        *state = BucketState { debt: self.debt(state, now) + charge, last: now.max(state.last) };
    }

    #[inline]
    fn wait(&self, state: &BucketState, now: Time, cost: u64) -> Option<Span> {
        let earned = self.time_to_earn(state, now, cost).filter(|_| cost <= self.capacity)?;
        Span::checked(earned.saturating_sub(self.queue.nanos().into()))
    }

    fn remaining(&self, state: &BucketState, now: Time) -> u64 {
        (self.full.saturating_sub(self.debt(state, now)) / self.units(1)) as u64
    }

    #[inline]
    fn largest_cost(&self) -> Option<u64> {
        Some(self.capacity)
    }

    fn worst_case(&self, span: Span, costs: Costs) -> Option<u128> {
        if span.is_zero() || self.capacity == 0 {
            return Some(0);
        }
        if self.rate == Rate::ZERO {
            return Some(self.initial.into());
        }
        let step = self.step.unwrap_or(Span::NANOSECOND);
        let (steps, gain, token) = (boundaries_within(span, step), self.refill(step), self.units(1));
        if self.queue.is_zero() {
            return Some(self.most_unheld(steps, gain));
        }
        // A queue lets nothing spill, and the span can open on a step that releases a request which fell just short.
        let first = if costs == Costs::One { 1 } else { self.capacity };
        let backlog = self.units(first) - gcd(gain, token) + gain * u128::from(span.nanos().div_ceil(step.nanos()));
        Some(backlog.max(self.full + steps * gain) / token)
    }

    fn longest_hold(&self) -> Span {
        self.queue
    }

    #[inline]
    fn admit(&self, state: &mut BucketState, now: Time, cost: u64) -> Option<Span> {
        match self.charge_plainly(state, now, cost) {
            Some(short) => (short == 0).then_some(Span::ZERO),
            None => self.admit_slowly(state, now, cost),
        }
    }

    #[inline]
    fn decide(&self, state: &mut BucketState, now: Time, cost: u64) -> Decision {
        let Some(short) = self.charge_plainly(state, now, cost) else {
            return admit_or_explain(self, state, now, cost);
        };
        let wait = Span::from_nanos(short.div_ceil(self.rate.tokens()));
        select_unpredictable(short == 0, Decision::Accept, Decision::RetryAfter(wait))
    }
}

impl Amend for TokenBucket {
    fn record(&self, state: &mut BucketState, at: Time, cost: u64, outcome: Outcome) {
        self.settle(state, at, cost, outcome);
        // No rate pays off more than this before the clock ends, and it leaves room to add to.
        state.debt = { state.debt }.min(1 << 126);
    }

    fn refund(&self, state: &mut BucketState, _charged: Time, now: Time, cost: u64) {
        *state = BucketState { debt: drained(self.debt(state, now), self.units(cost)), last: now.max(state.last) };
    }
}
