//! Two parameters against each other: darker cells are worse, and hatched ones fail.

use plotters::style::{Color, RGBColor};

use super::callouts;
use super::frame::{self, LABEL_GAP, LEADING, Rect, TICKS_HEIGHT};
use super::model::{Callout, HeatMap, Standing};
use super::scale::Scale;
use crate::diagnostic::significant;
use crate::plot::legend::{Entry, Swatch, draw_header};
use crate::plot::scene::{Align, DOTS_PER_PIXEL, LEFT, Mark, Pen, Point, RIGHT};
use crate::plot::style::{AXIS, HEADING, INK, LABEL, PAPER, heat, ink_on};

const MAX_HEIGHT: i32 = 960;
const MAX_ROW_HEIGHT: i32 = 140;
const MAX_ROW_LABEL: i32 = 400;
const HEADROOM: i32 = 18;
const SHADES: i32 = 64;
const HATCH_SPACING: usize = 18;
const KEY_STEP: i32 = 14;
const KEY_HEIGHT: i32 = 24;
const KEY_INTERVALS: u8 = 7;
/// Half the height of the background behind a cell's value.
const VALUE_REACH: i32 = 16;
/// The room that a callout takes beside a value.
const RING_ROOM: i32 = 2 * callouts::RING_RADIUS + 8;

type Cell = (usize, usize);

/// Draws the chart from `top` down, and returns where it ends.
pub(super) fn draw(map: &HeatMap, top: i32, marks: &mut Vec<Mark>) -> i32 {
    let mut entries = vec![Entry { label: "fails", swatch: Swatch::Symbol(draw_hatch_swatch) }];
    if cells(map).any(|place| cell(map, place).is_none()) {
        let swatch = Swatch::Symbol(|at, marks| marks.push(blanks([at].into_iter())));
        entries.push(Entry { label: "not tried", swatch });
    }
    let y_name = HEADING.wrap_path(&map.y_label, RIGHT - LEFT, 1).concat();
    let grid = Grid::new(map, draw_header(&y_name, &entries, top, marks) + HEADROOM);

    grid.draw_cells(marks);
    grid.draw_hatching(marks);
    let values = grid.draw_values(marks);
    grid.draw_axes(marks);
    grid.draw_callouts(&values, marks);
    let bottom = frame::draw_x_name(&map.x_label, &grid.area, marks);
    grid.draw_key(bottom + LEADING, marks)
}

fn cells(map: &HeatMap) -> impl Iterator<Item = Cell> {
    (0..map.rows.len()).flat_map(|row| (0..map.columns.len()).map(move |column| (column, row)))
}

fn cell(map: &HeatMap, (column, row): Cell) -> Option<(f64, Standing)> {
    (*map.cells.get(row)?.get(column)?).filter(|(value, _)| value.is_finite())
}

struct Grid<'a> {
    map: &'a HeatMap,
    scale: Scale,
    area: Rect,
    /// The size of one cell, in whole pixels so that no seams show.
    size: (i32, i32),
}

impl<'a> Grid<'a> {
    fn new(map: &'a HeatMap, top: i32) -> Self {
        let values = cells(map).filter_map(|place| cell(map, place)).map(|(value, _)| value);
        let widths = map.rows.iter().map(|row| LABEL.width(&LABEL.fit(row, MAX_ROW_LABEL)));
        let whole = |dots: i32| dots / DOTS_PER_PIXEL * DOTS_PER_PIXEL;
        let left = whole(widths.max().unwrap_or(0) + 3 * LABEL_GAP).max(LEFT);
        let [columns, rows] = [&map.columns, &map.rows].map(|labels| labels.len().max(1) as i32);
        let size = (whole((RIGHT - left) / columns), whole(MAX_ROW_HEIGHT.min(MAX_HEIGHT / rows)));
        let top = whole(top);
        let area = Rect { x: left..left + columns * size.0, y: top..top + rows * size.1 };
        Self { map, scale: Scale::linear(values, KEY_INTERVALS), area, size }
    }

    fn corner(&self, (column, row): Cell) -> Point {
        let (width, height) = self.size;
        (self.area.x.start + column as i32 * width, self.area.y.end - (row as i32 + 1) * height)
    }

    fn middle(&self, place: Cell) -> Point {
        let (x, y) = self.corner(place);
        (x + self.size.0 / 2, y + self.size.1 / 2)
    }

    fn shade(&self, value: f64) -> i32 {
        ((self.scale.share(value) * f64::from(SHADES)) as i32).min(SHADES - 1)
    }

    fn draw_cells(&self, marks: &mut Vec<Mark>) {
        let mut by_shade = vec![Vec::new(); SHADES as usize];
        let mut untried = Vec::new();
        for place in cells(self.map) {
            match cell(self.map, place) {
                Some((value, _)) => by_shade[self.shade(value) as usize].push(self.corner(place)),
                None => untried.push(self.middle(place)),
            }
        }
        for (shade, corners) in (0..).zip(by_shade) {
            marks.push(Mark::Tiles { corners, size: self.size, color: color_of(shade) });
        }
        marks.push(blanks(untried.into_iter()));
    }

