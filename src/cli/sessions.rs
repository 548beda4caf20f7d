//! `docworker list` and `docworker close`.

use std::time::Duration;

use super::args::{Global, Guard};
use super::failure::{Exit, Failure};
use super::{files, tables};
use crate::client::{self, Client, Response};
use crate::protocol::{Answer, Close, Code, List, Listed, Listing, Revision, SessionId};

#[derive(clap::Args)]
pub struct Closing {
    #[arg(value_name = "SESSION", required_unless_present = "older_than")]
    sessions: Vec<SessionId>,
    /// Close all of your sessions that have not been changed for this long, such as 30days
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    #[arg(conflicts_with_all = ["sessions", "mutation_id", "expected_revision"])]
    older_than: Option<Duration>,
    /// For root: close the old sessions of every user and token
    #[arg(long, requires = "older_than", conflicts_with = "sessions")]
    everyone: bool,
    #[command(flatten)]
    guard: Guard,
}

pub fn list(recent: bool, client: &mut Client, global: &Global) -> Result<(), Failure> {
    let mut all = gather(client)?;
    if recent {
        all.result.sessions.reverse();
    }
    if global.json {
        all.reply.result = Some(Answer::new(&all.result).result);
        return files::print_json(&all.reply);
    }
    files::print(tables::sessions(&all.result.sessions))
}

/// Joins every page into one reply, with the least recently changed session first. The pages are
/// fetched in the order of the ids, which misses no session that is edited meanwhile.
fn gather(client: &mut Client) -> Result<Response<Listing>, Failure> {
    let mut all = client.request(List::default()).send()?;
    while let after @ Some(_) = all.result.next {
        let list = List {
            after,
            ..List::default()
        };
        let page = client.request(list).send()?.result;
        all.result.sessions.extend(page.sessions);
        all.result.next = page.next;
    }
    all.result.sessions.sort_by_key(|listed| listed.modified);
    Ok(all)
}

pub fn close(closing: Closing, client: &mut Client, global: &Global) -> Result<(), Failure> {
    if let Some(age) = closing.older_than {
        return close_old(age, closing.everyone, client, global);
    }
    let (mutation_id, revision) = (
        closing.guard.once.mutation_id,
        closing.guard.expected_revision,
    );
    let mut close_one = |session| {
        let call = (client.request(Close {}).session(session))
            .mutation_id(mutation_id.clone())
            .expected_revision(revision.map(Revision));
        global.show(call, |_| String::new())
    };
    if let [only] = closing.sessions[..] {
        return close_one(only);
    }
    // A session that cannot be closed does not keep the others open.
    let mut first_refusal = None;
    for session in closing.sessions {
        match close_one(session) {
            Err(Failure::Refused(error)) => {
                first_refusal.get_or_insert(Exit::from(error.code));
                Failure::Refused(error.at(session)).report(global.json);
            }
            closed => closed?,
        }
    }
    first_refusal.map_or(Ok(()), |exit| Err(Failure::Quiet(exit)))
}

fn close_old(
    age: Duration,
    everyone: bool,
    client: &mut Client,
    global: &Global,
) -> Result<(), Failure> {
    let uid = nix::unistd::geteuid();
    if everyone && !uid.is_root() {
        return Err(Exit::Usage.because("only root can pass --everyone"));
    }
    let is_due = |listed: &&Listed| {
        let idle = listed.modified.and_then(|time| time.elapsed().ok());
        let is_own = listed.owner == uid.as_raw() && listed.tenant.is_none();
        (is_own || everyone) && idle.is_some_and(|idle| idle > age)
    };
    for listed in gather(client)?.result.sessions.iter().filter(is_due) {
        // A session that has been edited since it was listed is no longer old.
        let call = (client.request(Close {}).session(listed.session))
            .expected_revision(listed.revision)
            .deadline(global.deadline);
        match call.send_patiently() {
            Err(client::Error::Refused(error))
                if matches!(error.code, Code::RevisionConflict | Code::NotFound) => {}
            closed if global.json => files::print_json(&closed?.reply)?,
            closed => closed.map(|_| files::print(format_args!("{}\n", listed.session)))??,
        }
    }
    Ok(())
}
