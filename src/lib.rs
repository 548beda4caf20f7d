//! docworker creates, edits and converts Word documents in durable sessions.
//!
//! Applications use [`client`] with the types in [`protocol`], and [`batch`] to merge a whole data
//! file. The rest is the service itself; `docs/architecture.md` says how it fits together.

pub mod batch;
mod cli;
pub mod client;
mod config;
mod http;
mod libreoffice;
mod mcp;
mod processors;
pub mod protocol;
mod render;
mod router;
mod store;
mod system;
mod worker;

/// What the executable, the tests, the benchmark and the fuzz targets need. Any release may
/// change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::cli::main;
    pub use crate::processors::queue::Broker;
    pub use crate::protocol::ids::SessionKey;
    pub use crate::system::{memory, pidfd::Pidfd};
    pub use crate::worker::pdf_import::import as import_pdf;

    pub mod config {
        pub use crate::config::{Nats, Render};
    }
    pub mod frame {
        pub use crate::protocol::frame::*;
    }
    pub mod libreoffice {
        pub use crate::libreoffice::*;
    }
    pub mod render {
        pub use crate::render::*;
    }
    pub mod store {
        pub use crate::store::*;
    }
}
