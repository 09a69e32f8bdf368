//! Every stated limit. Each lies well above real use, and input past one is refused at once.

use super::units::Span;

/// Bytes in one scenario or manifest file.
pub(crate) const FILE_BYTES: u64 = 16 << 20;
/// Files under one folder of manifests.
pub(crate) const FILES_IN_FOLDER: usize = 10_000;
/// Values in one YAML file, with every alias expanded.
pub(crate) const YAML_NODES: usize = 1_000_000;
/// Commas, colons, dashes of lists and opening brackets in one YAML file, even inside its texts.
pub(crate) const YAML_MARKS: usize = 2 * YAML_NODES;
/// Lists and maps inside each other.
pub(crate) const YAML_DEPTH: usize = 100;
/// Bytes in one line of an audit log. A longer line is skipped, and the rest is still read.
pub(crate) const AUDIT_LINE_BYTES: u64 = 16 << 20;
/// Events about workloads that are held back to put an audit log in time order.
pub(crate) const AUDIT_EVENTS_SORTED: usize = 10_000;
/// Bytes in one trace.
pub(crate) const TRACE_BYTES: u64 = 512 << 20;
/// Bytes in a trace that is JSON, which takes far more memory than its text.
pub(crate) const TRACE_JSON_BYTES: usize = 64 << 20;
/// Rows of one series in a trace.
pub(crate) const TRACE_ROWS: usize = 10_000_000;
/// Signals inside each other, written in place or named.
pub(crate) const SIGNAL_DEPTH: usize = 32;
/// Shapes that are looked at for one value of a signal.
pub(crate) const SIGNAL_PARTS: u64 = 10_000;
/// The size that a signal could reach, which keeps every total finite.
pub(crate) const SIGNAL_VALUE: f64 = 1e30;
/// The least work per second of one pod, which keeps the pods that are needed finite.
pub(crate) const SLOWEST_POD: f64 = 1e-9;
/// Jumps and bends of a signal that its series keeps. With more, it is sampled.
pub(crate) const SIGNAL_CORNERS: u64 = 50_000;
/// Simulated time in one run.
pub(crate) const DURATION: Span = Span::from_days(1_830);
/// Polls, syncs and fault edges in one run.
pub(crate) const EVENTS: u64 = 200_000_000;
/// Changes of value, logged decisions and fault windows that one run keeps.
pub(crate) const ROWS: usize = 10_000_000;
/// Seeds that one scenario is tested or compared on.
pub(crate) const SEEDS: u32 = 10_000;
/// Characters in a `scalingModifiers` formula.
pub(crate) const FORMULA_LENGTH: usize = 2_000;
/// Brackets inside each other in a formula.
pub(crate) const FORMULA_DEPTH: usize = 12;
/// Workloads that get a plot. The others are still in the data files and the table of scores.
pub(crate) const PLOTS: usize = 12;
/// Panels in one plot. No one could read a plot near this or the next two.
pub(crate) const PANELS: usize = 64;
/// Lanes in one plot.
pub(crate) const LANES: usize = 256;
/// Lines and bands in one plot.
pub(crate) const LINES_AND_BANDS: usize = 1_024;
/// Parameters that get a panel in a tuning's chart.
pub(crate) const PROFILES: usize = 12;
/// Rows, and columns, of a heat map.
pub(crate) const CELLS_A_SIDE: usize = 60;
/// What `report.html` keeps within, by thinning its points and explanations.
pub(crate) const PAGE_BYTES: usize = 1_950_000;
/// The part of that for the plain plots, which show without JavaScript.
pub(crate) const PAGE_PLOT_BYTES: usize = 720_000;
/// Pods of one workload that is on nodes or has a random start-up, since each is then followed alone.
pub(crate) const SEPARATE_PODS: u32 = 150_000;
/// Such pods of all workloads in all clusters, at one time.
pub(crate) const ALL_SEPARATE_PODS: u32 = 3_000_000;
/// Nodes in one group.
pub(crate) const NODES: u32 = 15_000;
/// Clusters in one scenario.
pub(crate) const CLUSTERS: usize = 500;
/// Placed workloads times clusters.
pub(crate) const COPIES: usize = 50_000;
/// Measures that one Gnocchi source holds at a time.
pub(crate) const MEASURES: i64 = 20_000;
/// Parameters in one tuning.
pub(crate) const PARAMETERS: usize = 24;
/// Values of one parameter.
pub(crate) const PARAMETER_VALUES: usize = 10_000;
/// Candidates that one tuning evaluates, over all its shards.
pub(crate) const CANDIDATES: u64 = 2_000_000;
/// Trials in one search, over all its shards.
pub(crate) const TRIALS: u64 = 2_000_000;
/// Faults that one trial adds.
pub(crate) const ADDED_FAULTS: u32 = 50;
/// Parts that a tuning or a search is split into.
pub(crate) const SHARDS: u64 = 100_000;
/// Bytes in one shard's file.
pub(crate) const SHARD_BYTES: u64 = 512 << 20;
/// Runs at once. A higher `--jobs` is cut to this, which changes no result.
pub(crate) const THREADS: usize = 1_024;
