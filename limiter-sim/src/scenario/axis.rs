//! Axes: the lists and ranges of a scenario, lifted out of its tree.

use super::field::{Field, Kind, describe};
use super::quantity::{Measure, approximate, decimal_text};
use super::tree::{Entry, Node, Value};
use super::{range, vars};
use crate::error::Result;

/// A swept field or a variable, and its values.
#[derive(Clone, Debug)]
pub struct Axis {
    /// Its column's name, such as `bucket.capacity`.
    pub name: String,
    /// Its values, in file order.
    pub values: Vec<AxisValue>,
    /// Whether it varies the traffic, gateway or backend, which a limit must cope with, and not a limiter alone.
    pub is_condition: bool,
    /// The keys that lead to it from the top of the file.
    pub(crate) path: Vec<String>,
    /// Present if every value is a number in one measure.
    pub(crate) measure: Option<Measure>,
    /// Whether requests differ along it.
    pub(crate) shapes_trace: bool,
    /// Whether limiters differ along it, and nothing else does.
    pub(crate) is_limit: bool,
    /// For a variable whose values are the names of rows, the table of those.
    pub(crate) rows: Option<Node>,
}

/// One value of an axis.
#[derive(Clone, Debug)]
pub struct AxisValue {
    /// As a user writes it: `7/min`.
    pub text: String,
    /// As tables hold it: rates per second and durations in seconds, as plain numbers.
    pub plain: String,
    /// The plain number, if it is one.
    pub number: Option<f64>,
    pub(crate) node: Node,
}

impl AxisValue {
    pub(crate) fn new(node: Node, measure: Option<Measure>) -> Self {
        let exact = measure.and_then(|measure| measure.plain().read(&node).ok());
        let plain = exact.map(|exact| decimal_text(exact).unwrap_or_else(|| approximate(exact).to_string()));
        let text = node.to_string();
        Self { plain: plain.unwrap_or_else(|| text.clone()), text, number: exact.map(approximate), node }
    }
}

impl Axis {
    pub(super) fn new(path: Vec<String>, kind: Option<Kind>, node: &Node) -> Result<Self> {
        let rows = (kind.is_none() && vars::are_rows(node)?).then(|| node.clone());
        let nodes = match &rows {
            Some(rows) => rows.entries().iter().map(|row| Node::text(&row.key, row.place)).collect(),
            None if range::is_range(node) => range::expand(node, kind)?,
            None => node.items().to_vec(),
        };
        if nodes.is_empty() {
            return Err(node.place.error("this list is empty").help("give it at least one value"));
        }
        let suits_all = |measure: &Measure| nodes.iter().all(|node| measure.read(node).is_ok());
        let measure = [Measure::of(kind, &nodes[0]), kind.is_none().then_some(Measure::Number)];
        let measure = measure.into_iter().flatten().find(suits_all).filter(|_| rows.is_none());
        let mut seen = foldhash::HashSet::default();
        let values = nodes.into_iter().map(|node| AxisValue::new(node, measure));
        let values = values.filter(|value| seen.insert(value.plain.clone())).collect();
        let unnamed = usize::from(matches!(path[0].as_str(), "vars" | "traffic" | "limiter" | "policy"));
        Ok(Self {
            name: path[unnamed..].join("."),
            values,
            is_condition: false,
            path,
            measure,
            shapes_trace: false,
            is_limit: false,
            rows,
        })
    }

    /// The last word of its name, such as `capacity`.
    pub fn field(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    /// The name of the limit that it varies, if that is one of a gateway's config.
    pub fn config_limit(&self) -> Option<&str> {
        self.path.get(2).filter(|_| self.path[0] == "policy").map(String::as_str)
    }

    /// The unit of its plain numbers, if they have one: `s` or `per second`.
    pub fn unit(&self) -> Option<&'static str> {
        match self.measure? {
            Measure::Seconds => Some("s"),
            Measure::Per(_) => Some("per second"),
            Measure::Whole | Measure::Number => None,
        }
    }

    /// Whether it is a choice among named rows that only limiters read.
    pub fn is_rows_of_limits(&self) -> bool {
        self.is_limit && self.is_choice_of_rows()
    }

    /// Whether it is a choice among named rows.
    pub fn is_choice_of_rows(&self) -> bool {
        self.rows.is_some() && self.values.len() > 1 && !self.is_condition
    }

    /// The sizes and rates in a value's named row, as bits, which are in the order of the numbers.
    pub(crate) fn row_sizes(&self, value: u32) -> impl Iterator<Item = u64> {
        self.row_numbers(value, false)
    }

