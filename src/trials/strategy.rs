//! Fault schedules as a proptest strategy.

use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::{NewTree, ValueTree};
use proptest::test_runner::TestRunner;

use super::config::SearchConfig;
use super::landmarks;
use super::schedule::{FaultSchedule, Injection};
use crate::analysis::History;
use crate::base::Named;
use crate::plan::{FaultCandidate, FaultKind, Plan};

/// The strategy that draws fault schedules for one scenario.
#[derive(Clone, Debug)]
pub(crate) struct Schedules {
    candidates: Vec<Arc<FaultCandidate>>,
    /// The distinct modes among the candidates.
    modes: Vec<FaultKind>,
    max_faults: usize,
    /// The range of seconds in which faults start, which is never empty.
    pub(super) starts: std::ops::Range<i64>,
    /// The moments at which a fault is most likely to hurt, by kind. None of the kinds is empty.
    pub(super) edges: Vec<Vec<i64>>,
}

/// The random choices that decide one fault.
#[derive(Debug)]
struct Choices {
    candidate: Index,
    length: Length,
    anchor: Anchor,
    /// Two fractions from 0 to 1, for the length and for the start.
    fractions: (f64, f64),
}

#[derive(Clone, Copy, Debug)]
enum Length {
    Longest,
    Even,
    /// Each order of magnitude is as likely as the next.
    Logarithmic,
}

/// The moment that a fault is placed at.
#[derive(Clone, Debug)]
enum Anchor {
    Anywhere,
    /// The fault covers an edge. The indices pick the kind, and the edge of that kind.
    Edge(Index, Index),
    /// The fault covers the previous fault's start, such as the reconcile after a cluster is lost.
    OverPrevious,
    /// The fault starts during the previous fault, or just after it.
    AfterPrevious,
}

impl Schedules {
    pub(crate) fn new(config: &SearchConfig, plan: &Plan, baseline: &History) -> Self {
        let edges = landmarks::edges(plan, baseline, plan.warm..plan.end);
        let mut modes: Vec<FaultKind> =
            config.candidates.iter().map(|candidate| candidate.kind).collect();
        modes.sort_by_key(|kind| (kind.name(), kind.target()));
        modes.dedup();
        let first = plan.warm.millis() / 1000;
        let starts = first..(plan.end.just_before().millis() / 1000).max(first) + 1;
        let candidates = config.candidates.iter().cloned().map(Arc::new).collect();
        Self { candidates, modes, max_faults: config.max_faults, starts, edges }
    }

    /// The strategy for faults that start in the warm-up, once the run has settled there. Before
    /// that, a fault would only preserve whatever count the scenario happens to start with.
    pub(super) fn in_warm_up(&self, plan: &Plan, baseline: &History) -> Option<Self> {
        let settled = landmarks::settled(plan, baseline)?;
        let starts = settled.millis() / 1000..self.starts.start;
        let edges = landmarks::edges(plan, baseline, settled..plan.warm);
        (!starts.is_empty()).then(|| Self { starts, edges, ..self.clone() })
    }

    /// The strategy within which `schedule` may shrink: this one, widened to the warm-up if
    /// `schedule` starts there.
    pub(super) fn reaching(&self, in_warm_up: Option<&Self>, schedule: &FaultSchedule) -> Self {
        let is_early = schedule.faults.iter().any(|fault| fault.at < self.starts.start);
        let Some(early) = in_warm_up.filter(|_| is_early) else { return self.clone() };
        Self { starts: early.starts.start..self.starts.end, ..early.clone() }
    }

    /// Builds a schedule from its own subset of the modes, so that a harsh one can't hide the rest.
    fn build(&self, switches: &[bool], choices: &[Choices]) -> FaultSchedule {
        let is_on = |candidate: &&Arc<FaultCandidate>| {
            !switches.contains(&true)
                || self.modes.iter().zip(switches).any(|(mode, on)| *on && *mode == candidate.kind)
        };
        let allowed: Vec<&Arc<FaultCandidate>> = self.candidates.iter().filter(is_on).collect();
        let std::ops::Range { start, end } = self.starts;
        let mut faults: Vec<Injection> = Vec::new();
        for Choices { candidate, length, anchor, fractions } in choices {
            let candidate = Arc::clone(allowed[candidate.index(allowed.len())]);
            let longest = Injection::longest(&candidate) as f64;
            let length = match length {
                _ if candidate.kind.is_instant() => 1.0,
                Length::Longest => longest,
                Length::Even => longest * fractions.0,
                Length::Logarithmic => longest * libm::pow(longest.min(100.0), -fractions.0),
            }
            .ceil()
            .max(1.0);
            let over = |moment: i64| moment - (length * fractions.1) as i64;
            let at = match (anchor, faults.last()) {
                (Anchor::Edge(kind, which), _) if !self.edges.is_empty() => {
                    over(*which.get(&self.edges[kind.index(self.edges.len())]))
                }
                (Anchor::OverPrevious, Some(previous)) => over(previous.at),
                (Anchor::AfterPrevious, Some(previous)) => {
                    previous.at + ((previous.length + 60) as f64 * fractions.1) as i64
                }
                _ => start + ((end - start) as f64 * fractions.1) as i64,
            };
            let at = at.clamp(start, end - 1);
            faults.push(Injection { candidate, at, length: length as i64 });
        }
        faults.sort_by_key(|fault| fault.at);
        FaultSchedule { faults }
    }
}

impl Strategy for Schedules {
    type Tree = Shrinker;
    type Value = FaultSchedule;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let length = prop_oneof![3 => Just(Length::Longest), 4 => Just(Length::Even), 3 => Just(Length::Logarithmic)];
        let anchor = prop_oneof![
            2 => Just(Anchor::Anywhere),
            5 => any::<(Index, Index)>().prop_map(|(kind, which)| Anchor::Edge(kind, which)),
            2 => Just(Anchor::OverPrevious),
            1 => Just(Anchor::AfterPrevious),
        ];
        let parts = (any::<Index>(), length, anchor, (0.0..1.0, 0.0..1.0));
        let choices = parts.prop_map(|(candidate, length, anchor, fractions)| Choices {
            candidate,
            length,
            anchor,
            fractions,
        });
        let whole = (vec(any::<bool>(), self.modes.len()), vec(choices, 1..=self.max_faults));
        let (switches, choices) = whole.new_tree(runner)?.current();
        let schedule = self.build(&switches, &choices);
        Ok(Shrinker { failing: schedule.clone(), current: schedule, tried: 0 })
    }
}

/// A value tree that walks [`FaultSchedule::smaller`], restarting from each that still fails.
#[derive(Debug)]
pub(crate) struct Shrinker {
    failing: FaultSchedule,
    current: FaultSchedule,
    tried: usize,
}

impl ValueTree for Shrinker {
    type Value = FaultSchedule;

    fn current(&self) -> FaultSchedule {
        self.current.clone()
    }

    fn simplify(&mut self) -> bool {
        (self.failing, self.tried) = (self.current.clone(), 0);
        self.complicate()
    }

    fn complicate(&mut self) -> bool {
        let next = self.failing.smaller().nth(self.tried);
        self.tried += 1;
        self.current = next.clone().unwrap_or_else(|| self.failing.clone());
        next.is_some()
    }
}
