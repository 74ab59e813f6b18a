//! Tables for reading, which the terminal and the page share. Unlike CSV, they hold few rows, and units.

mod keys;
mod limits;
mod metric;
mod naming;
mod selection;
mod settings;
mod verdicts;

pub(crate) use keys::{capacities, hurt_keys, rows_that_hurt};
pub(crate) use limits::{config_limits, limit_effects};
pub(crate) use selection::Selection;
pub(crate) use settings::{differences, frontier, metrics, requirements, sources};

use crate::number::{no_value, percent, quantity, readable, separated};
use crate::outcome::Outcome;
use limiter_sim::{Reading, Unit};

pub(crate) struct Sheet {
    /// With names in backticks, as are the remarks.
    pub title: String,
    /// All of one length.
    pub columns: Vec<Column>,
    /// Sentences that go below it.
    pub remarks: Vec<String>,
    /// For each row, whether it is of the pick. It is empty if the rows are not settings.
    pub picks: Vec<bool>,
    /// How many rows a page shows at first, if not as many as it can.
    pub shown: Option<usize>,
}

pub(crate) struct Column {
    pub heading: String,
    /// A second line for the heading, such as a unit or a bound.
    pub qualifier: String,
    /// Whether the qualifier only puts the heading in other words, so that a remark can do without it.
    pub is_glossed: bool,
    pub role: Role,
    pub entries: Vec<Entry>,
    /// Whether the CSV table that the sheet sums up has it too.
    pub is_in_file: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// Tells the rows apart, so it is repeated wherever a wide sheet is split.
    Name,
    /// Stays even if it is the same in every row.
    Main,
    /// Is folded into a remark if it is the same in every row.
    Useful,
    /// Is folded too, and left out where there is no room.
    Extra,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Entry {
    /// May come from a user or a log, so each output must keep it inert.
    pub text: String,
    /// What it sorts by, if it is a number.
    pub number: Option<f64>,
    /// Whether it meets its requirement, if it has one.
    pub met: Option<bool>,
}

impl Entry {
    pub(crate) fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(crate) fn number(text: String, number: f64) -> Self {
        Self { text, number: Some(number), met: None }
    }

    /// A number from its plain decimal, with every digit kept.
    pub(crate) fn exact(plain: impl ToString) -> Self {
        let plain = plain.to_string();
        Self { text: separated(&plain), number: plain.parse().ok(), met: None }
    }

    pub(crate) fn rate(per_second: f64) -> Self {
        Self::number(format!("{}/s", readable(per_second)), per_second)
    }

    fn share(share: f64) -> Self {
        Self::number(percent(share), share)
    }

    fn reading(reading: Option<Reading>, unit: Unit) -> Self {
        match reading {
            Some(reading) => Self::number(quantity(&reading.to_string(), unit), reading.number()),
            None => Self::number(no_value(unit).into(), f64::MAX),
        }
    }
}

impl Column {
    pub(crate) fn new(heading: impl Into<String>, role: Role, entries: impl IntoIterator<Item = Entry>) -> Self {
        let entries = entries.into_iter().collect();
        Self { heading: heading.into(), qualifier: String::new(), is_glossed: false, role, entries, is_in_file: true }
    }

    pub(crate) fn qualified(self, qualifier: impl Into<String>) -> Self {
        Self { qualifier: qualifier.into(), ..self }
    }

    pub(crate) fn is_numeric(&self) -> bool {
        self.entries.iter().any(|entry| entry.number.is_some())
    }

    fn can_fold(&self) -> bool {
        let is_minor = self.role == Role::Extra || (self.role == Role::Useful && self.entries.len() > 1);
        is_minor && self.entries.iter().all(|entry| entry.text == self.entries[0].text)
    }
}

impl Sheet {
    /// Leaves out the columns that are empty.
    pub(crate) fn new(title: impl Into<String>, mut columns: Vec<Column>) -> Self {
        columns.retain(|column| column.entries.iter().any(|entry| !entry.text.is_empty()));
        Self { title: title.into(), columns, remarks: Vec::new(), picks: Vec::new(), shown: None }
    }

    pub(crate) fn row_count(&self) -> usize {
        self.columns.first().map_or(0, |column| column.entries.len())
    }

    /// Turns the minor columns that are the same in every row into one remark.
    pub(crate) fn folded(mut self) -> Self {
        let constant = self.columns.extract_if(.., |column| column.can_fold());
        let facts = constant.map(|column| {
            let (heading, value) = (column.heading, &column.entries[0].text);
            if column.qualifier.is_empty() || column.is_glossed {
                format!("{heading} {value}")
            } else {
                format!("{heading} {value} ({})", column.qualifier)
            }
        });
        let facts: Vec<_> = facts.collect();
        let lead = if self.row_count() == 1 { "Also" } else { "In each row" };
        if !facts.is_empty() {
            self.remarks.insert(0, format!("{lead}: {}.", facts.join("; ")));
        }
        self
    }

    fn of_rows(self, rows: &[Outcome]) -> Self {
        Self { picks: rows.iter().map(|row| row.is_pick()).collect(), ..self }
    }

    fn remark(mut self, remark: Option<String>) -> Self {
        self.remarks.extend(remark);
        self
    }
}
