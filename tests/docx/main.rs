//! The document engine, through its public interface.

#[path = "../support/operations.rs"]
mod operations;
#[path = "../support/packages.rs"]
mod packages;
#[path = "../support/parts.rs"]
mod parts;

mod annotation_ids;
mod append;
mod assemble;
mod bad_input;
mod blocks;
mod bookmarks;
mod clauses;
mod clean;
mod compare;
mod complete;
mod contract;
mod controls;
mod design;
mod docxtpl;
mod fields;
mod files;
mod formats;
mod hidden;
mod history;
mod layers;
mod listings;
mod lossless;
mod markdown;
mod matching;
mod merge;
mod notes;
mod numbering;
mod orphans;
mod properties;
mod protection;
mod ranges;
mod read;
mod redact;
mod references;
mod replace;
mod review;
mod scrub;
mod shortcuts;
mod symbols;
mod tables;
mod validity;
mod watermarks;
