//! The records of an enhanced metafile ([MS-EMF] 2.3). Of an EMF+ file, its plain twin is played.

use std::rc::Rc;

use docx::wml::color::Rgb;
use kurbo::{Affine, BezPath, PathEl, Point, Rect, Shape as _, Vec2};
use rustc_hash::FxHashMap;

use super::bitmap::{Bitmap, Blend, SOURCE_COPY};
use super::device::{Device, Ends};
use super::objects::{Brush, Object};
use super::records::emf::*;
use super::text::{Font, Text};
use super::{ONLY_PLUS, Reader, Unknown};
use crate::drawing::line::polyline;
use crate::drawing::shape::fitting;

const STOCK: u32 = 0x8000_0000;
const END_OF_FILE: u32 = 14;

pub fn is_emf(file: &[u8]) -> bool {
    Reader(file).u32() == 1 && Reader::at(file, 40).take(4) == b" EMF"
}

pub fn play(file: &[u8], device: &mut Device) -> Result<(), Unknown> {
    let mut header = Reader::at(file, 8);
    let (bounds, frame) = (header.rect(), header.rect());
    let (pixels, mm) = (header.skip(32).point(), header.point());
    let mut extent = Rect::new(bounds.x0, bounds.y0, bounds.x1 + 1.0, bounds.y1 + 1.0);
    if pixels.x.min(pixels.y).min(mm.x).min(mm.y) > 0.0 {
        let Vec2 { x, y } = Vec2::new(pixels.x / mm.x, pixels.y / mm.y);
        device.pixels_per_mm = Vec2::new(x, y);
        // The frame is in hundredths of a millimetre.
        if !frame.is_zero_area() {
            extent = Affine::scale_non_uniform(x / 100.0, y / 100.0).transform_rect_bbox(frame);
        }
    }
    device.to_points = fitting(extent, device.output.view.whole);
    let size_of =
        |rest: &[u8]| (Reader(rest).u32() != END_OF_FILE).then(|| Reader::at(rest, 4).size());
    let objects = &mut FxHashMap::default();
    device.play_records(file, 8, size_of, |device, record| {
        Player { device, objects }.record(Reader(record).u32(), record)
    })
}

struct Player<'d, 'a> {
    device: &'d mut Device<'a>,
    objects: &'d mut FxHashMap<u32, Object>,
}

fn curves(points: &[Point]) -> impl Iterator<Item = PathEl> {
    (points.as_chunks().0.iter()).map(|&[first, second, to]| PathEl::CurveTo(first, second, to))
}

fn affine(reader: &mut Reader) -> Affine {
    Affine::new([(); 6].map(|()| reader.float()))
}

/// The rectangles of a region ([MS-EMF] 2.2.24).
fn region(data: &mut Reader) -> BezPath {
    let count = data.skip(8).size();
    let corners = data.skip(20).points(count.saturating_mul(2), false);
    let rectangles = corners.as_chunks().0.iter();
    rectangles
        .flat_map(|&[from, to]| Rect::from_points(from, to).path_elements(0.1))
        .collect()
}

/// The bitmap whose offsets and sizes come next in a record.
fn bitmap<'a>(record: &'a [u8], reader: &mut Reader) -> Bitmap<'a> {
    let [header, bits] = [(); 2].map(|()| Reader::at(record, reader.size()).take(reader.size()));
    Bitmap { header, bits }
}

fn sized(origin: Point, size: Point) -> Rect {
    Rect::new(origin.x, origin.y, origin.x + size.x, origin.y + size.y)
}

