//! KEDA's handling of one ScaledObject (`pkg/scaling/scale_handler.go`).
//!
//! Triggers are read on two schedules: at KEDA's own poll, which scales to and from zero, and at
//! each query from the HPA that KEDA created, which does all other scaling.

mod activation;
mod fallback;
mod formula;
pub(crate) mod jobs;
mod openstack;
mod repeat;
mod scaler;
mod spec;
mod version;

use jiff::Timestamp;

use super::Replicas;
use super::cron;
use crate::base::Time;
pub(crate) use activation::{Activity, Reason};
pub(crate) use fallback::Answer;
use fallback::Health;
pub(crate) use formula::{Flaw, Formula, ends_in_comment};
pub(crate) use openstack::{Aggregation, MeasuresQuery};
use scaler::Measurement;
pub(crate) use scaler::{Backends, BuildError, Obstacle, Reply};
pub(crate) use spec::{
    Activation, Annotations, Backend, Connects, Fallback, FallbackBehavior, Modifiers, OnEmpty,
    Partitioning, Scaler, Spec, Trigger,
};
pub(crate) use version::Version;

/// The inputs of one poll or query.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub(crate) spec: &'a Spec,
    pub(crate) now: Time,
    /// The wall clock at t=0.
    pub(crate) start: Timestamp,
    pub(crate) replicas: Replicas,
}

/// The result of a poll.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Decision {
    pub(crate) from: u32,
    pub(crate) to: u32,
    pub(crate) reason: Reason,
    pub(crate) found: Activity,
}

/// The result of one trigger's latest read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TriggerResult {
    /// The backend's reply, or `None` if the answer came from the last poll's cache.
    pub(crate) reply: Option<Reply>,
    pub(crate) answer: Answer,
    /// The consecutive failures, as counted by the poll or query that made the read.
    pub(crate) failures: u32,
}

/// The origin of the cached scalers, which decides the status that the HPA's queries work on.
#[derive(Clone, Debug, Default)]
enum Scalers {
    /// An error has dropped the scalers, and the next poll or query builds them.
    #[default]
    Unbuilt,
    BuiltByPoll,
    /// The reconciler or a query built the scalers, with a copy of the status as it stood then.
    WithCopy(Health),
}

/// The state that KEDA keeps for one ScaledObject or ScaledJob.
#[derive(Clone, Debug, Default)]
pub(crate) struct Keda {
    status: Health,
    scalers: Scalers,
    times: activation::CooldownTimes,
    /// The last poll's measurement of each trigger that has `useCachedMetrics`.
    cache: Vec<Option<Measurement>>,
    cron_memos: Vec<cron::Memo>,
    findings: Vec<TriggerResult>,
    composite: Option<Answer>,
}

impl Keda {
    pub(crate) fn created_at(created: Time) -> Self {
        Self { times: activation::CooldownTimes { created, last_active: None }, ..Self::default() }
    }

    /// Restarts the scale loop. `with_new_hpa` is true at creation and on unpausing, and false for
    /// a change of spec. Failure counts and the last active time are kept.
    pub(crate) fn restart(&mut self, spec: &Spec, with_new_hpa: bool) {
        let triggers = spec.triggers.len();
        self.status.fit(spec);
        self.scalers =
            if with_new_hpa { Scalers::WithCopy(self.status.clone()) } else { Scalers::Unbuilt };
        self.cache = vec![None; triggers];
        self.cron_memos = vec![cron::Memo::default(); triggers];
        self.findings =
            vec![TriggerResult { reply: None, answer: Answer::NoMetric, failures: 0 }; triggers];
        self.composite = None;
    }

    /// The ScaledObject's Fallback condition.
    pub(crate) fn is_falling_back(&self) -> bool {
        self.status.condition()
    }

    /// The latest read of each of the spec's triggers.
    pub(crate) fn findings(&self) -> &[TriggerResult] {
        &self.findings
    }

    /// The latest result of `scalingModifiers`.
    pub(crate) fn composite(&self) -> Option<Answer> {
        self.composite
    }

