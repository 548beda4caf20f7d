//! A template and its data in, one file out.

use std::fs::File;
use std::sync::Arc;

use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::Response;
use axum::{Extension, Json};
use serde_json::{Value, json};

use super::caller::Caller;
use super::form::Form;
use super::{Problem, download};
use crate::batch::data::Source;
use crate::batch::{Batch, Bundle, MAX_FAILURES, Output, format_of};
use crate::mcp::Finished;
use crate::protocol::{Exported, Format, Inspect, Inspection, Merge};

/// A byte of a table takes about this much memory once it is part of a record.
const RECORD_BYTES: u64 = 16;

pub async fn inspect(
    Extension(caller): Extension<Arc<Caller>>,
    request: Request,
) -> Result<Json<Inspection>, Problem> {
    let mut form = Form::read(request, &caller).await?;
    let (template, open) = form.document("template")?;
    let inspect = Inspect::from(open);
    form.finish()?;
    let inspected = caller.ask(move |client| client.request(inspect).file(&*template.file).send());
    Ok(Json(inspected.await?.result))
}

pub async fn merge(
    Extension(caller): Extension<Arc<Caller>>,
    request: Request,
) -> Result<Response, Problem> {
    let mut form = Form::read(request, &caller).await?;
    let (template, open) = form.document("template")?;
    let (data, names) = (form.data()?, form.text("names")?);
    let merge = Merge {
        images: form.images()?,
        attachments: form.attachments("attachment")?,
        format: format_of(form.format()?, names.as_deref())?.unwrap_or(Format::Pdf),
        ..form.options::<Merge>()?.with_template(&open)
    };
    let source = Source {
        name: data.name,
        encoding: open.encoding,
        ..form.options()?
    };
    form.finish()?;
    if names.is_none() {
        caller
            .charge
            .add(data.file.metadata()?.len() * RECORD_BYTES)?;
    }
    let sender = Arc::clone(&caller);
    let bundle = caller.ask(move |_| {
        let batch = Batch {
            connect: &|| sender.client(),
            template: &template.file,
            merge,
            source,
            output: names.map_or(Output::Combined, Output::Each),
            images: &|_| Default::default(),
            deadline: None,
        };
        let max_output = sender.service.config.pool.max_output.as_u64();
        Ok(batch.bundle(&*data.file, max_output)?)
    });
    let bundle = bundle.await?;
    if bundle.summary.failed > 0 {
        return incomplete(&bundle, &caller);
    }
    let about = Exported {
        format: bundle.extension.parse().unwrap_or_default(),
        warnings: bundle.summary.warnings,
        ..Exported::default()
    };
    download::send(Some(bundle.file), &about, &template.name)
}

fn incomplete(bundle: &Bundle, caller: &Caller) -> Result<Response, Problem> {
    let (merged, failed) = (bundle.summary.merged, bundle.summary.failed);
    let message = format!("{failed} of {} records failed", merged + failed);
    let more = json!({"failures": bundle.failures, "warnings": bundle.summary.warnings});
    failure_with(&bundle.file, bundle.extension, message, more, caller)
}

/// Answers a `merge` that came as JSON and left records out.
pub fn incomplete_export(
    file: &File,
    about: &Exported,
    caller: &Caller,
) -> Result<Response, Problem> {
    let failures = about.failures.iter().take(MAX_FAILURES);
    let failures =
        Vec::from_iter(failures.map(|it| format!("data[{}]: {}", it.index, it.error.message)));
    let message = format!("{} of the records failed", about.failures.len());
    let more = json!({"failures": failures, "warnings": about.warnings});
    failure_with(file, about.extension(), message, more, caller)
}

/// A file that lacks records must not pass for a success, so it comes as a link in an error.
fn failure_with(
    file: &File,
    extension: &'static str,
    message: String,
    mut more: Value,
    caller: &Caller,
) -> Result<Response, Problem> {
    let finished = Finished {
        file,
        extension,
        session: None,
        kept: None,
    };
    more["url"] = download::link(caller, &finished)?.url.into();
    Ok(Problem::new(StatusCode::UNPROCESSABLE_ENTITY, "records_failed", message).beside(more))
}
