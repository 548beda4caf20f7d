//! Templates: Word's fields, Jinja tags and content controls, filled from records.
//!
//! Each part is flattened to tokens (`outline`). `tags`, `fields`, `regions` and `controls` turn
//! what they find into Jinja tags, and `program` compiles those. For a record the program prints
//! a `trace`, from which `assemble` builds the part, and `fill` applies it as any edit is applied.

mod address;
mod assemble;
mod attributes;
mod cells;
mod check;
mod controls;
mod convention;
mod copies;
mod date;
mod expression;
mod fields;
mod fill;
mod filters;
mod hooks;
mod inspection;
mod lists;
mod names;
mod number;
mod outline;
mod owned_parts;
mod program;
mod recipients;
mod record;
mod regions;
mod runtime;
mod setup;
mod tags;
mod trace;
mod values;
mod xml_template;

use std::borrow::Cow;
use std::mem::take;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

pub use crate::wml::fields::date::DateOrder;
pub use crate::wml::fields::number::{DecimalMark, tidy};
pub use convention::Convention;
pub use inspection::{FieldKind, Inspection, Mistake, TemplateField};
pub use names::NamePattern;
pub use recipients::{Dealer, Dealt, Recipients, SortKey, Taken, left_out_warning, records_in};
pub use record::{ATTACHMENT, OWN, fold};
pub use xml_template::XmlTemplate;

use crate::edit::ops::combined;
use crate::edit::ops::orphans;
use crate::edit::transaction::Transaction;
use crate::is_default;
use crate::wml::fields::codes::Source;
use crate::wml::sections;
use crate::xml::Element;
use crate::{Document, EditContext, Error, ErrorKind};
use fill::Filler;
use lists::Numbering;
use program::{Phrase, Program};
use setup::Setup;

