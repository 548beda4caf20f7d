//! The store's room: what each owner's sessions take, what is free, and whether it is failing.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use tokio::sync::Notify;
use tokio::time::sleep;

use super::blocking;
use super::usage::Usage;
use crate::config;
use crate::protocol::ids::{Owner, SessionKey};
use crate::protocol::worker::{Bound, Room};
use crate::protocol::{Code, StoreState, StoreStatus};
use crate::store::Store;
use crate::system::fault;
use crate::system::log::id;

/// How long a failure is remembered, if no mutation succeeds before.
const FAILURE_MEMORY: Duration = Duration::from_mins(5);
/// A count that only corrects saved totals leaves the disk to the first requests for this long.
const COUNT_DELAY: Duration = Duration::from_secs(1);
const COUNT_RETRY: Duration = Duration::from_mins(1);
/// A count measures this many sessions at a time.
const COUNT_BATCH: usize = 512;
/// Totals are saved this long after they change, and when the router stops.
const SAVE_DELAY: Duration = Duration::from_secs(5);

pub struct Space {
    settings: config::Store,
    store: Store,
    /// The users who have sent a mutation since the start, by uid.
    users: RefCell<HashMap<u32, Usage>>,
    changed: Notify,
    failed: Cell<Option<Instant>>,
    /// The state that was last logged.
    state: Cell<StoreState>,
}

impl Space {
    pub fn new(settings: config::Store, store: Store) -> Self {
        Self {
            settings,
            store,
            users: RefCell::default(),
            changed: Notify::new(),
            failed: Cell::new(None),
            state: Cell::default(),
        }
    }

    /// Prepares for a mutation of the session. A user's first one starts a count of its sessions in
    /// the background, for which nothing waits.
    pub fn expect_mutation(self: &Rc<Self>, key: SessionKey) {
        let (uid, mut users) = (key.owner.uid, self.users.borrow_mut());
        let usage = users.entry(uid).or_insert_with(|| {
            let saved = self.store.saved_totals(uid);
            let (space, mut delay) = (Rc::clone(self), saved.as_ref().map(|_| COUNT_DELAY));
            tokio::task::spawn_local(async move {
                loop {
                    sleep(delay.replace(COUNT_RETRY).unwrap_or_default()).await;
                    let Err(error) = space.count(uid).await else {
                        return;
                    };
                    tracing::warn!(uid, "the user's sessions could not be counted: {error}");
                }
            });
            Usage::presuming(saved.unwrap_or_default())
        });
        if usage.lacks(key) {
            usage.set(key, self.store.stored_bytes(key));
        }
    }

    async fn count(&self, uid: u32) -> io::Result<()> {
        let store = self.store.clone();
        let list = move || {
            fault::point("count", "any");
            store.sessions_of_user(uid)
        };
        for batch in blocking(list).await?.chunks(COUNT_BATCH) {
            let (store, keys) = (self.store.clone(), batch.to_vec());
            let measure = move || Vec::from_iter(keys.iter().map(|key| store.stored_bytes(*key)));
            let sizes = blocking(measure).await;
            self.update(uid, |usage| {
                for (&key, bytes) in batch.iter().zip(sizes) {
                    // A size that a mutation has brought in may be newer.
                    if usage.lacks(key) {
                        usage.set(key, bytes);
                    }
                }
            });
        }
        self.update(uid, Usage::complete);
        Ok(())
    }

    fn update(&self, uid: u32, change: impl FnOnce(&mut Usage)) {
        if let Some(usage) = self.users.borrow_mut().get_mut(&uid) {
            change(usage);
            self.changed.notify_one();
        }
    }

    pub async fn keep_totals_saved(&self) -> ! {
        loop {
            self.changed.notified().await;
            sleep(SAVE_DELAY).await;
            self.save_totals().await;
        }
    }

    pub async fn save_totals(&self) {
        let changed = Vec::from_iter(
            (self.users.borrow_mut().iter_mut())
                .filter_map(|(uid, usage)| Some((*uid, usage.take_changed()?))),
        );
        for (uid, totals) in changed {
            let store = self.store.clone();
            // Without them, the next router knows less until it has counted.
            let _ = blocking(move || store.save_totals(uid, &totals)).await;
        }
    }

