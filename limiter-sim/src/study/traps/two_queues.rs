//! Two limiters that hold requests in one stage, where neither knows of the other's hold.

use crate::error::Result;
use crate::model::limiter::Limiter;
use crate::study::Study;
use crate::study::results::Row;

pub(super) fn trap(study: &Study, named: &[&Row]) -> Result<Option<String>> {
    for row in named.iter().filter(|row| row.runs[0][0].delayed > 0) {
        let limiters = study.scenario.system(&row.setting)?.limiters;
        let queues: Vec<_> = limiters.iter().filter(|limiter| holds_by_choice(study, limiter)).collect();
        if let Some(pair) =
            queues.windows(2).find(|pair| pair[0].stage == pair[1].stage && pair[0].index != pair[1].index)
        {
            let [first, second] = [pair[0], pair[1]].map(|limiter| &study.scenario.limiters[limiter.index].name);
            return Ok(Some(format!(
                "`{first}` and `{second}` each hold a request by themselves, and do not wait until both have room. \
                 So what one holds back can leave faster than the other allows. To keep to one of them exactly, \
                 put it in a later stage."
            )));
        }
    }
    Ok(None)
}

/// A product that holds requests by its own rule combines the holds as it really does.
fn holds_by_choice(study: &Study, limiter: &Limiter) -> bool {
    let has_hold = !limiter.model.longest_hold().is_zero() || limiter.options.queue.is_some();
    has_hold && !limiter.model.is_concurrency() && study.scenario.limiters[limiter.index].node.get("queue").is_some()
}