    #[inline(always)]
    pub(crate) fn poll(&mut self, inputs: Inputs, backends: &mut impl Backends) -> Decision {
        let Inputs { spec, now, replicas, .. } = inputs;
        if self.must_build(spec) && !self.build(spec, backends) {
            let found = Activity { active: false, error: true };
            return Decision {
                from: replicas.desired,
                to: replicas.desired,
                reason: Reason::Unbuilt,
                found,
            };
        }
        let found = self.read_for_poll(inputs, backends);
        let (to, reason) = activation::decide(spec, now, replicas.desired, found, &mut self.times);
        if reason == Reason::FallbackAtOnce {
            self.status.set_condition(true);
        }
        Decision { from: replicas.desired, to, reason, found }
    }

    /// Answers the HPA for one trigger's metric. Under `scalingModifiers` there is only the
    /// composite metric, and `trigger` is ignored.
    #[inline(always)]
    pub(crate) fn query(
        &mut self,
        inputs: Inputs,
        trigger: usize,
        backends: &mut impl Backends,
    ) -> Answer {
        let spec = inputs.spec;
        if self.must_build(spec) {
            if !self.build(spec, backends) {
                return self.composite.unwrap_or(self.findings[trigger].answer);
            }
            self.scalers = Scalers::WithCopy(self.status.clone());
        }
        let asked = spec.triggers_behind(trigger);
        for trigger in asked.clone() {
            self.read_for_query(inputs, trigger, backends);
        }
        self.composite = spec
            .modifiers
            .as_ref()
            .map(|modifiers| modifiers.combine(spec, &self.findings, self.status_for_queries()));
        if self.findings[asked].iter().any(|finding| finding.answer == Answer::Failed) {
            self.scalers = Scalers::Unbuilt;
            self.cache.fill(None);
        }
        self.composite.unwrap_or_else(|| self.findings[trigger].answer)
    }

    #[inline]
    fn must_build(&self, spec: &Spec) -> bool {
        !spec.version.keeps_scalers() || matches!(self.scalers, Scalers::Unbuilt)
    }

    /// Builds the scalers. A failure is not counted, so it can keep a fallback from ever starting.
    fn build(&mut self, spec: &Spec, backends: &mut impl Backends) -> bool {
        let Err(error) = backends.connect() else { return true };
        for (trigger, finding) in self.findings.iter_mut().enumerate() {
            let is_own = trigger == error.trigger;
            *finding = TriggerResult {
                reply: Some(Reply::Error),
                answer: Answer::Unbuilt(if is_own {
                    error.obstacle
                } else {
                    Obstacle::OtherTrigger
                }),
                failures: self.status.failures(trigger),
            };
        }
        self.composite = spec.modifiers.as_ref().map(|_| Answer::Unbuilt(Obstacle::OtherTrigger));
        false
    }

    #[inline(always)]
    fn read_for_poll(&mut self, inputs: Inputs, backends: &mut impl Backends) -> Activity {
        let Inputs { spec, replicas, .. } = inputs;
        let mut found = Activity::default();
        for (index, trigger) in spec.triggers.iter().enumerate() {
            let (reply, measurement) = self.measure(inputs, index, backends);
            let answer = if spec.version.polls_count_failures() {
                self.status.record(spec, index, measurement, replicas)
            } else {
                Answer::without_fallback(measurement)
            };
            // A trigger in fallback is active and no error, even for a fallback of 0.
            found.active |= matches!(answer, Answer::Faked { .. })
                || matches!(measurement, Measurement::Value { active: true, .. });
            found.error |= answer == Answer::Failed;
            self.cache[index] = (trigger.cached && measurement != Measurement::Unlisted)
                .then(|| answer.as_cached());
            self.findings[index] =
                TriggerResult { reply: Some(reply), answer, failures: self.status.failures(index) };
        }
        if found.error {
            self.scalers = Scalers::Unbuilt;
        } else if matches!(self.scalers, Scalers::Unbuilt) {
            self.scalers = Scalers::BuiltByPoll;
        }
        if let Some(modifiers) = &spec.modifiers {
            let composite = modifiers.combine(spec, &self.findings, &self.status);
            found.active = !found.error
                && composite
                    .value()
                    .is_some_and(|value| value.approximate() > modifiers.activation);
            self.composite = Some(composite);
        }
        found.active |= spec.triggers.is_empty()
            || (spec.has_resource_trigger && spec.version.resource_triggers_are_active())
            || spec.annotations.force_activation;
        found
    }

