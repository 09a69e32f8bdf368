//! The scenario's `search` block: what may fail, and what else a trial may vary.

use std::ops::RangeInclusive;

use crate::base::{Named, limits};
use crate::diagnostic::Result;
use crate::document::{Field, pick};
use crate::plan::{FaultCandidate, Plan, fault_candidates};
use crate::scenario::compile::fault_target;
use crate::scenario::{Documents, keys_of};

const DEFAULT_MAX_FAULTS: u32 = 3;

/// The `search` block, with its defaults filled in.
#[derive(Debug)]
pub(crate) struct SearchConfig {
    /// The faults that a trial may add. There is at least one.
    pub(crate) candidates: Vec<FaultCandidate>,
    pub(crate) max_faults: usize,
    /// The range of load to try, in percent of the scenario's own.
    pub(super) load: Option<RangeInclusive<u32>>,
    pub(super) shifts_phases: bool,
    pub(super) checks: Vec<BuiltIn>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum BuiltIn {
    Recovery,
    Flapping,
}

/// The modes that are tried where the `search` block names none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DefaultModes {
    All,
    /// Those of the first release, so that a stored property keeps its trials and its verdict.
    Original,
}

impl DefaultModes {
    fn include(self, candidate: &FaultCandidate) -> bool {
        self == Self::All || candidate.kind.is_original() || candidate.kind.hits_pods()
    }
}

/// Whether a scenario that lists no faults gets this one. Where pods are only counted, the loss of
/// one would break any bound on the count, and hide the failures of the autoscaler.
fn goes_unlisted(candidate: &FaultCandidate, plan: &Plan) -> bool {
    !candidate.kind.hits_pods()
        || plan.workloads.values().any(|it| it.name == candidate.name && it.follows_its_pods())
}

impl Documents {
    /// The scenario's `search.trials`, which makes it a test of a property, unless that is 0.
    pub(crate) fn trials(&self) -> Result<Option<u64>> {
        let read =
            |field: &Field| field.count_within(0..=limits::TRIALS as u32, "write it like `200`");
        let trials = Field::root(&self.scenario).get("search")?.optional("trials", read)?;
        Ok(trials.filter(|trials| *trials > 0).map(u64::from))
    }

    /// Reads the `search` block as a property. `plan` is what these documents compile to.
    pub(crate) fn search_config(&self, plan: &Plan) -> Result<SearchConfig> {
        self.search_config_with(plan, DefaultModes::Original)
    }

    pub(super) fn search_config_with(
        &self,
        plan: &Plan,
        modes: DefaultModes,
    ) -> Result<SearchConfig> {
        self.trials()?;
        let field = Field::root(&self.scenario).get("search")?;
        let (listed, possible) = (field.get("faults")?, fault_candidates(plan));
        let by_default = possible.iter().filter(|each| !listed.is_present() && modes.include(each));
        let by_default = by_default.filter(|each| goes_unlisted(each, plan));
        let mut candidates: Vec<FaultCandidate> = by_default.cloned().collect();
        for item in listed.items()? {
            candidates.extend(read_candidates(&item, &possible, modes)?);
        }
        if candidates.is_empty() {
            let fix = "give it a source, a node group or a cluster, or list one here";
            return Err(listed.refuse("nothing in this scenario can then fail", fix));
        }
        let most = |field: &Field| {
            let fix = "write it like `3`; the fewer, the sooner each is tried well";
            field.count_within(1..=limits::ADDED_FAULTS, fix)
        };
        let built_in = |check: &Field| check.choice(&BuiltIn::named());
        let checks = field.get("checks")?.one_or_more()?;
        Ok(SearchConfig {
            candidates,
            max_faults: field.optional("maxFaults", most)?.unwrap_or(DEFAULT_MAX_FAULTS) as usize,
            load: field.optional("load", read_load)?,
            shifts_phases: field.optional("phases", Field::api_boolean)?.unwrap_or(false)
                || plan.controllers.shifts_phases,
            checks: checks.iter().map(built_in).collect::<Result<_>>()?,
        })
    }
}

fn read_candidates(
    item: &Field,
    possible: &[FaultCandidate],
    by_default: DefaultModes,
) -> Result<Vec<FaultCandidate>> {
    item.only(keys_of("searchFault"))?;
    let key = fault_target(item).name();
    item.only(&[&[key], keys_of("everySearchFault")].concat())?;
    let (targets, modes) = (item.get(key)?, item.get("modes")?.one_or_more()?);
    let longest = item.optional("maxFor", Field::positive_span)?;
    if targets.one_or_more()?.is_empty() {
        let fix = "name a `source`, `controller`, `workload`, `nodeGroup`, `cluster` or `advisor`";
        return Err(targets.refuse("a fault needs something to hit", fix));
    }
    let hitting = || possible.iter().filter(|candidate| candidate.kind.target().name() == key);
    let mut candidates = Vec::new();
    for target in targets.one_or_more()? {
        let mut names: Vec<(&str, &str)> =
            hitting().map(|each| (each.name.as_str(), each.name.as_str())).collect();
        names.dedup();
        let name = target
            .naming(|name| pick(&format!("{key} with a part in this scenario"), name, names))?;
        let own = hitting().filter(|candidate| candidate.name == name);
        let own: Vec<_> = own.map(|candidate| (candidate.kind.name(), candidate)).collect();
        let chosen = if modes.is_empty() {
            own.iter()
                .map(|(_, candidate)| *candidate)
                .filter(|each| by_default.include(each))
                .collect()
        } else {
            modes.iter().map(|mode| mode.choice(&own)).collect::<Result<Vec<_>>>()?
        };
        candidates.extend(chosen.into_iter().map(|candidate| FaultCandidate {
            longest: longest.unwrap_or(candidate.longest),
            ..candidate.clone()
        }));
    }
    Ok(candidates)
}

fn read_load(field: &Field) -> Result<RangeInclusive<u32>> {
    field.only(keys_of("searchLoad"))?;
    let percent = |key| -> Result<u32> {
        let factor = field.get(key)?;
        Some(factor.non_negative()?)
            .filter(|factor| *factor <= 100.0)
            .map(|factor| (factor * 100.0).round() as u32)
            .ok_or_else(|| factor.expected("a factor of at most 100", "write it like `1.5`"))
    };
    Some(percent("from")?..=percent("to")?)
        .filter(|range| !range.is_empty())
        .ok_or_else(|| field.refuse("`to` is below `from`", "swap the two"))
}