    /// The same for its durations.
    pub(crate) fn row_durations(&self, value: u32) -> impl Iterator<Item = u64> {
        self.row_numbers(value, true)
    }

    /// They are in the first row's order, and text is above any number.
    fn row_numbers(&self, value: u32, are_durations: bool) -> impl Iterator<Item = u64> {
        let row = self.rows.as_ref().and_then(|rows| rows.get(&self.values[value as usize].text));
        let columns = self.rows.iter().flat_map(|rows| rows.entries()[0].node.entries());
        let columns =
            columns.filter(move |it| (Measure::of(None, &it.node) == Some(Measure::Seconds)) == are_durations);
        let number = |cell: &Node| Measure::of(None, cell)?.plain().read(cell).ok().map(approximate);
        columns.map(move |column| row.and_then(|row| number(row.get(&column.key)?)).map_or(u64::MAX, f64::to_bits))
    }

    pub(crate) fn is_variable(&self) -> bool {
        self.path[0] == "vars"
    }
}

/// Checks the keys of the table at `path`, and moves each of its lists and ranges to `axes`.
pub(super) fn lift(
    table: &mut Node,
    path: &[String],
    fields: &[Field],
    owner: &str,
    axes: &mut Vec<Axis>,
) -> Result<()> {
    lift_entries(table, path, axes, |entry| Ok(describe(entry, fields, owner)?.kind))
}

fn lift_entries(
    table: &mut Node,
    path: &[String],
    axes: &mut Vec<Axis>,
    kind_of: impl Fn(&Entry) -> Result<Kind>,
) -> Result<()> {
    let Value::Table(entries) = &mut table.value else { return Ok(()) };
    for entry in entries {
        let (kind, path) = (kind_of(entry)?, [path, std::slice::from_ref(&entry.key)].concat());
        lift_value(&mut entry.node, &path, kind, axes)?;
    }
    Ok(())
}

fn lift_value(node: &mut Node, path: &[String], kind: Kind, axes: &mut Vec<Axis>) -> Result<()> {
    match (&node.value, kind) {
        (_, Kind::Files | Kind::Regex) => Ok(()),
        (_, Kind::Selector | Kind::Split) => {
            let mut named = Vec::new();
            depends_on(node, axes, &mut named);
            let error =
                || node.place.error("a selector cannot name a variable").help("write a limiter for each selector");
            if named.is_empty() { Ok(()) } else { Err(error()) }
        }
        (Value::List(_), _) => lift_sweep(node, path, kind, axes),
        (Value::Table(_), Kind::Labels) => lift_entries(node, path, axes, |_| Ok(Kind::Amount)),
        (Value::Table(_), _) if range::is_range(node) => lift_sweep(node, path, kind, axes),
        (Value::Table(_), Kind::Schedule) => lift_entries(node, path, axes, |_| Ok(Kind::Whole)),
        (Value::Table(_), Kind::Periods(fields)) => lift_entries(node, path, axes, |_| Ok(Kind::Table(fields))),
        (Value::Table(_), _) if !kind.fields().is_empty() => {
            lift(node, path, kind.fields(), &format!("`{}`", path[path.len() - 1]), axes)
        }
        _ => vars::check(node, axes),
    }
}

fn lift_sweep(node: &mut Node, path: &[String], kind: Kind, axes: &mut Vec<Axis>) -> Result<()> {
    let axis = Axis::new(path.to_vec(), Some(kind), node)?;
    for value in &axis.values {
        let before = axes.len();
        lift_value(&mut value.node.clone(), path, kind, axes)?;
        if axes.len() > before {
            let error = value.node.place.error("a sweep cannot hold another sweep");
            return Err(error.help("list each value, or sweep a variable and name it here"));
        }
    }
    node.value = Value::Axis(axes.len());
    axes.push(axis);
    Ok(())
}

/// Adds the axes that a value depends on to `found`.
pub(super) fn depends_on(node: &Node, axes: &[Axis], found: &mut Vec<usize>) {
    match &node.value {
        Value::Axis(axis) => {
            found.push(*axis);
            if axes[*axis].measure.is_none() {
                axes[*axis].values.iter().for_each(|value| depends_on(&value.node, axes, found));
            }
        }
        Value::Table(entries) => entries.iter().for_each(|entry| depends_on(&entry.node, axes, found)),
        Value::List(items) => items.iter().for_each(|item| depends_on(item, axes, found)),
        _ => found.extend(vars::named(node, axes)),
    }
}
