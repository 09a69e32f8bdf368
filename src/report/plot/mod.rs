//! Draws a [`Figure`] as SVG or PNG. The same figure gives the same bytes on any machine.
//!
//! `layout` decides everything once, as a `scene` of plain marks. `vector` and `raster` only paint
//! those marks, so the two formats cannot drift apart.

mod bands;
mod coverage;
mod figure;
mod lanes;
mod layout;
mod legend;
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

pub(crate) use figure::{Band, BandRole, Figure, Lane, Line, LineRole, Panel, Shape, Unit};

/// Why a figure was not drawn. Odd values and odd text are never a reason.
#[derive(Debug, thiserror::Error)]
pub(crate) enum DrawError {
    #[error("the plot has {count} {what}, and the limit is {limit}")]
    TooMany { what: &'static str, count: usize, limit: usize },
    #[error("cannot draw the plot: {0}")]
    Backend(String),
}

impl DrawError {
    fn backend(error: impl std::error::Error) -> Self {
        Self::Backend(error.to_string())
    }
}

/// An opaque picture that stands alone or inline in HTML: it has no ids, styles or links.
pub(crate) fn svg(figure: &Figure) -> Result<String, DrawError> {
    vector::paint(&layout::scene(figure)?)
}

/// The same picture as [`svg`], at twice its nominal size.
pub(crate) fn png(figure: &Figure) -> Result<Vec<u8>, DrawError> {
    raster::paint(&layout::scene(figure)?)
}
