//! The command line.

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, ValueHint};
use std::path::PathBuf;

/// Find out what a rate limit will do to your traffic before you deploy it.
#[derive(Parser)]
#[command(
    name = "limiter",
    version,
    after_help = "\
Examples:
  limiter new api.toml                  write a scenario to start from
  limiter run api.toml                  sweep it; tables and charts go in results/api/
  limiter replay access.log             sweep a grid of buckets over a real log
  limiter explore api.toml              turn its knobs in a browser
  limiter recommend api.toml            find the tightest setting that meets [require]
  limiter export api.toml --to nginx    print the config for it

Exit codes: 0 done; 1 no setting meets [require]; 2 bad input or any other failure."
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// How many threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run scenarios, and write their tables, charts and page
    #[command(after_help = "\
Examples:
  limiter run scenarios
  limiter run api.toml --set bucket.capacity=10,20,50 --set duration=10m
  limiter run api.toml --no-charts --json")]
    Run {
        /// Scenario files, or folders of them
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Run and judge this policy alone, even if it is the baseline; repeat it for several
        #[arg(long, value_name = "NAME")]
        policy: Vec<String>,
        #[command(flatten)]
        study: StudyArgs,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Write a commented scenario to start from; it never overwrites
    #[command(after_help = "\
Examples:
  limiter new api.toml
  limiter new cron.toml --pattern boundary-clustered
  limiter new shop.toml --from access.log --key forwarded
  limiter new shop.toml --from access.log --config nginx.conf")]
    New {
        /// The scenario file to write
        file: PathBuf,
        /// How its requests arrive
        #[arg(long, value_name = "NAME", default_value = "poisson", conflicts_with = "from")]
        #[arg(value_parser = PossibleValuesParser::new(limiter_sim::pattern_names()))]
        pattern: String,
        /// Write the scenario that `limiter replay` would run on these logs
        #[arg(long, value_name = "LOG", num_args = 1.., value_hint = ValueHint::FilePath)]
        from: Vec<String>,
        /// The nginx or HAProxy config that wrote those logs; a second is a proposed one
        #[arg(long, value_name = "FILE", requires = "from", value_hint = ValueHint::FilePath)]
        config: Vec<String>,
        #[command(flatten)]
        fields: LogArgs,
    },
    /// Validate scenarios, and show each source's requests and peak, and the number of settings
    #[command(after_help = "Example:\n  limiter check scenarios")]
    Check {
        /// Scenario files, or folders of them
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        study: StudyArgs,
    },
    /// Describe a log, and sweep token buckets that suit it or the limits of its gateway's config
    #[command(after_help = "\
Examples:
  limiter replay access.log
  limiter replay access.log --config nginx.conf
  limiter replay 'logs/access.log*' --key forwarded --pseudonyms
  limiter replay calls.csv --cost 'input_tokens + output_tokens'")]
    Replay {
        /// Logs or globs, gzipped or not; - is standard input
        #[arg(required = true, value_name = "LOG", value_hint = ValueHint::FilePath)]
        logs: Vec<String>,
        /// The nginx or HAProxy config that wrote them, to study its limits; a second is compared with it
        #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
        config: Vec<String>,
        /// Run this policy of the config alone; repeat it for several
        #[arg(long, value_name = "NAME", requires = "config")]
        policy: Vec<String>,
        #[command(flatten)]
        fields: LogArgs,
        #[command(flatten)]
        study: StudyArgs,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Serve the page of a scenario or a log on this machine, with a control for each value
    #[command(after_help = "\
Examples:
  limiter explore api.toml
  limiter explore access.log --key forwarded")]
    Explore(ExploreArgs),
    /// Find the tightest setting that meets the requirements, and write it as recommended.toml
    #[command(after_help = "Example:\n  limiter recommend api.toml")]
    Recommend {
        /// A scenario file
        file: PathBuf,
        #[command(flatten)]
        study: StudyArgs,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Print one policy as a real limiter's config or code, and say how its decisions would differ
    #[command(after_help = "\
Examples:
  limiter export api.toml --to nginx --set bucket.capacity=20 --set bucket.refill_rate=10/s
  limiter export results/api/recommended.toml --to governor > src/limits.rs
  limiter export scenarios/products.toml --to haproxy --policy haproxy")]
    Export {
        /// A scenario file
        file: PathBuf,
        /// The product; a policy that is a config needs none, and becomes a patch
        #[arg(long, value_name = "PRODUCT", ignore_case = true, value_parser = crate::export::product_parser())]
        to: Option<&'static limiter_sim::export::Product>,
        /// The policy, if there are several besides the baseline
        #[arg(long, value_name = "NAME")]
        policy: Option<String>,
        /// Pick one value of a sweep, or change one, as in bucket.capacity=20; may be repeated
        #[arg(long, value_name = "NAME=VALUE")]
        set: Vec<String>,
        /// Say which header holds a field, as in tenant=X-Tenant; may be repeated
        #[arg(long, value_name = "FIELD=HEADER")]
        header: Vec<limiter_sim::export::FieldHeader>,
    },
    /// Print the JSON Schema of scenario files, for editors
    #[command(after_help = "Example:\n  limiter schema > limiter.schema.json")]
    Schema,
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(limiter completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub(crate) struct ExploreArgs {
    /// A scenario, whose name ends in .toml, or else logs as for `replay`
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub inputs: Vec<String>,
    /// The nginx or HAProxy config that wrote the logs, to study its limits; a second is compared with it
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub config: Vec<String>,
    /// Print the address, and start no browser
    #[arg(long)]
    pub no_open: bool,
    /// Each view that is saved gets a new folder in this one
    #[arg(long, value_name = "DIR", default_value = "results", value_hint = ValueHint::DirPath)]
    pub out: PathBuf,
    /// For config, the header that holds a field, as in tenant=X-Tenant; may be repeated
    #[arg(long, value_name = "FIELD=HEADER")]
    pub header: Vec<limiter_sim::export::FieldHeader>,
    #[command(flatten)]
    pub study: StudyArgs,
    #[command(flatten)]
    pub fields: LogArgs,
}

#[derive(Args)]
pub(crate) struct StudyArgs {
    /// Change or sweep a value, as in bucket.capacity=10,20 or limit=50; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    pub set: Vec<String>,
    /// Show keys as stable pseudonyms in every output; LIMITER_SECRET makes them the same on other machines
    #[arg(long)]
    pub pseudonyms: bool,
    /// Show long keys whole, though they may be credentials
    #[arg(long, conflicts_with = "pseudonyms")]
    pub full_keys: bool,
}

#[derive(Args)]
pub(crate) struct OutputArgs {
    /// Each scenario's files go in a folder of its name in this one
    #[arg(long, value_name = "DIR", default_value = "results", value_hint = ValueHint::DirPath)]
    pub out: PathBuf,
    /// Write tables only
    #[arg(long)]
    pub no_charts: bool,
    /// Write decisions.csv, and print a small run request by request
    #[arg(long)]
    pub decisions: bool,
    /// Print the results as JSON, and not as a table
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Reading the log")]
pub(crate) struct LogArgs {
    /// The field that names the client, such as ip, forwarded, user or path
    #[arg(long, value_name = "FIELD")]
    key: Option<String>,
    /// The field that holds the time
    #[arg(long, value_name = "FIELD")]
    time: Option<String>,
    /// The field that holds the cost, or several joined by +
    #[arg(long, value_name = "FIELD")]
    cost: Option<String>,
    /// The unit of a numeric time
    #[arg(long, value_name = "UNIT", value_parser = ["s", "ms", "us", "ns"])]
    time_unit: Option<String>,
    /// How to read a date such as 01/02/2024
    #[arg(long, value_name = "ORDER", value_parser = ["day-first", "month-first"])]
    date_order: Option<String>,
    /// The zone of dates that name none, and of clock times shown, such as Europe/Berlin
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<String>,
    /// The field with each request's duration, where its stamp is the end of the response
    #[arg(long, value_name = "FIELD")]
    response_time: Option<String>,
    /// An nginx log_format string; each variable is a field
    #[arg(long, value_name = "FORMAT")]
    log_format: Option<String>,
    /// A regular expression with named groups, for a format that is not built in
    #[arg(long)]
    regex: Option<String>,
}

impl LogArgs {
    /// The fields of a replay that are given.
    pub(crate) fn given(&self) -> Vec<(&str, &str)> {
        let Self { key, time, cost, time_unit, date_order, time_zone, response_time, log_format, regex } = self;
        let fields = [
            ("key", key),
            ("time", time),
            ("cost", cost),
            ("time_unit", time_unit),
            ("date_order", date_order),
            ("time_zone", time_zone),
            ("response_time", response_time),
            ("log_format", log_format),
            ("regex", regex),
        ];
        fields.into_iter().filter_map(|(name, value)| Some((name, value.as_deref()?))).collect()
    }
}
