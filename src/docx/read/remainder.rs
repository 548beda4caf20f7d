//! Cuts a list of items into replies. The items that one reply has no room for stay in the package's
//! memo, so that the next read need not list the document again.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use super::listing::item_bytes;
use crate::package::Remembered;
use crate::{Content, Document, Error, Excerpt, Read};

/// How many unfinished lists are kept for one document. The oldest makes way for a new one.
const MAX_REMAINDERS: usize = 4;

struct Remainder {
    /// The read that goes on with these items, without its `max_chars`.
    read: Read,
    items: VecDeque<Value>,
    bytes: usize,
}

#[derive(Default)]
struct Remainders(Mutex<Vec<Remainder>>);

impl Remainders {
    fn lock(&self) -> MutexGuard<'_, Vec<Remainder>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Remembered for Remainders {
    fn memory_bytes(&self) -> usize {
        self.lock().iter().map(|remainder| remainder.bytes).sum()
    }
}

/// The items that fit in one reply to `read`. `list` gives all the items from `read.from` on.
/// `cursor` gives the reply's `next`, from the number of its items and the first item left out.
pub fn reply(
    document: &Document,
    read: &Read,
    list: impl FnOnce() -> Result<Vec<Value>, Error>,
    cursor: impl FnOnce(usize, &Value) -> Option<String>,
) -> Result<Excerpt, Error> {
    let new = || Ok::<_, Error>(Remainders::default());
    let remainders = document.package.remember("", new)?;
    let asked = Read {
        max_chars: None,
        ..read.clone()
    };
    let kept = (remainders.lock().extract_if(.., |kept| kept.read == asked)).next();
    let mut rest = match kept {
        Some(kept) => kept,
        None => {
            let items = list()?;
            Remainder {
                read: asked,
                bytes: items.iter().map(item_bytes).sum(),
                items: items.into(),
            }
        }
    };
    let count = match read.max_chars {
        Some(room) => fitting(&rest.items, room.get()),
        None => rest.items.len(),
    };
    let items = Vec::from_iter(rest.items.drain(..count));
    let next = rest.items.front().and_then(|first| cursor(count, first));
    if next.is_some() {
        rest.read.from = next.clone();
        rest.bytes -= items.iter().map(item_bytes).sum::<usize>();
        let mut remainders = remainders.lock();
        remainders.insert(0, rest);
        remainders.truncate(MAX_REMAINDERS);
    }
    let content = Content::Items(items);
    Ok(Excerpt { content, next })
}

/// How many items fit in `room` characters, each on a line. The first always does.
fn fitting(items: &VecDeque<Value>, room: usize) -> usize {
    let mut total = 0;
    let within = items.iter().take_while(|item| {
        total += item.to_string().chars().count() + 1;
        total <= room
    });
    within.count().max(1).min(items.len())
}
