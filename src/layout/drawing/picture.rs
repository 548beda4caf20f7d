//! Pictures: their files, and how one is cropped into a box.

use std::io::{Cursor, Read};
use std::sync::Arc;

use docx::xml::{Element, Ns};
use flate2::read::GzDecoder;
use image::{ImageFormat, ImageReader};
use kurbo::{Affine, Rect, Size, Vec2};

use super::canvas::Canvas;
use super::layers::{Layers, page_point, page_size};
use super::pixels::{Recolor, encode, recolored};
use super::shape::REACH;
use super::{metafile, svg};
use crate::page::{Frame, Item, Picture};
use crate::{Error, images};

/// The most that a compressed metafile may expand to.
const MOST_EXPANDED: u64 = 64 << 20;
const POINTS_PER_PIXEL: f64 = 0.75;

#[derive(Clone)]
pub struct Image {
    /// A bitmap, a metafile or an SVG picture.
    file: Arc<Vec<u8>>,
    /// What Word stores beside an SVG picture, for programs that cannot draw that.
    stand_in: Option<Arc<Vec<u8>>>,
    /// The shares that are cut off at the left, top, right and bottom. A negative one is a margin.
    pub crop: [f64; 4],
    pub opacity: f32,
    pub recolors: Vec<Recolor>,
    /// If the picture is tiled and not stretched, these are the factors for its own width and
    /// height.
    pub tiles: Option<Vec2>,
}

fn is_bitmap(file: &[u8]) -> bool {
    use ImageFormat::{Bmp, Gif, Jpeg, Png, Tiff, WebP};
    matches!(
        image::guess_format(file),
        Ok(Png | Jpeg | Gif | Bmp | Tiff | WebP)
    )
}

impl Image {
    pub fn new(file: Arc<Vec<u8>>) -> Self {
        Self {
            file,
            stand_in: None,
            crop: [0.0; 4],
            opacity: 1.0,
            recolors: Vec::new(),
            tiles: None,
        }
    }

    fn as_stand_in(&self) -> Option<Self> {
        Some(Self {
            file: self.stand_in.clone()?,
            stand_in: None,
            ..self.clone()
        })
    }

    fn own_size(&self) -> Option<Size> {
        let reader = ImageReader::new(Cursor::new(&self.file[..])).with_guessed_format();
        let (width, height) = reader.ok()?.into_dimensions().ok()?;
        Some(Size::new(width.into(), height.into()) * POINTS_PER_PIXEL)
    }

    /// Where the whole picture lies when what is left of it fills `area`.
    fn uncropped(&self, area: Rect) -> Option<Rect> {
        let [left, top, right, bottom] = self.crop;
        let width = area.width() / (1.0 - left - right);
        let height = area.height() / (1.0 - top - bottom);
        let origin = (area.x0 - left * width, area.y0 - top * height);
        let is_sound = |side: f64| side > 0.0 && side < REACH * 100.0;
        (is_sound(width) && is_sound(height))
            .then(|| Rect::from_origin_size(origin, (width, height)))
    }

    pub fn paint_bitmap(&self, area: Rect, frame: &mut Frame) {
        let Some(whole) = self.uncropped(area) else {
            return;
        };
        let shown = whole.intersect(area);
        let picture = Picture {
            file: self.file.clone(),
            size: page_size(shown.size()),
            crop: self.crop.map(|share| share.clamp(0.0, 1.0) as f32),
            opacity: self.opacity,
        };
        frame.push(page_point(shown.origin()), Item::Picture(Box::new(picture)));
    }
}

