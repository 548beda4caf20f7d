//! Sixteen clients edit while workers and the router are killed and stopped at random.
//! `DOCWORKER_PROOF=long` strikes 1,000 times.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use docworker::client::{self, Client};
use docworker::internal::Pidfd;
use docworker::protocol::{Code, Request};
use fastrand::Rng;
use nix::sys::signal::Signal::{SIGCONT, SIGKILL, SIGSTOP, SIGTERM};
use rustix::process::{Signal, pidfd_send_signal};
use serde_json::{Value, json};

use crate::service::*;

const CLIENTS: usize = 16;
const SHARED_SESSIONS: usize = 4;
/// Sessions move and are checkpointed all the time, and a stopped worker is soon given up.
const SETTINGS: &str = r#"
workers = 3
max-hot-sessions = 10
affinity-idle = "300ms"
worker-idle = "500ms"
command-timeout = "1500ms"
shutdown-grace = "500ms"
restart-backoff = "5ms"
"#;

#[derive(Default)]
struct Tally {
    acknowledged: AtomicUsize,
    /// Mutations whose worker ended, and of which the router said that nothing was changed.
    uncommitted: AtomicUsize,
    /// For each shared session, the line that each acknowledged revision added.
    shared: [Mutex<BTreeMap<u64, String>>; SHARED_SESSIONS],
    over: AtomicBool,
}

/// Ends the run, also when the thread that holds it panics.
struct Finish<'a>(&'a Tally);

impl Drop for Finish<'_> {
    fn drop(&mut self) {
        self.0.over.store(true, Relaxed);
    }
}

struct User<'a> {
    client: Client,
    name: String,
    attempts: usize,
    tally: &'a Tally,
}

impl User<'_> {
    /// Sends a request until it succeeds, and returns it with its reply. After an error that says
    /// that nothing was changed it takes a new mutation id, so that a false one doubles an edit.
    fn insist(&mut self, mut request: Value) -> (Value, Value) {
        let mut in_doubt = false;
        wait_for("a request to succeed", || {
            if !in_doubt {
                self.attempts += 1;
                request["mutation_id"] = json!(format!("{}-{}", self.name, self.attempts));
            }
            let parsed = Request::parse(&framed(request.clone())[4..]).unwrap();
            let is_mutation = parsed.command.is_mutation();
            let reply = match self.client.exchange(parsed, None) {
                Err(client::Error::Unanswered { .. }) => {
                    in_doubt = true;
                    return None;
                }
                exchanged => exchanged.unwrap().0,
            };
            let Some(error) = &reply.error else {
                self.tally
                    .acknowledged
                    .fetch_add(is_mutation.into(), Relaxed);
                return Some((request.clone(), untimed(json!(reply))));
            };
            assert!(
                error.retryable || error.code == Code::Quarantined,
                "{error}"
            );
            in_doubt |= error.code == Code::OutcomeUnknown;
            let is_uncommitted =
                is_mutation && matches!(error.code, Code::WorkerDied | Code::Timeout);
            self.tally
                .uncommitted
                .fetch_add(is_uncommitted.into(), Relaxed);
            // Bad luck can strike one request three times. A space makes it another.
            let markdown = request.pointer_mut("/payload/ops/0/markdown");
            if let (false, Some(Value::String(text))) = (in_doubt, markdown) {
                text.push(' ');
            }
            None
        })
    }

    /// Returns the line and its revision.
    fn append(&mut self, session: &str) -> (String, u64) {
        let line = format!("{}x{}", self.name, self.attempts);
        let (_, reply) = self.insist(append(session, &line));
        (line, reply["revision"].as_u64().unwrap())
    }

    /// The life of one session of its own, with edits to shared ones in between. Returns the close.
    fn work(&mut self, shared: &[String], random: &mut Rng) -> (Value, Value) {
        let create = json!({"command": "create", "payload": {"name": self.name}});
        let (_, created) = self.insist(create);
        let own = created["session"].as_str().unwrap();
        let mut lines = Vec::new();
        for revision in 2..random.u64(3..9) {
            let (line, made) = self.append(own);
            assert_eq!(made, revision);
            lines.push(line);

            let index = random.usize(..shared.len());
            let acknowledged = &self.tally.shared[index];
            let earlier = acknowledged.lock().unwrap().keys().max().copied();
            let (line, made) = self.append(&shared[index]);
            assert!(
                Some(made) > earlier,
                "it landed before an edit acknowledged earlier"
            );
            let twin = acknowledged.lock().unwrap().insert(made, line);
            assert_eq!(twin, None);
        }
        let (_, reply) = self.insist(read(own));
        let text = reply["result"]["content"].as_str().unwrap();
        assert_eq!(Vec::from_iter(text.split_whitespace()), lines);
        let docx = json!({"format": "docx", "keep": false});
        self.insist(json!({"command": "export", "session": own, "payload": docx}));
        self.insist(json!({"command": "close", "session": own}))
    }
}

