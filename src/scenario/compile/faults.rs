//! The `faults` block.

use std::collections::BTreeMap;

use strum::VariantArray;

use super::times::read_at;
use crate::base::{FaultId, Key, Named, PoolId, Span, Table, Time, WorkloadId};
use crate::control::node::{Capacities, Offerings};
use crate::control::rollout::Amount;
use crate::diagnostic::{Result, Warning};
use crate::document::dates::Clock;
use crate::document::{Field, pick};
use crate::model::fault::{Pattern, Schedule};
use crate::model::nodes::CloudFault;
use crate::model::source::{Mode, SourceFault};
use crate::plan::{Component, Effect, Fault, FaultKind, FaultTarget, Plan, PodFault};
use crate::scenario::schema::keys_of;

/// The default length of a loss of nodes or pods. They die at once, but a window needs a length to be seen.
const INSTANT: Span = Span::from_seconds(1);
/// The warning that EC2 gives before it takes a spot instance back.
const SPOT_NOTICE: Span = Span::from_seconds(120);
const KEDA_HTTP_TIMEOUT: Span = Span::from_seconds(3);

/// Reads the faults. The rest of `plan` is complete.
pub(super) fn read(
    field: &Field,
    plan: &Plan,
    warnings: &mut Vec<Warning>,
) -> Result<Table<FaultId, Fault>> {
    let mut faults = Table::default();
    let mut alike = BTreeMap::new();
    let clock = Clock { start: plan.start, end: plan.end };
    for item in field.items()? {
        item.only(keys_of("fault"))?;
        let (target, targets) = read_targets(&item)?;
        let effect = read_effect(&item, target, &targets, plan)?;
        let (own_keys, length): (&[&str], _) = match effect.kind() {
            FaultKind::Timeout => (&["share", "after"], None),
            FaultKind::Partial | FaultKind::Spike => (&["share", "factor"], None),
            FaultKind::NodeLoss => (&["nodes"], Some(INSTANT)),
            FaultKind::SpotInterruption => (&["nodes", "notice"], Some(INSTANT)),
            FaultKind::OutOfStock => (&["types", "capacityTypes"], None),
            FaultKind::Kill => (&["pods"], Some(INSTANT)),
            FaultKind::Unready => (&["pods"], None),
            _ if target == FaultTarget::Source => (&["share"], None),
            _ => (&[], None),
        };
        refuse_keys_of_other_faults(&item, &[&[target.name()], own_keys].concat())?;
        let schedule = read_schedule(&item, length, clock, warnings)?;
        // Draws are keyed by mode and victims, not by position, so another fault can't shift them.
        let key = targets.keys().fold(Key::new(effect.kind().name()), |key, name| key.and(name));
        let draws =
            matches!(schedule.pattern, Pattern::Random { .. }) || item.get("share")?.is_present();
        let earlier = alike.entry((key, draws)).and_modify(|count| *count += 1).or_insert(0);
        faults.push(Fault { key: key.and_number(*earlier), schedule, effect });
    }
    Ok(faults)
}

fn refuse_keys_of_other_faults(fault: &Field, own_keys: &[&str]) -> Result<()> {
    let is_foreign = |key: &str| !own_keys.contains(&key) && !keys_of("everyFault").contains(&key);
    let Some((key, field)) = fault.entries()?.into_iter().find(|(key, _)| is_foreign(key)) else {
        return Ok(());
    };
    let (problem, fix) = match (key, own_keys[0]) {
        ("share", _) => ("only a source's fault has it", "remove it"),
        ("nodes", _) => {
            ("only a fault with `mode: node-loss` or `spot-interruption` has it", "remove it")
        }
        ("notice", _) => ("only a fault with `mode: spot-interruption` has it", "remove it"),
        ("types" | "capacityTypes", _) => {
            ("only a fault with `mode: out-of-stock` has it", "remove it")
        }
        ("pods", _) => ("only a workload's fault has it", "remove it"),
        ("factor", _) => ("only a fault with `mode: partial` or `spike` has it", "remove it"),
        ("after", _) => {
            ("only a fault with `mode: timeout` has it", "remove it; `at` says when a fault starts")
        }
        ("cluster", "nodeGroup") => (
            "a fault hits one kind of thing",
            "for one cluster's nodes, write `nodeGroup: GROUP@CLUSTER`",
        ),
        _ => ("a fault hits one kind of thing", "write a fault for each"),
    };
    Err(field.refuse(problem, fix))
}

