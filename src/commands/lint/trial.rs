//! Trying a finding's fix on a copy of its object, so that only advice that works is printed.

use super::cure::Cure;
use super::pass;
use crate::base::Named;
use crate::control::keda::Version;
use crate::control::kubernetes::Gate;
use crate::diagnostic::warning::fix::{Alternative, KEDA_VERSION};
use crate::diagnostic::{Fix, Warning, WarningKind};
use crate::manifest::{Autoscaler, Object};
use crate::plan::Controllers;
use crate::scenario::{Assignment, Documents};

/// The most new findings whose fixes are added to the one that is tried.
const MOST_FOLLOW_UPS: usize = 8;

/// One object with those that its findings rest on, and what `lint` finds in them.
pub(super) struct FixTester {
    documents: Documents,
    controllers: Controllers,
    findings: Vec<Warning>,
    /// The count that stands for the peak, which no manifest shows: the maximum.
    peak: u32,
}

/// An edited copy, and what `lint` finds in it.
struct Trial {
    assignments: Vec<Assignment>,
    documents: Documents,
    findings: Vec<Warning>,
}

/// What came of one alternative.
enum Outcome {
    /// It is no change of a setting, or one that is not meant to remove the finding.
    Untried,
    Works(Cure),
    /// It leaves the finding, or raises the one with this id.
    Fails(Option<&'static str>),
}

impl FixTester {
    pub(super) fn new(objects: Vec<Object>, controllers: Controllers) -> Self {
        let autoscaler = objects.iter().find(|object| object.is_autoscaler());
        let read = autoscaler.map(|object| Autoscaler::read(object, &controllers, &mut Vec::new()));
        let peak = read.and_then(Result::ok).map_or(1, |autoscaler| autoscaler.max);
        let documents = Documents::holding(objects);
        Self { findings: findings_in(&documents, controllers), documents, controllers, peak }
    }

    /// The fix as it was found to work, and the edits of its best alternative.
    pub(super) fn prove(&self, warning: &Warning) -> (Fix, Vec<Assignment>) {
        // Its severity may have been lowered since, for a reason that lies outside these objects.
        let is_twin = |it: &&Warning| (it.kind, &it.location) == (warning.kind, &warning.location);
        let severity = self.findings.iter().find(is_twin).unwrap_or(warning).severity;
        let warning = &Warning { severity, ..warning.clone() };
        let alternatives = warning.fix.alternatives.iter();
        let outcomes: Vec<_> =
            alternatives.map(|each| (each.clone(), self.outcome(warning, each))).collect();
        let best = outcomes.iter().find_map(|(_, outcome)| match outcome {
            Outcome::Works(cure) => Some(cure.edits()),
            Outcome::Untried | Outcome::Fails(_) => None,
        });
        let reworded = |(mut alternative, outcome): (Alternative, Outcome)| {
            alternative.words = match outcome {
                Outcome::Untried => alternative.words,
                Outcome::Works(cure) => cure.words(&alternative),
                Outcome::Fails(_) if best.is_some() => return None,
                Outcome::Fails(None) => {
                    format!("{} (no value that was tried is enough)", alternative.words)
                }
                Outcome::Fails(Some(id)) => {
                    format!("{} (that alone raises `{id}`)", alternative.words)
                }
            };
            Some(alternative)
        };
        let is_relief_only = warning.fix.alternatives.iter().all(|each| each.is_relief);
        let mut fix: Fix = outcomes.into_iter().filter_map(reworded).collect();
        if let Some(last) = fix.alternatives.last_mut().filter(|_| is_relief_only) {
            last.words += ". No setting removes this finding, so silence it then";
            fix = fix.alternatives.into_iter().collect();
        }
        (fix, best.unwrap_or_default())
    }

    fn outcome(&self, warning: &Warning, alternative: &Alternative) -> Outcome {
        let mut outcome = Outcome::Untried;
        for way in self.ways(&self.documents, warning, alternative) {
            let Some(trial) = self.trial(way) else { continue };
            match self.cure(warning, trial) {
                Ok(cure) => return Outcome::Works(cure),
                Err(raised) => outcome = Outcome::Fails(raised),
            }
        }
        outcome
    }

