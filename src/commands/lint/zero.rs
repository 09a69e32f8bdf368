//! The traps of scaling to zero.

use super::Notes;
use super::subject::LintedAutoscaler;
use crate::base::Span;
use crate::control::hpa::{Policy, Rules, Select, Settings, Step};
use crate::control::keda::{Activation, OnEmpty, Spec, Version};
use crate::diagnostic::NewValue::{Higher, Lower, Removed};
use crate::diagnostic::{
    Fix, Location, MetricPaths, Result, Warning, WarningKind, counted, fixes, rounded, spoken,
};
use crate::manifest::promql::FromPods;
use crate::manifest::{DEFAULT_COOLDOWN_SECONDS, DEFAULT_GRACE_PERIOD, ScaleTarget};

/// KEDA's default cooldown. Someone who raised it, or the grace period, has thought of long tasks.
const USUAL_COOLDOWN: Span = Span::from_seconds(DEFAULT_COOLDOWN_SECONDS as i64);

pub(super) fn check(subject: &LintedAutoscaler, spec: &Spec, notes: &mut Notes) -> Result<()> {
    if !subject.reaches_zero() || spec.annotations.paused_scale_in {
        return Ok(());
    }
    check_first_poll(subject, spec, notes);
    check_start(subject, spec, notes);
    check_work_in_flight(subject, spec, notes);
    check_descent(subject, spec, notes)
}

/// Checks that waiting work brings the first pod, or the first job.
pub(super) fn check_start(subject: &LintedAutoscaler, spec: &Spec, notes: &mut Notes) {
    check_activation(subject, spec, notes);
    check_waking(subject, spec, notes);
}

fn check_first_poll(subject: &LintedAutoscaler, spec: &Spec, notes: &mut Notes) {
    if let Some((object, workload)) = &subject.workload
        && let Some(replicas @ 1..) = workload.replicas
        && spec.initial_cooldown == Span::ZERO
        // An object with a status is in the cluster already, and has had its first poll.
        && !subject.object.node.has_key("status")
    {
        let message = format!(
            "If no trigger is active when this is created, the first poll takes {} from {replicas} to 0: the cooldown of {} does not protect a workload that has never been active.",
            object.title(),
            spoken(spec.cooldown.seconds())
        );
        let fix = fixes::initial_cooldown(spec.cooldown, spec.version < Version(14));
        // One pod is what any Deployment starts with, and going to zero from there is the point.
        let warning = subject.spec.warning(WarningKind::ZeroAtFirstPoll, message, fix);
        notes.0.push(warning.note_if(replicas == 1));
    }
}

/// Checks activation values. One below the target only keeps a trickle waiting, as it is meant to.
fn check_activation(subject: &LintedAutoscaler, spec: &Spec, notes: &mut Notes) {
    let mut check = |label: &str,
                     activation: f64,
                     target: f64,
                     location: &Location,
                     paths: &MetricPaths| {
        if target > 0.0 && activation >= target {
            let message = format!(
                "{label} wakes the workload only above {}, and its target is {}: work enough for a whole pod can wait at zero for ever.",
                rounded(activation),
                rounded(target)
            );
            let words = "set the activation value below the target";
            let fix = Fix::edit(words, paths.activation.as_deref(), Lower)
                .or_one_pod(spec.min)
                .without_idle(spec.idle);
            notes.warn(WarningKind::WorkWaitsAtZero, location, message, fix);
        }
    };
    if let Some((modifiers, location)) =
        spec.modifiers.as_ref().zip(subject.autoscaler.modifiers_location.as_ref())
    {
        let (target, paths) = (modifiers.target.amount().as_f64(), MetricPaths::of_formula(false));
        return check("The formula", modifiers.activation, target, location, &paths);
    }
    for trigger in &subject.triggers {
        if let Activation::Above(activation) | Activation::WholePartAbove(activation) =
            trigger.backend.activation
        {
            let metric = subject.metric(trigger);
            let (label, target) =
                (format!("`{}`", metric.label()), metric.target.amount().as_f64());
            check(&label, activation, target, &metric.location, &metric.settings.paths);
        }
    }
}