/// The kind of thing that a fault hits. A fault that names none is asked for its source.
pub(crate) fn fault_target(fault: &Field) -> FaultTarget {
    let mut all = FaultTarget::VARIANTS.iter().copied();
    all.find(|target| fault.has_key(target.name())).unwrap_or(FaultTarget::Source)
}

/// The kind of thing that a fault hits, and the names of the victims.
fn read_targets<'a>(fault: &Field<'a>) -> Result<(FaultTarget, BTreeMap<&'a str, Field<'a>>)> {
    let target = fault_target(fault);
    let field = fault.get(target.name())?;
    let items = field.one_or_more()?;
    if items.is_empty() {
        let fix = "name a `source`, `controller`, `workload`, `nodeGroup`, `cluster` or `advisor`, or a list of them";
        return Err(field.refuse("a fault needs something to hit", fix));
    }
    Ok((target, items.into_iter().map(|item| Ok((item.text()?, item))).collect::<Result<_>>()?))
}

fn read_effect(
    fault: &Field,
    target: FaultTarget,
    targets: &BTreeMap<&str, Field>,
    plan: &Plan,
) -> Result<Effect> {
    fn each<T>(
        targets: &BTreeMap<&str, Field>,
        find: impl Fn(&str) -> Result<T>,
    ) -> Result<Vec<T>> {
        targets.values().map(|target| target.naming(&find)).collect()
    }
    let source = |name: &str| {
        pick("source", name, plan.sources.iter().map(|(id, source)| (source.name.as_str(), id)))
    };
    let sources = if target == FaultTarget::Source { each(targets, source)? } else { Vec::new() };
    let mut pools = match target {
        FaultTarget::NodeGroup => each(targets, |name| find_pools(plan, name))?.concat(),
        _ => Vec::new(),
    };
    pools.sort();
    pools.dedup();
    let on_sources = |mode| -> Result<Effect> {
        let share = fault.optional("share", Field::share)?;
        Ok(Effect::Sources(sources.clone(), SourceFault { mode, share }))
    };
    let factor = fault.optional("factor", Field::non_negative);
    let (mode, fleet) = (fault.get("mode")?, &plan.fleet);
    match mode.choice(&target.kinds().map(|kind| (kind.name(), kind)).collect::<Vec<_>>())? {
        FaultKind::Rollout | FaultKind::NeverReady => Err(mode.refuse(
            "a rollout is a change, and no fault",
            "write it under `changes`, like `{at: 10m, workload: web, rollout: true, neverReady: true}`",
        )),
        FaultKind::Error => on_sources(Mode::Error),
        FaultKind::Empty => on_sources(Mode::Empty),
        FaultKind::Malformed => on_sources(Mode::Malformed),
        FaultKind::Auth => {
            let effect = on_sources(Mode::Auth)?;
            if sources.iter().any(|source| plan.sources[*source].gnocchi.is_none()) {
                let problem = "only a source with `kind: gnocchi` has a Keystone that can be down";
                return Err(mode.refuse(
                    problem,
                    "use `down` if it can't be reached, or `error` if its queries fail",
                ));
            }
            Ok(effect)
        }
        FaultKind::Timeout => on_sources(Mode::Timeout(
            fault.optional("after", Field::positive_span)?.unwrap_or(KEDA_HTTP_TIMEOUT),
        )),
        FaultKind::Stale => on_sources(Mode::Stale(0.0)),
        FaultKind::Partial => on_sources(Mode::Partial(factor?.unwrap_or(0.5))),
        FaultKind::Spike => on_sources(Mode::Spike(factor?.unwrap_or(10.0))),
        FaultKind::SourceDown => on_sources(Mode::Down),
        FaultKind::Unscraped => {
            if let Some(live) = sources.iter().find(|source| plan.sources[**source].lag.is_none()) {
                let problem = format!("`{}` takes no scrapes", plan.sources[*live].name);
                let fix = "use `empty`, or give a Prometheus a `scrapeEvery` or a `window`";
                return Err(mode.refuse(problem, fix));
            }
            on_sources(Mode::Unscraped)
        }
        FaultKind::ControllerDown => {
            each(targets, |name| pick("controller that can fail", name, Component::named()))
                .map(Effect::Outage)
        }
        FaultKind::ApiError => Ok(Effect::Cloud(pools, CloudFault::ApiError)),
        FaultKind::NoCapacity => Ok(Effect::Cloud(pools, CloudFault::NoCapacity)),
        FaultKind::OutOfStock => {
            let offerings = read_sold_out(fault, &pools, plan)?;
            Ok(Effect::Cloud(pools, CloudFault::OutOfStock(offerings)))
        }
        kind @ (FaultKind::NodeLoss | FaultKind::SpotInterruption) => {
            let notice = fault.optional("notice", Field::span)?.unwrap_or(SPOT_NOTICE);
            let nodes = fault.optional("nodes", Field::count)?.unwrap_or(1);
            Ok(Effect::NodeLoss { pools, nodes, notice: (kind != FaultKind::NodeLoss).then_some(notice) })
        }
        FaultKind::ClusterLost => each(targets, |name| {
            pick("cluster", name, fleet.clusters.iter().map(|(id, name)| (name.as_str(), id)))
        })
        .map(Effect::ClusterLoss),
        FaultKind::AdvisorSilent => each(targets, |name| {
            pick("advisor", name, fleet.advisors.iter().map(|(id, name)| (name.as_str(), id)))
        })
        .map(Effect::Silence),
        kind @ (FaultKind::Unready | FaultKind::Kill) => {
            let pod_fault =
                if kind == FaultKind::Kill { PodFault::Kill } else { PodFault::Unready };
            let workloads = targets.values().map(|target| find_workload(plan, target, kind));
            let amount = fault.optional("pods", read_pods)?.unwrap_or(Amount::Pods(1));
            Ok(Effect::Pods(workloads.collect::<Result<_>>()?, pod_fault, amount))
        }
    }
}

