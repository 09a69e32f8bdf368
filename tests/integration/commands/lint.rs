//! `dryscale lint`: each finding is one edit away from a sound manifest, and one more from its cure.

use serde_json::Value;

use crate::harness::fixtures::{self, escalator};
use crate::harness::{Output, Project, assert_contains, edited, run, warning_ids};
use crate::repository::fixtures::SCALED_OBJECT;

const CONSUMER: &str = "apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: web
spec:
  scaleTargetRef: {name: web}
  maxReplicaCount: 20
  cooldownPeriod: 120
  pollingInterval: 10
  fallback: {failureThreshold: 3, replicas: 6, behavior: currentReplicasIfHigher}
  triggers:
    - {type: aws-sqs-queue, metadata: {queueLength: '10', queueURL: q, awsRegion: r}}
";
const SCALED_JOB: &str = "apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata:
  name: render
spec:
  jobTargetRef: {template: {}, activeDeadlineSeconds: 600}
  maxReplicaCount: 20
  scalingStrategy: {strategy: accurate}
  triggers: [{type: redis, metadata: {listLength: '2', listName: l, address: 'r:1'}}]
";
const HPA: &str = "apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 10
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
    - type: External
      external: {metric: {name: queue_depth}, target: {type: AverageValue, averageValue: 5}}
";
const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  template:
    spec:
      containers: [{name: app, resources: {requests: {cpu: 100m}}}]
";
const RULE: &str = "apiVersion: core.hybridapp.io/v1alpha1
kind: PlacementRule
metadata:
  name: web
spec:
  replicas: 1
  targetLabels: {matchLabels: {cloud: east}}
  advisors:
    - {name: alphabet}
    - {name: veto, type: predicate, rules: {resources: [{name: old}]}}
";

type Edit<'a> = (&'a str, &'a str);

const TO_ZERO: Edit = ("minReplicaCount: 2", "minReplicaCount: 0");
const STATIC: Edit = (", behavior: currentReplicasIfHigher", "");
const LENIENT: Edit = ("        ignoreNullValues: 'false'\n", "");
const VALUE: Edit = ("- type: prometheus", "- type: prometheus\n      metricType: Value");
const CACHED: Edit = ("- type: prometheus", "- type: prometheus\n      useCachedMetrics: true");
const PINNED: Edit = ("  template:", "  replicas: 3\n  template:");

fn lint(input: &str, flags: &str) -> Output {
    Project::new().pipe(input, &format!("lint - {flags}"))
}

#[derive(Clone)]
struct Case {
    yaml: String,
    keda: &'static str,
}

fn case(documents: &[&str]) -> Case {
    Case { yaml: documents.join("---\n"), keda: "2.20" }
}

impl Case {
    #[track_caller]
    fn with(&self, (from, to): Edit) -> Self {
        Self { yaml: edited(&self.yaml, from, to), ..*self }
    }

    fn in_spec(&self, line: &str) -> Self {
        self.with(("\nspec:\n", &format!("\nspec:\n  {line}\n")))
    }

    fn in_group(&self, line: &str) -> Self {
        Self { yaml: format!("{}    {line}\n", self.yaml), ..*self }
    }

    fn ignoring(&self, ids: &str) -> Self {
        let annotation = format!("metadata:\n  annotations: {{dryscale.dev/ignore: '{ids}'}}\n");
        self.with(("metadata:\n", &annotation))
    }

    fn on(&self, keda: &'static str) -> Self {
        Self { keda, ..self.clone() }
    }

    #[track_caller]
    fn findings(&self) -> Vec<Value> {
        let output = lint(&self.yaml, &format!("--format json --keda-version {}", self.keda));
        assert_eq!(output.stderr, "");
        let findings = output.json()["findings"].as_array().unwrap().clone();
        output.exits(findings.iter().any(|each| each["severity"] != "note").into());
        findings
    }

