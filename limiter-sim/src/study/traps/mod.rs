//! Reasons to distrust a result, each given only when it applies.

mod blind_spots;
mod hardship;
mod lock_step;
mod short_run;
mod too_large;
mod two_queues;

use super::Study;
use crate::error::Result;
use crate::scenario::Basis;
use crate::study::results::{Conclusion, Results, Row};
use crate::words::{grouped, listed};

/// Fewer events than this are a handful.
const HANDFUL: f64 = 10.0;

pub(super) fn traps(study: &Study, results: &Results) -> Result<Vec<String>> {
    let decisive = results.conclusion.as_ref().and_then(Conclusion::decisive_row).map(|row| &results.rows[row]);
    let choice = decisive.map(|row| study.scenario.choice(&row.setting));
    let is_chosen = |row: &&Row| Some(study.scenario.choice(&row.setting)) == choice;
    // With requirements the finding is about one choice, and without them about the charted rows.
    let named: Vec<_> = match choice {
        Some(_) => results.rows.iter().filter(is_chosen).collect(),
        None => results.details.iter().map(|detail| &results.rows[detail.row]).collect(),
    };
    let mut traps = super::config::check_unlogged(study, results.rows.iter().map(|row| &row.setting))?;
    traps.extend(hardship::trap(study, &named)?);
    traps.extend(short_run::traps(study, &named, results.recommendation.is_some())?);
    if let Some(passing) = decisive.filter(|row| row.passes == Some(true)) {
        traps.extend(blind_spots::traps(study, passing)?);
    }
    traps.extend(lock_step::trap(study, &named)?);
    traps.extend(two_queues::trap(study, &named)?);
    traps.extend(decisive.into_iter().flat_map(|row| handfuls(study, row)));
    traps.extend(too_large::always(study, &results.rows)?);
    traps.extend(too_large::in_an_outage(study, &named)?);
    traps.extend(unlike_allowances(study));
    Ok(traps)
}

fn name(study: &Study, row: &Row) -> String {
    format!("`{}` at {}", study.scenario.policies[row.setting.policy].name, study.scenario.label(&row.setting))
}

fn handfuls(study: &Study, row: &Row) -> Vec<String> {
    let percentages = study
        .scenario
        .requirements
        .iter()
        .filter(|each| each.basis == Basis::Percent && each.within.is_none() && each.implied_by.is_none());
    let handful = |requirement: &crate::Requirement| {
        let (source, total) = (
            study.scenario.source_of(requirement.source.as_deref(), row.setting.workload)?,
            requirement.metric.total()?,
        );
        let events = total.over(row.tallies(source))?.number();
        let margin = requirement.bound().min(100.0 - requirement.bound()) / 100.0 * events;
        (margin > 0.0 && margin < HANDFUL).then(|| {
            format!(
                "`{requirement}` rests on a handful of events: of {} {}, it leaves room for {}. \
                     Lengthen the run before you rely on it.",
                grouped(events as u64),
                total.name,
                margin.floor()
            )
        })
    };
    percentages.filter_map(handful).collect()
}

fn unlike_allowances(study: &Study) -> Option<String> {
    let allowances = &study.survey.allowances;
    let is_unlike = allowances.values().any(|own| allowances.values().any(|other| own.is_disjoint(other)));
    let each = allowances.iter().map(|(algorithm, sizes)| {
        let range = sizes.first().zip(sizes.last()).filter(|(least, most)| least < most);
        let sizes = range.map_or_else(
            || sizes.iter().map(|&size| grouped(size)).collect(),
            |(&a, &b)| format!("{} to {}", grouped(a), grouped(b)),
        );
        format!("{sizes} for {algorithm}")
    });
    is_unlike.then(|| {
        format!(
            "The algorithms allow unlike bursts ({}), so a difference between them may be due to that. \
                 Give them the same `capacity` and `limit` to compare them fairly.",
            listed(&each.collect::<Vec<_>>(), 8)
        )
    })
}
