//! A table of exact values, which is written as CSV or JSON.

use crate::text::{is_unprintable, printable};
use limiter_sim::{AxisValue, Reading};
use std::borrow::Cow;
use std::io::{self, Write};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cell {
    Empty,
    /// May come from a user or a log, so each output must keep it inert.
    Text(String),
    /// In plain decimal.
    Number(String),
    Flag(bool),
}

impl Cell {
    pub(crate) fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub(crate) fn number(number: impl ToString) -> Self {
        Self::Number(number.to_string())
    }

    pub(super) fn to_csv(&self) -> Cow<'_, str> {
        match self {
            Self::Empty => "".into(),
            Self::Text(text) => inert(text),
            Self::Number(plain) => plain.into(),
            Self::Flag(flag) => if *flag { "true" } else { "false" }.into(),
        }
    }
}

/// A terminal would obey control characters, and a spreadsheet would run text that starts like a formula.
fn inert(text: &str) -> Cow<'_, str> {
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~')) || !text.contains(is_unprintable);
    let text: Cow<str> = if is_plain { text.into() } else { printable(text).into() };
    let is_formula = text != "-" && text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}").into() } else { text }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

impl From<Reading> for Cell {
    fn from(reading: Reading) -> Self {
        Self::number(reading)
    }
}

impl From<&AxisValue> for Cell {
    fn from(value: &AxisValue) -> Self {
        if value.number.is_some() { Self::number(&value.plain) } else { Self::text(&value.plain) }
    }
}

impl From<u64> for Cell {
    fn from(count: u64) -> Self {
        Self::number(count)
    }
}

impl From<bool> for Cell {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

/// Rows are made as they are read, since there can be a million.
pub(crate) struct Table<'a> {
    pub columns: Vec<String>,
    pub rows: Box<dyn Iterator<Item = Vec<Cell>> + 'a>,
}

impl<'a> Table<'a> {
    pub(crate) fn new(columns: Vec<String>, rows: impl Iterator<Item = Vec<Cell>> + 'a) -> Self {
        Self { columns, rows: Box::new(rows) }
    }

    pub(crate) fn write_csv(self, out: &mut dyn Write) -> io::Result<()> {
        let mut writer = CsvWriter::with_header(out, self.columns)?;
        self.rows.into_iter().try_for_each(|row| writer.write(&row))?;
        writer.finish()
    }
}

pub(super) struct CsvWriter<'a>(csv::Writer<&'a mut dyn Write>);

impl<'a> CsvWriter<'a> {
    pub(super) fn new(out: &'a mut dyn Write) -> Self {
        Self(csv::Writer::from_writer(out))
    }

    pub(super) fn with_header(out: &'a mut dyn Write, columns: Vec<String>) -> io::Result<Self> {
        let mut writer = Self::new(out);
        writer.write(&columns.into_iter().map(Cell::Text).collect::<Vec<_>>())?;
        Ok(writer)
    }

    pub(super) fn write(&mut self, row: &[Cell]) -> io::Result<()> {
        self.write_after(&[], row)
    }

    /// Starts the row with cells that have been put [`to_csv`](Cell::to_csv) already.
    pub(super) fn write_after(&mut self, first: &[Cow<str>], row: &[Cell]) -> io::Result<()> {
        first.iter().try_for_each(|text| self.0.write_field(text.as_bytes()))?;
        row.iter().try_for_each(|cell| self.0.write_field(cell.to_csv().as_bytes()))?;
        Ok(self.0.write_record(None::<&[u8]>)?)
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}
