//! Removes exports and sessions whose time is up, and shrinks idle sessions' logs, in the background.

use std::cell::Cell;
use std::collections::HashSet;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::{Shared, blocking};
use crate::protocol::ids::Owner;
use crate::{config, store};

pub struct Sweeper {
    max_export_bytes: u64,
    /// The kept exports take no more than this.
    export_bytes: Cell<u64>,
    overfull: Notify,
}

impl Sweeper {
    pub fn new(max_export_bytes: u64) -> Self {
        Self {
            max_export_bytes,
            export_bytes: Cell::new(0),
            overfull: Notify::new(),
        }
    }

    pub fn note_export(&self, bytes: u64) {
        self.export_bytes.set(self.export_bytes.get() + bytes);
        if self.export_bytes.get() > self.max_export_bytes {
            self.overfull.notify_one();
        }
    }
}

pub async fn sweep_exports(shared: &Shared) -> ! {
    let sweeper = &shared.sweeper;
    let lifetime = shared.config.store.export_lifetime;
    // Some room is made, or a full folder would be swept for every export. The newest always fits.
    let goal = (sweeper.max_export_bytes / 8 * 7).max(shared.config.pool.max_output.as_u64());
    loop {
        let store = shared.store.clone();
        sweeper.export_bytes.set(0);
        match blocking(move || store.expire_exports(lifetime, goal)).await {
            Ok(kept) => sweeper.note_export(kept),
            Err(error) => tracing::warn!("exports could not be swept: {error}"),
        }
        let _ = timeout(lifetime / 4, sweeper.overfull.notified()).await;
    }
}

pub async fn sweep_sessions(shared: &Shared) -> ! {
    const LONGEST: Duration = Duration::from_hours(1);
    let config::Store {
        retention,
        shrink_after,
        ..
    } = shared.config.store;
    let interval = (retention.map_or(LONGEST, |age| age / 4)).min(LONGEST.min(shrink_after));
    // The first sweep is soon enough for a router that lives only minutes, yet after its first
    // requests.
    sleep(interval.min(Duration::from_secs(60))).await;
    loop {
        let store = shared.store.clone();
        let stored = blocking(move || store.sessions_of(Owner::ROOT).unwrap_or_default()).await;
        // The folder of a session that has been counted may have been removed by hand.
        let counted = shared.space.counted_sessions();
        for key in HashSet::<_>::from_iter(stored.into_iter().chain(counted)) {
            let store = shared.store.clone();
            let sweep = move || {
                (store.expire(key, retention)).and_then(|()| store.shrink(key, shrink_after))
            };
            match blocking(sweep).await {
                Ok(()) | Err(store::Error::NotFound | store::Error::Busy) => {}
                Err(error) => tracing::warn!(session_id = %key.id, "cannot be swept: {error}"),
            }
            (shared.space).note_size(key, shared.store.stored_bytes(key));
        }
        // This logs a store that has filled while nobody asked.
        shared.space.status();
        sleep(interval).await;
    }
}
