//! The views that get no chart: those that show one value all over, or what another shows.

use super::View;
use limiter_sim::Row;

/// What a view shows of a row: its value, the most that it may be, and whether that meets a requirement.
type Cell = (Option<f64>, Option<f64>, Option<bool>);

/// Each of the rest is mentioned by one of these. What `[chart]` names is always kept, and so is one view if it is all
/// that there is. `unswept` are the rows that the grids are compared with.
pub(crate) fn worth_drawing<'a>(views: Vec<View<'a>>, unswept: &[&Row]) -> Vec<View<'a>> {
    let (mut kept, mut flat) = (Vec::<(View, Vec<Cell>)>::new(), Vec::new());
    for view in views {
        let (cells, is_asked_for) = (cells(&view, unswept), view.measure.is_asked_for());
        let twin = kept.iter_mut().find(|(other, own)| is_in_terms_of(&view, other) && *own == cells);
        match twin {
            _ if !is_asked_for && is_flat(&cells) => flat.push((view, cells)),
            Some((twin, _)) if !is_asked_for => twin.same.push(view.measure),
            _ => kept.push((view, cells)),
        }
    }
    if kept.is_empty() && !flat.is_empty() {
        kept.push(flat.remove(0));
    }
    for (view, cells) in flat {
        if let Some((first, _)) = kept.iter_mut().find(|(other, _)| std::ptr::eq(other.grid, view.grid)) {
            first.flat.push((view.measure, cells[0].0));
        }
    }
    kept.into_iter().map(|(view, _)| view).collect()
}

fn cells(view: &View, unswept: &[&Row]) -> Vec<Cell> {
    let measure = &view.measure;
    let compared = unswept.iter().copied().filter(|row| measure.applies_to(&row.setting));
    let rows = view.layers().flat_map(|layer| layer.rows()).chain(compared);
    let cell = |row| (measure.value(row), measure.range(row).unzip().1, measure.verdict(row).map(|it| it.met));
    rows.map(cell).collect()
}

/// A requirement that is missed all over is why nothing passes, which is worth seeing.
fn is_flat(cells: &[Cell]) -> bool {
    cells.iter().all(|cell| *cell == cells[0] && cell.2 != Some(false))
}

fn is_in_terms_of(view: &View, other: &View) -> bool {
    let terms = |view: &View| (view.measure.metric.unit, view.measure.requirement().map(|it| (it.basis, it.bound())));
    std::ptr::eq(view.grid, other.grid) && terms(view) == terms(other)
}
