//! Noise, bursts and Poisson arrivals. Each keeps the mean of what it is applied to.

use std::ops::Range;
use std::sync::Arc;

use super::{Piece, Signal};
use crate::base::{Draws, Key, Span, Time};

/// Equal stretches of time from t=0 on, each with its own random draws.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Buckets {
    pub(crate) key: Key,
    pub(crate) width: Span,
}

impl Buckets {
    fn around(&self, now: Time, seed: u64) -> (Range<Time>, Draws) {
        let index = now.millis().div_euclid(self.width.millis());
        let start = Time::after(Span::from_millis(index * self.width.millis()));
        (start..start + self.width, self.key.draws(seed, index.cast_unsigned()))
    }
}

/// A factor with a mean of 1. It is log-normal, so it never makes a load negative.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Noise {
    pub(super) buckets: Buckets,
    /// The standard deviation of the factor's logarithm.
    sigma: f64,
}

impl Noise {
    /// Makes a factor whose standard deviation is `spread`.
    pub(crate) fn new(buckets: Buckets, spread: f64) -> Self {
        Self { buckets, sigma: libm::log1p(spread * spread).sqrt() }
    }

    pub(super) fn piece(&self, now: Time, seed: u64) -> Piece {
        let (bucket, mut draws) = self.buckets.around(now, seed);
        Piece { value: self.factor(draws.normal()), until: bucket.end }
    }

    pub(super) fn highest(&self) -> f64 {
        self.factor(Draws::FURTHEST_NORMAL)
    }

    fn factor(&self, normal: f64) -> f64 {
        libm::exp(self.sigma * (normal - self.sigma / 2.0))
    }
}

/// A factor that is `times` for one stretch of each bucket, and so much lower in the rest that
/// every bucket's mean is 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bursts {
    pub(crate) buckets: Buckets,
    /// The length of a burst: less than a bucket's, and at most a bucket's divided by `times`.
    pub(crate) length: Span,
    pub(crate) times: f64,
}

impl Bursts {
    pub(super) fn piece(&self, now: Time, seed: u64) -> Piece {
        let (bucket, mut draws) = self.buckets.around(now, seed);
        let slack = bucket.end - (bucket.start + self.length);
        let start = bucket.start + slack.scaled(draws.uniform());
        let end = start + self.length;
        if (start..end).contains(&now) {
            Piece { value: self.times, until: end }
        } else {
            Piece { value: self.lull(), until: if now < start { start } else { bucket.end } }
        }
    }

    pub(super) fn lull(&self) -> f64 {
        let (bucket, burst) = (self.buckets.width.millis() as f64, self.length.millis() as f64);
        (bucket - self.times * burst).max(0.0) / (bucket - burst)
    }
}

/// A whole number of arrivals in each bucket, as a rate.
#[derive(Clone, Debug)]
pub(crate) struct Poisson {
    pub(crate) buckets: Buckets,
    /// The mean rate of arrivals, which is never negative.
    pub(crate) rate: Arc<Signal>,
}

impl Poisson {
    pub(super) fn piece(&self, now: Time, seed: u64) -> Piece {
        let (bucket, mut draws) = self.buckets.around(now, seed);
        let (mut time, mut expected) = (bucket.start, 0.0);
        while time < bucket.end {
            let piece = self.rate.piece(time, seed);
            let until = piece.until.min(bucket.end);
            expected += piece.value * (until - time).seconds();
            time = until;
        }
        Piece { value: draws.poisson(expected) / self.buckets.width.seconds(), until: bucket.end }
    }

    /// An upper bound on the rate. The chance of a higher one is below 1e-40.
    pub(super) fn highest(&self) -> f64 {
        2.0 * self.rate.magnitude() + 100.0 / self.buckets.width.seconds()
    }
}
