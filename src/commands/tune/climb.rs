//! The search of a grid that is too large to try in full.
//!
//! Replica counts are whole, so the objective is all plateaus and cliffs, with no slope to follow.
//! This is a pattern search with several starts: a spread-out sample, then probes (tries of a
//! point's neighbours, at doubling distances) around the best candidates that pass and that just
//! fail. Each round depends only on earlier evaluations, so the number of threads changes nothing.

use std::collections::{BTreeMap, BTreeSet};

use super::evaluate::Evaluation;
use super::results::{Results, by_merit, evaluated, leader};
use super::space::{Point, Space};
use crate::base::Key;

/// The first sample takes one part in this many of the budget.
const SAMPLE_SHARE: u64 = 5;
/// The most candidates with the same evaluation that are worth a probe.
const PROBES_ON_A_PLATEAU: u32 = 2;
/// The most values of one parameter that are tried on its line through the leader.
const LINE_POINTS: usize = 24;
/// Rounds in a row that may find nothing new before the search gives up.
const PATIENCE: u32 = 20;

pub(super) fn climb(results: &mut Results) {
    let space = results.space;
    results.try_points([space.point(|axis| space.today_index(axis))]);
    results.try_points(sample(space, (results.budget / SAMPLE_SHARE) as usize, 0));
    refine(results);
}

/// Continues the search from the candidates that `results` already holds.
pub(super) fn refine(results: &mut Results) {
    let (space, mut probes) = (results.space, Probes::default());
    let (mut round, mut idle) = (0, 0);
    while !results.is_spent() && idle < PATIENCE {
        round += 1;
        let mut points = probes.next_round(results);
        if points.is_empty() {
            points = sample(space, 4 * space.parameters.len(), round);
        }
        idle = if results.try_points(points) == 0 { idle + 1 } else { 0 };
    }
}

/// The points around this one, and on its lines, that are nearer to today's settings.
pub(super) fn nearer_to_today(space: &Space, point: Point) -> Vec<Point> {
    let mut points =
        [around(space, point), lines(space, point), diagonals(space, point, 2)].concat();
    points.retain(|other| space.distance(*other) < space.distance(point));
    points
}

/// A Latin hypercube: each parameter's range is covered evenly.
fn sample(space: &Space, count: usize, round: u64) -> Vec<Point> {
    let column = |axis: usize| {
        let mut draws = Key::new("sample").and_number(axis as u64).draws(0, round);
        let length = space.length(axis) as f64;
        let within =
            |stratum| ((stratum as f64 + draws.uniform()) / count as f64 * length) as usize;
        let mut indices: Vec<usize> = (0..count).map(within).collect();
        (1..count).rev().for_each(|last| indices.swap(last, draws.below(last + 1)));
        indices
    };
    let columns: Vec<Vec<usize>> = space.axes().map(column).collect();
    let point = |row: usize| space.point(|axis| columns[axis][row].min(space.length(axis) - 1));
    (0..count).map(point).collect()
}

#[derive(Default)]
struct Probes {
    done: BTreeSet<Point>,
    /// The number of probed candidates with each evaluation.
    plateaus: BTreeMap<[u64; 2], u32>,
    /// The leader whose lines were last tried.
    lined: Option<Point>,
}

impl Probes {
    fn next_round(&mut self, results: &Results) -> Vec<Point> {
        let space = results.space;
        let Some(first) = leader(space, &results.evaluations) else { return Vec::new() };
        if self.done.insert(first.0) {
            return around(space, first.0);
        }
        if self.lined.replace(first.0) != Some(first.0) {
            let mut points = lines(space, first.0);
            points.extend(diagonals(space, first.0, 2));
            return points;
        }
        let open = || {
            evaluated(&results.evaluations).filter(|(point, evaluation)| {
                let probes = self.plateaus.get(&plateau(evaluation)).copied().unwrap_or(0);
                !self.done.contains(point) && probes < PROBES_ON_A_PLATEAU
            })
        };
        let runner_up = open().min_by(|a, b| by_merit(space, a, b));
        // A cheaper candidate that only just fails may have a neighbour that passes.
        let tempting = open()
            .filter(|(_, other)| !other.passes() && other.objective < first.1.objective)
            .min_by(|a, b| by_merit(space, a, b));
        let mut points = Vec::new();
        for (point, evaluation) in runner_up.into_iter().chain(tempting) {
            self.done.insert(point);
            *self.plateaus.entry(plateau(&evaluation)).or_default() += 1;
            points.extend(around(space, point));
        }
        points
    }
}

fn plateau(evaluation: &Evaluation) -> [u64; 2] {
    [evaluation.objective, evaluation.miss.map_or(0.0, |miss| miss.by)].map(f64::to_bits)
}

/// The points to probe: each parameter at doubling distances and at today's value, then diagonals.
fn around(space: &Space, point: Point) -> Vec<Point> {
    let longest = space.axes().map(|axis| space.length(axis)).max().unwrap_or(1) as isize;
    let distances = std::iter::successors(Some(1), |distance| Some(distance * 2))
        .take_while(|distance| *distance < longest);
    let moves = distances.flat_map(|distance| {
        space.axes().flat_map(move |axis| [(axis, -distance), (axis, distance)])
    });
    let towards_today = space.axes().map(|axis| space.with(point, axis, space.today_index(axis)));
    let along_axes = moves.filter_map(|(axis, by)| space.moved(point, axis, by));
    along_axes.chain(towards_today).chain(diagonals(space, point, 1)).collect()
}

/// Steps in two parameters at once, since the edge between pass and fail seldom follows one axis.
fn diagonals(space: &Space, point: Point, reach: isize) -> Vec<Point> {
    // Trying all pairs costs too much, and parameters that are listed together are most related.
    const PARTNERS: usize = 3;
    let steps = || (-reach..=reach).filter(|by| *by != 0);
    let pairs = space.axes().flat_map(|first| {
        space.axes().skip(first + 1).take(PARTNERS).map(move |second| (first, second))
    });
    let moves = pairs
        .flat_map(|pair| steps().flat_map(move |one| steps().map(move |other| (pair, one, other))));
    moves
        .filter_map(|((first, second), one, other)| {
            space.moved(space.moved(point, first, one)?, second, other)
        })
        .collect()
}

/// Points along each parameter's whole range, with the others held fixed.
fn lines(space: &Space, point: Point) -> Vec<Point> {
    let line = |axis| {
        let stride = space.length(axis).div_ceil(LINE_POINTS);
        (0..space.length(axis)).step_by(stride).map(move |index| space.with(point, axis, index))
    };
    space.axes().flat_map(line).collect()
}
