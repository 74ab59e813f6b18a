//! A scenario's text, and edits to it that keep its comments and layout.

use super::tree;
use crate::data::limits::MAX_SCENARIO_BYTES;
use crate::error::{Error, Result, suggestion};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::Read;
use std::path::{Path, PathBuf};
use toml_edit::{DocumentMut, Item, Key, Value};

/// A scenario's text and the path that its relative paths start from.
#[derive(Clone, Debug)]
pub struct ScenarioFile {
    path: PathBuf,
    text: String,
    /// The names that [`Self::set`] was given.
    assigned: Vec<String>,
}

impl ScenarioFile {
    /// A scenario that behaves as if `text` were stored at `path`.
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        Self { path: path.into(), text: text.into(), assigned: Vec::new() }
    }

    /// Reads the file at `path`.
    pub fn read(path: &Path) -> Result<Self> {
        let mut text = String::new();
        let decode = |file| DecodeReaderBytesBuilder::new().strip_bom(true).build(file).take(MAX_SCENARIO_BYTES + 1);
        std::fs::File::open(path).and_then(|file| decode(file).read_to_string(&mut text)).map_err(|error| {
            let help = match error.kind() {
                std::io::ErrorKind::InvalidData => "save it as UTF-8; to study a log, use `limiter replay LOG`",
                _ => "check the path; `limiter new FILE` writes a scenario to start from",
            };
            Error::new(format!("cannot read {}: {error}", path.display())).help(help)
        })?;
        if text.len() as u64 > MAX_SCENARIO_BYTES {
            let error = Error::new(format!(
                "{} is over the limit of {MAX_SCENARIO_BYTES} bytes for a scenario",
                path.display()
            ));
            return Err(error.help("keep long lists of requests in a CSV file, and replay that"));
        }
        Ok(Self::new(path, text))
    }

    /// Where it is, or would be, stored.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its text, with any edits.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The file's name without its extension.
    pub fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into()
    }

    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Applies an assignment such as `bucket.capacity=10,20`, `limit=50` or `duration=1m`.
    pub fn set(&mut self, assignment: &str) -> Result<()> {
        let malformed = || Error::new(format!("cannot set `{assignment}`")).help("write it like bucket.capacity=10,20");
        let (name, value) = assignment.split_once('=').filter(|(_, value)| !value.is_empty()).ok_or_else(malformed)?;
        let keys: Vec<String> =
            Key::parse(name.trim()).map_err(|_| malformed())?.iter().map(|key| key.get().into()).collect();
        let value = value.trim();
        let path = self.full_path(keys).map_err(|error| match self.with_owner(name.trim(), value) {
            Some(meant) => error.help(format!("write NAME.FIELD=VALUE, as in --set '{meant}'")),
            None => error,
        })?;
        let is_prose = matches!(&path[..], [key] if key == "title" || key == "description");
        let is_padded = |part: &str| part.starts_with('0') && part.bytes().take_while(u8::is_ascii_digit).count() == 3;
        if !is_prose && value.split(',').skip(1).any(is_padded) {
            let error = Error::new(format!("cannot set `{assignment}`, as a comma starts another value"));
            return Err(error.help("write thousands without one, as in 1000"));
        }
        let value = if is_prose && !value.starts_with(['"', '\'']) { value.into() } else { typed(value) };
        self.check_rows(&path, &value)?;
        self.edit(|document| assign(document, &path, value).ok_or_else(malformed))?;
        // A chart shows its title and its own layout anyway.
        if !is_prose && path[0] != "chart" && !self.assigned.iter().any(|earlier| earlier == name.trim()) {
            self.assigned.push(name.trim().into());
        }
        Ok(())
    }

    /// What an assignment to a bare field would be for the first limiter or source that has it.
    fn with_owner(&self, field: &str, value: &str) -> Option<String> {
        let root = tree::parse(&self.text).ok()?;
        let owner = |table| root.get(table)?.entries().iter().find(|entry| entry.node.get(field).is_some());
        // In a source, `10..30` can be an amount.
        let sweep = owner("limiter").and(super::reader::as_sweep(value));
        let name = Key::new(&owner("limiter").or(owner("traffic"))?.key);
        Some(format!("{name}.{field}={}", sweep.as_deref().unwrap_or(value)))
    }

    /// Whether [`Self::set`] was given this name, or a longer form of it.
    pub(super) fn has_set(&self, name: &str) -> bool {
        self.assigned.iter().any(|set| set == name || set.ends_with(&format!(".{name}")))
    }

    /// What has been set, such as `bucket.capacity=10`. The values are read from the text, so they hide what it hides.
    pub fn assignments(&self) -> Vec<String> {
        self.assigned.iter().filter_map(|name| self.assignment(name)).collect()
    }

    pub(crate) fn replace_text(&mut self, text: String) {
        self.text = text;
    }

    /// Fails if a variable of named rows is set to a name that none of them has.
    fn check_rows(&self, path: &[String], value: &Value) -> Result<()> {
        let root = tree::parse(&self.text)?;
        let [table, name] = path else { return Ok(()) };
        let variable = root.get(table).filter(|_| table == "vars").and_then(|vars| vars.get(name));
        let Some(rows) = variable.filter(|node| super::vars::are_rows(node).unwrap_or(false)) else { return Ok(()) };
        let Some(stray) = row_names(value).into_iter().find(|row| rows.get(row).is_none()) else { return Ok(()) };
        let help = suggestion(&stray, rows.entries().iter().map(|row| row.key.as_str()));
        Err(Error::new(format!("`{stray}` is not a row of `{name}`")).help(help))
    }

    /// Puts the table that the first key is a name in before it.
    pub(super) fn full_path(&self, mut keys: Vec<String>) -> Result<Vec<String>> {
        let root = tree::parse(&self.text)?;
        let tables = ["vars", "traffic", "limiter", "policy"];
        let owner = tables.into_iter().find(|&table| {
            let named = root.get(table).and_then(|node| node.get(&keys[0]));
            named.is_some_and(|node| table != "policy" || super::config::is_config(node))
                && if table == "vars" { keys.len() != 2 } else { keys.len() > 1 }
        });
        let is_system =
            [&super::system::GATEWAY_FIELDS, &super::backend::FIELDS].into_iter().zip(["gateway", "backend"]);
        let is_system = is_system.into_iter().any(|(fields, table)| {
            keys[0] == table && keys.get(1).is_some_and(|key| fields.iter().any(|field| field.name == key))
        });
        let top = || super::top::FIELDS.iter().map(|field| field.name).chain(super::top::TABLES);
        match owner {
            Some(table) if !is_system => keys.insert(0, table.into()),
            _ if top().any(|name| name == keys[0]) => {}
            _ => {
                let is_variable =
                    |entry: &tree::Entry| root.get("vars").is_some_and(|all| all.get(&entry.key).is_some());
                let named = tables.into_iter().filter_map(|table| root.get(table)).flat_map(|node| node.entries());
                let named =
                    named.filter(|entry| !matches!(entry.node.value, tree::Value::List(_)) || is_variable(entry));
                let names: Vec<_> = named.map(|entry| entry.key.as_str()).collect();
                let help = match names.contains(&&*keys[0]) {
                    true => format!("`{}` is not written that way", keys[0]),
                    false => suggestion(&keys[0], names.into_iter().chain(top().map(|name| -> &str { name }))),
                };
                let error = Error::new(format!("cannot set `{}` in {}", keys.join("."), self.path.display()));
                return Err(error.help(format!("write NAME.FIELD=VALUE or VARIABLE=VALUE; {help}")));
            }
        }
        Ok(keys)
    }

    pub(crate) fn edit(&mut self, change: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<()> {
        let mut document = self.text.parse::<DocumentMut>().map_err(|error| Error::new(error.message()))?;
        change(&mut document)?;
        self.text = document.to_string();
        Ok(())
    }
}

