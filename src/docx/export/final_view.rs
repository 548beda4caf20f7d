//! The clean copy: a document with its comments deleted and every change accepted.

use crate::edit::ops::{comments, orphans, resolve};
use crate::wml::comments::is_review_part;
use crate::wml::revisions::{Resolution, Resolver};
use crate::{Document, Error};

/// What reviewers leave in a document.
#[derive(Clone, Copy, Debug, Default)]
pub struct Review {
    pub changes: bool,
    pub comments: bool,
}

impl Document {
    /// A copy with no comments and every change accepted, and without the notes, pictures, links
    /// and other parts that only deleted content used. It can be edited like any document, and its
    /// blocks keep their ids.
    pub fn final_view(&self) -> Result<Document, Error> {
        self.keeping(Review::default())
    }

    /// Like [`Self::final_view`], but the changes or the comments stay if `kept` says so.
    pub fn keeping(&self, kept: Review) -> Result<Document, Error> {
        if kept.changes && kept.comments || self.is_clean()? {
            return Ok(self.clone());
        }
        self.edited_copy(|transaction| {
            if !kept.comments {
                comments::remove_all(transaction)?;
            }
            if !kept.changes {
                resolve::in_every_part(transaction, &mut Resolver::new(Resolution::Accept))?;
            }
            orphans::sweep(transaction)
        })
    }

    /// Whether any of its text has a tracked change or a comment.
    pub fn is_under_review(&self) -> Result<bool, Error> {
        for part in self.revisable_parts()? {
            if self.has_markup(part)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_clean(&self) -> Result<bool, Error> {
        Ok(!self.is_under_review()?
            && !self
                .package
                .relations(&self.main)?
                .iter()
                .any(is_review_part))
    }
}
