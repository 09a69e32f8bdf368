//! `decisions.jsonl`.

use serde::Serialize;

use crate::analysis::journal::{Author, Entry};
use crate::analysis::sighting::Sighting;
use crate::analysis::{Record, explain};
use crate::control::hpa::Target;
use crate::sim::{Plan, Verdict};

#[derive(Serialize)]
struct Line<'a> {
    time: f64,
    controller: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    autoscaler: Option<&'a str>,
    workload: &'a str,
    from: u32,
    to: u32,
    reason: &'a str,
    message: String,
    #[serde(flatten)]
    grounds: Option<Grounds<'a>>,
    #[serde(flatten)]
    repeats: Option<Repeats>,
}

#[derive(Serialize)]
struct Grounds<'a> {
    pods: u32,
    ready: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    wanted: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stabilized: Option<u32>,
    metrics: Vec<Metric<'a>>,
}

#[derive(Serialize)]
struct Repeats {
    repeats: u64,
    until: f64,
}

#[derive(Serialize)]
struct Metric<'a> {
    name: &'a str,
    status: &'a str,
    value: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failures: Option<u32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    cached: bool,
    #[serde(flatten)]
    judged: Option<Judged>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Judged {
    target_type: &'static str,
    target: f64,
    ratio: f64,
    proposal: u32,
}

pub(super) fn json_lines(record: &Record) -> Vec<u8> {
    let mut bytes = Vec::new();
    for entry in &record.decisions {
        serde_json::to_writer(&mut bytes, &line(&record.plan, entry))
            .expect("a decision is plain data");
        bytes.push(b'\n');
    }
    bytes
}

fn line<'a>(plan: &'a Plan, entry: &Entry) -> Line<'a> {
    let (autoscaler, grounds) = match &entry.author {
        Author::Operator => (None, None),
        Author::Pause(autoscaler) => (Some(*autoscaler), None),
        Author::Controller(grounds) => (Some(grounds.autoscaler), Some(grounds)),
    };
    let (reason, message) = explain::reason(plan, entry);
    Line {
        time: entry.time.seconds(),
        controller: explain::controller(entry),
        autoscaler: autoscaler.map(|id| plan.autoscalers[id].name.as_str()),
        workload: &plan.workloads[entry.workload].name,
        from: entry.from,
        to: entry.to,
        reason,
        message,
        grounds: grounds.map(|grounds| {
            let wanted =
                if let Verdict::Sync(decision) = grounds.verdict { decision.wanted } else { None };
            Grounds {
                pods: grounds.replicas.pods,
                ready: grounds.replicas.ready,
                wanted: wanted.map(|wanted| wanted.replicas),
                stabilized: wanted.map(|wanted| wanted.stabilized),
                metrics: grounds.sightings.iter().map(|sighting| metric(plan, sighting)).collect(),
            }
        }),
        repeats: entry.repeats.map(|(repeats, until)| Repeats { repeats, until: until.seconds() }),
    }
}

fn metric<'a>(plan: &'a Plan, sighting: &Sighting) -> Metric<'a> {
    Metric {
        name: &plan.gauges[sighting.gauge].label,
        status: sighting.status.code(),
        value: sighting.value,
        failures: sighting.failures,
        cached: sighting.cached,
        judged: sighting.judged.map(|(target, proposal)| Judged {
            target_type: match target {
                Target::Value(_) => "Value",
                Target::AverageValue(_) => "AverageValue",
                Target::Utilization(_) => "Utilization",
            },
            target: target.amount().as_f64(),
            ratio: proposal.ratio,
            proposal: proposal.replicas,
        }),
    }
}
