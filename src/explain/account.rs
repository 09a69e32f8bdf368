//! One decision in full: what was read, the arithmetic, the settings, and what can follow.

use super::arithmetic;
use super::decision::{controller, reason};
use super::nodes::{self, escalator::actions};
use super::placement::cluster_names;
use super::readings::{Reading, describe};
use super::settings::{flag, settings};
use super::snapshot::{ControllerRuns, Detail, ObservedDecision};
use crate::analysis::{Author, Count, Decision};
use crate::base::{RuleId, Span, Time};
use crate::control::hpa;
use crate::diagnostic::{Setting, counted};
use crate::plan::Plan;
use crate::sim::ScaleDecision;

pub(crate) struct Account {
    pub(crate) time: Time,
    pub(crate) controller: &'static str,
    /// The act: `poll`, `sync`, `scan`, `decision`, `look` (a reconcile) or `change` (a count set outright).
    pub(crate) act: &'static str,
    /// The reason's code, as in `decisions.jsonl`.
    pub(crate) reason: &'static str,
    /// The replicas or jobs, before and after.
    pub(crate) counts: Option<(u32, u32)>,
    pub(crate) is_change: bool,
    pub(crate) what: String,
    pub(crate) why: String,
    pub(crate) readings: Vec<Reading>,
    pub(crate) arithmetic: Vec<String>,
    pub(crate) settings: Vec<Setting>,
    /// The outlook, which only a controller's latest decision has.
    pub(crate) outlook: Option<Outlook>,
}

/// A forecast of when the controller can next act.
pub(crate) struct Outlook {
    /// The end of the window, policy, cooldown or lock that holds it back.
    pub(crate) held_until: Option<Time>,
    /// The controller's first run that nothing known holds back, unless the simulation ends before.
    pub(crate) next_chance: Option<Time>,
    pub(crate) text: String,
    /// The setting that gives the time between the controller's runs.
    pub(crate) period: Option<Setting>,
}

impl Account {
    pub(super) fn of(plan: &Plan, observed: &ObservedDecision) -> Self {
        let ObservedDecision { time, decision, detail } = observed;
        let (code, why) = reason(plan, decision);
        let readings = match (decision.inputs(), detail) {
            (Some(inputs), Detail::Step(step)) => {
                inputs.readings.iter().map(|each| describe(plan, *time, each, step)).collect()
            }
            _ => Vec::new(),
        };
        Self {
            time: *time,
            controller: controller(decision),
            act: match (decision, decision.inputs().map(|inputs| inputs.decision)) {
                (Decision::Scan(_), _) => "scan",
                (Decision::Nodes(_), _) => "decision",
                (Decision::Placement(_), _) => "look",
                (_, Some(ScaleDecision::Sync(_))) => "sync",
                (_, Some(_)) => "poll",
                (_, None) => "change",
            },
            reason: code,
            counts: match decision {
                Decision::Count(count) => Some((count.from, count.to)),
                _ => None,
            },
            is_change: decision.is_change(),
            what: what(plan, decision),
            why,
            readings,
            arithmetic: arithmetic::of(plan, observed),
            settings: settings(plan, *time, decision),
            outlook: None,
        }
    }

    /// The latest word of the Cluster Autoscaler or Karpenter on one topic. Neither runs at a fixed
    /// period, so all that is known of the future is the end of a timer.
    pub(super) fn of_standing(plan: &Plan, observed: &ObservedDecision, at: Time) -> Self {
        let outlook = observed.held_until().filter(|until| *until > at).map(|until| Outlook {
            held_until: Some(until),
            next_chance: Some(until),
            text: format!("That timer runs out at {until:#}."),
            period: None,
        });
        Self { outlook, ..Self::of(plan, observed) }
    }

