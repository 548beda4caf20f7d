//! The bounds on what a document may cost.

use serde::{Deserialize, Serialize};

use crate::Error;

/// Files in one package.
pub const MAX_PARTS: usize = 10_000;
/// Bytes in one XML part, whatever [`Limits`] allows. The tree keeps 32-bit offsets.
pub const MAX_XML_BYTES: usize = 1 << 30;
/// XML elements held in memory for one document. A namespace declaration counts as one.
pub const MAX_ELEMENTS: usize = 4_000_000;
/// The share of [`MAX_ELEMENTS`] that an edit leaves for the parts that only an export reads, such
/// as the theme.
pub const SPARE_ELEMENTS: usize = 100_000;
/// Nesting of XML elements. This is what bounds the stack of every walk over a tree.
pub const MAX_DEPTH: usize = 256;
/// Attributes on one element, and namespace prefixes in force at one element.
pub const MAX_ATTRIBUTES: usize = 256;
/// Bytes of Markdown in one operation, which is some 2,500 pages.
pub const MAX_MARKDOWN_BYTES: usize = 8 << 20;
/// Lists, quotes and inline marks nested in Markdown.
pub const MAX_MARKDOWN_DEPTH: usize = 32;
/// Word's own limit on the columns of a table.
pub const MAX_COLUMNS: usize = 63;
/// Matches that `find` lists. It counts all of them.
pub const MAX_MATCHES: usize = 1_000;
/// Characters shown on each side of a match.
pub const MAX_CONTEXT: usize = 1_000;
/// Bytes of a compiled regular expression. The time of a search grows with them.
pub const MAX_PATTERN_BYTES: usize = 2 << 20;
/// Bytes of an HTML file, the images in it included.
pub const MAX_HTML_BYTES: usize = 64 << 20;
/// Elements and texts in an HTML file.
pub const MAX_HTML_NODES: usize = 1_000_000;
/// Rounds of hashing that a protected file may ask for. Word uses 100,000.
pub const MAX_SPIN_COUNT: u32 = 1_000_000;
/// Bytes that one `read` produces.
pub const MAX_READ_BYTES: usize = 256 << 20;
/// Steps that a template's tags may take for one part of an empty record. A step also pays for 64
/// bytes that they make, so this bounds their memory too.
pub const MIN_MERGE_STEPS: u64 = 1_000_000;
/// The further steps that each value of a record allows.
pub const MERGE_STEPS_PER_VALUE: u64 = 2_000;
/// The most steps that a record of any size allows.
pub const MAX_MERGE_STEPS: u64 = 20_000_000;
/// Bytes of text that a template's tags may write.
pub const MAX_MERGE_BYTES: usize = 64 << 20;

/// The bounds that an administrator can set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// The size of all parts together, uncompressed.
    pub max_expanded: u64,
}

impl Limits {
    /// No limits. This is for files that the engine wrote, which must load even after the limit has
    /// been lowered.
    pub const NONE: Self = Self {
        max_expanded: u64::MAX,
    };

    pub(crate) fn check(self, expanded: u64) -> Result<(), Error> {
        if expanded > self.max_expanded {
            return Err(Error::too_large(format!(
                "the document would expand past the limit of {} bytes",
                self.max_expanded
            )));
        }
        Ok(())
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_expanded: 256 << 20,
        }
    }
}

pub(crate) fn too_many_elements() -> Error {
    Error::too_large(format!(
        "the document would hold more than {MAX_ELEMENTS} XML elements"
    ))
}
