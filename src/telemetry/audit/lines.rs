//! A log's bytes as lines of text, one at a time, whether or not the log is compressed.

use std::io::{self, BufRead, BufReader, Read};

use flate2::read::MultiGzDecoder;

use crate::base::limits;
use crate::document::text;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const BUFFER_BYTES: usize = 64 << 10;

pub(super) enum Line<'a> {
    /// The trimmed line, which may be empty.
    Text(&'a str),
    TooLong,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum End {
    Whole,
    /// The archive is cut off or damaged, and every line before that point was given.
    BrokenArchive,
}

pub(super) fn for_each(mut source: impl Read, visit: impl FnMut(Line)) -> io::Result<End> {
    // A pipe cannot be rewound, so the first bytes are put back in front.
    let mut head = Vec::new();
    source.by_ref().take(2).read_to_end(&mut head)?;
    let bytes = head.as_slice().chain(source);
    if head != GZIP_MAGIC {
        return split(bytes, visit).map(|()| End::Whole);
    }
    match split(MultiGzDecoder::new(bytes), visit) {
        Ok(()) => Ok(End::Whole),
        // The decoder's own errors, unlike those of the file beneath it, have no code.
        Err(error) if error.raw_os_error().is_none() => Ok(End::BrokenArchive),
        Err(error) => Err(error),
    }
}

fn split(bytes: impl Read, mut visit: impl FnMut(Line)) -> io::Result<()> {
    // Joined files keep their byte order marks, and a log rotated by truncation starts with NULs.
    let is_padding = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\0' | '\u{1a}');
    let mut text = BufReader::with_capacity(BUFFER_BYTES, text::stream(bytes));
    let mut line = Vec::new();
    loop {
        line.clear();
        let length =
            text.by_ref().take(limits::AUDIT_LINE_BYTES + 1).read_until(b'\n', &mut line)?;
        if length == 0 {
            return Ok(());
        }
        if length as u64 > limits::AUDIT_LINE_BYTES && !line.ends_with(b"\n") {
            visit(Line::TooLong);
            text.skip_until(b'\n')?;
        } else {
            visit(Line::Text(String::from_utf8_lossy(&line).trim_matches(is_padding)));
        }
    }
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::read::GzEncoder;

    use super::*;

    fn lines(source: impl Read) -> (String, End) {
        let mut lines = Vec::new();
        let end = for_each(source, |line| match line {
            Line::Text(text) => lines.push(text.to_owned()),
            Line::TooLong => lines.push("too long".to_owned()),
        });
        (lines.join("|"), end.unwrap())
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut packed = Vec::new();
        GzEncoder::new(bytes, Compression::none()).read_to_end(&mut packed).unwrap();
        packed
    }

    fn utf16(to_bytes: fn(u16) -> [u8; 2], text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(to_bytes).collect()
    }

    #[test]
    fn every_packing_and_encoding_reads_alike() {
        for bytes in [
            "a\né".into(),
            "\u{feff}a\r\n\u{feff}é\r\n".into(),
            utf16(u16::to_le_bytes, "\u{feff}a\r\né\r\n"),
            utf16(u16::to_be_bytes, "\u{feff}a\né\n"),
            [gzip(b"a\n"), gzip("é\n".as_bytes())].concat(),
            gzip(&utf16(u16::to_le_bytes, "\u{feff}a\r\né\r\n")),
        ] {
            assert_eq!(lines(&bytes[..]), ("a|é".to_owned(), End::Whole), "{bytes:?}");
        }
    }

    #[test]
    fn a_cut_off_archive_gives_its_whole_lines() {
        let packed = gzip(b"first\nsecond\nthe third, which is cut off\n");
        let cut = &packed[..packed.len() - 20];
        assert_eq!(lines(cut), ("first|second".to_owned(), End::BrokenArchive));
    }

    #[test]
    fn a_line_past_the_limit_costs_only_itself() {
        let long = io::repeat(b'x').take(limits::AUDIT_LINE_BYTES + 1);
        assert_eq!(lines(b"a\n".chain(long).chain(&b"\nb\n"[..])).0, "a|too long|b");
    }
}
