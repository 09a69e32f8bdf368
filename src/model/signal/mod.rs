//! Signals: the outside world, such as load, as functions of time.
//!
//! A value depends on the time and the seed alone, so a signal holds no state and serves any
//! number of runs.

mod cells;
mod chance;
mod periodic;
mod points;
mod sampling;
mod table;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use crate::base::{Span, Ticks, Time};
pub(crate) use chance::{Buckets, Bursts, Noise, Poisson};
pub(crate) use periodic::{Sine, Spike};
pub(crate) use points::{Ramp, Steps};
pub(crate) use table::Table;

/// A function of time. It is cheap to clone, however many points it has.
#[derive(Clone, Debug)]
pub(crate) enum Signal {
    Constant(f64),
    Steps(Steps),
    Ramp(Ramp),
    Sine(Sine),
    Spike(Spike),
    Noise(Noise),
    Bursts(Bursts),
    Poisson(Poisson),
    Sum(Arc<[Signal]>),
    Product(Arc<[Signal]>),
    /// A signal whose first stretch of this length repeats for ever.
    Repeat(Arc<Signal>, Span),
    /// Another signal, precomputed for one seed.
    Tabulated(Arc<Table>),
}

/// One cell of the step function that approximates a signal where a constant rate is needed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Piece {
    /// The mean over the whole cell. A sum or a product combines its parts' means.
    pub(crate) value: f64,
    /// The end of the cell, or [`Time::NEVER`].
    pub(crate) until: Time,
}

/// The bounds that no value of a signal lies outside.
#[derive(Clone, Copy, Debug)]
struct Bounds {
    lowest: f64,
    highest: f64,
}

impl Signal {
    #[inline(always)]
    pub(crate) fn at(&self, now: Time, seed: u64) -> f64 {
        if let Self::Tabulated(table) = self {
            table.at(now, seed)
        } else {
            self.compute(now, seed)
        }
    }

    /// Counts the leading ticks whose values pass the test `holds`.
    #[inline(always)]
    pub(crate) fn count_while(
        &self,
        ticks: Ticks,
        seed: u64,
        holds: impl Fn(f64) -> bool,
    ) -> usize {
        let count = ticks.count();
        let known = match self {
            Self::Tabulated(table) if count > 0 => table.count_while(ticks, seed, &holds),
            _ => 0,
        };
        (known..count).find(|index| !holds(self.at(ticks.at(*index), seed))).unwrap_or(count)
    }

    /// The pieces from t=0 to the end of the run, if a table holds them, and otherwise none.
    pub(crate) fn tabulated_pieces(&self, seed: u64) -> &[Piece] {
        if let Self::Tabulated(table) = self { table.pieces(seed) } else { &[] }
    }

    fn compute(&self, now: Time, seed: u64) -> f64 {
        match self {
            Self::Tabulated(table) => table.at(now, seed),
            Self::Ramp(ramp) => ramp.at(now),
            Self::Sine(sine) => sine.at(now),
            Self::Sum(parts) => parts.iter().map(|part| part.at(now, seed)).sum(),
            Self::Product(parts) => parts.iter().map(|part| part.at(now, seed)).product(),
            Self::Repeat(cycle, period) => cycle.at(Time::after(phase(now, *period)), seed),
            Self::Constant(_)
            | Self::Steps(_)
            | Self::Spike(_)
            | Self::Noise(_)
            | Self::Bursts(_)
            | Self::Poisson(_) => self.piece(now, seed).value,
        }
    }

    /// The cell that holds `now`. Its borders do not depend on which time within it is asked for.
    pub(crate) fn piece(&self, now: Time, seed: u64) -> Piece {
        match self {
            Self::Tabulated(table) => table.piece(now, seed),
            Self::Constant(value) => Piece::lasting(*value),
            Self::Steps(steps) => steps.piece(now),
            Self::Ramp(ramp) => ramp.piece(now),
            Self::Sine(sine) => sine.piece(now),
            Self::Spike(spike) => spike.piece(now),
            Self::Noise(noise) => noise.piece(now, seed),
            Self::Bursts(bursts) => bursts.piece(now, seed),
            Self::Poisson(poisson) => poisson.piece(now, seed),
            Self::Sum(parts) => parts.iter().fold(Piece::lasting(0.0), |sum, part| {
                sum.joined(part.piece(now, seed), |a, b| a + b)
            }),
            Self::Product(parts) => parts.iter().fold(Piece::lasting(1.0), |product, part| {
                product.joined(part.piece(now, seed), |a, b| a * b)
            }),
            Self::Repeat(cycle, period) => {
                let within = Time::after(phase(now, *period));
                let Piece { value, until } = cycle.piece(within, seed);
                Piece { value, until: now + (until.min(Time::after(*period)) - within) }
            }
        }
    }

