//! Reads a setting's system: its limiters, clients, gateway and backend.

use super::options::Gateway;
use super::reader::same_word;
use super::{Field, Fields, Kind, Node, Parse, Scenario, Scope, SectionKind, Setting, backend};
use crate::data::limits::{MAX_ATTEMPTS, MAX_REPLICAS};
use crate::data::ratio::{Ratio, approximate, in_parts};
use crate::data::requests::FILE_FIELD;
use crate::error::Result;
use crate::model::amount::Amount;
use crate::model::backend::{Backend, MILLION};
use crate::model::limiter::{Limiter, Model, in_stages};
use crate::model::owner::{Per, Prefix};
use crate::model::system::{Budget, Client, Jitter, Retry, RetryAfter, Route, System};
use crate::products;
use limiter_core::{FixedWindow, Span};

pub(crate) static GATEWAY: SectionKind =
    SectionKind { name: "gateway", tag: "", fields: |_| Ok(GATEWAY_FIELDS.into()) };

/// What `route` takes besides a field.
pub(crate) const ROUTES: [&str; 5] = ["random", "round-robin", "key", "burst", "file"];

pub(crate) const GATEWAY_FIELDS: &[Field] = &[
    Field::new("replicas", Kind::Whole, "How many copies of the gateway there are."),
    Field::new("route", Kind::Text, "How a try picks its replica: random, round-robin, key, burst, file or any field."),
    Field::new("store_down", Kind::Text, "When the store of shared state cannot be reached, such as 20s..50s."),
    Field::new("store_delay", Kind::SpanAmount, "How long the store takes over a decision."),
];

const BUDGET_FIELDS: &[Field] = &[
    Field::new("capacity", Kind::Whole, "The retries that a key starts with, and the most that it can save."),
    Field::new("earn", Kind::Number, "The retries that a served request earns."),
];

const RETRY_FIELDS: &[Field] = &[
    Field::new("attempts", Kind::Whole, "The most tries, counting the first."),
    Field::new("backoff", Kind::Span, "The wait before the first retry. The default is none."),
    Field::new("factor", Kind::Number, "Each wait is this many times the last. The default is 2."),
    Field::new("max_backoff", Kind::Span, "The longest wait."),
    Field::new("jitter", Kind::Choice(&["full", "equal", "none"]), "How much of each wait is random."),
    Field::new("retry_after", Kind::FlagOr("instead"), "Wait at least as long as the limiter said, or just that long."),
    Field::new("budget", Kind::Table(BUDGET_FIELDS), "A bucket of retries for each key, which served requests refill."),
];

pub(crate) const CLIENT_FIELDS: &[Field] = &[
    Field::new("retry", Kind::Table(RETRY_FIELDS), "How tries that are not served are repeated."),
    Field::new("timeout", Kind::Span, "How long a client waits for the backend's answer to each try."),
];