fn check_waking(subject: &LintedAutoscaler, spec: &Spec, notes: &mut Notes) {
    // A target that can't be read has been reported already.
    let Ok(ScaleTarget { name, .. }) = ScaleTarget::read(subject.object) else { return };
    let wakers = subject.keda_triggers();
    let stuck = subject.triggers.iter().filter_map(|it| Some((it, it.needs_a_pod(&name.name)?)));
    let stuck = Vec::from_iter(stuck);
    let least_sure = stuck.iter().min_by_key(|(_, from_pods)| *from_pods);
    let Some(&(trigger, from_pods)) =
        least_sure.filter(|_| subject.is_whole && stuck.len() == wakers)
    else {
        return;
    };
    let (metric, is_guess) = (subject.metric(trigger), from_pods == FromPods::Likely);
    // Jobs end too soon to be scraped, so a metric with their name comes from elsewhere.
    if is_guess && subject.autoscaler.jobs.is_some() {
        return;
    }
    let fails_at_zero = trigger.backend.on_empty == OnEmpty::Error
        && trigger.query.as_ref().is_some_and(|(query, _)| query.can_be_empty());
    let message = format!(
        "`{}` {} what the pods of {} do. At zero it can't rise, so nothing wakes them{}.",
        metric.label(),
        if is_guess { "seems to measure" } else { "measures" },
        name.name,
        match fails_at_zero && spec.fallback.is_some() {
            true => " but the fallback, which starts for want of data and whatever the load",
            false => "",
        }
    );
    let fix = fixes::wake_without_pods(spec.min, spec.idle);
    let warning = Warning::new(WarningKind::WorkWaitsAtZero, &metric.location, message, fix);
    notes.0.push(warning.note_if(is_guess));
}

fn check_work_in_flight(subject: &LintedAutoscaler, spec: &Spec, notes: &mut Notes) {
    let grace = subject.workload.as_ref().and_then(|(object, _)| object.grace_period().ok());
    if spec.cooldown > USUAL_COOLDOWN || grace.is_some_and(|grace| grace > DEFAULT_GRACE_PERIOD) {
        return;
    }
    for trigger in subject.triggers.iter().filter(|trigger| trigger.misses_work_in_flight()) {
        let metric = subject.metric(trigger);
        let message = format!(
            "{}`{}` does not count work that a pod has taken. {} after the last item is taken, every pod is stopped, busy or not.",
            trigger.proviso(),
            metric.label(),
            spoken(spec.cooldown.seconds())
        );
        let switch = trigger.switch_that_hides_work();
        let words = format!("remove `{}` so that it counts", switch.unwrap_or_default());
        let path = switch.map(|key| format!("{}.{key}", trigger.metadata.path()));
        let fix = Fix::edit(words, path.as_deref(), Removed)
            .or("make `cooldownPeriod` outlast the longest task", fixes::COOLDOWN, Higher)
            .or_else("give the pods a grace period that outlasts it");
        let warning = Warning::new(WarningKind::ZeroStopsWork, &metric.location, message, fix);
        notes.0.push(warning.note_if(trigger.assumes_amqp()));
    }
}

fn check_descent(subject: &LintedAutoscaler, spec: &Spec, notes: &mut Notes) -> Result<()> {
    let (Some(behavior), max) = (&subject.autoscaler.behavior, subject.autoscaler.max) else {
        return Ok(());
    };
    let path = ["advanced", "horizontalPodAutoscalerConfig", "behavior", "scaleDown"];
    let field = subject.spec.dig(&path)?;
    let (window, steps) = (behavior.down.window, stepping_time(&behavior.down, max));
    let is_slowed =
        steps != Some(Span::ZERO) || window > Settings::default().downscale_stabilization;
    let (rules, fix) = match steps.map(|steps| window + steps) {
        None => ("`scaleDown` is disabled".to_owned(), Fix::default()),
        Some(descent) if is_slowed && descent > spec.cooldown => {
            let (pods, seconds) = (counted(max, "pod"), descent.seconds());
            let words = format!("set `cooldownPeriod: {seconds}`");
            let rules =
                format!("`scaleDown` takes about {} to go from {pods} to 1", spoken(seconds));
            (rules, Fix::edit(words, fixes::COOLDOWN, seconds))
        }
        Some(_) => return Ok(()),
    };
    let message = format!(
        "{rules}, but after {} with no active trigger KEDA goes from any count straight to zero.",
        spoken(spec.cooldown.seconds())
    );
    let fix = fix.or_one_pod(spec.min).without_idle(spec.idle);
    notes.warn(WarningKind::CooldownCutsPolicy, field.location(), message, fix);
    Ok(())
}

/// The time from the first step down to the last, by the one policy that the rules would select.
fn stepping_time(rules: &Rules, from: u32) -> Option<Span> {
    let times = rules.policies.iter().map(|&Policy { step, period }| {
        let steps = match step {
            Step::Pods(pods) => (from - 1).div_ceil(pods) as usize,
            Step::Percent(percent) => {
                let kept = 100_u64.saturating_sub(percent.into());
                let counts =
                    std::iter::successors(Some(u64::from(from)), |count| Some(count * kept / 100));
                counts.take_while(|count| *count > 1).count()
            }
        };
        period.times(steps.saturating_sub(1) as i64)
    });
    match rules.select {
        Select::Max => times.min(),
        Select::Min => times.max(),
        Select::Disabled => None,
    }
}
