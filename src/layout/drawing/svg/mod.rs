//! SVG pictures as vectors. `usvg` reduces a file to groups, paths and bitmaps.

mod fonts;
mod paint;

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use kurbo::{Affine, Rect, Shape as _};
use rustc_hash::FxHashMap;
use usvg::roxmltree::{self, Node, NodeId, ParsingOptions};
use usvg::{ImageHrefResolver, Options, Resolvers, Tree};

use super::canvas::{Canvas, MOST_WORK};
use super::layers::{Group, Layers};
use super::metafile::{Played, View};
use super::shape::fitting;
use crate::Error;
use fonts::Faces;
use paint::Painter;

/// How deeply elements, and references to them, may be nested.
const MOST_DEPTH: u32 = 64;
/// A point of a path takes about this many bytes in the file.
const BYTES_PER_WORK: usize = 8;

/// Why an SVG picture is not drawn.
enum Stop {
    /// The text completes the words "cannot draw".
    Unknown(&'static str),
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

const DAMAGED: Stop = Stop::Unknown("a damaged SVG picture");
const TOO_INTRICATE: Stop = Stop::Unknown("an SVG picture that is too intricate");

pub fn is_svg(file: &[u8]) -> bool {
    let text = file.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(file);
    text.trim_ascii_start().starts_with(b"<") && memchr::memmem::find(text, b"<svg").is_some()
}

/// Measures a file as it is once each reference is replaced with a copy, as `usvg` will do.
struct Expansion<'d> {
    by_id: FxHashMap<&'d str, Node<'d, 'd>>,
    known: FxHashMap<NodeId, usize>,
}

impl<'d> Expansion<'d> {
    fn bytes(&mut self, node: Node<'d, 'd>, depth: u32) -> Option<usize> {
        if let Some(known) = self.known.get(&node.id()) {
            return Some(*known);
        }
        let depth = Some(depth + 1).filter(|depth| *depth <= MOST_DEPTH)?;
        let mut bytes = BYTES_PER_WORK + node.text().filter(|_| node.is_text()).map_or(0, str::len);
        let mut used = None;
        for attribute in node.attributes() {
            bytes += attribute.value().len();
            if attribute.name() == "href" && node.has_tag_name("use") {
                used = self
                    .by_id
                    .get(attribute.value().trim().trim_start_matches('#'))
                    .copied();
            }
        }
        for inner in node.children().chain(used) {
            bytes = bytes.saturating_add(self.bytes(inner, depth)?);
        }
        self.known.insert(node.id(), bytes);
        Some(bytes)
    }
}

fn work_of(xml: &roxmltree::Document) -> Option<usize> {
    let ids = xml
        .descendants()
        .filter_map(|node| Some((node.attribute("id")?, node)));
    let mut expansion = Expansion {
        by_id: ids.collect(),
        known: FxHashMap::default(),
    };
    Some(expansion.bytes(xml.root(), 0)? / BYTES_PER_WORK).filter(|work| *work < MOST_WORK / 2)
}

impl Canvas<'_, '_> {
    /// Draws an SVG picture. Its work is not spent here, since each use of the result spends it.
    pub(super) fn play_svg(&mut self, file: &[u8], view: View) -> Result<Played, Error> {
        let mut work = file.len() / 64;
        let group = match self.svg_group(file, view, &mut work) {
            Ok(group) => Ok(group),
            Err(Stop::Unknown(what)) => Err(what),
            Err(Stop::Failed(error)) => return Err(error),
        };
        let skipped = None;
        Ok(Played {
            group,
            skipped,
            work,
        })
    }

    fn svg_group(&mut self, file: &[u8], view: View, work: &mut usize) -> Result<Rc<Group>, Stop> {
        let options = ParsingOptions {
            allow_dtd: true,
            ..Default::default()
        };
        let text = str::from_utf8(file).map_err(|_| DAMAGED)?;
        let xml = roxmltree::Document::parse_with_options(text, options).map_err(|_| DAMAGED)?;
        *work += work_of(&xml).ok_or(TOO_INTRICATE)?;

        let faces = Faces::new(self.resolver.library);
        let has_other_file = AtomicBool::new(false);
        let note_other_file = || {
            has_other_file.store(true, Ordering::Relaxed);
            None
        };
        // By default `usvg` reads the files that a picture names, and parses one that it holds.
        let image_href = ImageHrefResolver {
            resolve_data: Box::new(|_, file: Arc<Vec<u8>>, _, _| {
                match image::guess_format(&file) {
                    Ok(image::ImageFormat::Png) => Some(usvg::ImageKind::PNG(file)),
                    Ok(image::ImageFormat::Jpeg) => Some(usvg::ImageKind::JPEG(file)),
                    _ => note_other_file(),
                }
            }),
            resolve_string: Box::new(|_, _, _| note_other_file()),
        };
        let resolvers = Resolvers {
            image_href,
            font: &faces,
        };
        let tree =
            Tree::from_xmltree(&xml, &Options::default(), &resolvers).map_err(|_| DAMAGED)?;
        drop(resolvers);
        if has_other_file.into_inner() {
            return Err(Stop::Unknown("an SVG picture that shows another file"));
        }
        if faces.lacks_glyph() {
            return Err(Stop::Unknown(
                "an SVG picture with a character that no font has",
            ));
        }

        let frame = Rect::new(
            0.0,
            0.0,
            tree.size().width().into(),
            tree.size().height().into(),
        );
        let (mut inner, mut outer) = (Layers::default(), Layers::default());
        let mut painter = Painter { canvas: self, view };
        painter.group(
            tree.root(),
            fitting(frame, view.whole),
            view.opacity,
            &mut inner,
        )?;
        outer.push_group(
            inner.into_group(),
            Affine::IDENTITY,
            Some(view.window.to_path(0.1)),
        );
        Ok(outer.into_group())
    }
}