impl Parse for Retry {
    fn parse(node: &Node, scope: Scope) -> Result<Self> {
        node.table(r#"retry = { attempts = 3, backoff = "1s" }"#)?;
        let fields = Fields { node, scope };
        let attempts = fields.count("attempts", MAX_ATTEMPTS)?.map_or_else(|| fields.require("attempts"), Ok)?;
        let (first, longest) = (fields.or("backoff", Span::ZERO)?, fields.or("max_backoff", Span::MAX)?);
        let factor = approximate(fields.or("factor", Ratio::from(2))?);
        let backoff = |n: u64| libm::round(first.nanos() as f64 * libm::pow(factor, n as f64)) as u64;
        let jitters = [("full", Jitter::Full), ("equal", Jitter::Equal), ("none", Jitter::None)];
        Ok(Self {
            backoffs: (0..attempts - 1).map(|n| Span::from_nanos(backoff(n)).min(longest)).collect(),
            jitter: fields.choice("jitter", &jitters)?.unwrap_or(Jitter::Full),
            retry_after: fields.or("retry_after", RetryAfter::Ignored)?,
            budget: fields.get("budget")?,
        })
    }
}

impl Parse for RetryAfter {
    fn parse(node: &Node, scope: Scope) -> Result<Self> {
        if node.word().is_some_and(|word| same_word("instead", word)) {
            return Ok(Self::Instead);
        }
        let error = |_| node.place.error(format!("`{node}` is not a known `retry_after`"));
        let obeys = bool::parse(node, scope).map_err(|it| error(it).help(r#"write true, false or "instead""#))?;
        Ok(if obeys { Self::AtLeast } else { Self::Ignored })
    }
}

impl Parse for Budget {
    const EXAMPLE: &'static str = "{ capacity = 10, earn = 0.1 }";

    fn parse(node: &Node, scope: Scope) -> Result<Self> {
        node.table(Self::EXAMPLE)?;
        let fields = Fields { node, scope };
        let capacity = u128::from(fields.require::<u64>("capacity")?).into();
        Ok(Self { capacity: in_parts(capacity, MILLION), earn: in_parts(fields.require("earn")?, MILLION) })
    }
}

pub(super) fn fixed_window(scenario: &Scenario, setting: &Setting) -> Option<(FixedWindow, bool)> {
    match &scenario.system(setting).ok()?.limiters[..] {
        [limiter @ Limiter { model: Model::FixedWindow(rule), per, copies: 1, .. }] if limiter.is_plain() => {
            Some((*rule, *per == Per::Global))
        }
        _ => None,
    }
}
pub(super) fn read(scenario: &Scenario, setting: &Setting) -> Result<System> {
    let scope = scenario.scope(setting);
    let lone = (Gateway { replicas: 1, store_down: None, store_delay: None }, Route::Unknown);
    let (gateway, route) = scenario.gateway.as_ref().map_or(Ok(lone), |table| gateway(table.fields(scope)))?;
    let backend = scenario.backend.as_ref().map(|table| backend::read(table.fields(scope))).transpose()?;
    let client = |source: usize| {
        let fields = scenario.sources[source].fields(scope);
        let timeout = fields.get("timeout")?;
        Ok(Client { retry: fields.get("retry")?.unwrap_or_default(), timeout })
    };
    let system = System {
        limiters: limiters(scenario, setting, &gateway)?,
        clients: scenario.parts(setting.workload).map(|(source, _)| client(source)).collect::<Result<_>>()?,
        replicas: gateway.replicas,
        route,
        backend,
    };
    system.stages().try_for_each(|stage| check_lines(scenario, scope, stage))?;
    Ok(if system.backend.is_some() { system } else { without_backend(system) })
}

/// In the policy's own stages, or else in those that their products make.
fn limiters(scenario: &Scenario, setting: &Setting, gateway: &Gateway) -> Result<Vec<Limiter>> {
    let (policy, scope) = (&scenario.policies[setting.policy], scenario.scope(setting));
    let (mut limiters, mut stackings) = (Vec::new(), Vec::new());
    for (place, &index) in policy.members.iter().enumerate() {
        let section = &scenario.limiters[index];
        let own = Limiter::read(index, section, scope, gateway)?;
        let needs_backend = |limiter: &Limiter| limiter.model.is_concurrency() && limiter.zone.is_none();
        if scenario.backend.is_none() && own.iter().any(needs_backend) {
            let message =
                format!("`{}` counts requests in the backend, and there is none", section.product(scope)?.name);
            let error = section.fields(scope).place("algorithm").error(message);
            return Err(error.help(r#"add [backend], with service_time = "20ms" below"#));
        }
        limiters.extend(own.into_iter().map(|limiter| Limiter { place, ..limiter }));
        stackings.push(section.product(scope)?.stacking);
    }
    let Some(stages) = &policy.stages else {
        return Ok(in_stages(products::stages(limiters, |limiter| (stackings[limiter.place], limiter.model))));
    };
    let stage = |members: &Vec<usize>| limiters.iter().filter(|it| members.contains(&it.index)).cloned().collect();
    Ok(in_stages(stages.iter().map(stage)))
}

/// A client can time out while it is held, so such a system gets a backend that answers at once.
fn without_backend(mut system: System) -> System {
    if !system.holds() {
        system.clients.iter_mut().for_each(|client| client.timeout = None);
    } else if system.clients.iter().any(|client| client.timeout.is_some()) {
        system.backend = Some(Backend::instant());
    }
    system
}

fn gateway(fields: Fields) -> Result<(Gateway, Route)> {
    let replicas = fields.count("replicas", MAX_REPLICAS)?.unwrap_or(1);
    let gateway = Gateway {
        replicas: fields.without_headroom("replicas", replicas) as u32,
        store_down: fields.get("store_down")?,
        store_delay: fields.get("store_delay")?.filter(|delay| *delay != Amount::fixed(Span::ZERO)),
    };
    Ok((gateway, fields.or("route", Route::Unknown)?))
}

/// Fails if two limiters of a stage have lines to wait in, as each could then keep the other's waiting.
fn check_lines(scenario: &Scenario, scope: Scope, stage: &[Limiter]) -> Result<()> {
    let with_lines = stage.iter().filter(|limiter| limiter.model.is_concurrency() && limiter.options.queue.is_some());
    let [first, second, ..] = with_lines.map(|limiter| &scenario.limiters[limiter.index]).collect::<Vec<_>>()[..]
    else {
        return Ok(());
    };
    let (place, first, second) = (second.fields(scope).place("queue"), &first.name, &second.name);
    let error = place.error(format!("a request cannot wait for `{first}` and `{second}` at once"));
    Err(error.help(format!("put them in stages of the policy, as in [[\"{first}\"], [\"{second}\"]]")))
}

impl Parse for Route {
    const EXAMPLE: &'static str = r#""key""#;

    fn parse(node: &Node, scope: Scope) -> Result<Self> {
        let word = String::parse(node, scope)?;
        let routes = [Self::Random, Self::RoundRobin, Self::Key, Self::Burst, Self::Field(FILE_FIELD.into())];
        let known = ROUTES.iter().zip(routes).find(|(name, _)| same_word(name, &word));
        Ok(known.map_or_else(|| Self::Field(word.trim().to_lowercase()), |(_, route)| route))
    }
}

impl Parse for Per {
    const EXAMPLE: &'static str = r#""ip + path""#;

    fn parse(node: &Node, scope: Scope) -> Result<Self> {
        let text = String::parse(node, scope)?.to_lowercase();
        match &text.split('+').map(str::trim).collect::<Vec<_>>()[..] {
            ["key"] => Ok(Self::Key),
            ["global"] => Ok(Self::Global),
            names if names.iter().any(|name| matches!(*name, "" | "global")) => Err(node
                .place
                .error(format!("`{text}` is not a field, or several joined by +"))
                .help(format!("write it like {}", Self::EXAMPLE))),
            names => Ok(Self::Fields(names.iter().map(|&name| name.into()).collect())),
        }
    }
}

impl Parse for Prefix {
    const EXAMPLE: &'static str = "{ ipv4 = 24, ipv6 = 64 }";

    fn parse(node: &Node, scope: Scope) -> Result<Self> {
        node.table(Self::EXAMPLE)?;
        let bits = |name, all: u8| Fields { node, scope }.count(name, all.into()).map(|n| n.map_or(all, |n| n as u8));
        Ok(Self { ipv4: bits("ipv4", Self::WHOLE.ipv4)?, ipv6: bits("ipv6", Self::WHOLE.ipv6)? })
    }
}
