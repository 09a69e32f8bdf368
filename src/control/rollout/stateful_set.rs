//! The StatefulSet controller's next move (`updateStatefulSet`).

use std::collections::BTreeMap;

use super::Update;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pod {
    pub(crate) revision: u32,
    pub(crate) state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Available,
    Unavailable,
    /// The pod is deleted, and keeps its ordinal until it has stopped.
    Terminating,
}

#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    /// The pods by their ordinals.
    pub(crate) pods: &'a BTreeMap<u32, Pod>,
    pub(crate) replicas: u32,
    pub(crate) update: Update,
    /// Whether `podManagementPolicy` is `OrderedReady`.
    pub(crate) is_ordered: bool,
    /// The last revision that was rolled out in full.
    pub(crate) current: u32,
    pub(crate) latest: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// Pods to create, each as its ordinal and its revision.
    Create(Vec<(u32, u32)>),
    /// The ordinals of pods to delete, in rising order.
    Delete(Vec<u32>),
}

impl Inputs<'_> {
    pub(crate) fn next_action(self) -> Option<Action> {
        let state = |ordinal| self.pods.get(&ordinal).map(|pod| pod.state);
        let surplus = self.pods.range(self.replicas..);
        let new = |ordinal| {
            (ordinal, if ordinal < self.partition() { self.current } else { self.latest })
        };
        if self.is_ordered {
            // One pod that is not available holds up everything else, even its own replacement.
            if let Some(first) = (0..self.replicas).find(|it| state(*it) != Some(State::Available))
            {
                return state(first).is_none().then(|| Action::Create(vec![new(first)]));
            }
            if let Some((highest, pod)) = surplus.last() {
                return (pod.state != State::Terminating).then(|| Action::Delete(vec![*highest]));
            }
        } else {
            let missing =
                Vec::from_iter((0..self.replicas).filter(|it| state(*it).is_none()).map(new));
            let running = surplus.filter(|(_, pod)| pod.state != State::Terminating);
            let running = Vec::from_iter(running.map(|(ordinal, _)| *ordinal));
            if !missing.is_empty() {
                return Some(Action::Create(missing));
            } else if !running.is_empty() {
                return Some(Action::Delete(running));
            }
        }
        let (ordinal, pod) = self.highest_not_updated()?;
        let is_replaced = pod.revision != self.latest && pod.state != State::Terminating;
        is_replaced.then(|| Action::Delete(vec![ordinal]))
    }

    /// Whether the update has a pod to replace or to wait for.
    pub(crate) fn is_updating(self) -> bool {
        self.highest_not_updated().is_some()
    }

    fn highest_not_updated(self) -> Option<(u32, Pod)> {
        let updated = Pod { revision: self.latest, state: State::Available };
        let ordinals = self.partition().min(self.replicas)..self.replicas;
        let mut pods = self.pods.range(ordinals).rev().filter(|_| self.update != Update::OnDelete);
        pods.find(|(_, pod)| **pod != updated).map(|(ordinal, pod)| (*ordinal, *pod))
    }

    pub(crate) fn partition(self) -> u32 {
        if let Update::ByOrdinal { partition } = self.update { partition } else { 0 }
    }
}
