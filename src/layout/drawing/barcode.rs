//! Draws a barcode field as one path, so that it is sharp at any resolution.

use std::f64::consts::FRAC_PI_2;

use docx::wml::fields::barcode::Barcode;
use docx::wml::properties::RunProperties;
use kurbo::{Affine, BezPath, Rect, Shape as _};

use super::Graphic;
use super::layers::{Layer, Layers, Lettering, Level, Setting, page_size, push_path};
use crate::page::NodeId;

/// The height of the line of text under the bars, for each point of its size.
const LINE_HEIGHT: f64 = 1.25;

/// Draws a barcode. Any text under it is set in `font`.
pub fn barcode(code: &Barcode, font: &RunProperties, node: NodeId) -> Graphic {
    let (width, height) = (f64::from(code.width), f64::from(code.height));
    let text_size = if code.shows_text { font.size } else { 0.0 };
    let bounds = Rect::new(0.0, 0.0, width, height + LINE_HEIGHT * f64::from(text_size));

    let mut dark = BezPath::new();
    for (row, modules) in code.rows().enumerate() {
        let (top, mut left) = (row as f64, 0.0);
        for stretch in modules.chunk_by(|one, next| one == next) {
            let right = left + stretch.len() as f64;
            if stretch[0] {
                dark.extend(Rect::new(left, top, right, top + 1.0).path_elements(0.0));
            }
            left = right;
        }
    }
    let (columns, rows) = (code.columns as f64, code.rows().len() as f64);
    dark.apply_affine(Affine::scale_non_uniform(width / columns, height / rows));

    let mut upright = Layers::default();
    for (path, color) in [(bounds.to_path(0.0), code.ground), (dark, code.ink)] {
        push_path(&mut upright.art, path, Some(color.into()), true, None);
    }
    if code.shows_text {
        let scale = Affine::scale((text_size / Lettering::EM).into());
        let place = Affine::translate((width / 2.0, height)) * scale;
        let centred = Setting::Text {
            advances: Vec::new(),
            share_before: 0.5,
            level: Level::Top,
        };
        let line = Lettering::new(code.text.clone(), font.clone(), place, centred);
        upright.push(Layer::Lettering(Box::new(line)));
    }

    let turn = Affine::rotate(FRAC_PI_2 * f64::from(code.quarter_turns));
    let turned = turn.transform_rect_bbox(bounds);
    let mut layers = Layers::default();
    let place = turn.then_translate(-turned.origin().to_vec2());
    layers.push_group(upright.into_group(), place, None);
    Graphic {
        size: page_size(turned.size()),
        effects: [0.0; 4],
        depth: 0.0,
        share_of_line: None,
        layers: layers.finish(),
        fitted: None,
        node,
    }
}
