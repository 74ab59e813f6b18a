//! Puts a trace's requests to a config, once for each distinct combination of the fields that it reads.
//! Each limit gets a column with the key that each request has there, which is empty if it does not meet the limit.

use super::combinations::{Combinations, Inputs};
use super::escapes::Escapes;
use super::{Config, LimitKind, Logging, Outcome, Request};
use crate::data::column::{Labels, Names, Numbers};
use crate::data::requests::{Requests, original};
use crate::error::Result;
use crate::model::zone::DURATION_FIELD;
use crate::traffic::SourceFacts;
use rayon::prelude::*;
use std::sync::Arc;

/// How many combinations are worked out side by side, which bounds the memory for their keys.
const BATCH: usize = 1 << 14;

/// What a config does with each combination in a trace. It serves other makings of the same traffic too.
pub(crate) struct Routing {
    combinations: Combinations,
    keys: Keys,
}

impl Config {
    /// The name of a column of the config with this `number`. Its limits come first, and then its counters.
    pub(crate) fn column(number: usize, place: usize) -> String {
        format!("\0config {number} {place}")
    }

    /// If it `wrote_logs`, a record that it answered by itself is no refusal, whatever its status.
    /// Gives the routing that it used, which is the `known` one if that has all it needs.
    pub(crate) fn add_columns(
        &self,
        number: usize,
        requests: &mut Requests,
        sources: &[SourceFacts],
        wrote_logs: bool,
        known: Option<Arc<Routing>>,
    ) -> Result<Arc<Routing>> {
        let inputs = Inputs::new(self, requests);
        let reused = known.and_then(|known| Some((known.combinations.numbers_in(&inputs)?, known)));
        let (numbers, routing) = reused.map_or_else(|| self.route_all(&inputs, requests, sources), Ok)?;
        let keys = &routing.keys;
        let is_own_answer = |&request: &usize| wrote_logs && keys.answers_as_refusal[numbers[request] as usize];
        for request in requests.logged_refusals.ones().filter(is_own_answer).collect::<Vec<_>>() {
            requests.logged_refusals.remove(request);
        }
        for (place, (zone, ids)) in keys.columns.iter().enumerate() {
            let ids = match ids.first().filter(|first| ids.iter().all(|id| id == *first)) {
                Some(&id) => Numbers::Constant { value: id.into(), len: numbers.len() },
                None => Numbers::Narrow(numbers.iter().map(|&combination| ids[combination as usize]).collect()),
            };
            requests.fields.push((Self::column(number, place), Labels { ids, names: keys.zones[*zone].clone() }));
        }
        Ok(routing)
    }

    /// Also gives the number of each request's combination.
    fn route_all(
        &self,
        inputs: &Inputs,
        requests: &Requests,
        sources: &[SourceFacts],
    ) -> Result<(Vec<u32>, Arc<Routing>)> {
        let (combinations, numbers, firsts) = Combinations::new(inputs);
        let mut keys = Keys::new(self, firsts.len());
        for batch in firsts.chunks(BATCH) {
            let outcome = |&first: &usize| self.outcome_of(first, inputs, &sources[requests.source(first)]);
            for outcome in batch.par_iter().with_min_len(256).map(outcome).collect::<Vec<_>>() {
                keys.push(self, outcome?);
            }
        }
        Ok((numbers, Routing { combinations, keys }.into()))
    }

    /// Fails if a limit goes by how long requests last, and nothing says.
    pub(crate) fn check_durations(&self, requests: &Requests) -> Result<()> {
        let is_known = requests.field(DURATION_FIELD).is_some_and(|all| all.names.iter().any(|one| !one.is_empty()));
        match self.limits.iter().find(|limit| limit.kind == LimitKind::LimitConn && !is_known) {
            Some(limit) => Err(limit
                .site
                .error("`limit_conn` needs to know how long each request lasts, and the traffic has no `$request_time`")
                .help(r#"add it to the log's format, or give a scenario a [backend] with service_time = "20ms""#)),
            None => Ok(()),
        }
    }

    /// Drops the `parts` that a generated request goes to.
    pub(crate) fn drop_generated(
        &self,
        parts: &mut Vec<&Logging>,
        requests: &Requests,
        sources: &[SourceFacts],
    ) -> Result<()> {
        if sources.iter().all(|source| source.is_replayed) {
            return Ok(());
        }
        let inputs = Inputs::new(self, requests);
        let firsts = Combinations::new(&inputs).2.into_iter();
        for first in firsts.filter(|&first| !sources[requests.source(first)].is_replayed) {
            let outcome = self.outcome_of(first, &inputs, &sources[requests.source(first)])?;
            parts.retain(|part| !part.takes(&outcome));
        }
        Ok(())
    }

    fn outcome_of(&self, request: usize, inputs: &Inputs, source: &SourceFacts) -> Result<Outcome> {
        let log = source.log.as_deref().filter(|_| source.is_replayed);
        let has = |&(name, text): &(&str, &str)| match log {
            Some(log) => !log.absent_fields.iter().any(|absent| absent == name),
            None => !text.is_empty(),
        };
        let columns = inputs.of(request);
        let escapes = log.map(Escapes::of);
        let sent = columns.filter(has).map(|(name, text)| (name, escapes.map_or(text.into(), |it| it.decoded(text))));
        let sent: Vec<_> = sent.collect();
        let texts = || sent.iter().map(|(name, text)| (*name, &**text));
        let fields = texts().map(|(name, text)| (name, original(text))).collect();
        let mut outcome = self.outcome(&Request { fields, log })?;
        // A copy that `scale` made of a client is routed as the client is, and has keys of its own.
        let copied =
            || texts().map(|(_, text)| text.split_at(original(text).len())).filter(|(_, mark)| !mark.is_empty());
        for (_, key) in outcome.limits.iter_mut().chain(&mut outcome.counters) {
            let own = copied().find(|(text, _)| key.contains(text) || Request::ip(key).is_some());
            key.push_str(own.map_or("", |(_, mark)| mark));
        }
        Ok(outcome)
    }
}

/// The keys of the combinations so far.
struct Keys {
    /// A key has one number in all the columns of its zone, and 0 is for none.
    zones: Vec<Names>,
    /// Each column's zone, and its key for each combination.
    columns: Vec<(usize, Vec<u32>)>,
    answers_as_refusal: Vec<bool>,
}

impl Keys {
    fn new(config: &Config, combinations: usize) -> Self {
        let counted = config.counters.iter().map(|counter| &config.limits[counter.limit]);
        let columns: Vec<_> = config.limits.iter().chain(counted).map(|it| (it.zone, vec![0; combinations])).collect();
        let zones = columns.iter().map(|(zone, _)| zone + 1).max().unwrap_or(0);
        Self { zones: vec![Labels::constant("", 0).names; zones], columns, answers_as_refusal: Vec::new() }
    }

    fn push(&mut self, config: &Config, outcome: Outcome) {
        let is_like_refusal = outcome.answer.is_some_and(|status| config.refusal_statuses.contains(&status));
        let combination = self.answers_as_refusal.len();
        self.answers_as_refusal.push(is_like_refusal && outcome.limits.is_empty());
        let counters = outcome.counters.into_iter().map(|(counter, key)| (config.limits.len() + counter, key));
        for (place, key) in outcome.limits.into_iter().chain(counters) {
            let (zone, ids) = &mut self.columns[place];
            ids[combination] = self.zones[*zone].intern(&key);
        }
    }
}
