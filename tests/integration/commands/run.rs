//! `dryscale run`: its exit codes, its files, and what it leaves alone. Plots are slow to draw in a
//! debug build, so each successful run is put to several uses.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Project, assert_contains, files};

const SCENARIO: &str = "\
duration: 2m
manifests: [k8s/web.yaml]
signals: {load: {steps: {0s: 10, 50s: 30}}}
sources: {queue: {reads: load, feeds: [web]}}
";
/// The unknown field makes a warning, which puts a path into the reports.
const MANIFEST: &str = "\
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: web}
spec:
  scaleTargetRef: {name: web}
  maxReplicas: 5
  triggers: [{type: kafka, metadata: {bootstrapServers: 'k:9092', consumerGroup: web}}]
";

fn project() -> Project {
    Project::new().with("k8s/web.yaml", MANIFEST).with("peak.yaml", SCENARIO)
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

#[test]
fn a_run_writes_its_files_under_reports_by_default() {
    let project = project();
    let output = project.exits(0, "run peak.yaml --set seed=3 --seed 9");
    let setup = output.stdout.split_once("\npeak: ").unwrap().1;
    assert!(setup.contains("\n  with --set seed=3\n  with --set seed=9\n"), "{setup}");
    assert!(output.stdout.ends_with("report.html\n"));
    assert!(output.stderr.starts_with("warning[unknown-field]: `spec.maxReplicas`"));

    let files = project.files("reports/peak");
    assert_eq!(
        files.keys().collect::<Vec<_>>(),
        [
            "decisions.jsonl",
            "plot-web.png",
            "plot-web.svg",
            "report.html",
            "report.md",
            "summary.json",
            "trajectories.csv"
        ]
    );
    assert!(files["plot-web.png"].starts_with(b"\x89PNG"));
    assert!(text(&files["report.md"]).contains("(plot-web.svg)"));
    let page = text(&files["report.html"]);
    assert!(page.contains("<svg") && !page.contains("src=") && !page.contains("<link"));

    let summary: Value = serde_json::from_slice(&files["summary.json"]).unwrap();
    assert_eq!(summary["seed"], 9);
    assert_eq!(summary["scores"]["web.podHours"], 240.0 / 3600.0);
    assert_eq!(summary["expectations"], json!([]));
    let warning = &summary["warnings"][0];
    assert_eq!(
        json!([warning["id"], warning["file"], warning["line"]]),
        json!(["unknown-field", "k8s/web.yaml", 6])
    );

    let csv = text(&files["trajectories.csv"]);
    assert!(csv.starts_with("time,series,value\n"));
    let desired: Vec<_> = csv.lines().filter(|row| row.contains(",web.desired,")).collect();
    assert_eq!(desired, ["0,web.desired,1", "60,web.desired,3"]);
    assert!(csv.lines().skip(1).map(|row| row.split(',').next()?.parse::<f64>().ok()).is_sorted());

    let mut decisions = text(&files["decisions.jsonl"])
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert!(decisions.any(|decision| decision["time"] == 60.0 && decision["to"] == 3));
}

#[test]
fn the_bytes_do_not_depend_on_the_working_directory() {
    let (project, elsewhere) = (project(), Project::new());
    let absolute = project.path("peak.yaml");
    project.exits(0, "run peak.yaml --out here");
    elsewhere.exits(0, &format!("run '{}' --out deep/there", absolute.display()));
    assert!(project.files("here") == elsewhere.files("deep/there"));
}

#[test]
fn bad_usage_and_bad_input_exit_2_and_write_nothing() {
    let project = project();
    let before = project.files("");
    for (arguments, expected) in [
        ("", "Usage"),
        ("run", "<SCENARIO>"),
        ("run absent.yaml", "cannot read absent.yaml"),
        ("run k8s", "cannot read k8s"),
        ("run k8s/web.yaml", "a Kubernetes manifest, not a scenario"),
        ("run peak.yaml --seed x", "--seed"),
        ("run peak.yaml --set duration", "write it as PATH=VALUE"),
        ("run peak.yaml --set duration=soon", "--> --set duration=soon"),
    ] {
        assert_contains(project.run(arguments).refusal(), &[expected]);
    }
    assert_eq!(project.files(""), before);
    assert!(!project.path("reports").exists());
}

#[test]
fn an_error_gives_the_key_value_file_line_and_fix() {
    let project = project();
    project.write("peak.yaml", SCENARIO.replace("reads: load", "reads: laod"));
    assert_eq!(
        project.exits(2, "run peak.yaml").stderr,
        "error: `sources.queue.reads` is `laod`, but there is no such signal
  --> peak.yaml:4
   | sources: {queue: {reads: laod, feeds: [web]}}
  fix: did you mean `load`?
"
    );
}

#[test]
fn help_and_the_version_exit_0() {
    assert!(Project::new().exits(0, "run --help").stdout.contains("--set <PATH=VALUE>"));
    assert!(Project::new().exits(0, "--version").stdout.contains(env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_failed_run_leaves_earlier_output_whole() {
    let project = project();
    let out = project.path("out");
    // A folder in the way of the file that is written last.
    fs::create_dir_all(out.join("summary.json")).unwrap();
    for name in ["report.md", "trajectories.csv", "plot-web.svg"] {
        fs::write(out.join(name), "earlier").unwrap();
    }
    let before = files(&out);
    project.exits(2, "run peak.yaml --out out --set duration=0");
    let output = project.exits(2, "run peak.yaml --out out");
    assert!(output.stderr.contains("cannot write"));
    assert_eq!(files(&out), before);
    assert_eq!(fs::read_dir(out).unwrap().count(), 4);
}

#[test]
fn a_run_removes_its_stale_plots_and_no_other_file() {
    let project = project();
    let out = project.path("out");
    fs::create_dir(&out).unwrap();
    for name in ["plot-old.svg", "plot-old.png", "plot-mine.svg", "notes.txt"] {
        fs::write(out.join(name), "earlier").unwrap();
    }
    let listed = ["plot-old.svg", "plot-old.png", "notes.txt", "../peak.yaml"];
    fs::write(out.join("summary.json"), json!({"plots": listed}).to_string()).unwrap();
    project.exits(0, "run peak.yaml --out out");
    let kept: Vec<_> = files(&out)
        .into_iter()
        .filter(|(_, bytes)| bytes == b"earlier")
        .map(|(name, _)| name)
        .collect();
    assert_eq!(kept, ["notes.txt", "plot-mine.svg"]);
    assert!(project.path("peak.yaml").exists());
}

#[test]
fn hostile_names_stay_text_and_inside_the_folder() {
    const NAME: &str = "=../../<script>x</script>|[a](b),\"\u{1b}[2J\n# c";
    let project = project();
    let manifest = MANIFEST
        .replace("Ref: {name: web}", &format!("Ref: {{name: {}}}", json!(NAME)))
        .replace("type: kafka", &format!("type: kafka, name: {}", json!(NAME)))
        .replace("maxReplicas", &json!(NAME).to_string());
    project.write("k8s/web.yaml", manifest);
    let scenario = SCENARIO.replace("queue", &json!(NAME).to_string())
        + &format!(
            "name: {0}\ndescription: {0}\nfaults: [{{source: {0}, mode: error, at: 90s}}]",
            json!(NAME)
        );
    project.write("peak.yaml", scenario);

    let output = project.exits(0, "run peak.yaml");
    assert!(!output.contains("\u{1b}"));
    let folders: Vec<_> = fs::read_dir(project.path("reports")).unwrap().collect();
    let written = files(folders[0].as_ref().unwrap().path());
    assert_eq!((folders.len(), written.len(), project.files("").len()), (1, 7, 9));

    for (name, bytes) in &written {
        assert!(!name.contains('/'));
        if name.ends_with(".svg") || name.ends_with(".html") {
            // The page has two of its own: the plots' data, and what draws them.
            let own = if name.ends_with(".html") { 2 } else { 0 };
            let tags = ["<script", "</script"].map(|tag| text(bytes).matches(tag).count());
            assert!(tags == [own; 2] && !bytes.contains(&0x1b), "{name}");
            assert!(text(bytes).contains("&lt;script&gt;"), "{name}");
        }
    }
    // Markdown takes code spans and escaped characters literally.
    for line in text(&written["report.md"]).lines() {
        let prose =
            line.split('`').step_by(2).collect::<String>().replace("\\<", "").replace("\\]", "");
        assert!(
            !prose.contains("<script") && !prose.contains("](b)") && !line.starts_with("# c"),
            "{line}"
        );
    }
    assert_eq!(serde_json::from_slice::<Value>(&written["summary.json"]).unwrap()["name"], NAME);
    let mut csv = csv::Reader::from_reader(&written["trajectories.csv"][..]);
    assert!(csv.records().any(|row| row.unwrap()[1] == format!("'{NAME}.desired")));
}

#[cfg(unix)]
#[test]
fn a_file_is_written_through_a_link_and_the_link_stays() {
    let project = Project::with_scenario("duration: 1m\nworkloads: {web: {replicas: 1}}")
        .with("real.xml", "stale");
    std::os::unix::fs::symlink("real.xml", project.path("link.xml")).unwrap();
    project.exits(0, "test scenario.yaml --junit link.xml");
    assert!(project.path("link.xml").is_symlink());
    assert!(project.read("real.xml").contains("<testsuites"));
}

#[test]
fn a_workload_whose_score_fails_gets_a_plot_among_many() {
    let workloads = String::from_iter((10..=22).map(|number| format!("w{number}: {{}}, ")));
    let yaml = format!(
        "duration: 1m\nworkloads: {{{workloads}}}\nexpect: [{{that: w22.podHours > 999}}]\n"
    );
    let project = Project::with_scenario(&yaml);
    project.exits(1, "run scenario.yaml --out out");
    assert!(!project.read("out/plot-w22.svg").contains("failed:"));
}
