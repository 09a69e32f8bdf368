//! The arithmetic of a decision, step by step, so that a reader can check it.

use super::replicas::{in_unit, policy_text};
use super::snapshot::{Detail, ObservedDecision, StepDetail};
use crate::analysis::Cause;
use crate::analysis::{Author, Count, Decision, DecisionInputs, Nodes, Placement, Status};
use crate::base::{GaugeId, Milli, Resources, Time};
use crate::control::Replicas;
use crate::control::hpa::{
    self, Allowance, Basis, Proposal, Reading, Samples, Target, Tolerance, WindowHold,
};
use crate::control::keda::Obstacle;
use crate::control::keda::jobs::{self, Strategy};
use crate::control::node::escalator;
use crate::control::placement::{self, Candidate};
use crate::diagnostic::{counted, precise};
use crate::plan::Plan;
use crate::sim::ScaleDecision;

pub(super) fn of(plan: &Plan, observed: &ObservedDecision) -> Vec<String> {
    match (&observed.decision, &observed.detail) {
        (Decision::Count(Count { author: Author::Controller(inputs), .. }), Detail::Step(step)) => {
            let mut lines = fallbacks(plan, inputs);
            match inputs.decision {
                ScaleDecision::Sync(decision) => lines.extend(sync(plan, inputs, step, decision)),
                ScaleDecision::Jobs(decision) => lines.extend(job_poll(plan, inputs, decision)),
                ScaleDecision::Poll(_) => {}
            }
            lines
        }
        (Decision::Scan(nodes), Detail::Scan { requested, first_taint, .. }) => {
            scan(plan, nodes, *requested, *first_taint)
        }
        (Decision::Placement(reconcile), Detail::Reconcile(rule)) => round(plan, reconcile, rule),
        _ => Vec::new(),
    }
}

fn fallbacks(plan: &Plan, inputs: &DecisionInputs) -> Vec<String> {
    let object = inputs.generation(plan).keda();
    let threshold = object.and_then(|keda| keda.spec.threshold());
    let summed =
        object.filter(|keda| keda.spec.fallback_adds_triggers()).and_then(|keda| keda.composite);
    let lines = inputs.readings.iter().filter_map(|reading| {
        let label = &plan.gauges[reading.gauge].label;
        match (reading.status, reading.failures.zip(threshold)) {
            (Status::Faked { .. }, _) if Some(reading.gauge) == summed => {
                let triggers = inputs.readings.iter().take_while(|each| each.gauge != reading.gauge);
                let values: Vec<String> = triggers.filter_map(|each| each.value).map(precise).collect();
                Some(format!(
                    "In fallback, KEDA {} skips the formula, and the triggers are added up: {} = {}.",
                    plan.controllers.keda,
                    values.join(" + "),
                    precise(reading.value?)
                ))
            }
            (Status::Faked { replicas }, _) => {
                Some(format!("Fallback gives `{label}` the value that asks for {}.", counted(replicas, "replica")))
            }
            (Status::Failed(Cause::Unbuilt(Obstacle::OtherTrigger)), _) => None,
            (Status::Failed(Cause::Unbuilt(_)), Some((failures, threshold))) if failures <= threshold => Some(format!(
                "Fallback starts at failure {} of `{label}`, one past the threshold, and without a scaler the count stays at {failures}.",
                u64::from(threshold) + 1
            )),
            (Status::Failed(_), Some((failures, threshold))) if (1..=threshold).contains(&failures) => Some(format!(
                "Fallback starts at failure {} of `{label}`, one past the threshold, and this is number {failures}.",
                u64::from(threshold) + 1
            )),
            _ => None,
        }
    });
    lines.collect()
}

fn sync(
    plan: &Plan,
    inputs: &DecisionInputs,
    step: &StepDetail,
    decision: hpa::Decision,
) -> Vec<String> {
    let generation = inputs.generation(plan);
    let tolerance = Tolerance::of(generation.hpa(), &plan.controllers.hpa);
    let mut lines = Vec::new();
    let metrics = generation.metrics.iter().zip(&generation.hpa().targets);
    for ((metric, &target), finding) in metrics.zip(&step.findings) {
        if let Ok(proposal) = finding.proposal {
            let arithmetic = Arithmetic { plan, gauge: metric.gauge, target, proposal, tolerance };
            lines.extend(arithmetic.describe(finding.reading, inputs.replicas));
        }
    }
    let Some(wanted) = decision.wanted else { return lines };
    if lines.len() > 1 {
        let label = &plan.gauges[generation.metrics[wanted.metric].gauge].label;
        lines.push(format!("The largest wins: {} from `{label}`.", wanted.replicas));
    }
    if let Some(WindowHold { replicas, since, keeps, .. }) = step.holds.window {
        let goal = format!("the goal is {keeps} and not {}", wanted.replicas);
        lines.push(format!("The window remembers the {replicas} of {since:#}, so {goal}."));
    }
    if let Some(behavior) = &generation.hpa().behavior {
        let rules = if wanted.stabilized > decision.from { &behavior.up } else { &behavior.down };
        for (policy, Allowance { base, reach }) in rules.policies.iter().zip(&step.holds.allowances)
        {
            let policy = policy_text(*policy);
            let applies = if *reach == i64::from(decision.to) { " That one applies." } else { "" };
            lines.push(format!(
                "The policy of {policy} counts from {base}, and allows {reach}.{applies}"
            ));
        }
    }
    if decision.reason == hpa::Reason::Doubling {
        lines.push(format!("The larger of 2 × {} and 4 is {}.", decision.from, decision.to));
    }
    lines
}

