//! The schedules that turn faults on and off.

use std::ops::Range;

use crate::base::{FaultId, Key, Span, Time};

/// The faults that are on for one target, each with its effect.
#[derive(Clone, Debug)]
pub(crate) struct Active<T>(Vec<(FaultId, T)>);

impl<T> Active<T> {
    pub(crate) fn set(&mut self, fault: FaultId, effect: Option<T>) {
        self.0.retain(|(other, _)| *other != fault);
        if let Some(effect) = effect {
            self.0.insert(self.0.partition_point(|(other, _)| *other < fault), (fault, effect));
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The faults in order of precedence: the one that the scenario lists last comes first.
    pub(crate) fn latest_first(&self) -> impl Iterator<Item = &(FaultId, T)> {
        self.0.iter().rev()
    }
}

impl<T> Default for Active<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Schedule {
    /// The range of time that no window reaches outside.
    pub(crate) within: Range<Time>,
    pub(crate) pattern: Pattern,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Pattern {
    Once,
    /// The fault is on for `length` at the start of each `period`, which is no shorter.
    Every {
        period: Span,
        length: Span,
    },
    /// Healthy and broken spells alternate, healthy first, with exponential lengths of these means.
    Random {
        healthy: Span,
        broken: Span,
    },
}

impl Schedule {
    /// The fault's windows, in order. They are made one by one, so a long run keeps none.
    pub(crate) fn windows(&self, key: Key, seed: u64) -> Windows<'_> {
        Windows {
            schedule: self,
            key: key.and("schedule"),
            seed,
            number: 0,
            cursor: self.within.start,
        }
    }

    /// The approximate number of windows that open before `end`.
    pub(crate) fn expected_windows(&self, end: Time) -> u64 {
        let stretch = (self.within.end.min(end) - self.within.start).millis().max(0);
        let cycle = match self.pattern {
            Pattern::Once => return 1,
            Pattern::Every { period, .. } => period.millis(),
            Pattern::Random { healthy, broken } => healthy.millis() + broken.millis(),
        };
        (stretch / cycle).unsigned_abs() + 1
    }
}

pub(crate) struct Windows<'a> {
    schedule: &'a Schedule,
    key: Key,
    seed: u64,
    number: u64,
    /// The start of the next cycle.
    cursor: Time,
}

impl Iterator for Windows<'_> {
    type Item = Range<Time>;

    fn next(&mut self) -> Option<Self::Item> {
        let (cycle_start, limit) = (self.cursor, self.schedule.within.end);
        if cycle_start >= limit {
            return None;
        }
        let (start, end, cycle_end) = match self.schedule.pattern {
            Pattern::Once => (cycle_start, limit, limit),
            Pattern::Every { period, length } => {
                (cycle_start, cycle_start + length, cycle_start + period)
            }
            Pattern::Random { healthy, broken } => {
                let mut draws = self.key.draws(self.seed, self.number);
                let start = cycle_start + healthy.scaled(draws.exponential());
                let end = start + broken.scaled(draws.exponential()).max(Span::MILLISECOND);
                (start, end, end)
            }
        };
        self.number += 1;
        self.cursor = cycle_end;
        (start < limit).then(|| start..end.min(limit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn windows(from: i64, until: i64, pattern: Pattern) -> Vec<(f64, f64)> {
        let time = |seconds| Time::after(Span::from_seconds(seconds));
        let schedule = Schedule { within: time(from)..time(until), pattern };
        schedule
            .windows(Key::new("prom"), 1)
            .map(|window| (window.start.seconds(), window.end.seconds()))
            .collect()
    }

    #[test]
    fn a_repeating_fault_is_cut_at_its_limit() {
        let pattern =
            Pattern::Every { period: Span::from_seconds(60), length: Span::from_seconds(20) };
        assert_eq!(windows(10, 140, pattern), [(10.0, 30.0), (70.0, 90.0), (130.0, 140.0)]);
    }

    #[test]
    fn random_windows_have_the_given_means() {
        let pattern =
            Pattern::Random { healthy: Span::from_seconds(900), broken: Span::from_seconds(100) };
        let windows = windows(0, 10_000_000, pattern);
        let broken: f64 = windows.iter().map(|(start, end)| end - start).sum();
        assert!((9_700..10_300).contains(&windows.len()), "{} windows", windows.len());
        assert!((97.0..103.0).contains(&(broken / windows.len() as f64)));
    }
}