/// Reads what is out of stock. Each of the two lists stands for all if it is left out.
fn read_sold_out(fault: &Field, pools: &[PoolId], plan: &Plan) -> Result<Offerings> {
    let (types, capacities) = (fault.get("types")?, fault.get("capacityTypes")?);
    for group in pools.iter().map(|pool| plan.group_of(*pool)).filter(|it| it.node_pool().is_none())
    {
        let problem = format!("`{}` is no NodePool, and has nodes of one kind", group.name);
        [&types, &capacities]
            .into_iter()
            .try_for_each(|list| list.forbid(&problem, "remove it"))?;
        if group.escalator().is_some() {
            let problem = "Escalator never gives back a machine that has failed";
            return Err(fault.get("mode")?.refuse(problem, "use `no-capacity`"));
        }
    }
    let named =
        types.one_or_more()?.into_iter().map(|it| it.naming(|name| plan.nodes.find_type(name)));
    let mut named = named.collect::<Result<Vec<_>>>()?;
    named.sort();
    let is_spot = capacities
        .one_or_more()?
        .into_iter()
        .map(|it| it.choice(&[("spot", true), ("on-demand", false)]));
    let is_spot = is_spot.collect::<Result<Vec<_>>>()?;
    let has = |kind| is_spot.is_empty() || is_spot.contains(&kind);
    Ok(Offerings {
        types: if named.is_empty() { plan.nodes.types.ids().collect() } else { named },
        capacities: Capacities { spot: has(true), on_demand: has(false) },
    })
}