    #[track_caller]
    fn has(&self, ids: &[&str]) -> &Self {
        let findings = self.findings();
        let found: Vec<_> = findings.iter().map(|each| each["id"].as_str().unwrap()).collect();
        assert_eq!(found, ids, "{findings:#?}");
        self
    }

    #[track_caller]
    fn says(&self, words: &str) -> &Self {
        assert_contains(Value::from(self.findings()), &[words]);
        self
    }

    #[track_caller]
    fn finds(&self, id: &str, words: &str) -> &Self {
        self.has(&[id]).says(words)
    }

    #[track_caller]
    fn is_sound(&self) {
        self.has(&[]);
    }
}

#[test]
fn ordinary_well_made_manifests_have_no_finding() {
    for manifest in [SCALED_OBJECT, CONSUMER, SCALED_JOB, HPA, &escalator(&[]), RULE] {
        case(&[manifest]).is_sound();
        case(&[manifest, DEPLOYMENT]).is_sound();
    }
    case(&[SCALED_OBJECT]).on("2.17").is_sound();
    case(&[RULE]).in_spec("deployerType: kubernetes").is_sound();
}

#[test]
fn a_finding_has_its_location_object_fix_and_page_in_both_formats() {
    let case = case(&[SCALED_OBJECT]).with(STATIC);
    let finding = &case.findings()[0];
    assert_eq!(finding["file"], "standard input");
    assert_eq!(finding["line"], 9);
    assert_eq!(finding["object"], "ScaledObject/web");
    assert_eq!(finding["docs"], "docs/warnings.md#fallback-shrinks-fleet");
    assert_contains(
        lint(&case.yaml, "").stdout,
        &[
            "warning[fallback-shrinks-fleet]",
            "--> standard input:9",
            "fix: set `fallback.behavior",
            "in: ScaledObject/web",
            "see: dryscale lint --explain fallback-shrinks-fleet",
            "1 finding in 1 object.",
        ],
    );
}

#[test]
fn no_data_is_a_trap_only_for_a_query() {
    let lenient = case(&[SCALED_OBJECT]).with(LENIENT);
    lenient.finds("empty-reads-as-zero", "can fall to 2").says("set `ignoreNullValues");
    let graphite = lenient.with(("type: prometheus", "type: graphite"));
    graphite
        .with(("serverAddress:", "queryTime: -1m\n        serverAddress:"))
        .finds("empty-reads-as-zero", "no key");
    lenient
        .with(("type: prometheus", "type: dynatrace"))
        .with(("serverAddress", "host"))
        .is_sound();
}

#[test]
fn a_fallback_that_takes_pods_away() {
    let fixed = case(&[SCALED_OBJECT]).with(STATIC);
    fixed.finds("fallback-shrinks-fleet", "take away 14 pods");
    fixed.with(("replicas: 6", "replicas: 20")).is_sound();
    fixed.on("2.16").has(&["fallback-shrinks-fleet", "fallback-skips-threshold"]);
    fixed.with(("replicas: 6", "replicas: 20")).on("2.16").is_sound();
    let none = case(&[CONSUMER]).with(("replicas: 6", "replicas: 0"));
    none.is_sound();
    none.with(("cooldownPeriod: 120", "cooldownPeriod: 30"))
        .finds("outage-scales-to-zero", "outage of 30 seconds");
    case(&[SCALED_OBJECT]).with(CACHED).finds("fallback-flaps", "4 failures");
}

