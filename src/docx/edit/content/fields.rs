//! New fields. They have no result until the batch has run, since any operation may change that.

use crate::edit::transaction::Transaction;
use crate::wml::runs::field;
use crate::xml::{Xml, w};

/// What a table of contents lists.
#[derive(Clone, PartialEq, Eq)]
pub enum Listed {
    /// The headings down to this level.
    Headings(u8),
    /// The captions of one sequence, such as `Figure`.
    Captions(String),
}

impl Listed {
    pub const USUAL: Self = Self::Headings(3);

    pub fn code(&self) -> String {
        match self {
            Self::Headings(levels) => format!("TOC \\o \"1-{levels}\" \\h \\z \\u"),
            Self::Captions(name) => format!("TOC \\h \\z \\c \"{name}\""),
        }
    }

    /// The block of a table that has no lines yet. A tracked one gets no content control, since
    /// rejecting it in Word would leave that behind.
    pub fn empty_table(&self, is_tracked: bool) -> Xml {
        let paragraph = w("p").children(field(&self.code(), Vec::new()));
        if is_tracked || matches!(self, Self::Captions(_)) {
            return paragraph;
        }
        let gallery = w("docPartObj").children([
            w("docPartGallery").val("Table of Contents"),
            w("docPartUnique"),
        ]);
        let content = w("sdtContent").child(paragraph);
        w("sdt").child(w("sdtPr").child(gallery)).child(content)
    }
}

/// The runs of a field that is to be computed after the batch.
pub fn pending(transaction: &mut Transaction, code: String) -> Vec<Xml> {
    let runs = field(&code, Vec::new());
    transaction.new_fields.insert(code);
    runs
}
