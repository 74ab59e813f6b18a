//! Ranges such as `{ from = 10, to = 500, step = 10 }`.

use super::field::{Field, Kind, describe};
use super::quantity::{Measure, Ratio, approximate, three_digits};
use super::reader::{Fields, Scope};
use super::tree::Node;
use crate::data::limits::MAX_SETTINGS;
use crate::error::Result;
use num_traits::{CheckedAdd, Zero};

pub(super) const FIELDS: &[Field] = &[
    Field::new("from", Kind::Text, "The first value."),
    Field::new("to", Kind::Text, "The last value."),
    Field::new("step", Kind::Text, "The distance between values."),
    Field::new("steps", Kind::Whole, "How many values, ends included."),
    Field::new("scale", Kind::Choice(&["linear", "log"]), "How `steps` are spaced."),
];

pub(super) fn is_range(node: &Node) -> bool {
    FIELDS.iter().any(|field| node.get(field.name).is_some())
}

/// Fails if ranges alone are sure to make too many settings, before any time is spent on listing them.
pub(super) fn check_sizes(root: &Node) -> Result<()> {
    let tables = ["vars", "traffic", "limiter"].into_iter().filter_map(|key| root.get(key)).flat_map(Node::entries);
    let mut settings = 1.0;
    for table in tables {
        let own = table.node.entries().iter().map(|entry| &entry.node).chain([&table.node]).filter_map(stepped_length);
        // Where the algorithm or pattern is swept, its fields may not meet.
        let is_swept = ["algorithm", "pattern"]
            .iter()
            .filter_map(|tag| table.node.get(tag))
            .any(|tag| tag.word().is_none_or(|word| word.contains('{')));
        settings += if is_swept { own.fold(1.0, f64::max) } else { own.product() } - 1.0;
        if settings > MAX_SETTINGS as f64 {
            let error = table
                .place
                .error(format!("these ranges make at least {settings:.0} settings, and the limit is {MAX_SETTINGS}"));
            return Err(error.help("take larger steps; `limiter recommend` refines a coarse grid by itself"));
        }
    }
    Ok(())
}

/// How many values a well-formed range with a `step` has, at least.
fn stepped_length(node: &Node) -> Option<f64> {
    let measure = Measure::of(None, node.get("step")?)?.unrounded();
    let number = |name| Some(approximate(measure.read(node.get(name)?).ok()?));
    Some(((number("to")? - number("from")?) / number("step")? + 1.0).floor())
        .filter(|length| length.is_finite() && *length >= 1.0)
}

/// The values of a range over a field of `kind`, or over a variable.
pub(super) fn expand(node: &Node, kind: Option<Kind>) -> Result<Vec<Node>> {
    for entry in node.entries() {
        describe(entry, FIELDS, "a range")?;
    }
    let malformed = |message: &str| {
        node.place
            .error(message)
            .help("write { from = 10, to = 500, step = 10 } or { from = 10, to = 500, steps = 20 }")
    };
    let (from, to) = node.get("from").zip(node.get("to")).ok_or_else(|| malformed("a range needs `from` and `to`"))?;
    let ends = [Some(from), Some(to), node.get("step")];
    let fractional = ends.into_iter().flatten().filter_map(|end| Measure::of(kind, end)).find(|&m| m != Measure::Whole);
    let measure = fractional.or(Measure::of(kind, from));
    let measure =
        measure.ok_or_else(|| node.place.error("this field takes no range").help("write a list of values"))?;
    let (low, high) = (measure.read(from)?, measure.read(to)?);
    if low > high {
        return Err(node.place.error("this range runs backwards").help("swap `from` and `to`"));
    }
    let fields = Fields::of(node, Scope::default())?;
    let logarithmic = fields.choice("scale", &[("linear", false), ("log", true)])?.unwrap_or(false);
    let inner = match (node.get("step"), fields.count("steps", MAX_SETTINGS)?) {
        (Some(step), None) if !logarithmic => by_step(low, high, measure.read(step)?, step)?,
        (None, Some(_)) if logarithmic && low.is_zero() => {
            return Err(from.place.error("a log scale cannot start at 0").help("start above 0, or leave `scale` out"));
        }
        (None, Some(1)) if low < high => return Err(malformed("`steps` counts both ends, so it must be at least 2")),
        (None, Some(steps)) => by_count(approximate(low), approximate(high), steps, logarithmic),
        _ => return Err(malformed("a range needs either `step`, or `steps` and perhaps `scale`")),
    };
    // Rounding can repeat a value, or carry it onto or past an end.
    let (mut values, mut last) = (vec![from.clone()], low);
    for value in inner.into_iter().filter_map(|number| measure.write(number, from)) {
        let number = measure.read(&value)?;
        if last < number && number < high {
            values.push(Node { place: node.place, ..value });
            last = number;
        }
    }
    values.extend((low < high).then(|| to.clone()));
    Ok(values)
}

fn by_step(low: Ratio, high: Ratio, step: Ratio, node: &Node) -> Result<Vec<Ratio>> {
    if step.is_zero() {
        return Err(node.place.error("`step` must be above 0"));
    }
    let count = (approximate(high) - approximate(low)) / approximate(step) + 1.0;
    if count > MAX_SETTINGS as f64 {
        let error = node.place.error(format!("this range has {count:.0} values, and the limit is {MAX_SETTINGS}"));
        return Err(error.help("take a larger step, or use `steps`"));
    }
    let mut values = vec![low];
    while let Some(last) = values.last().filter(|&&last| last < high) {
        values.push(last.checked_add(&step).ok_or_else(|| node.place.error("this step has too many digits"))?);
    }
    Ok(values)
}

fn by_count(low: f64, high: f64, steps: u64, logarithmic: bool) -> Vec<Ratio> {
    let value = |share: f64| if logarithmic { low * libm::pow(high / low, share) } else { low + (high - low) * share };
    (1..steps - 1).filter_map(|step| three_digits(value(step as f64 / (steps - 1) as f64))).collect()
}
