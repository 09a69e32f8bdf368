//! Every command, given names that would be markup, formulas or paths, and given nowhere to write.

use serde_json::json;

use crate::harness::Project;

const NAME: &str = "=../../<script>x</script>]]>|[a](b),\"&z;\u{1b}[2J\u{ffff}\n# c\r# c";
/// A name whose backtick can end the code span that it stands in.
const BACKTICKS: &str = "@`<script>`[a](b)";
/// Commands that write to `out`, and exit with 1. Only `search` saves.
const COMMANDS: [&str; 5] = [
    "run s.yaml --out out",
    "test s.yaml --out out",
    "compare s.yaml --head-set signals.load=90 --out out",
    "tune s.yaml --out out",
    "search s.yaml --trials 5 --out out --save out/saved",
];

/// A scenario that fails, with `name` wherever a name can be. It lies two folders down.
fn project(name: &str) -> Project {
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
    Project::new().with("a/b/s.yaml", scenario.to_string().replace('\u{ffff}', "\\uffff"))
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
fn run_with(name: &str, command: &str) -> Project {
    let project = project(name);
    let output = project.run_in("a/b", command).exits(1);
    assert!(!output.contains("\u{1b}") && !output.contains("\r"), "{command}: {output}");
    let mut written = project.files("");
    written.remove("a/b/s.yaml");
    assert!(written.len() >= 3, "{command}");
    for (file, bytes) in written {
        assert!(file.starts_with("a/b/out/"), "{file}");
        assert_is_text(&file, &String::from_utf8_lossy(&bytes));
    }
    project
}

#[test]
fn names_stay_text_and_inside_the_folder() {
    for (name, command) in [NAME, BACKTICKS].iter().flat_map(|name| COMMANDS.map(|it| (name, it))) {
        run_with(name, command);
    }
}

#[test]
fn github_finds_no_link_mention_or_emoji_in_a_name() {
    let name = "http://a.example www.b.example c@d.example @zq #1 GH-2 :tada:";
    let plain = "web@eu-1 at 14:20:00";
    for command in &COMMANDS[..4] {
        let files = run_with(&format!("{name} {plain}"), command).files("a/b/out");
        for (file, bytes) in files.into_iter().filter(|(file, _)| file.ends_with(".md")) {
            let text = String::from_utf8(bytes).unwrap().replace('\\', "");
            let lines =
                text.lines().filter(|line| !line.starts_with("    ") && !line.starts_with("!["));
            let outside_blocks: String =
                lines.collect::<String>().split("```").step_by(2).collect();
            let prose: String = outside_blocks.split('`').step_by(2).collect();
            assert!(name.split(' ').all(|word| !prose.contains(word)), "{file}: {prose}");
            assert!(
                prose.contains(plain) && prose.replace("<!-- -->", "").contains(name),
                "{file}"
            );
        }
    }
}

/// File systems count a name's bytes, and each of these letters takes four.
#[test]
fn a_saved_counterexample_runs_whatever_its_names() {
    for name in [NAME, &"𠀀".repeat(60), ".."] {
        run_with(name, COMMANDS[4]).exits(1, "test a/b/out/saved");
    }
}

#[cfg(target_os = "linux")]
mod nowhere_to_write {
    use super::*;
    use crate::harness::{Output, assert_contains};

    #[track_caller]
    fn assert_cannot_write(output: Output, what: &str) {
        assert_contains(output.exits(2).stderr, &[&format!("error: cannot write {what}"), "fix: "]);
    }

    /// A limit on the size of files stands in for the disk.
    #[test]
    fn a_full_disk_leaves_earlier_files_whole() {
        for command in COMMANDS {
            let project = run_with("plain", command);
            let before = project.files("");
            let script = format!(
                "cd a/b && trap '' XFSZ && ulimit -f 1 && dryscale {command} --set name=other"
            );
            assert_cannot_write(project.shell(&script), "out");
            assert!(project.files("") == before, "{command}");
        }
    }

    /// Even root can't make a folder in `/proc`.
    #[test]
    fn a_read_only_folder_is_named() {
        let project = project("plain");
        for command in COMMANDS {
            let command = command.replace("--out out", "--out /proc");
            assert_cannot_write(project.run_in("a/b", &command), "/proc");
        }
    }

    #[test]
    fn a_full_device_is_an_error() {
        let project = project("plain");
        assert_cannot_write(project.run_in("a/b", "test s.yaml --junit /dev/full"), "/dev/full");
        for command in COMMANDS {
            let output = project.shell(&format!("cd a/b && dryscale {command} >/dev/full"));
            assert_cannot_write(output, "to standard output");
        }
    }

    /// A pipe closes early after `| head`.
    #[test]
    fn a_closed_pipe_changes_neither_the_verdict_nor_the_files() {
        for command in COMMANDS {
            let (expected, project) = (run_with("plain", command), project("plain"));
            let (reader, writer) = std::io::pipe().unwrap();
            drop(reader);
            let status = project
                .command(command)
                .current_dir(project.path("a/b"))
                .stdout(writer.try_clone().unwrap())
                .stderr(writer)
                .status();
            assert_eq!(status.unwrap().code(), Some(1), "{command}");
            assert!(project.files("") == expected.files(""), "{command}");
        }
    }
}
