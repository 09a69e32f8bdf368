//! The flags that several commands share.

use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;

use crate::error::Result;
use crate::input::{Manifests, Variant};
use crate::parallel::Workers;
use crate::shard::Shard;

// What to change in a scenario before it runs. A doc comment would replace the command's own.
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
    /// Call it once, since it may use up standard input.
    pub(super) fn read(&self) -> Result<Variant> {
        let mut settings = self.set.clone();
        settings.extend(self.shift_phases.then(|| ("controllers.phases".into(), "seeded".into())));
        settings.extend(self.seed.map(|seed| ("seed".into(), seed.to_string())));
        Ok(Variant { manifests: Manifests::read(&self.manifests)?, settings })
    }
}

#[derive(Args)]
pub(super) struct Jobs {
    /// Simulate this many runs at once, which changes no result [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
}

impl Jobs {
    pub(super) fn workers(&self) -> Result<Workers> {
        Workers::new(self.jobs)
    }
}

#[derive(Args)]
pub(super) struct Sharding {
    /// Do only this part of the work, from 1/N to N/N, and write it as a shard file
    #[arg(long, value_name = "I/N")]
    pub(super) shard: Option<Shard>,

    /// Finish from these shard files, or the folders that hold them
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with = "shard")]
    pub(super) merge: Vec<PathBuf>,
}

pub(super) fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (path, value) =
        text.split_once('=').ok_or("write it as PATH=VALUE, such as `duration=2h`")?;
    Ok((path.to_owned(), value.to_owned()))
}
