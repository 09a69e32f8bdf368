//! An hour of a workload that is just on its target, for a test to change one thing in.

use super::server::Samples;
use crate::harness::Project;

pub(super) const HOUR: f64 = 3_600.0;
pub(super) const WEB: &str = "{namespace=\"shop\",deployment=\"web\"}";
pub(super) const HPA: &str = "namespace=\"shop\",horizontalpodautoscaler=\"keda-hpa-web\"";

/// 100 requests a second ask for 10 pods.
pub(super) const SCALED_OBJECT: &str = "
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: web}
spec:
  scaleTargetRef: {name: web}
  minReplicaCount: 2
  maxReplicaCount: 40
  triggers:
    - type: prometheus
      metadata: {serverAddress: 'http://prometheus.invalid', query: 'sum(rate(hits_total[1m]))', threshold: '10'}
";

pub(super) fn project() -> Project {
    Project::new().with("k8s.yaml", SCALED_OBJECT)
}

/// The traffic, with this count of pods at each time.
pub(super) fn samples(count: impl Fn(f64) -> f64) -> Samples {
    let counted = Samples::default().with("hits_total", |time| 100.0 * (time + 60.0));
    counted
        .with(&format!("kube_deployment_spec_replicas{WEB}"), &count)
        .with(&format!("kube_deployment_status_replicas_ready{WEB}"), &count)
}

/// `inside` from minute 20 for this many minutes, and `outside` at other times.
pub(super) fn for_minutes(minutes: f64, inside: f64, outside: f64) -> impl Fn(f64) -> f64 {
    move |time| if (1_200.0..1_200.0 + 60.0 * minutes).contains(&time) { inside } else { outside }
}

impl Samples {
    /// Adds a series that is scraped all through the hour.
    pub(super) fn with(mut self, series: &str, value: impl Fn(f64) -> f64) -> Self {
        self.scrape(series, -56.0..HOUR + 60.0, 15.0, value);
        self
    }
}
