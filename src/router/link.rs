//! The router's end of one worker's life: greet it, pass it orders, see it end.

use std::cell::Cell;
use std::io;
use std::os::fd::AsFd;
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::Shared;
use super::dispatcher::Message;
use super::scheduler::JobId;
use super::supervisor::Process;
use super::wire::Wire;
use crate::protocol::frame;
use crate::protocol::ids::WorkerIndex;
use crate::protocol::worker::{self, Hello, Job, PROTOCOL, Report, RunOrder, Welcome};
use crate::system::pidfd::Pidfd;
use crate::system::ready;

/// A killed process that has not ended by then is stuck in the kernel.
const KILL_WAIT: Duration = Duration::from_secs(5);

/// Until systemd has finished flushing a socket, it drops any new connection too.
const FLUSH_WAIT: Duration = Duration::from_millis(25);

/// A command up to this size is copied behind its job, so that the worker is woken once.
const JOINED: usize = 64 << 10;

struct Order {
    /// The whole frame, or its head if there is a job.
    frame: Vec<u8>,
    job: Option<Run>,
}

/// A job, which the worker will answer.
struct Run {
    id: JobId,
    /// The rest of the order's frame.
    tail: Rc<Vec<u8>>,
    stop: oneshot::Receiver<()>,
}

/// What the dispatcher holds of a worker. Orders to one that has gone are dropped; the `Gone`
/// message that is on its way says so.
pub struct Link {
    orders: Option<mpsc::UnboundedSender<Order>>,
    kill: Option<oneshot::Sender<()>>,
    /// Stops the latest job.
    stop: Option<oneshot::Sender<()>>,
    gives_way: bool,
}

