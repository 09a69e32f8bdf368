//! JSON and CSV, as every command writes them.

use serde::Serialize;

pub(crate) fn pretty_json(document: &impl Serialize) -> String {
    serde_json::to_string_pretty(document).expect("a document is plain data") + "\n"
}

/// The rows as CSV. Every row must have as many cells as the first.
pub(crate) fn csv_text(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    const IN_MEMORY: &str = "writing to memory does not fail";
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer.write_record(row).expect(IN_MEMORY);
    }
    String::from_utf8(writer.into_inner().expect(IN_MEMORY)).expect("every cell is text")
}

/// Quotes a cell where CSV needs it, for a row that is written without [`csv_text`].
pub(super) fn quoted(cell: String) -> String {
    if cell.contains([',', '"', '\n', '\r']) {
        format!("\"{}\"", cell.replace('"', "\"\""))
    } else {
        cell
    }
}

/// Escapes a cell that starts like a formula, which a spreadsheet would otherwise run.
pub(crate) fn as_text_cell(text: String) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}") } else { text }
}
