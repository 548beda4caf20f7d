//! The router's end of one worker's life: greet it, pass it orders, see it end.

use std::cell::Cell;
use std::io;
use std::os::fd::AsFd;
use std::rc::Rc;
use std::time::Duration;

use tokio::net::UnixStream;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::dispatcher::Message;
use super::scheduler::JobId;
use super::supervisor::Process;
use super::{Shared, wire};
use crate::ids::WorkerIndex;
use crate::protocol::frame;
use crate::protocol::worker::{Hello, RELEASE, Welcome};
use crate::system::pidfd::Pidfd;
use crate::system::ready;

/// A killed process that has not ended by then is stuck in the kernel.
const KILL_WAIT: Duration = Duration::from_secs(5);

/// An encoded order, and the job in it if the worker will answer.
type Order = (Rc<Vec<u8>>, Option<JobId>);

/// What the dispatcher holds of a worker. Orders to one that has gone are dropped; the `Gone`
/// message that is on its way says so.
pub struct Link {
    orders: Option<mpsc::UnboundedSender<Order>>,
    kill: Option<oneshot::Sender<()>>,
}

pub struct Gone {
    /// The last job that the worker can have read.
    pub took: Option<JobId>,
    /// False if it may yet be running.
    pub ended: bool,
    pub account: String,
}

struct Life {
    worker: WorkerIndex,
    shared: Rc<Shared>,
    took: Cell<Option<JobId>>,
}

impl Link {
    pub fn start(worker: WorkerIndex, shared: Rc<Shared>) -> Self {
        let (orders, inbox) = mpsc::unbounded_channel();
        let (kill, killed) = oneshot::channel();
        let took = Cell::new(None);
        let life = Life {
            worker,
            shared,
            took,
        };
        tokio::task::spawn_local(async move {
            let gone = life.live(inbox, killed).await.unwrap_or_else(|error| Gone {
                took: None,
                ended: true,
                account: format!("could not be started: {error}"),
            });
            life.shared.tell(Message::Gone(worker, gone));
        });
        Self {
            orders: Some(orders),
            kill: Some(kill),
        }
    }

    pub fn send(&self, frame: Rc<Vec<u8>>, job: Option<JobId>) {
        if let Some(orders) = &self.orders {
            let _ = orders.send((frame, job));
        }
    }

    /// Closes the connection once the orders already given have been carried out.
    pub fn retire(&mut self) {
        self.orders = None;
    }

    pub fn kill(&mut self) {
        self.kill = None;
    }
}

impl Life {
    async fn live(
        &self,
        orders: mpsc::UnboundedReceiver<Order>,
        mut killed: oneshot::Receiver<()>,
    ) -> io::Result<Gone> {
        let (stream, process) = self.shared.supervisor.launch(self.worker)?;
        let ended = || ready::readable(process.ended());
        let talk = async {
            self.converse(stream, orders).await?;
            ended().await
        };
        let outcome = tokio::select! {
            // First, so that a reply sent just before a death is still read.
            biased;
            outcome = talk => outcome,
            outcome = ended() => outcome,
            _ = &mut killed => Ok(()),
        };
        process.kill();
        let ended = matches!(timeout(KILL_WAIT, ended()).await, Ok(Ok(())));
        let mut account = Process::bury(process);
        if let Some(fault) = outcome.err().filter(|error| !is_hang_up(error)) {
            account = format!("{fault}; {account}");
        }
        Ok(Gone {
            took: self.took.get(),
            ended,
            account,
        })
    }

    /// Returns, closing the connection, when the worker is retired.
    async fn converse(
        &self,
        stream: std::os::unix::net::UnixStream,
        mut orders: mpsc::UnboundedReceiver<Order>,
    ) -> io::Result<()> {
        stream.set_nonblocking(true)?;
        let stream = UnixStream::from_std(stream)?;
        let pid = self.greet(&stream).await?;
        self.shared.tell(Message::Ready(self.worker, pid));
        let limit = frame::limit_for(self.shared.config.pool.max_output.as_u64()).max(16 << 20);
        while let Some((order, job)) = orders.recv().await {
            wire::write(&stream, &order, None).await?;
            drop(order);
            if job.is_some() {
                self.took.set(job);
                let (done, _) = wire::read(&stream, limit).await.inspect_err(|error| {
                    // The kernel's word that the worker closed with bytes unread, and the job is
                    // the last thing that was written.
                    if error.kind() == io::ErrorKind::ConnectionReset {
                        self.took.set(None);
                    }
                })?;
                self.shared.tell(Message::Done(self.worker, Box::new(done)));
            }
        }
        Ok(())
    }

    async fn greet(&self, stream: &UnixStream) -> io::Result<u32> {
        let (hello, _): (Hello, _) = wire::read(stream, 4096).await?;
        if hello.release != RELEASE {
            let release = hello.release;
            return Err(io::Error::other(format!(
                "it is release {release:?}, and the router is {RELEASE:?}"
            )));
        }
        let pool = &self.shared.config.pool;
        let welcome = frame::encode(&Welcome {
            state_dir: self.shared.store.root().to_owned(),
            max_expanded: pool.max_expanded.as_u64(),
            max_output: pool.max_output.as_u64(),
            render: self.shared.config.render.clone(),
        });
        wire::write(stream, &welcome, Some(Pidfd::own()?.as_fd())).await?;
        Ok(hello.pid)
    }
}

fn is_hang_up(error: &io::Error) -> bool {
    use io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
    matches!(error.kind(), BrokenPipe | ConnectionReset | UnexpectedEof)
}
