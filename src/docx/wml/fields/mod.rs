//! Fields (ECMA-376 17.16): how they are stored and nest, what their instructions say, and how
//! their results are computed and written.

pub mod barcode;
pub(crate) mod codes;
mod compute;
pub mod date;
mod formats;
mod instruction;
mod nesting;
pub mod number;
mod number_picture;
pub mod survey;
mod surveyor;
mod watch;

pub use compute::{Accept, Contents, Entry, Evaluator, StoredLine, is_like};
pub use formats::general_format;
pub use instruction::{Instruction, Quoted, escape, is_quote, take_quoted};
pub use nesting::{FieldPart, Nesting, OpenField, is_locked, stored_fields};
pub use number_picture::check_picture;
#[cfg(test)]
pub use surveyor::SURVEYS;
pub use watch::Watch;
