//! Reads a setting's traffic.

use super::patterns::Pattern;
use super::{Field, Fields, Kind, Node, Parse, Scenario, Scope, SectionKind, Setting, Value};
use crate::data::limits::MAX_KEYS;
use crate::data::ratio::{Ratio, approximate};
use crate::error::{Error, Result};
use crate::traffic::{FieldValue, Origin, Replay, Senders, Source, Split, Traffic};
use limiter_core::Span;

pub(super) static SECTION: SectionKind =
    SectionKind { name: "traffic", tag: "pattern", fields: |fields| Ok(Pattern::named_in(fields)?.all_fields()) };

/// Requests of a log that are closer than this are one burst, where something goes by bursts and nothing says.
const USUAL_BURST_GAP: Span = Span::SECOND;

pub(super) const COMMON_FIELDS: &[Field] = &[
    Field::new("pattern", Kind::Text, "How requests arrive."),
    Field::new("start", Kind::Span, "Shift the pattern to here. On a log, skip what is before."),
    Field::new("end", Kind::Span, "Cut the pattern or the log here."),
];

pub(super) const SENDER_FIELDS: &[Field] = &[
    Field::new("burst", Kind::Amount, "Each arrival is this many requests from one key."),
    Field::new("within", Kind::Span, "A burst's requests are spaced evenly over this."),
    Field::new("spread", Kind::Span, "Each arrival is late by a random time below this."),
    COST,
    Field::new("keys", Kind::Whole, "Each arrival picks one of this many keys."),
    Field::new("zipf", Kind::Number, "Key r has weight 1 / r^zipf. The default is 0."),
    EACH_KEY,
    KEY_PREFIX,
    LABELS,
];

pub(super) const WORKER_FIELDS: &[Field] = &[COST, EACH_KEY, KEY_PREFIX, LABELS];

const COST: Field = Field::new("cost", Kind::Amount, "What each request costs.");
const EACH_KEY: Field =
    Field::new("each_key", Kind::Flag, "Every key follows the pattern by itself, or every worker has its own key.");
const KEY_PREFIX: Field =
    Field::new("key_prefix", Kind::Text, "Keys are prefix-1, prefix-2 and so on. The default is the source's name.");
const LABELS: Field =
    Field::new("fields", Kind::Labels, "The requests' fields, as text or an amount: { path = \"/login\" }.");

/// What the rest of a scenario needs of its traffic.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Wanted {
    /// The fields that limiters and routes go by.
    pub fields: Vec<String>,
    /// Whether anything goes by the bursts in a log.
    pub bursts: bool,
}

pub(super) fn read(scenario: &Scenario, setting: &Setting, wanted: &Wanted) -> Result<Traffic> {
    let members = scenario.workloads[setting.workload].members.iter();
    let scope = Scope { headroom: setting.headroom.of_traffic(), ..scenario.scope(setting) };
    let sources = members.map(|&index| source(scenario, index, scope, wanted)).collect::<Result<_>>()?;
    Ok(Traffic {
        duration: scenario.duration,
        warmup: scenario.warmup,
        peak_window: scenario.peak_window,
        fields: wanted.fields.clone(),
        ..Traffic::new(sources)
    })
}

fn source(scenario: &Scenario, index: usize, scope: Scope, wanted: &Wanted) -> Result<Source> {
    let fields = scenario.sources[index].fields(scope);
    let mut origin = (Pattern::named_in(&fields)?.build)(&fields)?;
    match &mut origin {
        Origin::Replay(replay) => complete(scenario, replay, index, wanted),
        Origin::Counts(log, own) => (log.base, *own) = (scenario.file.folder().into(), senders(&fields)?),
        Origin::Generated(_, own) | Origin::Workers(_, own) => *own = senders(&fields)?,
    }
    let (start, end) = (fields.get::<Span>("start")?, fields.get("end")?);
    if end.is_some_and(|end| end <= start.unwrap_or_default()) {
        let error = fields.place("end").error("`end` is not after `start`");
        return Err(error.help("both count from the start of the run"));
    }
    Ok(Source { name: scenario.sources[index].name.clone(), origin, start, end })
}

