//! The wording that `test` and `compare` share for seeds and failed expectations.

use serde::Serialize;

use super::seeds::{ExpectationOverSeeds, Seeds};
use crate::diagnostic::printable;

pub(crate) const SEEDS_CHANGE_NOTHING: &str = "Nothing is random, so seeds change nothing and one ran. `--shift-phases` varies the controllers' timing.";

/// A failed expectation, ready to print.
#[derive(Serialize)]
pub(crate) struct Failure<'a> {
    pub(crate) name: &'a str,
    pub(crate) seeds: String,
    pub(crate) message: &'a str,
    pub(crate) location: String,
    /// The command that runs the first failing seed again.
    pub(crate) replay: Option<String>,
}

impl<'a> Failure<'a> {
    pub(crate) fn of(check: &'a ExpectationOverSeeds, seeds: Seeds) -> Self {
        let ExpectationOverSeeds { expectation, seed, failures } = check;
        Self {
            name: expectation.name(),
            seeds: match seeds.count {
                1 => format!("seed {seed}"),
                all => format!("{failures} of {all} seeds, first on seed {seed}"),
            },
            message: expectation.message(),
            location: expectation.location.to_string(),
            replay: None,
        }
    }

    /// The failure as lines for a terminal or a log.
    pub(crate) fn lines(&self) -> Vec<String> {
        let lines = [
            format!("{} ({})", self.name, self.seeds),
            format!("  {}", self.message),
            format!("  --> {}", self.location),
        ];
        let replay = self.replay.iter().map(|command| format!("  replay: {command}"));
        lines.into_iter().chain(replay).map(|line| printable(&line)).collect()
    }
}

pub(crate) fn seeds_text(seeds: Seeds) -> String {
    match seeds.count {
        1 => format!("seed {}", seeds.first),
        all => format!("{all} seeds from {}", seeds.first),
    }
}