#[test]
fn a_fallback_that_cannot_do_its_work() {
    let (web, consumer) = (case(&[SCALED_OBJECT]), case(&[CONSUMER]));
    web.with(("  fallback:", "  # fallback:")).finds("no-fallback", "as low as 2");
    web.with(("replicas: 6", "replicas: 30")).finds("fallback-misses-count", "from 2 to 20");
    web.with(("'50'", "'2.5'")).is_sound();
    web.with(("'50'", "'2.5'")).on("2.17").finds("fallback-misses-count", "target of 2.5");
    consumer.on("2.18").finds("fallback-did-not-start", "at zero replicas");
    let external = consumer.with(("aws-sqs-queue", "external")).with(("queueURL", "scalerAddress"));
    external.finds("fallback-did-not-start", "server is down");
    let latency = web.with(("sum(rate(requests_total[2m]))", "max(latency)")).with(VALUE);
    latency.is_sound();
    latency.with(TO_ZERO).finds("fallback-did-not-start", "no pod is ready");
    latency.on("2.17").has(&["fallback-disabled", "webhook-would-refuse"]);
    let formula = web
        .with(("- type", "- name: a\n      type"))
        .in_spec("advanced: {scalingModifiers: {formula: a, target: '2'}}");
    formula.is_sound();
    formula.with(("'2'", "'2.5'")).finds("fallback-disabled", "multiply the formula by 10");
}

#[test]
fn timers_that_do_not_do_that() {
    let web = case(&[SCALED_OBJECT]);
    web.in_spec("cooldownPeriod: 30").finds("cooldown-ignored", "window of 5 minutes");
    web.in_spec("cooldownPeriod: 30").in_spec("idleReplicaCount: 0").is_sound();
    web.in_spec("pollingInterval: 60").finds("polling-ignored", "every 15 seconds");
    web.in_spec("pollingInterval: 60").with(CACHED).on("2.18").is_sound();
    let slow = case(&[CONSUMER]).in_spec(
        "advanced: {horizontalPodAutoscalerConfig: {behavior: {scaleDown: {policies: [{type: Pods, value: 1, periodSeconds: 60}]}}}}",
    );
    // The window of 5 minutes, and 18 more between 19 steps.
    slow.finds("cooldown-cuts-policy", "about 23 minutes");
    slow.with(("cooldownPeriod: 120", "cooldownPeriod: 1380")).is_sound();
    slow.with(("Pods, value: 1,", "Percent, value: 100,")).is_sound();
}

#[test]
fn a_default_that_is_spelt_out_is_a_note_and_passes() {
    let defaults =
        case(&[SCALED_OBJECT]).in_spec("cooldownPeriod: 300").in_spec("pollingInterval: 30");
    let output = lint(&defaults.yaml, "").exits(0);
    assert_contains(output.stdout, &["note[cooldown-ignored]", "note[polling-ignored]", "2 notes"]);
    // The worst come first, whatever their kinds' order.
    let mixed = case(&[&defaults.with(LENIENT).yaml, HPA]);
    let severities: Vec<_> = mixed.findings().iter().map(|each| each["severity"].clone()).collect();
    assert_eq!(severities, ["warning", "note", "note", "error"]);
}

#[test]
fn only_a_fix_that_was_tried_and_works_is_printed() {
    let fix = |case: Case| case.findings()[0]["fix"].as_str().unwrap().to_owned();
    let polling = case(&[SCALED_OBJECT]).in_spec("pollingInterval: 60");
    // From KEDA 2.19 a cache would upset the fallback, and the fix of that would lead back here.
    assert_eq!(fix(polling.clone()), "remove it");
    assert_contains(fix(polling.on("2.18")), &["remove it, or set `useCachedMetrics: true`"]);
    assert_eq!(
        fix(polling.with(CACHED)),
        "remove `useCachedMetrics` from the trigger, and also remove `pollingInterval`"
    );
    // Under its right name, this key would put the minimum above the maximum.
    assert_eq!(fix(case(&[HPA]).in_spec("minReplica: 50")), "remove it");
    let without = case(&[CONSUMER]).with(("  fallback:", "  # fallback:")).on("2.18");
    assert_contains(
        fix(without.clone()),
        &["(tried with `fallback.replicas: 20`), and also use KEDA 2.19"],
    );
    assert_eq!(without.findings()[0]["edits"][3], "controllers.keda.version=2.19");
}

