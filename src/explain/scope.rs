//! The part of a scenario that an explanation covers.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::{PoolId, RuleId, WorkloadInstanceId};
use crate::diagnostic::{Error, Result, abridged, suggestion};
use crate::plan::Plan;

/// The instances, pools and rules that the user asks about.
pub(crate) struct Scope {
    pub(super) instances: BTreeSet<WorkloadInstanceId>,
    pub(super) pools: BTreeSet<PoolId>,
    pub(super) rules: BTreeSet<RuleId>,
}

impl Scope {
    /// Selects everything, or whatever is called `name` with the nodes and the rule that it needs.
    pub(crate) fn of(plan: &Plan, name: Option<&str>) -> Result<Self> {
        let (layout, is_meant) = (&plan.layout, |own: &str| name.is_none_or(|name| name == own));
        let instances = layout.instances.iter().filter(|(_, instance)| {
            is_meant(&instance.name) || is_meant(&plan.workloads[instance.workload].name)
        });
        let instances: BTreeMap<_, _> = instances.collect();
        let pools = layout.pools.iter().filter(|(_, pool)| {
            instances.is_empty()
                && (is_meant(&pool.name) || is_meant(&plan.groups[pool.group].name))
                || name.is_none()
        });
        let rules = plan.rules.iter().filter(|(_, rule)| is_meant(&rule.name));
        let own_rules =
            instances.values().filter_map(|instance| plan.workloads[instance.workload].rule);
        let own_pools = instances.values().flat_map(|instance| instance.pools.iter().copied());
        let scope = Self {
            pools: pools.map(|(id, _)| id).chain(own_pools).collect(),
            rules: rules.map(|(id, _)| id).chain(own_rules).collect(),
            instances: instances.into_keys().collect(),
        };
        let is_empty =
            scope.instances.is_empty() && scope.pools.is_empty() && scope.rules.is_empty();
        match name {
            Some(name) if is_empty => {
                let known = (plan.workloads.values().map(|workload| workload.name.as_str()))
                    .chain(plan.groups.values().map(|group| group.name.as_str()))
                    .chain(plan.rules.values().map(|rule| rule.name.as_str()));
                let problem =
                    format!("`--workload` is `{}`, but nothing has that name", abridged(name));
                Err(Error::new(problem, suggestion(name, known)))
            }
            _ => Ok(scope),
        }
    }
}
