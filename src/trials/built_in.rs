//! The checks that need no `expect`. Each becomes ordinary expectations, with bounds from the run
//! that has no added fault, so that a counterexample's file can state them under `expect`.

use serde_json::{Value as Json, json};

use super::config::{BuiltIn, SearchConfig};
use crate::analysis::{History, Series, scores};
use crate::base::{Span, Time};
use crate::plan::{Plan, Score, WorkloadScore};

/// The time allowed for recovery, which is three default scale-down windows.
const TIME_TO_RECOVER: Span = Span::from_seconds(900);
/// The share by which counts may differ, since the HPA's tolerance lets one load settle on several.
const TOLERANCE: f64 = 0.25;
/// The reversals that one fault may cause: away, back, and one correction.
const REVERSALS_PER_FAULT: usize = 3;

pub(super) struct BuiltInCheck {
    pub(super) kind: BuiltIn,
    /// The check's keys and values, as an item of `expect`.
    pub(super) entries: Vec<(&'static str, Json)>,
    /// The time by which a trial's faults must end for the check to apply.
    pub(super) deadline: Time,
}

pub(super) fn checks(config: &SearchConfig, plan: &Plan, history: &History) -> Vec<BuiltInCheck> {
    let rest = (plan.end - plan.warm).scaled(1.0 / 3.0).min(TIME_TO_RECOVER);
    let before_end = |span: Span| plan.end.earlier_by(span).whole_second();
    let last_stretch = before_end(rest.scaled(0.2))..plan.end;
    let mut checks = Vec::new();
    for (id, workload) in plan.workloads.iter() {
        let (name, pods) = (&workload.name, history.workload(id));
        let late = |series: &Series| {
            let stretches = series.stretches(plan.end);
            let late = stretches.filter(|(stretch, _)| stretch.end > last_stretch.start);
            late.fold((f64::INFINITY, 0.0_f64), |(lowest, highest), (_, value)| {
                (lowest.min(value), highest.max(value))
            })
        };
        if config.checks.contains(&BuiltIn::Recovery) {
            let fewest = (late(&pods.ready).0 * (1.0 - TOLERANCE)).ceil();
            let most = (late(&pods.desired).1 * (1.0 + TOLERANCE)).ceil() + 1.0;
            let goals = [
                ("gets its pods back", format!("ready >= {fewest}")),
                ("comes back down", format!("desired <= {most}")),
                ("leaves its fallback", format!("fallback <= {}", late(&pods.fallback).0)),
            ];
            checks.extend(goals.map(|(goal, comparison)| BuiltInCheck {
                kind: BuiltIn::Recovery,
                entries: vec![
                    ("eventually", json!(format!("{name}.{comparison}"))),
                    ("from", json!(last_stretch.start.to_string())),
                    ("name", json!(format!("{name} {goal} after the faults"))),
                ],
                deadline: before_end(rest),
            }));
        }
        if config.checks.contains(&BuiltIn::Flapping) {
            let allowed =
                scores::value(plan, history, Score::Workload(id, None, WorkloadScore::Reversals))
                    + (REVERSALS_PER_FAULT * config.max_faults) as f64;
            let entries = vec![
                ("that", json!(format!("{name}.reversals <= {allowed}"))),
                ("name", json!(format!("{name} does not flap"))),
            ];
            checks.push(BuiltInCheck { kind: BuiltIn::Flapping, entries, deadline: Time::NEVER });
        }
    }
    checks
}
