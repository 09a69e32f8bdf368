//! `dryscale import`.

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgGroup, Args};
use jiff::Timestamp;

use super::options::{Force, simulated_version, span_up_to_3h};
use super::reading::Reading;
use super::{diagnose, print, print_path, print_report};
use crate::base::Span;
use crate::batch::Progress;
use crate::commands::import::{
    Caution, Hints, Import, Period, Remarks, Request, Scope, Versions, report,
};
use crate::control::keda;
use crate::diagnostic::{Error, Result, printable};
use crate::document::{dates, files};
use crate::output::{Outputs, Staged};
use crate::scaffold::survey::skipped_text;
use crate::scenario::Inputs;
use crate::telemetry::prometheus::{Access, Credentials, Prometheus};

const TOKEN_VARIABLE: &str = "DRYSCALE_PROMETHEUS_TOKEN";
const BASIC_VARIABLE: &str = "DRYSCALE_PROMETHEUS_BASIC_AUTH";

/// Write a scenario that repeats what your Prometheus recorded, and backtest it
#[derive(Args)]
#[command(group = ArgGroup::new("start").required(true).args(["from", "last"]))]
#[command(after_help = "Examples:
  dryscale import k8s/ --prometheus http://localhost:9090 --last 7d --out week/
  dryscale import k8s/ --prometheus http://localhost:9090 --workload checkout \\
    --from 2026-07-15T13:30Z --to 2026-07-15T15:00Z --out incident/

Credentials may also be in DRYSCALE_PROMETHEUS_TOKEN, or as USER:PASSWORD in DRYSCALE_PROMETHEUS_BASIC_AUTH.")]
pub(super) struct Arguments {
    /// Files or folders of manifests, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// The start, such as 2026-07-15T13:30Z, '2026-07-15 15:30 Europe/Paris' or Unix seconds
    #[arg(long, value_name = "TIME", value_parser = instant)]
    from: Option<Timestamp>,

    /// The end [default: now, by Prometheus' clock]
    #[arg(long, value_name = "TIME", value_parser = instant)]
    to: Option<Timestamp>,

    /// Start this long before the end, such as 7d or 90m
    #[arg(long, value_name = "DURATION", value_parser = length)]
    last: Option<Span>,

    /// The folder for scenario.yaml, its traces and the backtest
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,

    /// Import only this workload; may be repeated [default: all that an autoscaler scales]
    #[arg(long, value_name = "NAME")]
    workload: Vec<String>,

    /// The KEDA that you run [default: the one that Prometheus recorded]
    #[arg(long, value_name = "VERSION", value_parser = simulated_version)]
    keda_version: Option<keda::Version>,

    #[command(flatten)]
    reading: Reading,

    #[command(flatten)]
    force: Force,

    #[command(flatten)]
    series: Series,

    #[command(flatten)]
    server: Server,
}

// What the user knows of the series.
#[derive(Args)]
#[command(next_help_heading = "Finding the series")]
struct Series {
    /// The namespace that the workloads run in [default: the manifests', or the only one that has them]
    #[arg(long, short, value_name = "NAME")]
    namespace: Option<String>,

    /// A label that picks the cluster, in a store that holds several; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = label)]
    label: Vec<(String, String)>,

    /// The work that comes: a counter, or its rate [default: from the trigger's query, or from CPU]
    #[arg(long, value_name = "PROMQL", conflicts_with = "completed")]
    traffic: Option<String>,

    /// The work that a queue's workers complete, from which its arrivals are rebuilt
    #[arg(long, value_name = "PROMQL")]
    completed: Option<String>,

    /// The depth of that queue [default: from the trigger's query, the broker's exporter or KEDA]
    #[arg(long, value_name = "PROMQL")]
    depth: Option<String>,

    /// The histogram of latencies, for service times [default: one that counts the same requests]
    #[arg(long, value_name = "SELECTOR")]
    latency: Option<String>,
}

// These are checked only after parsing, since clap would repeat a value that holds a secret.
#[derive(Args)]
#[command(next_help_heading = "Reaching Prometheus")]
struct Server {
    /// The only address that is contacted, such as http://localhost:9090
    #[arg(long, value_name = "URL")]
    prometheus: String,

    /// A file with a bearer token
    #[arg(long, value_name = "FILE", conflicts_with = "basic_auth_file")]
    token_file: Option<PathBuf>,

    /// A file with USER:PASSWORD
    #[arg(long, value_name = "FILE")]
    basic_auth_file: Option<PathBuf>,

    /// A header to send, such as 'X-Scope-OrgID: shop' for Mimir; may be repeated
    #[arg(long, value_name = "NAME: VALUE")]
    header: Vec<String>,