impl<'a> Canvas<'_, 'a> {
    pub fn paint_image(
        &mut self,
        image: &Image,
        area: Rect,
        layers: &mut Layers,
    ) -> Result<(), Error> {
        // Only bitmaps are tiled.
        if let Some(bitmap) = image.tiles.and_then(|_| image.as_stand_in()) {
            return self.paint_image(&bitmap, area, layers);
        }
        if !is_bitmap(&image.file) {
            return self.paint_vectors(image, area, layers);
        }
        let mut image = image.clone();
        if !image.recolors.is_empty() {
            image.file = self.recolored(&image)?;
        }
        let Some((scale, own)) = image
            .tiles
            .and_then(|scale| Some((scale, image.own_size()?)))
        else {
            image.paint_bitmap(area, &mut layers.art);
            return Ok(());
        };
        let (width, height) = (
            (own.width * scale.x).max(1.0),
            (own.height * scale.y).max(1.0),
        );
        let columns = (area.width() / width).ceil() as usize;
        let count = columns.saturating_mul((area.height() / height).ceil() as usize);
        self.spend(count.saturating_mul(4))?;
        for index in 0..count {
            let offset = (
                (index % columns) as f64 * width,
                (index / columns) as f64 * height,
            );
            let tile = Rect::from_origin_size(area.origin() + offset, (width, height));
            image.paint_bitmap(tile, &mut layers.art);
        }
        Ok(())
    }

    fn recolored(&mut self, image: &Image) -> Result<Arc<Vec<u8>>, Error> {
        let key = (Arc::as_ptr(&image.file), format!("{:?}", image.recolors));
        if let Some(known) = self.resolver.drawings.recolored.get(&key) {
            return Ok(known.clone());
        }
        let pixels = recolored(&image.file, &image.recolors)?;
        self.spend(pixels.len() / 256)?;
        let file = Arc::new(encode(pixels, images::jpeg::is_jpeg(&image.file))?);
        self.resolver.drawings.recolored.insert(key, file.clone());
        Ok(file)
    }

    fn paint_vectors(
        &mut self,
        image: &Image,
        area: Rect,
        layers: &mut Layers,
    ) -> Result<(), Error> {
        let window = area.size().to_rect();
        let Some(whole) = image.uncropped(window) else {
            return Ok(());
        };
        let view = metafile::View {
            whole,
            window: window.intersect(whole),
            opacity: image.opacity,
            recolors: &image.recolors,
        };
        let key = (Arc::as_ptr(&image.file), format!("{view:?}"));
        let played = match self.resolver.drawings.vectors.get(&key) {
            Some(known) => known.clone(),
            None if metafile::is_metafile(&image.file) => metafile::play(&image.file, view),
            None => self.play_svg(&image.file, view)?,
        };
        self.resolver.drawings.vectors.insert(key, played.clone());
        self.spend(played.work)?;
        if let Some(what) = played.skipped {
            self.resolver.omit(format!("a part of {what}"));
        }
        match played.group {
            Ok(group) => layers.push_group(group, Affine::translate(area.origin().to_vec2()), None),
            Err(_) if let Some(bitmap) = image.as_stand_in() => {
                return self.paint_image(&bitmap, area, layers);
            }
            Err(what) => self.resolver.unknown(what),
        }
        Ok(())
    }

    /// The picture that an `a:blip` or a `v:imagedata` refers to. If there is none, the reason is noted.
    pub fn picture(&mut self, reference: &Element) -> Result<Option<Image>, Error> {
        let vectors = reference.descendants().find(|it| it.local() == "svgBlip");
        let id = vectors.and_then(|it| it.attribute(Ns::R, "embed"));
        let package = &self.resolver.document.package;
        let relations = package.relations(self.part)?;
        let name = id.and_then(|id| package.target(self.part, relations.get(&id)?));
        let stand_in = self.plain_picture(reference, name.is_some())?;
        let Some(name) = name else {
            return Ok(stand_in);
        };
        Ok(Some(Image {
            stand_in: stand_in.map(|it| it.file),
            ..Image::new(self.file(name)?)
        }))
    }

    fn file(&mut self, name: &'a str) -> Result<Arc<Vec<u8>>, Error> {
        if !self.resolver.files.contains_key(name) {
            let mut file = self.resolver.document.package.bytes(name)?;
            // The types EMZ and WMZ are metafiles in gzip.
            if file.starts_with(&[0x1f, 0x8b]) {
                let mut expanded = Vec::new();
                let read = GzDecoder::new(&file[..])
                    .take(MOST_EXPANDED)
                    .read_to_end(&mut expanded);
                self.spend(expanded.len() / 64)?;
                if read.is_ok_and(|length| (length as u64) < MOST_EXPANDED) {
                    file = expanded;
                }
            }
            self.resolver.files.insert(name, Arc::new(file));
        }
        Ok(self.resolver.files[name].clone())
    }

    /// Reads a picture other than SVG. If it `is_spare`, an SVG picture is drawn in its place, so
    /// its absence causes no warning.
    fn plain_picture(
        &mut self,
        reference: &Element,
        is_spare: bool,
    ) -> Result<Option<Image>, Error> {
        let attributes = [
            (Ns::R, "embed"),
            (Ns::R, "id"),
            (Ns::VmlOffice, "relid"),
            (Ns::R, "pict"),
            (Ns::R, "link"),
            (Ns::R, "href"),
        ];
        let mut ids = (attributes.into_iter())
            .filter_map(|(ns, name)| reference.attribute(ns, name))
            .filter(|id| !id.is_empty());
        let package = &self.resolver.document.package;
        let relations = package.relations(self.part)?;
        let id = ids.next();
        let relationship = id.as_ref().and_then(|id| relations.get(id));
        let Some(name) = relationship.and_then(|it| package.target(self.part, it)) else {
            let has_address = reference.attribute(Ns::None, "src").is_some();
            if is_spare {
                return Ok(None);
            } else if relationship.map_or(has_address, |it| it.external) {
                self.warn("a linked image was not fetched and is absent");
            } else if id.is_some() || reference.descendants().any(|it| it.local() == "svgBlip") {
                self.warn("a picture's file is not in the document, so it is absent");
            }
            return Ok(None);
        };
        let file = self.file(name)?;
        if is_bitmap(&file) || metafile::is_metafile(&file) || svg::is_svg(&file) {
            return Ok(Some(Image::new(file)));
        }
        if is_spare {
            return Ok(None);
        }
        let extension = name.rsplit('.').next().unwrap_or_default();
        (self.resolver).unknown(format!("a picture of the type {extension:.8}"));
        Ok(None)
    }
}
