//! Whose the restored sessions are. A uid may be another person's on this host, so names decide.

use std::collections::BTreeMap;
use std::io;
use std::str::FromStr;

use nix::unistd::User;

use super::archive::Manifest;
use crate::cli::failure::{Exit, Failure};
use crate::protocol::ids::Owner;
use crate::store::FormerUids;

/// `--owner OLD=NEW`
#[derive(Clone)]
pub struct Handover {
    old: String,
    new: u32,
}

impl FromStr for Handover {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (old, new) = text.split_once('=').ok_or("write it as OLD=NEW")?;
        let uid = uid_of(new).or(new.parse().ok());
        Ok(Self {
            old: old.to_owned(),
            new: uid.ok_or(format!("this host has no user `{new}`"))?,
        })
    }
}

fn uid_of(name: &str) -> Option<u32> {
    Some(User::from_name(name).ok()??.uid.as_raw())
}

/// Maps each uid in a backup to the one on this host.
pub struct Uids(BTreeMap<u32, u32>);

impl Uids {
    /// If the store here belongs to a `keeper` who runs a service of their own, they get the
    /// sessions of whoever the saved store belonged to.
    pub fn settle(
        manifest: &Manifest,
        asked: &[Handover],
        keeper: Option<u32>,
    ) -> Result<Self, Failure> {
        let mut unused = Vec::from_iter(asked.iter().map(|it| it.old.as_str()));
        let (mut uids, mut unknown) = (BTreeMap::new(), Vec::new());
        for (&uid, name) in &manifest.users {
            let number = uid.to_string();
            let is_meant = |old: &str| old == number || Some(old) == name.as_deref();
            unused.retain(|old| !is_meant(old));
            let chosen = asked.iter().find(|it| is_meant(&it.old)).map(|it| it.new);
            let own = keeper.filter(|_| manifest.keeper == Some(uid));
            let same = match name {
                Some(name) => uid_of(name),
                None => matches!(User::from_uid(uid.into()), Ok(None)).then_some(uid),
            };
            match chosen.or(own).or(same) {
                Some(here) => drop(uids.insert(uid, here)),
                None => unknown.push(name.clone().unwrap_or(format!("uid {uid}"))),
            }
        }
        if let Some(old) = unused.first() {
            let cause = format!("--owner: the backup has no session of `{old}`");
            return Err(Exit::Usage.because(cause));
        }
        if !unknown.is_empty() {
            return Err(Exit::Data.because(format!(
                "the backup has sessions of users whom this host does not know: {}; add them, or \
                 pass --owner OLD=NEW for each",
                unknown.join(", ")
            )));
        }
        Ok(Self(uids))
    }

    pub fn owner(&self, saved: Owner) -> io::Result<Owner> {
        let uid = self.0.get(&saved.uid);
        let uid = *uid.ok_or_else(|| io::Error::other("the manifest lacks a session's owner"))?;
        Ok(Owner { uid, ..saved })
    }

    /// Adds this move to those that the sessions have made before.
    pub fn former(&self, earlier: &FormerUids) -> FormerUids {
        let mut former = FormerUids::new();
        for (old, &new) in &self.0 {
            let all = earlier.get(old).into_iter().flatten().chain([old]);
            for &uid in all.filter(|uid| **uid != new) {
                former.entry(new).or_default().insert(uid);
            }
        }
        former
    }
}
