//! Where a service process's log goes. Nothing from a document may be logged.

use tracing::level_filters::LevelFilter;

/// Logs to standard error, at the level that `DOCWORKER_LOG` names or else at `default`.
pub fn start(default: LevelFilter) {
    let level = std::env::var("DOCWORKER_LOG")
        .ok()
        .and_then(|level| level.parse().ok())
        .unwrap_or(default);
    tracing_subscriber::fmt()
        .with_max_level(level)
        .with_target(false)
        .with_writer(std::io::stderr)
        // Reporting a failed write would panic once the reader of standard error is gone.
        .log_internal_errors(false)
        .init();
    // A panic's message often quotes the text it stumbled on, so only its place is logged.
    std::panic::set_hook(Box::new(|panic| {
        let location = panic.location().map(ToString::to_string);
        tracing::error!(location, "panic");
    }));
}
