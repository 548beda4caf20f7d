//! The jobs that wait: in order within a session, and in turns among clients.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::{Index, IndexMut};
use std::time::Instant;

use super::{Client, JobId, Ticket};
use crate::protocol::ids::{Owner, SessionKey};

/// Background work goes first once this many other jobs have gone ahead of it.
const BACKGROUND_SHARE: u32 = 8;

pub struct Waiting {
    pub ticket: Ticket,
    pub retried: bool,
    /// The time since which the job could have gone to a worker that lacks its document.
    pub passed_over: Option<Instant>,
}

/// The clients that share a turn. Opening more connections, forking or naming tenants earns a user
/// nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Group {
    User(u32),
    Process(Owner, u32),
    Connection(u64),
}

fn groups(client: Client) -> [Group; 3] {
    [
        Group::User(client.owner.uid),
        Group::Process(client.owner, client.pid),
        Group::Connection(client.connection),
    ]
}

struct Share {
    jobs: usize,
    /// When the group was last served or began to wait. The lowest goes next.
    turn: u64,
}

#[derive(Default)]
pub struct Queue {
    jobs: VecDeque<Waiting>,
    shares: HashMap<Group, Share>,
    turns: u64,
    background_passed: u32,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.jobs.len()
    }

    pub fn tickets(&self) -> impl DoubleEndedIterator<Item = &Ticket> {
        self.jobs.iter().map(|waiting| &waiting.ticket)
    }

    pub fn push(&mut self, ticket: Ticket) {
        self.insert(self.jobs.len(), ticket, false);
    }

    /// Returns a job to the front, ahead of its session's later ones.
    pub fn put_back(&mut self, ticket: Ticket, retried: bool) {
        self.insert(0, ticket, retried);
    }

    pub fn remove(&mut self, job: JobId) {
        let position = self.tickets().position(|ticket| ticket.job == job);
        self.remove_at(position.expect("the job is queued"));
    }

    /// The positions of the jobs that could run now, in the order in which they should.
    pub fn runnable(&self, busy: &HashSet<SessionKey>) -> Vec<usize> {
        let mut seen = HashSet::new();
        let mut heads: Vec<_> = (0..self.len())
            .filter(|&position| {
                let session = self[position].ticket.session;
                session.is_none_or(|session| !busy.contains(&session) && seen.insert(session))
            })
            .collect();
        let background_first = self.background_passed >= BACKGROUND_SHARE;
        heads.sort_by_cached_key(|&position| {
            let ticket = &self[position].ticket;
            let turns = groups(ticket.client).map(|group| self.shares[&group].turn);
            (ticket.background != background_first, turns)
        });
        heads
    }

    /// Takes a job to run, and sends its client to the back of the line.
    pub fn take_turn(&mut self, position: usize) -> Waiting {
        let waiting = self.remove_at(position);
        self.turns += 1;
        for group in groups(waiting.ticket.client) {
            if let Some(share) = self.shares.get_mut(&group) {
                share.turn = self.turns;
            }
        }
        let passed = !waiting.ticket.background && self.tickets().any(|ticket| ticket.background);
        self.background_passed = if passed {
            self.background_passed.saturating_add(1)
        } else {
            0
        };
        waiting
    }

    /// Makes room after `newcomer` has overfilled the queue. The job that goes is the newcomer
    /// itself, unless another client holds more of the queue than the newcomer's does: then it is
    /// that client's newest.
    pub fn shed_for(&mut self, newcomer: &Ticket) -> Option<JobId> {
        self.tickets().rfind(|ticket| ticket.job == newcomer.job)?;
        let mut victim = newcomer;
        for level in 0..3 {
            let within = groups(victim.client);
            let held = |ticket: &Ticket| self.shares[&groups(ticket.client)[level]].jobs;
            let greediest = (self.tickets())
                .filter(|ticket| groups(ticket.client)[..level] == within[..level])
                .max_by_key(|ticket| held(ticket))?;
            if held(greediest) > held(victim) {
                victim = greediest;
            }
        }
        let job = victim.job;
        self.remove(job);
        Some(job)
    }

    fn insert(&mut self, position: usize, ticket: Ticket, retried: bool) {
        self.turns += 1;
        let turn = self.turns;
        for group in groups(ticket.client) {
            let share = self.shares.entry(group).or_insert(Share { jobs: 0, turn });
            share.jobs += 1;
        }
        let waiting = Waiting {
            ticket,
            retried,
            passed_over: None,
        };
        self.jobs.insert(position, waiting);
    }

    fn remove_at(&mut self, position: usize) -> Waiting {
        let waiting = self.jobs.remove(position).expect("the position is queued");
        for group in groups(waiting.ticket.client) {
            let share = self.shares.get_mut(&group).expect("its job was counted");
            share.jobs -= 1;
            if share.jobs == 0 {
                self.shares.remove(&group);
            }
        }
        waiting
    }
}

impl Index<usize> for Queue {
    type Output = Waiting;

    fn index(&self, position: usize) -> &Waiting {
        &self.jobs[position]
    }
}

impl IndexMut<usize> for Queue {
    fn index_mut(&mut self, position: usize) -> &mut Waiting {
        &mut self.jobs[position]
    }
}
