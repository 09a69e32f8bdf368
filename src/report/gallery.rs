//! The plots of one report, each under a file name of its own.

use super::plot::{self, Figure};
use super::{File, Stems};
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
        self.files.extend(File::pictures(&stem, &svg, png));
        Ok((stem, svg))
    }
}
