//! Draws a [`Figure`] or a [`Chart`] as SVG and PNG, with the same bytes on any machine.
//!
//! `layout` or `chart` decides everything once, as a `scene` of plain marks. `vector` and `raster`
//! only paint those marks, so the two formats cannot drift apart.

mod bands;
mod chart;
mod coverage;
mod encode;
mod figure;
mod lanes;
mod layout;
mod legend;
mod look;
mod panel;
mod raster;
mod scene;
mod style;
#[cfg(test)]
mod tests;
mod text;
mod time_axis;
mod trace;
mod value_axis;
mod vector;

use std::fmt::{self, Display};

pub(crate) use chart::{Callout, Chart, ChartBody, HeatMap, Profile, Profiles, Scatter, Standing};
pub(crate) use figure::{Band, BandRole, Figure, Lane, Line, LineRole, Panel, Shape, Unit};
pub(crate) use look::{BandLook, LineLook};

/// Why a figure was not drawn. Odd values and odd text are never a reason.
#[derive(Debug)]
pub(crate) struct DrawError(String);

impl DrawError {
    fn check(what: &str, count: usize, limit: usize) -> Result<(), Self> {
        if count > limit {
            return Err(Self(format!("the plot has {count} {what}, and the limit is {limit}")));
        }
        Ok(())
    }

    fn backend(error: impl Display) -> Self {
        Self(format!("cannot draw the plot: {error}"))
    }
}

impl Display for DrawError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// A figure as SVG, and as PNG at twice its nominal size.
///
/// The SVG is opaque and stands alone or inline in HTML: it has no ids, styles or links.
pub(crate) fn both(figure: &Figure) -> Result<(String, Vec<u8>), DrawError> {
    let scene = layout::scene(figure)?;
    Ok((vector::paint(&scene)?, raster::paint(&scene)?))
}

/// The SVG of [`both`], with its lines thinned until it takes at most `bytes`, or can lose no more.
pub(crate) fn svg_within(figure: &Figure, bytes: usize) -> Result<String, DrawError> {
    let mut svg = String::new();
    for scene in layout::ever_coarser(figure)? {
        svg = vector::paint(&scene)?;
        if svg.len() <= bytes {
            break;
        }
    }
    Ok(svg)
}

/// A chart as SVG and PNG, like those of [`both`].
pub(crate) fn chart(chart: &Chart) -> Result<(String, Vec<u8>), DrawError> {
    let scene = chart::scene(chart)?;
    Ok((vector::paint(&scene)?, raster::paint(&scene)?))
}
