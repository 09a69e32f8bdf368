//! Expectations that can't fail, because no value that their sides can take would break them.

use std::cmp::Ordering;

use crate::base::{Named, WorkloadId};
use crate::diagnostic::{Fix, NewValue, Result, Warning, WarningKind, spoken};
use crate::document::Field;
use crate::model::serving::FlowSeries;
use crate::plan::{
    ExpectationSpec, Form, GroupSeries, Operand, Plan, Score, SeriesRef, ServingScore, Unit,
    WorkloadScore, WorkloadSeries,
};

/// The bound that keeps a series or a score from rising further. None of them is ever negative.
#[derive(Clone, Copy)]
enum Cap {
    None,
    Share,
    Flag,
    /// The scored part of the run.
    Duration,
    /// The timeout of this workload's queue.
    Timeout(WorkloadId),
    /// A queue with no timeout drops nothing.
    NoTimeout(WorkloadId),
    /// A queue with a timeout of 0 holds nothing.
    NoWaiting(WorkloadId),
    NoPrice,
    NoNodes(WorkloadId),
    /// The autoscaler's maximum, which a change of the manifests could raise.
    Maximum(u32),
}

/// Warns of each expectation that can't fail, and marks it as such.
pub(super) fn mark(plan: &mut Plan, expect: &Field, warnings: &mut Vec<Warning>) -> Result<()> {
    for (index, item) in expect.items()?.iter().enumerate() {
        let spec = &plan.expectations[index];
        let Some((name, cap)) = guarantee(plan, spec) else { continue };
        let field = item.get(spec.form.name())?;
        let (reason, fix) = match cap {
            _ if spec.sides[0].1 == spec.sides[1].1 => {
                ("both sides are the same".to_owned(), "compare it with a limit".into())
            }
            Cap::Share => {
                (format!("`{name}` is a share, from 0 to 1"), as_percentage(spec, &field)?)
            }
            cap => cap.reason_and_fix(plan, name),
        };
        let can_fail = matches!(cap, Cap::Maximum(_));
        let is_all = |(_, side): &(String, Operand)| *side == Operand::Number(1.0);
        let unless = match cap {
            Cap::Maximum(_) => " under any load",
            Cap::Share if name.ends_with("droppedShare") && spec.sides.iter().any(is_all) => {
                " while any work is served"
            }
            _ => "",
        };
        let message = format!("`{}` can't fail{unless}: {reason}.", field.text()?.trim());
        let warning = field.warning(WarningKind::ExpectationCannotFail, message, fix);
        warnings.push(warning.note_if(can_fail));
        plan.expectations[index].can_fail = can_fail;
    }
    Ok(())
}

/// The side and the cap that make the comparison always come out as is expected, if any do.
fn guarantee<'a>(plan: &Plan, spec: &'a ExpectationSpec) -> Option<(&'a str, Cap)> {
    let wanted = if spec.form == Form::Never { spec.relation.negated() } else { spec.relation };
    let operands = spec.sides.each_ref().map(|(_, operand)| *operand);
    let holds_under = |caps: [Cap; 2]| {
        let [(low, high), (other_low, other_high)] = [0, 1].map(|side| match operands[side] {
            Operand::Number(number) => (number, number),
            Operand::Series(SeriesRef::Signal(_) | SeriesRef::Average(..)) => {
                (f64::NEG_INFINITY, f64::INFINITY)
            }
            // Only a workload that never runs drops all its work, so `< 1` is a slip for `< 1%`.
            Operand::Score(Score::Serving(_, ServingScore::DroppedShare))
                if matches!(caps[side], Cap::Share) =>
            {
                (0.0, 1.0_f64.next_down())
            }
            _ => (0.0, caps[side].value(plan)),
        });
        let differ = operands[0] != operands[1];
        let orderings = [
            (Ordering::Less, differ && low < other_high),
            (Ordering::Equal, low <= other_high && other_low <= high),
            (Ordering::Greater, differ && high > other_low),
        ];
        orderings.into_iter().all(|(ordering, happens)| !happens || wanted.admits(ordering))
    };
    let [left, right] = operands.map(|operand| Cap::of(plan, operand));
    let named = usize::from(matches!(operands[0], Operand::Number(_)));
    let tried = [
        (named, [Cap::None; 2]),
        (0, [left, Cap::None]),
        (1, [Cap::None, right]),
        (0, [left, right]),
    ];
    let (side, caps) = tried.into_iter().find(|(_, caps)| holds_under(*caps))?;
    Some((&spec.sides[side].0, caps[side]))
}

/// The fix for a limit on a share, which from 1 to 100 was most likely meant as a percentage.
fn as_percentage(spec: &ExpectationSpec, field: &Field) -> Result<Fix> {
    let is_percentage = |(text, operand): &&(String, Operand)| {
        matches!(operand, Operand::Number(1.0..100.0)) && !text.ends_with('%')
    };
    let text = field.text()?.trim();
    let meant = match spec.sides.each_ref().map(|side| is_percentage(&side)) {
        [_, true] => format!("{text}%"),
        [true, _] => text.replacen(&spec.sides[0].0, &format!("{}%", spec.sides[0].0), 1),
        _ => return Ok("give a limit below 100%".into()),
    };
    Ok(Fix::in_scenario(format!("for a percentage, write `{meant}`"), field.path(), meant))
}

