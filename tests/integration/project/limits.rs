//! Input past a limit, and just within one, given to a binary that has 1 GiB of address space.
//! Other systems than Linux don't enforce `ulimit -v`.
#![cfg(target_os = "linux")]

mod common;

use std::fmt::Write;
use std::fs::{self, File};

use tempfile::TempDir;

const SCENARIO: &str = "\
duration: 2m
manifests:
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: web}
    spec:
      scaleTargetRef: {name: web}
      minReplicaCount: 1
      triggers: [{type: redis, name: q, metadata: {listLength: '10'}}]
signals: {load: 30}
sources: {queue: {reads: load, feeds: [web]}}
expect: [{always: web.ready >= 1}]
";
const COMMANDS: [&str; 4] = ["run", "test", "tune", "search"];
const MIB: u64 = 1 << 20;

struct Project(TempDir);

impl Project {
    /// `more` is added to the scenario.
    fn with(more: &str) -> Self {
        Self(tempfile::tempdir().unwrap()).and("s.yaml", &format!("{SCENARIO}{more}"))
    }

    fn and(self, file: &str, content: &str) -> Self {
        fs::write(self.0.path().join(file), content).unwrap();
        self
    }

    /// Zeros, which take no room on the disk.
    fn and_blank(self, file: &str, bytes: u64) -> Self {
        File::create(self.0.path().join(file)).unwrap().set_len(bytes).unwrap();
        self
    }

    #[track_caller]
    fn exits(&self, code: i32, command: &str, flags: &[&str]) -> String {
        let arguments = [&[command, "s.yaml"], flags].concat();
        let output = common::dryscale_after("ulimit -v 1048576", self.0.path(), &arguments);
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(code), "{command}: {message:.2000}");
        message
    }

    #[track_caller]
    fn refuses(&self, command: &str, flags: &[&str], limit: &str) {
        let message = self.exits(2, command, flags);
        assert!(message.contains(limit) && message.len() < 2_000, "{command}: {message:.2000}");
    }

    #[track_caller]
    fn always_refuses(&self, flags: &[&str], limit: &str) {
        COMMANDS.iter().for_each(|command| self.refuses(command, flags, limit));
    }
}

fn numbered(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(line).collect()
}

#[test]
fn the_size_of_a_file() {
    Project::with("").and_blank("s.yaml", 16 * MIB + 1).always_refuses(&[], "limit of 16 MiB");
    Project::with("").always_refuses(&["--manifests", "/dev/zero"], "limit of 16 MiB");
}

#[test]
fn values_in_yaml() {
    let aliases = format!("name: [&a [{}], [{}]]", "x,".repeat(2_000), "*a,".repeat(2_000));
    Project::with(&aliases).refuses("run", &[], "limit of 1000000 values");
    // Each is the densest of its kind, and fits into a file.
    for item in ["1,", "[],", "a: ,", "? ,"] {
        let list = format!("name: [{}]", item.repeat(15_000_000 / item.len()));
        Project::with(&list).refuses("run", &[], "limit of 1000000 values");
    }
}

#[test]
fn nearly_a_million_values_are_read() {
    let data = "a,".repeat(999_000);
    let manifest =
        format!("{{apiVersion: v1, kind: Other, metadata: {{name: o}}, data: [{data}]}}");
    let scenario = SCENARIO.replace("manifests:\n", "manifests:\n  - large.yaml\n");
    Project::with("").and("s.yaml", &scenario).and("large.yaml", &manifest).exits(0, "test", &[]);
}

#[test]
fn files_that_are_each_within_the_limit_add_up() {
    let data = format!("[&a {}, {}]", "x".repeat(100_000), "*a,".repeat(1_000));
    let add = |project: Project, index: u32| {
        let head = format!("apiVersion: v1\nkind: Other\nmetadata: {{name: o{index}}}");
        project.and(&format!("k8s/{index}.yaml"), &format!("{head}\ndata: {data}"))
    };
    let project = Project::with("");
    fs::create_dir(project.0.path().join("k8s")).unwrap();
    (0..30).fold(project, add).refuses("run", &["--manifests", "k8s"], "memory runs out");
}

#[test]
fn nesting() {
    for nest in ["[", "{a: ", "- "] {
        let deep = match nest {
            "- " => format!("name:\n  {}x", nest.repeat(100_000)),
            _ => format!("name: {}", nest.repeat(100_000)),
        };
        Project::with(&deep).always_refuses(&[], "limit of 100 levels");
    }
}

#[test]
fn duration_and_events() {
    let project = Project::with("");
    project.always_refuses(&["--set", "duration=1831d"], "the limit is 1830d");
    let busy = ["--set", "duration=30d", "--set", "controllers.hpa.syncPeriod=10ms"];
    project.always_refuses(&busy, "limit of 200000000 events");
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
    Project::with("").and("s.yaml", &scenario).refuses("run", &[], "limit of 10000000 rows");
}