    pub(super) fn of_latest(plan: &Plan, controller: &ControllerRuns, at: Time) -> Option<Self> {
        let observed = controller.latest.as_ref()?;
        let account = Self::of(plan, observed);
        let (act, held_until) = (account.act, observed.held_until());
        let when = |time: Option<Time>| {
            time.map_or("not within this run".to_owned(), |time| format!("at {time:#}"))
        };
        let mut text = format!("The next {act} is {}.", when(controller.next_run));
        if let Some(until) = held_until {
            let (hold, proviso) = hold(&observed.decision);
            let first_free = when(controller.first_free_run);
            text += &format!(" {hold} at {until:#}{proviso}.");
            text += &format!(" The first {act} that is free of it is {first_free}.");
        }
        if let Decision::Placement(reconcile) = &observed.decision {
            let resync = next_resync(plan, reconcile.rule, at);
            text += &format!(
                " Only an advisor's answer or a change of the rule wakes it before the resync at {resync:#}."
            );
        }
        let next_chance =
            if held_until.is_some() { controller.first_free_run } else { controller.next_run };
        let outlook =
            Outlook { held_until, next_chance, text, period: period(plan, &observed.decision) };
        Some(Self { outlook: Some(outlook), ..account })
    }
}

fn what(plan: &Plan, decision: &Decision) -> String {
    match decision {
        Decision::Count(Count { from, to, author, .. }) => {
            let step = decision.inputs().map(|inputs| inputs.decision);
            let who = match (author, step) {
                (Author::Operator, _) => "an operator",
                (_, Some(ScaleDecision::Sync(_))) => "the HPA",
                _ => "KEDA",
            };
            match step {
                Some(ScaleDecision::Jobs(_)) if to < from => {
                    format!("KEDA deleted {}", counted(from - to, "job"))
                }
                Some(ScaleDecision::Jobs(_)) => {
                    format!("KEDA created {}", counted(to - from, "job"))
                }
                _ if from == to => format!("{who} left the count at {to}"),
                _ => format!("{who} scaled from {from} to {to}"),
            }
        }
        Decision::Scan(nodes) if nodes.scan.actions.is_empty() => {
            "Escalator changes nothing".to_owned()
        }
        Decision::Scan(nodes) => format!("Escalator {}", actions(&nodes.scan.actions)),
        Decision::Nodes(decision) => {
            format!(
                "{} {}",
                plan.group_of(decision.pool).scaler.name(),
                nodes::words(plan, decision).what
            )
        }
        Decision::Placement(reconcile) => match &cluster_names(plan, &reconcile.to)[..] {
            _ if reconcile.from == reconcile.to => {
                "the controller left the decisions alone".to_owned()
            }
            [] => "the controller cleared the decisions".to_owned(),
            names => format!("the controller decided on {}", names.join(", ")),
        },
    }
}

/// The words for the end of whatever holds a decision back, and for what would delay that end.
fn hold(decision: &Decision) -> (&'static str, &'static str) {
    match decision.inputs().map(|inputs| inputs.decision) {
        None => ("The scale lock runs out", ""),
        Some(ScaleDecision::Sync(hpa::Decision { reason: hpa::Reason::Policy, .. })) => {
            ("The policies have room again", "")
        }
        Some(ScaleDecision::Sync(_)) => {
            ("The window lets go", ", unless the metrics ask for that count again")
        }
        Some(_) => ("The cooldown ends", ", unless a trigger turns active"),
    }
}

fn period(plan: &Plan, decision: &Decision) -> Option<Setting> {
    let flags = &plan.controllers;
    Some(match decision {
        Decision::Scan(_) => flag(plan, ["escalator", "scanInterval"], flags.scan_interval),
        Decision::Nodes(_) => return None,
        Decision::Placement(_) => flag(plan, ["placement", "resync"], flags.resync),
        Decision::Count(_) => {
            let inputs = decision.inputs()?;
            if let ScaleDecision::Sync(_) = inputs.decision {
                flag(plan, ["hpa", "syncPeriod"], flags.hpa.sync_period)
            } else {
                let generation = inputs.generation(plan);
                let interval = generation.keda()?.spec.polling_interval;
                generation.outline.cite(&["spec", "pollingInterval"], "pollingInterval", interval)
            }
        }
    })
}

/// The rule's next resync. It is computed, because it may lie far beyond the run's end.
fn next_resync(plan: &Plan, rule: RuleId, after: Time) -> Time {
    let period = plan.controllers.resync;
    let phase = plan.phase(&plan.rules[rule].name, "resync", period);
    let shifted = (after + phase + Span::MILLISECOND).rounded_up_to(period);
    shifted + (Span::ZERO - phase)
}
