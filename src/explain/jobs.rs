//! The reason why KEDA created or deleted a ScaledJob's jobs, or did not.

use crate::base::Named;
use crate::control::keda::jobs::{Decision, Reason};
use crate::diagnostic::counted;
use crate::plan::Generation;

pub(super) fn reason(generation: &Generation, decision: Decision) -> (&'static str, String) {
    let (object, spec) = generation.scaled_job();
    let Decision { from, to, pending, wanted, .. } = decision;
    let created = counted(to.saturating_sub(from), "job");
    let asked = format!(
        "The triggers ask for {}, with {from} unfinished and {pending} of those pending.",
        counted(wanted, "job")
    );
    let strategy = spec.strategy.name();
    match decision.reason {
        Reason::Inactive => ("jobs-inactive", "No trigger is active.".to_owned()),
        Reason::Error => {
            ("jobs-error", "A ScaledJob has no fallback, so KEDA creates no job.".to_owned())
        }
        Reason::Minimum => (
            "jobs-minimum",
            format!(
                "KEDA creates {created} to reach the minimum of {to}, and at such a poll none for the triggers."
            ),
        ),
        Reason::Strategy => {
            ("jobs-created", format!("{asked} The `{strategy}` strategy creates {created}."))
        }
        Reason::Covered => {
            ("jobs-covered", format!("{asked} The `{strategy}` strategy creates none."))
        }
        Reason::Maximum => (
            "jobs-maximum",
            format!(
                "{asked} The maximum of {} holds the `{strategy}` strategy to {created}.",
                generation.max
            ),
        ),
        Reason::QueueLength => (
            "jobs-queue-length",
            format!("{asked} KEDA creates {created}, since it never exceeds the metric's value."),
        ),
        Reason::Rollout => (
            "jobs-rollout",
            "The spec changed, and without a `gradual` rollout KEDA deletes the old jobs."
                .to_owned(),
        ),
        Reason::Restart => (
            "jobs-restart",
            format!(
                "Without a `gradual` rollout, KEDA {} deletes all jobs whenever it resumes polling.",
                object.spec.version
            ),
        ),
    }
}
