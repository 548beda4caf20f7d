//! The operation `watermark`, and what keeps a watermark when its header is replaced.

use super::headers;
use crate::edit::op::Watermark;
use crate::edit::place::sections::{section_at, text_width};
use crate::edit::transaction::parts::NewRelationships;
use crate::edit::transaction::text_boxes::duplicate;
use crate::edit::transaction::{ROOT, Transaction};
use crate::wml::blocks::prepend;
use crate::wml::sections::Section;
use crate::wml::watermarks::{self, TEXT_NAME};
use crate::xml::{Dialect, Ns, Xml, check_characters, w};
use crate::{Error, ErrorKind, Story};

/// Word's limit on the text of a watermark.
const MAX_CHARACTERS: usize = 255;

/// Returns the number of headers that have gained or lost one.
pub fn set(transaction: &mut Transaction, op: &Watermark) -> Result<usize, Error> {
    transaction.refuse_tracked("a watermark")?;
    let text = op.text.as_deref().map(str::trim);
    let Some(text) = text.filter(|text| text.chars().count() <= MAX_CHARACTERS) else {
        let message = format!("give up to {MAX_CHARACTERS} characters, or none to remove it");
        return Err(Error::invalid_operation(message).in_field("text"));
    };
    check_characters(text).map_err(|error| error.in_field("text"))?;
    if !text.is_empty() {
        if transaction.document().dialect == Dialect::Strict {
            return Err(
                Error::unsupported("a Strict document cannot hold Word's watermark")
                    .with_hint("save it in Word as an ordinary .docx file"),
            );
        }
        headers::ensure_on_every_page(transaction)?;
    }
    let main = transaction.document().main.clone();
    let first = section_at(transaction, &[])?;
    let section = first.map(|path| transaction.element(&main, &path));
    let width = text_width(Section(section.transpose()?));
    let stories = transaction.document().story_parts()?.into_iter();
    let headers = stories.filter(|(story, _)| *story == Story::Header);
    let mut count = 0;
    for part in Vec::from_iter(headers.map(|(_, part)| part.to_owned())) {
        let new = (!text.is_empty()).then(|| draw(text, width, transaction.serial()));
        let had_one = !watermarks::runs(transaction.element(&part, ROOT)?).is_empty();
        count += usize::from(had_one || new.is_some());
        transaction.modify(&part, ROOT, |_, header| {
            remove(header);
            anchor(header.nodes_mut(), Vec::from_iter(new));
            Ok(())
        })?;
    }
    if count == 0 {
        return Err(Error::new(ErrorKind::NoMatch, "there is no watermark"));
    }
    Ok(count)
}

fn is_drawing(content: &Xml) -> bool {
    content.origin().is_some_and(watermarks::is_drawn_by)
}

/// Removes the watermarks below `parent`, with the runs that hold nothing else.
fn remove(parent: &mut Xml) {
    parent.nodes_mut().retain_mut(|child| {
        if !is_drawing(child) {
            return true;
        }
        if !child.is("r") {
            remove(child);
            return true;
        }
        child.nodes_mut().retain(|content| !is_drawing(content));
        !child.nodes().iter().all(|content| content.is("rPr"))
    });
}

/// Puts runs in the first of a header's own paragraphs.
pub fn anchor(blocks: &mut Vec<Xml>, runs: Vec<Xml>) {
    // A header may lie wholly in a content control, as those from Word's galleries do.
    fn first_paragraph(blocks: &mut [Xml]) -> Option<&mut Xml> {
        if let Some(at) = blocks.iter().position(|block| block.is("p")) {
            return Some(&mut blocks[at]);
        }
        let mut galleries = blocks.iter_mut().filter(|block| {
            (block.w("sdtPr")).is_some_and(|properties| properties.w("docPartObj").is_some())
        });
        galleries.find_map(|control| first_paragraph(control.w_mut("sdtContent")?.nodes_mut()))
    }
    match first_paragraph(blocks) {
        Some(paragraph) => prepend(paragraph, runs),
        None if runs.is_empty() => {}
        None => blocks.push(w("p").children(runs)),
    }
}

