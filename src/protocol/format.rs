//! The formats of files, and the renderers that draw those with pages.

use schemars::JsonSchema;
use serde::de::value::{Error as NameError, StrDeserializer};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "FileFormat")]
pub enum Format {
    #[default]
    Docx,
    Docm,
    Dotx,
    Dotm,
    Pdf,
    /// PDF/A-2b, for archives.
    Pdfa,
    /// One page.
    Png,
    /// A ZIP file with a PNG for each page.
    PngZip,
    Markdown,
    Html,
    Text,
    Odt,
    Rtf,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Docx => "docx",
            Self::Docm => "docm",
            Self::Dotx => "dotx",
            Self::Dotm => "dotm",
            Self::Pdf | Self::Pdfa => "pdf",
            Self::Png => "png",
            Self::PngZip => "zip",
            Self::Markdown => "md",
            Self::Html => "html",
            Self::Text => "txt",
            Self::Odt => "odt",
            Self::Rtf => "rtf",
        }
    }

    /// The format that a name's ending stands for, in any letter case.
    pub fn of_file(name: &str) -> Option<Self> {
        name.rsplit_once('.')?.1.parse().ok()
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Markdown | Self::Html | Self::Text)
    }

    pub fn is_pdf(self) -> bool {
        matches!(self, Self::Pdf | Self::Pdfa)
    }

    pub fn has_pages(self) -> bool {
        matches!(self, Self::Pdf | Self::Pdfa | Self::Png | Self::PngZip)
    }
}

/// A format is known by its name in the protocol, or by a file's ending.
impl std::str::FromStr for Format {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match &*text.to_ascii_lowercase() {
            "md" => Ok(Self::Markdown),
            "htm" => Ok(Self::Html),
            "txt" => Ok(Self::Text),
            "zip" => Ok(Self::PngZip),
            "pdf/a" => Ok(Self::Pdfa),
            name => Self::deserialize(StrDeserializer::new(name)),
        }
    }
}

/// What draws pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Renderer {
    /// Built-in, or LibreOffice where that would lose something.
    Auto,
    Builtin,
    Libreoffice,
}
