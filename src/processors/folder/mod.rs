//! The processor that works off a watched folder.

mod arrivals;
mod claim;
mod dir;
mod intake;
mod names;
mod produce;
mod receipts;
mod watcher;

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub(super) use watcher::Watcher;

use super::router_client::{Product, RouterClient};
use super::{Factory, Lease, Notifier, Obstacle, Outcome, Processor};
use crate::config;
use arrivals::{Arrivals, Stamp};
use claim::{Claim, Places, Verdict};
use intake::{Found, Intake};
use watcher::Listener;

#[derive(Clone)]
struct Folder {
    settings: Arc<config::Processor>,
    intake: Arc<Intake>,
    router: RouterClient,
}

pub(super) fn factory(
    settings: &config::Processor,
    [folder, output]: [&Path; 2],
    router: RouterClient,
    watcher: &Arc<Watcher>,
    notifier: &Arc<Notifier>,
) -> Factory {
    let intake = Intake {
        folder: folder.to_owned(),
        output: output.to_owned(),
        watcher: Arc::clone(watcher),
        listener: Arc::new(Listener {
            arrivals: Mutex::new(Arrivals::new(settings.settle_time)),
            notifier: Arc::clone(notifier),
        }),
        folder_lock: Mutex::default(),
        reviews: receipts::Reviews::every(settings.idle_sleep),
        holders: Mutex::default(),
    };
    let first = Folder {
        settings: Arc::new(settings.clone()),
        intake: Arc::new(intake),
        router,
    };
    Box::new(move || Box::new(first.clone()))
}

impl Processor for Folder {
    fn work(&mut self, lease: &Lease) -> Result<Outcome, Obstacle> {
        let intake = Arc::clone(&self.intake);
        let places = intake.open()?;
        intake.reviews.run_if_due(&places, lease)?;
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
        self.router.budget
    }
}

impl Folder {
    /// Commits a verdict, unless the input turns out to be still changing or open for writing.
    fn decide(
        &mut self,
        claim: &mut Claim,
        places: &Places,
        lease: &Lease,
    ) -> Result<(), Obstacle> {
        let stamp = |claim: &Claim| claim.dir.stat(&claim.input).map(|it| it.map(Stamp::from));
        let before = stamp(claim)?;
        let produced = self.produce(claim, places, lease);
        // The writer is asked for before the stamp, so that it cannot add to the file and close it
        // between the two. An input that cannot be opened has failed, whoever writes to it.
        let has_writer = claim.dir.has_writer(&claim.input).unwrap_or(Some(false));
        let stamps = before.zip(stamp(claim)?);
        let is_unchanged = stamps.is_some_and(|(before, after)| after.has_content_of(before));
        if has_writer == Some(true) || !is_unchanged {
            return Ok(());
        }
        claim.unproven = before.filter(|_| has_writer.is_none()).map(Box::new);
        if produced.is_err() {
            claim.unstage()?;
        }
        let product = Product::judge(produced, &self.settings.name)?;
        let verdict = match product.failure {
            Some(_) => Verdict::Failed,
            None => Verdict::Done,
        };
        let lines = (product.failure.iter().map(ToString::to_string)).chain(product.warnings);
        claim.commit(
            verdict,
            &String::from_iter(lines.map(|it| it + "\n")),
            lease,
        )
    }
}
