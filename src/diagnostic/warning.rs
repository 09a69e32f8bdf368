//! Things that run, but probably not as their author meant.

use std::collections::BTreeSet;

use super::location::Location;

/// A quirk of a real controller that a run met, or a part of the input that has no effect.
#[derive(Clone, Debug)]
pub struct Warning {
    pub(crate) kind: WarningKind,
    pub(crate) message: String,
    pub(crate) fix: String,
    pub(crate) location: Location,
}

impl Warning {
    pub(crate) fn new(
        kind: WarningKind,
        location: &Location,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self { kind, message: message.into(), fix: fix.into(), location: location.clone() }
    }

    /// The stable name of this kind of warning, such as `empty-reads-as-zero`.
    pub fn id(&self) -> &str {
        self.kind.id()
    }

    /// What happened, with this object's numbers. The wording may change.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to change. The wording may change.
    pub fn fix(&self) -> &str {
        &self.fix
    }
}

/// Leaves each once, with the most harmful first.
pub(crate) fn tidy(warnings: &mut Vec<Warning>) {
    let mut distinct = BTreeSet::new();
    warnings.retain(|warning| {
        distinct.insert((warning.kind, warning.message.clone(), warning.location.portable()))
    });
    warnings.sort_by_key(|warning| warning.kind);
}

/// The warnings that objects have asked not to get.
#[derive(Debug, Default)]
pub(crate) struct Silences(Vec<(Vec<WarningKind>, Vec<Location>)>);

impl Silences {
    /// `locations` are all those of one object.
    pub(crate) fn add(&mut self, kinds: Vec<WarningKind>, locations: Vec<Location>) {
        self.0.push((kinds, locations));
    }

    pub(crate) fn apply(&self, warnings: &mut Vec<Warning>) {
        warnings.retain(|Warning { kind, location, .. }| {
            !self
                .0
                .iter()
                .any(|(kinds, locations)| kinds.contains(kind) && locations.contains(location))
        });
    }
}

macro_rules! warning_kinds {
    ($($kind:ident => $id:literal,)*) => {
        /// Listed, like the warnings of a run, with the most harmful first.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum WarningKind {
            $($kind,)*
        }

        impl WarningKind {
            pub(crate) const NAMED: &[(&str, Self)] = &[$(($id, Self::$kind),)*];

            pub(crate) fn id(self) -> &'static str {
                match self {
                    $(Self::$kind => $id,)*
                }
            }
        }

        #[test]
        fn every_warning_is_documented() {
            let page = include_str!("../../docs/warnings.md");
            $(assert!(page.contains(concat!("### `", $id, "`")), "{} is not in the docs", $id);)*
        }
    };
}

warning_kinds! {
    Invalid => "invalid",
    UnknownTrigger => "unknown-trigger",
    ChangeNotSimulated => "change-not-simulated",
    HidesManifest => "hides-manifest",
    NotSwapped => "not-swapped",
    EmptyReadsAsZero => "empty-reads-as-zero",
    GnocchiWindowAhead => "gnocchi-window-ahead",
    LostClusterUnnoticed => "lost-cluster-unnoticed",
    OutageScalesToZero => "outage-scales-to-zero",
    FallbackShrinksFleet => "fallback-shrinks-fleet",
    FallbackDidNotStart => "fallback-did-not-start",
    FallbackDisabled => "fallback-disabled",
    FallbackSkipsThreshold => "fallback-skips-threshold",
    FallbackMissesCount => "fallback-misses-count",
    FallbackFlaps => "fallback-flaps",
    NoFallback => "no-fallback",
    JobsDeleted => "jobs-deleted",
    MinimumHoldsJobs => "minimum-holds-jobs",
    JobsPassMaximum => "jobs-pass-maximum",
    JobsCountedTwice => "jobs-counted-twice",
    StrategyIgnored => "strategy-ignored",
    ValueTargetCompounds => "value-target-compounds",
    AverageTargetDivides => "average-target-divides",
    ZeroStopsWork => "zero-stops-work",
    WorkWaitsAtZero => "work-waits-at-zero",
    PlacementStalled => "placement-stalled",
    NoCandidates => "no-candidates",
    OrdersTwice => "orders-twice",
    LockHoldsPods => "lock-holds-pods",
    PendingIgnored => "pending-ignored",
    BelowMinNodes => "below-min-nodes",
    NotWired => "not-wired",
    MissingRequest => "missing-request",
    TwoAutoscalers => "two-autoscalers",
    ReplicasPinned => "replicas-pinned",
    AdviceIgnored => "advice-ignored",
    DryMode => "dry-mode",
    WebhookWouldRefuse => "webhook-would-refuse",
    UnknownField => "unknown-field",
    DuplicateObject => "duplicate-object",
    NotModelled => "not-modelled",
    TraceRunsOut => "trace-runs-out",
    AfterTheEnd => "after-the-end",
    NeedsFeatureGate => "needs-feature-gate",
    ZeroAtFirstPoll => "zero-at-first-poll",
    CooldownCutsPolicy => "cooldown-cuts-policy",
    CooldownIgnored => "cooldown-ignored",
    PollingIgnored => "polling-ignored",
    DefaultMaximum => "default-maximum",
    AtCeiling => "at-ceiling",
    HeldAtPartitions => "held-at-partitions",
    IdlePastPartitions => "idle-past-partitions",
    Flapping => "flapping",
    Overshoot => "overshoot",
    StuckInTolerance => "stuck-in-tolerance",
    StuckOnMemory => "stuck-on-memory",
    NodeCeiling => "node-ceiling",
    BusyNodeDeleted => "busy-node-deleted",
    TaintFlaps => "taint-flaps",
    NodesNeverRemoved => "nodes-never-removed",
    NodeNotRotated => "node-not-rotated",
    WeightsSkipped => "weights-skipped",
    ScaleDownBlocked => "scale-down-blocked",
    ShrinksInOverload => "shrinks-in-overload",
    ClimbsOnOldPeak => "climbs-on-old-peak",
    PolicyForgetsEvents => "policy-forgets-events",
}
