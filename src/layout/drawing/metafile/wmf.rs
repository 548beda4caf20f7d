//! The records of a Windows metafile of the older kind ([MS-WMF] 2.3).

use std::collections::BTreeSet;
use std::rc::Rc;

use docx::wml::color::Rgb;
use kurbo::{PathEl, Point, Rect, Shape as _};

use super::bitmap::{Bitmap, Blend};
use super::device::{Device, Ends};
use super::objects::{Brush, Object};
use super::records::wmf::*;
use super::text::{Font, Text, encoding};
use super::{Reader, Unknown};
use crate::drawing::shape::fitting;

/// This number begins a file that has a frame before its header.
const PLACEABLE: u32 = 0x9ac6_cdd7;
const END_OF_FILE: u16 = 0;

pub fn is_wmf(file: &[u8]) -> bool {
    matches!(Reader(file).u32(), PLACEABLE | 0x0009_0001 | 0x0009_0002)
}

pub fn play(file: &[u8], device: &mut Device) -> Result<(), Unknown> {
    // The window is the picture's frame, wherever the file puts it.
    let unit = Rect::new(0.0, 0.0, 1.0, 1.0);
    device.to_points = fitting(unit, device.output.view.whole);
    device.state.map_mode = 8;
    let mut reader = Reader(file);
    if Reader(file).u32() == PLACEABLE {
        let (from, to) = (reader.skip(6).short_point(), reader.short_point());
        (device.state.window_origin, device.state.window_extent) = (from, (to - from).to_point());
        reader.skip(8);
    }

    let size_of = |rest: &[u8]| {
        let is_last = Reader::at(rest, 4).u16() == END_OF_FILE;
        (!is_last).then(|| Reader(rest).size().saturating_mul(2))
    };
    let (objects, free) = &mut Default::default();
    device.play_records(reader.skip(18).0, 6, size_of, |device, record| {
        Player {
            device,
            objects,
            free,
        }
        .record(Reader::at(record, 4).u16(), &mut Reader::at(record, 6))
    })
}

struct Player<'d, 'a> {
    device: &'d mut Device<'a>,
    objects: &'d mut Vec<Object>,
    /// The places of deleted objects. A new object takes the first.
    free: &'d mut BTreeSet<usize>,
}

/// Most records store their arguments in reverse order.
impl Reader<'_> {
    fn back_point(&mut self) -> Point {
        let y = self.short();
        Point::new(self.short(), y)
    }

    fn back_rect(&mut self) -> Rect {
        let (to, from) = (self.back_point(), self.back_point());
        Rect::new(from.x, from.y, to.x, to.y)
    }

    fn back_area(&mut self) -> Rect {
        let (size, from) = (self.back_point(), self.back_point());
        Rect::new(from.x, from.y, from.x + size.x, from.y + size.y)
    }
}

impl Player<'_, '_> {
    fn record(&mut self, kind: u16, reader: &mut Reader) -> Result<(), Unknown> {
        let device = &mut *self.device;
        let state = &mut device.state;
        match kind {
            SAVEDC => device.save(),
            RESTOREDC => device.restore(reader.short()),
            SETBKMODE => state.is_opaque = reader.u16() == 2,
            SETROP2 => state.mix = reader.u16().into(),
            SETPOLYFILLMODE => state.fills_by_winding = reader.u16() == 2,
            SETTEXTALIGN => state.text_alignment = reader.u16().into(),
            SETBKCOLOR => state.background = reader.color(),
            SETTEXTCOLOR => state.text_color = reader.color(),
            SETWINDOWORG => state.window_origin = reader.back_point(),
            SETWINDOWEXT => state.window_extent = reader.back_point(),
            OFFSETWINDOWORG => state.window_origin += reader.back_point().to_vec2(),
            SCALEWINDOWEXT => {
                state.window_extent.y /= reader.short() / reader.short();
                state.window_extent.x /= reader.short() / reader.short();
            }
            LINETO => device.continue_with([PathEl::LineTo(reader.back_point())])?,
            MOVETO => device.move_to(reader.back_point()),
            POLYGON | POLYLINE => {
                let count = reader.u16().into();
                device.polygons(vec![count], reader.points(count, true), kind == POLYGON)?;
            }
            POLYPOLYGON => {
                let count = reader.u16().into();
                let counts = Text::units(reader, count)
                    .into_iter()
                    .map(usize::from)
                    .collect();
                device.polygons(counts, reader.points(usize::MAX, true), true)?;
            }
            EXCLUDECLIPRECT => device.clip_rect(reader.back_rect(), 4)?,
            INTERSECTCLIPRECT => device.clip_rect(reader.back_rect(), 1)?,
            SELECTCLIPREGION => state.clip = state.outer_clip.clone(),
            ELLIPSE => device.ellipse(reader.back_rect())?,
            RECTANGLE => device.figure(reader.back_rect().to_path(0.1), true)?,
            SETPIXEL => {
                let color = reader.color();
                device.set_pixel(reader.back_point(), color)?;
            }
            ROUNDRECT => {
                let corner = reader.back_point();
                device.rounded(reader.back_rect(), corner)?;
            }
            ARC | PIE | CHORD => {
                let (to, from) = (reader.back_point(), reader.back_point());
                let ends = match kind {
                    ARC => Ends::Open,
                    PIE => Ends::Pie,
                    _ => Ends::Chord,
                };
                device.arc(reader.back_rect(), from, to, ends)?;
            }
            PATBLT => {
                let operation = reader.u32() >> 16 & 0xff;
                device.fill_area(reader.back_area(), operation)?;
            }
            DIBBITBLT | DIBSTRETCHBLT | STRETCHDIB => self.transfer(kind, reader)?,
            TEXTOUT | EXTTEXTOUT => self.text(kind, reader)?,
            SELECTOBJECT => {
                let object = self.objects.get(usize::from(reader.u16()));
                device.select(object.cloned().unwrap_or(Object::Other));
            }
            DELETEOBJECT => self.free.extend(
                Some(usize::from(reader.u16())).filter(|&place| place < self.objects.len()),
            ),
            CREATEPALETTE
            | DIBCREATEPATTERNBRUSH
            | CREATEPATTERNBRUSH
            | CREATEPENINDIRECT..=CREATEBRUSHINDIRECT
            | CREATEREGION => self.create(kind, reader),
            // Palettes, the viewport, printer escapes and hints on quality.
            0x0035 | 0x0037 | 0x0103 | 0x0105 | 0x0107 | 0x0108 | 0x0139 | 0x0149 | 0x020a
            | 0x020d | 0x020e | 0x0211 | 0x0231 | 0x0234 | 0x0412 | 0x0436 | 0x0626 => {}
            _ => return Err("a metafile with a rare kind of record"),
        }
        Ok(())
    }

