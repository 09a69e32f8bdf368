//! The template of a workload's pods, and what it says of their start-up and their limits.

use super::{Class, Object};
use crate::base::{Milli, Named, Span};
use crate::diagnostic::Result;
use crate::document::Field;
use crate::plan::Resource;

/// A pod's probes and limits. No run reads these from a manifest, so a value that can't be read
/// counts as absent.
#[derive(Default)]
pub(crate) struct PodTemplate {
    /// The time before which its probes can't have passed.
    pub(crate) probe_delay: Span,
    /// The limits of each container and sidecar.
    containers: Vec<(String, Limits)>,
    own_limits: Limits,
}

#[derive(Clone, Copy, Default)]
struct Limits([Option<Milli>; 2]);

impl Object {
    /// The template of a workload's or a ScaledJob's pods.
    pub(crate) fn pod_template(&self) -> Result<Option<Field<'_>>> {
        let spec = self.root().get("spec")?;
        let spec = if self.class == Class::ScaledJob { spec.get("jobTargetRef")? } else { spec };
        // A kind of someone's own may mean anything by `template`.
        Ok(Some(spec.get("template")?).filter(|it| self.class != Class::Other || it.is_map()))
    }
}

impl PodTemplate {
    pub(crate) fn read(object: &Object) -> Option<Self> {
        let pod = object.pod_template().ok()??.get("spec").ok()?;
        let list = |key| pod.get(key).and_then(|list| list.items()).unwrap_or_default();
        let mut sidecars = list("initContainers");
        sidecars.retain(|container| container.text_at("restartPolicy") == Some("Always"));
        let ready_after = |container: &Field| {
            delay(container, "startupProbe").max(delay(container, "readinessProbe"))
        };
        // A container starts once the sidecars before it have passed their start-up probes.
        let (mut started, mut probe_delay) = (Span::ZERO, Span::ZERO);
        for sidecar in &sidecars {
            probe_delay = probe_delay.max(started + ready_after(sidecar));
            started += delay(sidecar, "startupProbe");
        }
        let containers = list("containers");
        let slowest = containers.iter().map(ready_after).max().unwrap_or_default();
        let limits = |container: &Field| {
            (container.text_at("name").unwrap_or_default().to_owned(), Limits::read(container))
        };
        Some(Self {
            probe_delay: probe_delay.max(started + slowest),
            containers: containers.iter().chain(&sidecars).map(limits).collect(),
            own_limits: Limits::read(&pod),
        })
    }

    /// The limit of one container, or of the pod. One container without a limit leaves the pod none.
    pub(crate) fn limit(&self, resource: Resource, container: Option<&str>) -> Option<f64> {
        let of = |limits: &Limits| Some(limits.0[resource as usize]?.as_f64());
        let meant =
            self.containers.iter().filter(|(name, _)| container.is_none_or(|it| it == name));
        let sum: Option<f64> = meant.map(|(_, limits)| of(limits)).sum();
        sum.filter(|sum| *sum > 0.0).or(of(&self.own_limits))
    }
}

impl Limits {
    fn read(owner: &Field) -> Self {
        Self([Resource::Cpu, Resource::Memory].map(|resource| {
            let limit = owner.dig(&["resources", "limits", resource.name()]).ok()?;
            limit.quantity().ok().filter(|limit| *limit > Milli::ZERO)
        }))
    }
}

fn delay(container: &Field, probe: &str) -> Span {
    let seconds = container.dig(&[probe, "initialDelaySeconds"]).and_then(|delay| delay.count());
    Span::from_seconds(seconds.unwrap_or(0).into())
}