/// Copies of the watermarks of the header `from`, for the header `to`.
pub fn copy(transaction: &mut Transaction, from: &str, to: &str) -> Result<Vec<Xml>, Error> {
    let package = &transaction.document().package;
    let mut runs = Vec::from_iter(
        watermarks::runs(package.root(from)?)
            .into_iter()
            .map(Xml::from),
    );
    let (old, mut new) = (
        package.relations(from)?,
        NewRelationships::begin(transaction, to)?,
    );
    for run in &mut runs {
        run.nodes_mut()
            .retain(|content| content.is("rPr") || is_drawing(content));
        run.walk(&mut |node| {
            for name in ["id", "embed", "link"] {
                let picture = node.get_in(Ns::R, name).and_then(|id| old.get(&id));
                let part = picture.and_then(|picture| package.target(from, picture));
                node.assign_in(Ns::R, name, part.map(|part| new.part("image", part)));
            }
            true
        });
    }
    new.finish(transaction)?;
    duplicate(transaction, &mut runs, false);
    Ok(runs)
}

/// Grey words across the page, of the size that Word gives them. `width` is that of the text.
fn draw(text: &str, width: i64, serial: i64) -> Xml {
    let v = |name| Xml::new(Ns::Vml, name);
    let all = |element: Xml, attributes: &[(&'static str, &str)]| {
        (attributes.iter()).fold(element, |element, (name, value)| element.set(name, value))
    };
    // Turned by 45 degrees, it spans the text's width. A letter is a third as wide as it is tall.
    let both = width as f64 / 20.0 * std::f64::consts::SQRT_2;
    let height = both / (1.0 + text.chars().count() as f64 / 3.0);
    let style = format!(
        "position:absolute;margin-left:0;margin-top:0;width:{:.1}pt;height:{height:.1}pt;\
        rotation:315;z-index:-251657216;mso-position-horizontal:center;\
        mso-position-horizontal-relative:margin;mso-position-vertical:center;\
        mso-position-vertical-relative:margin",
        both - height
    );
    // The kind of shape that is plain WordArt: its text stretches between two level lines.
    let outline = [
        ("id", "_x0000_t136"),
        ("coordsize", "21600,21600"),
        ("adj", "10800"),
        ("path", "m@7,l@8,m@5,21600l@6,21600e"),
    ];
    let formulas = "sum #0 0 10800,prod #0 2 1,sum 21600 0 @1,sum 0 0 @2,sum 21600 0 @3,\
        if @0 @3 0,if @0 21600 @1,if @0 0 @2,if @0 @4 21600";
    let kind = all(v("shapetype"), &outline)
        .attribute(Ns::VmlOffice, "spt", 136)
        .child(v("formulas").children(formulas.split(',').map(|it| v("f").set("eqn", it))))
        .child(v("path").set("textpathok", "t"))
        .child(all(v("textpath"), &[("on", "t"), ("fitshape", "t")]));
    let name = format!("{TEXT_NAME}{serial}");
    let look = [
        ("id", &*name),
        ("type", "#_x0000_t136"),
        ("style", &style),
        ("fillcolor", "silver"),
        ("stroked", "f"),
    ];
    let words = [
        ("style", "font-family:\"Calibri\";font-size:1pt"),
        ("string", text),
    ];
    let wrap = [("anchorx", "margin"), ("anchory", "margin")];
    let shape = all(v("shape"), &look)
        .attribute(Ns::VmlOffice, "allowincell", "f")
        .child(v("fill").set("opacity", ".5"))
        .child(all(v("textpath"), &words))
        .child(all(Xml::new(Ns::VmlWord, "wrap"), &wrap));
    w("r").child(w("pict").children([kind, shape]))
}
