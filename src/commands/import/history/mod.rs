//! What Prometheus recorded of one workload.

mod archive;
mod bridge;
mod counts;
pub(crate) mod samples;
mod target;
mod trace;

pub(crate) use archive::{Archive, Scraped, range};
pub(crate) use counts::Counts;
pub(crate) use samples::Samples;
pub(crate) use target::{Scope, Target};
pub(crate) use trace::Trace;

use crate::base::Span;
use crate::diagnostic::Result;
use crate::plan::Resource;

/// The longest time between two of the kubelet's housekeeping passes, at which it dates a
/// container's samples.
const HOUSEKEEPING: Span = Span::from_seconds(20);

/// A workload with its recorded counts, and the means to ask for more.
pub(crate) struct Observed<'a> {
    pub(crate) archive: &'a Archive<'a>,
    pub(crate) target: &'a Target<'a>,
    pub(crate) counts: Option<Counts>,
}

impl<'a> Observed<'a> {
    pub(crate) fn new(archive: &'a Archive<'a>, target: &'a Target<'a>) -> Result<Self> {
        Ok(Self { archive, target, counts: Counts::fetch(archive, target)? })
    }

    /// The cores or the bytes that all its pods use, or one container of each.
    pub(crate) fn usage(
        &self,
        resource: Resource,
        container: Option<&str>,
    ) -> Result<Option<Trace>> {
        let all = self.target.of_pods(usage_metric(resource));
        // The kubelet also reports each pod as a whole, and its sandbox, which would count twice.
        let containers = all.iter().cloned().map(|it| match container {
            Some(name) => it.with("container", name),
            None => it.except("container", "").except("container", "POD"),
        });
        let whole_pods = all.iter().filter(|_| container.is_none()).cloned();
        let Some(found) = self.archive.find(containers.chain(whole_pods))? else { return Ok(None) };
        let series = Scraped { jitter: HOUSEKEEPING, distinct_by: Some("pod, container"), ..found };
        match resource {
            Resource::Cpu => {
                // What a pod burns to start is no load, and the HPA sets it aside too.
                let ready = series
                    .selector
                    .renamed("kube_pod_status_ready")
                    .keeping(|label| label != "container")
                    .with("condition", "true");
                let unready = format!(
                    "min_over_time({ready}[{}]) == 0",
                    range(series.every.times(2) + HOUSEKEEPING)
                );
                Trace::of_scraped(self, Scraped { except_pods: Some(unready), ..series }, true)
            }
            Resource::Memory => Ok(self.archive.total(&series)?.map(Trace::of_samples)),
        }
    }
}

pub(crate) fn usage_metric(resource: Resource) -> &'static str {
    match resource {
        Resource::Cpu => "container_cpu_usage_seconds_total",
        Resource::Memory => "container_memory_working_set_bytes",
    }
}
