//! The kinds of metric and the spellings of an HPA that no recording has.

use dryscale::Run;

use crate::harness::fixtures::hpa_in;
use crate::harness::{refusal, run, steps, warning_ids};

fn hpa(metric: &str) -> String {
    hpa_in("v2", "name: web", &format!("maxReplicas: 20, metrics: [{metric}]"))
}

/// Four replicas, whose HPA reads `load` through an adapter. The first sync is at 15 s.
fn with_adapter(hpa: &str, load: &str) -> String {
    format!(
        "
duration: 10m
manifests: [{hpa}]
signals: {{load: {{steps: {load}}}}}
sources: {{adapter: {{reads: load, feeds: [web]}}}}
workloads: {{web: {{replicas: 4}}}}
"
    )
}

/// Four replicas of `pod`. Together they use 1.6 cores: 1.2 in `app`, and 0.4 in `proxy`.
fn with_pod(hpa: &str, pod: &str) -> String {
    format!(
        "
duration: 10m
manifests:
  - {hpa}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {{name: web}}
    spec: {{replicas: 4, template: {{spec: {{{pod}}}}}}}
signals:
  pod-cores: {{steps: {{0s: 1.6}}}}
  app-cores: {{steps: {{0s: 1.2}}}}
  proxy-cores: {{steps: {{0s: 0.4}}}}
  app-bytes: {{steps: {{0s: 700000000}}}}
workloads:
  web:
    usage:
      cpu: pod-cores
      containers: {{app: {{cpu: app-cores, memory: app-bytes}}, proxy: {{cpu: proxy-cores}}}}
"
    )
}

#[track_caller]
fn desired(run: &Run) -> Vec<(u64, u32)> {
    steps(run, "web.desired")
}

const BEHAVIOR: &str = "HorizontalPodAutoscaler/web/spec.behavior";
const STARTUP: &str = "workloads.web.startup";

/// A metric that, like `PODS`, asks for one replica for every 100 of load.
const EXTERNAL: &str = "{type: External, external: {metric: {name: rps}, \
    target: {type: AverageValue, averageValue: 100}}}";
const PODS: &str = "{type: Pods, pods: {metric: {name: rps}, \
    target: {type: AverageValue, averageValue: 100}}}";

const CPU: &str = "{type: Resource, resource: {name: cpu, \
    target: {type: Utilization, averageUtilization: 100}}}";

fn object(target: &str) -> String {
    format!(
        "{{type: Object, object: {{describedObject: {{kind: Ingress, name: front}}, \
         metric: {{name: rps}}, target: {{{target}}}}}}}"
    )
}

fn container_cpu(container: &str) -> String {
    format!(
        "{{type: ContainerResource, containerResource: {{name: cpu, container: {container}, \
         target: {{type: Utilization, averageUtilization: 100}}}}}}"
    )
}

mod an_object_metric {
    use super::*;

    #[test]
    fn with_an_average_target_is_divided_among_the_pods() {
        let hpa = hpa(&object("type: AverageValue, averageValue: 100"));
        assert_eq!(desired(&run(&with_adapter(&hpa, "{0s: 650}"), &[])), [(0, 4), (15, 7)]);
    }

    #[test]
    fn with_a_value_target_multiplies_the_count_at_every_sync() {
        // More pods do not lower this metric, so the ratio stays at 1.5.
        let scenario = with_adapter(&hpa(&object("type: Value, value: 100")), "{0s: 150}");
        assert_eq!(desired(&run(&scenario, &[])), [(0, 4), (15, 6), (30, 9), (45, 14), (60, 20)]);
    }

    #[test]
    fn with_a_value_target_multiplies_only_the_ready_pods() {
        let scenario = with_adapter(&hpa(&object("type: Value, value: 100")), "{0s: 150}");
        let run = run(&scenario, &[(STARTUP, "60s"), ("duration", "140s")]);
        assert_eq!(desired(&run), [(0, 4), (15, 6), (75, 9), (135, 14)]);
    }

