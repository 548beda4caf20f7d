//! The first stage: from the stories of a document to the [`Model`].

mod equations;
mod fields;
mod formats;
mod frames;
mod markup;
mod notes;
mod paragraph;
mod sections;
mod table;

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use docx::story::{self, PageWalker};
use docx::wml::cascade::Cascade;
use docx::wml::color::Rgb;
use docx::wml::numbering::Numbering;
use docx::wml::sections::Section;
use docx::xml::{Element, Ns};
use docx::{Document, View};
use rustc_hash::FxHashMap;

use crate::Error;
use crate::fonts::Library;
use crate::model::Format;
use crate::model::{Backdrop, Block, Model, Rules};
use crate::page::{Node, NodeId, Role};
pub use formats::ParagraphFormat;
use formats::{Formats, TableLayers};
pub use paragraph::target;

/// How many kinds of unknown content, and of omitted details, are named.
const MOST_NAMED: usize = 8;

pub struct Resolver<'a> {
    pub document: &'a Document,
    /// The fonts for the text of SVG pictures.
    pub library: &'a Library,
    pub cascade: Cascade<'a>,
    /// The part that holds what is being resolved.
    pub part: &'a str,
    /// The files of pictures, by the name of their part.
    pub files: FxHashMap<&'a str, Arc<Vec<u8>>>,
    pub drawings: crate::drawing::Shared<'a>,
    pub warnings: BTreeSet<&'static str>,
    rules: Rules,
    default_language: Option<Rc<str>>,
    numbering: Numbering<'a>,
    formats: Formats<'a>,
    walkers: FxHashMap<&'a str, PageWalker<'a>>,
    /// The section that is being resolved.
    pub section: Section<'a>,
    notes: notes::Notes<'a>,
    open_fields: Vec<fields::OpenField>,
    /// This is `None` unless tracked changes and comments are shown.
    markup: Option<markup::Markup<'a>>,
    structure: Vec<Node>,
    unknown: BTreeSet<String>,
    omitted: BTreeSet<String>,
    /// How many page fields have been met.
    page_fields: usize,
    weight: usize,
}

/// What a container passes down to its blocks.
#[derive(Clone, Copy, Default)]
pub struct Surroundings {
    pub parent: Option<NodeId>,
    pub backdrop: Backdrop,
    table: TableLayers,
}

pub fn resolve<'a>(
    document: &'a Document,
    view: View,
    library: &'a Library,
) -> Result<Model<'a>, Error> {
    let cascade = Cascade::new(document)?;
    let mut resolver = Resolver {
        document,
        library,
        part: &document.main,
        files: FxHashMap::default(),
        drawings: Default::default(),
        warnings: BTreeSet::new(),
        rules: Rules::new(cascade.settings),
        numbering: Numbering::of(document, &cascade.styles)?,
        default_language: cascade.paragraph_text(&[], None).language,
        formats: Formats::default(),
        walkers: FxHashMap::default(),
        section: Section::default(),
        notes: notes::Notes::default(),
        open_fields: Vec::new(),
        markup: None,
        structure: Vec::new(),
        unknown: BTreeSet::new(),
        omitted: BTreeSet::new(),
        page_fields: 0,
        weight: 0,
        cascade,
    };
    if view == View::Markup {
        resolver.markup = Some(markup::Markup::new(document, resolver.numbering.clone())?);
    }
    let root = document.package.root(&document.main)?;
    let background = resolver.background(root);
    let sections = resolver.sections(root, background)?;
    let [separator, continuation_separator] = resolver.footnote_separators()?;
    if !resolver.unknown.is_empty() {
        return Err(Error::Unknown(resolver.unknown.into_iter().collect()));
    }
    let default_format = resolver.default_format();
    Ok(Model {
        sections,
        footnotes: resolver.notes.footnotes,
        separator,
        continuation_separator,
        balloons: resolver.markup.map(|it| it.balloons).unwrap_or_default(),
        rules: resolver.rules,
        settings: resolver.cascade.settings,
        background,
        language: resolver.default_language.as_deref().map(str::to_owned),
        default_format,
        structure: resolver.structure,
        title: title(document),
        warnings: resolver.warnings,
        omitted: resolver.omitted,
        weight: resolver.weight,
    })
}

