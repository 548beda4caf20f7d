//! Lists a session's latest revisions, and makes the change that goes back to one.

use serde::Deserialize;

use crate::protocol::ids::Revision;
use crate::protocol::{Code, Error, PastRevision, Revisions};
use crate::store::{self, Log, Record, UNDO_BYTES, UNDO_REVISIONS};
use docx::{Change, OpResult};

/// What the stored reply of an edit or a revert says.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Outcome {
    ops: Vec<OpResult>,
    reverted_to: Option<Revision>,
}

fn damaged() -> store::Error {
    store::Error::Damaged("a record in `commits` cannot be read".into())
}

fn outcome(record: &Record) -> Result<Outcome, store::Error> {
    #[derive(Deserialize)]
    struct Stored {
        result: Outcome,
    }
    let stored = serde_json::from_slice::<Stored>(&record.reply);
    stored.map(|it| it.result).map_err(|_| damaged())
}

pub fn list(log: &Log) -> Result<Revisions, Error> {
    let mut revisions = Vec::new();
    for revision in (1..=log.revision().0).rev().map(Revision) {
        let Some(record) = log.recent(revision)? else {
            break;
        };
        let Outcome { ops, reverted_to } = outcome(&record)?;
        revisions.push(PastRevision {
            revision,
            time: record.time,
            mutation_id: record.mutation_id,
            ops: ops.len(),
            reverted_to,
        });
    }
    Ok(Revisions {
        revisions,
        oldest: log.oldest_reachable(),
    })
}

/// Whether going back to `target` takes back just the latest edit, which needs no room in a quota.
/// Taking back a revert does need room, or a series of reverts could grow a session without bound.
pub fn undoes_latest_edit(log: &Log, target: Revision) -> Result<bool, Error> {
    if target.0 != log.revision().0 - 1 {
        return Ok(false);
    }
    let latest = log.recent(log.revision())?.ok_or_else(damaged)?;
    Ok(outcome(&latest)?.reverted_to.is_none())
}

/// The change that makes the document what it was at `target`.
pub fn back_to(log: &Log, target: Revision) -> Result<Change, Error> {
    let (oldest, current) = (log.oldest_reachable(), log.revision());
    if !(oldest..=current).contains(&target) {
        return Err(Code::InvalidRequest
            .error(format!(
                "the session can go back to revisions {oldest} to {current}, not to \
             {target}; it keeps the last {UNDO_REVISIONS} changes, up to {} MiB but \
             always the latest",
                UNDO_BYTES >> 20
            ))
            .in_field("revision"));
    }
    let mut inverses = Vec::new();
    let mut revision = current;
    while revision > target {
        let record = log.recent(revision)?.ok_or_else(damaged)?;
        // Stepping over an earlier revert keeps a series of them from doubling in size each time.
        revision = match outcome(&record)?.reverted_to {
            Some(same) if same >= target => same,
            _ => {
                let change: Change =
                    serde_json::from_slice(&record.change).map_err(|_| damaged())?;
                inverses.push(change.inverse());
                Revision(revision.0 - 1)
            }
        };
    }
    Ok(inverses.into_iter().collect())
}
