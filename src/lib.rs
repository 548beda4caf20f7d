//! docworker creates, edits and converts Word documents in durable sessions.

pub mod document;
pub mod render;
