//! Turns arrivals into requests: who sends them, how many at once, and at what cost.

use super::zipf::Zipf;
use super::{Arrivals, Source, check_size};
use crate::data::column::{Labels, Numbers};
use crate::data::random::{Random, Seed, Stream};
use crate::data::requests::Requests;
use crate::error::Result;
use crate::model::amount::Amount;
use limiter_core::{Span, Time};
use limiter_logs::role_of;

#[derive(Clone)]
pub(crate) struct Senders {
    pub burst: Amount<u64>,
    pub within: Span,
    pub spread: Span,
    pub cost: Amount<u64>,
    pub keys: u64,
    pub zipf: f64,
    pub each_key: bool,
    /// The default is the source's name.
    pub key_prefix: Option<String>,
    /// By name, in lower case.
    pub fields: Vec<(String, FieldValue)>,
}

/// What a field of generated requests holds.
#[derive(Clone)]
pub(crate) enum FieldValue {
    Text(String),
    Amount(Amount<u64>),
}

/// One key that sends one plain request at each arrival.
impl Default for Senders {
    fn default() -> Self {
        Self {
            burst: Amount::fixed(1),
            within: Span::ZERO,
            spread: Span::ZERO,
            cost: Amount::fixed(1),
            keys: 1,
            zipf: 0.0,
            each_key: false,
            key_prefix: None,
            fields: Vec::new(),
        }
    }
}

impl Senders {
    /// What is given for a field, under that name or another of its usual ones.
    pub(crate) fn given(&self, field: &str) -> Option<&FieldValue> {
        let usual = |name: &str| role_of(name).is_some_and(|role| role_of(field) == Some(role));
        let named = |is_it: &dyn Fn(&str) -> bool| self.fields.iter().find(|(name, _)| is_it(name));
        named(&|name| name == field).or_else(|| named(&usual)).map(|(_, value)| value)
    }

    /// Whether a field is an address, which is a sender's key unless it is given.
    pub(crate) fn is_address(field: &str) -> bool {
        matches!(role_of(field), Some("ip" | "forwarded" | "forwarded_last"))
    }

    fn column(&self, field: &str, keys: &Labels, seed: Seed) -> Option<Labels> {
        let address = || self.given("ip").filter(|_| Self::is_address(field));
        match self.given(field).or_else(address) {
            Some(FieldValue::Text(text)) => Some(Labels::constant(text, keys.ids.len())),
            Some(FieldValue::Amount(amount)) => {
                let (mut labels, mut random) = (Labels::default(), seed.named("fields").named(field).stream());
                for _ in 0..keys.ids.len() {
                    labels.ids.push(labels.names.intern(&amount.draw(&mut random).to_string()).into());
                }
                Some(labels)
            }
            None => Self::is_address(field).then(|| keys.clone()),
        }
    }

    pub(crate) fn has_bursts(&self) -> bool {
        self.burst != Amount::fixed(1)
    }

    pub(super) fn has_costs(&self) -> bool {
        self.cost != Amount::fixed(1)
    }

    pub(super) fn is_random(&self) -> bool {
        let is_drawn = |(_, value): &(_, FieldValue)| matches!(value, FieldValue::Amount(amount) if amount.is_random());
        self.fields.iter().any(is_drawn)
            || self.burst.is_random()
            || self.cost.is_random()
            || !self.spread.is_zero()
            || (self.keys > 1 && !self.each_key)
    }

    /// About how many requests come of so many arrivals. An empty burst counts as one, as it is as much work.
    pub(super) fn requests_from(&self, arrivals: f64) -> f64 {
        arrivals * self.burst.mean().max(1.0) * if self.each_key { self.keys as f64 } else { 1.0 }
    }

    fn key_name(&self, source: &Source, key: u64) -> String {
        format!("{}-{}", self.key_prefix.as_ref().unwrap_or(&source.name), key + 1)
    }

