//! A real Prometheus on 127.0.0.1, back-filled with the samples that a test gives it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::process::{Child, Command, Stdio};

use crate::harness::{Output, Project};

/// 2026-07-15T14:00:00Z, from which the tests count seconds.
pub(super) const EPOCH: f64 = 1_784_124_000.0;

/// The samples of each series, in time order.
#[derive(Default)]
pub(super) struct Samples(pub(super) BTreeMap<String, Vec<(f64, f64)>>);

impl Samples {
    /// Scrapes a series at the start of `during`, and then `every` so many seconds.
    pub(super) fn scrape(
        &mut self,
        series: &str,
        during: Range<f64>,
        every: f64,
        value: impl Fn(f64) -> f64,
    ) {
        let times = (0..).map(|count| during.start + every * f64::from(count));
        let samples = times.take_while(|time| *time < during.end).map(|time| (time, value(time)));
        self.0.entry(series.to_owned()).or_default().extend(samples);
    }

    /// Loses the scrapes of the series whose names start with `prefix`.
    pub(super) fn lose(&mut self, prefix: &str, during: Range<f64>) {
        for (_, samples) in self.0.iter_mut().filter(|(series, _)| series.starts_with(prefix)) {
            samples.retain(|(time, _)| !during.contains(time));
        }
    }

    pub(super) fn without(mut self, prefix: &str) -> Self {
        self.0.retain(|series, _| !series.starts_with(prefix));
        self
    }

    fn open_metrics(&self) -> String {
        let mut text = String::new();
        for (series, samples) in &self.0 {
            for (time, value) in samples {
                writeln!(text, "{series} {value} {:.3}", EPOCH + time).unwrap();
            }
        }
        text + "# EOF\n"
    }
}

pub(super) struct Server {
    pub(super) url: String,
    process: Child,
    _data: Project,
}

impl Server {
    pub(super) fn with(samples: &Samples) -> Self {
        Self::start(Project::new(), samples, &[])
    }

    /// `flags` may name the files of `data`.
    pub(super) fn start(data: Project, samples: &Samples, flags: &[&str]) -> Self {
        data.write("samples.txt", samples.open_metrics());
        data.write("prometheus.yml", "");
        let mut fill = Command::new("promtool");
        fill.args([
            "tsdb",
            "create-blocks-from",
            "openmetrics",
            "--max-block-duration=200h",
            "samples.txt",
            "data",
        ]);
        Output::from(fill.current_dir(data.path("")).output().unwrap()).exits(0);
        let mut process = Command::new("prometheus")
            .args([
                "--config.file=prometheus.yml",
                "--storage.tsdb.path=data",
                "--storage.tsdb.retention.time=100y",
            ])
            .arg("--web.listen-address=127.0.0.1:0")
            .args(flags)
            .current_dir(data.path(""))
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap()).lines().map(Result::unwrap);
        let (mut port, mut is_ready) = (None, false);
        while port.is_none() || !is_ready {
            let line = log.next().expect("Prometheus starts");
            is_ready |= line.contains("Server is ready");
            let address =
                line.split_once("address=127.0.0.1:").filter(|_| line.contains("Listening on"));
            port =
                port.or(address.and_then(|(_, rest)| rest.split(' ').next()?.parse::<u16>().ok()));
        }
        // A full pipe would stop the server.
        std::thread::spawn(move || log.count());
        Self { url: format!("http://127.0.0.1:{}", port.unwrap()), process, _data: data }
    }

    /// The command that imports `k8s.yaml` into `out`, for this many seconds from the epoch.
    pub(super) fn import(&self, seconds: f64, flags: &str) -> String {
        format!(
            "import k8s.yaml --prometheus {} --from {EPOCH} --to {} --out out {flags}",
            self.url,
            EPOCH + seconds
        )
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
