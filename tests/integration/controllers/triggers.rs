//! Every trigger type: its target, its activation, and what an empty reply does.

use std::collections::{BTreeMap, BTreeSet};

use dryscale::Run;

use crate::harness::{points, refusal, run, steps, warning_ids};

const TABLE: &str = include_str!("../../../src/manifest/triggers.tsv");
const EMPTY: (&str, &str) = ("faults", "[{source: s, mode: empty}]");
const FALLBACK: (&str, &str) =
    ("ScaledObject/w/spec.fallback", "{failureThreshold: 1, replicas: 9}");
const PROMETHEUS: &str = "serverAddress: a, query: q, threshold: '10'";

/// One trigger whose source always reads `value`, on a workload that starts at zero.
fn scenario(kind: &str, metadata: &str, value: f64) -> String {
    format!(
        "
duration: 3m
manifests:
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {{name: w}}
    spec:
      scaleTargetRef: {{name: w}}
      maxReplicaCount: 20
      triggers: [{{type: {kind}, name: t, metadata: {{{metadata}}}}}]
signals: {{load: {value}}}
sources: {{s: {{reads: load, feeds: [w]}}}}
workloads: {{w: {{replicas: 0}}}}
controllers: {{hpa: {{tolerance: 0}}}}
"
    )
}

fn settled(run: &Run) -> u32 {
    steps(run, "w.desired").last().unwrap().1
}

/// A row of the table, by column.
struct Row(BTreeMap<&'static str, &'static str>);

impl Row {
    fn all() -> Vec<Self> {
        let mut lines = TABLE.lines().map(|line| line.split('\t'));
        let header = lines.next().unwrap();
        lines.map(|cells| Self(header.clone().zip(cells).collect())).collect()
    }

    /// The rows whose manifest holds the target, and whose source gives the value.
    fn ordinary() -> impl Iterator<Item = Self> {
        Self::all()
            .into_iter()
            .filter(|row| !["resource", "cron", "server"].contains(&row.0["active"]))
    }

    /// The last version that has this row.
    fn version(&self) -> &'static str {
        self.0["versions"].split('-').nth(1).filter(|last| !last.is_empty()).unwrap_or("2.20")
    }

    fn key(&self, column: &str) -> Option<&'static str> {
        self.0[column].split(['|', '@']).next().filter(|key| *key != "-")
    }

    fn unit(&self) -> f64 {
        if self.0["target_number"] == "MiB" { 1_048_576.0 } else { 1.0 }
    }

    /// A scenario with the least metadata that selects this row, and `settings`.
    fn scenario(&self, settings: &[(Option<&str>, &str)], value: f64) -> String {
        let mut metadata = BTreeMap::new();
        metadata.extend(
            self.0["requires"]
                .split(',')
                .filter(|key| *key != "-")
                .map(|key| (key, if key == "aggregationMethod" { "mean" } else { "60" })),
        );
        metadata.extend(self.0["when"].split_once('=').filter(|(key, _)| !key.ends_with('!')));
        metadata.extend(self.0["on_empty"].strip_prefix("value:").map(|key| (key, "0")));
        if self.0["activation_default"] == "required" {
            metadata.extend(self.key("activation_key").map(|key| (key, "0")));
        }
        if ["pendingEntriesCount", "lagCount"].contains(&self.0["target_key"]) {
            metadata.insert("consumerGroup", "g");
        }
        metadata.extend(settings.iter().filter_map(|(key, value)| Some(((*key)?, *value))));
        let pairs: Vec<_> =
            metadata.iter().map(|(key, value)| format!("{key}: '{value}'")).collect();
        scenario(self.0["type"], &pairs.join(", "), value * self.unit())
    }

    fn run(&self, yaml: &str, settings: &[(&str, &str)]) -> Run {
        run(yaml, &[&[("controllers.keda.version", self.version())], settings].concat())
    }

    /// The count at three times the target. An AverageValue settles at 3 and a Value climbs to the maximum.
    fn at_three_targets(&self) -> u32 {
        if self.0["metric_type"] == "Value" { 20 } else { 3 }
    }
}

#[test]
fn the_table_has_all_77_types_of_keda_2_20() {
    let rows = Row::all().into_iter().filter(|row| row.version() == "2.20");
    assert_eq!(rows.map(|row| row.0["type"]).collect::<BTreeSet<_>>().len(), 77);
}

#[test]
fn every_row_scales_by_its_target_key() {
    for row in Row::ordinary().filter(|row| row.key("target_key").is_some()) {
        let run = row.run(&row.scenario(&[(row.key("target_key"), "7")], 21.0), &[]);
        assert_eq!(settled(&run), row.at_three_targets(), "{:?}", row.0);
        assert!(!warning_ids(&run).contains(&"unknown-field"), "{:?}", row.0);
    }
}

