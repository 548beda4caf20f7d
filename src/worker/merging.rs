//! Runs `merge`, with the templates that it compiled last.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::SystemTime;

use layout::pdf::Conversions;
use serde_json::Value;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::attaching::Attacher;
use super::editing::decode_images;
use super::files;
use super::watch::MemoryLimit;
use crate::libreoffice::Office;
use crate::protocol::{
    Code, Error, Export, Exported, Merge, Open, RecordFailure, Renderer, frame, parse_naming_fields,
};
use crate::render::{self, Renderers};
use crate::store;
use docx::merge::{CountPages, Dealt, Rejected, Template, all_left_out, left_out_warning};
use docx::{Document, EditContext, FileType, Limits};

/// How many compiled templates are kept, which is enough for the batches that run side by side.
const MAX_TEMPLATES: usize = 4;
const MAX_MEMORY: u64 = 64 << 20;
/// About what a parsed value takes, with its name and its place in a map.
const VALUE_BYTES: usize = 200;

pub struct Loaded {
    /// A digest of the file, its password and the options.
    digest: [u8; 32],
    pub template: Template,
    warnings: Vec<String>,
    /// A batch sends a few records at a time, and all of its requests share these.
    conversions: Conversions,
}

/// The compiled templates, with the most recently used last. That one may exceed the bounds until
/// the worker turns to other work or rests, since each request of a batch needs it again.
#[derive(Default)]
pub struct Templates(Vec<Loaded>);

impl Templates {
    pub fn load(
        &mut self,
        staged: &Path,
        merge: &Merge,
        limits: Limits,
        office: &mut Office,
    ) -> Result<&Loaded, Error> {
        let bytes = fs::read(staged).map_err(store::Error::Io)?;
        let mut open = Open::from(merge.template());
        // Other templates hold their pictures, and so serve requests that bring different ones.
        if !merge.images.is_empty() && FileType::of(&bytes, &open.name) == FileType::Markdown {
            open.images.clone_from(&merge.images);
        }
        let asked = frame::encode(&(&open, merge.options));
        let digest: [u8; 32] = Sha256::new_with_prefix(asked)
            .chain_update(bytes)
            .finalize()
            .into();
        let known = self.0.extract_if(.., |it| it.digest == digest).next();
        self.trim();
        let mut loaded = match known {
            Some(known) => known,
            None => {
                let imported = files::import(staged, &open, limits, office)?;
                let template = Template::new(imported.document, merge.options)?;
                Loaded {
                    digest,
                    template,
                    warnings: imported.warnings,
                    conversions: Conversions::default(),
                }
            }
        };
        if loaded.conversions.memory_bytes() > MAX_MEMORY {
            loaded.conversions = Conversions::default();
        }
        self.0.push(loaded);
        Ok(&self.0[self.0.len() - 1])
    }

    /// Drops the oldest templates until the rest are within the bounds.
    pub fn trim(&mut self) {
        let bytes =
            |loaded: &Loaded| loaded.template.memory_bytes() + loaded.conversions.memory_bytes();
        let memory = |all: &[Loaded]| all.iter().map(bytes).sum::<u64>();
        while self.0.len() > MAX_TEMPLATES || memory(&self.0) > MAX_MEMORY {
            self.0.remove(0);
        }
    }
}

/// Reads the `data` that the router has staged, if it fits in memory.
pub fn load_data(staged: &Path, limit: Option<MemoryLimit>) -> Result<Value, Error> {
    let json = fs::read(staged).map_err(store::Error::Io)?;
    let needed = (2 * json.len() + frame::count_values(&json) * VALUE_BYTES) as u64;
    if let Some(limit) = limit.filter(|limit| needed > limit.for_jobs()) {
        let refusal = limit.refusal("the records need").in_field("data");
        return Err(refusal.with_hint("send fewer in one request"));
    }
    let parse = |json: &[u8]| {
        docx::stop::poll();
        parse_naming_fields::<Value>(json, "data")
    };
    match serde_json::from_slice::<Vec<&RawValue>>(&json) {
        Ok(records) => (records.iter().map(|record| parse(record.get().as_bytes()))).collect(),
        Err(_) => parse(&json),
    }
}

pub struct Merger<'a> {
    pub loaded: &'a Loaded,
    pub merge: &'a Merge,
    pub limits: Limits,
    pub max_output: u64,
    pub renderers: &'a RefCell<Renderers>,
}

