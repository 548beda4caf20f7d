//! What holds around every operation, whatever it does: protection and locks are respected, a
//! plain-text control holds plain text, and a bound control agrees with its data.
//!
//! The operations know nothing of this. The guard looks at what each one has changed.

pub(crate) mod bound_data;
mod controls;
mod fingerprint;
mod protection;

use super::Op;
use super::transaction::Transaction;
use super::transaction::touched::Touched;
use crate::Error;
use crate::xml::Element;
use bound_data::{Bound, Refreshed};
use protection::Protected;
pub use protection::in_force as protection_in_force;

/// How to go on after any refusal that only an override lifts.
const OVERRIDE: &str = "if you have the right to, set \"override_protection\" on the edit \
    (--override-protection on the command line)";

/// When the protected content is compared with what it was. Each comparison reads the whole document.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comparing {
    EachOperation,
    /// Once for the whole batch, which cannot tell which operation is to blame.
    WholeBatch,
}

/// Watches over consecutive operations.
pub struct Guard {
    comparing: Comparing,
    protected: Option<Protected>,
    has_bound_controls: bool,
    refreshed: Refreshed,
    /// What refreshing has removed and added. No sweep may see it before it has been taken back.
    unswept: [Vec<(String, Vec<Element>)>; 2],
}

impl Guard {
    /// Operations work on what a read shows, so outdated bound controls get their data first.
    pub fn begin(transaction: &mut Transaction, comparing: Comparing) -> Result<Self, Error> {
        let has_bound_controls = bound_data::has_bound_controls(transaction.document())?;
        let mut refreshed = Refreshed::new();
        if has_bound_controls {
            refreshed = bound_data::refresh(transaction)?;
        }
        Ok(Self {
            comparing,
            protected: None,
            has_bound_controls,
            refreshed,
            unswept: [&mut transaction.removed, &mut transaction.added].map(std::mem::take),
        })
    }

    /// Does the work of `op`, or refuses it.
    pub fn run<T>(
        &mut self,
        transaction: &mut Transaction,
        op: &Op,
        work: impl FnOnce(&mut Transaction) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match (protection::admit(transaction, op)?, &self.protected) {
            (None, _) => self.compare(transaction)?,
            (Some(protection), None) => {
                self.protected = Some(Protected::new(transaction.document(), protection)?)
            }
            (Some(_), Some(_)) => {}
        }
        transaction.touched = Some(Touched::default());
        let outcome = work(transaction);
        let touched = transaction.touched.take().unwrap_or_default();
        let output = outcome?;
        if self.comparing == Comparing::EachOperation {
            self.compare(transaction)?;
        }
        let mut bound = None;
        if self.has_bound_controls {
            bound = Bound::before(transaction.document(), &touched)?;
        }
        controls::check(transaction, &touched)?;
        if let Some(bound) = bound {
            bound.settle(transaction)?;
        }
        Ok(output)
    }

    fn compare(&mut self, transaction: &Transaction) -> Result<(), Error> {
        let protected = self.protected.take();
        protected.map_or(Ok(()), |protected| protected.check(transaction))
    }

    pub fn finish(mut self, transaction: &mut Transaction) -> Result<(), Error> {
        self.compare(transaction)?;
        let [removed, added] = self.unswept;
        transaction.removed.extend(removed);
        transaction.added.extend(added);
        bound_data::restore(transaction, &self.refreshed)
    }
}

/// Does the work of a single operation, or refuses it.
pub fn guarded<T>(
    transaction: &mut Transaction,
    op: &Op,
    work: impl FnOnce(&mut Transaction) -> Result<T, Error>,
) -> Result<T, Error> {
    let mut guard = Guard::begin(transaction, Comparing::EachOperation)?;
    let output = guard.run(transaction, op, work)?;
    guard.finish(transaction)?;
    Ok(output)
}
