//! Results on a terminal.

mod decisions;
mod layout;
mod overview;

pub use decisions::terminal_decisions;
pub use overview::terminal_overview;

use crate::finding::{Finding, finding};
use crate::outcome::Outcome;
use crate::sheet::{self, Selection};
use layout::{Screen, narrowed};
use limiter_sim::{Overview, Results};

/// Of more rows than this, only a few are shown.
const MOST_ROWS: usize = 24;
const MOST_ON_FRONTIER: usize = 10;
const MOST_KEYS: usize = 5;

/// A run's notes and tables, then `written`, which says where its files are, and last its finding and traps.
/// It does not repeat an overview that has been `shown`.
pub fn terminal(results: &Results, shown: Option<&Overview>, written: &str) -> String {
    let selection = Selection::summary(results, MOST_ROWS);
    let mut screen = if shown.is_some() { Screen::default() } else { Screen::titled(&results.scenario) };
    let is_new = |note: &&String| shown.is_none_or(|overview| !overview.tells(note));
    screen.list("Notes", &results.notes.iter().filter(is_new).cloned().collect::<Vec<_>>());
    // The sheets of a config's limits say the same of each in less room.
    if Outcome::varied_config(results).is_none() {
        screen.sheets([narrowed(sheet::metrics(&selection), "summary.csv")]);
        screen.sheets(sheet::differences(&selection).map(|sheet| narrowed(sheet, "baseline.csv")));
    }
    screen.sheets(sheet::limit_effects(results));
    screen.sheets(sheet::frontier(results, MOST_ON_FRONTIER));
    // With requirements, they and not a clean sheet decide the capacity.
    if results.conclusion.is_none() {
        screen.sheets(sheet::capacities(results, MOST_ON_FRONTIER));
    }
    screen.sheets(sheet::rows_that_hurt(results).first().map(|&row| sheet::hurt_keys(row, MOST_KEYS, 0)));
    screen.line(written);
    let Finding { opening, rest, decides } = finding(results);
    screen.list("Finding", &opening);
    // A decision stands apart from its reasons.
    match decides {
        true => screen.list("", &rest),
        false => screen.continue_list(&rest),
    }
    screen.list("Take care", &results.traps);
    screen.finish()
}
