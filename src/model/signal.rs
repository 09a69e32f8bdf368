//! The outside world as functions of time.

use crate::units::Time;

/// Points are never empty, and in strictly rising time order. Before the first and after the last,
/// a signal holds that point's value.
#[derive(Clone, Debug)]
pub(crate) enum Signal {
    /// Each value holds until the next point.
    Steps(Vec<(Time, f64)>),
    /// Straight lines between the points.
    Ramp(Vec<(Time, f64)>),
}

impl Signal {
    pub(crate) fn at(&self, now: Time) -> f64 {
        let (Self::Steps(points) | Self::Ramp(points)) = self;
        let next = points.partition_point(|(time, _)| *time <= now);
        let (since, value) = points[next.saturating_sub(1)];
        match (self, points.get(next)) {
            (Self::Ramp(_), Some(&(until, goal))) if next > 0 => {
                value + (goal - value) * (now - since).seconds() / (until - since).seconds()
            }
            _ => value,
        }
    }

    /// The instants at which the signal jumps or bends.
    pub(crate) fn corners(&self) -> impl Iterator<Item = Time> {
        let (Self::Steps(points) | Self::Ramp(points)) = self;
        points.iter().map(|(time, _)| *time)
    }

    /// Whether it also moves between its corners.
    pub(crate) fn is_continuous(&self) -> bool {
        matches!(self, Self::Ramp(_))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::units::Span;

    #[test]
    fn signals_hold_their_ends_and_differ_in_between() {
        let time = |seconds| Time::after(Span::from_seconds(seconds));
        let points = vec![(time(10), 4.0), (time(20), 8.0)];
        let values = |signal: Signal| [0, 10, 15, 20, 99].map(|seconds| signal.at(time(seconds)));
        assert_eq!(values(Signal::Steps(points.clone())), [4.0, 4.0, 4.0, 8.0, 8.0]);
        assert_eq!(values(Signal::Ramp(points)), [4.0, 4.0, 6.0, 8.0, 8.0]);
    }
}
