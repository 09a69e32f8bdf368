//! `trajectories.csv`.

use std::fmt::Write;

use crate::analysis::Record;

pub(super) fn csv(record: &Record) -> Vec<u8> {
    let series: Vec<_> =
        record.series().into_iter().map(|(name, series)| (as_text_cell(name), series)).collect();
    let mut rows: Vec<_> = series
        .iter()
        .flat_map(|(name, series)| series.points().iter().map(move |point| (point, name)))
        .collect();
    rows.sort_by_key(|((time, _), _)| *time);

    const IN_MEMORY: &str = "writing to memory does not fail";
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(["time", "series", "value"]).expect(IN_MEMORY);
    let (mut time_cell, mut value_cell) = (String::new(), String::new());
    for ((time, value), name) in rows {
        for (cell, number) in [(&mut time_cell, time.seconds()), (&mut value_cell, *value)] {
            cell.clear();
            write!(cell, "{number}").expect(IN_MEMORY);
        }
        writer.write_record([&time_cell, name, &value_cell]).expect(IN_MEMORY);
    }
    writer.into_inner().expect(IN_MEMORY)
}

/// A spreadsheet would run a cell that starts like a formula.
pub(super) fn as_text_cell(text: String) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}") } else { text }
}
