//! What every format needs to know beyond the blocks themselves.

use std::sync::Arc;

use super::comments::Comments;
use super::counts::NoteNumbers;
use crate::limits::MAX_READ_BYTES;
use crate::story::{Flow, Paragraph};
use crate::wml::numbering::{Label, Numbering};
use crate::wml::styles::Styles;
use crate::{Document, Error, View};

#[derive(Clone)]
pub struct Reader<'a> {
    pub document: &'a Document,
    pub view: View,
    pub styles: Styles<'a>,
    /// Only the markup view has any comments.
    pub comments: Arc<Comments>,
    pub numbering: Numbering<'a>,
    pub notes: NoteNumbers,
    /// Bytes produced so far. Labels, links and charts can repeat far more than is stored.
    pub spent: usize,
    /// How many files this document is embedded in.
    pub nesting: usize,
}

impl<'a> Reader<'a> {
    pub fn new(document: &'a Document, view: View) -> Result<Self, Error> {
        let styles = Styles::of(document)?;
        let comments = match view {
            View::Markup => Comments::of(document)?,
            View::Final | View::Original => Arc::default(),
        };
        Ok(Self {
            document,
            view,
            numbering: Numbering::of(document, &styles)?,
            styles,
            comments,
            notes: NoteNumbers::default(),
            spent: 0,
            nesting: 0,
        })
    }

    /// A reader for the whole document, and all its flows.
    pub fn whole(document: &'a Document, view: View) -> Result<(Self, Vec<Flow<'a>>), Error> {
        let (mut reader, flows) = (Self::new(document, view)?, document.flows(view)?);
        reader.count_notes(&flows);
        Ok((reader, flows))
    }

    /// Gives a number to each note among `flows` that has none yet.
    pub fn count_notes(&mut self, flows: &[Flow]) {
        for mark in flows.iter().filter_map(|it| Some((it.story, it.note?))) {
            self.notes.count(mark);
        }
    }

    /// The bytes that this read may still produce.
    pub fn allowance(&self) -> usize {
        MAX_READ_BYTES.saturating_sub(self.spent)
    }

    pub fn spend(&mut self, bytes: usize) -> Result<(), Error> {
        crate::stop::poll();
        self.spent += bytes;
        if self.spent > MAX_READ_BYTES {
            let message = format!("the text is longer than {MAX_READ_BYTES} bytes");
            return Err(Error::too_large(message));
        }
        Ok(())
    }

    pub fn label(&mut self, paragraph: &Paragraph) -> Result<Option<Label>, Error> {
        let label = paragraph.label(&mut self.numbering, &self.styles);
        self.spend(label.as_ref().map_or(0, |label| label.text.len()))?;
        Ok(label)
    }
}
