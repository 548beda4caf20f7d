//! Sixteen clients edit while workers and the router are killed and stopped at random.
//! `DOCWORKER_PROOF=long` goes on until there have been 10,000 kills.

mod rehearsal;

use std::collections::BTreeMap;
use std::fs;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, RwLock};
use std::thread;
use std::time::{Duration, Instant};

use docworker::client::{self, Client};
use docworker::internal::Pidfd;
use docworker::protocol::{Code, Request};
use fastrand::Rng;
use nix::sys::signal::Signal::{SIGCONT, SIGKILL, SIGSTOP, SIGTERM};
use procfs::process::Process;
use rustix::process::{Signal, pidfd_send_signal};
use serde_json::{Value, json};

use crate::parts::is_long_proof;
use crate::service::*;
use rehearsal::Script;

const CLIENTS: usize = 16;
const SHARED_SESSIONS: usize = 4;
const QUARANTINE: Duration = Duration::from_secs(60);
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

/// A request and its reply.
type Exchange = (Value, Value);
/// How often each thing has happened.
type Counts = BTreeMap<&'static str, usize>;

#[derive(Default)]
struct Tally {
    acknowledged: AtomicUsize,
    /// Mutations whose worker ended, and of which the router said that nothing was changed.
    uncommitted: AtomicUsize,
    /// For each shared session, the line that each acknowledged revision added.
    shared: [Mutex<BTreeMap<u64, String>>; SHARED_SESSIONS],
    /// A client holds this for a request that two deaths have hit. No strike comes meanwhile,
    /// since the router would quarantine the request for a minute after a third.
    truce: RwLock<()>,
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
        let (mut in_doubt, mut deaths, mut truce) = (false, 0, None);
        // This gives `Some(None)` for a request that is quarantined.
        let mut attempt = || {
            if deaths >= 2 {
                truce.get_or_insert_with(|| self.tally.truce.read().unwrap());
            }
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
                return Some(Some((request.clone(), untimed(json!(reply)))));
            };
            if error.code == Code::Quarantined {
                return Some(None);
            }
            assert!(error.retryable, "{error}");
            in_doubt |= error.code == Code::OutcomeUnknown;
            if matches!(
                error.code,
                Code::WorkerDied | Code::Timeout | Code::OutcomeUnknown
            ) {
                // The router has tried anything but a mutation twice.
                deaths += if is_mutation { 1 } else { 2 };
                let is_uncommitted = is_mutation && error.code != Code::OutcomeUnknown;
                self.tally
                    .uncommitted
                    .fetch_add(is_uncommitted.into(), Relaxed);
            }
            None
        };
        // After a router's death the client resends by itself, so three deaths can come before a truce.
        wait_for("a request to succeed", &mut attempt).unwrap_or_else(|| {
            thread::sleep(QUARANTINE);
            wait_for("a request to succeed", attempt).expect("it kills every worker")
        })
    }

    fn append_to_shared(&mut self, shared: &[String], random: &mut Rng) {
        let index = random.usize(..shared.len());
        let acknowledged = &self.tally.shared[index];
        let earlier = acknowledged.lock().unwrap().keys().max().copied();
        let line = format!("{}x{}", self.name, self.attempts);
        let (_, reply) = self.insist(append(&shared[index], &line));
        let made = reply["revision"].as_u64().unwrap();
        assert!(
            Some(made) > earlier,
            "it landed before an edit acknowledged earlier"
        );
        assert_eq!(acknowledged.lock().unwrap().insert(made, line), None);
    }

    /// Plays a script in a session of its own, with edits to shared ones in between. Returns the
    /// mutations with their replies.
    fn play(&mut self, script: &Script, shared: &[String], random: &mut Rng) -> Vec<Exchange> {
        let mut opening = script.opening.clone();
        opening["payload"]["name"] = json!(format!("{}.docx", self.name));
        let mut exchanges = vec![self.insist(opening)];
        let session = json!({"session": exchanges[0].1["session"]});
        for (request, expected) in &script.steps {
            let (request, reply) = self.insist(with(request.clone(), session.clone()));
            assert_eq!(rehearsal::outcome(&reply), *expected, "{request:.300}");
            exchanges.push((request, reply));
            if random.bool() {
                self.append_to_shared(shared, random);
            }
        }
        let (_, exported) = self.insist(with(rehearsal::export(), session.clone()));
        script.check(&exported);
        exchanges.push(self.insist(with(json!({"command": "close"}), session)));
        exchanges
    }
}

