//! The panels of a heat map: the pick's first, and only one of those that are alike.

use crate::chart::draw::{Caption, Font};
use crate::chart::marks::Marks;
use crate::chart::wording;
use crate::grid::{Layer, Measure, View};
use crate::naming;
use limiter_sim::Row;
use limiter_sim::words::{grouped, listed};
use std::collections::HashMap;

/// A layer that is drawn, and the others that it stands for.
pub(super) struct Alike<'a> {
    pub layer: &'a Layer<'a>,
    others: Vec<&'a Layer<'a>>,
}

pub(super) fn distinct<'a>(view: &View<'a>, marks: &Marks) -> Vec<Alike<'a>> {
    let mut layers: Vec<_> = view.layers().collect();
    layers.sort_by_cached_key(|layer| starred_cell(layer, marks).is_none());
    let (mut panels, mut similar) = (Vec::<Alike>::new(), HashMap::<_, Vec<usize>>::new());
    for layer in layers {
        let similar = similar.entry(values(view, layer)).or_default();
        match similar.iter().find(|&&place| stands_for(panels[place].layer, layer)) {
            Some(&place) => panels[place].others.push(layer),
            None => {
                similar.push(panels.len());
                panels.push(Alike { layer, others: Vec::new() });
            }
        }
    }
    panels
}

/// Whether a panel is true of another layer, which has its [`values`].
fn stands_for(panel: &Layer, other: &Layer) -> bool {
    // Outlines that were true of only some of the layers would mislead, unless the heading names those.
    count_passing(other) == 0 || passes(other).eq(passes(panel))
}

pub(super) fn starred_cell(layer: &Layer, marks: &Marks) -> Option<usize> {
    layer.cells.iter().position(|row| row.is_some_and(|row| marks.has_star(row)))
}

/// All that its cells print.
fn values(view: &View, layer: &Layer) -> Vec<[Option<u64>; 4]> {
    let measure = &view.measure;
    let printed = |row: &Row| {
        let (total, range) = (measure.total().and_then(|total| total.value(row)), measure.range(row).unzip());
        [measure.value(row), total, range.0, range.1].map(|value| value.map(f64::to_bits))
    };
    layer.cells.iter().map(|row| row.map(printed).unwrap_or_default()).collect()
}

fn passes(layer: &Layer) -> impl Iterator<Item = bool> {
    layer.cells.iter().map(|row| row.is_some_and(|row| row.passes == Some(true)))
}

pub(super) fn count_passing(layer: &Layer) -> usize {
    passes(layer).filter(|&passes| passes).count()
}

impl Alike<'_> {
    pub(super) fn heading(&self, measure: &Measure) -> Caption {
        let scenario = measure.scenario;
        let (layer, setting) = (self.layer, &self.layer.setting);
        let passing = match count_passing(layer) {
            _ if scenario.requirements.is_empty() || naming::is_baseline(scenario, setting) => String::new(),
            0 => "none passes".into(),
            count => format!("{} of {} pass", grouped(count as u64), grouped(layer.cells.len() as u64)),
        };
        let name = Caption::new(naming::policy_and_workload(scenario, setting), Font::BOLD);
        name.and(wording::values(scenario, setting), Font::BODY)
            .and(passing, Font::SMALL)
            .over(Caption::new(self.others(measure), Font::SMALL))
    }

    fn others(&self, measure: &Measure) -> String {
        let scenario = measure.scenario;
        let name = |other: &&Layer| {
            let fails = if count_passing(other) < count_passing(self.layer) { "(where none passes)" } else { "" };
            let words = [
                &naming::policy_and_workload(scenario, &other.setting),
                &wording::values(scenario, &other.setting),
                fails,
            ];
            Vec::from_iter(words.into_iter().filter(|words| !words.is_empty())).join(" ")
        };
        match Vec::from_iter(self.others.iter().map(name)) {
            names if names.is_empty() => String::new(),
            names => format!("The values are the same for {}.", listed(&names, 3)),
        }
    }
}
