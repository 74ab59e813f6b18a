//! The sweeps in a set of results, laid out along one axis for curves or two for heat maps.

mod measure;
mod table;
mod undrawn;

pub(crate) use measure::Measure;
pub(crate) use table::write_heat_maps;
pub(crate) use undrawn::worth_drawing;

use limiter_sim::{AxisValue, Results, Row, Scenario, Setting};
use std::collections::{BTreeMap, HashSet};

/// One side of a grid.
pub(crate) struct Side<'a> {
    pub axis: &'a limiter_sim::Axis,
    /// The values that were run: numbers rising, and anything else in file order.
    pub values: Vec<&'a AxisValue>,
    /// For each of the axis's values, its place among those.
    places: Vec<usize>,
}

/// The rows that differ only along a grid's sides.
pub(crate) struct Layer<'a> {
    /// What they share. The sides have no value in it.
    pub setting: Setting,
    /// For each y in turn, the row at each x.
    pub cells: Vec<Option<&'a Row>>,
}

/// All the rows that are swept along the same sides.
pub(crate) struct Grid<'a> {
    pub x: Side<'a>,
    pub y: Option<Side<'a>>,
    pub layers: Vec<Layer<'a>>,
}

/// A set of results, sorted by how each row is swept.
pub(crate) struct Sweeps<'a> {
    results: &'a Results,
    /// The pick's comes first.
    pub grids: Vec<Grid<'a>>,
    /// The rows of policies that nothing sweeps.
    pub unswept: Vec<&'a Row>,
}

/// One measure over one grid, and the name of its files.
pub(crate) struct View<'a> {
    pub name: String,
    pub grid: &'a Grid<'a>,
    pub measure: Measure<'a>,
    /// Whether there are other grids of its kind.
    pub has_rivals: bool,
    /// The measures that are not drawn because they have its values.
    pub same: Vec<Measure<'a>>,
    /// Those that are not drawn because they have one value all over its grid, each with that.
    pub flat: Vec<(Measure<'a>, Option<f64>)>,
}

impl<'a> Sweeps<'a> {
    pub(crate) fn of(results: &'a Results) -> Self {
        // Rows of one policy can have different fields, if its algorithm is swept.
        let mut families = BTreeMap::<_, Vec<&Row>>::new();
        for row in results.rows.iter().filter(|row| !row.is_refined) {
            let lacks: Vec<_> = row.setting.values.iter().map(Option::is_none).collect();
            families.entry((row.setting.policy, row.setting.workload, lacks)).or_default().push(row);
        }
        let (mut by_sides, mut unswept) = (BTreeMap::<_, Vec<&Row>>::new(), Vec::new());
        for rows in families.into_values() {
            match sides(&results.scenario, &rows) {
                Some(sides) => by_sides.entry(sides).or_default().extend(rows),
                None => unswept.extend(rows),
            }
        }
        let mut by_sides = Vec::from_iter(by_sides);
        let picked = results.pick().map(|row| results.rows[row].setting.policy);
        by_sides.sort_by_key(|(_, rows)| !rows.iter().any(|row| Some(row.setting.policy) == picked));
        let grids = by_sides.into_iter().map(|((x, y), rows)| Grid::new(&results.scenario, x, y, &rows)).collect();
        Self { results, grids, unswept }
    }

    pub(crate) fn heat_maps(&self) -> Vec<View<'_>> {
        self.views("heatmap", |grid| grid.y.is_some())
    }

    pub(crate) fn curves(&self) -> Vec<View<'_>> {
        self.views("curve", |grid| grid.y.is_none())
    }

    fn views(&self, kind: &str, wanted: fn(&Grid) -> bool) -> Vec<View<'_>> {
        let (measures, mut taken) = (Measure::charted(self.results), HashSet::new());
        let grids: Vec<_> = self.grids.iter().filter(|grid| wanted(grid)).collect();
        let pairs = grids.iter().flat_map(|&grid| measures.iter().map(move |measure| (grid, *measure)));
        let views = pairs.map(|(grid, measure)| {
            let limit = grid.x.axis.config_limit().filter(|_| self.grids.len() > 1);
            let limit = limit.map(|limit| format!("-{}", file_safe(limit))).unwrap_or_default();
            let stem = format!("{kind}-{}{limit}", measure.file_stem());
            let mut names = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
            // Some file systems do not tell letter case apart.
            let name = names.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default();
            View { name, grid, measure, has_rivals: grids.len() > 1, same: Vec::new(), flat: Vec::new() }
        });
        views.filter(|view| view.layers().next().is_some()).collect()
    }
}

