//! The wording that `test` and `compare` share for seeds and failed expectations.

use serde::Serialize;

use super::seeds::{ExpectationOverSeeds, Seeds};
use crate::diagnostic::{counted, printable};

pub(crate) const SEEDS_CHANGE_NOTHING: &str = "Nothing is random, so seeds change nothing and one ran. `--shift-phases` varies the controllers' timing.";

/// A failed expectation, ready to print.
#[derive(Serialize)]
pub(crate) struct Failure<'a> {
    pub(crate) name: &'a str,
    pub(crate) seeds: String,
    /// The harm and the faults, if a trial found the failure.
    pub(crate) story: Option<String>,
    pub(crate) message: &'a str,
    pub(crate) location: String,
    pub(crate) replay: Option<Replay>,
}

/// The command that runs a failure again.
#[derive(Serialize)]
pub(crate) struct Replay {
    pub(crate) command: String,
    /// What else the command needs.
    pub(crate) hint: Option<&'static str>,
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
            story: None,
            message: expectation.message(),
            location: expectation.location.to_string(),
            replay: None,
        }
    }

    /// The failure as lines for a terminal or a log.
    pub(crate) fn lines(&self) -> Vec<String> {
        let mut details = Vec::from_iter(self.story.clone());
        details.extend([self.message.to_owned(), format!("--> {}", self.location)]);
        if let Some(Replay { command, hint }) = &self.replay {
            details.push(format!("replay: {command}"));
            details.extend(hint.map(str::to_owned));
        }
        let heading = format!("{} ({})", self.name, self.seeds);
        let details = details.iter().map(|line| format!("  {line}"));
        std::iter::once(heading).chain(details).map(|line| printable(&line)).collect()
    }
}

pub(crate) fn seeds_text(seeds: Seeds) -> String {
    match seeds.count {
        1 => format!("seed {}", seeds.first),
        all => format!("{} from {}", counted(all, "seed"), seeds.first),
    }
}
