//! What kind of file some bytes are.

use std::io::{Cursor, Read};

use zip::ZipArchive;

use super::mhtml;

const COMPOUND_SIGNATURE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";
const OPEN_DOCUMENT_TEXT: &str = "application/vnd.oasis.opendocument.text";
/// This name and the next are in lower case, as the start of a file is when it is looked at.
const FLAT_OPC: &str = "http://schemas.microsoft.com/office/2006/xmlpackage";
const WORD_2003: &str = "http://schemas.microsoft.com/office/word/2003/wordml";
/// How much of a file is looked at. A flat ODT declares some forty namespaces before its type.
const HEAD: usize = 16 << 10;
/// Files with these endings are never text, so text under such a name is a damaged file.
const NEVER_TEXT: [&str; 11] = [
    "docx", "docm", "dotx", "dotm", "doc", "dot", "odt", "ott", "fodt", "rtf", "pdf",
];
/// Markdown may open with HTML such as `<p>` too, so only these make a page of any file.
const PAGE_TAGS: [&str; 5] = ["!doctype html", "html", "head", "body", "meta"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileType {
    /// A DOCX, DOCM, DOTX or DOTM file, or any other zip file, which opening then refuses.
    Docx,
    /// A Word file that is protected by a password.
    Encrypted,
    /// A Word file as a single XML file.
    FlatOpc,
    Doc,
    Word2003,
    Odt,
    FlatOdt,
    Rtf,
    Pdf,
    Html,
    Mhtml,
    Markdown,
    Text,
    Unknown,
}

impl FileType {
    /// Tells a file's type by its content. The name only tells apart the kinds of text that have no
    /// signature.
    pub fn of(bytes: &[u8], name: &str) -> Self {
        if bytes.starts_with(COMPOUND_SIGNATURE) {
            return Self::of_compound(bytes);
        }
        if matches!(bytes, [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..]) {
            return Self::of_zip(bytes).unwrap_or(Self::Docx);
        }
        let (head, ..) = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(HEAD)]);
        let head = head.trim_start().to_ascii_lowercase();
        let binary = |it: char| it < ' ' && !it.is_whitespace() && it != '\u{1A}';
        let ending = name.rsplit_once('.').unwrap_or_default().1;
        let ending = &*ending.to_ascii_lowercase();
        let root = after_prolog(&head).strip_prefix('<').unwrap_or_default();
        let opens = |tag: &str| {
            let rest = root.strip_prefix(tag);
            rest.is_some_and(|rest| rest.starts_with(['>', ' ', '\t', '\r', '\n']))
        };
        let is_root = |name: &str, namespace: &str| {
            let tag = root.split('>').next().unwrap_or_default();
            let own = tag.split_whitespace().next().unwrap_or_default();
            own.rsplit(':').next() == Some(name) && tag.contains(namespace)
        };
        match ending {
            _ if head.starts_with("{\\rtf") => Self::Rtf,
            _ if mhtml::is_archive(&head) && !matches!(ending, "txt" | "text" | "md") => {
                Self::Mhtml
            }
            _ if head.starts_with("%pdf-") => Self::Pdf,
            _ if head.contains(binary) => Self::Unknown,
            _ if opens("office:document") && root.contains(OPEN_DOCUMENT_TEXT) => Self::FlatOdt,
            _ if is_root("package", FLAT_OPC) => Self::FlatOpc,
            _ if is_root("worddocument", WORD_2003) => Self::Word2003,
            _ if PAGE_TAGS.into_iter().any(opens) => Self::Html,
            "html" | "htm" | "xhtml" => Self::Html,
            "txt" | "text" => Self::Text,
            "md" | "markdown" => Self::Markdown,
            _ if NEVER_TEXT.contains(&ending) || head.is_empty() => Self::Unknown,
            _ if head.starts_with("<?xml") || head.starts_with("mime-version:") => Self::Unknown,
            _ if root.starts_with(char::is_alphabetic) && root.contains("</") => Self::Html,
            _ => Self::Markdown,
        }
    }

    fn of_compound(bytes: &[u8]) -> Self {
        match cfb::CompoundFile::open(Cursor::new(bytes)) {
            Ok(file) if file.is_stream("EncryptedPackage") => Self::Encrypted,
            Ok(file) if file.is_stream("WordDocument") => Self::Doc,
            _ => Self::Unknown,
        }
    }

    /// The type of a zip file that is an OpenDocument file. Any other gives `None`.
    fn of_zip(bytes: &[u8]) -> Option<Self> {
        let mut zip = ZipArchive::new(Cursor::new(bytes)).ok()?;
        let mut declared = String::new();
        let mut entry = zip.by_name("mimetype").ok()?.take(200);
        entry.read_to_string(&mut declared).ok()?;
        declared
            .starts_with(OPEN_DOCUMENT_TEXT)
            .then_some(Self::Odt)
    }
}

/// Skips an XML declaration and comments.
fn after_prolog(mut text: &str) -> &str {
    loop {
        let end = match text {
            _ if text.starts_with("<?") => "?>",
            _ if text.starts_with("<!--") => "-->",
            _ => return text,
        };
        text = text.split_once(end).unwrap_or_default().1.trim_start();
    }
}