#[test]
fn a_formula_that_cannot_ask_for_more_than_the_minimum() {
    let with = |formula: &str| {
        case(&[SCALED_OBJECT]).with(("- type", "- name: a\n      type")).in_spec(&format!(
            "advanced: {{scalingModifiers: {{formula: '{formula}', target: '2'}}}}"
        ))
    };
    for capped in ["a > 30 ? 4 : (a > 8 ? 2 : 0)", "min(a / 10, 4)", "a > 4 ? 4 : a"] {
        with(capped)
            .finds("formula-cannot-scale", "gives at most 4, which against its target of 2");
    }
    for free in ["a > 30 ? 5 : 0", "a / 1000000", "a > 100 && a < 101 ? 50 : 0", "100 / a"] {
        with(free).is_sound();
    }
    let switch = with("a > 0 ? 1 : 0").with(TO_ZERO);
    assert_eq!(switch.findings()[0]["severity"], "note");
}

#[test]
fn an_idle_count_can_only_be_zero() {
    let web = case(&[SCALED_OBJECT]);
    web.in_spec("idleReplicaCount: 1").finds("idle-count-above-zero", "sets it back to 2");
    web.in_spec("idleReplicaCount: 0").is_sound();
}

#[test]
fn the_wrong_type_of_target() {
    let (web, hpa) = (case(&[SCALED_OBJECT]), case(&[HPA]));
    web.with(VALUE).finds("value-target-compounds", "While it reads 100");
    web.with(("sum(rate(requests_total[2m]))", "histogram_quantile(0.9, wait)"))
        .finds("average-target-divides", "With 20 pods, it must reach 1,000");
    hpa.with(("AverageValue, averageValue", "Value, value"))
        .finds("value-target-compounds", "maximum of 10");
    hpa.with(("queue_depth", "p99_latency")).finds("average-target-divides", "reach 50");
}

#[test]
fn an_ignored_key_comes_with_the_value_in_force() {
    let consumer = case(&[CONSUMER]);
    for key in ["queueLenght", "threshold"] {
        consumer.with(("queueLength", key)).finds("unknown-field", "the target is 5, the default");
    }
    let with = |key| consumer.with(("queueLength:", &format!("{key}: '3', queueLength:")));
    with("activationThreshold").finds("unknown-field", "to `activationQueueLength`");
    with("maxReplicaCount").finds("unknown-field", "in force is 20");
    with("awsEndpoint").is_sound();
}

#[test]
fn a_utilization_target_needs_a_request_in_every_container() {
    let sidecar = case(&[HPA, DEPLOYMENT]).with(("[{name: app", "[{name: proxy}, {name: app"));
    sidecar.finds("missing-request", "`proxy` has no cpu request");
    sidecar.with(("{name: proxy}", "{name: proxy, resources: {limits: {cpu: 1}}}")).is_sound();
}

/// The sound ScaledObject with another query.
fn asking(query: &str) -> Case {
    case(&[SCALED_OBJECT]).with(("sum(rate(requests_total[2m]))", &Value::from(query).to_string()))
}

