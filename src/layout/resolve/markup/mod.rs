//! Formats tracked changes as Word prints them with all markup shown: in the colour of their author,
//! underlined or struck through, and with double lines if they are moves.

mod balloons;
mod formatting;

use std::borrow::Cow;
use std::rc::Rc;

use docx::View;
use docx::story::{self, Piece, PieceKind};
use docx::wml::color::Rgb;
use docx::wml::numbering::Numbering;
use docx::wml::properties::{Toggle, Underline, UnderlineStyle};
use docx::wml::revisions::{Effect, Revision, revision_among};
use docx::xml::Element;
use rustc_hash::FxHashMap;

use super::paragraph::Spans;
use super::{ParagraphFormat, Resolver};
use crate::Error;
use crate::drawing::Layer;
use crate::markup::{Balloon, Change, Reviewed, tint};
use crate::model::{Content, Format};
use crate::page::{Frame, Item, Point, Size};

/// Authors get these colours in the order in which they are met.
const COLORS: [Rgb; 8] = [
    Rgb([0xB5, 0x08, 0x2E]),
    Rgb([0x1F, 0x6F, 0xB5]),
    Rgb([0x37, 0x81, 0x33]),
    Rgb([0x63, 0x32, 0x77]),
    Rgb([0xC2, 0x5E, 0x00]),
    Rgb([0xC4, 0x2B, 0x80]),
    Rgb([0x00, 0x78, 0x8A]),
    Rgb([0x6B, 0x5B, 0x2E]),
];
const INSERTED_CELL: Rgb = Rgb([0xE1, 0xF2, 0xFA]);
const DELETED_CELL: Rgb = Rgb([0xFD, 0xE6, 0xE9]);

pub struct Markup<'a> {
    pub balloons: Vec<Balloon>,
    comments: balloons::Comments<'a>,
    authors: FxHashMap<Cow<'a, str>, Rgb>,
    /// The insertion or deletion of the row, cell or run that is being resolved.
    around: Option<Change>,
    /// The lists as they are counted with every change rejected.
    former_numbering: Numbering<'a>,
    /// The colour of the last change to a list. The numbers that it has shifted are shown in this
    /// colour.
    renumbering_color: Rgb,
    /// The colour and the description of the last change of formatting, which the next piece may
    /// continue.
    formatting: Option<(Rgb, String)>,
}

/// What a list item's label shows.
#[derive(Default)]
pub struct ShownLabel {
    /// The label that the item had before the changes.
    pub former: Option<(String, Change)>,
    pub printed: String,
    pub change: Option<Change>,
}

impl<'a> Markup<'a> {
    pub fn new(document: &'a docx::Document, numbering: Numbering<'a>) -> Result<Self, Error> {
        Ok(Self {
            balloons: Vec::new(),
            comments: balloons::Comments::of(document)?,
            authors: FxHashMap::default(),
            around: None,
            former_numbering: numbering,
            renumbering_color: COLORS[0],
            formatting: None,
        })
    }

    fn color_of(&mut self, signed: &'a Element) -> Rgb {
        let next = COLORS[self.authors.len() % COLORS.len()];
        let author = signed.w_attribute("author").unwrap_or_default();
        *self.authors.entry(author).or_insert(next)
    }

    /// The insertion or deletion that applies to something whose own revision is `own`.
    fn change(&mut self, own: Option<&'a Element>) -> Option<Change> {
        let around = self.around;
        let own = own.and_then(|element| {
            let kind = Revision::of(element).filter(|kind| kind.effect() != Effect::Format)?;
            let color = self.color_of(element);
            Some(Change { kind, color })
        });
        around.filter(|it| it.is_deletion()).or(own).or(around)
    }
}

impl Change {
    pub fn is_deletion(self) -> bool {
        self.kind.effect() == Effect::Delete
    }

