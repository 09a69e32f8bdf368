//! A queue's series as a bounded number of true values, with its peaks kept.

use super::series::Series;
use crate::base::{Span, Time};
use crate::model::serving::{FlowSeries, Phase};

/// A downsampler that keeps each interval's first, lowest, highest and last value.
pub(super) struct Sampler {
    pub(super) of: FlowSeries,
    interval: Span,
    series: Series,
    interval_end: Time,
    /// The lowest, the highest and the last point since the interval's first.
    kept: Option<[(Time, f64); 3]>,
    previous: Option<Phase>,
}

impl Sampler {
    pub(super) fn new(of: FlowSeries, interval: Span) -> Self {
        let series = Series::new();
        Self { of, interval, series, interval_end: Time::START, kept: None, previous: None }
    }

    pub(super) fn add(&mut self, phase: &Phase) {
        let (start, end) = (Time::reaching(phase.start), Time::reaching(phase.end));
        if start >= end {
            return;
        }
        // The wait can fall at once, and its peak is then the last value before.
        if let Some(previous) = self.previous.replace(*phase)
            && previous.line(self.of).1 > 0.0
            && previous.at(self.of, phase.start) > phase.at(self.of, phase.start) + 1e-6
        {
            self.offer(&previous, start.just_before());
        }
        self.offer(phase, start);
        while phase.line(self.of).1 != 0.0 && self.interval_end < end {
            self.offer(phase, self.interval_end);
        }
    }

    /// Returns the series. Its last point is the value at the very end, such as the final backlog.
    pub(super) fn finish(mut self, end: Time) -> Series {
        self.flush();
        if let Some(last) = self.previous {
            self.series.set(end.just_before(), tidy(last.at(self.of, end.seconds())));
        }
        self.series
    }

    fn offer(&mut self, phase: &Phase, time: Time) {
        let point = (time, tidy(phase.at(self.of, time.seconds())));
        if time >= self.interval_end {
            self.flush();
            self.series.set(time, point.1);
            self.interval_end = (time + Span::MILLISECOND).rounded_up_to(self.interval);
        } else {
            let [lowest, highest, _] = self.kept.unwrap_or([point; 3]);
            self.kept = Some([
                if point.1 < lowest.1 { point } else { lowest },
                if point.1 > highest.1 { point } else { highest },
                point,
            ]);
        }
    }

    fn flush(&mut self) {
        if let Some(mut points) = self.kept.take() {
            points.sort_by_key(|(time, _)| *time);
            points.into_iter().for_each(|(time, value)| _ = self.series.set(time, value));
        }
    }
}

/// Removes the rounding error that would print 30 as 29.999999999.
fn tidy(value: f64) -> f64 {
    if value < 1e6 { (value * 1e9).round() / 1e9 } else { value }
}
