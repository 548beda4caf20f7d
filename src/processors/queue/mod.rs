//! The processor that takes jobs from NATS JetStream, along with any number of other hosts.

mod broker;
mod jobs;

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use async_nats::Subscriber;
use async_nats::jetstream::consumer::PullConsumer;
use async_nats::jetstream::{AckKind, Message};
use futures_util::StreamExt;
use tokio::runtime::{self, Handle};
use tokio::task::JoinSet;

pub use broker::{Broker, download};
pub use jobs::{Job, JobResult};

use super::router_client::{self, Fault, Product, RouterClient};
use super::{Factory, Lease, Notifier, Obstacle, Outcome, Processor, merge};
use crate::batch::Output;
use crate::config::{self, Nats};
use crate::protocol::{Code, Convert, Merge, Open};
use broker::trouble;

/// An exchange with the server that moves no file may take this long.
const PATIENCE: Duration = Duration::from_secs(5);
/// A result must fit in one message, of 1 MB on most servers.
const MAX_WARNINGS: usize = 100;

/// One thread keeps every connection alive, and sends progress, while runners wait for the router.
pub(super) fn start_runtime() -> io::Result<Handle> {
    let runtime = runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let handle = runtime.handle().clone();
    let drive = move || runtime.block_on(std::future::pending::<()>());
    std::thread::Builder::new()
        .name("nats".into())
        .spawn(drive)?;
    Ok(handle)
}

struct Terms {
    processor: String,
    queue: String,
    nats: Nats,
    max_deliveries: u32,
    runtime: Handle,
    notifier: Arc<Notifier>,
}

struct Queue {
    terms: Arc<Terms>,
    router: RouterClient,
    /// The link is dropped at any trouble, because a server that comes back may have lost the
    /// streams.
    link: Option<Link>,
}

struct Link {
    broker: Broker,
    consumer: PullConsumer,
    _forwarder: JoinSet<()>,
}

pub(super) fn factory(
    settings: &config::Processor,
    queue: &str,
    nats: &Nats,
    router: RouterClient,
    runtime: &Handle,
    notifier: &Arc<Notifier>,
) -> Factory {
    let terms = Arc::new(Terms {
        processor: settings.name.clone(),
        queue: queue.to_owned(),
        nats: nats.clone(),
        max_deliveries: settings.max_attempts.get(),
        runtime: runtime.clone(),
        notifier: Arc::clone(notifier),
    });
    Box::new(move || {
        Box::new(Queue {
            terms: Arc::clone(&terms),
            router: router.clone(),
            link: None,
        })
    })
}

impl Processor for Queue {
    fn work(&mut self, lease: &Lease) -> Result<Outcome, Obstacle> {
        let terms = Arc::clone(&self.terms);
        // The library's types start tasks when they are dropped.
        let _context = terms.runtime.enter();
        // A host that cannot work must not use up a job's deliveries.
        self.router.check_router(lease)?;
        let link = match self.link.take() {
            Some(link) => link,
            None => self.wait(PATIENCE * 2, lease, Link::open(&terms))?,
        };
        let outcome = match self.wait(PATIENCE, lease, link.pull())? {
            None => Outcome::NoWork,
            Some(message) => {
                lease.begin();
                let mut reminder = JoinSet::new();
                reminder.spawn(remind(message.clone(), terms.nats.ack_wait, lease.clone()));
                let outcome = self.settle(&message, &link.broker, lease)?;
                lease.fault_point("stored");
                let acknowledge = async { message.double_ack().await.map_err(trouble) };
                self.wait(PATIENCE, lease, acknowledge)?;
                outcome
            }
        };
        self.link = Some(link);
        Ok(outcome)
    }

    fn budget(&self) -> Duration {
        self.router.budget
    }
}

