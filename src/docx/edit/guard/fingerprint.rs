//! Writes out the content that may not change, in a form that is the same however its runs are split.

use std::collections::{HashMap, HashSet};

use crate::wml::controls::Control;
use crate::wml::controls::fill::is_mark;
use crate::wml::fields::{FieldPart, Nesting};
use crate::wml::names::is_ignorable;
use crate::wml::notes::NoteKind;
use crate::wml::protection::{Protection, is_open_section, permits_everyone};
use crate::wml::revisions::is_wrapper;
use crate::xml::{Element, Ns};
use crate::{Document, Error, Story};

#[derive(Default)]
struct Fingerprint<'a> {
    /// The document's protection. There is none when the content is that of a locked control.
    protection: Option<Protection>,
    text: String,
    /// The formatting and the wrappers of this point, and of what was written last.
    format: String,
    written_format: String,
    section_start: usize,
    /// The ids of the permitted ranges around this point.
    ranges: HashSet<String>,
    /// Whether each open field is one that a form is filled in by.
    fields: Nesting<bool>,
    /// A note counts as part of the place that marks it.
    notes: HashMap<(Story, i64), &'a Element>,
}

/// The content of a control, without its bookmarks, its comments and the controls within it.
pub fn of_control(control: Control) -> String {
    let mut fingerprint = Fingerprint::default();
    if let Some(content) = control.content() {
        fingerprint.children(content);
    }
    fingerprint.text
}

/// The fingerprint of all that `protection` does not leave open in the stories.
pub fn of_document(document: &Document, protection: Protection) -> Result<String, Error> {
    let mut fingerprint = Fingerprint {
        protection: Some(protection),
        ..Fingerprint::default()
    };
    let mut roots = Vec::new();
    for (story, part) in document.story_parts()? {
        let root = document.package.root(part)?;
        if matches!(story, Story::Footnote | Story::Endnote) {
            let notes = root.children().iter();
            let notes = notes.filter_map(|note| Some(((story, note.w_number("id")?), note)));
            fingerprint.notes.extend(notes);
        } else {
            roots.push(root);
        }
    }
    for root in roots {
        fingerprint.children(root);
        fingerprint.ranges.clear();
    }
    Ok(fingerprint.text)
}

impl Fingerprint<'_> {
    fn is_form(&self) -> bool {
        self.protection == Some(Protection::Forms)
    }

    fn is_open(&self) -> bool {
        let field = self.fields.open().last();
        !self.ranges.is_empty() || field.is_some_and(|field| field.data && field.is_separated)
    }

    fn write(&mut self, text: &str) {
        if self.is_open() || text.is_empty() {
            return;
        }
        if self.format != self.written_format {
            self.text.extend(["\0", &self.format, "\0"]);
            self.written_format.clone_from(&self.format);
        }
        self.text.push_str(text);
    }

    fn children(&mut self, parent: &Element) {
        for child in parent.children() {
            self.element(child);
        }
    }

    fn element(&mut self, element: &Element) {
        match element.name() {
            (Ns::Compatibility, "Fallback") => {}
            (Ns::W, "pPr" | "sdtPr") => {}
            (Ns::W, name) if is_ignorable(name) => {}
            name if is_mark(name) && self.protection.is_none() => {}
            (Ns::W, "t" | "delText") => self.write(&element.text()),
            (Ns::W, "p") => self.paragraph(element),
            (Ns::W, "sectPr") => self.end_section(element),
            (Ns::W, "sdt") => self.control(Control(element)),
            (Ns::W, "permStart" | "permEnd") => self.range_end(element),
            (Ns::W, "fldChar" | "instrText") => self.field_part(element),
            (Ns::W, tag) if let Some(kind) = NoteKind::referred_to_by(tag) => {
                self.note(kind.story, element)
            }
            (Ns::W, "rPr") => {
                // A record of a change gets a new id when its run is split.
                for property in (element.children().iter()).filter(|it| it.local() != "rPrChange") {
                    self.format.push_str(&property.source());
                }
            }
            (Ns::W, name)
                if name == "r"
                    || (name == "hyperlink" || is_wrapper(name))
                        && !element.children().is_empty() =>
            {
                self.wrapper(element)
            }
            _ if element.children().is_empty() => self.write(&element.source()),
            (_, name) => {
                self.children(element);
                self.write(name);
            }
        }
    }

    fn wrapper(&mut self, element: &Element) {
        let outer = self.format.len();
        self.format.push_str(element.local());
        self.format.extend(element.attribute(Ns::R, "id"));
        self.format.extend(element.w_attribute("anchor"));
        self.children(element);
        self.format.truncate(outer);
    }

    /// A paragraph's formatting belongs to its mark, at its end.
    fn paragraph(&mut self, paragraph: &Element) {
        self.children(paragraph);
        self.write("\u{1}");
        if let Some(properties) = paragraph.w("pPr") {
            self.write(&properties.source());
            if let Some(section) = properties.w("sectPr") {
                self.end_section(section);
            }
        }
    }

    fn end_section(&mut self, section: &Element) {
        self.write(&section.source());
        if self.is_form() && is_open_section(section) {
            self.text.truncate(self.section_start);
            self.text.push('\u{2}');
        }
        self.section_start = self.text.len();
        self.written_format.clear();
    }

    fn control(&mut self, control: Control) {
        self.write("\u{3}");
        let is_open = self.protection.is_none() || self.is_form() && control.kind().takes_input();
        if !is_open {
            self.children(control.0);
        }
    }

    fn range_end(&mut self, mark: &Element) {
        let id = mark.w_attribute("id").unwrap_or_default().into_owned();
        let has_ranges = matches!(
            self.protection,
            Some(Protection::ReadOnly | Protection::Comments)
        );
        if mark.local() == "permEnd" {
            self.ranges.remove(&id);
        }
        self.write(&mark.source());
        if has_ranges && permits_everyone(mark) {
            self.ranges.insert(id);
        }
    }

    fn field_part(&mut self, element: &Element) {
        match FieldPart::of(element) {
            Some(FieldPart::Code) => {
                self.fields.push_code(&element.text());
                return self.write(&element.text());
            }
            Some(FieldPart::Begin) => self.fields.begin(false),
            Some(FieldPart::Separate) => {
                let is_form = self.is_form();
                if let Some(field) = self.fields.separate() {
                    field.data = is_form && field.instruction().name == "FORMTEXT";
                }
            }
            _ => drop(self.fields.end()),
        }
        self.write("\u{4}");
    }

    fn note(&mut self, story: Story, mark: &Element) {
        self.write(&mark.source());
        let id = mark.w_number("id").unwrap_or_default();
        if let Some(note) = self.notes.remove(&(story, id)) {
            self.children(note);
        }
    }
}
