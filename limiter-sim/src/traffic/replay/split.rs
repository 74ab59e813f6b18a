//! Makes several sources of one log.

use crate::data::column::Labels;
use crate::data::limits::MAX_PARTS;
use crate::data::requests::Requests;
use crate::error::{Error, ErrorKind, Result};
use crate::model::selector::Selection;
use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Split {
    /// A source for each value of a field. The `known` ones are sources even if they send nothing.
    Field { name: String, known: Vec<String> },
    /// The first selection that picks a record names its source.
    Selections(Vec<(String, Selection)>),
}

impl Split {
    /// The fields that it goes by.
    pub(crate) fn fields(&self) -> Vec<&str> {
        match self {
            Self::Field { name, .. } => vec![name],
            Self::Selections(parts) => parts.iter().flat_map(|(_, selection)| selection.fields()).collect(),
        }
    }

    /// Each request's source. Those that it does not sort out keep the name of the `whole`.
    pub(super) fn sources(&self, requests: &Requests, whole: &str) -> Result<Labels> {
        match self {
            Self::Field { name, known } => by_field(requests, name, known, whole),
            Self::Selections(parts) => Ok(by_selection(requests, parts, whole)),
        }
    }
}

fn by_field(requests: &Requests, field: &str, known: &[String], whole: &str) -> Result<Labels> {
    let blank = Labels::constant("", requests.len());
    let values = requests.field(field).unwrap_or(&blank);
    let source_of = |id: usize| Some(values.names.get(id as u32)).filter(|value| !value.is_empty()).unwrap_or(whole);
    let present: fixedbitset::FixedBitSet = values.ids.iter().map(|id| id as usize).collect();
    let names: BTreeSet<_> = present.ones().map(source_of).chain(known.iter().map(String::as_str)).collect();
    if names.len() > MAX_PARTS {
        let message = format!("`{field}` has {} values, and a log can be split {MAX_PARTS} ways at most", names.len());
        let error = Error::new(message).help("name the ones that matter, as in split = { busiest = { top = 10 } }");
        return Err(error.of_kind(ErrorKind::TooLarge).about(whole, "split"));
    }
    let mut sources = Labels::default();
    names.iter().chain(names.is_empty().then_some(&whole)).for_each(|name| _ = sources.names.intern(name));
    let mut ids = vec![0; values.names.len()];
    present.ones().for_each(|id| ids[id] = sources.names.intern(source_of(id)));
    sources.ids = values.ids.iter().map(|id| u64::from(ids[id as usize])).collect();
    Ok(sources)
}

fn by_selection(requests: &Requests, parts: &[(String, Selection)], whole: &str) -> Labels {
    let mut sources = Labels::default();
    let rest = sources.names.intern(whole);
    let picks = parts.iter().map(|(name, selection)| (sources.names.intern(name), selection.select(requests).requests));
    let picks: Vec<_> = picks.collect();
    let source_of = |request| picks.iter().find(|(_, picked)| picked[request]).map_or(rest, |&(source, _)| source);
    sources.ids = (0..requests.len()).map(|request| u64::from(source_of(request))).collect();
    sources
}
