//! Offered and accepted load over time, and the worst moment source by source.

use super::charted::{Charted, shade_warmup, steps, warmup_entry};
use super::draw::palette::{ACCEPTED, Colour, INK, MUTED, OFFERED, REQUIRED, RETRIES, RULE, WARMUP, tint};
use super::draw::{Axis, Canvas, Caption, Font, Frame, Panel, Plot, Stroke, Swatch};
use super::source_colours::SourceColours;
use super::traffic::{Rates, stretches};
use super::wording;
use crate::naming::moment;
use crate::number::amount;
use crate::text::in_window;
use limiter_sim::{Metric, Requirement, Results, Scenario, Span, Timeline, Zoom};

/// With more settings than this, only two get a zoom.
const MOST_ZOOMS: usize = 6;
const MOST_ZOOMS_ON_A_SLIDE: usize = 3;
/// About one for each pixel of a wide panel.
const MOST_STEPS: usize = 650;
/// In a run of more peak windows than this, every pixel holds some burst, and the peaks hide all that is steady.
const MOST_WINDOWS: f64 = 3000.0;
const FIRST_TRIES: Stroke = Stroke::solid(INK, 1.25);
const ALL_TRIES: Stroke = Stroke::solid(RETRIES, 2.0);

type Run<'a> = (Charted<'a>, &'a Timeline);

struct Chart<'a> {
    scenario: &'a Scenario,
    required: Vec<&'a Requirement>,
    has_retries: bool,
    colours: SourceColours<'a>,
    end: f64,
    load: Axis,
    /// If whole runs are drawn as mean rates and not as peaks, their axis and the seconds in its unit.
    means: Option<(Axis, f64)>,
}

pub(super) fn charts(results: &Results) -> Vec<Frame> {
    let runs = Charted::with(results, |detail| detail.timeline.as_ref());
    if runs.is_empty() {
        return Vec::new();
    }
    let mut frame = Frame::new("timeline", "Load offered and let through, over time", &results.scenario);
    let shown = runs.len();
    let runs = frame.once_each(runs, |(_, a), (_, b)| {
        (a.step, &a.offered, &a.tried, &a.accepted, &a.volume) == (b.step, &b.offered, &b.tried, &b.accepted, &b.volume)
            && (&a.zoom.seconds, &a.zoom.by_source) == (&b.zoom.seconds, &b.zoom.by_source)
    });
    let chart = Chart::new(results, &runs);
    let zoomed = match (frame.is_slide(), runs.len()) {
        (true, ..=MOST_ZOOMS_ON_A_SLIDE) | (false, ..=MOST_ZOOMS) => runs.clone(),
        (true, _) => Vec::new(),
        (false, _) => worst_and_best(&runs),
    };
    frame.legend(chart.legend(&zoomed));
    if chart.means.is_some() {
        let (step, window) = (stretches(runs.iter().map(|(_, run)| &run.volume)), results.scenario.peak_window);
        frame.note(format!(
            "Rates are means over {step}. The peak and the worst moment count the requests in {window}."
        ));
    }
    frame.note_runs(results, shown);
    match zoomed.len() == runs.len() {
        true => frame.in_parts(&runs, 1, |frame, runs| chart.draw(frame, runs, runs)),
        false => {
            frame.in_parts(&runs, results.scenario.workloads.len(), |frame, runs| chart.draw(frame, runs, &zoomed))
        }
    }
}

/// Whether a run is too long for its peaks to show what is steady, and they have to be drawn all the same.
pub(super) fn hides_long_attacks(results: &Results) -> bool {
    is_long(results) && needs_peaks(results)
}

fn timelines(results: &Results) -> impl Iterator<Item = &Timeline> {
    results.details.iter().filter_map(|detail| detail.timeline.as_ref())
}

fn is_long(results: &Results) -> bool {
    timelines(results).any(|run| run.volume.end.seconds() > MOST_WINDOWS * results.scenario.peak_window.seconds())
}

/// Mean rates of requests would show no bound on the peak, no retries and no costs.
fn needs_peaks(results: &Results) -> bool {
    !required_peaks(&results.scenario).is_empty() || has_retries(results) || results.has("cost")
}

fn has_retries(results: &Results) -> bool {
    timelines(results).any(|run| run.tried != run.offered)
}

