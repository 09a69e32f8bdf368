//! Every stated limit. Each lies well above real use, and input beyond one is refused at once.

use super::units::Span;

/// Bytes in one scenario or manifest file.
pub(crate) const FILE_BYTES: u64 = 16 << 20;
/// Files under one folder of manifests.
pub(crate) const FILES_IN_FOLDER: usize = 10_000;
/// Files under one folder that `lint`, `drill` or `init` is given, apart from ignored ones.
pub(crate) const FILES_IN_REPOSITORY: usize = 200_000;
/// Resources and kustomizations that one overlay brings together.
pub(crate) const KUSTOMIZED: usize = 100_000;
/// Levels of bases under one overlay.
pub(crate) const KUSTOMIZED_DEPTH: usize = 100;
/// Values that one overlay's resources and patches bring, copy or move.
pub(crate) const KUSTOMIZED_VALUES: usize = 5_000_000;
/// Bytes of one compiled regular expression over names.
pub(crate) const PATTERN_BYTES: usize = 128 << 10;
/// Regular expressions of the Cluster Autoscaler's `priority` expander.
pub(crate) const PRIORITY_PATTERNS: usize = 1_000;
/// Requirements of one NodePool, and likewise its budgets.
pub(crate) const POOL_RULES: usize = 100;
/// Values in one YAML file, with every alias expanded.
pub(crate) const YAML_NODES: usize = 1_000_000;
/// Commas, colons, list dashes and opening brackets in one YAML file, even inside its strings.
pub(crate) const YAML_MARKS: usize = 2 * YAML_NODES;
/// The nesting depth of lists and maps.
pub(crate) const YAML_DEPTH: usize = 100;
/// Bytes in one line of an audit log. A longer line is skipped, and the rest is still read.
pub(crate) const AUDIT_LINE_BYTES: u64 = 16 << 20;
/// Wrappings of log services around one audit event.
pub(crate) const AUDIT_ENVELOPES: usize = 4;
/// Workload events that are buffered to put an audit log in time order.
pub(crate) const AUDIT_EVENTS_SORTED: usize = 10_000;
/// Bytes in one trace.
pub(crate) const TRACE_BYTES: u64 = 512 << 20;
/// Bytes in a JSON trace, which takes far more memory when parsed than its text does.
pub(crate) const TRACE_JSON_BYTES: usize = 64 << 20;
/// Bytes in one record of a trace in JSON lines. A reply on one line may be far longer.
pub(crate) const TRACE_RECORD_BYTES: usize = 1 << 20;
/// Rows of one series in a trace.
pub(crate) const TRACE_ROWS: usize = 10_000_000;
/// Bytes in one reply of a Prometheus, once it is decompressed.
pub(crate) const REPLY_BYTES: u64 = 16 << 20;
/// Points in the result of one query, over all its series and pages.
pub(crate) const QUERY_POINTS: usize = 4_000_000;
/// Different warnings of a Prometheus that are passed on.
pub(crate) const SERVER_WARNINGS: usize = 10;
/// The time that one import covers.
pub(crate) const IMPORTED: Span = Span::from_days(92);
/// Faults that an import writes for one source. The shorter ones are only counted.
pub(crate) const IMPORTED_FAULTS: usize = 200;
/// The nesting depth of signals, whether written inline or referred to by name.
pub(crate) const SIGNAL_DEPTH: usize = 32;
/// Parts of a signal that are evaluated to get one of its values.
pub(crate) const SIGNAL_PARTS: u64 = 10_000;
/// The largest magnitude that a signal may reach, which keeps every total finite.
pub(crate) const SIGNAL_VALUE: f64 = 1e30;
/// The least work per second of one pod, which keeps the number of pods needed finite.
pub(crate) const SLOWEST_POD: f64 = 1e-9;
/// Jumps and bends of a signal that its series keeps. A signal with more is sampled.
pub(crate) const SIGNAL_CORNERS: u64 = 50_000;
/// Simulated time in one run.
pub(crate) const DURATION: Span = Span::from_days(1_830);
/// Polls, syncs, and starts and ends of faults in one run.
pub(crate) const EVENTS: u64 = 200_000_000;
/// Changes of value, logged decisions and fault windows that one run keeps.
pub(crate) const ROWS: usize = 10_000_000;
/// Events in all the reruns that try one run's fixes, unless `--tries` says otherwise.
pub(crate) const RERUN_EVENTS: u64 = 6_000_000;
/// Reruns that try one run's fixes, unless `--tries` says otherwise.
pub(crate) const RERUNS: u64 = 300;
/// Incidents that a run lists. The lesser ones are only counted.
pub(crate) const INCIDENTS: usize = 10;
/// Seeds that one scenario is tested or compared on.
pub(crate) const SEEDS: u32 = 10_000;
/// Characters in a `scalingModifiers` formula.
pub(crate) const FORMULA_LENGTH: usize = 2_000;
/// The nesting depth of brackets in a formula.
pub(crate) const FORMULA_DEPTH: usize = 12;
/// Bytes in a PromQL query that is read.
pub(crate) const QUERY_BYTES: usize = 4_000;
/// Operators and opening brackets in it, outside its label matchers. They bound its depth.
pub(crate) const QUERY_OPERATORS: usize = 128;
/// Classes of characters in its regular expressions, with their counted repetitions written out.
pub(crate) const QUERY_REGEX_SIZE: usize = 200;
/// Workloads that get a plot. The others are still in the data files and the table of scores.
pub(crate) const PLOTS: usize = 12;
/// Panels in one plot. A plot near this limit, or the next two, would be unreadable.
pub(crate) const PANELS: usize = 64;
/// Lanes in one plot.
pub(crate) const LANES: usize = 256;
/// Lines and bands in one plot.
pub(crate) const LINES_AND_BANDS: usize = 1_024;
/// Parameters that get a panel in a tuning's chart.
pub(crate) const PROFILES: usize = 12;
/// Rows, and columns, of a heat map.
pub(crate) const CELLS_A_SIDE: usize = 60;
/// Bytes in `report.html`, which is kept within this by thinning its points and explanations.
pub(crate) const PAGE_BYTES: usize = 1_950_000;
/// Bytes of `report.html` for the static plots, which show without JavaScript.
pub(crate) const PAGE_PLOT_BYTES: usize = 720_000;
/// Pods of one workload that runs on nodes or has a random start-up, which are tracked one by one.
pub(crate) const SEPARATE_PODS: u32 = 150_000;
/// Pods that are tracked one by one at any time, over all workloads and clusters.
pub(crate) const ALL_SEPARATE_PODS: u32 = 3_000_000;
/// The count of a workload that rolls out, or of a StatefulSet with a grace period. Their
/// controllers look at every pod for each one that they replace.
pub(crate) const ROLLED_PODS: u32 = 10_000;
/// Single requests in one run. Their tries are held to it for each workload.
pub(crate) const REQUESTS: u64 = 500_000_000;
/// Tries of one workload that wait, are served or are about to be sent again, at one time.
pub(crate) const OPEN_TRIES: usize = 4_000_000;
/// Times that a client tries again.
pub(crate) const RETRIES: u32 = 100;
/// Buckets of a latency histogram.
pub(crate) const BUCKETS: usize = 100;
/// Nodes in one group.
pub(crate) const NODES: u32 = 15_000;
/// Instance types in one scenario.
pub(crate) const INSTANCE_TYPES: usize = 1_000;
/// Clusters in one scenario.
pub(crate) const CLUSTERS: usize = 500;
/// Instances of placed workloads: their number times the number of clusters.
pub(crate) const PLACED_INSTANCES: usize = 50_000;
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
/// Runs at once. A higher `--jobs` is lowered to this, which changes no result.
pub(crate) const THREADS: usize = 1_024;