/// The arithmetic from one metric's reading to the count that it asks for.
struct Arithmetic<'a> {
    plan: &'a Plan,
    gauge: GaugeId,
    target: Target,
    proposal: Proposal,
    tolerance: Tolerance,
}

impl Arithmetic<'_> {
    fn describe(&self, reading: Reading, replicas: Replicas) -> Option<String> {
        let Proposal { replicas: asked, ratio, basis } = self.proposal;
        let (goal, shown) = (self.target.amount().as_f64(), precise(ratio));
        let label = &self.plan.gauges[self.gauge].label;
        if let (Reading::Total(total), 0) = (reading, replicas.desired) {
            let division = format!("{} ÷ {} = {shown}", precise(total.as_f64()), precise(goal));
            return Some(format!(
                "`{label}`: {division}, and at zero there is no tolerance, so it asks for {asked}."
            ));
        }
        let times = |pods: u32, noun| {
            format!("{shown} × {} = {}", counted(pods, noun), precise(ratio * f64::from(pods)))
        };
        let (division, product) = match (reading, self.target) {
            (Reading::Unavailable, _) => return None,
            (Reading::Total(total), Target::Value(_)) => (
                format!("{} ÷ {}", precise(total.as_f64()), precise(goal)),
                times(replicas.ready, "ready pod"),
            ),
            (Reading::Total(total), _) => {
                let [value, each, share] =
                    [total.as_f64(), goal, total.as_f64() / goal].map(precise);
                let pods = counted(replicas.pods, "pod");
                (format!("{value} ÷ ({each} × {pods})"), format!("{value} ÷ {each} = {share}"))
            }
            (Reading::PerPod(samples @ Samples { good, missing, set_aside, .. }), _) => (
                self.per_pod(samples),
                times(good + missing + if ratio > 1.0 { set_aside } else { 0 }, "pod"),
            ),
        };
        let Tolerance { down, up } = self.tolerance;
        let band = format!("the tolerance of {} to {}", precise(1.0 - down), precise(1.0 + up));
        let outcome = match basis {
            Basis::Ratio => format!("outside {band}. {product}, so it asks for {asked}"),
            Basis::Tolerated => format!("within {band}, so it asks for the present {asked}"),
            Basis::UnreadyPods => {
                format!("but the other pods cancel that, so it asks for the present {asked}")
            }
        };
        Some(format!("`{label}`: {division} gives a ratio of {shown}, {outcome}."))
    }

    fn per_pod(&self, Samples { each, request, good, set_aside, missing }: Samples) -> String {
        let unit = |amount: f64| in_unit(self.plan, self.gauge, amount);
        let goal = match (self.target, request) {
            (Target::Utilization(percent), Some(request)) => {
                let used = 100 * i128::from(each.0) / i128::from(request.0);
                let request = unit(request.as_f64());
                format!(
                    "a request of {request}, is {used}% in whole numbers, which against {percent}%"
                )
            }
            (target, _) => unit(target.amount().as_f64()),
        };
        let others = match (set_aside + missing, self.proposal.basis) {
            (others @ 1.., Basis::Ratio) if missing > 0 || self.proposal.ratio > 1.0 => {
                let others = counted(others, "pod");
                format!(", and with {others} without a usable sample counted against the change,")
            }
            _ => ",".to_owned(),
        };
        let pods = counted(good, "pod");
        format!("{} on each of {pods}, against {goal}{others}", unit(each.as_f64()))
    }
}

