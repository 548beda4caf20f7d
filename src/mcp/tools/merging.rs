//! The tools for templates.

use std::io::Cursor;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::batch::{self, Batch, Output};
use crate::mcp::tool::Context;
use crate::mcp::{Files, Finished, Location, Refusal, Texts};
use crate::protocol::{
    Code, EncodedImages, Format, Inspect, Inspection, Merge, MergeOptions, Password,
};

#[derive(Deserialize, JsonSchema)]
pub struct Inspecting<Source> {
    template: Source,
}

#[derive(Deserialize, JsonSchema)]
pub struct Merging<Source, Target> {
    template: Source,
    /// One record as an object, or an array of them.
    #[serde(default)]
    data: serde_json::Value,
    /// In place of `data`: a CSV, XLSX or JSON file.
    data_file: Option<Source>,
    sheet: Option<String>,
    /// Such as `{{ id }}.pdf`: make a ZIP with a file for each record.
    names: Option<String>,
    #[serde(flatten)]
    target: Target,
}

/// What is left of [`Merge`] once the batch has the template and the data.
#[derive(Deserialize, JsonSchema)]
pub struct Options {
    /// docx (the default), pdf, or another of `export`.
    #[schemars(with = "Option<String>")]
    format: Option<Format>,
    #[serde(flatten)]
    options: MergeOptions,
    password: Option<Password>,
    #[serde(default)]
    images: EncodedImages,
}

#[derive(Serialize, JsonSchema)]
pub struct Merged {
    #[serde(flatten)]
    location: Location,
    merged: u64,
    failed: u64,
    failures: Vec<String>,
    warnings: Vec<String>,
}

pub fn inspect<F: Files>(
    context: &mut Context<F>,
    Inspecting { template }: Inspecting<F::Source>,
    mut inspect: Inspect,
) -> Result<Inspection, Refusal> {
    let input = context.files.open(template)?;
    inspect.name = input.name;
    Ok(context
        .client()
        .request(inspect)
        .file(&*input.file)
        .send()?
        .result)
}

pub fn merge<F: Files>(
    context: &mut Context<F>,
    asked: Merging<F::Source, F::Target>,
    Options {
        format,
        options,
        password,
        images,
    }: Options,
) -> Result<Merged, Refusal> {
    if asked.data.is_null() == asked.data_file.is_none() {
        return Err(Code::InvalidRequest
            .error("give either `data` or `data_file`")
            .into());
    }
    let (context, files) = (&*context, &context.files);
    let template = files.open(asked.template)?;
    let data_file = asked.data_file.map(|it| files.open(it)).transpose()?;
    let data_name = data_file.as_ref().map_or("data.json", |it| &it.name);
    let batch = Batch {
        connect: &|| context.client(),
        template: &template.file,
        merge: Merge {
            name: template.name.clone(),
            format: batch::format_of(format, asked.names.as_deref())?.unwrap_or_default(),
            options,
            password,
            images,
            ..Merge::default()
        },
        source: batch::data::Source {
            name: data_name.to_owned(),
            sheet: asked.sheet,
        },
        output: asked.names.map_or(Output::Combined, Output::Each),
        // An image that cannot be read is left out, so that its record fails by name.
        images: &|record| {
            let mut images = EncodedImages::new();
            let _ = files.gather(Texts::Record(record, data_file.as_ref()), &mut images);
            images
        },
        deadline: None,
    };
    let bundle = match &data_file {
        Some(input) => batch.bundle(input.reopen()?, files.max_output()),
        None => batch.bundle(Cursor::new(asked.data.to_string()), files.max_output()),
    }?;
    let finished = Finished {
        file: &bundle.file,
        extension: bundle.extension,
        session: None,
        kept: None,
    };
    Ok(Merged {
        location: files.deliver(asked.target, &finished)?,
        merged: bundle.summary.merged,
        failed: bundle.summary.failed,
        failures: bundle.failures,
        warnings: bundle.summary.warnings,
    })
}
