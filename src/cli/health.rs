//! `docworker health`: a probe's question, which wakes no worker and never hangs.

use std::sync::mpsc;
use std::time::Duration;

use super::args::Global;
use super::failure::{Exit, Failure};
use super::files;
use crate::client::{Client, Response};
use crate::protocol::{Health, PoolStatus, Status};

pub fn run(global: &Global) -> Result<(), Failure> {
    let wait = global.deadline.unwrap_or(Duration::from_secs(5));
    let health = ask(global.client()?, wait)?.result.health;
    if global.json {
        files::print_json(&serde_json::json!({ "health": health }))?
    } else {
        files::print(format_args!("{health}\n"))?
    }
    match health {
        Health::Healthy => Ok(()),
        Health::Degraded => Err(Failure::Quiet(Exit::Degraded)),
        Health::Unavailable => Err(Failure::Quiet(Exit::Unavailable)),
    }
}

/// The time is kept here, because a router that is stuck keeps no deadline.
pub fn ask(mut client: Client, wait: Duration) -> Result<Response<PoolStatus>, Failure> {
    let (answer, answered) = mpsc::channel();
    std::thread::spawn(move || answer.send(client.request(Status {}).send()).is_ok());
    let silent = |_| {
        let wait = humantime::format_duration(wait);
        Exit::Unavailable.because(format!("the router did not answer within {wait}"))
    };
    Ok(answered.recv_timeout(wait).map_err(silent)??)
}
