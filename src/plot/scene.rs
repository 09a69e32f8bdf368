//! A laid-out picture, which the SVG and the PNG both paint.
//!
//! Lengths are in dots. A dot is a pixel of the PNG and half a CSS pixel of the SVG, since
//! plotters takes only whole coordinates and whole pixels are too coarse for a slope.

use std::ops::Range;

use plotters::style::{RGBAColor, RGBColor};

use super::text::Font;

pub(super) const DOTS_PER_PIXEL: i32 = 2;
pub(super) const WIDTH: i32 = 2120;

/// Where every panel's data starts and ends, so that all share one time axis.
pub(super) const LEFT: i32 = 144;
pub(super) const RIGHT: i32 = WIDTH - 88;

pub(super) type Point = (i32, i32);

pub(super) struct Scene {
    pub(super) height: i32,
    /// The marks, in the order of painting.
    pub(super) marks: Vec<Mark>,
}

/// A shape or a text that both formats can paint.
pub(super) enum Mark {
    /// Rectangles side by side, all of one height.
    Bars {
        xs: Vec<Range<i32>>,
        y: Range<i32>,
        color: RGBAColor,
    },
    /// The region between a level and an edge that runs left to right.
    Area {
        edge: Vec<Point>,
        level: i32,
        color: RGBAColor,
    },
    /// A line with round joins and ends.
    Stroke {
        points: Vec<Point>,
        pen: Pen,
    },
    /// Separate straight lines with round ends. One of no length is a dot.
    Segments {
        ends: Vec<[Point; 2]>,
        pen: Pen,
    },
    /// Rectangles of one size, by their top left corners.
    Tiles {
        corners: Vec<Point>,
        size: (i32, i32),
        color: RGBColor,
    },
    Text(Text),
}

#[derive(Clone, Copy)]
pub(super) struct Pen {
    pub(super) color: RGBAColor,
    pub(super) width: u32,
    pub(super) dash: Option<Dash>,
}

#[derive(Clone, Copy)]
pub(super) struct Dash {
    pub(super) on: u32,
    pub(super) off: u32,
}

pub(super) struct Text {
    pub(super) content: String,
    /// A point on the baseline.
    pub(super) at: Point,
    pub(super) align: Align,
    pub(super) font: Font,
    pub(super) color: RGBColor,
}

#[derive(Clone, Copy)]
pub(super) enum Align {
    Left,
    Center,
    Right,
}

impl Pen {
    pub(super) fn solid(color: impl Into<RGBAColor>, width: u32) -> Self {
        Self { color: color.into(), width, dash: None }
    }
}

impl Text {
    pub(super) fn columns(&self) -> Range<i32> {
        let width = self.font.width(&self.content);
        let left = match self.align {
            Align::Left => self.at.0,
            Align::Center => self.at.0 - width / 2,
            Align::Right => self.at.0 - width,
        };
        left..left + width
    }
}

impl Mark {
    pub(super) fn rect(x: Range<i32>, y: Range<i32>, color: impl Into<RGBAColor>) -> Self {
        Self::Bars { xs: vec![x], y, color: color.into() }
    }

    pub(super) fn dots(middles: impl Iterator<Item = Point>, pen: Pen) -> Self {
        Self::Segments { ends: middles.map(|middle| [middle; 2]).collect(), pen }
    }

    pub(super) fn text(
        content: impl Into<String>,
        at: Point,
        align: Align,
        font: Font,
        color: RGBColor,
    ) -> Self {
        Self::Text(Text { content: content.into(), at, align, font, color })
    }
}
