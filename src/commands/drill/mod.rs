//! Manifests without a scenario: one is invented, and each kind of fault is tried on it.

mod advice;
mod impact;
pub(crate) mod report;

use std::path::Path;

pub(crate) use advice::Advice;
pub(crate) use impact::Impact;

use crate::analysis::{Record, Series};
use crate::base::units::{Span, Time};
use crate::batch::Workers;
use crate::diagnostic::{Result, Warning, WarningKind, warning};
use crate::document::yaml::map;
use crate::scaffold::invent::{self, Draft};
use crate::scaffold::survey::{Kind, Scalable, Skipped, Survey};
use crate::scaffold::trial::{Trial, watched};

/// What a healthy run can show of the manifests themselves. Its other warnings may be the invented
/// load's doing.
const WHATEVER_THE_LOAD: [WarningKind; 4] = [
    WarningKind::GnocchiWindowAhead,
    WarningKind::PlacementStalled,
    WarningKind::NoCandidates,
    WarningKind::DryMode,
];

pub(crate) struct Findings<'a> {
    survey: &'a Survey,
    /// Those that hold for every subject.
    pub(crate) assumptions: Vec<String>,
    pub(crate) subjects: Vec<Drilled<'a>>,
    pub(crate) skipped: Vec<Skipped>,
    /// Those that need no fault.
    pub(crate) warnings: Vec<Warning>,
}

pub(crate) struct Drilled<'a> {
    pub(crate) subject: &'a Scalable,
    pub(crate) assumptions: Vec<String>,
    pub(crate) drills: Vec<Drill>,
    baselines: Vec<Baseline>,
}

/// One fault at one moment, and what came of it.
pub(crate) struct Drill {
    pub(crate) trial: Trial,
    pub(crate) impact: Impact,
    pub(crate) advice: Option<Advice>,
    /// The index of its rig.
    baseline: usize,
}

/// A subject's scenario with one of its backends in the lead, and its run without a fault.
struct Baseline {
    draft: Draft,
    healthy: Record,
    /// Those of the input.
    warnings: Vec<Warning>,
}

impl Drill {
    /// Whether it did harm that a setting would prevent.
    pub(crate) fn is_curable(&self) -> bool {
        self.advice.as_ref().is_some_and(|advice| advice.is_cure)
    }
}

impl Drilled<'_> {
    /// The count that a drill is held against.
    pub(crate) fn healthy(&self, drill: &Drill) -> &Series {
        watched(&self.baselines[drill.baseline].healthy)
    }
}

impl<'a> Findings<'a> {
    pub(crate) fn of(survey: &'a Survey, workers: &Workers) -> Self {
        let (mut subjects, mut skipped) = (Vec::new(), survey.skipped.clone());
        for subject in &survey.subjects {
            match drill(survey, subject, workers) {
                Ok(drilled) => subjects.push(drilled),
                Err(error) => skipped.push(Skipped { title: subject.title.clone(), error }),
            }
        }
        let mut warnings = survey.warnings.clone();
        for baseline in subjects.iter().flat_map(|drilled| &drilled.baselines) {
            let lasting = baseline
                .healthy
                .warnings
                .iter()
                .filter(|each| WHATEVER_THE_LOAD.contains(&each.kind));
            warnings.extend(baseline.warnings.iter().chain(lasting).cloned());
        }
        warning::tidy(&mut warnings);
        let drilled: Vec<&Scalable> = subjects.iter().map(|drilled| drilled.subject).collect();
        Self {
            survey,
            assumptions: invent::common_assumptions(&drilled, "--keda-version"),
            subjects,
            skipped,
            warnings,
        }
    }

    pub(crate) fn drills(&self) -> impl Iterator<Item = (&Drilled<'a>, &Drill)> {
        self.subjects
            .iter()
            .flat_map(|drilled| drilled.drills.iter().map(move |drill| (drilled, drill)))
    }

    /// What was skipped was not shown to be sound.
    pub(crate) fn passed(&self) -> bool {
        self.skipped.is_empty() && !self.drills().any(|(_, drill)| drill.is_curable())
    }

    /// A drill's whole run, which is too large to keep for all.
    pub(crate) fn replay(&self, drilled: &Drilled, drill: &Drill) -> Result<Record> {
        let baseline = &drilled.baselines[drill.baseline];
        run(self.survey, drilled.subject, &baseline.draft, Some(&drill.trial))
            .map(|(record, _)| record)
    }