#[test]
fn pods_and_nodes() {
    let pods = |count| format!("workloads: {{db: {{replicas: {count}, startup: [1s, 2s]}}}}");
    Project::with(&pods(150_001)).always_refuses(&[], "150000");
    Project::with(&pods(150_000)).exits(0, "test", &[]);

    let many =
        numbered(21, |index| format!("  w{index}: {{replicas: 150000, startup: [1s, 2s]}}\n"));
    Project::with(&format!("workloads:\n{many}")).refuses("run", &[], "limit of 3000000");

    let nodes = |count| {
        format!("nodeGroups: {{all: {{nodes: {count}, allocatable: {{cpu: 4, memory: 8Gi}}}}}}")
    };
    Project::with(&nodes(15_001)).always_refuses(&[], "limit is 15000 nodes");
    Project::with(&nodes(15_000)).exits(0, "test", &[]);
}

#[test]
fn clusters() {
    let clusters =
        |count| format!("clusters:\n{}", numbered(count, |it| format!("  c{it}: {{}}\n")));
    Project::with(&clusters(501)).always_refuses(&[], "limit is 500 clusters");
    Project::with(&clusters(500)).exits(0, "test", &[]);
}

#[test]
fn formulas() {
    let nested = |depth| format!("{}q{}", "(".repeat(depth), ")".repeat(depth));
    let setting = |formula: &str| {
        format!(
            "ScaledObject/web/spec.advanced.scalingModifiers={{target: 9, formula: '{formula}'}}"
        )
    };
    let project = Project::with("");
    project.always_refuses(&["--set", &setting(&nested(13))], "limit of 12");
    project.always_refuses(&["--set", &setting(&("q+".repeat(1_000) + "q"))], "limit of 2000");
    // The evaluator recurses, on a worker's stack.
    for formula in [nested(12), "q+".repeat(999) + "q", "q??".repeat(666) + "q"] {
        project.exits(0, "test", &["--set", &setting(&formula)]);
    }
}

#[test]
fn traces() {
    let flags = ["--set", "signals.load={file: trace}"];
    Project::with("").and_blank("trace", 512 * MIB + 1).always_refuses(&flags, "limit of 512 MiB");
    Project::with("").and_blank("trace", 500 * MIB).refuses("run", &flags, "limit of 512 MiB");
    for length in [8_000_000, 9_000_000] {
        let json = format!("[{}1]", r#"{"a":1},"#.repeat(length));
        Project::with("").and("trace", &json).refuses("run", &flags, "limit of 64 MiB");
    }
}

#[test]
fn rows_of_a_trace() {
    let mut csv = String::from("time,value\n");
    (0..=10_000_000).for_each(|second| writeln!(csv, "{second},1").unwrap());
    let flags = ["--set", "signals.load={file: trace}"];
    Project::with("").and("trace", &csv).refuses("run", &flags, "limit of 10000000 rows");
}

#[test]
fn a_line_of_a_log_is_skipped_however_long() {
    let project = Project::with("").and_blank("s.yaml", 1_100 * MIB);
    project.refuses("timing", &[], "16 MiB");
}

#[test]
fn tuning_and_search() {
    let vary = |count: u32, range: &str| {
        let paths = numbered(count, |index| format!("    signals.load.steps.{index}s: {range}\n"));
        let steps = SCENARIO.replace("load: 30", "load: {steps: {1h: 30}}");
        Project::with("").and("s.yaml", &format!("{steps}tune:\n  vary:\n{paths}"))
    };
    vary(25, "[1, 2]").refuses("tune", &[], "limit of 24");
    vary(1, "{from: 0, to: 10000}").refuses("tune", &[], "limit of 10000");
    let listed = format!("[{}]", numbered(10_001, |value| format!("{value},")));
    vary(1, &listed).refuses("tune", &[], "limit of 10000");
    vary(24, "{from: 1, to: 100}").refuses("tune", &["--exhaustive"], "limit");
    vary(21, "[1, 2]").refuses("tune", &["--exhaustive"], "limit of 2000000");

    let project = Project::with("");
    project.refuses("tune", &["--budget", "2000001"], "2000000");
    project.refuses("tune", &["--seeds", "10001"], "10000");
    project.refuses("test", &["--seeds", "10001"], "10000");
    project.refuses("search", &["--trials", "2000001"], "2000000");
    project.refuses("search", &["--set", "search.maxFaults=51"], "to 50");
    project.refuses("search", &["--shard", "1/100001"], "at most 100000");
}

/// Each thread takes address space for its stack, and for an arena of the allocator.
#[test]
fn any_number_of_jobs_fits() {
    let project = Project::with("");
    project.exits(0, "test", &["--jobs", "5000", "--seeds", "50", "--shift-phases"]);
    project.exits(0, "search", &["--jobs", "5000", "--trials", "50"]);
    project.exits(0, "tune", &["--jobs", "5000", "--budget", "10"]);
}
