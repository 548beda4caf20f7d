//! The bitmap that goes beside an SVG picture: the one page of a document that holds nothing else.

use serde_json::json;

use crate::protocol::Renderer;
use crate::render::{Options, Renderers};
use docx::{Document, EditContext, Error, Op};

/// The page's longer side, in points.
const SIDE: f64 = 720.0;
const DPI: u16 = 160;
/// The least that a page may have. A thinner picture is stretched, and shown at its own size again.
const SHORTEST_SIDE: f64 = 36.0;

pub fn draw(
    svg: &[u8],
    size: (i64, i64),
    renderers: &mut Renderers,
) -> Result<Option<Vec<u8>>, Error> {
    let scale = SIDE / size.0.max(size.1) as f64;
    let [width, height] =
        [size.0, size.1].map(|side| (side as f64 * scale).round().max(SHORTEST_SIDE));
    let context = EditContext {
        images: &[("svg".to_owned(), svg.to_vec())].into(),
        draw_svg: &|_, _| Ok(None),
        ..EditContext::default()
    };
    let markdown = format!("![](svg){{width={width} height={height}}}");
    let mut document = Document::from_reference(None, &markdown, &context)?;
    let fit = json!([
        {"op": "page", "size": format!("{width} x {height}"), "margins": 0},
        {"op": "format", "story": "body", "format": {"line_spacing": 1, "space_after": 0, "size": 1}},
    ]);
    let fit: Vec<Op> = serde_json::from_value(fit).expect("the operations are valid");
    document.edit(&fit, &context)?;
    let options = Options {
        renderer: Some(Renderer::Builtin),
        ..Options::default()
    };
    let png = (renderers.draw(&document, options)).and_then(|pages| pages.png(1, DPI));
    let refusal = |error| Error::unsupported(format!("{error}")).with_hint("convert it to PNG");
    png.map(Some).map_err(refusal)
}
