//! The likely cause of a backtest's first divergence.

use super::result::Imported;
use super::server::Samples;
use super::steady::{HOUR, HPA, WEB, for_minutes, project, samples};
use crate::harness::assert_contains;

#[track_caller]
fn check(samples: &Samples, (id, time): (&str, &str), words: &[&str]) {
    let imported = Imported::of(project(), samples, HOUR, "");
    let divergence = imported.divergence();
    assert_eq!(divergence["cause"]["id"], id, "{}", imported.output);
    assert_contains(&divergence["at"], &[time]);
    assert_contains(&imported.output, words);
}

#[test]
#[ignore = "needs Prometheus"]
fn a_run_that_follows_its_recording_has_none() {
    let imported = Imported::of(project(), &samples(|_| 10.0), HOUR, "");
    assert!(imported.divergence().is_null());
    assert_contains(&imported.output, &["follows the recording, with 10 pod-hours against 10."]);
    imported.project.says(
        0,
        "compare out/scenario.yaml --recorded out/replicas-web.csv --column desired",
        &["No divergence"],
    );
}

#[test]
#[ignore = "needs Prometheus"]
fn a_manual_scaling() {
    let scaled = || samples(for_minutes(4.0, 25.0, 10.0));
    check(&scaled(), ("manual-scaling", "14:20:15"), &["from 10 to 25 in one step"]);
    let with_status = scaled()
        .with(&format!("kube_horizontalpodautoscaler_status_desired_replicas{{{HPA}}}"), |_| 10.0);
    check(&with_status, ("manual-scaling", "14:20:15"), &["while the HPA asked for 10"]);
}

#[test]
#[ignore = "needs Prometheus"]
fn a_pause() {
    let paused = "keda_scaled_object_paused{namespace=\"keda\",exported_namespace=\"shop\",scaledObject=\"web\"}";
    check(
        &samples(for_minutes(20.0, 3.0, 10.0)).with(paused, for_minutes(20.0, 1.0, 0.0)),
        ("pause", "14:20:15"),
        &["was paused"],
    );
}

#[test]
#[ignore = "needs Prometheus"]
fn a_rollout() {
    let count = for_minutes(6.0, 14.0, 10.0);
    let rolled = samples(&count)
        .with(&format!("kube_deployment_status_replicas{WEB}"), &count)
        .with(&format!("kube_deployment_status_replicas_updated{WEB}"), |time| {
            count(time) - for_minutes(2.0, 5.0, 0.0)(time)
        });
    check(&rolled, ("rollout", "14:20:15"), &["under way at 2026-07-15 14:20:15"]);
}

#[test]
#[ignore = "needs Prometheus"]
fn settings_that_have_changed_since_are_tried() {
    let recorded = samples(|_| 15.0)
        .with(&format!("kube_horizontalpodautoscaler_spec_min_replicas{{{HPA}}}"), |_| 15.0);
    let words = [
        "recorded a `minReplicaCount` of 15, where the manifests have 2",
        "`--set ScaledObject/web/spec.minReplicaCount=15` removes 100%",
    ];
    check(&recorded, ("changed-settings", "14:0"), &words);

    // Nothing recorded that the threshold was 5, and the count follows a traffic that doubles.
    let mut guessed = samples(|time| if time < 1_850.0 { 20.0 } else { 40.0 }).without("hits");
    guessed = guessed.with("hits_total", |time| 100.0 * (time + 60.0 + (time - 1_800.0).max(0.0)));
    check(
        &guessed,
        ("changed-settings", "14:0"),
        &["The counts fit a target for `prometheus` of 5,", "metadata.threshold=5'"],
    );
}