/// Adds what a replay's own fields do not say.
fn complete(scenario: &Scenario, replay: &mut Replay, index: usize, wanted: &Wanted) {
    let (section, folder) = (&scenario.sources[index], scenario.file.folder());
    replay.log.base = folder.into();
    replay.lookup = replay.lookup.take().map(|path| folder.join(path));
    // Sources that ask for the same fields share one reading of their log.
    let named = scenario.sources.iter().flat_map(|source| &source.named_fields);
    replay.log.fields = named.map(|(name, _)| name.clone()).collect();
    replay.log.likely_formats = scenario.configs.iter().flat_map(|config| config.log_formats.clone()).collect();
    let today = scenario.today.and_then(|policy| scenario.policies[policy].config);
    if let Some(config) =
        scenario.configs.get(today.unwrap_or(0)).filter(|_| today.is_some() || scenario.today.is_none())
    {
        replay.log.refusal_statuses = config.refusal_statuses.clone();
    }
    replay.selection = section.selection.clone();
    replay.burst_gap = replay.burst_gap.or(wanted.bursts.then_some(USUAL_BURST_GAP));
    replay.split = section.split.clone();
    if let Some(Split::Field { known, .. }) = &mut replay.split {
        *known = scenario.parts[index].iter().map(|part| part.name.clone()).collect();
    }
}
pub(super) fn locate(scenario: &Scenario, setting: &Setting, error: Error) -> Error {
    let place = error.subject.as_ref().and_then(|subject| {
        let fields =
            scenario.sources.iter().find(|source| source.name == subject.source)?.fields(scenario.scope(setting));
        let written = [subject.field, "file"].into_iter().find(|field| fields.node.get(field).is_some());
        Some(fields.place(written.unwrap_or("pattern")))
    });
    place.into_iter().fold(error, Error::or_at)
}

fn senders(fields: &Fields) -> Result<Senders> {
    let usual = Senders::default();
    let given = fields.node.get("fields").map(|node| fields.scope.resolve(node)).transpose()?;
    let given = given.as_ref().map_or(Ok(&[][..]), |node| node.table(r#"fields = { path = "/login" }"#))?;
    let scope = fields.node.get("fields").map_or(fields.scope, |node| fields.scope.within(node));
    let field = |entry: &super::tree::Entry| match entry.key.to_lowercase() {
        name if matches!(&*name, "key" | "source") => Err(entry
            .place
            .error(format!("`{name}` cannot be given here"))
            .help("a source has its table's name, and its keys come from `key_prefix` and `keys`")),
        name => Ok((name, scope.read(&entry.node)?)),
    };
    Ok(Senders {
        burst: fields.or("burst", usual.burst)?,
        within: fields.or("within", usual.within)?,
        spread: fields.or("spread", usual.spread)?,
        cost: fields.or("cost", usual.cost)?,
        keys: fields.count("keys", MAX_KEYS)?.unwrap_or(usual.keys),
        zipf: fields.get::<Ratio>("zipf")?.map_or(usual.zipf, approximate),
        each_key: fields.or("each_key", usual.each_key)?,
        key_prefix: fields.get("key_prefix")?,
        fields: given.iter().map(field).collect::<Result<_>>()?,
    })
}

impl Parse for FieldValue {
    const EXAMPLE: &'static str = r#""/login""#;

    fn parse(node: &Node, scope: Scope) -> Result<Self> {
        let is_whole = |text: &str| text.trim().trim_start_matches('=').parse::<u64>().is_ok();
        match &node.value {
            Value::Flag(flag) => Ok(Self::Text(flag.to_string())),
            Value::Text(text) | Value::Number(text)
                if scope.is_moved
                    && let Ok(size) = text.parse::<u64>() =>
            {
                Ok(Self::Text(scope.traffic_size(size).to_string()))
            }
            Value::Text(text) | Value::Number(text)
                if !text.split_once("..").is_some_and(|(low, high)| is_whole(low) && is_whole(high)) =>
            {
                Ok(Self::Text(text.clone()))
            }
            _ => Parse::parse(node, scope).map(Self::Amount),
        }
    }
}
