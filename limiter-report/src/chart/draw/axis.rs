//! An axis: its range, its ticks and its title.

use crate::number::{compact, exact};

const LEAST_LENGTH: f64 = 50.0;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Linear { least_stride: usize },
    Log,
    Cells,
}

#[derive(Clone)]
pub(crate) struct Axis {
    pub(super) title: String,
    pub low: f64,
    pub high: f64,
    kind: Kind,
    /// The shortest that it can be up a side and still be read.
    pub(super) least_length: f64,
    /// The longest that a slide stretches it to.
    pub(super) most_length: f64,
    /// Up a side, the least width that is kept for its labels.
    pub(super) gutter: f64,
    /// Along the bottom, whether the plot below has its labels.
    pub(super) is_shared: bool,
    /// A plot leaves out those that it has no room for.
    pub(super) ticks: Vec<(f64, String)>,
}

/// The unit for an axis this many seconds long: its length in seconds, and its name.
fn time_unit(seconds: f64) -> (f64, &'static str) {
    const UNITS: [(f64, &str); 7] =
        [(86_400.0, "d"), (3600.0, "h"), (60.0, "min"), (1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")];
    let suits = |&(length, _): &(f64, _)| seconds >= length * if length > 1.0 { 4.0 } else { 1.0 };
    UNITS.into_iter().find(suits).unwrap_or((1.0, "s"))
}

fn decade(number: f64) -> f64 {
    10f64.powf(number.log10().floor())
}

/// The least of 1, 2, 5, 10 and so on, or of their tenths, that is at least `rough`.
fn round_step(rough: f64) -> f64 {
    let decade = decade(rough);
    [1.0, 2.0, 5.0].into_iter().map(|digit| digit * decade).find(|&step| step >= rough).unwrap_or(10.0 * decade)
}

fn multiples(step: f64, low: f64, high: f64) -> impl Iterator<Item = f64> {
    let (first, last) = ((low / step - 1e-9).ceil() as i64, (high / step + 1e-9).floor() as i64);
    (first..=last).take(100).map(move |count| count as f64 * step)
}

impl Axis {
    fn new(title: impl Into<String>, kind: Kind, (low, high): (f64, f64), ticks: Vec<(f64, String)>) -> Self {
        let (title, least_length, most_length) = (title.into(), LEAST_LENGTH, f64::INFINITY);
        Self { title, low, high, kind, least_length, most_length, gutter: 0.0, is_shared: false, ticks }
    }

    /// It has a tick at each power of ten in `step`, so that those shown can be any round distance apart from that up.
    fn linear(title: impl Into<String>, low: f64, high: f64, step: f64) -> Self {
        let text = if high >= 1e6 && step >= high / 20.0 { compact } else { exact };
        let decade = decade(step * 1.5);
        let ticks = multiples(decade, low, high).map(|value| (value, text(value))).collect();
        let kind = Kind::Linear { least_stride: (step / decade).round() as usize };
        Self::new(title, kind, (low, high), ticks)
    }

    /// From 0 to a little past `most`, with whole numbers for ticks.
    pub(crate) fn counts(title: impl Into<String>, most: f64) -> Self {
        Self::linear(title, 0.0, most.max(1.0) * 1.06, round_step(most.max(5.0) / 5.0))
    }

    /// From 0 to a little past `most`.
    pub(crate) fn amounts(title: impl Into<String>, most: f64) -> Self {
        let most = if most > 0.0 { most } else { 1.0 };
        Self::linear(title, 0.0, most * 1.06, round_step(most / 5.0))
    }

    /// Seconds, with ticks in the unit that suits them, which ends the title.
    pub(crate) fn time(title: &str, low: f64, high: f64) -> Self {
        let high = if high > low { high } else { low + 1.0 };
        let (length, unit) = time_unit(high.max(-low));
        let axis = Self::linear("", low / length, high / length, round_step((high - low) / length / 9.0));
        let ticks = axis.ticks.into_iter().map(|(value, text)| (value * length, text)).collect();
        Self { title: format!("{title} ({unit})"), low, high, ticks, ..axis }
    }

    /// With ticks that are all the same way apart, and are named by the caller.
    pub(super) fn with_ticks(title: String, high: f64, ticks: Vec<(f64, String)>) -> Self {
        Self::new(title, Kind::Linear { least_stride: 1 }, (0.0, high), ticks)
    }

    /// A logarithmic axis around two numbers above 0.
    pub(crate) fn log(title: &str, least: f64, most: f64) -> Self {
        let margin = (most / least).powf(0.04).max(if most < 3.0 * least { 2.0 } else { 1.0 });
        let (low, high) = (least / margin, most * margin);
        let digits: &[f64] = if high / low > 300.0 { &[1.0] } else { &[1.0, 2.0, 5.0] };
        let decades = low.log10().floor() as i32..=high.log10().ceil() as i32;
        let round = decades.flat_map(|decade| digits.iter().map(move |digit| digit * 10f64.powi(decade)));
        let ticks = round.filter(|value| (low..=high).contains(value)).map(|value| (value, exact(value))).collect();
        Self::new(format!("{title}, log scale"), Kind::Log, (low, high), ticks)
    }

    /// Around the rising values of a sweep, on the scale that spreads them more evenly. A few are their own ticks.
    pub(crate) fn swept(title: &str, values: &[f64]) -> Self {
        let (least, most) = (values.first().copied().unwrap_or(0.0), values.last().copied().unwrap_or(1.0));
        let range = if most > least { most - least } else { most.max(1.0) };
        let mut axis = Self::linear(title, least - 0.04 * range, most + 0.04 * range, round_step(range / 9.0));
        if least > 0.0 && most >= 8.0 * least && values[values.len() / 2] < 0.4 * most {
            axis = Self::log(title, least, most);
        }
        let is_plain = |value: f64| exact(value).len() <= 7;
        let are_apart = values.windows(2).all(|pair| axis.share(pair[1]) - axis.share(pair[0]) > 0.06);
        if are_apart && values.iter().all(|&value| is_plain(value)) {
            axis.ticks = values.iter().map(|&value| (value, exact(value))).collect();
            if let Kind::Linear { least_stride } = &mut axis.kind {
                *least_stride = 1;
            }
        }
        axis
    }

    /// Cell n runs from n to n + 1.
    pub(crate) fn cells(title: impl Into<String>, names: impl IntoIterator<Item = String>) -> Self {
        let ticks: Vec<_> = names.into_iter().enumerate().map(|(cell, name)| (cell as f64 + 0.5, name)).collect();
        let least_length = 18.0 * ticks.len().min(12) as f64;
        Self::new(title, Kind::Cells, (0.0, ticks.len() as f64), ticks).at_least(least_length)
    }

    /// The same ticks over a longer range, to make room around the data.
    pub(crate) fn stretched(self, low: f64, high: f64) -> Self {
        Self { low, high, ..self }
    }

    pub(super) fn is_cells(&self) -> bool {
        self.kind == Kind::Cells
    }

    /// The same, which a slide may not make shorter than this.
    pub(crate) fn at_least(self, least_length: f64) -> Self {
        Self { least_length, ..self }
    }

    /// The same, which a slide may not make longer than this.
    pub(crate) fn at_most(self, most_length: f64) -> Self {
        Self { most_length, ..self }
    }

    /// The same, with room for labels this wide, so that plots which are drawn apart line up.
    pub(crate) fn with_gutter(self, gutter: f64) -> Self {
        Self { gutter, ..self }
    }

    /// How far along a value is, from 0 to 1.
    pub(super) fn share(&self, value: f64) -> f64 {
        let scaled = |value: f64| if self.kind == Kind::Log { value.ln() } else { value };
        let share = (scaled(value) - scaled(self.low)) / (scaled(self.high) - scaled(self.low));
        if share.is_nan() { 0.5 } else { share.clamp(0.0, 1.0) }
    }

    /// Every tick, or every second or third and so on, such that labels which need `room` stay apart on `length`.
    pub(super) fn ticks_within(&self, length: f64, room: impl Fn(&str) -> f64) -> Vec<(f64, &str)> {
        let placed: Vec<_> = self.ticks.iter().map(|(value, text)| (self.share(*value) * length, room(text))).collect();
        let zero = self.ticks.iter().position(|&(value, _)| value == 0.0).unwrap_or(0);
        let every = |stride: usize| (zero % stride..placed.len()).step_by(stride);
        let are_apart = |&stride: &usize| {
            let mut pairs = every(stride).zip(every(stride).skip(1)).map(|(a, b)| (placed[a], placed[b]));
            pairs.all(|(a, b)| b.0 - a.0 >= a.1.midpoint(b.1))
        };
        let stride = match self.kind {
            Kind::Linear { least_stride } => {
                [1, 2, 5, 10, 20, 50].into_iter().filter(|&n| n >= least_stride).find(are_apart)
            }
            Kind::Log | Kind::Cells => (1..placed.len()).find(are_apart),
        };
        let stride = stride.unwrap_or(placed.len().max(1));
        every(stride).map(|index| (self.ticks[index].0, self.ticks[index].1.as_str())).collect()
    }
}
