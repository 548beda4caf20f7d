//! A part as a flat list of tokens, which the passes that find tags and fields can cut anywhere.

use std::collections::HashMap;

use super::Mistake;
use super::controls::shared_names;
use super::date::Language;
use super::recipients::Recipients;
use super::setup::Setup;
use super::values::Slot;
use crate::wml::fields::codes::Codes;
use crate::wml::names::is_properties;
use crate::wml::notes::{NOTE_KINDS, NoteKind};
use crate::xml::{Element, Identity, Ns};
use crate::{Document, Error};

/// An index into [`Outline::nodes`].
pub type Id = usize;

/// How many characters are shown on each side of a mistake.
const NEAR: usize = 40;
/// The most mistakes that are reported for one part. Each costs a search of its paragraph.
const MAX_MISTAKES: usize = 500;

pub struct Node {
    pub element: Element,
    /// A note's parent is its mark, so it sees the variables of the loop that the mark is in.
    pub parent: Option<Id>,
    /// The node's index among its parent element's children.
    pub index: usize,
    /// An index into [`Outline::parts`].
    pub part: usize,
    /// The node's tokens, before any pass.
    pub tokens: std::ops::Range<usize>,
    /// Whether the node is assembled from its children even if none of them changes.
    pub is_open: bool,
    /// Whether the node is a paragraph that is left out when it ends up blank.
    pub is_optional: bool,
    /// Whether the node is a table whose number of columns depends on the data.
    pub is_reshaped: bool,
}

#[derive(Clone, PartialEq)]
pub enum Token {
    Enter(Id),
    Leave(Id),
    Leaf(Id),
    Text(Spot, String),
    Tag(Box<Tag>),
}

/// Where text goes.
#[derive(Clone, Copy, PartialEq)]
pub struct Spot {
    pub run: Id,
    /// Whether the text is part of a field's instruction.
    pub is_code: bool,
}

/// A piece of Jinja, typed in the template or standing for one of Word's fields.
#[derive(Clone, PartialEq)]
pub struct Tag {
    pub spot: Spot,
    pub is_statement: bool,
    /// The tag's code, without its delimiters.
    pub source: String,
    /// The tag as its author knows it.
    pub shown: String,
    pub slot: Option<usize>,
}

#[derive(Default)]
pub struct Outline {
    pub nodes: Vec<Node>,
    /// The part itself, then those of its notes.
    pub parts: Vec<String>,
    pub slots: Vec<Slot>,
    pub mistakes: Vec<Mistake>,
    pub codes: Codes,
    pub setup: Setup,
    /// The rules for records, to which the part's fields add.
    pub recipients: Recipients,
    /// See [`shared_names`].
    pub shared_names: HashMap<Identity, Vec<String>>,
    /// The document's default language.
    language: String,
}

/// The leading children that describe an element, and go with every copy of it.
pub fn properties(element: &Element) -> &[Element] {
    let describes =
        |it: &&Element| it.ns() == Ns::W && it.local() != "sectPr" && is_properties(it.local());
    let children = element.children();
    // Marks of ranges may come before a table's properties.
    let grid = children
        .iter()
        .take(8)
        .position(|it| it.is(Ns::W, "tblGrid"));
    &children[..grid.map_or_else(
        || children.iter().take_while(describes).count(),
        |it| it + 1,
    )]
}

