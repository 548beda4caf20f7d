//! A Word document: its package, its main part and the ids of its blocks.

mod annotation_ids;
mod block_ids;
mod story;
mod word_type;

pub(crate) use annotation_ids::AnnotationIds;
pub use story::Story;
pub use word_type::{WordType, Written};

use crate::package::{CONTENT_TYPES, Compression, Package};
use crate::xml::{Dialect, Element, Ns};
use crate::{Error, Limits};

/// The parts that reads and edits rely on, by the type of the main part's relationship to them.
const ESSENTIAL_PARTS: [&str; 6] = [
    "styles",
    "numbering",
    "header",
    "footer",
    "footnotes",
    "endnotes",
];

/// A Word document. Clones share everything until one of them is edited.
#[derive(Clone)]
pub struct Document {
    pub package: Package,
    /// The name of the part that holds the body.
    pub main: String,
    pub dialect: Dialect,
    /// The greatest block id ever given.
    pub(crate) last_id: u32,
    pub(crate) annotation_ids: AnnotationIds,
    /// Whether an edit has added or moved the mark of a note, which can put the notes out of order.
    pub(crate) has_placed_notes: bool,
}

impl Document {
    /// Opens a `.docx` file. Damage to the archive, or to the XML of a story or its styles, is
    /// refused here rather than at a later read or edit.
    pub fn open(bytes: Vec<u8>, limits: Limits) -> Result<Self, Error> {
        let document = Self::from_package(Package::open(bytes, limits)?)?;
        if limits != Limits::NONE {
            document.package.verify()?;
        }
        document.with_new_ids()
    }

    pub(crate) fn from_package(package: Package) -> Result<Self, Error> {
        let not_word = |why| Error::invalid_document(format!("not a Word document: {why}"));
        let main = package.related("", "officeDocument")?.first().copied();
        let main = main.ok_or_else(|| not_word("the zip file has no main document part"))?;
        let root = package.root(main)?;
        if !root.is(Ns::W, "document") {
            let why = "its main part holds something else, such as a spreadsheet or slides";
            return Err(not_word(why));
        }
        package.root(CONTENT_TYPES)?;
        for kind in ESSENTIAL_PARTS {
            for part in package.related(main, kind)? {
                package.root(part)?;
                package.relations(part)?;
            }
        }
        let dialect = if root.namespace_uri() == Ns::W.uri(Dialect::Strict) {
            Dialect::Strict
        } else {
            Dialect::Transitional
        };
        Ok(Self {
            main: main.to_owned(),
            dialect,
            last_id: 0,
            annotation_ids: AnnotationIds::default(),
            has_placed_notes: false,
            package,
        })
    }

    /// The name of the part, such as `styles`, that the main part has one of.
    pub fn related_part(&self, kind: &str) -> Result<Option<&str>, Error> {
        Ok(self.package.related(&self.main, kind)?.first().copied())
    }

    /// The root of that part.
    pub fn related_root(&self, kind: &str) -> Result<Option<&Element>, Error> {
        (self.related_part(kind)?.map(|part| self.package.root(part))).transpose()
    }

    /// Writes the file. The same document always gives the same bytes.
    pub fn to_docx(&self) -> Result<Vec<u8>, Error> {
        self.package.write(Compression::Deflate)
    }

    /// An estimate of the memory that this document holds, with what reads have left in its memo.
    pub fn memory_bytes(&self) -> u64 {
        self.package.memory_bytes() + self.package.remembered_bytes()
    }
}