    #[test]
    fn goes_by_the_type_of_its_target_when_both_amounts_are_set() {
        let hpa = hpa(&object("type: AverageValue, value: 1, averageValue: 100"));
        assert_eq!(desired(&run(&with_adapter(&hpa, "{0s: 650}"), &[])), [(0, 4), (15, 7)]);
    }
}

mod a_pods_metric {
    use super::*;

    #[test]
    fn shares_the_sources_total_among_the_ready_pods() {
        // The last sync that wanted 6 is at 45 s, and leaves the window five minutes later.
        let run = run(&with_adapter(&hpa(PODS), "{0s: 600, 50s: 240}"), &[]);
        assert_eq!(desired(&run), [(0, 4), (15, 6), (345, 3)]);
    }

    #[test]
    fn takes_starting_pods_for_idle_when_scaling_up() {
        // Four ready pods have 160 each, but over all six that is a tolerated 107. 175 each is 117.
        let scenario = with_adapter(&hpa(PODS), "{0s: 600, 20s: 640, 50s: 700}");
        assert_eq!(desired(&run(&scenario, &[(STARTUP, "5m")])), [(0, 4), (15, 6), (60, 7)]);
    }

    #[test]
    fn takes_starting_pods_for_busy_when_scaling_down() {
        // The two starting pods add 100 each to the load of 120, until they have been shed.
        let scenario = with_adapter(&hpa(PODS), "{0s: 600, 20s: 120}");
        let no_window = (BEHAVIOR, "{scaleDown: {stabilizationWindowSeconds: 0}}");
        let run = run(&scenario, &[(STARTUP, "5m"), no_window]);
        assert_eq!(desired(&run), [(0, 4), (15, 6), (30, 4), (45, 2)]);
    }

    #[test]
    fn does_not_set_aside_pods_that_have_just_turned_ready() {
        // All six count at 30 s. For CPU, the two that are 5 s into their sample would count as idle.
        let scenario = with_adapter(&hpa(PODS), "{0s: 600, 20s: 900}");
        assert_eq!(desired(&run(&scenario, &[(STARTUP, "10s")])), [(0, 4), (15, 6), (30, 9)]);
    }
}

#[test]
fn any_fault_of_the_adapter_holds_the_count() {
    for metric in [PODS, &object("type: AverageValue, averageValue: 100")] {
        for mode in ["error", "empty", "malformed"] {
            let faults = format!("[{{source: adapter, mode: {mode}, for: 400s}}]");
            let run = run(&with_adapter(&hpa(metric), "{0s: 200}"), &[("faults", &faults)]);
            // The outage has outlasted the window, so the first good sync scales down.
            assert_eq!(desired(&run), [(0, 4), (405, 2)], "{mode} for {metric}");
        }
    }
}

mod a_container_resource_metric {
    use super::*;

    const POD: &str = "containers: [{name: app, resources: {requests: {cpu: 200m}}}, \
        {name: proxy, resources: {requests: {cpu: 200m}}}]";

    #[test]
    fn sees_a_busy_container_that_the_pods_total_hides() {
        // The pod uses 400m of 400m, and `app` 300m of 200m.
        assert_eq!(desired(&run(&with_pod(&hpa(CPU), POD), &[])), [(0, 4)]);
        let run = run(&with_pod(&hpa(&container_cpu("app")), POD), &[]);
        assert_eq!(desired(&run), [(0, 4), (15, 6)]);
    }

    #[test]
    fn ignores_the_load_of_other_containers() {
        // 100m of 200m, once the count found at 15 s has left the window.
        let run = run(&with_pod(&hpa(&container_cpu("proxy")), POD), &[]);
        assert_eq!(desired(&run), [(0, 4), (315, 2)]);
    }

    #[test]
    fn needs_no_request_on_other_containers() {
        let pod = "containers: [{name: app, resources: {requests: {cpu: 200m}}}, {name: proxy}]";
        let run = run(&with_pod(&hpa(&container_cpu("app")), pod), &[]);
        assert_eq!(desired(&run), [(0, 4), (15, 6)]);
    }

