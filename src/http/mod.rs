//! The HTTP service: REST, conversions, files, MCP, health and metrics, as a client of the router.

mod budget;
mod caller;
mod convert;
mod download;
mod form;
mod gate;
mod gotenberg;
mod linger;
mod logins;
mod mcp;
mod merge;
mod monitoring;
pub mod openapi;
mod problem;
mod rest;
mod server;
mod spool;
pub mod tokens;
mod uploads;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::routing::{any, get, post};

use crate::client::Endpoint;
use crate::config::Config;
use crate::mcp::Tools;
use budget::Budget;
use gate::{Party, Role};
pub use linger::turn_away;
use problem::Problem;
use tokens::Tokens;
use uploads::Uploads;

pub struct Service {
    config: Config,
    endpoint: Endpoint,
    tokens: Tokens,
    /// All callers without a token share this party.
    public: Arc<Party>,
    logins: logins::Logins,
    budget: Arc<Budget>,
    uploads: Uploads,
    tools: Arc<Tools<mcp::Remote>>,
}

impl Service {
    pub fn new(config: Config, endpoint: Endpoint, tokens: Tokens) -> Self {
        Self {
            budget: Budget::new(config.pool.max_in_flight.as_u64()),
            uploads: Uploads::new(&config),
            public: Arc::new(Party::new(None)),
            logins: logins::Logins::new(),
            tools: Arc::default(),
            config,
            endpoint,
            tokens,
        }
    }

    fn routes(self: &Arc<Self>) -> Router {
        let only = |role| from_fn_with_state((Arc::clone(self), role), gate::admit);
        let public = Router::new()
            .route("/health/document-workers", get(monitoring::health))
            .route("/openapi.json", get(openapi::serve))
            .route("/exports/{name}", get(download::export))
            .fallback(async || Problem::new(StatusCode::NOT_FOUND, "not_found", "no such path"))
            .layer(only(Role::Public));
        let admin = Router::new()
            .route("/admin/document-workers", get(monitoring::workers))
            .route("/metrics", get(monitoring::metrics))
            .route_layer(only(Role::Admin));
        let client = rest::router()
            .route("/uploads", post(uploads::upload))
            .route("/mcp", any(mcp::serve))
            .route_layer(only(Role::Client));
        let converting = Router::new()
            .route("/forms/libreoffice/convert", post(gotenberg::convert))
            .route("/forms/pdfengines/merge", post(gotenberg::merge))
            .route_layer(only(Role::Client));
        let gotenberg = Router::new()
            .route("/health", get(gotenberg::health))
            .route("/version", get(gotenberg::version))
            .route("/forms/{*other}", any(gotenberg::unserved))
            .route_layer(only(Role::Public))
            .merge(converting)
            .route_layer(from_fn(gotenberg::dialect));
        (public.merge(admin).merge(client).merge(gotenberg))
            // The gate has the limit.
            .layer(DefaultBodyLimit::disable())
            .with_state(Arc::clone(self))
    }
}
