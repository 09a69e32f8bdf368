//! A ScaledJob's strategy.

use super::Notes;
use super::subject::LintedAutoscaler;
use crate::control::keda::jobs::{Spec, Strategy};
use crate::diagnostic::{Fix, Result, WarningKind, fixes};

pub(super) fn check(subject: &LintedAutoscaler, spec: &Spec, notes: &mut Notes) -> Result<()> {
    match spec.strategy {
        Strategy::Custom { running_share, .. } if running_share < 1.0 => {
            let field =
                subject.spec.dig(&["scalingStrategy", "customScalingRunningJobPercentage"])?;
            let message = format!(
                "{}, so the unfinished jobs can pass the maximum of {}: the `custom` strategy applies that to each poll alone.",
                field.described(),
                subject.autoscaler.max
            );
            let fix = fixes::count_running_jobs();
            notes.warn(WarningKind::JobsPassMaximum, field.location(), message, fix);
        }
        Strategy::Default => {
            for trigger in subject.triggers.iter().filter(|each| each.misses_work_in_flight()) {
                let metric = subject.metric(trigger);
                let message = format!(
                    "`{}` does not count work that a job has taken, and the `default` strategy still subtracts the running jobs. With 5 running, a backlog of {} starts none.",
                    metric.label(),
                    5.0 * metric.target.amount().as_f64()
                );
                let words = "set `scalingStrategy.strategy: accurate`";
                let fix = Fix::edit(words, "spec.scalingStrategy.strategy", "accurate");
                notes.warn(WarningKind::JobsCountedTwice, &metric.location, message, fix);
            }
        }
        Strategy::Custom { .. } | Strategy::Accurate | Strategy::Eager => {}
    }
    Ok(())
}
