//! Reruns single settings with observers.

use super::Study;
use super::charted::Charted;
use super::clock::{Clock, has_dates};
use super::traces::TraceKey;
use crate::data::limits::MAX_DECISIONS;
use crate::data::pipe::pipe;
use crate::data::progress::Stage;
use crate::error::{Error, Result};
use crate::model::system::System;
use crate::run::detail::{Decided, Detail, Reason, Store, Tries};
use crate::run::observe::{DecisionWatch, KeyWatch, LevelWatch, TimelineWatch, boundaries};
use crate::run::{engine, watch_refusals};
use crate::scenario::Setting;
use crate::study::results::Row;
use crate::traffic::trace::Trace;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

const MOST_REQUESTS_DRAWN: usize = 1000;
const MOST_TRIES_DRAWN: usize = 10_000;
/// Over all the settings that share a pass.
const MOST_KEYS_WATCHED_AT_ONCE: usize = 1 << 22;

/// Each charted row's detail.
pub(super) fn details(study: &Study, rows: &[Row], charted: &Charted) -> Result<Vec<Detail>> {
    let key = |row: usize| TraceKey::of(&study.scenario, &rows[row].setting);
    let mut charted: Vec<_> = charted.iter().map(|(&row, &reason)| (row, reason)).collect();
    charted.sort_by_key(|&(row, _)| key(row));
    let (mut details, has_keys) = (Vec::new(), rows.iter().any(|row| row.runs[0][0].keys > 1));
    for sharing in charted.chunk_by(|a, b| key(a.0) == key(b.0)) {
        (study.options.progress)(Stage::Watching, details.len() as u64, charted.len() as u64);
        let trace = study.first_trace(&rows[sharing[0].0].setting)?;
        let traces = baseline_traces(study, rows, sharing.iter().map(|&(row, _)| &rows[row]).filter(|_| has_keys))?;
        let baselines = baseline_keys(study, rows, &traces)?;
        let systems = sharing.iter().map(|&(row, _)| study.scenario.system(&rows[row].setting));
        let systems = systems.collect::<Result<Vec<_>>>()?;
        let finish = |place: usize, watches| {
            let baseline = rows[sharing[place].0].baseline.and_then(|baseline| baselines.get(&baseline));
            detail(study, &trace, sharing[place], &systems[place], watches, baseline)
        };
        details.extend(rerun(study, &trace, rows[sharing[0].0].setting.workload, &systems, has_keys, finish));
    }
    details.sort_by_key(|detail| detail.row);
    Ok(details)
}

/// The same with no timelines or keys, which take most of the time.
pub(super) fn without_reruns(study: &Study, rows: &[Row], charted: &Charted) -> Result<Vec<Detail>> {
    let bare = |(&row, &reason): (&usize, _)| {
        let (trace, system) = (study.first_trace(&rows[row].setting)?, study.scenario.system(&rows[row].setting)?);
        Ok(detail(study, &trace, (row, reason), &system, (None, None), None))
    };
    charted.iter().map(bare).collect()
}

/// The trace of each baseline of the `compared` rows, by its row. With workers it differs from theirs, but not in its keys.
fn baseline_traces<'a>(
    study: &Study,
    rows: &[Row],
    compared: impl Iterator<Item = &'a Row>,
) -> Result<BTreeMap<usize, Arc<Trace>>> {
    let baselines: BTreeSet<_> = compared.filter_map(|row| row.baseline).collect();
    baselines.into_iter().map(|row| Ok((row, study.first_trace(&rows[row].setting)?))).collect()
}

/// What each baseline does to each key, by its row.
fn baseline_keys<'a>(
    study: &Study,
    rows: &[Row],
    traces: &'a BTreeMap<usize, Arc<Trace>>,
) -> Result<BTreeMap<usize, KeyWatch<'a>>> {
    let watch = |(&row, trace): (&usize, &'a Arc<Trace>)| {
        let system = study.scenario.system(&rows[row].setting)?;
        Ok((row, watch_refusals(trace, &[system], &KeyWatch::new(trace)).remove(0)))
    };
    traces.par_iter().map(watch).collect()
}

type Watches<'a> = (Option<TimelineWatch<'a>>, Option<KeyWatch<'a>>);

