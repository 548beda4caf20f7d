//! Takes the marks and the code from fields, and leaves their results as plain content.

use crate::edit::revisions::track;
use crate::edit::transaction::Transaction;
use crate::edit::transaction::annotation_ids::renumber;
use crate::wml::fields::{FieldPart, Nesting};
use crate::wml::names::is_properties;
use crate::wml::revisions::is_removal;
use crate::wml::runs::{field_mark, field_start};
use crate::xml::Xml;

pub struct Unlinker<F> {
    /// Says whether to unlink a field. It is asked at the beginning of each field that has not been
    /// deleted, in order.
    is_chosen: F,
    fields: Nesting<bool>,
    /// The depth of the chosen field whose code this is.
    code_of: Option<usize>,
}

impl<F: FnMut(&Xml) -> bool> Unlinker<F> {
    pub fn new(is_chosen: F) -> Self {
        Self {
            is_chosen,
            fields: Nesting::default(),
            code_of: None,
        }
    }

    /// Call it for consecutive elements. What goes is a tracked deletion if the edit is tracked.
    pub fn within(&mut self, transaction: &mut Transaction, parent: &mut Xml) {
        for mut node in std::mem::take(parent.nodes_mut()) {
            let nodes = parent.nodes_mut();
            if node.is("r") {
                self.run(transaction, node, nodes);
            } else if is_properties(node.tag()) || is_removal(node.tag()) {
                nodes.push(node);
            } else if FieldPart::of_draft(&node) == Some(FieldPart::Simple)
                && (self.is_chosen)(&node)
            {
                self.within(transaction, &mut node);
                let start = field_start(&node.get("instr").unwrap_or_default());
                nodes.extend(track::deleted(transaction, start));
                nodes.append(node.nodes_mut());
                nodes.extend(track::deleted(transaction, vec![field_mark("end")]));
            } else {
                self.within(transaction, &mut node);
                nodes.push(node);
            }
        }
    }

    fn run(&mut self, transaction: &mut Transaction, mut run: Xml, out: &mut Vec<Xml>) {
        let mut content = Vec::new();
        for mut child in run.nodes_mut().extract_if(.., |child| !child.is("rPr")) {
            let goes = self.goes(&child);
            if FieldPart::of_draft(&child).is_none() {
                self.within(transaction, &mut child);
            }
            content.push((goes, child));
        }
        if content.iter().all(|(goes, _)| !goes) {
            run.nodes_mut()
                .extend(content.into_iter().map(|(_, child)| child));
            return out.push(run);
        }
        for stretch in content.chunk_by(|left, right| left.0 == right.0) {
            let mut piece = run.clone();
            renumber(transaction, &mut piece);
            piece
                .nodes_mut()
                .extend(stretch.iter().map(|(_, child)| child.clone()));
            if stretch[0].0 {
                out.extend(track::deleted(transaction, vec![piece]));
            } else {
                out.push(piece);
            }
        }
    }

    /// Follows a child of a run, and says whether it is a mark or the code of a chosen field.
    fn goes(&mut self, child: &Xml) -> bool {
        let (was_code, depth) = (self.code_of.is_some(), self.fields.open().len());
        let is_chosen = match FieldPart::of_draft(child) {
            Some(FieldPart::Begin) => {
                let is_chosen = (self.is_chosen)(child);
                self.fields.begin(is_chosen);
                self.code_of = self.code_of.or(is_chosen.then_some(depth + 1));
                return self.code_of.is_some();
            }
            Some(FieldPart::Separate) => self.fields.separate().is_some_and(|field| field.data),
            Some(FieldPart::End) => self.fields.end().is_some_and(|field| field.data),
            _ => return was_code,
        };
        self.code_of = self.code_of.filter(|own| *own != depth);
        is_chosen || was_code
    }
}
