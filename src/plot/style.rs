//! Colours, pens and fonts.
//!
//! Lines are cool and trouble warm, in hues after Okabe and Ito's colour-blind-safe set. Roles
//! that coincide also differ in lightness and form, so a plot survives being printed in grey.

use std::ops::Range;

use plotters::style::{Color, RGBAColor, RGBColor};

use super::figure::{BandRole, LineRole, Panel};
use super::scene::{Dash, Pen};
use super::text::Font;

pub(super) const PAPER: RGBColor = rgb(0xFFFFFF);
pub(super) const INK: RGBColor = rgb(0x1B2430);
pub(super) const SOFT_INK: RGBColor = rgb(0x475262);
pub(super) const FAINT_INK: RGBColor = rgb(0x6F7885);
pub(super) const AXIS: RGBColor = rgb(0x9AA3AF);
pub(super) const GRID: RGBColor = rgb(0xE4E7EB);
pub(super) const PASSING: RGBColor = rgb(0x2B86CC);
pub(super) const FAILING: RGBColor = rgb(0xD04A0A);
const AMBER: RGBColor = rgb(0xFFB84D);

pub(super) const TITLE: Font = Font::bold(36);
pub(super) const SUBTITLE: Font = Font::regular(26);
pub(super) const HEADING: Font = Font::bold(26);
pub(super) const CAPTION: Font = Font::bold(22);
pub(super) const CALLOUT: Font = Font::bold(21);
pub(super) const LABEL: Font = Font::regular(24);
pub(super) const SMALL: Font = Font::regular(21);
pub(super) const RIBBON: Font = Font::bold(20);

const fn rgb(hex: u32) -> RGBColor {
    let [_, red, green, blue] = hex.to_be_bytes();
    RGBColor(red, green, blue)
}

#[derive(Clone, Copy)]
pub(super) struct LineStyle {
    pub(super) pen: Pen,
    /// The shading between the line and zero.
    pub(super) fill: Option<RGBAColor>,
}

impl LineStyle {
    /// The style of a panel's `nth` line in this role.
    pub(super) fn new(role: LineRole, nth: usize) -> Self {
        // `Actual` is a broad, pale stroke, so that `Seen` shows as its core where they agree.
        let (shades, opacity, width) = match role {
            LineRole::Asked => ([0x0B3C75, 0x8A2B62, 0x1B2430], 1.0, 4),
            LineRole::Delivered => ([0x4BA3E3, 0xCC79A7, 0x009E73], 1.0, 2),
            LineRole::Waiting => ([0xA85F00, 0x7A4A1E, 0x9E1B32], 1.0, 3),
            LineRole::Actual => ([0x1FB58F, 0x4BA3E3, 0xCC79A7], 0.45, 9),
            LineRole::Seen => ([0x06402F, 0x0B3C75, 0x8A2B62], 1.0, 3),
            LineRole::Target => ([0x5F6977, 0xA2703A, 0x8F7FC4], 0.85, 2),
            LineRole::Percentile => ([0x9E1B32, 0xC77700, 0x0B3C75], 1.0, 3),
            LineRole::Reference => ([0xE69F00, 0xCC79A7, 0x1FB58F], 0.6, 10),
        };
        let color = rgb(shades[nth % shades.len()]);
        let dash = (role == LineRole::Target).then_some(Dash { on: 9, off: 9 });
        let fill = match role {
            // The fill is pale but dense, or it would turn to mud over a fault's tint.
            LineRole::Delivered => Some(paler(color).mix(0.62)),
            // The fill is nearly opaque, or it would turn green over blue and look like a tint.
            LineRole::Waiting => Some(AMBER.mix(0.88)),
            _ => None,
        };
        Self { pen: Pen { color: color.mix(opacity), width, dash }, fill }
    }

    pub(super) fn in_panel(panel: &Panel, index: usize) -> Self {
        let role = panel.lines[index].role;
        Self::new(role, panel.lines[..index].iter().filter(|line| line.role == role).count())
    }

    /// A finer pen, for a line so busy that the usual one would blot it.
    pub(super) fn fine(mut self) -> Self {
        self.pen.width = (self.pen.width * 2 / 3).max(2);
        // Dashes on a zigzag are mere speckle.
        if self.pen.dash.take().is_some() {
            self.pen.color = self.pen.color.mix(0.45);
        }
        self
    }
}

