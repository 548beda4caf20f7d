//! The commands that fill a template and look into one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::options::Options;
use super::{Attachment, Code, Encoding, Error, Export, Format, Open, is_default};
#[doc(inline)]
pub use docx::merge::{
    DateOrder, DecimalMark, FieldKind, Inspection, MergeOptions, Mistake, Recipients, TemplateField,
};
use docx::merge::{NamePattern, XmlTemplate};

payload! {
    /// Fills a template, given as for [`Open`], with no session.
    pub struct Merge with [file images rendering pdf delivery] {
        /// One record as an object, or an array of them for one combined file.
        #[serde(default)]
        #[schemars(extend("anyOf" = [{"type": "object"}, {"type": "array", "items": {"type": "object"}}]))]
        pub data: Value,
        #[serde(flatten)]
        pub options: MergeOptions,
        /// Return a ZIP file with a file for each record, named by its index.
        #[serde(default, skip_serializing_if = "is_default")]
        pub split: bool,
        #[serde(default)]
        pub format: Format,
        /// A file to embed in each record's PDF, such as `hours/{{ id }}.csv`.
        #[serde(default, skip_serializing_if = "is_default")]
        pub attach_each: Option<String>,
    }
}

payload! {
    /// Lists the fields and mistakes of a template, given as for [`Open`].
    pub struct Inspect with [file] {}
}

/// How a batch of merges reads its data file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DataSource {
    /// The file's name. Without a known ending, its content tells its kind.
    pub name: String,
    /// The sheet of a workbook. By default, the one with the template's fields.
    #[serde(skip_serializing_if = "is_default")]
    pub sheet: Option<String>,
    /// Of data that is not UTF-8, such as `windows-1252`.
    #[serde(skip_serializing_if = "is_default")]
    pub encoding: Option<Encoding>,
    /// Make one record of the rows that share this column's value, with the list `rows`.
    #[serde(skip_serializing_if = "is_default")]
    pub group_by: Option<String>,
}

/// A record that a merge left out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RecordFailure {
    /// In `data`, from 0.
    pub index: usize,
    pub error: Error,
}

impl Merge {
    /// Takes the template that `open` describes.
    #[must_use]
    pub(crate) fn with_template(mut self, open: &Open) -> Self {
        copy_fields!(open => self, [file]);
        self.images.extend(open.images.clone());
        self
    }

    /// Takes the options of `export`, and refuses any that a merge lacks.
    pub(crate) fn with_export(mut self, export: &Export) -> Result<Self, Error> {
        self.format = export.format;
        self.attachments.clone_from(&export.attachments);
        let (values, own) = (export.values(), Self::specs());
        let is_foreign = |name: &&String| !own.iter().any(|spec| spec.name == **name);
        if let Some(name) = values.keys().find(is_foreign) {
            let error = Code::InvalidRequest.error("it is no option of a merge");
            return Err(error.in_field(format_args!("export.{name}")));
        }
        self.with_values(values)
    }

    /// Checks that the options go together for this many records, in a file each or in one file.
    pub(crate) fn check(&self, records: usize, is_split: bool) -> Result<(), Error> {
        let refuse = |field, mistake, hint| {
            Err(Code::InvalidRequest
                .error(mistake)
                .in_field(field)
                .with_hint(hint))
        };
        let apart = "make a file for each record";
        if records > 1 && self.factur_x.is_some() && !is_split {
            return refuse("factur_x", "an invoice's XML belongs to one record", apart);
        }
        if records > 1 && self.factur_x.is_some() && self.invoice_template()?.is_none() {
            let hint = "put tags in it, such as {{ invoice_no }}";
            return refuse("factur_x", "an invoice's XML belongs to one record", hint);
        }
        let mut export = self.export();
        if self.attach_each.is_some() {
            if !self.format.is_pdf() {
                return refuse("attach_each", "it is only for PDF", "ask for that format");
            }
            if records > 1 && !is_split {
                return refuse(
                    "attach_each",
                    "each attachment belongs to one record",
                    apart,
                );
            }
            export.attachments.push(Attachment::default());
        }
        export.check()
    }

    pub(crate) fn attachment_pattern(&self) -> Result<Option<NamePattern>, Error> {
        let compile =
            |pattern: &String| NamePattern::new(pattern, "the attachment's name", self.options);
        let compiled = self.attach_each.as_ref().map(compile).transpose();
        compiled.map_err(|error| Code::InvalidRequest.error(error).in_field("attach_each"))
    }

    /// The template in `factur_x`, if that has tags.
    pub(crate) fn invoice_template(&self) -> Result<Option<XmlTemplate>, Error> {
        let compiled = XmlTemplate::new(self.factur_x.as_deref().unwrap_or_default(), self.options);
        compiled.map_err(|error| Code::InvalidRequest.error(error).in_field("factur_x"))
    }

    pub fn template(&self) -> Inspect {
        let mut template = Inspect::default();
        copy_fields!(self => template, [file]);
        template
    }

    /// How each merged document is written.
    pub fn export(&self) -> Export {
        let mut export = Export {
            format: self.format,
            markup: self.options.markup.then_some(true),
            ..Export::default()
        };
        copy_fields!(self => export, [rendering pdf]);
        export
    }
}

impl From<Inspect> for Open {
    fn from(template: Inspect) -> Self {
        let mut open = Self::default();
        copy_fields!(template => open, [file]);
        open
    }
}

impl From<Open> for Inspect {
    fn from(open: Open) -> Self {
        let mut template = Self::default();
        copy_fields!(open => template, [file]);
        template
    }
}
