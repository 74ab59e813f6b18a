//! What is accepted, who is refused, and what reaches the backend.

use super::{Extremes, hurt, is_introduced};
use crate::number::{percent, readable};
use crate::outcome::Outcome;
use crate::sources::{MOST_ABREAST, foremost};
use crate::text::{in_window, several};
use limiter_sim::words::listed;
use limiter_sim::{ChargeColumn, Metric};

/// More settings than this are given as a range.
const MOST_LISTED: usize = 4;
/// More settings than this are a sweep, from which a reader wants a pick.
const MOST_COMPARED: usize = 12;
const MOST_WORKLOADS: usize = 4;

pub(super) fn sentences(rows: &[Outcome]) -> Vec<String> {
    let scenario = rows[0].scenario();
    if scenario.workloads.len() == 1 {
        return on_one_workload(rows).into_iter().chain(peak(rows)).chain(charges(rows)).collect();
    }
    let mut sentences = Vec::new();
    for (index, workload) in scenario.workloads.iter().enumerate().take(MOST_WORKLOADS) {
        let own: Vec<_> = rows.iter().copied().filter(|row| row.setting().workload == index).collect();
        let mut said = on_one_workload(&own).join(" ");
        // It starts with a word of ours, or a backtick.
        said[..1].make_ascii_lowercase();
        sentences.push(format!("On `{}`, {said}", workload.name));
    }
    if let more @ 1.. = scenario.workloads.len().saturating_sub(MOST_WORKLOADS) {
        sentences.push(format!("summary.csv has {}.", several(more, "more workload")));
    }
    sentences.extend(peak(rows).into_iter().chain(charges(rows)));
    sentences
}

fn on_one_workload(rows: &[Outcome]) -> Vec<String> {
    if rows.iter().all(|row| row.number(Metric::requests()) == 0.0) {
        return vec!["No request is counted, so there is nothing to limit.".into()];
    }
    let pick = pick(rows);
    let is_named = pick.is_some() || rows[0].results.suggestion.is_some();
    let accepted = match rows {
        [row] => alone(*row),
        _ if rows[0].has_several_sources() => compared_by_source(rows),
        _ => compared(rows, is_named),
    };
    let widest = widest_range(rows).filter(|_| rows.len() > MOST_LISTED && !is_named);
    [pick, Some(accepted), widest, backend(rows), retries(rows)].into_iter().flatten().collect()
}

/// `3 settings`, or ``3 runs of `today` `` if they are one choice under several conditions.
fn settings(rows: &[Outcome]) -> String {
    match is_one_of_several(rows) {
        true => format!("{} of `{}`", several(rows.len(), "run"), rows[0].policy()),
        false => several(rows.len(), "setting"),
    }
}

fn is_one_of_several(rows: &[Outcome]) -> bool {
    is_one_choice(rows) && rows.len() < rows[0].results.rows.len()
}

fn is_one_choice(rows: &[Outcome]) -> bool {
    rows.iter().all(|&row| rows[0].has_choice_of(row))
}

/// Where there are too many rows to give each its range.
fn widest_range(rows: &[Outcome]) -> Option<String> {
    let row =
        Extremes::of(rows, |row| row.number(Metric::rejected_high()) - row.number(Metric::rejected_low())).most.row;
    let range = Some(row.range()).filter(|range| !range.is_empty())?;
    Some(format!(
        "These are estimates. The least sure is that {} rejects {}{range}.",
        row.name(),
        row.shown(Metric::rejected())
    ))
}

fn alone(row: Outcome) -> String {
    let name = if is_introduced(row) { "It".into() } else { row.name() };
    let (requests, rejects) = (row.counted(Metric::requests(), "request"), row.number(Metric::rejected()) > 0.0);
    let accepts = match row.number(Metric::requests()) {
        _ if rejects => format!("{name} accepts {} of {requests}", row.shown(Metric::accepted())),
        1.0 => format!("{name} accepts the only request"),
        _ => format!("{name} accepts all {requests}"),
    };
    let keys = row.keys_refused().map(|keys| format!(" It refuses {keys} at least once.")).unwrap_or_default();
    let mut sentence = match (is_introduced(row), rejects) {
        // The opening has said who is hurt.
        (true, _) => format!("{accepts}{}.", row.range()),
        (false, true) if row.has_several_sources() => format!("{accepts}. It {}.", hurt::losses(&[row])),
        (false, true) => format!("{accepts} and rejects {}{}.{keys}", row.with_share(Metric::rejected()), row.range()),
        (false, false) => format!("{accepts}{}.{keys}", row.range()),
    };
    if row.results.has("delayed") && row.number(Metric::delayed()) > 0.0 {
        let (delayed, longest) = (row.counted(Metric::delayed(), "request"), row.shown(Metric::wait_max()));
        sentence += &format!(" It lets {delayed} through after a wait, of up to {longest}.");
    }
    sentence
}

