//! Input past a limit, and just within one, given to a binary that has 1 GiB of address space.
//! Other systems than Linux don't enforce `ulimit -v`.
#![cfg(target_os = "linux")]

mod nodes;
mod repositories;
mod serving;

use std::fmt::Write;

use crate::harness::fixtures::scaled_object_scenario;
use crate::harness::{Output, Project};

const SCENARIO: &str = scaled_object_scenario!(
    "
      minReplicaCount: 1
      triggers: [{type: redis, name: q, metadata: {listLength: '10'}}]",
    "
duration: 2m
signals: {load: 30}
sources: {queue: {reads: load, feeds: [web]}}
expect: [{always: web.ready >= 1}]
"
);
const COMMANDS: [&str; 4] = ["run", "test", "tune", "search"];
const FROM_TRACE: &str = "--set 'signals.load={file: trace}'";
const MIB: u64 = 1 << 20;

/// A project whose scenario has `more` added.
fn project(more: &str) -> Project {
    Project::with_scenario(&format!("{SCENARIO}{more}"))
}

impl Project {
    /// Runs the binary with these arguments in 1 GiB of address space.
    pub(crate) fn confined(&self, arguments: &str) -> Output {
        self.shell(&format!("ulimit -v 1048576 && exec dryscale {arguments}"))
    }

    /// Runs a command, which may have flags, on the scenario.
    fn run_confined(&self, command: &str) -> Output {
        let (name, flags) = command.split_once(' ').unwrap_or((command, ""));
        self.confined(&format!("{name} scenario.yaml {flags}"))
    }

    #[track_caller]
    fn accepts(&self, command: &str) {
        self.run_confined(command).exits(0);
    }

    #[track_caller]
    fn refuses(&self, command: &str, limit: &str) {
        let message = self.run_confined(command).exits(2).stderr;
        assert!(message.contains(limit) && message.len() < 2_000, "{command}: {message:.2000}");
    }

    #[track_caller]
    fn always_refuses(&self, flags: &str, limit: &str) {
        COMMANDS.iter().for_each(|command| self.refuses(&format!("{command} {flags}"), limit));
    }
}

fn numbered(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(line).collect()
}

#[test]
fn the_size_of_a_file() {
    project("").with_blank("scenario.yaml", 16 * MIB + 1).always_refuses("", "limit of 16 MiB");
    project("").always_refuses("--manifests /dev/zero", "limit of 16 MiB");
}

#[test]
fn values_in_yaml() {
    let aliases = format!("name: [&a [{}], [{}]]", "x,".repeat(2_000), "*a,".repeat(2_000));
    project(&aliases).refuses("run", "limit of 1000000 values");
    // Each is the densest of its kind, and fits into a file.
    for item in ["1,", "[],", "a: ,", "? ,"] {
        let list = format!("name: [{}]", item.repeat(15_000_000 / item.len()));
        project(&list).refuses("run", "limit of 1000000 values");
    }
}

#[test]
fn nearly_a_million_values_are_read() {
    let data = "a,".repeat(999_000);
    let manifest =
        format!("{{apiVersion: v1, kind: Other, metadata: {{name: o}}, data: [{data}]}}");
    let scenario = SCENARIO.replace("manifests:\n", "manifests:\n  - large.yaml\n");
    Project::with_scenario(&scenario).with("large.yaml", &manifest).accepts("test");
}

#[test]
fn files_that_are_each_within_the_limit_add_up() {
    let data = format!("[&a {}, {}]", "x".repeat(100_000), "*a,".repeat(1_000));
    let add = |project: Project, index: u32| {
        let head = format!("apiVersion: v1\nkind: Other\nmetadata: {{name: o{index}}}");
        project.with(&format!("k8s/{index}.yaml"), format!("{head}\ndata: {data}"))
    };
    (0..30).fold(project(""), add).refuses("run --manifests k8s", "memory runs out");
}

