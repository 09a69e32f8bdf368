//! The knobs of what scales a node group.

use super::{Change, Knob, KnobList, LOWER, Role, counts, edit};
use crate::base::Span;
use crate::control::node::cluster_autoscaler::Flags;
use crate::control::node::escalator::Config;
use crate::diagnostic::fixes;
use crate::scaffold::NodeScaler;
use crate::scenario::Assignment;

impl KnobList<'_> {
    pub(super) fn of_node_scaler(&mut self, scaler: &NodeScaler) {
        match scaler {
            NodeScaler::Escalator(config) => self.of_escalator(config),
            NodeScaler::ClusterAutoscaler(flags, _) => self.of_cluster_autoscaler(flags),
            NodeScaler::Karpenter(pool) => {
                // Another pool may be this one's fallback, so this is never part of the patch.
                let both =
                    pool.spot_only().map(|path| vec![edit(path, fixes::BOTH_CAPACITY_TYPES)]);
                self.add(Role::Costly, both, "so that on-demand nodes stand in for spot");
            }
        }
    }

    fn of_cluster_autoscaler(&mut self, flags: &Flags) {
        let shorter = [120, 60, 30].map(Span::from_seconds).into_iter();
        let back_offs = shorter.filter(|it| *it < flags.initial_back_off).map(|span| {
            let keys =
                ["--initial-node-group-backoff-duration", "--max-node-group-backoff-duration"];
            Vec::from(keys.map(|key| edit(key, span.as_go_writes_it())))
        });
        self.add(Role::Costly, back_offs, "so that it orders again soon after a failure");
        let path = |key| format!("nodeGroups[\"{}\"].{key}", self.suite.scalable.name);
        let today = self.documents.value_at(&path("nodes")).and_then(|it| it.parse().ok());
        let needed = self.suite.cycle.dial.as_ref().map_or(0, |dial| dial.peak.div_ceil(2));
        let minimum = |count: u32| Change {
            assignments: Vec::from(
                ["cloudMin", "nodes"].map(|key| Assignment::new(path(key), count)),
            ),
            words: format!("give the group a minimum of {count} nodes"),
            purpose: "so that enough nodes always run",
        };
        let values = counts(today.unwrap_or(0) + 1, needed).map(minimum).collect();
        self.knobs.push(Knob { role: Role::Floor, values });
    }

    fn of_escalator(&mut self, config: &Config) {
        let shorter =
            [120, 60, 30].map(Span::from_seconds).into_iter().filter(|it| *it < config.cool_down);
        self.add_key(
            Role::Free,
            fixes::SCALE_LOCK,
            shorter,
            "so that Escalator can order again sooner",
        );
        let starve = (!config.scale_on_starve).then_some(true);
        self.add_key(
            Role::Free,
            "scale_on_starve",
            starve,
            "so that any pending pod brings a node",
        );
        let lowered = |factor: f64| {
            let keys = [fixes::SCALE_UP_THRESHOLD, fixes::TAINT_UPPER, fixes::TAINT_LOWER];
            let (up, upper) = (config.scale_up_threshold, config.upper_threshold);
            // The three thresholds must stay in order.
            let count = if (up * factor).floor() > upper { 1 } else { keys.len() };
            let values = [up, upper, config.lower_threshold].map(|now| (now * factor).floor());
            keys.into_iter().zip(values).take(count).map(|(key, value)| edit(key, value)).collect()
        };
        self.add(Role::Costly, LOWER.map(lowered), "so that nodes are to spare");
        let counts =
            Vec::from_iter(counts(config.min_nodes + 1, config.max_nodes.saturating_sub(1)));
        self.add_key(Role::Floor, "min_nodes", &counts, "so that enough nodes always run");
        // The group starts at its minimum.
        let start = format!("nodeGroups[\"{}\"].nodes", self.suite.scalable.name);
        for (change, count) in
            self.knobs.last_mut().into_iter().flat_map(|it| &mut it.values).zip(counts)
        {
            change.assignments.push(Assignment::new(&start, count));
        }
    }
}
