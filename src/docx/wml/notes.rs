//! How footnotes and endnotes are stored, numbered and placed (ECMA-376 17.11).

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::numerals::numeral;
use super::sections::Section;
use super::settings::Settings;
use crate::package::Remembered;
use crate::xml::Element;
use crate::{Document, Error, Story};

/// The names that footnotes or endnotes go by.
#[derive(Debug, PartialEq, Eq)]
pub struct NoteKind {
    pub story: Story,
    /// The type of the relationship to their part, and that part's root.
    pub part: &'static str,
    pub note: &'static str,
    /// The mark in the text.
    pub reference: &'static str,
    /// The number that opens a note.
    pub own_mark: &'static str,
    /// The name of the element that holds the properties of such notes, in a section and in the
    /// settings.
    pub properties: &'static str,
}

pub const FOOTNOTES: NoteKind = NoteKind {
    story: Story::Footnote,
    part: "footnotes",
    note: "footnote",
    reference: "footnoteReference",
    own_mark: "footnoteRef",
    properties: "footnotePr",
};

pub const ENDNOTES: NoteKind = NoteKind {
    story: Story::Endnote,
    part: "endnotes",
    note: "endnote",
    reference: "endnoteReference",
    own_mark: "endnoteRef",
    properties: "endnotePr",
};

pub const NOTE_KINDS: [NoteKind; 2] = [FOOTNOTES, ENDNOTES];

impl NoteKind {
    /// The kind of note that an element of this name refers to.
    pub fn referred_to_by(tag: &str) -> Option<&'static Self> {
        NOTE_KINDS.iter().find(|kind| kind.reference == tag)
    }
}

/// The notes of one part, for looking up by id.
pub struct Notes<'a> {
    children: &'a [Element],
    positions: Arc<Positions>,
}

/// Where each note is among the children of the part's root.
struct Positions(FxHashMap<i64, usize>);

impl Remembered for Positions {
    fn memory_bytes(&self) -> usize {
        self.0.capacity() * size_of::<(i64, usize)>()
    }
}

impl<'a> Notes<'a> {
    pub fn of(document: &'a Document, part: &str) -> Result<Self, Error> {
        let children = document.package.root(part)?.children();
        let positions = document.package.remember(part, || {
            let notes = children.iter().enumerate();
            let ids = notes.filter_map(|(position, note)| Some((note.w_number("id")?, position)));
            Ok::<_, Error>(Positions(ids.collect()))
        })?;
        Ok(Self {
            children,
            positions,
        })
    }

    pub fn get(&self, id: i64) -> Option<&'a Element> {
        self.children.get(*self.positions.0.get(&id)?)
    }
}

/// Whether a note is a line or a notice that Word draws by itself, and so has no mark (17.18.33).
pub fn is_separator(note: &Element) -> bool {
    (note.w_attribute("type")).is_some_and(|kind| kind != "normal")
}

/// When the count of notes starts again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restart {
    Never,
    EachSection,
    EachPage,
}

/// What one section says about its footnotes or its endnotes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NoteOptions<'a> {
    pub format: Cow<'a, str>,
    pub start: i64,
    pub restart: Restart,
    /// Whether footnotes go just under the text, or endnotes at the end of each section.
    pub follows_text: bool,
}

impl<'a> NoteOptions<'a> {
    pub fn new(story: Story, section: Section<'a>, settings: Settings<'a>) -> Self {
        let (name, usual) = match story {
            Story::Endnote => (ENDNOTES.properties, "lowerRoman"),
            _ => (FOOTNOTES.properties, "decimal"),
        };
        let layers = [section.get(name), settings.get(name)];
        let value = |name| {
            layers
                .into_iter()
                .flatten()
                .find_map(|it| it.value_of(name))
        };
        let start = value("numStart").and_then(|start| start.parse::<u16>().ok());
        Self {
            format: value("numFmt").unwrap_or(usual.into()),
            start: start.map_or(1, i64::from),
            restart: match value("numRestart").as_deref() {
                Some("eachSect") => Restart::EachSection,
                Some("eachPage") => Restart::EachPage,
                _ => Restart::Never,
            },
            follows_text: matches!(value("pos").as_deref(), Some("beneathText" | "sectEnd")),
        }
    }

    /// The mark of a note that has `earlier` numbered notes before it since the count started.
    pub fn mark(&self, earlier: usize) -> String {
        numeral(self.start + earlier as i64, &self.format)
    }
}

/// Whether a reference is followed by a mark that the author typed, and so takes no number.
pub fn has_custom_mark(reference: &Element) -> bool {
    reference.w_flag("customMarkFollows") == Some(true)
}
