//! `dryscale compare`: two versions, and a run over a recording.

use serde_json::{Value, json};

use crate::harness::fixtures::{PEAK, chart, peak_project};
use crate::harness::{assert_contains, run_file};

const MAXIMUM: &str = "ScaledObject/web/spec.maxReplicaCount";
const RAISED: &str = "compare peak.yaml --base capped.yaml";

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() < 1e-6, "{value} is not {expected}");
}

#[test]
fn every_way_to_name_two_versions_gives_the_same_difference() {
    let project = peak_project().with("after.yaml", PEAK.replace("web.yaml", "capped.yaml"));
    for sides in [
        "peak.yaml after.yaml",
        "--base peak.yaml --head after.yaml",
        "after.yaml --base web.yaml",
        "peak.yaml --base web.yaml --head - < capped.yaml",
        "peak.yaml --manifests capped.yaml",
        &format!("peak.yaml --head-set {MAXIMUM}=3"),
        &format!("peak.yaml --set {MAXIMUM}=3 --base-set {MAXIMUM}=9"),
        &format!("peak.yaml --base-set {MAXIMUM}=9 --manifests - < capped.yaml"),
    ] {
        project.says(
            1,
            &format!("compare {sides}"),
            &["2,250", "1,725", "-525 (-23.3%)", "Failed: 1 of 1 expectation"],
        );
    }
}

#[test]
fn bad_usage_says_what_is_wrong() {
    let project = peak_project();
    for (sides, words) in [
        ("peak.yaml", "not two things"),
        ("--head peak.yaml", "not two things"),
        ("peak.yaml --base - --head - < web.yaml", "only once"),
        ("--base web.yaml --head capped.yaml", "not a scenario"),
        ("peak.yaml --head-set duration=never", "in the head"),
        ("peak.yaml --base web.yaml --head web.yaml --manifests web.yaml", "no side"),
        ("peak.yaml peak.yaml --tolerance 1", "--recorded"),
        ("peak.yaml --recorded a.csv --budget cost=+1", "cannot be used with"),
    ] {
        project.says(2, &format!("compare {sides}"), &[words]);
    }
}

#[test]
fn budgets_set_the_status_and_the_bases_failure_does_not() {
    let project = peak_project();
    // From 1725 to 2250 is 525, or 30.43%.
    for (budget, status, words) in [
        ("cost=+30.5%", 0, "Passed: 1 budget and 1 expectation held"),
        ("cost=+30.4%", 1, "Failed: 1 of 1 budget"),
        ("cost=+525", 0, "ok"),
        ("cost=+524 --budget web.scalings=+0", 1, "1 of 2 budgets"),
        ("web.timeAtCeiling=-8m45s", 0, "-8.8 minutes"),
        ("web.timeAtCeiling=-9m", 1, "FAIL"),
        ("web.reversals=+5%", 0, "ok"),
        ("web.podHour=+5%", 2, "did you mean `web.podHours`?"),
        ("web.podHours=+2h", 2, "no time"),
        ("cost=5%", 2, "start it with + or -"),
        (
            "cost=+5% --head-set workloads.web.pricePerHour=null",
            2,
            "nothing in the head has a price",
        ),
        ("api.podHours=+1 --head-set workloads.api={}", 2, "only one side"),
    ] {
        project.says(status, &format!("{RAISED} --budget {budget}"), &[words]);
    }
    let from_zero =
        format!("compare peak.yaml --head-set {MAXIMUM}=4 --budget web.timeAtCeiling=+500%");
    project.says(1, &from_zero, &["is 0 in the base"]);
}

#[test]
fn both_sides_meet_the_same_seeds() {
    let project = peak_project();
    project.says(
        0,
        "compare peak.yaml --head-set seed=99 --seeds 5 --shift-phases",
        &["No score changed", "99, is not used"],
    );
    project.says(0, &format!("{RAISED} --seeds 5"), &["seeds change nothing"]);
    project.says(0, "compare peak.yaml --head-set duration=20m", &["not comparable"]);

    let [alone, together] = [1, 3].map(|jobs| {
        project.exits(
            0,
            &format!("{RAISED} --seed 4 --seeds 3 --shift-phases --jobs {jobs} --out out"),
        );
        project.json("out/compare.json")
    });
    assert_eq!(alone, together);
    let change = |seed: u64| {
        let cost = |file: &str| {
            project.write("seeded.yaml", PEAK.replace("web.yaml", file));
            let settings = [("controllers.phases", "seeded"), ("seed", &seed.to_string())];
            run_file(project.path("seeded.yaml"), &settings).score("cost").unwrap()
        };
        cost("web.yaml") - cost("capped.yaml")
    };
    let (changes, reported) = ([4, 5, 6].map(change), &alone["scores"]["cost"]["change"]);
    assert_near(&reported["mean"], changes.iter().sum::<f64>() / 3.0);
    assert_near(&reported["worst"], changes.into_iter().fold(0.0, f64::max));
    assert_near(&reported["worst"], change(reported["worstSeed"].as_u64().unwrap()));
}

