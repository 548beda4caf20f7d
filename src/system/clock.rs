//! A point in time that means the same in every process on the host.

use std::time::Duration;

use nix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

/// A reading of `CLOCK_MONOTONIC`, which, unlike an `Instant`, can be sent to another process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deadline(Duration);

impl Deadline {
    pub fn after(wait: Duration) -> Self {
        Self(now() + wait)
    }

    pub fn remaining(self) -> Duration {
        self.0.saturating_sub(now())
    }

    pub fn has_passed(self) -> bool {
        self.remaining().is_zero()
    }
}

fn now() -> Duration {
    clock_gettime(ClockId::CLOCK_MONOTONIC)
        .expect("Linux has a monotonic clock")
        .into()
}
