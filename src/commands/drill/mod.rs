//! `dryscale drill`: it invents a scenario for bare manifests, tries each kind of fault on it, and
//! looks for the settings that cure what goes wrong.

mod comparison;
mod cures;
mod defect;
mod impact;
mod limits;
mod long_task;
mod loss;
pub(crate) mod report;
mod suite;

use crate::batch::Workers;
use crate::diagnostic::{Result, Warning, warning};
use crate::scaffold::{Scalable, Skipped, Survey, invent};
use crate::scenario::Patch;
use comparison::Comparison;
use cures::Cures;
use defect::Defect;
use limits::Limits;
use long_task::LongTask;
use suite::{Outcome, Suite};

/// The results of all drills on some manifests.
pub(crate) struct Findings<'a> {
    survey: &'a Survey,
    assessments: Vec<Assessment<'a>>,
    pub(crate) skipped: Vec<Skipped>,
    /// The warnings that need no fault.
    pub(crate) warnings: Vec<Warning>,
    patches: Vec<Patch>,
    /// What else differs from the base, if these manifests are the head of a comparison.
    comparison: Option<Comparison>,
}

/// All that was found out about one scalable.
struct Assessment<'a> {
    own: Side<'a>,
    cures: Cures,
    /// The outcomes with the patch, if there is one.
    patched: Option<Vec<Outcome>>,
    long_task: Option<LongTask>,
    /// The same tasks in the base.
    base_long_task: Option<LongTask>,
    /// The version that it is compared with.
    base: Option<Side<'a>>,
    /// Both versions under its own load, if only that load lets it fall to zero.
    at_zero: Option<Box<Self>>,
}

/// One version of a scalable, and how it fared.
struct Side<'a> {
    suite: Suite<'a>,
    defect: Option<Defect>,
    /// The outcome of each drill. One that can't scale is not drilled.
    outcomes: Vec<Outcome>,
    limits: Option<Limits>,
    /// The cost of the healthy cycle.
    hours: f64,
    /// The share that the healthy cycle loses.
    healthy_loss: f64,
}

impl<'a> Findings<'a> {
    pub(crate) fn of(survey: &'a Survey, workers: &Workers) -> Result<Self> {
        let assess = |scalable: &&'a Scalable| {
            let own = Side::of(survey, scalable, None)?;
            let cures = Cures::of(&own)?;
            let changes = Some(cures.assignments()).filter(|changes| !changes.is_empty());
            let patched = changes.map(|changes| own.suite.outcomes(&changes)).transpose()?;
            let long_task = own.long_task();
            Ok(Assessment {
                own,
                cures,
                patched,
                long_task,
                base_long_task: None,
                base: None,
                at_zero: None,
            })
        };
        let mut findings = Self::gather(survey, workers, assess)?;
        let changes = findings.assessments.iter().flat_map(|each| each.cures.assignments());
        if let changes @ [_, ..] = &Vec::from_iter(changes)[..] {
            findings.patches = survey.patches(changes)?;
        }
        Ok(findings)
    }

    fn gather(
        survey: &'a Survey,
        workers: &Workers,
        assess: impl Fn(&&'a Scalable) -> Result<Assessment<'a>> + Send + Sync,
    ) -> Result<Self> {
        let (mut assessments, mut skipped) = (Vec::new(), survey.skipped.clone());
        let scalables = Vec::from_iter(&survey.scalables);
        for (scalable, result) in scalables.iter().zip(workers.map(&scalables, assess)) {
            match result {
                Ok(assessment) => assessments.push(assessment),
                Err(error) => skipped.push(Skipped { title: scalable.title.clone(), error }),
            }
        }
        skipped.iter().try_for_each(Skipped::blame_flag)?;
        let mut warnings = survey.warnings.clone();
        for lasting in workers.map(&assessments, |each| each.own.suite.lasting_warnings()) {
            warnings.extend(lasting?);
        }
        warning::tidy(&mut warnings);
        Ok(Self { survey, assessments, skipped, warnings, patches: Vec::new(), comparison: None })
    }

    /// Whether there is nothing to mend. A skipped object fails, as it was not shown to be sound.
    pub(crate) fn passed(&self) -> bool {
        let mut all = self.assessments.iter();
        match &self.comparison {
            Some(comparison) => !comparison.is_worse() && !all.any(Assessment::is_worse),
            None => {
                self.skipped.is_empty()
                    && all.all(|each| each.own.defect.is_none() && each.cures.cured.is_empty())
            }
        }
    }

    /// The assumptions that hold for every scalable.
    fn assumptions(&self) -> Vec<String> {
        let scalables = Vec::from_iter(self.assessments.iter().map(|each| each.own.suite.scalable));
        let mut sentences =
            invent::common_assumptions(&scalables, &self.survey.given, "--keda-version");
        if scalables.iter().any(|scalable| scalable.drains_nodes()) {
            sentences.push("Workloads and nodes are drilled apart, so no PodDisruptionBudget plays a part. `dryscale lint` checks those, and `dryscale init` puts all together.".to_owned());
        }
        sentences
    }
}

