//! The HPA's history of recommendations and scale events (`horizontal.go`).
//!
//! Nothing is pruned. A new entry overwrites the last one that has aged out, or is appended, and
//! the others stay to be counted by a longer window or period. Ages are strict: an entry exactly
//! one window old is out.

use std::collections::{BinaryHeap, VecDeque};

use crate::base::{Span, Ticks, Time};

/// The counts that the metrics asked for at earlier syncs.
///
/// The real HPA searches its whole list at each sync. This gives the same answers in constant time.
#[derive(Clone, Debug, Default)]
pub(super) struct Recommendations {
    /// The entries within either stabilization window, oldest first.
    live: VecDeque<Recommendation>,
    aged_out: BinaryHeap<Recommendation>,
    /// The stabilization windows for scaling up and down.
    windows: (Span, Span),
    lowest: SlidingMax,
    highest: SlidingMax,
    streak: Streak,
}

/// The latest syncs that came at one gap, and that each overwrote the oldest entry.
///
/// Once they fill the list, another only rotates it. That is `deferred` until `catch_up`, for as long
/// as the count stays the same.
#[derive(Clone, Copy, Debug, Default)]
struct Streak {
    gap: Span,
    length: usize,
    /// The time and the count of the latest sync.
    last: Time,
    replicas: u32,
    deferred: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Recommendation {
    /// The entry's index in the real HPA's list.
    slot: u32,
    replicas: u32,
    time: Time,
}

impl Recommendations {
    pub(super) fn is_empty(&self) -> bool {
        self.live.is_empty()
    }

    /// Stores `wanted`, then returns the lowest count within `up` and the highest within `down`.
    #[inline]
    pub(super) fn add(&mut self, now: Time, wanted: u32, up: Span, down: Span) -> (u32, u32) {
        if self.windows != (up, down) {
            self.recount((up, down));
        }
        self.store(now, wanted);
        (!self.lowest.add(now, !wanted, up), self.highest.add(now, wanted, down))
    }

    /// The time at which the lowest or the highest count changes, if the latest is stored again and
    /// again.
    #[inline]
    pub(super) fn next_expiry(&self) -> Time {
        self.lowest.next_expiry(self.windows.0).min(self.highest.next_expiry(self.windows.1))
    }

    /// Stores the latest count again at each of these ticks, which all precede the next expiry.
    #[inline(always)]
    pub(super) fn repeat(&mut self, ticks: Ticks) {
        let (count, wanted) = (ticks.count(), self.streak.replicas);
        let mut stored = 0;
        while stored < count && !(self.streak.gap == ticks.period && self.rotates(ticks.at(stored)))
        {
            self.store(ticks.at(stored), wanted);
            stored += 1;
        }
        self.streak.deferred += count - stored;
        self.streak.last = ticks.at(count - 1);
        self.lowest.renew(self.streak.last);
        self.highest.renew(self.streak.last);
    }

    /// Whether an entry at `now` would only rotate the list.
    #[inline]
    fn rotates(&self, now: Time) -> bool {
        now - self.streak.last == self.streak.gap && self.streak.length > self.live.len()
    }

    #[inline]
    fn store(&mut self, now: Time, wanted: u32) {
        let Streak { gap, length, last, replicas, .. } = self.streak;
        if self.rotates(now) {
            if wanted != replicas {
                self.catch_up();
            }
            self.streak.deferred += 1;
        } else {
            self.catch_up();
            let is_alike = self.overwrite(now, wanted) && now - last == gap;
            (self.streak.gap, self.streak.length) =
                (now - last, if is_alike { length + 1 } else { 0 });
        }
        (self.streak.last, self.streak.replicas) = (now, wanted);
    }

    /// Writes an entry. Returns whether just one had aged out, and was the one overwritten.
    fn overwrite(&mut self, now: Time, wanted: u32) -> bool {
        let longest = self.windows.0.max(self.windows.1);
        let mut expired = || self.live.pop_front_if(|oldest| now - oldest.time >= longest);
        let mut freed = expired();
        let mut is_plain = freed.is_some();
        while let Some(another) = expired() {
            self.aged_out.push(another);
            is_plain = false;
        }
        if self.aged_out.peek().is_some_and(|last| freed.is_none_or(|freed| freed.slot < last.slot))
        {
            self.aged_out.extend(freed);
            freed = self.aged_out.pop();
            is_plain = false;
        }
        let slot = freed.map_or(self.live.len() as u32, |freed| freed.slot);
        self.live.push_back(Recommendation { slot, replicas: wanted, time: now });
        is_plain
    }

    fn catch_up(&mut self) {
        let Streak { replicas, gap, last, .. } = self.streak;
        let deferred = std::mem::take(&mut self.streak.deferred);
        if deferred == 0 {
            return;
        }
        self.live.rotate_left(deferred % self.live.len());
        for (age, entry) in (0..).zip(self.live.iter_mut().rev().take(deferred)) {
            (entry.time, entry.replicas) = (last.earlier_by(gap.times(age)), replicas);
        }
    }

    /// The newest count that `matches`, with its time. It must not match the latest count, whose
    /// entries may be deferred.
    pub(super) fn newest(&self, matches: impl Fn(u32) -> bool) -> Option<(Time, u32)> {
        let newest = self.live.iter().rev().find(|entry| matches(entry.replicas));
        newest.map(|entry| (entry.time, entry.replicas))
    }