/// The index of each note's part and the note itself, by the name of its mark and its id.
type Notes<'a> = HashMap<(&'static str, i64), (usize, &'a Element)>;

impl Outline {
    pub fn of(document: &Document, part: &str) -> Result<(Self, Vec<Token>), Error> {
        let mut outline = Self::default();
        outline.parts.push(part.to_owned());
        outline.shared_names = shared_names(document)?;
        let defaults = document
            .related_root("styles")?
            .and_then(|it| it.w("docDefaults"));
        let language = defaults.and_then(|it| it.w("rPrDefault")?.w("rPr")?.value_of("lang"));
        outline.language = language.unwrap_or_default().into();
        let mut notes = Notes::new();
        for kind in &NOTE_KINDS {
            if let Some(&name) = document.package.related(part, kind.part)?.first() {
                for note in document.package.root(name)?.children() {
                    let id = note.w_number("id").unwrap_or_default();
                    notes.insert((kind.reference, id), (outline.parts.len(), note));
                }
                outline.parts.push(name.to_owned());
            }
        }
        let mut tokens = Vec::new();
        let root = document.package.root(part)?;
        outline.codes.read(root);
        outline.flatten(root, (None, 0, 0), &mut notes, &mut tokens);
        Ok((outline, tokens))
    }

    fn flatten(
        &mut self,
        element: &Element,
        (parent, index, part): (Option<Id>, usize, usize),
        notes: &mut Notes,
        tokens: &mut Vec<Token>,
    ) {
        let tag = if element.ns() == Ns::W {
            element.local()
        } else {
            ""
        };
        if let ("t" | "instrText", Some(run)) = (tag, parent) {
            let is_code = tag == "instrText";
            return tokens.push(Token::Text(Spot { run, is_code }, element.text().into()));
        }
        let id = self.nodes.len();
        self.nodes.push(Node {
            element: element.clone(),
            parent,
            index,
            part,
            tokens: tokens.len()..0,
            is_open: false,
            is_optional: false,
            is_reshaped: false,
        });
        let note = NoteKind::referred_to_by(tag)
            .filter(|_| part == 0)
            .and_then(|kind| notes.remove(&(kind.reference, element.w_number("id")?)));
        let is_opaque = matches!(tag, "del" | "moveFrom" | "fldChar" | "sectPr" | "ruby");
        let is_container = matches!(tag, "p" | "fldSimple" | "body") || parent.is_none();
        if note.is_some() || is_container || !(is_opaque || element.children().is_empty()) {
            tokens.push(Token::Enter(id));
            let children = element.children().iter().enumerate();
            for (index, child) in children.skip(properties(element).len()) {
                self.flatten(child, (Some(id), index, part), notes, tokens);
            }
            if let Some((part, note)) = note {
                self.codes.read(note);
                self.flatten(note, (Some(id), 0, part), notes, tokens);
            }
            tokens.push(Token::Leave(id));
        } else {
            tokens.push(Token::Leaf(id));
        }
        self.nodes[id].tokens.end = tokens.len();
        if note.is_some() || tag == "body" || parent.is_none() {
            for id in Vec::from_iter(self.lineage(id)) {
                self.nodes[id].is_open = true;
            }
        }
    }

    /// A node and its ancestors, innermost first.
    pub fn lineage(&self, id: Id) -> impl Iterator<Item = Id> + '_ {
        std::iter::successors(Some(id), |&id| self.nodes[id].parent)
    }

    /// The name of a WordprocessingML element. Any other has none.
    pub fn tag(&self, id: Id) -> &str {
        match self.nodes[id].element.name() {
            (Ns::W, name) => name,
            _ => "",
        }
    }

    /// Whether a run shows the old result of a field that is computed. A tag there only repeats one
    /// from elsewhere, as the contents repeat a heading.
    pub fn is_stored_result(&self, run: Id) -> bool {
        self.codes.is_stored_result(&self.nodes[run].element)
    }

    pub fn enclosing(&self, id: Id, tag: &str) -> Option<Id> {
        self.lineage(id).find(|&it| self.tag(it) == tag)
    }

    /// Word writes a field's date in the language of its run.
    pub fn language(&self, run: Id) -> Language {
        let own = self.nodes[run]
            .element
            .w("rPr")
            .and_then(|it| it.value_of("lang"));
        Language::named(own.as_deref().unwrap_or(&self.language)).unwrap_or_default()
    }

    /// The text of a node's paragraph, around `shown` if that is in it.
    pub fn near(&self, id: Id, shown: &str) -> String {
        let block = &self.nodes[self.enclosing(id, "p").unwrap_or(id)].element;
        let texts = block.descendants().filter(|it| it.is(Ns::W, "t"));
        let text: String = texts.map(Element::text).collect();
        let at = text.find(shown).map_or(0..NEAR, |at| at..at + shown.len());
        let start = text.floor_char_boundary(at.start.saturating_sub(NEAR));
        text[start..text.floor_char_boundary(at.end + NEAR)]
            .trim()
            .to_owned()
    }

    pub fn mistake(&mut self, id: Id, shown: &str, cause: impl std::fmt::Display) {
        if self.mistakes.len() == MAX_MISTAKES {
            return;
        }
        let mistake = Mistake {
            message: format!("{shown:.120}: {cause}"),
            near: self.near(id, shown),
        };
        self.mistakes.push(mistake);
    }

    /// Adds a slot, and returns the tag that prints it.
    pub fn print(&mut self, slot: Slot, spot: Spot, shown: String) -> Tag {
        self.slots.push(slot);
        let index = self.slots.len() - 1;
        Tag {
            spot,
            is_statement: false,
            source: format!("_dw_slot({index})"),
            shown,
            slot: Some(index),
        }
    }
}

impl Tag {
    pub fn statement(spot: Spot, source: impl Into<String>, shown: &str) -> Self {
        Self {
            spot,
            is_statement: true,
            source: source.into(),
            shown: shown.to_owned(),
            slot: None,
        }
    }

    /// Turns the tag of a region's slot into the start of its loop.
    pub fn into_loop(self) -> Self {
        Self {
            is_statement: true,
            source: format!("for _dw_scope in {}", self.source),
            ..self
        }
    }
}

impl From<Tag> for Token {
    fn from(tag: Tag) -> Self {
        Self::Tag(Box::new(tag))
    }
}
