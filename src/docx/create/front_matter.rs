//! The YAML block that opens many Markdown files, and is no part of their text.

use crate::edit::op::Properties;
use crate::xml::normalize_line_ends;

/// What a file says about itself, apart from its text.
#[derive(Default)]
pub struct Metadata {
    pub properties: Properties,
    /// A tag such as `en-GB`.
    pub language: Option<String>,
}

/// Returns the values that the block gives on one line each, and the Markdown with blank lines in
/// place of the block.
pub fn split(markdown: &str) -> Option<(Metadata, String)> {
    let markdown = markdown.trim_start_matches('\u{FEFF}');
    if !markdown.starts_with("---") {
        return None;
    }
    let markdown = normalize_line_ends(markdown);
    let mut lines = markdown.split_inclusive('\n');
    lines.next().filter(|line| line.trim_end() == "---")?;
    let is_key = |key: &str| {
        key.chars()
            .all(|character| character.is_alphanumeric() || "_-".contains(character))
    };
    let mut metadata = Metadata::default();
    for (line, count) in lines.by_ref().zip(2..) {
        let (key, value) = match line.split_once(':').filter(|(key, _)| is_key(key)) {
            Some((key, value)) => (key, value.trim()),
            None if count == 2 => return None,
            None if matches!(line.trim_end(), "---" | "...") => {
                return Some((metadata, "\n".repeat(count) + &String::from_iter(lines)));
            }
            None if line.starts_with([' ', '-', '#', '\n']) => continue,
            None => return None,
        };
        let properties = &mut metadata.properties;
        let field = match key {
            "title" => &mut properties.title,
            "subject" => &mut properties.subject,
            "author" => &mut properties.author,
            "keywords" => &mut properties.keywords,
            "description" => &mut properties.description,
            "category" => &mut properties.category,
            "lang" => &mut metadata.language,
            _ => continue,
        };
        let mut quotes = [('"', '"'), ('\'', '\''), ('[', ']')].into_iter();
        let inner = quotes.find_map(|(open, close)| value.strip_prefix(open)?.strip_suffix(close));
        if !value.is_empty() && !value.starts_with(['|', '>', '{']) {
            *field = Some(inner.unwrap_or(value).to_owned());
        }
    }
    None
}
