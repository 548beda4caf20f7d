//! Keeps the router told of the processors. This is apart from the monitor, which must never wait
//! for the router.

use std::sync::Arc;
use std::time::Duration;

use super::Notifier;
use super::runner::Group;
use crate::client::{Client, Endpoint, Error};
use crate::protocol::{Code, Report};

/// Changes are gathered for this long.
const SHORTEST_GAP: Duration = Duration::from_millis(100);
/// A router that has restarted hears within this time.
pub const LONGEST_GAP: Duration = Duration::from_secs(5);

pub fn run(endpoint: Endpoint, groups: &[Arc<Group>], changes: &Notifier) {
    let mut client = Client::new(endpoint);
    loop {
        std::thread::sleep(SHORTEST_GAP);
        let seen = changes.generation();
        let processors = groups.iter().map(|group| group.status()).collect();
        if let Err(Error::Refused(error)) = client.request(Report { processors }).send()
            && error.code == Code::InvalidRequest
        {
            return tracing::warn!("`status` will not show these processors: {error}");
        }
        changes.wait(seen, LONGEST_GAP);
    }
}
