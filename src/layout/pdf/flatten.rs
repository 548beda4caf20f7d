//! Pages without transparency, for PDF/A-1.
//!
//! What is translucent is mixed with the plain ground that it lies on, which looks the same.
//! Over anything else it is refused, since it would hide what it should let through.

use std::sync::Arc;

use docx::wml::color::Rgb;
use image::RgbImage;
use image::codecs::png::FilterType;
use kurbo::{Affine, Rect, Shape as _};
use rustc_hash::FxHashMap;

use crate::images::jpeg::is_jpeg;
use crate::images::png::Png;
use crate::page::{Frame, Group, Item, Pages, Paint, Picture, Shape, Size};
use crate::{Error, images};

/// Flattens the pages at `indices`, and no others.
pub fn flatten(pages: &Pages, indices: &[usize]) -> Result<Pages, Error> {
    let mut flat = pages.clone();
    let mut flattener = Flattener::default();
    for &index in indices {
        flattener.painted.clear();
        flattener.page_number = index + 1;
        if let Some(frame) = flattener.frame(&pages.pages[index].frame, Affine::IDENTITY, false)? {
            flat.pages[index].frame = frame;
        }
    }
    Ok(flat)
}

#[derive(Default)]
struct Flattener {
    page_number: usize,
    /// The bounds of what is on the page so far, each with its colour if that fills them.
    painted: Vec<(Rect, Option<Rgb>)>,
    /// The flattened pictures, by their file, the bits of their crop and opacity, and the colour
    /// under them. An opaque picture has `None`.
    pictures: FxHashMap<PictureKey, Option<Arc<Vec<u8>>>>,
}

type PictureKey = (*const Vec<u8>, [u32; 4], u32, Option<Rgb>);

/// Each method returns `None` for what needs no change.
impl Flattener {
    fn frame(
        &mut self,
        frame: &Frame,
        outer: Affine,
        has_effect: bool,
    ) -> Result<Option<Frame>, Error> {
        let mut flat = None;
        for (index, (at, item)) in frame.items.iter().enumerate() {
            let placed = outer.pre_translate((f64::from(at.x), f64::from(at.y)).into());
            if let Some(item) = self.item(item, placed, has_effect)? {
                flat.get_or_insert_with(|| frame.clone()).items[index].1 = item;
            }
        }
        Ok(flat)
    }

    fn item(
        &mut self,
        item: &Item,
        placed: Affine,
        has_effect: bool,
    ) -> Result<Option<Item>, Error> {
        let bounds = |size: Size| {
            placed.transform_rect_bbox(Rect::new(0.0, 0.0, size.width.into(), size.height.into()))
        };
        match item {
            Item::Group(group) => {
                let effect = group.effect.as_ref();
                let inner = effect.map_or(placed, |effect| placed * effect.transform);
                let frame = self.frame(&group.frame, inner, has_effect || effect.is_some())?;
                return Ok(frame.map(|frame| {
                    let frame = Arc::new(frame);
                    Item::Group(Group {
                        frame,
                        ..group.clone()
                    })
                }));
            }
            Item::Shape(shape) => return Ok(self.shape(shape, placed)?.map(Item::Shape)),
            Item::Picture(picture) => {
                return Ok(self
                    .picture(picture, bounds(picture.size))?
                    .map(Item::Picture));
            }
            Item::Text(run) if !run.text.trim().is_empty() => {
                let width: f32 = run.glyphs.iter().map(|glyph| glyph.advance).sum();
                let size = f64::from(run.size);
                let ink = Rect::new(0.0, -0.8 * size, width.into(), 0.2 * size);
                self.painted.push((placed.transform_rect_bbox(ink), None));
            }
            Item::Rectangle(size, color) => {
                (self.painted).push((bounds(*size), (!has_effect).then_some(*color)));
            }
            Item::Text(_) | Item::Link(..) | Item::Mark(_) => {}
        }
        Ok(None)
    }

    fn shape(&mut self, shape: &Shape, placed: Affine) -> Result<Option<Box<Shape>>, Error> {
        let mut flat = Box::new(shape.clone());
        let margin = (shape.stroke.as_ref()).map_or(0.0, |stroke| f64::from(stroke.width) / 2.0);
        let area = placed.transform_rect_bbox(shape.path.bounding_box().inflate(margin, margin));
        let stroke = flat.stroke.as_mut().map(|stroke| &mut stroke.paint);
        let mut is_changed = false;
        for Paint::Solid(color, opacity) in flat.fill.iter_mut().chain(stroke) {
            if *opacity < 1.0 {
                let ground = self.ground(area).ok_or_else(|| self.refusal())?;
                (*color, *opacity) = (mix(*color, *opacity, ground), 1.0);
                is_changed = true;
            }
            self.painted.push((area, None));
        }
        Ok(is_changed.then_some(flat))
    }

    fn picture(&mut self, picture: &Picture, area: Rect) -> Result<Option<Box<Picture>>, Error> {
        let ground = self.ground(area);
        self.painted.push((area, None));
        let (crop, opacity) = (picture.crop.map(f32::to_bits), picture.opacity.to_bits());
        let key = (Arc::as_ptr(&picture.file), crop, opacity, ground);
        if !self.pictures.contains_key(&key) {
            self.pictures.insert(key, self.mixed(picture, ground)?);
        }
        Ok(self.pictures[&key].clone().map(|file| {
            Box::new(Picture {
                file,
                size: picture.size,
                crop: [0.0; 4],
                opacity: 1.0,
            })
        }))
    }

    fn mixed(&self, picture: &Picture, ground: Option<Rgb>) -> Result<Option<Arc<Vec<u8>>>, Error> {
        let is_solid = picture.opacity >= 1.0;
        if is_solid
            && (is_jpeg(&picture.file)
                || Png::read(&picture.file).is_some_and(|png| !png.has_alpha))
        {
            return Ok(None);
        }
        let pixels = images::decode(&picture.file, picture.crop)?.into_rgba8();
        if is_solid && pixels.pixels().all(|pixel| pixel[3] == 255) {
            return Ok(None);
        }
        let ground = ground.ok_or_else(|| self.refusal())?;
        let mixed = RgbImage::from_fn(pixels.width(), pixels.height(), |x, y| {
            let [color @ .., alpha] = pixels[(x, y)].0;
            (mix(
                Rgb(color),
                picture.opacity * f32::from(alpha) / 255.0,
                ground,
            )
            .0)
                .into()
        });
        Ok(Some(Arc::new(images::png::encode(
            &mixed,
            mixed.dimensions(),
            FilterType::Adaptive,
        )?)))
    }

    /// The one colour that lies under `area`, if there is only one.
    fn ground(&self, area: Rect) -> Option<Rgb> {
        // A rule or shading that only touches its edge is not under it.
        let area = area.inflate(-0.5, -0.5).abs();
        match self.painted.iter().rfind(|(other, _)| other.overlaps(area)) {
            Some((other, color)) => color.filter(|_| other.contains_rect(area)),
            None => Some(Rgb::WHITE),
        }
    }

    fn refusal(&self) -> Error {
        Error::BadOptions(format!(
            "page {} has something translucent over other content, which PDF/A-1b cannot show; \
             ask for PDF/A-2b",
            self.page_number
        ))
    }
}

fn mix(color: Rgb, opacity: f32, ground: Rgb) -> Rgb {
    let opacity = opacity.clamp(0.0, 1.0);
    Rgb(std::array::from_fn(|channel| {
        let (over, under) = (f32::from(color.0[channel]), f32::from(ground.0[channel]));
        (under + (over - under) * opacity + 0.5) as u8
    }))
}
