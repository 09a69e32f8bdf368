//! The reason that an autoscaler can't do its job even when all is healthy.

use super::suite::Suite;
use crate::analysis::{History, Record, Series};
use crate::base::Time;
use crate::control::hpa::{Select, Target};
use crate::control::keda::Scaler;
use crate::diagnostic::{Location, Result, Warning, WarningKind, counted, grouped};
use crate::manifest::{Autoscaler, Origin};
use crate::plan::Resource;
use crate::scaffold::invent::{formula_ceiling, minute};
use crate::scaffold::{Kind, ScaledWorkload, only_workload};
use crate::scenario::Assignment;

/// The warnings of a healthy run that are about the manifests themselves. The invented load may
/// have caused any other.
pub(super) const LOAD_INDEPENDENT: [WarningKind; 4] = [
    WarningKind::GnocchiWindowAhead,
    WarningKind::PlacementStalled,
    WarningKind::NoCandidates,
    WarningKind::DryMode,
];

pub(super) struct Defect {
    /// Whether it never scales up. If not, only one of its metrics is of no use.
    pub(super) is_total: bool,
    /// A sentence.
    pub(super) reason: String,
    pub(super) location: Option<Location>,
}

impl Defect {
    pub(super) fn of(suite: &Suite) -> Result<Option<Self>> {
        let Record { plan, history, .. } = &suite.baselines[0].healthy;
        let warnings = suite
            .baselines
            .iter()
            .flat_map(|each| each.warnings.iter().chain(&each.healthy.warnings));
        let warned = |kinds: &[WarningKind], is_total| {
            let Warning { message, location, .. } =
                warnings.clone().find(|each| kinds.contains(&each.kind))?;
            Some(Self { is_total, reason: message.clone(), location: Some(location.clone()) })
        };
        let Kind::Workload(scaled) = &suite.scalable.kind else {
            let nodes = plan.groups.ids().next().map(|group| &history.group(group).nodes);
            let works = nodes.map_or_else(
                || history.workload(only_workload(plan)).ready.extremes().1 > 0.0,
                rises,
            );
            let defect = warned(&LOAD_INDEPENDENT, true)
                .or_else(|| warned(&[WarningKind::NodeCeiling], true));
            return Ok(defect.filter(|_| !works));
        };
        if scales(suite, scaled.autoscaler())? {
            return Ok(warned(&[WarningKind::MissingRequest], false));
        }
        let total = |(reason, location)| Self { is_total: true, reason, location };
        Ok(written_cause(scaled)
            .map(total)
            .or_else(|| warned(&[WarningKind::TwoAutoscalers, WarningKind::MissingRequest], true))
            .or_else(|| warned(&LOAD_INDEPENDENT, true))
            .or_else(|| measured_cause(suite, scaled).map(total)))
    }

    /// Whether the next drill would find that the count can't rise, once the changes are made.
    pub(super) fn is_total_after(suite: &Suite, changes: &[Assignment]) -> bool {
        // If the pods still follow this load, that settles it with one run in place of a new suite.
        let still_rises = || {
            suite.scalable.workload().filter(|it| it.autoscaler().jobs.is_none())?;
            let (plan, _) = suite.cycle_plan(changes).ok()?;
            Some(rises(&History::of(&plan).ok()?.workload(only_workload(&plan)).desired))
        };
        still_rises() != Some(true)
            && suite.next(changes, Self::of).flatten().is_some_and(|defect| defect.is_total)
    }
}

/// Whether the count ever goes up, under the invented load or under twice what the maximum needs.
fn scales(suite: &Suite, manifest: &Autoscaler) -> Result<bool> {
    let Record { plan, history, .. } = &suite.baselines[0].healthy;
    let desired = |history: &History| history.workload(only_workload(plan)).desired.clone();
    if rises(&desired(history)) && manifest.jobs.is_none() {
        return Ok(true);
    }
    let Some(dial) = &suite.cycle.dial else { return Ok(false) };
    let highest = 2.0 * f64::from(dial.max.max(dial.peak));
    let points = [(minute(10), dial.floor.into()), (minute(40), highest)];
    // The longest scale-up window is an hour.
    let tree = suite.cycle.steered(dial, &points, minute(110));
    let desired = desired(&History::of(&suite.documents(tree, &[])?.compile()?.0)?);
    Ok(manifest.jobs.map_or(rises(&desired), |jobs| desired.extremes().1 > jobs.standing.into()))
}

