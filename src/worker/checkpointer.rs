//! Checkpoints, on a thread of their own so that no edit waits for one.

use std::collections::HashSet;
use std::io;
use std::sync::{Arc, Mutex, mpsc};
use std::thread::JoinHandle;

use super::hot::rebuild;
use crate::protocol::ids::SessionKey;
use crate::store::{self, Store};
use crate::system::{fault, memory};

pub struct Checkpointer {
    requests: mpsc::Sender<SessionKey>,
    /// The sessions that are in the channel, so that none is in it twice.
    waiting: Arc<Mutex<HashSet<SessionKey>>>,
    thread: JoinHandle<()>,
}

impl Checkpointer {
    pub fn start(store: Store) -> io::Result<Self> {
        let (requests, inbox) = mpsc::channel();
        let waiting = Arc::new(Mutex::new(HashSet::new()));
        let taken = Arc::clone(&waiting);
        let thread = std::thread::Builder::new()
            .name("checkpointer".into())
            .spawn(move || {
                for key in inbox {
                    taken.lock().expect("no holder panics").remove(&key);
                    // A panic is logged by its hook, and must not end checkpoints for the rest.
                    let attempt = std::panic::AssertUnwindSafe(|| checkpoint(&store, key));
                    let _ = std::panic::catch_unwind(attempt);
                    memory::give_back();
                }
            })?;
        Ok(Self {
            requests,
            waiting,
            thread,
        })
    }

    pub fn request(&self, key: SessionKey) {
        if self.waiting.lock().expect("no holder panics").insert(key) {
            self.requests.send(key).expect("the thread outlives this");
        }
    }

    /// Waits for every checkpoint that was asked for.
    pub fn finish(self) {
        drop(self.requests);
        self.thread.join().expect("its panics are caught");
    }
}

/// The snapshot is made from the store rather than from a hot document, so it holds exactly what
/// recovery would have found. A failure loses nothing: the log still has every change.
fn checkpoint(store: &Store, key: SessionKey) {
    let outcome = store.checkpoint(key, |contents| {
        fault::point("checkpoint", "any");
        rebuild(contents)?
            .to_snapshot()
            .map_err(|_| io::Error::other("the document cannot be written").into())
    });
    match outcome {
        Ok(()) | Err(store::Error::NotFound | store::Error::Busy) => {}
        Err(error) => tracing::warn!(session_id = %key.id, "a checkpoint failed: {error}"),
    }
}
