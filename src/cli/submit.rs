//! `docworker submit`: sends a job to a queue, and can wait for its result.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use serde_json::json;
use sha2::{Digest, Sha256};

use super::args::Global;
use super::export::{self, Destination, Writing};
use super::failure::{Exit, Failure};
use super::files;
use super::flags::Flags;
use super::process::ConfigFile;
use crate::config::{self, Config};
use crate::processors::Obstacle;
use crate::processors::queue::{Broker, Job, download};
use crate::protocol::ids::random_name;
use crate::protocol::{Code, DataSource, Format, Merge};

#[derive(clap::Args)]
pub struct Arguments {
    /// The document to convert, or the data for --template. Leave it out to collect an earlier job
    #[arg(required_unless_present_all = ["id", "wait"])]
    input: Option<PathBuf>,
    /// Merge the input's records into this template, as one file
    #[arg(long, value_name = "FILE", requires = "input")]
    template: Option<PathBuf>,
    /// Wait for the result, and write it to this file
    #[arg(long, value_name = "OUTPUT")]
    wait: Option<PathBuf>,
    /// A name for the job; sending it again never runs it again [default: a random one]
    #[arg(long, value_parser = name)]
    id: Option<String>,
    /// [default: the one queue that the configuration's processors use]
    #[arg(long, value_parser = name)]
    queue: Option<String>,
    /// A NATS server, such as nats://127.0.0.1:4222 [default: nats.servers]
    #[arg(long, value_name = "URL")]
    server: Vec<String>,
    #[command(flatten)]
    config: ConfigFile,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    merge: Flags<Merge>,
    #[command(flatten)]
    source: Flags<DataSource>,
}

fn name(text: &str) -> Result<String, &'static str> {
    (config::is_name(text).then(|| text.to_owned())).ok_or("use 1 to 64 letters, digits, - or _")
}

impl From<Obstacle> for Failure {
    fn from(obstacle: Obstacle) -> Self {
        Exit::Unavailable.because(obstacle)
    }
}

pub fn run(arguments: &Arguments, global: &Global) -> Result<(), Failure> {
    let mut config = arguments.config.load(global)?;
    if !arguments.server.is_empty() {
        config.nats.servers.clone_from(&arguments.server);
    }
    if config.nats.servers.is_empty() {
        return Err(Exit::Usage.because("pass --server, or set nats.servers"));
    }
    let queue = (arguments.queue.as_deref().or_else(|| only_queue(&config)))
        .ok_or(Exit::Usage.because("pass --queue"))?;
    let to = match &arguments.wait {
        Some(path) => arguments.writing.destination(path, global)?,
        None => Destination {
            path: PathBuf::new(),
            format: arguments.writing.format.unwrap_or(Format::Pdf),
        },
    };
    let id = &arguments.id.clone().unwrap_or_else(random_name);
    let exchange = async {
        let broker = Broker::connect(&config.nats, queue).await?;
        match &arguments.input {
            Some(input) => send(arguments, input, &to, id, &broker).await?,
            None if broker.input_of(id).await?.is_some() => {}
            None => return Err(Exit::NoInput.because(format!("{queue} has no job {id}"))),
        }
        match (&arguments.wait, global.json) {
            (Some(_), _) => collect(id, &to, &broker, global).await,
            (None, true) => files::print_json(&json!({ "id": id })),
            (None, false) => files::print(format_args!("{id}\n")),
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let runtime = runtime.map_err(|error| Exit::Software.because(error))?;
    runtime.block_on(async {
        let Some(deadline) = global.deadline else {
            return exchange.await;
        };
        let late = format!("the deadline passed; to go on, repeat the command with --id {id}");
        (tokio::time::timeout(deadline, exchange).await)
            .map_err(|_| Exit::TryAgain.because(late))?
    })
}

fn only_queue(config: &Config) -> Option<&str> {
    let mut queues = config
        .processors
        .iter()
        .filter_map(|it| it.queue.as_deref());
    let first = queues.next()?;
    queues.all(|queue| queue == first).then_some(first)
}

/// Sends the job, unless this very job has been sent under its id.
async fn send(
    arguments: &Arguments,
    input: &Path,
    to: &Destination,
    id: &str,
    broker: &Broker,
) -> Result<(), Failure> {
    if arguments.merge.attach_each.is_some() {
        return Err(Exit::Usage.because("a job on a queue has no files for --attach-each"));
    }
    let file = files::open(input)?;
    let template = arguments.template.as_deref().map(files::open).transpose()?;
    let mut job = Job {
        input: String::new(),
        source: DataSource {
            name: files::label(input),
            ..arguments.source.clone()
        },
        template: None,
        options: arguments.merge.options,
        export: arguments.writing.export(to),
    };
    let digest = digest(&job, &file, template.as_ref()).map_err(Exit::NoInput.at(input))?;
    // The name of the input's object carries the digest, into the result too.
    let folder = format!("{id}/{digest}");
    if broker.input_of(id).await?.is_none() {
        if let Some(template) = template {
            job.template = Some(broker.upload(id, template).await?);
        }
        job.input = broker.upload(&folder, file).await?;
        broker.submit(id, &job).await?;
    }
    // Another sender may have come first.
    match broker.input_of(id).await?.flatten() {
        Some(sent) if !sent.starts_with(&folder) => {
            let message = format!("job {id} was sent with another file or other options");
            let conflict = Code::MutationConflict.error(message);
            Err(Failure::Refused(conflict.with_hint("use a new id")))
        }
        _ => Ok(()),
    }
}

/// Hashes all that decides a job's result. Of the input's name, only the ending counts.
fn digest(job: &Job, input: &File, template: Option<&File>) -> io::Result<String> {
    let mut job = job.clone();
    let ending = Path::new(&job.source.name).extension().unwrap_or_default();
    job.source.name = ending.to_string_lossy().to_lowercase();
    let mut hash = Sha256::new_with_prefix(json!(job).to_string());
    for mut file in [input].into_iter().chain(template) {
        file.rewind()?;
        hash.update(files::hash(file)?.0);
    }
    Ok(hex::encode(&hash.finalize()[..16]))
}

async fn collect(
    id: &str,
    to: &Destination,
    from: &Broker,
    global: &Global,
) -> Result<(), Failure> {
    let result = from.await_result(id).await?;
    let verdict = (result.error.clone()).map_or(Ok(()), |error| Err(Failure::Refused(error)));
    let Some(output) = &result.output else {
        return verdict;
    };
    let wanted = match to.format {
        Format::Png if !files::is_standard(&to.path) => Format::PngZip,
        format => format,
    };
    if let Some(made) = result.format.map(Format::extension)
        && made != wanted.extension()
    {
        return Err(Exit::Usage.at(&to.path)(format!(
            "job {id} made a .{made} file"
        )));
    }
    let expired = || Failure::Refused(Code::NotFound.error("the job's file has expired"));
    let object = from.find(output).await?;
    to.save(Some(download(object.ok_or_else(expired)?).await?), |_| {
        Ok(())
    })?;
    if global.json && result.ok {
        return files::print_json(&json!({ "id": id, "result": result }));
    }
    export::warn(&result.warnings);
    verdict
}
