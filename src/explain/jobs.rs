//! The reason why KEDA created or deleted a ScaledJob's jobs, or did not.

use crate::base::Named;
use crate::control::keda::jobs::{Decision, Reason};
use crate::diagnostic::counted;
use crate::plan::Generation;

pub(super) fn reason(generation: &Generation, decision: Decision) -> (&'static str, String) {
    let (object, spec) = generation.scaled_job();
    let Decision { from, to, pending, wanted, .. } = decision;
    let created = counted(to.saturating_sub(from), "job");
    let wanted = counted(wanted, "job");
    let mut asked = format!(
        "The triggers ask for {wanted}, with {from} unfinished and {pending} of those pending."
    );
    if spec.standing > 0 {
        let standing = counted(spec.standing, "job");
        asked += &format!(
            " `minReplicaCount` keeps {standing} on standby, which KEDA leaves out, so it counts {} as running.",
            from.saturating_sub(spec.standing)
        );
    }
    let (strategy, max, version) = (spec.strategy.name(), generation.max, object.spec.version);
    let (code, outcome): (_, &str) = match decision.reason {
        Reason::Inactive => ("jobs-inactive", "No trigger is active."),
        Reason::Error => ("jobs-error", "A ScaledJob has no fallback, so KEDA creates no job."),
        Reason::Minimum => (
            "jobs-minimum",
            &format!(
                "KEDA creates {created} to reach the minimum of {to}, and at such a poll none for the triggers."
            ),
        ),
        Reason::Strategy => {
            ("jobs-created", &format!("{asked} The `{strategy}` strategy creates {created}."))
        }
        Reason::Covered => {
            ("jobs-covered", &format!("{asked} The `{strategy}` strategy creates none."))
        }
        Reason::Maximum => (
            "jobs-maximum",
            &format!("{asked} The maximum of {max} holds the `{strategy}` strategy to {created}."),
        ),
        Reason::QueueLength => (
            "jobs-queue-length",
            &format!("{asked} KEDA creates {created}, since it never exceeds the metric's value."),
        ),
        Reason::Rollout => (
            "jobs-rollout",
            "The spec changed, and without a `gradual` rollout KEDA deletes the old jobs.",
        ),
        Reason::Restart => (
            "jobs-restart",
            &format!(
                "Without a `gradual` rollout, KEDA {version} deletes all jobs whenever it resumes polling."
            ),
        ),
    };
    (code, outcome.to_owned())
}
