//! The `limiter` command: arguments, progress, errors and exit codes.

mod args;
mod console;
mod create;
mod explore;
mod export;
mod failure;
mod invocation;
#[cfg(target_os = "linux")]
mod memory;
mod progress;
mod run;
mod runner;
mod scenarios;
mod secret;
mod signals;

use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use failure::Failure;
use run::Verdict;
use runner::Job;
use std::process::ExitCode;

fn main() -> ExitCode {
    #[cfg(target_os = "linux")]
    if let Some(code) = memory::delegate() {
        return code;
    }
    match execute(Cli::parse()) {
        Ok(Verdict::Done) => ExitCode::SUCCESS,
        Ok(Verdict::NothingPasses) => ExitCode::from(1),
        Err(failure) => {
            failure.print();
            ExitCode::from(2)
        }
    }
}

fn execute(Cli { command, threads }: Cli) -> Result<Verdict, Failure> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from)).use_current_thread();
    pool.build_global()
        .map_err(|error| Failure::new(format!("cannot start threads: {error}"), "ask for fewer with --threads"))?;
    match command {
        Command::Run { paths, policy, study, output } => {
            return run::scenarios(&paths, &policy, &study, &output, Job::Sweep);
        }
        Command::Recommend { file, study, output } => {
            return run::scenarios(&[file], &[], &study, &output, Job::Search);
        }
        Command::Replay { logs, config, policy, fields, study, output } => {
            return run::logs(&logs, &config, &policy, &fields, &study, &output);
        }
        Command::Explore(args) => explore::serve(&args)?,
        Command::Check { paths, study } => run::check(&paths, &study)?,
        Command::New { file, pattern, from, config, fields } => {
            create::scenario(&file, &pattern, &from, &config, &fields)?
        }
        Command::Export { file, to, policy, set, header } => {
            export::config(&file, to, policy.as_deref(), &set, &header)?
        }
        Command::Schema => console::print(&limiter_sim::json_schema())?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "limiter", &mut script);
            console::print(&String::from_utf8_lossy(&script))?;
        }
    }
    Ok(Verdict::Done)
}
