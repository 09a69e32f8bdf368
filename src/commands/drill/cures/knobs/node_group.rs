//! The knobs of one of Escalator's node groups.

use super::{KnobList, LOWER, Role, counts, edit};
use crate::base::Span;
use crate::control::escalator::Config;
use crate::diagnostic::fixes;
use crate::scenario::Assignment;

impl KnobList<'_> {
    pub(super) fn of_node_group(&mut self, config: &Config) {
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
            let keys = [fixes::SCALE_UP, fixes::UPPER, fixes::LOWER];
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
