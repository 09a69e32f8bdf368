//! `dryscale compare`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::options::{Adjustments, Force, Jobs, Seeds, assignment};
use super::{diagnose_after, print, print_report, verdict};
use crate::backtest::{self, Overlay, Recorded, Tolerance};
use crate::base::Span;
use crate::commands::compare::budget::Budget;
use crate::commands::compare::report::{self, Findings, Labels};
use crate::commands::compare::versions::{Comparison, Gate};
use crate::diagnostic::{Error, Location, Result, Text, abridged};
use crate::document::yaml::{self, Node};
use crate::document::{Field, files};
use crate::manifest::Manifests;
use crate::output::{Guard, Outputs, Staged};
use crate::scenario::{Assignment, Documents, Inputs, Variant};
use crate::telemetry::trace::{self, Recording};

const FILES: &[&str] = &["compare.json", "compare.md", report::PAGE_FILE, "plot-compare-*"];
const VERSIONS: &str = "Two versions";
const RECORDING: &str = "A recording";

/// Run two versions on the same seeds, or lay a run over recorded replica counts
#[derive(Args)]
#[command(after_help = "Examples:
  dryscale compare before.yaml after.yaml --budget cost=+5% --out results/
  helm template shop chart/ | dryscale compare peak.yaml --base main.yaml --head - --seeds 20
  dryscale compare peak.yaml --head-set ScaledObject/web/spec.minReplicaCount=4
  dryscale compare incident.yaml --recorded replicas.csv")]
pub(super) struct Arguments {
    /// One scenario for both sides, or the base's and then the head's
    #[arg(value_name = "SCENARIO", num_args = 0..=2)]
    scenarios: Vec<PathBuf>,

    #[command(flatten)]
    adjustments: Adjustments,

    #[command(flatten)]
    seeds: Seeds,

    #[command(flatten)]
    jobs: Jobs,

    /// Write compare.md, compare.json, compare.html and the plots
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,

    #[command(flatten)]
    force: Force,

    /// The base's manifests, or - for standard input; without a SCENARIO, its scenario
    #[arg(long, value_name = "PATH", help_heading = VERSIONS)]
    base: Vec<PathBuf>,

    /// The head's manifests, or - for standard input; without a SCENARIO, its scenario
    #[arg(long, value_name = "PATH", help_heading = VERSIONS)]
    head: Vec<PathBuf>,

    /// Like --set, for the base alone
    #[arg(long, value_name = "PATH=VALUE", value_parser = assignment, help_heading = VERSIONS)]
    base_set: Vec<(String, String)>,

    /// Like --set, for the head alone
    #[arg(long, value_name = "PATH=VALUE", value_parser = assignment, help_heading = VERSIONS)]
    head_set: Vec<(String, String)>,

    /// Fail if a score's mean gets worse by more than this, such as cost=+5% or web.waitP99=+2s
    #[arg(long, value_name = "SCORE=CHANGE", help_heading = VERSIONS)]
    budget: Vec<Budget>,

    /// Fail if a change bears on scaling or cost and can't be simulated or priced
    #[arg(long, help_heading = VERSIONS)]
    fail_on_unsimulated: bool,

    /// Replica counts from a real cluster, in any format that a trace may have
    #[arg(long, value_name = "FILE", help_heading = RECORDING)]
    #[arg(conflicts_with_all = ["base", "head", "base_set", "head_set", "budget", "fail_on_unsimulated", "count"])]
    recorded: Option<PathBuf>,

    /// The series that was recorded [default: the only workload's desired]
    #[arg(long, value_name = "NAME", requires = "recorded", help_heading = RECORDING)]
    series: Option<String>,

    /// The file's column or series, if it has several
    #[arg(long, value_name = "NAME", requires = "recorded", help_heading = RECORDING)]
    column: Option<String>,

    /// The zone of times that name none, such as Europe/Paris [default: UTC]
    #[arg(long, value_name = "ZONE", requires = "recorded", allow_hyphen_values = true, help_heading = RECORDING)]
    timezone: Option<String>,

