//! Plots that lay a run over another, or over a recording.

use std::collections::BTreeMap;

use crate::analysis::{Record, Series};
use crate::backtest::Overlay;
use crate::base::Time;
use crate::plot::{BandRole, Figure, Line, LineRole, Panel, Unit};
use crate::report::Subject;
use crate::report::figures::{FigureBuilder, counts, recording, steps};

/// Each series that is compared, its panel's title and unit, and whether it is shown if always 0.
const OF_WORKLOAD: [(&str, &str, Unit, bool); 5] = [
    ("desired", "Desired replicas", Unit::Count, true),
    ("ready", "Ready pods", Unit::Count, true),
    ("wait", "Wait (seconds)", Unit::Number, true),
    ("drops", "Work dropped per second", Unit::Number, false),
    ("pending", "Pods that no node has room for", Unit::Count, false),
];

/// Plots the head over the base. The subject, faults and failures are the head's. A PlacementRule
/// with no workload has no plot.
pub(crate) fn versions(base: &Record, head: &Record, subject: Subject) -> Option<Figure> {
    let (plan, builder) = (&head.plan, FigureBuilder { record: head, subject });
    let sides = [("base", LineRole::Reference, base), ("head", LineRole::Asked, head)]
        .map(|(label, role, record)| (label, role, record.series(), record.plan.end));
    let lines = |name: String| -> Vec<Line> {
        let line = |(label, role, all, end): &(&str, LineRole, BTreeMap<String, &Series>, Time)| {
            let mut line = steps(label, *role, all.get(&name)?);
            line.points.push((end.seconds(), f64::NAN));
            Some(line)
        };
        sides.iter().filter_map(line).collect()
    };
    let mut panels = Vec::new();
    for (series, title, unit, always) in
        OF_WORKLOAD.into_iter().filter(|_| subject.workload.is_some())
    {
        let lines = lines(format!("{}.{series}", subject.name));
        if lines.iter().flat_map(|line| &line.points).any(|(_, value)| always || *value > 0.0) {
            let mut bands = builder.autoscaling_bands(&subject.gauges(plan));
            bands.retain(|band| band.role == BandRole::Fault);
            panels.push(Panel { unit, ..counts(title.to_owned(), lines, bands) });
        }
    }
    panels.extend(subject.groups.iter().map(|&group| {
        let name = &plan.groups[group].name;
        counts(format!("Nodes of {name}"), lines(format!("{name}.nodes")), Vec::new())
    }));
    panels.first_mut()?.bands.extend(builder.marks());
    Some(Figure {
        title: format!("{}: {}", plan.name, subject.name),
        subtitle: format!("The head over the base, on seed {}", plan.seed),
        start: plan.start,
        seconds: plan.end.max(base.plan.end).seconds(),
        panels,
    })
}

pub(crate) fn recording(overlay: &Overlay) -> Figure {
    let plan = &overlay.record.plan;
    Figure {
        title: format!("{}: {}", plan.name, overlay.series),
        subtitle: "The simulation over the recording".to_owned(),
        start: plan.start,
        seconds: plan.end.seconds(),
        panels: vec![recording::panel(overlay, BandRole::Fault)],
    }
}
