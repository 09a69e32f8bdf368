//! The placement controller's rounds.

use std::collections::BTreeSet;
use std::fs;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::chain::{self, CLUSTERS, rule_manifest};
use crate::{Counts, common, config};

const YEAR: u32 = 365 * 24 * 3_600;
const RESYNC: u32 = 10 * 3_600;

proptest! {
    #![proptest_config(config(256))]

    /// The same answers give the same decision. So a new one needs a round that opened no earlier
    /// than the last decision or edit, and in which each advisor had its time to answer.
    #[test]
    fn no_decision_comes_from_an_unfinished_round(chain in chain::placed()) {
        let (run, rule) = (chain.run(), chain.rule.as_ref().unwrap());
        let decisions: BTreeSet<u32> = CLUSTERS
            .iter()
            .flat_map(|cluster| Counts::of(&run, &format!("board@{cluster}.placed")).changes())
            .filter_map(|(time, placed)| ((time, placed) != (0, 0)).then_some(time))
            .collect();
        for &decided in &decisions {
            let edit = rule.edits.range(..=decided).next_back().map(|(time, _)| time);
            let opened = *decisions.range(..decided).next_back().max(edit).unwrap_or(&0);
            for advisor in &rule.advisors {
                let could_answer =
                    (opened + advisor.latency..=decided).any(|time| !chain.is_faulty(advisor.name, time));
                prop_assert!(could_answer, "{} had not answered by {decided}s", advisor.name);
            }
        }
    }
}

proptest! {
    #![proptest_config(config(16))]

    /// Upstream resets once for each answer, for as long as there is no candidate.
    #[test]
    fn a_year_with_no_candidates_takes_few_decisions(
        latency in 1..120u32,
        returns in prop::option::of(1..YEAR - 240),
    ) {
        let document = json!({
            "duration": YEAR,
            "manifests": [rule_manifest(json!({"advisors": [{"name": "cost"}]}))],
            "clusters": {"eu": {}},
            "advisors": {"cost": {"latency": latency, "recommends": {"eu": 100}}},
            "faults": [{"cluster": "eu", "mode": "lost", "at": 0, "for": returns}],
        });
        let (run, folder) = (common::run(&document.to_string(), &[]), tempfile::tempdir().unwrap());
        run.write(&folder).unwrap();
        let looks: u64 = fs::read_to_string(folder.path().join("decisions.jsonl"))
            .unwrap()
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .map(|decision| 1 + decision["repeats"].as_u64().unwrap_or(0))
            .sum();
        let causes = u64::from(YEAR / RESYNC + 2);
        prop_assert!(looks <= 3 * causes, "{looks} looks for {causes} causes");

        // Skipping the loop keeps its phase, which each resync starts anew.
        let placed = returns.map(|returns| {
            let resync = (returns - 1) / RESYNC * RESYNC;
            let noticed = resync + (returns - resync).next_multiple_of(latency).min(RESYNC);
            (noticed + latency, 1)
        });
        prop_assert_eq!(Counts::of(&run, "board@eu.placed").changes().nth(1), placed);
    }
}
