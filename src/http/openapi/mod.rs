//! The OpenAPI document, made from the table of routes and the protocol's types.

mod schemas;

use std::sync::{Arc, LazyLock};

use axum::http::Method;
use axum::{Extension, Json};
use serde_json::{Value, json};

use super::caller::Caller;
use super::monitoring::Totals;
use super::rest::routes::{self, Extra, FormOptions, FormRoute, Route};
use super::uploads::Receipt;
use crate::protocol::options::Values;
use crate::protocol::{self, Format, RELEASE, Revision, SessionId};
use schemas::{Schemas, type_name, without_null};

const JSON: &str = "application/json";
const FORM: &str = "multipart/form-data";

pub async fn serve(Extension(caller): Extension<Arc<Caller>>) -> Json<Value> {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(document);
    let mut document = DOCUMENT.clone();
    document["servers"] = json!([{"url": caller.base}]);
    Json(document)
}

pub fn document() -> Value {
    let mut schemas = Schemas::new();
    let mut paths = json!({});
    for route in routes::all() {
        let method = route.method.as_str().to_ascii_lowercase();
        paths[route.path][method] = operation(&route, &mut schemas);
    }
    add_own_paths(&mut paths, &mut schemas);
    let failure = failure(&mut schemas);
    let mut schemas = schemas.finish();
    let id = json!({"type": "string", "description": "Names this failure in the service's log."});
    schemas["Error"]["properties"]["id"] = id;
    schemas["Error"]["properties"]["others"] = json!({
        "type": "array",
        "items": {"$ref": "#/components/schemas/Error"},
        "description": "The other operations of a batch that are wrong.",
    });
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "docworker",
            "version": RELEASE,
            "description": "Creates, edits, merges, compares and converts Word documents.",
        },
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {"Failure": failure},
            "schemas": schemas,
        },
    })
}

fn operation(route: &Route, schemas: &mut Schemas) -> Value {
    let name = type_name(route.sample.name());
    let mut payload = schemas.of_request(route.payload);
    if payload["properties"].get("base64").is_some() {
        add_field(
            &mut payload,
            "base64",
            json!({"type": "string", "description": "The file."}),
        );
    }
    let mut operation = json!({
        "operationId": route.name,
        "description": payload["description"].as_str().unwrap_or(&name),
        "parameters": parameters(route, &payload, schemas),
        "responses": responses(route, schemas),
    });
    let payload = schemas.name(format!("{name}Request"), payload);
    if route.query.is_none() {
        let mut content = json!({JSON: {"schema": payload}});
        if let Some(form) = &route.form {
            let form = form_schema(form, schemas);
            content[FORM] = json!({"schema": schemas.name(format!("{name}Form"), form)});
        }
        let is_required = !matches!(route.sample, protocol::Command::Create(_));
        operation["requestBody"] = json!({"required": is_required, "content": content});
    }
    operation
}

