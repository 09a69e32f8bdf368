//! The work that one pod can complete. Only pods that were saturated show it; others show a bound.

use std::ops::Range;

use super::saturation::Sign;
use super::{Basis, Marked};
use crate::commands::import::history::samples::{ROWS_A_MINUTE, STEP, quantile, time_of};
use crate::commands::import::history::{Counts, Observed, Samples};
use crate::diagnostic::{grouped, spoken};
use crate::scaffold::invent::HEADROOM;

/// The multiple of its target that a pod must be able to serve, or it could never bring about a
/// scale-up.
const TOLERANCE: f64 = 1.1;
/// The least work in a stretch whose rate is taken, which keeps chance to about 5%.
const ENOUGH_WORK: f64 = 400.0;
const LONGEST_STRETCH: usize = 30 * ROWS_A_MINUTE;
/// The share of the most that they ever did, below which pods do not count as saturated.
const NEAR_THE_MOST: f64 = 0.85;
/// The multiple of their usual busy rate that pods must also serve, if the sign of saturation is
/// weak.
const ABOVE_THE_USUAL: f64 = 1.05;
/// The rows for which a count has to hold, to show that the autoscaler was content with it.
const CONTENT: usize = 3 * ROWS_A_MINUTE;

/// What was recorded of how hard the pods worked.
pub(crate) struct Evidence<'a> {
    /// The work that the pods completed, or else the work that came.
    pub(crate) work: &'a Samples,
    pub(crate) is_served: bool,
    /// The pods that reported that work, which may be more than were ready.
    pub(crate) reporting: Option<&'a Samples>,
    /// Whether the work comes in units, of which a few say little.
    pub(crate) is_counted: bool,
    pub(crate) signs: Vec<Sign>,
    /// The most pods that can share the work.
    pub(crate) partitions: Option<u32>,
    /// The work a second that puts one pod on its autoscaler's target.
    pub(crate) on_target: Option<f64>,
    /// The rates that a pod is sure to reach whatever was seen, each with the reason.
    pub(crate) floors: Vec<(f64, &'static str)>,
}

pub(crate) fn of(observed: &Observed, evidence: &Evidence) -> Marked<f64> {
    let seen = observed.counts.as_ref().and_then(|counts| match evidence.is_served {
        true => evidence.of_served(observed, counts),
        false => evidence.of_arrived(counts),
    });
    let seen = seen.unwrap_or_else(|| evidence.unseen(observed));
    let raise = |best: Marked<f64>, &(floor, why): &(f64, &str)| {
        if best.mark.basis != Basis::Measured && floor > best.value {
            Basis::Bound.mark(floor, why)
        } else {
            best
        }
    };
    evidence.floors.iter().fold(seen, raise)
}

