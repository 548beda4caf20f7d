//! One budget for the bodies of all requests in hand, in memory or in temporary files.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::protocol::{Code, Error};

/// No request of this size is refused. The limit on requests bounds their sum.
const SMALL: u64 = 256 << 10;

pub struct Budget {
    capacity: u64,
    used: AtomicU64,
}

/// One request's bytes, given back when this is dropped.
pub struct Charge {
    budget: Arc<Budget>,
    bytes: AtomicU64,
}

impl Budget {
    pub fn new(capacity: u64) -> Arc<Self> {
        let used = AtomicU64::new(0);
        Arc::new(Self { capacity, used })
    }

    pub fn open(self: &Arc<Self>) -> Charge {
        Charge {
            budget: Arc::clone(self),
            bytes: AtomicU64::new(0),
        }
    }
}

impl Charge {
    /// A request that is alone always fits.
    pub fn add(&self, bytes: u64) -> Result<(), Error> {
        let own = self.bytes.fetch_add(bytes, Relaxed) + bytes;
        let all = self.budget.used.fetch_add(bytes, Relaxed) + bytes;
        if own > SMALL && all > own && all > self.budget.capacity {
            let message = "the service holds as many bytes as pool.max-in-flight allows";
            return Err(Code::QueueFull.error(message));
        }
        Ok(())
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(*self.bytes.get_mut(), Relaxed);
    }
}

#[test]
fn only_a_large_request_among_others_finds_no_room() {
    let budget = Budget::new(SMALL * 2);
    let first = budget.open();
    assert!(first.add(SMALL * 3).is_ok());
    assert!(budget.open().add(SMALL).is_ok());
    assert!(budget.open().add(SMALL + 1).is_err());
    drop(first);
    let (second, third) = (budget.open(), budget.open());
    assert!(second.add(1).is_ok() && third.add(SMALL + 1).is_ok());
}
