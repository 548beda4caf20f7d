//! Turns the text, Markdown and pictures that an operation gives into Word's XML.

pub(crate) mod bookmarks;
pub(crate) mod boundaries;
pub(crate) mod carry;
pub(crate) mod compose;
pub(crate) mod controls;
pub(crate) mod fields;
pub(crate) mod lists;
pub(crate) mod markdown;
pub(crate) mod notes;
pub(crate) mod pictures;
pub(crate) mod styles;
pub(crate) mod svg;
pub(crate) mod theme;
pub(crate) mod unlink;
pub(crate) mod word_diff;
pub(crate) mod writer;
