//! What every request passes: its Host and Origin, its token, its share, and the bounds on its body.

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::uri::{Authority, Uri};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{StreamExt, stream};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::caller::Caller;
use super::logins::{Logins, Refused};
use super::{Problem, Service};
use crate::client::HangUp;
use crate::config::Http;
use crate::protocol::{Code, Tenant, frame};

/// One token may have this many requests in hand. Each holds a thread and a connection to the
/// router.
const MAX_REQUESTS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Public,
    Admin,
    Client,
}

/// The holder of one token.
pub struct Party {
    /// The admin and callers without a token have no tenant.
    pub tenant: Option<Tenant>,
    requests: Arc<Semaphore>,
}

impl Party {
    pub fn new(tenant: Option<Tenant>) -> Self {
        let requests = Arc::new(Semaphore::new(MAX_REQUESTS));
        Self { tenant, requests }
    }
}

/// Where a request came from.
pub struct Peer {
    pub address: IpAddr,
    /// This is the address that a proxy reports. A client with no proxy in between can claim any.
    pub forwarded_for: Option<IpAddr>,
}

impl Peer {
    fn of(request: &Request) -> Self {
        let socket = request.extensions().get::<SocketAddr>();
        let forwarded = request
            .headers()
            .get_all("x-forwarded-for")
            .iter()
            .next_back();
        let last = forwarded.and_then(|list| list.to_str().ok()?.rsplit(',').next());
        Self {
            address: socket.expect("the server adds it").ip(),
            forwarded_for: last.and_then(|address| address.trim().parse().ok()),
        }
    }
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.forwarded_for {
            Some(client) => write!(f, "{client} via {}", self.address),
            None => self.address.fmt(f),
        }
    }
}

pub async fn admit(
    State((service, role)): State<(Arc<Service>, Role)>,
    request: Request,
    next: Next,
) -> Response {
    let peer = Peer::of(&request);
    // A public path may be anything, and a download's is its secret.
    let route = (role != Role::Public).then(|| request.uri().path().to_owned());
    let holder = (role != Role::Public).then(|| holder(request.headers(), &service));
    let holder = holder.unwrap_or_else(|| Some(Arc::clone(&service.public)));
    let response = pass(service, role, holder.as_deref(), request, next).await;
    let response = response.unwrap_or_else(IntoResponse::into_response);
    if let Some(problem) = response.extensions().get::<Problem>() {
        let tenant = holder.and_then(|party| party.tenant);
        problem.log(route.as_deref(), tenant, &peer);
    }
    response
}

async fn pass(
    service: Arc<Service>,
    role: Role,
    holder: Option<&Party>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let base = check_site(request.headers(), &service.config.http)
        .inspect_err(|_| service.logins.refuse(Refused::Site))?;
    let party = authorize(holder, role, &service.logins)?;
    let place = Arc::clone(&party.requests).try_acquire_owned();
    let busy = |_| Code::QueueFull.error(format!("{MAX_REQUESTS} of your requests are in hand"));
    // This future is dropped when its client closes the connection.
    let hang_up = HangUp::default();
    let caller = Arc::new(Caller {
        line: hang_up.line(),
        _place: place.map_err(busy)?,
        tenant: party.tenant,
        base,
        charge: service.budget.open(),
        service,
    });
    let (mut parts, body) = request.into_parts();
    let body = bound(body, Arc::clone(&caller))?;
    parts.extensions.insert(caller);
    Ok(next.run(Request::from_parts(parts, body)).await)
}

/// Keeps web pages out, and returns the address that the client knows this service by.
fn check_site(headers: &HeaderMap, http: &Http) -> Result<String, Problem> {
    let forbidden = |message| Problem::new(StatusCode::FORBIDDEN, "forbidden", message);
    let host = headers.get(HOST).map(|host| host.as_bytes());
    let host = host.and_then(|host| Authority::try_from(host).ok());
    let host = (host.filter(|host| is_own(host, http)))
        .ok_or_else(|| forbidden("this Host is not in http.hosts"))?;
    let direct = format!("http://{host}");
    for origin in headers.get_all(ORIGIN) {
        let mut allowed = http.origins.iter().chain([&direct]);
        if !allowed.any(|it| origin.as_bytes().eq_ignore_ascii_case(it.as_bytes())) {
            return Err(forbidden("this Origin is not in http.origins"));
        }
    }
    let url = http.url.as_ref();
    Ok(url.map_or(direct, |url| url.trim_end_matches('/').to_owned()))
}

/// Any IP address is allowed, because a web page can point a name of its own at this service, but
/// not an address.
fn is_own(authority: &Authority, http: &Http) -> bool {
    let host = authority.host();
    let url = http.url.as_ref().and_then(|url| url.parse::<Uri>().ok());
    let listed = http.hosts.iter().map(String::as_str);
    let mut names = listed
        .chain(["localhost"])
        .chain(url.as_ref().and_then(Uri::host));
    let is_address = host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
    !authority.as_str().contains('@')
        && (is_address || names.any(|name| name.eq_ignore_ascii_case(host)))
}

/// The token is a bearer token, or the password of any user.
fn holder(headers: &HeaderMap, service: &Service) -> Option<Arc<Party>> {
    let (scheme, shown) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    match &*scheme.to_ascii_lowercase() {
        "bearer" => service.tokens.holder(shown.trim()),
        "basic" => {
            let login = BASE64_STANDARD.decode(shown.trim()).ok()?;
            service
                .tokens
                .holder(String::from_utf8_lossy(&login).split_once(':')?.1)
        }
        _ => None,
    }
}

fn authorize<'a>(
    holder: Option<&'a Party>,
    role: Role,
    logins: &Logins,
) -> Result<&'a Party, Problem> {
    let Some(party) = holder else {
        logins.refuse(Refused::Token);
        let message = "send `Authorization: Bearer TOKEN`, or the token as a Basic password; \
                       `docworker token` makes one";
        return Err(Problem::new(
            StatusCode::UNAUTHORIZED,
            "unauthorized",
            message,
        ));
    };
    let message = match (role, party.tenant) {
        (Role::Admin, Some(_)) => "this needs the token named admin",
        (Role::Client, None) => "the admin token cannot work with documents",
        _ => return Ok(party),
    };
    logins.refuse(Refused::Role);
    Err(Problem::new(StatusCode::FORBIDDEN, "forbidden", message))
}

/// Wraps a body so that it fails with a [`Problem`] once it is too long, stalls, or finds no room.
fn bound(body: Body, caller: Arc<Caller>) -> Result<Body, Problem> {
    let pool = &caller.service.config.pool;
    // The limit leaves room for a file as base64. A file that comes as it is meets the exact limit
    // later.
    let (limit, patience) = (
        frame::limit_for(pool.max_input.as_u64()),
        pool.client_timeout,
    );
    if body.size_hint().lower() > limit as u64 {
        return Err(caller.too_large());
    }
    let start = (body.into_data_stream(), caller, 0);
    let chunks = stream::try_unfold(start, move |(mut chunks, caller, total)| async move {
        let stalled = |_| Problem::new(StatusCode::REQUEST_TIMEOUT, "timeout", "the body stalled");
        let Some(chunk) = timeout(patience, chunks.next()).await.map_err(stalled)? else {
            return Ok(None);
        };
        let chunk = chunk.map_err(|_| Problem::invalid("the body was cut short"))?;
        let total = total + chunk.len();
        if total > limit {
            return Err(caller.too_large());
        }
        caller.charge.add(chunk.len() as u64)?;
        Ok(Some((chunk, (chunks, caller, total))))
    });
    Ok(Body::from_stream(chunks))
}
