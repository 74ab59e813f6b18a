//! The commands that run a study: `run`, `recommend`, `replay` and `check`.

use crate::args::{LogArgs, OutputArgs, StudyArgs};
use crate::failure::Failure;
use crate::progress::Bar;
use crate::runner::{Job, Runner};
use crate::{console, scenarios, secret};
use limiter_sim::{Conclusion, Options, Overview, Results, Study};
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    Done,
    NothingPasses,
}

/// Calls `work` with the options that the arguments ask for, and the bar that shows their progress.
fn with_options<T>(
    args: &StudyArgs,
    charts: bool,
    work: impl FnOnce(Options, &Bar) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let (bar, secret) = (Bar::new(), args.pseudonyms.then(secret::load).transpose()?);
    work(
        Options {
            charts,
            pseudonym_secret: secret.as_deref(),
            full_keys: args.full_keys,
            live: None,
            progress: &|stage, done, total| bar.report(stage, done, total),
        },
        &bar,
    )
}

pub(crate) fn check(paths: &[PathBuf], args: &StudyArgs) -> Result<(), Failure> {
    with_options(args, false, |options, bar| {
        for (index, path) in scenarios::find(paths)?.iter().enumerate() {
            let study = scenarios::study(path, &args.set, &[], options)?;
            console::print(if index > 0 { "\n" } else { "" })?;
            print_overview(&study, bar)?;
        }
        Ok(())
    })
}

fn print_overview(study: &Study, bar: &Bar) -> Result<Overview, Failure> {
    let overview = study.overview().map_err(|error| Failure::in_file(error, &study.scenario().file))?;
    bar.clear();
    console::print(&limiter_report::terminal_overview(study.scenario(), &overview))?;
    Ok(overview)
}

pub(crate) fn scenarios(
    paths: &[PathBuf],
    policies: &[String],
    args: &StudyArgs,
    output: &OutputArgs,
    job: Job,
) -> Result<Verdict, Failure> {
    with_options(args, !output.no_charts, |options, bar| {
        // Every scenario is checked before any is run.
        let studies =
            scenarios::find(paths)?.into_iter().map(|path| scenarios::study(&path, &args.set, policies, options));
        let studies = studies.collect::<Result<Vec<_>, _>>()?;
        check_folder_names(&studies)?;
        let is_batch = studies.len() > 1 || paths[0].is_dir();
        let mut runner = Runner::new(job, output, studies.iter().flat_map(Study::inputs).collect(), bar);
        runner.has_index |= is_batch && !output.no_charts;
        runner.keeping_index(|| run_each(&runner, studies, output.json && is_batch))
    })
}

fn run_each(runner: &Runner, studies: Vec<Study>, is_json_array: bool) -> Result<Verdict, Failure> {
    let mut verdict = Verdict::Done;
    for (number, study) in studies.into_iter().enumerate() {
        let lead = match (is_json_array, number) {
            (true, 0) => "[",
            (true, _) => ",",
            (false, 0) => "",
            (false, _) => "\n",
        };
        verdict = verdict.max(verdict_of(&runner.run(study, lead)?));
    }
    console::print(if is_json_array { "]\n" } else { "" })?;
    Ok(verdict)
}

pub(crate) fn check_folder_names(studies: &[Study]) -> Result<(), Failure> {
    // Some file systems do not tell letter case apart.
    let mut seen = std::collections::HashMap::new();
    for file in studies.iter().map(|study| &study.scenario().file) {
        if file.name().starts_with('.') || file.name().eq_ignore_ascii_case("index.html") {
            let message =
                format!("the results of {} cannot go in a folder called `{}`", file.path().display(), file.name());
            return Err(Failure::new(message, "rename the file"));
        }
        if let Some(other) = seen.insert(file.name().to_lowercase(), file.path()) {
            let message = format!("{} and {} would write to the same folder", other.display(), file.path().display());
            return Err(Failure::new(message, "rename one, or run them apart with different --out folders"));
        }
    }
    Ok(())
}

pub(crate) fn logs(
    logs: &[String],
    configs: &[String],
    policies: &[String],
    fields: &LogArgs,
    args: &StudyArgs,
    output: &OutputArgs,
) -> Result<Verdict, Failure> {
    with_options(args, !output.no_charts, |options, bar| {
        let mut study = scenarios::of_logs(&scenarios::path_for(logs), logs, configs, fields, &args.set, options)?;
        if !policies.is_empty() {
            study = scenarios::revised(&study, &study.scenario().file, policies).map_err(Failure::without_place)?;
        }
        let shown = (!output.json).then(|| print_overview(&study, bar)).transpose()?;
        let runner = Runner { shown, ..Runner::new(Job::Sweep, output, study.inputs(), bar) };
        runner.keeping_index(|| Ok(verdict_of(&runner.run(study, if output.json { "" } else { "\n" })?)))
    })
}

fn verdict_of(results: &Results) -> Verdict {
    if matches!(results.conclusion, Some(Conclusion::Missed(_))) { Verdict::NothingPasses } else { Verdict::Done }
}
