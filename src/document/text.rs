//! The one place where bytes become text.

use std::io::Read;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::diagnostic::{Error, Result};

/// The top-level domain that makes the detector expect Windows-1252.
const WESTERN: &[u8] = b"us";

/// Decodes a whole file, and makes each of its line ends `\n`.
pub(super) fn decode(bytes: &[u8], path: &Path) -> Result<String> {
    // The detector is made for prose, and takes a table with `µs` in it for Chinese. So it is shown
    // only the first byte that is not UTF-8.
    let first = Encoding::utf8_valid_up_to(bytes);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes.get(first..=first).unwrap_or_default(), true);
    let (text, ..) = detector.guess(Some(WESTERN), Utf8Detection::Allow).decode(bytes);
    if has_early_nul(&text) {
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
    use encoding_rs::WINDOWS_1252;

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
    fn every_character_of_windows_1252_reads() {
        // Windows-1252 leaves five bytes unassigned.
        for byte in (0x80..=0xff).filter(|byte| ![0x81, 0x8d, 0x8f, 0x90, 0x9d].contains(byte)) {
            let bytes = [b"0;5 ", &[byte][..], b";\xb5s\xa0\x80\n"].concat().repeat(300);
            assert_eq!(read(&bytes).unwrap(), WINDOWS_1252.decode(&bytes).0, "{byte:x}");
        }
    }

    #[test]
    fn utf16_without_a_byte_order_mark_is_refused() {
        for bytes in [utf16(u16::to_le_bytes, "a: é"), utf16(u16::to_be_bytes, "a: b")] {
            assert!(read(&bytes).unwrap_err().contains("save it as UTF-8"), "{bytes:?}");
        }
    }
}