    pub fn apply_to(self, format: &Format) -> Rc<Format> {
        let mut properties = format.properties.clone();
        let is_move = matches!(self.kind, Revision::MoveFrom | Revision::MoveTo);
        match self.kind.effect() {
            Effect::Insert => {
                properties.color = Some(self.color);
                properties.underline = Some(Underline {
                    style: if is_move {
                        UnderlineStyle::Double
                    } else {
                        UnderlineStyle::Single
                    },
                    heavy: false,
                    color: None,
                });
            }
            Effect::Delete => {
                (properties.color, properties.double_strike) = (Some(self.color), is_move);
                properties.toggles.set(Toggle::Strike, true);
            }
            Effect::Format => {}
        }
        Format::reviewed(properties, format.style, Some(self.into()))
    }
}

impl Spans {
    /// Adds a place that shows nothing, and that a change bar or a balloon refers to.
    fn push_place(&mut self, reviewed: Reviewed) {
        let place = Format::reviewed(self.format.properties.clone(), None, Some(reviewed));
        let format = std::mem::replace(&mut self.format, place);
        // No bookmark's name has a space.
        self.push(Content::Anchor("markup place".into()));
        self.format = format;
    }
}

impl<'a> Resolver<'a> {
    /// Gives the formatting of a piece of an equation the colour of the insertion or deletion at
    /// hand. The equation is underlined or struck through as a whole, so that is not done here.
    pub fn as_changed(&self, format: Rc<Format>) -> Rc<Format> {
        let Some(change) = self.markup.as_ref().and_then(|markup| markup.around) else {
            return format;
        };
        let mut properties = format.properties.clone();
        properties.color = Some(change.color);
        Format::reviewed(properties, format.style, Some(change.into()))
    }

    /// Resolves something within the insertion or deletion that `own` may record.
    pub(super) fn within_change<T>(
        &mut self,
        own: Option<&'a Element>,
        resolve: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.markup.as_mut().and_then(|markup| {
            let inner = markup.change(own);
            std::mem::replace(&mut markup.around, inner)
        });
        let resolved = resolve(self);
        self.set_change(outer);
        resolved
    }

    /// What records that a cell or its row was inserted or deleted, and the shading that says so.
    pub(super) fn cell_change(&self, cell: &story::Cell<'a>) -> Option<(&'a Element, Rgb)> {
        self.markup.as_ref()?;
        let own = revision_among(cell.properties).or(revision_among(cell.row_element.w("trPr")))?;
        let is_deleted = Effect::of(own) == Some(Effect::Delete);
        Some((
            own,
            if is_deleted {
                DELETED_CELL
            } else {
                INSERTED_CELL
            },
        ))
    }

    /// Resolves a piece of a document whose markup is shown.
    pub(super) fn marked_piece(
        &mut self,
        piece: &Piece<'a>,
        paragraph: &ParagraphFormat,
        spans: &mut Spans,
    ) -> Result<(), Error> {
        if let PieceKind::Comment(id) = piece.kind {
            return self.comment(id, spans);
        }
        if piece.is_seen() {
            self.note_formatting(piece.revision, piece.format, spans);
        }
        let first = spans.all.len();
        self.within_change(piece.revision, |this| this.piece(piece, paragraph, spans))?;
        for span in &mut spans.all[first..] {
            let change = span.format.reviewed.and_then(|it| it.change);
            if let (Content::Float(float), Some(change)) = (&mut span.content, change)
                && change.kind.effect() != Effect::Format
                // Such a box has nothing but text, which is marked as any other.
                && float.graphic.fitted.is_none()
            {
                let Size { width, height } = float.graphic.size;
                let y = if change.is_deletion() {
                    height / 2.0
                } else {
                    height
                };
                let rule = Item::Rectangle(Size::new(width, 1.5), change.color);
                let items = vec![(Point::new(0.0, y), rule)];
                (float.graphic.layers).push(Layer::Art(Frame { items }.into()));
            }
        }
        Ok(())
    }

    /// Adds to `format` what the changes and the comment on `piece` call for.
    pub(super) fn mark_format(&mut self, piece: &Piece<'a>, format: &mut Rc<Format>) {
        let Some(markup) = &mut self.markup else {
            return;
        };
        if let Some(comment) = piece
            .comment
            .and_then(|start| markup.comments.begun_by(start))
        {
            let mut properties = format.properties.clone();
            properties.shading = Some(tint(markup.color_of(comment)));
            // White text from a dark cell would vanish in it.
            properties.color = properties.color.filter(|color| color.is_dark());
            *format = Format::new(properties, format.style);
        }
        let reformatted = piece.revision.map(|own| Change {
            kind: Revision::Formatting,
            color: markup.color_of(own),
        });
        if let Some(change) = markup.around.or(reformatted) {
            *format = change.apply_to(format);
        }
    }