    /// Adopts new windows. A longer one counts entries that aged out but were not overwritten.
    #[cold]
    fn recount(&mut self, windows: (Span, Span)) {
        self.catch_up();
        self.streak.length = 0;
        self.live.extend(self.aged_out.drain());
        self.live.make_contiguous().sort_by_key(|entry| entry.time);
        (self.windows, self.lowest, self.highest) =
            (windows, SlidingMax::default(), SlidingMax::default());
        for entry in &self.live {
            self.lowest.add(entry.time, !entry.replicas, windows.0);
            self.highest.add(entry.time, entry.replicas, windows.1);
        }
    }
}

/// A sliding window's maximum. It keeps the values that exceed all later ones, oldest first.
#[derive(Clone, Debug, Default)]
struct SlidingMax(VecDeque<(Time, u32)>);

impl SlidingMax {
    #[inline]
    fn add(&mut self, now: Time, value: u32, window: Span) -> u32 {
        if window == Span::ZERO {
            return value;
        }
        match self.0.back_mut() {
            Some(newest) if newest.1 == value => newest.0 = now,
            _ => {
                while self.0.pop_back_if(|(_, other)| *other <= value).is_some() {}
                self.0.push_back((now, value));
            }
        }
        while self.0.pop_front_if(|(time, _)| now - *time >= window).is_some() {}
        self.0.front().map_or(value, |(_, highest)| *highest)
    }

    /// The time at which the maximum leaves the window, unless it is the newest value.
    #[inline]
    fn next_expiry(&self, window: Span) -> Time {
        let older = self.0.front().filter(|_| self.0.len() > 1);
        older.map_or(Time::NEVER, |(time, _)| *time + window)
    }

    /// Adds the newest value again.
    #[inline]
    fn renew(&mut self, now: Time) {
        self.0.back_mut().into_iter().for_each(|(time, _)| *time = now);
    }
}

/// This HPA's own scalings in one direction. KEDA's and an operator's are not among them.
#[derive(Clone, Debug, Default)]
pub(super) struct ScaleEvents(Vec<(Time, u32)>);

impl ScaleEvents {
    pub(super) fn times(&self) -> impl Iterator<Item = Time> {
        self.0.iter().map(|(time, _)| *time)
    }

    pub(super) fn pods_within(&self, now: Time, period: Span) -> i64 {
        self.0
            .iter()
            .filter(|(time, _)| now - *time < period)
            .map(|(_, pods)| i64::from(*pods))
            .sum()
    }

    /// Stores an event, and returns the time of the one that it overwrote. `kept_for` is this
    /// direction's longest period, though the other direction's policies count these events too.
    pub(super) fn add(&mut self, now: Time, pods: u32, kept_for: Span) -> Option<Time> {
        let aged_out = self.0.iter().rposition(|(time, _)| now - *time >= kept_for);
        let forgotten = aged_out.map(|index| self.0[index].0);
        match aged_out {
            Some(index) => self.0[index] = (now, pods),
            None => self.0.push((now, pods)),
        }
        forgotten
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Adds to a plain list, as the real HPA does.
    fn add_to_list(
        list: &mut Vec<(Time, u32)>,
        now: Time,
        wanted: u32,
        up: Span,
        down: Span,
    ) -> (u32, u32) {
        let within = |window: Span| {
            list.iter().filter(move |(time, _)| now - *time < window).map(|(_, replicas)| *replicas)
        };
        let extremes = (within(up).fold(wanted, u32::min), within(down).fold(wanted, u32::max));
        match list.iter().rposition(|(time, _)| now - *time >= up.max(down)) {
            Some(index) => list[index] = (now, wanted),
            None => list.push((now, wanted)),
        }
        extremes
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_shortcut_agrees_with_a_plain_list_through_gaps_and_changes_of_window(
            syncs in prop::collection::vec((prop_oneof![9 => Just(1_i64), 1 => 0..12_i64], 0..6_u32, prop::option::weighted(0.08, (0..6_i64, 0..20_i64)), prop_oneof![3 => Just(1), 1 => 1..70_i64]), 1..200),
        ) {
            let (mut quick, mut plain, mut now, mut windows) = (Recommendations::default(), Vec::new(), Time::START, (0, 5));
            for (gap, wanted, new_windows, repeats) in syncs {
                let period = Span::from_seconds(gap);
                (now, windows) = (now + period, new_windows.unwrap_or(windows));
                let (up, down) = (Span::from_seconds(windows.0), Span::from_seconds(windows.1));
                let extremes = quick.add(now, wanted, up, down);
                prop_assert_eq!(extremes, add_to_list(&mut plain, now, wanted, up, down));
                let ticks = Ticks { first: now + period, period, end: now + period.times(repeats) };
                let ticks = ticks.before(quick.next_expiry());
                for index in 0..ticks.count() {
                    now = ticks.at(index);
                    prop_assert_eq!(extremes, add_to_list(&mut plain, now, wanted, up, down));
                }
                if ticks.count() > 0 {
                    quick.repeat(ticks);
                }
            }
        }
    }
}
