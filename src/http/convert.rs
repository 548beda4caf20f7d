//! A file in, a file out, with no session.

use std::io::Read;
use std::sync::Arc;

use axum::Extension;
use axum::extract::Request;
use axum::response::Response;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::DeserializeOwned;

use super::form::Form;
use super::gate::Caller;
use super::{Problem, download};
use crate::protocol::{Convert, EncodedImages, Export, Format, Open, Password};

pub async fn convert(
    Extension(caller): Extension<Arc<Caller>>,
    request: Request,
) -> Result<Response, Problem> {
    let mut form = Form::read(request, &caller).await?;
    let input = form.file("file")?;
    let open = Open {
        name: input.name.clone(),
        base64: None,
        password: form.text("password")?.map(Password),
        images: images(&mut form)?,
    };
    let convert = Convert::new(open, export(&mut form)?);
    form.finish()?;
    let converted = caller.ask(move |client| client.request(convert).file(&*input.file).send());
    let converted = converted.await?;
    download::send(converted.file, &converted.result, &input.name)
}

fn export(form: &mut Form) -> Result<Export, Problem> {
    Ok(Export {
        format: form.option("format", str::parse)?.unwrap_or(Format::Pdf),
        markup: form.option("markup", str::parse)?,
        pages: form.option("pages", str::parse)?,
        dpi: form.option("dpi", str::parse)?,
        renderer: form.option("renderer", by_name)?,
        inline: false,
        keep: Some(false),
    })
}

pub fn images(form: &mut Form) -> Result<EncodedImages, Problem> {
    let encode = |image: crate::mcp::Input| {
        let mut bytes = Vec::new();
        (&*image.file).read_to_end(&mut bytes)?;
        Ok((image.name, BASE64_STANDARD.encode(bytes)))
    };
    form.files("image").into_iter().map(encode).collect()
}

pub fn by_name<T: DeserializeOwned>(name: &str) -> serde_json::Result<T> {
    serde_json::from_value(name.into())
}
