//! The times at which to sample a signal, to record or draw it with a bounded number of points.

use std::collections::BTreeSet;
use std::iter::successors;

use super::periodic::Sine;
use super::points::{Ramp, Steps};
use super::{Signal, periods};
use crate::base::{Span, Time, limits};

impl Signal {
    /// The times to sample: t=0, the corners and, if it varies between them, a grid of `interval`.
    pub(crate) fn sample_times(&self, end: Time, interval: Span, seed: u64) -> BTreeSet<Time> {
        let mut corners = Corners::before(end, seed);
        let is_stepwise = corners.add(self);
        let grid = successors(Some(Time::START), |time| (!is_stepwise).then(|| *time + interval));
        grid.take_while(|time| *time < end).chain(corners.times).collect()
    }

    /// The signal's jumps, bends and turns, in no order. A part with too many corners adds none.
    pub(crate) fn corners(&self, end: Time, seed: u64) -> Vec<Time> {
        let mut corners = Corners::before(end, seed);
        corners.add(self);
        corners.times
    }

    /// Whether the signal varies without ever jumping, so that straight lines draw it best.
    pub(crate) fn is_continuous(&self) -> bool {
        match self {
            Self::Ramp(_) | Self::Sine(_) => true,
            Self::Tabulated(table) => table.original.is_continuous(),
            Self::Sum(parts) | Self::Product(parts) => {
                let mut moving = parts.iter().filter(|part| !matches!(part, Self::Constant(_)));
                moving.next().is_some_and(Self::is_continuous) && moving.all(Self::is_continuous)
            }
            Self::Repeat(cycle, period) => {
                let any_seed = 0;
                cycle.is_continuous()
                    && cycle.at(Time::START, any_seed) == cycle.at(Time::after(*period), any_seed)
            }
            Self::Constant(_)
            | Self::Steps(_)
            | Self::Spike(_)
            | Self::Noise(_)
            | Self::Bursts(_)
            | Self::Poisson(_) => false,
        }
    }
}

/// A signal's corners, gathered part by part so that a brief spike shows under a week of noise.
struct Corners {
    end: Time,
    seed: u64,
    times: Vec<Time>,
}

impl Corners {
    fn before(end: Time, seed: u64) -> Self {
        Self { end, seed, times: Vec::new() }
    }

    /// Adds the corners of `signal`, and returns whether it is constant between them.
    fn add(&mut self, signal: &Signal) -> bool {
        match signal {
            Signal::Constant(_) => true,
            Signal::Tabulated(table) => self.add(&table.original),
            Signal::Steps(Steps(points)) | Signal::Ramp(Ramp(points)) => {
                let points = points.before(self.end);
                self.add_if_few(points.len() as u64, points.iter().map(|(time, _)| *time))
                    && !signal.is_continuous()
            }
            Signal::Sine(sine) => {
                self.add_turns(sine);
                false
            }
            Signal::Spike(_) | Signal::Noise(_) | Signal::Bursts(_) => self.add_borders(signal),
            Signal::Poisson(poisson) => {
                let all_fit = self.add_borders(signal);
                if !all_fit {
                    self.add(&poisson.rate);
                }
                all_fit
            }
            Signal::Sum(parts) | Signal::Product(parts) => {
                parts.iter().filter(|part| !self.add(part)).count() == 0
            }
            Signal::Repeat(cycle, period) => self.add_cycles(cycle, *period),
        }
    }

    fn add_borders(&mut self, signal: &Signal) -> bool {
        let seed = self.seed;
        let next = |time: &Time| (*time < Time::NEVER).then(|| signal.piece(*time, seed).until);
        self.add_if_few(signal.expected_pieces(self.end), successors(Some(Time::START), next))
    }

    /// Adds a sine's peaks and troughs, so that a fast sine does not pass for a slow one.
    fn add_turns(&mut self, sine: &Sine) {
        let (period, lead) = (sine.period.millis(), sine.since_trough(Time::START).millis());
        let turns = (0..).map(|turn| Time::after(Span::from_millis(turn * period / 2 - lead)));
        self.add_if_few(
            2 * periods(self.end, sine.period),
            turns.skip_while(|time| *time < Time::START),
        );
    }

    fn add_cycles(&mut self, cycle: &Signal, period: Span) -> bool {
        let mut first = Self::before(self.end.min(Time::after(period)), self.seed);
        first.times.push(Time::START);
        let is_stepwise = first.add(cycle);
        first.times.sort();
        let starts = successors(Some(Time::START), |start| Some(*start + period));
        let times = starts
            .flat_map(|start| first.times.iter().map(move |time| start + (*time - Time::START)));
        let count = periods(self.end, period).saturating_mul(first.times.len() as u64);
        self.add_if_few(count, times) && is_stepwise
    }

    /// Adds the roughly `count` rising `times` that precede the end. Returns false if too many.
    fn add_if_few(&mut self, count: u64, times: impl Iterator<Item = Time>) -> bool {
        let fits = count.saturating_add(self.times.len() as u64) <= limits::SIGNAL_CORNERS;
        if fits {
            self.times.extend(times.take_while(|time| *time < self.end));
        }
        fits
    }
}