#[test]
fn the_files_keep_names_as_text_and_leave_a_runs_alone() {
    let project = peak_project()
        .with("peak.yaml", &(PEAK.replace("keeps up", "'<i>a|b'") + "name: <script>\n"));
    project.exits(0, "run peak.yaml --out out");
    project.exits(1, "compare peak.yaml --head capped.yaml --base-set 'expect[1]={never: web.ready == 0}' --out out");
    assert_contains(
        project.read("out/compare.md"),
        &["&lt;script&gt;", "| &lt;i&gt;a\\|b | ok | FAIL |", "| ok | absent |"],
    );
    let page = project.read("out/compare.html");
    assert!(page.contains("<svg") && !page.contains("<script") && !page.contains("<i>"));
    assert_eq!(
        project.json("out/compare.json")["plots"],
        json!(["plot-compare-web.png", "plot-compare-web.svg"])
    );
    assert!(project.path("out/plot-web.svg").exists());
}

#[test]
fn a_query_is_held_against_the_base() {
    let project = peak_project().with("new.yaml", chart().replace("sum(rps)", "max(rps)"));
    project.says(0, "compare peak.yaml --base new.yaml", &["is `sum(rps)`, and was `max(rps)`"]);
    assert!(
        !project.exits(0, "compare peak.yaml --base new.yaml --head new.yaml").contains("warning")
    );
}

/// The `compare.json` of `PEAK`, which goes from 2 to 4 at 75s, over this recording.
#[track_caller]
fn over(status: i32, recording: &str, flags: &str) -> Value {
    let project = peak_project().with("real.csv", recording);
    project.exits(status, &format!("compare peak.yaml --recorded real.csv --out out {flags}"));
    project.json("out/compare.json")
}

/// A row for each minute from this hour on the scenario's day.
fn samples(hour: u32, counts: &[u32]) -> String {
    let row = |(minute, count)| format!("2026-01-05 {hour:02}:{minute:02}:00,{count}\n");
    "time,replicas\n".to_owned() + &counts.iter().enumerate().map(row).collect::<String>()
}

#[test]
fn a_log_of_changes_gives_the_error_and_the_decision() {
    // Off by 2 for 30s, and by 1 for the last 120s.
    let log = "time,replicas\n0,2\n105,4\n480,5\n";
    let found = over(1, log, "");
    assert_near(&found["meanAbsoluteError"], 180.0 / 600.0);
    assert_near(&found["shareEqual"], 450.0 / 600.0);
    assert_eq!([&found["largestError"], &found["largestErrorTime"]], [2.0, 75.0]);
    let first = &found["firstDivergence"];
    assert_eq!([&first["time"], &first["simulated"], &first["recorded"]], [75.0, 4.0, 2.0]);
    assert_eq!(
        [&first["decisions"][0]["controller"], &first["decisions"][0]["reason"]],
        ["hpa", "metrics"]
    );

    let later = &over(1, log, "--slack 30s")["firstDivergence"];
    assert_eq!(later["time"], 480.0);
    assert_eq!(later["decisions"][1]["reason"], "tolerance");
    assert_eq!(over(0, log, "--slack 30s --tolerance 1")["firstDivergence"], Value::Null);
    assert_eq!(over(1, log, "--set warmup=2m")["from"], 120.0);
}

#[test]
fn samples_are_compared_where_they_were_taken() {
    let faithful = [2, 2, 4, 4, 4];
    for (hour, flags, alignment) in
        [(8, "", "start"), (9, "--timezone Europe/Paris", "start"), (9, "", "first-row")]
    {
        let found = over(0, &samples(hour, &faithful), flags);
        assert_eq!(found["alignedBy"], alignment);
        assert_eq!([&found["shareEqual"], &found["to"]], [1.0, 300.0]);
    }
    // A minute into the recording, the row of 08:02 is at 60s, which is 15s before the sync.
    let later = "--set start=2026-01-05T08:01:00Z";
    let strict = over(1, &samples(8, &faithful), &format!("{later} --slack 5s"));
    assert_eq!(strict["firstDivergence"]["time"], 60.0);
    assert_eq!(over(0, &samples(8, &faithful), later)["slack"], 60.0);
    over(0, &samples(8, &faithful), &format!("{later} --slack 15s"));
}

#[test]
fn a_gap_in_a_recording_is_named_and_left_out() {
    let whole = samples(8, &[2, 2, 4, 4, 4, 4, 4, 4, 4, 4]);
    let is_lost = |row: &&str| ["08:03", "08:04", "08:05"].iter().any(|time| row.contains(time));
    let lacking = String::from_iter(whole.split_inclusive('\n').filter(|row| !is_lost(row)));
    let changes = "time,replicas\n0,2\n75,4\n180,NaN\n360,4\n400,4\n";
    for recording in [&lacking, changes] {
        let found = over(0, recording, "");
        assert_eq!(found["gaps"], json!([{"from": 180.0, "to": 360.0}]));
        assert_contains(&found["notes"], &["no samples from 3m to 6m"]);
    }
    // The run has 4 from 75s on, and nothing says that the cluster still had 2.
    assert_eq!(over(0, "time,replicas\n0,2\n60,\n500,4\n", "")["meanAbsoluteError"], 0.0);
}

