//! Running the placement controller, timing its advisors, and moving workloads as it decides.

use std::collections::BTreeSet;

use super::World;
use crate::base::{AdvisorId, ClusterId, RuleId, Span, Time};
use crate::control::placement::{self, Advisor, Candidate, Spec, State};
use crate::sim::event::{Event, Timer};
use crate::sim::observation::{Observation, Observer, Reconcile};

#[derive(Default)]
pub(super) struct Rule {
    controller: placement::Rule,
    /// The index of the spec that is in force.
    spec: usize,
    /// The time at which each advisor answers in this round, or `NEVER` while it is silent.
    due: Vec<Option<Time>>,
    advice_timer: Timer,
    has_decided: bool,
}

#[derive(Default)]
pub(super) struct Cluster {
    /// The number of faults that keep the cluster lost.
    losses: u32,
    /// The number of times that the cluster has come back.
    incarnation: u32,
}

impl<'p, O: Observer> World<'p, O> {
    pub(super) fn resync(&mut self, id: RuleId) {
        let (now, period) = (self.state.now, self.plan.controllers.resync);
        let phase = if now == Time::START {
            self.plan.phase(&self.plan.rules[id].name, "resync", period)
        } else {
            Span::ZERO
        };
        self.events.schedule(now + (period - phase), Event::Resync(id));
        self.reconcile_rule(id);
    }

    pub(super) fn touch_rule(&mut self, id: RuleId, has_new_spec: bool) {
        if has_new_spec {
            self.rules[id].spec += 1;
            self.rules[id].controller.spec_changed();
        }
        self.reconcile_rule(id);
    }

    /// Lets the due advisors answer in the spec's order. An answer that writes reconciles at once.
    pub(super) fn collect_advice(&mut self, id: RuleId) {
        let (spec, now) = (self.spec_of(id), self.state.now);
        if !self.rules[id].advice_timer.fires(now) {
            return;
        }
        for (index, advisor) in spec.advisors.iter().enumerate() {
            let rule = &mut self.rules[id];
            if rule.due[index] != Some(now) {
                continue;
            }
            let is_silent = self.advisor_faults[advisor.id] > 0;
            rule.due[index] = is_silent.then_some(Time::NEVER);
            if !is_silent && rule.controller.consult(spec, advisor) {
                self.reconcile_rule(id);
            }
        }
        self.await_advice(id);
    }

    pub(super) fn set_silent(&mut self, advisor: AdvisorId, is_silent: bool) {
        let advisor_faults = &mut self.advisor_faults[advisor];
        *advisor_faults = if is_silent { *advisor_faults + 1 } else { *advisor_faults - 1 };
        for id in self.plan.rules.ids().filter(|_| !is_silent) {
            let advisors = &self.spec_of(id).advisors;
            for (due, other) in self.rules[id].due.iter_mut().zip(advisors) {
                if other.id == advisor && *due == Some(Time::NEVER) {
                    *due = Some(self.state.now);
                }
            }
            self.await_advice(id);
        }
    }

    /// A lost cluster serves nothing at once. The controller watches only rules, and misses that.
    pub(super) fn set_lost(&mut self, id: ClusterId, is_lost: bool) {
        let cluster = &mut self.clusters[id];
        cluster.losses = if is_lost { cluster.losses + 1 } else { cluster.losses - 1 };
        if cluster.losses == u32::from(is_lost) {
            cluster.incarnation += u32::from(!is_lost);
            self.emit(Observation::Cluster { cluster: id, present: !is_lost });
            self.plan.rules.ids().for_each(|rule| self.move_instances(rule, false));
        }
    }

    fn spec_of(&self, id: RuleId) -> &'p Spec {
        &self.plan.rules[id].specs[self.rules[id].spec]
    }

    fn reconcile_rule(&mut self, id: RuleId) {
        let (spec, sites) = (self.spec_of(id), &self.plan.fleet.sites);
        let fresh = spec.eligible.iter().filter_map(|&site| {
            let Cluster { losses, incarnation } = self.clusters[sites[site]];
            (losses == 0).then_some(Candidate { site, incarnation })
        });
        let rule = &mut self.rules[id];
        let outcome = rule.controller.reconcile(spec, fresh.collect());
        let placed: BTreeSet<ClusterId> =
            rule.controller.decisions().iter().map(|decision| sites[decision.site]).collect();
        let candidates = rule.controller.candidates().len();
        let is_first_decision =
            !placed.is_empty() && !std::mem::replace(&mut rule.has_decided, true);
        let (generation, controller) = (rule.spec, &rule.controller);
        let reconcile = Reconcile {
            rule: id,
            spec,
            outcome,
            candidates,
            placed: &placed,
            generation,
            controller,
        };
        self.observer.observe(self.state.now, Observation::Reconcile(reconcile));
        if outcome.opened_round {
            let opened = if outcome.state == State::NoCandidates {
                self.last_empty_round(spec)
            } else {
                self.state.now
            };
            self.rules[id].due =
                spec.advisors.iter().map(|advisor| Some(opened + advisor.latency)).collect();
            self.await_advice(id);
        }
        if placed != self.state.placed[id] {
            self.state.placed[id] = placed;
            self.move_instances(id, is_first_decision);
        }
    }

    /// The start of the last empty round before anything else can touch the rule. With no
    /// candidates, the fastest advisor that still writes and the reset trigger each other without
    /// end. Only the phase of that cycle matters, so the rounds in between are skipped.
    fn last_empty_round(&self, spec: &Spec) -> Time {
        let now = self.state.now;
        let is_heard = |advisor: &&Advisor| self.advisor_faults[advisor.id] == 0;
        let writers =
            spec.advisors.iter().filter(|each| each.answers_empty_rounds()).filter(is_heard);
        let Some(period) = writers.map(|advisor| advisor.latency).min() else { return now };
        let quiet_until = self.events.next_time_of(|event| {
            matches!(event, Event::FaultEdge(_) | Event::Change(_) | Event::Resync(_))
        });
        now + period.times(((quiet_until - now).millis() - 1).max(0) / period.millis())
    }

    fn await_advice(&mut self, id: RuleId) {
        let rule = &mut self.rules[id];
        let next = rule.due.iter().flatten().copied().min();
        rule.advice_timer.follow(&mut self.events, next, Event::Advice(id));
    }

    /// Starts and stops instances, so that each runs while its cluster is chosen and present.
    fn move_instances(&mut self, id: RuleId, settled: bool) {
        let plan = self.plan;
        let workloads = plan.workloads.iter().filter(|(_, workload)| workload.rule == Some(id));
        for &instance in workloads.flat_map(|(workload, _)| &plan.layout.instances_of[workload]) {
            let is_wanted = |cluster| {
                self.state.placed[id].contains(&cluster) && self.clusters[cluster].losses == 0
            };
            let should_run = plan.layout.instances[instance].cluster.is_some_and(is_wanted);
            match (self.state.instances[instance].is_running, should_run) {
                (false, true) => self.start_instance(instance, settled),
                (true, false) => {
                    let cluster = plan.layout.instances[instance].cluster;
                    self.stop_instance(
                        instance,
                        cluster.is_some_and(|it| self.clusters[it].losses > 0),
                    )
                }
                _ => {}
            }
        }
        self.warm_up_node_pools();
    }
}
