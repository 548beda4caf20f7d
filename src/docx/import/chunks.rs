//! Merges in the files that a document embeds, as Word does on opening it (ECMA-376 17.17.2.1).

use std::collections::BTreeSet;

use super::{FileType, Imported, embedded};
use crate::edit::op::Keep;
use crate::edit::ops::include;
use crate::edit::transaction::text_boxes::paths_of;
use crate::edit::transaction::{Span, Transaction};
use crate::wml::sections;
use crate::xml::{Element, Ns, descend};
use crate::{Document, EditContext, Error, Limits};

/// How deep files may be embedded within files.
const MAX_NESTING: usize = 3;
const PLAIN_HTML: &str = "an embedded HTML file has the document's styles, and not its own colours, \
    fonts or alignment";

struct Merger {
    /// How much the files may still expand to, in all.
    limits: Limits,
    warnings: BTreeSet<String>,
}

impl Document {
    /// A copy for drawing pages, with the content of each `w:altChunk` that is HTML, MHTML, text
    /// or a Word file in its place. Others stay. Gives nothing if the document embeds no file.
    pub fn with_chunks_merged(&self) -> Result<Option<Imported>, Error> {
        let mut merger = Merger {
            limits: Limits::default(),
            warnings: BTreeSet::new(),
        };
        Ok(merger.merged(self, 0)?.map(|document| Imported {
            document,
            warnings: merger.warnings.into_iter().collect(),
        }))
    }
}

fn is_chunk(element: &Element) -> bool {
    element.is(Ns::W, "altChunk")
}

impl Merger {
    fn merged(&mut self, document: &Document, nesting: usize) -> Result<Option<Document>, Error> {
        let mut places = Vec::new();
        for (_, part) in document.story_parts()? {
            if nesting < MAX_NESTING && !document.package.related(part, "aFChunk")?.is_empty() {
                let paths = paths_of(document.package.top(part)?, &is_chunk);
                places.extend(paths.into_iter().map(|path| (part, path)));
            }
        }
        if places.is_empty() {
            return Ok(None);
        }
        let mut copy = document.clone();
        let context = EditContext::new(Limits::NONE, std::time::SystemTime::UNIX_EPOCH);
        let mut transaction = Transaction::begin(&mut copy, &context);
        // From the end, so that the paths of the others hold. Only a text box's twin changes too.
        for (part, path) in places.into_iter().rev() {
            crate::stop::poll();
            let top = transaction.document().package.top(part)?;
            let Some(chunk) = descend(top, &path).filter(|it| is_chunk(it)) else {
                continue;
            };
            let keeps_look = chunk.w("altChunkPr").and_then(|it| it.switch("matchSrc"));
            let Some(file) = self.open(document, part, chunk)? else {
                continue;
            };
            let file = self.merged(&file, nesting + 1)?.unwrap_or(file);
            let body = file.package.root(&file.main)?.w("body");
            let has_sections = body.is_some_and(|body| sections::within(body).len() > 1);
            let keep = match keeps_look {
                _ if has_sections && part == document.main && path.len() == 3 => Keep::Pages,
                Some(true) => Keep::Look,
                _ => Keep::Content,
            };
            let span = Span::of(part, &path);
            transaction.rewrite(&span, Vec::new())?;
            let gap = span.with(span.range.start..span.range.start);
            include::put(&mut transaction, (&file, None, keep), gap, false)?;
        }
        transaction.commit();
        Ok(Some(copy))
    }

    /// Gives nothing for a file that is missing, or of a kind that no importer reads whole.
    fn open(
        &mut self,
        host: &Document,
        part: &str,
        chunk: &Element,
    ) -> Result<Option<Document>, Error> {
        let relations = host.package.relations(part)?;
        let relationship = chunk
            .attribute(Ns::R, "id")
            .and_then(|id| relations.get(&id));
        let Some(name) = relationship.and_then(|it| host.package.target(part, it)) else {
            return Ok(None);
        };
        let bytes = host.package.bytes(name)?;
        let (length, file_type) = (bytes.len() as u64, FileType::of(&bytes, name));
        let is_archive = embedded::is_web_archive(&bytes, name);
        let imported = match file_type {
            _ if is_archive => super::mhtml::import(&bytes, self.limits),
            // Word knows no Markdown, which is what any other text is taken for.
            FileType::Markdown => Document::import(bytes, FileType::Text, None, self.limits),
            FileType::Docx | FileType::Html | FileType::Text => {
                Document::import(bytes, file_type, None, self.limits)
            }
            _ => return Ok(None),
        };
        let Imported { document, warnings } =
            imported.map_err(|error| error.at(format_args!("the embedded file {name}")))?;
        let left =
            (self.limits.max_expanded).checked_sub(length + document.package.expanded_bytes());
        self.limits.max_expanded = left.ok_or_else(|| {
            Error::too_large("the files that the document embeds are too large in all")
        })?;
        self.warnings.extend(warnings);
        if is_archive || file_type == FileType::Html {
            self.warnings.insert(PLAIN_HTML.to_owned());
        }
        Ok(Some(document))
    }
}
