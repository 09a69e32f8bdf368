//! The parts of JSON that the YAML parser does not take.

use serde::de::IgnoredAny;

/// Respells JSON as YAML that means the same. Any other text stays as it is.
///
/// Python writes an emoji as a pair of surrogates, Go leaves some control characters bare, and
/// `jq` prints values one after another. Lines keep their numbers unless two values share one.
pub(crate) fn json_as_yaml(text: String) -> String {
    respelt(&text).unwrap_or(text)
}

fn respelt(json: &str) -> Option<String> {
    let mut values = serde_json::Deserializer::from_str(json).into_iter::<IgnoredAny>();
    let (mut yaml, mut start) = (String::new(), 0);
    while let Some(value) = values.next() {
        value.ok()?;
        let padded = &json[start..values.byte_offset()];
        let value = Some(padded.trim_start()).filter(|value| value.starts_with(['{', '[']))?;
        let line_ends = padded[..padded.len() - value.len()].matches('\n').count();
        if start == 0 {
            yaml += &"\n".repeat(line_ends);
        } else {
            yaml += &("\n".repeat(line_ends.max(1)) + "--- ");
        }
        push_escaped(value, &mut yaml);
        start = values.byte_offset();
    }
    Some(yaml)
}

fn push_escaped(value: &str, yaml: &mut String) {
    const PAIR: usize = r"\ud83d\ude00".len();
    let escape = |c: char| format!("\\U{:08x}", u32::from(c));
    let mut rest = value;
    while let Some(first) = rest.chars().next() {
        let pair = rest.get(..PAIR).filter(|pair| pair.starts_with("\\u"));
        let joined = pair.and_then(|pair| serde_json::from_str(&format!("\"{pair}\"")).ok());
        let mut length = first.len_utf8();
        match (joined, first) {
            (Some(joined), _) => {
                yaml.push_str(&escape(joined));
                length = PAIR;
            }
            // The escaped character may be a backslash, which starts nothing.
            (None, '\\') => {
                length = 2;
                yaml.push_str(&rest[..length]);
            }
            (None, '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}') => {
                yaml.push_str(&escape(first));
            }
            (None, _) => yaml.push(first),
        }
        rest = &rest[length..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_yaml_lacks_is_respelt() {
        for (json, yaml) in [
            (r#"["\ud83d\ude00 \u00e9\u00e9"]"#, r#"["\U0001f600 \u00e9\u00e9"]"#),
            (r#"["\\ud83d\\ude00"]"#, r#"["\\ud83d\\ude00"]"#),
            ("[\"\u{85}\"]", r#"["\U00000085"]"#),
            ("\n{}\n\n{} []\n", "\n{}\n\n--- {}\n--- []"),
            (r#"a: '\ud83d\ude00'"#, r#"a: '\ud83d\ude00'"#),
        ] {
            assert_eq!(json_as_yaml(json.to_owned()), yaml);
        }
    }
}
