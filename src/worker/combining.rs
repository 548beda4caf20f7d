//! Compares documents, and joins them.

use std::time::SystemTime;

use super::{files, history};
use crate::libreoffice::Office;
use crate::protocol::{Code, Compare, Difference, Error, Join, Version};
use crate::store::Log;
use docx::{Document, Imported, Joiner, Limits};

const DEFAULT_AUTHOR: &str = "docworker";

/// A session's document as it is now, and its log.
pub type Session<'a> = Option<(&'a Document, &'a Log)>;

fn load(
    version: &Version,
    session: Session,
    limits: Limits,
    office: &mut Office,
) -> Result<Imported, Error> {
    let Some((document, log)) = session.filter(|_| version.base64.is_none()) else {
        if version.revision.is_some() {
            return Err(Code::InvalidRequest.error("give `revision` or `base64`, not both"));
        }
        return files::import_inline(&version.into(), limits, office);
    };
    let (mut document, warnings) = (document.clone(), Vec::new());
    if let Some(revision) = version.revision {
        document.replay(&history::back_to(log, revision)?)?;
    }
    Ok(Imported { document, warnings })
}

/// The redline, and its differences if they are asked for.
pub fn compare(
    asked: &Compare,
    session: Session,
    limits: Limits,
    office: &mut Office,
) -> Result<(Imported, Option<Vec<Difference>>), Error> {
    let mut load = |version, name| {
        load(version, session, limits, office).map_err(|error| error.in_field(name))
    };
    let (old, new) = (load(&asked.old, "old")?, load(&asked.new, "new")?);
    let author = asked.author.as_deref().unwrap_or(DEFAULT_AUTHOR);
    let comparison = (old.document).compare(&new.document, author, SystemTime::now(), limits)?;
    let differences = asked.list.then(|| comparison.differences()).transpose()?;
    let redline = Imported {
        document: comparison.redline,
        warnings: [old.warnings, new.warnings, comparison.warnings].concat(),
    };
    Ok((redline, differences))
}

pub fn join(asked: &Join, limits: Limits, office: &mut Office) -> Result<Imported, Error> {
    let (mut joiner, mut warnings) = (None::<Joiner>, Vec::new());
    for (index, open) in asked.documents.iter().enumerate() {
        let here = |error: Error| match &*open.name {
            "" => error.in_field(format!("documents[{index}]")),
            name => error
                .at(format!("{name:.200}"))
                .with_path(format!("documents[{index}]")),
        };
        let next = files::import_inline(open, limits, office).map_err(here)?;
        warnings.extend(next.warnings);
        match &mut joiner {
            Some(joiner) => {
                let added = joiner.add(&next.document, limits);
                warnings.extend(added.map_err(|error| here(error.into()))?);
            }
            None => joiner = Some(Joiner::new(next.document)),
        }
    }
    let document = joiner.map(Joiner::finish).ok_or_else(|| {
        Code::InvalidRequest
            .error("give at least one")
            .in_field("documents")
    })?;
    Ok(Imported { document, warnings })
}
