//! Every command, given names that would be markup, formulas or paths, and given nowhere to write.

mod common;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::json;
use tempfile::TempDir;

const NAME: &str = "=../../<script>x</script>]]>|[a](b),\"&z;\u{1b}[2J\u{ffff}\n# c\r# c";
/// With a backtick, a name can end the code span that it stands in.
const BACKTICKS: &str = "@`<script>`[a](b)";
/// Each writes to `out`, and exits with 1. Only `search` saves.
const COMMANDS: [&[&str]; 5] = [
    &["run", "s.yaml", "--out", "out"],
    &["test", "s.yaml", "--out", "out"],
    &["compare", "s.yaml", "--head-set", "signals.load=90", "--out", "out"],
    &["tune", "s.yaml", "--out", "out"],
    &["search", "s.yaml", "--trials", "5", "--out", "out", "--save", "out/saved"],
];

/// A scenario that fails, with `name` wherever a name can be. It lies two folders down.
fn project(name: &str) -> TempDir {
    let scenario = json!({
        "name": name, "description": name, "duration": "2m",
        "manifests": [{
            "apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject", "metadata": {"name": "web"},
            "spec": {
                name: 1, "scaleTargetRef": {"name": name},
                "triggers": [{"type": "redis", "name": name, "metadata": {"listLength": "10"}}],
            },
        }],
        "signals": {"load": 30, name: 1},
        "sources": {name: {"reads": "load", "feeds": "web"}},
        "faults": [{"source": name, "mode": "error", "at": "90s"}],
        "expect": [{"name": name, "always": "load < 5"}],
        "tune": {"vary": {
            "ScaledObject/web/spec.triggers[0].name": [name, "plain"],
            "ScaledObject/web/spec.cooldownPeriod": [60, 120],
        }},
    });
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join("a/b")).unwrap();
    let text = scenario.to_string().replace('\u{ffff}', "\\uffff");
    fs::write(folder.path().join("a/b/s.yaml"), text).unwrap();
    folder
}

/// Every file and folder under `folder`, by its path from there.
fn entries(folder: &Path) -> BTreeMap<String, String> {
    let entry = |entry: Result<walkdir::DirEntry, _>| {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(folder).unwrap().to_str().unwrap().replace('\\', "/");
        (name, String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned())
    };
    walkdir::WalkDir::new(folder).min_depth(1).into_iter().map(entry).collect()
}

#[track_caller]
fn assert_is_text(file: &str, text: &str) {
    match file.rsplit('.').next().unwrap() {
        "html" | "svg" | "xml" => {
            // A page has a script of its own.
            let forbidden = ["<script>x", "x</script>", "<script>`", "&z;", "]]>", "\u{1b}"];
            assert!(!forbidden.iter().any(|it| text.contains(it)), "{file}");
            assert!(file.ends_with("html") || !text.contains('\u{ffff}'), "{file} is no XML");
        }
        // Markdown takes indented code, code spans and escaped characters literally.
        "md" => {
            for line in text.split(['\n', '\r']).filter(|line| !line.starts_with("    ")) {
                let unescaped = line.replace("\\\\", "").replace("\\`", "").replace("\\]", "");
                let prose: String = unescaped.split('`').step_by(2).collect();
                let is_markup = prose.contains("<script") || prose.contains("](b)");
                assert!(!is_markup && !line.starts_with("# c"), "{file}: {line}");
            }
        }
        "csv" => {
            let mut reader =
                csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
            for row in reader.records().map(Result::unwrap) {
                assert!(!row.iter().any(|cell| cell.starts_with(['=', '@'])), "{file}: {row:?}");
            }
        }
        "json" => drop(serde_json::from_str::<serde_json::Value>(text).unwrap()),
        _ => {}
    }
}

/// Returns the project, after a command that has written nothing outside `out`.
#[track_caller]
fn run_with(name: &str, command: &[&str]) -> TempDir {
    let project = project(name);
    let output = common::dryscale(&project.path().join("a/b"), command);
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(
        output.status.code() == Some(1) && !said.contains(['\u{1b}', '\r']),
        "{command:?}: {said}"
    );
    let mut written = entries(project.path());
    written.retain(|file, _| !["a", "a/b", "a/b/s.yaml", "a/b/out"].contains(&file.as_str()));
    assert!(written.len() >= 3, "{command:?}");
    for (file, text) in written {
        assert!(file.starts_with("a/b/out/"), "{file}");
        assert_is_text(&file, &text);
    }
    project
}

#[test]
fn names_stay_text_and_inside_the_folder() {
    for (name, command) in [NAME, BACKTICKS].iter().flat_map(|name| COMMANDS.map(|it| (name, it))) {
        run_with(name, command);
    }
}

/// File systems count a name's bytes, and each of these letters takes four.
#[test]
fn a_saved_counterexample_runs_whatever_its_names() {
    for name in [NAME, &"𠀀".repeat(60), ".."] {
        let project = run_with(name, COMMANDS[4]);
        let output = common::dryscale(project.path(), &["test", "a/b/out/saved"]);
        assert_eq!(output.status.code(), Some(1), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[cfg(target_os = "linux")]
mod nowhere_to_write {
    use std::process::{Command, Output};

    use super::*;

    #[track_caller]
    fn assert_cannot_write(output: &Output, what: &str) {
        let said = String::from_utf8_lossy(&output.stderr);
        let is_clear =
            said.contains(&format!("error: cannot write {what}")) && said.contains("fix: ");
        assert!(output.status.code() == Some(2) && is_clear, "{:?}: {said}", output.status);
    }

    /// A limit on the size of files stands in for the disk.
    #[test]
    fn a_full_disk_leaves_earlier_files_whole() {
        for command in COMMANDS {
            let project = run_with("plain", command);
            let (folder, before) = (project.path().join("a/b"), entries(project.path()));
            let command = [command, &["--set", "name=other"]].concat();
            let output = common::dryscale_after("trap '' XFSZ && ulimit -f 1", &folder, &command);
            assert_cannot_write(&output, "out");
            assert!(entries(project.path()) == before, "{command:?}");
        }
    }

    /// Even root can't make a folder in `/proc`.
    #[test]
    fn a_read_only_folder_is_named() {
        let project = project("plain");
        for command in COMMANDS {
            let moved = |word: &&'static str| if *word == "out" { "/proc" } else { *word };
            let command: Vec<&str> = command.iter().map(moved).collect();
            assert_cannot_write(&common::dryscale(&project.path().join("a/b"), &command), "/proc");
        }
    }

    #[test]
    fn a_full_device_is_an_error() {
        let project = project("plain");
        let folder = project.path().join("a/b");
        let output = common::dryscale(&folder, &["test", "s.yaml", "--junit", "/dev/full"]);
        assert_cannot_write(&output, "/dev/full");
        for command in COMMANDS {
            let output = common::dryscale_after("exec >/dev/full", &folder, command);
            assert_cannot_write(&output, "to standard output");
        }
    }

    /// As after `| head`.
    #[test]
    fn a_closed_pipe_changes_neither_the_verdict_nor_the_files() {
        for command in COMMANDS {
            let (expected, project) = (run_with("plain", command), project("plain"));
            let (reader, writer) = std::io::pipe().unwrap();
            drop(reader);
            let status = Command::new(env!("CARGO_BIN_EXE_dryscale"))
                .current_dir(project.path().join("a/b"))
                .args(command)
                .stdout(writer.try_clone().unwrap())
                .stderr(writer)
                .status();
            assert_eq!(status.unwrap().code(), Some(1), "{command:?}");
            assert!(entries(project.path()) == entries(expected.path()), "{command:?}");
        }
    }
}
