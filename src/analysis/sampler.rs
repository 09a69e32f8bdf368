//! A queue's series as a bounded number of true values, with its peaks kept.

use super::series::Series;
use crate::base::{Span, Time};
use crate::model::serving::{FlowSeries, Phase};

/// The length in seconds up to which a phase is only a rounding error.
const ROUNDING: f64 = 1e-6;

/// A downsampler that keeps each interval's first, lowest, highest and last value.
pub(super) struct Sampler {
    pub(super) of: FlowSeries,
    interval: Span,
    series: Series,
    interval_end: Time,
    /// The lowest, the highest and the last point since the interval's first.
    kept: Option<[(Time, f64); 3]>,
    /// The latest phase that holds an instant of the clock.
    previous: Option<Line>,
    /// The latest phase, which can lie between two instants and still set the final value.
    last: Option<Line>,
}

/// One series within one phase, which is far less to keep than the phase.
#[derive(Clone, Copy)]
struct Line {
    start: f64,
    value: f64,
    slope: f64,
}

impl Line {
    fn at(self, time: f64) -> f64 {
        (self.value + self.slope * (time - self.start)).max(0.0)
    }
}

impl Sampler {
    pub(super) fn new(of: FlowSeries, interval: Span) -> Self {
        let (series, interval_end) = (Series::new(), Time::START);
        Self { of, interval, series, interval_end, kept: None, previous: None, last: None }
    }

    /// Adds a phase to all the samplers of its queue.
    pub(super) fn add_to_all(samplers: &mut [Self], phase: &Phase) {
        let (start, end) = (Time::reaching(phase.start), Time::reaching(phase.end));
        if start >= end && phase.end - phase.start <= ROUNDING {
            return;
        }
        for sampler in samplers {
            let (value, slope) = phase.line(sampler.of);
            let line = Line { start: phase.start, value, slope };
            sampler.last = Some(line);
            if start < end {
                sampler.add(line, start, end);
            }
        }
    }

    fn add(&mut self, line: Line, start: Time, end: Time) {
        // The wait can fall at once, and its peak is then the last value before.
        if let Some(previous) = self.previous.replace(line)
            && previous.slope > 0.0
            && previous.at(line.start) > line.at(line.start) + 1e-6
        {
            self.offer(previous, start.just_before());
        }
        self.offer(line, start);
        while line.slope != 0.0 && self.interval_end < end {
            self.offer(line, self.interval_end);
        }
    }

    /// Returns the series. Its last point is the value at the very end, such as the final backlog.
    pub(super) fn finish(mut self, end: Time) -> Series {
        self.flush();
        if let Some(last) = self.last {
            self.series.set(end.just_before(), tidy(last.at(end.seconds())));
        }
        self.series
    }

    fn offer(&mut self, line: Line, time: Time) {
        let point = (time, tidy(line.at(time.seconds())));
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
