//! HTML, by way of the Markdown that says the same.

mod blocks;
mod pictures;
mod table;

use std::sync::LazyLock;

use html5ever::driver::{ParseOpts, parse_document};
use html5ever::tendril::TendrilSink;
use regex::bytes::Regex;
use scraper::{Html, HtmlTreeSink};

use super::Imported;
use crate::create::Metadata;
use crate::limits::{MAX_DEPTH, MAX_HTML_BYTES, MAX_HTML_NODES};
use crate::xml::check_characters;
use crate::{Document, EditContext, Encoding, Error};
use blocks::Converter;
use pictures::Pictures;

/// The limits are checked after each piece of this size.
const PIECE: usize = 1024;
/// How many of the images that were left out a reply names.
const MAX_NAMED: usize = 20;

static DECLARED_ENCODING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?i-u)<(?:meta\s[^>]*charset|\?xml\s[^>]*encoding)\s*=\s*["']?([\w:.-]+)"#;
    Regex::new(pattern).expect("the pattern is valid")
});

pub fn import(
    bytes: &[u8],
    reference: Option<Document>,
    context: &EditContext,
) -> Result<Imported, Error> {
    html_document(&decode(bytes, None)?, Vec::new(), reference, context)
}

/// `charset` is what a message around the page says, which outranks what the page does.
pub fn decode(bytes: &[u8], charset: Option<&[u8]>) -> Result<String, Error> {
    let declared = DECLARED_ENCODING.captures(&bytes[..bytes.len().min(4096)]);
    let mut names = charset
        .into_iter()
        .chain(declared.as_ref().map(|found| &found[1]));
    let declared = names.find_map(encoding_rs::Encoding::for_label);
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    let encoding = declared.map(|declared| Encoding(declared.output_encoding()));
    encoding.unwrap_or_default().decode(bytes)
}

/// A piece of HTML as Markdown that holds its pictures.
pub fn markdown(text: &str) -> Result<String, Error> {
    let mut converter = Converter::default();
    let markdown = converter.convert(parse(text)?.root_element())?;
    match converter.left_out.first() {
        None => Ok(markdown),
        Some(image) => Err(Error::invalid_operation(format!(
            "the image {image:.80} is not fetched"
        ))
        .with_hint("put it in the HTML as a data: URL")),
    }
}

/// `files` are those that came with the page, each with its address.
pub fn html_document(
    text: &str,
    files: Vec<(String, Vec<u8>)>,
    reference: Option<Document>,
    context: &EditContext,
) -> Result<Imported, Error> {
    let page = parse(text)?;
    let mut converter = Converter::default();
    converter.pictures = Pictures::new(context, files);
    let markdown = converter.convert(page.root_element())?;
    let left_out = converter.left_out;
    let named = left_out.iter().take(MAX_NAMED);
    let mut warnings: Vec<_> = named
        .map(|it| format!("left out the image {it:.200}"))
        .collect();
    if left_out.len() > MAX_NAMED {
        warnings.push(format!(
            "left out {} more images",
            left_out.len() - MAX_NAMED
        ));
    }
    let context = EditContext {
        images: &converter.pictures.images,
        ..*context
    };
    let (document, more) =
        Document::with_metadata(reference, &markdown, &metadata(&page), &context)?;
    warnings.extend(more);
    Ok(Imported { document, warnings })
}

/// The page's title and language.
fn metadata(page: &Html) -> Metadata {
    let root = page.root_element();
    let mut in_head = root
        .child_elements()
        .take(1)
        .flat_map(|head| head.child_elements());
    let title = in_head.find(|element| element.value().name() == "title");
    let title = String::from_iter(title.into_iter().flat_map(|title| title.text()));
    let title = Vec::from_iter(title.split_whitespace()).join(" ");
    let mut metadata = Metadata::default();
    metadata.properties.title =
        Some(title).filter(|title| !title.is_empty() && check_characters(title).is_ok());
    metadata.language = root.attr("lang").map(|tag| tag.trim().to_owned());
    metadata
}

/// The parser's time grows with the square of the nesting, so it is stopped on the way down.
fn parse(mut text: &str) -> Result<Html, Error> {
    let refuse = |what| Err(Error::too_large(format!("the HTML {what}")));
    if text.len() > MAX_HTML_BYTES {
        return refuse(format!("is longer than {MAX_HTML_BYTES} bytes"));
    }
    let mut options = ParseOpts::default();
    options.tree_builder.scripting_enabled = false;
    let mut parser = parse_document(HtmlTreeSink::new(Html::new_document()), options);
    while !text.is_empty() {
        let (piece, rest) = text.split_at(text.floor_char_boundary(PIECE));
        parser.process(piece.into());
        text = rest;
        let page = parser.tokenizer.sink.sink.0.borrow();
        let mut nodes = page.tree.nodes();
        if nodes.len() > MAX_HTML_NODES {
            return refuse(format!("has more than {MAX_HTML_NODES} nodes"));
        }
        if (nodes.next_back()).is_some_and(|newest| newest.ancestors().count() > MAX_DEPTH) {
            return Err(too_deep());
        }
    }
    Ok(parser.finish())
}

fn too_deep() -> Error {
    Error::too_large(format!("the HTML is nested more than {MAX_DEPTH} deep"))
}
