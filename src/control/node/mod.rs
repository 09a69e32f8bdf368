//! The node autoscalers, and what they share: a view of the cluster goes in, and actions come out
//! with the decisions behind them.

pub(crate) mod budget;
mod clock;
pub(crate) mod cluster_autoscaler;
mod decision;
pub(crate) mod escalator;
pub(crate) mod karpenter;
mod pod;
mod registry;
mod room;
mod shelf;
mod size;
mod view;

pub(crate) use decision::{Action, Blocker, Chance, Decision, Eviction, Reason, Topic, Turn};
pub(crate) use pod::{Capacities, Choice, Offerings, PodSpec};
pub(crate) use registry::{Kind, Node, Offering, Pod, Registry};
pub(crate) use room::Scheduling;
pub(crate) use size::Size;
pub(crate) use view::{Api, ClaimId, Cloud, Machine, MachineId, Notice, Pending, View};