#[test]
fn what_a_query_shows_is_a_warning_and_what_it_suggests_is_a_note() {
    let (series, zero) = ("several-series", "work-waits-at-zero");
    for (case, id, severity, words) in [
        (asking("sum(a) or vector(0)"), "default-hides-no-data", "warning", "answers 0"),
        (asking("sum by (tenant) (a)"), series, "warning", "put `sum(…)` around"),
        (asking("a{b='c'} or vector(999)"), series, "warning", "beside the data"),
        (asking("requests_waiting"), series, "note", "no aggregation"),
        (
            asking("sum(a) / count(web_up)"),
            "average-target-divides",
            "warning",
            "is a mean for each pod",
        ),
        (asking("sum(a) / count(up)"), "average-target-divides", "note", "if the divisor counts"),
        (
            asking("sum(a) or vector(1)").with(TO_ZERO),
            "default-hides-no-data",
            "warning",
            "can fall to 1",
        ),
        (
            asking("sum by (tenant) (a) or vector(999)"),
            series,
            "warning",
            "and write `or on() vector(…)`",
        ),
        (asking("sum(rate(a[30s]))"), "window-too-short", "note", "every 15s"),
        (asking("sum(increase(a[30s]))"), "window-too-short", "note", "raise the threshold"),
        (asking("sum(a{app='web'})").with(TO_ZERO), zero, "note", "but the fallback"),
        (asking("sum(a{pod =~ 'web-.*'})").with(TO_ZERO), zero, "warning", "measures what"),
        (
            asking("sum(a) / (sum(b) or vector(1))").with(LENIENT),
            "empty-reads-as-zero",
            "warning",
            "healthy 0",
        ),
    ] {
        assert_eq!(case.has(&[id]).says(words).findings()[0]["severity"], severity, "{words}");
    }
    asking("sum(a) or vector(999)").is_sound();
    asking("vector(1)").is_sound();
    asking("sum(a) / count(up{job='gateway'})").is_sound();
    let sidecar = "sum(istio_requests_total{reporter='destination', destination_workload='web'})";
    let sleeper = asking(&format!("{sidecar} or vector(0)")).with(TO_ZERO);
    sleeper.has(&["default-hides-no-data", zero]).says("query, and set `minReplicaCount: 1`");
    asking("sum(a) / count(up)").with(VALUE).is_sound();
    asking("sum(a{app='web'}) or vector(999)").with(TO_ZERO).is_sound();
    asking("sum(rate(nginx_requests{service='web'}[1m]))").with(TO_ZERO).is_sound();
}

#[test]
fn a_query_that_does_not_parse_costs_only_what_its_tree_would_show() {
    asking("sum by (tenant) (rate(a[$window])) or vector(0)").is_sound();
    asking("sum(rate(a[$window]))").with(LENIENT).finds("empty-reads-as-zero", "healthy 0");
    asking("avg(rate(a[1e99]))").finds("average-target-divides", "an average");
    let own = asking("sum(rate(a{pod=~\"web-.*\"}[$window]))").with(TO_ZERO);
    own.finds("work-waits-at-zero", "nothing wakes them");
}

#[test]
fn the_traps_of_zero() {
    let consumer = case(&[CONSUMER]);
    let with = |setting| consumer.with(("queueLength:", &format!("{setting}, queueLength:")));
    with("activationQueueLength: '50'").finds("work-waits-at-zero", "only above 50");
    with("activationQueueLength: '2'").is_sound();
    let blind = with("scaleOnInFlight: 'false'");
    blind.finds("zero-stops-work", "2 minutes after the last");
    blind.with(("cooldownPeriod: 120", "cooldownPeriod: 900")).is_sound();
    let own = case(&[SCALED_OBJECT]).with(("_total", "_total{pod=~\"web-.*\"}"));
    own.is_sound();
    own.with(TO_ZERO).finds("work-waits-at-zero", "nothing wakes them");
    let running = case(&[CONSUMER, DEPLOYMENT]).with(PINNED).ignoring("replicas-pinned");
    running.finds("zero-at-first-poll", "from 3 to 0");
    running.in_spec("initialCooldownPeriod: 600").is_sound();
}

#[test]
fn ceilings() {
    case(&[CONSUMER]).with(("  maxReplicaCount: 20\n", "")).finds("default-maximum", "100 pods");
    let cron = case(&[CONSUMER]).with((
        "aws-sqs-queue, metadata: {queueLength: '10'",
        "cron, metadata: {timezone: UTC, start: 0 8 * * *, end: 0 9 * * *, desiredReplicas: '30'",
    ));
    cron.finds("at-ceiling", "30 replicas, and the maximum is 20");
    cron.with(("  maxReplicaCount: 20\n", "")).is_sound();
}

