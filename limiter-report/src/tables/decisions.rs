//! The table of every try, which is written as the tries are decided.

use super::model::{Cell, CsvWriter};
use super::{names, naming_cells, naming_columns};
use limiter_sim::{Decided, Decision, Scenario, Setting};
use rayon::prelude::*;
use std::io::{self, Write};

/// How many tries a thread turns into text at a time.
const CHUNK: usize = 1024;

/// Writes decisions.csv, some tries at a time.
pub struct DecisionTable<'a> {
    scenario: &'a Scenario,
    out: &'a mut dyn Write,
}

impl<'a> DecisionTable<'a> {
    /// Writes the header.
    pub fn new(scenario: &'a Scenario, out: &'a mut dyn Write) -> io::Result<Self> {
        CsvWriter::with_header(&mut *out, [naming_columns(scenario), names(DECISION_COLUMNS)].concat())?.finish()?;
        Ok(Self { scenario, out })
    }

    /// Writes the next tries under one setting.
    pub fn write(&mut self, setting: &Setting, tries: &[Decided]) -> io::Result<()> {
        let (naming, cells) = (naming_cells(self.scenario, setting), decision_cells(self.scenario, setting));
        let naming: Vec<_> = naming.iter().map(Cell::to_csv).collect();
        let as_text = |tries: &[Decided]| {
            let mut text = Vec::new();
            let mut writer = CsvWriter::new(&mut text);
            tries.iter().try_for_each(|decided| writer.write_after(&naming, &cells(decided)))?;
            writer.finish().map(|()| text)
        };
        let texts: Vec<_> = tries.par_chunks(CHUNK).map(as_text).collect();
        texts.into_iter().try_for_each(|text| self.out.write_all(&text?))
    }
}

pub(crate) const DECISION_COLUMNS: [&str; 9] =
    ["time", "source", "key", "cost", "attempt", "decision", "limiter", "wait", "remaining"];

/// What gives the cells of each try under a setting.
pub(crate) fn decision_cells(scenario: &Scenario, setting: &Setting) -> impl Fn(&Decided) -> [Cell; 9] {
    let (sources, limiters) = (scenario.source_names(setting.workload), scenario.limiter_names(setting.policy));
    move |decided| {
        let (word, wait) = match decided.decision {
            Decision::Accept => ("accept", None),
            Decision::Hold(hold) => ("delay", Some(hold)),
            Decision::RetryAfter(wait) => ("reject", Some(wait)),
            Decision::Exhausted | Decision::TooLarge => ("reject", None),
        };
        [
            Cell::number(decided.time.decimal_seconds()),
            Cell::text(sources[decided.source]),
            Cell::text(&decided.key),
            decided.cost.into(),
            u64::from(decided.attempt).into(),
            Cell::text(word),
            decided.limiter.map(|limiter| Cell::text(limiters[limiter])).into(),
            wait.map(|wait| Cell::number(wait.decimal_seconds())).into(),
            decided.remaining.into(),
        ]
    }
}
