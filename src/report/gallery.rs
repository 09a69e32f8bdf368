//! The plots of one report, each under a file name of its own.

use std::collections::BTreeSet;

use super::plot::{self, Figure};
use super::{File, file_safe};
use crate::error::Result;

#[derive(Default)]
pub(super) struct Gallery {
    pub(super) files: Vec<File>,
    stems: Stems,
}

impl Gallery {
    /// Draws the figure in both formats, and returns their files' stem and the SVG.
    pub(super) fn add(&mut self, name: &str, figure: &Figure) -> Result<(String, String)> {
        let stem = format!("plot-{}", self.stems.claim(name));
        let (svg, png) = plot::both(figure)?;
        self.files.push(File { name: format!("{stem}.png"), bytes: png });
        self.files.push(File { name: format!("{stem}.svg"), bytes: svg.clone().into_bytes() });
        Ok((stem, svg))
    }
}

/// Names for files or folders that lie side by side.
#[derive(Default)]
pub(crate) struct Stems(BTreeSet<String>);

impl Stems {
    /// A safe form of `name` that nothing has claimed yet.
    pub(crate) fn claim(&mut self, name: &str) -> String {
        let base = file_safe(name);
        let mut candidates =
            std::iter::once(base.clone()).chain((2..).map(|number| format!("{base}-{number}")));
        // Some file systems ignore case.
        candidates.find(|stem| self.0.insert(stem.to_lowercase())).unwrap_or_default()
    }
}