impl Evidence<'_> {
    fn of_served(&self, observed: &Observed, counts: &Counts) -> Option<Marked<f64>> {
        let (most, rows) = self.busiest(counts, |_| true)?;
        let measured = self.signs.iter().find_map(|sign| {
            let (rate, rows) = self.when_saturated(counts, sign)?;
            let others = || self.rates(counts, |row| !sign.rows[row]).map(|(rate, _)| rate);
            let stands_out = !sign.is_weak
                || quantile(others(), 0.9).is_some_and(|usual| rate >= ABOVE_THE_USUAL * usual);
            let how = format!(
                "what a pod completed each second in the {} in which {}",
                spoken(time_of(rows).seconds()),
                sign.words
            );
            (rate >= NEAR_THE_MOST * most && stands_out).then(|| Basis::Measured.mark(rate, how))
        });
        let untested = || {
            let assumed =
                self.assumed(&format!("no pod had to do more than {} a second", grouped(most)));
            assumed.filter(|_| self.on_target.is_some_and(|target| most < TOLERANCE * target))
        };
        let time = observed.archive.grid.date(rows.start);
        let how = format!(
            "the most that a pod did each second, at {time}; none was seen saturated, so it may do more"
        );
        Some(measured.or_else(untested).unwrap_or_else(|| Basis::Bound.mark(most, how)))
    }

    /// The capacity that is assumed if only arrivals were recorded. They give no bound, since in a
    /// spike most of the work may have been dropped.
    fn of_arrived(&self, counts: &Counts) -> Option<Marked<f64>> {
        const WHY: &str = "nothing recorded how much of the work the pods completed";
        let is_content = |row: usize| {
            let count = counts.desired.at(row);
            counts.serving().at(row) >= count
                && (row..row + CONTENT).all(|later| counts.desired.at(later) <= count)
        };
        self.assumed(WHY).or_else(|| {
            let (most, _) = self.busiest(counts, is_content)?;
            let how = format!(
                "a little more than came to a pod while the autoscaler was content, since {WHY}"
            );
            Some(Basis::Assumed.mark(most * HEADROOM / TOLERANCE, how))
        })
    }

    fn unseen(&self, observed: &Observed) -> Marked<f64> {
        const WHY: &str = "no pod was recorded at work";
        self.assumed(WHY).unwrap_or_else(|| {
            let peak = self.work.values().fold(0.0, f64::max);
            let value = HEADROOM * peak / f64::from(observed.target.scaled.autoscaler().max.max(1));
            Basis::Assumed.mark(
                if value > 0.0 { value } else { 1.0 },
                format!("{WHY}, so the maximum is taken to be enough for the peak"),
            )
        })
    }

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

    fn busiest(
        &self,
        counts: &Counts,
        is_taken: impl Fn(usize) -> bool,
    ) -> Option<(f64, Range<usize>)> {
        self.rates(counts, is_taken).max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// The rate for each pod over each stretch of a minute or more among the rows that are taken.
    fn rates(
        &self,
        counts: &Counts,
        is_taken: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = (f64, Range<usize>)> {
        let row = |row| {
            let reporting = self.reporting.and_then(|it| it.at(row)).unwrap_or(0.0);
            Some((
                self.work.at(row).filter(|_| is_taken(row))?,
                self.sharing(counts.most_serving(row)?.max(reporting)),
            ))
        };
        let rows: Vec<Option<(f64, f64)>> = (0..self.work.len()).map(row).collect();
        let longest = LONGEST_STRETCH.min(rows.len() / 2);
        let from = move |first: usize| {
            let (mut work, mut pods) = (0.0, 0.0);
            for (length, row) in (1..=longest).zip(&rows[first..]) {
                let (more_work, more_pods) = (*row)?;
                (work, pods) = (work + more_work, pods + more_pods);
                let is_enough = !self.is_counted || work * STEP.seconds() >= ENOUGH_WORK;
                if length >= ROWS_A_MINUTE && is_enough || length == longest {
                    return Some((work / pods, first..first + length));
                }
            }
            None
        };
        (0..self.work.len()).filter_map(from).filter(|(rate, _)| rate.is_normal() && *rate > 0.0)
    }

    /// The rate for each pod over the rows that show a sign while the count of pods held, and the
    /// number of those rows.
    fn when_saturated(&self, counts: &Counts, sign: &Sign) -> Option<(f64, usize)> {
        let row = |row: usize| {
            let pods = counts.serving().at(row).filter(|pods| *pods > 0.0)?;
            let has_held = counts.most_serving(row) == Some(pods)
                && counts.serving().at(row + 1) == Some(pods);
            (sign.rows[row] && has_held).then_some((self.work.at(row)?, self.sharing(pods)))
        };
        let rows = Vec::from_iter((0..sign.rows.len()).filter_map(row));
        let (work, pods) = rows.iter().fold((0.0, 0.0), |sum, row| (sum.0 + row.0, sum.1 + row.1));
        (rows.len() >= ROWS_A_MINUTE).then(|| (work / pods, rows.len()))
    }
}
