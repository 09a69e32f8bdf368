//! Settings that leave an autoscaler no way, or hardly one, to add a pod.

use super::Notes;
use super::subject::LintedAutoscaler;
use crate::base::Milli;
use crate::control::hpa::{Select, Settings, Target};
use crate::diagnostic::NewValue::{Higher, Removed};
use crate::diagnostic::{Fix, Result, Warning, WarningKind, counted, fixes, percent};
use crate::manifest::{Class, Metric, Origin, PodTemplate};
use crate::plan::Resource;

/// The share of a pod's CPU that a fix aims at.
const ROOMY: f64 = 0.7;

pub(super) fn check(subject: &LintedAutoscaler, notes: &mut Notes) -> Result<()> {
    let (autoscaler, is_keda) = (&subject.autoscaler, subject.object.class == Class::ScaledObject);
    if autoscaler.jobs.is_some() || !subject.is_whole {
        return Ok(());
    }
    if autoscaler.min == autoscaler.max {
        if let Some(location) = autoscaler.max_location.as_ref().filter(|_| !subject.goes_idle()) {
            let pods = counted(autoscaler.max, "pod");
            let message = format!(
                "The minimum and the maximum are both {pods}, so no load changes the count."
            );
            let path = fixes::maximum(is_keda);
            let fix = Fix::edit("raise the maximum if it is meant to scale", path, Higher);
            let warning = Warning::new(WarningKind::CannotScaleUp, location, message, fix);
            notes.0.push(warning.note_if(true));
        }
        return Ok(());
    }
    let up = autoscaler.behavior.as_ref().map(|behavior| &behavior.up);
    if up.is_some_and(|up| up.select == Select::Disabled) {
        let above: &[&str] =
            if is_keda { &["advanced", "horizontalPodAutoscalerConfig"] } else { &[] };
        let field =
            subject.spec.dig(&[above, &["behavior", "scaleUp", "selectPolicy"]].concat())?;
        let message = "`scaleUp.selectPolicy` is `Disabled`, so no load adds a pod.".to_owned();
        notes.0.push(field.warning(
            WarningKind::CannotScaleUp,
            message,
            field.edit("remove it", Removed),
        ));
    } else if let [metric] = &autoscaler.metrics[..] {
        let tolerance = up.and_then(|up| up.tolerance).unwrap_or(Settings::default().tolerance);
        check_cpu(subject, metric, tolerance, notes);
    }
    Ok(())
}

/// Checks the only metric. The HPA acts once that is past its target by the tolerance.
fn check_cpu(subject: &LintedAutoscaler, metric: &Metric, tolerance: f64, notes: &mut Notes) {
    let Origin::Usage { resource: Resource::Cpu, container } = &metric.origin else { return };
    let (container, workload) = (container.as_deref(), subject.workload.as_ref());
    let limit =
        workload.and_then(|(object, _)| PodTemplate::read(object)?.limit(Resource::Cpu, container));
    let Target::Utilization(target) = metric.target else {
        notes.0.extend(limit.and_then(|limit| past_the_limit(metric, limit, tolerance)));
        return;
    };
    let request = workload.and_then(|(_, own)| own.request(Resource::Cpu, container).ok());
    let request = request.map(Milli::as_f64).filter(|request| *request > 0.0);
    let (share, limit) =
        (f64::from(target) / 100.0, limit.zip(request).map(|(most, asked)| most / asked));
    let needed = share * (1.0 + tolerance);
    let (kind, most, obstacle) = match limit {
        Some(limit) if limit <= needed => (
            WarningKind::CannotScaleUp,
            limit,
            format!("Their limit stops them at {}, so no load adds a pod.", percent(limit)),
        ),
        // A target above the request shows that its author counts on bursts.
        _ if needed > 1.0 && share <= 1.0 => (
            WarningKind::LittleHeadroom,
            1.0,
            "A busy node gives them no more than they request, and then no load adds a pod."
                .to_owned(),
        ),
        _ => return,
    };
    let message = format!(
        "With a target of {target}% and the HPA's tolerance of {}, pods must use more than {} of their CPU request before the count rises. {obstacle}",
        percent(tolerance),
        percent(needed)
    );
    let lower = (100.0 * ROOMY * most).floor().max(1.0);
    let fix = lower_target(metric, &lower.to_string(), "%");
    // With no limit, or none that is known, the pods may well have room to burst.
    let counts_on_bursts = limit.is_none_or(|limit| limit >= 2.0 * needed);
    notes.0.push(Warning::new(kind, &metric.location, message, fix).note_if(counts_on_bursts));
}

/// The warning for a target in cores that a pod at its `limit` can't pass.
fn past_the_limit(metric: &Metric, limit: f64, tolerance: f64) -> Option<Warning> {
    let needed = metric.target.amount().as_f64() * (1.0 + tolerance);
    let millicores = |cores: f64| format!("{}m", (1_000.0 * cores).round().max(1.0));
    let message = format!(
        "With the HPA's tolerance of {}, pods must use more than {} of CPU before the count rises. Their limit stops them at {}, so no load adds a pod.",
        percent(tolerance),
        millicores(needed),
        millicores(limit)
    );
    let fix = lower_target(metric, &millicores(ROOMY * limit), "");
    (limit <= needed)
        .then(|| Warning::new(WarningKind::CannotScaleUp, &metric.location, message, fix))
}

fn lower_target(metric: &Metric, value: &str, unit: &str) -> Fix {
    let fix = Fix::from(format!("lower the target to {value}{unit}"));
    metric.settings.paths.target.iter().fold(fix, |fix, path| fix.and(path, value))
}