    /// Marks the end of a paragraph whose mark or formatting was changed.
    pub(super) fn mark_paragraph(&mut self, properties: Option<&'a Element>, spans: &mut Spans) {
        let Some(markup) = &mut self.markup else {
            return;
        };
        markup.formatting = None;
        if let Some(change) = markup.change(mark_change(properties)) {
            spans.push_place(change.into());
        } else {
            self.note_formatting(
                properties.and_then(|it| it.w("pPrChange")),
                properties,
                spans,
            );
            self.note_formatting(None, None, spans);
        }
    }

    /// Counts a list item both with the changes accepted and with them rejected. An item whose number
    /// differs shows both, as Word does: the former struck through, then the new one.
    pub(super) fn changed_label(&mut self, source: &story::Paragraph<'a>) -> Option<ShownLabel> {
        let (markup, styles) = (self.markup.as_mut()?, &self.cascade.styles);
        let own = markup.change(mark_change(source.properties));
        let mut marks =
            (source.properties.and_then(|it| it.w("rPr")).into_iter()).flat_map(Element::children);
        let is_inserted = marks.any(|mark| Effect::of(mark) == Some(Effect::Insert))
            || own.is_some_and(|change| !change.is_deletion());
        let reformatting = source.properties.and_then(|it| it.w("pPrChange"));
        let former = match reformatting {
            _ if is_inserted => None,
            Some(change) => markup.former_numbering.label(change.w("pPr"), styles),
            None => source.label(&mut markup.former_numbering, styles),
        };
        let new = match own {
            Some(change) if change.is_deletion() => None,
            _ => source.label(&mut self.numbering, styles),
        };
        let [former, new] =
            [former, new].map(|side| side.map(|label| label.printed).unwrap_or_default());
        let cause = own
            .map(|it| it.color)
            .or(reformatting.map(|it| markup.color_of(it)));
        let color = cause.unwrap_or(markup.renumbering_color);
        if former != new {
            markup.renumbering_color = color;
        }
        let change = |kind| Change { kind, color };
        let (former, printed, change) = match own {
            Some(own) if own.is_deletion() => (None, former, Some(own)),
            Some(own) => (None, new, Some(own)),
            None if former == new => (None, new, None),
            None => {
                let former = (!former.is_empty()).then(|| (former, change(Revision::Deletion)));
                (former, new, Some(change(Revision::Insertion)))
            }
        };
        Some(ShownLabel {
            former,
            printed,
            change,
        })
    }

    /// Calls `resolve` with each view of an equation. One that holds changes is shown twice: struck
    /// through as it was, then underlined as it is.
    pub(super) fn each_view(
        &mut self,
        equation: &'a Element,
        mut resolve: impl FnMut(&mut Self, View),
    ) {
        let Some(markup) = &mut self.markup else {
            return resolve(self, View::Final);
        };
        let is_change = |it: &&Element| Effect::of(it).is_some_and(|it| it != Effect::Format);
        let (around, inner) = (markup.around, equation.descendants().find(is_change));
        let Some(inner) = inner.filter(|_| around.is_none()) else {
            let is_deleted = around.is_some_and(Change::is_deletion);
            return resolve(
                self,
                if is_deleted {
                    View::Original
                } else {
                    View::Final
                },
            );
        };
        let color = markup.color_of(inner);
        for (view, kind) in [
            (View::Original, Revision::Deletion),
            (View::Final, Revision::Insertion),
        ] {
            self.set_change(Some(Change { kind, color }));
            resolve(self, view);
        }
        self.set_change(None);
    }

    fn set_change(&mut self, change: Option<Change>) {
        if let Some(markup) = &mut self.markup {
            markup.around = change;
        }
    }
}

fn mark_change(properties: Option<&Element>) -> Option<&Element> {
    revision_among(properties?.w("rPr"))
}
