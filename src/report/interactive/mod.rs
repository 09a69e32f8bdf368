//! A run's HTML page: static plots, then the data and the script that make them interactive.

mod data;
mod marks;
mod thinning;

use super::view::View;
use super::{Plot, page};
use crate::analysis::Record;
use crate::base::limits;

const SCRIPT: &str =
    concat!(include_str!("../templates/drawing.js"), "\n", include_str!("../templates/report.js"));
/// The bytes that the data gets even if tables and warnings have filled the page.
const LEAST_ROOM: usize = 200_000;

pub(super) fn page(record: &Record, plots: &[Plot], view: &View) -> String {
    let mut page = page::html_with_script(include_str!("../templates/report.html"), view, SCRIPT);
    let room = limits::PAGE_BYTES.saturating_sub(page.len()).max(LEAST_ROOM);
    let data = data::json_within(record, plots, room);
    let script = page.rfind("<script>").expect("the page has a script");
    page.insert_str(
        script,
        &format!("<script type=\"application/json\" id=\"data\">{data}</script>\n"),
    );
    page
}
