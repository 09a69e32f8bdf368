//! `dryscale example`: the shipped scenarios, for a binary that has no checkout beside it.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use include_dir::{Dir, include_dir};

use super::{print, run};
use crate::diagnostic::{Error, Result, abridged, run_command, suggestion};
use crate::output;
use crate::scenario::Variant;

static SCENARIOS: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");

/// Write a built-in scenario and its manifests into a folder, and run it
#[derive(Args)]
#[command(after_help = "Examples:
  dryscale example
  dryscale example --list
  dryscale example whole-chain --out chain")]
pub(super) struct Arguments {
    /// Which one
    #[arg(default_value = "prometheus-outage")]
    name: String,

    /// The folder to write to [default: NAME]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Only list them
    #[arg(long, conflicts_with_all = ["name", "out"])]
    list: bool,
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let all = || {
        let files = SCENARIOS.files();
        files.filter_map(|file| Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?)))
    };
    if arguments.list {
        for (name, yaml) in all() {
            let description = yaml.lines().find_map(|line| line.strip_prefix("description: "));
            print(&format!("{name:28}{}\n", description.unwrap_or_default().trim_matches('"')))?;
        }
        return Ok(ExitCode::SUCCESS);
    }
    let Some((name, yaml)) = all().find(|(name, _)| *name == arguments.name) else {
        let problem = format!("there is no example named `{}`", abridged(&arguments.name));
        return Err(Error::new(problem, suggestion(&arguments.name, all().map(|(name, _)| name))));
    };
    let folder = arguments.out.clone().unwrap_or_else(|| name.into());
    let scenario = folder.join(format!("{name}.yaml"));
    unpack(&scenario, yaml.as_bytes())?;
    let is_used = |path: &Path| yaml.contains(&path.to_string_lossy().replace('\\', "/"));
    for file in SCENARIOS.dirs().flat_map(Dir::files).filter(|file| is_used(file.path())) {
        unpack(&folder.join(file.path()), file.contents())?;
    }
    let status = run::simulate(&Variant::default(), &scenario, Some(&folder), None)?;
    print(&format!("Edit it, and run it again with: {}\n", run_command(&scenario)))?;
    Ok(status)
}

/// Writes one file of an example, but never over a file that someone has edited.
fn unpack(path: &Path, contents: &[u8]) -> Result<()> {
    match std::fs::read(path) {
        Ok(present) if present != contents => Err(Error::new(
            format!("{} is there already, and differs from the example", path.display()),
            "choose another folder with `--out`, or use `dryscale run` on it",
        )),
        _ => output::write_file(path, contents),
    }
}
