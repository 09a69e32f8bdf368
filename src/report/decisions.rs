//! `decisions.jsonl`.

use std::io::{self, Write};

use serde::Serialize;

use crate::analysis::Record;
use crate::analysis::decision_log::{self, Author, Decision, Entry};
use crate::analysis::metric_reading::Sighting;
use crate::control::hpa::Target;
use crate::explain;
use crate::plan::Plan;
use crate::sim::Verdict;

#[derive(Serialize)]
struct Line<'a> {
    time: f64,
    controller: &'a str,
    #[serde(flatten)]
    subject: Subject<'a>,
    reason: &'a str,
    message: String,
    #[serde(flatten)]
    repeats: Option<Repeats>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Subject<'a> {
    Workload {
        #[serde(skip_serializing_if = "Option::is_none")]
        autoscaler: Option<&'a str>,
        workload: &'a str,
        from: u32,
        to: u32,
        #[serde(flatten)]
        grounds: Option<Grounds<'a>>,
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
    Rule {
        rule: &'a str,
        candidates: usize,
        decisions: Vec<&'a str>,
    },
}

#[derive(Serialize)]
struct Grounds<'a> {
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
        Decision::Nodes(nodes) => of_group(plan, nodes),
        Decision::Placement(wake) => Subject::Rule {
            rule: &plan.rules[wake.rule].name,
            candidates: wake.candidates,
            decisions: explain::cluster_names(plan, &wake.to),
        },
    };
    let repeats = repeats.map(|(repeats, until)| Repeats { repeats, until: until.seconds() });
    Line {
        time: time.seconds(),
        controller: explain::controller(decision),
        subject,
        reason,
        message,
        repeats,
    }
}

fn of_group<'a>(
    plan: &'a Plan,
    decision_log::Nodes { pool, target, registered, scan }: &decision_log::Nodes,
) -> Subject<'a> {
    Subject::Group {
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

fn of_workload<'a>(plan: &'a Plan, count: &decision_log::Count) -> Subject<'a> {
    let (by, grounds) = match &count.author {
        Author::Operator => (None, None),
        Author::Pause(by) => (Some(*by), None),
        Author::Controller(grounds) => (Some(grounds.by), Some(grounds)),
    };
    Subject::Workload {
        autoscaler: by.map(|id| plan.layout.loops[id].name.as_str()),
        workload: &plan.layout.copies[count.copy].name,
        from: count.from,
        to: count.to,
        grounds: grounds.map(|grounds| {
            let (wanted, jobs) = match grounds.verdict {
                Verdict::Sync(decision) => (decision.wanted, None),
                Verdict::Jobs(decision) if decision.to >= decision.from => (None, Some(decision)),
                Verdict::Jobs(_) | Verdict::Poll(_) => (None, None),
            };
            Grounds {
                pods: grounds.replicas.pods,
                ready: grounds.replicas.ready,
                pending_jobs: jobs.map(|jobs| jobs.pending),
                wanted: wanted.map(|wanted| wanted.replicas).or(jobs.map(|jobs| jobs.wanted)),
                stabilized: wanted.map(|wanted| wanted.stabilized),
                metrics: grounds.sightings.iter().map(|sighting| metric(plan, sighting)).collect(),
            }
        }),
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
