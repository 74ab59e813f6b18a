//! One client in detail.

use crate::naming::key_name;
use crate::number::percent;
use crate::outcome::Outcome;
use crate::page::markup::{figure, prose, table};
use crate::sheet::{Column, Entry, Role, Sheet};
use crate::text::{printable, several};
use crate::{OutputError, chart};
use limiter_sim::words::grouped;
use limiter_sim::{ClientTry, Decision, Results, Span};
use maud::html;
use std::cmp::Reverse;

/// Refusals by one limiter that are closer than this are one stretch.
const GAP: Span = Span::from_secs(10);
const MOST_STRETCHES: usize = 20;

/// Whether a key, as results show it, is the one that has this name in a table.
pub fn is_called(key: &str, name: &str) -> bool {
    printable(&key_name(key)) == name
}

/// What the setting of a row does to the client with this name.
pub fn client(results: &Results, row: usize, name: &str, tries: &[ClientTry]) -> Result<String, OutputError> {
    let row = Outcome::new(results, row);
    let (title, setting) = (format!("Tries of {name}"), row.full_name().replace('`', ""));
    let chart = (!tries.is_empty()).then(|| chart::client(row, &title, &setting, tries)).transpose()?;
    let markup = html! {
        h2 { "Client " code { (printable(name)) } " " button.close type="button" { "Close" } }
        p { (prose(&summary(row, tries))) }
        @if let Some(chart) = chart { (figure(&chart)) }
        @if tries.iter().any(|attempt| attempt.limiter.is_some()) { (table(&refusals(row, tries))) }
    };
    Ok(markup.into_string())
}

fn summary(row: Outcome, tries: &[ClientTry]) -> String {
    if tries.is_empty() {
        return "It sends nothing in this traffic.".into();
    }
    let refused = tries.iter().filter(|attempt| attempt.limiter.is_some()).count();
    let held = tries.iter().filter(|attempt| matches!(attempt.decision, Decision::Hold(_))).count();
    let refused = match refused {
        0 => "none".into(),
        _ => format!("{} ({})", grouped(refused as u64), percent(refused as f64 / tries.len() as f64)),
    };
    let held = if held > 0 { format!(", and holds {} back", grouped(held as u64)) } else { String::new() };
    format!("Of the {} that it sends, {} refuses {refused}{held}.", grouped(tries.len() as u64), row.full_name())
}

/// Its longest stretches of refusals, in order of time.
fn refusals(row: Outcome, tries: &[ClientTry]) -> Sheet {
    let mut refused: Vec<_> = tries.iter().filter_map(|attempt| Some((attempt.limiter?, attempt.time))).collect();
    refused.sort_unstable();
    let mut stretches: Vec<_> = refused.chunk_by(|a, b| a.0 == b.0 && b.1 < a.1 + GAP).collect();
    let left_out = stretches.len().saturating_sub(MOST_STRETCHES);
    stretches.sort_by_key(|stretch| Reverse(stretch.len()));
    stretches.truncate(MOST_STRETCHES);
    stretches.sort_by_key(|stretch| stretch[0].1);

    let limiters = row.scenario().limiter_names(row.setting().policy);
    let moment = |time: Span| Entry::text(row.clock().show(time));
    let each = || stretches.iter();
    let columns = vec![
        Column::new("from", Role::Name, each().map(|stretch| moment(stretch[0].1))),
        Column::new("to", Role::Main, each().map(|stretch| moment(stretch[stretch.len() - 1].1))),
        Column::new("refused", Role::Main, each().map(|stretch| Entry::exact(stretch.len()))),
        Column::new("by", Role::Main, each().map(|stretch| Entry::text(*limiters.get(stretch[0].0).unwrap_or(&"")))),
    ];
    let mut sheet = Sheet::new("When it is refused", columns);
    sheet.remarks.extend((left_out > 0).then(|| format!("It has {} too.", several(left_out, "shorter spell"))));
    sheet
}
