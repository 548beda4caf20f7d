//! A document's comments, with their text.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Reader, text};
use crate::package::Remembered;
use crate::wml::comments;
use crate::{Document, Error, View};

pub struct Comment {
    pub id: i64,
    pub author: String,
    pub date: Option<String>,
    pub text: String,
    pub reply_to: Option<i64>,
    pub resolved: bool,
}

impl Comment {
    /// Describes the comment in words such as `comment 2 by Ann, reply to 1: Agreed`.
    pub fn describe(&self) -> String {
        let reply = (self.reply_to).map_or(String::new(), |id| format!(", reply to {id}"));
        let resolved = if self.resolved { ", resolved" } else { "" };
        format!(
            "comment {} by {}{reply}{resolved}: {}",
            self.id, self.author, self.text
        )
    }
}

/// A document's comments, for looking up by id.
#[derive(Default)]
pub struct Comments {
    by_id: HashMap<i64, Comment>,
    bytes: usize,
}

impl Remembered for Comments {
    fn memory_bytes(&self) -> usize {
        self.bytes
    }
}

impl Comments {
    pub fn of(document: &Document) -> Result<Arc<Self>, Error> {
        document.package.remember("", || {
            let all = all(document)?;
            let size = |comment: &Comment| size_of::<Comment>() + comment.text.len();
            Ok(Self {
                bytes: all.iter().map(size).sum(),
                by_id: all.into_iter().map(|it| (it.id, it)).collect(),
            })
        })
    }

    pub fn get(&self, id: i64) -> Option<&Comment> {
        self.by_id.get(&id)
    }
}

/// The comments in the order of their part.
pub fn all(document: &Document) -> Result<Vec<Comment>, Error> {
    let Some(part) = document.related_part("comments")? else {
        return Ok(Vec::new());
    };
    let stored = comments::all(document)?;
    let contents = document.blocks_in_each(part, stored.iter().map(|comment| comment.element))?;
    let mut reader = Reader::new(document, View::Final)?;
    let read = stored.iter().zip(contents).map(|(comment, blocks)| {
        let element = comment.element;
        Ok(Comment {
            id: comment.id,
            author: element.w_attribute("author").unwrap_or_default().into(),
            date: element.w_attribute("date").map(String::from),
            text: text::write(&mut reader, &blocks)?.trim().to_owned(),
            reply_to: comment.reply_to,
            resolved: comment.resolved,
        })
    });
    read.collect()
}
