//! Two versions in a form, and their redline out.

use std::sync::Arc;

use axum::Extension;
use axum::extract::Request;
use axum::response::Response;

use super::envelope::Envelope;
use crate::http::Problem;
use crate::http::caller::Caller;
use crate::http::form::Form;
use crate::mcp::Input;
use crate::protocol::{Code, Compare, Error, Export, Open, Password, Version};

pub async fn compare(
    Extension(caller): Extension<Arc<Caller>>,
    request: Request,
) -> Result<Response, Problem> {
    let mut form = Form::read(request, &caller).await?;
    let (old, new) = (form.file("old")?, form.file("new")?);
    let open = Open {
        password: form.text("password")?.map(Password),
        ..form.options()?
    };
    // These come first, so that `author` is that of the changes and not that of a PDF.
    let mut compare: Compare = form.options()?;
    compare.export = Export {
        format: form.format()?.unwrap_or_default(),
        ..form.options()?
    };
    form.finish()?;
    caller.charge_for_base64([&old, &new])?;
    let command = move || {
        (compare.old, compare.new) = (version(old, &open)?, version(new, &open)?);
        Ok(compare.into())
    };
    super::run(&caller, Envelope::default(), command, None).await
}

fn version(input: Input, how: &Open) -> Result<Version, Error> {
    let open = Open {
        name: input.name,
        ..how.clone()
    };
    let open = open.with_content(&input.file);
    Ok(open
        .map_err(|error| Code::StorageFailed.error(error.kind()))?
        .into())
}
