//! A small project on disk, for the commands that gate on it.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

/// The sync at 75s takes 2 pods to 4, so the cost is 2 × 75 + 4 × 525 = 2250 pod-seconds.
pub(crate) const PEAK: &str = "\
duration: 10m
manifests: [web.yaml]
signals: {load: {steps: {0s: 20, 70s: 40}}}
sources: {prometheus: {reads: load, feeds: [web]}}
workloads: {web: {pricePerHour: 3600}}
expect:
  - {always: web.desired >= 4, from: 2m, name: keeps up}
";
pub(crate) const DEPLOYMENT: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  template: {spec: {containers: [{name: app, resources: {requests: {cpu: 500m}}}]}}
";
pub(crate) const SCALED_OBJECT: &str = "\
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: web}
spec:
  scaleTargetRef: {name: web}
  minReplicaCount: 2
  maxReplicaCount: 10
  triggers:
    - {type: prometheus, metadata: {serverAddress: 'http://prometheus', query: sum(rps), threshold: '10'}}
";

pub(crate) fn chart() -> String {
    format!("{DEPLOYMENT}---\n{SCALED_OBJECT}")
}

/// With at most 3 pods, `PEAK` fails, and costs 2 × 75 + 3 × 525 = 1725.
pub(crate) fn capped_chart() -> String {
    chart().replace("maxReplicaCount: 10", "maxReplicaCount: 3")
}

pub(crate) struct Shop(TempDir);

impl Shop {
    /// It holds `peak.yaml`, `web.yaml` and `capped.yaml`, unless `files` replace them.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let shop = Self(tempfile::tempdir().unwrap());
        let usual = [("peak.yaml", PEAK), ("web.yaml", &chart()), ("capped.yaml", &capped_chart())];
        usual.iter().chain(files).for_each(|(name, content)| shop.write(name, content));
        shop
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn write(&self, name: &str, content: &str) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    #[track_caller]
    pub(crate) fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Runs the binary with these arguments, which may end in `< FILE`, and returns all that it said.
    #[track_caller]
    pub(crate) fn exits(&self, status: i32, line: &str) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_dryscale"));
        let (arguments, input) = line.split_once(" < ").map_or((line, None), |(a, b)| (a, Some(b)));
        if let Some(name) = input {
            command.stdin(File::open(self.path().join(name)).unwrap());
        }
        let output = command
            .current_dir(self.path())
            .args(shlex::split(arguments).unwrap())
            .output()
            .unwrap();
        let said = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}:\n{said}");
        said
    }

    #[track_caller]
    pub(crate) fn says(&self, status: i32, line: &str, words: &[&str]) {
        assert_holds(&self.exits(status, line), words);
    }
}

#[track_caller]
pub(crate) fn assert_holds(text: &str, words: &[&str]) {
    for part in words {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
