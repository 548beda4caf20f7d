//! Gotenberg 8's routes for text documents and for merging PDFs, as an adapter over our commands.

mod fields;
mod inputs;

use std::fs::File;
use std::io::{self, Seek};
use std::sync::Arc;
use std::time::SystemTime;

use axum::extract::Request;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde_json::json;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::caller::Caller;
use super::form::{self, Form};
use super::{Problem, download, monitoring};
use crate::client::{self, Client};
use crate::mcp::Input;
use crate::protocol::{
    Code, Convert, Error, Export, Exported, Format, Health, JoinPdfs, Open, Password, PdfFile,
    RELEASE, Status, ids,
};
use crate::render::{Joiner, Protection};

const TRACE: HeaderName = HeaderName::from_static("gotenberg-trace");

/// What both routes read first.
struct Order {
    form: Form,
    inputs: Vec<Input>,
    /// This name has no ending.
    output_name: Option<String>,
}

/// Makes a response Gotenberg's: it has a trace, and an error is plain text.
pub async fn dialect(request: Request, next: Next) -> Response {
    let trace = request.headers().get(TRACE).cloned();
    let mut response = next.run(request).await;
    if let Some(message) = response
        .extensions()
        .get::<Problem>()
        .map(Problem::to_string)
    {
        *response.body_mut() = message.into();
        if response.status() == StatusCode::UNPROCESSABLE_ENTITY {
            *response.status_mut() = StatusCode::BAD_REQUEST;
        }
        let headers = response.headers_mut();
        headers.remove(CONTENT_LENGTH);
        headers.insert(
            CONTENT_TYPE,
            HeaderValue::from_static("text/plain; charset=UTF-8"),
        );
        if let Some(challenge) = headers.get_mut(WWW_AUTHENTICATE) {
            *challenge = HeaderValue::from_static("Basic realm=\"docworker\"");
        }
    }
    let trace = trace.or_else(|| ids::random_name().try_into().ok());
    let headers = response.headers_mut();
    headers.extend(trace.map(|trace| (TRACE, trace)));
    response
}

pub async fn health(Extension(caller): Extension<Arc<Caller>>) -> Response {
    let (code, status) = match monitoring::ask(&caller, Status {}).await {
        Ok(pool) if pool.health != Health::Unavailable => (StatusCode::OK, "up"),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "down"),
    };
    let timestamp = humantime::format_rfc3339_micros(SystemTime::now()).to_string();
    let details = json!({"libreoffice": {"status": status, "timestamp": timestamp}});
    (code, Json(json!({"status": status, "details": details}))).into_response()
}

pub async fn version() -> &'static str {
    RELEASE
}

pub async fn unserved() -> Problem {
    let message = "of Gotenberg's routes, docworker has only /forms/libreoffice/convert and \
                   /forms/pdfengines/merge";
    Problem::new(StatusCode::NOT_FOUND, "not_found", message)
}

pub async fn convert(
    Extension(caller): Extension<Arc<Caller>>,
    request: Request,
) -> Result<Response, Problem> {
    let mut order = Order::read(request, &caller, inputs::DOCUMENTS).await?;
    let export = fields::of_conversion(&mut order.form)?;
    let password = order.form.text("password")?.map(Password);
    let merges = fields::switch(&mut order.form, "merge")?.unwrap_or(false);
    let name = order
        .output_name
        .unwrap_or_else(|| match &order.inputs[..] {
            [only] => only.name.clone(),
            _ => "documents".into(),
        });
    let conversion = Conversion {
        inputs: order.inputs,
        password,
        max_output: caller.service.config.pool.max_output.as_u64(),
        about: Exported {
            format: Format::Pdf,
            ..Exported::default()
        },
    };
    let made = caller.ask(move |client| Ok(conversion.run(client, export, merges)?));
    let (file, about) = made.await?;
    download::send(Some(file), &about, &format!("{name}.pdf"))
}

pub async fn merge(
    Extension(caller): Extension<Arc<Caller>>,
    request: Request,
) -> Result<Response, Problem> {
    let mut order = Order::read(request, &caller, &["pdf"]).await?;
    let export = fields::of_merge(&mut order.form)?;
    caller.charge_for_base64(&order.inputs)?;
    let encode = |input: Input| {
        Ok(PdfFile {
            base64: input.to_base64()?,
            name: input.name,
        })
    };
    let joined = caller.ask(move |client| {
        let files = order
            .inputs
            .into_iter()
            .map(encode)
            .collect::<Result<_, Error>>()?;
        let join = JoinPdfs {
            keep: Some(false),
            ..JoinPdfs::new(files, &export)
        };
        Ok(client.request(join).send_patiently().map_err(reworded)?)
    });
    let joined = joined.await?;
    let name = order.output_name.as_deref().unwrap_or("documents");
    download::send(joined.file, &joined.result, &format!("{name}.pdf"))
}

