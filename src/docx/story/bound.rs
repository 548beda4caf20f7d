//! Shows a bound control's data in place of the text that it has stored, as Word does.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::walk::{Context, Walker};
use super::{PagePiece, PieceKind};
use crate::package::Remembered;
use crate::wml::controls::{self, Control, Data};
use crate::xml::{Dialect, Element, Identity, Ns, descend, parse_document, w};
use crate::{Document, Error};

/// What is shown in place of the children of some paragraphs and controls: a text, and the path from
/// the part's root to the control that formats it.
#[derive(Default)]
pub struct BoundTexts {
    by_parent: HashMap<Identity, (String, Vec<usize>)>,
    bytes: usize,
}

impl Remembered for BoundTexts {
    fn memory_bytes(&self) -> usize {
        self.bytes
    }
}

impl BoundTexts {
    fn of(document: &Document, part: &str) -> Result<Self, Error> {
        let (data, mut texts) = (Data::new(document), Self::default());
        for (path, control) in controls::all_in(document, part)? {
            let Some((shown, content)) = data.outdated(control).zip(control.content()) else {
                continue;
            };
            let mut paragraphs = content.descendants().filter(|it| it.is(Ns::W, "p"));
            texts.add(paragraphs.next().unwrap_or(content), shown.text, &path);
            for later in paragraphs {
                texts.add(later, String::new(), &path);
            }
        }
        Ok(texts)
    }

    fn add(&mut self, parent: &Element, text: String, control: &[usize]) {
        let entry = (text, control.to_vec());
        self.bytes += size_of_val(&entry) + entry.0.len() + size_of_val(control);
        self.by_parent.insert(parent.identity(), entry);
    }
}

/// A tab and a line break, which the layout takes as elements.
static BREAKS: LazyLock<Element> = LazyLock::new(|| {
    let run = w("r").children([w("tab"), w("br")]);
    let parsed = parse_document(run.to_part(Dialect::Transitional), usize::MAX);
    parsed.expect("it was just written").0.children()[0].clone()
});

impl<'a> Walker<'a> {
    /// Looks up the data of the part's controls. An edit has no need to, as it stores that first.
    pub(super) fn with_bound_data(
        mut self,
        document: &'a Document,
        part: &str,
    ) -> Result<Self, Error> {
        let package = &document.package;
        let texts = package.remember(part, || BoundTexts::of(document, part))?;
        if !texts.by_parent.is_empty() {
            self.bound = Some((package.root(part)?, texts));
        }
        Ok(self)
    }

    /// Shows the data that stands for the children of `parent` and returns true, if any does.
    pub(super) fn show_bound(&mut self, parent: &'a Element, context: &Context<'a>) -> bool {
        let shown = self.bound.as_ref().and_then(|(root, texts)| {
            let (text, control) = texts.by_parent.get(&parent.identity())?;
            Some((
                text.clone(),
                Control(descend(root, control)?).value_format(),
            ))
        });
        let Some((text, format)) = shown else {
            return false;
        };
        let context = self.in_run(format, context);
        let mut objects = Vec::new();
        if self.for_pages {
            objects.extend(
                parent
                    .descendants()
                    .filter(|it| it.is(Ns::W, "bookmarkStart")),
            );
        }
        for object in objects {
            self.push(
                PieceKind::Page(PagePiece::Object(object)),
                "".into(),
                &context,
            );
        }
        let breaks: &[char] = if self.for_pages { &['\t', '\n'] } else { &[] };
        for stretch in text.split_inclusive(breaks) {
            let words = stretch.trim_end_matches(breaks);
            self.push(PieceKind::Text(parent), words.to_owned().into(), &context);
            if words.len() < stretch.len() {
                let object = &BREAKS.children()[usize::from(stretch.ends_with('\n'))];
                self.push(
                    PieceKind::Page(PagePiece::Object(object)),
                    "".into(),
                    &context,
                );
            }
        }
        true
    }
}
