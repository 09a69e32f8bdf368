//! A run's HTML page: static plots, then the data and the script that make them interactive.

mod data;
mod marks;
mod thinning;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::view::View;
use super::{Plot, page};
use crate::analysis::Record;
use crate::base::limits;

const SCRIPT: &str = include_str!("../templates/report.js");
/// The bytes that the data gets even if tables and warnings have filled the page.
const LEAST_ROOM: usize = 200_000;

#[derive(Serialize)]
struct Page<'a> {
    #[serde(flatten)]
    view: &'a View<'a>,
    /// The script's hash, for a content security policy that lets no other script run.
    script_hash: String,
}

pub(super) fn page(record: &Record, plots: &[Plot], view: &View) -> String {
    let script_hash = BASE64_STANDARD.encode(Sha256::digest(SCRIPT));
    let mut page =
        page::html(include_str!("../templates/report.html"), &Page { view, script_hash });
    let room = limits::PAGE_BYTES.saturating_sub(page.len() + SCRIPT.len()).max(LEAST_ROOM);
    let data = data::json_within(record, plots, room);
    let end = page.rfind("</body>").expect("the template has a body");
    page.insert_str(
        end,
        &format!("<script type=\"application/json\" id=\"data\">{data}</script>\n<script>{SCRIPT}</script>\n"),
    );
    page
}