#[test]
fn nesting() {
    for nest in ["[", "{a: ", "- "] {
        let deep = match nest {
            "- " => format!("name:\n  {}x", nest.repeat(100_000)),
            _ => format!("name: {}", nest.repeat(100_000)),
        };
        project(&deep).always_refuses("", "limit of 100 levels");
    }
}

#[test]
fn duration_and_events() {
    let project = project("");
    project.always_refuses("--set duration=1831d", "the limit is 1830d");
    let busy = "--set duration=30d --set controllers.hpa.syncPeriod=10ms";
    project.always_refuses(busy, "limit of 200000000 events");
}

/// Each edge of the fault changes a series of each of the 500 sources.
#[test]
fn rows_of_a_run() {
    let sources = numbered(500, |index| format!("s{index}: {{reads: load}}, "));
    let names = numbered(500, |index| format!("s{index}, "));
    let scenario = format!(
        "duration: 1d\nsignals: {{load: 1}}\nworkloads: {{web: {{}}}}\nsources: {{{sources}}}\n\
         faults: [{{source: [{names}], mode: error, for: 1s, every: 2s}}]"
    );
    Project::with_scenario(&scenario).refuses("run", "limit of 10000000 rows");
}

#[test]
fn pods_and_nodes() {
    let pods = |count| format!("workloads: {{db: {{replicas: {count}, startup: [1s, 2s]}}}}");
    project(&pods(150_001)).always_refuses("", "150000");
    project(&pods(150_000)).accepts("test");

    let many =
        numbered(21, |index| format!("  w{index}: {{replicas: 150000, startup: [1s, 2s]}}\n"));
    project(&format!("workloads:\n{many}")).refuses("run", "limit of 3000000");

    let nodes = |count| {
        format!("nodeGroups: {{all: {{nodes: {count}, allocatable: {{cpu: 4, memory: 8Gi}}}}}}")
    };
    project(&nodes(15_001)).always_refuses("", "limit is 15000 nodes");
    project(&nodes(15_000)).accepts("test");
}

#[test]
fn clusters() {
    let clusters =
        |count| format!("clusters:\n{}", numbered(count, |it| format!("  c{it}: {{}}\n")));
    project(&clusters(501)).always_refuses("", "limit is 500 clusters");
    project(&clusters(500)).accepts("test");
}

#[test]
fn copies_of_placed_workloads() {
    let clusters = numbered(500, |index| format!("c{index}: {{}}, "));
    let workloads = numbered(101, |index| format!("w{index}: {{placement: all}}, "));
    let rule = "{apiVersion: core.hybridapp.io/v1alpha1, kind: PlacementRule, metadata: {name: all}, spec: {}}";
    let scenario = format!(
        "{{duration: 1m, manifests: [{rule}], clusters: {{{clusters}}}, workloads: {{{workloads}}}}}"
    );
    Project::with_scenario(&scenario).refuses("run", "limit of 50000 copies");
}

#[test]
fn queries() {
    let project = |query: &str| {
        let trigger = format!(
            "prometheus, name: q, metadata: {{serverAddress: u, threshold: '10', query: '{query}'}}"
        );
        let scenario = SCENARIO.replace("redis, name: q, metadata: {listLength: '10'}", &trigger);
        Project::with_scenario(&scenario.replace("reads: load", "reads: load, window: query"))
    };
    let nested = |depth| format!("{}a{}", "abs(".repeat(depth), ")".repeat(depth));
    for query in [nested(129), "a".repeat(4_001), r#"a{b=~"(\\w{50}){50}"}"#.into()] {
        project(&query).refuses("run", "limits of 4000 bytes and 128 operators");
    }
    project(&nested(128)).accepts("test");
    project("rate(a[30d])").refuses("run", "limit of 20000 samples");
}