    fn create(&mut self, kind: u16, reader: &mut Reader) {
        let object = match kind {
            DIBCREATEPATTERNBRUSH => self.device.pattern_brush(Bitmap::packed(reader.skip(4).0)),
            CREATEPATTERNBRUSH => Object::Brush(Some(Brush::Pattern(Rgb([128; 3]).into()))),
            CREATEPENINDIRECT => {
                Object::pen(reader.u16().into(), reader.short_point().x, reader.color())
            }
            CREATEBRUSHINDIRECT => {
                Object::brush(reader.u16().into(), reader.color(), reader.u16().into())
            }
            CREATEFONTINDIRECT => {
                let (height, escapement, weight) = (
                    reader.short(),
                    reader.skip(2).short(),
                    reader.skip(2).short(),
                );
                let flags: [u8; 8] = reader.array();
                let name = encoding(flags[3])
                    .decode_without_bom_handling(reader.take(32))
                    .0;
                Object::Font(Rc::new(Font::new(
                    height,
                    escapement,
                    weight,
                    flags,
                    name.into_owned(),
                )))
            }
            _ => Object::Other,
        };
        match self.free.pop_first() {
            Some(place) => self.objects[place] = object,
            None => self.objects.push(object),
        }
    }

    fn transfer(&mut self, kind: u16, reader: &mut Reader) -> Result<(), Unknown> {
        // The high byte of the kind is the length in words of a record that has no bitmap.
        let has_bitmap = reader.0.len() > usize::from(kind >> 8) * 2;
        let operation = reader.u32() >> 16 & 0xff;
        reader.skip(if kind == STRETCHDIB { 2 } else { 0 });
        let size = (kind != DIBBITBLT).then(|| reader.back_point());
        let mut from = reader.back_point();
        let area = reader.skip(if has_bitmap { 0 } else { 2 }).back_area();
        if !has_bitmap {
            return self.device.fill_area(area, operation);
        }
        let bitmap = Bitmap::packed(reader.0);
        let size = size.unwrap_or(Point::new(area.width(), area.height()));
        if kind == STRETCHDIB && bitmap.size().1 > 0.0 {
            from.y = bitmap.size().1 - from.y - size.y;
        }
        let source = Rect::new(from.x, from.y, from.x + size.x, from.y + size.y);
        self.device
            .bitmap(bitmap, source, area, Blend::Operation(operation))
    }

    fn text(&mut self, kind: u16, reader: &mut Reader) -> Result<(), Unknown> {
        let is_extended = kind == EXTTEXTOUT;
        let origin = is_extended.then(|| reader.back_point());
        let count = usize::from(reader.u16());
        let options = if is_extended { reader.u16().into() } else { 0 };
        let mut area = Rect::ZERO;
        if options & (Text::OPAQUE | Text::CLIPPED) != 0 {
            area = Rect::from_points(reader.short_point(), reader.short_point());
        }
        let characters = self.device.state.font.decode(reader.take(count));
        reader.skip(count % 2);
        let origin = origin.unwrap_or_else(|| reader.back_point());
        let has_advances = is_extended && reader.0.len() >= count * 2;
        let advances = (0..if has_advances { count } else { 0 })
            .map(|_| reader.short())
            .collect();
        self.device.text(Text {
            origin,
            options,
            area,
            characters,
            advances,
        })
    }
}
