//! The scenario's own keys, and how they wire the manifests into a [`Plan`].

mod autoscalers;
mod changes;
mod controllers;
mod delays;
mod expectations;
mod faults;
mod feeds;
mod fleet;
mod hidden;
mod jobs;
mod nodes;
mod queries;
mod requests;
mod rollouts;
mod series;
mod serving;
mod signals;
mod sources;
mod targets;
mod times;
mod unwired;
mod vacuous;
mod workloads;
mod zones;

use std::cell::RefCell;

use super::documents::Documents;
use super::{counterexample, keys, overrides};
use crate::base::{Table, Time, limits};
use crate::diagnostic::{Error, Location, Result, Warning, abridged, grouped};
use crate::document::Field;
use crate::manifest::ignore;
use crate::plan::{Layout, Plan, Scaler};
use autoscalers::{Autoscalers, Wiring};
pub(crate) use faults::fault_target;
use nodes::Groups;
use series::SeriesNames;
use targets::Targets;
pub(crate) use times::DEFAULT_START;
pub(super) use times::read_clock;

impl Documents {
    /// Checks everything, and resolves every name.
    pub(crate) fn compile(&self) -> Result<(Plan, Vec<Warning>)> {
        let (plan, mut warnings) = read_plan(self)?;
        requests::warn_of_late_files(&plan, &mut warnings);
        counterexample::check_marks(&Field::root(&self.scenario))?;
        self.check_consulted()?;
        // This comes last, since looking at a value counts as reading it.
        if let Some(earlier) = &self.earlier {
            let root = Field::root(&self.scenario);
            let versions = [&earlier[..], &self.objects];
            overrides::warn_of_unsimulated_changes(&root, versions, &plan, &mut warnings)?;
        } else {
            warnings.extend(overrides::unsimulated_queries(self, &plan));
        }
        plan.silences.apply(&mut warnings);
        Ok((plan, warnings))
    }

    /// Refuses a value that was set, and that no reader has looked at since.
    pub(crate) fn check_consulted(&self) -> Result<()> {
        if let Some((path, text)) = self.overrides.iter().find(|(_, text)| !text.was_consulted()) {
            let problem = format!(
                "nothing in the simulation reads `{}`, so setting it would change nothing",
                abridged(path)
            );
            let fix = "check its spelling; a query or an address can't be simulated";
            return Err(Error::new(problem, fix).at(&Location::new(text, 0)));
        }
        Ok(())
    }
}

