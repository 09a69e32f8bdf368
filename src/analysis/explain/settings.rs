//! The settings that had a say in a decision.

use crate::analysis::journal::{Author, Count, Decision, Grounds, Nodes, Placement};
use crate::analysis::sighting::{Sighting, Status};
use crate::control::escalator::{self, Obstacle};
use crate::control::hpa::{self, Policy, Select, Step, Tolerance};
use crate::control::keda::{self, FallbackBehavior, jobs};
use crate::control::placement::{Role, State};
use crate::place::Place;
use crate::setting::{MetricSettings, Setting};
use crate::sim::Verdict;
use crate::sim::plan::{Action, Plan, Revision};
use crate::units::Time;
use crate::wording::{counted, name_of, rounded};

/// In the order in which they apply.
pub(crate) fn settings(plan: &Plan, time: Time, decision: &Decision) -> Vec<Setting> {
    match decision {
        Decision::Count(count) => of_count(plan, time, count),
        Decision::Nodes(nodes) => of_scan(plan, nodes),
        Decision::Placement(wake) => of_wake(plan, wake),
    }
}

fn of_count(plan: &Plan, time: Time, count: &Count) -> Vec<Setting> {
    match &count.author {
        Author::Operator => {
            let own = plan.layout.copies[count.copy].workload;
            let change = plan.changes.values().rfind(|change| {
                change.at == time
                    && matches!(change.action, Action::Scale { workload, replicas } if (workload, replicas) == (own, count.to))
            });
            Vec::from_iter(change.map(|change| Setting {
                name: "replicas".to_owned(),
                value: count.to.to_string(),
                place: change.place.clone(),
                is_default: false,
            }))
        }
        Author::Pause(by) => {
            let revisions = &plan.autoscalers[plan.layout.loops[*by].autoscaler].revisions;
            let pausing =
                revisions.iter().rfind(|revision| revision.since <= time && revision.is_paused());
            Vec::from_iter(pausing.map(pause))
        }
        Author::Controller(grounds) => {
            let revision = grounds.revision(plan);
            let mut cited = Cited { plan, grounds, revision, settings: Vec::new() };
            match grounds.verdict {
                Verdict::Poll(decision) => cited.poll(decision),
                Verdict::Sync(decision) => cited.sync(decision),
                Verdict::Jobs(decision) => cited.jobs(decision),
            }
            cited.settings
        }
    }
}

/// The annotation that pauses a revision.
pub(super) fn pause(revision: &Revision) -> Setting {
    match revision.keda.as_ref().and_then(|keda| keda.spec.annotations.paused_replicas) {
        Some(replicas) => annotation(revision, "paused-replicas", replicas),
        None => annotation(revision, "paused", true),
    }
}

fn annotation(revision: &Revision, name: &str, value: impl ToString) -> Setting {
    let key = format!("autoscaling.keda.sh/{name}");
    revision.outline.cite(&["metadata", "annotations", &key], &key, value)
}

/// One of the scenario's `controllers`. A default points at the `object` that it governs.
pub(super) fn flag(plan: &Plan, keys: [&str; 2], value: impl ToString, object: &Place) -> Setting {
    let setting = plan.flags.cite(&keys, &format!("controllers.{}", keys.join(".")), value);
    if setting.is_default { Setting { place: object.clone(), ..setting } } else { setting }
}

/// Such as "4 pods per 15s".
pub(super) fn policy_text(Policy { step, period }: Policy) -> String {
    match step {
        Step::Pods(pods) => format!("{} per {period}", counted(pods, "pod")),
        Step::Percent(percent) => format!("{percent}% per {period}"),
    }
}

struct Cited<'a> {
    plan: &'a Plan,
    grounds: &'a Grounds,
    revision: &'a Revision,
    settings: Vec<Setting>,
}

