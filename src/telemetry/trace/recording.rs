//! One series of a file on its own clock, to compare a run with.

use std::path::Path;

use jiff::Timestamp;

use super::options::{Options, RowKind};
use super::samples::Samples;
use super::{Doubt, Files};
use crate::diagnostic::Result;
use crate::document::Field;

/// The keys of a trace that mean something for a recording too.
const RECORDING_KEYS: [&str; 12] = [
    "rows",
    "gaps",
    "column",
    "where",
    "repeated",
    "counter",
    "per",
    "unit",
    "timezone",
    "timeColumn",
    "timeFormat",
    "decimal",
];

/// One series of a file, on the file's own clock.
#[derive(Debug)]
pub(crate) struct Recording {
    /// The rows, in strictly rising time order. At least one has a value.
    pub(crate) points: Vec<(Timestamp, Option<f64>)>,
    /// Whether the file has dates. Elapsed times are given as from the Unix epoch.
    pub(crate) has_dates: bool,
    /// Whether the rows are samples or a log of changes, if a key says so.
    pub(crate) are_samples: Option<bool>,
    pub(crate) doubts: Vec<Doubt>,
}

/// What a recording is compared with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quantity {
    /// A count such as replicas, which no heading makes a rate or a multiple.
    Level,
    Load,
}

/// Reads samples, such as replica counts. `keys` is a map of a trace's keys.
pub(crate) fn read_recording(path: &Path, keys: &Field, quantity: Quantity) -> Result<Recording> {
    keys.only(&RECORDING_KEYS)?;
    let sampled = keys.choice_at("rows", &[("samples", true)])?;
    let are_samples = keys.choice_at("gaps", &[("hold", false)])?.or(sampled);
    let given = Options::read(keys)?;
    // Counts of replicas often only rise.
    let counter = given.counter.or(Some(false));
    let unit = given.unit.clone().or((quantity == Quantity::Level).then(String::new));
    let options = Options { rows: Some(RowKind::Samples), counter, unit, ..given };
    let rows = Files::default().rows(path, &options)?;
    let samples = Samples::of(&rows, &options)?;
    let mut doubts = [rows.column.doubts, samples.doubts].concat();
    // A recording has no `scale`, so its key for a multiple is `unit`.
    for doubt in doubts.iter_mut().filter(|doubt| doubt.is_settled_by_scale) {
        doubt.fix = "give its unit, as with `unit: thousands` or `unit: MiB`, or add `unit: none`"
            .to_owned();
    }
    Ok(Recording {
        points: samples.rows.iter().map(|row| (row.time, row.value)).collect(),
        has_dates: rows.has_dates,
        are_samples,
        doubts,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::yaml::Node;

    fn recording(content: &str, key: &str, value: &str) -> (Vec<(i64, Option<f64>)>, bool) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        let keys = Node::map([(key, Node::plain(value))]);
        let Recording { points, has_dates, .. } =
            read_recording(file.path(), &Field::root(&keys), Quantity::Level).unwrap();
        (points.iter().map(|(time, value)| (time.as_millisecond(), *value)).collect(), has_dates)
    }

    #[test]
    fn a_recording_keeps_its_clock_and_its_gaps() {
        let csv = "time,pods\n1970-01-01 01:02,4\n1970-01-01 01:01,\n1970-01-01 01:00,3\n";
        let points = vec![(0, Some(3.0)), (60_000, None), (120_000, Some(4.0))];
        assert_eq!(recording(csv, "timezone", "+01:00"), (points, true));
    }

    #[test]
    fn a_run_s_own_trajectories_are_a_recording() {
        let csv = "time,series,value\n0,web.ready,1\n0,web.desired,2\n40000.25,web.ready,2\n";
        let points = vec![(0, Some(1.0)), (40_000_250, Some(2.0))];
        assert_eq!(recording(csv, "column", "web.ready"), (points, false));
    }
}