fn parameters(route: &Route, payload: &Value, schemas: &mut Schemas) -> Vec<Value> {
    let header = |name: &str, description: &str, schema: Value| json!({"name": name, "in": "header", "description": description, "schema": schema});
    let mut parameters = Vec::new();
    if route.sample.needs_session() {
        let id = schemas.reference::<SessionId>();
        parameters.push(json!({"name": "session", "in": "path", "required": true, "schema": id}));
        let tag =
            json!({"type": "string", "pattern": r#"^(\*|(W/)?("[0-9]{1,19}"|[0-9]{1,19}))$"#});
        let meaning = "An `ETag`. The status is 412 unless the session is at that revision.";
        parameters.push(header("If-Match", meaning, tag));
        if route.method == Method::GET {
            let meaning = "An `ETag`. The status is 304 if the session is at that revision.";
            parameters.push(header("If-None-Match", meaning, json!({"type": "string"})));
        }
    }
    if route.sample.is_mutation() {
        let key = json!({"type": "string", "minLength": 1, "maxLength": 200});
        let meaning = "The mutation id. A request that is sent again with it is applied once.";
        parameters.push(header("Idempotency-Key", meaning, key));
    }
    let Some(specs) = &route.query else {
        return parameters;
    };
    for (name, field) in payload["properties"].as_object().into_iter().flatten() {
        if name == "format" || specs.iter().any(|spec| spec.name == *name) {
            let mut required = payload["required"].as_array().into_iter().flatten();
            parameters.push(json!({
                "name": name,
                "in": "query",
                "required": required.any(|it| it == name),
                "schema": without_null(field.clone()),
            }));
        }
    }
    parameters
}

fn form_schema(form: &FormRoute, schemas: &mut Schemas) -> Value {
    let text = |description: &str| json!({"type": "string", "description": description});
    let files =
        |description: &str| json!({"type": "array", "items": file(), "description": description});
    let mut fields = Values::from_iter(form.files.iter().map(|&name| (name.into(), file())));
    for extra in form.extras {
        let (name, field) = match extra {
            Extra::Attachment => ("attachment", files("Files to embed in the PDF.")),
            Extra::Format => ("format", schemas.reference::<Format>()),
            Extra::Image => ("image", files("Pictures, each found by its file name.")),
            Extra::Names => (
                "names",
                text("A name for each record's file, in a ZIP file."),
            ),
            Extra::Reference => ("reference", file()),
            Extra::Password => ("password", text("For an encrypted file.")),
        };
        fields.insert(name.into(), field);
    }
    for FormOptions { describe, specs } in &form.options {
        let mut all = schemas.of_request(*describe);
        for spec in specs {
            let field = all["properties"][&spec.name].take();
            fields.insert(spec.name.clone(), without_null(field));
        }
    }
    json!({
        "type": "object",
        "properties": fields,
        "required": form.files,
        "additionalProperties": false,
    })
}

fn responses(route: &Route, schemas: &mut Schemas) -> Value {
    let command = &route.sample;
    let mut result = schemas.of_reply(route.result);
    let mut success = json!({"description": "The result."});
    if command.needs_session() || command.makes_session() {
        add_field(&mut result, "session", schemas.reference::<SessionId>());
        add_field(&mut result, "revision", schemas.reference::<Revision>());
        success["headers"]["ETag"] = header("The session's revision, in quotes.", "string");
        success["headers"]["ETag"]["required"] = true.into();
    }
    if command.delivery().is_none() || route.query.is_none() {
        success["content"][JSON] =
            json!({"schema": schemas.name(format!("{}Reply", type_name(route.name)), result)});
    }
    if command.delivery().is_some() {
        success["description"] = "The file, or with `inline` the result that holds it.".into();
        add_file(&mut success);
    }
    if command.makes_session() {
        success["headers"]["Location"] = header("The address of the session.", "string");
        let mut responses = or_failure("201", success);
        responses["201"]["links"] = links();
        return responses;
    }
    let mut responses = or_failure("200", success);
    if command.needs_session() && route.method == Method::GET {
        responses["304"] = json!({"description": "The revision is that of `If-None-Match`."});
    }
    responses
}

/// Links a new session to the operations that work on it.
fn links() -> Value {
    let routes = routes::all().into_iter();
    let link = |route: Route| {
        let parameters = json!({"session": "$response.body#/session"});
        (
            route.name,
            json!({"operationId": route.name, "parameters": parameters}),
        )
    };
    routes
        .filter(|route| route.sample.needs_session())
        .map(link)
        .collect()
}

/// Adds the paths that stand for no command.
fn add_own_paths(paths: &mut Value, schemas: &mut Schemas) {
    let reply = |description: &str, schema: &Value| json!({"description": description, "content": {JSON: {"schema": schema}}});
    let form = json!({
        "type": "object",
        "properties": {"file": file()},
        "required": ["file"],
        "additionalProperties": false,
    });
    paths["/uploads"]["post"] = json!({
        "operationId": "upload",
        "description": "Keeps a file for MCP's tools to name.",
        "requestBody": {"required": true, "content": {FORM: {"schema": form}}},
        "responses": or_failure("201", reply("Its id.", &schemas.reference::<Receipt>())),
    });
    let mut kept = json!({"description": "The file."});
    add_file(&mut kept);
    paths["/exports/{name}"]["get"] = json!({
        "operationId": "fetch",
        "description": "Downloads a file that is kept. Its name is the secret.",
        "security": [],
        "parameters": [{"name": "name", "in": "path", "required": true, "schema": {"type": "string"}}],
        "responses": or_failure("200", kept),
    });
    let totals = schemas.reference::<Totals>();
    let mut responses = or_failure("200", reply("Requests can be served.", &totals));
    responses["503"] = reply("They cannot.", &totals);
    paths["/health/document-workers"]["get"] = json!({
        "operationId": "health",
        "description": "Tells how the workers are, without waking one.",
        "security": [],
        "responses": responses,
    });
}

fn failure(schemas: &mut Schemas) -> Value {
    let texts = json!({"type": "array", "items": {"type": "string"}});
    let body = json!({
        "type": "object",
        "description": "Only `records_failed` has more than `error`.",
        "properties": {
            "error": schemas.reference::<protocol::Error>(),
            "failures": texts,
            "warnings": texts,
            "url": {"type": "string", "description": "The file with the other records."},
        },
        "required": ["error"],
    });
    json!({
        "description": "Programs should act on `error.code`.",
        "headers": {"Retry-After": header("With an error that is `retryable`.", "integer")},
        "content": {JSON: {"schema": schemas.name("Failure".into(), body)}},
    })
}

fn or_failure(status: &str, success: Value) -> Value {
    let failure = json!({"$ref": "#/components/responses/Failure"});
    json!({status: success, "4XX": failure, "5XX": failure})
}

fn add_file(response: &mut Value) {
    response["content"]["*/*"] = json!({"schema": file()});
    let headers = &mut response["headers"];
    headers["Docworker-Page-Count"] = header("Of the whole document.", "integer");
    headers["Docworker-Warning"] = header("What the file lacks, percent-encoded.", "string");
}

/// Adds a field that is required.
fn add_field(object: &mut Value, name: &str, field: Value) {
    object["properties"][name] = field;
    let mut required = object["required"].as_array().cloned().unwrap_or_default();
    required.retain(|it| it != name);
    required.push(name.into());
    object["required"] = required.into();
}

fn header(description: &str, kind: &str) -> Value {
    json!({"description": description, "schema": {"type": kind}})
}

fn file() -> Value {
    json!({"type": "string", "format": "binary"})
}
