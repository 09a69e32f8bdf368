//! The one place where bytes become text.

use std::io::Read;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::diagnostic::{Error, Result};

/// The detector is made for prose. Given more of a table, it takes `µs` for Chinese, and is slow.
const SAMPLE_BYTES: usize = 4;
/// The top-level domain that makes the detector expect Windows-1252.
const WESTERN: &[u8] = b"us";

/// Decodes a whole file, and makes each of its line ends `\n`.
pub(super) fn decode(bytes: &[u8], path: &Path) -> Result<String> {
    let rest = &bytes[Encoding::utf8_valid_up_to(bytes)..];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&rest[..rest.len().min(SAMPLE_BYTES)], rest.len() <= SAMPLE_BYTES);
    let (text, encoding, _) = detector.guess(Some(WESTERN), Utf8Detection::Allow).decode(bytes);
    // Any other guess may be wrong. A binary file is left to its parser, which has a better fix.
    let is_supported = [UTF_8, UTF_16LE, UTF_16BE, WINDOWS_1252].contains(&encoding);
    if has_early_nul(&text) || !(is_supported || text.contains('\0')) {
        return Err(unknown_encoding(path));
    }
    // Files that were joined keep their byte order marks, and DOS ends a file with Ctrl-Z.
    let mut text = text.into_owned();
    text.truncate(text.trim_end_matches('\u{1a}').len());
    for (old, new) in [("\u{feff}", ""), ("\r\n", "\n"), ("\r", "\n")] {
        if text.contains(old) {
            text = text.replace(old, new);
        }
    }
    Ok(text)
}

/// Streams UTF-16, which Windows PowerShell's `>` writes, as UTF-8. Other bytes pass unchanged.
pub(crate) fn stream(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).build(bytes)
}

/// Whether text starts as undecoded UTF-16 does, which calls for [`unknown_encoding`].
pub(crate) fn has_early_nul(text: &str) -> bool {
    text.bytes().take(2).filter(|&byte| byte == 0).count() == 1
}

pub(crate) fn unknown_encoding(path: &Path) -> Error {
    let problem = format!("cannot tell the text encoding of {}", path.display());
    Error::new(problem, "save it as UTF-8, or as UTF-16 with a byte order mark")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<String, String> {
        decode(bytes, Path::new("file")).map_err(|error| error.to_string())
    }

    fn utf16(to_bytes: fn(u16) -> [u8; 2], text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(to_bytes).collect()
    }

    #[test]
    fn every_usual_encoding_reads_alike() {
        for bytes in [
            b"a: \xc3\xa9\n".to_vec(),
            b"\xef\xbb\xbfa: \xc3\xa9\r\n".to_vec(),
            b"a: \xe9\r\x1a".to_vec(),
            utf16(u16::to_le_bytes, "\u{feff}a: é\r\n"),
            utf16(u16::to_be_bytes, "\u{feff}a: é\n"),
        ] {
            assert_eq!(read(&bytes).unwrap(), "a: é\n", "{bytes:?}");
        }
    }

    #[test]
    fn windows_1252_reads_in_short_and_long_tables() {
        for cell in ["é", "requêtes", "Größe", "5 µs", "5 €", "£5", "21 °C", "1\u{a0}250"]
        {
            for text in [cell.to_owned(), format!("0;{cell}\n").repeat(300)] {
                assert_eq!(read(&WINDOWS_1252.encode(&text).0).unwrap(), text);
            }
        }
    }

    #[test]
    fn what_would_be_misread_is_refused() {
        let chinese = encoding_rs::GBK.encode("# 这是订单队列\n").0.into_owned();
        for bytes in [utf16(u16::to_le_bytes, "a: é"), utf16(u16::to_be_bytes, "a: b"), chinese] {
            assert!(read(&bytes).unwrap_err().contains("save it as UTF-8"), "{bytes:?}");
        }
    }
}
