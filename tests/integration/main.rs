//! The tests that use only the binary and the public API. They make one program, so that the crate
//! is linked for them once.

mod harness;
mod import;
mod properties;
#[path = "../worlds/mod.rs"]
mod worlds;

/// The subcommands, one to a file.
mod commands {
    mod compare;
    mod compare_settings;
    mod drill;
    mod drill_cures;
    mod explain;
    mod help;
    mod incidents;
    mod init;
    mod lint;
    mod lint_gate;
    mod node_autoscalers;
    mod outages;
    mod patches;
    mod queries;
    mod regression;
    mod requests_and_rollouts;
    mod run;
    mod search;
    mod test;
    pub(crate) mod timing;
    mod tune;
    mod tune_safety;
    mod tune_shortcuts;
}

/// KEDA, the HPA, the node autoscalers and the placement controller.
mod controllers {
    mod closed_loops;
    mod decisions;
    mod draining;
    mod edge_cases;
    mod gnocchi;
    mod hpa_metrics;
    mod keda_quirks;
    mod keda_versions;
    mod kubernetes;
    mod node_autoscalers;
    mod nodes;
    mod placement;
    mod pods;
    mod recordings;
    mod rollout_progress;
    mod scaled_jobs;
    mod sources_down;
    mod triggers;
    mod validation;
    mod warnings;
    mod whole_chain;
}

/// The docs and examples, and what holds for every command.
mod project {
    pub(crate) mod docs;
    mod examples;
    mod hostile_text;
    mod layers;
    mod limits;
    mod outputs;
}

/// Whole repositories, as `lint`, `drill` and `init` read them.
mod repository {
    pub(crate) mod fixtures;
    mod kustomize;
    mod omissions;
    mod placeholders;
    mod rendering;
    mod repeated_keys;
    mod variants;
    mod walking;
}

/// The parts of a scenario.
mod scenario {
    mod expectations;
    mod format;
    mod lag;
    mod manifests;
    mod queries;
    mod queueing_theory;
    mod requests;
    mod serving;
    mod signals;
    mod times;
    mod traces;
}
