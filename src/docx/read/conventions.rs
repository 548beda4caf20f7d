//! How Markdown's structure is expressed in Word. Appending writes it and reading recognizes it.
//! These are our own conventions, and no rules of Word's.

use crate::wml::styles::Styles;
use crate::wml::symbols::{CHECKED_BOX, EMPTY_BOX};
use crate::xml::Element;

/// The indent of each level of list or quote, in twentieths of a point.
pub const INDENT: i64 = 425;

pub const QUOTE_STYLE: &str = "Quote";
pub const CODE_BLOCK_STYLE: &str = "Source Code";
pub const CODE_STYLE: &str = "Verbatim Char";

/// The bullets of a task that is open and of one that is done.
pub const OPEN_TASK: &str = EMPTY_BOX;
pub const DONE_TASK: &str = CHECKED_BOX;

/// What a paragraph is in Markdown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Text,
    /// A heading has a level from 1 to 9.
    Heading(usize),
    Quote,
    Code,
}

impl Role {
    pub fn of(styles: &Styles, properties: Option<&Element>) -> Self {
        // Level 9 is body text, which is how a style based on a heading stops being one.
        let outline = |properties: &Element| match properties.number_of("outlineLvl")? {
            level @ 0..9 => Some(Self::Heading(level as usize + 1)),
            _ => Some(Self::Text),
        };
        let of_style = |style: &Element| {
            let name = style.value_of("name").unwrap_or_default().to_lowercase();
            match name.strip_prefix("heading ").map(str::parse) {
                Some(Ok(level @ 1..=9)) => Some(Self::Heading(level)),
                _ if name == "title" => Some(Self::Heading(1)),
                _ if name == "intense quote" || name.eq_ignore_ascii_case(QUOTE_STYLE) => {
                    Some(Self::Quote)
                }
                _ if name.eq_ignore_ascii_case(CODE_BLOCK_STYLE) => Some(Self::Code),
                _ => style.w("pPr").and_then(outline),
            }
        };
        let styled = || styles.chain(properties, "pStyle").find_map(of_style);
        (properties.and_then(outline).or_else(styled)).unwrap_or(Self::Text)
    }
}

/// The character formatting that Markdown can express.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    pub bold: bool,
    pub italic: bool,
    pub strike: bool,
    pub code: bool,
    pub superscript: bool,
    pub subscript: bool,
    pub underline: bool,
}

impl Marks {
    /// The paragraph's style is left out: a bold heading is a heading, and not bold text.
    pub fn of<'a>(styles: &Styles<'a>, format: Option<&'a Element>) -> Self {
        let get = |name| styles.of_run(format, name);
        let on = |name| get(name).is_some_and(Element::is_on);
        let script = get("vertAlign").and_then(|script| script.w_attribute("val"));
        let mut names = styles
            .chain(format, "rStyle")
            .filter_map(|style| style.value_of("name"));
        Self {
            superscript: script.as_deref() == Some("superscript"),
            subscript: script.as_deref() == Some("subscript"),
            // Links and blanks to fill in are underlined, and tags around them would be noise.
            underline: false,
            bold: on("b"),
            italic: on("i"),
            strike: on("strike") || on("dstrike"),
            code: names.any(|name| name.eq_ignore_ascii_case(CODE_STYLE)),
        }
    }

    /// The mark that an HTML element stands for, among those that Markdown has no other way to say.
    pub fn of_tag(&mut self, name: &str) -> Option<&mut bool> {
        match name {
            "sup" => Some(&mut self.superscript),
            "sub" => Some(&mut self.subscript),
            "u" => Some(&mut self.underline),
            _ => None,
        }
    }
}

/// What Markdown calls a picture. Most documents have a `word/media/image1.png`, so a checksum
/// follows the part's name, unless that is made from the content.
pub fn picture_address(package: &crate::package::Package, part: &str) -> String {
    if !part.contains("media/image-")
        && let Some(checksum) = package.checksum(part)
    {
        return format!("{part}#{checksum:08x}");
    }
    part.to_owned()
}
