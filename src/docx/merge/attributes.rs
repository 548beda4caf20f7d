//! Tags where Word keeps a text in an attribute: in the address of a link, in a watermark, and in
//! the description of a picture.

use std::borrow::Cow;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};

use super::outline::{Id, Outline, Spot, Tag, Token};
use super::tags;
use crate::edit::transaction::Transaction;
use crate::edit::transaction::parts::NewRelationships;
use crate::xml::{Ns, Xml};
use crate::{Document, Error};

/// A tag, whether or not Word has percent-encoded its delimiters.
static ENCODED_TAG: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)(?:\{|%7b)(?:\{|%7b|%25|%).*?(?:\}|%7d|%25|%)(?:\}|%7d)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// An address with its tags as they were typed, and all else as it is.
pub fn with_plain_tags(address: &str) -> Cow<'_, str> {
    ENCODED_TAG.replace_all(address, |tag: &Captures| {
        percent_decode_str(&tag[0]).decode_utf8_lossy().into_owned()
    })
}

/// Makes the values among the tokens of an address stay within their part of it.
pub fn encode_values<'a>(tokens: impl Iterator<Item = &'a mut Token>) {
    let mut before = String::new();
    for token in tokens {
        match token {
            Token::Text(_, text) => before += text,
            // The switches of a `HYPERLINK` field follow its address.
            Token::Tag(tag) if !tag.is_statement && !before.contains(" \\") => {
                let address = before.rsplit(['"', ' ']).next().unwrap_or_default();
                let place = match address.split_once(':') {
                    _ if address.is_empty() => "whole",
                    Some(("mailto" | "tel", "")) => "recipient",
                    _ => "part",
                };
                let last_filter = tag.source.rsplit_once('|').unwrap_or_default().1.trim();
                if place == "whole" || !matches!(last_filter, "urlencode" | "safe") {
                    tag.source = format!("({})|_in_link('{place}')", tag.source);
                }
                before.push('…');
            }
            _ => {}
        }
    }
}

/// The attribute in which an element of this name keeps a text for people to read.
fn text_attribute(element: (Ns, &str)) -> Option<&'static str> {
    match element {
        (Ns::Vml, "textpath") => Some("string"),
        (_, "docPr" | "cNvPr") => Some("descr"),
        _ => None,
    }
}

/// Puts a block in front of each such element, which prints the attribute's new text.
pub fn find(
    outline: &mut Outline,
    document: &Document,
    tokens: Vec<Token>,
) -> Result<Vec<Token>, Error> {
    let relations = outline
        .parts
        .iter()
        .map(|part| document.package.relations(part));
    let relations = relations.collect::<Result<Vec<_>, _>>()?;
    let mut out = Vec::with_capacity(tokens.len());
    for token in tokens {
        if let Token::Enter(id) | Token::Leaf(id) = token {
            let node = &outline.nodes[id];
            let text = match node.element.name() {
                (Ns::W, "hyperlink") | (Ns::Drawing, "hlinkClick") => {
                    (node.element.attribute(Ns::R, "id"))
                        .and_then(|link| relations[node.part].get(&link))
                        .map(|link| with_plain_tags(&link.target).into_owned())
                }
                name => text_attribute(name)
                    .and_then(|attribute| node.element.attribute(Ns::None, attribute))
                    .map(String::from),
            };
            if let Some(text) = text.filter(|text| text.contains("{{") || text.contains("{%")) {
                out.extend(block(outline, id, &text));
            }
        }
        out.push(token);
    }
    Ok(out)
}

fn block(outline: &mut Outline, node: Id, text: &str) -> Vec<Token> {
    let spot = Spot {
        run: node,
        is_code: false,
    };
    let mut tokens = tags::in_text(outline, spot, text);
    if text_attribute(outline.nodes[node].element.name()).is_none() {
        encode_values(tokens.iter_mut());
    }
    let statement = |source: String| Token::from(Tag::statement(spot, source, text));
    tokens.insert(0, statement(format!("filter _dw_attribute({node})")));
    tokens.push(statement("endfilter".into()));
    tokens
}

/// Gives the draft of such an element, which is to stand in `part`, the text that its block printed.
pub fn assign(
    transaction: &mut Transaction,
    part: &str,
    draft: &mut Xml,
    text: &str,
) -> Result<(), Error> {
    if let Some(attribute) = text_attribute(draft.name()) {
        draft.assign_in(Ns::None, attribute, Some(text.to_owned()));
        return Ok(());
    }
    let mut relationships = NewRelationships::begin(transaction, part)?;
    let link = (!text.is_empty()).then(|| relationships.link(text));
    draft.assign_in(Ns::R, "id", link);
    relationships.finish(transaction)
}
