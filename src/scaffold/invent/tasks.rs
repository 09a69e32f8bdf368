//! An invented scenario in which a queue's workers take long tasks, one at a time.

use super::dial::{Dial, Driver, steer};
use super::{InventedScenario, RAMP};
use crate::base::{Span, Time};
use crate::diagnostic::significant;
use crate::document::yaml::{Node, map};

/// The tasks that each pod has time for at the peak, and again while the load falls.
const ROUNDS: i64 = 5;

impl InventedScenario {
    /// The tree in which the load holds at its peak and then falls, in tasks of this `length`.
    pub(crate) fn with_tasks(&self, dial: &Dial, length: Span, manifests: Option<Node>) -> Node {
        let stretch = length.times(ROUNDS).max(RAMP);
        let (falls, fallen) = (Time::after(stretch), Time::after(stretch.times(2)));
        let points = [(falls, f64::from(dial.peak)), (fallen, f64::from(dial.floor))];
        let mut tree =
            steer(self.tree(manifests, None), dial, &points, fallen + self.fault_length + length);
        let Driver::Signal(load) = &dial.driver else { return tree };
        // A pod on its target is as busy as it is with the fluid.
        let per_load = Node::plain(significant(1.0 / (dial.capacity * length.seconds())));
        let tasks = format!("{load}-in-tasks");
        let serves = map! {arrivals: &tasks, serviceTime: length};
        let nowhere = tree.location.clone();
        *tree.entry("signals", &nowhere).entry(&tasks, &nowhere) =
            map! {base: load, scale: per_load};
        *tree.entry_at(&["workloads", &dial.workload, "serves"], &nowhere) = serves;
        tree
    }
}