    /// The signal's mean over a stretch of time, which must not be empty.
    pub(crate) fn mean(&self, stretch: Range<Time>, seed: u64) -> f64 {
        let (mut now, mut mean) = (stretch.start, 0.0);
        while now < stretch.end {
            let until = self.piece(now, seed).until.min(stretch.end);
            // Within a cell a signal is nearly linear, so the middle of any part gives its mean.
            let middle = now + Span::from_millis((until - now).millis() / 2);
            mean += self.at(middle, seed)
                * ((until - now).seconds() / (stretch.end - stretch.start).seconds());
            now = until;
        }
        mean
    }

    pub(crate) fn is_random(&self) -> bool {
        match self {
            Self::Noise(_) | Self::Bursts(_) | Self::Poisson(_) => true,
            Self::Sum(parts) | Self::Product(parts) => parts.iter().any(Self::is_random),
            Self::Repeat(cycle, _) => cycle.is_random(),
            Self::Tabulated(table) => table.original.is_random(),
            Self::Constant(_) | Self::Steps(_) | Self::Ramp(_) | Self::Sine(_) | Self::Spike(_) => {
                false
            }
        }
    }

    /// A lower bound on the values, for any seed. Parts that cancel each other make it too low.
    pub(crate) fn lowest(&self) -> f64 {
        self.bounds().lowest
    }

    /// An upper bound on the absolute values.
    pub(crate) fn magnitude(&self) -> f64 {
        let Bounds { lowest, highest } = self.bounds();
        highest.max(-lowest)
    }

    /// An upper bound on the number of pieces that start before `end`.
    pub(crate) fn expected_pieces(&self, end: Time) -> u64 {
        match self {
            Self::Tabulated(table) => table.original.expected_pieces(end),
            Self::Constant(_) => 1,
            Self::Steps(steps) => steps.expected_pieces(end),
            Self::Ramp(ramp) => ramp.expected_pieces(end),
            Self::Sine(sine) => sine.expected_pieces(end),
            Self::Spike(spike) => spike.expected_pieces(end),
            Self::Noise(Noise { buckets, .. }) | Self::Poisson(Poisson { buckets, .. }) => {
                periods(end, buckets.width)
            }
            Self::Bursts(bursts) => 3 * periods(end, bursts.buckets.width),
            Self::Sum(parts) | Self::Product(parts) => {
                parts.iter().map(|part| part.expected_pieces(end) - 1).fold(1, u64::saturating_add)
            }
            Self::Repeat(cycle, period) => cycle
                .expected_pieces(end.min(Time::after(*period)))
                .saturating_mul(periods(end, *period)),
        }
    }

    fn bounds(&self) -> Bounds {
        match self {
            Self::Constant(value) => Bounds::of([*value]),
            Self::Steps(Steps(points)) | Self::Ramp(Ramp(points)) => points.bounds,
            Self::Sine(sine) => Bounds::of([sine.min, sine.max]),
            Self::Spike(spike) => Bounds::of([0.0, spike.height]),
            Self::Noise(noise) => Bounds::of([0.0, noise.highest()]),
            Self::Bursts(bursts) => Bounds::of([bursts.lull(), bursts.times]),
            Self::Poisson(poisson) => Bounds::of([0.0, poisson.highest()]),
            Self::Sum(parts) => Bounds::of_parts(parts, 0.0, |a, b| a + b),
            Self::Product(parts) => Bounds::of_parts(parts, 1.0, |a, b| a * b),
            Self::Repeat(cycle, _) => cycle.bounds(),
            Self::Tabulated(table) => table.original.bounds(),
        }
    }
}

impl Piece {
    fn lasting(value: f64) -> Self {
        Self { value, until: Time::NEVER }
    }

    fn joined(self, other: Self, join: impl Fn(f64, f64) -> f64) -> Self {
        Self { value: join(self.value, other.value), until: self.until.min(other.until) }
    }
}

impl Bounds {
    fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let none = Self { lowest: f64::INFINITY, highest: f64::NEG_INFINITY };
        values.into_iter().fold(none, |bounds, value| Self {
            lowest: bounds.lowest.min(value),
            highest: bounds.highest.max(value),
        })
    }

    fn of_parts(parts: &[Signal], neutral: f64, join: fn(f64, f64) -> f64) -> Self {
        parts.iter().map(Signal::bounds).fold(Self::of([neutral]), |so_far, part| {
            let ends = [so_far.lowest, so_far.highest].into_iter();
            Self::of(ends.flat_map(|end| [join(end, part.lowest), join(end, part.highest)]))
        })
    }
}

/// The offset of `now` within its period.
#[inline]
fn phase(now: Time, period: Span) -> Span {
    Span::from_millis(now.millis().rem_euclid(period.millis()))
}

/// The number of periods that start before `end`; at least one.
fn periods(end: Time, period: Span) -> u64 {
    end.millis().max(1).unsigned_abs().div_ceil(period.millis().unsigned_abs())
}