#[derive(Clone, Copy)]
pub(super) struct BandStyle {
    pub(super) ribbon: RGBColor,
    /// The shading of the panel below the ribbon.
    pub(super) tint: Option<RGBAColor>,
    /// The pen that marks where a span starts and ends.
    pub(super) edge: Option<Pen>,
}

impl BandStyle {
    /// The style of a figure's `nth` label in this role.
    pub(super) fn new(role: BandRole, nth: usize) -> Self {
        let shades: &[u32] = match role {
            BandRole::Fault => &[0xD04A0A, 0xF0B323, 0xD873A9, 0x7A4A1E, 0x9E1B32, 0xB5B35C],
            BandRole::Fallback => &[0x5E3C99, 0xB2A5E0],
            BandRole::Failure => &[0xB00020, 0x1B2430, 0xE0607E, 0x6B0F1A],
            BandRole::Held => &[0x66707E, 0xB4BAC4],
            BandRole::Rollout => &[0x00796B],
            BandRole::Active => &[0x4BA3E3, 0x009E73],
        };
        let ribbon = rgb(shades[nth % shades.len()]);
        let tint = ribbon.mix(if is_light(ribbon) { 0.17 } else { 0.1 });
        let edge = |dash| Pen { color: ribbon.mix(0.8), width: 2, dash };
        // A fallback has no tint of its own because it nearly always lies within a fault's.
        let (tint, edge) = match role {
            BandRole::Fault => (Some(tint), None),
            BandRole::Fallback | BandRole::Rollout => {
                (None, Some(edge(Some(Dash { on: 2, off: 6 }))))
            }
            BandRole::Failure => (None, Some(edge(None))),
            BandRole::Held => (Some(tint), Some(edge(None))),
            BandRole::Active => (None, None),
        };
        Self { ribbon, tint, edge }
    }
}

/// A bar in a lane. Each kind has its own thickness, so that one never hides another.
#[derive(Clone, Copy)]
pub(super) struct BarStyle {
    pub(super) color: RGBColor,
    pub(super) thickness: i32,
}

impl BarStyle {
    /// The style of a panel's `nth` label in this role.
    pub(super) fn new(role: BandRole, nth: usize) -> Self {
        match role {
            BandRole::Active => Self { color: rgb([0x7DBDEB, 0x66C5AB][nth % 2]), thickness: 16 },
            BandRole::Fault => Self { thickness: 6, ..Self::overlap(nth) },
            BandRole::Fallback | BandRole::Failure | BandRole::Held | BandRole::Rollout => {
                Self { color: BandStyle::new(role, nth).ribbon, thickness: 10 }
            }
        }
    }

    /// The style of the `nth` fault where its lane is active too: the heaviest mark in the panel.
    pub(super) fn overlap(nth: usize) -> Self {
        // These differ from the ribbons' first shades, which stand for other faults in the panel.
        Self { color: rgb([0xA3122F, 0x5A3510, 0x1B2430][nth % 3]), thickness: 24 }
    }

    pub(super) fn rows(self, middle: i32) -> Range<i32> {
        middle - self.thickness / 2..middle + self.thickness / 2
    }
}

/// A heat map's colour for a share from 0 to 1. It darkens steadily, so hue is not needed.
pub(super) fn heat(share: f64) -> RGBColor {
    const STOPS: [u32; 5] = [0xF4F1BB, 0x9FD9B4, 0x45ABC9, 0x2A66AC, 0x16245C];
    let position = share * (STOPS.len() - 1) as f64;
    let index = (position as usize).min(STOPS.len() - 2);
    let (from, to) = (rgb(STOPS[index]), rgb(STOPS[index + 1]));
    let mix = |from: u8, to: u8| {
        (f64::from(from) + (f64::from(to) - f64::from(from)) * (position - index as f64)) as u8
    };
    RGBColor(mix(from.0, to.0), mix(from.1, to.1), mix(from.2, to.2))
}

/// The colour for text on a background.
pub(super) fn ink_on(ground: RGBColor) -> RGBColor {
    if is_light(ground) { INK } else { PAPER }
}

fn paler(RGBColor(red, green, blue): RGBColor) -> RGBColor {
    let pale = |channel: u8| 255 - (255 - channel) / 5 * 2;
    RGBColor(pale(red), pale(green), pale(blue))
}

fn is_light(RGBColor(red, green, blue): RGBColor) -> bool {
    let luma = 3 * u32::from(red) + 6 * u32::from(green) + u32::from(blue);
    luma > 1400
}
