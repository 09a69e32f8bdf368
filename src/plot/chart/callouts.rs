//! Rings the named points, and finds each name a place that hides little and no other name.

use super::frame::Rect;
use super::model::Callout;
use crate::plot::scene::{Align, Mark, Pen, Point};
use crate::plot::style::{CALLOUT, INK, PAPER};

pub(super) const RING_RADIUS: i32 = 16;
const RING_SIDES: u8 = 12;
const PADDING: i32 = 9;
const HALF_HEIGHT: i32 = 17;
const MAX_WIDTH: i32 = 520;
const CLEARANCE: i32 = 8;
const SHORTEST_LEADER: i32 = 12;
/// The distance between the places that are tried, and between the points that stand for a line.
const STRIDE: usize = 10;

/// A place costs its distance in dots, and these for what its label or leader would hide.
const COST_OF_A_POINT: i32 = 30;
const MAX_COUNTED_POINTS: usize = 8;
const COST_OF_A_CROSSING: i32 = 400;

/// Draws the callouts with their labels in `area`: clear of `texts`, and if possible of `data`.
pub(super) fn draw(
    callouts: impl Iterator<Item = Callout<Point>>,
    area: &Rect,
    texts: Vec<Rect>,
    data: Vec<Point>,
    marks: &mut Vec<Mark>,
) {
    let callouts = merge(callouts, MAX_WIDTH.min(area.x.len() as i32 - 4 * PADDING));
    let reach = RING_RADIUS + SHORTEST_LEADER;
    let rings = callouts.iter().map(|callout| Rect::around(callout.at, (reach, reach)));
    let mut occupancy =
        Occupancy { area, data, taken: rings.chain(texts).collect(), leaders: Vec::new() };
    let (mut lines, mut labels) = (Vec::new(), Vec::new());
    for Callout { label, at } in callouts {
        lines.push(ring(at));
        let Some(plate) = occupancy.place(at, CALLOUT.width(&label) / 2 + PADDING) else {
            continue;
        };
        lines.push(leader(at, &plate).to_vec());
        let (x, y) = plate.middle();
        labels.push(Mark::rect(plate.x, plate.y, INK));
        let baseline = (x, y + CALLOUT.half_height() - 1);
        labels.push(Mark::text(label, baseline, Align::Center, CALLOUT, PAPER));
    }
    // A pale outline sets the lines off from dark cells and dense dots.
    for pen in [Pen::solid(PAPER, 7), Pen::solid(INK, 3)] {
        marks.extend(lines.iter().map(|points| Mark::Stroke { points: points.clone(), pen }));
    }
    marks.append(&mut labels);
}

/// Points along a line, close enough that no label fits between them.
pub(super) fn along(line: &[Point]) -> impl Iterator<Item = Point> {
    line.array_windows().flat_map(|&[from, to]| {
        let length = distance(from, to).max(1);
        let between = move |a: i32, b: i32, gone: i32| a + (b - a) * gone / length;
        (0..length)
            .step_by(STRIDE)
            .map(move |gone| (between(from.0, to.0, gone), between(from.1, to.1, gone)))
    })
}

/// Gives callouts at one point one label, no wider than `room`.
fn merge(callouts: impl Iterator<Item = Callout<Point>>, room: i32) -> Vec<Callout<Point>> {
    let mut groups: Vec<(Point, Vec<String>)> = Vec::new();
    for Callout { label, at } in callouts {
        match groups.iter_mut().find(|group| group.0 == at) {
            Some((_, labels)) => labels.push(label),
            None => groups.push((at, vec![label])),
        }
    }
    let label = |labels: Vec<String>| CALLOUT.fit(&labels.join(", "), room);
    groups.into_iter().map(|(at, labels)| Callout { label: label(labels), at }).collect()
}

struct Occupancy<'a> {
    area: &'a Rect,
    data: Vec<Point>,
    /// The rings, the texts and the labels so far.
    taken: Vec<Rect>,
    leaders: Vec<Point>,
}

impl Occupancy<'_> {
    /// Takes the cheapest free place for a label, unless the area is full.
    fn place(&mut self, at: Point, half_width: i32) -> Option<Rect> {
        let Rect { x, y } = self.area;
        let xs = (x.start + half_width..=x.end - half_width).step_by(STRIDE);
        let ys = (y.start + HALF_HEIGHT..=y.end - HALF_HEIGHT).step_by(STRIDE);
        let mut places: Vec<_> = ys
            .flat_map(|y| xs.clone().map(move |x| Rect::around((x, y), (half_width, HALF_HEIGHT))))
            .filter(|plate| !self.taken.iter().any(|taken| taken.overlaps(plate)))
            // Among equally near places, the one most squarely beside the point is the clearest.
            .map(|plate| {
                (distance(at, plate.nearest_to(at)) + distance(at, plate.middle()) / 8, plate)
            })
            .collect();
        places.sort_by_key(|&(distance, _)| distance);

        let (mut least, mut best) = (i32::MAX, None);
        for (distance, plate) in places {
            if distance >= least {
                break;
            }
            let cost = distance + self.cost_of_hiding(at, &plate);
            if cost < least {
                (least, best) = (cost, Some(plate));
            }
        }
        let plate = best?;
        self.leaders.extend(along(&leader(at, &plate)));
        self.taken.push(plate.grown(CLEARANCE));
        Some(plate)
    }

    fn cost_of_hiding(&self, at: Point, plate: &Rect) -> i32 {
        let reach = plate.grown(CLEARANCE);
        let hidden = self.data.iter().filter(|&&point| reach.contains(point));
        let mut others = self.taken.iter().filter(|taken| !taken.contains(at));
        let crosses = self.leaders.iter().any(|&point| reach.contains(point))
            || others.any(|other| along(&leader(at, plate)).any(|point| other.contains(point)));
        hidden.take(MAX_COUNTED_POINTS).count() as i32 * COST_OF_A_POINT
            + i32::from(crosses) * COST_OF_A_CROSSING
    }
}

fn ring((x, y): Point) -> Vec<Point> {
    let reach = |share: f64| (share * f64::from(RING_RADIUS)).round() as i32;
    let corner = |index: u8| {
        let angle = std::f64::consts::TAU * f64::from(index) / f64::from(RING_SIDES);
        (x + reach(libm::cos(angle)), y + reach(libm::sin(angle)))
    };
    (0..=RING_SIDES).map(corner).collect()
}

/// The line from the edge of a ring to its label.
fn leader(at: Point, plate: &Rect) -> [Point; 2] {
    let end = plate.nearest_to(at);
    let length = distance(at, end).max(1);
    let edge = |from: i32, to: i32| from + (to - from) * RING_RADIUS / length;
    [(edge(at.0, end.0), edge(at.1, end.1)), end]
}

fn distance(from: Point, to: Point) -> i32 {
    ((to.0 - from.0).pow(2) + (to.1 - from.1).pow(2)).isqrt()
}