/// Returns what it did, or nothing if there was no worker to strike.
fn strike(service: &mut Service, spare_router: bool, random: &mut Rng) -> Option<&'static str> {
    let router = service.pid();
    let pause = Duration::from_millis(random.u64(..50));
    let choice = random.u8(..if spare_router { 184 } else { 200 });
    // Listing the processes is slow, but finds also the workers that are still starting.
    let workers = if random.u8(..8) == 0 {
        children(router)
    } else {
        service.worker_pids()
    };
    let mut restart = |how| {
        assert_eq!(service.end(how).success(), how == SIGTERM);
        service.launch();
        // A worker that the old router had just forked may still hold the old socket open.
        let status = Request::parse(&framed(json!({"command": "status"}))[4..]).unwrap();
        service.client().exchange(status, None).unwrap();
    };
    // The worker is held by a pidfd, since the router may reap it at any moment.
    let mut to_worker = |signals: &[Signal]| {
        let pid = *random.choice(&workers)?;
        let worker = Pidfd::open(pid).ok()?;
        let stat = Process::new(pid.cast_signed()).ok()?.stat().ok()?;
        (stat.ppid == router.cast_signed() && stat.state != 'Z').then_some(())?;
        pidfd_send_signal(&worker, signals[0]).ok()?;
        for signal in &signals[1..] {
            thread::sleep(pause);
            let _ = pidfd_send_signal(&worker, *signal);
        }
        Some(())
    };
    let (done, what) = match choice {
        0..166 => (to_worker(&[Signal::KILL]), "worker killed"),
        166..173 => (to_worker(&[Signal::TERM]), "worker terminated"),
        173..178 => (
            to_worker(&[Signal::STOP, Signal::KILL]),
            "worker stopped, then killed",
        ),
        178..183 => (to_worker(&[Signal::STOP, Signal::CONT]), "worker paused"),
        183 => (to_worker(&[Signal::STOP]), "worker stopped for good"),
        184..196 => {
            restart(SIGKILL);
            return Some("router killed");
        }
        196..198 => {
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

fn kills(counts: &Counts) -> usize {
    let kills = counts.iter().filter(|(what, _)| what.ends_with("killed"));
    kills.map(|(_, count)| count).sum()
}

#[test]
fn no_edit_is_lost_doubled_or_out_of_order_and_nothing_is_left_over() {
    // Each round has a new store, since the shared sessions get slower to load as they grow.
    let (rounds, least) = if is_long_proof() { (50, 200) } else { (1, 30) };
    let mut totals = Counts::new();
    let mut scripts = Vec::new();
    for seed in 0..rounds {
        let mut random = Rng::with_seed(seed);
        if seed % 5 == 0 {
            scripts = rehearsal::scripts(&mut random);
        }
        for (what, count) in round(&scripts, least, &mut random) {
            *totals.entry(what).or_default() += count;
        }
        println!("{} kills: {totals:?}", kills(&totals));
    }
}

/// Strikes a new service until there have been `least` kills, and then checks all that it holds.
fn round(scripts: &[Script], least: usize, random: &mut Rng) -> Counts {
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
    let (tally, mut strikes) = (Tally::default(), Counts::new());
    let next_script = &AtomicUsize::new(0);

    let lives: Vec<_> = thread::scope(|scope| {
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
            let mut random = random.fork();
            scope.spawn(move || {
                let (_finish, mut lives) = (Finish(tally), Vec::new());
                while !tally.over.load(Relaxed) {
                    let script = &scripts[next_script.fetch_add(1, Relaxed) % scripts.len()];
                    lives.push(user.play(script, shared, &mut random));
                }
                lives
            })
        }));
        let mut count = 0;
        while !tally.over.load(Relaxed)
            && (count < least || tally.uncommitted.load(Relaxed) == 0 || recovered(&service) == 0)
        {
            assert!(count < least + 1000, "one of the two outcomes never comes");
            // Some work gets done between strikes, unless the last has held everything up.
            let (goal, since) = (
                tally.acknowledged.load(Relaxed) + random.usize(..4),
                Instant::now(),
            );
            wait_until("progress", || {
                tally.acknowledged.load(Relaxed) >= goal || since.elapsed().as_millis() > 200
            });
            let _no_truce = tally.truce.write().unwrap();
            // The last router lives long enough for a leak to show.
            if let Some(what) = strike(&mut service, count > least * 3 / 4, random) {
                *strikes.entry(what).or_default() += 1;
                count = kills(&strikes);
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
    let mut wire = service.connect();
    for (request, reply) in lives.iter().flatten() {
        let again = wait_for("a resend", || {
            Some(wire.call(request.clone())).filter(|again| again["ok"] == true)
        });
        assert_eq!(untimed(again), *reply);
    }
    drop(wire);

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
        shared.len() + lives.len(),
        "an open was doubled"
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
    strikes.extend([
        ("acknowledged", tally.acknowledged.into_inner()),
        ("recovered", recovered(&service)),
        ("sessions", sessions.len()),
        ("uncommitted", tally.uncommitted.into_inner()),
    ]);
    strikes
}
