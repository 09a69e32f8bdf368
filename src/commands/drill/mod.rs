//! `dryscale drill`: it invents a scenario for bare manifests, and tries each kind of fault on it.

mod advice;
mod impact;
pub(crate) mod report;

use std::path::Path;

use crate::analysis::{Record, Series};
use crate::base::{Span, Time};
use crate::batch::Workers;
use crate::diagnostic::{Result, Warning, WarningKind, warning};
use crate::document::yaml::map;
use crate::scaffold::{
    InventedScenario, Kind, Scalable, Skipped, Survey, Trial, invent, pod_count,
};
use advice::Advice;
use impact::Impact;

/// The warnings of a healthy run that are about the manifests themselves. The invented load may
/// have caused any other.
const LOAD_INDEPENDENT: [WarningKind; 4] = [
    WarningKind::GnocchiWindowAhead,
    WarningKind::PlacementStalled,
    WarningKind::NoCandidates,
    WarningKind::DryMode,
];

/// The results of all drills on some manifests.
pub(crate) struct Findings<'a> {
    survey: &'a Survey,
    /// The assumptions that hold for every scalable.
    assumptions: Vec<String>,
    suites: Vec<DrillSuite<'a>>,
    pub(crate) skipped: Vec<Skipped>,
    /// The warnings that need no fault.
    pub(crate) warnings: Vec<Warning>,
}

/// All the drills of one scalable.
struct DrillSuite<'a> {
    scalable: &'a Scalable,
    assumptions: Vec<String>,
    drills: Vec<Drill>,
    baselines: Vec<Baseline>,
}

/// One fault at one moment, and what came of it.
struct Drill {
    trial: Trial,
    impact: Impact,
    advice: Option<Advice>,
    /// The index of its baseline in the suite.
    baseline: usize,
}

/// A scalable's scenario with one of its backends dominant, and its run without a fault.
struct Baseline {
    scenario: InventedScenario,
    healthy: Record,
    /// The warnings about the input.
    warnings: Vec<Warning>,
}

impl Drill {
    /// Whether it did harm that a setting would prevent.
    fn is_curable(&self) -> bool {
        self.advice.as_ref().is_some_and(|advice| advice.is_cure)
    }
}

impl DrillSuite<'_> {
    /// The healthy run's count, which a drill is compared with.
    fn healthy(&self, drill: &Drill) -> &Series {
        pod_count(&self.baselines[drill.baseline].healthy)
    }
}

impl<'a> Findings<'a> {
    pub(crate) fn of(survey: &'a Survey, workers: &Workers) -> Self {
        let (mut suites, mut skipped) = (Vec::new(), survey.skipped.clone());
        for scalable in &survey.scalables {
            match drill(survey, scalable, workers) {
                Ok(suite) => suites.push(suite),
                Err(error) => skipped.push(Skipped { title: scalable.title.clone(), error }),
            }
        }
        let mut warnings = survey.warnings.clone();
        for baseline in suites.iter().flat_map(|suite| &suite.baselines) {
            let of_run = &baseline.healthy.warnings;
            let lasting = of_run.iter().filter(|each| LOAD_INDEPENDENT.contains(&each.kind));
            warnings.extend(baseline.warnings.iter().chain(lasting).cloned());
        }
        warning::tidy(&mut warnings);
        let scalables: Vec<&Scalable> = suites.iter().map(|suite| suite.scalable).collect();
        let assumptions = invent::common_assumptions(&scalables, "--keda-version");
        Self { survey, assumptions, suites, skipped, warnings }
    }

    fn drills(&self) -> impl Iterator<Item = (&DrillSuite<'a>, &Drill)> {
        self.suites.iter().flat_map(|suite| suite.drills.iter().map(move |drill| (suite, drill)))
    }

    /// Whether no drill did curable harm. A skipped object fails, as it was not shown to be sound.
    pub(crate) fn passed(&self) -> bool {
        self.skipped.is_empty() && !self.drills().any(|(_, drill)| drill.is_curable())
    }

