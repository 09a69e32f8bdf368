//! A trace's file, parsed once for all the series that are taken from it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::options::Options;
use super::pick::Picker;
use super::reply::{self, Reply};
use super::requests::RequestLog;
use super::rows::Rows;
use super::{records, refusal, table};
use crate::base::limits;
use crate::diagnostic::{Error, Result, Text};
use crate::document::files;

/// The text that may stay parsed while another file is opened.
const BYTES_KEPT: usize = 64 << 20;

/// The files that have been parsed. They take far more memory than their signals, so they are kept
/// only while a scenario's signals are read.
#[derive(Default)]
pub(crate) struct Files {
    /// Each file by its path and its `timeColumn`, which decides where its table is.
    parsed: BTreeMap<(PathBuf, Option<String>), File>,
    bytes: usize,
}

enum File {
    Sheet(Box<Picker>),
    Reply(Reply),
}

impl Files {
    pub(super) fn rows(&mut self, path: &Path, options: &Options) -> Result<Rows> {
        let key = (path.to_owned(), options.time_column.clone());
        if !self.parsed.contains_key(&key) {
            if self.bytes > BYTES_KEPT {
                *self = Self::default();
            }
            let (file, bytes) = parse(path, key.1.as_deref())?;
            self.bytes += bytes;
            self.parsed.insert(key.clone(), file);
        }
        let column = match &self.parsed[&key] {
            File::Sheet(picker) => picker.column(options)?,
            File::Reply(reply) => reply.column(options)?,
        };
        Rows::of(column, options)
    }
}

pub(super) fn request_log(path: &Path, options: Options) -> Result<RequestLog> {
    let (File::Sheet(picker), _) = parse(path, options.time_column.as_deref())? else {
        let problem = format!("{} holds samples, and not single requests", path.display());
        return Err(Error::new(problem, "replay it as a signal, and name that in `arrivals`"));
    };
    let options = Options { column: options.column.or_else(|| picker.service_times()), ..options };
    RequestLog::of(picker.column(&options)?, options.column.is_some(), &options)
}

/// The file, and the length of its text.
fn parse(path: &Path, time_column: Option<&str>) -> Result<(File, usize)> {
    let fix = "export a shorter stretch, or counts in place of single requests";
    let content = files::read_text_up_to(path, limits::TRACE_BYTES, fix)?;
    let name = path.display().to_string();
    // A workbook or an archive would fill the message with rubbish.
    if content.starts_with("PK\u{3}\u{4}") || content.contains('\0') {
        return Err(Error::new(format!("{name} is not text"), "unpack it, or save it as CSV"));
    }
    let text = Text::file(name.clone(), name, content);
    let of_sheet = |sheet| File::Sheet(Box::new(Picker::new(sheet)));
    let file = match text.content().trim_start() {
        "" => return Err(refusal(&text, 0, "the file is empty", "export it again")),
        content if records::are_lines(content) => of_sheet(records::of_lines(&text, time_column)?),
        content if reply::is_json(content) => match reply::parse(&text)? {
            root if records::is_list(&root) => {
                of_sheet(records::of_list(&text, &root, time_column)?)
            }
            root => match records::of_one(&text, &root, time_column) {
                Some(sheet) => of_sheet(sheet),
                None => File::Reply(Reply::of(&text, &root)?),
            },
        },
        _ => of_sheet(table::read(&text, time_column)?),
    };
    Ok((file, text.content().len()))
}
