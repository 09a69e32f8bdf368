//! The work that one pod can complete. Only pods that were saturated show it; others show a bound.

use std::ops::Range;

use super::{Basis, Marked};
use crate::commands::import::history::samples::{ROWS_A_MINUTE, STEP, time_of};
use crate::commands::import::history::{Counts, Observed, Samples};
use crate::diagnostic::{grouped, spoken};

/// What a pod is taken to serve if the recording shows less, as a multiple of its target.
const HEADROOM: f64 = 1.25;
/// A pod that serves less than this multiple of its target could never bring about a scale-up.
const TOLERANCE: f64 = 1.1;
/// The least work in a stretch whose rate is taken, which keeps chance to about 5%.
const ENOUGH_WORK: f64 = 400.0;
/// Pods are not saturated while they serve less than this share of the most that they ever did.
const NEAR_THE_MOST: f64 = 0.75;

/// What was recorded of how hard the pods worked.
pub(crate) struct Evidence<'a> {
    /// The work that they completed, or else the work that came.
    pub(crate) work: &'a Samples,
    pub(crate) is_served: bool,
    /// Whether the work comes in units, of which a few say little.
    pub(crate) is_counted: bool,
    /// Each sign of saturation, as the end of a sentence, and the rows that show it.
    pub(crate) signs: Vec<(&'static str, Vec<bool>)>,
    /// The most pods that can share the work.
    pub(crate) partitions: Option<u32>,
    /// The work a second that puts one pod on its autoscaler's target.
    pub(crate) on_target: Option<f64>,
    /// The mean seconds that one unit of work takes.
    pub(crate) service_time: Option<f64>,
}

pub(crate) fn of(observed: &Observed, evidence: &Evidence) -> Marked<f64> {
    let seen = from_the_work(observed, evidence);
    let one_at_a_time = evidence.service_time.map(f64::recip);
    match one_at_a_time.filter(|rate| seen.mark.basis != Basis::Measured && *rate > seen.value) {
        Some(rate) => Basis::Bound.mark(
            rate,
            "what a pod would do by taking one at a time, at the measured service time",
        ),
        None => seen,
    }
}

fn from_the_work(observed: &Observed, evidence: &Evidence) -> Marked<f64> {
    let seen =
        observed.counts.as_ref().and_then(|counts| Some((counts, evidence.busiest(counts)?)));
    let Some((counts, (most, rows))) = seen else {
        let why = "no pod was recorded at work";
        return evidence.assumed(why).unwrap_or_else(|| {
            let peak = evidence.work.values().fold(0.0, f64::max);
            let value = HEADROOM * peak / f64::from(observed.target.scaled.autoscaler().max.max(1));
            Basis::Assumed.mark(
                if value > 0.0 { value } else { 1.0 },
                format!("{why}, so the maximum is taken to be enough for the peak"),
            )
        });
    };
    for (sign, is_shown) in evidence.signs.iter().filter(|_| evidence.is_served) {
        if let Some((rate, rows)) = evidence
            .when_saturated(counts, is_shown)
            .filter(|(rate, _)| *rate >= NEAR_THE_MOST * most)
        {
            let length = spoken(STEP.times(rows as i64).seconds());
            return Basis::Measured.mark(
                rate,
                format!("what a pod completed each second in the {length} in which {sign}"),
            );
        }
    }
    let time = time_of(rows.start).as_date(observed.archive.grid.start);
    let is_untested = evidence.on_target.is_some_and(|target| most < TOLERANCE * target);
    let assumed = evidence.assumed(&format!("no pod had more than {} a second", grouped(most)));
    assumed.filter(|_| is_untested).unwrap_or_else(|| {
        let proviso = if evidence.is_served { "" } else { ", if it served all that came" };
        let how = format!("the most that a pod did each second, at {time}{proviso}; none was seen saturated, so it may do more");
        Basis::Bound.mark(most, how)
    })
}

impl Evidence<'_> {
    fn assumed(&self, why: &str) -> Option<Marked<f64>> {
        let target = self.on_target.filter(|target| *target > 0.0)?;
        Some(
            Basis::Assumed
                .mark(HEADROOM * target, format!("{HEADROOM} times its target, since {why}")),
        )
    }

    fn sharing(&self, pods: f64) -> f64 {
        self.partitions.map_or(pods, |most| pods.min(most.into()))
    }

    /// The highest rate for each pod over a minute or more, and its rows.
    fn busiest(&self, counts: &Counts) -> Option<(f64, Range<usize>)> {
        let row = |row| Some((self.work.at(row)?, self.sharing(counts.most_serving(row)?)));
        let rows: Vec<Option<(f64, f64)>> = (0..self.work.len()).map(row).collect();
        let from = |first: usize| {
            let (mut work, mut pods) = (0.0, 0.0);
            for (length, row) in (1..=30 * ROWS_A_MINUTE).zip(&rows[first..]) {
                let (more_work, more_pods) = (*row)?;
                (work, pods) = (work + more_work, pods + more_pods);
                let is_enough = !self.is_counted || work * STEP.seconds() >= ENOUGH_WORK;
                if length >= ROWS_A_MINUTE && is_enough
                    || length == (30 * ROWS_A_MINUTE).min(rows.len() / 2)
                {
                    return Some((work / pods, first..first + length));
                }
            }
            None
        };
        (0..rows.len())
            .filter_map(from)
            .filter(|(rate, _)| rate.is_normal() && *rate > 0.0)
            .max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// The rate for each pod over the saturated rows in which their number held, and how many those are.
    fn when_saturated(&self, counts: &Counts, is_saturated: &[bool]) -> Option<(f64, usize)> {
        let row = |row: usize| {
            let pods = counts.serving().at(row).filter(|pods| *pods > 0.0)?;
            let has_held = counts.most_serving(row) == Some(pods)
                && counts.serving().at(row + 1) == Some(pods);
            (is_saturated[row] && has_held).then_some((self.work.at(row)?, self.sharing(pods)))
        };
        let rows = Vec::from_iter((0..is_saturated.len()).filter_map(row));
        let (work, pods) = rows.iter().fold((0.0, 0.0), |sum, row| (sum.0 + row.0, sum.1 + row.1));
        (rows.len() >= ROWS_A_MINUTE).then(|| (work / pods, rows.len()))
    }
}