    /// Any other key of a trace, to read the file with, such as 'where: {zone: a}' or 'repeated: max'
    #[arg(long, value_name = "KEY: VALUE", requires = "recorded", help_heading = RECORDING)]
    read: Vec<String>,

    /// A difference of up to this many replicas is no divergence
    #[arg(long, value_name = "N", default_value_t = 0, requires = "recorded", help_heading = RECORDING)]
    tolerance: u32,

    /// A change that comes up to this much sooner or later is no divergence [default: the recording's step, and at least 5s]
    #[arg(long, value_name = "TIME", value_parser = span, requires = "recorded", help_heading = RECORDING)]
    slack: Option<Span>,
}

/// The inputs of the base or of the head.
struct Side<'a> {
    scenario: &'a Path,
    manifests: &'a [PathBuf],
    settings: &'a [(String, String)],
}

fn span(text: &str) -> Result<Span, &'static str> {
    Span::parse(text).ok_or("write it like `5s` or `1m`")
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    match &arguments.recorded {
        Some(file) => against_recording(arguments, file),
        None => two_versions(arguments),
    }
}

fn two_versions(arguments: &Arguments) -> Result<ExitCode> {
    let [base, head] = sides(arguments)?;
    // Both sides may take the same manifests, which are then read once.
    let are_shared = std::ptr::eq(base.manifests, head.manifests);
    if !are_shared {
        Manifests::check_standard_input(base.manifests.iter().chain(head.manifests))?;
    }
    let before = Manifests::read(base.manifests)?;
    let after = if are_shared { before.clone() } else { Manifests::read(head.manifests)? };
    let documents = [
        base.load(before.clone(), &arguments.adjustments)
            .map_err(|error| error.within("in the base"))?,
        head.load(after.clone(), &arguments.adjustments)
            .map_err(|error| error.within("in the head"))?,
    ];
    let workers = arguments.jobs.workers()?;
    let mut inputs = Inputs::of(base.manifests.iter().chain(head.manifests));
    for (side, documents) in [&base, &head].into_iter().zip(&documents) {
        inputs.extend(arguments.adjustments.inputs(side.scenario, documents));
    }
    let guard = guard(arguments, inputs)?;
    let gate = Gate {
        seeds: arguments.seeds.count,
        budgets: &arguments.budget,
        fails_on_gaps: arguments.fail_on_unsimulated,
    };
    let comparison = Comparison::of(documents, [before.as_ref(), after.as_ref()], gate, &workers)?;
    let labels = Labels {
        files: [&base, &head].map(|side| side.label(&[])),
        whole: [&base, &head].map(|side| side.label(side.settings)),
        flags: [arguments.adjustments.flags(), base.flags("base"), head.flags("head")].concat(),
    };
    conclude(arguments, &guard, &report::of_versions(&comparison, &labels))
}

fn sides(arguments: &Arguments) -> Result<[Side<'_>; 2]> {
    let Arguments { scenarios, base, head, base_set, head_set, .. } = arguments;
    let shared = &arguments.adjustments.manifests[..];
    let [before, after] = [base, head].map(|own| if own.is_empty() { shared } else { own });
    let are_alike = base.len() + head.len() + base_set.len() + head_set.len() == 0;
    let (scenarios, manifests) = match (&scenarios[..], &base[..], &head[..]) {
        ([], [base], [head]) => ([base, head], [shared; 2]),
        (_, [_, ..], [_, ..]) if !scenarios.is_empty() && !shared.is_empty() => {
            let problem = "`--base` and `--head` leave no side for `--manifests`";
            return Err(Error::new(problem, "repeat them to give a side more than one path"));
        }
        ([base, head], ..) => ([base, head], [before, after]),
        ([only], ..) if !are_alike => ([only; 2], [before, after]),
        ([only], ..) if !shared.is_empty() => ([only; 2], [&[], shared]),
        _ => {
            let fix =
                "give two scenarios, or one with `--base`, `--head`, `--head-set` or `--recorded`";
            return Err(Error::new("there are not two things to compare", fix));
        }
    };
    Ok([(0, base_set), (1, head_set)].map(|(side, settings)| Side {
        scenario: scenarios[side],
        manifests: manifests[side],
        settings,
    }))
}

