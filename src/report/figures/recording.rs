//! A panel that lays a run over a recording.

use super::{band, counts, steps, warmup};
use crate::analysis::Record;
use crate::backtest::{Overlay, Recorded};
use crate::base::Time;
use crate::plot::{BandRole, Line, LineRole, Panel, Shape};

/// The panel of a run over its recording. `divergence` is the look of the stretches in which the
/// two differ.
pub(crate) fn panel(overlay: &Overlay, divergence: BandRole) -> Panel {
    let Overlay { record: Record { plan, .. }, recorded, .. } = overlay;
    let Recorded { rows, window, gaps, .. } = recorded;
    let first = rows.partition_point(|(time, _)| *time < recorded.first().0);
    let rows = rows[first..].iter().map(|(time, value)| (*time.max(&Time::START), *value));
    // A line stops at a point that has no value.
    let stops = gaps.iter().map(|gap| gap.start).chain([window.end]).map(|time| (time, f64::NAN));
    let mut points: Vec<_> = rows.take_while(|(time, _)| *time < window.end).chain(stops).collect();
    points.sort_by_key(|(time, _)| *time);
    let lines = vec![
        Line {
            label: "recorded".to_owned(),
            role: LineRole::Reference,
            shape: Shape::Steps,
            points: points.into_iter().map(|(time, value)| (time.seconds(), value)).collect(),
        },
        steps("simulated", LineRole::Asked, &overlay.simulated),
    ];
    let bands = [
        warmup(plan),
        band("not recorded", BandRole::Held, gaps.iter().cloned()),
        band("diverges", divergence, overlay.spells()),
    ];
    counts(overlay.series.clone(), lines, bands.into_iter().flatten().collect())
}