/// Whether a count goes up once the load has begun to rise.
fn rises(count: &Series) -> bool {
    let is_rise = |at: Time| count.value_at(at) > count.value_at(at.just_before());
    count.changes_within(&(minute(9)..Time::NEVER)).any(is_rise)
}

/// A setting that keeps the count from rising.
fn written_cause(scaled: &ScaledWorkload) -> Option<(String, Option<Location>)> {
    let manifest @ Autoscaler { min, max, .. } = scaled.autoscaler();
    let keda = manifest.keda.as_ref();
    let least = keda.map_or(*min, |keda| keda.min);
    let minimum = counted(least, if manifest.jobs.is_some() { "job" } else { "pod" });
    let is_low_cron = |origin: &Origin| matches!(origin, Origin::Trigger { scaler: Scaler::Cron { replicas, .. }, .. } if *replicas <= least.into());
    if keda.is_some_and(|keda| keda.annotations.is_paused()) {
        Some(("An annotation has paused it.".to_owned(), None))
    } else if least == *max {
        let reason = format!("Its minimum and its maximum are both {minimum}.");
        Some((reason, manifest.max_location.clone()))
    } else if manifest.behavior.as_ref().is_some_and(|it| it.up.select == Select::Disabled) {
        Some(("Scaling up is disabled.".to_owned(), None))
    } else if manifest.metrics.iter().all(|metric| is_low_cron(&metric.origin)) {
        let reason = format!("No cron window asks for more than its minimum of {minimum}.");
        Some((reason, Some(manifest.metrics[0].location.clone())))
    } else {
        let (ceiling, target) = (formula_ceiling(manifest)?, keda?.modifiers.as_ref()?.target);
        let asked = (ceiling / target.amount().as_f64()).ceil().max(0.0);
        let (gives, pods) = (grouped(ceiling), counted(asked as u64, "pod"));
        let reason = match target {
            Target::Value(_) if asked <= 1.0 => {
                format!("Its formula gives at most {gives}, which is not above its target.")
            }
            Target::AverageValue(_) if asked <= least.into() => {
                format!(
                    "Its formula gives at most {gives}, which asks for {pods}, and its minimum is {least}."
                )
            }
            _ => return None,
        };
        Some((reason, manifest.modifiers_location.clone()))
    }
}

/// What was seen, unless the invented values of a formula or the time of a cron window may be at fault.
fn measured_cause(suite: &Suite, scaled: &ScaledWorkload) -> Option<(String, Option<Location>)> {
    let (dial, manifest) = (suite.cycle.dial.as_ref()?, scaled.autoscaler());
    let is_usage = |origin: &Origin| matches!(origin, Origin::Usage { .. });
    let Record { plan, history, .. } = &suite.baselines[0].healthy;
    let at_first = history.workload(only_workload(plan)).desired.value_at(minute(9)) as u32;
    let reason = if at_first >= manifest.max && dial.floor < manifest.max {
        let is_cpu =
            |origin: &Origin| matches!(origin, Origin::Usage { resource: Resource::Cpu, .. });
        let rounding = " The HPA rounds each pod's CPU up to a whole millicore, so a request of a few millicores can always look used up.";
        let why = if manifest.metrics.iter().any(|it| is_cpu(&it.origin)) { rounding } else { "" };
        format!(
            "It goes to its maximum of {} before the load rises.{why}",
            counted(manifest.max, "pod")
        )
    } else if manifest.metrics.iter().all(|metric| is_usage(&metric.origin)) && dial.capacity < 1.15
    {
        format!(
            "A pod at its limit shows only {} times the target, and the HPA ignores anything within 10% of it.",
            grouped(dial.capacity)
        )
    } else {
        "Its count did not rise under twice the load that its maximum is meant for.".to_owned()
    };
    (!manifest.has_formula()).then(|| (reason, Some(manifest.metrics[0].location.clone())))
}
