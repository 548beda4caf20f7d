//! The document engine, through its public interface.

#[path = "../support/parts.rs"]
mod parts;

mod append;
mod bad_input;
mod complete;
mod files;
mod formats;
mod history;
mod listings;
mod lossless;
mod markdown;
mod ranges;
mod read;
mod replace;
mod validity;