fn required_peaks(scenario: &Scenario) -> Vec<&Requirement> {
    scenario.requirements.iter().filter(|bound| bound.metric == Metric::peak() && bound.source.is_none()).collect()
}

/// The run with the highest peak, and the first that passes or else the one with the lowest.
fn worst_and_best<'a>(runs: &[Run<'a>]) -> Vec<Run<'a>> {
    let by_peak = |a: &&Run, b: &&Run| peak(&a.1.zoom).total_cmp(&peak(&b.1.zoom));
    let passing = runs.iter().find(|(charted, _)| charted.row.passes == Some(true));
    let pair = [runs.iter().rev().max_by(by_peak), passing.or(runs.iter().min_by(by_peak))];
    let mut pair: Vec<_> = pair.into_iter().flatten().copied().collect();
    pair.dedup_by_key(|(charted, _)| charted.detail.row);
    pair
}

fn peak(zoom: &Zoom) -> f64 {
    zoom.by_source.iter().map(|loads| loads[zoom.worst]).sum()
}

impl<'a> Chart<'a> {
    fn new(results: &'a Results, runs: &[Run]) -> Self {
        let (scenario, required) = (&results.scenario, required_peaks(&results.scenario));
        let loads = runs.iter().flat_map(|(_, run)| run.tried.iter().chain(&run.accepted)).copied();
        let most = loads.chain(required.iter().map(|requirement| requirement.bound())).fold(0.0, f64::max);
        let means = (is_long(results) && !needs_peaks(results)).then(|| {
            let most = runs.iter().map(|(_, run)| Rates::of(&run.volume, None).highest()).fold(0.0, f64::max);
            let (per, unit) = wording::rate_unit(most);
            (Axis::amounts(format!("Requests {unit}"), most * per), per)
        });
        Self {
            scenario,
            required,
            has_retries: has_retries(results),
            colours: SourceColours::of(results),
            end: runs.iter().map(|(_, run)| run.step.seconds() * run.offered.len() as f64).fold(0.0, f64::max),
            load: Axis::counts(format!("{} in the last {}", wording::load(results), scenario.peak_window), most),
            means,
        }
    }

    fn source_colour(&self, name: &str) -> Colour {
        self.colours.get(name).unwrap_or(tint(ACCEPTED, 0.85))
    }

    fn legend(&self, zoomed: &[Run]) -> Vec<(Swatch, String)> {
        let mut entries = match self.has_retries {
            true => vec![
                (Swatch::Line(FIRST_TRIES), "First tries".into()),
                (Swatch::Line(ALL_TRIES), "With retries".into()),
            ],
            false => vec![(Swatch::Fill(OFFERED), "Offered".into())],
        };
        entries.push((Swatch::Fill(tint(ACCEPTED, 0.85)), "Let through".into()));
        entries
            .extend(self.required.iter().map(|requirement| (Swatch::Line(REQUIRED), wording::required(requirement))));
        entries.extend(warmup_entry(self.scenario));
        if !zoomed.is_empty() {
            entries.extend(self.colours.legend(Swatch::Fill));
        }
        entries
    }

    fn draw(&self, frame: &mut Frame, runs: &[Run], zoomed: &[Run]) {
        let (wholes, zooms) = match zoomed.len() == runs.len() {
            true => self.side_by_side(frame, runs),
            false => self.zooms_below(frame, runs, zoomed),
        };
        wholes.iter().zip(runs).for_each(|(plot, (_, run))| self.draw_whole(&mut frame.canvas, plot, run));
        zooms.iter().zip(zoomed).for_each(|(plot, run)| self.draw_zoom(&mut frame.canvas, plot, run));
        for plot in wholes.iter().chain(&zooms) {
            self.required.iter().for_each(|required| plot.level(&mut frame.canvas, required.bound(), REQUIRED));
        }
    }

    /// The plots of the whole runs, and of their zooms.
    fn side_by_side(&self, frame: &mut Frame, runs: &[Run]) -> (Vec<Plot>, Vec<Plot>) {
        let panels = runs.iter().flat_map(|run| [self.panel(run), self.zoom_panel(run, Caption::default())]);
        let height = (400.0 / runs.len() as f64).clamp(100.0, 320.0).round();
        let mut plots = frame.panels(panels.collect(), &[2.3, 1.0], height).into_iter();
        std::iter::from_fn(|| plots.next().zip(plots.next())).unzip()
    }

