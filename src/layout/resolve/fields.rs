//! Decides what each field shows: its stored result, or something that is worked out here.

use std::rc::Rc;

use docx::wml::fields::Instruction;
use docx::wml::fields::barcode::Barcode;
use docx::wml::symbols::form_value;
use docx::xml::{Element, Identity, Ns};

use super::Resolver;
use super::paragraph::Spans;
use crate::drawing;
use crate::model::{Content, Format, PageField, PageFieldKind};
use crate::page::Role;

/// A field whose result is being read. Only the result of a page field is held back.
pub struct OpenField {
    pending: Option<Pending>,
    is_in_contents: bool,
}

struct Pending {
    field: PageField,
    format: Rc<Format>,
    /// Whether the first text of the stored result, whose formatting it takes, is still to come.
    awaits_text: bool,
}

/// Shows a check box or the choice of a list, from its `w:ffData`. A box may have a size of its own.
pub(super) fn form_field(data: &Element, spans: &mut Spans) {
    if let Some(halves) = data.w("checkBox").and_then(|it| it.number_of("size")) {
        let mut properties = spans.format.properties.clone();
        properties.size = halves.clamp(2, 3168) as f32 / 2.0;
        properties.complex_size = properties.size;
        spans.format = Format::new(properties, spans.format.style);
    }
    spans.push_text(&form_value(data).unwrap_or_default());
}

impl<'a> Resolver<'a> {
    pub(super) fn begin_field(&mut self, start: &Element, code: &str, spans: &mut Spans) {
        let instruction = Instruction::parse(code);
        let is_locked = start.w_flag("fldLock") == Some(true);
        let argument = instruction.arguments.first().map_or("", String::as_str);
        let kind = match &*instruction.name {
            _ if is_locked => None,
            "PAGE" => Some(PageFieldKind::Page),
            "NUMPAGES" => Some(PageFieldKind::PageCount),
            "SECTION" => Some(PageFieldKind::Section),
            "SECTIONPAGES" => Some(PageFieldKind::SectionPageCount),
            "PAGEREF" if !instruction.has('p') => Some(PageFieldKind::PageOf(argument.into())),
            // In the body its result does not depend on the pages, and the stored one is right.
            "STYLEREF" if self.part != self.document.main => {
                self.style_named(argument).map(PageFieldKind::TextInStyle)
            }
            _ => None,
        };
        self.result_from_code(&instruction, spans);
        let is_in_contents = instruction.name == "TOC" || self.is_in_contents();
        let pending = kind.map(|kind| Pending {
            awaits_text: true,
            format: spans.format.clone(),
            field: PageField {
                kind,
                instruction,
                stored: String::new(),
            },
        });
        self.open_fields.push(OpenField {
            pending,
            is_in_contents,
        });
    }

    pub(super) fn is_in_contents(&self) -> bool {
        self.open_fields
            .last()
            .is_some_and(|field| field.is_in_contents)
    }

    /// Shows the fields of which a file holds no result.
    fn result_from_code(&mut self, instruction: &Instruction, spans: &mut Spans) {
        match &*instruction.name {
            "SYMBOL" => {
                let code =
                    instruction
                        .arguments
                        .first()
                        .and_then(|code| match code.strip_prefix("0x") {
                            Some(digits) => u32::from_str_radix(digits, 16).ok(),
                            None => code.parse().ok(),
                        });
                let text = String::from_iter(code.and_then(char::from_u32));
                match instruction.value('f') {
                    Some(family) => spans.push_in_font(&text, family),
                    None => spans.push_text(&text),
                }
            }
            "MACROBUTTON" | "GOTOBUTTON" => {
                spans.push_text(&instruction.arguments.get(1..).unwrap_or_default().join(" "));
            }
            // A label that a merge had no record for has a code of nothing.
            "DISPLAYBARCODE" if instruction.argument().is_none_or(str::is_empty) => {}
            "DISPLAYBARCODE" => match Barcode::of(instruction) {
                Ok(code) => {
                    let node = self.node(Some(spans.node), Role::Figure(code.description()));
                    let graphic = drawing::barcode(&code, &spans.format.properties, node);
                    spans.push(Content::Inline(Box::new(graphic)));
                }
                Err(cause) => self.unknown(format!("a barcode field: {cause}")),
            },
            name @ ("EQ" | "LISTNUM" | "AUTONUM" | "AUTONUMLGL" | "AUTONUMOUT") => {
                self.unknown(format!(
                    "the field {name}, of which the file holds no result"
                ));
            }
            _ => {}
        }
    }

    /// Finds the style that a `STYLEREF` field names. A number stands for the heading of that level
    /// (ECMA-376 17.16.5.59).
    fn style_named(&self, name: &str) -> Option<Identity> {
        let name = match name.parse::<u8>() {
            Ok(level) => format!("heading {level}"),
            Err(_) => name.to_lowercase(),
        };
        let root = self.document.related_root("styles").ok()??;
        let is_named = |style: &&Element| {
            let names = [
                style.value_of("name"),
                style.value_of("aliases"),
                style.w_attribute("styleId"),
            ];
            names
                .iter()
                .flatten()
                .any(|own| own.to_lowercase().split(',').any(|own| own == name))
        };
        root.children_named(Ns::W, "style")
            .find(is_named)
            .map(Element::identity)
    }

    /// Takes the text if it is part of a page field's stored result, and returns whether it did.
    pub(super) fn take_as_stored_result(&mut self, text: &str, spans: &Spans) -> bool {
        let Some(pending) = self
            .open_fields
            .last_mut()
            .and_then(|it| it.pending.as_mut())
        else {
            return false;
        };
        if std::mem::take(&mut pending.awaits_text) {
            pending.format = spans.format.clone();
        }
        pending.field.stored.push_str(text);
        true
    }

    pub(super) fn end_field(&mut self, spans: &mut Spans) {
        if let Some(pending) = self.open_fields.pop().and_then(|it| it.pending) {
            spans.format = pending.format;
            self.push_page_field(Rc::new(pending.field), spans);
        }
    }

    pub(super) fn page_number(&mut self, spans: &mut Spans) {
        self.push_page_field(PageField::bare(PageFieldKind::Page), spans);
    }

    pub(super) fn push_page_field(&mut self, field: Rc<PageField>, spans: &mut Spans) {
        self.page_fields += 1;
        spans.push(Content::Field(field));
    }
}
