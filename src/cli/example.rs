//! `dryscale example`: the shipped scenarios, for a binary that has no checkout beside it.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use include_dir::{Dir, include_dir};

use super::options::Force;
use super::{print, run};
use crate::advice::Review;
use crate::diagnostic::{Error, Result, abridged, run_command, suggestion};
use crate::output::{Outputs, Staged};
use crate::scenario::{Inputs, Variant};

static SCENARIOS: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");

/// Write a built-in scenario and its manifests into a folder, and run it
#[derive(Args)]
#[command(after_help = "Examples:
  dryscale example
  dryscale example --list
  dryscale example whole-chain --out chain")]
pub(super) struct Arguments {
    /// The example's name
    #[arg(default_value = "prometheus-outage")]
    name: String,

    /// The folder to write to [default: NAME]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,

    /// List the examples, and write nothing
    #[arg(long, conflicts_with_all = ["name", "out"])]
    list: bool,

    #[command(flatten)]
    force: Force,
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let all = || {
        let files = SCENARIOS.files();
        files.filter_map(|file| Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?)))
    };
    if arguments.list {
        for (name, yaml) in all() {
            let scenario: serde_yaml::Value =
                serde_yaml::from_str(yaml).expect("examples are YAML");
            print(&format!("{name:28}{}\n", scenario["description"].as_str().unwrap_or_default()))?;
        }
        return Ok(ExitCode::SUCCESS);
    }
    let Some((name, yaml)) = all().find(|(name, _)| *name == arguments.name) else {
        let problem = format!("there is no example named `{}`", abridged(&arguments.name));
        return Err(Error::new(problem, suggestion(&arguments.name, all().map(|(name, _)| name))));
    };
    let folder = arguments.out.clone().unwrap_or_else(|| name.into());
    let scenario = folder.join(format!("{name}.yaml"));
    let is_used = |path: &Path| yaml.contains(&path.to_string_lossy().replace('\\', "/"));
    let used = SCENARIOS.dirs().flat_map(Dir::files).filter(|file| is_used(file.path()));
    let mut files = vec![(scenario.clone(), yaml.as_bytes())];
    files.extend(used.map(|file| (folder.join(file.path()), file.contents())));

    // These files are outputs while they are unpacked, and then the inputs of the run.
    let inputs = Inputs::of(files.iter().map(|(path, _)| path));
    let guard = arguments.force.guard(&run::outputs(&folder), inputs)?;
    let unpacked = files.iter().map(|(path, bytes)| Staged::editable_file(path, bytes));
    arguments.force.guard(&Outputs::default(), Inputs::default())?.commit_or_discard(unpacked)?;

    let review = Review::run(&Variant::default().load(&scenario)?)?;
    let status = run::publish(&review, &guard, &folder, None)?;
    print(&format!("Edit it, and run it again with: {}\n", run_command(&scenario)))?;
    Ok(status)
}
