//! keys.csv: who is hurt most under each charted setting, when, and by which limiter.

use super::{Cell, Table, names, naming_cells, naming_columns, stacked_limiters};
use crate::number::significant;
use crate::outcome::{Outcome, refused_share};
use crate::sources::has_several;
use limiter_sim::{Clock, Results, Span};

pub(super) fn table(results: &Results) -> Option<Table<'_>> {
    let scenario = &results.scenario;
    let (has_sources, has_baseline) = (has_several(scenario), scenario.baseline.is_some());
    let has_stacks = !stacked_limiters(scenario).is_empty();
    let mut columns = naming_columns(scenario);
    columns.extend(names(has_sources.then_some("source")));
    columns.extend(names(["key", "requests", "accepted", "rejected", "throttled", "throttled_share", "rate"]));
    columns.extend(names(has_baseline.then_some("newly_hurt")));
    columns.extend(names(["first_refused", "last_refused"]));
    columns.extend(names(has_stacks.then_some("refused_by")));
    let reports = Outcome::charted(results).filter_map(|row| Some((row, row.keys()?)));
    let rows = reports.flat_map(move |(row, report)| {
        let (sources, limiters, clock) = (row.source_names(), row.limiter_names(), row.clock());
        report.hurt.iter().map(move |key| {
            let mut cells = naming_cells(scenario, row.setting());
            cells.extend(has_sources.then(|| Cell::text(sources[key.source])));
            cells.push(Cell::text(&key.key));
            cells.extend([key.requests, key.requests - key.rejected, key.rejected, key.throttled].map(Cell::from));
            cells.extend([refused_share(key), key.rate].map(|number| Cell::number(significant(number, 6))));
            cells.extend(has_baseline.then(|| key.is_newly_hurt.into()));
            cells.extend(key.refused_between().map(|since_start| time(&clock, since_start)));
            cells
                .extend(has_stacks.then(|| key.refusals.first().map(|most| Cell::text(limiters[most.limiter])).into()));
            cells
        })
    });
    results.details.iter().any(|detail| detail.keys.is_some()).then(|| Table::new(columns, rows))
}

fn time(clock: &Clock, since_start: Span) -> Cell {
    match clock.origin {
        Some(origin) => Cell::Text(clock.zone.format(origin + since_start, "%Y-%m-%d %H:%M:%S%:z")),
        None => Cell::number(since_start.decimal_seconds()),
    }
}