    /// A drill's whole run, which is too large to keep for all.
    fn replay(&self, suite: &DrillSuite, drill: &Drill) -> Result<Record> {
        let baseline = &suite.baselines[drill.baseline];
        run(self.survey, suite.scalable, &baseline.scenario, Some(&drill.trial))
            .map(|(record, _)| record)
    }

    /// A drill as a scenario that runs from `folder`.
    fn scenario(&self, suite: &DrillSuite, drill: &Drill, folder: &Path) -> String {
        let (DrillSuite { scalable, baselines, .. }, trial) = (suite, &drill.trial);
        let header = map! {version: 1, description: format!("{}: {trial}", scalable.title)};
        let scenario = &baselines[drill.baseline].scenario;
        let tree =
            scenario.tree(Some(self.survey.listing(&[scalable], folder)), Some(trial.faults()));
        header.to_yaml()
            + &scenario.yaml(&tree, |key| if key == "faults" { "\n" } else { "" }.into())
    }
}

fn drill<'a>(survey: &Survey, scalable: &'a Scalable, workers: &Workers) -> Result<DrillSuite<'a>> {
    let backends = scalable.workload().map(invent::backends).unwrap_or_default();
    // A metric that asks for less than another hides its own faults, so each dominates in turn.
    let turns: Vec<Option<&str>> = match backends[..] {
        [] => vec![None],
        _ => backends.iter().copied().map(Some).collect(),
    };
    let baseline = |dominant: &Option<&str>| {
        let scenario = InventedScenario::of(&[scalable], *dominant, Span::ZERO);
        let (healthy, warnings) = run(survey, scalable, &scenario, None)?;
        Ok(Baseline { scenario, healthy, warnings })
    };
    let baselines: Vec<Baseline> =
        workers.map(&turns, baseline).into_iter().collect::<Result<_>>()?;

    let mut trials = Vec::new();
    for (index, (baseline, dominant)) in baselines.iter().zip(&turns).enumerate() {
        let own = Trial::all(&baseline.scenario, &baseline.healthy, *dominant, index == 0);
        trials.extend(own.into_iter().map(|trial| (index, trial)));
    }
    let attempt = |(index, trial): &(usize, Trial)| {
        let Baseline { scenario, healthy, .. } = &baselines[*index];
        let (record, _) = run(survey, scalable, scenario, Some(trial))?;
        let mut impact = Impact::of(&record, healthy, trial);
        let advice = Advice::on(&impact, trial, &record, healthy);
        impact.try_other_phases(record.plan, trial)?;
        Ok(Drill { trial: trial.clone(), impact, advice, baseline: *index })
    };
    let mut drills: Vec<Drill> =
        workers.map(&trials, attempt).into_iter().collect::<Result<_>>()?;
    drills.sort_by_key(|drill| drill.trial.moment);

    let scenario = InventedScenario::of(&[scalable], None, Span::ZERO);
    let mut assumptions: Vec<String> =
        scenario.assumptions.into_iter().map(|(_, sentence)| sentence).collect();
    let under_load = invent::minute(10)..Time::NEVER;
    let is_flat = pod_count(&baselines[0].healthy).changes_within(&under_load).next().is_none();
    if is_flat && !matches!(scalable.kind, Kind::Rule { .. }) {
        let caveat =
            "Even without a fault its count does not follow the load, so these drills say little.";
        assumptions.push(caveat.to_owned());
    }
    if backends.len() > 1 {
        let turn =
            "The type of metric that fails is the one that decides; the others ask for half.";
        assumptions.push(turn.to_owned());
    }
    Ok(DrillSuite { scalable, assumptions, drills, baselines })
}

/// The run, and the warnings about its input.
fn run(
    survey: &Survey,
    scalable: &Scalable,
    scenario: &InventedScenario,
    trial: Option<&Trial>,
) -> Result<(Record, Vec<Warning>)> {
    let tree = scenario.runnable(trial.map(Trial::faults));
    let (plan, warnings) = survey.documents(&[scalable], tree)?.compile()?;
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
        assert_eq!(findings.suites.len(), files.len());
        for (suite, drill) in findings.drills() {
            let ran = suite.baselines[drill.baseline].scenario.runnable(Some(drill.trial.faults()));
            let yaml = findings.scenario(suite, drill, Path::new("."));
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