    fn zooms_below(&self, frame: &mut Frame, runs: &[Run], zoomed: &[Run]) -> (Vec<Plot>, Vec<Plot>) {
        let wholes = frame.small_multiples(self.scenario, runs.iter().map(|run| self.panel(run)).collect());
        if zoomed.is_empty() {
            return (wholes, Vec::new());
        }
        frame.rule();
        let zooms = zoomed.iter().map(|run| self.zoom_panel(run, run.0.heading()));
        (wholes, frame.panels(zooms.collect(), &vec![1.0; zoomed.len()], 150.0))
    }

    fn panel(&self, (charted, run): &Run) -> Panel {
        let peak = format!("peak {} {}", amount(peak(&run.zoom)), in_window(self.scenario.peak_window));
        let heading = charted.heading().and(peak, Font::BOLD.coloured(ACCEPTED));
        let y = self.means.as_ref().map_or(&self.load, |(rates, _)| rates);
        Panel { heading, x: charted.time(self.end), y: y.clone() }
    }

    fn zoom_panel(&self, (charted, Timeline { zoom, .. }): &Run, name: Caption) -> Panel {
        let at = zoom.seconds[zoom.worst];
        let when = moment(&charted.outcome.clock(), Span::from_nanos((at * 1e9).round() as u64));
        let words = match peak(zoom) {
            0.0 => "No load let through".into(),
            _ => format!("Worst moment, at {when}"),
        };
        let x = Axis::time("Time from then", zoom.seconds[0] - at, at - zoom.seconds[0]);
        Panel { heading: name.and(words, Font::BODY), x, y: self.load.clone() }
    }

    fn draw_whole(&self, canvas: &mut Canvas, plot: &Plot, run: &Timeline) {
        shade_warmup(canvas, plot, self.scenario);
        if let Some((_, per)) = self.means {
            return Rates::of(&run.volume, None).draw(canvas, plot, per, &[OFFERED, tint(ACCEPTED, 0.85)]);
        }
        let merged = run.offered.len().div_ceil(MOST_STEPS.min(plot.area.width() as usize)).max(1);
        let step = Span::from_nanos(run.step.nanos().saturating_mul(merged as u64));
        let line = |loads: &[f64]| {
            steps(step, loads.chunks(merged).map(|loads| loads.iter().copied().fold(0.0, f64::max)), self.end)
        };
        let (offered, accepted) = (line(&run.offered), line(&run.accepted));
        // An edge keeps a spike of one step from fading away.
        for (points, colour) in
            [(&offered, OFFERED), (&accepted, tint(ACCEPTED, 0.85))].into_iter().skip(self.has_retries.into())
        {
            plot.area(canvas, points, colour);
            plot.line(canvas, points, Stroke::solid(colour, 1.0));
        }
        if self.has_retries {
            plot.line(canvas, &line(&run.tried), ALL_TRIES);
            plot.line(canvas, &offered, FIRST_TRIES);
        }
    }

    fn draw_zoom(&self, canvas: &mut Canvas, plot: &Plot, (charted, Timeline { zoom, .. }): &Run) {
        let mut tops: Vec<_> = zoom.seconds.iter().map(|time| (time - zoom.seconds[zoom.worst], 0.0)).collect();
        let mut sources: Vec<_> =
            self.scenario.source_names(charted.row.setting.workload).into_iter().zip(&zoom.by_source).collect();
        sources.sort_by_key(|(name, _)| self.source_colour(name) == RULE);
        let mut layers = Vec::new();
        for same in sources.chunk_by(|a, b| self.source_colour(a.0) == self.source_colour(b.0)) {
            for (_, loads) in same {
                for ((_, top), load) in tops.iter_mut().zip(*loads) {
                    *top += load;
                }
            }
            layers.push((tops.clone(), self.source_colour(same[0].0)));
        }
        let start = -zoom.seconds[zoom.worst];
        plot.shade(canvas, start, start + self.scenario.warmup.seconds(), WARMUP);
        layers.iter().rev().for_each(|(tops, colour)| plot.area(canvas, tops, *colour));
        canvas.line([(plot.x(0.0), plot.area.top), (plot.x(0.0), plot.y(peak(zoom)))], Stroke::solid(MUTED, 0.75));
    }
}
