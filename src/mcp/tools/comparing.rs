//! The tool that compares two versions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::exporting::{Made, deliver};
use crate::mcp::tool::Context;
use crate::mcp::{Files, Refusal};
use crate::protocol::{Compare, Difference, Empty, Export, Format, Revision, SessionId, Version};

/// One result lists about this many bytes of differences.
const MAX_LISTED: usize = 20_000;

#[derive(Deserialize, JsonSchema)]
pub struct Comparing<Source, Target> {
    old: Option<Source>,
    new: Option<Source>,
    session: Option<SessionId>,
    /// Of the session, as the old version.
    revision: Option<Revision>,
    author: Option<String>,
    /// docx or pdf.
    #[schemars(with = "Option<String>")]
    format: Option<Format>,
    /// Differences to pass over.
    skip: Option<usize>,
    #[serde(flatten)]
    target: Option<Target>,
}

#[derive(Serialize, JsonSchema)]
pub struct Compared {
    total: usize,
    differences: Vec<Difference>,
    more: Option<String>,
    redline: Option<Made>,
    warnings: Vec<String>,
}

pub fn compare<F: Files>(
    context: &mut Context<F>,
    asked: Comparing<F::Source, F::Target>,
    _: Empty,
) -> Result<Compared, Refusal> {
    let version = |file: Option<F::Source>| -> Result<Version, Refusal> {
        let input = file.map(|file| context.files.open(file)).transpose()?;
        Ok(input
            .map(|input| input.inline())
            .transpose()?
            .unwrap_or_default()
            .into())
    };
    let compare = Compare {
        old: Version {
            revision: asked.revision,
            ..version(asked.old)?
        },
        new: version(asked.new)?,
        author: asked.author,
        list: true,
        export: Export {
            format: asked.format.unwrap_or_default(),
            keep: Some(!F::ARE_LOCAL),
            ..Export::default()
        },
    };
    let (mut client, session) = (
        context.client(),
        asked.session.filter(|_| compare.needs_session()),
    );
    let mut call = client.request(compare);
    if let Some(session) = session {
        call = call.session(session);
    }
    let mut compared = call.send()?;
    // A redline must not take the place of the file that the session opened.
    compared.session = None;
    let all = compared.result.differences.take().unwrap_or_default();
    let (total, skip, mut bytes) = (all.len(), asked.skip.unwrap_or(0), 0);
    let differences = Vec::from_iter(all.into_iter().skip(skip).take_while(|difference| {
        let has_room = bytes < MAX_LISTED;
        bytes += serde_json::json!(difference).to_string().len();
        has_room
    }));
    let next = skip.saturating_add(differences.len());
    let warnings = std::mem::take(&mut compared.result.warnings);
    let redline = asked
        .target
        .map(|target| deliver(&*context.files, target, compared));
    Ok(Compared {
        total,
        differences,
        more: (next < total).then(|| format!("Call again with skip {next}.")),
        redline: redline.transpose()?.map(|made| made.result),
        warnings,
    })
}
