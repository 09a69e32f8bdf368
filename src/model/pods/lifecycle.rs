//! The way in which a workload's pods start, are replaced and stop.

use crate::base::Span;
use crate::control::rollout::Strategy;
use crate::model::delay::Delay;

#[derive(Clone, Debug)]
pub(crate) struct Lifecycle {
    pub(crate) startup: Delay,
    /// Whether a pod is created only when all others are ready, as under `OrderedReady`.
    pub(crate) one_at_a_time: bool,
    /// The time after which a deleted pod is killed.
    pub(crate) grace_period: Span,
    /// Whether the pods serve single requests, and so exit as soon as they hold none. Other pods
    /// take all of the grace period.
    pub(crate) holds_requests: bool,
    /// The strategy at t=0. It is read only where it can matter: for a workload that rolls out, and
    /// for a StatefulSet whose pods take time to stop.
    pub(crate) strategy: Option<Strategy>,
    /// The revision of each rollout in turn. The pods of t=0 have revision 0, which is not listed.
    pub(crate) revisions: Vec<Revision>,
}

/// What one version of the pod template does differently.
#[derive(Clone, Debug)]
pub(crate) struct Revision {
    pub(crate) startup: Option<Delay>,
    pub(crate) is_never_ready: bool,
}

impl Lifecycle {
    pub(crate) fn rolls_out(&self) -> bool {
        !self.revisions.is_empty()
    }

    /// The start-up of this revision's pods, or `None` if they never turn ready.
    pub(crate) fn startup_of(&self, revision: u32) -> Option<&Delay> {
        match revision.checked_sub(1).map(|index| &self.revisions[index as usize]) {
            Some(Revision { is_never_ready: true, .. }) => None,
            Some(Revision { startup: Some(startup), .. }) => Some(startup),
            _ => Some(&self.startup),
        }
    }

    pub(crate) fn has_random_startup(&self) -> bool {
        let of_revisions = self.revisions.iter().flat_map(|revision| &revision.startup);
        of_revisions.chain([&self.startup]).any(|startup| startup.fixed().is_none())
    }
}
