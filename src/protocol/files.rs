//! The commands that take or give a file.

use std::fmt;
use std::time::SystemTime;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{EncodedImages, Format, Pages, Renderer, is_default};

/// Starts a session with a file, given as `base64` or as an attached descriptor.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Open {
    /// A label for `list`, never opened as a path. Its ending tells Markdown, HTML and text apart.
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub base64: Option<String>,
    /// For an encrypted file. The session and its exports are not encrypted.
    #[serde(skip_serializing_if = "is_default")]
    pub password: Option<Password>,
    /// For Markdown.
    #[serde(skip_serializing_if = "is_default")]
    pub images: EncodedImages,
}

/// Writes a session's document as a file.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Export {
    pub format: Format,
    /// Whether tracked changes and comments are in the file. By default they are in Word, ODT and
    /// RTF files; in the others, changes are accepted and comments left out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub markup: Option<bool>,
    /// Such as `1-3,7`, for PDF and PNG. By default all, or the first for `png`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pages: Option<Pages>,
    /// For PNG: from 10 to 600, by default 120.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dpi: Option<u16>,
    /// For PDF and PNG. By default the service's setting.
    #[serde(default, skip_serializing_if = "is_default")]
    pub renderer: Option<Renderer>,
    /// Return the file as `base64`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inline: bool,
    /// Whether the file can be fetched later. By default it can, unless `inline` is set.
    #[serde(default, skip_serializing_if = "is_default")]
    pub keep: Option<bool>,
}

/// [`Open`] and [`Export`] in one step, with no session. The fields are theirs.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Convert {
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub base64: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub password: Option<Password>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub images: EncodedImages,
    pub format: Format,
    #[serde(default, skip_serializing_if = "is_default")]
    pub markup: Option<bool>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub pages: Option<Pages>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub dpi: Option<u16>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub renderer: Option<Renderer>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub inline: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub keep: Option<bool>,
}

impl Convert {
    pub fn new(open: Open, export: Export) -> Self {
        Self {
            name: open.name,
            base64: open.base64,
            password: open.password,
            images: open.images,
            format: export.format,
            markup: export.markup,
            pages: export.pages,
            dpi: export.dpi,
            renderer: export.renderer,
            inline: export.inline,
            keep: export.keep,
        }
    }

    pub fn into_steps(self) -> (Open, Export) {
        let open = Open {
            name: self.name,
            base64: self.base64,
            password: self.password,
            images: self.images,
        };
        let export = Export {
            format: self.format,
            markup: self.markup,
            pages: self.pages,
            dpi: self.dpi,
            renderer: self.renderer,
            inline: self.inline,
            keep: self.keep,
        };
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
