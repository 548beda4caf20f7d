//! Proves that a text is absent: the document is written as for an export, and those bytes are
//! opened and searched anew, each embedded package too.

use super::pattern::Pattern;
use super::search::Search;
use super::values::Vocabulary;
use crate::package::Package;
use crate::package::picture_metadata::Picture;
use crate::wml::appearance::Appearance;
use crate::{BlockId, Document, Error, Limits};

/// How deep packages within packages are searched.
const MAX_NESTING: usize = 3;

/// How a part can be searched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Xml,
    Picture,
    /// A part in which any text is stored as it reads.
    Plain,
    /// A part that may hold text in any form, unless it is a package.
    Opaque,
}

impl Kind {
    pub fn of(package: &Package, name: &str) -> Self {
        let declared = package.content_type(name).unwrap_or_default();
        let declared = declared.to_ascii_lowercase();
        let ending = name.rsplit('.').next().unwrap_or_default();
        let is_plain = ["font", "printersettings", "text/plain"];
        match &*ending.to_ascii_lowercase() {
            _ if declared.starts_with("image/") => Self::Picture,
            "png" | "jpg" | "jpeg" | "gif" | "emf" | "wmf" => Self::Picture,
            "xml" | "rels" | "vml" => Self::Xml,
            _ if declared.ends_with("+xml") || declared.ends_with("/xml") => Self::Xml,
            _ if is_plain.iter().any(|word| declared.contains(word)) => Self::Plain,
            _ if package.size(name) == 0 => Self::Plain,
            _ => Self::Opaque,
        }
    }
}

pub fn prove(document: &Document, pattern: &Pattern, limits: Limits) -> Result<(), Error> {
    let exported = Document::open(document.to_docx()?, Limits::NONE)?;
    let mut proof = Proof {
        pattern,
        room: limits.max_expanded,
    };
    (proof.package(&exported.package, Some(&exported), 0))
        .map_err(|(part, error)| error.at(&part).with_hint(advice(document, &part)))
}

/// Whether a file that an XML part holds as base64 may hold the text.
pub fn may_hold(bytes: Vec<u8>, pattern: &Pattern) -> bool {
    if !bytes.starts_with(b"PK") {
        return pattern.is_in_bytes(&bytes);
    }
    let room = Limits::default().max_expanded;
    Proof { pattern, room }
        .embedded(bytes, MAX_NESTING - 1)
        .is_err()
}

struct Proof<'p> {
    pattern: &'p Pattern,
    /// The bytes that embedded packages may still expand to.
    room: u64,
}

fn stays(place: &str) -> Error {
    Error::unsupported(format!(
        "the text is in {place}, where it cannot be removed"
    ))
}

fn unreadable() -> Error {
    Error::unsupported("this cannot be searched, so it may hold the text")
}

impl Proof<'_> {
    /// An error comes with the name of its part.
    fn package(
        &mut self,
        package: &Package,
        document: Option<&Document>,
        nesting: usize,
    ) -> Result<(), (String, Error)> {
        let vocabulary = Vocabulary::of(package);
        for name in package.names() {
            let outcome = match Kind::of(package, name) {
                _ if is_given_name(name) && self.pattern.is_in(file_stem(name)) => {
                    Err(stays("the part's name"))
                }
                Kind::Xml => self.xml(package, document, name, &vocabulary),
                Kind::Picture | Kind::Plain => package.bytes(name).and_then(|it| self.bytes(&it)),
                Kind::Opaque => package
                    .bytes(name)
                    .and_then(|it| self.embedded(it, nesting)),
            };
            outcome.map_err(|error| (name.to_owned(), error))?;
        }
        Ok(())
    }

    fn xml(
        &self,
        package: &Package,
        document: Option<&Document>,
        name: &str,
        vocabulary: &Vocabulary,
    ) -> Result<(), Error> {
        let search = Search {
            pattern: self.pattern,
            vocabulary,
            with: "",
            word: "",
        };
        let top = package.top(name).map_err(|_| unreadable())?;
        let appearance = document.map(|document| Appearance::new(document, name));
        match search.in_part(top, appearance.transpose()?).first {
            Some(element) => Err(stays(&format!("or beside an element `{element:.60}`"))),
            None => Ok(()),
        }
    }

    fn bytes(&self, bytes: &[u8]) -> Result<(), Error> {
        // Compressed pixels hold any short text by chance.
        let picture = Picture::split(bytes);
        if picture
            .as_ref()
            .is_some_and(|picture| picture.is_compressed)
        {
            return Err(unreadable());
        }
        let searched = picture.as_ref().map_or(bytes, |picture| &picture.metadata);
        if self.pattern.is_in_bytes(searched) {
            Err(stays("this file"))
        } else {
            Ok(())
        }
    }

    fn embedded(&mut self, bytes: Vec<u8>, nesting: usize) -> Result<(), Error> {
        let limits = Limits {
            max_expanded: self.room,
        };
        let package = Package::open(bytes, limits).ok();
        let package = package
            .filter(|_| nesting < MAX_NESTING)
            .ok_or_else(unreadable)?;
        self.room -= package.expanded_bytes();
        (self.package(&package, None, nesting + 1))
            .map_err(|(part, error)| Error::unsupported(error.message).at(part))
    }
}

fn file_stem(name: &str) -> &str {
    let file = name.rsplit('/').next().unwrap_or(name);
    file.split('.').next().unwrap_or(file)
}

/// Whether a picture or an embedded file has kept the name that someone gave it, as it never does
/// in a file that Word saved.
fn is_given_name(name: &str) -> bool {
    let usual = ["image", "hdphoto", "oleObject", "Microsoft_"];
    (name.contains("media/") || name.contains("embeddings/"))
        && !usual.iter().any(|start| file_stem(name).starts_with(start))
}

/// Names the block that shows a part, where there is one.
fn advice(document: &Document, part: &str) -> String {
    match block_showing(document, part, 0) {
        Some(block) => format!("delete block {block}, which holds it, and redact again"),
        None => "try `scrub` first, or remove it in Word".to_owned(),
    }
}

fn block_showing(document: &Document, part: &str, steps: usize) -> Option<BlockId> {
    let package = &document.package;
    package.names().find_map(|source| {
        let relations = package.relations(source).ok()?;
        let leading = relations
            .iter()
            .find(|it| package.target(source, it) == Some(part))?;
        let mut block = None;
        for element in package.root(source).ok()?.descendants() {
            block = element.block_id().or(block);
            if block.is_some() && element.relationship_ids().contains(&leading.id) {
                return block;
            }
        }
        // A workbook belongs to a chart, and that to a paragraph.
        (steps == 0).then(|| block_showing(document, source, 1))?
    })
}