impl Player<'_, '_> {
    fn record(&mut self, kind: u32, record: &[u8]) -> Result<(), Unknown> {
        let reader = &mut Reader::at(record, 8);
        let device = &mut *self.device;
        let state = &mut device.state;
        match kind {
            POLYBEZIER..=POLYPOLYGON | POLYDRAW => self.poly(kind, reader, false)?,
            POLYBEZIER16..=POLYPOLYGON16 => {
                self.poly(kind - POLYBEZIER16 + POLYBEZIER, reader, true)?
            }
            POLYDRAW16 => self.poly(POLYDRAW, reader, true)?,
            SETWINDOWEXTEX => state.window_extent = reader.point(),
            SETWINDOWORGEX => state.window_origin = reader.point(),
            SETVIEWPORTEXTEX => state.viewport_extent = reader.point(),
            SETVIEWPORTORGEX => state.viewport_origin = reader.point(),
            SETPIXELV => device.set_pixel(reader.point(), reader.color())?,
            SETMAPMODE => state.map_mode = reader.u32(),
            SETBKMODE => state.is_opaque = reader.u32() == 2,
            SETPOLYFILLMODE => state.fills_by_winding = reader.u32() == 2,
            SETROP2 => state.mix = reader.u32(),
            SETTEXTALIGN => state.text_alignment = reader.u32(),
            SETTEXTCOLOR => state.text_color = reader.color(),
            SETBKCOLOR => state.background = reader.color(),
            MOVETOEX => device.move_to(reader.point()),
            SETMETARGN => state.outer_clip = state.clip.clone(),
            EXCLUDECLIPRECT => device.clip_rect(reader.rect(), 4)?,
            INTERSECTCLIPRECT => device.clip_rect(reader.rect(), 1)?,
            SCALEVIEWPORTEXTEX | SCALEWINDOWEXTEX => {
                let extent = if kind == SCALEVIEWPORTEXTEX {
                    &mut state.viewport_extent
                } else {
                    &mut state.window_extent
                };
                extent.x *= reader.long() / reader.long();
                extent.y *= reader.long() / reader.long();
            }
            SAVEDC => device.save(),
            RESTOREDC => device.restore(reader.long()),
            SETWORLDTRANSFORM => state.world = affine(reader),
            MODIFYWORLDTRANSFORM => {
                let given = affine(reader);
                state.world = match reader.u32() {
                    1 => Affine::IDENTITY,
                    2 => state.world * given,
                    3 => given * state.world,
                    _ => given,
                };
            }
            SELECTOBJECT => {
                let object = self.object(reader.u32());
                self.device.select(object);
            }
            CREATEPEN
            | CREATEBRUSHINDIRECT
            | EXTCREATEFONTINDIRECTW
            | CREATEMONOBRUSH
            | CREATEDIBPATTERNBRUSHPT
            | EXTCREATEPEN => self.create(kind, record, reader),
            DELETEOBJECT => {
                self.objects.remove(&reader.u32());
            }
            ELLIPSE => device.ellipse(reader.rect())?,
            RECTANGLE => device.figure(reader.rect().to_path(0.1), true)?,
            ROUNDRECT => device.rounded(reader.rect(), reader.point())?,
            ARC => device.arc(reader.rect(), reader.point(), reader.point(), Ends::Open)?,
            CHORD => device.arc(reader.rect(), reader.point(), reader.point(), Ends::Chord)?,
            PIE => device.arc(reader.rect(), reader.point(), reader.point(), Ends::Pie)?,
            ARCTO => device.arc(
                reader.rect(),
                reader.point(),
                reader.point(),
                Ends::FromPosition,
            )?,
            LINETO => device.continue_with([PathEl::LineTo(reader.point())])?,
            SETARCDIRECTION => state.is_clockwise = reader.u32() == 2,
            BEGINPATH | ABORTPATH => {
                (device.path, device.is_in_path) = (BezPath::new(), kind == BEGINPATH)
            }
            ENDPATH => device.is_in_path = false,
            CLOSEFIGURE if device.path.elements().is_empty() => {}
            CLOSEFIGURE => device.path.close_path(),
            FILLPATH | STROKEANDFILLPATH | STROKEPATH => {
                let path = std::mem::take(&mut device.path);
                device.paint(path, kind != STROKEPATH, kind != FILLPATH)?;
            }
            SELECTCLIPPATH => {
                let path = std::mem::take(&mut device.path);
                device.clip(path, reader.u32())?;
            }
            // A comment may begin EMF+, with a flag for whether plain records repeat the picture.
            COMMENT if reader.skip(4).take(4) == b"EMF+" => {
                if reader.u16() == 0x4001 && reader.u16() & 1 == 0 {
                    return Err(ONLY_PLUS);
                }
            }
            FILLRGN | PAINTRGN => {
                reader.skip(20);
                let own = Object::Brush(state.brush);
                if let Object::Brush(Some(brush)) = if kind == FILLRGN {
                    self.object(reader.u32())
                } else {
                    own
                } {
                    self.device
                        .fill(&(self.device.transform() * region(reader)), brush)?;
                }
            }
            EXTSELECTCLIPRGN => match (reader.u32(), reader.u32()) {
                (0, _) => state.clip = state.outer_clip.clone(),
                (_, mode) => device.clip(device.to_points * region(reader), mode)?,
            },
            BITBLT | STRETCHBLT | SETDIBITSTODEVICE | STRETCHDIBITS | ALPHABLEND
            | TRANSPARENTBLT => self.transfer(kind, record, reader)?,
            EXTTEXTOUTA | EXTTEXTOUTW | SMALLTEXTOUT => self.text(kind, record, reader)?,
            GRADIENTFILL => self.gradient(reader)?,
            // The header, palettes, colour management, printer escapes and hints on quality.
            1
            | 13
            | 16
            | 21
            | 23
            | 48..=52
            | 58
            | 65
            | 70
            | 98..=101
            | 104..=107
            | 109..=113
            | 115
            | 119..=122 => {}
            _ => return Err("a metafile with a rare kind of record"),
        }
        Ok(())
    }