#[test]
fn every_row_without_a_target_takes_its_default_or_names_the_key() {
    // It is `lagCount` that selects its row.
    for row in Row::ordinary().filter(|row| row.0["target_key"] != "lagCount") {
        if let Ok(default @ 1.0..) = row.0["target_default"].parse::<f64>() {
            let run = row.run(&row.scenario(&[], 3.0 * default), &[]);
            assert_eq!(settled(&run), row.at_three_targets(), "{:?}", row.0);
        } else {
            let version = ("controllers.keda.version", row.version());
            let message = refusal(&row.scenario(&[], 1.0), &[version]);
            assert!(message.contains(row.key("target_key").unwrap()), "{message}");
        }
    }
}

#[test]
fn every_activation_key_must_be_passed_and_not_only_met() {
    // These rows end before their activation keys came.
    let has_key = |row: &Row| row.version() != "2.4" && row.key("activation_key").is_some();
    for row in Row::ordinary().filter(has_key) {
        let keys = [(row.key("target_key"), "100"), (row.key("activation_key"), "30")];
        let wakes =
            [30.0, 31.0].map(|value| settled(&row.run(&row.scenario(&keys, value), &[])) > 0);
        assert_eq!(wakes, [false, true], "{:?}", row.0);
    }
}

#[test]
fn an_empty_reply_starts_a_fallback_only_where_the_table_calls_it_an_error() {
    for row in Row::ordinary().filter(|row| row.version() == "2.20") {
        let yaml = row.scenario(&[(row.key("target_key"), "7")], 21.0);
        let run = row.run(&yaml, &[EMPTY, FALLBACK, ("workloads.w.replicas", "1")]);
        let fell_back = run.score("w.timeInFallback").unwrap() > 0.0;
        assert_eq!(fell_back, row.0["on_empty"] == "error", "{:?}", row.0);
    }
}

#[test]
fn switches_change_what_an_empty_reply_means() {
    // 9 is the fallback.
    for (kind, metadata, switch, without, with) in [
        ("prometheus", PROMETHEUS, "ignoreNullValues: 'false'", 0, 9),
        ("loki", "threshold: '10'", "ignoreNullValues: 'False'", 0, 9),
        ("new-relic", "threshold: '10'", "noDataError: 'true'", 0, 9),
        ("elasticsearch", "targetValue: '10'", "ignoreNullValues: 'true'", 9, 0),
        ("opensearch", "targetValue: '10'", "ignoreNullValues: 'true'", 9, 0),
        ("azure-app-insights", "targetValue: '10'", "ignoreNullValues: 'true'", 9, 0),
        ("datadog", "queryValue: '10'", "metricUnavailableValue: '40'", 9, 4),
        ("gcp-pubsub", "value: '10'", "valueIfNull: '20'", 9, 2),
        ("gcp-stackdriver", "targetValue: '10'", "valueIfNull: '20'", 9, 2),
        ("influxdb", "thresholdValue: '10'", "influxVersion: '3'", 9, 0),
        (
            "aws-cloudwatch",
            "targetMetricValue: '10', minMetricValue: '30'",
            "ignoreNullValues: 'false'",
            3,
            9,
        ),
    ] {
        let counts = [metadata.to_owned(), format!("{metadata}, {switch}")]
            .map(|metadata| settled(&run(&scenario(kind, &metadata, 50.0), &[EMPTY, FALLBACK])));
        assert_eq!(counts, [without, with], "{kind}");
    }
}

#[test]
fn the_odd_types_keep_their_oddities() {
    for (kind, metadata, value, replicas) in [
        // The only activation default that is not 0.
        ("artemis-queue", "", 10.0, 0),
        ("artemis-queue", "", 11.0, 2),
        // Active from the target on.
        ("github-runner", "targetWorkflowQueueLength: '5'", 4.0, 0),
        ("github-runner", "targetWorkflowQueueLength: '5'", 5.0, 1),
        // It stops counting at a limit.
        ("gcp-storage", "", 5000.0, 10),
        ("gcp-storage", "maxBucketItemsToScan: '1500'", 5000.0, 15),
        // It drops the fraction before it compares.
        ("splunk", "targetValue: '10', activationValue: '2'", 2.9, 0),
        ("solace-direct-messaging", "aggregatedClientTxMsgRateTarget: '5'", 0.0, 1),
        // One metric for each target above 0, and the hungriest wins.
        ("solace-event-queue", "messageCountTarget: '10', messageReceiveRateTarget: '5'", 40.0, 8),
        ("solace-event-queue", "messageCountTarget: '10', messageReceiveRateTarget: '0'", 40.0, 4),
        ("rabbitmq", "", 60.0, 3),
        ("rabbitmq", "mode: MessageRate, value: '2.5'", 10.0, 4),
        ("datadog", "targetValue: '10', queryValue: '5'", 40.0, 4),
        // A blank value counts as absent.
        ("redis", "listLength: ''", 20.0, 4),
    ] {
        let run = run(&scenario(kind, metadata, value), &[]);
        assert_eq!(settled(&run), replicas, "{kind} with {metadata} at {value}");
    }
}

#[test]
fn an_idle_queue_stays_active_when_rabbitmq_estimates_its_consumption_time() {
    let counts = ["ExpectedQueueConsumptionTime", "QueueLength"].map(|mode| {
        settled(&run(&scenario("rabbitmq", &format!("mode: {mode}, value: '5'"), 0.0), &[EMPTY]))
    });
    assert_eq!(counts, [1, 0]);
}

