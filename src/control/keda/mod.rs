//! KEDA's handling of one ScaledObject (`pkg/scaling/scale_handler.go`).
//!
//! Triggers are read on two clocks: by KEDA's own poll, which scales to and from zero, and for
//! each query of the HPA that KEDA made, which does the rest.

mod activation;
mod cron;
mod fallback;
mod formula;
pub(crate) mod jobs;
mod openstack;
mod scaler;
mod spec;
mod version;

use jiff::Timestamp;

pub(crate) use activation::{Activity, Reason};
pub(crate) use cron::{Schedule, Window};
pub(crate) use fallback::Answer;
use fallback::Health;
pub(crate) use formula::Formula;
pub(crate) use openstack::{Aggregation, MeasuresQuery};
use scaler::Measurement;
pub(crate) use scaler::{Backends, Reply};
pub(crate) use spec::{
    Activation, Annotations, Backend, Fallback, FallbackBehavior, Modifiers, OnEmpty, Partitioning,
    Scaler, Spec, Trigger,
};
pub(crate) use version::Version;

use super::Replicas;
use crate::units::Time;

/// What one poll or query is given.
#[derive(Clone, Copy)]
pub(crate) struct Situation<'a> {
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

/// One trigger at its latest read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Finding {
    /// Absent when the answer came from the last poll's cache.
    pub(crate) reply: Option<Reply>,
    pub(crate) answer: Answer,
    /// Failures in a row, as the reader counted them.
    pub(crate) failures: u32,
}

/// Who built the cached scalers, which decides the status that the HPA's queries work on.
#[derive(Clone, Debug, Default)]
enum Scalers {
    /// An error has dropped them, and the next poll or query builds them.
    #[default]
    Unbuilt,
    BuiltByPoll,
    /// Built by the reconciler or a query, with the status as it stood then.
    WithCopy(Health),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Keda {
    status: Health,
    scalers: Scalers,
    stamps: activation::Stamps,
    /// What the last poll left for triggers with `useCachedMetrics`.
    cache: Vec<Option<Measurement>>,
    cron_memos: Vec<cron::Memo>,
    findings: Vec<Finding>,
    composite: Option<Answer>,
}

impl Keda {
    pub(crate) fn created_at(created: Time) -> Self {
        Self { stamps: activation::Stamps { created, last_active: None }, ..Self::default() }
    }

    /// Starts the scale loop anew. `with_new_hpa` is true at creation and on unpausing, and false
    /// for a change of spec. Failure counts and the time last active are kept.
    pub(crate) fn restart(&mut self, spec: &Spec, with_new_hpa: bool) {
        let triggers = spec.triggers.len();
        self.status.fit(spec);
        self.scalers =
            if with_new_hpa { Scalers::WithCopy(self.status.clone()) } else { Scalers::Unbuilt };
        self.cache = vec![None; triggers];
        self.cron_memos = vec![cron::Memo::default(); triggers];
        self.findings =
            vec![Finding { reply: None, answer: Answer::NoMetric, failures: 0 }; triggers];
        self.composite = None;
    }

    /// The ScaledObject's Fallback condition.
    pub(crate) fn is_falling_back(&self) -> bool {
        self.status.condition()
    }

    /// One for each of the spec's triggers.
    pub(crate) fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The latest result of `scalingModifiers`.
    pub(crate) fn composite(&self) -> Option<Answer> {
        self.composite
    }

    pub(crate) fn poll(&mut self, situation: Situation, backends: &mut impl Backends) -> Decision {
        let Situation { spec, now, replicas, .. } = situation;
        if self.must_build(spec) && !self.build(backends) {
            let found = Activity { active: false, error: true };
            return Decision {
                from: replicas.desired,
                to: replicas.desired,
                reason: Reason::Unbuilt,
                found,
            };
        }
        let found = self.read_for_poll(situation, backends);
        let (to, reason) = activation::decide(spec, now, replicas.desired, found, &mut self.stamps);
        if reason == Reason::FallbackAtOnce {
            self.status.set_condition(true);
        }
        Decision { from: replicas.desired, to, reason, found }
    }

    /// Answers the HPA for one trigger's metric. Under `scalingModifiers` there is only the
    /// composite metric, and `trigger` is ignored.
    pub(crate) fn query(
        &mut self,
        situation: Situation,
        trigger: usize,
        backends: &mut impl Backends,
    ) -> Answer {
        let spec = situation.spec;
        if self.must_build(spec) {
            if !self.build(backends) {
                return Answer::Unbuilt;
            }
            self.scalers = Scalers::WithCopy(self.status.clone());
        }
        let asked =
            if spec.modifiers.is_some() { 0..spec.triggers.len() } else { trigger..trigger + 1 };
        for trigger in asked.clone() {
            self.read_for_query(situation, trigger, backends);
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

    /// A failure here is not counted, so it can keep a fallback from ever starting.
    fn build(&mut self, backends: &mut impl Backends) -> bool {
        let is_built = backends.connect();
        if !is_built {
            for (trigger, finding) in self.findings.iter_mut().enumerate() {
                *finding = Finding {
                    reply: Some(Reply::Error),
                    answer: Answer::Unbuilt,
                    failures: self.status.failures(trigger),
                };
            }
            self.composite = self.composite.map(|_| Answer::Unbuilt);
        }
        is_built
    }

    fn read_for_poll(&mut self, situation: Situation, backends: &mut impl Backends) -> Activity {
        let Situation { spec, replicas, .. } = situation;
        let mut found = Activity::default();
        for (index, trigger) in spec.triggers.iter().enumerate() {
            let (reply, measurement) = self.measure(situation, index, backends);
            let answer = if spec.version.polls_count_failures() {
                self.status.judge(spec, index, measurement, replicas)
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
                Finding { reply: Some(reply), answer, failures: self.status.failures(index) };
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

    #[inline]
    fn read_for_query(
        &mut self,
        situation: Situation,
        trigger: usize,
        backends: &mut impl Backends,
    ) {
        let Situation { spec, replicas, .. } = situation;
        let (reply, measurement) = match self.cache[trigger] {
            Some(cached) => (None, cached),
            None => {
                let (reply, measurement) = self.measure(situation, trigger, backends);
                (Some(reply), measurement)
            }
        };
        let answer = match &mut self.scalers {
            Scalers::WithCopy(copy) => {
                self.status.judge_through(copy, spec, trigger, measurement, replicas)
            }
            _ => self.status.judge(spec, trigger, measurement, replicas),
        };
        self.findings[trigger] =
            Finding { reply, answer, failures: self.status_for_queries().failures(trigger) };
    }

    #[inline]
    fn measure(
        &mut self,
        situation: Situation,
        trigger: usize,
        backends: &mut impl Backends,
    ) -> (Reply, Measurement) {
        let Situation { spec, now, start, .. } = situation;
        let query = |attempt| backends.query(trigger, attempt);
        spec.triggers[trigger].scaler.measure(
            spec.version,
            || now.on_wall_clock(start),
            &mut self.cron_memos[trigger],
            query,
        )
    }

    fn status_for_queries(&self) -> &Health {
        match &self.scalers {
            Scalers::WithCopy(copy) => copy,
            _ => &self.status,
        }
    }
}