/// A user's name with nothing that a file system or a link could take for more than that.
fn file_safe(name: &str) -> String {
    name.chars().take(40).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect()
}

impl<'a> Layer<'a> {
    pub(crate) fn rows(&self) -> impl Iterator<Item = &'a Row> + Clone {
        self.cells.iter().flatten().copied()
    }
}

impl<'a> View<'a> {
    /// The layers whose workloads have the source that is measured.
    pub(crate) fn layers(&self) -> impl Iterator<Item = &'a Layer<'a>> + Clone + use<'a> {
        let measure = self.measure;
        self.grid.layers.iter().filter(move |layer| measure.applies_to(&layer.setting))
    }
}

/// The indices of an axis's values that occur in rows, rising.
fn used_values(scenario: &Scenario, axis: usize, rows: &[&Row]) -> Vec<usize> {
    let mut is_used = vec![false; scenario.axes[axis].values.len()];
    for value in rows.iter().filter_map(|row| row.setting.values[axis]) {
        is_used[value as usize] = true;
    }
    (0..is_used.len()).filter(|&value| is_used[value]).collect()
}

/// The axes along the bottom and up the side: those that `[chart]` names, and else the limiters' longest.
fn sides(scenario: &Scenario, rows: &[&Row]) -> Option<(usize, Option<usize>)> {
    let counts: Vec<_> = (0..scenario.axes.len()).map(|axis| used_values(scenario, axis, rows).len()).collect();
    let [x, y] = [scenario.chart.x, scenario.chart.y].map(|named| named.filter(|&axis| counts[axis] > 0));
    let mut others: Vec<_> =
        (0..counts.len()).filter(|&axis| counts[axis] > 1 && ![x, y].contains(&Some(axis))).collect();
    others.sort_by_key(|&axis| (scenario.axes[axis].is_condition, std::cmp::Reverse(counts[axis])));
    others.truncate(usize::from(x.is_none()) + usize::from(y.is_none()));
    // Words are easier to read up the side. Otherwise the later list runs along the bottom, as it does in the tables.
    others.sort_by_key(|&axis| (scenario.axes[axis].values[0].number.is_some(), axis));
    match (x.or_else(|| others.pop()), y.or_else(|| others.pop())) {
        (Some(x), y) => Some((x, y)),
        (None, y) => y.map(|only| (only, None)),
    }
}

impl<'a> Side<'a> {
    fn new(scenario: &'a Scenario, index: usize, rows: &[&Row]) -> Self {
        let (axis, mut used) = (&scenario.axes[index], used_values(scenario, index, rows));
        let number = |value: usize| axis.values[value].number.unwrap_or(0.0);
        used.sort_by(|&a, &b| number(a).total_cmp(&number(b)));
        let mut places = vec![0; axis.values.len()];
        for (place, &value) in used.iter().enumerate() {
            places[value] = place;
        }
        Self { axis, values: used.into_iter().map(|value| &axis.values[value]).collect(), places }
    }
}

impl<'a> Grid<'a> {
    fn new(scenario: &'a Scenario, x_axis: usize, y_axis: Option<usize>, rows: &[&'a Row]) -> Self {
        let (x, y) = (Side::new(scenario, x_axis, rows), y_axis.map(|axis| Side::new(scenario, axis, rows)));
        let size = x.values.len() * y.as_ref().map_or(1, |y| y.values.len());
        let mut layers = BTreeMap::new();
        for &row in rows {
            let mut setting = row.setting.clone();
            let mut place =
                |side: &Side, axis: usize| setting.values[axis].take().map_or(0, |v| side.places[v as usize]);
            let column = place(&x, x_axis);
            let line = y.as_ref().zip(y_axis).map_or(0, |(y, axis)| place(y, axis));
            let cell = line * x.values.len() + column;
            layers.entry(setting).or_insert_with(|| vec![None; size])[cell] = Some(row);
        }
        Self { x, y, layers: layers.into_iter().map(|(setting, cells)| Layer { setting, cells }).collect() }
    }
}
