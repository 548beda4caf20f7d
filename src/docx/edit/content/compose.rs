//! The content that an operation gives, and how it is fitted to the place where it goes.

use std::collections::BTreeMap;

use super::bookmarks::Anchors;
use super::markdown::{self, Block, Markdown, Notes, Object};
use super::writer::Writer;
use crate::Error;
use crate::edit::transaction::parts::NewRelationships;
use crate::edit::transaction::{Span, Transaction};
use crate::wml::blocks::is_content;
use crate::wml::links::Link;
use crate::wml::revisions::{is_insertion, is_revision};
use crate::wml::runs::{extra_elements, run_content};
use crate::wml::symbols::{SLOTS, is_symbol_font};
use crate::xml::{Element, Ns, Xml, check_characters, normalize_line_ends, w};

/// Word's limit on a link's tip and on the name that it jumps to, in characters.
const MAX_LINK_LABEL: usize = 255;

pub enum Content {
    Text(String),
    Markdown(Markdown),
    /// What goes within a paragraph.
    Built(Vec<Xml>),
}

/// Where new blocks go.
pub struct Setting<'a> {
    pub span: &'a Span,
    /// The block that the new blocks replace or stand beside.
    pub neighbour: Option<Element>,
}

impl Content {
    /// `name` is what the operation calls its literal text. `in_line` is for content within a line.
    pub fn new(
        name: &str,
        text: Option<&str>,
        markdown: Option<&str>,
        in_line: bool,
    ) -> Result<Self, Error> {
        match (text, markdown) {
            (Some(text), None) => {
                check_characters(text)
                    .map_err(|error| error.at(format_args!("\"{name}\"")).with_path(name))?;
                Ok(Self::Text(normalize_line_ends(text)))
            }
            (None, Some(markdown)) if in_line => {
                Ok(Self::Markdown(markdown::parse_line(markdown)?))
            }
            (None, Some(markdown)) => Ok(Self::Markdown(markdown::parse(markdown)?)),
            _ => Err(Error::invalid_operation(format!(
                "give either \"{name}\" or \"markdown\""
            ))),
        }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Markdown(it) if it.blocks.is_empty())
    }

    /// The spans of Markdown that is one plain paragraph.
    pub fn spans(&self) -> Option<&[markdown::Span]> {
        let Self::Markdown(markdown) = self else {
            return None;
        };
        match &markdown.blocks[..] {
            [
                Block {
                    content: markdown::Content::Text(spans),
                    depth: 0,
                    ..
                },
            ] => Some(spans),
            _ => None,
        }
    }

    fn any_span(&self, test: impl Fn(&markdown::Span) -> bool) -> bool {
        self.spans().is_some_and(|spans| spans.iter().any(test))
    }

    pub fn is_inline(&self) -> bool {
        matches!(self, Self::Text(_) | Self::Built(_)) || self.spans().is_some()
    }

    pub fn has_link(&self) -> bool {
        self.has_image() || self.any_span(|it| it.link.is_some())
    }

    pub fn has_image(&self) -> bool {
        self.any_span(|it| matches!(it.object, Some(Object::Image(_))))
    }

    /// Whether it has a `[^1]` without a definition, as text copied from a read does.
    pub fn has_loose_note_mark(&self) -> bool {
        self.any_span(|it| it.text.contains("[^"))
    }

    /// Runs and links, for the paragraph at `span`.
    pub fn inline(&self, transaction: &mut Transaction, span: &Span) -> Result<Vec<Xml>, Error> {
        if !self.is_inline() {
            return Err(Error::invalid_operation(
                "only one paragraph of Markdown fits within a line",
            )
            .with_hint("insert blocks \"before\" or \"after\""));
        }
        let mut blocks = self.blocks(
            transaction,
            &Setting {
                span,
                neighbour: None,
            },
        )?;
        blocks[0].remove("pPr");
        Ok(std::mem::take(blocks[0].nodes_mut()))
    }

    /// Literal text is one paragraph, formatted as its neighbour is unless that is a heading and no clause.
    pub fn blocks(
        &self,
        transaction: &mut Transaction,
        setting: &Setting,
    ) -> Result<Vec<Xml>, Error> {
        let mut blocks = match self {
            Self::Markdown(it) => {
                let anchors = Anchors::choose(transaction, &it.blocks)?;
                write_blocks(transaction, &it.blocks, &it.notes, &anchors, setting)?
            }
            Self::Built(nodes) => vec![w("p").children(nodes.clone())],
            Self::Text(text) => {
                transaction.check_growth(text.len(), extra_elements(text))?;
                vec![w("p").children(w("r").children(run_content(text)).unless_childless())]
            }
        };
        let Some(neighbour) = setting.neighbour.as_ref().filter(|it| it.is(Ns::W, "p")) else {
            return Ok(blocks);
        };
        let follows = match self {
            Self::Text(_) | Self::Built(_) => {
                let document = transaction.document();
                !setting.span.range.is_empty()
                    || !document.is_heading(neighbour)?
                    || document.is_clause(neighbour)?
            }
            Self::Markdown(_) => {
                !transaction.parent(setting.span)?.is(Ns::W, "body")
                    && !transaction.document().is_heading(neighbour)?
            }
        };
        if follows {
            let (properties, model) = likeness(&neighbour.into());
            for block in blocks.iter_mut().filter(|it| is_plain_paragraph(it)) {
                let direction = block.remove("pPr").and_then(|mut own| own.remove("bidi"));
                if let Some(model) = &model {
                    inherit(block.nodes_mut(), model);
                }
                block.nodes_mut().splice(0..0, properties.clone());
                if let Some(direction) = direction {
                    block.ensure("pPr").put(direction);
                }
            }
        }
        Ok(blocks)
    }
}

