//! The routes for monitoring: health, the workers and the metrics.

use std::sync::Arc;
use std::time::Duration;

use axum::http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, VARY};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use prometheus_client::encoding::prometheus_text;
use schemars::JsonSchema;
use serde::Serialize;

use super::Problem;
use super::caller::Caller;
use crate::protocol::{Code, Health, Metrics, Payload, PoolStatus, Status};

/// The time is kept here, because a router that is stuck keeps no deadline.
const PATIENCE: Duration = Duration::from_secs(5);
const OPENMETRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

#[derive(Serialize, JsonSchema)]
pub struct Totals {
    health: Health,
    workers: usize,
    running: usize,
    worker_memory_bytes: u64,
}

pub async fn health(Extension(caller): Extension<Arc<Caller>>) -> Response {
    let status = ask(&caller, Status {}).await.ok();
    let health = status.as_ref().map_or(Health::Unavailable, |it| it.health);
    let workers = status.iter().flat_map(|status| &status.workers);
    let body = Json(Totals {
        health,
        workers: workers.clone().count(),
        running: workers.clone().filter(|it| it.pid.is_some()).count(),
        worker_memory_bytes: workers.filter_map(|it| it.memory_bytes).sum(),
    });
    match health {
        Health::Healthy | Health::Degraded => body.into_response(),
        Health::Unavailable => {
            (StatusCode::SERVICE_UNAVAILABLE, [(RETRY_AFTER, "5")], body).into_response()
        }
    }
}

pub async fn workers(
    Extension(caller): Extension<Arc<Caller>>,
) -> Result<Json<PoolStatus>, Problem> {
    ask(&caller, Status {}).await.map(Json)
}

/// Prometheus asks for OpenMetrics. `promtool`, and whatever else does not ask, cannot read it.
pub async fn metrics(
    Extension(caller): Extension<Arc<Caller>>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let mut accepted = headers.get_all(ACCEPT).iter().flat_map(|it| it.to_str());
    let openmetrics = accepted.any(|types| types.contains("application/openmetrics-text"));
    let routers = ask(&caller, Metrics { openmetrics }).await?.text;
    let text = caller.service.logins.encode(openmetrics) + &routers;
    let media_type = if openmetrics {
        OPENMETRICS
    } else {
        prometheus_text::CONTENT_TYPE
    };
    Ok(([(CONTENT_TYPE, media_type), (VARY, "accept")], text).into_response())
}

pub async fn ask<P>(caller: &Arc<Caller>, payload: P) -> Result<P::Result, Problem>
where
    P: Payload<Result: Send> + Send + 'static,
{
    let answer = caller.ask(|client| Ok(client.request(payload).send()?.result));
    let silent = |_| Code::Unavailable.error("the router does not answer");
    let answer = tokio::time::timeout(PATIENCE, answer).await;
    answer.map_err(silent)?
}
