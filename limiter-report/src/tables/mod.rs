//! The tables of results, and their columns.

mod decisions;
mod keys;
mod model;
mod timeline;

pub use decisions::DecisionTable;
pub(crate) use decisions::{DECISION_COLUMNS, decision_cells};
pub(crate) use model::{Cell, Table};

use crate::naming::axis_values;
use crate::number::difference;
use crate::sources::has_several;
use crate::{Folder, OutputError};
use limiter_sim::{ChargeColumn, Frontier, Reading, Results, Row, Scenario, Setting, Tally};

/// Stages each table that applies to the results.
pub fn write_tables(results: &Results, folder: &mut Folder) -> Result<(), OutputError> {
    crate::grid::write_heat_maps(results, folder)?;
    // The page and JSON leave the timeline to the charts.
    for (name, table) in all(results).into_iter().chain(timeline::table(results).map(|table| ("timeline", table))) {
        folder.add(&format!("{name}.csv"), |out| table.write_csv(out))?;
    }
    Ok(())
}

/// Each table that applies to the results, and its name.
pub(crate) fn all(results: &Results) -> Vec<(&'static str, Table<'_>)> {
    let tables = [
        ("summary", Some(summary(results))),
        ("sources", sources(results)),
        ("seeds", seeds(results)),
        ("baseline", baseline(results)),
        ("keys", keys::table(results)),
        ("frontier", frontier(results)),
    ];
    tables.into_iter().filter_map(|(name, table)| Some((name, table?))).collect()
}

fn names<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    names.into_iter().map(String::from).collect()
}

fn naming_columns(scenario: &Scenario) -> Vec<String> {
    names(["policy"].into_iter().chain(scenario.has_workloads().then_some("workload")).chain(["setting"]))
}

fn naming_cells(scenario: &Scenario, setting: &Setting) -> Vec<Cell> {
    let mut cells = vec![Cell::text(&scenario.policies[setting.policy].name)];
    if scenario.has_workloads() {
        cells.push(Cell::text(&scenario.workloads[setting.workload].name));
    }
    cells.push(Cell::Text(scenario.label(setting)));
    cells
}

fn axis_columns(scenario: &Scenario) -> impl Iterator<Item = String> {
    scenario.axes.iter().map(|axis| axis.name.clone())
}

pub(crate) fn axis_cells(scenario: &Scenario, setting: &Setting) -> impl Iterator<Item = Cell> {
    axis_values(scenario, setting).map(|(_, value)| value.into())
}

/// The limiters that are in a stack with others, each of which gets a column of its refusals.
pub(crate) fn stacked_limiters(scenario: &Scenario) -> Vec<&str> {
    let stacks = (0..scenario.policies.len()).map(|policy| scenario.limiter_names(policy));
    let mut stacked = Vec::new();
    for name in stacks.filter(|stack| stack.len() > 1).flatten() {
        if !stacked.contains(&name) {
            stacked.push(name);
        }
    }
    stacked
}

/// The columns that summary.csv, sources.csv and seeds.csv share.
struct Layout<'a> {
    results: &'a Results,
    stacked: Vec<&'a str>,
    charges: Vec<ChargeColumn>,
}

impl<'a> Layout<'a> {
    fn new(results: &'a Results) -> Self {
        Self { results, stacked: stacked_limiters(&results.scenario), charges: results.charge_columns() }
    }

    fn columns(&self, part: Option<&str>) -> Vec<String> {
        let scenario = &self.results.scenario;
        let mut columns = naming_columns(scenario);
        columns.extend(axis_columns(scenario).chain(names(part)));
        columns.extend(names(self.results.metrics.iter().map(|metric| metric.name)));
        columns.extend(self.stacked.iter().map(|limiter| format!("{limiter}.refused")));
        columns.extend(self.charges.iter().map(|column| column.name.clone()));
        columns.extend((!scenario.requirements.is_empty()).then(|| "passes".into()));
        columns
    }

