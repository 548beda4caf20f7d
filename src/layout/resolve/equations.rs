//! Puts equations among the spans of their paragraph.

use docx::View;
use docx::story::linear_form;
use docx::wml::properties::Alignment;
use docx::xml::Element;

use super::paragraph::Spans;
use super::{ParagraphFormat, Resolver};
use crate::math::{Display, Equation, Reader, Term};
use crate::model::{Break, Content};
use crate::page::Role;

fn lines_of(terms: Vec<Term>) -> Vec<Vec<Term>> {
    let mut lines = vec![Vec::new()];
    for term in terms {
        match (term, lines.last_mut()) {
            (Term::Break, _) | (_, None) => lines.push(Vec::new()),
            (term, Some(line)) => line.push(term),
        }
    }
    lines
}

impl<'a> Resolver<'a> {
    /// Adds an equation. `is_alone` says that the paragraph has nothing else, which makes any
    /// equation a display.
    pub(super) fn equation(
        &mut self,
        (element, view): (&'a Element, View),
        paragraph: &ParagraphFormat,
        is_alone: bool,
        spans: &mut Spans,
    ) {
        self.weight += element.source_length();
        let (mut reader, mut terms) = (
            Reader::new(self, paragraph, spans.backdrop, view),
            Vec::new(),
        );
        reader.read(element, &mut terms);
        let justification = reader.justification(element);
        let (bookmarks, format) = (reader.bookmarks, reader.first_format);
        spans.format = format.unwrap_or_else(|| spans.format.clone());
        for name in bookmarks {
            spans.push(Content::Anchor(name.into()));
        }
        let is_large = is_alone || element.local() == "oMathPara";
        let display = is_large.then_some(Display {
            alignment: match justification.as_deref() {
                Some("left") => Alignment::Start,
                Some("right") => Alignment::End,
                _ => Alignment::Center,
            },
            is_group: matches!(justification.as_deref(), None | Some("centerGroup")),
        });
        let mut lines = lines_of(terms);
        lines.retain(|line| !line.is_empty() || !is_large);
        if lines.iter().all(Vec::is_empty) && lines.len() < 2 {
            return;
        }
        let role = Role::Formula(linear_form(element, view));
        let (node, backdrop) = (self.node(Some(spans.node), role), spans.backdrop);
        let equation = |lines, display| {
            Content::Equation(Box::new(Equation {
                lines,
                is_large,
                display,
                backdrop,
                node,
            }))
        };
        if !is_large || !lines.iter().flatten().any(Term::is_numbered) {
            return spans.push(equation(lines, display));
        }
        for (index, line) in lines.into_iter().enumerate() {
            if index > 0 {
                spans.push(Content::Break(Break::Line));
            }
            if !line.iter().any(Term::is_numbered) {
                spans.push(equation(vec![line], display));
                continue;
            }
            for (index, parts) in Term::numbered_rows(line).into_iter().enumerate() {
                if index > 0 {
                    spans.push(Content::Break(Break::Line));
                }
                let parts = parts.into_iter().zip([0.5, 1.0]);
                for (terms, share) in parts.filter(|(terms, _)| !terms.is_empty()) {
                    spans.push(Content::AlignmentTab {
                        share,
                        from_indents: true,
                        leader: None,
                    });
                    spans.push(equation(vec![terms], None));
                }
            }
        }
    }
}
