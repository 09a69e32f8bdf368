//! Faults of every mode, on every kind of schedule.

use serde_json::{Value, json};

use super::app::App;
use super::dice::Dice;
use super::world::{CLUSTERS, GROUP, Setting, items};

pub(super) fn add_to_source(dice: &mut Dice, name: &str, duration: u32, scenario: &mut Value) {
    let mut modes = vec!["error", "empty", "malformed", "timeout", "stale", "partial", "spike"];
    if scenario["sources"][name]["kind"] == "gnocchi" {
        modes.extend(["auth"; 3]);
    }
    for _ in 0..dice.within(0..=3) {
        let mut fault = fault(("source", name, dice.pick(&modes)), dice, duration);
        fault["share"] = dice.maybe(4, |_| "50%").into();
        items(scenario, "faults").push(fault);
    }
}

/// Those of controllers, nodes, clusters and advisors.
pub(super) fn add_to_platform(
    dice: &mut Dice,
    setting: Setting,
    apps: &[App],
    scenario: &mut Value,
) {
    let mut kinds =
        Vec::from(["keda", "metrics-api", "metrics-server"].map(|it| ("controller", it, "down")));
    if setting.group.is_some() {
        let in_one_cluster = apps.iter().any(|app| app.is_placed && app.is_on_nodes);
        for target in [GROUP, if in_one_cluster { "general@eu" } else { GROUP }] {
            kinds.extend(
                ["api-error", "no-capacity", "node-loss"].map(|it| ("nodeGroup", target, it)),
            );
        }
    }
    if setting.has_rule {
        kinds.extend(CLUSTERS.map(|cluster| ("cluster", cluster, "lost")));
        kinds.push(("advisor", "cost", "silent"));
    }
    for _ in 0..dice.within(0..=5) {
        let fault = fault(dice.pick(&kinds), dice, setting.duration);
        items(scenario, "faults").push(fault);
    }
}

fn fault((key, target, mode): (&str, &str, &str), dice: &mut Dice, duration: u32) -> Value {
    let (at, length) = (dice.seconds(0..=duration - 1), dice.seconds(1..=150));
    let mut fault = match dice.within(0..=5) {
        0..=2 => json!({"for": length}),
        3 => json!({}),
        4 => {
            json!({"for": length, "every": length + dice.seconds(0..=120).max(15_u32.saturating_sub(length))})
        }
        _ => json!({"mtbf": 90, "mttr": length}),
    };
    (fault[key], fault["mode"], fault["at"]) = (target.into(), mode.into(), at.into());
    fault
}
