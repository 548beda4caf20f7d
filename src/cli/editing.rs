//! The arguments of `create`, `read`, `find` and `edit`, and the payloads that they stand for.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::args::by_name;
use super::failure::{Exit, Failure};
use super::files;
use super::images::Gatherer;
use crate::protocol::{
    BlockId, Create, Edit, Encoding, Find, Op, OutdatedFields, Read, ReadFormat, Track, View, op,
};

#[derive(clap::Args)]
pub struct CreateArgs {
    /// A Markdown file to start from; images in or below its folder go with it
    pub file: Option<PathBuf>,
    /// The encoding of that file, such as windows-1252 [default: UTF-8]
    #[arg(long, requires = "file", value_parser = |name: &str| Encoding::try_from(name.to_owned()))]
    encoding: Option<Encoding>,
    /// Markdown to start from
    #[arg(
        long,
        value_name = "TEXT",
        conflicts_with = "file",
        allow_hyphen_values = true
    )]
    markdown: Option<String>,
    /// A Word file whose styles, page set-up, headers and footers to use
    #[arg(long, value_name = "FILE")]
    pub reference: Option<PathBuf>,
    /// Also send this image, under the name as given; may be repeated
    #[arg(long, value_name = "FILE")]
    image: Vec<PathBuf>,
    /// A label for `list`
    #[arg(long)]
    name: Option<String>,
}

#[derive(clap::Args)]
pub struct ReadArgs {
    /// markdown, text, outline, blocks, styles, tables, images, sections, footnotes, comments,
    /// changes, fields, controls, bookmarks, properties, template, or scrub for what --scrub removes
    #[arg(long, default_value = "markdown", value_parser = by_name::<ReadFormat>)]
    format: ReadFormat,
    /// final, original or markup: with tracked changes accepted, rejected, or shown with comments
    #[arg(long, default_value = "final", value_parser = by_name::<View>)]
    view: View,
    /// Only this paragraph or table
    #[arg(long, value_name = "ID")]
    block: Option<BlockId>,
    /// The last block of a range that starts at --block
    #[arg(long, value_name = "ID", requires = "block")]
    through: Option<BlockId>,
    /// Only this heading, by its text or id, or this clause, by its label, and everything under it
    #[arg(long, value_name = "HEADING", conflicts_with = "block")]
    section: Option<String>,
    /// The deepest level of headings that an outline lists
    #[arg(long, value_name = "N")]
    depth: Option<NonZeroUsize>,
    /// Only what is on this page of the PDF, counted from 1
    #[arg(long, value_name = "N", conflicts_with_all = ["block", "section"])]
    page: Option<NonZeroUsize>,
    /// Stop before this many characters, and say where to go on from
    #[arg(long, value_name = "N")]
    max_chars: Option<NonZeroUsize>,
    /// Go on from where --max-chars stopped
    #[arg(long, value_name = "NEXT")]
    from: Option<String>,
}

#[derive(clap::Args)]
struct Matching {
    /// Take the text to find as a regular expression
    #[arg(long)]
    regex: bool,
    /// Match it in any letter case
    #[arg(long)]
    ignore_case: bool,
    /// Do not let its spaces and quotes match no-break and curly ones
    #[arg(long)]
    exact: bool,
}

#[derive(clap::Args)]
pub struct FindArgs {
    text: String,
    #[command(flatten)]
    matching: Matching,
    /// The characters to show on each side of a match [default: 30]
    #[arg(long, value_name = "N")]
    context: Option<usize>,
    /// Say on which page of the PDF each match is
    #[arg(long)]
    pages: bool,
}

