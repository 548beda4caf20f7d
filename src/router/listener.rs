//! Accepts clients, and learns from the kernel who each one is.

use std::collections::HashMap;
use std::io;
use std::rc::Rc;
use std::time::Duration;

use tokio::net::{UnixListener, UnixStream};

use super::scheduler::Client;
use super::wait_group::WaitGroup;
use super::wire::Wire;
use super::{Shared, connection};
use crate::protocol::ids::Owner;
use crate::protocol::{Code, Reply, frame};
use crate::system::socket;

/// This bound sees to it that one user cannot take every descriptor that the router may open.
const MAX_CONNECTIONS_PER_USER: usize = 1024;

pub async fn accept(listener: &UnixListener, shared: &Rc<Shared>) -> ! {
    let mut by_user = HashMap::new();
    loop {
        let accepted = listener.accept().await;
        if let Err(error) = accepted.and_then(|(stream, _)| welcome(stream, &mut by_user, shared)) {
            // Descriptors or memory have run out, which only time can mend.
            tracing::warn!("a client could not be accepted: {error}");
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
}

fn welcome(
    stream: UnixStream,
    by_user: &mut HashMap<Owner, WaitGroup>,
    shared: &Rc<Shared>,
) -> io::Result<()> {
    let peer = stream.peer_cred()?;
    let client = Client {
        owner: Owner::user(peer.uid()),
        pid: peer.pid().unwrap_or(0).cast_unsigned(),
        connection: shared.serial(),
    };
    shared.journal.meet(peer.uid());
    let of_user = by_user.entry(client.owner).or_default();
    if of_user.count() >= MAX_CONNECTIONS_PER_USER {
        let cause = format!("a user may hold {MAX_CONNECTIONS_PER_USER} connections");
        let refusal = frame::encode(&Reply::refusal(None, Code::QueueFull.error(cause)));
        let _ = socket::send(&stream, &refusal, None);
        return Ok(());
    }
    let held = (of_user.hold(), shared.connections.hold());
    let served = connection::serve(Wire::new(stream.into_std()?)?, client, Rc::clone(shared));
    tokio::task::spawn_local(async move {
        served.await;
        drop(held);
    });
    Ok(())
}
