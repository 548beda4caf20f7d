//! A notification that cuts sleeps short, and that nobody can miss.

use std::sync::{Condvar, Mutex};
use std::time::Duration;

use super::lock;

#[derive(Default)]
pub struct Bell {
    rings: Mutex<u64>,
    rung: Condvar,
}

/// How far a listener has heard. Take it before looking at whatever the bell announces.
#[derive(Clone, Copy)]
pub struct Mark(u64);

impl Bell {
    pub fn ring(&self) {
        *lock(&self.rings) += 1;
        self.rung.notify_all();
    }

    pub fn mark(&self) -> Mark {
        Mark(*lock(&self.rings))
    }

    /// Sleeps for at most `longest`, and says whether the bell has rung since `mark`.
    pub fn wait(&self, mark: Mark, longest: Duration) -> bool {
        let silent = |rings: &mut u64| *rings == mark.0;
        let waited = (self.rung).wait_timeout_while(lock(&self.rings), longest, silent);
        !waited.is_ok_and(|(_, wait)| wait.timed_out())
    }
}
