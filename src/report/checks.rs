//! The words that `test` and `compare` share for seeds and failed expectations.

use serde::Serialize;

use crate::gate::trials::{Check, Seeds};
use crate::wording::printable;

pub(super) const SEEDS_CHANGE_NOTHING: &str = "Nothing is random, so seeds change nothing and one ran. `--shift-phases` varies the controllers' timing.";

#[derive(Serialize)]
pub(super) struct Failure<'a> {
    pub(super) name: &'a str,
    pub(super) seeds: String,
    pub(super) message: &'a str,
    pub(super) place: String,
    /// The command that runs that seed again.
    pub(super) replay: Option<String>,
}

impl<'a> Failure<'a> {
    pub(super) fn of(check: &'a Check, seeds: Seeds) -> Self {
        let Check { expectation, seed, failures } = check;
        Self {
            name: expectation.name(),
            seeds: match seeds.count {
                1 => format!("seed {seed}"),
                all => format!("{failures} of {all} seeds, first on seed {seed}"),
            },
            message: expectation.message(),
            place: expectation.place.to_string(),
            replay: None,
        }
    }

    /// For a terminal or a log.
    pub(super) fn lines(&self) -> Vec<String> {
        let told = [
            format!("{} ({})", self.name, self.seeds),
            format!("  {}", self.message),
            format!("  --> {}", self.place),
        ];
        let replay = self.replay.iter().map(|command| format!("  replay: {command}"));
        told.into_iter().chain(replay).map(|line| printable(&line)).collect()
    }
}

pub(super) fn seeds_text(seeds: Seeds) -> String {
    match seeds.count {
        1 => format!("seed {}", seeds.first),
        all => format!("{all} seeds from {}", seeds.first),
    }
}
