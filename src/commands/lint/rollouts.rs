//! Strategies and grace periods that go badly with the autoscaler. Only written ones are reported,
//! since nearly every workload has the defaults.

use super::Notes;
use super::subject::LintedAutoscaler;
use crate::base::Span;
use crate::control::WorkloadKind;
use crate::control::hpa::{Settings, Target, Tolerance};
use crate::control::rollout::{Allowances, Amount, Strategy, Update};
use crate::diagnostic::{Fix, NewValue, Warning, WarningKind, counted, fixes, percent, spoken};
use crate::manifest::{
    DEFAULT_GRACE_PERIOD, Metric, Object, Origin, StrategyFixes, read_strategy, reads_a_queue,
};

/// The scale-down window below which a pod may well take longer to start.
const SHORT_WINDOW: Span = Span::from_seconds(60);

struct Check<'a> {
    subject: &'a LintedAutoscaler<'a>,
    workload: &'a Object,
    strategy: Strategy,
    fixes: StrategyFixes<'a>,
    tolerance: Tolerance,
}

pub(super) fn check(subject: &LintedAutoscaler, notes: &mut Notes) {
    let (autoscaler, Some((workload, _))) = (&subject.autoscaler, &subject.workload) else {
        return;
    };
    notes.0.extend(short_grace_period(subject, workload));
    let spec = workload.root().untracked().get("spec");
    let strategy = spec.and_then(|spec| read_strategy(&spec, WorkloadKind::Deployment));
    let scales = subject.is_whole && autoscaler.min < autoscaler.max && !autoscaler.has_formula();
    let is_deployment = workload.is_workload() && workload.kind == "Deployment";
    let Some(strategy) = strategy.ok().filter(|_| scales && is_deployment) else { return };
    let (address, usual) = (workload.address(), Settings::default().tolerance);
    let written = autoscaler.behavior.as_ref().map(|it| (it.down.tolerance, it.up.tolerance));
    let (down, up) = written.unwrap_or_default();
    let check = Check {
        subject,
        workload,
        strategy,
        fixes: StrategyFixes { address: Some(&address), update: strategy.update },
        tolerance: Tolerance { down: down.unwrap_or(usual), up: up.unwrap_or(usual) },
    };
    let is_total = |it: &&Metric| matches!(it.origin, Origin::Total | Origin::Trigger { .. });
    let totals = || autoscaler.metrics.iter().filter(is_total);
    if let Some(value) = totals().find(|metric| matches!(metric.target, Target::Value(_))) {
        notes.0.extend(check.shrinks(value).into_iter().chain(check.overshoots(value)));
    }
    let average = totals().find(|metric| matches!(metric.target, Target::AverageValue(_)));
    notes.0.extend(average.and_then(|metric| check.ratchets(metric)));
    let first = autoscaler.metrics.first().filter(|_| totals().next().is_none());
    notes.0.extend(first.and_then(|metric| check.hides_load(metric)));
}

impl Check<'_> {
    fn hides_load(&self, metric: &Metric) -> Option<Warning> {
        let Update::Rolling(Allowances { surge: Amount::Percent(surge @ 50..), .. }) =
            self.strategy.update
        else {
            return None;
        };
        let needed = (1.0 + f64::from(surge) / 100.0) * (1.0 + self.tolerance.up) - 1.0;
        let message = format!(
            "{} has a `maxSurge` of {surge}%, and the HPA counts starting pods as idle. While they start, the load must be {} over the target before the count rises.",
            self.workload.title(),
            percent(needed)
        );
        let fix =
            self.fixes.usual_surge().or_else("also scale on a total, such as the rate of requests");
        Some(
            Warning::new(WarningKind::RolloutHidesLoad, &metric.location, message, fix)
                .note_if(true),
        )
    }

    fn ratchets(&self, metric: &Metric) -> Option<Warning> {
        let Update::Rolling(Allowances { surge, .. }) = self.strategy.update else { return None };
        // The surge's share only falls as the count grows, so the last count that can rise decides.
        let count = self.subject.autoscaler.max - 1;
        let (added, pods) = (surge.rounded_up(count), f64::from(count));
        let is_tolerated =
            added > 0 && pods >= (1.0 - self.tolerance.down) * (pods + f64::from(added));
        let message = format!(
            "{} has a `maxSurge` of {surge}, which at {} is within the HPA's tolerance. An AverageValue target then proposes the pods that exist, so a rollout at a steady load raises the count, and it stays up.",
            self.workload.title(),
            counted(count, "pod")
        );
        let fix = self.fixes.no_surge();
        is_tolerated
            .then(|| Warning::new(WarningKind::RolloutRaisesCount, &metric.location, message, fix))
    }

    fn overshoots(&self, metric: &Metric) -> Option<Warning> {
        let Strategy { update, min_ready } = self.strategy;
        let message = format!(
            "{} keeps old pods for {} after new ones are ready, and a Value target multiplies them all. In a rollout, any scale-up overshoots by the surge.",
            self.workload.title(),
            spoken(min_ready.seconds())
        );
        let fix = self.fixes.no_min_ready().or_else(self.fixes.no_surge());
        (min_ready > Span::ZERO && update.surge(self.subject.autoscaler.max) > 0)
            .then(|| Warning::new(WarningKind::RolloutRaisesCount, &metric.location, message, fix))
    }

    fn shrinks(&self, metric: &Metric) -> Option<Warning> {
        let (autoscaler, is_keda) =
            (&self.subject.autoscaler, self.subject.autoscaler.keda.is_some());
        let window =
            Some(autoscaler.behavior.as_ref()?.down.window).filter(|it| *it < SHORT_WINDOW)?;
        let (takes, outcome) = match self.strategy.update {
            Update::Recreate => ("all", "falls to the minimum"),
            Update::Rolling(it) if it.unavailable(autoscaler.max) > 0 => {
                ("some", "can fall in an overload")
            }
            _ => return None,
        };
        let message = format!(
            "A rollout of {} takes {takes} of its ready pods away, and a Value target multiplies only those that are left. If a pod takes longer to start than the scale-down window of {}, the count {outcome}.",
            self.workload.title(),
            spoken(window.seconds())
        );
        let behavior = fixes::behavior(is_keda);
        let path = format!("{behavior}.scaleDown.stabilizationWindowSeconds");
        let words = "make the scale-down window longer than the start-up time";
        let fix = self.fixes.keep_every_pod().or(words, path.as_str(), NewValue::Higher);
        let warning = Warning::new(WarningKind::ShrinksInOverload, &metric.location, message, fix);
        Some(warning.note_if(self.strategy.update != Update::Recreate))
    }
}

fn short_grace_period(subject: &LintedAutoscaler, workload: &Object) -> Option<Warning> {
    let (field, grace) = (workload.grace_period_field().ok()?, workload.grace_period().ok()?);
    let queue = subject.autoscaler.metrics.iter().find(|it| reads_a_queue(it, subject.object))?;
    let message = format!(
        "`{}` reads a queue, and {} has a grace period of only {}. A scale-down deletes pods whether or not they are busy, so it kills any task with longer to go.",
        queue.label(),
        workload.title(),
        spoken(grace.seconds())
    );
    let words = "make `terminationGracePeriodSeconds` outlast the longest task";
    let fix = Fix::in_scenario(
        words,
        &format!("{}/{}", workload.address(), field.path()),
        NewValue::Higher,
    );
    let warning = Warning::new(WarningKind::GraceCutsWork, &queue.location, message, fix);
    (grace < DEFAULT_GRACE_PERIOD).then(|| warning.note_if(true))
}
