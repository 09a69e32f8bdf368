//! The stretches in which a queue's work waited long, or was dropped, killed or sent again.

use std::ops::Range;

use crate::base::Time;
use crate::model::serving::{FlowSeries, Phase};
use crate::plan::Workload;

/// The seconds from which a wait counts, unless half of a fluid's timeout is less.
const LONG_WAIT: f64 = 5.0;
/// The seconds of calm that end a backlog, or two service times. After a shorter lull it is the same trouble.
const LULL: f64 = 120.0;
/// The retries for each new request from which they count as a storm.
const STORM: f64 = 0.25;

/// One such stretch, measured on the queue's exact phases.
#[derive(Clone, Debug)]
pub(crate) struct Backlog {
    seconds: Range<f64>,
    pub(crate) dropped: f64,
    /// The seconds in which work was being dropped.
    pub(crate) dropping: f64,
    pub(crate) longest_wait: f64,
    /// The tries that pods held when they were killed.
    pub(crate) killed: f64,
    /// The tries after a request's first that came in a storm.
    pub(crate) retried: f64,
}

impl Backlog {
    pub(crate) fn during(&self) -> Range<Time> {
        Time::reaching(self.seconds.start)..Time::reaching(self.seconds.end)
    }

    /// Adds a phase of `workload` to its backlogs, and returns whether that began another.
    pub(super) fn follow(backlogs: &mut Vec<Self>, workload: &Workload, phase: &Phase) -> bool {
        // By chance, some single requests always come near a short timeout, or wait for one task.
        let long = match workload.requests() {
            Some(_) => LONG_WAIT.max(workload.service_time()),
            None => LONG_WAIT.min(workload.longest_wait() / 2.0),
        };
        let Some(new) = Self::within(phase, long) else { return false };
        let lull = LULL.max(2.0 * workload.service_time());
        let Some(last) =
            backlogs.last_mut().filter(|last| new.seconds.start - last.seconds.end < lull)
        else {
            backlogs.push(new);
            return true;
        };
        last.seconds.end = new.seconds.end;
        last.dropped += new.dropped;
        last.dropping += new.dropping;
        last.killed += new.killed;
        last.retried += new.retried;
        last.longest_wait = last.longest_wait.max(new.longest_wait);
        false
    }

    /// The part of a phase in which work is lost, is sent again, or waits for more than `long` seconds.
    fn within(phase: &Phase, long: f64) -> Option<Self> {
        let [first, last] = [phase.start, phase.end].map(|time| phase.at(FlowSeries::Wait, time));
        let crossing = || phase.start + (long - first) / phase.line(FlowSeries::Wait).1;
        let [kills, retries] = [FlowSeries::Kills, FlowSeries::Retries].map(|it| phase.line(it).0);
        let retries = if retries > STORM * (phase.arrivals - retries) { retries } else { 0.0 };
        let seconds = match (first > long, last > long) {
            _ if phase.drops + kills + retries > 0.0 => phase.start..phase.end,
            (true, true) => phase.start..phase.end,
            (true, false) => phase.start..crossing(),
            (false, true) => crossing()..phase.end,
            (false, false) => return None,
        };
        let dropping = if phase.drops > 0.0 { phase.end - phase.start } else { 0.0 };
        let (dropped, longest_wait) = (phase.drops * dropping, first.max(last));
        let [killed, retried] = [kills, retries].map(|rate| rate * (phase.end - phase.start));
        (!seconds.is_empty()).then_some(Self {
            seconds,
            dropped,
            dropping,
            longest_wait,
            killed,
            retried,
        })
    }
}