    /// The certificate authorities to trust in place of the public ones, in PEM
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,

    /// The longest that one request may take. It is tried three times
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = timeout)]
    timeout: Span,
}

fn instant(text: &str) -> Result<Timestamp, &'static str> {
    // Grafana's addresses have milliseconds, and Prometheus' have seconds.
    let unix = || match text.parse::<f64>().ok()? {
        millis @ 1e12..1e13 => Timestamp::from_millisecond(millis as i64).ok(),
        seconds @ 1e9..1e10 => Timestamp::from_millisecond((seconds * 1e3) as i64).ok(),
        _ => None,
    };
    unix().or_else(|| dates::date_and_time(text)).ok_or("write it like `2026-07-15T13:30Z` or `'2026-07-15 15:30 Europe/Paris'`, or use `--last 2h`")
}

fn length(text: &str) -> Result<Span, &'static str> {
    Span::parse(text).filter(|it| *it > Span::ZERO).ok_or("write it like `7d` or `90m`")
}

fn timeout(text: &str) -> Result<Span, &'static str> {
    Some(span_up_to_3h(text)?).filter(|it| *it > Span::ZERO).ok_or("write it like `30s` or `5m`")
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text
        .split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .ok_or("write it like `cluster=prod`")?;
    Ok((name.to_owned(), value.trim_matches('"').to_owned()))
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let Arguments { paths, reading, series, server, out, from, to, last, .. } = arguments;
    let prometheus = server.client()?;
    let config = reading.config(paths)?;
    let repository = reading.repository(paths, &config)?;
    let variants = repository.variants(false);
    let secrets =
        [&server.token_file, &server.basic_auth_file, &server.ca_file].into_iter().flatten();
    let guard = arguments.force.guard(
        Outputs::default().possible_folder(out, &[report::FILES]),
        Inputs::of(paths.iter().chain(&repository.files).chain(secrets)),
    )?;
    diagnose(&(repository.omissions.text() + &Reading::other_variants(&variants)));
    let Series { namespace, label, traffic, completed, depth, latency } = series;
    let request = Request {
        manifests: &variants[0],
        kubernetes: reading.kubernetes(&config)?,
        versions: Versions {
            keda: arguments.keda_version.or(config.keda),
            kubernetes: reading.version(&config),
        },
        period: Period { from: *from, to: *to, last: *last },
        scope: Scope { namespace: namespace.clone(), labels: label.clone() },
        workloads: &arguments.workload,
        hints: Hints {
            traffic: traffic.clone(),
            completed: completed.clone(),
            depth: depth.clone(),
            latency: latency.clone(),
        },
        folder: out,
    };
    let mut import = Import {
        request: &request,
        prometheus: &prometheus,
        progress: Progress::shown(),
        remarks: Remarks::default(),
    };
    let report = import.run();
    let Import { progress, remarks, .. } = import;
    progress.finish();
    for Caution { message, fix } in &remarks.cautions {
        diagnose(&format!("warning: {}\n  fix: {}\n\n", printable(message), printable(fix)));
    }
    diagnose(&skipped_text(&remarks.skipped));
    let report = report?;
    guard.commit([Staged::folder(out, &report.files)])?;
    print(&report.text)?;
    print_path("Scenario", &out.join(report::SCENARIO_FILE))?;
    print_report(&out.join(report::PAGE_FILE))?;
    print(&format!("\n{}", report.next))?;
    Ok(ExitCode::SUCCESS)
}

impl Server {
    fn client(&self) -> Result<Prometheus> {
        let mut access = Access::new(&self.prometheus)?;
        self.credentials()?.map(|it| access.authorize(it)).transpose()?;
        self.header.iter().try_for_each(|line| access.add_header(line))?;
        self.ca_file.iter().try_for_each(|file| access.trust(file))?;
        Ok(Prometheus::new(access, self.timeout))
    }

    /// The credentials from a file, or else from the environment.
    fn credentials(&self) -> Result<Option<Credentials>> {
        let [token, basic] = match [&self.token_file, &self.basic_auth_file] {
            [None, None] => [TOKEN_VARIABLE, BASIC_VARIABLE]
                .map(|name| Ok(env::var(name).ok().filter(|it| !it.is_empty()))),
            named => named.map(|file| file.as_deref().map(files::read_text).transpose()),
        };
        match (token?, basic?) {
            (Some(_), Some(_)) => Err(Error::new(
                format!("both `{TOKEN_VARIABLE}` and `{BASIC_VARIABLE}` are set"),
                "unset one of them",
            )),
            (token, basic) => Ok(token.map(Credentials::Bearer).or(basic.map(Credentials::Basic))),
        }
    }
}
