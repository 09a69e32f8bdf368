//! Sines and spikes.

use std::f64::consts::TAU;

use super::cells::Cells;
use super::{Piece, periods, phase};
use crate::base::{Span, Time};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sine {
    pub(crate) min: f64,
    pub(crate) max: f64,
    pub(crate) period: Span,
    /// An instant at which the sine is at `min`.
    pub(crate) trough: Time,
}

impl Sine {
    #[inline]
    pub(super) fn at(&self, now: Time) -> f64 {
        self.level(libm::cos(self.angle(self.since_trough(now))))
    }

    #[inline]
    pub(super) fn piece(&self, now: Time) -> Piece {
        let offset = self.since_trough(now);
        let cell = self.cells().around(offset);
        let (from, to) = (self.angle(cell.start), self.angle(cell.end));
        let mean_cosine = (libm::sin(to) - libm::sin(from)) / (to - from);
        let until = now + (cell.end - offset);
        Piece { value: self.level(mean_cosine), until }
    }

    pub(super) fn expected_pieces(&self, end: Time) -> u64 {
        // A shifted sine starts inside a cell.
        periods(end, self.period) * self.cells().count() + 1
    }

    /// The cells of one period: one a minute for a daily cycle.
    fn cells(&self) -> Cells {
        Cells::new(self.period, 1_440)
    }

    pub(super) fn since_trough(&self, now: Time) -> Span {
        phase(Time::after(now - self.trough), self.period)
    }

    fn angle(&self, offset: Span) -> f64 {
        TAU * offset.seconds() / self.period.seconds()
    }

    fn level(&self, cosine: f64) -> f64 {
        self.min + (self.max - self.min) * (1.0 - cosine) / 2.0
    }
}

/// A signal that is `height` for a while, and otherwise 0.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spike {
    pub(crate) at: Time,
    pub(crate) length: Span,
    /// The period, if the spike repeats. It is no shorter than `length`.
    pub(crate) every: Option<Span>,
    pub(crate) height: f64,
}

impl Spike {
    pub(super) fn piece(&self, now: Time) -> Piece {
        if now < self.at {
            return Piece { value: 0.0, until: self.at };
        }
        let start = self.every.map_or(self.at, |every| {
            let since_first = Time::after(now - self.at);
            now.earlier_by(phase(since_first, every))
        });
        if now < start + self.length {
            Piece { value: self.height, until: start + self.length }
        } else {
            Piece { value: 0.0, until: self.every.map_or(Time::NEVER, |every| start + every) }
        }
    }

    pub(super) fn expected_pieces(&self, end: Time) -> u64 {
        1 + 2 * self.every.map_or(1, |every| periods(end, every))
    }
}
