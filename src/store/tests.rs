//! The store on a real file system, through a disk that notes and can fail each call.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use super::*;
use crate::protocol::ids::{Digest, Revision, SessionId};

const KEY: SessionKey = SessionKey {
    owner: Owner::user(7),
    id: SessionId([0; 16]),
};

const INDEXED: u64 = 150;

#[derive(Default)]
struct WatchedDisk {
    calls: Mutex<Vec<String>>,
    /// Each entry fails the next call that reads the same.
    failures: Mutex<Vec<&'static str>>,
}

impl WatchedDisk {
    fn note(&self, call: &str, path: &Path) -> io::Result<()> {
        let name = path.file_name().unwrap_or_default().to_str().unwrap();
        let name = if name.len() == 32 { "session" } else { name };
        let call = format!("{call} {name}");
        self.calls.lock().unwrap().push(call.clone());
        let mut failures = self.failures.lock().unwrap();
        match failures.iter().position(|failure| *failure == call) {
            Some(position) => Err(io::Error::other(failures.remove(position))),
            None => Ok(()),
        }
    }

    fn note_file(&self, call: &str, file: &File) -> io::Result<()> {
        let link = format!("/proc/self/fd/{}", file.as_raw_fd());
        self.note(call, &fs::read_link(link)?)
    }
}

impl Disk for WatchedDisk {
    fn create_folder(&self, path: &Path) -> io::Result<()> {
        RealDisk.create_folder(path)
    }
    fn create(&self, path: &Path) -> io::Result<File> {
        RealDisk.create(path)
    }
    fn write_at(&self, file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
        // A write that fails has got half way.
        RealDisk.write_at(file, &bytes[..bytes.len() / 2], offset)?;
        self.note_file("write", file)?;
        RealDisk.write_at(file, bytes, offset)
    }
    fn truncate(&self, file: &File, length: u64) -> io::Result<()> {
        self.note_file("truncate", file)?;
        RealDisk.truncate(file, length)
    }
    fn sync(&self, file: &File) -> io::Result<()> {
        self.note_file("sync", file)
    }
    fn sync_folder(&self, path: &Path) -> io::Result<()> {
        self.note("sync", path)
    }
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.note("rename", to)?;
        RealDisk.rename(from, to)
    }
    fn remove(&self, path: &Path) -> io::Result<()> {
        RealDisk.remove(path)
    }
}

/// A session whose document is the concatenation of its changes.
struct Rig {
    store: Store,
    disk: Arc<WatchedDisk>,
    _root: tempfile::TempDir,
}

fn archive(text: &[u8]) -> Vec<u8> {
    [text, b"\0\0"].concat()
}

fn text_of(contents: &Contents) -> Vec<u8> {
    let end = memchr::memmem::rfind(&contents.snapshot, b"docworker revision").unwrap() - 2;
    [&contents.snapshot[..end], &contents.changes.concat()].concat()
}

fn record(kind: Kind, revision: Revision, change: &str) -> Record {
    Record {
        kind,
        revision,
        time: SystemTime::now(),
        mutation_id: format!("m{revision}").parse().unwrap(),
        digest: Digest([revision.0 as u8; 32]),
        reply: format!("reply {revision}").into(),
        change: change.into(),
    }
}

impl Rig {
    fn with(changes: &[&str]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let disk = Arc::new(WatchedDisk::default());
        let store = Store::on(root.path().to_owned(), disk.clone());
        store.claim().unwrap();
        let rig = Self {
            store,
            disk,
            _root: root,
        };
        rig.calls();
        rig.create("");
        for change in changes {
            rig.commit(Kind::Edit, change).unwrap();
        }
        rig
    }

    /// A session at revision [`INDEXED`], whose index covers its first 49 records.
    fn indexed() -> Self {
        let rig = Self::with(&["x"; INDEXED as usize - 1]);
        rig.checkpoint(|| {}).unwrap();
        rig
    }

    fn remembers(&self, mut revisions: impl Iterator<Item = u64>) -> bool {
        let folder = self.lock();
        let mut log = folder.log().unwrap();
        revisions.all(|revision| {
            let record = log.committed(&folder, &format!("m{revision}").parse().unwrap());
            (record.unwrap()).is_some_and(|it| it.reply == format!("reply {revision}").as_bytes())
        })
    }

