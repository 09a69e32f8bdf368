//! Typed indices, so that a workload's index can't be used to look up a source.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

pub(crate) trait Id: Copy {
    fn from_index(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) struct $name(u32);

        impl Id for $name {
            fn from_index(index: usize) -> Self {
                Self(u32::try_from(index).expect("the limits on input keep tables small"))
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    AdvisorId,
    AutoscalerId,
    /// A PodDisruptionBudget in one cluster.
    BudgetId,
    ChangeId,
    ClusterId,
    /// A workload in one cluster.
    WorkloadInstanceId,
    FaultId,
    /// One value that an autoscaler reads: a trigger, a formula or an HPA metric.
    GaugeId,
    GroupId,
    InstanceTypeId,
    /// A node autoscaler in one cluster. Escalator counts as one for each of its groups.
    NodeScalerId,
    /// An autoscaler at work on one instance of its workload.
    AutoscalerInstanceId,
    /// A set of queues that feed each other.
    QueueGraphId,
    /// A node group in one cluster.
    PoolId,
    RuleId,
    SignalId,
    /// A place that a PlacementRule can choose: a cluster, or a Deployer in one.
    SiteId,
    SourceId,
    WorkloadId,
}

/// A node's id. Nodes come and go, so they have no table. A later node has a higher id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct NodeId {
    /// The node's number in order of registration.
    pub(crate) number: u64,
    /// The place where the node is stored, which a later node may take over.
    pub(crate) slot: usize,
}

/// A pod's number in order of creation, across all workloads. The lowest is the oldest.
pub(crate) type Serial = u64;

/// A vector that only its own kind of id can index.
#[derive(Clone, Debug)]
pub(crate) struct Table<I, T> {
    pub(crate) rows: Vec<T>,
    id: PhantomData<I>,
}

impl<I: Id, T> Table<I, T> {
    pub(crate) fn push(&mut self, row: T) -> I {
        self.rows.push(row);
        I::from_index(self.rows.len() - 1)
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn values(&self) -> std::slice::Iter<'_, T> {
        self.rows.iter()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (I, &T)> {
        self.rows.iter().enumerate().map(|(index, row)| (I::from_index(index), row))
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = I> + use<I, T> {
        (0..self.rows.len()).map(I::from_index)
    }

    pub(crate) fn position(&self, matches: impl FnMut(&T) -> bool) -> Option<I> {
        self.rows.iter().position(matches).map(I::from_index)
    }

    /// A table with one row for each of this one's.
    pub(crate) fn map<'a, U>(&'a self, row: impl FnMut(&'a T) -> U) -> Table<I, U> {
        self.rows.iter().map(row).collect()
    }
}

impl<I, T> Default for Table<I, T> {
    fn default() -> Self {
        Self::from_iter([])
    }
}

impl<I, T> IntoIterator for Table<I, T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.rows.into_iter()
    }
}

impl<I, T> FromIterator<T> for Table<I, T> {
    fn from_iter<R: IntoIterator<Item = T>>(rows: R) -> Self {
        Self { rows: rows.into_iter().collect(), id: PhantomData }
    }
}

impl<I: Id, T> Index<I> for Table<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.rows[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for Table<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.rows[id.index()]
    }
}
