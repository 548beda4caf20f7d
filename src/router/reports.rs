//! The latest word from each connected host of processors.

use std::cell::RefCell;
use std::collections::BTreeMap;

use nix::unistd::{User, geteuid};

use super::blocking;
use super::outbox::Responder;
use super::scheduler::Client;
use crate::protocol::ids::Owner;
use crate::protocol::{Answer, Code, Empty, ProcessorStatus, Report, Timing};
use crate::system::paths::PROCESSORS_ACCOUNT;

/// The reports, by the serial number of their connection.
#[derive(Default)]
pub struct Reports(RefCell<BTreeMap<u64, Vec<ProcessorStatus>>>);

impl Reports {
    pub async fn take(&self, report: &Report, client: Client, responder: Responder) {
        let known = self.0.borrow().contains_key(&client.connection);
        if !known && !blocking(move || may_report(client.owner)).await {
            return responder.refuse(Code::InvalidRequest.error(format!(
                "only root, the router's user and `{PROCESSORS_ACCOUNT}` may report processors"
            )));
        }
        (self.0.borrow_mut()).insert(client.connection, report.processors.clone());
        responder.send(Ok(Answer::new(&Empty {})), Timing::default(), None);
    }

    pub fn forget(&self, client: Client) {
        self.0.borrow_mut().remove(&client.connection);
    }

    pub fn all(&self) -> Vec<ProcessorStatus> {
        self.0.borrow().values().flatten().cloned().collect()
    }
}

/// A report is shown to every user and to monitoring, so not just any client may make one.
fn may_report(owner: Owner) -> bool {
    let account = || User::from_name(PROCESSORS_ACCOUNT).ok().flatten();
    owner.is_root()
        || owner == Owner::user(geteuid().as_raw())
        || account().is_some_and(|user| owner == Owner::user(user.uid.as_raw()))
}
