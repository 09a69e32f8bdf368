//! The scenario's own keys, and how they wire the manifests into a [`Plan`].

mod autoscalers;
mod changes;
mod controllers;
mod delays;
mod faults;
mod feeds;
mod fleet;
mod groups;
mod inputs;
mod loose_ends;
mod roster;
mod signals;
mod sources;
mod workloads;

use std::cell::RefCell;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::documents::Documents;
use super::field::Field;
use crate::error::Result;
use crate::limits;
use crate::sim::Plan;
use crate::sim::plan::Layout;
use crate::units::Table;
use crate::units::Time;
use crate::warning::{Warning, WarningKind};
use autoscalers::{Autoscalers, Wiring};
use groups::Groups;
use inputs::Inputs;
use roster::Roster;

const KEYS: [&str; 16] = [
    "version",
    "name",
    "description",
    "duration",
    "seed",
    "start",
    "manifests",
    "signals",
    "sources",
    "workloads",
    "nodeGroups",
    "clusters",
    "advisors",
    "faults",
    "changes",
    "controllers",
];
/// 2026-01-05T08:00:00Z, a Monday.
const DEFAULT_START: Timestamp = Timestamp::constant(1_767_600_000, 0);

/// The version comes first, since a later format may have keys that this one lacks.
pub(super) fn check_keys(root: &Field) -> Result<()> {
    let version = root.get("version")?;
    if version.is_present() && version.count().ok() != Some(1) {
        return Err(version.refuse(
            "this dryscale reads only version 1 of the format",
            "write `version: 1`, or upgrade dryscale",
        ));
    }
    root.only(&KEYS)
}

pub(super) fn compile(documents: &Documents) -> Result<(Plan, Vec<Warning>)> {
    let root = Field::root(&documents.scenario);
    check_keys(&root)?;
    let mut warnings = documents.warnings.clone();
    let end = read_end(&root.get("duration")?)?;
    let controllers = controllers::read(&root.get("controllers")?)?;
    let roster = Roster::gather(&documents.objects, &root.get("workloads")?, &mut warnings)?;
    let (signals, signal_names) = signals::read(&root.get("signals")?)?;
    let groups = Groups::read(&root.get("nodeGroups")?, &documents.objects, &mut warnings)?;
    let (atlas, mut rules) = fleet::read(&root, &documents.objects, &mut warnings)?;
    let inputs = Inputs {
        groups: &groups,
        atlas: &atlas,
        unchecked: RefCell::default(),
        signals: signal_names,
        workloads: &roster.workload_names,
        used: RefCell::default(),
    };
    let mut workloads = workloads::read(&roster, &documents.objects, &inputs, &mut warnings)?;
    loose_ends::warn(&root, &roster, &documents.objects, &workloads, &inputs, &mut warnings)?;
    let feeds = feeds::read(&root.get("sources")?, &inputs, &roster)?;
    let mut autoscalers = Autoscalers::new(&roster, controllers, feeds);
    for (id, member) in roster.autoscalers.iter() {
        autoscalers.revise(
            id,
            Time::START,
            &documents.objects[member.object],
            &workloads[member.workload],
            &mut warnings,
        )?;
    }
    let planned_workloads = workloads.map(|workload| workload.planned.clone());
    let scope = changes::Scope {
        roster: &roster,
        objects: documents.objects.clone(),
        workloads: &mut workloads,
        autoscalers: &mut autoscalers,
        rules: &mut rules,
    };
    let changes = changes::read(&root.get("changes")?, scope, end, &mut warnings)?;
    let Wiring { sources, autoscalers, gauges } = autoscalers.finish()?;
    let placed = planned_workloads.values().filter(|workload| workload.rule.is_some()).count();
    if placed * atlas.clusters.len() > limits::COPIES {
        let problem = format!(
            "with {placed} placed workloads, that passes the limit of {} copies",
            limits::COPIES
        );
        return Err(root.get("clusters")?.refuse(problem, "keep those that the rules can choose"));
    }
    let layout = Layout::of(&planned_workloads, &autoscalers, &groups.planned, &atlas.clusters);
    inputs.check_copies(&layout)?;
    inputs.refuse_unused_settings(&root.get("signals")?)?;
    let (fleet, rules) = rules.finish(atlas.clusters);
    let mut plan = Plan {
        groups: groups.planned,
        fleet,
        rules,
        layout,
        name: root
            .optional("name", Field::text)?
            .filter(|name| !name.is_empty())
            .unwrap_or(&documents.default_name)
            .to_owned(),
        description: root
            .optional("description", Field::text)?
            .unwrap_or_default()
            .trim()
            .to_owned(),
        end,
        seed: root
            .optional("seed", |seed| {
                seed.parsed("a whole number, 0 or more", "write it like `7`", |text| {
                    text.parse().ok()
                })
            })?
            .unwrap_or(0),
        start: root.optional("start", read_start)?.unwrap_or(DEFAULT_START),
        controllers,
        faults: Table::default(),
        signals,
        sources,
        workloads: planned_workloads,
        autoscalers,
        gauges,
        changes,
    };
    plan.faults = faults::read(&root.get("faults")?, &plan, &mut warnings)?;
    check_size(&plan, &root)?;
    Ok((plan, warnings))
}

fn read_end(field: &Field) -> Result<Time> {
    let duration = field.positive_span()?;
    if duration > limits::DURATION {
        return Err(field.refuse(format_args!("the limit is {}", limits::DURATION), "shorten it"));
    }
    Ok(Time::after(duration))
}

fn read_start(field: &Field) -> Result<Timestamp> {
    let parse = |text: &str| {
        text.parse().ok().or_else(|| Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
    };
    let plausible =
        |start: &Timestamp| (1970..9000).contains(&Offset::UTC.to_datetime(*start).year());
    let fix = "write it like `2026-01-05T08:00:00Z`; without an offset it is UTC";
    field.parsed("a date and time from 1970 on", fix, |text| parse(text).filter(plausible))
}

fn check_size(plan: &Plan, root: &Field) -> Result<()> {
    if plan.workloads.len() + plan.groups.len() + plan.rules.len() == 0 {
        let fix = "list a ScaledObject, an HPA or a workload under `manifests`, or add an entry to `workloads`";
        let problem =
            "there is no workload to simulate; ScaledJobs and other kinds are passed over";
        return Err(root.get("manifests")?.refuse(problem, fix));
    }
    let events = plan.expected_events();
    if events > limits::EVENTS {
        let problem = format!(
            "that makes about {events} polls, syncs, scans and fault edges, past the limit of {} events",
            limits::EVENTS
        );
        return Err(root
            .get("duration")?
            .refuse(problem, "shorten it, lengthen the periods, or simulate fewer workloads"));
    }
    Ok(())
}

/// The `at` of a fault or a change.
fn read_at(field: &Field, end: Time, warnings: &mut Vec<Warning>) -> Result<Time> {
    let at = field.time()?;
    if at >= end {
        let message =
            format!("{}, and the run ends at {end}, so it never happens.", field.described());
        warnings.push(Warning::new(
            WarningKind::AfterTheEnd,
            field.place(),
            message,
            "move it earlier, or lengthen `duration`",
        ));
    }
    Ok(at)
}
