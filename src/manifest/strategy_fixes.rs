//! The fixes that edit a workload's strategy, so that `lint`, `drill` and a run say the same.

use crate::control::rollout::{Allowances, Amount, Update};
use crate::diagnostic::Fix;

const SURGE: &str = "spec.strategy.rollingUpdate.maxSurge";
const UNAVAILABLE: &str = "spec.strategy.rollingUpdate.maxUnavailable";

/// The strategy of one workload. Without the `KIND/NAME` of a manifest, its fixes are only words.
#[derive(Clone, Copy)]
pub(crate) struct StrategyFixes<'a> {
    pub(crate) address: Option<&'a str>,
    pub(crate) update: Update,
}

impl StrategyFixes<'_> {
    /// Takes no pod away before its successor is available.
    pub(crate) fn keep_every_pod(self) -> Fix {
        match self.update {
            Update::Recreate => self.edit(
                "roll out with `type: RollingUpdate` and `maxUnavailable: 0`, if two versions can run side by side",
                &[("spec.strategy.type", "RollingUpdate"), (UNAVAILABLE, "0")],
            ),
            Update::Rolling(Allowances { unavailable, .. }) if is_none(unavailable) => Fix::default(),
            Update::Rolling(Allowances { surge, .. }) if is_none(surge) => self
                .edit("set `maxSurge: 1` and `maxUnavailable: 0`", &[(SURGE, "1"), (UNAVAILABLE, "0")]),
            Update::Rolling(_) => self.edit("set `maxUnavailable: 0`", &[(UNAVAILABLE, "0")]),
            Update::ByOrdinal { .. } | Update::OnDelete => Fix::default(),
        }
    }

    /// Replaces one pod at a time, with none missing.
    pub(crate) fn one_at_a_time(self) -> Fix {
        match self.update {
            Update::Rolling(Allowances { surge: Amount::Pods(1), unavailable })
                if is_none(unavailable) =>
            {
                Fix::default()
            }
            Update::Rolling(_) => self.edit(
                "set `maxSurge: 1` and `maxUnavailable: 0`, which makes a rollout slower",
                &[(SURGE, "1"), (UNAVAILABLE, "0")],
            ),
            _ => Fix::default(),
        }
    }

    /// Leaves the HPA no more pods to count than it asked for.
    pub(crate) fn no_surge(self) -> Fix {
        let words = "set `maxSurge: 0` and `maxUnavailable: 1`, if one pod can be spared";
        self.edit(words, &[(SURGE, "0"), (UNAVAILABLE, "1")])
    }

    pub(crate) fn usual_surge(self) -> Fix {
        self.edit("set `maxSurge: 25%`", &[(SURGE, "25%")])
    }

    pub(crate) fn no_min_ready(self) -> Fix {
        self.edit("remove `minReadySeconds`", &[("spec.minReadySeconds", "null")])
    }

    pub(crate) fn parallel(self) -> Fix {
        let words = "create the StatefulSet anew with `podManagementPolicy: Parallel`";
        self.edit(words, &[("spec.podManagementPolicy", "Parallel")])
    }

    fn edit(self, words: &str, edits: &[(&str, &str)]) -> Fix {
        let Some(address) = self.address else {
            return format!("{words}, in a manifest of the workload").into();
        };
        let title = address.replace("/default:", "/");
        edits.iter().fold(format!("in {title}, {words}").into(), |fix: Fix, (path, value)| {
            fix.and_in_scenario(&format!("{address}/{path}"), value)
        })
    }
}

fn is_none(amount: Amount) -> bool {
    matches!(amount, Amount::Pods(0) | Amount::Percent(0))
}
