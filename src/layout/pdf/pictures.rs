//! The PDF's images. Each picture is stored once, and only the part of it that shows.

use std::sync::Arc;

use pdf_writer::{Dict, Name, Ref, Str};
use rustc_hash::FxHashMap;

use super::Conversions;
use super::file::File;
use crate::Error;
use crate::images::convert::Converted;
use crate::images::is_whole;
use crate::images::jpeg::Jpeg;
use crate::images::png::{Colors, Png};
use crate::page::Picture;

type Crop = [u32; 4];

#[derive(Default)]
pub struct Pictures<'a> {
    /// Whether CMYK is converted, as it must be where the output intent is sRGB.
    is_rgb_only: bool,
    conversions: Conversions,
    by_pointer: FxHashMap<(*const Vec<u8>, Crop), Ref>,
    by_content: FxHashMap<(&'a [u8], Crop), Ref>,
}

impl<'a> Pictures<'a> {
    pub fn new(is_rgb_only: bool, conversions: Conversions) -> Self {
        Self {
            is_rgb_only,
            conversions,
            ..Self::default()
        }
    }

    pub fn image(&mut self, picture: &'a Picture, file: &mut File) -> Result<Ref, Error> {
        let crop = picture.crop.map(f32::to_bits);
        let pointer = (Arc::as_ptr(&picture.file), crop);
        if let Some(&image) = self.by_pointer.get(&pointer) {
            return Ok(image);
        }
        let content = (&picture.file[..], crop);
        let image = match self.by_content.get(&content) {
            Some(&image) => image,
            None => self.add(picture, file)?,
        };
        self.by_content.insert(content, image);
        self.by_pointer.insert(pointer, image);
        Ok(image)
    }

    fn add(&self, picture: &Picture, file: &mut File) -> Result<Ref, Error> {
        if let Some(jpeg) = Jpeg::read(&picture.file)
            && jpeg.is_portable
            && !(self.is_rgb_only && jpeg.components == 4)
            && is_whole(jpeg.width, jpeg.height, picture.crop)
        {
            return Ok(add_jpeg(&jpeg, file));
        }
        if let Some(png) = Png::read(&picture.file)
            && !png.has_alpha
            && is_whole(png.width, png.height, picture.crop)
        {
            return Ok(add_png(&png, file, |_| {}));
        }
        Ok(match &*self.conversions.picture(picture)? {
            Converted::Jpeg(bytes) => {
                add_jpeg(&Jpeg::read(bytes).expect("it was encoded here"), file)
            }
            Converted::Planes(planes) => {
                let mask = planes.mask().map(|mask| add_png(&mask, file, |_| {}));
                add_png(&planes.image(), file, |image| {
                    if let Some(mask) = mask {
                        image.pair(Name(b"SMask"), mask);
                    }
                })
            }
        })
    }
}

fn add_jpeg(jpeg: &Jpeg, file: &mut File) -> Ref {
    file.add_stream(&jpeg.segments, |image| {
        describe(image, jpeg.width, jpeg.height, 8);
        image.pair(Name(b"Filter"), Name(b"DCTDecode"));
        image.pair(Name(b"ColorSpace"), device_colors(jpeg.components));
        if jpeg.components == 4 && jpeg.is_adobe {
            image
                .insert(Name(b"Decode"))
                .array()
                .items([1, 0].repeat(4));
        }
    })
}

fn add_png(png: &Png, file: &mut File, entries: impl FnOnce(&mut Dict)) -> Ref {
    file.add_stream(&png.data, |image| {
        describe(image, png.width, png.height, png.bits);
        image.pair(Name(b"Filter"), Name(b"FlateDecode"));
        (image.insert(Name(b"DecodeParms")).dict())
            .pair(Name(b"Predictor"), 15)
            .pair(Name(b"Colors"), i32::from(png.channels()))
            .pair(Name(b"BitsPerComponent"), i32::from(png.bits))
            .pair(Name(b"Columns"), png.width as i32);
        let space = image.insert(Name(b"ColorSpace"));
        if let Colors::Palette(palette) = png.colors {
            (space.array().items([Name(b"Indexed"), device_colors(3)]))
                .item(palette.len() as i32 / 3 - 1)
                .item(Str(palette));
        } else {
            space.primitive(device_colors(png.channels()));
        }
        entries(image);
    })
}

fn describe(image: &mut Dict, width: u32, height: u32, bits: u8) {
    image.pair(Name(b"Subtype"), Name(b"Image"));
    image.pair(Name(b"Width"), width as i32);
    image.pair(Name(b"Height"), height as i32);
    image.pair(Name(b"BitsPerComponent"), i32::from(bits));
}

fn device_colors(channels: u8) -> Name<'static> {
    match channels {
        1 => Name(b"DeviceGray"),
        3 => Name(b"DeviceRGB"),
        _ => Name(b"DeviceCMYK"),
    }
}