    /// A drill as a scenario that runs from `folder`.
    pub(crate) fn scenario(&self, drilled: &Drilled, drill: &Drill, folder: &Path) -> String {
        let (Drilled { subject, baselines, .. }, trial) = (drilled, &drill.trial);
        let header = map! {version: 1, description: format!("{}: {trial}", subject.title)};
        let draft = &baselines[drill.baseline].draft;
        let tree = draft.tree(Some(self.survey.listing(&[subject], folder)), Some(trial.faults()));
        header.to_yaml() + &draft.yaml(&tree, |key| if key == "faults" { "\n" } else { "" }.into())
    }
}

fn drill<'a>(survey: &Survey, subject: &'a Scalable, workers: &Workers) -> Result<Drilled<'a>> {
    let backends = match &subject.kind {
        Kind::Workload(scaled) => invent::backends(scaled),
        _ => Vec::new(),
    };
    // A metric that asks for less than another hides its own faults, so each takes a turn to lead.
    let leads: Vec<Option<&str>> = match backends[..] {
        [] => vec![None],
        _ => backends.iter().copied().map(Some).collect(),
    };
    let baseline = |lead: &Option<&str>| {
        let draft = Draft::of(&[subject], *lead, Span::ZERO);
        let (healthy, warnings) = run(survey, subject, &draft, None)?;
        Ok(Baseline { draft, healthy, warnings })
    };
    let baselines: Vec<Baseline> =
        workers.map(&leads, baseline).into_iter().collect::<Result<_>>()?;

    let mut trials = Vec::new();
    for (index, (baseline, lead)) in baselines.iter().zip(&leads).enumerate() {
        let own = Trial::all(&baseline.draft, &baseline.healthy, *lead, index == 0);
        trials.extend(own.into_iter().map(|trial| (index, trial)));
    }
    let attempt = |(index, trial): &(usize, Trial)| {
        let Baseline { draft, healthy, .. } = &baselines[*index];
        let (record, _) = run(survey, subject, draft, Some(trial))?;
        let mut impact = Impact::of(&record, healthy, trial);
        let advice = Advice::on(&impact, trial, &record, healthy);
        impact.try_other_phases(record.plan, trial)?;
        Ok(Drill { trial: trial.clone(), impact, advice, baseline: *index })
    };
    let mut drills: Vec<Drill> =
        workers.map(&trials, attempt).into_iter().collect::<Result<_>>()?;
    drills.sort_by_key(|drill| drill.trial.moment);

    let draft = Draft::of(&[subject], None, Span::ZERO);
    let mut assumptions: Vec<String> =
        draft.assumptions.into_iter().map(|(_, sentence)| sentence).collect();
    if watched(&baselines[0].healthy)
        .changes_within(&(invent::minute(10)..Time::NEVER))
        .next()
        .is_none()
        && !matches!(subject.kind, Kind::Rule { .. })
    {
        assumptions.push(
            "Even without a fault its count does not follow the load, so these drills say little."
                .to_owned(),
        );
    }
    if backends.len() > 1 {
        assumptions.push(
            "The type of metric that fails is the one that decides; the others ask for half."
                .to_owned(),
        );
    }
    Ok(Drilled { subject, assumptions, drills, baselines })
}

/// The run, and the warnings about its input.
fn run(
    survey: &Survey,
    subject: &Scalable,
    draft: &Draft,
    trial: Option<&Trial>,
) -> Result<(Record, Vec<Warning>)> {
    let tree = draft.runnable(trial.map(Trial::faults));
    let (plan, warnings) = survey.documents(&[subject], tree)?.compile()?;
    Ok((Record::of(plan, Vec::new())?, warnings))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::yaml::{Node, parse};
    use crate::manifest::Manifests;
    use crate::scenario::Documents;

    #[test]
    fn a_saved_drill_is_the_tree_that_ran_and_errors_cite_it_as_if_it_were_parsed() {
        let files = ["checkout", "escalator", "placement-rule", "renders"];
        let paths = files.map(|file| format!("scenarios/manifests/{file}.yaml").into());
        let survey = Survey::of(Manifests::read(&paths).unwrap().unwrap(), None);
        let findings = Findings::of(&survey, &Workers::new(None).unwrap());
        assert_eq!(findings.subjects.len(), files.len());
        for (drilled, drill) in findings.drills() {
            let ran = drilled.baselines[drill.baseline].draft.runnable(Some(drill.trial.faults()));
            let yaml = findings.scenario(drilled, drill, Path::new("."));
            let mut saved = Documents::from_yaml(&yaml).unwrap().scenario;
            ["version", "description", "manifests"].into_iter().for_each(|key| saved.remove(key));
            assert!(saved.means_the_same_as(&ran), "{yaml}");

            let locations = |tree: &Node| -> Vec<_> {
                tree.descendants().iter().map(|node| node.location.clone()).collect()
            };
            assert_eq!(locations(&ran), locations(&parse(&ran.location.text).unwrap()[0]));
        }
    }
}