fn compared_by_source(rows: &[Outcome]) -> String {
    if rows.len() <= MOST_LISTED {
        let losses: Vec<_> = rows.iter().map(|&row| hurt::losses(&[row])).collect();
        if losses.iter().all(|other| *other == losses[0]) {
            return format!("Each of the {} {}.", settings(rows), losses[0]);
        }
        let each = rows.iter().zip(losses).map(|(row, losses)| format!("{} {losses}.", row.name()));
        return Vec::from_iter(each).join(" ");
    }
    let range = |(place, name): (usize, &str)| {
        let noun = if place == 0 { "the requests of " } else { "" };
        let own: Vec<_> = rows.iter().filter_map(|row| row.source(name)).collect();
        let shares = Extremes::of(&own, |own| own.share(Metric::rejected()));
        let least = if shares.are_equal() { String::new() } else { format!("{} to ", percent(shares.least.value)) };
        format!("{least}{} of {noun}`{name}`", percent(shares.most.value))
    };
    let ranges: Vec<_> = foremost(rows, MOST_ABREAST).into_iter().enumerate().map(range).collect();
    let others = if rows[0].source_names().len() > ranges.len() { " sources.csv has the other sources." } else { "" };
    format!("The {} reject {}.{others}", settings(rows), listed(&ranges, MOST_ABREAST))
}

fn compared(rows: &[Outcome], has_pick: bool) -> String {
    let (first, settings) = (rows[0], self::settings(rows));
    let rejected = Extremes::of(rows, |row| row.share(Metric::rejected()));
    let every = if rows.len() == 2 { settings.replacen('2', "Both", 1) } else { format!("All {settings}") };
    let has_one_traffic = Extremes::of(rows, |row| row.number(Metric::requests())).are_equal();
    let requests = first.counted(Metric::requests(), "request");
    match (rejected.are_equal(), has_one_traffic) {
        _ if rows.len() <= MOST_LISTED && has_one_traffic && rows.iter().any(|row| !row.range().is_empty()) => {
            let each = rows
                .iter()
                .map(|row| format!("{} rejects {}{}", row.name(), row.shown(Metric::rejected()), row.range()));
            format!("Of {requests}, {}.", each.collect::<Vec<_>>().join("; "))
        }
        (true, true) => format!("{every} accept {} of {requests}.", first.shown(Metric::accepted())),
        (true, false) => format!("{every} reject {} of the requests.", percent(rejected.most.value)),
        (false, true) if rows.len() <= MOST_LISTED => {
            let each = rows.iter().map(|row| format!("{} accepts {}", row.name(), row.shown(Metric::accepted())));
            format!("Of {requests}, {}.", listed(&each.collect::<Vec<_>>(), MOST_LISTED))
        }
        (false, true) if rows.len() <= MOST_COMPARED => {
            let accepted = Extremes::of(rows, |row| row.number(Metric::accepted()));
            let range = accepted.range(|row| row.shown(Metric::accepted()), Outcome::name);
            format!("Of {requests}, the number accepted runs {range}.")
        }
        (false, _) if has_pick => {
            let (least, most) = (percent(rejected.least.value), percent(rejected.most.value));
            format!("The {settings} reject from {least} to {most} of the requests.")
        }
        (false, _) => {
            let range = rejected.range(|row| percent(row.share(Metric::rejected())), Outcome::name);
            format!("Across {settings}, the share of requests rejected runs {range}.")
        }
    }
}

/// The setting of a sweep to look at first. Where conditions are swept too, no one row is a choice.
fn pick(rows: &[Outcome]) -> Option<String> {
    if rows.len() <= MOST_COMPARED
        || rows[0].results.suggestion.is_some()
        || !rows.iter().all(|row| row.has_first_conditions())
    {
        return None;
    }
    let within = |share| Outcome::tightest_within(rows.iter().copied(), share);
    let (harmless, mild) = (within(0.0), within(0.01).filter(|row| row.row().most_rejected() > 0.0));
    let harmless = harmless.map(|row| format!("The tightest that rejects nothing is {}.", row.name()));
    let mild = mild.map(|row| {
        if row.has_several_sources() {
            return format!("The tightest that rejects at most 1% is {}: it {}.", row.name(), hurt::losses(&[row]));
        }
        let keys =
            format!(", and refuses {} of {} keys", row.shown(Metric::keys_throttled()), row.shown(Metric::keys()));
        let (name, keys) = (row.name(), if row.number(Metric::keys()) > 1.0 { &keys } else { "" });
        format!(
            "The tightest that rejects at most 1% is {name}: it rejects {}{}{keys}.",
            row.with_share(Metric::rejected()),
            row.range()
        )
    });
    [harmless, mild].into_iter().flatten().reduce(|first, second| format!("{first} {second}"))
}