/// A value as typed on a command line, where quotes and brackets are optional.
pub(super) fn typed(text: &str) -> Value {
    let single = |text: &str| text.trim().parse().unwrap_or_else(|_| text.trim().into());
    match text.parse() {
        Ok(value) => value,
        Err(_) if text.contains(',') => text.trim_matches(['[', ']']).split(',').map(single).collect::<Value>(),
        Err(_) => single(text),
    }
}

/// The names in a value that picks rows of a variable.
fn row_names(value: &Value) -> Vec<String> {
    match value {
        Value::Array(names) => names.iter().flat_map(row_names).collect(),
        Value::InlineTable(_) => Vec::new(),
        name => vec![name.as_str().map_or_else(|| name.to_string().trim().into(), String::from)],
    }
}

/// Sets the value at `path` and keeps any comment after it. Fails if something on the way is not a table.
/// Of a variable's named rows, it keeps those that the value names.
pub(crate) fn assign(document: &mut DocumentMut, path: &[String], mut value: Value) -> Option<()> {
    let mut item = document.as_item_mut();
    for key in path {
        if item.is_none() {
            *item = toml_edit::value(toml_edit::InlineTable::new());
        }
        item = item.as_table_like_mut()?.entry(key).or_insert(Item::None);
    }
    let is_variable = matches!(path, [table, _] if table == "vars") && !value.is_inline_table();
    if let Some(rows) =
        item.as_table_like_mut().filter(|rows| is_variable && rows.iter().any(|row| row.1.is_table_like()))
    {
        let (kept, all) = (row_names(&value), rows.iter().map(|(name, _)| name.to_owned()).collect::<Vec<_>>());
        all.iter().filter(|name| !kept.contains(name)).for_each(|name| drop(rows.remove(name)));
        return Some(());
    }
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = Item::Value(value);
    Some(())
}
