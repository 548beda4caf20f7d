//! One queue in NATS JetStream: a stream of jobs, a stream of results, and a store of files.

use std::fmt::Display;
use std::fs::File;
use std::io::Seek;
use std::path::Path;
use std::time::Duration;

use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::context::PublishErrorKind;
use async_nats::jetstream::message::PublishMessage;
use async_nats::jetstream::object_store::{self, GetErrorKind, Object, ObjectStore};
use async_nats::jetstream::stream::{self, LastRawMessageErrorKind, RetentionPolicy, Stream};
use async_nats::jetstream::{self, Context};
use async_nats::{ConnectOptions, ServerAddr, Subscriber};
use tokio::io::AsyncWriteExt;

use super::{Job, JobResult};
use crate::client::memory_file;
use crate::config::Nats;
use crate::processors::Obstacle;

/// The one durable consumer that all hosts share.
const CONSUMER: &str = "processors";

pub struct Broker {
    queue: String,
    context: Context,
    jobs: Stream,
    results: Stream,
    files: ObjectStore,
}

pub fn trouble(error: impl Display) -> Obstacle {
    Obstacle(format!("NATS: {error}"))
}

impl Broker {
    /// Makes whatever the queue lacks. What is there keeps the settings that it has.
    pub async fn connect(nats: &Nats, queue: &str) -> Result<Self, Obstacle> {
        let servers: Result<Vec<ServerAddr>, _> =
            nats.servers.iter().map(|it| it.parse()).collect();
        let client = options(nats)?.connect(servers.map_err(trouble)?).await;
        let context = jetstream::new(client.map_err(trouble)?);
        let stream = |part: &str| stream::Config {
            name: format!("docworker-{queue}-{part}"),
            subjects: vec![subject(queue, part, "*")],
            num_replicas: nats.replicas.get(),
            ..stream::Config::default()
        };
        let jobs = context.get_or_create_stream(stream::Config {
            retention: RetentionPolicy::WorkQueue,
            ..stream("jobs")
        });
        let jobs = jobs.await.map_err(trouble)?;
        let results = context.get_or_create_stream(stream::Config {
            max_age: nats.retention,
            ..stream("results")
        });
        let results = results.await.map_err(trouble)?;
        let bucket = format!("docworker-{queue}");
        let files = match context.get_object_store(&bucket).await {
            Ok(files) => Ok(files),
            Err(_) => {
                let config = object_store::Config {
                    bucket,
                    max_age: nats.retention,
                    num_replicas: nats.replicas.get(),
                    ..object_store::Config::default()
                };
                context.create_object_store(config).await
            }
        };
        Ok(Self {
            queue: queue.to_owned(),
            files: files.map_err(trouble)?,
            context,
            jobs,
            results,
        })
    }

    /// The server is given no limit on deliveries, since it would drop the job without a result.
    pub async fn consumer(&self, ack_wait: Duration) -> Result<PullConsumer, Obstacle> {
        let config = pull::Config {
            durable_name: Some(CONSUMER.to_owned()),
            ack_wait,
            ..pull::Config::default()
        };
        self.jobs.create_consumer(config).await.map_err(trouble)
    }

    /// Subscribes to each job as it is sent. That is only a hint, since the stream is the record.
    pub async fn announcements(&self) -> Result<Subscriber, Obstacle> {
        self.subscribe("jobs", "*").await
    }

    pub async fn submit(&self, id: &str, job: &Job) -> Result<(), Obstacle> {
        self.publish_first("jobs", id, job).await.map(drop)
    }

    /// Says whether this became the job's result, which it does not if there is one already.
    pub async fn store_result(&self, id: &str, result: &JobResult) -> Result<bool, Obstacle> {
        self.publish_first("results", id, result).await
    }

    pub async fn is_queued(&self, id: &str) -> Result<bool, Obstacle> {
        Ok(self.last(&self.jobs, "jobs", id).await?.is_some())
    }

    /// Returns none if no job has this id, queued or done. Otherwise it returns the job's `input`,
    /// if that is known.
    pub async fn input_of(&self, id: &str) -> Result<Option<Option<String>>, Obstacle> {
        // The queue is asked first, since a job leaves it only after its result is stored.
        match self.last(&self.jobs, "jobs", id).await? {
            Some(json) => Ok(Some(
                serde_json::from_slice(&json).ok().map(|job: Job| job.input),
            )),
            None => Ok(self.result(id).await?.map(|result| result.input)),
        }
    }

    pub async fn result(&self, id: &str) -> Result<Option<JobResult>, Obstacle> {
        let json = self.last(&self.results, "results", id).await?;
        (json.map(|json| serde_json::from_slice(&json)).transpose())
            .map_err(|_| trouble("a job's result is not in this release's form"))
    }

