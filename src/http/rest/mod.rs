//! The protocol's commands as REST. One handler serves them all: the payload is the body or the
//! query, the envelope is the path and the headers, and the result is the reply.

mod compare;
mod envelope;
mod framed;
mod reply;
pub mod routes;

use std::sync::Arc;

use axum::extract::{Query, Request};
use axum::response::{IntoResponse, Response};
use axum::routing::on;
use axum::{Extension, Router};

use super::caller::Caller;
use super::form::{self, Form};
use super::{Problem, Service};
use crate::mcp::Input;
use crate::protocol::options::{Spec, Values};
use crate::protocol::{Code, Command, Error, parse_bounded};
use envelope::Envelope;
use reply::Outcome;
use routes::Route;

pub fn router() -> Router<Arc<Service>> {
    let add = |router: Router<_>, route: Route| {
        let method = route.method.clone().try_into();
        let (path, route) = (route.path, Arc::new(route));
        let handler = move |Extension(caller), request| serve(route, caller, request);
        router.route(path, on(method.expect("a standard method"), handler))
    };
    routes::all().into_iter().fold(Router::new(), add)
}

async fn serve(route: Arc<Route>, caller: Arc<Caller>, request: Request) -> Response {
    let is_json = ["application/json", framed::MEDIA_TYPE]
        .iter()
        .any(|media_type| form::has_media_type(request.headers(), media_type));
    match &route.form {
        Some(form) if !is_json => (form.handle)(request).await,
        _ => by_payload(&route, caller, request).await.into_response(),
    }
}

async fn by_payload(
    route: &Route,
    caller: Arc<Caller>,
    request: Request,
) -> Result<Response, Problem> {
    let (mut parts, body) = request.into_parts();
    let envelope = Envelope::of(&mut parts, &route.sample).await?;
    let Query::<Vec<_>>(query) = Query::try_from_uri(&parts.uri).map_err(Problem::invalid)?;
    let (body, input) = if form::has_media_type(&parts.headers, framed::MEDIA_TYPE) {
        let (json, input) = framed::read(body, &caller).await?;
        (json, Some(input))
    } else {
        (caller.read_whole(body).await?, None)
    };
    let json = match &route.query {
        Some(_) if !body.is_empty() => {
            return Err(Problem::invalid("this takes no body; use the query"));
        }
        Some(specs) => payload_of(query, specs)?,
        None if !query.is_empty() => {
            return Err(Problem::invalid("this takes no query; use the JSON body"));
        }
        None => body,
    };
    let name = route.sample.name();
    run(&caller, envelope, move || parse(name, &json), input).await
}

/// Serves `POST /sessions/open` with a form, or with the file as the body.
async fn open(
    Extension(caller): Extension<Arc<Caller>>,
    request: Request,
) -> Result<Response, Problem> {
    let envelope = Envelope::of_new_session(request.headers())?;
    let mut form = Form::read(request, &caller).await?;
    let (input, mut open) = form.document("file")?;
    open.images = form.images()?;
    form.finish()?;
    run(&caller, envelope, || Ok(open.into()), Some(input)).await
}

/// The command is made on another thread, since a large one takes long to parse.
async fn run(
    caller: &Arc<Caller>,
    envelope: Envelope,
    command: impl FnOnce() -> Result<Command, Error> + Send + 'static,
    input: Option<Input>,
) -> Result<Response, Problem> {
    let outcome = caller.ask(move |client| Outcome::of(client, envelope, command()?, input));
    outcome.await?.respond(caller)
}

fn parse(name: &str, json: &[u8]) -> Result<Command, Error> {
    let invalid = |mistake| Code::InvalidRequest.error(mistake);
    let text = str::from_utf8(json).map_err(|_| invalid("the body is not in UTF-8"))?;
    match text.trim_start_matches('\u{feff}').trim() {
        "" => parse_bounded(name, "{}"),
        object if object.starts_with('{') => parse_bounded(name, object),
        _ => Err(invalid("the body must be a JSON object")),
    }
}

fn payload_of(query: Vec<(String, String)>, specs: &[Spec]) -> Result<Vec<u8>, Problem> {
    let mut values = Values::new();
    for (name, text) in query {
        let value = match specs.iter().find(|spec| spec.name == name) {
            Some(spec) => spec.value_of(&text),
            None if name == "format" => text.into(),
            None => {
                let message = format!("`{name:.100}` is no field of this query");
                return Err(Problem::invalid(message));
            }
        };
        if values.insert(name.clone(), value).is_some() {
            return Err(Problem::invalid_field(&name, "given more than once"));
        }
    }
    Ok(serde_json::to_vec(&values).expect("values are plain data"))
}
