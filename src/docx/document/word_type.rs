//! Documents, templates and their macro-enabled forms. Word refuses a file whose name says one of
//! them and whose content says another.

use crate::Document;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordType {
    Docx,
    Docm,
    Dotx,
    Dotm,
}

impl WordType {
    pub(crate) fn content_type(self) -> &'static str {
        match self {
            Self::Docx => {
                "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
            }
            Self::Dotx => {
                "application/vnd.openxmlformats-officedocument.wordprocessingml.template.main+xml"
            }
            Self::Docm => "application/vnd.ms-word.document.macroEnabled.main+xml",
            Self::Dotm => "application/vnd.ms-word.template.macroEnabledTemplate.main+xml",
        }
    }
}

/// An exported file, and what its type could not hold.
pub struct Written {
    pub bytes: Vec<u8>,
    pub warnings: Vec<String>,
}

impl Document {
    /// The type that the file had when it was opened.
    pub fn word_type(&self) -> WordType {
        let declared = self.package.content_type(&self.main).unwrap_or_default();
        let mut others = [WordType::Docm, WordType::Dotx, WordType::Dotm].into_iter();
        (others.find(|it| it.content_type().eq_ignore_ascii_case(&declared)))
            .unwrap_or(WordType::Docx)
    }
}
