//! The tightest round bucket that spares a log's ordinary clients on every reading, with room to spare.

use super::grid::{highest_mean_rate, per_second, round_numbers};
use super::heavy::heavy_keys;
use crate::data::ratio::Ratio;
use crate::error::Result;
use crate::model::limiter::{Limiter, Model};
use crate::model::owner::Per;
use crate::model::selector::{Criterion, Selection, Selector};
use crate::model::system::System;
use crate::scenario::{Setting, USUAL_HEADROOM_PERCENT};
use crate::study::results::{Row, Suggestion};
use crate::study::{Study, frontiers};
use limiter_core::TokenBucket;

/// A client that has used its whole burst has it back within this many seconds, as people expect of a rate limit.
const LONGEST_REFILL: u128 = 60;

const RATES_TRIED: usize = 16;

pub(in crate::study) struct Suggested {
    pub capacity: u64,
    pub per_second: Ratio,
    rule: TokenBucket,
    ordinary: u64,
    heavy: Vec<String>,
}

impl Suggested {
    /// There is none unless `bucket` is the whole policy, for each key and on every request.
    pub(super) fn find(study: &Study, setting: &Setting, bucket: &Limiter) -> Result<Option<Self>> {
        let system = study.scenario.system(setting)?;
        if system.limiters.len() > 1 || bucket.per != Per::Key || bucket.copies > 1 || !bucket.selection.is_everything()
        {
            return Ok(None);
        }
        let room = Ratio::new(100 + USUAL_HEADROOM_PERCENT, 100);
        let trace = study.first_trace(setting)?;
        let heavy = heavy_keys(&trace);
        let except = vec![Selector { criteria: vec![Criterion::exactly("key", heavy.clone())], top: None }];
        let ordinary = Limiter { selection: Selection { only: Vec::new(), except }.into(), ..bucket.clone() };
        // A slower one would hold only as long as its starting tokens did.
        let slowest = highest_mean_rate(&trace, &ordinary) * room;
        let rates: Vec<_> = round_numbers().into_iter().filter(|&rate| rate >= slowest).take(RATES_TRIED).collect();
        let heavy = heavy.into_iter().map(|key| study.naming.show(key)).collect();
        drop(trace);
        let needs = frontiers::of(
            study,
            setting,
            &ordinary,
            rates.iter().filter_map(|rate| per_second(rate / room)).collect(),
        )?;
        let bucket_at = |&rate: &Ratio| {
            let (_, [.., needed]) = needs.capacities.iter().find(|needs| Some(needs.0) == per_second(rate / room))?;
            let capacity = rounded_up((room * *needed.max(&1)).ceil().to_integer());
            let rule = TokenBucket::new(capacity.try_into().ok()?, per_second(rate)?).ok()?;
            (rate * LONGEST_REFILL >= capacity.into()).then_some((rate, rule))
        };
        let looseness = |&(_, rule): &(Ratio, TokenBucket)| {
            let limiters = vec![Limiter { model: Model::TokenBucket(rule), ..bucket.clone() }];
            System { limiters, ..system.clone() }.looseness(|_| true, &Default::default())[0].to_bits()
        };
        let best = rates.iter().filter_map(bucket_at).min_by_key(looseness);
        Ok(best.map(|(per_second, rule)| Self {
            capacity: rule.capacity(),
            per_second,
            rule,
            ordinary: needs.keys as u64,
            heavy,
        }))
    }

    /// Unless the user has set the grid to values that leave it out.
    pub(in crate::study) fn among(&self, study: &Study, rows: &[Row]) -> Option<Suggestion> {
        let is_it = |row: &Row| {
            let system = study.scenario.system(&row.setting);
            system.is_ok_and(
                |system| matches!(&system.limiters[..], [only] if only.model == Model::TokenBucket(self.rule)),
            )
        };
        let (row, headroom) = (rows.iter().position(is_it)?, USUAL_HEADROOM_PERCENT as f64);
        Some(Suggestion { row, headroom, ordinary: self.ordinary, heavy: self.heavy.clone() })
    }
}

/// To a number that a person would type: 18, 45, 150 or 2500.
fn rounded_up(size: u128) -> u128 {
    if size <= 20 { size } else { size.next_multiple_of(5 * 10u128.pow(size.ilog10() - 1)) }
}
