//! A panel's header: its title on the left and its legend on the right, clear of the data.

use plotters::style::RGBColor;

use super::bands::{pin, shade};
use super::scene::{Align, LEFT, Mark, Point, RIGHT};
use super::style::{BandStyle, BarStyle, HEADING, INK, LABEL, LineStyle, SOFT_INK};

const ROW_HEIGHT: i32 = 38;
const SWATCH_WIDTH: i32 = 46;
const SWATCH_GAP: i32 = 12;
const ENTRY_GAP: i32 = 36;
const MAX_LABEL_WIDTH: i32 = 640;

pub(super) struct Entry<'a> {
    pub(super) label: &'a str,
    pub(super) swatch: Swatch,
}

#[derive(Clone, Copy)]
pub(super) enum Swatch {
    Line(LineStyle),
    Band(BandStyle),
    Bar(BarStyle),
    Pin(RGBColor),
    /// A function that draws a symbol around a point.
    Symbol(fn(Point, &mut Vec<Mark>)),
}

/// Draws the header from `top` down, and returns where it ends.
pub(super) fn draw_header(title: &str, entries: &[Entry], top: i32, marks: &mut Vec<Mark>) -> i32 {
    let title = HEADING.fit(title, RIGHT - LEFT);
    let beside_title = RIGHT - LEFT - HEADING.width(&title) - ENTRY_GAP;
    let mut middle = top + ROW_HEIGHT / 2;
    marks.push(Mark::text(title, (LEFT, middle + LABEL.half_height()), Align::Left, HEADING, INK));

    let labels: Vec<_> =
        entries.iter().map(|entry| LABEL.fit(entry.label, MAX_LABEL_WIDTH)).collect();
    let width = |label: &str| SWATCH_WIDTH + SWATCH_GAP + LABEL.width(label);
    let total =
        labels.iter().map(|label| width(label) + ENTRY_GAP).fold(-ENTRY_GAP, i32::saturating_add);
    // A legend too long to sit beside the title starts on a row of its own.
    let mut x = if total <= beside_title { RIGHT - total } else { RIGHT };
    for (entry, label) in entries.iter().zip(labels) {
        if x + width(&label) > RIGHT {
            (x, middle) = (LEFT, middle + ROW_HEIGHT);
        }
        entry.swatch.draw(x, middle, marks);
        let at = (x + SWATCH_WIDTH + SWATCH_GAP, middle + LABEL.half_height());
        x += width(&label) + ENTRY_GAP;
        marks.push(Mark::text(label, at, Align::Left, LABEL, SOFT_INK));
    }
    middle + ROW_HEIGHT / 2
}

impl Swatch {
    fn draw(self, left: i32, middle: i32, marks: &mut Vec<Mark>) {
        let columns = left..left + SWATCH_WIDTH;
        let (top, bottom) = (middle - 11, middle + 11);
        match self {
            Self::Line(LineStyle { pen, fill }) => {
                let y = if fill.is_some() { top + 2 } else { middle };
                marks.extend(fill.map(|color| Mark::rect(columns.clone(), y..bottom, color)));
                let cap = pen.width as i32 / 2;
                let points = vec![(columns.start + cap, y), (columns.end - cap, y)];
                marks.push(Mark::Stroke { points, pen });
            }
            Self::Band(style) => {
                let is_shaded = style.tint.is_some() || style.edge.is_some();
                let ribbon = if is_shaded { top..top + 8 } else { middle - 6..middle + 6 };
                shade(style, std::slice::from_ref(&columns), top..bottom, marks);
                marks.push(Mark::rect(columns, ribbon, style.ribbon));
            }
            Self::Bar(style) => marks.push(Mark::rect(columns, style.rows(middle), style.color)),
            Self::Pin(color) => pin(columns.end - 10, top..bottom + 2, color, marks),
            Self::Symbol(draw) => draw((left + SWATCH_WIDTH / 2, middle), marks),
        }
    }
}
