//! Dots for candidates that pass and crosses for those that fail, so that colour is not needed.

use super::model::Standing;
use crate::plot::legend::{Entry, Swatch};
use crate::plot::scene::{Mark, Pen, Point};
use crate::plot::style::{FAILING, PASSING};

const DOT_WIDTH: u32 = 11;
const CROSS_WIDTH: u32 = 2;
const CROSS_REACH: i32 = 5;

pub(super) fn draw(points: &[(Point, Standing)], marks: &mut Vec<Mark>) {
    let all = |wanted| points.iter().filter(move |point| point.1 == wanted).map(|point| point.0);
    let cross = |(x, y): Point| {
        [CROSS_REACH, -CROSS_REACH].map(|dy| [(x - CROSS_REACH, y - dy), (x + CROSS_REACH, y + dy)])
    };
    let ends = all(Standing::Fails).flat_map(cross).collect();
    marks.push(Mark::Segments { ends, pen: Pen::solid(FAILING, CROSS_WIDTH) });
    marks.push(Mark::dots(all(Standing::Passes), Pen::solid(PASSING, DOT_WIDTH)));
}

/// Names both symbols even if one is unused, or a chart of failures would pass for a good one.
pub(super) fn legend() -> Vec<Entry<'static>> {
    let passes = Swatch::Symbol(|at, marks| draw(&[(at, Standing::Passes)], marks));
    let fails = Swatch::Symbol(|at, marks| draw(&[(at, Standing::Fails)], marks));
    vec![Entry { label: "passes", swatch: passes }, Entry { label: "fails", swatch: fails }]
}
