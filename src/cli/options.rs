//! The flags that several commands share.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::Args;

use crate::base::{Span, limits};
use crate::batch::{Replay, Shard, Workers, catch_interruptions, shard_files};
use crate::control::keda::Version;
use crate::control::kubernetes::Kubernetes;
use crate::diagnostic::{Result, run_command, shell_path};
use crate::document::files;
use crate::manifest::Manifests;
use crate::output::{Guard, Outputs};
use crate::repository::Config;
use crate::scaffold::Given;
use crate::scenario::{Assignment, Documents, Inputs, Variant};

// Changes to make to a scenario before it runs. A doc comment would replace the command's help.
#[derive(Args)]
pub(super) struct Adjustments {
    /// Use this seed in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Set a key of the scenario, or KIND/NAME/FIELD in a manifest; may be repeated
    #[arg(long, value_name = "PATH=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,

    /// Swap in the manifests of this file or folder, or - for standard input; may be repeated
    #[arg(long, value_name = "PATH")]
    pub(super) manifests: Vec<PathBuf>,

    /// Start each controller's timer at a point of its period that the seed picks
    #[arg(long)]
    shift_phases: bool,
}

impl Adjustments {
    /// Reads the manifests and settings. Call it only once, since it may consume standard input.
    pub(super) fn read(&self) -> Result<Variant> {
        Ok(Variant { manifests: Manifests::read(&self.manifests)?, settings: self.settings() })
    }

    pub(super) fn settings(&self) -> Vec<(String, String)> {
        let mut settings = self.set.clone();
        settings.extend(self.shift_phases.then(|| ("controllers.phases".into(), "seeded".into())));
        settings.extend(self.seed.map(|seed| ("seed".into(), seed.to_string())));
        settings
    }

    /// All that is read for a scenario, which was loaded as `documents`.
    pub(super) fn inputs(&self, scenario: &Path, documents: &Documents) -> Inputs {
        let mut inputs = Inputs::of_scenario(scenario);
        inputs.extend(documents.inputs());
        inputs.add(&self.manifests);
        inputs
    }

    /// The flags that set values, each as a shell would take it.
    pub(super) fn flags(&self) -> Vec<String> {
        let seed = self.seed.map(|seed| format!("--seed {seed}"));
        self.flags_but_seed().chain(seed).collect()
    }

    fn flags_but_seed(&self) -> impl Iterator<Item = String> {
        let set = self.set.iter().map(|(path, value)| Assignment::new(path, value).flag());
        set.chain(self.shift_phases.then(|| "--shift-phases".into()))
    }

    /// The `--manifests` flags. What came through a pipe has to come through standard input.
    pub(super) fn manifest_flags(&self) -> impl Iterator<Item = String> {
        let word = |path: &PathBuf| if is_piped(path) { "-".to_owned() } else { shell_path(path) };
        self.manifests.iter().map(move |path| format!("--manifests {}", word(path)))
    }

    /// The command that runs a scenario with these adjustments and `more`, on one seed.
    pub(super) fn replay(&self, scenario: &Path, seed: u64, more: &[Assignment]) -> Replay {
        let words = [run_command(scenario), format!("--seed {seed}")].into_iter();
        let flags = self.manifest_flags().chain(self.flags_but_seed());
        let words: Vec<_> = words.chain(flags).chain(more.iter().map(Assignment::flag)).collect();
        let hint = "The manifests came from standard input or a pipe, so pipe the same into that.";
        let has_pipe = self.manifests.iter().any(|path| is_piped(path));
        Replay { command: words.join(" "), hint: has_pipe.then_some(hint) }
    }
}

/// Whether a path stands for input that can be read only once, as `-` and `<(…)` do.
fn is_piped(path: &Path) -> bool {
    files::is_standard_input(path) || !(path.is_dir() || files::can_be_read_again(path))
}

// What the user knows of manifests that come without a scenario.
#[derive(Args)]
#[command(next_help_heading = "In place of what is assumed")]
pub(super) struct Facts {
    /// The KEDA that you run [default: the newest that accepts the manifests]
    #[arg(long, value_name = "VERSION", value_parser = simulated_version)]
    keda_version: Option<Version>,

