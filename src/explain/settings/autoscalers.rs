//! The settings behind a KEDA poll or an HPA sync.

use super::cite::{annotation, flag};
use crate::analysis::{DecisionInputs, MetricReading, Status};
use crate::base::Named;
use crate::control::hpa::{self, Select, Tolerance};
use crate::control::keda::{self, jobs};
use crate::diagnostic::{MetricSettings, Setting, rounded};
use crate::explain::replicas::policy_text;
use crate::plan::{Generation, Plan};
use crate::sim::ScaleDecision;

pub(super) fn of_step(plan: &Plan, inputs: &DecisionInputs) -> Vec<Setting> {
    let mut collector =
        Collector { plan, inputs, generation: inputs.generation(plan), settings: Vec::new() };
    match inputs.decision {
        ScaleDecision::Poll(decision) => collector.poll(decision),
        ScaleDecision::Sync(decision) => collector.sync(decision),
        ScaleDecision::Jobs(decision) => collector.jobs(decision),
    }
    collector.settings
}

struct Collector<'a> {
    plan: &'a Plan,
    inputs: &'a DecisionInputs,
    generation: &'a Generation,
    settings: Vec<Setting>,
}

impl Collector<'_> {
    fn poll(&mut self, decision: keda::Decision) {
        use crate::control::keda::Reason;
        let Some(object) = self.generation.keda() else { return };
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
                match decision.reason {
                    Reason::Deactivate | Reason::CoolingDown { is_initial: false, .. } => {
                        self.spec("cooldownPeriod", spec.cooldown)
                    }
                    _ => self.spec("initialCooldownPeriod", spec.initial_cooldown),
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
        use crate::control::hpa::Reason;
        let (spec, flags) = (self.generation.hpa(), &self.plan.controllers.hpa);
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
        let [min, max] = match self.generation.keda() {
            Some(_) => ["minReplicaCount", "maxReplicaCount"],
            None => ["minReplicas", "maxReplicas"],
        };
        let written_min = self.generation.keda().map_or(spec.min, |keda| keda.spec.min);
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

    /// Cites the target of the metric that asked for most, and the tolerance if that held it.
    fn winner(&mut self, wanted: hpa::Wanted) {
        let gauge = self.generation.metrics[wanted.metric].gauge;
        if self.generation.keda().is_some_and(|keda| keda.composite == Some(gauge)) {
            let target = self.generation.hpa().targets[wanted.metric];
            self.modifier("target", rounded(target.amount().as_f64()));
        }
        self.of_metrics(|reading| reading.gauge == gauge, |settings| &settings.target);
        let winner = self.inputs.readings.iter().find(|reading| reading.gauge == gauge);
        if let Some((_, proposal)) = winner.and_then(|reading| reading.judged)
            && proposal.basis == hpa::Basis::Tolerated
        {
            let is_up = proposal.ratio > 1.0;
            let Tolerance { up, down } =
                Tolerance::of(self.generation.hpa(), &self.plan.controllers.hpa);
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
            self.generation.keda().map(|keda| keda.spec.annotations).unwrap_or_default();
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
            self.rule(is_up, &["selectPolicy"], rules.select.name());
        }
    }

    fn jobs(&mut self, decision: jobs::Decision) {
        use crate::control::keda::jobs::Reason;
        let spec = *self.generation.scaled_job().1;
        match decision.reason {
            Reason::Inactive | Reason::Error => {
                self.of_metrics(|_| true, |settings| &settings.activation)
            }
            Reason::Minimum => self.spec("minReplicaCount", spec.standing),
            Reason::Rollout | Reason::Restart => {
                let older = self.generation.outline.find(&["spec", "rolloutStrategy"]);
                let key = if older.is_some() { "rolloutStrategy" } else { "rollout.strategy" };
                self.spec(key, "not gradual");
            }
            Reason::Strategy | Reason::Covered | Reason::Maximum | Reason::QueueLength => {
                self.of_metrics(|_| true, |settings| &settings.target);
                if self.inputs.readings.len() > 1 {
                    let calculation = spec.calculation.name();
                    self.spec("scalingStrategy.multipleScalersCalculation", calculation);
                }
                self.spec("scalingStrategy.strategy", spec.strategy.name());
                if spec.standing > 0 {
                    self.spec("minReplicaCount", spec.standing);
                }
                if decision.reason == Reason::Maximum {
                    let is_written = self.generation.max_location.is_some();
                    let max = if is_written { self.generation.max } else { spec.room };
                    self.spec("maxReplicaCount", max);
                }
            }
        }
    }

    /// Cites the fallback, or its absence, from a trigger's first failure on.
    fn fallback(&mut self) {
        let Some(object) = self.generation.keda() else { return };
        let is_failing = |reading: &MetricReading| {
            !matches!(reading.status, Status::Read | Status::Empty)
                && object.triggers.iter().any(|trigger| trigger.gauge == reading.gauge)
        };
        if !self.inputs.readings.iter().any(is_failing) {
            return;
        }
        let Some(fallback) = object.spec.fallback else { return self.spec("fallback", "none") };
        if let Some(threshold) = fallback.threshold {
            self.spec("fallback.failureThreshold", threshold);
        }
        self.spec("fallback.replicas", fallback.replicas);
        self.spec("fallback.behavior", fallback.behavior.name());
    }

    fn of_metrics(
        &mut self,
        matters: impl Fn(&MetricReading) -> bool,
        pick: fn(&MetricSettings) -> &Option<Setting>,
    ) {
        for reading in self.inputs.readings.iter().filter(|reading| matters(reading)) {
            let all = &self.generation.metric_settings;
            let own = all.iter().find(|(gauge, _)| *gauge == reading.gauge);
            self.settings.extend(own.and_then(|(_, settings)| pick(settings).clone()));
        }
    }

    fn rules(&self, is_up: bool) -> Option<hpa::Rules> {
        let behavior = self.generation.hpa().behavior.as_ref()?;
        Some(if is_up { &behavior.up } else { &behavior.down }.clone())
    }

    /// Cites a key of `behavior.scaleUp` or `behavior.scaleDown`.
    fn rule(&mut self, is_up: bool, keys: &[&str], value: impl ToString) {
        const OLD_API: [&str; 3] =
            ["metadata", "annotations", "autoscaling.alpha.kubernetes.io/behavior"];
        let (outline, direction) =
            (&self.generation.outline, if is_up { "scaleUp" } else { "scaleDown" });
        let block: &[&str] = match self.generation.keda() {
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

    /// Cites a key of `spec`, given as a dotted `path`.
    fn spec(&mut self, path: &str, value: impl ToString) {
        let keys: Vec<&str> = ["spec"].into_iter().chain(path.split('.')).collect();
        self.settings.push(self.generation.outline.cite(&keys, path, value));
    }

    fn modifier(&mut self, key: &str, value: String) {
        self.spec(&format!("advanced.scalingModifiers.{key}"), value);
    }

    fn annotation(&mut self, name: &str) {
        self.settings.push(annotation(self.generation, name, true));
    }

    fn flag(&mut self, key: &str, value: impl ToString) {
        self.settings.push(flag(self.plan, ["hpa", key], value));
    }
}
