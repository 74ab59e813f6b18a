//! Reads typed values from the tree, for one setting of its sweeps.

use super::axis::Axis;
use super::quantity::{Ratio, decimal};
use super::tree::{Node, Value};
use super::{Headroom, vars};
use crate::error::{Error, Place, Result};
use limiter_core::{MAX_SIZE, ParseError, Rate, SettingError, Span};
use std::borrow::Cow;

/// The value that each axis has in one setting.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scope<'a> {
    pub axes: &'a [Axis],
    pub chosen: &'a [Option<u32>],
    pub headroom: Headroom,
    /// Whether the value being parsed is traffic from a named row, which that headroom moves.
    pub is_moved: bool,
}

impl<'a> Scope<'a> {
    /// An axis's value, which is its first if the setting does not use it.
    pub(super) fn value(self, axis: usize) -> &'a Node {
        &self.axes[axis].values[self.chosen.get(axis).copied().flatten().unwrap_or(0) as usize].node
    }

    /// The value with any sweep chosen.
    pub(super) fn chosen_node(self, node: &'a Node) -> &'a Node {
        if let Value::Axis(axis) = node.value { self.value(axis) } else { node }
    }

    /// The value with any sweep chosen and any variable filled in.
    pub(crate) fn resolve(self, node: &'a Node) -> Result<Cow<'a, Node>> {
        vars::substitute(self.chosen_node(node), self)
    }

    pub(crate) fn read<T: Parse>(self, node: &'a Node) -> Result<T> {
        T::parse(self.resolve(node)?.as_ref(), self.within(node))
    }

    /// The scope of what a value holds.
    pub(super) fn within(self, node: &Node) -> Self {
        let is_moved = self.headroom.of_traffic() != Headroom::NONE && vars::names_chosen_row(node, self);
        Self { is_moved: self.is_moved || is_moved, ..self }
    }
}

/// One table's values.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a> {
    pub node: &'a Node,
    pub scope: Scope<'a>,
}

impl<'a> Fields<'a> {
    pub(crate) fn of(node: &'a Node, scope: Scope<'a>) -> Result<Self> {
        node.table("{ name = value }").map(|_| Self { node, scope })
    }

    pub(crate) fn get<T: Parse>(&self, name: &str) -> Result<Option<T>> {
        self.node.get(name).map(|node| self.scope.read(node)).transpose()
    }

    pub(crate) fn or<T: Parse>(&self, name: &str, default: T) -> Result<T> {
        Ok(self.get(name)?.unwrap_or(default))
    }

    pub(crate) fn require<T: Parse>(&self, name: &str) -> Result<T> {
        self.get(name)?.ok_or_else(|| {
            self.node
                .place
                .error(format!("`{name}` is missing"))
                .help(format!("add it, such as {name} = {}", T::EXAMPLE))
        })
    }

    /// A span that must be longer than zero.
    pub(crate) fn period(&self, name: &'static str) -> Result<Span> {
        let span: Span = self.require(name)?;
        if span.is_zero() { Err(self.blame(SettingError::Empty(name))) } else { Ok(span) }
    }

    /// A whole number from 1 to `most`.
    pub(crate) fn count(&self, name: &str, most: u64) -> Result<Option<u64>> {
        match self.get(name)? {
            Some(count) if !(1..=most).contains(&count) => {
                let error = self.place(name).error(format!("`{name}` is {count}, but must be from 1 to {most}"));
                Err(error.help("write a number in that range"))
            }
            count => Ok(count),
        }
    }

    /// The value that the field names among `choices`.
    pub(crate) fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let chosen = |word: String| {
            let found = choices.iter().find(|choice| same_word(choice.0, &word)).map(|choice| choice.1);
            let what = format!("a known `{name}`");
            found.ok_or_else(|| self.place(name).unknown(&what, &word, choices.iter().map(|choice| choice.0)))
        };
        self.get(name)?.map(chosen).transpose()
    }

    /// The member of a family that the table's tag names.
    pub(crate) fn tag<T: Copy>(&self, name: &str, members: impl Iterator<Item = (&'static str, T)>) -> Result<T> {
        let members: Vec<_> = members.collect();
        self.choice(name, &members)?.ok_or_else(|| {
            let names: Vec<_> = members.iter().map(|member| member.0).collect();
            let help = format!("add it, such as {name} = \"{}\"; the choices are {}", names[0], names.join(", "));
            self.node.place.error(format!("`{name}` is missing")).help(help)
        })
    }

    /// Where the field's value is written, or the table if it is not.
    pub(crate) fn place(&self, name: &str) -> Place {
        let node = self.node.get(name).unwrap_or(self.node);
        if let Value::Axis(axis) = node.value { self.scope.value(axis).place } else { node.place }
    }

    pub(crate) fn blame(&self, error: SettingError) -> Error {
        self.place(error.field()).error(error.to_string())
    }
}

