//! How long scalings take, and where the time goes.

use std::fs;

use proptest::prelude::*;
use serde_json::Value;

use crate::chain::{self, DURATION};
use crate::common::{dryscale, summary};
use crate::config;

const WAITS: [&str; 4] = ["waitingForLock", "waitingForOrder", "waitingForNode", "startingUp"];

// Each case draws its plots, so there are few.
proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn a_run_s_audit_log_reads_back_as_its_timings(chain in chain::any_chain()) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("chain.yaml"), chain.document().to_string()).unwrap();
        let ran = dryscale(folder.path(), &["run", "chain.yaml", "--out", "out", "--audit-log"]);
        prop_assert!(ran.status.success(), "{ran:?}");
        let own: Value =
            serde_json::from_slice(&fs::read(folder.path().join("out/summary.json")).unwrap()).unwrap();
        // A rule that never decides creates nothing, and `timing` refuses an empty log.
        prop_assume!(!fs::read(folder.path().join("out/audit.jsonl")).unwrap().is_empty());
        let timed = dryscale(folder.path(), &["timing", "out/audit.jsonl", "--format", "json"]);
        let read: Value = serde_json::from_slice(&timed.stdout).unwrap_or_else(|_| panic!("{timed:?}"));
        prop_assert_eq!(gist(&read, "name"), gist(&own["scalings"], "workload"));
    }

    #[test]
    fn a_scaling_s_waits_add_up_to_its_length(chain in chain::any_chain()) {
        let run = chain.run();
        let summary = summary(&run);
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
                    let runs = chain.runs(&run, name.trim_start_matches(char::is_alphabetic));
                    (began..DURATION).find(|time| !runs(*time)).unwrap_or(DURATION)
                }
            };
            let waited: u32 = WAITS.iter().map(|wait| seconds(scaling, wait)).sum();
            prop_assert_eq!(waited, ended - began, "{}", scaling);
        }
    }
}

fn gist<'a>(scalings: &'a Value, name_key: &str) -> Vec<[&'a Value; 5]> {
    let keys = [name_key, "from", "to", "outcome", "seconds"];
    scalings.as_array().unwrap().iter().map(|scaling| keys.map(|key| &scaling[key])).collect()
}

fn seconds(scaling: &Value, key: &str) -> u32 {
    scaling[key].as_f64().unwrap() as u32
}
