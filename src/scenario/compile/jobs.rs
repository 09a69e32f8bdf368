//! The keys of a ScaledJob's entry in `workloads` that describe its jobs.

use super::delays;
use crate::base::Span;
use crate::diagnostic::Result;
use crate::document::Field;
use crate::model::delay::Delay;
use crate::plan::Task;

const DEFAULT_DURATION: Span = Span::from_seconds(60);

/// Reads what each job does, or gives `None` for a workload that is no ScaledJob.
pub(super) fn read(entry: &Field, is_scaled_job: bool) -> Result<Option<Task>> {
    let (duration, per_job) = (entry.get("jobDuration")?, entry.dig(&["serves", "perJob"])?);
    if !is_scaled_job {
        let idle_timeout = entry.dig(&["serves", "idleTimeout"])?;
        return refuse_any([duration, per_job, idle_timeout], "this workload is no ScaledJob")
            .map(|()| None);
    }
    let for_lasting_pods = [
        entry.get("kind")?,
        entry.get("replicas")?,
        entry.get("podManagementPolicy")?,
        entry.get("usage")?,
        entry.dig(&["serves", "resizePause"])?,
    ];
    refuse_any(for_lasting_pods, "that does not apply to a ScaledJob")?;
    if !entry.get("serves")?.is_present() {
        let duration = entry.optional("jobDuration", delays::read)?;
        return Ok(Some(Task::Last(duration.unwrap_or(Delay::Fixed(DEFAULT_DURATION)))));
    }
    refuse_any([duration], "a job that serves lasts for the work it took, divided by `perPod`")?;
    let amount = if per_job.is_present() { per_job.number()? } else { 1.0 };
    if amount <= 0.0 {
        return Err(per_job.expected("above 0", "give the most work that one job takes"));
    }
    Ok(Some(Task::Work { per_job: amount }))
}

fn refuse_any<'a>(fields: impl IntoIterator<Item = Field<'a>>, problem: &str) -> Result<()> {
    fields.into_iter().try_for_each(|field| field.forbid(problem, "remove it"))
}
