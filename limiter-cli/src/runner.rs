//! Runs one study: its work, then its files, and then what is printed.

use crate::args::OutputArgs;
use crate::failure::Failure;
use crate::invocation::Invocation;
use crate::progress::Bar;
use crate::{console, signals};
use limiter_report::{DecisionTable, Folder, PageContext, printable};
use limiter_sim::{Overview, Results, ScenarioFile, Study};
use std::fs::File;
use std::path::{Path, PathBuf};

/// A run with more tries than this is not printed request by request.
const MOST_DECISIONS_PRINTED: u64 = 1000;
/// More than that, so that those printed are all at hand.
const DECISIONS_WRITTEN_AT_ONCE: usize = 1 << 14;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Job {
    Sweep,
    Search,
}

pub(crate) struct Runner<'a> {
    pub job: Job,
    pub output: &'a OutputArgs,
    /// The files that the command reads, none of which may be replaced.
    pub inputs: Vec<PathBuf>,
    /// What has been printed of the traffic already.
    pub shown: Option<Overview>,
    pub bar: &'a Bar,
    /// The command that each page names.
    pub invocation: Invocation,
    /// Whether the folder of all results has an index, or is to get one.
    pub has_index: bool,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(job: Job, output: &'a OutputArgs, inputs: Vec<PathBuf>, bar: &'a Bar) -> Self {
        let has_index = limiter_report::has_index(&output.out);
        Self { job, output, inputs, shown: None, bar, invocation: Invocation::typed(), has_index }
    }

    /// Does `work`, and then brings any index up to date with the reports, even if only some were written.
    pub(crate) fn keeping_index<T>(&self, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
        let outcome = work();
        let indexed = if self.has_index && self.output.out.is_dir() { self.write_index() } else { Ok(()) };
        outcome.and_then(|done| indexed.map(|()| done))
    }

    fn write_index(&self) -> Result<(), Failure> {
        // Runs side by side share the index, so they take turns where a folder can be locked.
        let _turn = File::open(&self.output.out).and_then(|folder| folder.lock().map(|()| folder));
        let mut folder = Folder::open(&self.output.out, &self.inputs)?;
        limiter_report::write_index(&mut folder)?;
        commit(folder, self.bar)
    }

    /// `lead` is printed just before the results.
    pub(crate) fn run(&self, mut study: Study, lead: &str) -> Result<Results, Failure> {
        let file = study.scenario().file.clone();
        let in_file = |error| Failure::in_file(error, &file);
        let path = self.output.out.join(file.name());
        let mut folder = Folder::open(&path, &self.inputs)?;
        // The scenario of `replay` is in no file, so its first log stands for it.
        if let Some(origin) = study.inputs().iter().find(|input| input.exists()) {
            folder.set_origin(origin);
        }
        let decisions = self.output.decisions.then(|| study.count_decisions()).transpose().map_err(in_file)?;
        let results = if self.job == Job::Search { study.recommend() } else { study.run() }.map_err(in_file)?;
        let tries = match decisions {
            Some(count) => write_decisions(&study, &results, &mut folder, count <= MOST_DECISIONS_PRINTED)?,
            None => String::new(),
        };
        // Its traces are most of the memory in use.
        drop(study);
        if let Some(text) = results.recommendation.as_ref().and_then(|found| found.scenario_text.as_ref()) {
            let text = ScenarioFile::new(file.path(), text).text_for(&path).map_err(in_file)?;
            folder.add("recommended.toml", |out| out.write_all(text.as_bytes()))?;
        }
        self.write(&results, &mut folder)?;
        commit(folder, self.bar)?;

        console::print(lead)?;
        self.show(&results, &path, &tries)?;
        Ok(results)
    }

    /// Writes results that are already there to the folder at `path`.
    pub(crate) fn save(&self, results: &Results, path: &Path) -> Result<(), Failure> {
        let mut folder = Folder::open(path, &self.inputs)?;
        self.write(results, &mut folder)?;
        commit(folder, self.bar)
    }

    fn write(&self, results: &Results, folder: &mut Folder) -> Result<(), Failure> {
        limiter_report::write_tables(results, folder)?;
        if !self.output.no_charts {
            let charts = limiter_report::draw_charts(results)?;
            limiter_report::write_charts(&charts, folder)?;
            let command = self.invocation.shown(&results.scenario.file);
            let context = PageContext { command: &command, has_index: self.has_index };
            limiter_report::write_page(results, &charts, &context, folder)?;
        }
        Ok(())
    }

    fn show(&self, results: &Results, folder: &Path, tries: &str) -> Result<(), Failure> {
        if self.output.json {
            return console::write(|out| limiter_report::write_json(results, out));
        }
        let start = folder.join(if self.output.no_charts { "summary.csv" } else { "report.html" });
        let written = format!("Results are in {}; start with {}.", folder.display(), start.display());
        console::print(tries)?;
        console::print(&limiter_report::terminal(results, self.shown.as_ref(), &written))
    }
}

/// Puts a folder's new files in place, and says which earlier ones were kept.
fn commit(folder: Folder, bar: &Bar) -> Result<(), Failure> {
    let kept = signals::held(|| folder.commit())?;
    bar.clear();
    for kept in kept {
        console::tell(&format!("note: {}\n", printable(&kept.to_string())));
    }
    Ok(())
}

/// Stages decisions.csv, and gives the same for a terminal if `is_small`.
fn write_decisions(study: &Study, results: &Results, folder: &mut Folder, is_small: bool) -> Result<String, Failure> {
    let (mut printed, mut rerun) = (String::new(), Ok(()));
    folder.add("decisions.csv", |out| {
        let mut table = DecisionTable::new(&results.scenario, out)?;
        for row in &results.rows {
            let (mut written, mut tries) = (Ok(()), Vec::new());
            rerun = rerun.clone().and_then(|()| {
                study.decisions(&row.setting, |decided| {
                    tries.push(decided);
                    if tries.len() == DECISIONS_WRITTEN_AT_ONCE {
                        if written.is_ok() {
                            written = table.write(&row.setting, &tries);
                        }
                        tries.clear();
                    }
                })
            });
            written.and_then(|()| table.write(&row.setting, &tries))?;
            if is_small {
                printed += &limiter_report::terminal_decisions(&results.scenario, &row.setting, &tries);
            }
        }
        Ok(())
    })?;
    rerun.map_err(|error| Failure::in_file(error, &study.scenario().file))?;
    Ok(printed)
}