impl<'a> Side<'a> {
    /// Drills `scalable`, under the load and the faults of `like` if there is one.
    fn of(survey: &'a Survey, scalable: &'a Scalable, like: Option<&Suite>) -> Result<Self> {
        let suite = Suite::of(survey, scalable, like)?;
        // Another version's load may be too low to need more than this one's minimum.
        let defect = match like {
            Some(_) => Defect::of(&Suite::of(survey, scalable, None)?)?,
            None => Defect::of(&suite)?,
        };
        let (mut outcomes, mut limits) = (Vec::new(), None);
        if !defect.as_ref().is_some_and(|defect| defect.is_total) {
            (outcomes, limits) = (suite.outcomes(&[])?, Limits::of(&suite)?);
        }
        let (hours, loss) = suite.healthy_cycle(&[])?;
        Ok(Self { suite, defect, outcomes, limits, hours, healthy_loss: loss.share() })
    }

    /// What becomes of long tasks, if it was drilled and works off a queue.
    fn long_task(&self) -> Option<LongTask> {
        if self.outcomes.is_empty() { None } else { LongTask::of(&self.suite, None) }
    }

    fn is_harmed(&self) -> bool {
        self.falls_behind() || self.outcomes.iter().any(Outcome::is_harmed)
    }

    /// Whether it can scale, and yet loses more than a cure would leave with no fault at all.
    fn falls_behind(&self) -> bool {
        !self.outcomes.is_empty() && self.healthy_loss > loss::CURED
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::analysis::Record;
    use crate::manifest::Manifests;
    use crate::scaffold::{Given, pod_count};
    use crate::scenario::Documents;

    #[test]
    fn a_saved_drill_runs_as_the_drill_did() {
        let files = ["checkout", "escalator", "placement-rule", "renders"];
        let paths = files.map(|file| format!("scenarios/manifests/{file}.yaml").into());
        let survey =
            Survey::of(Manifests::read(&paths).unwrap().unwrap(), Given::default()).unwrap();
        assert_eq!(survey.scalables.len(), files.len());
        for scalable in &survey.scalables {
            let suite = Suite::of(&survey, scalable, None).unwrap();
            let mut plans = suite.plans(&[]).unwrap();
            for drill in 0..suite.drills.len() {
                let yaml = suite.scenario(drill, Path::new(".")).unwrap();
                let (plan, _) = Documents::from_yaml(&yaml).unwrap().compile().unwrap();
                let saved = Record::of(plan, Vec::new()).unwrap();
                let ran = suite.replay(drill, &[]).unwrap();
                let [ours, theirs] = [&saved, &ran].map(|it| pod_count(&it.plan, &it.history));
                assert_eq!(ours, theirs, "{yaml}");
                if let Some(scored) = saved.scores().get("checkout.droppedShare") {
                    let measured = suite.loss(&mut plans, drill).unwrap().overall;
                    // A score also counts the work that was waiting when the warm-up ended.
                    let allowed = scored - 1e-4..=scored * 1.01 + 1e-4;
                    assert!(allowed.contains(&measured), "{measured} {scored} {yaml}");
                }
            }
        }
    }
}
