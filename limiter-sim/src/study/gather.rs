//! Draws conclusions from rows, and takes a closer look at a few of them.

use super::charted::Charted;
use super::results::{Recommendation, Results, Row};
use super::{Study, charted, conclusion, config, details, frontiers, logged, notes, traps};
use crate::error::Result;
use crate::run::detail::Detail;
use crate::run::metric::{Feature, METRICS, Metric};
use crate::scenario::Setting;

/// How many rows an estimate reruns for their charts. Each takes longer than a whole sweep.
const MOST_IN_AN_ESTIMATE: usize = 2;

/// How far along the results are.
#[derive(Clone, Copy)]
enum Pass<'a> {
    Estimate {
        reruns: bool,
    },
    /// With the estimate, if there was one, whose work need not be done again.
    Whole(Option<&'a Results>),
}

/// `search` is what one found, and its pick if it has one.
pub(super) fn results(
    study: &Study,
    rows: Vec<Row>,
    fresh_seeds: u64,
    search: Option<(Recommendation, Option<Setting>)>,
) -> Result<Results> {
    with_traps(study, without_traps(study, rows, fresh_seeds, search, Pass::Whole(None))?)
}

pub(super) fn estimate(study: &Study, rows: Vec<Row>, reruns: bool) -> Result<Results> {
    without_traps(study, rows, 0, None, Pass::Estimate { reruns })
}

pub(super) fn after(estimate: &Results, study: &Study, rows: Vec<Row>, fresh_seeds: u64) -> Result<Results> {
    with_traps(study, without_traps(study, rows, fresh_seeds, None, Pass::Whole(Some(estimate)))?)
}

fn with_traps(study: &Study, mut results: Results) -> Result<Results> {
    results.traps = traps::traps(study, &results)?;
    results.notes.retain(|note| !results.traps.contains(note));
    Ok(results)
}

fn without_traps(
    study: &Study,
    mut rows: Vec<Row>,
    fresh_seeds: u64,
    search: Option<(Recommendation, Option<Setting>)>,
    pass: Pass,
) -> Result<Results> {
    let (recommendation, pick) = search.unzip();
    conclusion::link_baselines(&study.scenario, &mut rows);
    let conclusion = conclusion::conclude(study, &rows, pick.flatten().as_ref())?;
    let suggestion = study.suggested.as_ref().filter(|_| conclusion.is_none()).and_then(|own| own.among(study, &rows));
    let suggested = suggestion.as_ref().map(|suggestion| suggestion.row);
    let decisive = conclusion.as_ref().and_then(|own| own.decisive_row());
    let mut scenario = study.scenario.clone();
    study.naming.redact(&mut scenario.file);
    // Large traces are not kept, so all that needs the likely reading comes together.
    let frontiers = frontiers::all(study, &rows, decisive.filter(|&row| rows[row].passes == Some(true)).or(suggested))?;
    let estimate = if let Pass::Whole(estimate) = pass { estimate } else { None };
    let log_checks = estimate.map_or_else(|| logged::checks(study, &rows), |known| Ok(known.log_checks.clone()))?;
    let effects = match estimate.filter(|known| known.conclusion.is_none()) {
        Some(known) => known.effects.clone(),
        None => config::effects(study, &rows, decisive)?,
    };
    let charted =
        charted::pick(&study.scenario, &rows, conclusion.as_ref(), recommendation.is_some(), suggested, &effects)?;
    let details = match pass {
        Pass::Estimate { reruns } => {
            let relief = effects.iter().find_map(|effects| Some(effects.reliefs().first()?.1.row));
            let details = if reruns { details::details } else { details::without_reruns };
            details(study, &rows, &foremost(&rows, &charted, decisive.or(suggested).or(relief)))?
        }
        Pass::Whole(estimate) => all_details(study, &rows, &charted, estimate.map_or(&[], |known| &known.details))?,
    };
    let trace = study.first_trace(&rows[charted.keys().next_back().copied().unwrap_or(0)].setting)?;
    scenario.warmup = trace.warm.since(trace.origin);
    drop(trace);
    Ok(Results {
        seeds: scenario.seeds.clone().collect(),
        unknowns: study.unknowns()?,
        details,
        notes: notes::notes(study, &charted.keys().map(|&row| &rows[row]).collect::<Vec<_>>())?,
        metrics: metrics(study, &rows)?,
        effects,
        traps: Vec::new(),
        scenario,
        fresh_seeds,
        log_checks,
        suggestion,
        frontiers,
        conclusion,
        recommendation,
        rows,
    })
}

/// The row that the finding is about, if there is one, and what it is compared with.
fn foremost(rows: &[Row], charted: &Charted, subject: Option<usize>) -> Charted {
    let baseline = subject.and_then(|row| rows[row].baseline);
    let mut ranked = Vec::from_iter(charted.clone());
    ranked.sort_by_key(|&(row, _)| (Some(row) != subject, Some(row) != baseline));
    ranked.into_iter().take(MOST_IN_AN_ESTIMATE).collect()
}

/// Reruns only the rows that are not `known`.
fn all_details(study: &Study, rows: &[Row], charted: &Charted, known: &[Detail]) -> Result<Vec<Detail>> {
    let mut missing = charted.clone();
    let rerun = known.iter().filter(|known| known.timeline.is_some() || known.keys.is_some());
    let kept = rerun.filter_map(|known| Some(Detail { reason: missing.remove(&known.row)?, ..known.clone() }));
    let mut details = Vec::from_iter(kept);
    details.extend(details::details(study, rows, &missing)?);
    details.sort_by_key(|detail| detail.row);
    Ok(details)
}

fn metrics(study: &Study, rows: &[Row]) -> Result<Vec<&'static Metric>> {
    let mut features = study.survey.features.clone();
    features.extend((study.unknowns()?.placements().len() > 1).then_some(Feature::Readings));
    features.extend(rows.iter().any(|row| row.runs[0][0].logged_rejected.is_some()).then_some(Feature::Statuses));
    Ok(METRICS.iter().filter(|metric| features.contains(&metric.needs)).collect())
}
