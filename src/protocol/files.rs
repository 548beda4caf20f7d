//! The commands that take or give a file.

use std::fmt;
use std::ops::RangeInclusive;
use std::time::SystemTime;

use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Code, Error, Format, Renderer, is_default};

const DPI: RangeInclusive<u16> = 10..=600;

payload! {
    /// Starts a session with a file, given as `base64` or as an attached descriptor.
    pub struct Open with [file text images] {}
}

payload! {
    /// Writes a session's document as a file.
    pub struct Export with [view rendering pdf delivery] {
        pub format: Format,
    }
}

payload! {
    /// [`Open`] and [`Export`] in one step, with no session.
    pub struct Convert with [file text images view rendering pdf delivery] {
        pub format: Format,
        /// For Markdown and HTML: a Word file, as base64, whose styles, page set-up, headers and
        /// footers to use.
        #[serde(default, skip_serializing_if = "is_default")]
        pub reference: Option<String>,
    }
}

/// Decodes a file's base64, which the usual tools break into lines.
pub(crate) fn decode_base64(text: impl Into<Vec<u8>>) -> Result<Vec<u8>, Error> {
    let mut text = text.into();
    text.retain(|byte| !byte.is_ascii_whitespace());
    let bytes = BASE64_STANDARD.decode(text);
    bytes.map_err(|error| Code::InvalidRequest.error(error))
}

impl Export {
    /// An option that the format would ignore is a mistake: whoever asks for page 1 must not get all.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let format = self.format;
        let (field, mistake) = match self {
            Self { pages: Some(_), .. } if !format.has_pages() => {
                ("pages", "only PDF and PNG have pages")
            }
            Self { dpi: Some(_), .. } if !matches!(format, Format::Png | Format::PngZip) => {
                ("dpi", "only PNG has a resolution")
            }
            Self { dpi: Some(dpi), .. } if !DPI.contains(dpi) => ("dpi", "must be from 10 to 600"),
            _ if self.renderer.is_some() && !format.has_pages() => {
                ("renderer", "only PDF and PNG are rendered")
            }
            _ => return self.check_pdf(),
        };
        Err(Code::InvalidRequest.error(mistake).in_field(field))
    }
}

impl Convert {
    pub fn new(open: Open, export: Export) -> Self {
        let mut convert = Self {
            format: export.format,
            ..Self::default()
        };
        copy_fields!(open => convert, [file text images]);
        copy_fields!(export => convert, [view rendering pdf delivery]);
        convert
    }

    pub fn into_steps(self) -> (Open, Export) {
        let mut open = Open::default();
        let mut export = Export {
            format: self.format,
            ..Export::default()
        };
        copy_fields!(self => open, [file text images]);
        copy_fields!(self => export, [view rendering pdf delivery]);
        (open, export)
    }
}

/// Gets a managed export again.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fetch {
    pub export: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub inline: bool,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Password(pub String);

impl fmt::Debug for Password {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Password(..)")
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Opened {
    /// What the file had and the document lacks.
    #[serde(skip_serializing_if = "is_default")]
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Exported {
    pub format: Format,
    pub bytes: u64,
    /// What drew the pages.
    #[serde(skip_serializing_if = "is_default")]
    pub renderer: Option<Renderer>,
    /// How many pages the whole document has.
    #[serde(skip_serializing_if = "is_default")]
    pub page_count: Option<usize>,
    /// Substituted fonts, links that were not followed, and whatever else the file lacks.
    pub warnings: Vec<String>,
    /// The file is a ZIP file with this many files of the format, as from a split merge.
    #[serde(skip_serializing_if = "is_default")]
    pub files: Option<usize>,
    /// The records that a merge left out.
    #[serde(skip_serializing_if = "is_default")]
    pub failures: Vec<super::RecordFailure>,
    /// What a comparison found, if it was asked to list that.
    #[serde(skip_serializing_if = "is_default")]
    pub differences: Option<Vec<super::Difference>>,
    /// The name to [`Fetch`] the file by, while it is kept.
    #[serde(skip_serializing_if = "is_default")]
    pub export: Option<String>,
    #[serde(with = "humantime_serde", skip_serializing_if = "is_default")]
    #[schemars(with = "Option<String>")]
    pub expires: Option<SystemTime>,
    #[serde(skip_serializing_if = "is_default")]
    pub base64: Option<String>,
}

impl Exported {
    /// The ending of the file's name.
    pub fn extension(&self) -> &'static str {
        self.files.map_or(self.format.extension(), |_| "zip")
    }
}