    fn object(&self, handle: u32) -> Object {
        match handle.checked_sub(STOCK) {
            Some(number) => Object::stock(number),
            None => self.objects.get(&handle).cloned().unwrap_or(Object::Other),
        }
    }

    fn create(&mut self, kind: u32, record: &[u8], reader: &mut Reader) {
        let handle = reader.u32();
        let object = match kind {
            CREATEPEN => Object::pen(reader.u32(), reader.point().x, reader.color()),
            CREATEBRUSHINDIRECT => Object::brush(reader.u32(), reader.color(), reader.u32()),
            EXTCREATEFONTINDIRECTW => {
                let (height, escapement, weight) =
                    (reader.long(), reader.skip(4).long(), reader.skip(4).long());
                let (flags, name) = (
                    reader.array(),
                    String::from_utf16_lossy(&Text::units(reader, 32)),
                );
                Object::Font(Rc::new(Font::new(height, escapement, weight, flags, name)))
            }
            CREATEMONOBRUSH | CREATEDIBPATTERNBRUSHPT => {
                self.device.pattern_brush(bitmap(record, reader.skip(4)))
            }
            _ => {
                let (style, width, brush) = (reader.skip(16).u32(), reader.long(), reader.u32());
                let width = if style & 0x1_0000 == 0 { 0.0 } else { width };
                let mut object =
                    Object::pen(if brush == 1 { 5 } else { style }, width, reader.color());
                if let (Object::Pen(Some(pen)), 7) = (&mut object, style & 0xf) {
                    let count = reader.skip(4).size().min(16);
                    pen.dashes = (0..count)
                        .map(|_| (reader.long() / width.max(1.0)).clamp(0.0, 1000.0))
                        .collect();
                }
                object
            }
        };
        self.objects.insert(handle, object);
    }

    /// Plays a record of many points. `kind` is the kind of its variant with long coordinates.
    fn poly(&mut self, kind: u32, reader: &mut Reader, is_short: bool) -> Result<(), Unknown> {
        let device = &mut *self.device;
        let count = reader.skip(16).size();
        if matches!(kind, POLYPOLYLINE | POLYPOLYGON) {
            let total = reader.size();
            let counts = (0..count.min(reader.0.len() / 4))
                .map(|_| reader.size())
                .collect();
            return device.polygons(counts, reader.points(total, is_short), kind == POLYPOLYGON);
        }
        let points = reader.points(count, is_short);
        match (kind, &points[..]) {
            (_, []) => Ok(()),
            (POLYBEZIER, [first, rest @ ..]) => {
                let mut curve = polyline([*first], false);
                curve.extend(curves(rest));
                device.figure(curve, false)
            }
            (POLYGON | POLYLINE, _) => {
                device.figure(polyline(points, kind == POLYGON), kind == POLYGON)
            }
            (POLYBEZIERTO, _) => device.continue_with(curves(&points)),
            (POLYLINETO, _) => device.continue_with(points.into_iter().map(PathEl::LineTo)),
            _ => {
                // Each point has a byte that says whether it is moved, drawn or curved to.
                let mut steps = Vec::new();
                let mut controls = Vec::new();
                for (&to, &verb) in points.iter().zip(reader.0) {
                    match (verb & 6, &controls[..]) {
                        (6, _) => steps.push(PathEl::MoveTo(to)),
                        (4, &[first, second]) => {
                            steps.push(PathEl::CurveTo(first, second, to));
                            controls.clear();
                        }
                        (4, _) => controls.push(to),
                        _ => steps.push(PathEl::LineTo(to)),
                    }
                    steps.extend((verb & 1 != 0).then_some(PathEl::ClosePath));
                }
                device.continue_with(steps)
            }
        }
    }