fn read_plan(documents: &Documents) -> Result<(Plan, Vec<Warning>)> {
    let (root, objects) = (Field::root(&documents.scenario), &documents.objects);
    keys::check_keys(&root)?;
    let mut found = documents.warnings.clone();
    let warnings = &mut found;
    let clock = read_clock(&root, &documents.traces)?;
    let (warm, end) = (times::read_warmup(&root.get("warmup")?, clock)?, clock.end);
    let controllers = controllers::read(&root.get("controllers")?)?;

    // The things that others refer to by name are read first.
    let targets = Targets::gather(objects, &root, warnings)?;
    let signals = signals::read(&root.get("signals")?, &documents.traces, clock)?;
    let mut groups = Groups::read(&root, objects, warnings)?;
    let (cluster_names, mut rules) = fleet::read(&root, objects, warnings)?;
    let series_names = SeriesNames {
        signals: signals.names.clone(),
        signal_values: &signals.table,
        workloads: &targets.workload_names,
        groups: &groups,
        cluster_names: &cluster_names,
        unchecked: RefCell::default(),
        used: RefCell::default(),
    };

    // The workloads and autoscalers come next, as first applied and after each change.
    let mut logs = requests::Logs { traces: &documents.traces, read: Vec::new() };
    let mut drafts = workloads::read(
        &targets,
        objects,
        controllers.kubernetes,
        &series_names,
        &mut logs,
        warnings,
    )?;
    unwired::warn(&root, &targets, objects, &drafts, &series_names, warnings)?;
    if documents.earlier.is_some() {
        hidden::warn(&targets, objects, &drafts, &groups, warnings)?;
    }
    let feeds = feeds::read(&root.get("sources")?, &series_names, &targets)?;
    let mut autoscalers = Autoscalers::new(&targets, controllers, feeds);
    for (id, member) in targets.autoscalers.iter() {
        let (object, workload) = (&objects[member.object], &drafts[member.workload]);
        autoscalers.revise(id, Time::START, object, workload, warnings)?;
    }
    let mut scope = changes::Scope {
        targets: &targets,
        objects: objects.clone(),
        workloads: &mut drafts,
        autoscalers: &mut autoscalers,
        rules: &mut rules,
        groups: &groups,
        node_pools: Vec::new(),
    };
    let changes = changes::read(&root.get("changes")?, &mut scope, clock, warnings)?;
    let silences = ignore::silences(objects.iter().chain(&scope.objects), warnings);
    let node_pools = scope.node_pools;
    let workloads = drafts.map(|workload| workload.planned.clone());
    let Wiring { sources, autoscalers, gauges } = autoscalers.finish()?;
    let expectations =
        expectations::read(&root.get("expect")?, &series_names, &sources, warm, clock)?;

    zones::warn_of_bare_times(&root, clock, warnings)?;
    keys::check_search(&root.get("search")?)?;
    keys::check_tune(&root.get("tune")?)?;
    let objective =
        expectations::read_objective(&root.dig(&["tune", "minimize"])?, &series_names, &sources)?;

    // These checks need the whole scenario, and so come last.
    fleet::check_instance_count(&root.get("clusters")?, &cluster_names, &workloads)?;
    let layout = Layout::of(&workloads, &autoscalers, &groups.planned, &cluster_names.clusters);
    series_names.check_needs(&workloads, &layout)?;
    let start = root.get("start")?;
    signals.follow(&mut series_names.used.borrow_mut(), &start, end, warnings);
    series_names.refuse_unused_settings(&root.get("signals")?)?;
    let used = series_names.used.take();
    for (group, generation) in node_pools {
        if let Scaler::Karpenter(pool) = &mut groups.planned[group].scaler {
            pool.spec.generations.push(generation);
        }
    }
    groups.setup.budgets =
        nodes::budgets::read(objects, groups.switches.drains, &targets, &workloads, warnings)?;
    let (fleet, rules) = rules.finish(cluster_names.clusters);
    let description = root.optional("description", Field::text)?.unwrap_or_default();
    let mut plan = Plan {
        name: documents.name()?.to_owned(),
        description: description.trim().to_owned(),
        end,
        warm,
        load_factor: 1.0,
        seed: root.optional("seed", read_seed)?.unwrap_or(0),
        start: clock.start,
        controllers,
        controllers_outline: root.get("controllers")?.outline(),
        flags: documents.flags.clone(),
        signals: signals.table,
        traces: signals.traces.iter().map(|trace| trace.info()).chain(logs.read).collect(),
        sources,
        queue_graphs: serving::queue_graphs(&workloads)?,
        workloads,
        autoscalers,
        gauges,
        groups: groups.planned,
        nodes: groups.setup,
        fleet,
        rules,
        layout,
        faults: Table::default(),
        changes,
        expectations,
        objective,
        silences,
    };
    if let Some(factor) = root.optional("loadFactor", Field::non_negative)? {
        plan.scale_load(factor);
    }
    plan.lay_out_nodes();
    plan.read_signals_directly();
    plan.faults = faults::read(&root.get("faults")?, &plan, warnings)?;
    let played = signals.traces.iter().filter(|trace| used.contains(trace.owner));
    played.for_each(|trace| trace.warn(&plan, warnings));
    vacuous::mark(&mut plan, &root.get("expect")?, warnings)?;
    check_size(&plan, &root)?;
    Ok((plan, found))
}

fn read_seed(field: &Field) -> Result<u64> {
    field.parsed("a whole number, 0 or more", "write it like `7`", |text| text.parse().ok())
}

fn check_size(plan: &Plan, root: &Field) -> Result<()> {
    if plan.workloads.len() + plan.groups.len() + plan.rules.len() == 0 {
        let fix = "list a ScaledObject, a ScaledJob, an HPA or a workload under `manifests`, or add an entry to `workloads`";
        let problem = "there is no workload to simulate; other kinds are passed over";
        return Err(root.get("manifests")?.refuse(problem, fix));
    }
    let events = plan.expected_events();
    if events > limits::EVENTS {
        let problem = format!(
            "that makes about {events} polls, syncs, scans, fault edges and changes of load, past the limit of {} events",
            limits::EVENTS
        );
        let fix = "shorten it, lengthen the periods, or simulate fewer workloads";
        return Err(root.get("duration")?.refuse(problem, fix));
    }
    let requests = plan.expected_requests();
    let total: f64 = requests.iter().map(|(_, count)| count).sum();
    if let Some((id, _)) = requests
        .iter()
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .filter(|_| total > limits::REQUESTS as f64)
    {
        let problem = format!(
            "that makes about {} single requests, past the limit of {}",
            grouped(total),
            grouped(limits::REQUESTS as f64)
        );
        let busiest = &plan.workloads[*id];
        let fix = format!("shorten it, or for `{}` {}", busiest.name, busiest.as_a_fluid());
        return Err(root.get("duration")?.refuse(problem, fix));
    }
    Ok(())
}
