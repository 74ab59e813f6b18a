//! Variables in values: `"{limit}/s"`, `"{2 * limit}"` and `"{tier.rpm}"`.

use super::axis::Axis;
use super::quantity::{Measure, Ratio, decimal};
use super::reader::Scope;
use super::tree::{Node, Value};
use crate::error::Result;
use num_traits::CheckedMul;
use std::borrow::Cow;
use std::ops::Range;

/// One pair of braces.
struct Placeholder<'a> {
    range: Range<usize>,
    name: &'a str,
    factor: Option<Ratio>,
}

fn placeholders(node: &Node) -> impl Iterator<Item = Placeholder<'_>> {
    let text = if let Value::Text(text) = &node.value { text.as_str() } else { "" };
    text.match_indices('{').filter_map(|(start, _)| {
        let length = text[start + 1..].find(['{', '}']).filter(|length| text[start + 1 + length..].starts_with('}'))?;
        let inside = &text[start + 1..][..length];
        let scaled = inside.split_once('*').and_then(|(left, right)| {
            decimal(left).map(|factor| (right, factor)).or(decimal(right).map(|factor| (left, factor)))
        });
        let name = scaled.map_or(inside, |scaled| scaled.0).trim();
        Some(Placeholder { range: start..start + length + 2, name, factor: scaled.map(|scaled| scaled.1) })
    })
}

/// Whether a variable is a table of named rows. Fails unless they all have the same columns, with one value in each.
pub(super) fn are_rows(node: &Node) -> Result<bool> {
    let rows = node.entries();
    if !rows.iter().any(|row| matches!(row.node.value, Value::Table(_))) {
        return Ok(false);
    }
    for row in rows {
        let cells = row.node.table("small = { rpm = 500, tpm = 40000 }")?;
        let mut columns = rows.iter().flat_map(|other| other.node.entries());
        if let Some(missing) = columns.find(|column| row.node.get(&column.key).is_none()) {
            let error = row.place.error(format!("`{}` has no `{}`, as other rows do", row.key, missing.key));
            return Err(error.help("give every row the same names"));
        }
        if let Some(cell) = cells.iter().find(|cell| matches!(cell.node.value, Value::List(_))) {
            return Err(cell.node.place.error("a row cannot hold a sweep").help("write a row for each value"));
        }
    }
    Ok(true)
}

/// What braces may hold to name an axis: its own name, and one for each column of its rows.
fn names(axis: &Axis) -> impl Iterator<Item = String> {
    let columns = axis.rows.iter().flat_map(|rows| rows.entries()[0].node.entries());
    [axis.name.clone()].into_iter().chain(columns.map(|column| format!("{}.{}", axis.name, column.key)))
}

/// What `name` stands for where a variable has this `value`, unless it is no name of that variable.
fn cell<'a>(axis: &'a Axis, value: &'a Node, name: &str) -> Option<&'a Node> {
    match name.strip_prefix(&axis.name)? {
        "" => Some(value),
        column => axis.rows.as_ref()?.get(value.word()?)?.get(column.strip_prefix('.')?),
    }
}

fn find(axes: &[Axis], name: &str) -> Option<usize> {
    axes.iter().position(|axis| axis.is_variable() && cell(axis, &axis.values[0].node, name).is_some())
}

/// Every value of the first variable that a value names.
pub(super) fn values_of_first<'a>(node: &'a Node, axes: &'a [Axis]) -> Option<Vec<&'a Node>> {
    let name = placeholders(node).next()?.name;
    let axis = &axes[find(axes, name)?];
    axis.values.iter().map(|value| cell(axis, &value.node, name)).collect()
}

/// The variables that a value names.
pub(super) fn named<'a>(node: &'a Node, axes: &'a [Axis]) -> impl Iterator<Item = usize> {
    placeholders(node).filter_map(|placeholder| find(axes, placeholder.name))
}

/// Whether a value comes from named rows that a pick is chosen from.
pub(super) fn names_chosen_row(node: &Node, scope: Scope) -> bool {
    named(scope.chosen_node(node), scope.axes).any(|axis| scope.axes[axis].is_choice_of_rows())
}

/// Fails on braces that name no variable.
pub(super) fn check(node: &Node, axes: &[Axis]) -> Result<()> {
    let Some(stray) = placeholders(node).find(|placeholder| find(axes, placeholder.name).is_none()) else {
        return Ok(());
    };
    let known: Vec<_> = axes.iter().filter(|axis| axis.is_variable()).flat_map(names).collect();
    let error = node.place.unknown("a variable", stray.name, known.iter().map(String::as_str));
    Err(if stray.name.contains(['+', '*', '/']) {
        error.help("braces hold a variable, or a number times a variable: {0.5 * limit}")
    } else if known.is_empty() {
        error.help(format!("define it under [vars], such as {} = [10, 50]", stray.name))
    } else {
        error
    })
}

pub(super) fn substitute<'a>(node: &'a Node, scope: Scope<'a>) -> Result<Cow<'a, Node>> {
    let (text, mut filled, mut done) = (node.word().unwrap_or(""), String::new(), 0);
    for Placeholder { range, name, factor } in placeholders(node) {
        let Some(own) = find(scope.axes, name).and_then(|axis| cell(&scope.axes[axis], scope.value(axis), name)) else {
            continue;
        };
        let value = match factor {
            Some(factor) => scaled(own, factor).ok_or_else(|| {
                let error = node.place.error(format!("`{own}` cannot be multiplied"));
                error.help(format!("give `{name}` numbers, durations or rates"))
            })?,
            None => own.clone(),
        };
        if range.len() == text.len() {
            return Ok(Cow::Owned(Node { place: node.place, ..value }));
        }
        filled += &format!("{}{value}", &text[done..range.start]);
        done = range.end;
    }
    Ok(if done == 0 { Cow::Borrowed(node) } else { Cow::Owned(Node::text(filled + &text[done..], node.place)) })
}

fn scaled(value: &Node, factor: Ratio) -> Option<Node> {
    // A product is never rounded: a field that needs a whole number says so.
    let measure = Measure::of(None, value)?.unrounded();
    measure.write(measure.read(value).ok()?.checked_mul(&factor)?, value)
}
