//! The sizes that the Deployment controller gives its ReplicaSets.
//!
//! Each function takes the sets oldest first. The last is the newest revision's, and may be empty.

use std::cmp::Reverse;

use super::{Allowances, Update};

/// The pods of one revision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ReplicaSet {
    pub(crate) revision: u32,
    pub(crate) size: u32,
    pub(crate) available: u32,
}

impl ReplicaSet {
    /// A set that shrinks loses its unavailable pods first.
    fn resize(&mut self, size: u32) {
        (self.size, self.available) = (size, self.available.min(size));
    }
}

/// Shares a change of the count among the sets that have pods (`scale`), ready or not.
pub(crate) fn scale(sets: &mut [ReplicaSet], update: Update, from: u32, to: u32) {
    let mut active: Vec<&mut ReplicaSet> = sets.iter_mut().filter(|set| set.size > 0).collect();
    if let [only] = &mut active[..] {
        return only.resize(to);
    }
    let allowed = |count: u32| i64::from(count) + i64::from(update.surge(count));
    let (before, after) = (allowed(from).max(1), if to == 0 { 0 } else { allowed(to) });
    let mut left = after - active.iter().map(|set| i64::from(set.size)).sum::<i64>();
    let grows = left > 0;
    if grows {
        active.reverse();
    }
    active.sort_by_key(|set| Reverse(set.size));
    let mut sizes: Vec<i64> = active.iter().map(|set| set.size.into()).collect();
    for size in &mut sizes {
        let share = (2 * *size * after + before) / (2 * before) - *size;
        let change = match left {
            0 => 0,
            _ if grows => share.min(left),
            _ => share.max(left),
        };
        *size += change;
        left -= change;
    }
    for (index, (set, size)) in active.into_iter().zip(sizes).enumerate() {
        set.resize((if index == 0 { size + left } else { size }).max(0) as u32);
    }
}

/// Takes a rolling update as far as it can go now (`rolloutRolling`).
pub(crate) fn roll(sets: &mut [ReplicaSet], allowances: Allowances, replicas: u32) {
    let most = replicas + allowances.surge.rounded_up(replicas);
    let floor = replicas - allowances.unavailable(replicas);
    let Some((new, old)) = sets.split_last_mut() else { return };
    new.resize(new.size.min(replicas));
    loop {
        let old_pods: u32 = old.iter().map(|set| set.size).sum();
        new.size += most.saturating_sub(old_pods + new.size).min(replicas - new.size);
        let room = (old_pods + new.available).saturating_sub(floor);
        if room == 0 {
            return;
        }
        let unavailable = shrink(old, room, |set| set.size - set.available);
        let available = new.available + old.iter().map(|set| set.available).sum::<u32>();
        if unavailable + shrink(old, available.saturating_sub(floor), |set| set.size) == 0 {
            return;
        }
    }
}

/// Removes all old pods, and starts the new ones once those have stopped (`rolloutRecreate`).
pub(crate) fn recreate(sets: &mut [ReplicaSet], replicas: u32, old_pods_run: bool) {
    let Some((new, old)) = sets.split_last_mut() else { return };
    old.iter_mut().for_each(|set| set.resize(0));
    if !old_pods_run {
        new.resize(replicas);
    }
}

/// Removes up to `most` pods, from the oldest set first, and returns how many it removed.
fn shrink(sets: &mut [ReplicaSet], most: u32, spare: impl Fn(&ReplicaSet) -> u32) -> u32 {
    sets.iter_mut().fold(0, |removed, set| {
        let taken = spare(set).min(most - removed);
        set.resize(set.size - taken);
        removed + taken
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::control::rollout::Amount;

    /// `GetReplicaSetProportion` gives no set a share if there is nothing to hand out.
    #[test]
    fn a_scaling_changes_no_set_if_they_already_have_the_new_total() {
        let allowances = Allowances { surge: Amount::Pods(0), ..Allowances::DEFAULT };
        let mut sets = [6, 4].map(|size| ReplicaSet { size, ..ReplicaSet::default() });
        scale(&mut sets, Update::Rolling(allowances), 5, 10);
        assert_eq!(sets.map(|set| set.size), [6, 4]);
    }
}
