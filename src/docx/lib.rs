//! Word files in memory: open, read, edit and write them. No I/O and no async.

mod block_id;
mod compare;
mod create;
mod document;
mod edit;
mod encoding;
mod error;
mod export;
mod import;
pub mod limits;
pub mod merge;
pub mod package;
mod read;
pub mod stop;
pub mod story;
pub mod wml;
pub mod xml;

pub use block_id::BlockId;
pub use compare::{Comparison, Difference, DifferenceKind};
pub use create::Joiner;
pub use document::{Document, Story, WordType, Written};
pub use edit::content::pictures::is_picture;
pub use edit::{
    Change, Documents, EditContext, Edited, Images, Op, OpResult, OutdatedFields, Paginate, Place,
};
pub use encoding::{Decoding, Encoding};
pub use error::{Error, ErrorKind};
pub use export::Review;
pub use import::{FileType, Imported};
pub use limits::Limits;
pub use read::{
    Content, Excerpt, Find, Found, Match, Pagination, Read, ReadFormat, is_safe_address,
};
pub use wml::numerals::numeral;
pub use wml::view::View;

/// The payload of each [`Op`], and the values in them.
pub mod op {
    pub use crate::edit::op::*;
    pub use crate::edit::values::{Cells, Color, Length, LineSpacing, Paper};
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
