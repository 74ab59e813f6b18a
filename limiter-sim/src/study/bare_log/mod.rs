//! A study of a log that has no scenario: a grid of buckets that suits it, and one of them to start from.

mod configs;
mod grid;
mod heavy;
mod suggestion;

pub(super) use suggestion::Suggested;

use super::{Options, Study};
use crate::data::ratio::Ratio;
use crate::error::{Error, Result};
use crate::scenario::quantity::decimal_text;
use crate::scenario::{Scenario, ScenarioFile};
use grid::Grid;
use std::path::Path;

const REQUIRE: &str = "# With these lines, `limiter recommend` finds the tightest setting that meets them.\n\
                       # [require]\n# keys_throttled = \"<= 1%\"\n";

pub(super) fn study<'a>(
    path: &Path,
    logs: &[String],
    fields: &[(&str, &str)],
    assignments: &[String],
    options: Options<'a>,
) -> Result<Study<'a>> {
    let on_grid = |grid: &Grid| scenario(path, text(logs, fields, grid), assignments);
    let sized = || {
        let probe = Study::new(on_grid(&Grid { capacities: vec![1], rates: vec![1.into()] })?, options)?;
        let setting = &probe.settings[0];
        let Some(bucket) = probe.scenario.system(setting)?.limiters.first().cloned() else { return Ok(probe) };
        let mut grid = Grid::around(&*probe.first_trace(setting)?, &bucket);
        let suggested = Suggested::find(&probe, setting, &bucket)?;
        suggested.iter().for_each(|suggested| grid.include(suggested.capacity, suggested.per_second));
        Ok(Study { suggested, ..probe.with_limiter_values_of(on_grid(&grid)?)? })
    };
    sized().map_err(without_span)
}

pub(super) fn with_configs<'a>(
    path: &Path,
    configs: &[String],
    logs: &[String],
    fields: &[(&str, &str)],
    assignments: &[String],
    options: Options<'a>,
) -> Result<Study<'a>> {
    let policies = configs::policies(path.parent().unwrap_or(Path::new("")), configs, logs)?;
    let name = Path::new(&configs[0]).file_name().unwrap_or_default().to_string_lossy();
    let (title, traffic) = title_and_traffic(&format!("The limits of {name}"), logs, fields);
    let text = format!("{title}baseline = \"today\"\n{traffic}{policies}\n{REQUIRE}");
    let study = scenario(path, text, assignments).and_then(|scenario| Study::new(scenario, options));
    // The logs are read here, where an error need not point into the text.
    let read = |study: Study<'a>| study.first_trace(&study.settings[0]).map(drop).map(|()| study);
    study.and_then(read).map_err(without_span)
}

fn scenario(path: &Path, text: String, assignments: &[String]) -> Result<Scenario> {
    let mut file = ScenarioFile::new(path, text);
    assignments.iter().try_for_each(|assignment| file.set(assignment))?;
    Scenario::parse(&file)
}

/// The text is not the user's, so an error points nowhere in it.
fn without_span(error: Error) -> Error {
    Error { span: None, ..error }
}

fn title_and_traffic(subject: &str, logs: &[String], fields: &[(&str, &str)]) -> (String, String) {
    let quoted = |text: &str| toml_edit::Value::from(text).to_string();
    let files = if let [log] = logs { quoted(log) } else { logs.iter().collect::<toml_edit::Value>().to_string() };
    let fields: String = fields.iter().map(|(name, value)| format!("{name} = {}\n", quoted(value))).collect();
    let name = Path::new(&logs[0]).file_name().unwrap_or_default().to_string_lossy();
    let name = if name == "-" { "standard input" } else { &name };
    let title = quoted(&format!("{subject} on {name}{}", if logs.len() > 1 { " and more" } else { "" }));
    (format!("title = {title}\n"), format!("\n[traffic.log]\npattern = \"replay\"\nfile = {files}\n{fields}\n"))
}

fn text(logs: &[String], fields: &[(&str, &str)], grid: &Grid) -> String {
    let (title, traffic) = title_and_traffic("Token buckets", logs, fields);
    let capacities = grid.capacities.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
    let rate = |&rate: &Ratio| Some(format!("\"{}/s\"", decimal_text(rate)?));
    let rates = grid.rates.iter().filter_map(rate).collect::<Vec<_>>().join(", ");
    format!(
        "{title}{traffic}\
         # A list is a sweep. This grid goes from refusing much of the log to refusing none of it.\n\
         [limiter.bucket]\nalgorithm = \"token-bucket\"\ncapacity = [{capacities}]\nrefill_rate = [{rates}]\n\n{REQUIRE}"
    )
}
