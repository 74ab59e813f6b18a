//! Results as one JSON object.

use crate::finding::finding;
use crate::outcome::Outcome;
use crate::tables::{self, Cell, Table};
use crate::text::is_unprintable;
use limiter_sim::{Conclusion, LogCheck, Recommendation, Results, Scenario, Setting};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use std::cell::RefCell;
use std::io::{self, Write};

/// Writes the finding and every table, on one line. Numbers have the digits and units of the CSV tables.
pub fn write_json(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let scenario = &results.scenario;
    let mut serializer = serde_json::Serializer::with_formatter(&mut *out, Inert);
    let mut object = serializer.serialize_map(None)?;
    object.serialize_entry("name", &scenario.file.name())?;
    object.serialize_entry("title", &scenario.title)?;
    object.serialize_entry("peak_window", &Cell::number(scenario.peak_window.decimal_seconds()))?;
    object.serialize_entry("finding", &finding(results).sentences())?;
    object.serialize_entry("notes", &results.notes)?;
    object.serialize_entry("traps", &results.traps)?;
    object.serialize_entry("requirements", &results.conclusion.as_ref().map(|end| requirements(results, end)))?;
    object
        .serialize_entry("recommendation", &results.recommendation.as_ref().map(|own| recommendation(results, own)))?;
    object.serialize_entry("log_check", &results.worst_log_check().map(|check| log_check(results, check)))?;
    let suggestion = results
        .suggestion
        .as_ref()
        .map(|own| json!({ "pick": choice(scenario, &results.rows[own.row].setting), "heavy": own.heavy }));
    object.serialize_entry("suggestion", &suggestion)?;
    for (name, table) in tables::all(results) {
        object.serialize_entry(name, &Rows(RefCell::new(table)))?;
    }
    object.end()?;
    writeln!(out)
}

fn log_check(results: &Results, check: &LogCheck) -> Value {
    let LogCheck { row, logged, simulated, low, high, agreed } = *check;
    let workload = &results.scenario.workloads[results.rows[row].setting.workload].name;
    json!({
        "workload": results.scenario.has_workloads().then_some(workload),
        "logged": logged,
        "simulated": simulated,
        "low": low,
        "high": high,
        "agreed": agreed,
        "reproduced": check.is_reproduced(),
    })
}

/// Whether anything passes, and how the tightest choice that does, or else the nearest, stands to each requirement.
fn requirements(results: &Results, conclusion: &Conclusion) -> Value {
    let (passing, misses) = match conclusion {
        Conclusion::Met { choices } => (choices.len(), &[][..]),
        Conclusion::Missed(misses) => (0, &misses[..]),
    };
    let (scenario, decisive) = (&results.scenario, Outcome::decisive(results));
    let verdicts = decisive.map(Outcome::worst_verdicts).unwrap_or_default();
    let checks = scenario.requirements.iter().enumerate().map(|(index, requirement)| {
        let verdict = verdicts.get(index).copied().flatten();
        let culprit = misses.iter().find(|miss| miss.requirement == index).and_then(|miss| miss.culprit.as_ref());
        json!({
            "requirement": requirement.to_string(),
            "bound": requirement.bound(),
            "unit": requirement.suffix(),
            "worst": verdict.and_then(|verdict| verdict.value),
            "met": verdict.map(|verdict| verdict.met),
            "culprit": culprit.map(|(source, share)| json!({ "source": source, "share": share })),
        })
    });
    let decisive = decisive.map(|row| choice(scenario, row.setting()));
    let (tightest, nearest) = if passing > 0 { (decisive, None) } else { (None, decisive) };
    let checks: Value = checks.collect();
    json!({ "met": passing > 0, "passing": passing, "tightest": tightest, "nearest": nearest, "checks": checks })
}

fn recommendation(results: &Results, recommendation: &Recommendation) -> Value {
    let of_row = |&row: &usize| choice(&results.scenario, &results.rows[row].setting);
    let pick = if let Some(Conclusion::Met { choices }) = &results.conclusion { choices.first() } else { None };
    json!({
        "pick": pick.map(of_row),
        "simulated": recommendation.simulated,
        "fresh_seeds": results.fresh_seeds,
    "headroom": recommendation.headroom,
        "loosened_from": recommendation.loosened_from.as_ref().map(|(setting, _)| choice(&results.scenario, setting)),
        "frontier": recommendation.frontier.iter().map(of_row).collect::<Value>(),
    })
}

/// A setting's policy, its swept values as the summary has them, and each limiter in full.
fn choice(scenario: &Scenario, setting: &Setting) -> Value {
    let choice = scenario.choice(setting);
    let cells =
        scenario.axes.iter().zip(tables::axis_cells(scenario, &choice)).filter(|(_, cell)| *cell != Cell::Empty);
    let values: Map<_, _> = cells.map(|(axis, cell)| (axis.name.clone(), json!(cell))).collect();
    let limiters: Map<_, _> =
        scenario.describe(setting).into_iter().map(|(name, all)| (name.into(), all.into())).collect();
    let (policy, label) = (&scenario.policies[choice.policy].name, scenario.label(&choice));
    json!({ "policy": policy, "setting": label, "values": values, "limiters": limiters })
}

/// A table as an array of objects. Its rows are made as they are written, which uses them up.
struct Rows<'a>(RefCell<Table<'a>>);

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Table { columns, rows } = &mut *self.0.borrow_mut();
        serializer.collect_seq(rows.map(|cells| Record(columns, cells)))
    }
}

struct Record<'a>(&'a [String], Vec<Cell>);

impl Serialize for Record<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().zip(&self.1))
    }
}

impl Serialize for Cell {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Empty => serializer.serialize_none(),
            Self::Text(text) => text.serialize(serializer),
            // The digits go out as they are, since a float would round a big count. JSON has no infinity.
            Self::Number(plain) => serde_json::from_str::<&RawValue>(plain).ok().serialize(serializer),
            Self::Flag(flag) => flag.serialize(serializer),
        }
    }
}

/// Also escapes the control characters that JSON allows, since the text may go to a terminal.
struct Inert;

impl serde_json::ser::Formatter for Inert {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, text: &str) -> io::Result<()> {
        if !text.contains(is_unprintable) {
            return out.write_all(text.as_bytes());
        }
        text.chars()
            .try_for_each(|c| if is_unprintable(c) { write!(out, "\\u{:04x}", c as u32) } else { write!(out, "{c}") })
    }
}
