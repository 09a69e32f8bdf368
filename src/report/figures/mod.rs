//! The contents of a subject's plot.

mod metrics;
mod nodes;
mod queue;
pub(crate) mod recording;

use std::collections::BTreeMap;
use std::ops::Range;

use super::subject::{Subject, sources_of};
use crate::analysis::{Expectation, Record, Series};
use crate::base::{GaugeId, RuleId, Time};
use crate::diagnostic::rounded;
use crate::plan::{Autoscaler, Effect, ExpectationSpec, Form, Plan};
use crate::plot::{Band, BandRole, Figure, Lane, Line, LineRole, Panel, Shape, Unit};

/// The most metric panels. More would push the replicas off the screen; the data files have all.
const METRIC_PANELS: usize = 8;
/// The most failed expectations that get a band.
const FAILURES: usize = 4;
/// The most clusters or instance types in one panel.
const LANES: usize = 12;

pub(crate) fn of(record: &Record, subject: Subject) -> Figure {
    let (plan, builder) = (&record.plan, FigureBuilder { record, subject });
    let pods = subject.workload.map(|workload| record.history.workload(workload));
    let gauges = subject.gauges(plan);
    let mut panels = Vec::new();
    if let Some(pods) = pods {
        let [title, ready, desired] = if subject.has_jobs(plan) {
            ["Jobs", "working", "unfinished"]
        } else {
            ["Replicas", "ready", "desired"]
        };
        let mut lines = vec![steps(ready, LineRole::Delivered, &pods.ready)];
        if pods.terminating.extremes().1 > 0.0 {
            lines.push(steps("terminating", LineRole::Waiting, &pods.terminating));
        }
        if pods.rolling.extremes().1 > 0.0 {
            let in_rollouts = |both: &[f64]| if both[0] > 0.0 { both[1] } else { f64::NAN };
            let [all, updated] = [&pods.pods, &pods.updated]
                .map(|it| Series::combined(&[&pods.rolling, it], in_rollouts));
            lines.push(steps("all versions", LineRole::Target, &all));
            lines.push(steps("new version", LineRole::Actual, &updated));
        }
        lines.push(steps(desired, LineRole::Asked, &pods.desired));
        panels.push(counts(title.to_owned(), lines, builder.autoscaling_bands(&gauges)));
        if let Some((workload, serving)) =
            subject.workload.and_then(|id| Some((id, plan.workloads[id].serves.as_ref()?)))
        {
            let bands = builder.autoscaling_bands(&gauges);
            panels.extend(queue::panels(record, workload, serving, &bands));
        }
        panels.extend(builder.metric_panels(&pods.ready).map(|(_, panel)| panel));
    }
    panels.extend(builder.node_panels());
    panels.extend(subject.rule.map(|rule| builder.placement(rule)));
    let marks = builder.marks();
    panels.iter_mut().for_each(|panel| panel.bands.extend(marks.iter().cloned()));
    Figure {
        title: format!("{}: {}", plan.name, subject.name),
        subtitle: plan.description.clone(),
        start: plan.start,
        seconds: plan.end.seconds(),
        panels,
    }
}

#[derive(Clone, Copy)]
pub(crate) struct FigureBuilder<'a> {
    pub(crate) record: &'a Record,
    pub(crate) subject: Subject<'a>,
}