    fn create(&self, text: &str) -> bool {
        let (scratch, docx) = (self.store.scratch(), archive(text.as_bytes()));
        let first = record(Kind::Create, Revision::FIRST, "");
        let created = (self.store).create(KEY, scratch.path(), "name", docx, &first, None);
        created.unwrap()
    }

    fn lock(&self) -> Folder {
        self.store.lock(KEY, Duration::ZERO).unwrap()
    }

    fn commit(&self, kind: Kind, change: &str) -> Result<(), Error> {
        let folder = self.lock();
        let (mut log, _) = folder.load()?;
        log.commit(&folder, &record(kind, log.revision().next(), change))
    }

    fn text(&self) -> Result<String, Error> {
        let (_, contents) = self.lock().load()?;
        Ok(String::from_utf8(text_of(&contents.ok_or(Error::NotFound)?)).unwrap())
    }

    fn reply(&self, id: &str) -> Option<String> {
        let folder = self.lock();
        let record = folder
            .log()
            .unwrap()
            .committed(&folder, &id.parse().unwrap());
        Some(String::from_utf8(record.unwrap()?.reply).unwrap())
    }

    fn checkpoint(&self, meanwhile: impl FnOnce()) -> Result<(), Error> {
        self.store.checkpoint(KEY, |contents| {
            meanwhile();
            Ok(archive(&text_of(&contents)))
        })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.store.session_path(KEY).join(name)
    }

