//! Reads a limiter's options, and what it makes of the gateway's store.

use super::{Field, Fields, Kind};
use crate::error::Result;
use crate::model::amount::Amount;
use crate::model::limiter::{Charge, Model};
use crate::model::options::{Fallback, Options, Outage};
use crate::products::{Params, Product, State};
use limiter_core::Span;
use std::ops::Range;

pub(super) const FIELDS: &[Field] = &[
    Field::new("reserve", Kind::Sum, "What is taken at admission, and settled against `charge` after the backend."),
    Field::new("block", Kind::Span, "How long a refusal shuts a key out."),
    Field::new("sync", Kind::Span, "How often each replica exchanges its count with the store."),
    Field::new(
        "when_down",
        Kind::Choice(&["open", "closed", "local", "split"]),
        "What it does while the store is down.",
    ),
];

/// What limiters need to know of the gateway.
pub(crate) struct Gateway {
    pub replicas: u32,
    pub store_down: Option<Range<Span>>,
    pub store_delay: Option<Amount<Span>>,
}

#[derive(Clone, Copy)]
enum WhenDown {
    Open,
    Closed,
    Alone(State),
}

/// A limiter's table, and what has been read of it.
pub(super) struct Table<'a> {
    pub fields: Fields<'a>,
    pub product: &'static Product,
    pub model: Model,
    pub state: State,
    pub charge: &'a Charge,
}

impl Table<'_> {
    /// Those of its limit with this `number`, as a table may set several.
    pub(super) fn options(&self, gateway: &Gateway, number: usize) -> Result<Options> {
        if self.model == Model::Unlimited {
            return Ok(Options::default());
        }
        let has_outer_queue = self.model.is_concurrency() || matches!(self.model, Model::FixedWindow(_));
        let options = Options {
            reserve: self.fields.get("reserve")?.filter(|reserve| reserve != self.charge),
            overdraft: self.has_own("overdraft") && self.fields.or("overdraft", false)?,
            ban: self.span("block")?.filter(|_| !self.has_own("block")),
            queue: if has_outer_queue && self.has_own("queue") { self.span("queue")? } else { None },
            ..self.store(gateway, number)?
        };
        self.check(&options).map(|()| options)
    }

    fn has_own(&self, name: &str) -> bool {
        self.product.fields.iter().any(|field| field.name == name)
    }

    /// A span of 0 is none, so that a sweep can go without.
    fn span(&self, name: &str) -> Result<Option<Span>> {
        Ok(self.fields.get::<Span>(name)?.filter(|span| !span.is_zero()))
    }

    fn store(&self, gateway: &Gateway, number: usize) -> Result<Options> {
        let ways = [
            ("open", WhenDown::Open),
            ("closed", WhenDown::Closed),
            ("local", WhenDown::Alone(State::Local)),
            ("split", WhenDown::Alone(State::Split)),
        ];
        let (sync, when_down) = (self.span("sync")?, self.fields.choice("when_down", &ways)?);
        if self.state != State::Shared {
            return self.check_needs_no_store().map(|()| Options::default());
        }
        let fallback = match when_down.unwrap_or(WhenDown::Open) {
            WhenDown::Open => Fallback::Open,
            WhenDown::Closed => Fallback::Closed,
            WhenDown::Alone(state) => {
                let params = Params::new(&self.fields, state.parts(gateway.replicas));
                let rules = [vec![(self.product.rule)(&params)?], (self.product.further_rules)(&params)?].concat();
                Fallback::Local(rules[number])
            }
        };
        let outage = gateway.store_down.clone().map(|during| Outage { during, fallback }.into());
        Ok(Options { sync, outage, delay: gateway.store_delay.filter(|_| sync.is_none()), ..Options::default() })
    }

    /// Where `state` or `algorithm` is swept, these are for the settings in which the state is shared.
    fn check_needs_no_store(&self) -> Result<()> {
        let node = self.fields.node;
        let is_swept = |name| node.get(name).is_some_and(|node| node.word().is_none_or(|word| word.contains('{')));
        match ["sync", "when_down"].into_iter().find(|name| node.get(name).is_some()) {
            Some(name) if !is_swept("state") && !is_swept("algorithm") => {
                let message = format!("`{name}` is for a limiter whose state is in a store, and this one's is not");
                Err(self.fields.place(name).error(message).help(r#"set state = "shared", or leave it out"#))
            }
            _ => Ok(()),
        }
    }

    fn check(&self, options: &Options) -> Result<()> {
        let refuse = |field, why: String, help| Err(self.fields.place(field).error(why).help(help));
        let (name, textbook) = (self.product.name, "use a textbook bucket or window, such as `token-bucket`");
        if options.reserve.is_some() && !self.model.can_be_amended() && !self.model.is_concurrency() {
            return refuse("reserve", format!("`{name}` cannot settle a reservation"), textbook);
        }
        if options.sync.is_some() && !self.model.can_be_amended() && !matches!(self.model, Model::Concurrency(_)) {
            return refuse("sync", format!("`{name}` has no count that replicas can add to"), textbook);
        }
        if options.sync.is_some() && options.queue.is_some() {
            let why = "replicas that `sync` cannot share the order of a `queue`".into();
            return refuse("queue", why, "leave out one of them, or use a bucket");
        }
        if options.sync.is_some() && options.queues_reservations(self.model) {
            let why = "replicas that `sync` cannot share a `queue` for what they `reserve`".into();
            return refuse("queue", why, r#"leave out one of the three; a client's own limiter has state = "local""#);
        }
        Ok(())
    }
}
