//! Reads a limiter: what all have in common, and the values that its product builds a rule from.

use super::options::{self, Gateway, Table};
use super::{Field, Fields, Kind, Parse, Scope, Section, SectionKind, selector};
use crate::error::{Error, Place, Result};
use crate::model::limiter::{Limiter, Model};
use crate::products::{self, Params, Product, Quota, State, Value, Values};
use limiter_core::{Rate, Span};

pub(crate) static SECTION: SectionKind =
    SectionKind { name: "limiter", tag: "algorithm", fields: |fields| Ok(fields_of(product_in(fields)?)) };

const PREFIX: &[Field] = &[
    Field::new("ipv4", Kind::Whole, "The leading bits that count. The default is all 32."),
    Field::new("ipv6", Kind::Whole, "The leading bits that count. The default is all 128."),
];

const COMMON: &[Field] = &[
    Field::new("algorithm", Kind::Text, "The algorithm, or the product that is modelled."),
    Field::new(
        "per",
        Kind::Text,
        "What gets an allowance of its own: `key`, `global`, `source`, or fields joined by +.",
    ),
    Field::new("prefix", Kind::Table(PREFIX), "Count addresses by network, as in { ipv4 = 24, ipv6 = 64 }."),
    Field::new("charge", Kind::Sum, "What a request uses: its `cost`, 1 for each `request`, or a sum of its fields."),
    Field::new("state", Kind::Choice(&["shared", "local", "split"]), "How replicas share the limit."),
];

/// All that a limiter of this product takes.
pub(super) fn fields_of(product: &Product) -> Vec<Field> {
    // A product's own `block` has its own meaning.
    let options = options::FIELDS.iter().filter(|option| product.fields.iter().all(|own| own.name != option.name));
    [product.fields, COMMON, selector::FIELDS].into_iter().flatten().chain(options).copied().collect()
}

fn product_in(fields: &Fields) -> Result<&'static Product> {
    fields.tag("algorithm", products::all().map(|product| (product.name, product)))
}

fn state_in(fields: &Fields, product: &Product) -> Result<State> {
    let states = [("shared", State::Shared), ("local", State::Local), ("split", State::Split)];
    Ok(fields.choice("state", &states)?.unwrap_or(product.state))
}

impl Section {
    /// What a limiter's `algorithm` names.
    pub(crate) fn product(&self, scope: Scope) -> Result<&'static Product> {
        product_in(&self.fields(scope))
    }

    /// A limiter's rule as its numbers say, if its product enforces a slightly different one.
    pub(crate) fn nominal_rule(&self, scope: Scope, replicas: u32) -> Result<Option<Model>> {
        let fields = self.fields(scope);
        let product = product_in(&fields)?;
        let params = Params::new(&fields, state_in(&fields, product)?.parts(replicas));
        product.nominal_rule.map(|rule| rule(&params)).transpose()
    }
}

impl Limiter {
    /// The one or more limits that a table sets, in the first place of a policy.
    pub(super) fn read(index: usize, section: &Section, scope: Scope, gateway: &Gateway) -> Result<Vec<Self>> {
        let fields = section.fields(scope);
        let product = product_in(&fields)?;
        let state = state_in(&fields, product)?;
        let charge = fields.or("charge", product.charge.clone())?;
        let params = Params::new(&fields, state.parts(gateway.replicas));
        let model = (product.rule)(&params)?;
        let options = Table { fields, product, model, state, charge: &charge }.options(gateway, 0)?;
        let first = Self {
            index,
            place: 0,
            per: fields.or("per", section.binding.as_ref().map_or(product.per, |binding| &binding.per).clone())?,
            prefix: fields.or("prefix", product.prefix)?,
            model,
            selection: section.selection.clone(),
            charge,
            copies: if options.sync.is_some() { gateway.replicas } else { state.copies(gateway.replicas) },
            options,
            stage: 0,
            zone: section.binding.as_ref().and_then(|binding| binding.zone.clone()),
        };
        let mut limiters = vec![first];
        for model in (product.further_rules)(&params)? {
            let table = Table { fields, product, model, state, charge: &limiters[0].charge };
            limiters.push(Self { model, options: table.options(gateway, limiters.len())?, ..limiters[0].clone() });
        }
        Ok(limiters)
    }
}

impl Values for Fields<'_> {
    fn value(&self, Field { name, kind, .. }: Field) -> Result<Option<Value>> {
        Ok(match kind {
            Kind::Whole => self.size(name)?.map(Value::Whole),
            Kind::Number => self.size(name)?.map(Value::Number),
            Kind::Span => self.get(name)?.map(Value::Span),
            Kind::Rate => self.size(name)?.map(Value::Rate),
            Kind::Flag => self.get(name)?.map(Value::Flag),
            Kind::Choice(words) => {
                let choices: Vec<_> = words.iter().map(|&word| (word, Value::Word(word))).collect();
                self.choice(name, &choices)?
            }
            other => unreachable!("no rule is built from {other:?}"),
        })
    }

    fn quota(&self, Field { name, .. }: Field) -> Result<Option<Value>> {
        let (Some(rate), Some(text)) = (self.get::<Rate>(name)?, self.get::<String>(name)?) else { return Ok(None) };
        let count = |period| Some(self.without_headroom(name, rate.whole_tokens_in(period)?));
        let quota = |period| Some(Value::Quota(Quota { count: count(period)?, period }));
        let error = || self.place(name).error(format!("`{name}` must be a whole number of requests, such as 100/min"));
        Rate::written_period(&text).ok().and_then(quota).ok_or_else(error).map(Some)
    }

    fn missing(&self, Field { name, kind, .. }: Field) -> Error {
        let example = match kind {
            Kind::Span => Span::EXAMPLE.into(),
            Kind::Rate => Rate::EXAMPLE.into(),
            Kind::Flag => bool::EXAMPLE.into(),
            Kind::Choice([first, ..]) => format!("\"{first}\""),
            _ => u64::EXAMPLE.into(),
        };
        self.node.place.error(format!("`{name}` is missing")).help(format!("add it, such as {name} = {example}"))
    }

    fn place_of(&self, field: &str) -> Place {
        self.place(field)
    }
}
