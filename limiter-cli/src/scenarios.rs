//! From paths on the command line to checked studies.

use crate::args::LogArgs;
use crate::failure::Failure;
use limiter_sim::{Options, Scenario, ScenarioFile, Study};
use std::path::{Path, PathBuf};

/// The scenario files that `paths` name, each once.
pub(crate) fn find(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let mut files = Vec::new();
    for path in paths {
        files.extend(if path.is_dir() { in_folder(path)? } else { vec![path.clone()] });
    }
    let mut seen = std::collections::HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    Ok(files)
}

fn in_folder(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let entries =
        folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>());
    let mut files = entries
        .map_err(|error| Failure::new(format!("cannot read {}: {error}", folder.display()), "check its permissions"))?;
    let is_hidden = |file: &Path| file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    files.retain(|file| {
        file.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml")) && !file.is_dir() && !is_hidden(file)
    });
    if files.is_empty() {
        return Err(Failure::new(
            format!("{} has no .toml files", folder.display()),
            "`limiter new FILE` writes a scenario to start from",
        ));
    }
    files.sort();
    Ok(files)
}

/// The study that `replay` runs, as if its scenario were stored at `path`.
pub(crate) fn of_logs<'a>(
    path: &Path,
    logs: &[String],
    configs: &[String],
    fields: &LogArgs,
    assignments: &[String],
    options: Options<'a>,
) -> Result<Study<'a>, Failure> {
    Ok(match configs {
        [] => Study::of_logs(path, logs, &fields.given(), assignments, options),
        _ => Study::of_configs(path, configs, logs, &fields.given(), assignments, options),
    }?)
}

/// Where the scenario of logs would be, which gives their results a name.
pub(crate) fn path_for(logs: &[String]) -> PathBuf {
    let name =
        Path::new(&logs[0]).file_prefix().unwrap_or_default().to_string_lossy().replace(['*', '?', '[', ']'], "");
    let name = Some(name.trim_matches(['-', '.'])).filter(|name| !name.is_empty()).unwrap_or("replay");
    format!("{name}.toml").into()
}

pub(crate) fn assigned(mut file: ScenarioFile, assignments: &[String]) -> Result<ScenarioFile, Failure> {
    for assignment in assignments {
        file.set(assignment).map_err(|error| Failure::in_file(error, &file))?;
    }
    Ok(file)
}

/// A study of `file`, or of some `policies` in it, which keeps what an `earlier` one has read.
pub(crate) fn revised<'a>(earlier: &Study<'a>, file: &ScenarioFile, policies: &[String]) -> Result<Study<'a>, Failure> {
    parsed(file, policies).and_then(|scenario| earlier.revised(scenario)).map_err(|error| Failure::in_file(error, file))
}

fn parsed(file: &ScenarioFile, policies: &[String]) -> Result<Scenario, limiter_sim::Error> {
    let mut scenario = Scenario::parse(file)?;
    scenario.keep_policies(policies)?;
    Ok(scenario)
}

/// Reads a scenario, applies `--set` and `--policy` to it, and checks every setting.
pub(crate) fn study<'a>(
    path: &Path,
    assignments: &[String],
    policies: &[String],
    options: Options<'a>,
) -> Result<Study<'a>, Failure> {
    let file = assigned(ScenarioFile::read(path)?, assignments)?;
    parsed(&file, policies).and_then(|scenario| Study::new(scenario, options)).map_err(|mut error| {
        if !assignments.is_empty() && error.span.is_some() {
            error.message += " (shown with --set applied)";
        }
        Failure::in_file(error, &file)
    })
}
