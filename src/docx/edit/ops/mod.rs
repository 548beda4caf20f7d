//! The operations of an edit, and what follows each batch of them.

pub(crate) mod blocks;
pub(crate) mod broken_references;
pub(crate) mod combined;
pub(crate) mod comments;
pub(crate) mod dispatch;
pub(crate) mod fields;
pub(crate) mod formatting;
mod header_tabs;
pub(crate) mod headers;
pub(crate) mod include;
pub(crate) mod inline;
pub(crate) mod link_addresses;
pub(crate) mod orphans;
pub(crate) mod page;
pub(crate) mod placeholders;
pub(crate) mod properties;
pub(crate) mod protect;
pub(crate) mod redact;
pub(crate) mod replace;
pub(crate) mod resolve;
pub(crate) mod restyle;
pub(crate) mod reword;
pub(crate) mod rows_and_columns;
pub(crate) mod scrub;
pub(crate) mod table;
pub(crate) mod tracked_move;
pub(crate) mod watermark;