    /// Gives requests that have their keys a source, and the `fields` that are wanted of them.
    fn labelled(&self, requests: Requests, source: &Source, seed: Seed, fields: &[String]) -> Requests {
        let column = |name: &String| Some((name.clone(), self.column(name, &requests.keys, seed)?));
        let fields = fields.iter().filter_map(column).collect();
        Requests { sources: Labels::constant(&source.name, requests.len()), fields, ..requests }
    }

    /// A key's first requests, with no times yet. A deeper backlog begins with the same ones.
    pub(super) fn backlog(&self, source: &Source, key: u64, depth: u64, seed: Seed, fields: &[String]) -> Requests {
        let mut costs = seed.named("costs").stream();
        let requests = Requests {
            times: vec![Time::MAX.nanos(); depth as usize],
            keys: Labels::constant(&self.key_name(source, key), depth as usize),
            costs: (0..depth).map(|_| self.cost.draw(&mut costs)).collect(),
            ..Requests::default()
        };
        self.labelled(requests, source, seed, fields)
    }

    pub(super) fn send(
        &self,
        source: &Source,
        arrivals: &dyn Arrivals,
        start: Time,
        length: Option<Span>,
        seed: Seed,
        fields: &[String],
    ) -> Result<Requests> {
        // Each choice has its own stream, so that changing one leaves the others as they were.
        let [mut times, sizes, spreads, costs, mut picks] =
            ["times", "sizes", "spreads", "costs", "keys"].map(|name| seed.named(name).stream());
        let requests = Requests { bursts: self.has_bursts().then(Numbers::default), ..Requests::default() };
        let mut outbox = Outbox {
            senders: self,
            source,
            requests,
            bursts: 0,
            ids: vec![0; self.keys as usize],
            sizes,
            spreads,
            costs,
        };
        let popularity = Zipf::new(self.keys, if self.each_key { 0.0 } else { self.zipf });
        let mut outcome = Ok(());
        for turn in 0..if self.each_key { self.keys } else { 1 } {
            arrivals.generate(length, &mut times, &mut |time| {
                if outcome.is_ok() && length.is_none_or(|length| time < length) {
                    let key = if self.each_key { turn } else { popularity.pick(&mut picks) };
                    if let Err(error) = outbox.send(start + time, key) {
                        outcome = Err(error);
                    }
                }
            });
        }
        let Outbox { requests, bursts, .. } = outcome.map(|()| outbox)?;
        Ok(self.labelled(Requests { numbered_bursts: bursts as usize, ..requests }, source, seed, fields))
    }
}

struct Outbox<'a> {
    senders: &'a Senders,
    source: &'a Source,
    requests: Requests,
    bursts: u64,
    /// For each key, one more than the number of its name, or 0 until it has sent something.
    ids: Vec<u32>,
    sizes: Stream,
    spreads: Stream,
    costs: Stream,
}

impl Outbox<'_> {
    #[inline]
    fn send(&mut self, arrival: Time, key: u64) -> Result<()> {
        let (senders, requests) = (self.senders, &mut self.requests);
        let size = senders.burst.draw(&mut self.sizes);
        check_size(requests.len() as f64 + size as f64, self.source)?;
        let first = u128::from(arrival.nanos()) + u128::from(self.spreads.below(senders.spread.nanos()));
        let id = &mut self.ids[key as usize];
        if *id == 0 {
            *id = requests.keys.names.intern(&senders.key_name(self.source, key)) + 1;
        }
        for number in 0..size {
            let later = if number == 0 {
                0
            } else {
                u128::from(number) * u128::from(senders.within.nanos()) / u128::from(size)
            };
            requests.times.push(self.source.check_time(first + later)?);
            requests.keys.ids.push((*id - 1).into());
            requests.costs.push(senders.cost.draw(&mut self.costs));
            if let Some(bursts) = &mut requests.bursts {
                bursts.push(self.bursts);
            }
        }
        self.bursts += 1;
        Ok(())
    }
}