impl Order {
    async fn read(request: Request, caller: &Caller, endings: &[&str]) -> Result<Self, Problem> {
        let headers = request.headers();
        if !form::is_multipart(headers) {
            let message = "send the files as multipart/form-data";
            return Err(Problem::new(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "unsupported",
                message,
            ));
        }
        if headers.contains_key("gotenberg-webhook-url") {
            let reason = "docworker calls no webhook; take the file from the reply";
            return Err(Problem::invalid_field("Gotenberg-Webhook-Url", reason));
        }
        let output_name = headers
            .get("gotenberg-output-filename")
            .filter(|it| !it.is_empty());
        let output_name = output_name.map(|it| String::from_utf8_lossy(it.as_bytes()).into_owned());
        let mut form = Form::read(request, caller).await?;
        let inputs = form.files_but(&fields::RESERVED);
        fields::refuse_common(&mut form)?;
        Ok(Self {
            inputs: inputs::in_order(inputs, endings)?,
            form,
            output_name,
        })
    }
}

struct Conversion {
    inputs: Vec<Input>,
    password: Option<Password>,
    max_output: u64,
    about: Exported,
}

impl Conversion {
    /// One file gives a PDF. Several give one PDF if they are to be merged, and else a ZIP file.
    fn run(
        mut self,
        client: &mut Client,
        mut export: Export,
        merges: bool,
    ) -> Result<(File, Exported), Error> {
        export.check().map_err(reworded)?;
        let inputs = std::mem::take(&mut self.inputs);
        let file = if let [only] = &inputs[..] {
            self.convert(client, only, &export)?
        } else if merges {
            let protection = Protection::new(&export).map_err(reworded)?;
            (export.open_password, export.owner_password, export.deny) = (None, None, None);
            let mut joiner = Joiner::new(protection).map_err(unwritable)?;
            for (position, input) in (0..).zip(&inputs) {
                let pdf = self.convert(client, input, &export)?;
                joiner.add(position, pdf).map_err(unwritable)?;
            }
            joiner.finish().map_err(unwritable)?
        } else {
            let mut zip = ZipWriter::new(tempfile::tempfile().map_err(unwritable)?);
            let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
            for input in &inputs {
                let mut pdf = self.convert(client, input, &export)?;
                zip.start_file(format!("{}.pdf", input.name), stored)
                    .map_err(unwritable)?;
                io::copy(&mut pdf, &mut zip).map_err(unwritable)?;
            }
            self.about.files = Some(inputs.len());
            let mut file = zip.finish().map_err(unwritable)?;
            file.rewind().map_err(unwritable)?;
            file
        };
        Ok((file, self.about))
    }

    fn convert(
        &mut self,
        client: &mut Client,
        input: &Input,
        export: &Export,
    ) -> Result<File, Error> {
        let open = Open {
            name: input.name.clone(),
            password: self.password.clone(),
            ..Open::default()
        };
        let call = client.request(Convert::new(open, export.clone()));
        let made = call.file(&*input.file).send_patiently();
        let made = made.map_err(|error| reworded(error).at(format_args!("{:.200}", input.name)))?;
        self.about.bytes += made.result.bytes;
        if self.about.bytes > self.max_output {
            return Err(Code::TooLarge.error("the PDFs are together larger than pool.max-output"));
        }
        *self.about.page_count.get_or_insert(0) += made.result.page_count.unwrap_or(0);
        self.about.warnings.extend(made.result.warnings);
        made.file.ok_or(Code::Internal.error("no file came"))
    }
}

/// Names the field as the client knows it. To Gotenberg's clients, 415 means that they sent no form.
fn reworded(error: impl Into<client::Error>) -> Error {
    let mut error = Error::from(error.into());
    if error.code == Code::Unsupported {
        error.code = Code::InvalidDocument;
    }
    match error.path.as_deref().and_then(fields::name_of) {
        Some(field) => error.at(field),
        None => error,
    }
}

fn unwritable(error: impl Into<io::Error>) -> Error {
    let error = error.into();
    Code::StorageFailed.error(format!("a temporary file failed: {}", error.kind()))
}
