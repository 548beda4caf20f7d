//! The tools for templates.

use std::io::Cursor;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::batch::{self, Batch, Output};
use crate::mcp::tool::Context;
use crate::mcp::{Files, Finished, Location, Refusal, Texts};
use crate::protocol::{Code, DataSource, EncodedImages, Format, Inspect, Inspection, Merge};

#[derive(Deserialize, JsonSchema)]
pub struct Inspecting<Source> {
    template: Source,
}

#[derive(Deserialize, JsonSchema)]
pub struct Merging<Source, Target> {
    template: Source,
    /// In place of `data`: a CSV, workbook or JSON file.
    data_file: Option<Source>,
    #[serde(flatten)]
    source: DataSource,
    /// docx, pdf, or another of `export`.
    #[schemars(with = "Option<String>")]
    format: Option<Format>,
    /// Such as `{{ id }}.pdf`: make a ZIP with a file for each record.
    names: Option<String>,
    #[serde(flatten)]
    target: Target,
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
    mut merge: Merge,
) -> Result<Merged, Refusal> {
    let data = merge.data.take();
    if data.is_null() == asked.data_file.is_none() {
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
            format: batch::format_of(asked.format, asked.names.as_deref())?.unwrap_or_default(),
            ..merge
        },
        source: DataSource {
            name: data_name.to_owned(),
            ..asked.source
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
        None => batch.bundle(Cursor::new(data.to_string()), files.max_output()),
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