pub struct Gone {
    /// The last job that the worker can have read.
    pub took: Option<JobId>,
    /// This is false if the worker may still be running.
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
            let mut process = None;
            let outcome = tokio::select! {
                biased;
                outcome = life.live(&mut process, inbox) => outcome,
                _ = killed => Ok(()),
            };
            let gone = life.end(process, outcome).await;
            life.shared.tell(Message::Gone(worker, gone));
        });
        Self {
            orders: Some(orders),
            kill: Some(kill),
            stop: None,
            gives_way: false,
        }
    }

    /// Sends an order that has no answer.
    pub fn tell(&self, order: &worker::Order) {
        self.send(frame::encode(order), None);
    }

    /// Sends a job. `tail` is the end of its frame, from [`RunOrder::tail`].
    pub fn run(&mut self, id: JobId, job: &Job, tail: Rc<Vec<u8>>) {
        let (stopper, stop) = oneshot::channel();
        self.stop = Some(stopper);
        self.send(RunOrder::head(job, &tail), Some(Run { id, tail, stop }));
    }

    /// Asks the worker to give up its job.
    pub fn stop(&mut self) {
        if let Some(stop) = self.stop.take() {
            let _ = stop.send(());
        }
    }

    pub fn give_way(&mut self) {
        if !std::mem::replace(&mut self.gives_way, true) {
            self.tell(&worker::Order::GiveWay);
        }
    }

    fn send(&self, frame: Vec<u8>, job: Option<Run>) {
        if let Some(orders) = &self.orders {
            let _ = orders.send(Order { frame, job });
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

impl Order {
    async fn write(&self, stream: &Wire) -> io::Result<()> {
        let tail = self.job.as_ref().map_or(&[][..], |job| &job.tail);
        if tail.len() <= JOINED {
            return stream.write(&[&self.frame, tail].concat(), None).await;
        }
        stream.write(&self.frame, None).await?;
        stream.write(tail, None).await
    }
}

impl Life {
    /// Returns when the worker has ended, or should be made to.
    async fn live(
        &self,
        place: &mut Option<Box<dyn Process>>,
        orders: mpsc::UnboundedReceiver<Order>,
    ) -> io::Result<()> {
        let stream = match self.launch(place).await {
            // A connection made just as a unit's last worker exits is flushed, having reached nobody.
            Err(error) if is_hang_up(&error) && place.iter().any(|it| it.ended().is_none()) => {
                tokio::time::sleep(FLUSH_WAIT).await;
                self.launch(place).await
            }
            stream => stream,
        }?;
        let process = place.as_deref().expect("it has been launched");
        let talk = async {
            self.converse(stream, orders).await?;
            ended(process).await
        };
        tokio::select! {
            // This comes first, so that a reply sent just before a death is still read.
            biased;
            outcome = talk => outcome,
            outcome = ended(process) => outcome,
        }
    }

    async fn launch(&self, place: &mut Option<Box<dyn Process>>) -> io::Result<Wire> {
        let (stream, process) = self.shared.supervisor.launch(self.worker)?;
        let process = place.insert(process);
        stream.set_nonblocking(true)?;
        let stream = Wire::new(stream)?;
        let sender = stream.next_sender().await?;
        let (hello, pidfd): (Hello, _) = stream.read(4096).await?;
        let pidfd = pidfd.ok_or(io::Error::other("it sent no pidfd"))?;
        process.identify(&hello, pidfd.into(), sender)?;
        if hello.protocol != PROTOCOL {
            return Err(io::Error::other(
                "it is of another release; restart the router",
            ));
        }
        let pool = &self.shared.config.pool;
        let welcome = frame::encode(&Welcome {
            index: self.worker,
            command_timeout: pool.command_timeout,
            state_dir: self.shared.store.root().to_owned(),
            max_expanded: pool.max_expanded.as_u64(),
            max_output: pool.max_output.as_u64(),
            max_document: Some(pool.max_input.min(pool.max_output).as_u64()),
            max_memory: (self.shared.supervisor.leaves_memory_to_workers())
                .then_some(pool.worker_memory.as_u64()),
            render: self.shared.config.render.clone(),
        });
        stream.write(&welcome, Some(Pidfd::own()?.as_fd())).await?;
        self.shared.tell(Message::Ready(self.worker, hello.pid));
        Ok(stream)
    }

    /// Returns, closing the connection, when the worker is retired or takes its leave.
    async fn converse(
        &self,
        stream: Wire,
        mut orders: mpsc::UnboundedReceiver<Order>,
    ) -> io::Result<()> {
        let limit = frame::limit_for(self.shared.config.pool.max_output.as_u64()).max(16 << 20);
        loop {
            // This is set if the worker owes an answer to a job that it was wholly sent.
            let mut stop = None;
            tokio::select! {
                biased;
                order = orders.recv() => {
                    let Some(order) = order else { return Ok(()) };
                    // A worker that is leaving takes no more orders, and says so.
                    if order.write(&stream).await.is_ok() {
                        let Some(job) = order.job else { continue };
                        self.took.set(Some(job.id));
                        stop = Some(job.stop);
                    }
                }
                _ = stream.next_sender() => {}
            }
            let (asked, mut was_stopped) = (stop.is_some(), false);
            let pass_on_stop = async {
                if let Some(stop) = stop
                    && stop.await.is_ok()
                {
                    was_stopped = true;
                    let _ = stream
                        .write(&frame::encode(&worker::Order::Stop), None)
                        .await;
                }
                std::future::pending().await
            };
            let report = tokio::select! {
                biased;
                report = stream.read(limit) => report,
                never = pass_on_stop => never,
            };
            match report {
                Ok((Report::Done(done), _)) if asked => {
                    self.shared.tell(Message::Done(self.worker, done));
                }
                Ok((Report::Leaving, _)) => {
                    self.shared.tell(Message::Leaving(self.worker));
                    return Ok(());
                }
                Ok(_) => return Err(io::Error::other("it spoke out of turn")),
                Err(error) => {
                    // A reset means that the worker closed with bytes unread. They are the job's
                    // only if the job is the last thing that was written.
                    if error.kind() == io::ErrorKind::ConnectionReset && !was_stopped {
                        self.took.set(None);
                    }
                    return Err(error);
                }
            }
        }
    }

    async fn end(&self, process: Option<Box<dyn Process>>, outcome: io::Result<()>) -> Gone {
        let fault = outcome.err().filter(|error| !is_hang_up(error));
        let mut account: Vec<_> = fault.iter().map(ToString::to_string).collect();
        let mut has_ended = true;
        if let Some(process) = process {
            process.kill();
            has_ended = matches!(timeout(KILL_WAIT, ended(&*process)).await, Ok(Ok(())));
            account.push(process.bury());
        }
        Gone {
            took: self.took.get(),
            ended: has_ended,
            account: account.join("; "),
        }
    }
}

/// A worker that was never identified was never told where the store is, so it is as good as ended.
async fn ended(process: &dyn Process) -> io::Result<()> {
    match process.ended() {
        Some(fd) => ready::readable(fd).await,
        None => Ok(()),
    }
}

fn is_hang_up(error: &io::Error) -> bool {
    use io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
    matches!(error.kind(), BrokenPipe | ConnectionReset | UnexpectedEof)
}
