//! A workload as the checks of nodes see it.

use std::ops::RangeInclusive;

use crate::base::Resources;
use crate::commands::lint::owners::Owners;
use crate::diagnostic::{Fix, Location, fixes};
use crate::manifest::nodes::{Constraints, NodePool};
use crate::manifest::{Autoscaler, Object, Workload};
use crate::plan::Controllers;

pub(super) struct Tenant<'a> {
    pub(super) index: usize,
    pub(super) object: &'a Object,
    pub(super) constraints: Constraints<'a>,
    pub(super) requests: Resources,
    /// The fewest and the most pods that it has while it runs at all.
    pub(super) pods: RangeInclusive<u32>,
    /// Whether its autoscaler takes it to zero.
    pub(super) sleeps: bool,
    /// The indices of the NodePools that could take its pods.
    pub(super) pools: Vec<usize>,
    /// Its own index, and those of its autoscaler and its LimitRanges.
    pub(super) witnesses: Vec<usize>,
    /// The path and the place of the setting that gives its fewest pods.
    minimum: (String, Location),
}

impl<'a> Tenant<'a> {
    /// Reads the object at `index`, if it is a workload that keeps pods running and can be read.
    pub(super) fn read(
        index: usize,
        owners: &Owners<'a>,
        pools: &[(usize, NodePool)],
        controllers: &Controllers,
    ) -> Option<Self> {
        let object = &owners.objects[index];
        if !object.keeps_pods_running() {
            return None;
        }
        let constraints = Constraints::read(object).ok()??;
        let workload = owners.admitted(object, Workload::read(object, &mut Vec::new()).ok()?);
        let (owner, key, pods, sleeps) = match owners.partners[index].map(|it| &owners.objects[it])
        {
            Some(scaler) => {
                let Autoscaler { min, max, keda, .. } =
                    Autoscaler::read(scaler, controllers, &mut Vec::new()).ok()?;
                let key = fixes::minimum(keda.is_some());
                (scaler, key, min.max(1)..=max, min == 0 || keda.is_some_and(|it| it.goes_idle()))
            }
            None => {
                let count = Some(workload.replicas.unwrap_or(1)).filter(|count| *count > 0)?;
                (object, "spec.replicas", count..=count, false)
            }
        };
        let written = object.root().untracked().dig(&["spec", "replicas"]).ok()?;
        let location =
            if owner.is_autoscaler() { &object.node.location } else { written.location() };
        let open = pools.iter().filter(|(_, pool)| constraints.may_use(pool));
        Some(Self {
            index,
            object,
            requests: workload.reserved_resources(),
            pods,
            sleeps,
            pools: open.map(|(index, _)| *index).collect(),
            constraints,
            witnesses: [vec![index], owners.context_of(index)].concat(),
            minimum: (format!("{}/{key}", owner.address()), location.clone()),
        })
    }

    pub(super) fn location(&self) -> &Location {
        &self.minimum.1
    }

    /// The fix that keeps this many pods running, unless its maximum is lower.
    pub(super) fn run_at_least(&self, count: u32) -> Fix {
        let is_scaled = self.witnesses.len() > 1;
        match is_scaled && count >= *self.pods.end() {
            true => Fix::default(),
            false => {
                Fix::in_scenario(format!("run at least {count} replicas"), &self.minimum.0, count)
            }
        }
    }
}
