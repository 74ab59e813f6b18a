//! Requests that need more than a whole allowance.

use super::name;
use crate::error::Result;
use crate::model::limiter::{Limiter, Model};
use crate::model::options::Fallback;
use crate::study::Study;
use crate::study::results::Row;
use crate::traffic::trace::Trace;
use crate::words::{count, grouped};

pub(super) fn always(study: &Study, rows: &[Row]) -> Result<Option<String>> {
    let too_large = |row: &Row| row.runs[0][0].too_large;
    let Some(worst) = rows.iter().rev().max_by_key(|row| too_large(row)).filter(|row| too_large(row) > 0) else {
        return Ok(None);
    };
    let others = match rows.iter().filter(|row| too_large(row) > 0).count() as u64 - 1 {
        0 => String::new(),
        others => format!(" Some never fit under {} too.", count(others, "other setting")),
    };
    let (trace, system) = (study.first_trace(&worst.setting)?, study.scenario.system(&worst.setting)?);
    let cause = system.limiters.iter().find_map(|limiter| excess(study, &trace, limiter, limiter.model));
    Ok(Some(format!(
        "{} can never fit under {}, however long the client waits{}.{others}",
        count(too_large(worst), "request"),
        name(study, worst),
        cause.map(|cause| format!(": {cause}")).unwrap_or_default()
    )))
}

/// Those that fit only while the store is up.
pub(super) fn in_an_outage(study: &Study, named: &[&Row]) -> Result<Option<String>> {
    for row in named.iter().filter(|row| row.runs[0][0].too_large == 0 && row.runs[0][0].throttled > 0) {
        for limiter in &study.scenario.system(&row.setting)?.limiters {
            if let Some(Fallback::Local(model)) = limiter.options.outage.as_ref().map(|outage| outage.fallback)
                && let Some(cause) = excess(study, &*study.first_trace(&row.setting)?, limiter, model)
            {
                return Ok(Some(format!(
                    "While the store is down, some requests cannot fit under {}: {cause}.",
                    name(study, row)
                )));
            }
        }
    }
    Ok(None)
}

/// Says by how much the largest request is too large for a limiter that goes by `model`, if it is.
fn excess(study: &Study, trace: &Trace, limiter: &Limiter, model: Model) -> Option<String> {
    let (usage, allowed) = (trace.usage(limiter), model.largest_cost().filter(|_| !limiter.options.overdraft)?);
    let own = trace.members(None).filter(|&request| usage.owner(request).is_some());
    let most = own.map(|request| usage.cost(request)).max().filter(|&most| most > allowed)?;
    let verb = if limiter.options.reserve.is_some() { "reserves" } else { "charges" };
    let whose = if limiter.copies > 1 || model != limiter.model { "each replica's" } else { "its whole" };
    let name = &study.scenario.limiters[limiter.index].name;
    Some(format!("`{name}` {verb} up to {}, and {whose} allowance is {}", grouped(most), grouped(allowed)))
}
