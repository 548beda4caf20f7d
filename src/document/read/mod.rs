//! Reads a document as plain text or as Markdown.

mod inline;
mod markdown;
mod numbering;
pub(crate) mod numerals;
mod styles;
mod text;

use std::collections::{HashMap, HashSet};

use super::limits::MAX_READ_BYTES;
use super::story::{Flow, Paragraph};
use super::xml::{Element, Ns};
use super::{Document, Error, ReadFormat, Story, View};
use numbering::{Label, Numbering};
use styles::Styles;

impl Document {
    /// The body, then the headers, the footers and the notes. Comments are left out.
    pub fn read(&self, format: ReadFormat, view: View) -> Result<String, Error> {
        let flows = self.flows(view)?;
        let mut reader = Reader::new(self, &flows)?;
        let mut sections = Vec::new();
        let mut margins = HashSet::new();
        for flow in &flows {
            let content = match format {
                ReadFormat::Markdown => markdown::write(&mut reader, &flow.blocks)?,
                ReadFormat::Text => text::write(&mut reader, &flow.blocks)?,
            };
            let note = flow.note.and_then(|id| reader.note_name(flow.story, id));
            let story = flow.story;
            sections.push(match (note, format) {
                (Some(name), ReadFormat::Markdown) => {
                    let indented = content.trim().replace('\n', "\n    ");
                    format!("[^{name}]: {}\n", indented.replace("\n    \n", "\n\n"))
                }
                (Some(name), ReadFormat::Text) => format!("[{name}] {}\n", content.trim()),
                _ if content.trim().is_empty() => continue,
                _ if story == Story::Body => content,
                // Each section can have its own copy of the same header.
                _ if !margins.insert((story, content.clone())) => continue,
                (None, ReadFormat::Markdown) => format!("<!-- {story} -->\n\n{content}"),
                (None, ReadFormat::Text) => format!("[{story}]\n{content}"),
            });
        }
        Ok(sections.join("\n"))
    }
}

/// What both formats need to know beyond the blocks themselves.
struct Reader<'a> {
    document: &'a Document,
    styles: Styles<'a>,
    numbering: Numbering<'a>,
    note_names: HashMap<(Story, i64), String>,
    /// Bytes produced so far. Labels, links and charts can repeat far more than is stored.
    spent: usize,
}

impl<'a> Reader<'a> {
    fn new(document: &'a Document, flows: &[Flow]) -> Result<Self, Error> {
        let root = |kind| {
            let parts = document.package.related(&document.main, kind)?;
            (parts.first().map(|part| document.package.root(part))).transpose()
        };
        let styles = Styles::new(root("styles")?);
        let numbering = root("numbering")?.map(|root| Numbering::new(root, &styles));
        let mut note_names = HashMap::new();
        for (story, prefix) in [(Story::Footnote, ""), (Story::Endnote, "e")] {
            let notes = flows.iter().filter(|flow| flow.story == story);
            for (id, number) in notes.filter_map(|flow| flow.note).zip(1..) {
                note_names.insert((story, id), format!("{prefix}{number}"));
            }
        }
        Ok(Self {
            document,
            styles,
            numbering: numbering.unwrap_or_default(),
            note_names,
            spent: 0,
        })
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Error> {
        self.spent += bytes;
        if self.spent > MAX_READ_BYTES {
            let message = format!("the text is longer than {MAX_READ_BYTES} bytes");
            return Err(Error::too_large(message));
        }
        Ok(())
    }

    fn note_name(&self, story: Story, id: i64) -> Option<&str> {
        self.note_names.get(&(story, id)).map(String::as_str)
    }

    fn label(&mut self, paragraph: &Paragraph) -> Result<Option<Label>, Error> {
        let label = self.numbering.label(paragraph.properties, &self.styles);
        self.spend(label.as_ref().map_or(0, |label| label.text.len()))?;
        Ok(label)
    }

    /// The words of a chart or a diagram: titles, names of series and categories, and shapes' text.
    fn graphic_lines(&mut self, part: &str) -> Result<Vec<String>, Error> {
        let words = |element: &Element, ns, name, separator| {
            let leaves = element.descendants().filter(|it| it.is(ns, name));
            leaves
                .map(Element::text)
                .collect::<Vec<_>>()
                .join(separator)
        };
        self.spend(self.document.package.size(part) as usize)?;
        // Word shows a placeholder for a chart that it cannot parse, and the rest of the document.
        let Ok(root) = self.document.package.parse_aside(part) else {
            return Ok(vec![format!("[unreadable graphic {part}]")]);
        };
        let mut pending = vec![&root];
        let (mut lines, mut seen) = (Vec::new(), HashSet::new());
        while let Some(element) = pending.pop() {
            match element.name() {
                (Ns::Drawing, "p") => lines.push(words(element, Ns::Drawing, "t", "")),
                (Ns::Chart, "strCache") => {
                    let line = words(element, Ns::Chart, "v", ", ");
                    // Every series repeats the categories.
                    lines.extend(seen.insert(line.clone()).then_some(line));
                }
                _ => pending.extend(element.children().iter().rev()),
            }
        }
        lines.retain(|line| !line.trim().is_empty());
        Ok(lines)
    }
}
