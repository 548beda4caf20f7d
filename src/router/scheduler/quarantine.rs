//! Requests that keep killing workers.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::Ticket;
use crate::protocol::ids::Digest;

/// The deaths that quarantine a request. An innocent read may meet two unrelated ones.
const STRIKES: u32 = 3;
const QUARANTINE: Duration = Duration::from_secs(60);
/// Deaths are remembered for far longer than the quarantine lasts, so that those of a request which
/// hangs for minutes still add up.
const MEMORY: Duration = Duration::from_hours(1);
const MAX_SUSPECTS: usize = 1024;

struct Suspect {
    strikes: u32,
    last: Instant,
}

#[derive(Default)]
pub struct Quarantine {
    suspects: HashMap<(u32, Digest), Suspect>,
}

impl Quarantine {
    pub fn blame(&mut self, ticket: &Ticket, now: Instant) {
        let Some(key) = key(ticket) else { return };
        self.suspects.retain(|_, s| now - s.last < MEMORY);
        if self.suspects.len() >= MAX_SUSPECTS {
            let oldest = self.suspects.values().map(|suspect| suspect.last).min();
            self.suspects.retain(|_, s| Some(s.last) != oldest);
        }
        let strikes = self.suspects.get(&key).map_or(0, |s| s.strikes) + 1;
        self.suspects.insert(key, Suspect { strikes, last: now });
    }

    pub fn acquit(&mut self, ticket: &Ticket) {
        if let Some(key) = key(ticket) {
            self.suspects.remove(&key);
        }
    }

    pub fn holds(&self, ticket: &Ticket, now: Instant) -> bool {
        key(ticket)
            .and_then(|key| self.suspects.get(&key))
            .is_some_and(|s| s.strikes >= STRIKES && now - s.last < QUARANTINE)
    }
}

fn key(ticket: &Ticket) -> Option<(u32, Digest)> {
    Some((ticket.client.owner.uid, ticket.digest?))
}