    /// Waits for a job's result, even across a restart of the server.
    pub async fn await_result(&self, id: &str) -> Result<JobResult, Obstacle> {
        let mut hints = self.subscribe("results", id).await?;
        let mut pause = Duration::from_secs(1);
        loop {
            if let Ok(Some(result)) = self.result(id).await {
                return Ok(result);
            }
            let hint = futures_util::StreamExt::next(&mut hints);
            // A hint can come a moment before the stream has stored the result.
            pause = match tokio::time::timeout(pause, hint).await {
                Ok(Some(_)) => Duration::from_millis(5),
                Ok(None) => return Err(trouble("the connection was closed")),
                Err(_) => Duration::from_secs(1).min(pause * 2),
            };
        }
    }

    /// Stores a file under a new name in `folder`, so that no two senders can replace each other's.
    pub async fn upload(&self, folder: &str, mut file: File) -> Result<String, Obstacle> {
        let name = format!("{folder}/{}", crate::protocol::ids::random_name());
        file.rewind()?;
        let mut file = tokio::fs::File::from_std(file);
        self.files.put(&*name, &mut file).await.map_err(trouble)?;
        Ok(name)
    }

    pub async fn find(&self, object: &str) -> Result<Option<Object>, Obstacle> {
        use GetErrorKind::{BucketLink, InvalidName, NotFound};
        match self.files.get(object).await {
            Err(error) if matches!(error.kind(), NotFound | InvalidName | BucketLink) => Ok(None),
            object => object.map(Some).map_err(trouble),
        }
    }

    /// Whatever is not removed expires.
    pub async fn remove(&self, object: &str) {
        let _ = self.files.delete(object).await;
    }

    async fn subscribe(&self, part: &str, id: &str) -> Result<Subscriber, Obstacle> {
        let (client, subject) = (self.context.client(), subject(&self.queue, part, id));
        client.subscribe(subject).await.map_err(trouble)
    }

    async fn last(&self, of: &Stream, part: &str, id: &str) -> Result<Option<Vec<u8>>, Obstacle> {
        let subject = subject(&self.queue, part, id);
        match of.get_last_raw_message_by_subject(&subject).await {
            Ok(message) => Ok(Some(message.payload.into())),
            Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => Ok(None),
            Err(error) => Err(trouble(error)),
        }
    }

    /// The server refuses the message if its subject already has one.
    async fn publish_first(
        &self,
        part: &str,
        id: &str,
        body: &impl serde::Serialize,
    ) -> Result<bool, Obstacle> {
        let json = serde_json::to_vec(body).expect("messages are plain data");
        let message =
            (PublishMessage::build().payload(json.into())).expected_last_subject_sequence(0);
        let subject = subject(&self.queue, part, id);
        let sent = self.context.send_publish(subject, message).await;
        match sent.map_err(trouble)?.await {
            Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => Ok(false),
            stored => stored.map(|_| true).map_err(trouble),
        }
    }
}

/// Reads an object into memory, as the regular file that the router needs.
pub async fn download(object: Object) -> Result<File, Obstacle> {
    let mut file = tokio::fs::File::from_std(memory_file()?);
    // One byte more than the object claims to have is asked for, so that its digest is checked.
    let size = object.info.size as u64 + 1;
    let mut content = tokio::io::AsyncReadExt::take(object, size);
    (tokio::io::copy(&mut content, &mut file).await).map_err(trouble)?;
    file.flush().await?;
    let mut file = file.into_std().await;
    file.rewind()?;
    Ok(file)
}

fn subject(queue: &str, part: &str, id: &str) -> String {
    format!("docworker.{queue}.{part}.{id}")
}

fn options(nats: &Nats) -> Result<ConnectOptions, Obstacle> {
    let secret = |path: &Path| match std::fs::read_to_string(path) {
        Ok(text) => Ok(text.trim_end_matches(['\r', '\n']).to_owned()),
        Err(error) => Err(Obstacle(format!("{}: {error}", path.display()))),
    };
    let mut options = ConnectOptions::new().name("docworker");
    if let Some(file) = &nats.credentials_file {
        options = options
            .credentials(&(secret(file)? + "\n"))
            .map_err(trouble)?;
    }
    if let Some(file) = &nats.nkey_file {
        options = options.nkey(secret(file)?);
    }
    if let Some(file) = &nats.token_file {
        options = options.token(secret(file)?);
    }
    if let (Some(user), Some(file)) = (&nats.user, &nats.password_file) {
        options = options.user_and_password(user.clone(), secret(file)?);
    }
    if let Some(file) = &nats.ca_file {
        options = options.add_root_certificates(file.clone());
    }
    if let (Some(cert), Some(key)) = (&nats.cert_file, &nats.key_file) {
        options = options.add_client_certificate(cert.clone(), key.clone());
    }
    Ok(options.require_tls(nats.ca_file.is_some() || nats.cert_file.is_some()))
}
