//! Ends long work early, at another thread's wish.
//!
//! Long loops call [`poll`], which unwinds to [`run`] once the flag is raised. It is no error value,
//! because errors are caught along the way: a merge would blame its record, and a cache could keep
//! a result that lacks something. A document that was being changed must be dropped after a stop.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

thread_local! {
    static FLAG: RefCell<Option<Arc<AtomicBool>>> = const { RefCell::new(None) };
}

#[derive(Debug, PartialEq, Eq)]
pub struct Stopped;

/// Runs `work` on this thread until it ends, or until it polls after `flag` has been set.
pub fn run<T>(flag: &Arc<AtomicBool>, work: impl FnOnce() -> T) -> Result<T, Stopped> {
    let outer = FLAG.replace(Some(Arc::clone(flag)));
    let outcome = catch_unwind(AssertUnwindSafe(work));
    FLAG.set(outer);
    outcome.map_err(|payload| match payload.downcast() {
        Ok(stopped) => *stopped,
        Err(panic) => resume_unwind(panic),
    })
}

/// Unwinds to [`run`] if its flag has been raised, and does nothing outside it. Whoever catches
/// panics within it must poll after catching one.
#[inline]
pub fn poll() {
    let is_raised = FLAG.with_borrow(|flag| flag.as_ref().is_some_and(|flag| flag.load(Relaxed)));
    // A transaction is rolled back while the stack unwinds, and that must run to its end.
    if is_raised && !std::thread::panicking() {
        resume_unwind(Box::new(Stopped));
    }
}
