//! `--base` and `--head`: two sets of manifests under the load and the faults of the first.

use super::cures::Cures;
use super::long_task::LongTask;
use super::suite::{Outcome, Suite};
use super::{Assessment, Findings, Side};
use crate::batch::Workers;
use crate::diagnostic::Result;
use crate::document::Name;
use crate::plan::FaultTarget;
use crate::scaffold::invent::Moment;
use crate::scaffold::{Scalable, Survey};
use crate::scenario::Effect;

/// The share of the work by which the head must lose more to count as worse.
pub(super) const MARGIN: f64 = 0.01;

/// The differences between the two sets that no drill shows.
pub(super) struct Comparison {
    pub(super) removed: Vec<Removed>,
    /// Whether the head has an object that can't be simulated, and the base does not.
    pub(super) skips_more: bool,
    /// The `KIND/NAME/FIELD` of each change to what a metric measures.
    pub(super) unsimulated: Vec<String>,
}

/// A scalable that only the base has.
pub(super) struct Removed {
    pub(super) title: String,
    /// The name of what it scaled, if the head has an object of that title which scales another.
    pub(super) former_target: Option<String>,
    /// Whether its workload may still be there, with nothing to scale it.
    pub(super) is_abandoned: bool,
}

impl Removed {
    fn of(old: &Scalable, head: &Survey) -> Self {
        let namesake = head.scalables.iter().find(|new| new.title == old.title);
        // A new target with no manifest may as well be a misspelling as a new name.
        let is_astray = namesake.is_some_and(|new| !head.has_workload(&new.name));
        Self {
            title: old.title.clone(),
            former_target: namesake.map(|_| old.name.clone()),
            is_abandoned: old.workload().is_some() && (is_astray || head.has_workload(&old.name)),
        }
    }
}

impl Comparison {
    pub(super) fn is_worse(&self) -> bool {
        self.skips_more || self.removed.iter().any(|each| each.is_abandoned)
    }
}

impl<'a> Findings<'a> {
    pub(crate) fn against(head: &'a Survey, base: &'a Survey, workers: &Workers) -> Result<Self> {
        let assess = |scalable: &&'a Scalable| {
            // A base that can't be run leaves nothing to compare with.
            let base = counterpart(scalable, base).and_then(|it| Side::of(base, it, None).ok());
            let own = Side::of(head, scalable, base.as_ref().map(|base| &base.suite))?;
            let at_zero = base.as_ref().map(|base| at_zero(&own.suite, &base.suite)).transpose()?;
            let long_task = own.long_task();
            let both = base.as_ref().zip(long_task.as_ref());
            let base_long_task =
                both.and_then(|(base, head)| LongTask::of(&base.suite, Some(head.length)));
            Ok(Assessment {
                at_zero: at_zero.flatten(),
                long_task,
                base_long_task,
                ..Assessment::of_two(own, base)
            })
        };
        let mut findings = Self::gather(head, workers, assess)?;
        let is_skipped = |title: &String| findings.skipped.iter().any(|it| it.title == *title);
        let gone = base
            .scalables
            .iter()
            .filter(|it| counterpart(it, head).is_none() && !is_skipped(&it.title));
        let removed = gone.map(|old| Removed::of(old, head)).collect();
        let skips_more =
            findings.skipped.iter().any(|it| base.skipped.iter().all(|old| old.title != it.title));
        let mut unsimulated = Vec::new();
        for assessment in &findings.assessments {
            unsimulated.extend(assessment.changed_metrics()?);
        }
        findings.comparison = Some(Comparison { removed, skips_more, unsimulated });
        Ok(findings)
    }
}

/// Both versions under the head's own load, if it has drills at zero and the base has none.
fn at_zero<'a>(head: &Suite<'a>, base: &Suite<'a>) -> Result<Option<Box<Assessment<'a>>>> {
    let sleeps = |suite: &Suite| suite.drills.iter().any(|it| it.trial.moment == Moment::Zero);
    if sleeps(base) || !sleeps(&Suite::of(head.survey, head.scalable, None)?) {
        return Ok(None);
    }
    let own = Side::of(head.survey, head.scalable, None)?;
    let base = Side::of(base.survey, base.scalable, Some(&own.suite))?;
    Ok(Some(Box::new(Assessment::of_two(own, Some(base)))))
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

impl<'a> Assessment<'a> {
    fn of_two(own: Side<'a>, base: Option<Side<'a>>) -> Self {
        Self {
            own,
            cures: Cures::default(),
            patched: None,
            long_task: None,
            base_long_task: None,
            base,
            at_zero: None,
        }
    }

    /// The changes to queries, addresses and the like, whose effect no invented load can show.
    fn changed_metrics(&self) -> Result<Vec<String>> {
        let Some(base) = &self.base else { return Ok(Vec::new()) };
        let documents = |suite: &Suite| suite.documents(suite.cycle.tree(None, None), &[]);
        let plan = documents(&self.own.suite)?.compile()?.0;
        // A source that differs is taken to state a change, and one that only times it does not.
        let untimed = |suite: &Suite| -> Result<_> {
            let mut documents = documents(suite)?;
            let at = documents.scenario.location.clone();
            for (name, _) in &suite.cycle.sources {
                let source = documents.scenario.entry("sources", &at).entry(name, &at);
                source.remove("window");
                source.remove("scrapeEvery");
            }
            Ok(documents)
        };
        let (old, new) = (untimed(&base.suite)?, untimed(&self.own.suite)?);
        let changes = new.changes_since(&old, &plan, [None, None])?.into_iter();
        let of_metrics = changes.filter(|change| {
            matches!(change.effect, Effect::Unsimulated(_))
                && ["spec.triggers", "spec.metrics"].iter().any(|it| change.path.starts_with(it))
        });
        Ok(of_metrics.filter_map(|it| Some(format!("{}/{}", it.object?, it.path))).collect())
    }

    /// The drills at zero, a count that only the head reaches, in which it does worse.
    pub(super) fn worse_at_zero(&self) -> Vec<(&Self, usize)> {
        let Some(both) = self.at_zero.as_deref() else { return Vec::new() };
        let is_at_zero = |drill: &usize| both.own.suite.drills[*drill].trial.moment == Moment::Zero;
        let drills = (0..both.own.outcomes.len()).filter(is_at_zero);
        drills.filter(|drill| both.is_worse_in(*drill)).map(|drill| (both, drill)).collect()
    }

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
        self.base_drill(drill).is_some_and(|(_, base)| ours.is_worse_than(base.loss, MARGIN))
    }

    pub(super) fn is_better_in(&self, drill: usize) -> bool {
        let ours = self.own.outcomes[drill].loss;
        !self.is_worse_in(drill)
            && self.base_drill(drill).is_some_and(|(_, base)| base.loss.is_worse_than(ours, MARGIN))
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
            || !self.worse_at_zero().is_empty()
            || (0..self.own.outcomes.len()).any(|drill| self.is_worse_in(drill))
    }
}