    #[inline(always)]
    fn read_for_query(&mut self, inputs: Inputs, trigger: usize, backends: &mut impl Backends) {
        let Inputs { spec, replicas, .. } = inputs;
        let (reply, measurement) = match self.cache[trigger] {
            Some(cached) => (None, cached),
            None => {
                let (reply, measurement) = self.measure(inputs, trigger, backends);
                (Some(reply), measurement)
            }
        };
        let answer = match &mut self.scalers {
            Scalers::WithCopy(copy) => {
                self.status.record_through(copy, spec, trigger, measurement, replicas)
            }
            _ => self.status.record(spec, trigger, measurement, replicas),
        };
        self.findings[trigger] =
            TriggerResult { reply, answer, failures: self.status_for_queries().failures(trigger) };
    }

    #[inline(always)]
    fn measure(
        &mut self,
        inputs: Inputs,
        trigger: usize,
        backends: &mut impl Backends,
    ) -> (Reply, Measurement) {
        let Inputs { spec, now, start, .. } = inputs;
        spec.triggers[trigger].scaler.measure(
            spec.version,
            || now.on_wall_clock(start),
            &mut self.cron_memos[trigger],
            #[inline(always)]
            |attempt| backends.query(trigger, attempt),
        )
    }

    fn status_for_queries(&self) -> &Health {
        match &self.scalers {
            Scalers::WithCopy(copy) => copy,
            _ => &self.status,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{Milli, Span};
    use crate::control::hpa::Target;

    const TEN_EACH: Target = Target::AverageValue(Milli(10_000));

    /// A backend that always gives this reply.
    impl Backends for Reply {
        fn connect(&mut self) -> Result<(), BuildError> {
            Ok(())
        }

        fn query(&mut self, _: usize, _: u32) -> Reply {
            *self
        }
    }

    fn plain() -> Spec {
        let scaler = Scaler::Backend(Backend {
            activation: Activation::Above(0.0),
            on_empty: OnEmpty::NoMetric,
            zero_is_empty: false,
            ceiling: f64::INFINITY,
            lists_metrics: false,
            connects: Connects::AtEachQuery,
            partitioning: None,
        });
        Spec {
            version: Version::LATEST,
            polling_interval: Span::from_seconds(30),
            cooldown: Span::from_seconds(300),
            initial_cooldown: Span::ZERO,
            min: 0,
            idle: None,
            triggers: vec![Trigger { scaler, target: TEN_EACH, cached: false }],
            has_resource_trigger: false,
            modifiers: None,
            fallback: None,
            annotations: Annotations::default(),
        }
    }

    /// Modifiers with a formula over the trigger `a`, whose result is active above 5.
    fn formula(text: &str, target: Target) -> Option<Modifiers> {
        let formula = Formula::compile(text, vec![Some("a".into())]).unwrap();
        Some(Modifiers { formula: Some(formula), target, activation: 5.0 })
    }

    fn six_at_the_first_failure(behavior: FallbackBehavior) -> Option<Fallback> {
        Some(Fallback { threshold: Some(0), replicas: 6, behavior })
    }

    /// A ScaledObject at the instant of its creation, which is 100 s into the run.
    fn created(spec: &Spec, count: u32) -> (Keda, Inputs<'_>) {
        let now = Time::after(Span::from_seconds(100));
        let mut keda = Keda::created_at(now);
        keda.restart(spec, true);
        let replicas = Replicas { desired: count, pods: count, ready: count, pending: 0 };
        (keda, Inputs { spec, now, start: Timestamp::UNIX_EPOCH, replicas })
    }

    fn first_poll(spec: &Spec, count: u32, value: f64) -> (u32, Reason) {
        let (mut keda, inputs) = created(spec, count);
        let decision = keda.poll(inputs, &mut Reply::Value(value));
        (decision.to, decision.reason)
    }

    #[test]
    fn with_an_idle_count_anything_below_the_minimum_is_activated() {
        let spec = Spec { min: 3, idle: Some(0), ..plain() };
        assert_eq!(first_poll(&spec, 2, 1.0), (3, Reason::Wake));
        assert_eq!(first_poll(&spec, 3, 1.0), (3, Reason::Active));
    }

    #[test]
    fn an_inactive_workload_is_raised_to_its_minimum() {
        let spec = Spec { min: 3, ..plain() };
        assert_eq!(first_poll(&spec, 2, 0.0), (3, Reason::BelowMinimum));
        assert_eq!(first_poll(&spec, 3, 0.0), (3, Reason::Inactive));
    }

    #[test]
    fn an_idle_workload_is_not_deactivated_again() {
        for spec in [plain(), Spec { min: 3, idle: Some(0), ..plain() }] {
            assert_eq!(first_poll(&spec, 0, 0.0), (0, Reason::Inactive));
        }
    }

    #[test]
    fn the_initial_cooldown_runs_from_the_creation() {
        let spec = Spec { initial_cooldown: Span::from_seconds(60), ..plain() };
        let until = Time::after(Span::from_seconds(160));
        assert_eq!(first_poll(&spec, 2, 0.0), (2, Reason::CoolingDown { until, is_initial: true }));
    }

    #[test]
    fn a_formula_must_pass_its_activation_target_and_not_only_meet_it() {
        let spec = Spec { modifiers: formula("a", TEN_EACH), ..plain() };
        assert_eq!([5.0, 5.5].map(|value| first_poll(&spec, 0, value).0), [0, 1]);
    }

    #[test]
    fn a_formula_that_divides_by_zero_asks_for_no_pods() {
        let spec = Spec { modifiers: formula("10 / a", TEN_EACH), ..plain() };
        let (mut keda, inputs) = created(&spec, 3);
        keda.query(inputs, 0, &mut Reply::Value(0.0));
        assert_eq!(keda.composite(), Some(Answer::Value(Milli::ZERO)));
    }

    #[test]
    fn a_query_makes_a_trigger_nil_by_its_own_copy_of_the_count() {
        let fallback = six_at_the_first_failure(FallbackBehavior::ScalingModifiers);
        let spec = Spec { modifiers: formula("a ?? 7", TEN_EACH), fallback, ..plain() };
        let (mut keda, inputs) = created(&spec, 3);
        keda.query(inputs, 0, &mut Reply::Value(2.0));
        keda.poll(inputs, &mut Reply::Error);
        // The success changes nothing in the copy, so the poll's failure stays in the status.
        assert_eq!(keda.query(inputs, 0, &mut Reply::Value(2.0)), Answer::Value(Milli(2_000)));
        assert_eq!(keda.query(inputs, 0, &mut Reply::Error), Answer::Value(Milli(7_000)));
    }

    #[test]
    fn a_formula_with_a_value_target_falls_back_differently_by_version() {
        let answers = [16, 17, 18].map(|minor| {
            let spec = Spec {
                version: Version(minor),
                modifiers: formula("a", Target::Value(Milli(10_000))),
                fallback: six_at_the_first_failure(FallbackBehavior::Static),
                ..plain()
            };
            let (mut keda, inputs) = created(&spec, 3);
            keda.query(inputs, 0, &mut Reply::Error).value()
        });
        // 2.16 goes by the trigger's type, 2.17 takes no Value, and 2.18 divides by the ready pods.
        assert_eq!(answers, [Some(Milli(60_000)), None, Some(Milli(20_000))]);
    }

    #[test]
    fn before_2_14_the_faked_values_under_a_formula_are_added_up() {
        let answers = [13, 14].map(|minor| {
            let spec = Spec {
                version: Version(minor),
                triggers: [plain().triggers, plain().triggers].concat(),
                modifiers: formula("a", TEN_EACH),
                fallback: six_at_the_first_failure(FallbackBehavior::Static),
                ..plain()
            };
            let (mut keda, inputs) = created(&spec, 3);
            keda.query(inputs, 0, &mut Reply::Error).value()
        });
        assert_eq!(answers, [Some(Milli(120_000)), Some(Milli(60_000))]);
    }

    #[test]
    fn only_in_2_4_does_a_cpu_trigger_activate_a_workload_whose_other_trigger_is_idle() {
        let counts = [4, 12].map(|minor| {
            let spec = Spec { version: Version(minor), has_resource_trigger: true, ..plain() };
            first_poll(&spec, 0, 0.0).0
        });
        assert_eq!(counts, [1, 0]);
    }

    #[test]
    fn a_cached_success_without_a_metric_is_no_failure() {
        let mut spec = plain();
        spec.triggers[0].cached = true;
        let (mut keda, inputs) = created(&spec, 3);
        keda.poll(inputs, &mut Reply::Empty);
        assert_eq!(keda.query(inputs, 0, &mut Reply::Value(2.0)), Answer::NoMetric);
    }
}