/// Returns what it did, or nothing if there was no worker to strike.
fn strike(service: &mut Service, spare_router: bool, random: &mut Rng) -> Option<&'static str> {
    let router = service.pid();
    let pause = Duration::from_millis(random.u64(..50));
    let choice = random.u8(..if spare_router { 80 } else { 100 });
    let mut restart = |how| {
        assert_eq!(service.end(how).success(), how == SIGTERM);
        service.launch();
    };
    // The worker is held by a pidfd, since the router may reap it at any moment.
    let mut to_worker = |signals: &[Signal]| {
        let pid = random.choice(children(router))?;
        let worker = Pidfd::open(pid)
            .ok()
            .filter(|_| children(router).contains(&pid))?;
        pidfd_send_signal(&worker, signals[0]).ok()?;
        for signal in &signals[1..] {
            thread::sleep(pause);
            let _ = pidfd_send_signal(&worker, *signal);
        }
        Some(())
    };
    let (done, what) = match choice {
        0..55 => (to_worker(&[Signal::KILL]), "worker killed"),
        55..65 => (to_worker(&[Signal::TERM]), "worker terminated"),
        65..70 => (
            to_worker(&[Signal::STOP, Signal::KILL]),
            "worker stopped, then killed",
        ),
        70..77 => (to_worker(&[Signal::STOP, Signal::CONT]), "worker paused"),
        77..80 => (to_worker(&[Signal::STOP]), "worker stopped for good"),
        80..92 => {
            restart(SIGKILL);
            return Some("router killed");
        }
        92..96 => {
            restart(SIGTERM);
            return Some("router terminated");
        }
        _ => {
            signal(router, SIGSTOP);
            thread::sleep(pause);
            signal(router, SIGCONT);
            return Some("router paused");
        }
    };
    done.map(|()| what)
}

fn names_in(folder: std::path::PathBuf) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap().flatten();
    let mut names = Vec::from_iter(entries.map(|it| it.file_name().into_string().unwrap()));
    names.sort();
    names
}

/// Every process that the service starts inherits its folder.
fn processes(service: &Service) -> Vec<u32> {
    let folder = service.folder.path().canonicalize().unwrap();
    let all = procfs::process::all_processes().unwrap().flatten();
    let ours = all.filter(|it| it.cwd().is_ok_and(|cwd| cwd == folder));
    ours.map(|it| it.pid.cast_unsigned()).collect()
}

