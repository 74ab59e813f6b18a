//! The page of `explore`: a shell, and the parts that its script puts in it. Each part is HTML.

mod client;
mod controls;
mod pinned;

pub use client::{client, is_called};
pub use controls::controls;
pub use pinned::{Pin, comparison};

use super::markup::{document_under, lines, prose};
use crate::outcome::Outcome;
use crate::relief::Relief;
use crate::{Chart, naming};
use limiter_sim::Results;
use limiter_sim::export::targets;
use maud::{Markup, PreEscaped, html};

/// The page with nothing in it yet.
pub fn shell() -> String {
    let body = html! {
        style { (PreEscaped(include_str!("live.css"))) }
        aside aria-label="Values" {
            div #bar {
                div.tools {
                    button #reset type="button" title="Go back to the scenario's own values" { "Reset" }
                    button #pin type="button" title="Keep this setting to compare others with" { "Pin" }
                    button #read type="button" title="Read the logs and all other files again" { "Read again" }
                    button #save type="button" title="Write this view as a folder of results" { "Save results" }
                }
                p #status role="status" { "Working…" }
                div #notice role="status" {}
            }
            div #controls {}
            h2 { "Take away" }
            div #chosen {}
            select #product aria-label="Product" {
                option value="" { "Config for a product…" }
                @for product in targets() { option { (product.name) } }
            }
        }
        main {
            div #mistake role="alert" {}
            @for part in ["config", "map", "pinned", "client", "report"] { div id={ "live-" (part) } {} }
        }
        script { (PreEscaped(super::SCRIPT)) (PreEscaped(include_str!("live.js"))) }
    };
    document_under("connect-src 'self'", "limiter explore", &body).into_string()
}

/// What report.html holds.
pub fn report(results: &Results, charts: &[Chart], command: &str) -> String {
    super::report(results, charts, command).into_string()
}

/// The row that a view is about: the one that the finding names, or else the first charted that is no baseline.
pub fn subject(results: &Results) -> usize {
    let named = Outcome::decisive(results).or_else(|| Some(Relief::best(results)?.outcome));
    let named = results.pick().or(named.map(|row| row.index));
    named.or(Outcome::charted(results).find(|row| !row.is_baseline()).map(|row| row.index)).unwrap_or(0)
}

/// The row that the page knows by this id.
pub fn row_with_id(results: &Results, id: &str) -> Option<usize> {
    results.rows.iter().position(|row| naming::id(&row.setting) == id)
}

/// A sentence, with names in backticks.
pub fn remark(sentence: &str) -> String {
    html! { p.remark { (prose(sentence)) } }.into_string()
}

/// An error, under a sentence.
pub fn listing(sentence: &str, text: &str) -> String {
    listed(sentence, text).into_string()
}

/// Text to copy, or to save as `file`, under a sentence.
pub fn takeaway(sentence: &str, text: &str, file: &str) -> String {
    // HTML loses carriage returns, without which a patch does not apply to a file that has them.
    let exact = serde_json::Value::from(text).to_string();
    html! { div data-text=(exact) data-file=(file) { (listed(sentence, text)) } }.into_string()
}

fn listed(sentence: &str, text: &str) -> Markup {
    html! { div.listing { p { (prose(sentence)) } pre tabindex="0" { code { (lines(text)) } } } }
}
