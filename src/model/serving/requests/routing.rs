//! Which pod a try goes to: by a balancer, or from a shared queue to the slot that is free longest.

use std::collections::{BTreeSet, VecDeque};

use super::settings::Balance;
use super::{NEVER, Nanos, PodIndex, Try};
use crate::base::Stream;

/// A choice among the pods that take new tries.
pub(super) struct Balancer {
    balance: Balance,
    draws: Stream,
    /// The pods in the order in which they are picked, by their [`Rank`].
    order: BTreeSet<(Rank, PodIndex)>,
    /// The same pods, for a random pick.
    list: Vec<PodIndex>,
    /// Each pod's rank and its position in `list`, while it takes tries.
    members: Vec<Option<(Rank, usize)>>,
    turns: u64,
}

/// The tries that a pod holds, if they count, and the turn at which it was last picked.
type Rank = (u32, u64);

impl Balancer {
    pub(super) fn new(balance: Balance, draws: Stream) -> Self {
        Self {
            balance,
            draws,
            order: BTreeSet::new(),
            list: Vec::new(),
            members: Vec::new(),
            turns: 0,
        }
    }

    /// Adds a pod that holds this many tries, last in line.
    pub(super) fn add(&mut self, pod: PodIndex, held: u32) {
        self.turns += 1;
        let rank = (if self.balance == Balance::LeastBusy { held } else { 0 }, self.turns);
        self.members.resize(self.members.len().max(pod + 1), None);
        self.members[pod] = Some((rank, self.list.len()));
        self.order.insert((rank, pod));
        self.list.push(pod);
    }

    pub(super) fn remove(&mut self, pod: PodIndex) {
        let Some((rank, position)) = self.members[pod].take() else { return };
        self.order.remove(&(rank, pod));
        self.list.swap_remove(position);
        if let Some((_, moved)) = self.list.get(position).and_then(|it| self.members[*it].as_mut())
        {
            *moved = position;
        }
    }

    pub(super) fn pick(&mut self, sent: &Try) -> Option<PodIndex> {
        if self.balance == Balance::Random {
            let draw = self.draws.branch(sent.request.id).uniform(sent.attempt.into());
            return self.list.get((draw * self.list.len() as f64) as usize).copied();
        }
        let ((held, _), pod) = self.order.pop_first()?;
        self.turns += 1;
        self.rank(pod, (held + u32::from(self.balance == Balance::LeastBusy), self.turns));
        Some(pod)
    }

    /// Notes that a pod holds one try less.
    pub(super) fn unload(&mut self, pod: PodIndex) {
        if self.balance == Balance::LeastBusy
            && let Some(&Some(((held, turn), _))) = self.members.get(pod)
        {
            self.order.remove(&((held, turn), pod));
            self.rank(pod, (held - 1, turn));
        }
    }

    fn rank(&mut self, pod: PodIndex, rank: Rank) {
        self.members[pod].iter_mut().for_each(|member| member.0 = rank);
        self.order.insert((rank, pod));
    }
}

/// One queue for all pods, and their free slots.
#[derive(Default)]
pub(super) struct SharedQueue {
    /// The tries that killed pods gave back. They come before all others, the latest first.
    redelivered: VecDeque<Try>,
    waiting: VecDeque<Try>,
    /// The free slots, those that have been free longest first.
    free: VecDeque<Slots>,
    /// How often each pod has left. Slots from before the last time are passed over, since taking
    /// them out at once would cost a search for each pod.
    departures: Vec<u32>,
    departures_since_sweep: usize,
}

/// Free slots of one pod that are next to each other in line.
#[derive(Clone, Copy)]
struct Slots {
    pod: PodIndex,
    departures: u32,
    count: u32,
}

impl SharedQueue {
    pub(super) fn tries(&self) -> impl Iterator<Item = &Try> {
        self.redelivered.iter().chain(&self.waiting)
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.redelivered.is_empty()
    }

    #[inline]
    pub(super) fn push(&mut self, sent: Try) {
        self.waiting.push_back(sent);
    }

    pub(super) fn redeliver(&mut self, killed: Try) {
        self.redelivered.push_front(killed);
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Option<Try> {
        self.redelivered.pop_front().or_else(|| self.waiting.pop_front())
    }

    /// The time at which the try that has waited longest joined the queue.
    #[inline]
    pub(super) fn oldest(&self) -> Nanos {
        let queued = |waiting: Option<&Try>| waiting.map_or(NEVER, |it| it.queued);
        queued(self.waiting.front()).min(queued(self.redelivered.back()))
    }

    pub(super) fn pop_oldest(&mut self) -> Option<Try> {
        let oldest = self.oldest();
        self.redelivered.pop_back_if(|it| it.queued == oldest).or_else(|| self.waiting.pop_front())
    }

    #[inline]
    pub(super) fn add_slots(&mut self, pod: PodIndex, count: u32) {
        if self.departures.len() <= pod {
            self.departures.resize(pod + 1, 0);
        }
        let departures = self.departures[pod];
        match self.free.back_mut() {
            _ if count == 0 => {}
            Some(last) if (last.pod, last.departures) == (pod, departures) => last.count += count,
            _ => self.free.push_back(Slots { pod, departures, count }),
        }
    }

    pub(super) fn remove_slots(&mut self, pod: PodIndex) {
        self.departures[pod] += 1;
        self.departures_since_sweep += 1;
        if 2 * self.departures_since_sweep > self.free.len() {
            self.free.retain(|slots| slots.departures == self.departures[slots.pod]);
            self.departures_since_sweep = 0;
        }
    }

    /// Takes the slot that has been free longest, and returns its pod.
    #[inline]
    pub(super) fn take_slot(&mut self) -> Option<PodIndex> {
        loop {
            let first = self.free.front_mut()?;
            let (pod, is_there) = (first.pod, first.departures == self.departures[first.pod]);
            if first.count == 1 || !is_there {
                self.free.pop_front();
            } else {
                first.count -= 1;
            }
            if is_there {
                return Some(pod);
            }
        }
    }

    /// The entries for free slots, which take memory as tries do.
    pub(super) fn entries_for_slots(&self) -> usize {
        self.free.len()
    }
}
