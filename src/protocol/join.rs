//! The command that makes one PDF of several.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Export, Format};

payload! {
    /// Makes one PDF of several, with no session.
    pub struct JoinPdfs with [metadata protection delivery] {
        /// In the order of their pages.
        pub files: Vec<PdfFile>,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PdfFile {
    /// What an error calls it.
    #[serde(default)]
    pub name: String,
    pub base64: String,
}

impl JoinPdfs {
    /// Makes a join with the metadata and the passwords of `export`.
    pub(crate) fn new(files: Vec<PdfFile>, export: &Export) -> Self {
        let mut join = Self {
            files,
            ..Self::default()
        };
        copy_fields!(export => join, [metadata protection]);
        join
    }

    /// How the joined file is written.
    pub(crate) fn export(&self) -> Export {
        let mut export = Export {
            format: Format::Pdf,
            ..Export::default()
        };
        copy_fields!(self => export, [metadata protection]);
        export
    }
}
