//! The rate limits of a `behavior` block (`calculateScaleUpLimitWithScalingRules` and its
//! scale-down counterpart in `horizontal.go`).

use super::history::ScaleEvents;
use super::spec::{Behavior, Policy, Rules, Select, Step};
use crate::base::{Span, Time};

#[derive(Clone, Debug, Default)]
pub(super) struct RateLimiter {
    added: ScaleEvents,
    removed: ScaleEvents,
}

impl RateLimiter {
    /// The most replicas that `rules` allow now; never below `current`.
    pub(super) fn highest(&self, rules: &Rules, now: Time, current: u32) -> u32 {
        let room = self.room(rules, now, current, |step, base| {
            step.up_from(base).saturating_sub(current.into())
        });
        current.saturating_add(room)
    }

    /// The fewest replicas that `rules` allow now; never above `current`.
    pub(super) fn lowest(&self, rules: &Rules, now: Time, current: u32) -> u32 {
        let room = self.room(rules, now, current, |step, base| {
            i64::from(current).saturating_sub(step.down_from(base))
        });
        current.saturating_sub(room)
    }

    /// Records a scaling. Returns whether that overwrote an event which a policy of the other
    /// direction was still counting.
    pub(super) fn record(&mut self, behavior: &Behavior, now: Time, from: u32, to: u32) -> bool {
        let (events, own, other) = if to > from {
            (&mut self.added, &behavior.up, &behavior.down)
        } else {
            (&mut self.removed, &behavior.down, &behavior.up)
        };
        let forgotten = events.add(now, from.abs_diff(to), own.longest_period());
        forgotten.is_some_and(|time| now - time < other.longest_period())
    }

    /// The count at the start of a period, were the HPA's own scalings the only ones.
    pub(super) fn count_before(&self, period: Span, now: Time, current: u32) -> i64 {
        i64::from(current) - self.added.pods_within(now, period)
            + self.removed.pods_within(now, period)
    }

    pub(super) fn event_times(&self) -> impl Iterator<Item = Time> {
        self.added.times().chain(self.removed.times())
    }

    /// The change that the selected policy allows. `room_from` gives one policy's, from the count
    /// at the start of its period.
    fn room(
        &self,
        rules: &Rules,
        now: Time,
        current: u32,
        room_from: impl Fn(Step, i64) -> i64,
    ) -> u32 {
        let rooms = rules.policies.iter().map(|&Policy { step, period }| {
            room_from(step, self.count_before(period, now, current))
        });
        let room = match rules.select {
            Select::Max => rooms.max(),
            Select::Min => rooms.min(),
            Select::Disabled => None,
        };
        room.unwrap_or(0).clamp(0, u32::MAX.into()) as u32
    }
}

impl Step {
    pub(super) fn up_from(self, base: i64) -> i64 {
        match self {
            Self::Pods(pods) => base + i64::from(pods),
            Self::Percent(percent) => {
                (base as f64 * (1.0 + f64::from(percent) / 100.0)).ceil() as i64
            }
        }
    }

    pub(super) fn down_from(self, base: i64) -> i64 {
        match self {
            Self::Pods(pods) => base - i64::from(pods),
            Self::Percent(percent) => (base as f64 * (1.0 - f64::from(percent) / 100.0)) as i64,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Span;
    use crate::control::hpa::spec::Settings;

    #[test]
    fn an_overwritten_event_is_missed_only_while_the_other_direction_counts_it() {
        let mut behavior = Behavior::defaults(&Settings::default());
        behavior.down.policies[0].period = Span::from_seconds(60);
        let is_missed = [59, 60].map(|age| {
            let mut limiter = RateLimiter::default();
            limiter.record(&behavior, Time::START, 1, 2);
            limiter.record(&behavior, Time::after(Span::from_seconds(age)), 2, 3)
        });
        assert_eq!(is_missed, [true, false]);
    }
}
