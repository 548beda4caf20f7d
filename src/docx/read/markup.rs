//! Tracked changes and comments within text, in the notation of CriticMarkup.

use super::Reader;
use crate::Error;
use crate::story::{Paragraph, Piece, PieceKind};
use crate::wml::revisions::Effect;
use crate::xml::Element;

/// Describes a tracked change in words such as `change 3 by Ann`.
pub fn describe(revision: &Element) -> String {
    let attribute = |name| revision.w_attribute(name).unwrap_or_default();
    let what = match Effect::of(revision).unwrap_or(Effect::Format) {
        Effect::Format => "format change",
        Effect::Insert | Effect::Delete => "change",
    };
    format!("{what} {} by {}", attribute("id"), attribute("author"))
}

/// Runs of pieces that have the same markup. The mark of a comment stands alone.
pub fn stretches<'b, 'a>(paragraph: &'b Paragraph<'a>) -> impl Iterator<Item = &'b [Piece<'a>]> {
    let markup = |piece: &Piece| {
        let is_mark = matches!(piece.kind, PieceKind::Comment(_));
        (!is_mark).then(|| {
            (
                piece.revision.map(Element::identity),
                piece.comment.is_some(),
            )
        })
    };
    (paragraph.pieces).chunk_by(move |left, right| markup(left) == markup(right))
}

impl Reader<'_> {
    /// What goes before and after the stretch that `first` begins.
    pub fn brackets(
        &mut self,
        first: &Piece,
        escape: fn(&str) -> String,
    ) -> Result<(String, String), Error> {
        let (mut before, mut after) = (String::new(), String::new());
        if matches!(first.kind, PieceKind::Comment(_)) {
            return Ok((before, after));
        }
        if let Some(revision) = first.revision {
            let sign = match Effect::of(revision).unwrap_or(Effect::Format) {
                Effect::Insert => "++",
                Effect::Delete => "--",
                Effect::Format => "==",
            };
            before = format!("{{{sign}");
            after = format!("{sign}}}{}", self.aside(&describe(revision), escape)?);
        }
        if first.comment.is_some() {
            before.insert_str(0, "{==");
            after.push_str("==}");
        }
        Ok((before, after))
    }

    /// The text that shows a comment where its mark stands.
    pub fn remark(&mut self, id: i64, escape: fn(&str) -> String) -> Result<String, Error> {
        match self.comments.get(id) {
            Some(comment) => self.aside(&comment.describe(), escape),
            None => Ok(String::new()),
        }
    }

    fn aside(&mut self, text: &str, escape: fn(&str) -> String) -> Result<String, Error> {
        self.spend(text.len())?;
        Ok(format!(
            "{{>>{}<<}}",
            escape(&text.replace(char::is_control, " "))
        ))
    }
}
