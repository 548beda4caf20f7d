//! What a durable append costs beyond the disk's own price, and what an idle pool takes in memory.
//! `docs/performance.md` gives the method.

#[path = "../tests/support/service.rs"]
mod service;

use std::fs::File;
use std::io::Write;
use std::time::Instant;

use docworker::client::Client;
use docworker::protocol::{Create, Edit, Op, SessionId, Status};
use service::Service;

const SAMPLES: usize = 1000;
/// A fresh session is taken this often, so that a one-page document stays near one page.
const APPENDS_PER_SESSION: usize = 20;
const WARM_UP: usize = 3;

fn main() {
    // Beside the build, since /tmp may not be a disk.
    let start = || {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        Service::start_in(folder, "")
    };
    println!("| Durable append | p50 | p95 | Bare p50 | Bare p95 | Overhead at p50 |");
    println!("|---|--:|--:|--:|--:|--:|");
    for pages in [1, 300] {
        let [ours, bare] = durable_append(&start(), pages).map(percentiles);
        println!(
            "| {pages} page(s) | {:.2} ms | {:.2} ms | {:.2} ms | {:.2} ms | {:.2} ms |",
            ours.0,
            ours.1,
            bare.0,
            bare.1,
            ours.0 - bare.0
        );
    }
    idle_memory(&start());
}

/// A heading and five paragraphs of about ninety words fill a page in the built-in styles.
fn markdown(pages: usize) -> String {
    const WORDS: &str = "the supplier shall deliver each order within thirty days of written \
                         notice and keep records that the buyer may inspect at any reasonable time";
    let words: Vec<_> = WORDS.split(' ').collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = String::new();
    for page in 1..=pages {
        text += &format!("## Section {page}\n\n");
        for _ in 0..5 {
            let paragraph: Vec<_> = (0..110)
                .map(|_| words[random.usize(..words.len())])
                .collect();
            text += &format!("**Clause.** {} *as agreed*.\n\n", paragraph.join(" "));
        }
    }
    text
}

fn create(client: &mut Client, markdown: &str) -> SessionId {
    let create = Create {
        markdown: markdown.to_owned(),
        name: String::new(),
    };
    client.request(create).send().unwrap().session.unwrap()
}

fn append(client: &mut Client, session: SessionId) {
    let markdown = "Total: **12**".to_owned();
    let ops = vec![Op::Append { markdown }];
    client
        .request(Edit::from(ops))
        .session(session)
        .send()
        .unwrap();
}

/// Milliseconds for each append through the router, and for a bare append and `fdatasync` of as
/// many bytes. The two alternate, so that they meet the same disk in the same mood.
fn durable_append(service: &Service, pages: usize) -> [Vec<f64>; 2] {
    let (mut client, markdown) = (service.client(), markdown(pages));
    let mut file = File::create(service.path("bare")).unwrap();
    let (mut ours, mut bare) = (Vec::new(), Vec::new());
    for _ in 0..SAMPLES / APPENDS_PER_SESSION {
        let session = create(&mut client, &markdown);
        let log = service.session_file(&session.to_string(), "commits");
        let log_size = || log.metadata().unwrap().len() as usize;
        for _ in 0..WARM_UP {
            append(&mut client, session);
        }
        for _ in 0..APPENDS_PER_SESSION {
            let before = log_size();
            ours.push(timed(|| append(&mut client, session)));
            let record = vec![b'x'; log_size() - before];
            bare.push(timed(|| {
                file.write_all(&record).unwrap();
                file.sync_data().unwrap();
            }));
        }
        let close = docworker::protocol::Close {};
        client.request(close).session(session).send().unwrap();
    }
    [ours, bare]
}

/// After both workers have created and edited a one-page document, and while they hold it.
fn idle_memory(service: &Service) {
    while service
        .workers()
        .iter()
        .any(|it| it["hot_sessions"][0].is_null())
    {
        std::thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| {
                    let mut client = service.client();
                    let session = create(&mut client, &markdown(1));
                    append(&mut client, session);
                });
            }
        });
    }
    let status = service.client().request(Status {}).send().unwrap().result;
    let megabytes = |bytes: Option<u64>| bytes.unwrap() as f64 / 1e6;
    let router = megabytes(status.memory_bytes);
    let workers: f64 = status
        .workers
        .iter()
        .map(|it| megabytes(it.memory_bytes))
        .sum();
    println!(
        "\nPSS: router {router:.1} MB, two idle workers {workers:.1} MB, together {:.1} MB",
        router + workers
    );
}

fn timed(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1000.0
}

fn percentiles(mut samples: Vec<f64>) -> (f64, f64) {
    samples.sort_by(f64::total_cmp);
    (
        samples[samples.len() / 2],
        samples[samples.len() * 95 / 100],
    )
}
