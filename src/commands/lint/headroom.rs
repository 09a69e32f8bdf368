//! Settings that leave an autoscaler no way, or hardly one, to add a pod.

use super::Notes;
use super::subject::LintedAutoscaler;
use crate::control::hpa::{Select, Settings, Target};
use crate::diagnostic::NewValue::{Higher, Removed};
use crate::diagnostic::{Fix, Result, Warning, WarningKind, counted, fixes, percent};
use crate::manifest::{Class, Metric, Origin};
use crate::plan::Resource;
use crate::scaffold::survey::PodTemplate;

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
            let path = if is_keda { fixes::MAX } else { fixes::HPA_MAX };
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
    let (Origin::Usage { resource: Resource::Cpu, container }, Target::Utilization(target)) =
        (&metric.origin, metric.target)
    else {
        return;
    };
    let (share, container) = (f64::from(target) / 100.0, container.as_deref());
    let limit = subject.workload.as_ref().and_then(|(object, workload)| {
        let request = workload.request(Resource::Cpu, container).ok()?.as_f64();
        let limit = PodTemplate::read(object)?.limit(Resource::Cpu, container)?;
        (request > 0.0).then(|| limit / request)
    });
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
    let path = metric.settings.paths.target.as_deref();
    let fix = Fix::from(format!("lower the target to {lower}%"));
    let fix = path.into_iter().fold(fix, |fix, path| fix.and(path, lower));
    let counts_on_bursts = limit.is_some_and(|limit| limit >= 2.0 * needed);
    notes.0.push(Warning::new(kind, &metric.location, message, fix).note_if(counts_on_bursts));
}
