//! The panels of a subject's pending pods, evictions and nodes.

use std::cmp::Reverse;

use super::{FigureBuilder, LANES, band, counts, steps};
use crate::analysis::{Record, Series};
use crate::base::{GroupId, WorkloadId};
use crate::plan::Effect;
use crate::plot::{Band, BandRole, Lane, LineRole, Panel};
use crate::report::subject::Subject;

/// The most groups that get a panel. The data files have all.
const GROUPS: usize = 4;

impl FigureBuilder<'_> {
    pub(super) fn node_panels(self) -> Vec<Panel> {
        let Subject { workload, groups, .. } = self.subject;
        let mut panels = Vec::new();
        if let Some(id) = workload.filter(|_| !groups.is_empty()) {
            let pending =
                steps("pending", LineRole::Waiting, &self.record.history.workload(id).pending);
            panels.push(counts(
                "Pods that no node has room for".to_owned(),
                vec![pending],
                self.node_bands(groups),
            ));
            panels.extend(self.evictions(id));
        }
        let mut shown = groups.to_vec();
        shown.sort_by_key(|group| self.record.history.group(*group).target.extremes().1 == 0.0);
        for &group in shown.iter().take(GROUPS) {
            panels.push(self.nodes(group));
            panels.extend(self.types(group));
        }
        panels
    }

    fn evictions(self, id: WorkloadId) -> Option<Panel> {
        let (times, mut total) =
            (self.record.history.evictions_of(&self.record.plan, id, None), Series::new());
        times.iter().zip(1..).for_each(|(time, count)| _ = total.set(*time, count.into()));
        let lines = vec![steps("evicted so far", LineRole::Percentile, &total)];
        (!times.is_empty()).then(|| counts("Evictions".to_owned(), lines, Vec::new()))
    }

    fn nodes(self, group: GroupId) -> Panel {
        let history = self.record.history.group(group);
        let mut lines = vec![steps("registered", LineRole::Delivered, &history.nodes)];
        let others = [
            ("tainted", LineRole::Waiting, &history.tainted),
            ("spot", LineRole::Actual, &history.spot),
        ];
        let others = others.into_iter().filter(|(.., series)| series.extremes().1 > 0.0);
        lines.extend(others.map(|(label, role, series)| steps(label, role, series)));
        lines.push(steps("ordered", LineRole::Asked, &history.target));
        counts(
            format!("Nodes of {}", self.record.plan.groups[group].name),
            lines,
            self.node_bands(&[group]),
        )
    }

    /// A lane for each instance type that a NodePool has used the longest.
    fn types(self, group: GroupId) -> Option<Panel> {
        let Record { plan, history, .. } = self.record;
        let mut types = Vec::from_iter(&history.group(group).types);
        types.sort_by_key(|(_, nodes)| Reverse(nodes.time_on(plan.warm..plan.end) as u64));
        types.truncate(LANES);
        types.sort_by_key(|(id, _)| plan.nodes.types[**id].allocatable);
        let lane = |(id, nodes): (&_, &Series)| {
            let (name, most) = (&plan.nodes.types[*id].name, nodes.extremes().1);
            let label = if most > 1.0 { format!("{name}, up to {most}") } else { name.clone() };
            Lane {
                label,
                bands: Vec::from_iter(band("in use", BandRole::Active, nodes.spells(plan.end))),
            }
        };
        let panel = counts(
            format!("Instance types of {}", plan.groups[group].name),
            Vec::new(),
            Vec::new(),
        );
        Some(Panel { lanes: types.into_iter().map(lane).collect(), ..panel })
            .filter(|it| !it.lanes.is_empty())
    }

    fn node_bands(self, groups: &[GroupId]) -> Vec<Band> {
        let (Record { plan, history, .. }, subject) =
            (self.record, Subject { groups, ..Subject::default() });
        let of_groups = FigureBuilder { subject, record: self.record };
        let mut bands =
            of_groups.fault_bands(|it| matches!(it, Effect::Cloud(..) | Effect::NodeLoss { .. }));
        let nodes = groups.iter().map(|group| history.group(*group));
        let locked = Series::sum(nodes.clone().map(|it| &it.locked), true);
        bands.extend(band("scale lock", BandRole::Held, locked.spells(plan.end)));
        let backed_off = Series::sum(Vec::from_iter(nodes.map(|it| it.backed_off())).iter(), true);
        bands.extend(band("back-off", BandRole::Held, backed_off.spells(plan.end)));
        bands
    }
}
