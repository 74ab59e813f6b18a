//! One client's tries over time.

use super::charted::steps;
use super::draw::palette::{ACCEPTED, REJECTED};
use super::draw::{Axis, Caption, Font, Frame, Panel, Swatch};
use crate::outcome::Outcome;
use crate::{Chart, OutputError};
use limiter_sim::{ClientTry, Clock, Span};

const MOST_STEPS: u64 = 180;
/// The lengths of a step that people count in, in milliseconds.
const ROUND: [u64; 14] =
    [1, 10, 100, 1000, 5000, 10_000, 30_000, 60_000, 300_000, 600_000, 1_800_000, 3_600_000, 21_600_000, 86_400_000];

/// `tries` are in order, and there is at least one.
pub(crate) fn client(row: Outcome, title: &str, setting: &str, tries: &[ClientTry]) -> Result<Chart, OutputError> {
    let (first, last) = (tries[0].time.nanos(), tries[tries.len() - 1].time.nanos());
    let least = (last - first) / MOST_STEPS;
    let step = ROUND.into_iter().map(|millis| millis * 1_000_000).find(|&step| step > least).unwrap_or(least);
    let mut sent = vec![0.0; ((last - first) / step + 1) as usize];
    let mut passed = sent.clone();
    for attempt in tries {
        let index = ((attempt.time.nanos() - first) / step) as usize;
        sent[index] += 1.0;
        passed[index] += f64::from(attempt.limiter.is_none());
    }

    let step = Span::from_nanos(step);
    let end = step.seconds() * sent.len().max(20) as f64;
    let mut frame = Frame::new("client", title, row.scenario());
    frame.legend([(Swatch::Fill(ACCEPTED), "Let through"), (Swatch::Fill(REJECTED), "Refused")]);
    let clock = Clock { origin: row.clock().origin.map(|origin| origin + tries[0].time), ..row.clock() };
    let since = || Axis::time(&format!("Time since {}", row.clock().show(tries[0].time)), 0.0, end);
    let panel = Panel {
        heading: Caption::new(setting, Font::BOLD),
        x: Axis::calendar(&clock, end).unwrap_or_else(since),
        y: Axis::counts(format!("Tries in {step}"), sent.iter().copied().fold(0.0, f64::max)),
    };
    for plot in frame.panels(vec![panel], &[1.0], 170.0) {
        plot.area(&mut frame.canvas, &steps(step, sent.iter().copied(), end), REJECTED);
        plot.area(&mut frame.canvas, &steps(step, passed.iter().copied(), end), ACCEPTED);
    }
    frame.finish()
}
