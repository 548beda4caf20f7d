//! What one user's open sessions take in the store, its tenants' included.

use std::collections::HashMap;

use crate::protocol::ids::{Owner, SessionKey};
use crate::store::Totals;

/// One user's share of the store. It starts from the totals that the last router saved, and is
/// exact once every session has been measured.
pub struct Usage {
    total: u64,
    owners: Totals,
    sessions: HashMap<SessionKey, u64>,
    /// The part of each owner's saved total that no measured session accounts for. It is `None`
    /// once the count is complete.
    presumed: Option<Totals>,
    has_changed: bool,
}

impl Usage {
    pub fn presuming(saved: Totals) -> Self {
        Self {
            total: saved.values().sum(),
            owners: saved.clone(),
            sessions: HashMap::new(),
            presumed: Some(saved),
            has_changed: false,
        }
    }

    pub fn total(&self) -> u64 {
        self.total
    }

    pub fn of(&self, owner: Owner) -> u64 {
        self.owners.get(&owner).copied().unwrap_or(0)
    }

    pub fn sessions(&self) -> impl Iterator<Item = SessionKey> {
        self.sessions.keys().copied()
    }

    /// Whether the session has yet to be measured. It must be before it changes, or its growth
    /// would be taken for a part of the saved total.
    pub fn lacks(&self, key: SessionKey) -> bool {
        self.presumed.is_some() && !self.sessions.contains_key(&key)
    }

    pub fn set(&mut self, key: SessionKey, bytes: u64) {
        let before = match &mut self.presumed {
            Some(presumed) => self.sessions.insert(key, bytes).unwrap_or_else(|| {
                let rest = presumed.entry(key.owner).or_default();
                let share = bytes.min(*rest);
                *rest -= share;
                share
            }),
            None if bytes == 0 => self.sessions.remove(&key).unwrap_or(0),
            None => self.sessions.insert(key, bytes).unwrap_or(0),
        };
        self.replace(key.owner, before, bytes);
    }

    /// Ends the count. What no session has accounted for is no longer in the store.
    pub fn complete(&mut self) {
        for (owner, rest) in self.presumed.take().into_iter().flatten() {
            self.replace(owner, rest, 0);
        }
        self.sessions.retain(|_, bytes| *bytes > 0);
    }

    /// The totals, if they have changed since the last call.
    pub fn take_changed(&mut self) -> Option<Totals> {
        std::mem::take(&mut self.has_changed).then(|| self.owners.clone())
    }

    fn replace(&mut self, owner: Owner, before: u64, after: u64) {
        self.has_changed |= before != after;
        self.total = self.total + after - before;
        match self.of(owner) + after - before {
            0 => self.owners.remove(&owner),
            owned => self.owners.insert(owner, owned),
        };
    }
}

#[test]
fn a_saved_total_stands_for_the_sessions_until_they_are_measured() {
    let owner = Owner::user(7);
    let [grown, closed, new] = [1, 2, 3].map(|byte| SessionKey {
        owner,
        id: crate::protocol::ids::SessionId([byte; 16]),
    });
    // Of these 100 bytes, 40 are of a session that was removed while no router ran.
    let mut usage = Usage::presuming(Totals::from([(owner, 100)]));
    for (key, before, after, total) in [(grown, 50, 55, 105), (closed, 10, 0, 95), (new, 0, 7, 102)]
    {
        assert!(usage.lacks(key));
        usage.set(key, before);
        usage.set(key, after);
        assert!(!usage.lacks(key));
        assert_eq!((usage.total(), usage.of(owner)), (total, total));
    }
    usage.complete();
    assert_eq!(usage.take_changed(), Some(Totals::from([(owner, 62)])));
    assert_eq!((usage.total(), usage.sessions().count()), (62, 2));
    assert_eq!(usage.take_changed(), None);
}
