//! The commands and scenarios that the README and the manual show, run as they are printed.
#![cfg(unix)]

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::{BINARY, Project, assert_contains};

/// Programs whose blocks are for `.ci/run`, or need a user's own repository.
const OTHER_PROGRAMS: [&str; 6] = ["cargo ", "helm ", "parallel ", "python3 ", "kubectl ", ".ci/"];

/// A wrapper that cuts the long examples short, since tests are built without optimisation.
/// Ignored tests in `examples.rs` tune and search the whole two days of the lunch rush.
const DRYSCALE: &str = r#"#!/bin/sh
case "$*" in
  tune*lunch-rush*) set -- "$@" --budget 4 --seeds 1 --set duration=13h ;;
  search*lunch-rush*) set -- "$@" --trials 4 --set duration=1h \
    --set 'signals.traffic.ramp={0s: 150, 2h: 1300}' ;;
  tune*benches/week*) set -- "$@" --set duration=1h ;;
esac
exec "BINARY" "$@"
"#;

pub(crate) struct Block {
    pub(crate) language: String,
    /// The name after the last "Save it as".
    pub(crate) file: Option<String>,
    pub(crate) text: String,
}

fn pages() -> Vec<PathBuf> {
    let mut pages: Vec<_> =
        fs::read_dir("docs").unwrap().map(|page| page.unwrap().path()).collect();
    pages.push("README.md".into());
    pages.sort();
    pages
}

pub(crate) fn blocks(page: &Path) -> Vec<Block> {
    let markdown = fs::read_to_string(page).unwrap();
    let parts: Vec<&str> = markdown.split("```").collect();
    let block = |pair: &[&str]| {
        let (language, text) = pair.get(1)?.split_once('\n')?;
        let file = pair[0].split_once("Save it as `").and_then(|(_, rest)| rest.split('`').next());
        Some(Block { language: language.into(), file: file.map(Into::into), text: text.into() })
    };
    parts.chunks(2).filter_map(block).collect()
}

/// A reader's folder: the examples, and `dryscale` on the path.
pub(crate) fn checkout() -> Project {
    let shim = DRYSCALE.replace("BINARY", BINARY);
    let project = Project::new().with_copy("scenarios").with_copy("benches").with("bin/shim", shim);
    // A file that this process has had open for writing can't always be executed at once.
    shell(&project, "cp bin/shim bin/dryscale && chmod +x bin/dryscale");
    project
}

/// Runs a script that must succeed, and returns what it printed.
#[track_caller]
pub(crate) fn shell(project: &Project, script: &str) -> String {
    let output = project.shell(&format!("set -ex\n{script}"));
    assert_eq!(output.status, Some(0), "{script}\n{output}");
    output.stdout
}

pub(crate) fn with_exit_checks(script: &str) -> String {
    script.replace("# exits with 1", "&& exit 9 || test $? = 1")
}

#[test]
fn the_commands_do_what_the_pages_say() {
    let (project, mut scripts) = (checkout(), BTreeSet::new());
    shell(
        &project,
        "dryscale run scenarios/cpu-spike.yaml --audit-log audit.log
         cp audit.log audit-1.log && gzip -c audit.log > audit.log.gz",
    );
    // The tests of `import` run that page, since it needs a Prometheus.
    let pages = pages().into_iter().filter(|page| !page.ends_with("incident-replay.md"));
    for Block { language, file, text } in pages.flat_map(|page| blocks(&page)) {
        if let Some(file) = file {
            project.write(&file, text);
        } else if language == "sh" && !OTHER_PROGRAMS.iter().any(|name| text.contains(name)) {
            // A block that two pages show is run once.
            if scripts.insert(text.clone()) {
                shell(&project, &with_exit_checks(&text));
            }
        }
    }
    assert!(scripts.len() >= 10, "only {} blocks were run", scripts.len());
}

#[test]
#[ignore = "needs kubectl"]
fn the_tutorial_ends_green_with_its_patch_applied() {
    let (project, mut last) = (checkout(), String::new());
    for Block { file, text, .. } in blocks(Path::new("docs/tutorial.md")) {
        match file {
            Some(file) => project.write(&file, text),
            None => last = shell(&project, &with_exit_checks(&text)),
        }
    }
    assert_contains(last, &["2 scenarios: 2 passed.", "nothing broke in 200 trials"]);
}

#[test]
#[ignore = "needs GNU parallel"]
fn the_recipe_for_gnu_parallel_gives_the_exhaustive_result() {
    let (project, blocks) = (checkout(), blocks(Path::new("docs/tuning.md")));
    shell(&project, &blocks.iter().find(|block| block.text.contains("parallel ")).unwrap().text);
    shell(
        &project,
        "dryscale tune benches/week.yaml --exhaustive --out whole && diff -r whole reports/week-tune",
    );
}

#[test]
fn the_blocks_for_tuning_and_searching_fit_the_example() {
    let project = checkout();
    let example = fs::read_to_string("scenarios/lunch-rush.yaml").unwrap();
    let without_block = example.split_once("\ntune:").unwrap().0;
    for (page, command) in [("docs/tuning.md", "tune"), ("docs/search.md", "search")] {
        let blocks = blocks(Path::new(page));
        let block = blocks.iter().find(|block| block.text.starts_with(command)).unwrap();
        let yaml = format!("{without_block}\n{}", block.text);
        project.write("scenarios/lunch-rush.yaml", yaml);
        shell(&project, &format!("dryscale {command} scenarios/lunch-rush.yaml || test $? = 1"));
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
