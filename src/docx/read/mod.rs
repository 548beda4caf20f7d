//! Reads a document, or a range of it, as text, Markdown, HTML or a listing.

mod blocks;
mod clauses;
mod comments;
pub(crate) mod conventions;
mod counts;
mod embedded;
mod find;
mod html;
mod inline;
mod listing;
mod markdown;
mod markup;
mod pagination;
mod paragraph;
mod range;
mod reader;
mod remainder;
mod request;
mod section;
#[cfg(test)]
mod tests;
mod text;
pub(crate) mod traces;

use std::collections::HashSet;

pub(crate) use embedded::{Embedded, OpenEmbedded};
pub use html::is_safe_address;
pub(crate) use inline::{Place, Span, picture, spans_to_markdown};
pub(crate) use listing::ListTemplate;
pub(crate) use listing::scrub::list as list_traces;
pub(crate) use markdown::fenced;
pub use pagination::Pagination;
pub use request::{Content, Excerpt, Find, Found, Match, Read, ReadFormat};

use crate::story::{Flow, Unit, joined};
use crate::{Document, Error, Story, View};
use range::Selection;
use reader::Reader;

impl Document {
    /// Reads the whole document: the body, then the headers, the footers and the notes.
    pub fn read(&self, format: ReadFormat, view: View) -> Result<String, Error> {
        let read = Read {
            format,
            view,
            ..Read::default()
        };
        Ok(match self.excerpt(&read)?.content {
            Content::Text(text) => text,
            items => items.to_string(),
        })
    }

    pub fn excerpt(&self, read: &Read) -> Result<Excerpt, Error> {
        self.excerpt_on(read, &Pagination::default())
    }

    /// Only a read of a page needs `pages`.
    pub fn excerpt_on(&self, read: &Read, pages: &Pagination) -> Result<Excerpt, Error> {
        use ReadFormat::{Blocks, Markdown, Outline, Text};
        if read.depth.is_some() && read.format != Outline {
            return Err(Error::invalid_operation("only an outline has one").in_field("depth"));
        }
        if !matches!(read.format, Markdown | Text | Outline | Blocks) {
            return listing::excerpt(self, read);
        }
        let selection = Selection::of(self, read, pages)?;
        if read.format == Outline {
            return blocks::outline(self, &selection, read);
        }
        let budget = read.max_chars.map_or(usize::MAX, usize::from);
        let frame = if read.format == Blocks {
            blocks::FRAME
        } else {
            1
        };
        let supply = selection.units(self, budget, frame)?;
        let (units, mut count) = (&supply.units, supply.cut_at(supply.fitting));
        let mut flows = self.flows_of(&units[..count], read.view)?;
        let mut reader = Reader::new(self, read.view)?;
        reader.catch_up(&selection, &flows)?;
        // Markup, labels and notes add to the text, so the first try can be too long.
        loop {
            if matches!(read.format, Markdown | Text) {
                flows = joined(flows);
            }
            let content = write(reader.clone(), &flows, read.format)?;
            let size = read
                .max_chars
                .map_or(0, |_| content.to_string().chars().count());
            let fitting = (count as u128 * budget as u128 / size.max(1) as u128) as usize;
            let fewer = supply.cut_at(fitting.min(count.saturating_sub(1)));
            if size <= budget || fewer >= count {
                let next = units.get(count).and_then(Unit::id).map(String::from);
                return Ok(Excerpt { content, next });
            }
            count = fewer;
            flows = self.flows_of(&units[..count], read.view)?;
        }
    }
}

fn write<'a>(
    mut reader: Reader<'a>,
    flows: &[Flow<'a>],
    format: ReadFormat,
) -> Result<Content, Error> {
    reader.count_notes(flows);
    if format == ReadFormat::Blocks {
        return blocks::write(&mut reader, flows, false).map(Content::Items);
    }
    let markdown = format == ReadFormat::Markdown;
    let mut sections = Vec::new();
    let mut headers_and_footers = HashSet::new();
    for flow in flows {
        let content = if markdown {
            markdown::write(&mut reader, &flow.blocks)?
        } else {
            text::write(&mut reader, &flow.blocks)?
        };
        let story = flow.story;
        sections.push(
            match flow.note.and_then(|id| reader.notes.name(story, id)) {
                Some(name) if markdown => {
                    let indented = content.trim().replace('\n', "\n    ");
                    format!("[^{name}]: {}\n", indented.replace("\n    \n", "\n\n"))
                }
                Some(name) => format!("[{name}] {}\n", content.trim()),
                _ if content.trim().is_empty() => continue,
                _ if story == Story::Body => content,
                // Each section can have its own copy of the same header.
                _ if !headers_and_footers.insert((story, content.clone())) => continue,
                None if markdown => format!("<!-- {story} -->\n\n{content}"),
                None => format!("[{story}]\n{content}"),
            },
        );
    }
    Ok(Content::Text(sections.join("\n")))
}