/// Whether a block is a paragraph with no formatting but its direction.
fn is_plain_paragraph(block: &Xml) -> bool {
    let mut properties = block.w("pPr").into_iter().flat_map(Xml::nodes);
    block.is("p") && properties.all(|property| property.is("bidi"))
}

pub fn write_blocks(
    transaction: &mut Transaction,
    blocks: &[Block],
    notes: &Notes,
    anchors: &Anchors,
    setting: &Setting,
) -> Result<Vec<Xml>, Error> {
    let earlier = &transaction.parent(setting.span)?.children()[..setting.span.range.start];
    let after_table = ends_with_table(earlier);
    Writer::prepare(transaction, blocks, notes, anchors, setting)?.write(blocks, after_table)
}

fn ends_with_table(blocks: &[Element]) -> bool {
    let last = blocks.iter().rfind(|element| is_content(element.name()));
    last.is_some_and(|last| match last.local() {
        "tbl" => true,
        "p" => false,
        _ => ends_with_table(last.children()),
    })
}

/// Fits blocks to a note or a header: they end with a paragraph, and plain ones take `style`.
pub fn enclose(blocks: &mut Vec<Xml>, style: &str) {
    blocks.extend(blocks.last().is_none_or(|it| !it.is("p")).then(|| w("p")));
    for paragraph in blocks.iter_mut().filter(|it| it.is("p")) {
        let properties = paragraph.ensure("pPr");
        if properties.w("pStyle").is_none() {
            properties.add(w("pStyle").val(style));
        }
    }
}

/// A copy of properties without what belongs to their owner alone.
pub fn plain_properties(properties: &Xml) -> Xml {
    let mut copy = properties.clone();
    copy.walk(&mut |node| {
        let is_own = |tag: &str| is_revision(tag) || matches!(tag, "sectPr" | "pageBreakBefore");
        node.nodes_mut().retain(|it| !is_own(it.tag()));
        node.sort();
        true
    });
    copy
}

/// The properties, and a run, that make a new paragraph look like this one.
pub fn likeness(paragraph: &Xml) -> (Option<Xml>, Option<Xml>) {
    (
        paragraph.w("pPr").map(plain_properties),
        model_run(paragraph),
    )
}

/// A run with the formatting that most of the text has, links aside. In an empty paragraph, its mark.
pub fn model_run(paragraph: &Xml) -> Option<Xml> {
    let inserted = paragraph
        .nodes()
        .iter()
        .filter(|child| is_insertion(child.tag()))
        .flat_map(Xml::nodes);
    let runs = paragraph.nodes().iter().chain(inserted);
    let mut looks = BTreeMap::new();
    for run in runs {
        let Some(text) = run.w("t") else { continue };
        let format = run.w("rPr").into_iter().flat_map(Xml::nodes);
        let format = format.filter(|it| !is_revision(it.tag()));
        let look = Vec::from_iter(format.map(|it| (it.tag(), it.get("val").or(it.get("ascii")))));
        looks.entry(look).or_insert((0, run)).0 += text.content().len();
    }
    let commonest = looks.into_values().max_by_key(|it| it.0).map(|it| it.1);
    Some(w("r").child(commonest.or(paragraph.w("pPr"))?.w("rPr")?.clone()))
}

/// Gives new runs the formatting of the first run in `model`, under their own.
pub fn inherit(nodes: &mut [Xml], model: &Xml) {
    let Some(format) = model
        .descendants()
        .find(|it| it.is("r"))
        .and_then(|it| it.w("rPr"))
    else {
        return;
    };
    let mut format = plain_properties(format);
    // New text is letters, which a symbol font would draw as something else.
    if let Some(fonts) = format.w_mut("rFonts") {
        for slot in SLOTS {
            if fonts.get(slot).is_some_and(|font| is_symbol_font(&font)) {
                fonts.unset(&[slot]);
            }
        }
    }
    for node in nodes {
        node.walk(&mut |node| {
            if node.is("r") && node.w("footnoteReference").is_none() {
                let mut own = node.remove("rPr").unwrap_or_else(|| w("rPr"));
                let merged = node.add(format.clone());
                for child in std::mem::take(own.nodes_mut()) {
                    merged.put(child);
                }
            }
            !node.is("r")
        });
    }
}

pub fn hyperlink(link: &Link, relationships: &mut NewRelationships) -> Xml {
    let label = |text: &str| text.chars().take(MAX_LINK_LABEL).collect::<String>();
    let element = match link.address.strip_prefix('#') {
        Some(bookmark) => w("hyperlink").set("anchor", label(bookmark)),
        None => w("hyperlink").attribute(Ns::R, "id", relationships.link(&link.address)),
    };
    match link.title.as_str() {
        "" => element,
        title => element.set("tooltip", label(title)),
    }
}
