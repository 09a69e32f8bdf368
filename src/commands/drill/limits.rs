//! How much load an autoscaler can take with no fault. Each limit is found by bisection.

use super::loss::{Losses, Measure};
use super::suite::Suite;
use crate::analysis::{History, Series};
use crate::base::{Span, Time};
use crate::diagnostic::Result;
use crate::plan::Plan;
use crate::scaffold::invent::{Dial, minute};
use crate::scaffold::only_workload;

/// The highest step that is tried, as a multiple of the load before it.
const HIGHEST_STEP: f64 = 11.0;
/// The slowest and the fastest growth that are tried, as shares a minute.
pub(super) const GROWTH: (f64, f64) = (0.01, 4.0);
/// The multiple of the load at which growth stops, if the maximum allows it.
const GROWN: f64 = 4.0;
const HALVINGS: usize = 7;
/// The share of twice the count at which the HPA's tolerance may stop it.
const NEAR_ENOUGH: f64 = 0.9;

pub(super) struct Limits {
    /// The pods, or the jobs, from which each is measured.
    pub(super) from: u32,
    /// The sudden rise that loses nothing, as a share of the load. Jobs have no queue to lose from.
    pub(super) step: Option<Limit>,
    /// The compound growth that loses nothing, as a share a minute.
    pub(super) growth: Option<Limit>,
    pub(super) doubling: Doubling,
}

#[derive(Clone, Copy)]
pub(super) enum Limit {
    /// Even the least that was tried loses something.
    None,
    Found(f64),
    /// The most that was tried loses nothing.
    AtLeast(f64),
    /// The most that the maximum can serve loses nothing.
    Maximum(f64),
}

/// The time from a doubling of the load until twice the pods are ready.
#[derive(Clone, Copy)]
pub(super) enum Doubling {
    Takes(Span),
    NotWithin(Span),
    PastMaximum(u32),
}

impl Limits {
    /// The limits, or `None` for a scalable that has no load to follow.
    pub(super) fn of(suite: &Suite) -> Result<Option<Self>> {
        let Some(dial) = &suite.cycle.dial else { return Ok(None) };
        let (probe, can_lose) = (Probe { suite, dial }, suite.measure() != Measure::Missing);
        Ok(Some(Self {
            from: dial.usual,
            step: can_lose.then(|| probe.step()).transpose()?,
            growth: can_lose.then(|| probe.growth()).transpose()?.flatten(),
            doubling: probe.doubling()?,
        }))
    }
}

struct Probe<'a> {
    suite: &'a Suite<'a>,
    dial: &'a Dial,
}

impl Probe<'_> {
    fn step(&self) -> Result<Limit> {
        let Dial { usual, max, capacity, .. } = *self.dial;
        let servable = (f64::from(max) * capacity / f64::from(usual) * 0.99).max(1.0);
        let absorbs = |times| self.loses_nothing(&[(Span::MILLISECOND, times)]);
        Ok(match bisect(1.0, servable.min(HIGHEST_STEP), absorbs)? {
            Limit::Found(times) => Limit::Found(times - 1.0),
            Limit::AtLeast(times) if times == servable => Limit::Maximum(times - 1.0),
            Limit::AtLeast(times) => Limit::AtLeast(times - 1.0),
            none => none,
        })
    }

    fn growth(&self) -> Result<Option<Limit>> {
        const PIECES: u32 = 16;
        let grown = (f64::from(self.dial.max) / f64::from(self.dial.usual)).min(GROWN);
        let follows = |rate: f64| {
            let minutes = libm::log(grown) / libm::log(1.0 + rate);
            let point = |piece| {
                let part = f64::from(piece) / f64::from(PIECES);
                (
                    Span::from_millis((minutes * part * 60_000.0).ceil() as i64),
                    libm::pow(grown, part),
                )
            };
            self.loses_nothing(&Vec::from_iter((1..=PIECES).map(point)))
        };
        (grown > 1.01).then(|| bisect(GROWTH.0, GROWTH.1, follows)).transpose()
    }

    fn doubling(&self) -> Result<Doubling> {
        let Dial { usual, max, .. } = *self.dial;
        if max / 2 < usual {
            return Ok(Doubling::PastMaximum(max));
        }
        let longest = Span::from_seconds(3_600) + self.startup().times(8);
        let plan = self.plan(&[(Span::MILLISECOND, 2.0)], longest)?;
        let history = History::of(&plan)?;
        let enough = (2.0 * f64::from(usual) * NEAR_ENOUGH).ceil();
        let mut stretches = history.workload(only_workload(&plan)).ready.stretches(plan.end);
        let reached = stretches.find(|(during, ready)| *ready >= enough && during.end > onset());
        Ok(reached.map_or(Doubling::NotWithin(longest), |(during, _)| {
            Doubling::Takes(during.start.whole_second().max(onset()) - onset())
        }))
    }

    fn loses_nothing(&self, rise: &[(Span, f64)]) -> Result<bool> {
        let plan = self.plan(rise, Span::from_seconds(900) + self.startup().times(4))?;
        Ok(Losses::of(&plan, &Series::new())?.since(onset()) < 1e-9)
    }

    /// The plan in which the usual load is multiplied as `rise` says, and then holds for a while.
    fn plan(&self, rise: &[(Span, f64)], hold: Span) -> Result<Plan> {
        let usual = f64::from(self.dial.usual);
        let mut points = vec![(onset(), usual)];
        points.extend(rise.iter().map(|(after, times)| (onset() + *after, usual * times)));
        let tree = self.suite.cycle.steered(self.dial, &points, points[rise.len()].0 + hold);
        Ok(self.suite.documents(tree, &[])?.compile()?.0)
    }

    fn startup(&self) -> Span {
        self.dial.startup.min(Span::from_seconds(3_600))
    }
}

/// The time at which the load begins to rise: just after a sync, once any cron window has opened
/// and the count has settled.
fn onset() -> Time {
    minute(20) + Span::from_seconds(1)
}

/// The highest value that `passes`, to a few percent.
fn bisect(least: f64, most: f64, passes: impl Fn(f64) -> Result<bool>) -> Result<Limit> {
    if passes(most)? {
        return Ok(Limit::AtLeast(most));
    }
    let (mut low, mut high) = (least, most);
    for _ in 0..HALVINGS {
        let middle = (low * high).sqrt();
        *(if passes(middle)? { &mut low } else { &mut high }) = middle;
    }
    Ok(if low > least || passes(least)? { Limit::Found(low) } else { Limit::None })
}