#[derive(clap::Args)]
pub struct EditArgs {
    #[command(flatten)]
    ops: Ops,
    /// Let --replace change every occurrence
    #[arg(long, requires = "replace")]
    all: bool,
    #[command(flatten)]
    matching: Matching,
    /// Make the edits tracked changes by this author
    #[arg(long, value_name = "AUTHOR")]
    track: Option<String>,
    /// Edit in spite of enforced protection and locked controls
    #[arg(long)]
    override_protection: bool,
    /// Leave the cross-references, captions and contents that the edits outdate as they are
    #[arg(long)]
    keep_fields: bool,
    /// With --redact, spare longer words that hold the text
    #[arg(long)]
    whole_words: bool,
    /// Report what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Also send this image, under the name as given; may be repeated
    #[arg(long, value_name = "FILE")]
    image: Vec<PathBuf>,
    /// Also send this document for `insert`, under the name as given; may be repeated
    #[arg(long, value_name = "FILE")]
    document: Vec<PathBuf>,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Ops {
    /// Add Markdown at the end; may be repeated
    #[arg(long, value_name = "MARKDOWN", allow_hyphen_values = true)]
    append: Vec<String>,
    /// Replace a text that occurs once; may be repeated
    #[arg(long, num_args = 2, value_names = ["FIND", "WITH"], allow_hyphen_values = true)]
    replace: Vec<String>,
    /// A file with a JSON array of operations; images in or below its folder go with it
    #[arg(long, value_name = "FILE")]
    ops: Option<PathBuf>,
    /// Compute every field again: cross-references, captions, contents, formulas and dates
    #[arg(long)]
    update_fields: bool,
    /// Remove comments, tracked changes, hidden text, properties, variables and unused parts
    #[arg(long)]
    scrub: bool,
    /// Remove a text from every part of the file, and prove that it is gone; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    redact: Vec<String>,
}

impl CreateArgs {
    pub fn payload(self) -> Result<Create, Failure> {
        let encoding = self.encoding.unwrap_or_default();
        let read = |path| {
            encoding
                .decode(&files::read(path)?)
                .map_err(Exit::Data.at(path))
        };
        let text = self.file.as_deref().map(read).transpose()?;
        let markdown = text.or(self.markdown).unwrap_or_default();
        let mut gatherer = Gatherer::new(self.file.as_deref(), &self.image)?;
        gatherer.markdown(&markdown)?;
        let label = self.file.as_deref().map(files::label);
        Ok(Create {
            markdown,
            name: self.name.or(label).unwrap_or_default(),
            reference: None,
            images: gatherer.images,
        })
    }
}

impl ReadArgs {
    pub fn payload(self) -> Read {
        Read {
            format: self.format,
            view: self.view,
            block: self.block,
            through: self.through,
            section: self.section,
            depth: self.depth,
            page: self.page,
            max_chars: self.max_chars,
            from: self.from,
        }
    }
}

impl Matching {
    fn replace(&self, find: String, with: String, all: bool) -> Op {
        let mut op = Op::replace(find, with, all);
        if let Op::Replace(replace) = &mut op {
            replace.place.regex = self.regex;
            replace.place.ignore_case = self.ignore_case;
            replace.place.exact = self.exact;
        }
        op
    }
}

impl FindArgs {
    pub fn payload(self) -> Find {
        Find {
            text: self.text,
            regex: self.matching.regex,
            ignore_case: self.matching.ignore_case,
            exact: self.matching.exact,
            context: self.context,
            pages: self.pages,
        }
    }
}

impl EditArgs {
    pub fn payload(self) -> Result<Edit, Failure> {
        let Ops {
            append,
            replace,
            ops: file,
            update_fields,
            scrub,
            redact,
        } = self.ops;
        let Matching {
            regex,
            ignore_case,
            exact,
        } = self.matching;
        if replace.is_empty() && (regex || ignore_case || exact) {
            return Err(Exit::Usage.because("--regex, --ignore-case and --exact need --replace"));
        }
        if redact.is_empty() && self.whole_words {
            return Err(Exit::Usage.because("--whole-words needs --redact"));
        }
        let ops: Vec<Op> = match &file {
            Some(path) => {
                let text = files::read_text(path)?;
                parse_ops(&text).map_err(Exit::Data.at(path))?
            }
            None => {
                let replacements = replace.as_chunks().0.iter().cloned();
                (append.into_iter().map(|markdown| Op::Append { markdown }))
                    .chain(
                        replacements
                            .map(|[find, with]| self.matching.replace(find, with, self.all)),
                    )
                    .chain(update_fields.then_some(Op::UpdateFields {}))
                    .chain(scrub.then(|| Op::Scrub(op::Scrub::default())))
                    .chain((redact.into_iter()).map(|find| {
                        Op::Redact(op::Redact {
                            find,
                            with: None,
                            whole_words: self.whole_words,
                        })
                    }))
                    .collect()
            }
        };
        let mut gatherer = Gatherer::new(file.as_deref(), &self.image)?;
        gatherer.ops(&serde_json::json!(ops))?;
        let mut edit = Edit::from(ops);
        let mut documents = BTreeMap::new();
        for name in edit.document_names() {
            let named = self
                .document
                .iter()
                .find(|path| path.as_os_str() == name.as_str());
            documents.insert(name.clone(), gatherer.document(name, named)?);
        }
        let ops = edit.ops;
        Ok(Edit {
            documents,
            ops,
            track: self.track.map(|author| Track { author }),
            override_protection: self.override_protection,
            fields: if self.keep_fields {
                OutdatedFields::Keep
            } else {
                OutdatedFields::Update
            },
            dry_run: self.dry_run,
            images: gatherer.images,
        })
    }
}

/// An error names its operation.
fn parse_ops(text: &str) -> Result<Vec<Op>, String> {
    let items: Vec<serde_json::Value> = serde_json::from_str(text)
        .map_err(|error| format!("is not a JSON array of operations: {error}"))?;
    let parse = |(index, item)| {
        serde_json::from_value(item).map_err(|error| format!("ops[{index}]: {error}"))
    };
    items.into_iter().enumerate().map(parse).collect()
}
