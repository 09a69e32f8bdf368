//! `--base` and `--head`: two sets of manifests under the load and the faults of the first.

use super::cures::Cures;
use super::suite::Outcome;
use super::{Assessment, Findings, Side};
use crate::batch::Workers;
use crate::diagnostic::Result;
use crate::document::Name;
use crate::plan::FaultTarget;
use crate::scaffold::{Scalable, Survey};

/// The share of the work by which the head must lose more to count as worse.
pub(super) const MARGIN: f64 = 0.01;

/// The differences between the two sets that no drill shows.
pub(super) struct Comparison {
    /// The title of each scalable that only the base has, and whether its workload is still there.
    pub(super) removed: Vec<(String, bool)>,
    /// Whether the head has an object that can't be simulated, and the base does not.
    pub(super) skips_more: bool,
}

impl Comparison {
    pub(super) fn is_worse(&self) -> bool {
        self.skips_more || self.removed.iter().any(|(_, is_abandoned)| *is_abandoned)
    }
}

impl<'a> Findings<'a> {
    pub(crate) fn against(head: &'a Survey, base: &'a Survey, workers: &Workers) -> Result<Self> {
        let assess = |scalable: &&'a Scalable| {
            // A base that can't be run leaves nothing to compare with.
            let base = counterpart(scalable, base).and_then(|it| Side::of(base, it, None).ok());
            let own = Side::of(head, scalable, base.as_ref().map(|base| &base.suite))?;
            Ok(Assessment { own, cures: Cures::default(), patched: None, base })
        };
        let mut findings = Self::gather(head, workers, assess)?;
        let is_skipped = |title: &String| findings.skipped.iter().any(|it| it.title == *title);
        let gone = base
            .scalables
            .iter()
            .filter(|it| counterpart(it, head).is_none() && !is_skipped(&it.title));
        let removed = gone
            .map(|it| (it.title.clone(), it.workload().is_some() && head.has_workload(&it.name)));
        let skips_more =
            findings.skipped.iter().any(|it| base.skipped.iter().all(|old| old.title != it.title));
        findings.comparison = Some(Comparison { removed: removed.collect(), skips_more });
        Ok(findings)
    }
}

/// The scalable of another survey that scales the same thing, whatever its autoscaler's kind.
fn counterpart<'a>(scalable: &Scalable, other: &'a Survey) -> Option<&'a Scalable> {
    let runs_jobs = |it: &Scalable| it.workload().map(|it| it.autoscaler().jobs.is_some());
    let alike = other.scalables.iter().filter(|it| {
        std::mem::discriminant(&it.kind) == std::mem::discriminant(&scalable.kind)
            && runs_jobs(it) == runs_jobs(scalable)
            && Name::parse(&it.name).may_mean(&Name::parse(&scalable.name))
    });
    alike.min_by_key(|it| it.name != scalable.name)
}

impl Assessment<'_> {
    /// The base's drill with the same fault. If the head reads another type of source, that is the
    /// base's worst in the same mode.
    pub(super) fn base_drill(&self, drill: usize) -> Option<(usize, &Outcome)> {
        let (base, ours) = (self.base.as_ref()?, &self.own.suite.drills[drill].trial);
        let trial = |index: usize| &base.suite.drills[index].trial;
        let alike = base.outcomes.iter().enumerate().filter(|(index, _)| {
            let theirs = trial(*index);
            (theirs.kind, theirs.moment) == (ours.kind, ours.moment)
                && (theirs.target == ours.target || ours.kind.target() != FaultTarget::Controller)
        });
        alike.max_by(|(a, first), (b, second)| {
            let is_same = |index: &usize| trial(*index).target == ours.target;
            is_same(a).cmp(&is_same(b)).then(first.loss.share().total_cmp(&second.loss.share()))
        })
    }

    pub(super) fn is_worse_in(&self, drill: usize) -> bool {
        let ours = self.own.outcomes[drill].loss;
        self.base_drill(drill).is_some_and(|(_, base)| ours.exceeds(base.loss, MARGIN))
    }

    pub(super) fn is_better_in(&self, drill: usize) -> bool {
        let ours = self.own.outcomes[drill].loss;
        !self.is_worse_in(drill)
            && self.base_drill(drill).is_some_and(|(_, base)| base.loss.exceeds(ours, MARGIN))
    }

    /// Whether the head has a defect that the base lacks, or a graver one.
    pub(super) fn is_newly_broken(&self) -> bool {
        let gravity = |side: &Side| side.defect.as_ref().map(|defect| defect.is_total);
        gravity(&self.own) > self.base.as_ref().and_then(gravity)
    }

    pub(super) fn is_worse_when_healthy(&self) -> bool {
        self.base.as_ref().is_some_and(|base| self.own.healthy_loss > base.healthy_loss + MARGIN)
    }

    pub(super) fn is_worse(&self) -> bool {
        self.is_newly_broken()
            || self.is_worse_when_healthy()
            || (0..self.own.outcomes.len()).any(|drill| self.is_worse_in(drill))
    }
}