const PROPERTIES: [&str; 6] = [
    "title",
    "subject",
    "creator",
    "description",
    "keywords",
    "category",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MergeOptions {
    /// A missing value is blank, not an error.
    #[serde(skip_serializing_if = "is_default")]
    pub blanks: bool,
    /// How to read 01/02/2027.
    #[serde(skip_serializing_if = "is_default")]
    pub date_order: Option<DateOrder>,
    /// The decimal mark in 1.234 or 1,234.
    #[serde(skip_serializing_if = "is_default")]
    pub decimal: Option<DecimalMark>,
    /// Keep tracked changes and comments.
    #[serde(skip_serializing_if = "is_default")]
    pub markup: bool,
}

struct Compiled {
    /// The body's, then those of the headers and footers that have something to merge.
    programs: Vec<Program>,
    /// The id by which sections refer to each of those, and its part.
    references: Vec<(String, String)>,
    /// The part and name of each document property with tags in it.
    properties: Vec<(String, &'static str, Phrase)>,
    numbering: Numbering,
    /// What the fields of all the parts are computed from.
    source: Source,
    /// Whether any part has a `NUMPAGES` field.
    shows_page_count: bool,
    inspection: Inspection,
}

impl Compiled {
    fn new(document: &Document, setup: &Setup, options: MergeOptions) -> Result<Self, Error> {
        let (numbering, mut inspection) = (Numbering::of(document)?, Inspection::default());
        let Document { package, main, .. } = document;
        let mut compile =
            |part| Program::compile(document, part, &numbering, setup, options, &mut inspection);
        let mut programs = vec![compile(main)?];
        for part in [
            package.related(main, "header")?,
            package.related(main, "footer")?,
        ]
        .concat()
        {
            programs.push(compile(part)?);
        }
        let source = programs
            .iter()
            .map(|it| it.source)
            .max()
            .unwrap_or_default();
        let mut codes = (programs.iter()).flat_map(|program| &program.outline.codes.all);
        let shows_page_count = codes.any(|code| code.instruction.name == "NUMPAGES");
        programs.retain(|it| it.is_live || it.outline.parts[0] == *main);
        let references = package.relations(main)?;
        let references = references
            .iter()
            .filter(|it| matches!(it.kind(), "header" | "footer"));
        let references = references
            .filter_map(|it| Some((it.id.to_string(), package.target(main, it)?.to_owned())));

        let mut properties = Vec::new();
        let relations = package.relations("")?;
        let core = relations
            .iter()
            .find(|it| it.type_uri.ends_with("/core-properties"));
        let core = core.and_then(|it| package.target("", it));
        if let Some((part, root)) = core.and_then(|it| Some((it, package.root(it).ok()?))) {
            for name in PROPERTIES {
                let text = root
                    .children()
                    .iter()
                    .find(|it| it.local() == name)
                    .map(Element::text);
                let Some(text) = text.filter(|it| it.contains("{{") || it.contains("{%")) else {
                    continue;
                };
                match Phrase::compile(&text, options) {
                    Ok(phrase) => {
                        inspection
                            .fields
                            .extend(phrase.fields().into_iter().map(TemplateField::text));
                        properties.push((part.to_owned(), name, phrase));
                    }
                    Err(error) => inspection.mistakes.push(Mistake {
                        message: format!("the document's {name}: {error}"),
                        near: text.into(),
                    }),
                }
            }
        }
        if let Err(cause) = inspection.recipients.follow(setup) {
            inspection.mistakes.push(Mistake {
                message: format!("the list of recipients: {cause}"),
                near: String::new(),
            });
        }
        let columns = inspection.recipients.columns().into_iter();
        (inspection.fields).extend(
            columns
                .filter(|name| !name.starts_with(OWN))
                .map(TemplateField::text),
        );
        inspection.settle();
        Ok(Self {
            programs,
            references: references.collect(),
            properties,
            numbering,
            source,
            shows_page_count,
            inspection,
        })
    }
}

/// A document, compiled once for any number of records.
pub struct Template {
    document: Document,
    options: MergeOptions,
    setup: Setup,
    compiled: Compiled,
}

pub type CountPages<'a> = &'a dyn Fn(&Document) -> Result<usize, Error>;

/// A record that could not be merged: its index, and why.
pub type Rejected = (usize, Error);

impl Template {
    /// A template with mistakes can be inspected, and refuses every merge.
    pub fn new(document: Document, options: MergeOptions) -> Result<Self, Error> {
        let mut document = document.with_bound_data()?;
        if !options.markup {
            document = document.final_view()?;
        }
        let setup = Setup::of(&document)?;
        change(&mut document, &EditContext::default(), setup::forget)?;
        document.survey_annotation_ids();
        let compiled = Compiled::new(&document, &setup, options)?;
        Ok(Self {
            setup,
            document,
            options,
            compiled,
        })
    }

    pub fn inspection(&self) -> &Inspection {
        &self.compiled.inspection
    }

    pub fn memory_bytes(&self) -> u64 {
        // The outlines take about as much as the trees.
        2 * self.document.memory_bytes()
    }

    /// Filters and sorts some records, and puts those together that share a sheet.
    pub fn deal<'a>(&self, records: &'a [Json]) -> Dealt<'a> {
        self.inspection().recipients.deal(records, self.options)
    }

    pub fn merge(&self, record: &Json, context: &EditContext) -> Result<Document, Error> {
        let mut document = self.document.clone();
        change(&mut document, context, |it| {
            fill(it, &self.compiled, record, self.options)?.finish_with_fields(it)
        })?;
        Ok(document)
    }

    /// Merges one of the documents of a [`Dealt`], without those of its records that fail. Those go
    /// to `rejected`, and the indexes of the others are returned.
    pub fn merge_dealt(
        &self,
        document: (&Json, &[usize]),
        context: &EditContext,
        rejected: &mut Vec<Rejected>,
    ) -> Option<(Document, Vec<usize>)> {
        self.with_sound_records(document, context, rejected, |data| {
            self.merge(data, context)
        })
    }

    /// Does `work` on the data of a document. If that fails for a sheet of labels, each record is
    /// tried alone, and those that pass close up on the sheet.
    fn with_sound_records<T>(
        &self,
        (data, indexes): (&Json, &[usize]),
        context: &EditContext,
        rejected: &mut Vec<Rejected>,
        work: impl Fn(&Json) -> Result<T, Error>,
    ) -> Option<(T, Vec<usize>)> {
        match (work(data), indexes) {
            (Ok(output), _) => return Some((output, indexes.to_vec())),
            (Err(error), &[only]) => {
                rejected.push((only, error));
                return None;
            }
            (Err(_), _) => {}
        }
        let sheet_of =
            |records: &[Json]| (self.inspection().recipients).sheet_of(records, self.options);
        let (mut sound, mut kept) = (Vec::new(), Vec::new());
        for (record, &index) in recipients::records_of(data).into_iter().zip(indexes) {
            let alone = sheet_of(std::slice::from_ref(&record));
            match alone.and_then(|sheet| self.merge(&sheet, context)) {
                Ok(_) => {
                    sound.push(record);
                    kept.push(index);
                }
                Err(error) => rejected.push((index, error)),
            }
        }
        match sheet_of(&sound).and_then(|sheet| work(&sheet)) {
            Ok(output) => Some((output, kept)),
            Err(error) => {
                let error = error.at("its sheet");
                rejected.extend(kept.into_iter().map(|index| (index, error.clone())));
                None
            }
        }
    }

    /// Whether the template shows its number of pages, has several sections, and can be laid out
    /// by `count`. Word has a field for the pages of one section, but none for those of a record.
    pub fn needs_page_count(&self, count: CountPages) -> bool {
        let Document { package, main, .. } = &self.document;
        let body = package.root(main).ok().and_then(|root| root.w("body"));
        self.compiled.shows_page_count
            && body.is_some_and(|body| sections::within(body).len() > 1)
            && count(&self.document).is_ok()
    }

    /// One document with each record that fits, unless none does, and the records that do not.
    ///
    /// Renderers cannot count the pages of a section, so for them `count` gives those of a record.
    pub fn combine(
        &self,
        records: &[Json],
        context: &EditContext,
        count: Option<CountPages>,
    ) -> Result<(Option<Document>, Vec<Rejected>), Error> {
        self.inspection().verdict()?;
        let mut dealt = self.deal(records);
        let (is_combining, mut rejected) = (dealt.documents.len() > 1, take(&mut dealt.rejected));
        let mut document = self.document.clone();
        if is_combining && !self.setup.is_directory {
            change(&mut document, context, |it| {
                combined::prepare(it, count.is_some())
            })?;
        }
        let compiled = &Compiled::new(&document, &self.setup, self.options)?;
        let mut fields = compiled.inspection.fields.iter();
        let count = count.filter(|_| fields.any(|it| it.name.ends_with(combined::PAGES)));
        let mut filler = Filler::new(compiled, is_combining);
        let mut transaction = Transaction::begin(&mut document, context);
        let evaluate = |data: &Json| {
            let mut data = Cow::Borrowed(data);
            if let Some(count) = count {
                let pages = count(&self.merge(&data, context)?)?;
                data.to_mut()[combined::PAGES] = pages.into();
            }
            let evaluated = Filler::evaluate(compiled, &data, context.time)?;
            // What only building can show is tried apart, so that a bad record leaves nothing behind.
            if evaluated.may_fail() {
                self.merge(&data, context)?;
            }
            Ok(evaluated)
        };
        for one in dealt.each() {
            if let Some((evaluated, _)) =
                self.with_sound_records(one, context, &mut rejected, evaluate)
            {
                let added = filler.add(&mut transaction, evaluated);
                added.map_err(|error| match error.kind {
                    ErrorKind::TooLarge => error.at("too many records for one document"),
                    _ => error,
                })?;
            }
        }
        rejected.sort_by_key(|(index, _)| *index);
        if filler.is_empty() {
            return Ok((None, rejected));
        }
        filler.finish_with_fields(&mut transaction)?;
        orphans::sweep(&mut transaction)?;
        transaction.commit();
        Ok((Some(document), rejected))
    }
}

