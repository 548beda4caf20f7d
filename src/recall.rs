//! What the store's records and failures mean to a client. Workers and the router both answer from
//! here, so a repeated mutation and a recovered one read the same.

use crate::protocol::worker::Mutation;
use crate::protocol::{Answer, Code, Error};
use crate::store::{self, Folder, Log};

/// The reply that `mutation` got when it was committed, if it was.
pub fn answer(
    folder: &Folder,
    log: &mut Log,
    mutation: &Mutation,
) -> Result<Option<Answer>, Error> {
    let Some(record) = log.committed(folder, &mutation.id)? else {
        return Ok(None);
    };
    if record.digest != mutation.digest {
        return Err(Code::MutationConflict.error(format!(
            "mutation id {:?} already made revision {} with another request; use a new id",
            mutation.id.as_str(),
            record.revision
        )));
    }
    let answer = serde_json::from_slice(&record.reply)
        .map_err(|_| store::Error::Damaged("a commit record holds no reply".into()))?;
    Ok(Some(answer))
}

impl From<store::Error> for Error {
    fn from(error: store::Error) -> Self {
        let code = match error {
            store::Error::NotFound => Code::NotFound,
            store::Error::Busy => Code::SessionBusy,
            store::Error::Late => Code::Timeout,
            store::Error::Damaged(_) | store::Error::Format(_) => Code::StoreDamaged,
            store::Error::Io(_) => Code::StorageFailed,
            store::Error::OutcomeUnknown(_) => Code::OutcomeUnknown,
        };
        code.error(error)
    }
}
