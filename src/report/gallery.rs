//! The plots of one report, each under a file name of its own.

use super::File;
use super::file_names::Stems;
use crate::diagnostic::Result;
use crate::plot::{self, Figure};

#[derive(Default)]
pub(crate) struct Gallery {
    pub(crate) files: Vec<File>,
    stems: Stems,
}

impl Gallery {
    /// Draws the figure in both formats, and returns their files' stem and the SVG.
    pub(crate) fn add(&mut self, name: &str, figure: &Figure) -> Result<(String, String)> {
        let stem = format!("plot-{}", self.stems.claim(name));
        let (svg, png) = plot::both(figure)?;
        self.files.extend(File::pictures(&stem, &svg, png));
        Ok((stem, svg))
    }
}
