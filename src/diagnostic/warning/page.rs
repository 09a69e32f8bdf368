//! The test that generates `docs/warnings.md` from the catalogue.

use super::catalogue::{Section, WarningKind};

const INTRODUCTION: &str = "# Warnings

This page is generated from `src/diagnostic/warning/` by `UPDATE_EXPECT=1 cargo test --lib warning::page`.

A warning has a stable id, a severity, a file and line, the object's own numbers and a fix.
[`lint`](commands.md#dryscale-lint-path) gives those that a manifest alone shows. A run gives those that it meets, and they
never change its exit status. The worst come first.

| Severity | Meaning | `lint` exits with |
|---|---|--:|
| `error` | A cluster refuses the object, or it can't scale even while all is healthy | 1 |
| `warning` | It does harm under some load or fault, or makes a result say less than it seems to | 1 |
| `note` | It does no harm, as with a default that is spelt out; or it may well be meant, as with no fallback above a minimum | 0 |

The severity is the first word on the terminal, as in `note[polling-ignored]`, and the field `severity` in JSON. Each kind
below has its usual one, and says when it is lower. `lint --fail-on` moves the bar, and `lint --explain ID` prints an entry.

Following a fix removes its warning and raises no more severe one. [`lint`](commands.md#dryscale-lint-path) checks that on a
copy of the object, and a run [by running again](incidents.md#how-fixes-are-tried). A few fixes only limit the harm, as
for a trigger that has no key for an empty reply, and a raised ceiling can be met again.

## Silencing one

An annotation silences ids for one object, in every command:

```yaml
metadata:
  annotations:
    dryscale.dev/ignore: no-fallback, default-maximum
```

An Escalator group takes the same as a key beside its `name`, which Escalator passes over. A warning that points into a
scenario, and not into a manifest, can't be silenced. For `lint`, [`.dryscale.yaml`](repositories.md#the-configuration-file)
also silences by id and by path.
";

const OTHER_MANIFESTS: &str = "Testing other manifests

These come only with [`--manifests` or `compare`](ci.md). Each means that a pass may say less than it seems to.";

const WORK_WAITS: &str = "When work waits

In a run, these need a workload that [serves](serving.md).

`flapping` and `overshoot` look only at scalings after the warm-up, on a metric that the pods themselves move, such as a
backlog or CPU. The load holds while its means over a minute keep three quarters of their peak. Both give the loop's
delay: metric lag, the sync period, a node's boot and the start-up.";

/// Each section's heading, and any text that comes before its entries.
const SECTIONS: [(Section, &str); 9] = [
    (Section::OtherManifests, OTHER_MANIFESTS),
    (Section::SourceFails, "When a source fails"),
    (Section::Scaling, "The HPA and KEDA at work"),
    (Section::WorkWaits, WORK_WAITS),
    (Section::Pods, "Rollouts, and pods that stop"),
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
        for (id, kind) in WarningKind::NAMED.iter().filter(|(_, kind)| kind.section() == section) {
            let [cause, example, cure] = kind.manual();
            let from = kind.raised_by();
            page += &format!("\n### `{id}`\n\n- **Cause:** {cause}\n- **Example:** {example}\n");
            page +=
                &format!("- **Cure:** {cure}\n- **Severity:** {}, from {from}.\n", kind.severity());
        }
    }
    expect_test::expect_file!["../../../docs/warnings.md"].assert_eq(&page);
}
