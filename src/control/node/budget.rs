//! The rules of a PodDisruptionBudget (`disruption.go`, and the API server's `eviction.go`).

use crate::control::rollout::Amount;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Budget {
    pub(crate) rule: Rule,
    /// Whether `unhealthyPodEvictionPolicy` is `AlwaysAllow`.
    pub(crate) lets_unready_go: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    MinAvailable(Amount),
    MaxUnavailable(Amount),
}

impl Budget {
    /// The ready pods beyond those that it needs, which is negative if some are missing.
    pub(crate) fn spare(self, desired: u32, ready: u32) -> i64 {
        let needed = match self.rule {
            Rule::MinAvailable(amount) => amount.rounded_up(desired),
            Rule::MaxUnavailable(amount) => desired.saturating_sub(amount.rounded_up(desired)),
        };
        i64::from(ready) - i64::from(needed)
    }

    pub(crate) fn allows_eviction(self, spare: i64, is_ready: bool) -> bool {
        if is_ready { spare >= 1 } else { spare >= 0 || self.lets_unready_go }
    }

    /// Whether it lets no ready pod go, however many there are.
    pub(crate) fn is_closed(self) -> bool {
        matches!(
            self.rule,
            Rule::MaxUnavailable(Amount::Pods(0) | Amount::Percent(0))
                | Rule::MinAvailable(Amount::Percent(100))
        )
    }
}
