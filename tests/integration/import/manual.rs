//! The manual's way from an incident to a regression test, on the real incident that it shows.
#![cfg(unix)]

use std::path::Path;

use expect_test::expect_file;

use super::cluster::Cluster;
use super::server::Server;
use crate::harness::assert_contains;
use crate::project::docs::{Block, blocks, checkout, shell, with_exit_checks};

#[test]
#[ignore = "needs Prometheus and kubectl"]
fn the_commands_print_what_the_page_shows() {
    let server = Server::with(&Cluster::of("web-prometheus-restart", 2).samples());
    let (project, mut printed, mut scripts) = (checkout(), String::new(), 0);
    for Block { language, file, text } in blocks(Path::new("docs/incident-replay.md")) {
        match (file, language.as_str()) {
            (Some(file), _) => project.write(&file, text),
            (None, "sh") => {
                let script = text.replace("http://localhost:9090", &server.url);
                printed = shell(&project, &format!("exec 2>&1\n{}", with_exit_checks(&script)));
                scripts += 1;
            }
            (None, _) => assert_contains(
                &printed,
                &Vec::from_iter(text.lines().flat_map(|line| line.split('…')).map(str::trim)),
            ),
        }
    }
    assert!(scripts >= 5, "only {scripts} blocks were run");
    let plot =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("reports/incident-import/plot-import-web.svg");
    expect_file![plot].assert_eq(&project.read("incident/plot-import-web.svg"));
}