    fn file(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn calls(&self) -> String {
        std::mem::take(&mut *self.disk.calls.lock().unwrap()).join(", ")
    }

    fn fail(&self, calls: &[&'static str]) {
        *self.disk.failures.lock().unwrap() = calls.to_vec();
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.path("")).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }
}

#[test]
fn a_session_is_synced_before_it_appears_and_is_made_only_once() {
    let rig = Rig::with(&[]);
    assert_eq!(
        rig.calls(),
        "write document.docx, sync document.docx, write commits, sync commits, write state.json, \
         sync state.json, sync session, sync sessions, rename session"
    );
    rig.commit(Kind::Edit, "a").unwrap();
    assert!(!rig.create("another"));
    assert_eq!(rig.text().unwrap(), "a");
}

#[test]
fn a_commit_is_one_write_and_one_sync_once_what_was_found_is_durable() {
    let rig = Rig::with(&["a"]);
    rig.calls();
    assert_eq!(rig.reply("m2").unwrap(), "reply 2");
    let settling = "write commits, sync commits, sync session, sync 7";
    assert_eq!(rig.calls(), settling);

    let folder = rig.lock();
    let mut log = folder.log().unwrap();
    for (revision, before) in [(3, format!("{settling}, ")), (4, String::new())] {
        let edit = record(Kind::Edit, Revision(revision), "b");
        log.commit(&folder, &edit).unwrap();
        assert_eq!(rig.calls(), format!("{before}write commits, sync commits"));
    }
}

#[test]
fn a_log_knows_when_another_has_committed_and_the_lock_is_waited_for_briefly() {
    let rig = Rig::with(&["a"]);
    let log = rig.lock().log().unwrap();
    assert!(log.is_current(&rig.lock()));
    rig.commit(Kind::Edit, "b").unwrap();
    let held = rig.lock();
    assert!(!log.is_current(&held));
    let second = rig.store.lock(KEY, Duration::from_millis(5));
    assert!(matches!(second, Err(Error::Busy)));
}

#[test]
fn a_last_record_torn_at_any_byte_is_dropped() {
    let rig = Rig::with(&["a"]);
    let before = rig.file("commits").len();
    rig.commit(Kind::Edit, "b").unwrap();
    let whole = rig.file("commits");
    for cut in before..whole.len() {
        let mut zeroed = whole.clone();
        zeroed[cut..].fill(0);
        for torn in [&whole[..cut], &zeroed] {
            fs::write(rig.path("commits"), torn).unwrap();
            assert_eq!(rig.reply("m3"), None);
            rig.commit(Kind::Edit, "c").unwrap();
            assert_eq!(rig.text().unwrap(), "ac");
        }
    }
}

#[test]
fn damage_to_any_other_byte_is_reported_and_left_alone() {
    let rig = Rig::with(&["a"]);
    let log_before_last = rig.file("commits").len();
    rig.commit(Kind::Edit, "b").unwrap();
    let snapshot = rig.file("document.docx").len();
    for (name, length) in [("commits", log_before_last), ("document.docx", snapshot)] {
        let whole = rig.file(name);
        for (at, bit) in (0..length).flat_map(|at| [(at, 0x01), (at, 0x80)]) {
            let mut damaged = whole.clone();
            damaged[at] ^= bit;
            fs::write(rig.path(name), &damaged).unwrap();
            let refused = rig.commit(Kind::Edit, "c");
            assert!(matches!(refused, Err(Error::Damaged(_))), "{name} {at}");
            assert!(rig.checkpoint(|| {}).is_err());
            assert_eq!(rig.file(name), damaged);
        }
        fs::write(rig.path(name), whole).unwrap();
    }
    assert_eq!(rig.text().unwrap(), "ab");
}

#[test]
fn a_whole_last_record_that_makes_no_sense_is_damage() {
    let rig = Rig::with(&["a"]);
    let senseless = record(Kind::Close, Revision(u64::MAX), "");
    let log = [rig.file("commits"), senseless.encode().unwrap()].concat();
    fs::write(rig.path("commits"), &log).unwrap();
    assert!(matches!(rig.text(), Err(Error::Damaged(_))));
    assert_eq!(rig.file("commits"), log);
}

#[test]
fn a_log_with_a_gap_keeps_even_its_torn_tail() {
    let rig = Rig::with(&["a"]);
    let skipping = record(Kind::Edit, Revision(9), "b").encode().unwrap();
    let log = [&rig.file("commits")[..], &skipping, &skipping[..20]].concat();
    fs::write(rig.path("commits"), &log).unwrap();
    assert!(matches!(rig.text(), Err(Error::Damaged(_))));
    assert!(matches!(rig.checkpoint(|| {}), Err(Error::Damaged(_))));
    assert_eq!(rig.reply("m2").unwrap(), "reply 2");
    assert_eq!(rig.file("commits"), log);
}

#[test]
fn a_close_that_reads_only_the_log_durably_cuts_a_torn_tail_first() {
    let rig = Rig::with(&["a"]);
    let whole = rig.file("commits");
    let long = record(Kind::Edit, Revision(3), &"b".repeat(900));
    let torn = [&whole[..], &long.encode().unwrap()[..800]].concat();
    fs::write(rig.path("commits"), torn).unwrap();
    let folder = rig.lock();
    let mut log = folder.log().unwrap();
    log.settle(&folder).unwrap();
    rig.calls();
    let close = record(Kind::Close, Revision(3), "");
    log.commit(&folder, &close).unwrap();
    let cut_and_settled = "truncate commits, write commits, sync commits, sync session, sync 7";
    let calls = format!("{cut_and_settled}, write commits, sync commits");
    assert_eq!(rig.calls(), calls);
    let closed = [whole, close.encode().unwrap()].concat();
    assert_eq!(rig.file("commits"), closed);
}

#[test]
fn a_later_format_is_refused() {
    let rig = Rig::with(&[]);
    fs::write(rig.path("state.json"), r#"{"format":2}"#).unwrap();
    assert!(matches!(rig.text(), Err(Error::Format(2))));
}

#[test]
fn a_failed_write_or_sync_is_cut_off_or_else_the_outcome_is_unknown() {
    for (failures, unknown) in [
        (&["write commits"][..], false),
        (&["sync commits"], false),
        (&["sync commits", "truncate commits"], true),
        (&["sync commits", "sync commits"], true),
    ] {
        let rig = Rig::with(&["a"]);
        let before = rig.file("commits");
        let folder = rig.lock();
        let mut log = folder.log().unwrap();
        log.committed(&folder, &"m2".parse().unwrap()).unwrap();
        rig.fail(failures);
        match log.commit(&folder, &record(Kind::Edit, Revision(3), "b")) {
            Err(Error::OutcomeUnknown(_)) => assert!(unknown),
            Err(Error::Io(_)) => {
                assert!(!unknown && rig.calls().ends_with("truncate commits, sync commits"));
                assert_eq!(rig.file("commits"), before);
            }
            other => panic!("{failures:?}: {other:?}"),
        }
    }
}

/// Enough for a checkpoint to shorten the log once an earlier snapshot has them.
fn bulky() -> (Rig, String) {
    let change = "x".repeat(600_000);
    let rig = Rig::with(&[change.as_str(); 5]);
    for _ in 0..UNDO_REVISIONS {
        rig.commit(Kind::Edit, "y").unwrap();
    }
    rig.checkpoint(|| {}).unwrap();
    rig.commit(Kind::Edit, "a").unwrap();
    (rig, change.repeat(5) + &"y".repeat(UNDO_REVISIONS) + "a")
}

#[test]
fn a_checkpoint_publishes_the_snapshot_before_it_shortens_the_log() {
    let (rig, text) = bulky();
    let outcome = rig.checkpoint(|| {
        rig.commit(Kind::Edit, "b").unwrap();
        rig.calls();
    });
    outcome.unwrap();
    assert_eq!(
        rig.calls(),
        "write document.docx.new, sync document.docx.new, write commits, sync commits, \
         rename document.docx, sync session, write commits.new, sync commits.new, \
         write commits.new, sync commits.new, rename commits, write state.json.new, \
         sync state.json.new, write commits.index.new, rename state.json, rename commits.index"
    );
    assert!(rig.file("commits").len() < 720_000);
    assert_eq!(rig.text().unwrap(), text + "b");
    for revision in 1..=108 {
        let reply = rig.reply(&format!("m{revision}"));
        assert_eq!(reply.unwrap(), format!("reply {revision}"));
    }
    assert_eq!(rig.store.summary(KEY).unwrap().revision, Revision(108));
}

#[test]
fn a_checkpoint_that_fails_at_any_step_loses_and_leaves_nothing() {
    for step in [
        "write document.docx.new",
        "sync document.docx.new",
        "sync commits",
        "rename document.docx",
        "sync session",
        "sync commits.new",
        "rename commits",
        "write commits.index.new",
        "rename state.json",
        "rename commits.index",
    ] {
        let (rig, text) = bulky();
        rig.fail(&[step]);
        assert!(rig.checkpoint(|| {}).is_err(), "{step}");
        assert_eq!(rig.text().unwrap(), text);
        let names = ["commits", "commits.index", "document.docx", "state.json"];
        assert_eq!(rig.names(), names);
    }
}

#[test]
fn a_checkpoint_gives_way_if_its_last_record_was_cut_off_and_made_again() {
    let rig = Rig::with(&["a"]);
    let before = rig.file("commits");
    rig.commit(Kind::Edit, "at noon").unwrap();
    let outcome = rig.checkpoint(|| {
        fs::write(rig.path("commits"), before).unwrap();
        rig.commit(Kind::Edit, "at one").unwrap();
    });
    assert!(matches!(outcome, Err(Error::Busy)));
    assert_eq!(rig.text().unwrap(), "aat one");
}

#[test]
fn a_dead_checkpoints_files_are_removed_and_a_living_ones_are_not() {
    let rig = Rig::with(&["a"]);
    let temporary = rig.path("commits.new");
    for visit in [&(|| drop(rig.text().unwrap())) as &dyn Fn(), &|| {
        rig.store.expire(KEY, None).unwrap()
    }] {
        rig.commit(Kind::Edit, "b").unwrap();
        let living = rig.checkpoint(|| {
            fs::write(&temporary, "").unwrap();
            visit();
        });
        assert!(living.is_ok() && temporary.exists());
        visit();
        assert!(!temporary.exists());
    }
}

#[test]
fn a_session_that_is_being_built_is_never_committed_half_removed() {
    let rig = Rig::with(&[]);
    let (built, committed) = (rig.store.staging().join("a"), rig.path("b"));
    for _ in 0..10 {
        fs::create_dir(&built).unwrap();
        for name in 0..100 {
            fs::write(built.join(name.to_string()), "").unwrap();
        }
        std::thread::scope(|scope| {
            let router = scope.spawn(|| drop(Scratch::from(built.clone())));
            // A leftover worker commits at the worst moment.
            while fs::read_dir(&built).is_ok_and(|it| it.count() == 100) && !router.is_finished() {}
            assert!(fs::rename(&built, &committed).is_err());
        });
    }
}

#[test]
fn a_backup_that_straddles_a_checkpoint_restores_in_any_order_of_files() {
    let (rig, text) = bulky();
    let names = ["commits", "document.docx", "state.json", "commits.index"];
    let early = names.map(|name| rig.file(name));
    rig.commit(Kind::Edit, "b").unwrap();
    rig.checkpoint(|| {}).unwrap();
    let late = names.map(|name| rig.file(name));
    for mix in 0..16 {
        for (index, name) in names.iter().enumerate() {
            let copy = [&early, &late][mix >> index & 1];
            fs::write(rig.path(name), &copy[index]).unwrap();
        }
        rig.commit(Kind::Edit, "c").unwrap();
        let tail = if mix & 3 == 0 { "c" } else { "bc" };
        assert_eq!(rig.text().unwrap().strip_prefix(&text), Some(tail));
        assert_eq!(rig.reply("m3").unwrap(), "reply 3");
    }
}

#[test]
fn old_ids_go_but_the_first_and_the_latest_stay() {
    let rig = Rig::with(&[]);
    let folder = rig.lock();
    let mut log = folder.log().unwrap();
    for revision in 2..=4000 {
        let mut edit = record(Kind::Edit, Revision(revision), &"x".repeat(1100));
        edit.time -= Duration::from_hours(if revision < 2000 { 25 } else { 23 });
        log.commit(&folder, &edit).unwrap();
    }
    drop(folder);
    rig.checkpoint(|| {}).unwrap();
    rig.commit(Kind::Edit, "a").unwrap();
    rig.checkpoint(|| {}).unwrap();
    let kept = ["m1", "m1999", "m2000", "m4001"].map(|id| rig.reply(id).is_some());
    assert_eq!(kept, [true, false, true, true]);
}

#[test]
fn closing_deletes_the_document_even_under_a_checkpoint_and_keeps_the_replies() {
    let rig = Rig::indexed();
    rig.commit(Kind::Edit, "secret").unwrap();
    let outcome = rig.checkpoint(|| {
        rig.commit(Kind::Close, "").unwrap();
        // Finishes the close, as after a crash.
        rig.store.expire(KEY, None).unwrap();
    });
    assert!(matches!(outcome, Err(Error::Busy)));
    assert_eq!(rig.names(), ["commits", "state.json"]);
    assert!(memchr::memmem::find(&rig.file("commits"), b"secret").is_none());
    assert!(matches!(rig.text(), Err(Error::NotFound)));
    assert!(rig.remembers(2..=INDEXED + 2));
}

#[test]
fn only_a_retention_removes_an_open_session_and_a_closed_one_goes_after_a_day() {
    let hours = Duration::from_hours;
    for (closed, age, retention, stays) in [
        (false, 9000, None, true),
        (false, 2, Some(hours(3)), true),
        (false, 4, Some(hours(3)), false),
        (true, 23, Some(hours(3)), true),
        (true, 25, None, false),
    ] {
        let rig = Rig::with(&["a"]);
        if closed {
            rig.commit(Kind::Close, "").unwrap();
        }
        let log = File::open(rig.path("commits")).unwrap();
        log.set_modified(SystemTime::now() - hours(age)).unwrap();
        rig.store.expire(KEY, retention).unwrap();
        assert_eq!(rig.path("").exists(), stays);
        assert_eq!(fs::read_dir(rig.store.staging()).unwrap().count(), 0);
    }
}

#[test]
fn the_latest_change_can_be_taken_back_whatever_its_size() {
    let rig = Rig::with(&["a", &"x".repeat(UNDO_BYTES as usize + 1)]);
    assert_eq!(rig.lock().log().unwrap().oldest_reachable(), Revision(2));
    rig.commit(Kind::Edit, "b").unwrap();
    assert_eq!(rig.lock().log().unwrap().oldest_reachable(), Revision(3));
}

#[test]
fn an_idle_log_shrinks_to_what_replay_and_revert_need_and_keeps_its_time() {
    let (rig, text) = bulky();
    let before = (rig.file("commits"), rig.store.summary(KEY).unwrap());
    rig.store.shrink(KEY, Duration::from_hours(1)).unwrap();
    assert!(rig.file("commits") == before.0, "it was not yet idle");

    rig.store.shrink(KEY, Duration::ZERO).unwrap();
    assert!(rig.file("commits").len() < 20_000);
    assert_eq!(rig.text().unwrap(), text);
    assert_eq!(rig.reply("m2").unwrap(), "reply 2");
    assert_eq!(rig.lock().log().unwrap().oldest_reachable(), Revision(7));
    let after = rig.store.summary(KEY).unwrap();
    assert_eq!(after.revision, before.1.revision);
    assert_eq!(after.modified, before.1.modified);
}

#[test]
fn shrinking_drops_no_change_that_the_snapshot_lacks() {
    let change = "x".repeat(100_000);
    let rig = Rig::with(&[&change]);
    for _ in 0..UNDO_REVISIONS {
        rig.commit(Kind::Edit, "y").unwrap();
    }
    rig.store.shrink(KEY, Duration::ZERO).unwrap();
    assert_eq!(rig.text().unwrap(), change + &"y".repeat(UNDO_REVISIONS));
}

#[test]
fn an_indexed_log_opens_without_its_old_records_and_damage_there_is_still_reported() {
    let rig = Rig::indexed();
    assert!(rig.remembers(1..=INDEXED) && !rig.remembers(INDEXED + 1..));
    assert_eq!(rig.lock().log().unwrap().oldest_reachable(), Revision(50));
    let mut log = rig.file("commits");
    let old_reply = memchr::memmem::find(&log, b"reply 7").unwrap();
    log[old_reply] ^= 1;
    fs::write(rig.path("commits"), log).unwrap();

    rig.commit(Kind::Edit, "y").unwrap();
    assert_eq!(rig.text().unwrap().len(), INDEXED as usize);
    assert_eq!(rig.store.summary(KEY).unwrap().revision.0, INDEXED + 1);
    let folder = rig.lock();
    let resent = (folder.log().unwrap()).committed(&folder, &"m7".parse().unwrap());
    assert!(matches!(resent, Err(Error::Damaged(_))));
    drop(folder);
    assert!(matches!(rig.checkpoint(|| {}), Err(Error::Damaged(_))));
    assert!(matches!(rig.text(), Err(Error::Damaged(_))));
}

#[test]
fn an_index_that_is_torn_or_damaged_forgets_no_id() {
    let rig = Rig::indexed();
    let whole = rig.file("commits.index");
    for at in (0..whole.len()).filter(|at| *at < 48 || at % 61 == 0) {
        let mut damaged = whole.clone();
        damaged[at] ^= 1;
        for index in [&damaged, &whole[..at]] {
            fs::write(rig.path("commits.index"), index).unwrap();
            assert!(rig.remembers(1..=52), "{at}");
        }
    }
}

#[test]
fn an_index_is_not_used_for_a_log_that_was_restored_and_took_another_course() {
    let rig = Rig::with(&[]);
    let backup = SESSION_FILES.map(|name| (name, rig.file(name)));
    let append_all = |prefix: &str| {
        let folder = rig.lock();
        let mut log = folder.log().unwrap();
        for revision in 2..=INDEXED {
            let mut edit = record(Kind::Edit, Revision(revision), "x");
            edit.mutation_id = format!("{prefix}{revision}").parse().unwrap();
            log.commit(&folder, &edit).unwrap();
        }
    };
    append_all("n");
    rig.checkpoint(|| {}).unwrap();
    let stale = rig.file("commits.index");
    for (name, bytes) in backup {
        fs::write(rig.path(name), bytes).unwrap();
    }
    append_all("m");
    rig.checkpoint(|| {}).unwrap();
    fs::write(rig.path("commits.index"), stale).unwrap();
    assert!(rig.remembers(1..=INDEXED));
    assert_eq!(rig.reply("n2"), None);
}
