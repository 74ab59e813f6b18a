//! The command line as a page shows it: for one scenario, with no folders or keys, and only what shapes the results.

use crate::args::Cli;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, CommandFactory, ValueHint};
use limiter_sim::ScenarioFile;

/// Results are the same bytes whatever these are.
const LEFT_OUT: [&str; 5] = ["out", "threads", "json", "no_open", "header"];

#[derive(Clone, Default)]
pub(crate) struct Invocation {
    pub subcommand: String,
    words: Vec<Word>,
    pub policies: Vec<String>,
    /// The names that `--set` gives values.
    assigned: Vec<String>,
}

#[derive(Clone)]
enum Word {
    /// As a shell takes it.
    Plain(String),
    /// The one scenario, of any number that were run.
    Scenario,
}

impl Invocation {
    /// This process's own.
    pub(crate) fn typed() -> Self {
        let mut cli = Cli::command();
        let matches = cli.get_matches_mut();
        let Some((name, matches)) = matches.subcommand() else { return Self::default() };
        let mut invocation = Self { subcommand: name.into(), ..Self::default() };
        for argument in cli.find_subcommand(name).into_iter().flat_map(clap::Command::get_arguments) {
            invocation.add_given(argument, matches);
        }
        invocation
    }

    fn add_given(&mut self, argument: &Arg, matches: &ArgMatches) {
        let id = argument.get_id().as_str();
        if LEFT_OUT.contains(&id) || matches.value_source(id) != Some(ValueSource::CommandLine) {
            return;
        }
        if id == "paths" {
            return self.words.push(Word::Scenario);
        }
        let is_path =
            matches!(argument.get_value_hint(), ValueHint::AnyPath | ValueHint::FilePath | ValueHint::DirPath);
        for value in matches.get_raw(id).into_iter().flatten().map(|value| value.to_string_lossy()) {
            let value = if is_path { limiter_sim::file_name(&value) } else { value.into() };
            match argument.get_long() {
                Some("set") => self.add_assignment(&value),
                Some("policy") => self.policies.push(value),
                Some(name) if argument.get_action().takes_values() => {
                    self.words.push(Word::Plain(option(name, &value)))
                }
                Some(name) => self.words.push(Word::Plain(format!("--{name}"))),
                None => self.words.push(Word::Plain(quoted(&value))),
            }
        }
    }

    pub(crate) fn add_assignment(&mut self, assignment: &str) {
        self.assigned.extend(assignment.split('=').next().map(String::from));
    }

    /// Assigned values are taken from `file`, the results' copy of the scenario, which is already fit to share.
    pub(crate) fn shown(&self, file: &ScenarioFile) -> String {
        let words = self.words.iter().map(|word| match word {
            Word::Plain(text) => text.clone(),
            Word::Scenario => quoted(&limiter_sim::file_name(&file.path().to_string_lossy())),
        });
        let policy = self.policies.iter().map(|policy| option("policy", policy));
        let assignments = self.assigned.iter().map(|name| file.assignment(name).unwrap_or_else(|| format!("{name}=…")));
        let words = words.chain(policy).chain(assignments.map(|assignment| option("set", &assignment)));
        format!("limiter {} {}", self.subcommand, words.collect::<Vec<_>>().join(" "))
    }
}

fn option(name: &str, value: &str) -> String {
    format!("--{name}{}{}", if value.starts_with('-') { "=" } else { " " }, quoted(value))
}

/// One word of a POSIX shell.
fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_.,/=:%+@".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