impl Queue {
    /// Sees to it that the job has a result. After an obstacle, the server delivers it again.
    fn settle(
        &mut self,
        message: &Message,
        to: &Broker,
        lease: &Lease,
    ) -> Result<Outcome, Obstacle> {
        let id = message.subject.rsplit('.').next().unwrap_or_default();
        if self.wait(PATIENCE, lease, to.result(id))?.is_some() {
            return Ok(Outcome::NotYet(Duration::ZERO));
        }
        lease.fault_point("claimed");
        let deliveries = message.info().map_err(trouble)?.delivered;
        let job = serde_json::from_slice::<Job>(&message.payload);
        let format = job.as_ref().ok().map(|job| job.export.format);
        let input = job.as_ref().ok().map(|job| format!("{:.255}", job.input));
        let made = job.map_err(|error| {
            Fault::Input(Code::InvalidRequest.error(format!("job: {:.800}", error.to_string())))
        });
        let made = made.and_then(|job| self.produce(job, deliveries, to, lease));
        let product = Product::judge(made, &self.terms.processor)?;
        let warnings = product.warnings.iter().take(MAX_WARNINGS);
        let mut result = JobResult {
            ok: product.failure.is_none(),
            warnings: warnings.map(|warning| format!("{warning:.500}")).collect(),
            input,
            error: product.failure,
            deliveries,
            ..JobResult::default()
        };
        if let Some(file) = product.file {
            lease.fault_point("converted");
            result.output = Some(self.wait(self.router.budget, lease, to.upload(id, file))?);
            result.format = format;
        }
        if self.wait(PATIENCE, lease, to.store_result(id, &result))? {
            return Ok(if result.ok {
                Outcome::Done
            } else {
                Outcome::Failed
            });
        }
        if let Some(unwanted) = &result.output {
            self.terms.runtime.block_on(to.remove(unwanted));
        }
        Ok(Outcome::NotYet(Duration::ZERO))
    }

    fn produce(
        &mut self,
        job: Job,
        deliveries: i64,
        broker: &Broker,
        lease: &Lease,
    ) -> Result<Product, Fault> {
        if deliveries > self.terms.max_deliveries.into() {
            return Err(router_client::given_up(self.terms.max_deliveries));
        }
        let input = self.fetch(&job.input, broker, lease)?;
        let Some(template) = &job.template else {
            let open = Open {
                name: job.source.name,
                encoding: job.source.encoding,
                ..Open::default()
            };
            return self
                .router
                .convert(Convert::new(open, job.export), &input, lease);
        };
        let merge = Merge {
            options: job.options,
            ..Merge::default()
        };
        let order = merge::Order {
            merge: merge.with_export(&job.export).map_err(Fault::Input)?,
            template: &self.fetch(template, broker, lease)?,
            data: &input,
            source: job.source,
            output: Output::Combined,
        };
        merge::run(order, &|_, _| Ok(()), &self.router, lease)
    }

    fn fetch(&self, name: &str, broker: &Broker, lease: &Lease) -> Result<File, Fault> {
        let refuse = |code: Code, message: String| Err(Fault::Input(code.error(message)));
        if !(1..=255).contains(&name.len()) {
            return refuse(
                Code::InvalidRequest,
                "an object's name has 1 to 255 bytes".into(),
            );
        }
        let Some(object) = self.wait(PATIENCE, lease, broker.find(name))? else {
            let message = format!("there is no object {name}; it may have expired");
            return refuse(Code::NotFound, message);
        };
        self.router.check_size(object.info.size as u64)?;
        Ok(self.wait(self.router.budget, lease, download(object))?)
    }

    /// Every exchange with the server goes through here, so a replaced runner has none.
    fn wait<T>(
        &self,
        limit: Duration,
        lease: &Lease,
        exchange: impl Future<Output = Result<T, Obstacle>>,
    ) -> Result<T, Obstacle> {
        lease.check()?;
        let bounded = async { tokio::time::timeout(limit, exchange).await };
        let answer = lease.off_the_clock(|| self.terms.runtime.block_on(bounded));
        answer.map_err(|_| trouble("the server did not answer in time"))?
    }
}

impl Link {
    async fn open(terms: &Terms) -> Result<Self, Obstacle> {
        let broker = Broker::connect(&terms.nats, &terms.queue).await?;
        let mut forwarder = JoinSet::new();
        forwarder.spawn(forward(
            broker.announcements().await?,
            Arc::clone(&terms.notifier),
        ));
        Ok(Self {
            consumer: broker.consumer(terms.nats.ack_wait).await?,
            broker,
            _forwarder: forwarder,
        })
    }

    /// Takes one job at a time, so that none waits here while another host is free.
    async fn pull(&self) -> Result<Option<Message>, Obstacle> {
        let batch = self.consumer.fetch().max_messages(1).messages().await;
        (batch.map_err(trouble)?.next().await.transpose()).map_err(trouble)
    }
}

async fn forward(mut announcements: Subscriber, notifier: Arc<Notifier>) {
    while announcements.next().await.is_some() {
        notifier.notify();
    }
}

/// Tells the server that the job is still in hand, for as long as its runner is trusted.
async fn remind(message: Message, ack_wait: Duration, lease: Lease) {
    loop {
        tokio::time::sleep(ack_wait / 3).await;
        if lease.is_revoked() {
            return;
        }
        let _ = message.ack_with(AckKind::Progress).await;
    }
}
