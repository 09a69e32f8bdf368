//! A queue's new work over a whole run, with the noise averaged out.

use std::ops::Range;

use crate::base::Time;
use crate::model::serving::{FlowSeries, Phase};
use crate::plan::Workload;

/// The seconds up to which phases are joined into one stretch. A long run has longer stretches, to
/// keep their number down.
const STRETCH: f64 = 60.0;
/// The number of service times that a stretch may also cover, so that a few long tasks do not look
/// like a change of load.
const SERVICE_TIMES: f64 = 20.0;
const MOST_STRETCHES: f64 = 50_000.0;

/// Each stretch's seconds, and the work that came in it.
#[derive(Default)]
pub(super) struct Load(Vec<(Range<f64>, f64)>);

impl Load {
    pub(super) fn add(&mut self, workload: &Workload, phase: &Phase, end: Time) {
        let longest = STRETCH
            .max(end.seconds() / MOST_STRETCHES)
            .max(SERVICE_TIMES * workload.service_time());
        let work = (phase.arrivals - phase.line(FlowSeries::Retries).0) * (phase.end - phase.start);
        match self.0.last_mut().filter(|(last, _)| phase.end - last.start <= longest) {
            Some((last, so_far)) => (last.end, *so_far) = (phase.end, *so_far + work),
            None => self.0.push((phase.start..phase.end, work)),
        }
    }

    /// The lowest and the highest mean of the stretches that reach into these seconds.
    pub(super) fn extremes(&self, seconds: Range<f64>) -> (f64, f64) {
        let first = self.0.partition_point(|(stretch, _)| stretch.end <= seconds.start);
        let within = self.0[first..].iter().take_while(|(stretch, _)| stretch.start <= seconds.end);
        let means = within.map(|(stretch, work)| work / (stretch.end - stretch.start));
        means.fold((f64::INFINITY, 0.0), |(low, high), mean| (low.min(mean), high.max(mean)))
    }
}