impl Merger<'_> {
    pub fn run(self, output: &Path) -> Result<Exported, Error> {
        let (template, merge) = (&self.loaded.template, self.merge);
        merge.check(merge.data.as_array().map_or(1, Vec::len), merge.split)?;
        template.inspection().verdict()?;
        self.renderers.borrow_mut().conversions = self.loaded.conversions.clone();
        let context = EditContext {
            images: &decode_images(&merge.images)?,
            paginate: &|document| self.renderers.borrow_mut().page_numbers(document),
            draw_svg: &|svg, size| super::svg::draw(svg, size, &mut self.renderers.borrow_mut()),
            ..EditContext::new(self.limits, SystemTime::now())
        };
        let records = match &merge.data {
            Value::Array(records) if !records.is_empty() => &records[..],
            record @ Value::Object(_) => std::slice::from_ref(record),
            _ => {
                return Err(Code::InvalidRequest
                    .error("give an object, or an array of one or more")
                    .in_field("data"));
            }
        };
        let mut attacher = Attacher::new(merge, context.time)?;
        let mut dealt = template.deal(records);
        let mut exported = if merge.split {
            self.split(&dealt, &mut attacher, &context, output)?
        } else if merge.data.is_object() {
            let document = template.merge(&merge.data, &context)?;
            let asked = attacher.export(&merge.data, 0)?;
            self.export(&document, &asked, output)?
        } else {
            let options = render::Options {
                // LibreOffice is too slow to count for a file that has no pages of its own.
                renderer: if merge.format.has_pages() {
                    merge.renderer
                } else {
                    Some(Renderer::Builtin)
                },
                markup: merge.options.markup,
                painted: render::Painted::None,
                ..render::Options::default()
            };
            let count: CountPages = &|it| match self.renderers.borrow_mut().draw(it, options) {
                Ok(rendered) => Ok(rendered.page_count()),
                Err(error) => Err(docx::Error::unsupported(error.to_string())),
            };
            let is_counted = merge.format.has_pages() || template.needs_page_count(count);
            let (document, rejected) =
                template.combine(&dealt.documents, &context, is_counted.then_some(count))?;
            let rejected = rejected
                .into_iter()
                .map(|(index, error)| (dealt.indexes[index], error));
            dealt.rejected.extend(rejected);
            let document = document.ok_or_else(|| none_merged(&dealt))?;
            let asked = attacher.export(&dealt.documents[0], dealt.indexes[0])?;
            self.export(&document, &asked, output)?
        };
        (exported.failures).extend(dealt.rejected.into_iter().map(failure));
        exported.failures.sort_by_key(|failure| failure.index);
        exported.warnings.extend(left_out_warning(dealt.left_out));
        add_new(&mut exported.warnings, self.loaded.warnings.clone());
        Ok(exported)
    }

    fn export(
        &self,
        document: &Document,
        asked: &Export,
        output: &Path,
    ) -> Result<Exported, Error> {
        let renderers = &mut self.renderers.borrow_mut();
        files::export(document, None, asked, output, self.max_output, renderers)
    }

    fn split(
        &self,
        dealt: &Dealt,
        attacher: &mut Attacher,
        context: &EditContext,
        output: &Path,
    ) -> Result<Exported, Error> {
        let failed = |error: io::Error| Error::from(store::Error::Io(error));
        let mut all = Exported {
            format: self.merge.format,
            files: Some(0),
            ..Exported::default()
        };
        let mut zip = ZipWriter::new(BufWriter::new(File::create(output).map_err(failed)?));
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        let (template, mut rejected) = (&self.loaded.template, Vec::new());
        for one @ (record, _) in dealt.each() {
            let Some((document, indexes)) = template.merge_dealt(one, context, &mut rejected)
            else {
                continue;
            };
            let index = indexes[0];
            match attacher.export(record, index).and_then(|asked| {
                let renderers = &mut self.renderers.borrow_mut();
                files::write(&document, None, &asked, self.max_output, renderers)
            }) {
                Ok((bytes, one)) => {
                    all.bytes += one.bytes;
                    files::check_size(all.bytes as usize, self.max_output)?;
                    let name = format!("{index}.{}", self.merge.format.extension());
                    zip.start_file(name, stored)
                        .map_err(|it| failed(it.into()))?;
                    zip.write_all(&bytes).map_err(failed)?;
                    all.files = all.files.map(|it| it + 1);
                    add_new(&mut all.warnings, one.warnings);
                }
                // The record is not at fault.
                Err(error) if error.retryable || error.code == Code::InvalidRequest => {
                    return Err(error);
                }
                Err(error) => all.failures.extend(indexes.into_iter().map(|index| {
                    let error = error.clone();
                    RecordFailure { index, error }
                })),
            }
        }
        all.failures.extend(rejected.into_iter().map(failure));
        zip.finish()
            .map_err(|it| failed(it.into()))?
            .flush()
            .map_err(failed)?;
        all.bytes = fs::metadata(output).map_err(failed)?.len();
        Ok(all)
    }
}

fn failure((index, error): Rejected) -> RecordFailure {
    let error = error.into();
    RecordFailure { index, error }
}

fn none_merged(dealt: &Dealt) -> Error {
    let Some((index, error)) = dealt.rejected.iter().min_by_key(|(index, _)| *index) else {
        return all_left_out().into();
    };
    Error::from(error.clone())
        .at("no record could be merged; the first")
        .with_path(format_args!("data[{index}]"))
}

fn add_new(warnings: &mut Vec<String>, more: Vec<String>) {
    for warning in more {
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
}
