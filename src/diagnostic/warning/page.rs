//! The test that generates `docs/warnings.md` from the catalogue.

use super::catalogue::{Section, WarningKind};

const INTRODUCTION: &str = "# Warnings

This page lists every warning that dryscale can give, with its cause, an example and the cure. Look a warning up by its
id, which is the name in brackets on the terminal, as in `note[polling-ignored]`. `dryscale lint --explain ID` prints the
same entry.

Warnings come from two places, and each entry says which:

- [`lint`](commands.md#dryscale-lint-path) reports the problems that can be seen in the manifests alone.
- A run reports the problems that occur during the simulation. Warnings never change a run's exit status.

Each warning has a stable id and a severity. It points to a file and line, quotes the numbers of your own object, and
suggests a fix. The most severe warnings are printed first.

| Severity | Meaning | `lint` exits with |
|---|---|--:|
| `error` | A cluster would reject the object, or the object can't scale even when everything is healthy | 1 |
| `warning` | The problem does harm under some load or fault, or a result proves less than it seems to | 1 |
| `note` | The finding is harmless, like a default value that is written out, or it may well be intended, like having no fallback when the minimum is above zero | 0 |

The severity is the first word of a warning on the terminal, and the field `severity` in JSON. Each entry below gives the
usual severity, and says when it is lower. Use `lint --fail-on` to choose which severity makes `lint` fail.

If you apply a suggested fix, its warning goes away and no more severe warning appears.
[`lint`](commands.md#dryscale-lint-path) checks this by applying the fix to a copy of the object, and a run checks it
[by running again with the fix](incidents.md#how-fixes-are-tried). A few fixes only limit the harm. For example, some
triggers have no setting for an empty reply, and a workload can reach a raised maximum again.

This page is generated from `src/diagnostic/warning/` by `UPDATE_EXPECT=1 cargo test --lib warning::page`.

## Silencing one

To silence warnings for one object, list their ids in an annotation on that object. This works in every command:

```yaml
metadata:
  annotations:
    dryscale.dev/ignore: no-fallback, default-maximum
```

An Escalator node group has no annotations, so write `dryscale.dev/ignore` as a key next to its `name`. Escalator itself
ignores that key.

For `lint`, you can also silence warnings by id and by path in
[`.dryscale.yaml`](repositories.md#the-configuration-file).

A warning that points to a line of a scenario, and not to a manifest, can't be silenced.
";

const OTHER_MANIFESTS: &str = "Testing other manifests

You get these warnings only when you run a scenario against other manifests than its own, with
[`--manifests` or `compare`](ci.md). Each one means that a passing result may prove less than it seems to.";

const WORK_WAITS: &str = "When work waits

A run gives these warnings only for a workload that [serves work](serving.md).

`flapping` and `overshoot` consider only scalings that happen after the warm-up, and that are driven by a metric which the
pods themselves affect, such as a backlog or CPU. For both, the load counts as steady while its one-minute averages stay
above three quarters of their peak. Both messages give the time that the autoscaler needs to react, which is the sum of
the metric's lag, the HPA's sync period, a node's boot time and a pod's start-up time.";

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
