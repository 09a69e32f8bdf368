//! The scenario's settings for a group's nodes, and the faults of its cloud.

use std::sync::Arc;

use crate::control::node::karpenter::InstanceTypes;
use crate::control::node::{Offering, Offerings, Scheduling, Size};
use crate::model::delay::Delay;

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    /// The number of nodes of each offering when the group starts.
    pub(crate) initial: Vec<(Option<Offering>, u32)>,
    /// The size of a node. In a NodePool, each type has its own `allocatable`.
    pub(crate) size: Size,
    /// The instance types, if the group is a NodePool. No cloud group stands behind one, so nothing
    /// replaces a node that it loses.
    pub(crate) types: Option<Arc<InstanceTypes>>,
    pub(crate) boot: Delay,
    pub(crate) scheduling: Scheduling,
    pub(crate) cloud_min: u32,
    pub(crate) cloud_max: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum CloudFault {
    /// The cloud refuses to launch or terminate.
    ApiError,
    /// The cloud accepts an order, but the nodes start to boot only when the fault ends.
    NoCapacity,
    /// The cloud has none of these, and says so. A group's machines fail, and stay listed.
    OutOfStock(Offerings),
}

impl Settings {
    pub(crate) fn size_of(&self, offering: Option<Offering>) -> Size {
        match offering.zip(self.types.as_ref()) {
            Some((it, types)) => {
                Size { allocatable: types[it.instance_type].allocatable, ..self.size }
            }
            None => self.size,
        }
    }
}
