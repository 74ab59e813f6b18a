//! Charts, each as a PNG and an SVG.

mod accepted;
mod activity;
mod by_source;
mod charted;
mod client;
mod clients;
mod curve;
mod draw;
mod frontier;
mod goodput;
mod heatmap;
mod keys;
mod marks;
mod refusals;
mod requests;
mod source_colours;
#[cfg(test)]
mod tests;
mod timeline;
mod traffic;
mod waits;
mod wording;

pub(crate) use client::client;

use crate::{Folder, OutputError};
use draw::{Frame, Svg};
use limiter_sim::Results;
use rayon::prelude::*;

/// Every kind of chart, in the order that a reviewer wants them. Each gives as many as apply to the results, which may be none.
const KINDS: &[fn(&Results) -> Vec<Frame>] = &[
    activity::charts,
    |results| if has_objective(results) { heatmap::charts(results) } else { Vec::new() },
    goodput::charts,
    by_source::charts,
    |results| if has_baseline(results) { accepted::charts(results) } else { Vec::new() },
    |results| if has_objective(results) { Vec::new() } else { heatmap::charts(results) },
    refusals::charts,
    requests::charts,
    |results| if has_baseline(results) { Vec::new() } else { accepted::charts(results) },
    timeline::charts,
    traffic::charts,
    clients::charts,
    curve::charts,
    waits::charts,
    keys::charts,
    frontier::charts,
];

/// Where a metric decides the pick, its grid is the answer.
fn has_objective(results: &Results) -> bool {
    results.scenario.preference.objective.is_some()
}

/// Where there is a baseline, the first question is what would change.
fn has_baseline(results: &Results) -> bool {
    results.scenario.baseline.is_some()
}

/// One finished chart.
pub struct Chart {
    /// The name of its files, without their extensions.
    pub(crate) name: String,
    /// What it shows, as drawn on it.
    pub(crate) title: String,
    /// A whole SVG document with a `viewBox`, which can also be put inside a page.
    pub(crate) svg: String,
    /// The same without its tooltips, which a PNG has no use for.
    drawing: Svg,
}

impl Chart {
    /// This takes far longer than drawing the chart did.
    pub(crate) fn png(&self) -> Result<Vec<u8>, OutputError> {
        self.drawing.png()
    }
}

/// Draws each chart that applies to the results, in the order that a reviewer wants them.
pub fn draw_charts(results: &Results) -> Result<Vec<Chart>, OutputError> {
    let frames: Vec<_> = KINDS.par_iter().flat_map_iter(|charts| charts(results)).collect();
    frames.into_par_iter().with_max_len(1).map(Frame::finish).collect()
}

/// Stages each chart's PNG and SVG.
pub fn write_charts(charts: &[Chart], folder: &mut Folder) -> Result<(), OutputError> {
    let pngs: Vec<_> = charts.par_iter().with_max_len(1).map(Chart::png).collect::<Result<_, _>>()?;
    charts.iter().zip(pngs).try_for_each(|(chart, png)| {
        folder.add(&format!("{}.png", chart.name), |out| out.write_all(&png))?;
        folder.add(&format!("{}.svg", chart.name), |out| out.write_all(chart.svg.as_bytes()))
    })
}
