//! The words of a part that a story only points to: a chart, a diagram, or a whole file that Word
//! merges in when it opens the document.

use std::collections::HashSet;

use super::{Reader, text};
use crate::xml::{Element, Ns};
use crate::{Document, Error, Limits};

/// How deep a read follows files that are embedded in files.
const MAX_NESTING: usize = 3;

/// A file that a document embeds.
pub enum Embedded {
    Document(Document),
    Text(String),
}

/// The importers implement this trait. They build on reading, which therefore cannot call them.
pub trait OpenEmbedded: Sized {
    /// Gives nothing for a file that is damaged or of an unknown kind.
    fn open(bytes: Vec<u8>, name: &str, limits: Limits) -> Option<Self>;
}

impl Reader<'_> {
    pub fn graphic_lines(&mut self, part: &str) -> Result<Vec<String>, Error> {
        let package = &self.document.package;
        self.spend(package.size(part) as usize)?;
        let mut lines = match package.parse_aside(part) {
            Ok(root) if root.local() != "html" => xml_lines(&root),
            _ => match self.file_text(package.bytes(part)?, part)? {
                Some(text) => text.lines().map(String::from).collect(),
                // Word shows a placeholder for what it cannot parse, and the rest of the document.
                None => vec![format!("[unreadable graphic {part}]")],
            },
        };
        lines.retain(|line| !line.trim().is_empty());
        Ok(lines)
    }

    fn file_text(&mut self, bytes: Vec<u8>, name: &str) -> Result<Option<String>, Error> {
        let limits = Limits {
            max_expanded: self.allowance() as u64,
        };
        let opened = (self.nesting < MAX_NESTING).then(|| Embedded::open(bytes, name, limits));
        let document = match opened.flatten() {
            Some(Embedded::Document(document)) => document,
            Some(Embedded::Text(text)) => return Ok(Some(text)),
            None => return Ok(None),
        };
        self.spend(document.package.expanded_bytes() as usize)?;
        let (mut inner, flows) = Reader::whole(&document, self.view)?;
        (inner.nesting, inner.spent) = (self.nesting + 1, self.spent);
        let texts = flows
            .iter()
            .map(|flow| text::write(&mut inner, &flow.blocks));
        let text = texts.collect::<Result<String, _>>()?;
        self.spent = inner.spent;
        Ok(Some(text))
    }
}

/// Titles, names of series and categories, the text of shapes, and Word's own paragraphs.
fn xml_lines(root: &Element) -> Vec<String> {
    let words = |element: &Element, name, separator| {
        let leaves = element.descendants().filter(|it| it.local() == name);
        leaves
            .map(Element::text)
            .collect::<Vec<_>>()
            .join(separator)
    };
    let mut pending = vec![root];
    let (mut lines, mut seen) = (Vec::new(), HashSet::new());
    while let Some(element) = pending.pop() {
        match element.name() {
            (_, "p") => lines.push(words(element, "t", "")),
            (Ns::Chart, "strCache" | "strLit" | "multiLvlStrCache") => {
                let line = words(element, "v", ", ");
                // Every series repeats the categories.
                lines.extend(seen.insert(line.clone()).then_some(line));
            }
            (Ns::Chart, "tx") if element.child(Ns::Chart, "v").is_some() => {
                lines.push(words(element, "v", ""));
            }
            _ => pending.extend(element.children().iter().rev()),
        }
    }
    lines
}
