//! Copies of a document that are prepared for an export. Each shares what it did not change.

mod barcodes;
mod bound_data;
mod field_results;
mod final_view;
mod linked_images;
mod note_order;
mod save_as;

use std::time::SystemTime;

pub use final_view::Review;

use crate::edit::ops::tracked_move::move_bookmarks;
use crate::edit::transaction::{ROOT, Transaction};
use crate::wml::revisions::moves::{OWN_NAME, Side};
use crate::xml::{Element, Xml};
use crate::{Document, EditContext, Error, Limits, WordType, Written};

impl Document {
    /// Writes the file as Word's Save As would. Where edits have added or moved notes, their ids
    /// follow their marks.
    pub fn to_word(&self, word_type: WordType) -> Result<Written, Error> {
        let copy = self.with_bookmarks_unmoved()?;
        if self.has_placed_notes {
            return copy.with_notes_in_order()?.write_as(word_type);
        }
        copy.write_as(word_type)
    }

    /// Another program that rejects a move deletes the moved text with all that is in it. So in a
    /// file, the bookmarks of the moves that edits made are where the text was.
    fn with_bookmarks_unmoved(&self) -> Result<Document, Error> {
        let is_own = |start: &Element| {
            (start.w_attribute("name")).is_some_and(|name| name.starts_with(OWN_NAME))
        };
        self.edited_copy(|transaction| {
            for (_, part) in self.story_parts()? {
                if self.has_markup(part)? {
                    move_bookmarks(transaction, part, Side::From, is_own)?;
                }
            }
            Ok(())
        })
    }

    /// A copy that `change` has edited. What the document holds already is subject to no limit.
    pub(crate) fn edited_copy(
        &self,
        change: impl FnOnce(&mut Transaction) -> Result<(), Error>,
    ) -> Result<Document, Error> {
        let mut copy = self.clone();
        let context = EditContext::new(Limits::NONE, SystemTime::UNIX_EPOCH);
        let mut transaction = Transaction::begin(&mut copy, &context);
        change(&mut transaction)?;
        transaction.commit();
        Ok(copy)
    }

    /// A copy in which `change` has edited a draft of the root of `part`.
    pub fn with_changed_part(
        &self,
        part: &str,
        change: impl FnOnce(&mut Xml),
    ) -> Result<Document, Error> {
        self.edited_copy(|transaction| {
            transaction.load(part)?;
            transaction.modify(part, ROOT, |_, root| {
                change(root);
                Ok(())
            })
        })
    }
}