impl FigureBuilder<'_> {
    /// The bands that all panels show: the warm-up, and where expectations failed.
    pub(crate) fn marks(self) -> Vec<Band> {
        let plan = &self.record.plan;
        let results = plan.expectations.iter().zip(&self.record.expectations);
        // A score is of the whole run, so it fails at no time in particular.
        let failed = results
            .filter(|(spec, _)| spec.form != Form::That)
            .filter(|(spec, result)| !result.passed() && self.subject.is_named_in(spec))
            .take(FAILURES);
        let mark = |(expectation, result): (&ExpectationSpec, &Expectation)| {
            let spells = if expectation.form == Form::Eventually {
                vec![expectation.window.clone()]
            } else {
                result.judgement.spells.clone()
            };
            band(&format!("failed: {}", expectation.name), BandRole::Failure, spells)
        };
        warmup(plan).into_iter().chain(failed.filter_map(mark)).collect()
    }

    /// A panel for each of the subject's first metrics. `ready` is its ready pods.
    pub(crate) fn metric_panels(self, ready: &Series) -> impl Iterator<Item = (GaugeId, Panel)> {
        let gauges = self.subject.gauges(&self.record.plan).into_iter().take(METRIC_PANELS);
        gauges.map(move |id| {
            (id, metrics::panel(self.record, id, ready, self.autoscaling_bands(&[id])))
        })
    }

    fn placement(self, rule: RuleId) -> Panel {
        let Record { plan, history, .. } = self.record;
        let mut clusters: Vec<_> = plan.fleet.clusters.iter().collect();
        if clusters.len() > LANES {
            clusters.retain(|(id, _)| history.placed[rule][*id].extremes().1 > 0.0);
        }
        let lane = |(id, name): (_, &String)| {
            let placed =
                band("placed", BandRole::Active, history.placed[rule][id].spells(plan.end));
            let lost = band("lost", BandRole::Fault, history.lost[id].spells(plan.end));
            Lane { label: name.clone(), bands: placed.into_iter().chain(lost).collect() }
        };
        let bands = self.fault_bands(|effect| matches!(effect, Effect::Silence(_)));
        Panel {
            lanes: clusters.into_iter().take(LANES).map(lane).collect(),
            ..counts(format!("Placement by {}", plan.rules[rule].name), Vec::new(), bands)
        }
    }

    pub(crate) fn autoscaling_bands(self, gauges: &[GaugeId]) -> Vec<Band> {
        let Record { plan, history, .. } = self.record;
        let sources = sources_of(plan, gauges);
        let mut bands = self.fault_bands(|effect| match effect {
            Effect::Sources(hit, _) => hit.iter().any(|source| sources.contains(source)),
            effect => matches!(effect, Effect::Outage(_) | Effect::Pods(..)),
        });
        if let Some(rule) = self.subject.rule {
            let on_lost = history.on_lost_cluster(rule);
            bands.extend(band("on a lost cluster", BandRole::Fault, on_lost.spells(plan.end)));
        }
        if let Some(workload) = self.subject.workload {
            let spells = history.workload(workload).fallback.spells(plan.end);
            bands.extend(band("fallback", BandRole::Fallback, spells));
            let spells = history.workload(workload).rolling.spells(plan.end);
            bands.extend(band("rollout", BandRole::Rollout, spells));
        }
        let paused = self.subject.autoscalers(plan).flat_map(|autoscaler| pauses(plan, autoscaler));
        bands.extend(band("paused", BandRole::Held, paused));
        bands
    }

    /// One band for each fault mode and each thing that it hits.
    fn fault_bands(self, is_shown: impl Fn(&Effect) -> bool) -> Vec<Band> {
        let Record { plan, history, .. } = self.record;
        let mut spells: BTreeMap<String, Vec<Range<Time>>> = BTreeMap::new();
        for (id, fault) in plan.faults.iter().filter(|(_, fault)| is_shown(&fault.effect)) {
            let percent = |share: f64| format!(" ({}%)", rounded(share * 100.0));
            let share = fault.effect.share().map_or(String::new(), percent);
            for victim in self.subject.victims(plan, &fault.effect) {
                let label = format!("{victim}: {}{share}", fault.effect.kind());
                spells.entry(label).or_default().extend(history.faults[id].spells(plan.end));
            }
        }
        spells.into_iter().filter_map(|(label, all)| band(&label, BandRole::Fault, all)).collect()
    }
}

pub(crate) fn warmup(plan: &Plan) -> Option<Band> {
    band("warm-up", BandRole::Held, Some(Time::START..plan.warm).filter(|spell| !spell.is_empty()))
}

fn pauses(plan: &Plan, autoscaler: &Autoscaler) -> Vec<Range<Time>> {
    let ends =
        autoscaler.generations.iter().skip(1).map(|generation| generation.since).chain([plan.end]);
    let paused =
        autoscaler.generations.iter().zip(ends).filter(|(generation, _)| generation.is_paused());
    let spells = paused.map(|(generation, end)| generation.since..end.min(plan.end));
    spells.filter(|spell| !spell.is_empty()).collect()
}

pub(crate) fn counts(title: String, lines: Vec<Line>, bands: Vec<Band>) -> Panel {
    Panel { title, unit: Unit::Count, lines, lanes: Vec::new(), bands }
}

/// A band over these intervals, or `None` if there are none.
pub(crate) fn band(
    label: &str,
    role: BandRole,
    spells: impl IntoIterator<Item = Range<Time>>,
) -> Option<Band> {
    let mut spans: Vec<(f64, f64)> =
        spells.into_iter().map(|spell| (spell.start.seconds(), spell.end.seconds())).collect();
    spans.sort_by(|a, b| a.0.total_cmp(&b.0));
    (!spans.is_empty()).then(|| Band { label: label.to_owned(), role, spans })
}

pub(crate) fn steps(label: &str, role: LineRole, series: &Series) -> Line {
    let points = series.points().iter().map(|(time, value)| (time.seconds(), *value)).collect();
    Line { label: label.to_owned(), role, shape: Shape::Steps, points }
}
