//! The values that a search may try: every whole number, or every number of three digits, between a sweep's ends.

use crate::scenario::quantity::{Measure, Ratio};
use crate::scenario::{AxisValue, Kind, Setting};
use crate::study::Study;
use limiter_core::Span;
use std::collections::BTreeMap;
use std::ops::Range;

/// A wider range of whole numbers is searched to three digits, like any other.
const MOST_WHOLE_NUMBERS: u128 = 100_000;

/// These rates are tried at whole numbers a minute, which is fine enough and which any product can express.
/// From 10 a second, three digits are whole numbers a minute too.
const WHOLE_A_MINUTE: Range<u128> = 20..600;
const MINUTE: Span = Span::from_secs(60);

/// The searched axes, by index.
pub(super) struct Lattice(BTreeMap<usize, Line>);

struct Line {
    /// Each of the axis's values, in order of size.
    numbers: Vec<Ratio>,
    /// Those that are within the user's list. The others are only for measuring headroom.
    listed: Range<u32>,
    /// Whether it is a size or a rate.
    is_size: bool,
}

impl Lattice {
    /// Fills in each searched axis, and keeps the study's settings on the values that they had.
    pub(super) fn refine(study: &mut Study) -> Self {
        let axes =
            study.scenario.axes.iter().enumerate().filter(|(_, axis)| !axis.is_condition && axis.values.len() > 1);
        let searched: Vec<_> = axes.filter_map(|(index, axis)| Some((index, axis.measure?))).collect();
        Self(searched.into_iter().map(|(index, measure)| (index, refine_axis(study, index, measure))).collect())
    }

    pub(super) fn axes(&self) -> impl Iterator<Item = usize> {
        self.0.keys().copied()
    }

    /// The values that may be picked.
    pub(super) fn range(&self, axis: usize) -> Range<u32> {
        self.0[&axis].listed.clone()
    }

    pub(super) fn is_size(&self, axis: usize) -> bool {
        self.0[&axis].is_size
    }

    /// The largest value that `value` is at least so many `percent` above, if the axis is a size or a rate.
    pub(super) fn without_headroom(&self, axis: usize, value: u32, percent: Ratio) -> u32 {
        let Line { numbers, is_size, .. } = &self.0[&axis];
        let most = reduced(numbers[value as usize], if *is_size { percent } else { 0.into() });
        numbers.partition_point(|&number| number <= most).saturating_sub(1) as u32
    }

    /// The least value that is at least so many `percent` above `value`, if the axis is a size or a rate.
    pub(super) fn with_headroom(&self, axis: usize, value: u32, percent: Ratio) -> u32 {
        let Line { numbers, is_size, .. } = &self.0[&axis];
        let least = raised(numbers[value as usize], if *is_size { percent } else { 0.into() });
        numbers.partition_point(|&number| number < least).min(numbers.len() - 1) as u32
    }
}

fn reduced(number: Ratio, percent: Ratio) -> Ratio {
    number / (percent / 100 + 1)
}

fn raised(number: Ratio, percent: Ratio) -> Ratio {
    number * (percent / 100 + 1)
}

/// Rates are written in the unit of the least, wherever the list has it.
fn measure_of_least(grid: &[AxisValue], measure: Measure) -> Measure {
    let least = grid.iter().min_by_key(|value| measure.read(&value.node).unwrap_or_default());
    let own = least.and_then(|least| Measure::of(Some(Kind::Rate), &least.node));
    own.filter(|_| matches!(measure, Measure::Per(_))).unwrap_or(measure)
}

fn refine_axis(study: &mut Study, index: usize, measure: Measure) -> Line {
    let grid = study.scenario.axes[index].values.clone();
    let measure = measure_of_least(&grid, measure);
    let is_size = measure != Measure::Seconds;
    let number = |value: &AxisValue| measure.read(&value.node).unwrap_or_default();
    let mut values: BTreeMap<_, _> = grid.iter().map(|value| (number(value), value.clone())).collect();
    let mut ends: Vec<_> = values.keys().copied().collect();
    let (least, most) = (ends[0], ends[ends.len() - 1]);
    if is_size && least > 0.into() {
        // Far enough down that a value which the field takes lies below the least without its headroom.
        ends.insert(0, reduced(least, study.scenario.preference.headroom) / 2);
    }
    if is_size && study.scenario.axes[index].shapes_trace {
        ends.push(raised(most, study.scenario.preference.headroom) * 2);
    }
    for between in between(measure, &ends) {
        if let Some(value) = measure.write(between, &grid[0].node).map(|node| AxisValue::new(node, Some(measure))) {
            values.entry(number(&value)).or_insert(value);
        }
    }
    let values = accepted(study, index, values.into_values().collect(), &grid);
    let numbers: Vec<_> = values.iter().map(number).collect();
    let place = |wanted: Ratio| numbers.partition_point(|&number| number < wanted) as u32;
    let moved: Vec<_> = grid.iter().map(|old| place(number(old))).collect();
    study.scenario.axes[index].values = values;
    study.traces.forget_swept();
    for setting in &mut study.settings {
        setting.values[index] = setting.values[index].map(|old| moved[old as usize]);
    }
    Line { listed: place(least)..place(most) + 1, numbers, is_size }
}

/// Some fields take only some numbers, such as nginx's whole requests a minute.
fn accepted(study: &mut Study, index: usize, mut values: Vec<AxisValue>, grid: &[AxisValue]) -> Vec<AxisValue> {
    if let Some(user) = study.settings.iter().rev().find(|setting| setting.values[index].is_some()) {
        let probe = user.with(index, 0);
        values.retain(|value| {
            study.scenario.axes[index].values = vec![value.clone()];
            grid.iter().any(|known| known.plain == value.plain) || can_be_read(study, index, &probe)
        });
    }
    values
}

fn can_be_read(study: &Study, index: usize, setting: &Setting) -> bool {
    let has_traffic = || study.scenario.traffic(setting, &study.survey.wanted).is_ok();
    study.scenario.system(setting).is_ok() && (!study.scenario.axes[index].shapes_trace || has_traffic())
}

/// The numbers between the ends of `grid`, which is in order.
fn between(measure: Measure, grid: &[Ratio]) -> Vec<Ratio> {
    let (low, high) = (grid[0], grid[grid.len() - 1]);
    if measure == Measure::Whole && (high - low).to_integer() <= MOST_WHOLE_NUMBERS {
        return (low.to_integer()..high.to_integer()).map(Ratio::from).collect();
    }
    // There is no end of such numbers near 0.
    let low = if *low.numer() == 0 { grid[1] / 100 } else { low };
    let decades = (0..30).map(|zeros| Ratio::new(10u128.pow(zeros), 10u128.pow(11)));
    let numbers = decades
        .filter(|unit| unit * 1000 > low && unit * 100 < high)
        .flat_map(|unit| (100..1000).map(move |digits| unit * digits));
    let mut numbers: Vec<_> = numbers.collect();
    if let Measure::Per(period) = measure
        && period <= MINUTE
    {
        let one_a_minute = Ratio::new(period.nanos().into(), MINUTE.nanos().into());
        numbers.retain(|number| !WHOLE_A_MINUTE.contains(&(number / one_a_minute).to_integer()));
        numbers.extend(WHOLE_A_MINUTE.map(|count| one_a_minute * count));
    }
    numbers.into_iter().filter(|number| (low..high).contains(number)).collect()
}