    #[test]
    fn with_an_average_target_needs_no_request_at_all() {
        let metric = "{type: ContainerResource, containerResource: {name: memory, container: app, \
            target: {type: AverageValue, averageValue: 100M}}}";
        let run = run(&with_pod(&hpa(metric), "containers: [{name: app}, {name: proxy}]"), &[]);
        assert_eq!(desired(&run), [(0, 4), (15, 7)]);
    }

    #[test]
    fn for_a_container_that_the_manifest_lacks_fails_with_a_warning() {
        // In a cluster it may be injected, with a request that the simulator can't know.
        let run = run(&with_pod(&hpa(&container_cpu("server")), POD), &[]);
        assert_eq!(steps(&run, "web.desired").len(), 1);
        assert!(run.warnings()[0].message().contains("`server`, which no manifest lists"));
    }
}

/// The pods use 1.6 cores, so the HPA settles on 1600m over the pod's request.
mod a_pods_request {
    use super::*;

    const APP: &str = "{name: app, resources: {requests: {cpu: 200m}}}";

    fn scaled_on_cpu(pod: &str) -> Run {
        run(&with_pod(&hpa(CPU), pod), &[])
    }

    #[test]
    fn is_the_pods_own_where_it_has_one() {
        let run =
            scaled_on_cpu(&format!("resources: {{requests: {{cpu: 400m}}}}, containers: [{APP}]"));
        assert_eq!(steps(&run, "web.desired").last().unwrap().1, 4);
    }

    #[test]
    fn is_its_limit_when_it_gives_no_other() {
        let run = scaled_on_cpu("containers: [{name: app, resources: {limits: {cpu: 200m}}}]");
        assert_eq!(desired(&run), [(0, 4), (15, 8)]);
        assert!(run.warnings().is_empty());
    }

    #[test]
    fn outranks_its_limit() {
        let pod = "containers: [{name: app, resources: {requests: {cpu: 200m}, limits: {cpu: 1}}}]";
        assert_eq!(desired(&scaled_on_cpu(pod)), [(0, 4), (15, 8)]);
    }

    #[test]
    fn includes_a_sidecars() {
        let sidecar = "{name: proxy, restartPolicy: Always, resources: {requests: {cpu: 120m}}}";
        let run = scaled_on_cpu(&format!("containers: [{APP}], initContainers: [{sidecar}]"));
        assert_eq!(desired(&run), [(0, 4), (15, 5)]);
    }

    #[test]
    fn leaves_out_an_init_container_that_has_finished() {
        let init = "{name: migrate, resources: {requests: {cpu: 120m}}}";
        let run = scaled_on_cpu(&format!("containers: [{APP}], initContainers: [{init}]"));
        assert_eq!(desired(&run), [(0, 4), (15, 8)]);
    }

    #[test]
    fn is_missing_if_a_sidecar_has_none() {
        let sidecar = "{name: proxy, restartPolicy: Always}";
        let run = scaled_on_cpu(&format!("containers: [{APP}], initContainers: [{sidecar}]"));
        assert_eq!(desired(&run), [(0, 4)]);
        assert_eq!(warning_ids(&run), ["missing-request"]);
    }
}

/// Four replicas are on target at a load of 400.
mod a_tolerance_for_one_direction {
    use super::*;

    fn scaled(behavior: &str, load: &str) -> Run {
        run(&with_adapter(&hpa(EXTERNAL), load), &[(BEHAVIOR, behavior)])
    }

    #[test]
    fn can_make_scaling_up_keener() {
        // 404 is exactly on the edge, and so tolerated.
        let load = "{0s: 404, 50s: 405}";
        assert_eq!(desired(&scaled("{scaleUp: {tolerance: 10m}}", load)), [(0, 4), (60, 5)]);
        assert_eq!(desired(&scaled("{}", load)), [(0, 4)]);
    }

