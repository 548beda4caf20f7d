//! The kinds of PDF, and which of their options go together.

use std::collections::HashSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Code, Error, Export, Format, Password, is_default};

/// Revision 6 of the standard security handler ignores the rest (ISO 32000-2, 7.6.4.3.3).
const MAX_PASSWORD_BYTES: usize = 127;
const MAX_WATERMARK_CHARS: usize = 100;

/// A part of PDF/A (ISO 19005), at level B.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Archive {
    #[serde(rename = "1b")]
    A1b,
    #[serde(rename = "2b")]
    A2b,
    #[serde(rename = "3b")]
    A3b,
}

/// A file that travels inside a PDF.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Attachment {
    /// A file name, without a folder.
    pub name: String,
    pub base64: String,
    /// Such as `text/csv`. By default it follows from the name's ending.
    #[serde(default, skip_serializing_if = "is_default")]
    pub media_type: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: Option<String>,
}

/// Some of `print`, `copy`, `edit` and `annotate`, with commas between them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Actions(pub Vec<Action>);

/// What a reader can be asked not to do with a PDF.
#[derive(Clone, Copy, Debug, PartialEq, Eq, JsonSchema)]
pub enum Action {
    Print,
    Copy,
    /// Changing its content, and adding, removing or turning pages.
    Edit,
    /// Commenting on it, and filling in forms.
    Annotate,
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Print => "print",
            Self::Copy => "copy",
            Self::Edit => "edit",
            Self::Annotate => "annotate",
        })
    }
}

impl TryFrom<String> for Actions {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let named = |name: &str| {
            let all = [Action::Print, Action::Copy, Action::Edit, Action::Annotate];
            (all.into_iter()).find(|action| action.to_string().eq_ignore_ascii_case(name.trim()))
        };
        let actions: Option<_> = text.split(',').map(named).collect();
        (actions.map(Self)).ok_or("give some of print, copy, edit and annotate, such as print,copy")
    }
}

impl From<Actions> for String {
    fn from(actions: Actions) -> Self {
        Vec::from_iter(actions.0.iter().map(Action::to_string)).join(",")
    }
}

impl Attachment {
    pub fn new(name: String, content: &[u8]) -> Self {
        use base64::prelude::{BASE64_STANDARD, Engine};
        Self {
            name,
            base64: BASE64_STANDARD.encode(content),
            ..Self::default()
        }
    }
}

impl Export {
    /// The part of PDF/A that the file is to meet.
    pub(crate) fn archive(&self) -> Option<Archive> {
        let is_archival = self.format == Format::Pdfa;
        let needs_part_3 = self.factur_x.is_some() || is_archival && !self.attachments.is_empty();
        (self.pdfa)
            .or(needs_part_3.then_some(Archive::A3b))
            .or(is_archival.then_some(Archive::A2b))
    }

    /// The first option that is given and makes the file an encrypted one.
    pub(crate) fn encrypting_option(&self) -> Option<&'static str> {
        first_given([
            ("open_password", self.open_password.is_some()),
            ("owner_password", self.owner_password.is_some()),
            ("deny", self.deny.is_some()),
        ])
    }

    /// The first option that is given and that only the built-in renderer can honour.
    pub(crate) fn builtin_option(&self) -> Option<&'static str> {
        let watermark = self.watermark.is_some().then_some("watermark");
        self.writer_option().or(watermark)
    }

    /// The first option that is given and that only the built-in PDF writer can honour.
    fn writer_option(&self) -> Option<&'static str> {
        first_given([
            ("factur_x", self.factur_x.is_some()),
            ("attachments", !self.attachments.is_empty()),
            ("pdfa", self.pdfa.is_some_and(|part| part != Archive::A2b)),
            ("pdfua", self.pdfua),
            ("title", self.title.is_some()),
            ("author", self.author.is_some()),
            ("subject", self.subject.is_some()),
            ("keywords", self.keywords.is_some()),
            ("language", self.language.is_some()),
        ])
    }

    pub(super) fn check_pdf(&self) -> Result<(), Error> {
        let mistake = (self.misplaced_option())
            .or_else(|| self.archive_mistake())
            .or_else(|| self.password_mistake());
        mistake.map_or(Ok(()), |(field, mistake)| {
            Err(Code::InvalidRequest.error(mistake).in_field(field))
        })
    }

    fn misplaced_option(&self) -> Option<Mistake> {
        let of_pdf = (self.writer_option().or(self.encrypting_option()))
            .or(self.pdfa.map(|_| "pdfa"))
            .filter(|_| !self.format.is_pdf());
        if let Some(option) = of_pdf {
            return Some((option, "it is only for PDF"));
        }
        let text = self.watermark.as_ref()?.trim();
        let is_line = (1..=MAX_WATERMARK_CHARS).contains(&text.chars().count())
            && !text.contains(char::is_control);
        if !self.format.has_pages() {
            return Some(("watermark", "it is only for PDF and PNG"));
        }
        (!is_line).then_some(("watermark", "give one line of 1 to 100 characters"))
    }

    fn archive_mistake(&self) -> Option<Mistake> {
        let mut names = HashSet::new();
        if !self.attachments.iter().all(|it| names.insert(&it.name)) {
            return Some(("attachments", "two of them have the same name"));
        }
        let archive = self.archive()?;
        if let Some(option) = self.encrypting_option() {
            return Some((option, "PDF/A does not allow encryption"));
        }
        if archive != Archive::A3b && (self.factur_x.is_some() || !self.attachments.is_empty()) {
            return Some(("pdfa", "only 3b may have attachments"));
        }
        (archive == Archive::A1b && self.pdfua)
            .then_some(("pdfa", "1b cannot also be PDF/UA-1; ask for 2b"))
    }

    fn password_mistake(&self) -> Option<Mistake> {
        for (field, password) in [
            ("open_password", &self.open_password),
            ("owner_password", &self.owner_password),
        ] {
            let length = password.as_ref().map(|Password(text)| text.len());
            if length.is_some_and(|length| !(1..=MAX_PASSWORD_BYTES).contains(&length)) {
                return Some((field, "a password has from 1 to 127 bytes"));
            }
        }
        let owner = self.owner_password.as_ref()?;
        let mistake = match (&self.open_password, &self.deny) {
            (None, None) => "alone it protects nothing; add `open_password` or `deny`",
            (Some(open), Some(_)) if open == owner => {
                "it lifts `deny`, so it must differ from `open_password`"
            }
            _ => return None,
        };
        Some(("owner_password", mistake))
    }
}

/// A field, and what is wrong with it.
type Mistake = (&'static str, &'static str);

fn first_given<const N: usize>(options: [(&'static str, bool); N]) -> Option<&'static str> {
    (options.into_iter()).find_map(|(name, is_given)| is_given.then_some(name))
}
