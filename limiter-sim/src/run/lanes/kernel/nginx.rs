//! nginx's `limit_req` in lanes.

use super::holds::Holds;
use super::stale::Watched;
use super::{AnyKernel, Kernel, boxed};
use crate::run::lanes::busy::Memory;
use crate::run::lanes::decisions::Hold;
use crate::run::lanes::part::{Vector, verdict};
use crate::run::lanes::vector::{Count, Lanes};
use crate::run::lanes::{LANES, Verdict};
use fearless_simd::Simd;
use limiter_core::arithmetic::{drained, fits};
use limiter_core::{Nginx, Span};

/// Takes the rules of every lane for each use of a zone in turn.
pub(super) fn of(rules: &[Nginx]) -> Option<Box<dyn AnyKernel>> {
    if rules.iter().any(Nginx::can_drop_debt) {
        return Zone::new(rules).map(Watched::new).map(boxed);
    }
    // Most fit in 32 bits, which is twice as fast.
    Zone::<u32>::new(rules).map(boxed).or_else(|| Zone::<u64>::new(rules).map(boxed))
}

/// A zone that drops no keys. A request's input is the number of the use that it meets.
pub(super) struct Zone<C> {
    drain: Lanes<C>,
    uses: Vec<Use<C>>,
    /// In milliseconds. A longer pause changes nothing.
    longest_pause: u64,
    rounds: bool,
    holds: bool,
    memory: Memory,
}

struct Use<C> {
    rules: Vec<Nginx>,
    most_debt: Lanes<C>,
    holds: Holds<C>,
}

pub(super) struct State<C> {
    /// Draining is exact until a request is admitted, so all lanes can share one clock.
    pub debt: Lanes<C>,
    pub last_millis: u64,
}

impl<C: Count + TryFrom<u128>> Zone<C> {
    fn new(rules: &[Nginx]) -> Option<Self> {
        let drain = Lanes::of(&rules[..LANES], Nginx::drain)?;
        let longest_pause = rules.iter().map(|rule| rule.most_debt().div_ceil(rule.drain())).max()?;
        C::try_from(u128::from(longest_pause) * drain.most() as u128 + u128::from(Nginx::REQUEST)).ok()?;
        let nanos = |millis: u64| u128::from(millis) * u128::from(Span::MILLISECOND.nanos());
        let rounds = rules.iter().any(|rule| Nginx::rounded(rule.drain()) != rule.drain());
        let most_added = Nginx::rounded(Nginx::REQUEST + u64::from(rounds));
        let always_fits = 1 + rules.iter().map(Nginx::delay).min()? * Nginx::REQUEST / most_added;
        Some(Self {
            drain: Lanes::wrap(&drain),
            uses: rules.chunks(LANES).map(Use::new).collect::<Option<_>>()?,
            longest_pause,
            rounds,
            holds: rules.iter().any(|rule| rule.delay() < rule.burst()),
            memory: Memory::new(always_fits, nanos(1), nanos(most_added.div_ceil(drain.least() as u64))),
        })
    }
}

impl<C: Count> Use<C> {
    fn new(rules: &[Nginx]) -> Option<Self> {
        let unheld = Lanes::wrap(&Lanes::of(rules, |rule| (rule.delay() + 1) * Nginx::REQUEST)?);
        Some(Self {
            rules: rules.to_vec(),
            most_debt: Lanes::wrap(&Lanes::of(rules, Nginx::most_debt)?),
            holds: Holds::new(unheld, rules, |rule| (rule.drain(), rule.delay())),
        })
    }
}

impl<C: Count> Kernel for Zone<C> {
    type State = State<C>;

    #[inline(always)]
    fn start(&self, _: i64) -> State<C> {
        State { debt: Lanes::splat(C::default()), last_millis: 0 }
    }

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, state: &mut State<C>, now: i64, number: i64, open: Verdict) -> Verdict {
        let millis = Span::from_nanos(now as u64).millis();
        let pause = Vector::splat(simd, C::wrap((millis - state.last_millis).min(self.longest_pause)));
        let (request, most_debt) =
            (Vector::splat(simd, C::wrap(Nginx::REQUEST)), &self.uses[number as usize].most_debt);
        state.last_millis = millis;
        verdict(
            simd,
            #[inline(always)]
            |part| {
                let debt = drained(part.of(&state.debt), pause * part.of(&self.drain));
                let accepts = fits(debt, request, part.of(most_debt));
                let stored = if self.rounds { debt.map(simd, Nginx::rounded) } else { debt };
                part.set(&mut state.debt, (stored + request).choose(accepts & part.among(open), debt));
                accepts
            },
        )
    }

    fn memory(&self) -> Memory {
        self.memory
    }

    #[inline(always)]
    fn list_holds<S: Simd>(
        &self,
        simd: S,
        state: &State<C>,
        number: i64,
        charged: Verdict,
        offset: usize,
        list: &mut Vec<Hold>,
    ) {
        if self.holds {
            let (Use { rules, holds, .. }, debts) = (&self.uses[number as usize], state.debt);
            holds.list(simd, &debts, charged, offset, list, |lane| rules[lane].hold(debts[lane].widen()));
        }
    }
}
