//! Pages in Markdown and HTML, from a template and a view. Users' text is escaped in both.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Serde, Value};
use minijinja::{Environment, HtmlEscape};
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::diagnostic::printable;

/// The templates that any other may include or import.
const SHARED: [(&str, &str); 6] = [
    ("report.css", include_str!("templates/report.css")),
    ("style.html", include_str!("templates/style.html")),
    ("parts.html", include_str!("templates/parts.html")),
    ("parts.md", include_str!("templates/parts.md")),
    ("patch.html", include_str!("templates/patch.html")),
    ("patch.md", include_str!("templates/patch.md")),
];

const COPY_SCRIPT: &str = include_str!("templates/copy.js");

pub(crate) fn markdown(template: &str, view: &impl Serialize) -> String {
    let mut environment = environment();
    environment.add_filter("text", |text: &str| markdown_text(text));
    // Inside a code span only a pipe is still special, in a table.
    environment.add_filter("prose", |text: &str| {
        with_code(text, markdown_text, |code| format!("`{}`", printable(code).replace('|', "\\|")))
    });
    render(&environment, "page.md", template, view)
}

pub(crate) fn html(template: &str, view: &impl Serialize) -> String {
    html_with_script(template, view, "")
}

/// Renders an HTML page, whose one script is its own and that of the copy buttons, if it has any.
pub(super) fn html_with_script(template: &str, view: &impl Serialize, own: &str) -> String {
    let script = [own, COPY_SCRIPT].concat();
    let escaped = |text: &str| HtmlEscape(&printable(text)).to_string();
    let mut environment = environment();
    environment.add_filter("prose", move |text: &str| {
        let code = |code: &str| format!("<code>{}</code>", escaped(code));
        Value::from_safe_string(with_code(text, escaped, code))
    });
    // The content security policy lets no other script run.
    environment.add_global("script_hash", BASE64_STANDARD.encode(Sha256::digest(&script)));
    // The name `page.html` makes the template escape all that it prints.
    let page = render(&environment, "page.html", template, view);
    let mut page = page.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}");
    if !own.is_empty() || page.contains("<div class=\"copyable\">") {
        let end = page.rfind("</body>").expect("the template has a body");
        page.insert_str(end, &format!("<script>{script}</script>\n"));
    }
    page
}

fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true)
        .build();
    environment.set_syntax(syntax.expect("the delimiters are the default ones"));
    for (name, template) in SHARED {
        environment.add_template(name, template).expect("the shared templates are well formed");
    }
    environment
}

fn render(environment: &Environment, name: &str, template: &str, view: &impl Serialize) -> String {
    environment.render_named_str(name, template, Serde(view)).expect("the templates fit the view")
}

/// Marks up a sentence in which backticks enclose names.
fn with_code(
    sentence: &str,
    text: impl Fn(&str) -> String,
    code: impl Fn(&str) -> String,
) -> String {
    // A user's own backtick, or an empty name, would unbalance the rest.
    if sentence.matches('`').count() % 2 == 1 || sentence.contains("``") {
        return text(sentence);
    }
    let parts = sentence.split('`').enumerate();
    parts.map(|(index, part)| if index % 2 == 0 { text(part) } else { code(part) }).collect()
}

fn markdown_text(text: &str) -> String {
    let text = printable(text);
    let mut escaped = String::new();
    // These start a list or an underline only at the start of a line.
    let marker = text
        .find(|c: char| !c.is_ascii_digit() && c != ' ')
        .filter(|at| text[*at..].starts_with(['-', '+', '=']) || text[*at..].starts_with(". "));
    for (at, character) in text.char_indices() {
        match character {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            _ if "\\`*_[]|#~$".contains(character)
                || (Some(at) == marker && text.len() > at + 1) =>
            {
                escaped.extend(['\\', character])
            }
            _ => escaped.push(character),
        }
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        // GitHub looks for these once escapes are gone, so only an element can part them.
        if joins_a_link(before, character, after) {
            escaped.push_str("<!-- -->");
        }
    }
    escaped
}

/// Whether GitHub would make a link, a mention or an emoji of the text around `character`.
fn joins_a_link(before: &str, character: char, after: &str) -> bool {
    let follows = |word: &str| {
        let start = before.len().saturating_sub(word.len());
        before.as_bytes()[start..].eq_ignore_ascii_case(word.as_bytes())
    };
    let next_word = |others: &str| {
        let end = after.find(|c: char| !c.is_ascii_alphanumeric() && !others.contains(c));
        after.split_at(end.unwrap_or(after.len()))
    };
    let starts_number = after.starts_with(|c: char| c.is_ascii_digit());
    match character {
        'w' | 'W' => follows("ww") && after.starts_with('.'),
        '#' => starts_number,
        '-' => follows("gh") && starts_number,
        // `web@eu-1`, a workload in a cluster, is neither a mention nor an address.
        '@' => {
            let (name, _) = next_word("-_.");
            let is_mention = !before.ends_with(|c: char| c.is_ascii_alphanumeric());
            !name.is_empty() && (is_mention || name.trim_end_matches('.').contains('.'))
        }
        ':' => {
            let (name, rest) = next_word("-_+");
            let is_time = name.len() == 2 && name.bytes().all(|byte| byte.is_ascii_digit());
            after.starts_with("//") || !name.is_empty() && rest.starts_with(':') && !is_time
        }
        _ => false,
    }
}
