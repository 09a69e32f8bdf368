//! The contents of `decisions.jsonl`: one line for each logged decision.

use std::io::{self, Write};

use serde::Serialize;

use crate::analysis::{Author, Decision, Entry, MetricReading, Record, decision_log};
use crate::base::Time;
use crate::control::hpa::Target;
use crate::explain;
use crate::plan::Plan;
use crate::sim::ScaleDecision;

#[derive(Serialize)]
struct Line<'a> {
    time: f64,
    controller: &'a str,
    #[serde(flatten)]
    subject: Owner<'a>,
    reason: &'a str,
    message: String,
    #[serde(flatten)]
    repeats: Option<Repeats>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Owner<'a> {
    Workload {
        #[serde(skip_serializing_if = "Option::is_none")]
        autoscaler: Option<&'a str>,
        workload: &'a str,
        from: u32,
        to: u32,
        #[serde(flatten)]
        inputs: Option<DecisionInputs<'a>>,
    },
    Group {
        node_group: &'a str,
        target: u32,
        nodes: u32,
        cpu_percent: Option<f64>,
        memory_percent: Option<f64>,
        delta: i64,
        untainted: usize,
        ordered: u32,
        deleted: usize,
        tainted: usize,
        locked: bool,
    },
    Nodes {
        node_group: &'a str,
        action: String,
        changes: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        held_until: Option<f64>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        by_chance: bool,
    },
    Rule {
        rule: &'a str,
        candidates: usize,
        decisions: Vec<&'a str>,
    },
}

#[derive(Serialize)]
struct DecisionInputs<'a> {
    pods: u32,
    ready: u32,
    #[serde(rename = "pendingJobs", skip_serializing_if = "Option::is_none")]
    pending_jobs: Option<u32>,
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

pub(super) fn write(record: &Record, out: &mut dyn Write) -> io::Result<()> {
    let mut bytes = Vec::new();
    for entry in &record.decisions {
        bytes.clear();
        serde_json::to_writer(&mut bytes, &line(&record.plan, entry))?;
        bytes.push(b'\n');
        out.write_all(&bytes)?;
    }
    Ok(())
}

fn line<'a>(plan: &'a Plan, Entry { time, decision, repeats }: &Entry) -> Line<'a> {
    let (reason, message) = explain::reason(plan, decision);
    let subject = match decision {
        Decision::Count(count) => of_workload(plan, count),
        Decision::Scan(nodes) => of_group(plan, nodes),
        Decision::Nodes(decision) => Owner::Nodes {
            node_group: &plan.layout.pools[decision.pool].name,
            action: explain::node_words(plan, decision).what,
            changes: decision.reason.is_change(),
            held_until: decision.reason.held_until().map(Time::seconds),
            by_chance: decision.chance.is_some(),
        },
        Decision::Placement(reconcile) => Owner::Rule {
            rule: &plan.rules[reconcile.rule].name,
            candidates: reconcile.candidates,
            decisions: explain::cluster_names(plan, &reconcile.to),
        },
    };
    let repeats = repeats.map(|(repeats, until)| Repeats { repeats, until: until.seconds() });
    let controller = explain::controller(decision);
    Line { time: time.seconds(), controller, subject, reason, message, repeats }
}

fn of_group<'a>(
    plan: &'a Plan,
    decision_log::Nodes { pool, target, registered, scan }: &decision_log::Nodes,
) -> Owner<'a> {
    Owner::Group {
        node_group: &plan.layout.pools[*pool].name,
        target: *target,
        nodes: *registered,
        cpu_percent: scan.percent.map(|[cpu, _]| cpu),
        memory_percent: scan.percent.map(|[_, memory]| memory),
        delta: scan.delta,
        untainted: scan.actions.untaint.len(),
        ordered: scan.actions.order,
        deleted: scan.actions.delete.len(),
        tainted: scan.actions.taint.len(),
        locked: scan.locked,
    }
}

fn of_workload<'a>(plan: &'a Plan, count: &decision_log::Count) -> Owner<'a> {
    let (by, inputs) = match &count.author {
        Author::Operator => (None, None),
        Author::Pause(by) => (Some(*by), None),
        Author::Controller(inputs) => (Some(inputs.by), Some(inputs)),
    };
    Owner::Workload {
        autoscaler: by.map(|id| plan.layout.autoscalers[id].name.as_str()),
        workload: &plan.layout.instances[count.instance].name,
        from: count.from,
        to: count.to,
        inputs: inputs.map(|inputs| {
            let (wanted, jobs) = match inputs.decision {
                ScaleDecision::Sync(decision) => (decision.wanted, None),
                ScaleDecision::Jobs(decision) if decision.to >= decision.from => {
                    (None, Some(decision))
                }
                ScaleDecision::Jobs(_) | ScaleDecision::Poll(_) => (None, None),
            };
            DecisionInputs {
                pods: inputs.replicas.pods,
                ready: inputs.replicas.ready,
                pending_jobs: jobs.map(|jobs| jobs.pending),
                wanted: wanted.map(|wanted| wanted.replicas).or(jobs.map(|jobs| jobs.wanted)),
                stabilized: wanted.map(|wanted| wanted.stabilized),
                metrics: inputs.readings.iter().map(|reading| metric(plan, reading)).collect(),
            }
        }),
    }
}

fn metric<'a>(plan: &'a Plan, reading: &MetricReading) -> Metric<'a> {
    Metric {
        name: &plan.gauges[reading.gauge].label,
        status: reading.status.code(),
        value: reading.value,
        failures: reading.failures,
        cached: reading.cached,
        judged: reading.judged.map(|(target, proposal)| Judged {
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
