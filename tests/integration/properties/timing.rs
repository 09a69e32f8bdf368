//! How long scalings take, and where the time goes.

use proptest::prelude::*;
use serde_json::Value;

use super::{DURATION, platform};
use crate::commands::timing::assert_audit_log_reads_back;
use crate::harness::Project;
use crate::worlds::config;

const WAITS: [&str; 4] = ["waitingForLock", "waitingForOrder", "waitingForNode", "startingUp"];

// Each case draws its plots, so there are few, and one run serves both checks.
proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn a_scaling_s_waits_add_up_and_its_audit_log_reads_back(world in platform::placed_or_not()) {
        let (run, project) = (world.run(), Project::with_scenario(&world.scenario()));
        project.exits(0, "run scenario.yaml --out out --audit-log");
        let summary = project.json("out/summary.json");
        let scalings = summary["scalings"].as_array().unwrap();
        for (index, scaling) in scalings.iter().enumerate() {
            let (began, name) = (seconds(scaling, "time"), scaling["workload"].as_str().unwrap());
            let ended = match scaling["outcome"].as_str().unwrap() {
                "completed" => began + seconds(scaling, "seconds"),
                "superseded" => {
                    let next = scalings[index + 1..].iter().find(|next| next["workload"] == name);
                    seconds(next.unwrap(), "time")
                }
                _ => {
                    let runs = world.runs(&run, name.trim_start_matches(char::is_alphabetic));
                    (began..DURATION).find(|time| !runs(*time)).unwrap_or(DURATION)
                }
            };
            let waited: u32 = WAITS.iter().map(|wait| seconds(scaling, wait)).sum();
            prop_assert_eq!(waited, ended - began, "{}", scaling);
        }
        // A rule that never decides creates nothing, and `timing` refuses an empty log.
        prop_assume!(!project.read("out/audit.jsonl").is_empty());
        assert_audit_log_reads_back(&project);
    }
}

fn seconds(scaling: &Value, key: &str) -> u32 {
    scaling[key].as_f64().unwrap() as u32
}
