//! Imports run one way, in the order that the map in `docs/architecture.md` gives.

use std::collections::BTreeSet;
use std::fs;

use walkdir::WalkDir;

/// The modules in the first column of the map, from the lowest up.
fn layers() -> Vec<String> {
    let page = fs::read_to_string("docs/architecture.md").unwrap();
    let map = page.split("\n## ").find(|section| section.starts_with("The map")).unwrap();
    let names = map.lines().filter_map(|row| row.strip_prefix("| `")?.split('`').next());
    names.map(str::to_owned).collect()
}

/// The paths in a tree such as `a::{b, c::d}`, which ends wherever a path can't go on.
fn paths_in(tree: &str) -> Vec<Vec<&str>> {
    let (mut paths, mut path, mut groups) = (Vec::new(), Vec::new(), Vec::new());
    for piece in tree.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_') {
        let (word, mark) = piece.split_at(piece.floor_char_boundary(piece.len() - 1));
        path.extend(Some(word).filter(|word| !word.is_empty()));
        match mark {
            ":" => {}
            "{" => groups.push(path.len()),
            _ if groups.is_empty() => break,
            "," | "}" => {
                let depth = groups[groups.len() - 1];
                paths.extend((path.len() > depth).then(|| path.clone()));
                path.truncate(depth);
                if mark == "}" && groups.pop().is_some() && groups.is_empty() {
                    return paths;
                }
            }
            _ => {}
        }
    }
    vec![path]
}

/// The imports in `module`'s code that go against the order, as paths from the crate's root.
fn breaches(layers: &[String], module: &[&str], source: &str) -> Vec<String> {
    // Inside a module of tests, `super` is the file itself.
    let (code, tests) = source.split_once("\nmod tests {").unwrap_or((source, ""));
    let lines = format!("{code}\n{}", tests.replace("super::", ""));
    let code: String = lines.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let rank = |name: &str| layers.iter().position(|layer| layer == name).unwrap_or(usize::MAX);
    let mut breaches = Vec::new();
    for (start, _) in code.match_indices("crate::").chain(code.match_indices("super::")) {
        for written in paths_in(&code[start..]) {
            let mut path = module.to_vec();
            for word in written {
                match word {
                    "crate" => path.clear(),
                    "super" => _ = path.pop(),
                    name => path.push(name),
                }
            }
            let crosses_commands = matches!(
                (module, &path[..]),
                (["commands", own, ..], ["commands", other, ..]) if own != other
            );
            if crosses_commands || path.first().is_none_or(|first| rank(first) > rank(module[0])) {
                breaches.push(path.join("::"));
            }
        }
    }
    breaches
}

#[test]
fn each_module_imports_only_those_below_it_and_no_command_imports_another() {
    let (layers, mut found, mut all_breaches) = (layers(), BTreeSet::new(), Vec::new());
    for entry in WalkDir::new("src").sort_by_file_name() {
        let file = entry.unwrap().path().to_str().unwrap().replace('\\', "/");
        let Some(stem) = file.strip_suffix(".rs") else { continue };
        let module: Vec<&str> = stem.split('/').skip(1).filter(|part| *part != "mod").collect();
        if !["lib", "main"].contains(&module[0]) {
            found.insert(module[0].to_owned());
            let own = breaches(&layers, &module, &fs::read_to_string(&file).unwrap());
            all_breaches.extend(own.iter().map(|path| format!("{file} imports {path}")));
        }
    }
    assert_eq!(found, BTreeSet::from_iter(layers), "the map must list every module of src/");
    assert!(all_breaches.is_empty(), "{all_breaches:#?}");
}

#[test]
fn every_way_of_importing_upwards_is_noticed() {
    for (module, code, expected) in [
        (&["plan", "fault"][..], "use crate::sim::Step;", "sim::Step"),
        (&["plan", "fault"], "use crate::{base::{Span, Time}, sim};", "sim"),
        (&["plan", "fault"], "let run = crate::Run::new();", "Run::new"),
        (&["plan"], "use super::sim::{self};", "sim::self"),
        (&["commands", "tune"], "use super::search::Trial;", "commands::search::Trial"),
        (&["commands", "tune", "space"], "use crate::commands::{lint, tune};", "commands::lint"),
    ] {
        assert_eq!(breaches(&layers(), module, code), [expected], "{code}");
    }
}