impl Cited<'_> {
    fn poll(&mut self, decision: keda::Decision) {
        use keda::Reason;
        let Some(object) = &self.revision.keda else { return };
        let spec = &object.spec;
        match &spec.modifiers {
            Some(modifiers) => self.modifier("activationTarget", rounded(modifiers.activation)),
            None => self.of_metrics(|_| true, |settings| &settings.activation),
        }
        if spec.annotations.force_activation {
            self.annotation("force-activation");
        }
        self.fallback();
        match decision.reason {
            Reason::Wake | Reason::BelowMinimum => self.spec("minReplicaCount", spec.min),
            Reason::WakePaused => self.annotation("paused-scale-out"),
            Reason::DeactivatePaused => self.annotation("paused-scale-in"),
            Reason::CoolingDown { .. } | Reason::Deactivate | Reason::NeverActive => {
                if matches!(
                    decision.reason,
                    Reason::Deactivate | Reason::CoolingDown { is_initial: false, .. }
                ) {
                    self.spec("cooldownPeriod", spec.cooldown);
                } else {
                    self.spec("initialCooldownPeriod", spec.initial_cooldown);
                }
                match spec.idle {
                    Some(idle) => self.spec("idleReplicaCount", idle),
                    None => self.spec("minReplicaCount", spec.min),
                }
            }
            Reason::Active
            | Reason::ActiveWithError
            | Reason::FallbackAtOnce
            | Reason::Error
            | Reason::Inactive
            | Reason::Unbuilt => {}
        }
    }

    fn sync(&mut self, decision: hpa::Decision) {
        use hpa::Reason;
        let (spec, flags) = (&self.revision.hpa, &self.plan.controllers.hpa);
        if let Some(wanted) = decision.wanted {
            self.winner(wanted);
        }
        self.fallback();
        let goal = decision.wanted.map_or(decision.to, |wanted| {
            let is_up = wanted.stabilized < wanted.replicas;
            match self.rules(is_up) {
                _ if wanted.stabilized == wanted.replicas => {}
                Some(rules) => self.rule(is_up, &["stabilizationWindowSeconds"], rules.window),
                None => self.flag("downscaleStabilization", flags.downscale_stabilization),
            }
            wanted.stabilized
        });
        let is_up = goal > decision.from;
        let [min, max] = match self.revision.keda {
            Some(_) => ["minReplicaCount", "maxReplicaCount"],
            None => ["minReplicas", "maxReplicas"],
        };
        let written_min = self.revision.keda.as_ref().map_or(spec.min, |keda| keda.spec.min);
        match decision.reason {
            Reason::Minimum => self.spec(min, written_min),
            Reason::OutOfBounds if is_up => self.spec(min, written_min),
            Reason::Maximum | Reason::OutOfBounds => self.spec(max, spec.max),
            Reason::Doubling => self.spec("behavior", "none"),
            Reason::Policy | Reason::Disabled => self.policies(is_up),
            Reason::AtZero
            | Reason::SharedTarget
            | Reason::NoMetrics
            | Reason::PartialFailure
            | Reason::Tolerance
            | Reason::UnreadyPods
            | Reason::Metrics
            | Reason::Window => {}
        }
    }

    /// The target of the metric that asked for most, and the tolerance if that held it.
    fn winner(&mut self, wanted: hpa::Wanted) {
        let gauge = self.revision.metrics[wanted.metric].gauge;
        if self.revision.keda.as_ref().is_some_and(|keda| keda.composite == Some(gauge)) {
            self.modifier(
                "target",
                rounded(self.revision.hpa.targets[wanted.metric].amount().as_f64()),
            );
        }
        self.of_metrics(|sighting| sighting.gauge == gauge, |settings| &settings.target);
        let winner = self.grounds.sightings.iter().find(|sighting| sighting.gauge == gauge);
        if let Some((_, proposal)) = winner.and_then(|sighting| sighting.judged)
            && proposal.basis == hpa::Basis::Tolerated
        {
            let is_up = proposal.ratio > 1.0;
            let Tolerance { up, down } =
                Tolerance::of(&self.revision.hpa, &self.plan.controllers.hpa);
            let tolerance = rounded(if is_up { up } else { down });
            match self.rules(is_up).and_then(|rules| rules.tolerance) {
                Some(_) => self.rule(is_up, &["tolerance"], tolerance),
                None => self.flag("tolerance", tolerance),
            }
        }
    }

    fn policies(&mut self, is_up: bool) {
        let Some(rules) = self.rules(is_up) else { return };
        let annotations =
            self.revision.keda.as_ref().map(|keda| keda.spec.annotations).unwrap_or_default();
        match is_up {
            true if annotations.paused_scale_out => return self.annotation("paused-scale-out"),
            false if annotations.paused_scale_in => return self.annotation("paused-scale-in"),
            _ => {}
        }
        if rules.select != Select::Disabled {
            for (index, policy) in rules.policies.iter().enumerate() {
                self.rule(is_up, &["policies", &index.to_string()], policy_text(*policy));
            }
        }
        if rules.select == Select::Disabled || rules.policies.len() > 1 {
            self.rule(is_up, &["selectPolicy"], name_of(&Select::NAMED, rules.select));
        }
    }

    fn jobs(&mut self, decision: jobs::Decision) {
        use jobs::Reason;
        let spec = *self.revision.scaled_job().1;
        match decision.reason {
            Reason::Inactive | Reason::Error => {
                self.of_metrics(|_| true, |settings| &settings.activation)
            }
            Reason::Minimum => self.spec("minReplicaCount", spec.standing),
            Reason::Rollout | Reason::Restart => {
                let has_older_key =
                    self.revision.outline.find(&["spec", "rolloutStrategy"]).is_some();
                self.spec(
                    if has_older_key { "rolloutStrategy" } else { "rollout.strategy" },
                    "not gradual",
                );
            }
            Reason::Strategy | Reason::Covered | Reason::Maximum | Reason::QueueLength => {
                self.of_metrics(|_| true, |settings| &settings.target);
                if self.grounds.sightings.len() > 1 {
                    self.spec(
                        "scalingStrategy.multipleScalersCalculation",
                        name_of(&jobs::Calculation::NAMED, spec.calculation),
                    );
                }
                self.spec("scalingStrategy.strategy", spec.strategy.name());
                if decision.reason == Reason::Maximum {
                    let is_written = self.revision.max_place.is_some();
                    self.spec(
                        "maxReplicaCount",
                        if is_written { self.revision.hpa.max } else { spec.room },
                    );
                }
            }
        }
    }

    /// It has a say from the first failure on, and so has its absence.
    fn fallback(&mut self) {
        let Some(object) = &self.revision.keda else { return };
        let is_failing = |sighting: &Sighting| {
            !matches!(sighting.status, Status::Read | Status::Empty)
                && object.triggers.iter().any(|trigger| trigger.gauge == sighting.gauge)
        };
        if !self.grounds.sightings.iter().any(is_failing) {
            return;
        }
        let Some(fallback) = object.spec.fallback else { return self.spec("fallback", "none") };
        if let Some(threshold) = fallback.threshold {
            self.spec("fallback.failureThreshold", threshold);
        }
        self.spec("fallback.replicas", fallback.replicas);
        self.spec("fallback.behavior", name_of(&FallbackBehavior::NAMED, fallback.behavior));
    }

    fn of_metrics(
        &mut self,
        matters: impl Fn(&Sighting) -> bool,
        pick: fn(&MetricSettings) -> &Option<Setting>,
    ) {
        for sighting in self.grounds.sightings.iter().filter(|sighting| matters(sighting)) {
            let all = &self.revision.metric_settings;
            let own = all.iter().find(|(gauge, _)| *gauge == sighting.gauge);
            self.settings.extend(own.and_then(|(_, settings)| pick(settings).clone()));
        }
    }

    fn rules(&self, is_up: bool) -> Option<hpa::Rules> {
        let behavior = self.revision.hpa.behavior.as_ref()?;
        Some(if is_up { &behavior.up } else { &behavior.down }.clone())
    }

    /// A key of `behavior.scaleUp` or `behavior.scaleDown`.
    fn rule(&mut self, is_up: bool, keys: &[&str], value: impl ToString) {
        const OLD_API: [&str; 3] =
            ["metadata", "annotations", "autoscaling.alpha.kubernetes.io/behavior"];
        let (outline, direction) =
            (&self.revision.outline, if is_up { "scaleUp" } else { "scaleDown" });
        let block: &[&str] = match self.revision.keda {
            Some(_) => &["spec", "advanced", "horizontalPodAutoscalerConfig", "behavior"],
            None => &["spec", "behavior"],
        };
        let path = match (outline.find(block), outline.find(&OLD_API)) {
            (None, Some(_)) => OLD_API.to_vec(),
            _ => [block, &[direction], keys].concat(),
        };
        let index = keys.get(1).map_or(String::new(), |index| format!("[{index}]"));
        self.settings.push(outline.cite(&path, &format!("{direction}.{}{index}", keys[0]), value));
    }

    /// `path` has dots between its keys.
    fn spec(&mut self, path: &str, value: impl ToString) {
        let keys: Vec<&str> = ["spec"].into_iter().chain(path.split('.')).collect();
        self.settings.push(self.revision.outline.cite(&keys, path, value));
    }

    fn modifier(&mut self, key: &str, value: String) {
        self.spec(&format!("advanced.scalingModifiers.{key}"), value);
    }

    fn annotation(&mut self, name: &str) {
        self.settings.push(annotation(self.revision, name, true));
    }

    fn flag(&mut self, key: &str, value: impl ToString) {
        self.settings.push(flag(self.plan, ["hpa", key], value, &self.revision.place));
    }
}

