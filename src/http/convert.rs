//! A file in, a file out, with no session.

use std::sync::Arc;

use axum::Extension;
use axum::extract::Request;
use axum::response::Response;

use super::caller::Caller;
use super::form::Form;
use super::{Problem, download};
use crate::protocol::{Convert, Export, Format};

pub async fn convert(
    Extension(caller): Extension<Arc<Caller>>,
    request: Request,
) -> Result<Response, Problem> {
    let mut form = Form::read(request, &caller).await?;
    let (input, mut open) = form.document("file")?;
    open.images = form.images()?;
    let export = Export {
        format: form.format()?.unwrap_or(Format::Pdf),
        attachments: form.attachments("attachment")?,
        keep: Some(false),
        ..form.options()?
    };
    let reference = form.optional_file("reference")?;
    let convert = Convert {
        reference: reference.map(|file| file.to_base64()).transpose()?,
        ..Convert::new(open, export)
    };
    form.finish()?;
    let converted = caller.ask(move |client| client.request(convert).file(&*input.file).send());
    let converted = converted.await?;
    download::send(converted.file, &converted.result, &input.name)
}
