//! Times the `limiter` command on each kind of work, as a whole process, and prints a table.
//!
//! Words on the command line pick the cases whose names contain them. `scale` measures time and memory on long logs,
//! which needs GNU time and 4 GB of disk. Under `cargo test` every case runs once, on little work.

mod cases;
mod logs;
mod peers;

use cases::Case;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

const LIMITER: &str = env!("CARGO_BIN_EXE_limiter");

fn main() {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let (requests, tries) = if std::env::args().any(|word| word == "--bench") { (1_000_000, 3) } else { (2000, 1) };
    let folder = tempfile::tempdir().unwrap();
    if words == ["scale"] {
        return scale(folder.path());
    }
    let is_wanted = |name: &str| words.is_empty() || words.iter().any(|word| name.contains(word));
    let fastest = |work: &dyn Fn()| (0..tries).map(|_| seconds(work)).fold(f64::MAX, f64::min);
    println!("| Work | Unit | ns on one thread | Gain from two |\n|---|---|--:|--:|");
    for case in cases::all(requests).into_iter().filter(|case| is_wanted(&case.name)) {
        prepare(folder.path(), &case, requests);
        let [one, two] = ["1", "2"]
            .map(|threads| fastest(&|| run(Command::new(LIMITER), folder.path(), &["--threads", threads], &case)));
        println!(
            "| {} | {} | {:.2} | {:.1}× |",
            case.name,
            case.unit,
            one * 1e9 / units(folder.path(), &case),
            one / two
        );
    }
    for (name, peer) in peers::ALL.into_iter().filter(|peer| is_wanted(peer.0)) {
        println!("| {name} | try | {:.2} | |", (0..tries).map(|_| peer(requests)).fold(f64::MAX, f64::min));
    }
}

fn seconds(work: &dyn Fn()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

fn prepare(folder: &Path, case: &Case, requests: u64) {
    std::fs::write(folder.join("case.toml"), &case.scenario).unwrap();
    if let Some(format) = case.log {
        logs::write(&folder.join("log"), format, requests);
    }
}

fn run(mut command: Command, folder: &Path, threads: &[&str], case: &Case) {
    let status = command
        .args(["run", "case.toml"])
        .args(threads)
        .args(case.options)
        .current_dir(folder)
        .stdout(Stdio::null())
        .status();
    assert_eq!(status.unwrap().code(), Some(case.exit_code), "{}", case.name);
}

/// How many tries the last run decided, or for a case that is about its traffic, how many requests that had.
fn units(folder: &Path, case: &Case) -> f64 {
    let mut table = csv::Reader::from_path(folder.join("results/case/summary.csv")).unwrap();
    let rows = table.deserialize::<std::collections::HashMap<String, String>>().map(Result::unwrap);
    let tries = rows.map(|row| row.get("attempts").unwrap_or(&row["requests"]).parse::<f64>().unwrap());
    tries.sum::<f64>() * f64::from(case.seeds)
}

fn scale(folder: &Path) {
    println!("| Requests | Seconds | Peak memory, MB | Bytes a request |\n|--:|--:|--:|--:|");
    let case = cases::scale();
    for requests in [10_000_000, 100_000_000] {
        prepare(folder, &case, requests);
        let elapsed = seconds(&|| {
            let mut timed = Command::new("time");
            timed.args(["--format=%M", "--output=kilobytes", LIMITER]);
            run(timed, folder, &[], &case);
        });
        let bytes = 1024.0 * std::fs::read_to_string(folder.join("kilobytes")).unwrap().trim().parse::<f64>().unwrap();
        println!("| {requests} | {elapsed:.1} | {:.0} | {:.1} |", bytes / 1e6, bytes / requests as f64);
    }
}
