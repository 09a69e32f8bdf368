//! Every candidate as a dot, with the Pareto front and the limit.

use super::callouts::{self, along};
use super::frame::{self, Rect};
use super::model::{Callout, Scatter, Standing};
use super::scale::Scale;
use super::symbols;
use crate::diagnostic::significant;
use crate::plot::figure::LineRole;
use crate::plot::legend::{Entry, Swatch, draw_header};
use crate::plot::panel::rule;
use crate::plot::scene::{LEFT, Mark, Point, RIGHT};
use crate::plot::style::{GRID, LineStyle};

const HEIGHT: i32 = 820;
const HEADROOM: i32 = 30;
const X_INTERVALS: u8 = 10;
const Y_INTERVALS: u8 = 7;
/// The most dots that are drawn. In an SVG, each takes 11 to 32 bytes.
const DOT_BUDGET: usize = 4000;

/// Draws the chart from `top` down, and returns where it ends.
pub(super) fn draw(scatter: &Scatter, top: i32, marks: &mut Vec<Mark>) -> i32 {
    let limit = scatter.limit.filter(|limit| limit.is_finite());
    let points = (scatter.dots.iter().map(|dot| dot.0))
        .chain(scatter.front.iter().copied())
        .chain(scatter.callouts.iter().map(|callout| callout.at))
        .filter(is_finite);
    let across = Scale::linear(points.clone().map(|(x, _)| x), X_INTERVALS);
    let up = Scale::focused(points.map(|(_, y)| y).chain(limit), focus(scatter), Y_INTERVALS);
    let [front_style, limit_style] =
        [LineRole::Asked, LineRole::Target].map(|role| LineStyle::new(role, 0));

    let limit_label = limit.map(|limit| format!("limit: {}", significant(limit)));
    let mut entries = symbols::legend();
    if !scatter.front.is_empty() {
        entries.push(Entry { label: "Pareto front", swatch: Swatch::Line(front_style) });
    }
    entries
        .extend(limit_label.iter().map(|label| Entry { label, swatch: Swatch::Line(limit_style) }));
    let scale_note = if up.is_logarithmic() { ", on a log scale" } else { "" };
    let top = draw_header(&format!("{}{scale_note}", scatter.y_label), &entries, top, marks);
    let area = Rect { x: LEFT..RIGHT, y: top + HEADROOM..top + HEADROOM + HEIGHT };
    draw_grid(&across, &up, &area, marks);

    let place = |(x, y): (f64, f64)| (across.x(x, &area.x), up.y(y, &area.y));
    let dots = scatter.dots.iter().filter(|dot| is_finite(&dot.0));
    let dots = thin(dots.map(|&(at, standing)| (place(at), standing)).collect(), &area);
    let front = staircase(scatter.front.iter().copied().filter(is_finite).map(place));
    let level = limit.map(|limit| up.y(limit, &area.y)).map(|y| vec![(LEFT, y), (RIGHT, y)]);
    let mut data: Vec<_> = dots.iter().map(|dot| dot.0).collect();
    if dots.is_empty() && front.is_empty() {
        frame::draw_no_data(&area, marks);
    }
    // The lines go under a few dots, which stay whole, but over a crowd that would hide them.
    let mut layers = [Vec::new(), Vec::new()];
    for (points, style) in [(level.unwrap_or_default(), limit_style), (front, front_style)] {
        data.extend(along(&points));
        layers[0].push(Mark::Stroke { points, pen: style.pen });
    }
    symbols::draw(&dots, &mut layers[1]);
    if dots.len() > DOT_BUDGET / 4 {
        layers.reverse();
    }
    marks.extend(layers.into_iter().flatten());

    let named = (scatter.callouts.iter().filter(|callout| is_finite(&callout.at)))
        .map(|callout| Callout { label: callout.label.clone(), at: place(callout.at) });
    callouts::draw(named, &area, Vec::new(), data, marks);
    frame::draw_x_name(&scatter.x_label, &area, marks)
}

fn is_finite(&(x, y): &(f64, f64)) -> bool {
    x.is_finite() && y.is_finite()
}

/// The size of y that matters most: the limit, or else the middle of the front above zero.
fn focus(scatter: &Scatter) -> f64 {
    let is_usable = |y: &f64| y.is_finite() && *y > 0.0;
    let front: Vec<_> = scatter.front.iter().map(|&(_, y)| y).filter(is_usable).collect();
    scatter.limit.filter(is_usable).or(front.get(front.len() / 2).copied()).unwrap_or_default()
}

fn draw_grid(across: &Scale, up: &Scale, area: &Rect, marks: &mut Vec<Mark>) {
    let ticks = across.ticks.iter().map(|(value, label)| (across.x(*value, &area.x), label));
    let xs = ticks.clone().map(|(x, _)| rule(x)).collect();
    marks.push(Mark::Bars { xs, y: area.y.clone(), color: GRID.into() });
    frame::draw_levels(up, area, marks);
    frame::draw_ticks(ticks, area, frame::OVERHANG, marks);
}

/// Keeps one dot of each standing in each square of the finest grid that meets the budget.
fn thin(dots: Vec<(Point, Standing)>, area: &Rect) -> Vec<(Point, Standing)> {
    let sieve = |dots: &[(Point, Standing)], side: usize| {
        let columns = area.x.len() / side + 1;
        let mut seen = vec![[false; 2]; columns * (area.y.len() / side + 1)];
        let is_first = |&((x, y), standing): &(Point, Standing)| {
            let [column, row] = [x - area.x.start, y - area.y.start].map(|at| at as usize / side);
            !std::mem::replace(&mut seen[row * columns + column][standing as usize], true)
        };
        dots.iter().copied().filter(is_first).collect::<Vec<_>>()
    };
    let distinct = sieve(&dots, 2);
    let mut sieved = (2..).step_by(2).map(|side| sieve(&distinct, side));
    sieved.find(|dots| dots.len() <= DOT_BUDGET).unwrap_or_default()
}

/// Steps from point to point, since a slope would promise candidates between them.
fn staircase(front: impl Iterator<Item = Point>) -> Vec<Point> {
    let mut corners: Vec<Point> = Vec::new();
    for (x, y) in front {
        let tread = corners.last().map(|&(_, level)| (x, level));
        corners.extend(tread.into_iter().chain([(x, y)]));
    }
    corners.dedup();
    corners
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_front_holds_its_level_until_the_next_point() {
        let corners = staircase([(0, 0), (5, 3), (5, 3), (9, 4)].into_iter());
        assert_eq!(corners, [(0, 0), (5, 0), (5, 3), (9, 3), (9, 4)]);
    }

    #[test]
    fn thinning_keeps_a_lone_pass_among_failures_and_an_outlier() {
        let crowd = (0..90_000).map(|index| ((index % 300, index / 300), Standing::Fails));
        let rare = [((7, 7), Standing::Passes), ((900, 900), Standing::Fails)];
        let kept = thin(crowd.chain(rare).collect(), &Rect { x: 0..900, y: 0..900 });
        // Squares of 4 would leave 75 × 75, which is over the budget.
        assert_eq!(kept.len(), 50 * 50 + 2);
        assert!(kept.ends_with(&rare));
    }
}