fn job_poll(plan: &Plan, inputs: &DecisionInputs, decision: jobs::Decision) -> Vec<String> {
    use crate::control::keda::jobs::Reason::{Covered, Maximum, QueueLength};
    if !matches!(decision.reason, jobs::Reason::Strategy | Covered | Maximum | QueueLength) {
        return Vec::new();
    }
    let (object, spec) = inputs.generation(plan).scaled_job();
    let mut lines = Vec::new();
    for (reading, trigger) in inputs.readings.iter().zip(&object.spec.triggers) {
        if let (Some(value), Target::AverageValue(each)) = (reading.value, trigger.target) {
            let [value, each, jobs] = [value, each.as_f64(), value / each.as_f64()].map(precise);
            let label = &plan.gauges[reading.gauge].label;
            lines.push(format!("`{label}`: {value} ÷ {each} for each job = {jobs}."));
        }
    }
    let jobs::Decision { from, to, pending, wanted, .. } = decision;
    let (asked, running, room) =
        (wanted.min(spec.room), from.saturating_sub(spec.standing), spec.room);
    if spec.standing > 0 {
        let standing = spec.standing;
        lines.push(format!(
            "{from} unfinished − {standing} kept by `minReplicaCount` = {running} running."
        ));
    }
    if wanted > room {
        let beyond = if spec.standing > 0 { " beyond that minimum" } else { "" };
        lines.push(format!(
            "The maximum leaves room for {room}{beyond}, so {wanted} counts as {asked}."
        ));
    }
    let rule = match spec.strategy {
        Strategy::Default => format!("{asked} asked for − {running} running"),
        Strategy::Custom { deduction, running_share } => {
            let share = precise(running_share);
            format!("{asked} asked for − {deduction} − {share} × {running} running")
        }
        Strategy::Accurate => format!(
            "{asked} asked for − {pending} pending, or else what {running} running leave of the room for {room},"
        ),
        Strategy::Eager => format!(
            "The lesser of {asked} asked for, and room for {room} − {running} running − {pending} pending,"
        ),
    };
    lines.push(format!("{rule} leaves {} to create.", to - from));
    lines
}

fn scan(
    plan: &Plan,
    nodes: &Nodes,
    requested: Resources,
    first_taint: Option<Time>,
) -> Vec<String> {
    let (scan, (group, config)) = (&nodes.scan, nodes.group(plan));
    let mut lines = Vec::new();
    if let Some(percent) = scan.percent.filter(|_| scan.untainted > 0) {
        let (requested, each) = (requested.as_floats(), group.nodes.size.allocatable.as_floats());
        let resources = [("CPU", 1e3, ""), ("Memory", Milli::GIBI.0 as f64, "Gi")];
        for (index, (name, size, unit)) in resources.into_iter().enumerate() {
            let [asked, each, percent] =
                [requested[index] / size, each[index] / size, percent[index]].map(precise);
            let untainted = counted(scan.untainted, "untainted node");
            lines.push(format!(
                "{name}: {asked}{unit} requested ÷ ({untainted} × {each}{unit}) = {percent}%."
            ));
        }
        if scan.reason == escalator::Reason::AboveThreshold {
            let (highest, threshold) =
                (precise(percent[0].max(percent[1])), config.scale_up_threshold);
            lines.push(format!(
                "{} × ({highest} − {threshold}) ÷ {threshold}, rounded up, is {}.",
                scan.untainted, scan.delta
            ));
        }
    }
    lines.extend(first_taint.map(|since| {
        let [soft, hard] = [config.soft_grace, config.hard_grace].map(|grace| since.whole_second() + grace);
        format!("The node tainted at {since:#} can be deleted from {soft:#} if it is empty, and from {hard:#} if not.")
    }));
    lines
}

fn round(plan: &Plan, reconcile: &Placement, rule: &placement::Rule) -> Vec<String> {
    let name =
        |candidate: &Candidate| plan.fleet.clusters[plan.fleet.sites[candidate.site]].clone();
    let listed =
        |names: Vec<String>| if names.is_empty() { "none".to_owned() } else { names.join(", ") };
    let mut lines =
        vec![format!("Candidates: {}.", listed(rule.candidates().iter().map(name).collect()))];
    if !rule.dropped().is_empty() {
        let dropped = listed(rule.dropped().iter().map(name).collect());
        lines.push(format!(
            "Dropped in earlier rounds, by a predicate or for the fewest points: {dropped}."
        ));
    }
    for advisor in &plan.rules[reconcile.rule].specs[reconcile.generation].advisors {
        let scored =
            |(candidate, score): &(Candidate, i64)| format!("{} (score {score})", name(candidate));
        let answer =
            rule.advice(advisor.id).map_or("has not answered in this round".to_owned(), |advice| {
                format!("recommends {}", listed(advice.iter().map(scored).collect()))
            });
        lines.push(format!("`{}` {answer}.", plan.fleet.advisors[advisor.id]));
    }
    lines
}