    #[test]
    fn can_make_scaling_down_more_reluctant() {
        let behavior = r#"{scaleDown: {tolerance: "0.5", stabilizationWindowSeconds: 0}}"#;
        assert_eq!(desired(&scaled(behavior, "{0s: 200, 50s: 199}")), [(0, 4), (60, 2)]);
    }

    #[test]
    fn leaves_the_other_at_a_tenth() {
        let lax_up = "{scaleUp: {tolerance: 500m}, scaleDown: {stabilizationWindowSeconds: 0}}";
        assert_eq!(desired(&scaled(lax_up, "{0s: 600, 50s: 300}")), [(0, 4), (60, 3)]);
        let lax_down = "{scaleDown: {tolerance: 500m}}";
        assert_eq!(desired(&scaled(lax_down, "{0s: 440, 50s: 441}")), [(0, 4), (60, 5)]);
    }

    #[test]
    fn is_warned_of_as_it_needs_a_feature_gate() {
        let run = scaled("{scaleUp: {tolerance: 10m}}", "{0s: 400}");
        assert_eq!(warning_ids(&run), ["needs-feature-gate"]);
    }
}

mod two_hpas_on_one_target {
    use super::*;

    /// Either alone would go from 4 to 8.
    fn scaled(rival_bounds: &str) -> Run {
        let rival = hpa_in("v2", "name: rival", &format!("{rival_bounds}, metrics: [{EXTERNAL}]"));
        let scenario = with_adapter(&format!("{}, {rival}", hpa(EXTERNAL)), "{0s: 800}");
        run(&scenario, &[("sources.adapter.feeds", "[web, rival]")])
    }

    #[test]
    fn both_stop_following_their_metrics() {
        let run = scaled("maxReplicas: 20");
        assert_eq!(desired(&run), [(0, 4)]);
        assert_eq!(warning_ids(&run), ["two-autoscalers"]);
    }

    #[test]
    fn still_enforce_their_bounds() {
        // The controller checks the bounds before it looks at whose pods they are.
        assert_eq!(desired(&scaled("minReplicas: 6, maxReplicas: 20")), [(0, 4), (15, 6)]);
        assert_eq!(desired(&scaled("maxReplicas: 3")), [(0, 4), (15, 3)]);
    }
}

mod every_api_version {
    use super::*;

    const POD: &str = "containers: [{name: app, resources: {requests: {cpu: 200m}}}]";

