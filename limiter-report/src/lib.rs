//! Shows what a study found: as CSV tables, on a terminal, as charts and as a page. It simulates nothing.

mod chart;
mod config;
mod finding;
mod folder;
mod grid;
mod json;
mod naming;
mod number;
mod outcome;
mod page;
mod relief;
mod sheet;
mod sources;
mod tables;
mod terminal;
mod text;

pub use chart::{Chart, draw_charts, write_charts};
pub use config::{config, export_warning};
pub use folder::{Folder, Kept, OutputError};
pub use json::write_json;
pub use page::{PageContext, has_index, live, write_index, write_page};
pub use tables::{DecisionTable, write_tables};
pub use terminal::{terminal, terminal_decisions, terminal_overview};
pub use text::printable;
