//! One look at every setting before any is run, to find mistakes early and learn what the scenario involves.

use super::checks;
use super::traces::TraceKey;
use crate::data::limits::MAX_TRIES;
use crate::data::requests::Requests;
use crate::error::{Error, ErrorKind, Place, Result};
use crate::model::backend::{Backend, ServiceTime};
use crate::model::limiter::{Charge, Limiter, Model};
use crate::model::options::Fallback;
use crate::model::sum::Sum;
use crate::model::system::{Route, System};
use crate::run::metric::Feature;
use crate::scenario::{Scenario, Section, Setting, Wanted};
use crate::traffic::{self, Source};
use limiter_core::{Rate, Span};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

#[derive(Default)]
pub(crate) struct Survey {
    pub features: BTreeSet<Feature>,
    /// The fields of requests that the scenario names, and where it does so.
    pub fields: BTreeMap<String, Place>,
    /// Those that replicas are picked by.
    pub route_fields: BTreeSet<String>,
    /// Those that are added up, and so must hold numbers.
    pub summed_fields: BTreeMap<String, Place>,
    /// Those that some generated source gives.
    pub given_fields: BTreeSet<String>,
    pub wanted: Wanted,
    pub input_files: BTreeSet<PathBuf>,
    /// A setting for each different traffic that replays a log.
    pub replaying: Vec<Setting>,
    /// Whether any setting plays a log at a speed that is not its own.
    pub changes_speed: bool,
    /// How many times a source reads a log for one trial.
    pub log_reads: usize,
    /// For each limiter that is a smooth bucket by itself somewhere, the rates that it is tried at.
    pub refill_rates: BTreeMap<usize, BTreeSet<Rate>>,
    /// For each algorithm that is a whole policy, the capacities or limits that it is tried at.
    pub allowances: BTreeMap<&'static str, BTreeSet<u64>>,
    /// The earliest that the store goes down in any setting, and where that is written.
    pub first_outage: Option<(Span, Place)>,
    /// Each way in which a limiter charges.
    pub charges: BTreeSet<Charge>,
    pub most_attempts: u64,
    /// About the most requests that are generated for one run.
    pub most_requests: f64,
    /// Whether another seed could change the results, as far as that is known without reading a log.
    pub is_random: bool,
    /// Whether a log meets replicas with states of their own, and nothing says which of them each request went to.
    pub has_unknown_routes: bool,
}

impl Survey {
    pub(super) fn of(scenario: &Scenario, settings: &[Setting]) -> Result<Self> {
        let mut survey = Self { features: [Feature::Any].into(), ..Self::default() };
        for batch in settings.chunks(4096) {
            let systems: Vec<_> = batch.par_iter().with_min_len(256).map(|setting| scenario.system(setting)).collect();
            for (system, setting) in systems.into_iter().zip(batch) {
                survey.add_system(scenario, setting, &system?);
            }
        }
        survey.name_fields(&scenario.limiters);
        survey.wanted.fields = survey.fields.keys().cloned().collect();
        for (_, config) in scenario.configs_in_use() {
            survey.wanted.fields.extend(config.wanted_fields().map(String::from));
            survey.input_files.extend(config.inputs.iter().cloned());
        }
        survey.wanted.fields.sort();
        survey.wanted.fields.dedup();
        survey.name_fields(&scenario.sources);
        survey.features.extend(scenario.named_metrics().map(|metric| metric.needs));
        survey.wanted.bursts |= survey.features.contains(&Feature::Bursts);
        let mut seen = foldhash::HashSet::default();
        for setting in settings.iter().filter(|setting| seen.insert(TraceKey::of(scenario, setting))) {
            survey.add_traffic(scenario, setting).map_err(|error| scenario.locate(setting, error))?;
        }
        survey.has_unknown_routes &= !survey.replaying.is_empty();
        survey.wanted.bursts |= survey.has_unknown_routes;
        checks::check_generated_fields(&survey)?;
        checks::check_workers(scenario)?;
        Ok(survey)
    }

    fn name_fields(&mut self, sections: &[Section]) {
        for (name, place) in sections.iter().flat_map(|section| &section.named_fields) {
            self.name_field(name, || *place);
        }
    }

    fn name_field(&mut self, name: &str, place: impl FnOnce() -> Place) {
        if !Requests::is_built_in(name) && !self.fields.contains_key(name) {
            self.fields.insert(name.into(), place());
        }
    }

    fn add_system(&mut self, scenario: &Scenario, setting: &Setting, system: &System) {
        self.most_attempts = self.most_attempts.max(system.most_attempts());
        self.is_random |= system.is_random();
        let members = &scenario.workloads[setting.workload].members;
        let retries = members.iter().any(|&source| scenario.sources[source].node.get("retry").is_some());
        self.add([
            (Feature::Retries, retries),
            (Feature::Waits, retries || system.holds()),
            (Feature::Backend, system.backend.is_some()),
            (Feature::Errors, system.backend.as_ref().is_some_and(Backend::has_errors)),
            (Feature::Workers, scenario.has_workers(setting.workload)),
        ]);
        self.add_sums(scenario, setting, system);
        let place = |section: &Section, field| section.fields(scenario.scope(setting)).place(field);
        for limiter in system.limiters.iter().filter(|limiter| scenario.limiters[limiter.index].binding.is_none()) {
            for name in limiter.per.fields() {
                self.name_field(name, || place(&scenario.limiters[limiter.index], "per"));
            }
        }
        let outage = system.limiters.iter().find_map(|limiter| limiter.options.outage.as_ref());
        if let Some((outage, gateway)) = outage.zip(scenario.gateway.as_ref())
            && self.first_outage.is_none_or(|(first, _)| outage.during.start < first)
        {
            self.first_outage = Some((outage.during.start, place(gateway, "store_down")));
        }
        match (&system.route, &scenario.gateway) {
            (Route::Field(name), Some(gateway)) => {
                self.name_field(name, || place(gateway, "route"));
                self.route_fields.insert(name.clone());
            }
            (Route::Burst, _) => self.wanted.bursts = true,
            (Route::Unknown, _) => {
                self.has_unknown_routes |= system.replicas > 1 && system.limiters.iter().any(has_copies)
            }
            _ => {}
        }
        if scenario.baseline != Some(setting.policy) {
            self.add_lone_limiter(scenario, setting, system);
        }
    }

