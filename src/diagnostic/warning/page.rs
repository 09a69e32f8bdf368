//! The test that generates `docs/warnings.md` from the catalogue.

use super::catalogue::{RaisedBy, Section, WarningKind};

const INTRODUCTION: &str = "# Warnings

This page is generated from `src/diagnostic/warning/` by `UPDATE_EXPECT=1 cargo test --lib warning::page`.

A warning has a stable id, a file and line, the object's own numbers and a fix. [`lint`](commands.md#dryscale-lint-path)
gives those that a manifest alone shows, and exits with 1 for any. A run gives those that it meets, and they never change
its exit status.

## Silencing one

An annotation silences ids for one object, in every command:

```yaml
metadata:
  annotations:
    dryscale.dev/ignore: no-fallback, default-maximum
```

An Escalator group takes the same as a key beside its `name`, which Escalator passes over. A warning that points into a
scenario, and not into a manifest, can't be silenced.
";

const OTHER_MANIFESTS: &str = "Testing other manifests

These come only with [`--manifests` or `compare`](ci.md). Each means that a pass may say less than it seems to.";

const WORK_WAITS: &str = "When work waits

In a run, these need a workload that [serves](serving.md).

`flapping` and `overshoot` look only at scalings after the warm-up, on a metric that the pods themselves move, such as a
backlog or CPU. The load holds while its means over a minute keep three quarters of their peak. Both give the loop's
delay: metric lag, the sync period, a node's boot and the start-up.";

/// Each section's heading, and any text that comes before its entries.
const SECTIONS: [(Section, &str); 8] = [
    (Section::OtherManifests, OTHER_MANIFESTS),
    (Section::SourceFails, "When a source fails"),
    (Section::Scaling, "The HPA and KEDA at work"),
    (Section::WorkWaits, WORK_WAITS),
    (Section::Jobs, "ScaledJobs"),
    (Section::Nodes, "Nodes"),
    (Section::Placement, "Placement"),
    (Section::Input, "The input"),
];

#[test]
fn the_page_of_warnings_is_current() {
    let mut page = INTRODUCTION.to_owned();
    for (section, opening) in SECTIONS {
        page += &format!("\n## {opening}\n");
        for (id, kind) in WarningKind::NAMED.iter().filter(|(_, kind)| kind.manual().0 == section) {
            let [cause, example, cure] = kind.manual().1;
            let from = match kind.raised_by() {
                RaisedBy::Lint => "`lint`",
                RaisedBy::Runs => "runs",
                RaisedBy::Both => "`lint` and runs",
            };
            page += &format!("\n### `{id}`\n\n- **Cause:** {cause}\n- **Example:** {example}\n");
            page += &format!("- **Cure:** {cure}\n- **From:** {from}.\n");
        }
    }
    expect_test::expect_file!["../../../docs/warnings.md"].assert_eq(&page);
}
