//! The plots' styles in the terms of a browser, for a page that draws a figure itself.

use plotters::style::{Color, RGBAColor};
use serde::Serialize;

use super::figure::{BandRole, Panel};
use super::scene::{DOTS_PER_PIXEL, Dash};
use super::style::{BandStyle, LineStyle};
use super::vector::hex;

#[derive(Serialize)]
pub(crate) struct LineLook {
    color: String,
    width: f64,
    dash: Option<String>,
    fill: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct BandLook {
    color: String,
    tinted: bool,
}

impl LineLook {
    pub(crate) fn in_panel(panel: &Panel, index: usize) -> Self {
        let LineStyle { pen, fill } = LineStyle::in_panel(panel, index);
        let pixels = |dots: f64| dots / f64::from(DOTS_PER_PIXEL);
        let pattern = |Dash { on, off }| format!("{} {}", pixels(on.into()), pixels(off.into()));
        Self {
            color: translucent(pen.color),
            width: pixels(pen.width.into()),
            dash: pen.dash.map(pattern),
            fill: fill.map(translucent),
        }
    }
}

impl BandLook {
    /// The style of a figure's `nth` label in this role.
    pub(crate) fn new(role: BandRole, nth: usize) -> Self {
        Self { color: hex(BandStyle::new(role, nth).ribbon), tinted: role == BandRole::Fault }
    }
}

fn translucent(color: RGBAColor) -> String {
    format!("{}{:02X}", hex(color), (color.alpha() * 255.0) as u8)
}