/// Reruns each of `systems`, with a watch on the keys if the study `has_keys`, and on the load if anything shows it.
fn rerun<'a>(
    study: &Study,
    trace: &'a Trace,
    workload: usize,
    systems: &[System],
    has_keys: bool,
    finish: impl Fn(usize, Watches<'a>) -> Detail + Sync,
) -> Vec<Detail> {
    let keys = has_keys.then(|| KeyWatch::new(trace));
    let watches_time =
        |system: &System| study.options.charts || study.scenario.has_workers(workload) || system.changes_over_time();
    let has_room = trace.requests.keys.names.len() * systems.len() <= MOST_KEYS_WATCHED_AT_ONCE;
    if let Some(keys) = keys.as_ref().filter(|_| has_room && !systems.iter().any(watches_time)) {
        let watched = watch_refusals(trace, systems, keys).into_par_iter().enumerate();
        return watched.map(|(place, keys)| finish(place, (None, Some(keys)))).collect();
    }
    let watch = |system: &System| match (watches_time(system).then(|| TimelineWatch::new(trace)), keys.clone()) {
        (None, None) => (None, None),
        watches => engine::run(trace, system, watches),
    };
    systems.par_iter().with_max_len(1).enumerate().map(|(place, system)| finish(place, watch(system))).collect()
}

fn detail(
    study: &Study,
    trace: &Trace,
    (row, reason): (usize, Option<Reason>),
    system: &System,
    (timeline, keys): Watches,
    baseline: Option<&KeyWatch>,
) -> Detail {
    let Clock { origin, zone } = Clock::of(study, trace);
    Detail {
        row,
        reason,
        origin,
        zone,
        has_dates: has_dates(trace),
        store: store(trace, system),
        backend_changes: system.backend.iter().flat_map(|backend| &backend.during).map(|it| it.0.clone()).collect(),
        timeline: timeline.map(TimelineWatch::finish),
        tries: (study.options.charts && trace.requests.len() <= MOST_REQUESTS_DRAWN)
            .then(|| tries(study, trace, system))
            .filter(|t| t.decided.len() <= MOST_TRIES_DRAWN),
        keys: keys.map(|keys| keys.report(baseline, |key| study.naming.show(key))),
    }
}

fn store(trace: &Trace, system: &System) -> Option<Store> {
    let limiter = system.limiters.iter().find(|limiter| limiter.options.can_lose_touch())?;
    let usage = trace.usage(limiter);
    let bounds_all = usage.is_single()
        && trace.charges(&limiter.charge).iter().take(trace.requests.len()).eq(trace.requests.costs.iter());
    let has_queue =
        system.limiters.iter().any(|each| each.options.queue.is_some() || !each.model.longest_hold().is_zero());
    Some(Store {
        decides_all: !has_queue && (0..trace.requests.len()).all(|request| usage.owner(request).is_some()),
        refill: system.slowest_refill().map_or(0.0, |(_, seconds)| seconds),
        rate: limiter.model.rate().map(|rate| rate.per_second()).filter(|&rate| bounds_all && rate > 0.0),
        down: limiter.options.outage.as_ref().map(|outage| outage.during.clone()).unwrap_or_default(),
    })
}

fn tries(study: &Study, trace: &Trace, system: &System) -> Tries {
    let mut decided = Vec::new();
    let decisions = DecisionWatch::new(trace, |key| study.naming.show(key), |decision| decided.push(decision));
    let level = engine::run(trace, system, (decisions, LevelWatch::new(trace, system))).1.map(LevelWatch::finish);
    let end = trace.end().since(trace.origin).max(decided.last().map(|last: &Decided| last.time).unwrap_or_default());
    Tries { decided, end, boundaries: boundaries(trace, system, end), level }
}

/// The most rows that a table of decisions could have. Fails if that is past the limit.
pub(super) fn count_decisions(study: &Study) -> Result<u64> {
    let mut sharing = BTreeMap::new();
    for setting in &study.settings {
        sharing.entry(TraceKey::of(&study.scenario, setting)).or_insert((setting, 0.0)).1 += 1.0;
    }
    let mut rows = 0.0;
    for (setting, count) in sharing.into_values() {
        let requests = super::traces::with_prepared(
            study,
            setting,
            crate::Trial::likely(study.scenario.seeds.start),
            |_, expected| Ok(expected),
        )?;
        let sent_by_workers = study.scenario.has_workers(setting.workload).then(|| study.first_trace(setting));
        let requests = sent_by_workers.transpose()?.map_or(requests, |trace| trace.requests.len() as f64);
        rows += count * requests * study.survey.most_attempts as f64;
    }
    if rows > MAX_DECISIONS as f64 {
        let message = format!("a table of decisions could have {rows:.0} rows here, and the limit is {MAX_DECISIONS}");
        return Err(Error::new(message).help("pick fewer settings with --set, or shorten the traffic"));
    }
    Ok(rows as u64)
}

/// Reruns one setting on the first seed, and hands over each try in the order that it was sent.
pub(super) fn decisions(study: &Study, setting: &Setting, take: impl FnMut(Decided)) -> Result<()> {
    let (trace, system) = (study.first_trace(setting)?, study.scenario.system(setting)?);
    let run = |give: &mut dyn FnMut(Decided)| {
        engine::run(&trace, &system, DecisionWatch::new(&trace, |key| study.naming.show(key), give));
    };
    pipe(trace.requests.len(), run, take);
    Ok(())
}
