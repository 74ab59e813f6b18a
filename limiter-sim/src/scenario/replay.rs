//! Reads the fields of the sources that come from a file.

use super::selector::{self, NamedFields};
use super::{Field, Fields, Headroom, Kind, Node, Parse, Scope, Value};
use crate::data::ratio::Ratio;
use crate::error::Result;
use crate::model::selector::Selection;
use crate::traffic::{Origin, Replay, Senders, Split};
use limiter_core::Span;
use limiter_logs::{DateOrder, LogRequest, TimeZone};
use num_traits::Zero;

const FILE: Field = Field::new("file", Kind::Files, "A path or a glob, or a list of them.");
const TIME: Field = Field::new("time", Kind::Text, "The field that holds the time.");
const TIME_UNIT: Field = Field::new("time_unit", Kind::Choice(&["s", "ms", "us", "ns"]), "The unit of a numeric time.");
const DATE_ORDER: Field =
    Field::new("date_order", Kind::Choice(&["day-first", "month-first"]), "How to read a date such as 01/02/2024.");
const TIME_ZONE: Field = Field::new("time_zone", Kind::Text, "For dates with no zone, and for clock times shown.");

pub(super) const REPLAY_FIELDS: &[Field] = &[
    FILE,
    TIME,
    TIME_UNIT,
    DATE_ORDER,
    TIME_ZONE,
    Field::new("response_time", Kind::Text, "The field with a request's duration, where the stamp is its end."),
    Field::new("refusal_status", Kind::Whole, "The status with which the log's limiter refused. The default is 429."),
    Field::new("key", Kind::Text, "The field that names the client."),
    Field::new("cost", Kind::Text, "The field that holds the cost, or several joined by +."),
    Field::new("regex", Kind::Regex, "A regular expression with named groups, for any other format."),
    Field::new("log_format", Kind::Regex, "An nginx log_format string. Each variable is a field."),
    Field::new("lookup", Kind::Text, "A CSV whose first column names a field to join on. The others become fields."),
    Field::new("split", Kind::Split, "Several sources of one log: by a field, or by a table of name = selector."),
    Field::new("spread", Kind::Span, "Each record is late by a random time below this."),
    Field::new("speed", Kind::Number, "Play the log this many times as fast."),
    Field::new("scale", Kind::Number, "This many times the clients, each behaving as one in the log does."),
    Field::new("burst_gap", Kind::Span, "A key's requests that are closer than this are one burst."),
];

pub(super) const COUNTS_FIELDS: &[Field] = &[
    FILE,
    TIME,
    TIME_UNIT,
    DATE_ORDER,
    TIME_ZONE,
    Field::new("count", Kind::Text, "The field that holds each interval's count."),
    Field::new("rate", Kind::Regex, "The field that holds requests a second, in place of a count."),
];

pub(super) fn replay(fields: &Fields) -> Result<Origin> {
    // A status is no size, so no headroom moves it.
    let status = Fields { scope: Scope { headroom: Headroom::NONE, ..fields.scope }, ..*fields };
    let log = LogRequest {
        key: fields.get("key")?,
        cost: fields.get("cost")?,
        response_time: fields.get("response_time")?,
        refusal_statuses: status.count("refusal_status", 999)?.map(|status| status as u16).into_iter().collect(),
        regex: verbatim(fields, "regex")?,
        log_format: verbatim(fields, "log_format")?,
        ..stamped_log(fields)?
    };
    let replay = Replay {
        lookup: fields.get::<String>("lookup")?.map(Into::into),
        spread: fields.get("spread")?,
        speed: factor(fields, "speed", "write 2 to play twice as fast")?,
        scale: factor(fields, "scale", "write 2 for twice the clients")?,
        burst_gap: fields.get("burst_gap")?,
        ..Replay::new(log)
    };
    Ok(Origin::Replay(replay.into()))
}

pub(super) fn counts(fields: &Fields) -> Result<Origin> {
    let (cost, rate) = (fields.get("count")?, verbatim(fields, "rate")?);
    if cost.is_some() && rate.is_some() {
        return Err(fields.place("rate").error("`count` and `rate` both say how much was sent").help("keep one"));
    }
    Ok(Origin::Counts(LogRequest { cost, rate, counts: true, ..stamped_log(fields)? }.into(), Senders::default()))
}

/// Text whose braces are its own, and never variables.
fn verbatim(fields: &Fields, name: &str) -> Result<Option<String>> {
    fields.node.get(name).map(|node| Scope::default().read(node)).transpose()
}

fn factor(fields: &Fields, name: &str, help: &str) -> Result<Ratio> {
    let factor = fields.or(name, Ratio::from(1))?;
    if factor.is_zero() || u64::try_from(*factor.denom()).is_err() {
        return Err(fields.place(name).error(format!("`{name}` must be above 0")).help(help));
    }
    Ok(factor)
}

/// The files and their times.
fn stamped_log(fields: &Fields) -> Result<LogRequest> {
    let units =
        [("s", Span::SECOND), ("ms", Span::MILLISECOND), ("us", Span::from_nanos(1000)), ("ns", Span::NANOSECOND)];
    let orders = [("day-first", DateOrder::DayFirst), ("month-first", DateOrder::MonthFirst)];
    Ok(LogRequest {
        files: fields.require("file")?,
        time: fields.get("time")?,
        time_unit: fields.choice("time_unit", &units)?,
        date_order: fields.choice("date_order", &orders)?,
        time_zone: fields.get("time_zone")?,
        ..LogRequest::default()
    })
}

impl Parse for TimeZone {
    const EXAMPLE: &'static str = r#""Europe/Berlin""#;

    fn parse(node: &Node, scope: Scope) -> Result<Self> {
        String::parse(node, scope)?.parse::<Self>().map_err(|error| node.place.error(error.to_string()))
    }
}

/// A source's `split`, which no sweep changes.
pub(super) fn split(node: &Node, named: &mut NamedFields) -> Result<Split> {
    let Value::Table(entries) = &node.value else {
        let name = node.word().map(|name| name.trim().to_lowercase()).ok_or_else(|| {
            let error = node.place.error("expected a field, or a table of names and selectors");
            error.help(r#"write it like "plan" or { bot = { agent = "*bot*" } }"#)
        })?;
        named.push((name.clone(), node.place));
        return Ok(Split::Field { name, known: Vec::new() });
    };
    let mut parts = Vec::new();
    for entry in entries {
        parts.push((
            entry.key.clone(),
            Selection { only: selector::selectors(&entry.node, named)?, except: Vec::new() },
        ));
    }
    Ok(Split::Selections(parts))
}
