//! The placement controller's quirks.

use std::collections::BTreeSet;

use super::Context;
use crate::base::{AdvisorId, ClusterId, Span, Time};
use crate::control::placement::{Advisor, AdvisorKind, Role, Spec, State};
use crate::diagnostic::{Fix, Location, NewValue, WarningKind, counted, fixes};
use crate::sim::Reconcile;

#[derive(Default)]
pub(super) struct Detector {
    placed: BTreeSet<ClusterId>,
    away: BTreeSet<ClusterId>,
    /// The losses of clusters that were among the decisions.
    losses: Vec<Loss>,
    /// When the last answer of the open round is due.
    round_due: Time,
    /// The advisor that the rule waits for, and why it would fail to answer in time.
    awaited: Option<(AdvisorId, Silence)>,
}

#[derive(Clone, Copy)]
enum Silence {
    Unserved,
    /// The advisor at this index is `alphabet`, and the rule has `replicas: 0`.
    NoReplicas(usize),
    Unexplained,
}

struct Loss {
    cluster: ClusterId,
    at: Time,
    /// When the controller noticed, or else the cluster came back, and which of the two.
    ended: Option<(Time, bool)>,
}

impl Detector {
    pub(super) fn cluster(&mut self, now: Time, cluster: ClusterId, is_present: bool) {
        if is_present {
            self.away.remove(&cluster);
            for loss in self.open_losses().filter(|loss| loss.cluster == cluster) {
                loss.ended = Some((now, false));
            }
        } else {
            self.away.insert(cluster);
            if self.placed.contains(&cluster) {
                self.losses.push(Loss { cluster, at: now, ended: None });
            }
        }
    }

    pub(super) fn reconcile(&mut self, context: &mut Context, reconcile: Reconcile) {
        let (now, plan, advisors) = (context.now, context.plan, &reconcile.spec.advisors);
        let location = &plan.rules[reconcile.rule].location;
        self.open_losses().for_each(|loss| loss.ended = Some((now, true)));
        self.check_wait(context, location);
        if reconcile.outcome.opened_round {
            self.round_due =
                now + advisors.iter().map(|advisor| advisor.latency).max().unwrap_or_default();
        }
        self.awaited = None;
        match reconcile.outcome.state {
            State::Waiting(id) => self.awaited = silence_of(id, reconcile.spec).map(|silence| (id, silence)),
            State::Stuck(advisor) => context.warn(WarningKind::PlacementStalled, location, |name| {
                let message = format!("At {now:#}, `{name}` got stuck: `{}` recommends none of its candidates, and a priority advisor's empty answer blocks every decision.", plan.fleet.advisors[advisor]);
                (message, "make that advisor list every cluster, with a score of 0 for those that it does not want")
            }),
            State::NoCandidates => context.warn(WarningKind::NoCandidates, location, |name| {
                let old = if reconcile.placed.is_empty() { "" } else { ", and its old decisions stand" };
                let spin = if advisors.iter().any(Advisor::answers_empty_rounds) { " The real controller then resets and asks its advisors in an endless loop." } else { "" };
                (format!("At {now:#}, `{name}` had no candidates{old}.{spin}"), "list `clusters` that the rule's `targets`, `targetLabels` and `deployerType` all allow")
            }),
            State::Agreed => self.check_move(context, reconcile, location),
            State::NothingAllowed | State::AllAllowed => {}
        }
        self.placed.clone_from(reconcile.placed);
    }