fn of_scan(plan: &Plan, Nodes { pool, scan, .. }: &Nodes) -> Vec<Setting> {
    use escalator::Reason;
    let group = &plan.groups[plan.layout.pools[*pool].group];
    let config = group.escalator.as_ref().expect("only a configured group is scanned");
    let cite = |key, value: &dyn ToString| group.outline.cite(&[key], key, value.to_string());
    let min_nodes = || cite("min_nodes", &config.min_nodes);
    let upper = || cite("taint_upper_capacity_threshold_percent", &config.upper_threshold);
    let scale_up = || cite("scale_up_threshold_percent", &config.scale_up_threshold);
    let mut settings = match scan.reason {
        Reason::Empty | Reason::Locked { .. } => Vec::new(),
        Reason::TooFewNodes | Reason::TooFewUntainted => vec![min_nodes()],
        Reason::BelowLowerThreshold => vec![
            cite("taint_lower_capacity_threshold_percent", &config.lower_threshold),
            cite("fast_node_removal_rate", &config.fast_removal_rate),
        ],
        Reason::BelowUpperThreshold => {
            vec![upper(), cite("slow_node_removal_rate", &config.slow_removal_rate)]
        }
        Reason::Steady => vec![upper(), scale_up()],
        Reason::AboveThreshold | Reason::FromZero => vec![scale_up()],
        Reason::Starved => vec![cite("scale_on_starve", &true)],
        Reason::NodeAge => vec![cite("max_node_age", &config.max_node_age.unwrap_or_default())],
        Reason::AboveMaximum => vec![cite("max_nodes", &config.max_nodes)],
    };
    if i64::from(scan.untainted) + scan.delta < config.min_nodes.into() && scan.delta < 0 {
        settings.push(min_nodes());
    }
    if !scan.actions.delete.is_empty() {
        settings.push(cite("soft_delete_grace_period", &config.soft_grace));
        settings.push(cite("hard_delete_grace_period", &config.hard_grace));
    }
    // Unless the scenario says, the cloud's limits are Escalator's.
    let cloud = |key: &str, otherwise, value: u32| match group.entry.find(&[key]) {
        Some(_) => group.entry.cite(&[key], key, value),
        None => group.outline.cite(&[otherwise], otherwise, value),
    };
    settings.extend(match scan.actions.obstacle {
        Some(Obstacle::Maximum) => Some(cloud("cloudMax", "max_nodes", group.nodes.cloud_max)),
        Some(Obstacle::Minimum) => Some(cloud("cloudMin", "min_nodes", group.nodes.cloud_min)),
        Some(Obstacle::Refusal) | None => None,
    });
    if scan.actions.order > 0 || matches!(scan.reason, Reason::Locked { .. }) {
        settings.push(cite("scale_up_cool_down_period", &config.cool_down));
    }
    settings.extend(config.dry_mode.then(|| cite("dry_mode", &true)));
    settings
}

