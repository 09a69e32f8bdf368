//! Signals that are given point by point.

use std::sync::Arc;

use super::cells::Cells;
use super::{Bounds, Piece};
use crate::base::Time;

/// A signal that holds each point's value until the next point.
#[derive(Clone, Debug)]
pub(crate) struct Steps(pub(super) Points);

/// A signal that runs in straight lines between its points.
#[derive(Clone, Debug)]
pub(crate) struct Ramp(pub(super) Points);

/// A signal's points. Before the first and after the last, the signal holds that point's value.
#[derive(Clone, Debug)]
pub(super) struct Points {
    /// The points, at least one, in strictly rising time order.
    all: Arc<[Point]>,
    /// The values' bounds, cached because a trace is checked far more often than it is read.
    pub(super) bounds: Bounds,
}

type Point = (Time, f64);

impl Points {
    fn new(all: Vec<Point>) -> Self {
        assert!(!all.is_empty() && all.is_sorted_by(|a, b| a.0 < b.0));
        Self { bounds: Bounds::of(all.iter().map(|(_, value)| *value)), all: all.into() }
    }

    pub(super) fn before(&self, end: Time) -> &[Point] {
        &self.all[..self.all.partition_point(|(time, _)| *time < end)]
    }

    /// The point in force at `now`, and the one after it.
    fn around(&self, now: Time) -> (Point, Option<Point>) {
        let index = self.all.partition_point(|(time, _)| *time <= now).saturating_sub(1);
        (self.all[index], self.all.get(index + 1).copied())
    }
}

impl Steps {
    pub(crate) fn new(points: Vec<Point>) -> Self {
        Self(Points::new(points))
    }

    pub(super) fn piece(&self, now: Time) -> Piece {
        let ((_, value), next) = self.0.around(now);
        Piece { value, until: next.map_or(Time::NEVER, |(time, _)| time) }
    }

    pub(super) fn expected_pieces(&self, end: Time) -> u64 {
        self.0.before(end).len().max(1) as u64
    }
}

impl Ramp {
    pub(crate) fn new(points: Vec<Point>) -> Self {
        Self(Points::new(points))
    }

    pub(super) fn at(&self, now: Time) -> f64 {
        match self.0.around(now) {
            (from, Some(to)) if now > from.0 => on_line(from, to, (now - from.0).seconds()),
            ((_, value), _) => value,
        }
    }

    pub(super) fn piece(&self, now: Time) -> Piece {
        match self.0.around(now) {
            ((_, value), None) => Piece::lasting(value),
            ((first, value), _) if now < first => Piece { value, until: first },
            (from, Some(to)) => {
                let cell = cells(from, to).around(now - from.0);
                let middle = (cell.start.seconds() + cell.end.seconds()) / 2.0;
                Piece { value: on_line(from, to, middle), until: from.0 + cell.end }
            }
        }
    }

    pub(super) fn expected_pieces(&self, end: Time) -> u64 {
        let segments = self.0.all.windows(2).take_while(|pair| pair[0].0 < end);
        let flat_ends = 2;
        flat_ends + segments.map(|pair| cells(pair[0], pair[1]).count()).sum::<u64>()
    }
}

fn cells(from: Point, to: Point) -> Cells {
    const PER_SLOPE: i64 = 300;
    Cells::new(to.0 - from.0, if from.1 == to.1 { 1 } else { PER_SLOPE })
}

fn on_line((since, value): Point, (until, goal): Point, seconds: f64) -> f64 {
    value + (goal - value) * seconds / (until - since).seconds()
}