impl Cap {
    fn of(plan: &Plan, operand: Operand) -> Self {
        use FlowSeries::{Backlog, Drops, Wait};
        use Operand::Series;
        use ServingScore::{Dropped, DroppedShare};
        use WorkloadSeries::{Desired, Fallback, Pending, Pods, Ready, Rolling};
        let timeout = |id: WorkloadId| plan.workloads[id].longest_wait();
        match operand {
            Operand::Score(Score::Cost) if !plan.has_prices() => Self::NoPrice,
            Operand::Score(Score::NodeCost(id, _)) if !plan.groups[id].has_price() => Self::NoPrice,
            Series(SeriesRef::Flow(id, Drops))
            | Operand::Score(Score::Serving(id, Dropped | DroppedShare))
                if !plan.workloads[id].can_drop() =>
            {
                Self::NoTimeout(id)
            }
            Series(SeriesRef::Flow(id, Wait | Backlog))
            | Operand::Score(Score::Serving(id, ServingScore::Wait(_)))
                if timeout(id) == 0.0 =>
            {
                Self::NoWaiting(id)
            }
            Series(SeriesRef::Flow(id, Wait))
            | Operand::Score(Score::Serving(id, ServingScore::Wait(_))) => Self::Timeout(id),
            Series(SeriesRef::Workload(id, _, Pending))
            | Operand::Score(Score::Workload(
                id,
                _,
                WorkloadScore::TimePending | WorkloadScore::Evictions,
            )) if plan.workloads[id].groups.is_empty() => Self::NoNodes(id),
            // A rollout's surge comes on top of the maximum.
            Series(SeriesRef::Workload(id, _, Ready | Pods))
                if plan.workloads[id].lifecycle.rolls_out() =>
            {
                Self::None
            }
            // A request that began in the warm-up can take longer than the scored part of the run.
            Operand::Score(Score::Serving(_, ServingScore::Latency(_))) => Self::None,
            Series(series) if series.is_latency() => Self::None,
            Series(SeriesRef::Workload(id, _, Desired | Ready | Pods)) => {
                most_pods(plan, id).map_or(Self::None, Self::Maximum)
            }
            Series(
                SeriesRef::Workload(_, _, Fallback | Rolling)
                | SeriesRef::Group(_, _, GroupSeries::Locked)
                | SeriesRef::Placed(..),
            ) => Self::Flag,
            _ => match operand.unit() {
                Some(Unit::Share) => Self::Share,
                Some(Unit::Seconds) => Self::Duration,
                Some(Unit::Other) | None => Self::None,
            },
        }
    }

    fn value(self, plan: &Plan) -> f64 {
        match self {
            Self::None => f64::INFINITY,
            Self::Share | Self::Flag => 1.0,
            Self::Duration => (plan.end - plan.warm).seconds(),
            Self::Timeout(id) => plan.workloads[id].longest_wait().min(plan.end.seconds()),
            Self::NoTimeout(_) | Self::NoWaiting(_) | Self::NoPrice | Self::NoNodes(_) => 0.0,
            Self::Maximum(max) => max.into(),
        }
    }

    fn reason_and_fix(self, plan: &Plan, name: &str) -> (String, Fix) {
        let workload = |id: WorkloadId| &plan.workloads[id].name;
        let limit_drops = |id| format!("`{}.droppedShare < 1%`", workload(id));
        let cap = spoken(self.value(plan));
        match self {
            Self::None | Self::Share => {
                (format!("`{name}` is never negative"), "compare it with a limit above 0".into())
            }
            Self::Flag => (format!("`{name}` is 0 or 1"), "expect `== 0` or `== 1`".into()),
            Self::Timeout(id) if plan.workloads[id].longest_wait() <= plan.end.seconds() => (
                format!("work is dropped once it has waited {cap}, so no wait is longer"),
                format!("give a limit below {cap}, or limit the drops, as in {}", limit_drops(id)).into(),
            ),
            Self::Timeout(_) | Self::Duration => (
                format!("only {cap} of the run can count"),
                format!("give a limit below {cap}, or lengthen `duration`").into(),
            ),
            Self::NoWaiting(id) => (
                "with a `timeout` of 0, work is dropped and never waits".to_owned(),
                format!("limit the drops instead, as in {}", limit_drops(id)).into(),
            ),
            Self::NoTimeout(id) => {
                let path = format!("{}.serves.timeout", plan.workloads[id].entry());
                let words = format!("set `{path}` to how long its clients wait, or limit `{}.waitP99`", workload(id));
                (
                    format!("`{}` has no `timeout`, so its work waits for ever and none is dropped", workload(id)),
                    Fix::in_scenario(words, &path, NewValue::Chosen),
                )
            }
            Self::NoPrice => (
                "nothing has a price, so the cost is 0".to_owned(),
                "give a workload or a node group a `pricePerHour`, or limit a workload's `podHours`".into(),
            ),
            Self::NoNodes(id) => (
                format!("`{}` runs in no node group, so its pods always have room", workload(id)),
                "give it a `nodeGroup`, or remove the expectation".into(),
            ),
            Self::Maximum(max) => (
                format!("the autoscaler's maximum is {max}"),
                format!("keep it to guard that maximum, or give a limit below {max}").into(),
            ),
        }
    }
}

/// The autoscaler's maximum, unless something may take the workload past it.
fn most_pods(plan: &Plan, id: WorkloadId) -> Option<u32> {
    let workload = &plan.workloads[id];
    let mut autoscalers = plan.autoscalers.values().filter(|each| each.workload == id);
    let (autoscaler, None) = (autoscalers.next()?, autoscalers.next()) else { return None };
    let [generation] = &autoscaler.generations[..] else { return None };
    let fallback = generation.keda().and_then(|keda| keda.spec.fallback);
    let is_scaled_by_hand = plan
        .changes
        .values()
        .any(|change| change.action.count().is_some_and(|(workload, _)| workload == id));
    let may_pass = generation.is_scaled_job()
        || generation.is_paused()
        || workload.rule.is_some()
        || is_scaled_by_hand
        || workload.replicas.max(fallback.map_or(0, |fallback| fallback.replicas)) > generation.max;
    (!may_pass).then_some(generation.max)
}