    fn add_sums(&mut self, scenario: &Scenario, setting: &Setting, system: &System) {
        let place = |section: &Section, field| section.fields(scenario.scope(setting)).place(field);
        for limiter in &system.limiters {
            self.charges.insert(limiter.charge.clone());
            for (field, charge) in [("charge", &limiter.charge), ("reserve", limiter.taken())] {
                if let Charge::Sum(sum) = charge {
                    self.features.insert(Feature::Sizes);
                    self.add_sum(sum, place(&scenario.limiters[limiter.index], field));
                }
            }
        }
        for (backend, section) in system.backend.iter().zip(&scenario.backend) {
            for service in backend.services() {
                if let ServiceTime::Sum(sum) = &service.time {
                    self.add_sum(sum, place(section, "service_time"));
                }
            }
        }
    }

    fn add_sum(&mut self, sum: &Sum, place: Place) {
        for name in sum.fields() {
            self.name_field(name, || place);
            self.summed_fields.entry(name.into()).or_insert(place);
        }
    }

    fn add_lone_limiter(&mut self, scenario: &Scenario, setting: &Setting, system: &System) {
        let [limiter] = &system.limiters[..] else { return };
        if let Some(allowance) = limiter.model.largest_cost()
            && let Ok(product) = scenario.limiters[limiter.index].product(scenario.scope(setting))
        {
            self.allowances.entry(product.name).or_default().insert(allowance);
        }
        if let Model::TokenBucket(bucket) = limiter.model
            && bucket.refill_every().is_none()
            && bucket.initial() == bucket.capacity()
            && limiter.copies == 1
            && limiter.is_plain()
            && !scenario.has_workers(setting.workload)
            && !system.holds()
        {
            self.refill_rates.entry(limiter.index).or_default().insert(bucket.rate());
        }
    }

    fn add_traffic(&mut self, scenario: &Scenario, setting: &Setting) -> Result<()> {
        let sources = scenario.traffic(setting, &self.wanted)?.sources;
        for source in &sources {
            if sources.iter().all(|source| source.log().is_none()) {
                source.check_span(scenario.duration)?;
            }
            self.add([
                (Feature::Bursts, source.has_bursts()),
                (Feature::Costs, source.has_costs()),
                (Feature::Sizes, source.has_costs()),
            ]);
            self.is_random |= source.is_random();
            self.changes_speed |= source.replayed().is_some_and(|replay| replay.speed != 1.into());
            self.log_reads += usize::from(source.log().is_some());
            self.input_files.extend(source.files()?);
            // A field that is named may be given under another of its usual names.
            let is_given = |name: &&String| source.senders().is_some_and(|senders| senders.given(name).is_some());
            self.given_fields.extend(self.fields.keys().filter(is_given).cloned());
            let given = source.senders().into_iter().flat_map(|senders| &senders.fields);
            self.given_fields.extend(given.map(|(name, _)| name.clone()));
        }
        self.replaying.extend(sources.iter().any(|source| source.replayed().is_some()).then(|| setting.clone()));
        let expected = self.check_size(sources.iter().map(|source| (source, source.expected(scenario.duration))))?;
        self.most_requests = self.most_requests.max(expected);
        Ok(())
    }

    fn add<const N: usize>(&mut self, features: [(Feature, bool); N]) {
        self.features.extend(features.into_iter().filter(|feature| feature.1).map(|feature| feature.0));
    }

    /// The total of the requests that sources are expected to make, unless it or its retries are past a limit.
    pub(super) fn check_size<'s>(&self, sources: impl Iterator<Item = (&'s Source, f64)>) -> Result<f64> {
        let mut total = 0.0;
        for (source, requests) in sources {
            total += requests;
            traffic::check_size(total, source)?;
            let tries = total * self.most_attempts as f64;
            if tries > MAX_TRIES as f64 {
                let message = format!("retries could bring one run to {tries:.0} tries, and the limit is {MAX_TRIES}");
                let error = Error::new(message).help("lower `attempts`, or send fewer requests");
                return Err(error.of_kind(ErrorKind::TooLarge).about(&source.name, "retry"));
            }
        }
        Ok(total)
    }
}

/// Whether replicas have states of their own, if only while the store is down.
fn has_copies(limiter: &Limiter) -> bool {
    let outage = limiter.options.outage.as_ref();
    limiter.copies > 1 || outage.is_some_and(|outage| matches!(outage.fallback, Fallback::Local(_)))
}
