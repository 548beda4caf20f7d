//! Decides when a file has been completely written. It does no I/O and has no clock.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ffi::{OsStr, OsString};
use std::time::{Duration, Instant};

use rustix::fs::Stat;
use serde::{Deserialize, Serialize};

/// A file must rest this many times as long when nobody was seen to close it.
const UNSEEN_FACTOR: u32 = 5;
/// A file must rest this many times as long when it seems to be still open, though a writer has
/// closed it. That writer may have been only `touch`, or inotify may have joined two closings into
/// one event.
const DOUBT_FACTOR: u32 = 150;
/// However fast files arrive, the gap between two listings is this many times as long as the last
/// listing took, up to the longest gap.
const GAP_FACTOR: u32 = 10;
const LONGEST_GAP: Duration = Duration::from_millis(50);

/// A file's identity, size and times, which change whenever it does. Clocks on a share differ, so
/// the times are only compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    inode: i128,
    size: i128,
    modified: (i128, i128),
    changed: (i128, i128),
}

impl From<Stat> for Stamp {
    fn from(stat: Stat) -> Self {
        Self {
            inode: stat.st_ino.into(),
            size: stat.st_size.into(),
            modified: (stat.st_mtime.into(), stat.st_mtime_nsec.into()),
            changed: (stat.st_ctime.into(), stat.st_ctime_nsec.into()),
        }
    }
}

impl Stamp {
    /// Compares only what a rename leaves unchanged.
    pub fn has_content_of(self, other: Self) -> bool {
        (self.size, self.modified) == (other.size, other.modified)
    }

    pub fn is_same_file(self, other: Self) -> bool {
        self.inode == other.inode
    }
}

/// What inotify says of a name.
#[derive(Clone, Copy)]
pub enum Event {
    Created,
    Opened,
    Modified,
    ClosedByWriter,
    ClosedByReader,
    /// The number ties the two halves of a rename together.
    MovedOut(u32),
    MovedIn(u32),
    Removed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Writer {
    /// The name has appeared, and nothing else has happened. A link has no further events.
    Expected,
    /// The file is new and open, as when a slow command's output is sent there.
    Starting,
    /// However long it pauses, the file is not whole.
    Active,
    /// A writer has closed the file, but it is still open.
    InDoubt,
    Finished,
    /// The file was moved in, or renamed from a hidden name, which is how a sender says that it is
    /// whole.
    Delivered,
    /// The file was finished, and is open again, perhaps only to be read.
    Returned,
}

#[derive(Clone, Copy)]
struct Heard {
    writer: Writer,
    /// The openings that have been heard of, less the closings.
    open: u32,
}

pub enum Next {
    Take(OsString, Stamp),
    Scan,
    /// The wait has a length if anything has happened since the last listing.
    Wait(Option<Duration>),
}

pub struct Arrivals {
    settle: Duration,
    /// A name is missing if its file was written from another host, or before the watch began.
    writers: HashMap<OsString, Heard>,
    /// What was known of the file that was last renamed, with the rename's number.
    moving: Option<(u32, Heard)>,
    /// Since when each file has looked as it does.
    resting: HashMap<OsString, (Stamp, Instant)>,
    ready: VecDeque<(OsString, Stamp)>,
    /// Why each of these files could not be claimed.
    unmovable: BTreeMap<OsString, String>,
    /// When the last listing began.
    scanned: Option<Instant>,
    gap: Duration,
    /// This is set if that listing showed files, or if there have been events since.
    stirred: bool,
}

impl Arrivals {
    pub fn new(settle: Duration) -> Self {
        Self {
            settle,
            writers: HashMap::new(),
            moving: None,
            resting: HashMap::new(),
            ready: VecDeque::new(),
            unmovable: BTreeMap::new(),
            scanned: None,
            gap: LONGEST_GAP,
            stirred: false,
        }
    }

