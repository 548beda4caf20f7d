//! Version 1 of the protocol: frames, the closed set of commands, replies and errors.
//!
//! The payloads of an edit's operations are in [`op`]:
//!
//! ```
//! use docworker::protocol::{Edit, Op, Place, op};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let place = Place { find: Some("Total".into()), ..Place::default() };
//! let format = op::Format { bold: Some(true), size: Some("14pt".parse()?), ..Default::default() };
//! let reformat = op::Reformat { place, format, ..Default::default() };
//! let edit = Edit::from(vec![Op::Format(reformat.into()), Op::Accept(op::Changes::default())]);
//! # assert_eq!(edit.ops.len(), 2);
//! # Ok(())
//! # }
//! ```

#[macro_use]
mod shared_fields;

mod check;
mod combining;
mod command;
mod editing;
mod error;
mod files;
mod fonts;
mod format;
pub(crate) mod frame;
pub(crate) mod ids;
mod join;
mod merge;
pub(crate) mod options;
mod pages;
mod pdf;
mod processors;
mod reply;
mod request;
mod status;
pub(crate) mod worker;

pub use check::{Check, Checkup, OfficeState};
pub use combining::*;
pub use command::*;
#[doc(inline)]
pub use docx::{
    BlockId, Content, Encoding, Excerpt, Find, Found, Match, Op, OpResult, OutdatedFields, Place,
    Read, ReadFormat, Story, View, op,
};
#[doc(inline)]
pub use docx::{Error as DocumentError, ErrorKind as DocumentErrorKind};
pub use editing::*;
pub use error::{Code, Error};
pub use files::*;
pub use fonts::*;
pub use format::{Format, Renderer};
pub use ids::{ErrorId, MutationId, Revision, SessionId, Tenant, WorkerIndex};
pub use join::{JoinPdfs, PdfFile};
pub use merge::*;
pub use pages::Pages;
pub use pdf::{Action, Actions, Archive, Attachment};
pub use processors::{ProcessorState, ProcessorStatus, Report};
pub use reply::{Answer, Reply, Timing};
pub use request::{Malformed, Request};
pub(crate) use request::{parse_bounded, parse_naming_fields};
pub use status::{Health, PoolStatus, StoreState, StoreStatus, WorkerState, WorkerStatus};

pub const VERSION: u32 = 1;
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// Fields at their default are left out when written, so that adding a field to a command does not
/// change the digests in stored commit records.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