fn find_workload(plan: &Plan, target: &Field, kind: FaultKind) -> Result<WorkloadId> {
    let named = plan.workloads.iter().map(|(id, workload)| (workload.name.as_str(), id));
    let id = target.naming(|name| pick("workload", name, named))?;
    if !plan.workloads[id].can_have(kind) {
        let problem =
            "a ScaledJob's pods can only be killed, and only if they serve single requests";
        return Err(target.refuse(problem, "use `mode: kill`, and give `serves` a `serviceTime`"));
    }
    Ok(id)
}

fn read_pods(field: &Field) -> Result<Amount> {
    let what = "a count, or a whole percentage of the ready pods";
    field.parsed(what, "write it like `2` or `50%`", |text| match text.strip_suffix('%') {
        Some(percent) => percent.trim().parse().ok().filter(|it| *it <= 100).map(Amount::Percent),
        None => text.parse().ok().map(Amount::Pods),
    })
}

/// Finds the pools of `GROUP` in every cluster, or the one pool of `GROUP@CLUSTER`.
fn find_pools(plan: &Plan, name: &str) -> Result<Vec<PoolId>> {
    let layout = &plan.layout;
    let groups =
        plan.groups.iter().map(|(id, group)| (group.name.as_str(), layout.pools_of[id].clone()));
    let placed = layout.pools.iter().filter(|(_, pool)| pool.cluster.is_some());
    let placed = placed.map(|(id, pool)| (pool.name.as_str(), vec![id]));
    pick("node group", name, groups.chain(placed))
}

/// Reads when a fault is active. `default_length` stands in for `for` if nothing else ends it.
fn read_schedule(
    fault: &Field,
    default_length: Option<Span>,
    clock: Clock,
    warnings: &mut Vec<Warning>,
) -> Result<Schedule> {
    let start = fault.optional("at", |at| read_at(at, clock, warnings))?.unwrap_or(Time::START);
    let until = fault.optional("until", |until| clock.read_end(until, start))?;
    if until.is_some_and(|until| until <= start) {
        let fix = "give a later time";
        return Err(fault.get("until")?.refuse(format_args!("the fault starts at {start}"), fix));
    }
    let span = |key| fault.optional(key, Field::positive_span);
    let refuse = |key, problem, fix| Err(fault.get(key)?.refuse(problem, fix));
    let (period, healthy) = (span("every")?, span("mtbf")?);
    let length = span("for")?
        .or(default_length.filter(|_| healthy.is_none() && (period.is_some() || until.is_none())));
    let broken = span("mttr")?.or(healthy.and(default_length));
    let (pattern, limit) = match (length, period, healthy, broken) {
        (Some(_), None, None, None) if until.is_some() => {
            return refuse("until", "`for` already ends this fault", "keep one of them");
        }
        (length, None, None, None) => {
            (Pattern::Once, length.map(|length| start + length).or(until))
        }
        (Some(length), Some(period), None, None) if length <= period => {
            (Pattern::Every { period, length }, until)
        }
        (Some(_), Some(_), None, None) => {
            return refuse("for", "that is longer than `every`", "shorten it, or lengthen `every`");
        }
        (None, Some(_), None, None) => {
            return refuse("for", "a repeating fault needs a length", "add one, such as `for: 5m`");
        }
        (None, None, Some(healthy), Some(broken)) => (Pattern::Random { healthy, broken }, until),
        (_, _, Some(_), None) => {
            let fix = "add the mean time to repair, such as `mttr: 5m`";
            return refuse("mttr", "`mtbf` needs it", fix);
        }
        (_, _, None, Some(_)) => {
            let fix = "add the mean time between failures, such as `mtbf: 6h`";
            return refuse("mtbf", "`mttr` needs it", fix);
        }
        (..) => {
            let fix = "remove them; `at` and `until` bound it";
            return refuse("mtbf", "a random fault takes neither `for` nor `every`", fix);
        }
    };
    Ok(Schedule { within: start..limit.unwrap_or(Time::NEVER), pattern })
}