    /// One HPA as v1, v2beta1, v2beta2 and v2. The older two spell a metric as `flat`, and keep what
    /// they have no field for in annotations, the behavior with Go's capitals.
    fn spellings(flat: &str, nested: &str) -> [String; 4] {
        let behavior = r#"autoscaling.alpha.kubernetes.io/behavior: '{
            "ScaleUp": {"StabilizationWindowSeconds": 0, "SelectPolicy": "Max",
                "Policies": [{"Type": "Pods", "Value": 1, "PeriodSeconds": 30}]},
            "ScaleDown": {"StabilizationWindowSeconds": 60, "SelectPolicy": null, "Policies": null}
        }'"#;
        let metrics = format!("autoscaling.alpha.kubernetes.io/metrics: '[{flat}]'");
        let annotated = |annotations: &str| format!("name: web, annotations: {{{annotations}}}");
        let modern = format!(
            "maxReplicas: 20, metrics: [{nested}], behavior: {{\
             scaleUp: {{policies: [{{type: Pods, value: 1, periodSeconds: 30}}]}}, \
             scaleDown: {{stabilizationWindowSeconds: 60}}}}"
        );
        [
            hpa_in("v1", &annotated(&format!("{behavior}, {metrics}")), "maxReplicas: 20"),
            hpa_in("v2beta1", &annotated(behavior), &format!("maxReplicas: 20, metrics: [{flat}]")),
            hpa_in("v2beta2", "name: web", &modern),
            hpa_in("v2", "name: web", &modern),
        ]
    }

    #[track_caller]
    fn assert_all(hpas: &[String], scenario: impl Fn(&str) -> String, expected: &[(u64, u32)]) {
        for hpa in hpas {
            let run = run(&scenario(hpa), &[]);
            assert_eq!(desired(&run), expected, "for {hpa}");
            assert!(!warning_ids(&run).contains(&"unknown-field"), "for {hpa}");
        }
    }

    #[test]
    fn scales_alike_on_an_average() {
        let external = r#"{"type": "External",
            "external": {"metricName": "rps", "targetAverageValue": "100"}}"#;
        let pods =
            r#"{"type": "Pods", "pods": {"metricName": "rps", "targetAverageValue": "100"}}"#;
        // The API server writes a `targetValue` of 0 beside an average.
        let on_object = r#"{"type": "Object", "object": {"target": {"kind": "Ingress", "name": "front"},
            "metricName": "rps", "targetValue": "0", "averageValue": "100"}}"#;
        for hpas in [
            spellings(external, EXTERNAL),
            spellings(pods, PODS),
            spellings(on_object, &object("type: AverageValue, averageValue: 100")),
        ] {
            // One pod up every 30 s, and down a minute after the last sync that wanted 6, at 90 s.
            let expected = [(0, 4), (15, 5), (45, 6), (150, 2)];
            assert_all(&hpas, |hpa| with_adapter(hpa, "{0s: 600, 100s: 200}"), &expected);
        }
    }

    #[test]
    fn scales_alike_on_a_value() {
        let external =
            r#"{"type": "External", "external": {"metricName": "rps", "targetValue": "100"}}"#;
        let on_object = r#"{"type": "Object", "object": {"target": {"kind": "Ingress", "name": "front"},
            "metricName": "rps", "targetValue": "100"}}"#;
        let nested =
            "{type: External, external: {metric: {name: rps}, target: {type: Value, value: 100}}}";
        for hpas in
            [spellings(external, nested), spellings(on_object, &object("type: Value, value: 100"))]
        {
            let expected = [(0, 4), (15, 5), (45, 6), (75, 7)];
            assert_all(&hpas, |hpa| with_adapter(hpa, "{0s: 150, 100s: 100}"), &expected);
        }
    }

    #[test]
    fn scales_alike_on_a_containers_cpu() {
        let flat = r#"{"type": "ContainerResource",
            "containerResource": {"name": "cpu", "container": "app", "targetAverageUtilization": 100}}"#;
        let hpas = spellings(flat, &container_cpu("app"));
        assert_all(&hpas, |hpa| with_pod(hpa, POD), &[(0, 4), (15, 5), (45, 6)]);
    }

    #[test]
    fn scales_alike_on_the_pods_cpu() {
        let flat = "{type: Resource, resource: {name: cpu, targetAverageUtilization: 100}}";
        let hpas = [
            ("v1", "targetCPUUtilizationPercentage: 100".to_owned()),
            ("v2beta1", format!("metrics: [{flat}]")),
            ("v2beta2", format!("metrics: [{CPU}]")),
            ("v2", format!("metrics: [{CPU}]")),
        ]
        .map(|(version, spec)| hpa_in(version, "name: web", &format!("maxReplicas: 20, {spec}")));
        assert_all(&hpas, |hpa| with_pod(hpa, POD), &[(0, 4), (15, 8)]);
    }

    #[test]
    fn aims_at_80_percent_of_cpu_when_given_no_metric() {
        let hpas = ["v1", "v2beta1", "v2beta2", "v2"]
            .map(|version| hpa_in(version, "name: web", "maxReplicas: 20"));
        // 200% asks for 10, and the first sync may only double the count.
        assert_all(&hpas, |hpa| with_pod(hpa, POD), &[(0, 4), (15, 8), (30, 10)]);
    }

    #[test]
    fn refuses_a_target_in_the_other_spelling() {
        let hpa = hpa_in("v2beta1", "name: web", &format!("maxReplicas: 20, metrics: [{CPU}]"));
        let message = refusal(&with_pod(&hpa, POD), &[]);
        assert!(message.contains("set `targetAverageUtilization`"), "{message}");
    }
}