    /// The time until a new pod is ready, such as 3m [default: 30s, or its probes' delay]
    #[arg(long, value_name = "DURATION", value_parser = span_up_to_3h)]
    startup: Option<Span>,

    /// What one pod can serve as a multiple of its target, such as 1.6 for 160 requests a second
    /// against a target of 100 [default: from its CPU or memory, or else 1.25]
    #[arg(long, value_name = "TIMES", value_parser = capacity)]
    capacity: Option<f64>,

    /// The load at the peak, as the pods that it puts on their target [default: 80% of the maximum]
    #[arg(long, value_name = "PODS", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    peak: Option<u32>,
}

impl Facts {
    /// The values that the user gave. A flag wins over the configuration.
    pub(super) fn given(&self, config: &Config, kubernetes: Kubernetes) -> Given {
        let Self { keda_version, startup, capacity, peak } = *self;
        Given {
            keda: keda_version.or(config.keda),
            kubernetes,
            startup,
            capacity,
            peak,
            ..Given::default()
        }
    }
}

pub(super) fn span_up_to_3h(text: &str) -> Result<Span, &'static str> {
    let span = Span::parse(text).filter(|span| *span <= Span::from_seconds(3 * 3_600));
    span.ok_or("write it like `45s` or `3m`, up to `3h`")
}

fn capacity(text: &str) -> Result<f64, &'static str> {
    let (number, scale) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 0.01));
    let times = number.parse().ok().map(|number: f64| number * scale);
    times.filter(|times| (0.1..=20.0).contains(times)).ok_or(
        "divide what a pod can serve by its target, and write that like `1.6` or `160%`, from 0.1 to 20",
    )
}

pub(super) fn simulated_version(text: &str) -> Result<Version, &'static str> {
    Version::simulated(text).ok_or(Version::CHOICE)
}

#[derive(Args)]
pub(super) struct Seeds {
    /// Run the scenario's seed and the N-1 after it
    #[arg(long = "seeds", value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(limits::SEEDS)))]
    pub(super) count: u32,
}

#[derive(Args)]
pub(super) struct Jobs {
    /// Use this many threads, which changes no result [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
}

impl Jobs {
    pub(super) fn workers(&self) -> Result<Workers> {
        Workers::new(self.jobs)
    }
}

#[derive(Args)]
pub(super) struct Force {
    /// Replace YAML files and patches that no earlier report lists, but never an input
    #[arg(long)]
    force: bool,
}

impl Force {
    /// Checks a command's outputs. Call it before the work starts.
    pub(super) fn guard(&self, outputs: &Outputs, inputs: Inputs) -> Result<Guard> {
        catch_interruptions();
        outputs.check(inputs, self.force)
    }
}

// The flags of a job with thousands of runs, which can be split among machines.
#[derive(Args)]
pub(super) struct LongJob {
    /// Do only this part of the work, from 1/N to N/N, and write it as a shard file
    #[arg(long, value_name = "I/N")]
    pub(super) shard: Option<Shard>,

    /// Finish from these shard files, or the folders that hold them
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with = "shard")]
    pub(super) merge: Vec<PathBuf>,

    #[command(flatten)]
    pub(super) jobs: Jobs,

    #[command(flatten)]
    pub(super) adjustments: Adjustments,

    #[command(flatten)]
    force: Force,
}

impl LongJob {
    /// Checks the outputs of the whole job, or else the one file that a shard writes in `folder`.
    pub(super) fn guard(
        &self,
        whole: &Outputs,
        folder: &Path,
        mut inputs: Inputs,
    ) -> Result<Guard> {
        inputs.add(shard_files(&self.merge)?);
        let Some(shard) = self.shard else { return self.force.guard(whole, inputs) };
        self.force.guard(Outputs::default().folder(folder, &[&[&shard.file_name()]]), inputs)
    }
}

pub(super) fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (path, value) =
        text.split_once('=').ok_or("write it as PATH=VALUE, such as `duration=2h`")?;
    Ok((path.to_owned(), value.to_owned()))
}
