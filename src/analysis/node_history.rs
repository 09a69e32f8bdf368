//! The counts of a pool's nodes over time.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::LazyLock;

use super::series::Series;
use crate::base::{InstanceTypeId, Time};
use crate::plan::GroupSeries;

#[derive(Clone, Debug)]
pub(crate) struct NodeHistory {
    pub(crate) target: Series,
    pub(crate) nodes: Series,
    pub(crate) tainted: Series,
    pub(crate) locked: Series,
    pub(crate) spot: Series,
    /// The machines that boot or run.
    pub(crate) running: Series,
    /// The price of an hour of a NodePool's machines.
    pub(crate) price: Series,
    /// The nodes of each instance type that has been in use.
    pub(crate) types: BTreeMap<InstanceTypeId, Series>,
    /// The times in which the autoscaler would not ask again for what the cloud had denied it.
    pub(crate) back_offs: Vec<Range<Time>>,
}

impl NodeHistory {
    pub(super) fn new() -> Self {
        Self::sum(&[])
    }

    pub(super) fn sum(parts: &[&Self]) -> Self {
        let sum = |of: &dyn Fn(&Self) -> &Series, is_flag| {
            Series::sum(parts.iter().map(|part| of(part)), is_flag)
        };
        let types = BTreeSet::from_iter(parts.iter().flat_map(|part| part.types.keys().copied()));
        Self {
            target: sum(&|it| &it.target, false),
            nodes: sum(&|it| &it.nodes, false),
            tainted: sum(&|it| &it.tainted, false),
            locked: sum(&|it| &it.locked, true),
            spot: sum(&|it| &it.spot, false),
            running: sum(&|it| &it.running, false),
            price: sum(&|it| &it.price, false),
            types: types
                .into_iter()
                .map(|id| (id, sum(&|it| it.series(GroupSeries::OfType(id)), false)))
                .collect(),
            back_offs: parts.iter().flat_map(|part| part.back_offs.clone()).collect(),
        }
    }

    pub(crate) fn series(&self, series: GroupSeries) -> &Series {
        static NONE: LazyLock<Series> = LazyLock::new(Series::new);
        match series {
            GroupSeries::Target => &self.target,
            GroupSeries::Nodes => &self.nodes,
            GroupSeries::Tainted => &self.tainted,
            GroupSeries::Locked => &self.locked,
            GroupSeries::Spot => &self.spot,
            GroupSeries::OfType(id) => self.types.get(&id).unwrap_or(&NONE),
        }
    }

    /// A flag that is 1 during the back-offs.
    pub(crate) fn backed_off(&self) -> Series {
        let (mut flag, mut all, mut until) = (Series::new(), self.back_offs.clone(), Time::START);
        all.sort_by_key(|during| during.start);
        for during in all {
            if during.start > until {
                flag.set(until, 0.0);
            }
            flag.set(during.start, 1.0);
            until = until.max(during.end);
        }
        flag.set(until, 0.0);
        flag
    }
}