#[test]
fn formulas() {
    let nested = |depth| format!("{}q{}", "(".repeat(depth), ")".repeat(depth));
    let setting = |formula: &str| {
        let value = format!("{{target: 9, formula: '{formula}'}}");
        format!("--set \"ScaledObject/web/spec.advanced.scalingModifiers={value}\"")
    };
    let project = project("");
    project.always_refuses(&setting(&nested(13)), "limit of 12");
    project.always_refuses(&setting(&("q+".repeat(1_000) + "q")), "limit of 2000");
    // The evaluator recurses, on a worker's stack.
    for formula in [nested(12), "q+".repeat(999) + "q", "q??".repeat(666) + "q"] {
        project.accepts(&format!("test {}", setting(&formula)));
    }
}

#[test]
fn traces() {
    project("").with_blank("trace", 512 * MIB + 1).always_refuses(FROM_TRACE, "limit of 512 MiB");
    project("")
        .with_blank("trace", 500 * MIB)
        .refuses(&format!("run {FROM_TRACE}"), "limit of 512 MiB");
    for length in [8_000_000, 9_000_000] {
        let json = format!("[{}1]", r#"{"a":1},"#.repeat(length));
        project("").with("trace", &json).refuses(&format!("run {FROM_TRACE}"), "limit of 64 MiB");
    }
}

#[test]
fn rows_of_a_trace() {
    let mut csv = String::from("time,value\n");
    (0..=10_000_000).for_each(|second| writeln!(csv, "{second},1").unwrap());
    project("").with("trace", &csv).refuses(&format!("run {FROM_TRACE}"), "limit of 10000000 rows");
}

#[test]
fn a_record_of_a_trace() {
    let lines = format!("{{\"t\":0,\"v\":1}}\n{{\"t\":1,\"v\":\"{}\"}}\n", "1".repeat(1 << 20));
    project("").with("trace", lines).refuses(&format!("run {FROM_TRACE}"), "longer than 1 MiB");
}

#[test]
fn an_event_in_too_many_wrappings_is_skipped() {
    let wrapped = format!("{}{{}}{}\n", "{\"items\":[".repeat(100_000), "]}".repeat(100_000));
    Project::with_scenario(&wrapped).refuses("timing", "audit event");
}

#[test]
fn a_line_of_a_log_is_skipped_however_long() {
    let project = project("").with_blank("scenario.yaml", 1_100 * MIB);
    project.refuses("timing", "16 MiB");
}

#[test]
fn tuning_and_search() {
    let vary = |count: u32, range: &str| {
        let paths = numbered(count, |index| format!("    signals.load.steps.{index}s: {range}\n"));
        let steps = SCENARIO.replace("load: 30", "load: {steps: {1h: 30}}");
        Project::with_scenario(&format!("{steps}tune:\n  vary:\n{paths}"))
    };
    vary(25, "[1, 2]").refuses("tune", "limit of 24");
    vary(1, "{from: 0, to: 10000}").refuses("tune", "limit of 10000");
    let listed = format!("[{}]", numbered(10_001, |value| format!("{value},")));
    vary(1, &listed).refuses("tune", "limit of 10000");
    vary(24, "{from: 1, to: 100}").refuses("tune --exhaustive", "limit");
    vary(21, "[1, 2]").refuses("tune --exhaustive", "limit of 2000000");

    let project = project("");
    project.refuses("tune --budget 2000001", "2000000");
    project.refuses("tune --seeds 10001", "10000");
    project.refuses("test --seeds 10001", "10000");
    project.refuses("search --trials 2000001", "2000000");
    project.refuses("search --set search.maxFaults=51", "to 50");
    project.refuses("search --shard 1/100001", "at most 100000");
}

/// Each thread takes address space for its stack, and for an arena of the allocator.
#[test]
fn any_number_of_jobs_fits() {
    let project = project("");
    project.accepts("test --jobs 5000 --seeds 50 --shift-phases");
    project.accepts("search --jobs 5000 --trials 50");
    project.accepts("tune --jobs 5000 --budget 10");
}
