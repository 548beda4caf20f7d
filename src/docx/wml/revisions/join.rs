//! Joins a paragraph whose mark has gone to the next (ECMA-376 17.13.5.15 and 17.13.5.20).

use super::is_revision;
use crate::wml::blocks::{needs_paragraph, prepend, take_halves};
use crate::wml::names::{is_ignorable, is_math_properties, is_properties, is_range_mark};
use crate::xml::{Ns, Xml, w};

/// What resolving its changes did to a paragraph that keeps its mark.
#[derive(Clone, Copy, Default)]
pub struct Rejected {
    /// Whether the paragraph had content, all of which was inserted.
    pub content: bool,
    /// Whether the paragraph has its former properties back.
    pub properties: bool,
}

/// The children of one element, as they are left once their changes are resolved.
#[derive(Default)]
pub struct Siblings {
    done: Vec<Xml>,
    /// Paragraphs whose mark has gone, and the ends of ranges between them.
    open: Vec<Xml>,
    /// The places in `done` where a block has gone.
    gaps: Vec<usize>,
}

impl Siblings {
    pub fn push(&mut self, node: Xml) {
        if self.open.is_empty() || !is_trace(&node) {
            self.close();
            self.done.push(node);
        } else {
            self.open.push(node);
        }
    }

    pub fn push_without_mark(&mut self, paragraph: Xml) {
        self.open.push(paragraph);
    }

    /// Adds a paragraph with the content of those before it that have lost their marks.
    pub fn push_paragraph(&mut self, mut last: Xml, rejected: Option<Rejected>) {
        let open = std::mem::take(&mut self.open);
        if let Some(rejected) = rejected
            && let Some(original) = original_among(&open, &last, rejected)
        {
            last = restore(original, last, rejected);
        }
        prepend(&mut last, open.into_iter().flat_map(contents).collect());
        self.done.push(last);
    }

    /// Leaves out a table, row, cell or wrapper, but for the ends of ranges that reach beyond it.
    pub fn remove(&mut self, node: Xml) {
        // The paragraphs on either side of a table now meet.
        if !node.is("tbl") {
            self.close();
        }
        let is_gap = self.open.is_empty() && matches!(node.tag(), "tbl" | "sdt");
        for half in take_halves(&mut vec![node]) {
            if is_range_mark(half.tag()) {
                self.push(half);
            }
        }
        self.gaps.extend(is_gap.then_some(self.done.len()));
    }

    /// Ends paragraphs that have no next one to join. The last stays if they hold anything.
    fn close(&mut self) {
        let Some(last) = self.open.iter().rposition(|node| node.is("p")) else {
            return;
        };
        let mut open = std::mem::take(&mut self.open);
        let after = open.split_off(last + 1);
        if open.iter().any(has_content) {
            let mut paragraph = open.remove(last);
            let earlier = open.into_iter().flat_map(contents);
            prepend(&mut paragraph, earlier.collect());
            self.done.push(paragraph);
        } else {
            let traces = open.into_iter().flat_map(contents);
            self.done
                .extend(traces.filter(|node| is_range_mark(node.tag())));
            self.gaps.push(self.done.len());
        }
        self.done.extend(after);
    }

    pub fn finish(mut self, container: &str) -> Vec<Xml> {
        self.close();
        if !matches!(container, "p" | "sdtContent" | "hyperlink" | "tbl" | "tr") {
            for gap in self.gaps.into_iter().rev() {
                if needs_paragraph(container, &self.done[..gap], &self.done[gap..]) {
                    self.done.insert(gap, w("p"));
                }
            }
        }
        self.done
    }
}

/// Text that is added after a paragraph can take that paragraph's mark, as it does when one presses
/// Enter in Word. Once the text is rejected, this finds the paragraph that the mark came from.
fn original_among<'a>(open: &'a [Xml], last: &Xml, rejected: Rejected) -> Option<&'a Xml> {
    if has_text(last) {
        return None;
    }
    let paragraphs = || open.iter().filter(|node| node.is("p"));
    let oldest = || {
        let oldest = paragraphs().min_by_key(|paragraph| paragraph.id)?;
        (rejected.content && oldest.id < last.id).then_some(oldest)
    };
    paragraphs().rfind(|node| has_text(node)).or_else(oldest)
}

/// Turns `last` into the paragraph `original`, whose block id it takes.
fn restore(original: &Xml, mut last: Xml, rejected: Rejected) -> Xml {
    let mut properties = last.remove("pPr");
    // The original may have been formatted since, which the record of former properties lacks.
    if rejected.content || rejected.properties {
        let own = std::mem::replace(&mut properties, original.w("pPr").cloned());
        if let Some(section) = own.as_ref().and_then(|own| own.w("sectPr")) {
            let properties = properties.get_or_insert_with(|| w("pPr"));
            properties.put(section.clone());
        }
        let mark = own.as_ref().and_then(|own| own.w("rPr"));
        let changes = mark.into_iter().flat_map(Xml::nodes);
        for change in changes.filter(|node| is_revision(node.tag())) {
            let properties = properties.get_or_insert_with(|| w("pPr"));
            properties.ensure("rPr").put(change.clone());
        }
    }
    let mut restored = original.shell();
    restored.id = original.id;
    restored.nodes_mut().extend(properties);
    restored.nodes_mut().append(last.nodes_mut());
    restored
}

/// What shows nothing, and may stand in a paragraph or between blocks.
fn is_trace(node: &Xml) -> bool {
    is_range_mark(node.tag()) || is_ignorable(node.tag())
}

fn is_content(node: &Xml) -> bool {
    match node.name() {
        (Ns::W, "sdtContent" | "r") => has_content(node),
        (Ns::Math, name) => !is_math_properties(name),
        _ => !is_trace(node) && !is_properties(node.tag()),
    }
}

pub fn has_content(node: &Xml) -> bool {
    node.nodes().iter().any(is_content)
}

/// Whether a paragraph has content besides the marks of comments.
pub fn has_text(paragraph: &Xml) -> bool {
    let is_text = |node: &Xml| is_content(node) && node.w("commentReference").is_none();
    paragraph.nodes().iter().any(is_text)
}

fn contents(mut node: Xml) -> Vec<Xml> {
    if !node.is("p") {
        return vec![node];
    }
    node.remove("pPr");
    std::mem::take(node.nodes_mut())
}
