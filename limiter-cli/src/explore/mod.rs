//! `limiter explore`: the report, live.
//!
//! The server's threads and the files' watcher post events to an exchange. The main thread takes them in order, runs
//! the study, and publishes a view, which the page is waiting for.

mod exchange;
mod server;
mod session;
mod shown;
mod source;
mod view;
mod watch;

use crate::args::ExploreArgs;
use crate::failure::Failure;
use crate::progress::Bar;
use crate::{console, run, scenarios, secret, signals};
use exchange::Exchange;
use limiter_sim::{Options, Stage, Study};
use session::Session;
use source::Source;
use std::path::Path;
use std::sync::Arc;
use std::thread;
use watch::Watch;

/// Serves until the process is stopped.
pub(crate) fn serve(args: &ExploreArgs) -> Result<(), Failure> {
    let (exchange, bar) = (Arc::new(Exchange::default()), Bar::new());
    let secret = args.study.pseudonyms.then(secret::load).transpose()?;
    let options = Options {
        charts: true,
        pseudonym_secret: secret.as_deref(),
        full_keys: args.study.full_keys,
        progress: &|stage, done, total| _ = (stage == Stage::Reading).then(|| bar.report(stage, done, total)),
        live: Some(&|| exchange.has_change()),
    };
    let file = scenario_file(args)?;
    let watch = Arc::new(Watch::new(file));
    let source = Source::new(args, file, options, &watch)?;
    bar.clear();

    // Threads keep the signals held that were when they began, so Ctrl-C cannot cut a save short.
    let address = signals::held(|| {
        let (exchange, watch) = (exchange.clone(), watch.clone());
        let address = server::start(exchange.clone());
        thread::spawn(move || watch.report_changes(&exchange));
        address
    })?;
    console::print(&format!("{address}\n"))?;
    console::tell("Exploring at that address, which only this machine can reach. Press Ctrl-C to stop.\n");
    if !args.no_open && open::that_detached(&address).is_err() {
        console::tell("note: no browser could be started, so open the address yourself\n");
    }
    Session::new(args, source, &exchange, &bar).run()
}

/// The scenario, unless the inputs are logs.
fn scenario_file(args: &ExploreArgs) -> Result<Option<&Path>, Failure> {
    let is_scenario = |path: &&Path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"));
    let file = args.inputs.iter().map(Path::new).find(is_scenario);
    if file.is_some() && args.inputs.len() > 1 {
        return Err(Failure::new("a scenario is explored by itself", "give one .toml file, or else only logs"));
    }
    if file.is_some() && !(args.fields.given().is_empty() && args.config.is_empty()) {
        let help = "put them in the scenario, or change that with --set";
        return Err(Failure::new("the options for reading a log do not go with a scenario", help));
    }
    Ok(file)
}

/// Its logs are read here, so that a wrong name ends the command.
fn first_study<'a>(args: &ExploreArgs, file: Option<&Path>, options: Options<'a>) -> Result<Study<'a>, Failure> {
    let study = match file {
        Some(file) => scenarios::study(file, &args.study.set, &[], options)?,
        None => {
            let path = scenarios::path_for(&args.inputs);
            scenarios::of_logs(&path, &args.inputs, &args.config, &args.fields, &args.study.set, options)?
        }
    };
    run::check_folder_names(std::slice::from_ref(&study))?;
    study.overview().map_err(|error| Failure::in_file(error, &study.scenario().file))?;
    Ok(study)
}
