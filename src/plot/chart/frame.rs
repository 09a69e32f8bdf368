//! The grid, ticks and names around a chart's data.

use std::ops::Range;

use super::scale::Scale;
use crate::plot::panel::{TICK_LENGTH, rule};
use crate::plot::scene::{Align, LEFT, Mark, Point};
use crate::plot::style::{AXIS, FAINT_INK, GRID, HEADING, INK, LABEL, SOFT_INK};

/// The room that the labels under an axis take.
pub(super) const TICKS_HEIGHT: i32 = 42;
pub(super) const LEADING: i32 = 32;
/// The gap between a vertical axis and its labels.
pub(super) const LABEL_GAP: i32 = 14;
/// How far a label may stick out into the picture's margin.
pub(super) const OVERHANG: i32 = 72;

const NAME_LINES: usize = 2;
const TICK_GAP: i32 = 24;
/// A tick's label may be this wide, even if others must then go unlabelled.
const MIN_TICK_ROOM: i32 = 200;

#[derive(Clone)]
pub(super) struct Rect {
    pub(super) x: Range<i32>,
    pub(super) y: Range<i32>,
}

impl Rect {
    pub(super) fn around((x, y): Point, (half_width, half_height): (i32, i32)) -> Self {
        Self { x: x - half_width..x + half_width, y: y - half_height..y + half_height }
    }

    pub(super) fn grown(&self, by: i32) -> Self {
        Self { x: self.x.start - by..self.x.end + by, y: self.y.start - by..self.y.end + by }
    }

    pub(super) fn middle(&self) -> Point {
        (self.x.start.midpoint(self.x.end), self.y.start.midpoint(self.y.end))
    }

    pub(super) fn contains(&self, (x, y): Point) -> bool {
        self.x.contains(&x) && self.y.contains(&y)
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let meet = |a: &Range<i32>, b: &Range<i32>| a.start < b.end && b.start < a.end;
        meet(&self.x, &other.x) && meet(&self.y, &other.y)
    }

    pub(super) fn nearest_to(&self, (x, y): Point) -> Point {
        (x.clamp(self.x.start, self.x.end), y.clamp(self.y.start, self.y.end))
    }
}

/// Draws a line at each tick. Only an area at the picture's left has room for their labels.
pub(super) fn draw_levels(scale: &Scale, area: &Rect, marks: &mut Vec<Mark>) {
    for (value, label) in &scale.ticks {
        let y = scale.y(*value, &area.y);
        marks.push(Mark::rect(area.x.clone(), rule(y), if y == area.y.end { AXIS } else { GRID }));
        if area.x.start == LEFT {
            draw_row_label(label, (LEFT, y), marks);
        }
    }
}

/// Draws a label to the left of a point, in whatever room there is.
pub(super) fn draw_row_label(label: &str, (x, y): Point, marks: &mut Vec<Mark>) {
    let at = (x - LABEL_GAP, y + LABEL.half_height());
    marks.push(Mark::text(LABEL.fit(label, at.0), at, Align::Right, LABEL, SOFT_INK));
}

/// Draws ticks under an area, with labels on as many as have room, evenly spaced.
/// A label may stick out past the area by `overhang`.
pub(super) fn draw_ticks<'a>(
    ticks: impl ExactSizeIterator<Item = (i32, &'a String)>,
    area: &Rect,
    overhang: i32,
    marks: &mut Vec<Mark>,
) {
    let room = (area.x.len() / ticks.len().max(1)) as i32 - TICK_GAP;
    let bounds = area.grown(overhang).x;
    let place = |(x, label): (i32, &String)| {
        let label = LABEL.fit(label, room.max(MIN_TICK_ROOM));
        let width = LABEL.width(&label);
        let left = (x - width / 2).min(bounds.end - width).max(bounds.start);
        (x, left..left + width, label)
    };
    let ticks: Vec<_> = ticks.map(place).collect();
    let is_clear = |&stride: &usize| {
        let shown = ticks.iter().step_by(stride).map(|(_, columns, _)| columns);
        shown.clone().zip(shown.skip(1)).all(|(left, right)| left.end + TICK_GAP <= right.start)
    };
    let stride = (1..=ticks.len()).find(is_clear).unwrap_or(1);
    let mut xs = Vec::new();
    for (x, columns, label) in ticks.into_iter().step_by(stride) {
        xs.push(rule(x));
        let at = (columns.start.midpoint(columns.end), area.y.end + TICKS_HEIGHT - 4);
        marks.push(Mark::text(label, at, Align::Center, LABEL, SOFT_INK));
    }
    marks.push(Mark::Bars { xs, y: area.y.end..area.y.end + TICK_LENGTH, color: AXIS.into() });
}

/// Names the axis under an area's ticks, and returns where the name ends.
pub(super) fn draw_x_name(name: &str, area: &Rect, marks: &mut Vec<Mark>) -> i32 {
    let mut y = area.y.end + TICKS_HEIGHT + 8;
    for line in HEADING.wrap_path(name, area.x.len() as i32, NAME_LINES) {
        y += LEADING;
        marks.push(Mark::text(line, (area.middle().0, y), Align::Center, HEADING, INK));
    }
    y
}

pub(super) fn draw_no_data(area: &Rect, marks: &mut Vec<Mark>) {
    marks.push(Mark::text("no data", area.middle(), Align::Center, LABEL, FAINT_INK));
}
