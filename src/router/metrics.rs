//! The router's figures. What has happened is counted here; how things stand is read from the
//! status at each scrape. `docs/operations.md` lists both.

use std::fmt::Display;
use std::time::{Duration, UNIX_EPOCH};

use prometheus_client::encoding::{prometheus_text, text};
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use super::scheduler::{Ending, Refusal};
use crate::protocol::worker::Done;
use crate::protocol::{
    Answer, Code, Error, Health, PoolStatus, ProcessorState, ProcessorStatus, StoreState,
    WorkerState,
};

type Labels = Vec<(&'static str, String)>;

/// Counters told apart by one label.
pub struct Counters {
    label: &'static str,
    family: Family<Labels, Counter>,
}

impl Counters {
    /// The `known` ones start at zero, or the first event of each would not show as an increase.
    fn new(label: &'static str, known: &[&str]) -> Self {
        let family = Family::default();
        for value in known {
            drop(family.get_or_create(&labels(label, value)));
        }
        Self { label, family }
    }

    pub fn add(&self, value: impl Display) {
        self.family.get_or_create(&labels(self.label, value)).inc();
    }

    fn look_up(&self, hit: Option<bool>) {
        if let Some(hit) = hit {
            self.add(if hit { "hit" } else { "miss" });
        }
    }
}

pub struct Metrics {
    pub refusals: Counters,
    pub timeouts: Counters,
    pub starts: Counter,
    pub stops: Counter,
    pub input: Histogram,
    output: Histogram,
    commands: Family<Labels, Counter>,
    queue_wait: Histogram,
    phases: Family<Labels, Histogram>,
    failures: Counters,
    cache: Counters,
    affinity: Counters,
    cache_evictions: Counter,
    affinity_evictions: Counter,
    retries: Counter,
    recovered: Counter,
}

impl Metrics {
    pub fn new() -> Self {
        // The buckets reach from 100 µs to 7 minutes, and from 256 bytes to 256 MiB.
        let times = || Histogram::new(exponential_buckets(0.0001, 4.0, 12));
        let sizes = || Histogram::new(exponential_buckets(256.0, 4.0, 11));
        Self {
            refusals: Counters::new("code", &["queue_full", "too_large", "unavailable"]),
            timeouts: Counters::new(
                "limit",
                &["deadline", "command", "stop", "startup", "shutdown"],
            ),
            starts: Counter::default(),
            stops: Counter::default(),
            input: sizes(),
            output: sizes(),
            commands: Family::default(),
            queue_wait: times(),
            phases: Family::new_with_constructor(times),
            failures: Counters::new("cause", &["died", "timeout"]),
            cache: Counters::new("result", &["hit", "miss"]),
            affinity: Counters::new("result", &["hit", "miss"]),
            cache_evictions: Counter::default(),
            affinity_evictions: Counter::default(),
            retries: Counter::default(),
            recovered: Counter::default(),
        }
    }

    pub fn dispatched(&self, waited: Duration, again: bool, at_home: Option<bool>) {
        if again {
            self.retries.inc();
        } else {
            self.queue_wait.observe(waited.as_secs_f64());
        }
        self.affinity.look_up(at_home);
    }

    pub fn finished(&self, done: &Done) {
        self.cache.look_up(done.cache_hit);
        let phases = [
            ("load", done.timing.load_ms),
            ("execute", done.timing.execute_ms),
            ("save", done.timing.save_ms),
            ("serialize", done.timing.serialize_ms),
        ];
        for (phase, milliseconds) in phases.into_iter().filter(|(_, time)| *time > 0.0) {
            let times = self.phases.get_or_create(&labels("phase", phase));
            times.observe(milliseconds / 1000.0);
        }
    }

    pub fn answered(&self, command: &str, outcome: &Result<Answer, Error>, file_bytes: u64) {
        let code = (outcome.as_ref()).map_or_else(|it| it.code.to_string(), |_| "ok".to_owned());
        let labels = vec![("command", command.to_owned()), ("code", code)];
        self.commands.get_or_create(&labels).inc();
        if let Ok(answer) = outcome {
            let bytes = file_bytes + answer.result.get().len() as u64;
            self.output.observe(bytes as f64);
        }
    }

    pub fn refused(&self, why: Refusal) {
        let code = match why {
            Refusal::QueueFull => Code::QueueFull,
            Refusal::Quarantined => Code::Quarantined,
            Refusal::Unavailable => Code::Unavailable,
            Refusal::ShuttingDown => Code::ShuttingDown,
            Refusal::Deadline => return self.timeouts.add("deadline"),
            // The client left, or the worker's end has been counted.
            Refusal::Cancelled | Refusal::CommandTimeout | Refusal::WorkerDied => return,
        };
        self.refusals.add(code);
    }

    pub fn consulted(&self, outcome: &Result<Answer, Error>) {
        self.recovered.inc_by(outcome.is_ok().into());
    }

    /// A document that has not gone `cold` has moved to another worker, with its affinity.
    pub fn unloaded(&self, cold: bool) {
        self.cache_evictions.inc();
        self.affinity_evictions.inc_by(cold.into());
    }

    pub fn worker_ended(&self, ending: Ending) {
        self.timeouts.add(match ending {
            Ending::Retired | Ending::Died => return self.failures.add("died"),
            Ending::StartupTimeout => "startup",
            Ending::CommandTimeout => "command",
            Ending::StopIgnored => "stop",
            Ending::GraceExpired => "shutdown",
        });
        self.failures.add("timeout");
    }

    pub fn encode(&self, status: &PoolStatus, openmetrics: bool) -> String {
        let mut registry = Registry::with_prefix("docworker");
        register_status(&mut registry, status);
        register_processors(&mut registry, &status.processors);
        self.register(&mut registry);
        let mut encoded = String::new();
        let written = if openmetrics {
            text::encode(&mut encoded, &registry)
        } else {
            prometheus_text::encode(&mut encoded, &registry)
        };
        written.expect("a string takes any text");
        encoded
    }

    #[rustfmt::skip]
    fn register(&self, registry: &mut Registry) {
        registry.register("commands", "Commands that were queued and answered", self.commands.clone());
        registry.register("refusals", "Requests turned away", self.refusals.family.clone());
        registry.register("timeouts", "Limits on time that were reached", self.timeouts.family.clone());
        registry.register("stops", "Running commands that nobody waited for any more", self.stops.clone());
        registry.register("retries", "Commands given to a second worker", self.retries.clone());
        registry.register("recovered_commits", "Replies taken from a log", self.recovered.clone());
        registry.register("worker_starts", "Workers started", self.starts.clone());
        registry.register("worker_failures", "Workers that died or were killed", self.failures.family.clone());
        registry.register("cache_lookups", "Documents sought in a worker's memory", self.cache.family.clone());
        registry.register("cache_evictions", "Documents unloaded", self.cache_evictions.clone());
        registry.register("affinity_lookups", "Commands sent for a stored session", self.affinity.family.clone());
        registry.register("affinity_evictions", "Sessions that went cold", self.affinity_evictions.clone());
        registry.register("queue_wait_seconds", "Time from receipt to a worker", self.queue_wait.clone());
        registry.register("phase_seconds", "Time in each phase of a command", self.phases.clone());
        registry.register("input_bytes", "Size of a command with its file", self.input.clone());
        registry.register("output_bytes", "Size of a result with its file", self.output.clone());
    }
}

#[rustfmt::skip]
fn register_status(registry: &mut Registry, status: &PoolStatus) {
    use WorkerState::{Backoff, Busy, Idle, Resting, Starting, Stopped, Stopping};
    let workers = || status.workers.iter();
    let count = |state| workers().filter(|it| it.state == state).count() as u64;
    let health = [Health::Healthy, Health::Degraded, Health::Unavailable];
    let health = health.map(|it| (it, u64::from(it == status.health)));
    let states = [Stopped, Starting, Idle, Busy, Stopping, Backoff, Resting].map(|it| (it, count(it)));
    let memory = workers().map(|it| (it.index, it.memory_bytes.unwrap_or(0)));
    let hot = workers().map(|it| (it.index, it.hot_count as u64));
    let store = [StoreState::Ok, StoreState::Full, StoreState::Failing];
    let store = store.map(|it| (it, u64::from(it == status.store.state)));
    let restarts: u64 = workers().map(|it| it.restarts).sum();

    registry.register("health", "1 for the state that the pool is in", gauges("state", health));
    registry.register("store_state", "1 for the state that the store is in", gauges("state", store));
    registry.register("store_free_bytes", "Free space on the store's file system", ConstGauge::new(status.store.free_bytes));
    registry.register("store_reserve_bytes", "The free space that sessions must leave", ConstGauge::new(status.store.reserve_bytes));
    registry.register("queue_depth", "Commands that wait for a worker", ConstGauge::new(status.queued));
    registry.register("active_commands", "Commands that are running", ConstGauge::new(count(Busy)));
    registry.register("workers", "Workers in each state", gauges("state", states));
    registry.register("worker_memory_bytes", "Memory of each worker", gauges("worker", memory));
    registry.register("hot_sessions", "Documents in each worker's memory", gauges("worker", hot));
    registry.register("worker_restarts", "Starts after a failure", ConstCounter::new(restarts));
}

/// Two hosts may report one name, as when one stands by. Their figures are then added.
#[rustfmt::skip]
fn register_processors(registry: &mut Registry, processors: &[ProcessorStatus]) {
    use ProcessorState::{Blocked, Idle, Working};
    let [states, progress, stuck] = [(); 3].map(|()| Family::<Labels, Gauge>::default());
    let [inputs, resets] = [(); 2].map(|()| Family::<Labels, Counter>::default());
    for it in processors {
        let name = labels("processor", &it.name);
        let and = |more: Labels| [name.clone(), more].concat();
        for state in [Idle, Working, Blocked] {
            states.get_or_create(&and(labels("state", state))).inc_by((state == it.state).into());
        }
        for (result, count) in [("done", it.done), ("failed", it.failed)] {
            inputs.get_or_create(&and(labels("result", result))).inc_by(count);
        }
        resets.get_or_create(&name).inc_by(it.resets);
        stuck.get_or_create(&name).inc_by(it.stuck as i64);
        if let Some(time) = it.last_progress.and_then(|time| time.duration_since(UNIX_EPOCH).ok()) {
            progress.get_or_create(&name).set(time.as_secs().cast_signed());
        }
    }
    registry.register("processor_state", "1 for the state that a processor is in", states);
    registry.register("processor_last_progress_timestamp_seconds", "When it last moved", progress);
    registry.register("processor_inputs", "Files and jobs that it has finished", inputs);
    registry.register("processor_resets", "Runners that were replaced", resets);
    registry.register("processor_stuck_threads", "Replaced threads that have not ended", stuck);
}

fn gauges(
    label: &'static str,
    values: impl IntoIterator<Item = (impl Display, u64)>,
) -> impl Metric {
    let family = Family::<Labels, Gauge>::default();
    for (name, value) in values {
        let gauge = family.get_or_create(&labels(label, name));
        gauge.set(value.cast_signed());
    }
    family
}

fn labels(label: &'static str, value: impl Display) -> Labels {
    vec![(label, value.to_string())]
}
