//! A control for each value that may be changed.

use crate::text::printable;
use limiter_sim::{Control, Scenario};
use maud::{Markup, html};

/// The controls table by table, with those that are seldom changed folded away.
pub fn controls(scenario: &Scenario, controls: &[Control]) -> String {
    let markup = html! {
        @if scenario.policies.len() > 1 {
            label.control { span { "policy" }
                select #policy {
                    option value="" { "all" }
                    @for policy in &scenario.policies { option value=(policy.name) { (printable(&policy.name)) } }
                }
            }
        }
        @for table in controls.chunk_by(|a, b| a.table == b.table) { (group(table)) }
    };
    markup.into_string()
}

fn group(controls: &[Control]) -> Markup {
    let (main, more): (Vec<_>, Vec<_>) = controls.iter().partition(|control| is_main(control));
    let table = Some(&*controls[0].table).filter(|table| !table.is_empty()).unwrap_or("run");
    html! {
        fieldset {
            legend { (printable(table)) }
            @for control in main { (one(control)) }
            @if !more.is_empty() { details { summary { "more" } @for control in more { (one(control)) } } }
        }
    }
}

fn is_main(control: &Control) -> bool {
    let has_numbers = control.is_number || control.value.starts_with(|c: char| c.is_ascii_digit());
    has_numbers || control.is_swept || control.table == "vars"
}

fn one(control: &Control) -> Markup {
    let Control { name, value, stops, .. } = control;
    let word = if control.is_swept { value } else { value.trim_matches('"') };
    html! {
        div.control data-name=(name) data-value=(value) title=(control.help) {
            span { (printable(&control.field)) }
            @if control.is_number || stops.is_empty() {
                input type="text" value=(value) aria-label=(name) placeholder="default" spellcheck="false";
            } @else {
                select aria-label=(name) {
                    option value=(value) { (if value.is_empty() { "default".into() } else { printable(word) }) }
                    @for stop in stops.iter().filter(|stop| *stop != word) { option { (stop) } }
                }
            }
            @if control.is_number {
                input type="range" min="0" max=(stops.len() - 1) data-stops=(stops.join("\n")) aria-label=(name);
            }
        }
    }
}
