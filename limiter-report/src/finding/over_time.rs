//! When workers finish, what replicas let through beside their store, and which setting keeps a backend up.

use super::{Extremes, hurt, is_introduced};
use crate::number::{length, percent, whole};
use crate::outcome::Outcome;
use limiter_sim::words::listed;
use limiter_sim::{Metric, Results, Span};
use std::ops::Range;

const MOST_LISTED: usize = 8;
const NOTABLE_LOSS: f64 = 0.01;
/// Over fewer windows or refills than this, a limit is no rate: it may let a whole allowance through at once.
const FEWEST_REFILLS: f64 = 10.0;

pub(super) fn sentences(results: &Results, rows: &[Outcome]) -> Vec<String> {
    let workers = results.has("finished").then(|| finishing(rows));
    [workers, store(results, rows), ranking(rows)].into_iter().flatten().collect()
}

fn finishing(rows: &[Outcome]) -> String {
    let done: Vec<_> = rows.iter().copied().filter(|row| row.reading(Metric::finished()).is_some()).collect();
    // A batch that gives up on its requests is soon over.
    let time = |row: Outcome| {
        let lost = row.share(hurt::loss(row).0);
        let loss = (lost >= NOTABLE_LOSS).then(|| format!(" (with {} of all requests lost)", percent(lost)));
        length(row.number(Metric::finished())) + &loss.unwrap_or_default()
    };
    let finished = match done[..] {
        [] => return "The workers are stopped before they have sent all their requests.".into(),
        [row] if is_introduced(row) => format!("after {}", time(row)),
        [row] => format!("after {} under {}", time(row), row.name()),
        _ => match Extremes::of(&done, |row| row.number(Metric::finished())) {
            times if times.are_equal() => format!("after {}", length(times.most.value)),
            times => format!("after anything {}", times.range(time, Outcome::name)),
        },
    };
    let rest = if done.len() < rows.len() { " Under the other settings they do not finish." } else { "" };
    format!("The workers finish {finished}.{rest}")
}

/// The cost that a row lets through a second, while its store is down or while it is up.
struct Flow {
    mean: f64,
    /// Whether the mean says what the store does: that decides every request, and they never pause.
    is_telling: bool,
    /// The limit, if the traffic is over it throughout and for long enough to compare the two.
    limit: Option<f64>,
}

fn flow(row: Outcome, is_down: bool) -> Option<Flow> {
    let (store, run) = row.detail().and_then(|detail| detail.store.as_ref().zip(detail.timeline.as_ref()))?;
    let Range { start: from, end: to } = store.down;
    let counts = |number: u64| {
        let [start, end] = [number, number + 1].map(|number| Span::from_nanos(run.period.nanos() * number));
        start >= row.scenario().warmup && if is_down { from <= start && end <= to } else { end <= from || to <= start }
    };
    let sending = run.periods.iter().rposition(|period| period.sent > 0)? + 1;
    let periods: Vec<_> = (0..).zip(&run.periods[..sending]).filter(|&(number, _)| counts(number)).collect();
    let cost: f64 = periods.iter().map(|(_, period)| period.cost_released as f64).sum();
    let least_tried = periods.iter().map(|(_, period)| period.tries).min()? as f64 / run.period.seconds();
    let seconds = periods.len() as f64 * run.period.seconds();
    Some(Flow {
        mean: cost / seconds,
        is_telling: store.decides_all && least_tried > 0.0,
        limit: store.rate.filter(|&limit| least_tried >= limit && seconds >= FEWEST_REFILLS * store.refill),
    })
}

/// The highest rate for each value of `field`, or of all if that is not swept.
fn rates_by(rows: &[Outcome], field: &str, is_down: bool) -> Option<String> {
    let axes = &rows.first()?.scenario().axes;
    let value = |row: &Outcome| {
        let mut values = axes.iter().zip(&row.setting().values).filter(|(axis, _)| axis.field() == field);
        values.find_map(|(axis, value)| Some(format!(" with {field}={}", axis.values[(*value)? as usize].text)))
    };
    let mut groups: Vec<(String, Vec<Flow>)> = Vec::new();
    for (row, rate) in rows.iter().filter_map(|row| Some((row, flow(*row, is_down)?))) {
        if !rate.is_telling {
            return None;
        }
        let name = value(row).unwrap_or_default();
        match groups.iter_mut().find(|group| group.0 == name) {
            Some(group) => group.1.push(rate),
            None => groups.push((name, vec![rate])),
        }
    }
    let phrase = |(name, rates): &(String, Vec<Flow>)| {
        let most = rates.iter().max_by(|a, b| a.mean.total_cmp(&b.mean))?;
        let bound = if rates.iter().any(|rate| rate.mean < 0.95 * most.mean) { "up to " } else { "" };
        let times = |rate: &Flow| Some(rate.mean / rate.limit?).filter(|&times| times > 0.0);
        let (own, worst) = (times(most), rates.iter().filter_map(times).reduce(f64::max));
        let other =
            worst.filter(|&worst| Some(worst) != own).map(|it| format!("in another run {} of its limit", percent(it)));
        let shares = own.map(|own| format!("{} of the limit", percent(own))).into_iter().chain(other);
        let shares = shares.reduce(|own, other| format!("{own}, and {other}")).map(|shares| format!(" ({shares})"));
        Some(format!("{bound}{} a second{}{name}", whole(most.mean), shares.unwrap_or_default()))
    };
    let phrases: Vec<_> = groups.iter().filter_map(phrase).collect();
    (!phrases.is_empty()).then(|| listed(&phrases, MOST_LISTED))
}

fn store(results: &Results, all: &[Outcome]) -> Option<String> {
    let rows = &Vec::from_iter(all.iter().copied().filter(|row| row.detail().is_some()));
    let unit = if results.has("cost") { "a cost of " } else { "" };
    let up = rates_by(rows, "sync", false)
        .map(|rates| format!("With the store up, the replicas on average let through {unit}{rates}."));
    let who = if up.is_some() { "they" } else { "the replicas on average" };
    let down =
        rates_by(rows, "when_down", true).map(|rates| format!("With the store down, {who} let through {unit}{rates}."));
    let said = up.into_iter().chain(down).reduce(|up, down| format!("{up} {down}"))?;
    Some(if rows.len() < all.len() { format!("{said} That is of the charted settings only.") } else { said })
}

/// Where the backend changes or a limit moves, every setting's place matters, and not only the best and the worst.
fn ranking(rows: &[Outcome]) -> Option<String> {
    let changes = |row: &Outcome| {
        let has_limit =
            |detail: &limiter_sim::Detail| detail.timeline.as_ref().is_some_and(|run| run.has_moving_limit());
        row.detail().is_some_and(|detail| !detail.backend_changes.is_empty() || has_limit(detail))
    };
    if !(3..=MOST_LISTED).contains(&rows.len()) || !rows.iter().any(changes) {
        return None;
    }
    let mut rows = rows.to_vec();
    rows.sort_by(|a, b| b.share(Metric::served()).total_cmp(&a.share(Metric::served())));
    let shares: Vec<_> =
        rows.iter().map(|row| format!("{} under {}", percent(row.share(Metric::served())), row.name())).collect();
    Some(format!("The share of requests answered in time is {}.", listed(&shares, MOST_LISTED)))
}