impl Side<'_> {
    fn load(&self, manifests: Option<Manifests>, shared: &Adjustments) -> Result<Documents> {
        let settings = [&shared.settings(), self.settings].concat();
        Variant { manifests, settings }.load(self.scenario)
    }

    fn flags(&self, side: &str) -> Vec<String> {
        let flags = self.settings.iter().map(|(path, value)| Assignment::new(path, value).flag());
        flags.map(|flag| flag.replacen("--", &format!("--{side}-"), 1)).collect()
    }

    fn label(&self, settings: &[(String, String)]) -> String {
        let manifests = self.manifests.iter().map(|path| files::name_of_path(path));
        let settings = settings.iter().map(|(path, value)| format!("{path}={value}"));
        match manifests.chain(settings).collect::<Vec<_>>().join(", ") {
            nothing if nothing.is_empty() => self.scenario.display().to_string(),
            changes => format!("{} with {changes}", self.scenario.display()),
        }
    }
}

fn against_recording(arguments: &Arguments, file: &Path) -> Result<ExitCode> {
    let [scenario] = &arguments.scenarios[..] else {
        return Err(Error::new("a recording is compared with one scenario", "name exactly one"));
    };
    let documents = arguments.adjustments.read()?.load(scenario)?;
    let (plan, warnings) = documents.compile()?;
    let series = arguments.series.clone().map_or_else(|| backtest::default_series(&plan), Ok)?;
    let recorded = Recorded::of(read_recording(arguments, file, &series)?, &plan);
    let mut inputs = arguments.adjustments.inputs(scenario, &documents);
    inputs.add([file]);
    let guard = guard(arguments, inputs)?;
    let slack = arguments.slack.unwrap_or(recorded.slack);
    let allowed = Tolerance { replicas: arguments.tolerance.into(), slack };
    let overlay = Overlay::of(&documents, (plan, warnings), series, recorded, allowed)?;
    conclude(arguments, &guard, &report::against_recording(&overlay, &file.display().to_string()))
}

fn read_recording(arguments: &Arguments, file: &Path, series: &str) -> Result<Recording> {
    let mut keys = trace_keys(arguments)?;
    let quantity = backtest::quantity_of(series);
    let read = |keys: &Node| trace::read_recording(file, &Field::root(keys), quantity);
    let recording = match read(&keys) {
        // If the file has several columns, take the one that is named after the series.
        Err(error) if !keys.has_key("column") => {
            keys.merge(&Node::map([("column", Node::plain(series))]));
            read(&keys).map_err(|_| error)
        }
        recording => recording,
    };
    let flag = "a recording takes each key as `--read 'KEY: VALUE'`";
    recording.map_err(|error| if file.is_file() { error.or_else_try(flag) } else { error })
}

/// The keys of a trace that the flags give.
fn trace_keys(arguments: &Arguments) -> Result<Node> {
    let flags = [("column", &arguments.column), ("timezone", &arguments.timezone)];
    let given = flags.into_iter().filter_map(|(key, it)| Some((key, Node::plain(it.as_ref()?))));
    let mut keys = Node::map(given);
    for entry in &arguments.read {
        let text = Text::argument(format!("--read {}", abridged(entry)), entry.clone());
        let map = yaml::parse(&text)?.pop().filter(|node| Field::root(node).is_map());
        keys.merge(&map.ok_or_else(|| {
            let fix = "write it like `--read 'repeated: max'`, with a space after the colon";
            Error::new("`--read` takes a key and its value", fix).at(&Location::new(&text, 0))
        })?);
    }
    Ok(keys)
}

fn guard(arguments: &Arguments, inputs: Inputs) -> Result<Guard> {
    arguments.force.guard(Outputs::default().folder(arguments.out.as_deref(), &[FILES]), inputs)
}

fn conclude(arguments: &Arguments, guard: &Guard, findings: &Findings) -> Result<ExitCode> {
    print(&findings.terminal())?;
    diagnose_after(findings.warnings);
    if let Some(folder) = &arguments.out {
        guard.commit([Staged::folder(folder, &findings.files()?)])?;
        print_report(&folder.join(report::PAGE_FILE))?;
    }
    Ok(verdict(findings.passed))
}
