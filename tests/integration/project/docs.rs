//! The commands and scenarios that the README and the manual show, run as they are printed.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// Blocks that use these are for `.ci/run`, or need a user's own repository.
const OTHER_PROGRAMS: [&str; 6] = ["cargo ", "helm ", "parallel ", "python3 ", "kubectl ", ".ci/"];

/// The long example is cut short, since tests are built without optimisation.
const DRYSCALE: &str = r#"#!/bin/sh
case "$*" in
  tune*lunch-rush*) set -- "$@" --budget 4 --seeds 1 ;;
  search*lunch-rush*) set -- "$@" --trials 4 ;;
  tune*benches/week*) set -- "$@" --set duration=1h ;;
esac
exec "$BINARY" "$@"
"#;

struct Block {
    language: String,
    /// The name after the last "Save it as".
    file: Option<String>,
    text: String,
}

fn pages() -> Vec<PathBuf> {
    let mut pages: Vec<_> =
        fs::read_dir("docs").unwrap().map(|page| page.unwrap().path()).collect();
    pages.push("README.md".into());
    pages.sort();
    pages
}

fn blocks(page: &Path) -> Vec<Block> {
    let markdown = fs::read_to_string(page).unwrap();
    let parts: Vec<&str> = markdown.split("```").collect();
    let block = |pair: &[&str]| {
        let (language, text) = pair.get(1)?.split_once('\n')?;
        let file = pair[0].split_once("Save it as `").and_then(|(_, rest)| rest.split('`').next());
        Some(Block { language: language.into(), file: file.map(Into::into), text: text.into() })
    };
    parts.chunks(2).filter_map(block).collect()
}

/// What a reader has: the examples, an audit log, and `dryscale` on the path.
fn checkout() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let shim = folder.path().join("dryscale");
    fs::write(folder.path().join("shim"), DRYSCALE).unwrap();
    // A file that this process has had open for writing can't always be executed at once.
    shell(&folder, "cp shim dryscale && cp -R \"$SOURCE/scenarios\" \"$SOURCE/benches\" .");
    fs::set_permissions(shim, fs::Permissions::from_mode(0o755)).unwrap();
    folder
}

#[track_caller]
fn shell(folder: &TempDir, script: &str) {
    let output = Command::new("sh")
        .args(["-exc", script])
        .current_dir(folder)
        .env("PATH", format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap()))
        .env("BINARY", env!("CARGO_BIN_EXE_dryscale"))
        .env("SOURCE", env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{script}\n{printed}");
}

fn with_exit_checks(script: &str) -> String {
    script.replace("# exits with 1", "&& exit 9 || test $? = 1")
}

#[test]
fn the_commands_do_what_the_pages_say() {
    let (folder, mut scripts) = (checkout(), 0);
    shell(
        &folder,
        "dryscale run scenarios/cpu-spike.yaml --audit-log audit.log
         cp audit.log audit-1.log && gzip -c audit.log > audit.log.gz",
    );
    for Block { language, file, text } in pages().iter().flat_map(|page| blocks(page)) {
        if let Some(file) = file {
            fs::write(folder.path().join(file), text).unwrap();
        } else if language == "sh" && !OTHER_PROGRAMS.iter().any(|name| text.contains(name)) {
            shell(&folder, &with_exit_checks(&text));
            scripts += 1;
        }
    }
    assert!(scripts >= 10, "only {scripts} blocks were run");
}

#[test]
#[ignore = "needs GNU parallel"]
fn the_recipe_for_gnu_parallel_gives_the_exhaustive_result() {
    let (folder, blocks) = (checkout(), blocks(Path::new("docs/tuning.md")));
    shell(&folder, &blocks.iter().find(|block| block.text.contains("parallel ")).unwrap().text);
    shell(
        &folder,
        "dryscale tune benches/week.yaml --exhaustive --out whole && diff -r whole reports/week-tune",
    );
}

#[test]
fn the_blocks_for_tuning_and_searching_fit_the_example() {
    let folder = checkout();
    let example = fs::read_to_string("scenarios/lunch-rush.yaml").unwrap();
    let without_block = example.split_once("\ntune:").unwrap().0;
    for (page, command) in [("docs/tuning.md", "tune"), ("docs/search.md", "search")] {
        let blocks = blocks(Path::new(page));
        let block = blocks.iter().find(|block| block.text.starts_with(command)).unwrap();
        let yaml = format!("{without_block}\n{}", block.text);
        fs::write(folder.path().join("scenarios/lunch-rush.yaml"), yaml).unwrap();
        shell(&folder, &format!("dryscale {command} scenarios/lunch-rush.yaml || test $? = 1"));
    }
}

#[test]
fn every_link_between_pages_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| -> String {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|letter| letter.is_alphanumeric() || "-_".contains(*letter)).collect()
    };
    for page in pages() {
        let markdown = fs::read_to_string(&page).unwrap();
        let links = markdown.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let text = fs::read_to_string(&target)
                .unwrap_or_else(|_| panic!("{}: no file for {link}", page.display()));
            let mut headings = text.lines().filter(|line| line.starts_with('#')).map(anchor);
            assert!(
                heading.is_empty() || headings.any(|found| found == heading),
                "{}: no heading for {link}",
                page.display()
            );
        }
    }
}

#[test]
fn the_tuning_in_the_readme_is_current() {
    let (readme, report) = (
        fs::read_to_string("README.md").unwrap(),
        fs::read_to_string("reports/lunch-rush-tune/report.md").unwrap(),
    );
    let cost_with = |settings: &[(&str, &str)]| {
        let cost_on = |seed| {
            let mut scenario = dryscale::Scenario::load("scenarios/lunch-rush.yaml").unwrap();
            for (path, value) in [&[("seed", seed)], settings].concat() {
                scenario.set(path, value).unwrap();
            }
            scenario.run().unwrap().score("cost").unwrap()
        };
        format!("{:.3}", ["0", "1", "2"].map(cost_on).iter().sum::<f64>() / 3.0)
    };
    let recommended = [
        ("ScaledObject/orders/spec.triggers[0].metadata.threshold", "92"),
        (
            "ScaledObject/orders/spec.advanced.horizontalPodAutoscalerConfig.behavior.scaleDown.stabilizationWindowSeconds",
            "60",
        ),
        ("Escalator/general/scale_up_threshold_percent", "100"),
        ("Escalator/general/scale_up_cool_down_period", "2m"),
    ];
    for cost in [cost_with(&[]), cost_with(&recommended)] {
        assert!(readme.contains(&cost) && report.contains(&cost), "the cost is now {cost}");
    }
}
