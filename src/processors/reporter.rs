//! Keeps the router told of the processors. Apart from the monitor, which must never wait for it.

use std::sync::Arc;
use std::time::Duration;

use super::Bell;
use super::runner::Crew;
use crate::client::{Client, Endpoint, Error};
use crate::protocol::{Code, Report};

/// Changes are gathered for this long.
const SHORTEST_GAP: Duration = Duration::from_millis(100);
/// A router that has restarted hears within this time.
pub const LONGEST_GAP: Duration = Duration::from_secs(5);

pub fn run(endpoint: Endpoint, crews: &[Arc<Crew>], changes: &Bell) {
    let mut client = Client::new(endpoint);
    loop {
        std::thread::sleep(SHORTEST_GAP);
        let mark = changes.mark();
        let processors = crews.iter().map(|crew| crew.status()).collect();
        if let Err(Error::Refused(error)) = client.request(Report { processors }).send()
            && error.code == Code::InvalidRequest
        {
            return tracing::warn!("`status` will not show these processors: {error}");
        }
        changes.wait(mark, LONGEST_GAP);
    }
}
