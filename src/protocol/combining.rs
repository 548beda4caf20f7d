//! The commands that make one file of several documents.

use std::fs::File;
use std::io::{self, Read, Seek};

use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Export, Open, Revision, is_default};
#[doc(inline)]
pub use docx::{Difference, DifferenceKind};

/// Writes a redline: the new version, with tracked changes that lead to it from the old.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Compare {
    pub old: Version,
    pub new: Version,
    /// The author of the changes.
    #[serde(skip_serializing_if = "is_default")]
    pub author: Option<String>,
    /// Also list the `differences` in the result.
    #[serde(skip_serializing_if = "is_default")]
    pub list: bool,
    /// How the redline is written. It shows its markup in every format, unless this says not to.
    pub export: Export,
}

payload! {
    /// A file, given as `base64`, or else the document of the request's session.
    pub struct Version with [file text images] {
        /// An earlier revision of the session.
        #[serde(default, skip_serializing_if = "is_default")]
        pub revision: Option<Revision>,
    }
}

/// Joins files, each with its own look, numbers, sections and headers. There is no session.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Join {
    /// Each is given as `base64`.
    pub documents: Vec<Open>,
    #[serde(default)]
    pub export: Export,
}

impl Compare {
    pub fn needs_session(&self) -> bool {
        self.old.base64.is_none() || self.new.base64.is_none()
    }
}

impl Open {
    /// Takes the whole of a file as its `base64`.
    pub fn with_content(self, mut file: &File) -> io::Result<Self> {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut bytes)?;
        let base64 = Some(BASE64_STANDARD.encode(bytes));
        Ok(Self { base64, ..self })
    }
}

impl From<Open> for Version {
    fn from(open: Open) -> Self {
        let mut version = Self::default();
        copy_fields!(open => version, [file text images]);
        version
    }
}

impl From<&Version> for Open {
    fn from(version: &Version) -> Self {
        let mut open = Self::default();
        copy_fields!(version => open, [file text images]);
        open
    }
}
