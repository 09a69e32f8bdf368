//! Measures text and makes it fit, with an embedded font so that all machines lay it out alike.

use std::sync::LazyLock;

use ab_glyph::{Font as _, FontRef, GlyphId, OutlinedGlyph, point};

/// The most characters kept. It is more than fits anywhere, and bounds the work on a huge label.
const MAX_CHARS: usize = 1000;

/// The id of the box that a font draws for a character it lacks.
const MISSING: GlyphId = GlyphId(0);

static FACES: LazyLock<[FontRef<'static>; 2]> = LazyLock::new(|| {
    [dejavu::sans::regular(), dejavu::sans::bold()]
        .map(|bytes| FontRef::try_from_slice(bytes).expect("the embedded font is valid"))
});

/// DejaVu Sans at one size and weight.
#[derive(Clone, Copy)]
pub(super) struct Font {
    /// The em, in dots.
    pub(super) size: i32,
    pub(super) bold: bool,
}

impl Font {
    pub(super) const fn regular(size: i32) -> Self {
        Self { size, bold: false }
    }

    pub(super) const fn bold(size: i32) -> Self {
        Self { size, bold: true }
    }

    /// How far the baseline lies below the middle of a capital letter.
    pub(super) fn half_height(self) -> i32 {
        (self.size * 3 + 2) / 8
    }

    pub(super) fn width(self, text: &str) -> i32 {
        let end = self.set(text).last().map_or(0.0, |(_, _, end)| end);
        end.ceil() as i32
    }

    /// Makes `text` one printable line, cut with an ellipsis if it is wider than `room`.
    pub(super) fn fit(self, text: &str, room: i32) -> String {
        let text = one_line(text);
        if self.width(&text) <= room {
            return text;
        }
        let kept = self.prefix(&text, room - self.width("…"));
        format!("{}…", kept.trim_end())
    }

    /// Breaks `text` into printable lines, the last cut with an ellipsis if need be.
    pub(super) fn wrap(self, text: &str, room: i32, max_lines: usize) -> Vec<String> {
        let text = one_line(text);
        let mut rest = text.as_str();
        let mut lines = Vec::new();
        while lines.len() + 1 < max_lines && self.width(rest) > room {
            let fitting = self.prefix(rest, room);
            let line = fitting.rsplit_once(' ').map_or(fitting, |(words, _)| words);
            lines.push(line.to_owned());
            rest = rest[line.len()..].trim_start();
        }
        if !rest.is_empty() {
            lines.push(self.fit(rest, room));
        }
        lines
    }

    /// Wraps as [`Self::wrap`] does, but after dots too, and keeps the end, where paths differ.
    pub(super) fn wrap_path(self, text: &str, room: i32, max_lines: usize) -> Vec<String> {
        let text = one_line(text);
        let mut rest = text.as_str();
        let mut lines = Vec::new();
        while lines.len() + 1 < max_lines && self.width(rest) > room {
            let fitting = self.prefix(rest, room);
            let end = fitting.rfind([' ', '.', '/']).map_or(fitting.len(), |at| at + 1);
            lines.push(rest[..end].trim_end().to_owned());
            rest = rest[end..].trim_start();
        }
        let starts: Vec<_> = rest.char_indices().map(|(start, _)| start).collect();
        let from = |start: usize| format!("{}{}", if start > 0 { "…" } else { "" }, &rest[start..]);
        let first =
            starts.partition_point(|&start| self.width(rest).min(self.width(&from(start))) > room);
        lines.extend(starts.get(first).map(|&start| from(start)));
        lines
    }

    /// The shapes of `text`, with the start of its baseline at the origin.
    pub(super) fn outlines(self, text: &str) -> impl Iterator<Item = OutlinedGlyph> {
        let face = self.face();
        let scale = face.height_unscaled() * self.dots_per_unit();
        self.set(text).filter_map(move |(id, start, _)| {
            face.outline_glyph(id.with_scale_and_position(scale, point(start, 0.0)))
        })
    }

    fn prefix(self, text: &str, room: i32) -> &str {
        let mut chars = text.char_indices().zip(self.set(text));
        let overflow = chars.find(|&(_, (_, _, end))| end > room as f32);
        overflow.map_or(text, |((index, _), _)| &text[..index])
    }

    /// Each character's glyph, and where along the baseline it starts and ends.
    fn set(self, text: &str) -> impl Iterator<Item = (GlyphId, f32, f32)> {
        let face = self.face();
        let unit = self.dots_per_unit();
        let (mut previous, mut end) = (MISSING, 0.0);
        text.chars().map(move |character| {
            let id = face.glyph_id(character);
            let start = end + face.kern_unscaled(previous, id) * unit;
            // A browser finds a missing character in another font, often a full em wide.
            let advance = match id {
                MISSING => self.size as f32,
                _ => face.h_advance_unscaled(id) * unit,
            };
            (previous, end) = (id, start + advance);
            (id, start, end)
        })
    }

    fn face(self) -> &'static FontRef<'static> {
        &FACES[usize::from(self.bold)]
    }

    fn dots_per_unit(self) -> f32 {
        self.size as f32 / self.face().units_per_em().unwrap_or(2048.0)
    }
}

/// Turns what XML forbids into spaces, and collapses spaces as an SVG viewer will.
fn one_line(text: &str) -> String {
    let blank =
        |c: char| c.is_whitespace() || c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}');
    let text: String = text.chars().take(MAX_CHARS).collect();
    let words: Vec<_> = text.split(blank).filter(|word| !word.is_empty()).collect();
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    const FONT: Font = Font::regular(24);

    #[test]
    fn text_that_fits_is_kept() {
        assert_eq!(FONT.fit("ready", FONT.width("ready")), "ready");
    }

    #[test]
    fn long_text_is_cut_to_its_room() {
        for text in ["wide ".repeat(100_000), "漢".repeat(50)] {
            let cut = FONT.fit(&text, 300);
            assert!(cut.ends_with('…'), "{cut}");
            assert!((260..=300).contains(&FONT.width(&cut)), "{cut}");
        }
    }

    #[test]
    fn control_characters_become_single_spaces() {
        assert_eq!(FONT.fit("\0a\r\n\tb\u{1b}c\u{FFFF}", 500), "a b c");
    }

    #[test]
    fn lines_break_between_words_and_the_last_is_cut() {
        let room = FONT.width("one two th");
        assert_eq!(FONT.wrap("one two three", room, 2), ["one two", "three"]);
        assert_eq!(FONT.wrap("one two three four five", room, 2), ["one two", "three fo…"]);
        assert!(FONT.wrap(" ", room, 2).is_empty());
    }

    #[test]
    fn a_path_breaks_after_a_dot_and_keeps_its_end() {
        assert_eq!(FONT.wrap_path("00.00.00", FONT.width("00.00.0"), 2), ["00.00.", "00"]);
        assert_eq!(FONT.wrap_path("0.0000123", FONT.width("…123"), 2), ["0.", "…123"]);
    }

    #[test]
    fn a_word_longer_than_a_line_is_broken() {
        assert_eq!(FONT.wrap("000000", FONT.width("0000"), 2), ["0000", "00"]);
    }
}
