//! The grid of all combinations of the parameters' values.

use serde_json::Value as Json;

use super::config::Parameter;
use crate::diagnostic::{Error, Result};

/// The number of one combination in the grid. The last parameter changes fastest.
pub(crate) type Point = u64;

/// The values at a point, except that some parameters may keep today's, which the grid lacks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Setting {
    pub(crate) point: Point,
    /// A bit for each axis that keeps today's value.
    kept: u64,
}

impl From<Point> for Setting {
    fn from(point: Point) -> Self {
        Self { point, kept: 0 }
    }
}

impl Setting {
    pub(super) fn keeping(self, axis: usize) -> Self {
        Self { kept: self.kept | 1 << axis, ..self }
    }
}

pub(crate) struct Space {
    pub(crate) parameters: Vec<Parameter>,
    strides: Vec<u64>,
    pub(crate) size: u64,
}

impl Space {
    pub(super) fn new(parameters: Vec<Parameter>) -> Result<Self> {
        let (mut strides, mut size) = (vec![0; parameters.len()], 1_u64);
        for (stride, parameter) in strides.iter_mut().zip(&parameters).rev() {
            *stride = size;
            size = size.checked_mul(parameter.values.len() as u64).ok_or_else(|| {
                let all: f64 =
                    parameters.iter().map(|parameter| parameter.values.len() as f64).product();
                let problem =
                    format!("the grid has {all:.1e} combinations, past the limit of 1.8e19");
                Error::new(problem, "vary fewer parameters, or take longer steps")
                    .at(&parameter.location)
            })?;
        }
        Ok(Self { parameters, strides, size })
    }

    pub(crate) fn axes(&self) -> std::ops::Range<usize> {
        0..self.parameters.len()
    }

    pub(crate) fn length(&self, axis: usize) -> usize {
        self.parameters[axis].values.len()
    }

    /// The index of the value that a parameter has at `point`.
    pub(crate) fn index(&self, point: Point, axis: usize) -> usize {
        (point / self.strides[axis] % self.length(axis) as u64) as usize
    }

    pub(crate) fn with(&self, point: Point, axis: usize, index: usize) -> Point {
        point - self.index(point, axis) as u64 * self.strides[axis]
            + index as u64 * self.strides[axis]
    }

    /// The point `by` steps along one axis, or `None` past the edge of the grid.
    pub(super) fn moved(&self, point: Point, axis: usize, by: isize) -> Option<Point> {
        let index = self.index(point, axis).checked_add_signed(by)?;
        (index < self.length(axis)).then(|| self.with(point, axis, index))
    }

    pub(super) fn point(&self, mut index_of: impl FnMut(usize) -> usize) -> Point {
        self.axes().map(|axis| index_of(axis) as u64 * self.strides[axis]).sum()
    }

    /// The index that is nearest to today's value.
    pub(super) fn today_index(&self, axis: usize) -> usize {
        self.parameters[axis].today_index.round().max(0.0) as usize
    }

    /// A point's distance from today's settings, with each parameter's whole range counting as 1.
    pub(super) fn distance(&self, point: Point) -> f64 {
        let along = |axis: usize| {
            let (parameter, index) = (&self.parameters[axis], self.index(point, axis) as f64);
            if parameter.is_ordered {
                (index - parameter.today_index).abs() / self.length(axis) as f64
            } else {
                f64::from(index != parameter.today_index)
            }
        };
        self.axes().map(along).sum()
    }

    pub(crate) fn values(&self, setting: Setting) -> impl Iterator<Item = (&str, &Json)> {
        self.parameters.iter().enumerate().map(
            move |(axis, Parameter { path, values, today, .. })| {
                let is_kept = setting.kept & 1 << axis != 0;
                (
                    path.as_str(),
                    if is_kept { today } else { &values[self.index(setting.point, axis)] },
                )
            },
        )
    }
}