    pub(super) fn finish(&self, context: &mut Context, location: &Location) {
        self.check_wait(context, location);
        let (plan, end) = (context.plan, context.now);
        let unnoticed_for = |loss: &Loss| loss.ended.map_or(end, |(time, _)| time) - loss.at;
        let unnoticed = || self.losses.iter().filter(|loss| unnoticed_for(loss) > Span::ZERO);
        let Some(longest) = unnoticed().rev().max_by_key(|loss| unnoticed_for(loss)) else {
            return;
        };
        context.warn(WarningKind::LostClusterUnnoticed, location, |name| {
            let outcome = match longest.ended {
                Some((time, true)) => format!("noticed only at {time:#}"),
                Some((time, false)) => format!("had not noticed when it came back at {time:#}"),
                None => "never noticed".to_owned(),
            };
            let others = unnoticed().count() as u64 - 1;
            let others = if others == 0 { String::new() } else { format!(" That happened {} more.", counted(others, "time")) };
            let message = format!(
                "`{}` was lost at {:#}, and `{name}` {outcome}: the controller watches no cluster, and looks unprompted only at its resync, which upstream is ten hours apart.{others}",
                plan.fleet.clusters[longest.cluster], longest.at
            );
            let words = "annotate the rule on a schedule, which `controllers.placement.resync` stands for";
            let fix = Fix::in_scenario(words, "controllers.placement.resync", NewValue::Lower);
            (message, fix.relieving().or_else("annotate it whenever a cluster goes"))
        });
    }

    fn open_losses(&mut self) -> impl Iterator<Item = &mut Loss> {
        // Every reconcile ends them all, so only the latest can be open.
        let latest = self.losses.iter_mut().rev();
        let unnoticed = latest.take_while(|loss| !matches!(loss.ended, Some((_, true))));
        unnoticed.filter(|loss| loss.ended.is_none())
    }

    fn check_wait(&self, context: &mut Context, location: &Location) {
        let (due, plan) = (self.round_due, context.plan);
        if let Some((advisor, silence)) = self.awaited.filter(|_| context.now > due) {
            context.warn(WarningKind::PlacementStalled, location, |name| {
                let (cause, fix) = match silence {
                    Silence::Unserved => ("nothing serves", "check its spelling and case, or describe it under `advisors`".into()),
                    Silence::NoReplicas(index) => ("writes nothing for `replicas: 0`", fixes::remove_alphabet(index, "")),
                    Silence::Unexplained => ("was silent", Fix::from("list only advisors that outlive the clusters that they choose among")),
                };
                (format!("From {due:#}, `{name}` decided nothing for want of an answer from `{}`, which {cause}. There is no timeout.", plan.fleet.advisors[advisor]), fix)
            });
        }
    }

    /// Checks a move by `alphabet`, which lists just as many as are needed, so nothing is weighed.
    fn check_move(&self, context: &mut Context, reconcile: Reconcile, location: &Location) {
        let (now, plan, spec) = (context.now, context.plan, reconcile.spec);
        let mut priorities =
            spec.advisors.iter().filter(|advisor| advisor.role == Role::Priority).peekable();
        let is_alphabetic = priorities.peek().is_some()
            && priorities.all(|advisor| matches!(advisor.kind, AdvisorKind::Alphabet));
        let is_usable = |cluster: &&ClusterId| {
            !self.away.contains(cluster)
                && spec.eligible.iter().any(|site| plan.fleet.sites[*site] == **cluster)
        };
        let is_swap = reconcile.placed.len() == self.placed.len()
            && spec.decision_weight > 0
            && is_alphabetic;
        if is_swap && let Some(left) = self.placed.difference(reconcile.placed).find(is_usable) {
            context.warn(WarningKind::WeightsSkipped, location, |name| {
                let message = format!("At {now:#}, `{name}` left the healthy `{}` in spite of its `decisionWeight`: with `alphabet` as the only priority advisor, nothing is weighed.", plan.fleet.clusters[*left]);
                let alphabet = spec.advisors.iter().position(|advisor| advisor.role == Role::Priority);
                (message, fixes::let_weights_count(alphabet.unwrap_or_default(), None))
            });
        }
    }
}

fn silence_of(id: AdvisorId, spec: &Spec) -> Option<Silence> {
    let index = spec.advisors.iter().position(|advisor| advisor.id == id)?;
    Some(match spec.advisors[index].kind {
        AdvisorKind::Absent => Silence::Unserved,
        AdvisorKind::Alphabet if spec.replicas == Some(0) => Silence::NoReplicas(index),
        _ => Silence::Unexplained,
    })
}