#[test]
fn empty_cells_at_either_end_of_a_recording_are_gaps() {
    let found = over(0, "time,replicas\n0,\n60,\n120,4\n180,4\n240,\n300,\n", "");
    assert_eq!(found["gaps"], json!([{"from": 0.0, "to": 120.0}, {"from": 240.0, "to": 600.0}]));
}

#[test]
fn a_pause_in_rows_that_all_differ_is_a_gap_or_is_warned_of() {
    let rising = "time,replicas\n0,2\n30,3\n60,4\n90,5\n240,10\n270,11\n300,12\n330,13\n";
    assert_eq!(over(1, rising, "")["gaps"], json!([{"from": 120.0, "to": 240.0}]));
    let stepping = "time,replicas\n0,2\n30,3\n60,4\n90,5\n240,6\n270,7\n300,8\n330,9\n";
    let project = peak_project().with("real.csv", stepping);
    project.says(1, "compare peak.yaml --recorded real.csv", &["`rows: samples`", "`gaps: hold`"]);
    let sampled = over(1, stepping, "--read 'rows: samples'");
    assert_eq!(sampled["gaps"], json!([{"from": 120.0, "to": 240.0}]));
    assert_eq!(over(1, stepping, "--read 'gaps: hold'")["gaps"], json!([]));
}

#[test]
fn no_heading_makes_a_rate_of_replicas() {
    let recording = "time,api (rpm)\n0,2\n75,4\n";
    assert_eq!(over(0, recording, "")["meanAbsoluteError"], 0.0);
}

#[test]
fn the_run_starts_from_the_recording_s_first_count() {
    let recording = samples(8, &[4; 5]);
    let found = over(0, &recording, "--slack 5s");
    assert_eq!([&found["startingCount"], &found["shareEqual"]], [4.0, 1.0]);
    let given = over(1, &recording, "--slack 5s --set workloads.web.replicas=2");
    assert_eq!(given["startingCount"], Value::Null);
    assert_eq!(over(0, &samples(8, &[2, 2, 4]), "")["startingCount"], Value::Null);
}

#[test]
fn a_recording_takes_the_keys_of_a_trace() {
    let rows =
        [(0, 2), (60, 2), (120, 4), (180, 4)].map(|(at, it)| format!("{at},a,{it}\n{at},b,1\n"));
    let recording = format!("time,zone,replicas\n{}", rows.concat());
    let project = peak_project().with("real.csv", recording);
    let command = "compare peak.yaml --recorded real.csv";
    project.says(2, command, &["`where: {zone: a}`", "--read 'KEY: VALUE'"]);
    project.exits(0, &format!("{command} --read 'where: {{zone: a}}'"));
    project.exits(0, &format!("{command} --read 'repeated: max' --read 'timeFormat: seconds'"));
    project.says(2, &format!("{command} --read repeated=max"), &["a key and its value"]);
    project.says(2, &format!("{command} --read 'repeat: max'"), &["did you mean `repeated`?"]);
}

#[test]
fn a_run_agrees_with_its_own_trajectories() {
    let project = peak_project().with("short.csv", samples(8, &[2, 2, 4]));
    project.exits(0, "run peak.yaml --out out");
    let own = "compare peak.yaml --recorded out/trajectories.csv --slack 0s";
    project.says(0, own, &["100%", "No divergence"]);
    project.says(
        1,
        &format!("{own} --manifests capped.yaml"),
        &["3 simulated, 4 recorded", "`maximum`"],
    );
    project.says(
        1,
        &format!("{own} --series web.ready --column web.desired --set workloads.web.startup=1m"),
        &["Diverges at"],
    );
    project.says(2, &format!("{own} --set workloads.api={{}}"), &["--series api.desired"]);
    project.says(
        2,
        "compare peak.yaml --recorded short.csv --series web.redy",
        &["did you mean `web.ready`?"],
    );
    project.says(
        2,
        "compare peak.yaml --recorded short.csv --set warmup=5m --set expect=null",
        &["no row from 5m"],
    );
}

#[test]
fn a_recording_of_any_rate_is_read_in_its_unit() {
    let serves = "workloads.web.serves={arrivals: load, serviceTime: 10ms}";
    for series in ["drops", "retries", "kills"] {
        let flags = format!("--series web.{series} --set '{serves}' --tolerance 10");
        over(0, "time,count per minute\n0,600\n300,600\n590,600\n", &flags);
    }
}