    fn ways(
        &self,
        documents: &Documents,
        warning: &Warning,
        alternative: &Alternative,
    ) -> Vec<Vec<Assignment>> {
        if alternative.is_relief {
            return Vec::new();
        }
        documents.ways_to_make(&alternative.edits, warning.object.as_deref(), self.peak)
    }

    /// Lints an edited copy, unless a path leads nowhere, as into an annotation's JSON.
    fn trial(&self, assignments: Vec<Assignment>) -> Option<Trial> {
        let documents = self.documents.with(&assignments).ok()?;
        Some(Trial { findings: findings_in(&documents, self.controllers), documents, assignments })
    }

    /// Adds to a trial the edits that its new findings call for. The error is the id of a new
    /// finding that can't be got rid of, or `None` if `warning` is still there.
    fn cure(&self, warning: &Warning, mut trial: Trial) -> Result<Cure, Option<&'static str>> {
        // A graver finding of the same kind may have been hidden behind it, and is a new one.
        let count = |findings: &[Warning]| {
            let is_same =
                |it: &&Warning| (it.kind, it.severity) == (warning.kind, warning.severity);
            findings.iter().filter(is_same).count()
        };
        let is_gone = |trial: &Trial| count(&trial.findings) < count(&self.findings);
        if !is_gone(&trial) {
            return Err(None);
        }
        for _ in 0..=MOST_FOLLOW_UPS {
            let is_new = |each: &&Warning| has_fewer_like(each, &self.findings, &trial.findings);
            let new: Vec<&Warning> = trial.findings.iter().filter(is_new).collect();
            let with_ways = |new: &&Warning| {
                let alternatives = new.fix.alternatives.iter();
                let ways: Vec<_> =
                    alternatives.flat_map(|each| self.ways(&trial.documents, new, each)).collect();
                (!ways.is_empty()).then(|| ((*new).clone(), ways))
            };
            // A refusal hides the object's other findings, so nothing is known of them.
            let is_worse = |new: &&Warning| {
                new.severity > warning.severity || new.kind == WarningKind::Invalid
            };
            let Some((raised, ways)) = new.iter().find_map(with_ways) else {
                return match new.iter().copied().find(is_worse) {
                    Some(worse) => Err(Some(worse.kind.id())),
                    None => Ok(Cure {
                        leaves: new.iter().map(|new| new.kind.id()).collect(),
                        assignments: trial.assignments,
                    }),
                };
            };
            let is_progress = |next: &Trial| {
                is_gone(next)
                    && has_fewer_like(&raised, &next.findings, &trial.findings)
                    && next.findings.iter().all(|each| {
                        each.kind != WarningKind::Invalid
                            || !has_fewer_like(each, &trial.findings, &next.findings)
                    })
            };
            let mut trials = ways
                .into_iter()
                .filter_map(|way| self.trial([&trial.assignments[..], &way].concat()));
            trial = trials.find(is_progress).ok_or(Some(raised.kind.id()))?;
        }
        Err(None)
    }
}

/// Whether `these` have fewer findings like `warning` than `those`. An edit moves a finding's
/// location, so findings are told apart only by counting them.
fn has_fewer_like(warning: &Warning, these: &[Warning], those: &[Warning]) -> bool {
    let is_like = |each: &&Warning| each.kind == warning.kind && each.severity >= warning.severity;
    these.iter().filter(is_like).count() < those.iter().filter(is_like).count()
}

/// What `lint` finds in the objects, under `controllers` and any upgrade that was set.
fn findings_in(documents: &Documents, mut controllers: Controllers) -> Vec<Warning> {
    let set = |path: &str| documents.value_at(path);
    controllers.keda = set(KEDA_VERSION).and_then(Version::parse).unwrap_or(controllers.keda);
    let kubernetes = &mut controllers.kubernetes;
    let version = set("controllers.kubernetes.version").and_then(|it| it.parse().ok());
    kubernetes.named_version = version.or(kubernetes.named_version);
    for (name, gate) in Gate::named() {
        let setting = set(&format!("controllers.kubernetes.featureGates.{name}"));
        setting.into_iter().for_each(|is_on| kubernetes.gates.set(gate, is_on == "true"));
    }
    pass::check(&documents.objects, &controllers).into_iter().flat_map(|it| it.warnings).collect()
}
