//! A document in memory, with the log that says whether it is still the stored one.

use crate::render::PageCache;
use crate::store::{self, Contents, Folder, Log};
use docx::{Change, Document};

/// A session's document in memory. It is only a cache, which is dropped on any doubt and loaded again.
pub struct Hot {
    pub log: Log,
    /// The document, which a closed session lacks.
    pub document: Option<Document>,
    /// What is known of the pages of the document as it is now.
    pub pages: PageCache,
    /// The bytes that its file can still grow by, at least, if that is known.
    pub headroom: Option<u64>,
    /// How much of the log's unapplied bytes a checkpoint has been asked for.
    requested: u64,
    /// How many blocks the log had when the session was last measured.
    measured: Option<u64>,
}

impl Hot {
    pub fn new(log: Log, document: Option<Document>) -> Self {
        Self {
            log,
            document,
            pages: PageCache::default(),
            headroom: None,
            requested: 0,
            measured: None,
        }
    }

    pub fn load(folder: &Folder) -> Result<Self, store::Error> {
        let (log, contents) = folder.load()?;
        Ok(Self::new(log, contents.map(rebuild).transpose()?))
    }

    pub fn memory_bytes(&self) -> u64 {
        let document = self.document.as_ref().map_or(0, Document::memory_bytes);
        self.log.memory_bytes() + document + self.pages.memory_bytes()
    }

    /// Whether the session may take more room on disk than when this last returned true. Most
    /// records fit into the log's last block.
    pub fn needs_measuring(&mut self) -> bool {
        let blocks = self.log.bytes().div_ceil(store::BLOCK);
        self.measured.replace(blocks) != Some(blocks)
    }

    /// Whether replay has grown enough to be worth a checkpoint; true once for each such growth.
    /// The log is compared with the document, so that checkpoints cost a constant share of the edits.
    pub fn has_outgrown_snapshot(&mut self) -> bool {
        let grown = self.log.unapplied() - self.requested > (self.memory_bytes() / 8).max(1 << 20);
        if grown {
            self.requested = self.log.unapplied();
        }
        grown
    }
}

/// The stored document. Today's limits do not apply: what was once accepted must open.
pub fn rebuild(contents: Contents) -> Result<Document, store::Error> {
    // These messages reach the log, so they leave out the engine's, which may quote the document.
    let damaged = |what: &str| store::Error::Damaged(what.to_owned());
    let mut document = Document::from_snapshot(contents.snapshot)
        .map_err(|_| damaged("`document.docx` does not open"))?;
    for change in contents.changes {
        serde_json::from_slice::<Change>(&change)
            .ok()
            .and_then(|change| document.replay(&change).ok())
            .ok_or_else(|| damaged("a change in `commits` does not fit the document"))?;
    }
    Ok(document)
}
