//! What `import` reads: the address, a Prometheus' replies, the numbers in them, and queries.

use std::fs;

use jiff::Timestamp;
use proptest::prelude::*;
use serde_json::json;

use super::repositories::Folder;
use super::server::{Parameters, Server};
use super::{Accepted, fuzz, fuzz_costly, is_clean};
use crate::base::Span;
use crate::batch::Progress;
use crate::commands::import::{Hints, Import, Period, Remarks, Request, Scope, Versions, report};
use crate::control::kubernetes::Kubernetes;
use crate::telemetry::prometheus::{Access, Grid, Prometheus};

const START: Timestamp = Timestamp::constant(1_767_600_000, 0);
const ADDRESSES: &[&str] = &[
    "http://localhost:9090",
    "https://[::1]:443/prometheus/api/v1/query",
    "http://127.0.0.1:1/a%20b/",
];
const REPLIES: &[&str] = &[
    r#"{"status":"success","data":{"resultType":"matrix","result":[{"metric":{"a":"1"},"values":[[1767600000,"1"],[1767600015.5,"NaN"],[1767600030,"2e3"]]}]},"warnings":["1 store is down"]}"#,
    r#"{"data":{"result":[{"metric":{},"value":[1767600000,"+Inf"]},{"metric":{"b":"2"},"histogram":[1,{}]}],"resultType":"vector"},"status":"success"}"#,
    r#"{"status":"success","data":{"resultType":"scalar","result":[1767600000,"1767600000.25"]}}"#,
];
const QUERIES: &[&str] = &[
    r#"round(60 * sum by (app) (rate(hits_total{a=~"b.+"}[2m] offset 30s)), 0.1) / 4 or vector(0)"#,
    "sum(increase(a[90s])) / count(up) + sum(increase(b[90s])) / count(up)",
    "histogram_quantile(0.95, sum by (le) (rate(wait_bucket[1m])))",
    "max(sum without (pod) (avg_over_time(busy{zone='1'}[3m]))) + sum(last_over_time(open[45s]))",
];
/// The values that the series take in turn. Any word that is no number is a gap.
const VALUES: &[&str] = &["4 4 5 9 12 12 - 3 0 1 7", "2.5 300 40 40 40 8 1e3 6"];
/// Triggers of each kind that finds its load in another way.
const TRIGGERS: &[&str] = &[
    "{type: prometheus, metadata: {serverAddress: u, threshold: '10', query: 'sum(rate(hits_total[1m]))'}}",
    "{type: prometheus, metadata: {serverAddress: u, threshold: '1', query: 'sum(rate(w_sum[1m])) / sum(rate(w_count[1m]))'}}",
    "{type: kafka, metadata: {bootstrapServers: k, consumerGroup: g, topic: t, lagThreshold: '10'}}",
    "{type: cpu, metricType: Utilization, metadata: {value: '60'}}",
];

/// The reply of a Prometheus that has every series, each with the `values` in an order of its own.
fn any_series(values: &str, parameters: &Parameters) -> String {
    let (query, values) = (&parameters["query"], Vec::from_iter(values.split(' ')));
    let number = |key| parameters.get(key).map(|it| it.parse::<f64>().unwrap());
    let end = number("end").or(number("time")).unwrap();
    let (start, step) = (number("start").unwrap_or(end - 60.0), number("step").unwrap_or(15.0));
    let point = |index: usize| {
        let value = values[(query.len() + index / 3) % values.len()];
        value.parse::<f64>().is_ok().then(|| json!([start + step * index as f64, value]))
    };
    let points = Vec::from_iter((0..=((end - start) / step) as usize).filter_map(point));
    let bounds = if query.contains("(le)") { &["0.1", "1", "+Inf"][..] } else { &[""] };
    let series = |le| json!({"metric": {"namespace": "shop", "le": le}, "values": points});
    let result = Vec::from_iter(bounds.iter().map(series));
    json!({"status": "success", "data": {"resultType": "matrix", "result": result}}).to_string()
}

