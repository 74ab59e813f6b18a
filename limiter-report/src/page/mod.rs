//! The page for a review: one file that needs no network.

mod index;
pub mod live;
mod markup;
mod rows;

pub use index::{has_index, write_index};

use crate::finding::{Finding, finding};
use crate::outcome::Outcome;
use crate::sheet::{self, Selection};
use crate::text::printable;
use crate::{Chart, Folder, OutputError, naming};
use limiter_sim::Results;
use markup::{document, figure, lines, sentences, table, traps, verdict};
use maud::{Markup, PreEscaped, html};

const PAGE: &str = "report.html";
const SCRIPT: &str =
    concat!(include_str!("tables.js"), include_str!("filter.js"), include_str!("charts.js"), include_str!("page.js"));
/// Of more rows than this, only a few are shown by source.
const MOST_IN_FULL: usize = 24;
const MOST_ON_FRONTIER: usize = 50;
const MOST_RATES: usize = 500;
const MOST_KEYS: usize = 15;
/// What all tables of clients hold beyond those, to be sorted, filtered and saved.
const MOST_MORE_KEYS: usize = 5000;

/// Where a page comes from, and where it is.
pub struct PageContext<'a> {
    /// The command that makes it, fit to share.
    pub command: &'a str,
    /// Whether the folder above it has an index.
    pub has_index: bool,
}

/// Stages report.html.
pub fn write_page(
    results: &Results,
    charts: &[Chart],
    context: &PageContext,
    folder: &mut Folder,
) -> Result<(), OutputError> {
    let body = html! {
        main {
            @if context.has_index {
                a #index href={ "../" (index::INDEX) } data-folder=(folder.name()) { "All scenarios" }
            }
            (report(results, charts, context.command))
        }
        (index::summary(results))
        script { (PreEscaped(SCRIPT)) }
    };
    folder.add(PAGE, |out| out.write_all(document(&results.scenario.title, &body).0.as_bytes()))
}

fn report(results: &Results, charts: &[Chart], command: &str) -> Markup {
    let scenario = &results.scenario;
    let (few, many) = (Selection::summary(results, MOST_IN_FULL), rows::sortable(results));
    let sections = [
        ("Finding", conclusion(results)),
        ("Requirements", requirements(results)),
        ("Limits", html! { @for sheet in sheet::limit_effects(results) { (table(&sheet)) } }),
        ("Charts", html! { @for chart in charts { (figure(chart)) } }),
        ("Tables", tables(results, &few, &many)),
        ("Clients", clients(results)),
        ("Notes", sentences(&results.notes)),
        ("Scenario", source(results, command)),
    ];
    let sections: Vec<_> = sections.into_iter().filter(|(_, content)| !content.0.is_empty()).collect();
    html! {
        h1 { (printable(&scenario.title)) }
        @if let Some(description) = &scenario.description { p.description { (lines(description)) } }
        nav aria-label="Sections" { @for (name, _) in &sections { a href={ "#" (name.to_lowercase()) } { (name) } } }
        @for (name, content) in &sections {
            section id=(name.to_lowercase()) { h2 { (name) } (content) }
        }
    }
}

fn conclusion(results: &Results) -> Markup {
    let Finding { opening, rest, decides } = finding(results);
    html! { (verdict(results)) div.opening[decides] { (sentences(&opening)) } (sentences(&rest)) (traps(&results.traps)) }
}

fn source(results: &Results, command: &str) -> Markup {
    html! {
        p { "Made by limiter " (env!("CARGO_PKG_VERSION")) ", with " code #command { (printable(command)) } }
        pre tabindex="0" { code { (lines(results.scenario.file.text())) } }
    }
}

fn requirements(results: &Results) -> Markup {
    let sheets = sheet::requirements(results).into_iter().chain(sheet::frontier(results, MOST_ON_FRONTIER));
    html! { @for sheet in sheets { (table(&sheet)) } }
}

fn tables(results: &Results, few: &Selection, many: &Selection) -> Markup {
    let sheets = [Some(sheet::metrics(many)), sheet::differences(many), sheet::sources(few)];
    let sheets = sheets.into_iter().flatten();
    html! {
        p.hint { "Choose a heading to sort by it." }
        @if let Some(remark) = rows::remark(results) { p.remark { (remark) } }
        @for sheet in sheets.chain(sheet::capacities(results, MOST_RATES)) { (table(&sheet)) }
    }
}

fn clients(results: &Results) -> Markup {
    let rows = sheet::rows_that_hurt(results);
    let sheet = |row: Outcome| table(&sheet::hurt_keys(row, MOST_KEYS, MOST_MORE_KEYS / rows.len()));
    let mut sheets = rows.iter().map(|&row| html! { div data-setting=(naming::id(row.setting())) { (sheet(row)) } });
    html! {
        @if let Some(first) = sheets.next() { (first) }
        @if sheets.len() > 0 {
            details { summary { "Under other settings" } @for sheet in sheets { (sheet) } }
        }
    }
}
