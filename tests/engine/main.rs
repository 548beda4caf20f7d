//! The document engine, through its public interface.

#[path = "../support/parts.rs"]
mod parts;

mod append;
mod bad_input;
mod files;
mod history;
mod lossless;
mod markdown;
mod read;
mod replace;
mod validity;
