//! Word files in memory: open, read, edit and write them. No I/O and no async.

mod change;
mod edit;
mod error;
mod house;
mod ids;
mod import;
pub mod limits;
pub mod merge;
mod op;
pub(crate) mod package;
mod place;
mod read;
mod search;
mod story;
pub(crate) mod view;
mod word_type;
pub(crate) mod xml;

pub use change::Change;
pub use edit::{EditContext, Edited, Images, Op, OpResult, Paginate};
pub use error::{Error, ErrorKind};
pub use ids::BlockId;
pub use import::{FileType, Imported};
pub use limits::Limits;
pub use op::{Content, Excerpt, Find, Found, Match, Read, ReadFormat, Story, View};
pub use place::Place;
pub use word_type::{WordType, Written};

pub(crate) use read::numerals::numeral;

use package::{CONTENT_TYPES, Compression, Package};
use xml::{Dialect, Ns};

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
    pub(crate) package: Package,
    /// The name of the part that holds the body.
    pub(crate) main: String,
    pub(crate) dialect: Dialect,
    /// The greatest block id ever given.
    last_id: u32,
    serials: Option<edit::Serials>,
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

    fn from_package(package: Package) -> Result<Self, Error> {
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
                package.relationships(part)?;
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
            serials: None,
            package,
        })
    }

    /// Writes the file. The same document always gives the same bytes.
    pub fn to_docx(&self) -> Result<Vec<u8>, Error> {
        self.package.write(Compression::Deflate)
    }

    /// An estimate of the memory that this document holds.
    pub fn memory_bytes(&self) -> u64 {
        self.package.memory_bytes()
    }
}
