//! One budget for all the bytes that the router holds for requests and replies.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::Notify;

use crate::system::memory;

/// No request of this size ever waits. The limits on connections and on the queue bound their sum.
const TINY: u64 = 16 << 10;
/// Requests above this size leave an eighth of the budget to those below it.
const LARGE: u64 = 1 << 20;
/// Freed memory is kept for this long, since the next request may want it.
const REST: Duration = Duration::from_millis(500);

pub struct Budget {
    capacity: u64,
    used: Cell<u64>,
    released: Notify,
    released_much: Notify,
    waiters: Cell<usize>,
}

/// Gives its bytes back when dropped.
pub struct Reservation {
    budget: Rc<Budget>,
    bytes: u64,
}

struct Waiter<'a>(&'a Cell<usize>);

impl Budget {
    pub fn new(capacity: u64) -> Rc<Self> {
        Rc::new(Self {
            capacity,
            used: Cell::new(0),
            released: Notify::new(),
            released_much: Notify::new(),
            waiters: Cell::new(0),
        })
    }

    /// Waits for room.
    pub async fn reserve(self: &Rc<Self>, bytes: u64) -> Reservation {
        let spare = if bytes > LARGE { self.capacity / 8 } else { 0 };
        while bytes > TINY && self.used.get() > 0 && self.used.get() + bytes + spare > self.capacity
        {
            self.waiters.set(self.waiters.get() + 1);
            let _waiter = Waiter(&self.waiters);
            self.released.notified().await;
        }
        self.charge(bytes)
    }

    /// Waits while the budget is overdrawn, for as long as the caller `has_part` in that.
    pub async fn wait_while_overdrawn(&self, has_part: impl Fn() -> bool) {
        while self.used.get() > self.capacity && has_part() {
            self.released.notified().await;
        }
    }

    /// Counts bytes that already exist, whether or not there is room for them.
    pub fn charge(self: &Rc<Self>, bytes: u64) -> Reservation {
        self.used.set(self.used.get() + bytes);
        Reservation {
            budget: Rc::clone(self),
            bytes,
        }
    }

    /// Returns the memory of large requests and replies to the kernel.
    pub async fn give_back_memory(&self) -> ! {
        loop {
            self.released_much.notified().await;
            tokio::time::sleep(REST).await;
            memory::give_back();
        }
    }

    /// Whether a client that sits on its bytes is now in someone's way.
    pub fn is_contended(&self) -> bool {
        self.waiters.get() > 0 || self.used.get() > self.capacity
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.used.set(self.budget.used.get() - self.bytes);
        self.budget.released.notify_waiters();
        if self.bytes > LARGE {
            self.budget.released_much.notify_one();
        }
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() - 1);
    }
}