/// Whether two names differ only in letter case, or in how their words are joined.
pub(crate) fn same_word(known: &str, typed: &str) -> bool {
    let plain = |byte: u8| if matches!(byte, b'_' | b' ') { b'-' } else { byte.to_ascii_lowercase() };
    known.bytes().map(plain).eq(typed.trim().bytes().map(plain))
}

/// A value that a scenario can hold.
pub(crate) trait Parse: Sized {
    /// A valid value, as TOML.
    const EXAMPLE: &'static str = "10";

    fn parse(node: &Node, scope: Scope) -> Result<Self>;
}

fn expected<T: Parse>(node: &Node, what: &str) -> Error {
    let found = match node.value {
        Value::List(_) => "a list, which cannot be swept here".into(),
        _ => format!("`{node}`"),
    };
    node.place.error(format!("expected {what}, but found {found}")).help(remedy(node, T::EXAMPLE))
}

/// How to write a value that could not be read.
fn remedy(node: &Node, example: &str) -> String {
    match node.word().and_then(as_sweep) {
        Some(range) => format!("a sweep is written {range}"),
        None => format!("write it like {example}"),
    }
}

/// The range that `10..100` was meant to be.
pub(super) fn as_sweep(word: &str) -> Option<String> {
    let quoted = |end: &str| if decimal(end).is_some() { end.to_owned() } else { format!("\"{end}\"") };
    let [from, to] = <[&str; 2]>::from(word.split_once("..")?).map(str::trim).map(quoted);
    Some(format!("{{ from = {from}, to = {to}, steps = 10 }}"))
}

/// Parses a duration or a rate, and suggests `unit` for a bare number.
fn with_unit<T: Parse + std::str::FromStr<Err = ParseError>>(node: &Node, what: &str, unit: &str) -> Result<T> {
    let word = node.word().ok_or_else(|| expected::<T>(node, what))?;
    word.parse().map_err(|error| {
        let example = if decimal(word).is_some() { format!("\"{word}{unit}\"") } else { T::EXAMPLE.into() };
        node.place.error(format!("`{word}` is not {what}: {error}")).help(remedy(node, &example))
    })
}

impl Parse for Span {
    const EXAMPLE: &'static str = r#""1s""#;

    fn parse(node: &Node, _: Scope) -> Result<Self> {
        with_unit(node, "a duration", "s")
    }
}

impl Parse for Rate {
    const EXAMPLE: &'static str = r#""100/s""#;

    fn parse(node: &Node, scope: Scope) -> Result<Self> {
        with_unit(node, "a rate", "/s").map(|rate| scope.traffic_size(rate))
    }
}

impl Parse for Ratio {
    const EXAMPLE: &'static str = "1.5";

    fn parse(node: &Node, scope: Scope) -> Result<Self> {
        let number = node.word().and_then(decimal).map(|number| scope.traffic_size(number));
        number.ok_or_else(|| expected::<Self>(node, "a number that is not negative"))
    }
}

impl Parse for u64 {
    fn parse(node: &Node, scope: Scope) -> Result<Self> {
        let whole = node.word().and_then(decimal).filter(Ratio::is_integer);
        let whole = whole.ok_or_else(|| expected::<Self>(node, "a whole number that is not negative"))?.to_integer();
        let too_large = || node.place.error(format!("{whole} is too large")).help("write a number below 2^63");
        let size = Self::try_from(whole).ok().map(|size| scope.traffic_size(size));
        size.filter(|&whole| whole <= MAX_SIZE).ok_or_else(too_large)
    }
}

impl Parse for bool {
    const EXAMPLE: &'static str = "true";

    fn parse(node: &Node, _: Scope) -> Result<Self> {
        match &node.value {
            Value::Flag(flag) => Ok(*flag),
            Value::Text(text) if let Ok(flag) = text.to_lowercase().parse() => Ok(flag),
            _ => Err(expected::<Self>(node, "true or false")),
        }
    }
}

impl Parse for String {
    const EXAMPLE: &'static str = r#""text""#;

    fn parse(node: &Node, _: Scope) -> Result<Self> {
        node.word().map(Self::from).ok_or_else(|| expected::<Self>(node, "text"))
    }
}

/// One text or a list of them.
impl Parse for Vec<String> {
    const EXAMPLE: &'static str = r#""access.log""#;

    fn parse(node: &Node, scope: Scope) -> Result<Self> {
        node.items().iter().map(|item| scope.read(item)).collect()
    }
}
