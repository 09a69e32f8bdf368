//! The backtest's plot: the counts, the load, and each metric as it was and as it is simulated.

use crate::commands::import::Imported;
use crate::commands::import::backtest::scaled_workload;
use crate::commands::import::history::samples::time_of;
use crate::commands::import::history::{Samples, Trace};
use crate::plan::GaugeOrigin;
use crate::plot::{BandRole, Figure, Line, LineRole, Panel, Shape, Unit};
use crate::report::Subject;
use crate::report::figures::{FigureBuilder, band, counts, recording, steps};

pub(super) fn of(Imported { draft, backtest, .. }: &Imported) -> Figure {
    let (record, workload) = (backtest.record(), scaled_workload(backtest.record()));
    let (plan, pods) = (&record.plan, record.history.workload(workload));
    let builder = FigureBuilder { record, subject: Subject::of_workload(plan, workload) };
    let mut replicas = match backtest.comparison() {
        Some(comparison) => recording::panel(&comparison.overlay, BandRole::Failure),
        None => counts(
            String::new(),
            vec![steps("simulated", LineRole::Asked, &pods.desired)],
            Vec::new(),
        ),
    };
    replicas.title = "Desired replicas".to_owned();
    replicas.bands.extend(builder.autoscaling_bands(&builder.subject.gauges(plan)));
    let mut panels = vec![replicas];
    panels.extend(
        draft.load_unit.zip(draft.traces.first()).map(|(unit, (_, trace))| load(unit, trace)),
    );
    for (gauge, mut panel) in builder.metric_panels(&pods.ready) {
        let is_its = |name: &String| matches!(plan.gauges[gauge].measures, GaugeOrigin::Source(id) if plan.sources[id].name == *name);
        if let Some((_, readings)) = draft.readings.iter().find(|(name, _)| is_its(name)) {
            // The load has its own panel, and here it would hide the two lines that should agree.
            panel.lines.retain(|line| line.role != LineRole::Actual);
            panel
                .lines
                .iter_mut()
                .filter(|it| it.role == LineRole::Seen)
                .for_each(|it| it.label = "simulated".to_owned());
            panel.lines.insert(0, line("recorded", LineRole::Reference, readings));
        }
        panels.push(panel);
    }
    Figure {
        title: format!("{}: {}", plan.name, builder.subject.name),
        subtitle: "The simulation over what Prometheus recorded".to_owned(),
        start: plan.start,
        seconds: plan.end.seconds(),
        panels,
    }
}

fn load(unit: &str, trace: &Trace) -> Panel {
    let bridged = trace
        .gaps
        .iter()
        .chain(&trace.overloads)
        .chain(trace.partial.iter().map(|(rows, _)| rows))
        .map(|rows| time_of(rows.start)..time_of(rows.end));
    Panel {
        title: format!("Load ({unit})"),
        unit: Unit::Number,
        lines: vec![
            line("recorded", LineRole::Reference, &trace.recorded),
            line("replayed", LineRole::Seen, &trace.replayed()),
        ],
        lanes: Vec::new(),
        bands: band("bridged", BandRole::Held, bridged).into_iter().collect(),
    }
}

fn line(label: &str, role: LineRole, samples: &Samples) -> Line {
    let point =
        |(row, value): (usize, &Option<f64>)| (time_of(row).seconds(), value.unwrap_or(f64::NAN));
    Line {
        label: label.to_owned(),
        role,
        shape: Shape::Steps,
        points: samples.0.iter().enumerate().map(point).collect(),
    }
}