fn title(document: &Document) -> Option<String> {
    let package = &document.package;
    let relations = package.relations("").ok()?;
    let kind =
        "http://schemas.openxmlformats.org/package/2006/relationships/metadata/core-properties";
    let part = package.target("", relations.of_kinds(&[kind]).first()?)?;
    let title = package
        .root(part)
        .ok()?
        .child(Ns::DublinCore, "title")?
        .text();
    Some(title.trim().to_owned()).filter(|title| !title.is_empty())
}

impl<'a> Resolver<'a> {
    /// Notes something that the engine cannot draw. `what` completes "cannot draw", as in "a chart".
    pub fn unknown(&mut self, what: impl Into<String>) {
        if self.unknown.len() < MOST_NAMED {
            self.unknown.insert(what.into());
        }
    }

    /// Notes a detail that is not drawn, though what it belongs to is. `what` completes "left out".
    pub fn omit(&mut self, what: impl Into<String>) {
        if self.omitted.len() < MOST_NAMED {
            self.omitted.insert(what.into());
        }
    }

    pub fn node(&mut self, parent: Option<NodeId>, role: Role) -> NodeId {
        let language = None;
        self.structure.push(Node {
            parent,
            role,
            language,
        });
        NodeId(self.structure.len() as u32 - 1)
    }

    fn background(&self, root: &Element) -> Option<Rgb> {
        let element = root
            .w("background")
            .filter(|_| self.cascade.settings.is_on("displayBackgroundShape"))?;
        let themed = ["themeColor", "themeTint", "themeShade"];
        Rgb::of(element, "color", themed, &self.cascade.theme).filter(|it| *it != Rgb::WHITE)
    }

    fn walk(&mut self, container: &'a Element) -> Result<Vec<story::Block<'a>>, Error> {
        if !self.walkers.contains_key(self.part) {
            let view = self.markup.as_ref().map_or(View::Final, |_| View::Markup);
            self.walkers.insert(
                self.part,
                PageWalker::in_view(self.document, self.part, view)?,
            );
        }
        Ok(self
            .walkers
            .get_mut(self.part)
            .expect("it was just made")
            .story(container))
    }

    /// The blocks of a header, a footer, a note or a text box, in `part`.
    pub fn story(
        &mut self,
        part: &'a str,
        container: &'a Element,
        parent: Option<NodeId>,
        backdrop: Backdrop,
    ) -> Result<Vec<Block>, Error> {
        let outer_part = std::mem::replace(&mut self.part, part);
        let outer_fields = std::mem::take(&mut self.open_fields);
        let table = TableLayers::default();
        let blocks = self.walk(container)?;
        let blocks = self.blocks(
            blocks,
            Surroundings {
                parent,
                backdrop,
                table,
            },
        )?;
        (self.part, self.open_fields) = (outer_part, outer_fields);
        Ok(blocks)
    }

    fn blocks(
        &mut self,
        blocks: impl IntoIterator<Item = story::Block<'a>>,
        around: Surroundings,
    ) -> Result<Vec<Block>, Error> {
        let blocks = blocks.into_iter();
        let mut resolved = Vec::with_capacity(blocks.size_hint().0);
        let mut list = None;
        for block in blocks {
            docx::stop::poll();
            self.weight += 1;
            match block {
                story::Block::Paragraph(paragraph) => {
                    let paragraph = self.paragraph(&paragraph, around, &mut list)?;
                    resolved.push(Block::Paragraph(Box::new(paragraph)));
                }
                story::Block::Table(table) => {
                    list = None;
                    resolved.extend(self.table(table, around)?.map(Box::new).map(Block::Table));
                }
                story::Block::TextBox(_) | story::Block::Graphic(_) => {
                    unreachable!("a page walker gives drawings whole")
                }
            }
        }
        Ok(frames::gather(resolved))
    }

    fn default_format(&mut self) -> Rc<Format> {
        let paragraph = self.paragraph_format(TableLayers::default(), None);
        self.run_format(&paragraph, None)
    }
}
