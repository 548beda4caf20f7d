//! A copy that has a picture for each barcode field, for a program that cannot draw those.

use std::collections::{BTreeMap, HashMap};

use crate::edit::content::markdown::Image;
use crate::edit::content::pictures;
use crate::edit::transaction::ROOT;
use crate::edit::transaction::parts::NewRelationships;
use crate::wml::fields::barcode::Barcode;
use crate::wml::fields::survey::Survey;
use crate::wml::runs::run_content;
use crate::xml::{Xml, w};
use crate::{Document, Error};

impl Document {
    /// The picture follows its field, and any text that belongs under the bars follows the picture.
    pub fn with_barcode_pictures(&self) -> Result<Document, Error> {
        let survey = Survey::of(self)?;
        // The barcodes are kept by part, and then by the element that ends the field.
        let mut parts = BTreeMap::<_, HashMap<_, _>>::new();
        for field in &survey.fields {
            let instruction = &field.instruction;
            let is_drawn = instruction.name == "DISPLAYBARCODE"
                && instruction.argument().is_some_and(|text| !text.is_empty());
            if let Some(end) = field.end.filter(|_| is_drawn) {
                let code = Barcode::of(instruction).map_err(Error::unsupported)?;
                let codes = parts.entry(survey.holders[end.holder].part).or_default();
                codes.insert(end.element.identity(), code);
            }
        }
        self.edited_copy(|transaction| {
            for (part, codes) in parts {
                let mut relationships = NewRelationships::begin(transaction, part)?;
                let mut runs = HashMap::new();
                for (end, code) in codes {
                    let image = Image::from(&code);
                    let stored = pictures::store(transaction, &image.source, &mut relationships)?;
                    let stored = stored.expect("a data: URL holds its picture");
                    let drawing = pictures::drawing(transaction, &stored, &image, i64::MAX);
                    let text = run_content(if code.shows_text { &code.text } else { "" });
                    runs.insert(end, w("r").child(drawing).children(text));
                }
                relationships.finish(transaction)?;
                transaction.modify(part, ROOT, |_, root| {
                    root.walk(&mut |node| {
                        for child in std::mem::take(node.nodes_mut()) {
                            let marks = match child.tag() {
                                "r" => child.nodes(),
                                "fldSimple" => std::slice::from_ref(&child),
                                _ => &[],
                            };
                            let run = |mark: &Xml| runs.remove(&mark.origin()?.identity());
                            let added = Vec::from_iter(marks.iter().filter_map(run));
                            node.nodes_mut().push(child);
                            node.nodes_mut().extend(added);
                        }
                        true
                    });
                    Ok(())
                })?;
            }
            Ok(())
        })
    }
}
