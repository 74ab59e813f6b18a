//! The parts that pages are made of. Users' text enters a page only through here, or inside a chart.

use crate::Chart;
use crate::sheet::{Column, Entry, Role, Sheet};
use crate::text::printable;
use limiter_sim::{Conclusion, Results};
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// Keeps a page off the network, whatever is in it.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; font-src data:";

/// A browser slows down on a table much longer than this, so the other rows wait in a template until they are sorted up.
const MOST_ROWS_SHOWN: usize = 500;

pub(super) fn document(title: &str, body: &Markup) -> Markup {
    document_under("connect-src 'none'", title, body)
}

/// `connections` is the part of the policy that says what its script may fetch.
pub(super) fn document_under(connections: &str, title: &str, body: &Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content={ (POLICY) "; " (connections) };
                title { (printable(title)) }
                link rel="icon" href="data:,";
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { (body) }
        }
    }
}

/// Text that keeps its line breaks and tabs.
pub(super) fn lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(printable).collect::<Vec<_>>().join("\t");
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// A sentence with its backticks as code. If a name has one of its own, so that they do not pair up, they all stay.
pub(super) fn prose(sentence: &str) -> Markup {
    let sentence = printable(sentence);
    html! {
        @if sentence.matches('`').count() % 2 == 1 { (sentence) } @else {
            @for (place, part) in sentence.split('`').enumerate() {
                @if place % 2 == 1 { code { (part) } } @else { (part) }
            }
        }
    }
}

pub(super) fn sentences(sentences: &[String]) -> Markup {
    html! { @for sentence in sentences { p { (prose(sentence)) } } }
}

pub(super) fn traps(traps: &[String]) -> Markup {
    html! { @for trap in traps { p.trap { strong { "Take care. " } (prose(trap)) } } }
}

pub(super) fn verdict(results: &Results) -> Markup {
    html! {
        @match results.conclusion {
            Some(Conclusion::Met { .. }) => p.badge.met { "Requirements met" },
            Some(Conclusion::Missed(_)) => p.badge.missed { "Requirements not met" },
            None => {}
        }
    }
}

pub(super) fn figure(chart: &Chart) -> Markup {
    html! { figure id=(chart.name) { div.scroll tabindex="0" aria-label=(chart.title) { (PreEscaped(&chart.svg)) } } }
}

pub(super) fn table(sheet: &Sheet) -> Markup {
    let label = printable(&sheet.title.replace('`', ""));
    let mut rows: Vec<_> = (0..sheet.row_count()).collect();
    rows.sort_by_key(|&row| !is_pick(sheet, row));
    let (shown, waiting) = rows.split_at(rows.len().min(sheet.shown.unwrap_or(MOST_ROWS_SHOWN)));
    html! {
        div.sheet {
            h3 { (prose(&sheet.title)) }
            div.scroll tabindex="0" role="region" aria-label=(label) {
                table {
                    thead { tr { @for column in &sheet.columns { (heading(column)) } } }
                    tbody { @for &index in shown { (row(sheet, index)) } }
                }
            }
            @if !waiting.is_empty() {
                template { @for &index in waiting { (row(sheet, index)) } }
                noscript { p.remark { "Without JavaScript, only the first " (shown.len()) " rows are shown." } }
            }
            @if sheet.picks.contains(&true) { p.remark { "The pick comes first, in bold." } }
            @for remark in &sheet.remarks { p.remark { (prose(remark)) } }
        }
    }
}

fn is_pick(sheet: &Sheet, row: usize) -> bool {
    sheet.picks.get(row) == Some(&true)
}

fn row(sheet: &Sheet, index: usize) -> Markup {
    html! { tr class=[is_pick(sheet, index).then_some("pick")] { @for column in &sheet.columns { (cell(&column.entries[index])) } } "\n" }
}

fn heading(column: &Column) -> Markup {
    html! {
        th.number[column.is_numeric()].name[column.role == Role::Name] scope="col" {
            button type="button" {
                @for part in printable(&column.heading).split_inclusive(['_', '.']) { (part) wbr; }
                @if !column.qualifier.is_empty() { " " span.qualifier[column.role != Role::Name] { (printable(&column.qualifier)) } }
            }
        }
    }
}

fn cell(entry: &Entry) -> Markup {
    let class = entry.met.map(|met| if met { "met" } else { "missed" });
    html! {
        td class=[class] data-number=[entry.number.map(|number| format!("{number:?}"))] {
            (printable(&entry.text))
            @if let Some(met) = entry.met.filter(|_| entry.number.is_some()) { " " small { (if met { "pass" } else { "fail" }) } }
        }
    }
}