fn change(
    document: &mut Document,
    context: &EditContext,
    work: impl FnOnce(&mut Transaction) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut transaction = Transaction::begin(document, context);
    work(&mut transaction)?;
    orphans::sweep(&mut transaction)?;
    transaction.commit();
    Ok(())
}

fn fill<'a>(
    transaction: &mut Transaction,
    compiled: &'a Compiled,
    record: &Json,
    options: MergeOptions,
) -> Result<Filler<'a>, Error> {
    compiled.inspection.verdict()?;
    let mut dealt = (compiled.inspection.recipients).deal(std::slice::from_ref(record), options);
    let Some(record) = dealt.documents.first() else {
        return Err(dealt
            .rejected
            .pop()
            .map_or_else(all_left_out, |(_, error)| error));
    };
    let mut filler = Filler::new(compiled, false);
    let evaluated = Filler::evaluate(compiled, record, transaction.context.time)?;
    filler.add(transaction, evaluated)?;
    Ok(filler)
}

pub fn all_left_out() -> Error {
    Error::invalid_operation("the template's recipient filter or SKIPIF leaves out every record")
}

/// Merges a record into the document that is being edited. Returns the number of its fields.
pub(crate) fn in_place(
    transaction: &mut Transaction,
    record: &Json,
    options: MergeOptions,
) -> Result<usize, Error> {
    transaction.refuse_tracked("a merge")?;
    let setup = Setup::of(transaction.document())?;
    setup::forget(transaction)?;
    let compiled = Compiled::new(transaction.document(), &setup, options)?;
    fill(transaction, &compiled, record, options)?.finish(transaction)?;
    Ok(compiled.inspection.fields.len())
}

impl Document {
    /// What the document needs as a template, and what is wrong with it.
    pub fn inspect(&self) -> Result<Inspection, Error> {
        Ok(Compiled::new(self, &Setup::of(self)?, MergeOptions::default())?.inspection)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::package::WEIGHED;

    #[test]
    fn a_header_for_each_record_costs_no_look_at_all_the_others() {
        let file = include_bytes!("../../../tests/cases/merge/letter-header-ref.docx");
        let document = Document::open(file.to_vec(), Default::default()).unwrap();
        let template = Template::new(document, MergeOptions::default()).unwrap();
        let looks = |count: usize| {
            let records = Vec::from_iter((0..count).map(|name| serde_json::json!({"name": name})));
            let before = WEIGHED.get();
            let (combined, _) = template
                .combine(&records, &EditContext::default(), None)
                .unwrap();
            assert!(combined.unwrap().package.names().len() > count);
            WEIGHED.get() - before
        };
        assert!(looks(90) <= looks(9));
    }
}