#[test]
fn no_edit_is_lost_doubled_or_out_of_order_and_nothing_is_left_over() {
    let least = if crate::parts::is_long_proof() {
        1000
    } else {
        30
    };
    let mut service = Service::start(SETTINGS);
    // Counted with one connection, which is open and has been served.
    let descriptors = |service: &Service| {
        let mut wire = service.connect();
        wire.call(json!({"command": "list"}));
        names_in(format!("/proc/{}/fd", service.pid()).into()).len()
    };
    let descriptors_at_rest = (0..5).map(|_| descriptors(&service)).min().unwrap();
    let shared = [(); SHARED_SESSIONS].map(|()| service.create(""));
    let recovered = |service: &Service| service.log().matches("recovered a commit").count();
    let (tally, mut strikes) = (Tally::default(), BTreeMap::<_, usize>::new());

    let closes: Vec<_> = thread::scope(|scope| {
        let finish = Finish(&tally);
        let users = Vec::from_iter((0..CLIENTS).map(|number| {
            let (client, name) = (service.client(), format!("c{number}"));
            let (attempts, tally, shared) = (0, &tally, &shared);
            let mut user = User {
                client,
                name,
                attempts,
                tally,
            };
            user.insist(json!({"command": "list"}));
            scope.spawn(move || {
                let (_finish, mut random) = (Finish(tally), Rng::with_seed(number as u64));
                let mut closes = Vec::new();
                while !tally.over.load(Relaxed) {
                    closes.push(user.work(shared, &mut random));
                }
                closes
            })
        }));
        let mut random = Rng::with_seed(8);
        let mut count = 0;
        while !tally.over.load(Relaxed)
            && (count < least || tally.uncommitted.load(Relaxed) == 0 || recovered(&service) == 0)
        {
            assert!(count < least + 1000, "one of the two outcomes never comes");
            // Some work gets done between strikes, unless the last has held everything up.
            let (goal, since) = (
                tally.acknowledged.load(Relaxed) + random.usize(..16),
                Instant::now(),
            );
            wait_until("progress", || {
                tally.acknowledged.load(Relaxed) >= goal || since.elapsed().as_millis() > 500
            });
            // The last router lives long enough for a leak to show.
            if let Some(what) = strike(&mut service, count > least * 3 / 4, &mut random) {
                *strikes.entry(what).or_default() += 1;
                count += 1;
            }
        }
        drop(finish);
        users
            .into_iter()
            .flat_map(|user| user.join().unwrap())
            .collect()
    });

    let mut user = User {
        client: service.client(),
        name: "last".into(),
        attempts: 0,
        tally: &tally,
    };
    for (session, acknowledged) in shared.iter().zip(&tally.shared) {
        let acknowledged = acknowledged.lock().unwrap();
        let (_, reply) = user.insist(read(session));
        let lines = reply["result"]["content"]
            .as_str()
            .unwrap()
            .split_whitespace();
        let found = BTreeMap::from_iter((2..).zip(lines.map(String::from)));
        assert_eq!(found, *acknowledged);
    }
    drop(user);
    for (request, reply) in &closes {
        let again = wait_for("a close", || {
            Some(service.call(request.clone())).filter(|it| it["ok"] == true)
        });
        assert_eq!(untimed(again), *reply);
    }

    wait_until("the workers to exit", || {
        processes(&service) == [service.pid()]
    });
    wait_until("no zombie", || children(service.pid()).is_empty());
    wait_until("descriptors to close", || {
        descriptors(&service) <= descriptors_at_rest
    });
    assert_eq!(names_in(service.path("state/staging")), [""; 0]);
    assert_eq!(names_in(service.path("state/exports")), [""; 0]);
    let sessions = names_in(service.session_file("", ""));
    assert_eq!(
        sessions.len(),
        shared.len() + closes.len(),
        "a create was doubled"
    );
    for session in &sessions {
        let mut expected = vec!["commits", "state.json"];
        if shared.contains(session) {
            expected.insert(1, "document.docx");
        }
        let mut names = names_in(service.session_file(session, ""));
        names.retain(|name| name != "commits.index" || !shared.contains(session));
        assert_eq!(names, expected);
    }
    assert!(service.end(SIGTERM).success());
    assert_eq!(processes(&service), [0; 0]);
    assert!(!service.log().contains("panic"));
    println!(
        "{strikes:?}\n{:?} mutations acknowledged in {} sessions; {} recovered, {:?} uncommitted",
        tally.acknowledged,
        sessions.len(),
        recovered(&service),
        tally.uncommitted
    );
}
