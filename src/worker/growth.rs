//! Refuses the edit after which a document could no longer be exported, or be opened again.

use bytesize::ByteSize;

use super::hot::Hot;
use super::watch::MemoryLimit;
use crate::protocol::{Code, Error};
use docx::Document;

/// A worker holds a document beside the copy that a checkpoint loads, and still has to work on it.
const COPIES: u64 = 3;
const HINT: &str = "nothing was changed; go on in another document";

#[derive(Clone, Copy)]
pub struct Bounds {
    pub file_bytes: Option<u64>,
    pub memory: Option<MemoryLimit>,
}

/// What a document took before an edit.
#[derive(Clone, Copy)]
pub struct Size {
    expanded: u64,
    memory: u64,
}

impl Size {
    pub fn of(document: &Document) -> Self {
        Self {
            expanded: document.package.expanded_bytes(),
            memory: document.package.memory_bytes(),
        }
    }
}

impl Bounds {
    /// Checks a document that has just had an edit, whose change takes `change` bytes. A document
    /// that is already past a bound can be edited down.
    pub fn check(self, hot: &mut Hot, before: Size, change: usize) -> Result<(), Error> {
        let document = hot.document.as_ref().expect("it has just been edited");
        // A change holds all that it adds, so the file is compressed only when it may be too large.
        let headroom = hot
            .headroom
            .and_then(|room| room.checked_sub(change as u64));
        hot.headroom = headroom;
        let after = Size::of(document);
        if after.expanded <= before.expanded {
            return Ok(());
        }
        if let Some(limit) = self.memory
            && after.memory > before.memory.max(limit.bytes() / COPIES)
        {
            return Err(limit.refusal("the document would need").with_hint(HINT));
        }
        let (Some(most), None) = (self.file_bytes, headroom) else {
            return Ok(());
        };
        let mut bytes = document.package.written_bytes_at_most();
        if bytes > most {
            bytes = document.to_docx()?.len() as u64;
        }
        hot.headroom = most.checked_sub(bytes);
        hot.headroom.map(drop).ok_or_else(|| {
            let (bytes, most) = (ByteSize(bytes), ByteSize(most));
            let message = format!(
                "the document's file would have {bytes}, and pool.max-input and pool.max-output \
                 allow {most} for a file that is exported and opened again"
            );
            Code::TooLarge.error(message).loggable().with_hint(HINT)
        })
    }
}
