//! Windows metafiles as vectors. `emf` and `wmf` read their records, and play them on one `Device`.

mod bitmap;
mod device;
mod emf;
mod objects;
mod output;
mod paint;
mod records;
mod text;
mod wmf;

use std::rc::Rc;

use docx::wml::color::Rgb;
use kurbo::{Point, Rect};

use super::layers::Group;
use super::pixels::Recolor;
use device::Device;

/// Why a metafile is not drawn. The text completes the words "cannot draw".
type Unknown = &'static str;

const DAMAGED: Unknown = "a damaged metafile";
const ONLY_PLUS: Unknown = "a metafile that has only EMF+ records";

/// How a metafile or an SVG picture is shown.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    /// Where the picture's whole frame lies.
    pub whole: Rect,
    /// The part of the frame that the picture's crop leaves.
    pub window: Rect,
    pub opacity: f32,
    pub recolors: &'a [Recolor],
}

#[derive(Clone)]
pub struct Played {
    pub group: Result<Rc<Group>, Unknown>,
    /// Why some of its records were not played.
    pub skipped: Option<Unknown>,
    pub work: usize,
}

pub fn is_metafile(file: &[u8]) -> bool {
    emf::is_emf(file) || wmf::is_wmf(file)
}

pub fn play(file: &[u8], view: View) -> Played {
    let mut device = Device::new(view);
    let played = if emf::is_emf(file) {
        emf::play(file, &mut device)
    } else {
        wmf::play(file, &mut device)
    };
    let work = device.output.work + file.len() / 64;
    let skipped = device.skipped();
    let group = played.map(|()| device.output.finish());
    Played {
        group,
        skipped,
        work,
    }
}

/// Reads little-endian values. Reading past the end gives zeros.
#[derive(Clone, Copy)]
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn at(bytes: &'a [u8], offset: usize) -> Self {
        Self(bytes.get(offset..).unwrap_or_default())
    }

    fn take(&mut self, count: usize) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(count.min(self.0.len()));
        taken
    }

    fn skip(&mut self, count: usize) -> &mut Self {
        self.take(count);
        self
    }

    fn array<const COUNT: usize>(&mut self) -> [u8; COUNT] {
        self.take(COUNT).try_into().unwrap_or([0; COUNT])
    }

    fn u16(&mut self) -> u16 {
        u16::from_le_bytes(self.array())
    }

    fn u32(&mut self) -> u32 {
        u32::from_le_bytes(self.array())
    }

    fn size(&mut self) -> usize {
        self.u32() as usize
    }

    fn short(&mut self) -> f64 {
        i16::from_le_bytes(self.array()).into()
    }

    fn long(&mut self) -> f64 {
        i32::from_le_bytes(self.array()).into()
    }

    fn float(&mut self) -> f64 {
        let value = f32::from_le_bytes(self.array());
        if value.is_finite() { value.into() } else { 0.0 }
    }

    fn point(&mut self) -> Point {
        Point::new(self.long(), self.long())
    }

    fn short_point(&mut self) -> Point {
        Point::new(self.short(), self.short())
    }

    /// Reads `count` points, or fewer if the record has no more.
    fn points(&mut self, count: usize, is_short: bool) -> Vec<Point> {
        if is_short {
            (0..count.min(self.0.len() / 4))
                .map(|_| self.short_point())
                .collect()
        } else {
            (0..count.min(self.0.len() / 8))
                .map(|_| self.point())
                .collect()
        }
    }

    fn rect(&mut self) -> Rect {
        Rect::new(self.long(), self.long(), self.long(), self.long())
    }

    fn color(&mut self) -> Rgb {
        let [red, green, blue, _] = self.array();
        Rgb([red, green, blue])
    }
}
