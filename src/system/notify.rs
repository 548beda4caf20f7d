//! Telling systemd that a service is up, what it is doing, and that it still makes progress.

use std::time::{Duration, Instant};

use sd_notify::NotifyState;

/// Each message wakes PID 1, so a busy service sends no more than one in this time.
const MIN_INTERVAL: Duration = Duration::from_secs(1);

/// Feeds the watchdog and keeps `STATUS=` current. It has no timer of its own: only the loop that
/// does the service's work beats it, so a stuck loop starves the watchdog.
pub struct Pulse {
    /// The watchdog's period, if systemd watches this process.
    period: Option<Duration>,
    sent: Option<Instant>,
    status: String,
    /// The status has changed since it was sent.
    stale: bool,
}

impl Pulse {
    /// With `period`, asks systemd to allow that long between beats in place of `WatchdogSec=`.
    pub fn new(period: Option<Duration>) -> Self {
        let watched = sd_notify::watchdog_enabled();
        if let Some(period) = watched.and(period) {
            let message = format!("WATCHDOG_USEC={}", period.as_micros());
            send(&[NotifyState::Custom(&message)]);
        }
        Self {
            period: watched.map(|unit| period.unwrap_or(unit)),
            sent: None,
            status: String::new(),
            stale: false,
        }
    }

    /// When a loop that has nothing else to do should come round again.
    pub fn due(&self) -> Option<Instant> {
        let (period, sent) = self.period.zip(self.sent)?;
        Some(
            sent + if self.stale {
                MIN_INTERVAL
            } else {
                MIN_INTERVAL.max(period / 4)
            },
        )
    }

    pub fn beat(&mut self, status: impl FnOnce() -> String) {
        if self.period.is_none() {
            return;
        }
        if self.sent.is_some_and(|sent| sent.elapsed() < MIN_INTERVAL) {
            self.stale = self.stale || status() != self.status;
        } else {
            (self.sent, self.status, self.stale) = (Some(Instant::now()), status(), false);
            send(&[NotifyState::Watchdog, NotifyState::Status(&self.status)]);
        }
    }
}

pub fn ready() {
    send(&[NotifyState::Ready]);
}

/// Asks systemd to allow the stop at least `time`, whatever the unit's `TimeoutStopSec=`.
pub fn stopping(time: Duration) {
    let extension = format!("EXTEND_TIMEOUT_USEC={}", (time + MIN_INTERVAL).as_micros());
    send(&[NotifyState::Stopping, NotifyState::Custom(&extension)]);
}

/// Has systemd act now as it would once the watchdog had starved.
pub fn trigger_watchdog() {
    send(&[NotifyState::WatchdogTrigger]);
}

fn send(states: &[NotifyState<'_>]) {
    if let Err(error) = sd_notify::notify(states) {
        tracing::warn!("systemd could not be notified: {error}");
    }
}
