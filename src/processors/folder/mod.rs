//! The processor that works off a watched folder.

mod arrivals;
mod claim;
mod dir;
mod intake;
mod names;
mod watcher;

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub(super) use watcher::Watcher;

use super::task::{self, Desk, Fault};
use super::{Bell, Lease, Obstacle, Outcome, Processor, Recipe};
use crate::config;
use crate::protocol::{Code, Export, Format};
use arrivals::{Arrivals, Stamp};
use claim::{Claim, Places, Verdict};
use intake::{Found, Intake};
use watcher::Listener;

#[derive(Clone)]
struct Folder {
    settings: Arc<config::Processor>,
    intake: Arc<Intake>,
    desk: Desk,
}

pub(super) fn recipe(
    settings: &config::Processor,
    [folder, output]: [&Path; 2],
    desk: Desk,
    watcher: &Arc<Watcher>,
    bell: &Arc<Bell>,
) -> Recipe {
    let intake = Intake {
        folder: folder.to_owned(),
        output: output.to_owned(),
        watcher: Arc::clone(watcher),
        listener: Arc::new(Listener {
            arrivals: Mutex::new(Arrivals::new(settings.settle_time)),
            bell: Arc::clone(bell),
        }),
        folder_lock: Mutex::default(),
        holders: Mutex::default(),
    };
    let first = Folder {
        settings: Arc::new(settings.clone()),
        intake: Arc::new(intake),
        desk,
    };
    Box::new(move || Box::new(first.clone()))
}

impl Processor for Folder {
    fn work(&mut self, lease: &Lease) -> Result<Outcome, Obstacle> {
        let intake = Arc::clone(&self.intake);
        let places = intake.open()?;
        let (mut claim, _hold) = match intake.next(&places, lease)? {
            Found::Claim(claim, hold) => (claim, hold),
            Found::Nothing(wait) => return Ok(wait.map_or(Outcome::NoWork, Outcome::NotYet)),
        };
        lease.begin();
        lease.fault_point("claimed");
        if claim.label.verdict == Verdict::Open {
            let decided = self.decide(&mut claim, &places, lease);
            claim.unstage()?;
            match decided {
                Err(obstacle) if claim.label.verdict == Verdict::Open && !lease.is_revoked() => {
                    claim.postpone()?;
                    return Err(obstacle);
                }
                decided => decided?,
            }
        }
        let outcome = match claim.label.verdict {
            Verdict::Done => Outcome::Done,
            Verdict::Failed => Outcome::Failed,
            Verdict::Open => {
                lease.check()?;
                claim.give_back()?;
                return Ok(Outcome::NoWork);
            }
        };
        claim.finish(lease)?;
        Ok(outcome)
    }

    fn budget(&self) -> Duration {
        self.desk.budget
    }
}

impl Folder {
    /// Commits a verdict, unless the input turns out to be still changing.
    fn decide(
        &mut self,
        claim: &mut Claim,
        places: &Places,
        lease: &Lease,
    ) -> Result<(), Obstacle> {
        let stamp = |claim: &Claim| claim.dir.stat(&claim.input).map(|it| it.map(Stamp::from));
        let before = stamp(claim)?;
        let produced = self.produce(claim, places, lease);
        let stamps = before.zip(stamp(claim)?);
        if !stamps.is_some_and(|(before, after)| after.has_content_of(before)) {
            return Ok(());
        }
        let (verdict, lines) = match produced {
            Ok(decided) => decided,
            Err(Fault::Input(error)) => {
                let (processor, code) = (&self.settings.name, error.code);
                tracing::info!(processor, %code, "{processor}: an input failed: {code}");
                claim.unstage()?;
                (Verdict::Failed, vec![error.to_string()])
            }
            Err(Fault::Obstacle(obstacle)) => return Err(obstacle),
        };
        let note = String::from_iter(lines.iter().map(|line| format!("{line}\n")));
        claim.commit(verdict, &note, lease)
    }

    /// Stages the result, and returns the verdict with the lines of its note.
    fn produce(
        &mut self,
        claim: &Claim,
        _places: &Places,
        lease: &Lease,
    ) -> Result<(Verdict, Vec<String>), Fault> {
        let allowed = self.settings.max_attempts.get();
        if claim.label.attempts > allowed {
            return Err(Fault::Input(task::given_up(allowed)));
        }
        let (input, name) = (open_input(claim)?, claim.input.to_string_lossy());
        let export = Export {
            format: match self.settings.format.unwrap_or(Format::Pdf) {
                // A single PNG would lose every page but the first.
                Format::Png => Format::PngZip,
                format => format,
            },
            ..Export::default()
        };
        let product = self.desk.convert(&name, &input, export, lease)?;
        lease.fault_point("converted");
        lease.check()?;
        let stage = claim.stage()?;
        stage.write(
            format!("result.{}", product.format.extension()),
            product.file,
        )?;
        stage.sync()?;
        Ok((Verdict::Done, product.warnings))
    }
}

fn open_input(claim: &Claim) -> Result<File, Fault> {
    let unreadable = |error: io::Error| match error.kind() {
        ErrorKind::InvalidInput | ErrorKind::PermissionDenied => {
            Fault::Input(Code::InvalidDocument.error(format!("the file cannot be read: {error}")))
        }
        _ => error.into(),
    };
    claim.dir.read(&claim.input).map_err(unreadable)
}
