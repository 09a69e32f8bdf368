//! Warnings: things that run, but probably not as their author meant.

mod catalogue;
pub(crate) mod fix;
pub(crate) mod fixes;
pub(super) mod metric_paths;
#[cfg(test)]
mod page;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use clap::ValueEnum;
use serde::Serialize;
use strum::Display;

use super::location::Location;
use super::tried::Tried;
use super::{Error, Result, abridged, suggestion};
pub(crate) use catalogue::{RaisedBy, WarningKind};
use fix::Fix;

/// How much a warning matters. The worst sorts last.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Display,
    ValueEnum,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Severity {
    /// It does no harm, or none that its author is likely to mind.
    Note,
    /// It does harm under some load or fault, or makes a result say less than it seems to.
    Warning,
    /// A cluster refuses the object, or it can't scale even while all is healthy.
    Error,
}

impl WarningKind {
    pub(crate) fn with_id(id: &str) -> Result<Self> {
        let found = Self::NAMED.iter().find(|(name, _)| *name == id).map(|(_, kind)| *kind);
        found.ok_or_else(|| {
            let fix = suggestion(id, Self::NAMED.iter().map(|(name, _)| *name));
            Error::new(format!("no warning has the id `{}`", abridged(id)), fix)
        })
    }
}

/// A quirk of a real controller that a run met, or a part of the input that has no effect.
#[derive(Clone, Debug)]
pub struct Warning {
    pub(crate) kind: WarningKind,
    pub(crate) severity: Severity,
    pub(crate) message: String,
    pub(crate) fix: Fix,
    pub(crate) location: Location,
    /// The `KIND/NAME` that it is about, as `--set` spells it, unless it is about the scenario.
    pub(crate) object: Option<String>,
    /// What came of following the fix, for each way that was run.
    pub(crate) tried: Vec<Tried>,
}

impl Warning {
    pub(crate) fn new(
        kind: WarningKind,
        location: &Location,
        message: impl Into<String>,
        fix: impl Into<Fix>,
    ) -> Self {
        let (message, fix, location) = (message.into(), fix.into(), location.clone());
        Self {
            kind,
            severity: kind.severity(),
            message,
            fix,
            location,
            object: None,
            tried: Vec::new(),
        }
    }

    /// A copy whose fix has these words and these trials.
    pub(crate) fn advising(&self, words: String, tried: Vec<Tried>) -> Self {
        Self { fix: Fix { words, ..self.fix.clone() }, tried, ..self.clone() }
    }

    /// Makes this a note, if it `is_harmless`.
    pub(crate) fn note_if(self, is_harmless: bool) -> Self {
        if is_harmless { Self { severity: Severity::Note, ..self } } else { self }
    }

    /// The stable name of this kind of warning, such as `empty-reads-as-zero`.
    pub fn id(&self) -> &str {
        self.kind.id()
    }

    /// What happened, with this object's numbers. The wording may change.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to change. The wording may change.
    pub fn fix(&self) -> &str {
        &self.fix.words
    }
}

/// Drops repeated warnings, and puts the worst first: by severity, then by kind.
pub(crate) fn tidy(warnings: &mut Vec<Warning>) {
    let mut distinct = BTreeSet::new();
    warnings.retain(|warning| {
        distinct.insert((warning.kind, warning.message.clone(), warning.location.portable()))
    });
    warnings.sort_by_key(|warning| (Reverse(warning.severity), warning.kind));
}

/// The warnings that objects have asked not to get.
#[derive(Debug, Default)]
pub(crate) struct Silences(Vec<(Vec<WarningKind>, Vec<Location>)>);

impl Silences {
    /// Silences `kinds` for one object, given the locations of all its parts.
    pub(crate) fn add(&mut self, kinds: Vec<WarningKind>, locations: Vec<Location>) {
        self.0.push((kinds, locations));
    }

    pub(crate) fn apply(&self, warnings: &mut Vec<Warning>) {
        for (kinds, locations) in &self.0 {
            warnings
                .retain(|each| !(kinds.contains(&each.kind) && locations.contains(&each.location)));
        }
    }
}
