//! What a plot shows, apart from how it is drawn.

use jiff::Timestamp;

/// Panels stacked over one time axis.
pub(crate) struct Figure {
    pub(crate) title: String,
    pub(crate) subtitle: String,
    /// The wall clock at the left edge.
    pub(crate) start: Timestamp,
    /// The length of the time axis. Every time in a figure is in seconds from its left edge.
    pub(crate) seconds: f64,
    /// The panels, from the top down. The first matters most, and gets the most room.
    pub(crate) panels: Vec<Panel>,
}

/// One graph or Gantt chart of a figure.
pub(crate) struct Panel {
    pub(crate) title: String,
    pub(crate) unit: Unit,
    /// The lines, drawn in order, so that the last is on top.
    pub(crate) lines: Vec<Line>,
    /// Rows of bars. A panel that has any is a Gantt chart, and its unit and lines are unused.
    pub(crate) lanes: Vec<Lane>,
    pub(crate) bands: Vec<Band>,
}

/// One row of a Gantt chart. Where a fault overlaps an active band, the overlap is marked too.
pub(crate) struct Lane {
    pub(crate) label: String,
    pub(crate) bands: Vec<Band>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    /// Whole things, such as pods.
    Count,
    Number,
    Bytes,
}

pub(crate) struct Line {
    pub(crate) label: String,
    pub(crate) role: LineRole,
    pub(crate) shape: Shape,
    /// Times and values, in time order. The last value holds to the right edge; NaN is a gap.
    pub(crate) points: Vec<(f64, f64)>,
}

/// What a line means, which decides how it looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LineRole {
    /// A count that a controller asked for.
    Asked,
    /// A count that is really there.
    Delivered,
    /// A count of things that wait or are on their way out. List it after `Delivered`.
    Waiting,
    /// A metric's true value.
    Actual,
    /// A metric as the autoscaler received it.
    Seen,
    /// A level to compare the others with.
    Target,
    /// A percentile of the latencies. List the highest first.
    Percentile,
    /// Another run or a recording, over which this run is laid.
    Reference,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// Each value holds until the next point.
    Steps,
    /// The line runs straight from point to point.
    Straight,
}

/// Stretches of time that are shaded alike.
#[derive(Clone)]
pub(crate) struct Band {
    pub(crate) label: String,
    pub(crate) role: BandRole,
    /// Starts and ends, in time order.
    pub(crate) spans: Vec<(f64, f64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BandRole {
    Fault,
    Fallback,
    /// An expectation does not hold.
    Failure,
    /// A controller is kept from acting.
    Held,
    /// Pods are being replaced.
    Rollout,
    /// Something is in use: the main bar of a lane.
    Active,
}
