//! What a chart of tuning results shows, apart from how it is drawn.

/// A picture without a time axis. Values that are not finite are left out of it.
pub(crate) struct Chart {
    pub(crate) title: String,
    pub(crate) subtitle: String,
    pub(crate) body: ChartBody,
}

pub(crate) enum ChartBody {
    Scatter(Scatter),
    Profiles(Profiles),
    HeatMap(HeatMap),
}

/// Whether a candidate meets the expectations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Passes,
    Fails,
}

/// A named point, such as "today" or "best". Callouts that coincide share one label.
#[derive(Clone)]
pub(crate) struct Callout<P> {
    pub(crate) label: String,
    pub(crate) at: P,
}

/// A scatter plot of cost against wait.
pub(crate) struct Scatter {
    pub(crate) x_label: String,
    pub(crate) y_label: String,
    pub(crate) dots: Vec<((f64, f64), Standing)>,
    /// The Pareto front, sorted by x.
    pub(crate) front: Vec<(f64, f64)>,
    /// The limit on y, which is drawn as a level line.
    pub(crate) limit: Option<f64>,
    pub(crate) callouts: Vec<Callout<(f64, f64)>>,
}

/// One small panel for each parameter, on a shared scale.
pub(crate) struct Profiles {
    pub(crate) y_label: String,
    pub(crate) panels: Vec<Profile>,
}

pub(crate) struct Profile {
    pub(crate) title: String,
    /// A remark under the title, such as "no effect".
    pub(crate) note: Option<String>,
    /// The parameter's values, which are spaced evenly.
    pub(crate) ticks: Vec<String>,
    /// The result at each tick, if there is one.
    pub(crate) points: Vec<Option<(f64, Standing)>>,
    /// The callouts, each at the index of a tick.
    pub(crate) callouts: Vec<Callout<usize>>,
}

/// A value for each pair of settings. Lower is better.
pub(crate) struct HeatMap {
    pub(crate) x_label: String,
    pub(crate) y_label: String,
    pub(crate) value_label: String,
    pub(crate) columns: Vec<String>,
    /// The rows' labels, from the bottom up.
    pub(crate) rows: Vec<String>,
    /// The cells, by row and then column. A cell that was not tried, or was refused, is `None`.
    pub(crate) cells: Vec<Vec<Option<(f64, Standing)>>>,
    /// The callouts, each at a column and a row.
    pub(crate) callouts: Vec<Callout<(usize, usize)>>,
}
