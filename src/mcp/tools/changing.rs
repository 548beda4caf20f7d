//! The tools that start, change and end a session.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::client::{Call, Client};
use crate::mcp::tool::{At, Context};
use crate::mcp::{Files, Refusal, Texts};
use crate::protocol::{
    Close, Create, Edit, Edited, Empty, MutationId, Open, Opened, Payload, Revert, Reverted,
    Revision, SessionId,
};

/// The id is optional here. It is the user's across all conversations, so a model's habitual
/// `open-1` would lead back to an old session; a repeat without one only makes a second.
#[derive(Deserialize, JsonSchema)]
pub struct Starting {
    /// Optional. A random UUID; repeating it gives the same session.
    mutation_id: Option<MutationId>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Opening<Source> {
    file: Source,
    #[serde(flatten)]
    once: Starting,
}

#[derive(Deserialize, JsonSchema)]
pub struct Creating<Source> {
    /// A Word file whose styles, page set-up, headers and footers to use.
    styles_from: Option<Source>,
    #[serde(flatten)]
    once: Starting,
}

#[derive(Deserialize, JsonSchema)]
pub struct Change<Id = MutationId> {
    session: SessionId,
    /// A new name for each change. Repeating one never applies the change twice.
    mutation_id: Id,
    /// Fail unless the session is at this revision.
    expected_revision: Option<Revision>,
}

impl<Id: Into<Option<MutationId>>> Change<Id> {
    fn call<P: Payload>(self, client: &mut Client, payload: P) -> Call<'_, P> {
        (client.request(payload).session(self.session))
            .mutation_id(self.mutation_id)
            .expected_revision(self.expected_revision)
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Warned<T> {
    #[serde(flatten)]
    result: T,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

pub fn open<F: Files>(
    context: &mut Context<F>,
    Opening { file, once }: Opening<F::Source>,
    mut open: Open,
) -> Result<At<Opened>, Refusal> {
    let input = context.files.open(file)?;
    // An export is not encrypted, so it must not take the place of a file that is.
    let fingerprint = (context.files.fingerprint(&input)?).filter(|_| open.password.is_none());
    let warnings = (context.files).gather(Texts::File(&input), &mut open.images)?;
    open.name.clone_from(&input.name);
    let mut client = context.client();
    let call = client.request(open).file(&*input.file);
    let mut opened = call.mutation_id(once.mutation_id).send()?;
    if let Some((fingerprint, session)) = fingerprint.zip(opened.session) {
        context.files.opened(&input, fingerprint, session);
    }
    opened.result.warnings.extend(warnings);
    Ok(opened.into())
}

pub fn create<F: Files>(
    context: &mut Context<F>,
    Creating { styles_from, once }: Creating<F::Source>,
    mut create: Create,
) -> Result<At<Opened>, Refusal> {
    let files = &context.files;
    let reference = styles_from.map(|it| files.open(it)).transpose()?;
    let warnings = files.gather(Texts::Markdown(&create.markdown), &mut create.images)?;
    let mut client = context.client();
    let mut call = client.request(create).mutation_id(once.mutation_id);
    if let Some(reference) = &reference {
        call = call.file(&*reference.file);
    }
    let mut created = call.send()?;
    created.result.warnings.extend(warnings);
    Ok(created.into())
}

pub fn edit<F: Files>(
    context: &mut Context<F>,
    change: Change,
    mut edit: Edit,
) -> Result<At<Warned<Edited>>, Refusal> {
    let ops = serde_json::json!(edit.ops);
    let mut warnings = context.files.gather(Texts::Ops(&ops), &mut edit.images)?;
    let (mut documents, mut images) = (BTreeMap::new(), std::mem::take(&mut edit.images));
    for name in edit.document_names() {
        let input = context.files.open(F::named(name))?;
        warnings.extend(context.files.gather(Texts::File(&input), &mut images)?);
        // The ending of the name tells Markdown, HTML and text apart, and an upload's id has none.
        if !name.ends_with(&input.name) {
            *name = format!("{name}/{}", input.name);
        }
        documents.insert(name.clone(), input.to_base64()?);
    }
    (edit.documents, edit.images) = (documents, images);
    let edited = change.call(&mut context.client(), edit).send()?;
    Ok(At::new(edited, |result| Warned { result, warnings }))
}

pub fn revert<F>(
    context: &mut Context<F>,
    change: Change,
    revert: Revert,
) -> Result<At<Reverted>, Refusal> {
    Ok(change.call(&mut context.client(), revert).send()?.into())
}

pub fn close<F>(
    context: &mut Context<F>,
    change: Change<Option<MutationId>>,
    close: Close,
) -> Result<At<Empty>, Refusal> {
    Ok(change.call(&mut context.client(), close).send()?.into())
}
