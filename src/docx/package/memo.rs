//! What has been worked out from a whole package, and holds only until any of its parts changes.
//!
//! An [index](super::Index) is for edits: it belongs to one part and follows each splice. The memo is
//! for reads: it lets a client take a document piece by piece, and pay for the whole only once.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Package;

/// A value that the memo can keep. It must not hold an element, or the next edit would copy that.
pub trait Remembered: Any + Send + Sync {
    /// An estimate of the memory that it holds. It is asked for after every command.
    fn memory_bytes(&self) -> usize;
}

type Entries = HashMap<(TypeId, String), Arc<dyn Remembered>>;

#[derive(Default)]
pub(super) struct Memo(Mutex<Entries>);

/// A package is copied in order to be changed, so the copy starts with an empty memo.
impl Clone for Memo {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Memo {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Package {
    /// The value of type `T` that is kept under `key`. `make` is called only if there is none,
    /// and may itself use the memo.
    pub fn remember<T: Remembered, E>(
        &self,
        key: &str,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        let key = (TypeId::of::<T>(), key.to_owned());
        let known = self.memo.entries().get(&key).cloned();
        if let Some(known) = known {
            let known: Arc<dyn Any + Send + Sync> = known;
            return Ok(known.downcast().expect("its type is part of its key"));
        }
        let made = Arc::new(make()?);
        self.memo.entries().insert(key, made.clone());
        Ok(made)
    }

    /// An estimate of the memory that the memo holds.
    pub(crate) fn remembered_bytes(&self) -> u64 {
        let entries = self.memo.entries();
        let sizes = entries.values().map(|entry| entry.memory_bytes() as u64);
        sizes.sum()
    }
}
