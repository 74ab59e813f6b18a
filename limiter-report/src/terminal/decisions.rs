//! A small run, request by request.

use super::layout::Screen;
use crate::naming::full_name;
use crate::sheet::{Column, Entry, Role, Sheet};
use crate::tables::{Cell, DECISION_COLUMNS, decision_cells};
use crate::text::clipped;
use limiter_sim::{Decided, Scenario, Setting};

/// One setting's tries as in decisions.csv, and an empty line.
pub fn terminal_decisions(scenario: &Scenario, setting: &Setting, decided: &[Decided]) -> String {
    let rows: Vec<_> = decided.iter().map(decision_cells(scenario, setting)).collect();
    let columns = DECISION_COLUMNS.into_iter().enumerate().map(|(place, heading)| {
        let unit = if matches!(heading, "time" | "wait") { " (s)" } else { "" };
        let entries = rows.iter().map(|row| match &row[place] {
            Cell::Number(plain) => Entry::exact(plain),
            Cell::Text(text) => Entry::text(clipped(text)),
            Cell::Empty | Cell::Flag(_) => Entry::default(),
        });
        let role = match heading {
            "time" => Role::Name,
            "source" | "key" | "cost" | "attempt" => Role::Useful,
            _ => Role::Main,
        };
        Column::new(format!("{heading}{unit}"), role, entries)
    });
    let title = format!("Decisions of {}", full_name(scenario, setting));
    let mut screen = Screen::default();
    match decided {
        [] => screen.line(&format!("{title}: none, as there are no requests.")),
        _ => screen.sheets([Sheet::new(title, columns.collect()).folded()]),
    }
    screen.finish() + "\n"
}