#[test]
fn two_owners_of_one_count() {
    let pinned = case(&[DEPLOYMENT, HPA]).with(PINNED);
    pinned.finds("replicas-pinned", "\"object\":\"Deployment/web\"");
    pinned.with(("  name: web", "  name: web\n  uid: exported")).is_sound();
    pinned.with(("  name: web", "  name: other")).is_sound();
    let both = case(&[HPA, SCALED_OBJECT]);
    both.finds("two-autoscalers", "both target web");
    both.with(("metadata:", "metadata:\n  ownerReferences: [{kind: ScaledObject, name: web}]"))
        .is_sound();
    both.ignoring("two-autoscalers").is_sound();
}

#[test]
fn strategies_of_a_scaled_job() {
    let job = case(&[SCALED_JOB]);
    job.with(("accurate", "default")).finds("jobs-counted-twice", "a backlog of 10");
    let custom = job.with(("accurate", "custom, customScalingRunningJobPercentage: '1'"));
    custom.is_sound();
    custom.with(("'1'", "'0.5'")).finds("jobs-pass-maximum", "maximum of 20");
}

#[test]
fn nodes_that_do_not_follow() {
    let group = case(&[&escalator(&[])]);
    group.in_group("dry_mode: true").finds("dry-mode", "\"line\":16");
    group.with(("period: 5m", "period: 30s")).finds("orders-twice", "`30s`");
    let tight = group.with(("percent: 70", "percent: 95"));
    tight.finds("pending-ignored", "`95`");
    tight.in_group("scale_on_starve: true").is_sound();
    // 71% of 5 nodes is 59% of 6, and no load does the like from 6 to 7.
    let close = group.with(("percent: 40", "percent: 60"));
    close.finds("taint-flaps", "on 5 nodes and below 60% on 6");
    close.with(("min_nodes: 1", "min_nodes: 6")).is_sound();
    let empty = group.with(("min_nodes: 1", "min_nodes: 0"));
    empty.is_sound();
    empty.in_group("taint_effect: NoExecute").finds("taint-flaps", "the last node");
    empty.in_group("max_node_age: 24h").finds("node-not-rotated", "`24h`");
    group.in_group("max_node_age: 24h").is_sound();
    group.with(("rate: 1", "rate: -1")).finds("nodes-never-removed", "adds nodes");
    group.with(("rate: 1", "rate: 0")).is_sound();
    group.with(("rate: 1", "rate: 0")).with(("rate: 3", "rate: 0")).has(&["nodes-never-removed"]);
}

#[test]
fn rules_that_do_not_decide_as_written() {
    let rule = case(&[RULE]);
    rule.with(("alphabet", "Alphabet")).finds("placement-stalled", "did you mean `alphabet`");
    rule.with(("alphabet", "cost")).is_sound();
    rule.with(("replicas: 1", "replicas: 0")).finds("placement-stalled", "never answers");
    rule.with(("name: old", "name: old, namespace: old")).finds("advice-ignored", "`old`");
    rule.with(("type: predicate, ", "")).finds("advice-ignored", "mere preference");
    rule.in_spec("decisionWeight: 500").finds("weights-skipped", "`500`");
    rule.in_spec("targets: [{name: a, namespace: a}]").finds("no-candidates", "matches nothing");
}

#[test]
fn a_refusal_is_a_finding_and_hides_no_other() {
    let lenient = case(&[SCALED_OBJECT]).with(LENIENT);
    for edit in [("autoscaling/v2", "autoscaling/v9"), ("name: web", "name: Web"), ("10", "0")] {
        let broken = case(&[HPA]).with(("Deployment, name: web", "Deployment, name: api"));
        case(&[&broken.with(edit).yaml, &lenient.yaml]).has(&["invalid", "empty-reads-as-zero"]);
    }
    let beside =
        |trigger| lenient.with(("  triggers:\n", &format!("  triggers:\n    - {trigger}\n")));
    beside("{type: of-the-future, metadata: {}}").has(&["unknown-trigger", "empty-reads-as-zero"]);
    beside("{type: cpu, metadata: {type: Utilization, value: '70'}}")
        .has(&["invalid", "empty-reads-as-zero"]);
    lenient.with(("ScaledObject", "ＳｃａｌｅｄＯｂｊｅｃｔ")).finds("invalid", "plain ASCII");
    case(&[SCALED_OBJECT]).on("2.16").finds("invalid", "it came in 2.17");
}