    fn draw_hatching(&self, marks: &mut Vec<Mark>) {
        let ink_at = |(x, y): Point| {
            let column = (x - self.area.x.start) / self.size.0;
            let row = (self.area.y.end - 1 - y) / self.size.1;
            let (value, standing) = cell(self.map, (column as usize, row as usize))?;
            (standing == Standing::Fails).then(|| ink_on(color_of(self.shade(value))))
        };
        for ink in [INK, PAPER] {
            marks.push(hatch(&self.area, ink, |at| ink_at(at) == Some(ink)));
        }
    }

    /// Writes each value in its cell if all have room, and returns where they are.
    fn draw_values(&self, marks: &mut Vec<Mark>) -> Vec<Rect> {
        let written = |place| {
            let (value, _) = cell(self.map, place)?;
            let text = significant(value);
            let ground =
                Rect::around(self.middle(place), (LABEL.width(&text) / 2 + 6, VALUE_REACH));
            Some((text, ground, color_of(self.shade(value))))
        };
        let values: Vec<_> = cells(self.map).filter_map(written).collect();
        let room = self.size.0 - 2 * RING_ROOM;
        if self.size.1 < 5 * VALUE_REACH || values.iter().any(|value| value.1.x.len() as i32 > room)
        {
            return Vec::new();
        }
        for (text, ground, color) in &values {
            let (x, y) = ground.middle();
            marks.push(Mark::rect(ground.x.clone(), ground.y.clone(), *color));
            let at = (x, y + LABEL.half_height());
            marks.push(Mark::text(text, at, Align::Center, LABEL, ink_on(*color)));
        }
        values.into_iter().map(|(_, ground, _)| ground).collect()
    }

    fn draw_axes(&self, marks: &mut Vec<Mark>) {
        let columns = self.map.columns.iter().enumerate();
        let ticks = columns.map(|(at, label)| (self.middle((at, 0)).0, label));
        frame::draw_ticks(ticks, &self.area, frame::OVERHANG, marks);
        let stride = (LEADING as usize).div_ceil(self.size.1 as usize);
        for (row, label) in self.map.rows.iter().enumerate().step_by(stride) {
            let (x, y) = (self.area.x.start, self.middle((0, row)).1);
            marks.push(Mark::rect(x - 8..x, y - 1..y + 1, AXIS));
            frame::draw_row_label(&LABEL.fit(label, MAX_ROW_LABEL), (x, y), marks);
        }
    }

    fn draw_callouts(&self, values: &[Rect], marks: &mut Vec<Mark>) {
        let named = self.map.callouts.iter().filter_map(|Callout { label, at: (column, row) }| {
            let is_on_map = *column < self.map.columns.len() && *row < self.map.rows.len();
            let (x, y) = is_on_map.then(|| self.middle((*column, *row)))?;
            let value = values.iter().find(|value| value.contains((x, y)));
            let x = value.map_or(x, |value| value.x.start - RING_ROOM / 2);
            Some(Callout { label: label.clone(), at: (x, y) })
        });
        callouts::draw(named, &self.area, values.to_vec(), Vec::new(), marks);
    }

    /// Draws the colour scale from `top` down, and returns where it ends.
    fn draw_key(&self, top: i32, marks: &mut Vec<Mark>) -> i32 {
        let left = self.area.x.end - SHADES * KEY_STEP;
        let bar = Rect { x: left..self.area.x.end, y: top..top + KEY_HEIGHT };
        for shade in 0..SHADES {
            let (corners, color) = (vec![(left + shade * KEY_STEP, top)], color_of(shade));
            marks.push(Mark::Tiles { corners, size: (KEY_STEP, KEY_HEIGHT), color });
        }
        let ticks = self.scale.ticks.iter().map(|(at, label)| (self.scale.x(*at, &bar.x), label));
        frame::draw_ticks(ticks, &bar, frame::OVERHANG, marks);
        let hint = ", lower is better";
        let at = (left - 2 * LABEL_GAP, bar.middle().1 + LABEL.half_height());
        let name = LABEL.fit(&self.map.value_label, at.0 - LEFT - LABEL.width(hint));
        marks.push(Mark::text(name + hint, at, Align::Right, LABEL, INK));
        bar.y.end + TICKS_HEIGHT
    }
}

fn color_of(shade: i32) -> RGBColor {
    heat(f64::from(shade) / f64::from(SHADES - 1))
}

fn blanks(middles: impl Iterator<Item = Point>) -> Mark {
    Mark::dots(middles, Pen::solid(AXIS, 5))
}

/// Diagonals over the part of an area that `is_hatched`, unbroken from cell to cell.
fn hatch(area: &Rect, ink: RGBColor, is_hatched: impl Fn(Point) -> bool) -> Mark {
    let mut ends = Vec::new();
    for sum in (area.x.start + area.y.start..area.x.end + area.y.end).step_by(HATCH_SPACING) {
        let diagonal: Vec<_> = area.y.clone().map(|y| (sum - y, y)).collect();
        let runs = diagonal.split(|&at| !(area.contains(at) && is_hatched(at)));
        ends.extend(runs.filter_map(|run| Some([*run.first()?, *run.last()?])));
    }
    Mark::Segments { ends, pen: Pen::solid(ink.mix(0.6), 2) }
}

fn draw_hatch_swatch(middle: Point, marks: &mut Vec<Mark>) {
    let swatch = Rect::around(middle, (22, 11));
    marks.push(Mark::rect(swatch.x.clone(), swatch.y.clone(), heat(0.0)));
    marks.push(hatch(&swatch, INK, |_| true));
}
