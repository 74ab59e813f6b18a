//! The rows of a grid that are marked: the pick, and in a gateway's config today's values and the suggested change.

use super::draw::Swatch;
use crate::outcome::Outcome;
use crate::relief::Relief;
use limiter_sim::{Results, Row};

pub(super) struct Marks<'a>(Vec<Mark<'a>>);

struct Mark<'a> {
    rows: Vec<&'a Row>,
    swatch: Swatch,
    meaning: String,
}

impl<'a> Marks<'a> {
    pub(super) fn of(results: &'a Results) -> Self {
        let firsts = Relief::all(results).filter(|relief| relief.today.is_first_of_choice());
        let reliefs = firsts.map(|relief| Mark {
            rows: relief.outcome.siblings().map(Outcome::row).collect(),
            swatch: Swatch::Star,
            meaning: format!("Best single change: {}", relief.name()),
        });
        let unchanged = results.effects.iter().flat_map(|effects| &effects.unchanged);
        let rows = unchanged.map(|&row| &results.rows[row]).collect();
        let today = Mark { rows, swatch: Swatch::Diamond, meaning: "Today's values".into() };
        Self(Outcome::pick(results).map(Mark::of_pick).into_iter().chain(reliefs).chain([today]).collect())
    }

    pub(super) fn on(&self, row: &Row) -> Option<Swatch> {
        self.0.iter().find(|mark| mark.is_on(row)).map(|mark| mark.swatch)
    }

    pub(super) fn has_star(&self, row: &Row) -> bool {
        matches!(self.on(row), Some(Swatch::Star))
    }

    /// An entry for each mark that is on any of `rows`.
    pub(super) fn legend<'r>(&self, rows: impl Iterator<Item = &'r Row> + Clone) -> Vec<(Swatch, String)> {
        let shown = self.0.iter().filter(|mark| rows.clone().any(|row| mark.is_on(row)));
        shown.map(|mark| (mark.swatch, mark.meaning.clone())).collect()
    }
}

impl<'a> Mark<'a> {
    /// It is on the pick's own rows, or the nearest on the grid if a search found it in between.
    fn of_pick(pick: Outcome<'a>) -> Self {
        let rows: Vec<_> = pick.siblings().filter_map(nearest_on_grid).collect();
        let lead = match (pick.row().is_refined, rows.iter().all(|row| row.passes == Some(true))) {
            (false, _) => "The pick:",
            (true, true) => "Nearest that passes to the pick, which is",
            (true, false) => "Nearest to the pick, which is",
        };
        Self { rows, swatch: Swatch::Star, meaning: the_pick(pick, lead) }
    }

    fn is_on(&self, row: &Row) -> bool {
        self.rows.iter().any(|&marked| std::ptr::eq(marked, row))
    }
}

pub(super) fn the_pick(pick: Outcome, lead: &str) -> String {
    format!("{lead} {}", pick.scenario().label(&pick.scenario().choice(pick.setting())))
}

fn nearest_on_grid(pick: Outcome<'_>) -> Option<&Row> {
    if !pick.row().is_refined {
        return Some(pick.row());
    }
    let place = |row: &Row| (row.setting.policy, row.setting.workload);
    let grid = pick.results.rows.iter().filter(|row| !row.is_refined && place(row) == place(pick.row()));
    // A star on a setting that fails would read as advice to use it.
    grid.min_by_key(|row| (row.passes != Some(true), distance(pick, row).to_bits()))
}

/// Numbers are as far apart as their ratio is large, and anything else is the same or far off.
fn distance(pick: Outcome, row: &Row) -> f64 {
    let values = pick.scenario().axes.iter().zip(pick.setting().values.iter().zip(&row.setting.values));
    let gaps = values.filter(|(_, (a, b))| a != b).map(|(axis, (a, b))| {
        let number = |value: &Option<u32>| Some(axis.values[(*value)? as usize].number?.max(1e-9));
        number(a).zip(number(b)).map_or(1e6, |(a, b)| (a / b).ln().abs())
    });
    gaps.sum()
}