#[test]
fn an_object_that_is_replaced_is_still_checked() {
    let earlier = case(&[SCALED_OBJECT]).with(LENIENT);
    case(&[&earlier.yaml, SCALED_OBJECT]).has(&["empty-reads-as-zero", "duplicate-object"]);
}

#[test]
fn only_what_is_no_manifest_is_bad_input() {
    for (input, words) in [
        (format!("{{{{- if .Values.on }}}}\n{HPA}"), "`helm template`"),
        (HPA.replacen("name: web", "name: '{{ name }}'", 1), "the tool that fills it in"),
        (SCALED_OBJECT.replace("'50'", "'{{ .Values.target }}'"), "`helm template`"),
        (String::new(), "holds no Kubernetes object"),
    ] {
        assert_contains(lint(&input, "").refusal(), &[words]);
    }
}

#[test]
fn an_annotation_silences_its_ids_for_its_own_object() {
    let noisy = case(&[SCALED_OBJECT]).with(LENIENT).with(STATIC);
    noisy.ignoring("empty-reads-as-zero, fallback-shrinks-fleet").is_sound();
    let other = noisy.yaml.replace("web", "api");
    case(&[&noisy.ignoring("empty-reads-as-zero").yaml, &other]).has(&[
        "fallback-shrinks-fleet",
        "empty-reads-as-zero",
        "fallback-shrinks-fleet",
    ]);
    case(&[HPA]).ignoring("no-falback").finds("unknown-field", "did you mean `no-fallback`");
    case(&[&escalator(&[])])
        .in_group("dry_mode: true")
        .in_group("dryscale.dev/ignore: dry-mode")
        .is_sound();
}

#[test]
fn the_annotation_also_silences_a_run() {
    let warnings = |manifest: Case, rest: &str| {
        let inline = manifest.yaml.replace('\n', "\n  ");
        let run = run(&format!("duration: 10m\nmanifests:\n- {inline}\n{rest}"), &[]);
        warning_ids(&run).join(" ")
    };
    // One comes from loading, and one from running.
    let web = case(&[SCALED_OBJECT]).in_spec("colour: red");
    let overload = "signals: {load: 5000}\nsources: {prom: {reads: load, feeds: web}}";
    assert_eq!(warnings(web.clone(), overload), "unknown-field at-ceiling");
    assert_eq!(warnings(web.ignoring("at-ceiling"), overload), "unknown-field");
    assert_eq!(warnings(web.ignoring("unknown-field"), overload), "at-ceiling");
}

#[test]
fn a_cpu_target_is_held_against_the_request_and_the_limit() {
    for (target, limit, status, finding) in [
        (95, "500m", 1, "error[cannot-scale-up]"),
        (95, "600m", 1, "warning[little-headroom]"),
        (100, "2", 0, "note[little-headroom]"),
        (150, "2", 0, "No findings"),
        (90, "500m", 0, "No findings"),
    ] {
        let hpa = fixtures::hpa_in(
            "v1",
            "name: web",
            &format!("maxReplicas: 9, targetCPUUtilizationPercentage: {target}"),
        );
        let resources = format!("{{requests: {{cpu: 500m}}, limits: {{cpu: {limit}}}}}");
        let deployment = edited(
            &edited(fixtures::DEPLOYMENT, "  replicas: 2\n", ""),
            "{requests: {cpu: 500m}}",
            &resources,
        );
        assert_contains(lint(&format!("{hpa}\n---\n{deployment}"), "").exits(status), &[finding]);
    }
}
