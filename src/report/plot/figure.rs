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
    pub(crate) panels: Vec<Panel>,
}

pub(crate) struct Panel {
    pub(crate) title: String,
    pub(crate) unit: Unit,
    /// Drawn in order, so the last is on top.
    pub(crate) lines: Vec<Line>,
    pub(crate) bands: Vec<Band>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    /// Whole things, such as pods. These panels carry the story and get the most room.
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
    /// A metric's true value.
    Actual,
    /// A metric as the autoscaler received it.
    Seen,
    /// A level to compare the others with.
    Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// Each value holds until the next point.
    Steps,
    /// Straight from point to point.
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
    /// A controller is kept from acting.
    Held,
}