    pub fn counted_sessions(&self) -> Vec<SessionKey> {
        self.users
            .borrow()
            .values()
            .flat_map(Usage::sessions)
            .collect()
    }

    pub fn note_size(&self, key: SessionKey, bytes: u64) {
        self.update(key.owner.uid, |usage| usage.set(key, bytes));
    }

    pub fn note_write(&self) {
        if self.failed.take().is_some() {
            self.status();
        }
    }

    pub fn note_error(&self, code: Code) {
        if code == Code::StorageFailed {
            self.failed.set(Some(Instant::now()));
        }
        if matches!(code, Code::StorageFailed | Code::StoreFull) {
            self.status();
        }
    }

    /// What the next mutation of `owner`'s may add.
    pub fn room(&self, owner: Owner) -> Room {
        let config::Store {
            quota, user_quota, ..
        } = self.settings;
        let users = self.users.borrow();
        let usage = users.get(&owner.uid);
        let (owned, total) = usage.map_or((0, 0), |usage| (usage.of(owner), usage.total()));
        let spare = self.free_and_reserve().filter(|(_, reserve)| *reserve > 0);
        let spare = spare.map_or(u64::MAX, |(free, reserve)| room_above(reserve, free, total));
        let bounds = [
            (quota.as_u64().saturating_sub(owned), Bound::Quota(quota)),
            (
                user_quota.as_u64().saturating_sub(total),
                Bound::UserQuota(user_quota),
            ),
            (spare, Bound::Reserve),
        ];
        let tightest = bounds.into_iter().min_by_key(|(bytes, _)| *bytes);
        let (bytes, bound) = tightest.expect("there are bounds");
        Room { bytes, bound }
    }

    /// Looks at the store now, and logs any change in its state.
    pub fn status(&self) -> StoreStatus {
        let space = self.free_and_reserve();
        let (free_bytes, reserve_bytes) = space.unwrap_or_default();
        let has_failed = (self.failed.get()).is_some_and(|time| time.elapsed() < FAILURE_MEMORY);
        // The last of the room above the reserve is too little for most requests.
        let state = match space {
            Some((free, reserve)) if free <= reserve + reserve / 16 => StoreState::Full,
            _ if has_failed => StoreState::Failing,
            _ => StoreState::Ok,
        };
        if self.state.replace(state) != state {
            let (message_id, free) = (id::STORE_IN_TROUBLE, ByteSize(free_bytes));
            match state {
                StoreState::Ok => tracing::info!("the store is in order again, with {free} free"),
                _ => tracing::warn!(message_id, "the store is {state}, with {free} free"),
            }
        }
        StoreStatus {
            state,
            free_bytes,
            reserve_bytes,
        }
    }

    /// The free bytes and the reserve, unless the file system does not tell its size.
    fn free_and_reserve(&self) -> Option<(u64, u64)> {
        let (free, size) = self.store.space().ok().filter(|(_, size)| *size > 0)?;
        Some((free, self.settings.reserve.as_u64().min(size / 10)))
    }
}

/// What a user whose sessions take `held` bytes may add. One who holds little did not fill the disk,
/// and may use some of the reserve.
fn room_above(reserve: u64, free: u64, held: u64) -> u64 {
    let allowance = (reserve / 16).saturating_sub(held);
    let modest = allowance.min(free.saturating_sub(reserve / 2));
    modest.max(free.saturating_sub(reserve))
}

#[test]
fn a_user_who_holds_little_has_room_when_others_have_reached_the_reserve() {
    let reserve = 1 << 30;
    assert_eq!(room_above(reserve, reserve, reserve), 0);
    assert_eq!(room_above(reserve, reserve, 0), reserve / 16);
    assert_eq!(room_above(reserve, reserve / 2, 0), 0);
    assert_eq!(room_above(reserve, 3 * reserve, reserve), 2 * reserve);
}
