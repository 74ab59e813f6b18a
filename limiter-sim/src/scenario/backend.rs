//! Reads the backend.

use super::quantity::decimal;
use super::tree::Entry;
use super::{Field, Fields, Kind, Node, Parse, Scope, SectionKind};
use crate::data::ratio::{Ratio, in_parts};
use crate::error::Result;
use crate::model::backend::{Backend, MILLION, Service, Slowdown};
use limiter_core::{MAX_SIZE, Span};
use std::ops::Range;

pub(crate) static SECTION: SectionKind = SectionKind { name: "backend", tag: "", fields: |_| Ok(FIELDS.into()) };

const WORKERS: Field =
    Field::new("workers", Kind::Whole, "How many requests are served at once. The default is no limit.");
const TIME: Field =
    Field::new("service_time", Kind::SpanAmount, "How long a request takes: an amount, `logged`, or a sum of fields.");
const QUEUE: Field =
    Field::new("queue", Kind::Whole, "How many requests may wait for a worker. The default is no limit.");
const ERRORS: Field = Field::new("errors", Kind::Sum, "The share of tries that fail, such as 30%.");
const SLOWDOWN: Field =
    Field::new("slowdown", Kind::Schedule, "What the service time is multiplied by, for each number in service.");

pub(crate) const FIELDS: &[Field] = &[
    WORKERS,
    TIME,
    QUEUE,
    ERRORS,
    SLOWDOWN,
    Field::new(
        "during",
        Kind::Periods(&[WORKERS, TIME, QUEUE, ERRORS, SLOWDOWN]),
        "Other values for parts of the run, as in { \"2m..3m\" = { workers = 8 } }.",
    ),
];

const DURING_EXAMPLE: &str = r#"{ "2m..3m" = { workers = 8, errors = "30%" } }"#;

pub(super) fn read(fields: Fields) -> Result<Backend> {
    let workers = fields.count("workers", MAX_SIZE)?;
    let blank = Service { workers, time: fields.require("service_time")?, ..Backend::instant().usual };
    let mut backend = Backend { usual: changed(blank, fields)?, during: Vec::new() };
    let Some(table) = fields.node.get("during").map(|node| fields.scope.resolve(node)).transpose()? else {
        return Ok(backend);
    };
    for entry in table.table(DURING_EXAMPLE)? {
        let span: Range<Span> = fields.scope.read(&Node::text(&entry.key, entry.place))?;
        if let Some((other, _)) =
            backend.during.iter().find(|(other, _)| other.start < span.end && span.start < other.end)
        {
            let error = entry.place.error(format!("this overlaps {}..{}", other.start, other.end));
            return Err(error.help("give the time that they share a range of its own"));
        }
        let changes = fields.scope.resolve(&entry.node)?;
        changes.table(DURING_EXAMPLE)?;
        backend.during.push((span, changed(backend.usual.clone(), Fields { node: &changes, ..fields })?));
    }
    Ok(backend)
}

fn changed(usual: Service, fields: Fields) -> Result<Service> {
    Ok(Service {
        workers: fields.size("workers")?.or(usual.workers),
        queue: fields.size("queue")?.or(usual.queue),
        time: fields.or("service_time", usual.time)?,
        errors: fields.or("errors", Share(usual.errors))?.0,
        slowdown: fields.or("slowdown", usual.slowdown)?,
    })
}

/// In parts of a [`MILLION`].
struct Share(u64);

impl Parse for Share {
    fn parse(node: &Node, _: Scope) -> Result<Self> {
        let text = node.to_string();
        let parts = match text.trim().strip_suffix('%') {
            Some(percent) => decimal(percent).map(|percent| in_parts(percent, MILLION / 100)),
            // A bare 1 could be all of them or one in a hundred.
            None => decimal(&text).filter(|share| *share < 1.into()).map(|share| in_parts(share, MILLION)),
        };
        let error =
            || node.place.error(format!("`{text}` is not a share from 0% to 100%")).help(r#"write it like "30%""#);
        parts.filter(|&parts| parts <= MILLION).map(Self).ok_or_else(error)
    }
}

impl Parse for Slowdown {
    const EXAMPLE: &'static str = "{ 1 = 1, 64 = 2, 128 = 6 }";

    fn parse(node: &Node, scope: Scope) -> Result<Self> {
        let point = |entry: &Entry| {
            let factor = in_parts(scope.read::<Ratio>(&entry.node)?, MILLION);
            Ok((scope.read(&Node::text(&entry.key, entry.place))?, factor))
        };
        let mut points: Vec<(u64, u64)> = node.table(Self::EXAMPLE)?.iter().map(point).collect::<Result<_>>()?;
        points.sort_unstable();
        Ok(Self(points))
    }
}

/// A part of the run.
impl Parse for Range<Span> {
    const EXAMPLE: &'static str = r#""20s..50s""#;

    fn parse(node: &Node, scope: Scope) -> Result<Self> {
        let Some((start, end)) = node.word().and_then(|word| word.split_once("..")) else {
            let error = node.place.error(format!("`{node}` is not a range of time"));
            return Err(error.help(format!("write it in quotes, like {}", Self::EXAMPLE)));
        };
        let time = |text: &str| Span::parse(&Node::text(text.trim(), node.place), scope);
        let span = time(start)?..time(end)?;
        if span.is_empty() {
            let error = node.place.error(format!("`{node}` does not end after it starts"));
            return Err(error.help("put the earlier time first; both count from the start of the run"));
        }
        Ok(span)
    }
}
