//! `dryscale schema` and `dryscale completions`.

use std::process::ExitCode;

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{Cli, print};
use crate::diagnostic::Result;
use crate::scenario;

/// Print the scenario format as JSON Schema, for editors
#[derive(Args)]
#[command(after_help = "Example:
  dryscale schema > scenario.schema.json
  Then start a scenario with: # yaml-language-server: $schema=scenario.schema.json")]
pub(super) struct Schema {}

/// Print a shell's completion script
#[derive(Args)]
#[command(after_help = "Examples:
  source <(dryscale completions bash)
  dryscale completions fish > ~/.config/fish/completions/dryscale.fish")]
pub(super) struct Completions {
    /// The shell
    shell: Shell,
}

pub(super) fn schema() -> Result<ExitCode> {
    print(&format!("{:#}\n", scenario::schema())).map(|()| ExitCode::SUCCESS)
}

pub(super) fn completions(arguments: &Completions) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "dryscale", &mut script);
    print(&String::from_utf8_lossy(&script)).map(|()| ExitCode::SUCCESS)
}