/// Imports ten minutes of a ScaledObject with this trigger. What is written must run.
fn import(prometheus: &Prometheus, trigger: &str, hints: Hints) -> Accepted {
    let manifests = format!(
        "{{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {{name: web}}, spec: {{
  scaleTargetRef: {{name: web}}, minReplicaCount: 1, maxReplicaCount: 20, triggers: [{trigger}]}}}}
---
{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, spec: {{template: {{spec: {{
  containers: [{{name: main, resources: {{requests: {{cpu: 1}}}}}}]}}}}}}}}"
    );
    let folder = Folder::with(&[("web.yaml", &manifests)]);
    let outcome = folder.read().and_then(|(repository, _)| {
        let request = Request {
            manifests: &repository.variants(false)[0],
            kubernetes: Kubernetes::NEWEST,
            versions: Versions { keda: None, kubernetes: None },
            period: Period { from: None, to: Some(START), last: Some(Span::from_seconds(600)) },
            scope: Scope { namespace: None, labels: Vec::new() },
            workloads: &[],
            hints,
            folder: folder.path(),
        };
        let (progress, remarks) = (Progress::hidden(), Remarks::default());
        Import { request: &request, prometheus, progress, remarks }.run()
    });
    let imported = match outcome {
        Ok(imported) => imported,
        Err(error) => return is_clean(&error).map(|()| false),
    };
    let has_no_number =
        imported.text.split([' ', '%', ',', '.']).any(|it| ["NaN", "inf"].contains(&it));
    prop_assert!(!has_no_number && !imported.text.contains(['\0', '\r']), "{}", imported.text);
    for file in &imported.files {
        fs::write(folder.path().join(&file.name), &file.bytes)?;
    }
    crate::Scenario::load(folder.path().join(report::SCENARIO_FILE))?.run()?;
    Ok(true)
}

/// These are only parsed, and never contacted.
#[test]
fn addresses() {
    fuzz(ADDRESSES, &[""], 20, |text, _| match Access::new(text) {
        Ok(_) => {
            prop_assert!(text.trim().to_lowercase().starts_with("http"), "{text}");
            Ok(true)
        }
        Err(error) => is_clean(&error).map(|()| false),
    });
}

#[test]
fn replies() {
    let server = Server::new(|text, _| text.to_owned());
    fuzz(REPLIES, &["range", "instant", "now"], 20, |text, question| {
        let (prometheus, step) = (server.client(text), Span::from_seconds(15));
        let values = match question {
            "range" => prometheus
                .range("q", Grid { start: START, step, points: 3 }, || {})
                .map(|matrix| matrix.into_values().flatten().flatten().collect())
                .map_err(Into::into),
            "instant" => prometheus
                .instant("q", START)
                .map(|series| series.into_iter().map(|(_, value)| value).collect())
                .map_err(Into::into),
            _ => prometheus.now().map(|_| Vec::<f64>::new()),
        };
        prop_assert!(prometheus.take_warnings().iter().all(|it| !it.contains(char::is_control)));
        match &values {
            Ok(values) => prop_assert!(values.iter().all(|it| it.is_finite()), "{values:?}"),
            Err(error) => is_clean(error)?,
        }
        Ok(values.is_ok())
    });
}

#[test]
fn recorded_values() {
    let server = Server::new(any_series);
    fuzz_costly(40, VALUES, TRIGGERS, 20, |values, trigger| {
        import(&server.client(values), trigger, Hints::default())
    });
}

#[test]
fn shapes_of_queries() {
    let server = Server::new(any_series);
    fuzz_costly(40, QUERIES, &["trigger", "traffic", "latency"], 20, |query, place| {
        let given = |flag| (place == flag).then(|| query.to_owned());
        let hints =
            Hints { traffic: given("traffic"), latency: given("latency"), ..Hints::default() };
        let metadata = json!({"serverAddress": "u", "threshold": "10", "query": query});
        let own = given("trigger")
            .map(|_| json!({"type": "prometheus", "metadata": metadata}).to_string());
        import(&server.client(VALUES[0]), own.as_deref().unwrap_or(TRIGGERS[0]), hints)
    });
}
