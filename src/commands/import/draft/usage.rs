//! A workload's `usage`, and the `requests` that its manifests lack.

use std::collections::BTreeMap;

use super::{Drafter, Entry, Work};
use crate::base::Named;
use crate::commands::import::calibrate::usage::{Fit, fit};
use crate::commands::import::calibrate::{Basis, Marked, number};
use crate::commands::import::history::{range, usage_metric};
use crate::commands::import::load::Kind;
use crate::control::hpa::Target;
use crate::diagnostic::{Result, listed, percent};
use crate::document::yaml::{Node, map};
use crate::plan::Resource;
use crate::scaffold::invent::assumed_request;

/// The largest share of the usage that a fit may leave unexplained.
const WORST_FIT: f64 = 0.15;
/// The number of samples beyond which a container is taken to have run beside the others, and not
/// before them.
const LASTING_SAMPLES: usize = 8;

impl Drafter<'_> {
    pub(super) fn add_usage(&mut self, work: Option<&Work>) -> Result<()> {
        if self.target().has_jobs() {
            return Ok(());
        }
        let (mut requests, mut scopes) = (Vec::new(), BTreeMap::<Option<&str>, Vec<Entry>>::new());
        for (key, resource) in Resource::named() {
            let targets = self.target().scaled.usage_targets(resource);
            let request = match self.lacking_request(resource)? {
                None => self.request_with_injected(resource)?,
                found => found,
            };
            for (&container, &target) in &targets {
                let own = self.target().scaled.request(resource, container).map(|it| it.as_f64());
                let on_target = on_target(target, request.as_ref().map(|it| it.value).or(own));
                let usage = match self.recorded_usage((resource, container), work, true)? {
                    Some(usage) => usage,
                    None => self.assumed_usage(resource, on_target),
                };
                scopes.entry(container).or_default().push(Entry::marked(key, usage));
            }
            // A move to a CPU target can then be tried.
            if targets.is_empty() && resource == Resource::Cpu && work.is_some() {
                let usage = self.recorded_usage((resource, None), work, false)?;
                scopes.entry(None).or_default().extend(usage.map(|it| Entry::marked(key, it)));
            }
            requests.extend(request.map(|it| Entry::marked(key, it.map(number))));
        }
        let mut usage = scopes.remove(&None).unwrap_or_default();
        let containers = Vec::from_iter(
            scopes.into_iter().filter_map(|(name, own)| Some(Entry::block(name?, own))),
        );
        usage.extend((!containers.is_empty()).then(|| Entry::block("containers", containers)));
        self.draft
            .workload
            .extend([Entry::block("requests", requests), Entry::block("usage", usage)]);
        Ok(())
    }

    /// What a pod uses when it is on the target that its manifests give.
    pub(super) fn usage_on_target(
        &self,
        resource: Resource,
        container: Option<&str>,
    ) -> Option<f64> {
        let scaled = self.target().scaled;
        on_target(
            *scaled.usage_targets(resource).get(&container)?,
            scaled.request(resource, container).map(|it| it.as_f64()),
        )
    }

    fn recorded_usage(
        &mut self,
        (resource, container): (Resource, Option<&str>),
        work: Option<&Work>,
        is_read: bool,
    ) -> Result<Option<Marked<Node>>> {
        if resource == Resource::Cpu
            && work.is_some_and(|it| it.load.kind == Kind::Cpu(container.map(str::to_owned)))
        {
            let how = "the work is counted in seconds of CPU, and an idle pod uses none. With `--traffic`, both are measured";
            return Ok(Some(Basis::Assumed.mark(map! {perWork: 1}, how)));
        }
        let Some(total) = self.observed.usage(resource, container)? else { return Ok(None) };
        let (metric, pods) =
            (usage_metric(resource), self.observed.counts.as_ref().map(|it| it.serving()));
        let fitted = fit(&total.recorded, pods, work.map(|it| &it.served));
        if let Some(Fit { base, per_work, error }) = fitted.filter(|it| it.error <= WORST_FIT) {
            let part = |value: f64| (value > 0.0).then(|| number(value));
            let how = format!("fitted to `{metric}`, which it meets to within {}", percent(error));
            return Ok(Some(
                Basis::Measured.mark(map! {base: part(base), perWork: part(per_work)}, how),
            ));
        }
        if !is_read {
            return Ok(None);
        }
        let (name, key) = (self.name(), resource.name());
        self.caution(
            format!("The {key} of `{name}` follows neither its pods nor its work. Its total is replayed as it was, whatever the settings."),
            "name the work that it follows with `--traffic`, or trust only settings near today's",
        );
        let signal = self.add_trace(key, total, &format!("the total in `{metric}`"));
        Ok(Some(
            Basis::Assumed.mark(signal.into(), "the total does not depend on the number of pods"),
        ))
    }

    fn assumed_usage(&mut self, resource: Resource, on_target: Option<f64>) -> Marked<Node> {
        let (name, key, metric) = (self.name(), resource.name(), usage_metric(resource));
        self.caution(
            format!("Prometheus has no `{metric}` for the pods of `{name}`, so their {key} is taken to stay at half its target."),
            "scrape the kubelets' cAdvisor, or edit `usage` in the scenario",
        );
        Basis::Assumed.mark(
            map! {base: number(on_target.unwrap_or(0.0) / 2.0)},
            "half its target, since it was not recorded",
        )
    }

    /// A pod's request with those of injected sidecars, whose usage counts and which no manifest lists.
    fn request_with_injected(&self, resource: Resource) -> Result<Option<Marked<f64>>> {
        let (archive, target) = (self.observed.archive, self.target());
        let is_a_share = matches!(
            target.scaled.usage_targets(resource).get(&None),
            Some(Target::Utilization(_))
        );
        let own = target.scaled.manifest.as_ref().zip(target.scaled.request(resource, None));
        let Some((manifest, own)) = own.filter(|_| is_a_share && target.scaled.has_containers())
        else {
            return Ok(None);
        };
        // A sidecar may be declared as an init container. One that ends has only a few samples.
        let (all, used) =
            (range(archive.length()), target.of_pods(usage_metric(resource)).swap_remove(0));
        let requests = used
            .renamed("")
            .matching("__name__", "kube_pod_(init_)?container_resource_requests")
            .with("resource", resource.name());
        let query = format!(
            "quantile by (container) (0.5, max_over_time({requests}[{all}])) and on (container) (count_over_time({used}[{all}]) > {LASTING_SAMPLES})"
        );
        let found = archive.instant(&query, archive.end())?;
        let injected =
            found.iter().filter_map(|(labels, request)| Some((labels.get("container")?, request)));
        let injected = Vec::from_iter(
            injected.filter(|(name, _)| manifest.containers.iter().all(|(own, _)| own != *name)),
        );
        let names = listed(&Vec::from_iter(injected.iter().map(|(name, _)| format!("`{name}`"))));
        let total = own.as_f64() + injected.iter().map(|(_, request)| **request).sum::<f64>();
        Ok((!injected.is_empty()).then(|| {
            Basis::Measured.mark(total, format!("the manifest's, and that of the injected {names}"))
        }))
    }

    /// The request that a Utilization target needs, if no manifest gives it. An injector or a
    /// default of the cluster may have set one, and then Prometheus knows it.
    fn lacking_request(&mut self, resource: Resource) -> Result<Option<Marked<f64>>> {
        let (archive, target) = (self.observed.archive, self.target());
        let is_lacking = |(container, wanted): &(Option<&str>, Target)| {
            matches!(wanted, Target::Utilization(_))
                && target.scaled.request(resource, *container).is_none()
        };
        let Some((container, _)) =
            target.scaled.usage_targets(resource).into_iter().find(is_lacking)
        else {
            return Ok(None);
        };
        for selector in target.of_pods("kube_pod_container_resource_requests") {
            let selector =
                container.iter().fold(selector.with("resource", resource.name()), |it, name| {
                    it.with("container", name)
                });
            let each = format!(
                "max by (pod, container) (max_over_time({selector}[{}]))",
                range(archive.length())
            );
            if let Some(request) = archive
                .value(&format!("quantile(0.5, sum by (pod) ({each}))"), archive.end())?
                .filter(|it| *it > 0.0)
            {
                return Ok(Some(
                    Basis::Measured
                        .mark(request, format!("the usual pod's, in `{}`", selector.name())),
                ));
            }
        }
        if target.scaled.has_containers() {
            return Ok(None);
        }
        let ((request, spelt), key) = (assumed_request(resource), resource.name());
        self.caution(
            format!("Nothing gives the {key} request of `{}`, which its target is a share of. It is taken to be {spelt}.", self.name()),
            "give the workload's manifest too",
        );
        Ok(Some(Basis::Assumed.mark(request, "no manifest or series gives it")))
    }
}

fn on_target(target: Target, request: Option<f64>) -> Option<f64> {
    let Target::Utilization(percent) = target else { return Some(target.amount().as_f64()) };
    Some(f64::from(percent) / 100.0 * request?)
}