fn of_wake(plan: &Plan, wake: &Placement) -> Vec<Setting> {
    let rule = &plan.rules[wake.rule];
    let (spec, outline) = (&rule.specs[wake.revision], &rule.outlines[wake.revision]);
    let cite = |key, value: String| outline.cite(&["spec", key], key, value);
    let state = wake.outcome.state;
    let advisors = spec.advisors.iter().enumerate().filter(|(_, advisor)| match state {
        State::Waiting(id) | State::Stuck(id) => advisor.id == id,
        State::NothingAllowed | State::AllAllowed => advisor.role == Role::Predicate,
        State::Agreed => advisor.role != Role::Ignored,
        State::NoCandidates => false,
    });
    let advisors = advisors.map(|(index, advisor)| {
        let role = match advisor.role {
            Role::Predicate => "predicate".to_owned(),
            Role::Priority => format!("priority, weight {}", advisor.weight),
            Role::Ignored => "ignored".to_owned(),
        };
        let value = format!("{} ({role})", plan.fleet.advisors[advisor.id]);
        outline.cite(
            &["spec", "advisors", &index.to_string()],
            &format!("advisors[{index}]"),
            value,
        )
    });
    let mut settings = Vec::new();
    if !matches!(state, State::Waiting(_) | State::Stuck(_)) {
        let selectors = ["targetLabels", "targets", "deployerType"].into_iter();
        let written = selectors.filter(|key| outline.find(&["spec", key]).is_some());
        settings.extend(written.map(|key| cite(key, format!("{} eligible", spec.eligible.len()))));
    }
    if matches!(state, State::AllAllowed | State::Agreed) {
        settings.push(cite(
            "replicas",
            spec.replicas.map_or("all".to_owned(), |count| count.to_string()),
        ));
    }
    settings.extend(advisors);
    settings
}