fn backend(rows: &[Outcome]) -> Option<String> {
    if !rows[0].results.has("served") {
        return None;
    }
    let fates = |row: Outcome| {
        let (served, shed, late) =
            (row.with_share(Metric::served()), row.with_share(Metric::shed()), row.with_share(Metric::timed_out()));
        let errored = row.results.has("errored").then(|| format!(", {} failed", row.with_share(Metric::errored())));
        let errored = errored.unwrap_or_default();
        format!("{served} of the requests in time, with {shed} shed{errored} and {late} timed out")
    };
    let served = Extremes::of(rows, |row| row.share(Metric::served()));
    let (best, worst) = (served.most.row, served.least.row);
    Some(match rows.len() {
        1 => format!("The backend answers {}.", fates(best)),
        _ if served.are_equal() => {
            format!("Under each, the backend answers {} of the requests in time.", percent(served.most.value))
        }
        _ => format!(
            "At best, under {}, the backend answers {}. At worst, under {}, it answers {}.",
            best.name(),
            fates(best),
            worst.name(),
            fates(worst)
        ),
    })
}

fn retries(rows: &[Outcome]) -> Option<String> {
    if !rows[0].results.has("attempts") {
        return None;
    }
    let tries = Extremes::of(rows, |row| row.share(Metric::attempts()));
    if tries.most.value <= 1.0 {
        return None;
    }
    let row = tries.most.row;
    let (attempts, extra) = (row.shown(Metric::attempts()), readable((tries.most.value - 1.0) * 100.0));
    let worst = if tries.are_equal() { String::new() } else { format!(" at worst, under {}", row.name()) };
    Some(format!("Retries add {extra}% to the traffic{worst}, for {attempts} tries in all."))
}

fn peak(rows: &[Outcome]) -> Option<String> {
    let peaks = Extremes::of(rows, |row| row.number(Metric::peak()));
    let highest = peaks.most.row;
    let load = match highest.results.has("cost") {
        true => "peak cost",
        false if highest.results.charge_columns().is_empty() => "peak",
        false => "peak of requests",
    };
    let whose = if is_one_of_several(rows) { format!(" by `{}`", highest.policy()) } else { String::new() };
    // A requirement on the peak has given it already.
    let is_required = highest
        .scenario()
        .requirements
        .iter()
        .any(|requirement| requirement.metric == Metric::peak() && requirement.source.is_none());
    (peaks.most.value > 0.0 && !is_required).then(|| match rows.len() {
        1 if highest.reading(Metric::worst_case_per_key()).is_some() => format!(
            "The {load} let through is {}, and no key could ever get more than {}.",
            highest.shown(Metric::peak()),
            highest.shown(Metric::worst_case_per_key())
        ),
        1 => format!("The {load} let through is {}.", highest.shown(Metric::peak())),
        _ if peaks.are_equal() => format!("Under each, the {load} let through is {}.", highest.shown(Metric::peak())),
        _ if rows.len() > MOST_COMPARED => {
            format!(
                "The {load} let through{whose} runs from {} to {}.",
                peaks.least.row.figure(Metric::peak()),
                highest.shown(Metric::peak())
            )
        }
        _ => {
            format!(
                "The {load} let through{whose} runs {}.",
                peaks.range(|row| row.shown(Metric::peak()), Outcome::full_name)
            )
        }
    })
}

/// What the limiters that charge a sum let through at their peaks, if the finding is about one choice.
fn charges(rows: &[Outcome]) -> Option<String> {
    let columns = is_one_choice(rows).then(|| rows[0].results.charge_columns())?;
    let highest = |column: &ChargeColumn| {
        let peaks = rows.iter().filter_map(|row| Some(column.over(row.row().tallies(None))?.number()));
        Some(format!("{} by `{}`", readable(peaks.reduce(f64::max)?), column.name.strip_suffix(".peak")?))
    };
    let (each, window) =
        (Vec::from_iter(columns.iter().filter_map(highest)), in_window(rows[0].scenario().peak_window));
    (!each.is_empty()).then(|| format!("The most that is charged {window} is {}.", listed(&each, MOST_LISTED)))
}
