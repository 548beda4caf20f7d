//! `totals/UID.json`: what a user's sessions took when a router last knew, so that the next router
//! can hold the user to the quotas before it has counted them. The file is a cache, and is never
//! synced.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use super::Store;
use crate::protocol::ids::Owner;

/// The bytes of each owner's open sessions.
pub type Totals = HashMap<Owner, u64>;

impl Store {
    /// The totals of a user and its tenants, if they were saved and can be read.
    pub fn saved_totals(&self, uid: u32) -> Option<Totals> {
        let json = fs::read(self.totals_file(uid)).ok()?;
        let totals: Vec<(Owner, u64)> = serde_json::from_slice(&json).ok()?;
        Some(Totals::from_iter(totals))
    }

    pub fn save_totals(&self, uid: u32, totals: &Totals) -> io::Result<()> {
        self.disk.create_folder(&self.totals_folder())?;
        let path = self.totals_file(uid);
        let temporary = path.with_added_extension("new");
        let json = serde_json::to_vec(&Vec::from_iter(totals))?;
        self.disk.create(&temporary)?.write_all(&json)?;
        self.disk.rename(&temporary, &path)
    }

    pub(super) fn totals_folder(&self) -> PathBuf {
        self.root.join("totals")
    }

    fn totals_file(&self, uid: u32) -> PathBuf {
        self.totals_folder().join(format!("{uid}.json"))
    }
}
