//! The expanders, which choose the group to grow.

use strum::{IntoStaticStr, VariantArray};

use super::spec::Group;
use crate::base::Resources;

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Expander {
    LeastWaste,
    MostPods,
    LeastNodes,
    Priority,
    Random,
}

/// What growing one group would do for the pending pods.
#[derive(Clone, Debug)]
pub(super) struct Expansion {
    pub(super) group: usize,
    /// The other groups that would share the nodes.
    pub(super) peers: Vec<usize>,
    pub(super) nodes: u32,
    pub(super) pods: u32,
    pub(super) requested: Resources,
}

impl Expander {
    pub(super) fn keep_best(self, options: &mut Vec<Expansion>, groups: &[Group]) {
        let cost = |option: &Expansion| self.cost(option, &groups[option.group]);
        let lowest = options.iter().map(cost).fold(f64::INFINITY, f64::min);
        options.retain(|option| cost(option) == lowest);
    }

    fn cost(self, option: &Expansion, group: &Group) -> f64 {
        match self {
            Self::LeastWaste => {
                let offered = group.size.allocatable * option.nodes;
                let (wasted, offered) =
                    ((offered - option.requested).as_floats(), offered.as_floats());
                wasted[0] / offered[0] + wasted[1] / offered[1]
            }
            Self::MostPods => -f64::from(option.pods),
            Self::LeastNodes => option.nodes.into(),
            Self::Priority => group.priority.map_or(f64::INFINITY, |priority| -(priority as f64)),
            Self::Random => 0.0,
        }
    }
}