    pub fn hear(&mut self, name: &OsStr, event: Event) {
        use Writer::{Active, Delivered, Expected, Finished, InDoubt, Returned, Starting};
        self.stirred = true;
        let before = self.writers.get(name).copied();
        let open = before.map_or(0, |heard| heard.open);
        let mut open = match event {
            Event::Opened => open + 1,
            Event::ClosedByWriter | Event::ClosedByReader => open.saturating_sub(1),
            Event::Created | Event::MovedIn(_) => 0,
            _ => open,
        };
        let writer = match (event, before.map(|heard| heard.writer)) {
            (Event::Removed | Event::MovedOut(_), _) => {
                if let Event::MovedOut(rename) = event {
                    let was_hidden = name.as_encoded_bytes().starts_with(b".");
                    self.moving = before.map(|heard| match heard.writer {
                        Finished if was_hidden => (
                            rename,
                            Heard {
                                writer: Delivered,
                                ..heard
                            },
                        ),
                        _ => (rename, heard),
                    });
                }
                self.resting.remove(name);
                self.writers.remove(name);
                return;
            }
            (Event::MovedIn(rename), _) => match self.moving.take_if(|it| it.0 == rename) {
                Some((_, heard)) => {
                    open = heard.open;
                    heard.writer
                }
                None => Delivered,
            },
            (Event::Created, _) => Expected,
            (Event::ClosedByWriter, _) if open > 0 => InDoubt,
            (Event::ClosedByWriter, _) => Finished,
            (Event::Opened, Some(Expected)) => Starting,
            (Event::Opened, Some(Finished)) => Returned,
            (Event::ClosedByReader, Some(Starting)) if open == 0 => Expected,
            (Event::ClosedByReader, Some(Returned | InDoubt)) if open == 0 => Finished,
            // Setting a closed file's time also counts as modifying it, and no closing follows.
            (Event::Modified, Some(writer @ (Finished | InDoubt))) => writer,
            (Event::Modified, Some(Delivered)) if open == 0 => Finished,
            (Event::Modified, _) => {
                open = open.max(1);
                Active
            }
            (_, Some(writer)) => writer,
            (_, None) => return,
        };
        self.writers.insert(name.to_owned(), Heard { writer, open });
    }

    /// After lost events, a writer's closing may never be heard of.
    pub fn forget_writers(&mut self) {
        self.writers.clear();
    }

    /// The file rests again before its next try, and the others go ahead meanwhile.
    pub fn rest_again(&mut self, name: &OsStr) {
        self.resting.remove(name);
        if let Some(heard) = self.writers.get_mut(name)
            && heard.writer == Writer::Delivered
        {
            heard.writer = Writer::Finished;
        }
    }

    /// Such a file is offered without a rest, and may be taken only if it is proven to have no writer.
    pub fn is_delivered(&self, name: &OsStr) -> bool {
        self.writer(name) == Some(Writer::Delivered)
    }

    pub fn could_not_move(&mut self, name: OsString, cause: String) {
        self.rest_again(&name);
        self.unmovable.insert(name, cause);
    }

    pub fn obstacle(&self) -> Option<&str> {
        self.unmovable.values().next().map(String::as_str)
    }

    pub fn next(&mut self, now: Instant) -> Next {
        if let Some((name, stamp)) = self.take() {
            return Next::Take(name, stamp);
        }
        let gap = (self.scanned).map(|last| (last + self.gap).saturating_duration_since(now));
        match gap.filter(|gap| !gap.is_zero()) {
            Some(gap) => Next::Wait(self.stirred.then_some(gap)),
            None => {
                (self.scanned, self.stirred) = (Some(now), false);
                Next::Scan
            }
        }
    }

    pub fn take(&mut self) -> Option<(OsString, Stamp)> {
        loop {
            let (name, stamp) = self.ready.pop_front()?;
            if self.writer(&name) != Some(Writer::Active) {
                return Some((name, stamp));
            }
        }
    }

    fn writer(&self, name: &OsStr) -> Option<Writer> {
        self.writers.get(name).map(|heard| heard.writer)
    }

    /// Takes in the folder's files, and says how long it is until another has rested enough.
    pub fn list(&mut self, files: Vec<(OsString, Stamp)>, now: Instant) -> Option<Duration> {
        let took = now.duration_since(self.scanned.unwrap_or(now));
        self.gap = LONGEST_GAP.min(took * GAP_FACTOR);
        let before = std::mem::take(&mut self.resting);
        let (mut ready, mut waits) = (Vec::new(), Vec::new());
        for (name, stamp) in files {
            let unchanged = before.get(&name).filter(|(old, _)| *old == stamp);
            let since = unchanged.map_or(now, |(_, since)| *since);
            let rest = match self.writer(&name) {
                Some(Writer::Starting | Writer::Active) => None,
                Some(Writer::InDoubt) => Some(self.settle * DOUBT_FACTOR),
                // Some clients first make an empty file, to hold the name.
                Some(Writer::Finished) if stamp.size > 0 => Some(self.settle),
                Some(Writer::Delivered) if stamp.size > 0 => Some(Duration::ZERO),
                _ => Some(self.settle * UNSEEN_FACTOR),
            };
            match rest.map(|rest| (since + rest).saturating_duration_since(now)) {
                Some(Duration::ZERO) => ready.push((name.clone(), stamp)),
                wait => waits.extend(wait),
            }
            self.resting.insert(name, (stamp, since));
        }
        (self.unmovable).retain(|name, _| self.resting.contains_key(name));
        ready.sort_by_key(|(_, stamp)| stamp.changed);
        self.stirred |= !self.resting.is_empty();
        self.ready = ready.into();
        waits.into_iter().min()
    }
}

#[cfg(test)]
mod tests {
    use super::Event::*;
    use super::*;