    /// Plays a record that paints a bitmap ([MS-EMF] 2.3.1).
    fn transfer(&mut self, kind: u32, record: &[u8], reader: &mut Reader) -> Result<(), Unknown> {
        let origin = reader.skip(16).point();
        if matches!(kind, SETDIBITSTODEVICE | STRETCHDIBITS) {
            let (from, size) = (reader.point(), reader.point());
            let bitmap = bitmap(record, reader);
            let (operation, area) = match kind {
                STRETCHDIBITS => (
                    reader.skip(4).u32() >> 16 & 0xff,
                    sized(origin, reader.point()),
                ),
                _ => (SOURCE_COPY, sized(origin, size)),
            };
            if bitmap.header.is_empty() {
                return self.device.fill_area(area, operation);
            }
            // These count the rows of the source from its first, which is usually at the bottom.
            let height = bitmap.size().1;
            let top = if height > 0.0 {
                height - from.y - size.y
            } else {
                from.y
            };
            let source = sized(Point::new(from.x, top), size);
            return self
                .device
                .bitmap(bitmap, source, area, Blend::Operation(operation));
        }
        let (size, how, from) = (reader.point(), reader.array::<4>(), reader.point());
        let to_pixels = affine(reader);
        let bitmap = bitmap(record, reader.skip(8));
        if bitmap.header.is_empty() {
            return self.device.fill_area(sized(origin, size), how[2].into());
        }
        let far = from + if kind == BITBLT { size } else { reader.point() }.to_vec2();
        let (from, far) = (to_pixels * from, to_pixels * far);
        let blend = match kind {
            ALPHABLEND => Blend::Alpha {
                opacity: f32::from(how[2]) / 255.0,
                is_per_pixel: how[3] & 1 != 0,
            },
            TRANSPARENTBLT => Blend::Keyed(Reader(&how).color()),
            _ => Blend::Operation(how[2].into()),
        };
        let source = Rect::new(from.x, from.y, far.x, far.y);
        self.device
            .bitmap(bitmap, source, sized(origin, size), blend)
    }

    fn text(&mut self, kind: u32, record: &[u8], reader: &mut Reader) -> Result<(), Unknown> {
        const GLYPHS: u32 = 0x10;
        const NO_AREA: u32 = 0x100;
        const NARROW: u32 = 0x200;
        const WITH_HEIGHTS: u32 = 0x2000;
        let is_small = kind == SMALLTEXTOUT;
        let (origin, count) = (
            reader.skip(if is_small { 0 } else { 28 }).point(),
            reader.size(),
        );
        let offset = if is_small { 0 } else { reader.size() };
        let options = reader.u32();
        reader.skip(if is_small { 12 } else { 0 });
        let area = if options & NO_AREA == 0 {
            reader.rect()
        } else {
            Rect::ZERO
        };
        let mut string = if is_small {
            *reader
        } else {
            Reader::at(record, offset)
        };
        let font = &self.device.state.font;
        let characters = if kind == EXTTEXTOUTA || is_small && options & NARROW != 0 {
            font.decode(string.take(count))
        } else if options & GLYPHS != 0 {
            font.of_glyphs(&Text::units(&mut string, count))?
        } else {
            let text = String::from_utf16_lossy(&Text::units(&mut string, count));
            text.chars().map(|it| (it, it.len_utf16())).collect()
        };
        let mut advances = Vec::new();
        if let offset @ 1.. = if is_small { 0 } else { reader.size() } {
            let given = Reader::at(record, offset).0;
            let given = given.chunks_exact(if options & WITH_HEIGHTS == 0 { 4 } else { 8 });
            advances.extend(given.take(count).map(|it| Reader(it).long()));
        }
        self.device.text(Text {
            origin,
            options,
            area,
            characters,
            advances,
        })
    }

    /// Rectangles are painted in bands, and triangles in the mean of their colours ([MS-EMF] 2.3.5.12).
    fn gradient(&mut self, reader: &mut Reader) -> Result<(), Unknown> {
        const BANDS: u8 = 64;
        let (vertices, count, mode) = (reader.skip(16).size(), reader.size(), reader.u32());
        let vertices = reader.take(vertices.saturating_mul(16));
        let transform = self.device.transform();
        for _ in 0..count.min(reader.0.len() / 8) {
            self.device.check_work()?;
            let mut vertex = || {
                let mut vertex = Reader::at(vertices, reader.size().saturating_mul(16));
                (
                    vertex.point(),
                    Rgb([(); 3].map(|()| (vertex.u16() >> 8) as u8)),
                )
            };
            let ((from, first), (to, second)) = (vertex(), vertex());
            if mode == 2 {
                let (corner, third) = vertex();
                let color = first.mixed(second, 0.5).mixed(third, 1.0 / 3.0);
                self.device.fill(
                    &(transform * polyline([from, to, corner], true)),
                    Brush::Solid(color),
                )?;
                continue;
            }
            for band in 0..BANDS {
                let share = f32::from(band) / f32::from(BANDS);
                let at = from.lerp(to, share.into());
                let start = if mode == 0 {
                    (at.x, from.y)
                } else {
                    (from.x, at.y)
                };
                let rest = transform * Rect::from_points(start, to).to_path(0.1);
                self.device
                    .fill(&rest, Brush::Solid(first.mixed(second, share)))?;
            }
        }
        Ok(())
    }
}
