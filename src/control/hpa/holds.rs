//! The windows and policies that kept a sync from the count that it wanted, and when they let go.

use super::spec::{Policy, Rules, Settings, Spec};
use super::{Decision, Hpa, Reason};
use crate::base::Time;

#[derive(Clone, Debug, Default)]
pub(crate) struct Holds {
    pub(crate) window: Option<WindowHold>,
    /// The allowance of each policy in the step's direction, if the policies limited the step.
    pub(crate) allowances: Vec<Allowance>,
    /// The time at which the policies first allow another step.
    pub(crate) policies_until: Option<Time>,
}

/// The last recommendation that keeps a stabilization window from moving on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WindowHold {
    pub(crate) replicas: u32,
    /// The count at which the window holds the workload.
    pub(crate) keeps: u32,
    pub(crate) since: Time,
    pub(crate) until: Time,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Allowance {
    /// The count at the start of the policy's period.
    pub(crate) base: i64,
    pub(crate) reach: i64,
}

impl Hpa {
    /// Finds what held `decision` back. Call it straight after the sync that gave the decision.
    pub(crate) fn holds(
        &self,
        spec: &Spec,
        settings: &Settings,
        now: Time,
        decision: Decision,
    ) -> Holds {
        let Some(wanted) = decision.wanted else { return Holds::default() };
        let behavior = spec.behavior.as_ref();
        // Without `behavior`, the window's peak may exceed the maximum; it then holds the maximum.
        let kept = if wanted.replicas < spec.max {
            wanted.stabilized.min(spec.max)
        } else {
            wanted.stabilized
        };
        let holds_up = kept > wanted.replicas;
        let length = behavior.map_or(settings.downscale_stabilization, |behavior| {
            if holds_up { behavior.down.window } else { behavior.up.window }
        });
        let holder = || {
            self.recommendations
                .newest(|count| if holds_up { count >= kept } else { count <= kept })
        };
        let window = (kept != wanted.replicas).then(holder).flatten();
        let mut holds = Holds {
            window: window.map(|(since, replicas)| WindowHold {
                replicas,
                keeps: kept,
                since,
                until: since + length,
            }),
            ..Holds::default()
        };
        if let Some(behavior) = behavior.filter(|_| decision.reason == Reason::Policy) {
            let is_up = kept > decision.from;
            let rules = if is_up { &behavior.up } else { &behavior.down };
            self.add_policies(&mut holds, rules, is_up, now, decision.to);
        }
        holds
    }

    fn add_policies(&self, holds: &mut Holds, rules: &Rules, is_up: bool, now: Time, count: u32) {
        let reach = |time| match is_up {
            true => self.limiter.highest(rules, time, count),
            false => self.limiter.lowest(rules, time, count),
        };
        let allowances = rules.policies.iter().map(|Policy { step, period }| {
            let base = self.limiter.count_before(*period, now, count);
            Allowance {
                base,
                reach: if is_up { step.up_from(base) } else { step.down_from(base).max(0) },
            }
        });
        holds.allowances = allowances.collect();
        let expiries = self
            .limiter
            .event_times()
            .flat_map(|time| rules.policies.iter().map(move |policy| time + policy.period));
        holds.policies_until = expiries.filter(|time| *time > now && reach(*time) != count).min();
    }
}