    /// The seconds at rest after which the file is taken, if it is taken within an hour.
    fn taken_after(size: i128, events: &[Event]) -> Option<u64> {
        let (mut arrivals, start) = (Arrivals::new(Duration::from_secs(2)), Instant::now());
        let stamp = Stamp {
            size,
            ..Stamp::default()
        };
        (events.iter()).for_each(|event| arrivals.hear("a".as_ref(), *event));
        (0..3600).find(|seconds| {
            let now = start + Duration::from_secs(*seconds);
            arrivals.list(vec![("a".into(), stamp)], now);
            arrivals.take().is_some()
        })
    }

    #[test]
    fn a_file_that_cannot_be_moved_is_an_obstacle_until_it_goes_and_holds_up_no_other() {
        let (mut arrivals, start) = (Arrivals::new(Duration::from_secs(1)), Instant::now());
        let files = || {
            vec![
                ("a".into(), Stamp::default()),
                ("b".into(), Stamp::default()),
            ]
        };
        let later = start + Duration::from_secs(5);
        arrivals.list(files(), start);
        arrivals.could_not_move("a".into(), "busy".into());
        arrivals.list(files(), later);
        assert_eq!(arrivals.take().unwrap().0, "b");
        assert_eq!((arrivals.take(), arrivals.obstacle()), (None, Some("busy")));
        arrivals.list(Vec::new(), later);
        assert_eq!(arrivals.obstacle(), None);
    }

    #[test]
    fn a_file_is_taken_only_when_its_writer_has_finished() {
        let copy = [Created, Opened, Modified, ClosedByWriter];
        let then = |more: &[Event]| taken_after(9, &[&copy, more].concat());
        assert_eq!(then(&[]), Some(2));
        assert_eq!(then(&[Modified]), Some(2), "its time was set");
        assert_eq!(then(&[Opened, ClosedByReader]), Some(2));
        assert_eq!(then(&[Opened, Modified]), None, "it is being added to");
        let glance = [Created, Opened, Modified, Opened, ClosedByReader];
        assert_eq!(taken_after(9, &glance), None);
        assert_eq!(taken_after(0, &[Created, Opened]), None);
        assert_eq!(taken_after(9, &[MovedIn(1)]), Some(0));
        assert_eq!(taken_after(9, &[MovedIn(1), Modified]), Some(2));
        assert_eq!(taken_after(9, &[MovedIn(1), Opened, Modified]), None);
        assert_eq!(
            then(&[MovedOut(1), MovedIn(1)]),
            Some(2),
            "its sender may yet set its time"
        );
        let writing = |more: &[Event]| taken_after(9, &[&copy[..3], more].concat());
        assert_eq!(writing(&[MovedOut(1), MovedIn(1)]), None, "it was renamed");
        assert_eq!(writing(&[MovedOut(1), MovedIn(2)]), Some(0), "replaced");
        let touch = [Opened, ClosedByWriter];
        assert_eq!(writing(&touch), Some(300));
        assert_eq!(writing(&[Opened, ClosedByWriter, Modified]), Some(300));
        assert_eq!(writing(&[Opened, ClosedByWriter, ClosedByWriter]), Some(2));
        assert_eq!(writing(&[Opened, ClosedByWriter, ClosedByReader]), Some(2));
        assert_eq!(taken_after(9, &[]), Some(10), "as on a share");
        assert_eq!(taken_after(9, &[Created]), Some(10), "a hard link");
        assert_eq!(taken_after(0, &[Created, Opened, ClosedByWriter]), Some(10));
    }
}
