//! Connections: how many, how slow, and how they end.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service as _, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpStream;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;
use tokio::time::{sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::{Service, linger};
use crate::system::notify::{self, Pulse};

/// Further connections wait in the socket's backlog.
const MAX_CONNECTIONS: usize = 1024;
const SWEEP: Duration = Duration::from_secs(60);

impl Service {
    /// Serves until SIGTERM or SIGINT, then finishes the requests in hand.
    pub fn run(self, listener: TcpListener) -> io::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            // Each request in hand may hold a thread, and a probe must still find another.
            .max_blocking_threads(2 * MAX_CONNECTIONS)
            .enable_all()
            .build()?;
        let outcome = runtime.block_on(Arc::new(self).serve(listener));
        // Whoever still waits for the router has had its grace.
        runtime.shutdown_background();
        outcome
    }

    async fn serve(self: Arc<Self>, listener: TcpListener) -> io::Result<()> {
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let (routes, stopping) = (self.routes(), CancellationToken::new());
        let (mut connections, mut pulse) = (JoinSet::new(), Pulse::new(None));
        tracing::info!("listening on http://{}", listener.local_addr()?);
        notify::ready();
        loop {
            pulse.beat(|| format!("{} connections", connections.len()));
            self.uploads.expire();
            tokio::select! {
                accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => {
                    match accepted {
                        Ok((stream, peer)) => {
                            let patience = self.config.pool.client_timeout;
                            let talk = converse(stream, peer, routes.clone(), patience, stopping.clone());
                            connections.spawn(talk);
                        }
                        Err(error) => {
                            tracing::warn!("a client could not be accepted: {error}");
                            sleep(Duration::from_millis(100)).await;
                        }
                    }
                }
                Some(_) = connections.join_next() => {}
                () = sleep_until(pulse.due().unwrap_or(Instant::now() + SWEEP).into()) => {}
                _ = terminate.recv() => break,
                _ = interrupt.recv() => break,
            }
        }
        drop(listener);
        stopping.cancel();
        // A request that has only just come may need a worker for as long as any command.
        let grace = self.config.pool.command_timeout + self.config.pool.shutdown_grace;
        notify::stopping(grace);
        let _ = timeout(grace, connections.join_all()).await;
        Ok(())
    }
}

async fn converse(
    mut stream: TcpStream,
    peer: SocketAddr,
    routes: Router,
    patience: Duration,
    stop: CancellationToken,
) {
    // The kernel drops a client that takes nothing of a reply for this long.
    let milliseconds = patience.as_millis().min(i32::MAX as u128) as u32;
    let _ = rustix::net::sockopt::set_tcp_user_timeout(&stream, milliseconds);
    let _ = stream.set_nodelay(true);
    let mut builder = http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(patience);
    builder.max_buf_size(64 << 10);
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(peer);
        routes.call(request)
    });
    let mut connection = builder.serve_connection(TokioIo::new(&mut stream), service);
    if stop.run_until_cancelled(&mut connection).await.is_none() {
        Pin::new(&mut connection).graceful_shutdown();
        let _ = connection.await;
        return;
    }
    drop(connection);
    stop.run_until_cancelled(linger::close(stream)).await;
}