#[test]
fn an_external_scaler_takes_its_target_and_activation_from_its_source() {
    for kind in ["external", "external-push"] {
        let yaml = scenario(kind, "scalerAddress: a", 40.0);
        let target = ("sources.s.target", "10");
        assert_eq!(settled(&run(&yaml, &[target])), 4);
        assert_eq!(settled(&run(&yaml, &[target, ("sources.s.activation", "40")])), 0);
        assert!(refusal(&yaml, &[]).contains("`sources.s.target` is missing"));
    }
}

#[test]
fn an_unreachable_external_scaler_lists_no_metric_and_so_never_falls_back() {
    let faults = ("faults", "[{source: s, mode: error, at: 1m}]");
    let run = run(&scenario("external", "", 40.0), &[("sources.s.target", "10"), faults, FALLBACK]);
    assert_eq!(points(&run, "w.fallback"), [(0.0, 0.0)]);
    assert_eq!(settled(&run), 4);
}

#[test]
fn cpu_and_memory_triggers_scale_by_the_usage() {
    for kind in ["cpu", "memory"] {
        for (target, value) in [("Utilization", "50"), ("AverageValue", "500m")] {
            let workload =
                format!("{{replicas: 1, requests: {{{kind}: 1}}, usage: {{{kind}: load}}}}");
            let settings = [
                ("sources", "null"),
                ("workloads.w", &workload),
                ("ScaledObject/w/spec.triggers[0].metricType", target),
            ];
            let run = run(&scenario(kind, &format!("value: '{value}'"), 2.0), &settings);
            assert_eq!(settled(&run), 4, "{kind} {target}");
        }
    }
}

#[test]
fn a_version_with_a_webhook_would_refuse_cpu_alone_with_a_minimum_of_zero() {
    let yaml = scenario("cpu", "type: AverageValue, value: 500m", 2.0);
    let is_warned_of = ["'2.4'", "'2.12'"].map(|version| {
        let settings = [
            ("sources", "null"),
            ("workloads.w", "{replicas: 1, requests: {cpu: 1}, usage: {cpu: load}}"),
            ("controllers.keda.version", version),
        ];
        warning_ids(&run(&yaml, &settings)).contains(&"webhook-would-refuse")
    });
    assert_eq!(is_warned_of, [false, true]);
}

#[test]
fn a_cron_trigger_follows_its_own_time_zone() {
    let window = "start: 1 9 * * *, end: 0 10 * * *, timezone: Europe/Paris, desiredReplicas: '3'";
    let yaml = scenario("cron", window, 0.0);
    let run = run(&yaml, &[("sources", "null")]);
    assert_eq!(settled(&run), 3);
    assert!((60..=90).contains(&steps(&run, "w.desired")[1].0));
}

#[test]
fn metadata_that_keda_cannot_build_a_scaler_from_is_refused() {
    for (kind, metadata, version, expected) in [
        ("promethus", "", "2.20", "did you mean `prometheus`?"),
        ("prometheus", "query: q, threshold: '1'", "2.20", "serverAddress` is missing"),
        ("kafka", "lagThreshold: '2.5'", "2.20", "is `2.5`, but it must be a whole number"),
        ("loki", "threshold: 1k", "2.20", "KEDA takes no suffix here"),
        ("loki", "threshold: '0'", "2.20", "needs a target above 0"),
        ("loki", "threshold: '1', ignoreNullValues: nope", "2.20", "must be a boolean"),
        ("rabbitmq", "value: '5'", "2.20", "the target is `queueLength`"),
        ("rabbitmq", "mode: QueueLength, queueLength: '5'", "2.20", "the target is `value`"),
        ("rabbitmq", "mode: queuelength, value: '5'", "2.20", "did you mean `QueueLength`?"),
        ("rabbitmq", "mode: DeliverGetRate, value: '5'", "2.17", "it came in 2.18"),
        ("temporal", "", "2.16", "it came in 2.17"),
        ("stan", "", "2.20", "the last to have it was 2.18"),
        ("redis", "activationListLength: '1'", "2.4", "it came in 2.8"),
    ] {
        let settings = [("controllers.keda.version", version)];
        let message = refusal(&scenario(kind, metadata, 1.0), &settings);
        assert!(message.contains(expected) && message.contains("scenario:10\n"), "{message}");
    }
}

#[test]
fn a_misspelt_key_leaves_the_default_and_warns() {
    let misspelt = run(&scenario("kafka", "lagTreshold: '1000'", 50.0), &[]);
    assert_eq!(settled(&misspelt), 5);
    assert_eq!(warning_ids(&misspelt), ["unknown-field"]);
    assert_eq!(
        misspelt.warnings()[0].fix(),
        "rename `lagTreshold` to `lagThreshold`, or remove it"
    );
    // Most keys say how to connect, and nothing is known of them.
    assert!(run(&scenario("rabbitmq", "queueName: jobs", 50.0), &[]).warnings().is_empty());
}