    fn cells<'t>(
        &self,
        row: &Row,
        part: Option<Cell>,
        tallies: impl Iterator<Item = &'t Tally> + Clone,
        passes: Option<bool>,
    ) -> Vec<Cell> {
        let scenario = &self.results.scenario;
        let mut cells = naming_cells(scenario, &row.setting);
        cells.extend(axis_cells(scenario, &row.setting));
        cells.extend(part);
        cells.extend(self.results.metrics.iter().map(|metric| metric.over(tallies.clone()).into()));
        cells.extend(self.stacked.iter().map(|limiter| {
            let place = scenario.limiter_names(row.setting.policy).iter().position(|member| member == limiter);
            place.and_then(|place| Reading::refusals(place, tallies.clone())).into()
        }));
        cells.extend(self.charges.iter().map(|column| column.over(tallies.clone()).into()));
        cells.extend(passes.map(Cell::Flag));
        cells
    }
}

fn summary(results: &Results) -> Table<'_> {
    let layout = Layout::new(results);
    Table::new(
        layout.columns(None),
        results.rows.iter().map(move |row| layout.cells(row, None, row.tallies(None), row.passes)),
    )
}

fn sources(results: &Results) -> Option<Table<'_>> {
    let (layout, scenario) = (Layout::new(results), &results.scenario);
    let columns = layout.columns(Some("source"));
    let rows = results.rows.iter().flat_map(move |row| {
        let sources = scenario.source_names(row.setting.workload).into_iter().enumerate();
        sources
            .map(|(source, name)| layout.cells(row, Some(Cell::text(name)), row.tallies(Some(source)), row.passes))
            .collect::<Vec<_>>()
    });
    has_several(scenario).then(|| Table::new(columns, rows))
}

fn seeds(results: &Results) -> Option<Table<'_>> {
    let layout = Layout::new(results);
    let columns = layout.columns(Some("seed"));
    let rows = results.rows.iter().flat_map(move |row| {
        let cells = |(run, (&seed, tally)): (usize, (&u64, _))| {
            layout.cells(row, Some(seed.into()), [tally].into_iter(), row.seed_passes.get(run).copied())
        };
        results.seeds.iter().zip(row.tallies(None)).enumerate().map(cells).collect::<Vec<_>>()
    });
    (results.seeds.len() > 1).then(|| Table::new(columns, rows))
}

/// Each other row's metrics less those of its baseline. A difference is empty if either side is unbounded.
fn baseline(results: &Results) -> Option<Table<'_>> {
    let scenario = &results.scenario;
    let mut columns = naming_columns(scenario);
    columns.extend(axis_columns(scenario).chain(names(results.metrics.iter().map(|metric| metric.name))));
    let rows = results.rows.iter().filter_map(move |row| {
        let baseline = &results.rows[row.baseline?];
        let change = |metric| Some(Cell::Number(difference(row.reading(metric)?, baseline.reading(metric)?)));
        let mut cells = naming_cells(scenario, &row.setting);
        cells.extend(axis_cells(scenario, &row.setting));
        cells.extend(results.metrics.iter().map(|metric| change(metric).into()));
        Some(cells)
    });
    scenario.baseline.map(|_| Table::new(columns, rows))
}

fn frontier(results: &Results) -> Option<Table<'_>> {
    let scenario = &results.scenario;
    let mut columns = names(scenario.has_workloads().then_some("workload").into_iter().chain(["refill_rate"]));
    columns.extend(Frontier::PERCENTS.map(|percent| format!("capacity_for_{percent}_percent")));
    let rows = results.frontiers.iter().flat_map(move |frontier| {
        frontier.capacities.iter().map(move |(rate, capacities)| {
            let workload = scenario.has_workloads().then(|| Cell::text(&scenario.workloads[frontier.workload].name));
            workload.into_iter().chain([Cell::number(rate.per_second())]).chain(capacities.map(Cell::number)).collect()
        })
    });
    (!results.frontiers.is_empty()).then(|| Table::new(columns, rows))
}
