//! Numbers footnotes and endnotes as their references are met, and resolves their text.

use std::rc::Rc;
use std::sync::Arc;

use docx::Story;
use docx::wml::notes::{NoteOptions, Restart, has_custom_mark};
use docx::wml::properties::ParagraphProperties;
use docx::xml::Element;
use rustc_hash::FxHashMap;

use super::Resolver;
use super::paragraph::Spans;
use crate::Error;
use crate::model::{
    Backdrop, Block, Content, Footnote, NoteId, PageField, PageFieldKind, Paragraph, Span,
};
use crate::page::{Role, Target};

#[derive(Clone)]
enum Mark {
    Text(String),
    ByPage(Rc<PageField>),
}

#[derive(Default)]
pub struct Notes<'a> {
    pub footnotes: Vec<Footnote<'a>>,
    /// The text of the endnotes that are not yet placed.
    endnotes: Vec<Block>,
    /// How many footnotes, and how many endnotes, have been numbered since each count started.
    counts: [usize; 2],
    /// The notes that have not been referred to yet, by id.
    unused: [Option<FxHashMap<i64, &'a Element>>; 2],
    /// The mark of the note that is being resolved, and the name of its anchor.
    current: Option<(Mark, Arc<str>)>,
}

fn slot(story: Story) -> usize {
    usize::from(story == Story::Endnote)
}

impl<'a> Resolver<'a> {
    fn notes_part(&self, story: Story) -> Result<Option<(&'a str, &'a Element)>, Error> {
        let (package, kind) = (
            &self.document.package,
            ["footnotes", "endnotes"][slot(story)],
        );
        let Some(&part) = package.related(&self.document.main, kind)?.first() else {
            return Ok(None);
        };
        Ok(Some((part, package.root(part)?)))
    }

    pub(super) fn note_options(&self, story: Story) -> NoteOptions<'a> {
        NoteOptions::new(story, self.section, self.cascade.settings)
    }

    /// Restarts the counts of the kinds of note that are numbered anew in each section.
    pub(super) fn restart_notes(&mut self) {
        for story in [Story::Footnote, Story::Endnote] {
            if self.note_options(story).restart == Restart::EachSection {
                self.notes.counts[slot(story)] = 0;
            }
        }
    }

    pub(super) fn note_reference(
        &mut self,
        story: Story,
        reference: &Element,
        spans: &mut Spans,
    ) -> Result<(), Error> {
        let Some((part, root)) = self.notes_part(story)? else {
            return Ok(());
        };
        let by_id = |note: &'a Element| Some((note.w_number("id")?, note));
        let unused = self.notes.unused[slot(story)]
            .get_or_insert_with(|| root.children().iter().filter_map(by_id).collect());
        let Some((id, note)) = reference
            .w_number("id")
            .and_then(|id| unused.remove_entry(&id))
        else {
            return Ok(());
        };
        if self.part != self.document.main {
            self.unknown("a note that is referred to from outside the body");
            return Ok(());
        }
        let (options, has_custom_mark) = (self.note_options(story), has_custom_mark(reference));
        let footnote = NoteId(self.notes.footnotes.len());
        let count = &mut self.notes.counts[slot(story)];
        let mark = if has_custom_mark {
            Mark::Text(String::new())
        } else if story == Story::Footnote && options.restart == Restart::EachPage {
            Mark::ByPage(PageField::bare(PageFieldKind::NoteMark(footnote)))
        } else {
            *count += 1;
            Mark::Text(options.mark(*count - 1))
        };
        // No bookmark's name has a space.
        let anchor: Arc<str> = format!("{story} {id}").into();
        spans.link = Some(Target::Anchor(anchor.clone()));
        self.push_mark(&mark, spans);

        self.notes.current = Some((mark, anchor));
        let node = self.node(Some(spans.node), Role::Note);
        let mut blocks = self.story(part, note, Some(node), Backdrop::default())?;
        self.notes.current = None;
        if story == Story::Endnote {
            self.notes.endnotes.append(&mut blocks);
            return Ok(());
        }
        spans.push(Content::Footnote(footnote));
        self.notes.footnotes.push(Footnote {
            blocks,
            options,
            has_custom_mark,
            page: Default::default(),
        });
        Ok(())
    }

    fn push_mark(&mut self, mark: &Mark, spans: &mut Spans) {
        match mark {
            Mark::Text(text) => spans.push_text(text),
            Mark::ByPage(field) => self.push_page_field(field.clone(), spans),
        }
    }

    /// Adds the mark at the start of a note's own text.
    pub(super) fn own_note_mark(&mut self, spans: &mut Spans) {
        if let Some((mark, anchor)) = self.notes.current.clone() {
            spans.push(Content::Anchor(anchor));
            self.push_mark(&mark, spans);
        }
    }

    /// The endnotes so far, under their separator.
    pub(super) fn take_endnotes(&mut self) -> Result<Vec<Block>, Error> {
        if self.notes.endnotes.is_empty() {
            return Ok(Vec::new());
        }
        let mut blocks = self.separator(Story::Endnote, "separator")?;
        blocks.append(&mut self.notes.endnotes);
        Ok(blocks)
    }

    pub(super) fn footnote_separators(&mut self) -> Result<[Vec<Block>; 2], Error> {
        if self.notes.footnotes.is_empty() {
            return Ok(Default::default());
        }
        let first = self.separator(Story::Footnote, "separator")?;
        Ok([
            first,
            self.separator(Story::Footnote, "continuationSeparator")?,
        ])
    }

    /// The special note of this type, or else the one that Word would make.
    fn separator(&mut self, story: Story, kind: &str) -> Result<Vec<Block>, Error> {
        if let Some((part, root)) = self.notes_part(story)? {
            let mut notes = root.children().iter();
            if let Some(note) = notes.find(|note| note.w_attribute("type").as_deref() == Some(kind))
            {
                return self.story(part, note, None, Backdrop::default());
            }
        }
        let (format, node) = (self.default_format(), self.node(None, Role::Paragraph));
        let rule = Span::new(
            format.clone(),
            Content::Separator {
                is_full: kind != "separator",
            },
        );
        let paragraph = Paragraph::bare(
            Rc::new(ParagraphProperties::default()),
            format,
            vec![rule],
            node,
        );
        Ok(vec![Block::Paragraph(Box::new(paragraph))])
    }
}
